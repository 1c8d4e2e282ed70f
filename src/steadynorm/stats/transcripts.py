"""Transcripts' counts summed into genes', with their lengths (Soneson, Love and Robinson 2015).

A gene that turns to a longer transcript gives more reads from as many molecules. So its reads are
restated as they would be at its mean length over the study.
"""

import numpy as np

from steadynorm.core.types import Floats, Ints


def gene_sums(values: Floats, genes: Ints) -> Floats:
    """`genes` numbers each row's gene from 0. A gene is a gap only where all its rows are."""
    sums = np.array([np.bincount(genes, column) for column in values.T], float).T
    if np.isnan(sums).any():
        gaps = np.isnan(values)
        sums = gene_sums(np.where(gaps, 0.0, values), genes)
        sums[gene_sums(np.where(gaps, 0.0, 1.0), genes) == 0] = np.nan
    return sums


def _molecules(counts: Floats, lengths: Floats, genes: Ints) -> Floats:
    """Up to a factor for each sample. A transcript without a length has no reads."""
    return gene_sums(counts / np.where(lengths > 0, lengths, np.inf), genes)


def mean_lengths(counts: Floats, lengths: Floats, genes: Ints) -> Floats:
    """The mean over the samples of each gene's length, in which a transcript counts by abundance.

    A sample without reads of the gene has the geometric mean of the others' lengths.
    """
    molecules = _molecules(counts, lengths, genes)
    found = molecules > 0
    own = np.where(found, gene_sums(counts, genes), 1) / np.where(found, molecules, 1)
    usual = np.exp(np.log(own).sum(axis=1) / np.maximum(found.sum(axis=1), 1))
    plain = np.bincount(
        genes, lengths.sum(axis=1, where=lengths > 0) / lengths.shape[1]
    ) / np.bincount(genes)
    usual = np.where(found.any(axis=1), usual, plain)
    return np.asarray(np.where(found, own, usual[:, None]).mean(axis=1))


def length_scaled(counts: Floats, lengths: Floats, genes: Ints, means: Floats) -> Floats:
    """The genes' counts at the lengths `means`. Each sample keeps its total of reads."""
    scaled = _molecules(counts, lengths, genes) * means[:, None]
    totals = np.nansum(scaled, axis=0)
    return np.asarray(scaled * (np.nansum(counts, axis=0) / np.where(totals > 0, totals, 1)))
