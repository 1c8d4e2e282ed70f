"""The genes on which the curves are fitted."""

from dataclasses import dataclass

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.fit import Task
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.methods.steady import constants as c
from steadynorm.stats.censoring import Limits, find_limits
from steadynorm.stats.descriptive import evenly


@dataclass(frozen=True)
class GeneSample:
    rows: Ints  # from dim to bright, so that the input's order of rows decides nothing
    matrix: Matrix  # with gaps for values on a limit
    centres: Floats  # each sample's mean, less the mean of those
    limits: Limits


def fill_gaps(values: Floats) -> tuple[Floats, Bools]:
    """The values with zeros for gaps, and where they are seen."""
    seen = values == values
    return (values if seen.all() else np.where(seen, values, 0.0)), seen


def draw_sample(task: Task, pairs: int) -> GeneSample:
    """`pairs` is how many pairs of groups will be anchored on these genes."""
    floors, ceilings, means, spreads = task.matrix.per_array(_describe_samples)
    limits = Limits(floors, ceilings)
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
    if usable.sum() < c.FEWEST_GENES:
        raise FitError(
            f"Only {usable.sum()} rows have usable values in two or more samples, and the steady "
            f"method needs {c.FEWEST_GENES}.",
            "Give more rows, or use the method control-median or median.",
        )
    # A row of one value throughout was filled in, and shows no sample's effect. Samples that are
    # all but identical are another matter.
    if np.ptp(means) > 1e-3:
        usable = _prefer(usable, constant * (counts > 3), 0)
    if task.controls is not None and task.controls.mean() < c.FEW_CONTROLS:
        usable = _prefer(usable, task.controls.astype(float), 0)
    if task.unreliable is not None:
        usable = _prefer(usable, task.unreliable.astype(float), 0)
    usable = _prefer(usable, limited, c.TOLERATED_AT_LIMIT)

    rows = np.flatnonzero(usable)
    rows = rows[np.argsort(keys[rows])]
    most = min(c.MOST_GENES, c.MOST_VALUES // len(means), c.MOST_GENE_PAIRS // max(pairs, 1))
    if len(rows) > most:
        rows = rows[evenly(len(rows), int(np.clip(most, *c.THINNED_GENES)))]
    matrix = task.matrix.transform_arrays(
        lambda span, values: limits.as_gaps(span, values.T.take(rows, axis=1).T), rows=len(rows)
    )
    return GeneSample(rows, matrix, means - means.mean(), limits)


def _describe_samples(_: slice, values: Floats) -> Floats:
    filled, seen = fill_gaps(values)
    counts = np.count_nonzero(seen, axis=0)
    means = filled.sum(axis=0) / counts
    variances = np.einsum("ij,ij->j", filled, filled) / counts - means**2
    return np.vstack([find_limits(values), means, np.sqrt(np.abs(variances))])


def _prefer(usable: Bools, fault: Floats, tolerated: float) -> Bools:
    """The usable genes with a tolerable fault, or the least faulty if those are not plenty."""
    faults = fault[usable]
    last = min(c.PLENTY_OF_GENES, max(len(faults) // 2, c.FEWEST_GENES)) - 1
    return np.asarray(usable & (fault <= max(tolerated, np.partition(faults, last)[last])))
