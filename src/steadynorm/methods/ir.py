"""Invariant ranking: a smoothing spline through the genes that keep their rank in a baseline."""

from functools import partial

import numpy as np
from scipy.optimize import isotonic_regression

from steadynorm.core.errors import FitError, InputError
from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.types import Floats, Ints
from steadynorm.methods import XUAN
from steadynorm.methods.baseline import FEWEST_GENES, has_enough_genes
from steadynorm.methods.invariant_set import (
    Pass,
    Search,
    fit_invariant_sets,
    place_by_invariant_set,
)
from steadynorm.stats.curve import LEAST_SLOPE, fit_shifts, rising
from steadynorm.stats.order import mean_ranks, sort_with_order
from steadynorm.stats.smoothing_spline import smooth_by_spline

# On a small panel the tolerances come to less than one rank, and hardly a gene is left.
WIDENINGS = (1, 2, 4, 8, 16)
WANTED_GENES = 30


def fit(task: Task, *, baseline: str | None = None, low: float = 0.003, high: float = 0.007) -> Fit:
    if not (0 < low <= 1 and 0 < high <= 1):
        raise InputError(
            f"The rank tolerances are {low} and {high}, but each is a share of the genes.",
            "Give values above 0 and at most 1 for 'low' and 'high'.",
        )
    return fit_invariant_sets(
        task,
        baseline,
        partial(_search, low, high),
        parameters={"low": low, "high": high},
        settings={"low": np.array(low), "high": np.array(high)},
    )


def place(frozen: Frozen, values: Floats) -> Floats:
    search = partial(_search, float(frozen["low"]), float(frozen["high"]))
    return place_by_invariant_set(frozen, values, search)


def _search(low: float, high: float, x: Floats, y: Floats) -> Search:
    x, order = sort_with_order(x)
    for widening in WIDENINGS:
        passes = _keep_rank_invariant(x, y, order, low * widening, high * widening)
        members = np.flatnonzero(passes[-1].members)
        if len(members) >= min(WANTED_GENES, len(x)):
            break
    if not has_enough_genes(x, members):
        raise FitError(
            f"Fewer than {FEWEST_GENES} genes of distinct value keep their rank in the "
            "baseline sample.",
            "Exclude the sample, raise the options 'low' and 'high', or choose another method.",
        )
    caveat = f"fewer than {WANTED_GENES} genes kept their rank, so the tolerances were widened."
    own, other = x[members], y[order[members]]
    curve = rising(fit_shifts(own, other - own, _unfolded_spline), own[len(own) // 2])
    return Search(curve, passes, order, caveat if widening > 1 else None)


def _unfolded_spline(x: Floats, shifts: Floats, grid: Floats) -> Floats:
    """The rising curve nearest to the spline, which on few genes may pass through every one.

    Left to `rising`, one gene that lies high would lift all the brighter ones.
    """
    slack = (1 - LEAST_SLOPE) * x
    fitted = isotonic_regression(smooth_by_spline(x, shifts, x) + slack).x - slack
    return np.asarray(np.interp(grid, x, fitted))


def _keep_rank_invariant(
    x: Floats, y: Floats, partners: Ints, low: float, high: float
) -> list[Pass]:
    """Drop the genes whose ranks differ, and rank the rest again, until none is dropped.

    Both arrays are sorted, and the gene at `x[i]` is at `y[partners[i]]`.
    """
    alive = alive_in_y = np.arange(len(x))
    y_ranks, passes = np.empty(len(x)), []
    while True:
        y_ranks[alive_in_y] = mean_ranks(y[alive_in_y])
        count, own, other = len(alive), mean_ranks(x[alive]), y_ranks[partners[alive]]
        kept = np.abs(own - other) < low * count + (high - low) / 2 * (own + other)
        alive = alive[kept.nonzero()]
        alive_in_y = np.sort(partners[alive])
        members = np.zeros(len(x), dtype=bool)
        members[alive] = True
        passes.append(Pass(members))
        if len(alive) == count:
            return passes


METHOD = Method(
    fit=fit,
    place=place,
    description="by invariant ranking: a curve through genes that rank as in a baseline array",
    citations=(XUAN,),
)
