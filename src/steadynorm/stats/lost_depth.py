"""The reads behind TPM, RPKM and CPM, whose depth and lengths were divided out.

    value = reads x the gene's unit x the sample's unit

A sample's unit shows in its zeros: a gene with a mean of m reads has none with chance exp(-m).
A gene's unit shows in its least value, which is one read wherever it also has zeros.
"""

import numpy as np

from steadynorm.core.types import Floats

_UNITS = 0.25, 4.0  # a gene's, against the typical one: the range of most genes' lengths
_GRID = 100
_FRACTIONS = 0.06  # the share of such values: up to 0.03 in RNA-seq, from 0.11 in clipped arrays
_FEWEST_VALUES = 50


class ZeroCurve:
    """How many zeros a sample would have at each depth, given the genes' mean values."""

    def __init__(self, means: Floats) -> None:
        self.means, self.found = means, means > 0
        self.bright = means >= np.quantile(means[self.found], 0.6)
        found = means[self.found]
        self.log_units = np.linspace(np.log(found.min() / 10), np.log(found.max()), _GRID)
        self.zeros = np.array([np.exp(-found / unit).mean() for unit in np.exp(self.log_units)])

    def unit(self, values: Floats) -> float:
        """What one read of the typical gene adds to one sample's values."""
        known = values[self.found & ~np.isnan(values)]
        zeros = (np.count_nonzero(known == 0) + 0.5) / (len(known) + 1)
        seen = self.bright & (values > 0)
        scale = np.median(values[seen] / self.means[seen]) if seen.any() else 1.0
        return float(scale * np.exp(np.interp(zeros, self.zeros, self.log_units)))


def gene_units(typical_reads: Floats) -> Floats:
    """From genes x samples, each sample divided by its own unit."""
    least = typical_reads.min(axis=1, where=typical_reads > 0, initial=np.inf)
    most = np.where((typical_reads == 0).any(axis=1), _UNITS[1], 1)
    return np.asarray(np.clip(least, _UNITS[0], most))


def come_in_reads(typical_reads: Floats) -> bool:
    """Whether genes that are often zero step up from it by whole reads.

    Intensities that were cut off at zero rise from it smoothly, and so have values far below
    the gene's usual one.
    """
    positive = typical_reads > 0
    rare = ((typical_reads == 0).mean(axis=1) >= 0.3) & (positive.sum(axis=1) >= 2)
    values = np.where(positive[rare], typical_reads[rare], np.nan)
    if positive[rare].sum() < _FEWEST_VALUES:
        return False
    fractions = values < np.nanmedian(values, axis=1, keepdims=True) / 4
    return bool(fractions.sum() < _FRACTIONS * positive[rare].sum())
