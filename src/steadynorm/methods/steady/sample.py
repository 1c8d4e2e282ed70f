"""The genes on which the curves are fitted."""

from dataclasses import dataclass

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.fit import Task
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.stats.censoring import Limits, find_limits
from steadynorm.stats.curve_basis import spread_evenly

FEWEST_GENES = 20
# Past these, a curve's sampling error is far below any real array's noise. Many arrays need the
# fewer genes, since each gene's difference is then the more precise.
MOST_GENES = (5_000, 10_000)
MOST_VALUES = 240_000
PLENTY = 100
FEW_CONTROLS = 0.1  # as a share of all genes
TOLERATED_SHARE = 0.05  # of a gene's values, on a floor or a ceiling


@dataclass(frozen=True)
class Sample:
    rows: Ints  # from dim to bright, so that the input's order of rows decides nothing
    matrix: Matrix
    stands_for: Floats  # how many of the study's genes each one stands for
    centres: Floats  # each array's mean, less the mean of those
    limits: Limits


def fill_gaps(values: Floats) -> tuple[Floats, Bools]:
    """The values with zeros for gaps, and where they are seen."""
    seen = values == values
    return (values if seen.all() else np.where(seen, values, 0.0)), seen


def draw_sample(task: Task) -> Sample:
    floors, ceilings, means, spreads = task.matrix.per_array(_describe_arrays)
    limits, centres = Limits(floors, ceilings), means - means.mean()
    # Mixed into the level in tiny amounts, these order genes whose means are tied.
    signature = np.sin(1e3 * spreads)

    def describe_genes(_: slice, values: Floats) -> Floats:
        filled, seen = fill_gaps(values - means)
        counts = np.count_nonzero(seen, axis=1)
        tiebreak = filled @ signature + np.einsum("ij,ij->i", filled, filled) / 10
        keys = (filled.sum(axis=1) + 1e-6 * tiebreak) / np.maximum(counts, 1)
        limited = np.count_nonzero(limits.reached(values), axis=1) / np.maximum(counts, 1)
        constant = np.fmax.reduce(values, axis=1) == np.fmin.reduce(values, axis=1)
        return np.column_stack([keys, counts, limited, constant])

    keys, counts, limited, constant = task.matrix.per_gene(describe_genes).T
    usable = counts * (1 - limited) > 1.5
    if usable.sum() < FEWEST_GENES:
        raise FitError(
            f"Only {usable.sum()} genes have usable values on two or more arrays, and the steady "
            f"method needs {FEWEST_GENES}.",
            "Give more genes, or use the method control-median or median.",
        )
    # A row of one value throughout was filled in, and shows no array effect. Arrays that are all
    # but identical are another matter.
    if np.ptp(means) > 1e-3:
        usable = _prefer(usable, constant * (counts > 3), 0)
    # A few controls, all at one end of the range, would draw the curve away from the bulk there.
    if task.controls is not None and task.controls.mean() < FEW_CONTROLS:
        usable = _prefer(usable, task.controls.astype(float), 0)
    if task.unreliable is not None:
        usable = _prefer(usable, task.unreliable.astype(float), 0)
    usable = _prefer(usable, limited, TOLERATED_SHARE)

    rows = np.flatnonzero(usable)
    rows = rows[np.argsort(keys[rows])]
    most = int(np.clip(MOST_VALUES // len(means), *MOST_GENES))
    ranks = _thin(keys[rows], most) if len(rows) > most else np.arange(len(rows))
    rows = rows[ranks]
    matrix = task.matrix.transform_arrays(
        lambda span, values: limits.as_gaps(span, values.T.take(rows, axis=1).T), rows=len(rows)
    )
    return Sample(rows, matrix, np.gradient(ranks), centres, limits)


def _describe_arrays(_: slice, values: Floats) -> Floats:
    filled, seen = fill_gaps(values)
    counts = np.count_nonzero(seen, axis=0)
    means = filled.sum(axis=0) / counts
    variances = np.einsum("ij,ij->j", filled, filled) / counts - means**2
    return np.vstack([find_limits(values), means, np.sqrt(np.abs(variances))])


def _prefer(usable: Bools, fault: Floats, tolerated: float) -> Bools:
    """The usable genes with a tolerable fault, or the least faulty if those are not plenty."""
    faults = fault[usable]
    last = min(PLENTY, max(len(faults) // 2, FEWEST_GENES)) - 1
    return np.asarray(usable & (fault <= max(tolerated, np.partition(faults, last)[last])))


def _thin(ordered: Floats, count: int) -> Ints:
    """Indices of `count` of the sorted levels, with more than their share of the sparse."""
    wanted = np.searchsorted(ordered, spread_evenly(ordered, count) - 1e-12)
    # Where a sparse stretch is asked for more genes than it has, its neighbours make them up.
    steps = np.arange(count)
    slack = np.minimum(np.maximum.accumulate(wanted - steps), len(ordered) - count)
    return np.asarray(slack + steps)
