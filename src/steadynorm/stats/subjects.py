"""Samples of one subject: their shared correlation, and the variance that a contrast then has.

The correlation is that of Smyth, Michaud and Scott (2005). Sharing it is exact only if all genes
have it. In real replicates a well-measured gene has far more than a faint one, so the scatter
within subjects stands in for that between them only as far as the genes are seen to agree.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.polynomial import chebyshev

from steadynorm.core.types import Floats
from steadynorm.stats.linear import LinearFit, LinearModel, Projection
from steadynorm.stats.moderation import CONSTANT

_TRIM = 0.15  # of the genes at each end, left out of the consensus
_MARGIN = 0.01  # from the least and the greatest correlation possible
_NODES, _STEPS = 12, 400  # correlations at which the likelihood is computed, and then read off


def gene_correlations(model: LinearModel, values: Floats, weights: Floats | None = None) -> Floats:
    """Each gene's REML correlation within `model.subjects`; NaN where its data cannot show one.

    The likelihood is smooth in the log ratio of the variances between and within subjects, so a
    few fits at Chebyshev nodes give the whole curve, for all genes at once.
    """
    assert model.subjects is not None
    size = max(int(np.bincount(model.subjects).max()), 2)
    ends = np.array([_MARGIN - 1 / (size - 1), 1 - _MARGIN])
    low, high = np.log((1 + (size - 1) * ends) / (1 - ends))

    def correlation_at(places: Floats) -> Floats:
        ratio = np.exp(low + (high - low) * (places + 1) / 2)
        return np.asarray((ratio - 1) / (ratio + size - 1))

    def likelihood(projection: Projection, part: Floats) -> tuple[Floats]:
        fit = projection.fit(part)
        return (np.where(fit.variance > CONSTANT, projection.restricted_likelihood(fit), 0),)

    nodes, steps = chebyshev.chebpts1(_NODES), np.linspace(-1, 1, _STEPS)
    models = [model.varied(correlation=rho) for rho in correlation_at(nodes)]
    curves = np.column_stack([one.per_gene(likelihood, values, weights)[0] for one in models])
    reading = chebyshev.chebval(steps, chebyshev.chebfit(nodes, np.eye(_NODES), _NODES - 1))
    best = [(part @ reading).argmax(axis=1) for part in np.array_split(curves, 16)]
    flat = np.ptp(curves, axis=1) < 1e-6
    return np.where(flat, np.nan, correlation_at(steps)[np.concatenate(best)])


def consensus(correlations: Floats) -> float:
    """The trimmed mean on Fisher's scale; NaN where no gene has a correlation."""
    ordered = np.sort(np.arctanh(correlations[~np.isnan(correlations)]))
    cut = int(_TRIM * len(ordered))
    return float(np.tanh(ordered[cut : len(ordered) - cut].mean())) if len(ordered) else np.nan


@dataclass(frozen=True)
class Stratum:
    """The part of each gene's residuals that lies between subjects, or within them."""

    squares: Floats
    df: Floats

    @property
    def variance(self) -> Floats:
        return self.squares / np.where(self.df > 0, self.df, np.nan)


def between_df(model: LinearModel) -> float:
    """The residual degrees of freedom that a gene without gaps has between subjects."""
    means, rest = _split(model, model.design.T, None)
    between = means @ means.T
    used = np.trace(np.linalg.pinv(between + rest @ rest.T, hermitian=True) @ between)
    return round(float(model.members.shape[0] - used), 6)


def between_share(model: LinearModel, sample_weights: Floats) -> float:
    """How much of the variance of a weighted sum of the samples comes from between subjects."""
    assert model.subjects is not None
    rho, counts = model.correlation, np.bincount(model.subjects)
    of_means = (model.members @ sample_weights) ** 2 / (model.members @ model.sample_weights)
    between = of_means @ (1 - rho + counts * rho)
    total = (1 - rho) * (sample_weights**2 / model.sample_weights).sum() + rho * of_means @ counts
    return round(float(between / total), 9) if total > 0 else 0.0


def between_stratum(
    model: LinearModel, fit: LinearFit, weights: Floats | None, complete_df: float
) -> Stratum:
    """`complete_df` is `between_df(model)`; a gene loses one for each subject that it lacks."""
    between, within = ((part**2).sum(axis=1) for part in _split(model, fit.residuals, weights))
    absent = (model.members @ (~np.isnan(fit.residuals)).T.astype(float) == 0).sum(axis=0)
    df = np.clip(complete_df - absent, 0, fit.df)
    return Stratum(fit.squares * between / np.maximum(between + within, CONSTANT) * (df > 0), df)


def agreement(own: Stratum, other: Stratum) -> float:
    """From 0 to 1: how far the other stratum's variance can stand in for `own`.

    It is 1 if their log ratio scatters over the genes only by chance. It falls with the square of
    any excess, since small p-values come from just those genes on which the two disagree most.
    """
    usable = (own.variance > CONSTANT) & (other.variance > CONSTANT)
    if not usable.any():
        return 0.0
    (first, first_noise), (second, second_noise) = (
        _log_variances(part.variance[usable], part.df[usable]) for part in (own, other)
    )
    disagreement = max(float(np.mean((first - second) ** 2)) - first_noise, second_noise)
    return (second_noise / disagreement) ** 2


def _log_variances(variances: Floats, df: Floats) -> tuple[Floats, float]:
    """Unbiased logarithms, and the variance that chance alone gives them."""
    half, place = np.unique(df / 2, return_inverse=True)
    logs = np.log(variances) - (scipy.special.digamma(half) - np.log(half))[place]
    return logs, float(scipy.special.polygamma(1, half)[place].mean())


def _split(model: LinearModel, rows: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Whiten rows x samples (NaN at gaps), as rows x subjects and what is left within them."""
    seen, rho = ~np.isnan(rows.T), model.correlation
    precisions = np.where(seen, 1 if weights is None else weights.T, 0)
    precisions = precisions * model.sample_weights[:, None]
    filled, totals = np.where(seen, rows.T, 0), model.members @ precisions
    counts = np.maximum(model.members @ seen.astype(float), 1)
    means = model.members @ (precisions * filled) / np.where(totals > 0, totals, 1)
    within = (filled - means[model.subjects]) * np.sqrt(precisions / (1 - rho))
    return (means * np.sqrt(totals / (1 - rho + counts * rho))).T, within.T
