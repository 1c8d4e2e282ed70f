"""How genes vary within groups: along factors that many share, and each by its own noise."""

from dataclasses import dataclass, replace

import numpy as np

from steadynorm.core.matrix import Matrix, joined
from steadynorm.core.types import Floats
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.sample import fill_gaps
from steadynorm.stats.linear import LinearModel
from steadynorm.stats.moderation import moderate

_SPARE_FACTORS = 12  # carried along so that the leading ones converge in few passes
_TREND_POINTS = 200


@dataclass(frozen=True)
class Noise:
    """A prior for the genes' variances that follows their level."""

    levels: Floats
    variances: Floats
    prior_df: float

    @classmethod
    def learn(cls, level: Floats, variance: Floats, df: Floats) -> "Noise":
        variance = np.maximum(variance, c.LEAST_VARIANCE)
        found = moderate(variance, df, level=level)
        order = np.argsort(level)[:: max(len(level) // _TREND_POINTS, 1)]
        prior = np.nan_to_num(found.prior_variance[order], nan=float(np.median(variance)))
        return cls(level[order], prior, float(np.clip(found.prior_df, 1, 1e3)))

    def trend(self, level: Floats) -> Floats:
        return np.interp(level, self.levels, self.variances)

    def moderated(self, level: Floats, variance: Floats, df: Floats) -> Floats:
        squares = self.prior_df * self.trend(level) + df * np.maximum(variance, c.LEAST_VARIANCE)
        return np.asarray(squares / (self.prior_df + df))


@dataclass(frozen=True)
class Features:
    """What the design's linear model finds in each gene."""

    effects: Floats  # genes x contrasts
    unscaled: Floats  # likewise
    loadings: Floats  # genes x factors
    squares: Floats  # residual sum of squares
    df: Floats

    @classmethod
    def of(cls, model: LinearModel, factors: Floats, values: Floats) -> "Features":
        fit = model.fit(values)
        loadings = fill_gaps(fit.residuals)[0] @ factors
        return cls(fit.effects, fit.unscaled, loadings, fit.squares, fit.df)

    def beyond(self, factors: int, full_df: int) -> tuple[Floats, Floats]:
        """The residual variance without the leading factors, and its degrees of freedom."""
        df = self.df * (1 - factors / max(full_df, 1))
        leading = self.loadings[:, :factors]
        return (self.squares - np.einsum("ij,ij->i", leading, leading)) / np.maximum(df, 0.5), df


@dataclass(frozen=True)
class Variation:
    factors: Floats  # samples x factors, orthonormal
    df: int  # of the residuals of a gene without gaps
    shared: int  # how many leading factors are no part of a gene's own noise
    total: Noise | None  # None where no replicate shows any
    own: Noise | None

    def own_variance(self, level: Floats, features: Features) -> Floats:
        """Zero where it is not known."""
        if self.own is None:
            return np.zeros(len(level))
        return self.own.moderated(level, *features.beyond(self.shared, self.df))

    def total_variance(self, level: Floats, features: Features) -> Floats:
        """Likewise, with the shared factors."""
        if self.total is None:
            return np.zeros(len(level))
        return self.total.moderated(level, *features.beyond(0, self.df))

    def variability(self, level: Floats, features: Features, *, own: bool = False) -> Floats:
        """The log of each gene's SD over the SD usual at its level; with `own`, of its noise."""
        noise = self.own if own else self.total
        if noise is None:
            return np.zeros(len(level))
        variance = (self.own_variance if own else self.total_variance)(level, features)
        return np.asarray(np.log(variance / noise.trend(level)) / 2)

    def expressed(self, level: Floats, features: Features) -> Floats:
        """Weights that deny dim genes a say for being quiet: that may only mean unexpressed."""
        if self.own is None:
            return np.ones(len(level))
        bright = np.quantile(level, [c.SURELY_EXPRESSED])
        relative = self.own_variance(level, features) / self.own.trend(bright)
        return np.where(level < bright - 1e-9, np.clip(relative, c.QUIETEST, 1) ** 2, 1.0)


def measure_variation(
    matrix: Matrix, model: LinearModel, design: Floats, level: Floats, weights: Floats
) -> tuple[Variation, Features]:
    df, labelled = design.shape[0] - design.shape[1], design.shape[1] > 1
    factors = _leading_factors(matrix, model, df, weights)
    blocks = matrix.over_genes(lambda _, block: vars(Features.of(model, factors, block)))
    features = Features(**joined(blocks, matrix.shape[0]))
    # Without labels, the first factor may be the change itself, however few the samples.
    shared = min(c.MOST_SHARED, max(df // 3, int(not labelled)))
    total, own = (_noise_if_any(level, *features.beyond(count, df)) for count in (0, shared))
    if total is None:
        factors, features = factors[:, :0], replace(features, loadings=features.loadings[:, :0])
        shared = 0
    return Variation(factors, df, shared, total, own), features


def _noise_if_any(level: Floats, variance: Floats, df: Floats) -> Noise | None:
    """Replicates that are copies of each other say no more about noise than none."""
    seen = np.median(variance * (df > 0)) > c.LEAST_VARIANCE
    return Noise.learn(level, variance, df) if seen else None


def _leading_factors(matrix: Matrix, model: LinearModel, df: int, weights: Floats) -> Floats:
    """Of the residuals. Subspace iteration never forms a samples x samples matrix."""
    count, width = min(c.MOST_FACTORS, df), min(c.MOST_FACTORS + _SPARE_FACTORS, df)
    if count == 0:
        return np.zeros((matrix.shape[1], 0))
    roots = np.sqrt(weights)[:, None]
    residuals = matrix.transform_genes(
        lambda span, block: fill_gaps(model.fit(block).residuals)[0] * roots[span]
    )

    def start(span: slice, block: Floats) -> Floats:
        # Sums of genes, unlike random numbers, do not depend on the order of the samples.
        # One turn is left out, since the residuals of all genes together sum to zero.
        turn = np.arange(span.start, span.stop) % (width + 1)
        return np.asarray(block.T @ (turn[:, None] == np.arange(width)))

    def stretch(axes: Floats) -> Floats:
        return np.asarray(sum(residuals.over_genes(lambda _, block: block.T @ (block @ axes))))

    image = np.asarray(sum(residuals.over_genes(start)))
    for _ in range(1 if width == df else 3):
        axes = np.linalg.qr(image)[0]
        image = stretch(axes)
    rotation = np.linalg.eigh(axes.T @ image)[1]
    return np.asarray(axes @ rotation[:, : -count - 1 : -1])
