"""Iterative nonlinear regression: a curve through the genes in a narrowing sector."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np

from steadynorm.core.errors import FitError, InputError
from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.types import Bools, Floats
from steadynorm.methods import XUAN
from steadynorm.methods.baseline import FEWEST_GENES, has_enough_genes
from steadynorm.methods.invariant_set import (
    Pass,
    Search,
    fit_invariant_sets,
    place_by_invariant_set,
)
from steadynorm.methods.svr import smooth_by_support_vectors
from steadynorm.stats.curve import (
    GRID_POINTS,
    Curve,
    Function,
    PolynomialFit,
    SubsetFit,
    rising,
    smoother_fit,
)
from steadynorm.stats.order import sort_with_order

CurveName = Literal["cubic", "quadratic", "spline", "svr"]
CURVES = get_args(CurveName)  # a frozen model stores an index into these

SETTLED_SHARE = 0.02  # of the set, entering or leaving it in one pass
SETTLED_MOVE = 0.005  # log2: the curve's mean move in one pass, over the set
MOST_FINAL_PASSES = 100
OUTERMOST = 3  # genes at each end
TANGENT_SHARE = 0.02  # of the range, over which the slope at an end is taken


def fit(
    task: Task,
    *,
    baseline: str | None = None,
    curve: CurveName = "cubic",
    regression: Literal["symmetric", "paper"] = "symmetric",
    narrowing: float = 0.8,
    final_angle: float = 3.0,
) -> Fit:
    if not (0 < narrowing <= 0.99 and 0.01 <= final_angle < 45):
        raise InputError(
            f"The sector cannot narrow by {narrowing} a pass down to {final_angle} degrees.",
            "Give a 'narrowing' above 0 and at most 0.99, and a 'final_angle' from 0.01 to "
            "below 45.",
        )
    # Regressing the baseline on the array, as the paper does, flattens the curve by the array's
    # noise. Regressing their difference on the level half way between them does not.
    lead = 0.5 if regression == "symmetric" else 0.0
    return fit_invariant_sets(
        task,
        baseline,
        partial(_search, curve, lead, narrowing, final_angle),
        parameters={
            "curve": curve,
            "regression": regression,
            "narrowing": narrowing,
            "final_angle": final_angle,
        },
        settings={
            "curve": np.array(CURVES.index(curve)),
            "lead": np.array(lead),
            "narrowing": np.array(narrowing),
            "final_angle": np.array(final_angle),
        },
    )


def place(frozen: Frozen, values: Floats) -> Floats:
    curve = CURVES[int(frozen["curve"])]
    lead, narrowing, angle = (float(frozen[name]) for name in ("lead", "narrowing", "final_angle"))
    return place_by_invariant_set(frozen, values, partial(_search, curve, lead, narrowing, angle))


@dataclass(frozen=True)
class _Line:
    """One pass's regression of the shift on the level, and the levels that it rests on."""

    shift: Function
    low: float
    high: float

    def curve(self, lead: float, bulk: float) -> Curve:
        shifts = self.shift(np.linspace(self.low, self.high, GRID_POINTS))
        return rising(Curve(self.low, self.high, shifts), bulk, lead=lead)

    def centre(self, lead: float, grid: Floats) -> Floats:
        """The middle of its sector, over the array's own values."""
        levels = self.low + (grid - grid[0]) * ((self.high - self.low) / (grid[-1] - grid[0]))
        shifts = self.shift(levels)
        return grid + np.interp(grid, np.maximum.accumulate(levels - lead * shifts), shifts)


def _regression(curve: CurveName, levels: Floats, shifts: Floats) -> SubsetFit:
    if curve == "spline":
        # Imported here because scipy.interpolate takes longer to load than a cubic fit to run.
        from steadynorm.stats.smoothing_spline import smooth_by_spline

        return smoother_fit(smooth_by_spline, levels, shifts)
    if curve == "svr":
        return smoother_fit(smooth_by_support_vectors, levels, shifts)
    return PolynomialFit({"quadratic": 2, "cubic": 3}[curve], levels, shifts)


def _search(
    curve: CurveName, lead: float, narrowing: float, final_angle: float, x: Floats, y: Floats
) -> Search:
    shifts = y - x
    levels, order = sort_with_order(x + lead * shifts)
    shifts = shifts[order]
    regress = _regression(curve, levels, shifts)
    passes = [Pass(np.ones(len(x), dtype=bool), half_angle=45.0)]
    angle, first_final = 45.0, 1
    line, fitted = _fit_inner(regress, levels, passes[0].members, angle)
    while len(passes) < first_final + MOST_FINAL_PASSES:
        angle = max(angle * narrowing, final_angle)
        width = math.log2(math.tan(math.radians(45 + angle)))
        misses = fitted - shifts
        members = np.abs(misses, out=misses) <= width
        passes.append(Pass(members, angle, width, partial(line.centre, lead)))
        previous, (line, fitted) = fitted, _fit_inner(regress, levels, members, angle)
        if angle > final_angle:
            first_final = len(passes)
        elif _has_settled(passes[first_final:], fitted, previous):
            return Search(line.curve(lead, levels[len(levels) // 2]), passes, order)
    raise FitError(
        f"The set of invariant genes was still changing after {len(passes)} passes.",
        "Raise the option 'final_angle', or choose another 'curve' or another method.",
    )


def _fit_inner(
    regress: SubsetFit, levels: Floats, members: Bools, angle: float
) -> tuple[_Line, Floats]:
    """Without the outermost genes: a curve would bend to one far out, and erase its change."""
    inside = members.nonzero()[0]
    if has_enough_genes(levels, inner := inside[OUTERMOST:-OUTERMOST]):
        members = members.copy()
        members[: inner[0]] = members[inner[-1] + 1 :] = False
    elif not has_enough_genes(levels, inner := inside):
        raise FitError(
            f"Fewer than {FEWEST_GENES} genes of distinct level lie within {angle:.2g} degrees "
            "of the curve against the baseline sample.",
            "Exclude the sample, raise the option 'final_angle', or choose another method.",
        )
    (shift, fitted), first, last = regress(members), inner[0], inner[-1]
    _continue_straight(levels, fitted, first, last)
    return _Line(shift, float(levels[first]), float(levels[last])), fitted


def _continue_straight(levels: Floats, fitted: Floats, first: int, last: int) -> None:
    """Beyond the fitted genes, or each pass would lose the outermost of a tilted array for good."""
    step = TANGENT_SHARE * (levels[last] - levels[first])
    after = min(levels.searchsorted(levels[first] + step, "right"), last)
    before = max(levels.searchsorted(levels[last] - step) - 1, first)
    for end, near, beyond in ((first, after, slice(first)), (last, before, slice(last, None))):
        slope = (fitted[near] - fitted[end]) / (levels[near] - levels[end])
        fitted[beyond] = fitted[end] + slope * (levels[beyond] - levels[end])


def _has_settled(passes: list[Pass], fitted: Floats, previous: Floats) -> bool:
    """Whether the set and the curve have all but stopped, or the set is one already seen."""
    members = passes[-1].members
    turnovers = [np.count_nonzero(step.members != members) for step in passes[:-1]]
    if not turnovers or 0 in turnovers:
        return bool(turnovers)
    inside = members.nonzero()[0]
    return bool(
        turnovers[-1] <= SETTLED_SHARE * len(inside)
        and np.abs(fitted[inside] - previous[inside]).mean() <= SETTLED_MOVE
    )


METHOD = Method(
    fit=fit,
    place=place,
    description="by iterative nonlinear regression on invariant genes, against a baseline array",
    citations=(XUAN,),
)
