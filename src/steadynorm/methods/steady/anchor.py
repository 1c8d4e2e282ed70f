"""Where the steady genes lie along one direction."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.types import Bools, Expectation, Floats, Ints
from steadynorm.methods.steady.baseline import level_before_change
from steadynorm.methods.steady.evidence import Rival
from steadynorm.methods.steady.peak_search import (
    FINE,
    ROUGH,
    refine,
    rough_fit,
    search,
    second_opinion,
)
from steadynorm.methods.steady.restraint import toward_plain
from steadynorm.methods.steady.rival import find_rival, settle
from steadynorm.methods.steady.sample import FEWEST_GENES
from steadynorm.methods.steady.trends import Trends
from steadynorm.methods.steady.variation import Features, Variation, quieted
from steadynorm.stats.peak_mixture import PeakFit, PeakGenes

SURELY_EXPRESSED = 0.6  # the quantile of the levels above which few genes are silent
FEW_CHANGED = 0.015  # with a smaller share changed, all genes give the better curve


@dataclass(frozen=True)
class Anchor:
    curve: Floats  # the coefficients of the arrays' curves, along this direction
    all_genes: Floats  # the same by least squares over all genes
    peaked: float  # the share of the intensity range over which there is a peak to anchor on
    fit: PeakFit
    factors: Ints  # those among the regressors, after the curve's basis
    rows: Ints  # the sample's genes that were fitted: those whose effect can be estimated
    level: Floats  # theirs, before their change

    @cached_property
    def rival(self) -> Rival | None:
        return find_rival(self.fit)

    @property
    def slopes(self) -> Floats:
        """The coefficients of the factors."""
        return self.fit.coefficients[len(self.curve) :]


def anchor_direction(
    trends: Trends,
    variation: Variation,
    features: Features,
    index: int,
    *,
    previous: Anchor | None,
    expect: Expectation | None,
) -> Anchor:
    basis, direction = trends.curves.basis, variation.frame.directions[index]
    genes, rows, factors = _observe(trends, variation, features, index)
    if previous:
        start, all_genes = previous.curve, previous.all_genes
    else:
        start, alike = search(genes, basis), np.ones(len(rows))
        all_genes = basis.smooth(genes.regressors[: basis.size], genes.difference, alike)

    level, inside = level_before_change(trends.level[rows], genes, start, direction.pattern)
    splines, order = basis(level).T, np.argsort(level + 1e-9 * np.arange(len(level)))
    genes = replace(
        genes,
        # Once the values are corrected, a gene's distance from the curve is what holds.
        difference=genes.residuals(start) + start @ splines if previous else genes.difference,
        regressors=np.vstack([splines, genes.regressors[basis.size :]]),
        position=basis.position(level),
        weights=_expressed(level, genes.weights) * np.where(inside, 1, 1e-6),
        least_spread=(previous.fit.classes.genes if previous else genes).least_spread,
    ).take(order)
    rows, level = rows[order], level[order]

    if previous:
        # Smoothed afresh: many arrays together show bends that each one alone was shrunk out of.
        plain = basis.smooth(genes.regressors[: basis.size], genes.difference, trends.weights[rows])
        fit = refine(genes, basis, rough_fit(genes, basis, start, previous.fit.shape), FINE)
    else:
        plain, fit = all_genes, refine(genes, basis, second_opinion(genes, basis, start), ROUGH)
    fit = settle(fit, basis, expect)
    curve, peaked = toward_plain(fit, level, plain, all_genes, FEW_CHANGED)
    return Anchor(curve, all_genes, peaked, fit, factors, rows, level)


def _observe(
    trends: Trends, variation: Variation, features: Features, index: int
) -> tuple[PeakGenes, Ints, Ints]:
    """The genes whose effect can be estimated, their rows, and the factors to regress on."""
    known = ~np.isnan(features.effects[:, index])
    if known.sum() < FEWEST_GENES:
        raise FitError(
            f"Only {known.sum()} genes have values on both sides of "
            f"{variation.frame.directions[index].name}, and steady needs {FEWEST_GENES}.",
            "Leave out the arrays that are nearly empty, or use the method median.",
        )
    removed = trends.curves.coefficients @ variation.frame.filters[:, index]
    factors = _chance_factors(features, index, known, variation.frame.df)
    genes = PeakGenes(
        difference=features.effects[:, index] + trends.splines @ removed,
        variance=effect_variance(variation, features, index, factors),
        regressors=np.vstack([trends.splines.T, features.loadings[:, factors].T]),
        position=trends.curves.basis.position(trends.level),
        weights=_loudness(variation, features),
        df=variation.own.df,
    )
    return genes.take(known), np.flatnonzero(known), factors


def effect_variance(variation: Variation, features: Features, index: int, factors: Ints) -> Floats:
    """The noise in each gene's effect, once `factors` are regressed out of it.

    Groups of patients differ by chance along the factors that they vary in. Taking that out
    leaves a much narrower peak. The loadings are centred on the steady genes, so the curve still
    describes those genes' plain mean.
    """
    if len(factors):
        left = features.loadings[:, np.setdiff1d(np.arange(quieted(variation.frame)), factors)]
        variance = variation.own_variance(features) + (left**2).sum(axis=1) / variation.frame.df
    else:
        variance = variation.total_variance(features)
    capped = np.minimum(variance, variation.cap(features, index))
    return np.asarray(capped * features.unscaled[:, index])


def _loudness(variation: Variation, features: Features) -> Floats:
    """Each gene's variance as a share of an expressed gene's, up to one."""
    expressed = variation.own.trend(np.quantile(features.level, [SURELY_EXPRESSED]))
    return np.clip(variation.own_variance(features) / expressed, 0.1, 1)


def _expressed(level: Floats, loudness: Floats) -> Floats:
    """Weights that deny dim genes a say for being quiet: that may only mean unexpressed."""
    weights = np.where(level < np.quantile(level, SURELY_EXPRESSED) - 1e-9, loudness**2, 1.0)
    return np.asarray(weights / weights.mean())


def _chance_factors(features: Features, index: int, known: Bools, df: int) -> Ints:
    """The factors in which the two sides differ no more than random samples would.

    Any other, such as tumour purity, follows the change itself and would explain it away.
    """
    loadings = features.loadings[known]
    effects = features.effects[known, index] / np.sqrt(features.unscaled[known, index])
    t = effects @ loadings / ((loadings**2).sum(axis=0) + 1e-12) * np.sqrt(df)
    return np.flatnonzero(np.abs(t) < 2.6 + 8 / max(df, 1))  # about t's two-sided 1% point
