"""Precision weights for log counts, from their mean-variance trend (Law et al. 2014)."""

import numpy as np

from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats
from steadynorm.stats.descriptive import row_means
from steadynorm.stats.linear import LinearModel
from steadynorm.stats.lowess import fit_lowess
from steadynorm.stats.moderation import CONSTANT

_SPAN = 0.5
_FEWEST_GENES = 10


def precision_weights(
    normalized: Matrix,
    before: Matrix,
    design: Floats,
    sample_units: Floats,
    gene_units: Floats | None = None,
    tested: Bools | None = None,
) -> Matrix:
    """Each value's inverse variance, by its fitted count. Zero in rows that are not `tested`.

    `before` holds log2((count + 0.5) x the sample's unit x the gene's unit).
    """
    model = LinearModel(design)
    rows, sample_logs = before.shape[0], np.log2(sample_units)
    gene_logs = np.zeros((rows, 1)) if gene_units is None else np.log2(gene_units)[:, None]
    wanted = np.ones(rows, dtype=bool) if tested is None else tested

    def summarize(span: slice, values: Floats, raw: Floats) -> Floats:
        levels = row_means(raw - gene_logs[span] - sample_logs)
        return np.column_stack([levels, model.fit(values).variance])

    knots, roots = _variance_trend(*normalized.per_gene(summarize, before)[wanted].T)

    def weigh(span: slice, values: Floats, raw: Floats) -> Floats:
        fitted = raw - gene_logs[span] - sample_logs - model.fit(values).residuals
        variances = np.square(np.square(np.interp(fitted, knots, roots)))
        return np.where(np.isnan(fitted), 0, wanted[span, None] / variances)

    return normalized.transform_genes(weigh, before)


def _variance_trend(levels: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The square root of the standard deviation by log2 count; level where too little is known."""
    usable = np.flatnonzero(variances > CONSTANT)
    usable = usable[np.argsort(levels[usable], kind="stable")]
    levels, roots = levels[usable], variances[usable] ** 0.25
    if len(usable) < _FEWEST_GENES or levels[0] == levels[-1]:
        return np.zeros(1), np.ones(1)
    knots, fitted = fit_lowess(levels, roots, _SPAN)
    # On a small panel the last local line can overshoot toward zero, and so to any weight.
    return knots, np.maximum(fitted, roots.min())
