"""What the methods that fit each array against one reference profile have in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from steadynorm.core.errors import FitError, InputError
from steadynorm.core.fit import Task
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Floats, Ints
from steadynorm.stats.censoring import find_limits
from steadynorm.stats.curve import steepen
from steadynorm.stats.lowess import fit_lowess
from steadynorm.stats.order import column_medians, sort_with_order

FEWEST_GENES = 10  # distinct values, for any curve


@dataclass(frozen=True)
class Baseline:
    name: str
    index: int
    values: Floats = field(repr=False)
    by_brightness: Ints = field(repr=False)  # all the arrays, from the dimmest


def choose_baseline(task: Task, name: str | None) -> Baseline:
    """The named array, or else the one of median intensity among those that are not mostly gaps."""
    samples = list(task.design.samples)
    if name is not None and str(name) not in samples:
        raise InputError(
            f"The baseline {name!r} is not one of the samples.",
            f"Name a sample, such as {samples[0]!r}, or leave the baseline out.",
        )
    medians, totals, counts = task.matrix.per_array(_brightness)
    order = np.lexsort((samples, totals, medians))
    whole = order[counts[order] >= counts.max() / 2]
    index = int(whole[(len(whole) - 1) // 2]) if name is None else samples.index(str(name))
    return Baseline(samples[index], index, task.matrix.column(index).copy(), order)


def _brightness(_: slice, values: Floats) -> Floats:
    # The totals only break ties. Sums of whole numbers do not depend on the order of the rows.
    seen = ~np.isnan(values)
    totals = np.rint(values * 2**20).sum(axis=0, where=seen)
    return np.array([column_medians(values), totals, np.count_nonzero(seen, axis=0)])


@contextmanager
def naming(sample: str) -> Iterator[None]:
    """Say which array could not be fitted."""
    try:
        yield
    except FitError as error:
        raise FitError(error.cause, error.remedy, place=f"sample {sample}") from None


def adjust_each(
    matrix: Matrix, samples: Sequence[str], adjust: Callable[[Floats], Floats]
) -> Matrix:
    def work(span: slice, values: Floats) -> Floats:
        adjusted = np.empty(values.shape, order="F")
        for sample, column, out in zip(samples[span], values.T, adjusted.T, strict=True):
            with naming(sample):
                out[:] = adjust(column)
        return adjusted

    return matrix.transform_arrays(work)


def unclipped(values: Floats) -> Floats:
    """Without values tied at the floor or the ceiling, which say nothing of the array."""
    return np.where(np.isin(values, find_limits(values[:, None])), np.nan, values)


def has_enough_genes(values: Floats, rows: Ints | None = None) -> bool:
    """Whether the values, or those at `rows`, are varied enough. A glance usually settles it."""
    count = len(values if rows is None else rows)
    for step in (count // (3 * FEWEST_GENES) + 1, 1):
        seen = values[::step] if rows is None else values[rows[::step]]
        if len(set(seen.tolist())) >= FEWEST_GENES:
            return True
    return False


def require_shared_genes(values: Floats) -> None:
    if not has_enough_genes(values):
        raise FitError(
            f"Fewer than {FEWEST_GENES} distinct values are left to fit a curve to, among the "
            "genes measured both here and in the sample that it is compared with.",
            "Exclude the sample, or use the method 'median', which needs no curve.",
        )


@dataclass(frozen=True)
class Trend:
    levels: Floats
    ratios: Floats

    def at(self, levels: Floats) -> Floats:
        return np.asarray(np.interp(levels, self.levels, self.ratios))

    def between(self, values: Floats, other: Floats) -> Floats:
        """The trend of `values - other` at each row. A gap in `other` is taken to lie on it."""
        levels = (values + other) / 2
        alone = np.flatnonzero(np.isnan(other))
        levels[alone] = values[alone] - self.at(values[alone]) / 2
        return self.at(levels)

    def unfolded(self, bulk: float) -> "Trend":
        """Held to where both arrays rise along it, outward from the level `bulk`."""
        ratios = self.ratios
        for half in (0.5, -0.5):
            ratios = (steepen(self.levels, self.levels + half * ratios, bulk) - self.levels) / half
        return Trend(self.levels, ratios)


def lowess_trend(levels: Floats, ratios: Floats, span: float) -> Trend:
    """Between two arrays."""
    ordered, order = sort_with_order(levels)
    return sorted_trend(ordered, ratios[order], span).unfolded(ordered[len(ordered) // 2])


def sorted_trend(levels: Floats, ratios: Floats, span: float) -> Trend:
    if not (seen := ~np.isnan(ratios)).all():
        levels, ratios = levels[seen], ratios[seen]
    require_shared_genes(levels)
    return Trend(*fit_lowess(levels, ratios, span))


def check_span(span: float) -> None:
    if not 0 < span <= 1:
        raise InputError(
            f"The span is {span}, but it is the share of the genes in each local fit.",
            "Give a span above 0 and at most 1.",
        )
