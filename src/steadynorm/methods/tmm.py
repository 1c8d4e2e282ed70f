"""The trimmed mean of M-values (Robinson and Oshlack 2010), with edgeR's defaults."""

from functools import partial

import numpy as np

from steadynorm.core.fit import Fit, Method, Task
from steadynorm.core.types import Floats
from steadynorm.methods.size_factors import place_by, scale_to
from steadynorm.stats.descriptive import quantiles
from steadynorm.stats.size_factors import counts_behind, trimmed_mean_ratio


def fit(task: Task) -> Fit:
    """The reference is the sample whose upper quartile, as a share of its reads, is most usual."""
    quartiles, spread = task.matrix.per_array(_describe)
    if np.median(quartiles) > 0:
        distances = np.abs(quartiles - quartiles.mean())
        # Two samples are equally far from their mean, and their order must not choose.
        spread = np.where(distances <= distances.min() * (1 + 1e-6), spread, 0)
    chosen = int(spread.argmax())
    reference = counts_behind(task.matrix.column(chosen))
    return scale_to(reference, _size, task, {"reference": task.design.samples[chosen]})


def _describe(_: slice, values: Floats) -> Floats:
    counts = counts_behind(values)
    quartiles = quantiles(counts, [0.75])[0] / np.nansum(counts, axis=0)
    return np.stack([quartiles, np.nansum(np.sqrt(counts), axis=0)])


def _size(counts: Floats, reference: Floats) -> float:
    return float(np.log2(np.nansum(counts)) + trimmed_mean_ratio(counts, reference))


METHOD = Method(
    fit=fit,
    place=partial(place_by, _size),
    description="by the trimmed mean of M-values (TMM), which are log ratios to a reference",
    citations=[
        "Robinson MD, Oshlack A (2010). A scaling normalization method for differential "
        "expression analysis of RNA-seq data. Genome Biology 11, R25."
    ],
    needs_counts=True,
)
