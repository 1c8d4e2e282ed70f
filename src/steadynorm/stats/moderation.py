"""Empirical Bayes moderation of the genes' variances (Smyth 2004)."""

from dataclasses import dataclass

import numpy as np
import scipy

from steadynorm.core.types import Bools, Floats
from steadynorm.stats.curve import natural_spline

CONSTANT = 1e-20  # a variance below this is rounding error: the gene is constant
_FEWEST_TRUSTED = 20


@dataclass(frozen=True)
class Moderated:
    variance: Floats  # each gene's posterior variance; the prior's where it has none of its own
    df: Floats  # its degrees of freedom
    prior_variance: Floats  # one per gene
    prior_df: float  # infinite where the genes' variances differ only by chance


def moderate(
    variance: Floats, df: Floats, *, level: Floats | None = None, trusted: Bools | None = None
) -> Moderated:
    """Shrink each variance toward a scaled inverse chi-square prior fitted to all of them.

    With `level`, each gene's mean intensity, the prior follows a trend in it. Constant genes
    never shape the prior, nor do genes outside `trusted` while enough others remain.
    """
    usable = (df > 0) & (variance > CONSTANT)
    if trusted is not None and (usable & trusted).sum() >= _FEWEST_TRUSTED:
        usable &= trusted
    if usable.sum() < 2:
        return Moderated(variance, df, np.full(len(df), np.nan), 0.0)
    prior, prior_df = _fit_prior(variance, df, level, usable)
    own = np.where(df > 0, variance, 0.0)
    posterior = prior + (own - prior) * df / (df + prior_df)
    return Moderated(posterior, np.minimum(df + prior_df, df.sum()), prior, prior_df)


def _fit_prior(
    variance: Floats, df: Floats, level: Floats | None, usable: Bools
) -> tuple[Floats, float]:
    """Match the mean and the variance of the log variances."""
    half, sample = df[usable] / 2, variance[usable]
    # One variance near zero would otherwise rule the spread of the logarithms.
    sample = np.maximum(sample, 1e-5 * np.median(sample))
    logs = np.log(sample) - scipy.special.digamma(half) + np.log(half)
    basis = np.ones((len(df), 1)) if level is None else _trend_basis(level, usable)
    coefficients, _, rank, _ = np.linalg.lstsq(basis[usable], logs)
    centre = basis @ coefficients
    spread = ((logs - centre[usable]) ** 2).sum() / (len(logs) - rank)
    halves, counts = np.unique(half, return_counts=True)  # few, and trigamma is slow
    excess = float(spread - np.average(scipy.special.polygamma(1, halves), weights=counts))
    if excess <= 0:
        return np.full(len(df), sample.mean()) if level is None else np.exp(centre), np.inf
    prior_half = inverse_trigamma(excess)
    return np.exp(centre + scipy.special.digamma(prior_half)) / prior_half, 2 * prior_half


def _trend_basis(level: Floats, usable: Bools) -> Floats:
    """A natural cubic spline with up to four knots, at quantiles of the usable genes' levels."""
    known = level[usable]
    size = 1 + sum(len(known) >= needed for needed in (3, 6, 30))
    knots = np.unique(np.quantile(known, np.linspace(0, 1, size)))
    if len(knots) == 1:
        return np.ones((len(level), 1))
    # Level beyond the fitted genes, where a slope would run on unchecked.
    return natural_spline(np.clip(np.nan_to_num(level, nan=knots[0]), knots[0], knots[-1]), knots)


def inverse_trigamma(y: float) -> float:
    """Newton's method on 1 / trigamma, which is nearly linear (Smyth 2004, appendix)."""
    x = 0.5 + 1 / y
    for _ in range(60):
        value = float(scipy.special.polygamma(1, x))
        step = value * (1 - value / y) / float(scipy.special.polygamma(2, x))
        x += step
        if abs(step) < 1e-12 * x:
            break
    return x
