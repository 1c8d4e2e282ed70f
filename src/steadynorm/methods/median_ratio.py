"""The median of ratios (Anders and Huber 2010), as DESeq2 takes it."""

from functools import partial

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.fit import Fit, Method, Task
from steadynorm.core.types import Floats
from steadynorm.methods.size_factors import place_by, scale_to
from steadynorm.stats.order import column_medians
from steadynorm.stats.size_factors import counts_behind


def fit(task: Task) -> Fit:
    """The reference is each gene's geometric mean, where no sample has zero reads of it."""
    sums, seen, zeros = task.matrix.sum_over_arrays(_log_sums)
    if not (usable := (zeros == 0) & (seen > 0)).any():
        raise FitError(
            "Every gene has zero reads in some sample, so no median ratio can be taken.",
            "Leave out nearly empty libraries with --exclude, or use --method tmm.",
        )
    reference = np.where(usable, sums / np.maximum(seen, 1), np.nan)
    return scale_to(reference, _size, task, {"genes": int(usable.sum())})


def _log_sums(_: slice, values: Floats) -> Floats:
    counts = counts_behind(values)
    logs = np.log2(np.where(counts > 0, counts, 1))
    return np.asarray(np.stack([logs, counts > 0, counts == 0]).sum(axis=2))


def _size(counts: Floats, log_means: Floats) -> float:
    ratios = np.log2(np.where(counts > 0, counts, np.nan)) - log_means
    return float(column_medians(ratios[:, None])[0])


METHOD = Method(
    fit=fit,
    place=partial(place_by, _size),
    description="by the median of their ratios to the genes' geometric means",
    citations=[
        "Anders S, Huber W (2010). Differential expression analysis for sequence count data. "
        "Genome Biology 11, R106."
    ],
    needs_counts=True,
)
