"""The genes along one direction among the samples, and the objective that they make."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from steadynorm.core.types import Floats, Ints
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.basis import CurveBasis
from steadynorm.methods.steady.effects import MEANS, GeneDifferences, Ladder


@dataclass(frozen=True, kw_only=True)
class Direction:
    """Such as two groups' difference. The last axis of each array runs over the genes."""

    level: Floats
    difference: Floats
    noise: Floats  # the variance of each difference; zero where no replicate shows it
    variability: Floats  # the log of each gene's SD over the SD usual at its level
    loadings: Floats  # on shared factors
    weights: Floats
    slope_precision: Floats | float = 1.0  # the prior on each factor's part in the difference
    # How much of its change a gene's level lacks on the two sides of the direction.
    sides: tuple[float, float] = (-0.5, 0.5)

    def take(self, rows: Ints) -> "Direction":
        return replace(
            self,
            level=self.level[rows],
            difference=self.difference[rows],
            noise=self.noise[rows],
            variability=self.variability[rows],
            loadings=self.loadings[:, rows],
            weights=self.weights[rows],
        )

    def rounded(self) -> "Direction":
        """See `DECIMALS`. What is positive by nature keeps that many digits instead."""
        signed = ("level", "difference", "variability", "loadings", "sides")
        parts: dict[str, Any] = {
            name: np.round(part, c.DECIMALS) if name in signed else np.float64(np.float32(part))
            for name, part in vars(self).items()
        }
        return Direction(**parts)

    def reversed(self) -> "Direction":
        return replace(self, difference=-self.difference, sides=(-self.sides[1], -self.sides[0]))

    def with_chance_slopes(self, unscaled: float, df: int) -> "Direction":
        """With the prior on the slopes, for a difference whose variance is `unscaled` values'.

        Groups of patients differ by chance along the factors that they vary in, and taking that
        out leaves a much narrower peak. A factor that follows the groups further is held at zero.
        """
        chance, limit = unscaled / max(df, 1), c.CHANCE_LIMIT[0] + c.CHANCE_LIMIT[1] / max(df, 1)
        squares = (self.loadings**2).sum(axis=1) + 1e-12
        t = self.loadings @ self.difference / squares / np.sqrt(chance)
        information = squares / (np.median(self.noise) + c.LEAST_VARIANCE)
        held = np.minimum(np.abs(t) / limit, 5) ** c.CHANCE_STEEPNESS * information
        return replace(self, slope_precision=1 / chance + held)

    def precision(self, curve: Floats) -> Floats:
        """Of the prior on all coefficients, given that on the curve's."""
        return np.append(curve, self.slope_precision * np.ones(len(self.loadings)))

    def before_change(self, change: Floats) -> "Direction":
        """With each gene at its level on the side that did not change, as far as levels show which.

        A gene's mean level includes part of its change. So genes that rose from a crowded level
        form a ridge against their means, which a curve would climb. Change blurs the levels, so
        the side with the least entropy is the likeliest baseline.
        """
        levels = self.level + np.outer(np.linspace(*self.sides, 5), change)
        ordered, step = np.sort(levels, axis=1), max(len(change) // 30, 2)
        entropy = np.log(ordered[:, step:] - ordered[:, :-step] + 0.01).mean(axis=1)
        uncertainty = c.ENTROPY_ERROR[0] + c.ENTROPY_ERROR[1] / len(change)
        return replace(self, level=softmax(-entropy / uncertainty) @ levels)

    def genes(self, basis: CurveBasis, ladder: Ladder) -> GeneDifferences:
        traits = traits_of(basis, self.level, self.variability)
        return GeneDifferences(
            difference=self.difference,
            noise=noise_of(self.noise, ladder, traits),
            regressors=np.vstack([basis(self.level), self.loadings]),
            traits=traits,
            weights=self.weights / self.weights.mean(),
        )

    def least_squares(self, basis: CurveBasis, variance: Floats | float) -> Floats:
        """The coefficients of a stiff curve through all genes, and of the loadings."""
        regressors = np.vstack([basis(self.level), self.loadings])
        weighted = regressors * (self.weights / self.weights.mean() / (variance + 1e-12))
        prior = np.diag(self.precision(stiff_precision(basis, len(self.level))))
        return np.linalg.solve(weighted @ regressors.T + prior, weighted @ self.difference)

    def residuals(self, basis: CurveBasis, coefficients: Floats) -> Floats:
        curve, slopes = np.split(coefficients, [basis.size])
        return np.asarray(self.difference - curve @ basis(self.level) - slopes @ self.loadings)

    def first_ladder(self, basis: CurveBasis, residuals: Floats) -> Ladder:
        """The unit and the stretch, by a gamma regression of the residuals' sizes on the traits."""
        traits = traits_of(basis, self.level, self.variability)
        sizes = np.abs(residuals) + c.LEAST_VARIANCE
        design = np.vstack([np.ones(len(sizes)), traits])
        ridge = np.diag(np.append(0, np.full(len(traits), c.STRETCH_SDS[1] ** -2)))
        inverse = np.linalg.inv(design @ design.T + ridge)
        logs = np.append(np.log(sizes.mean()), np.zeros(len(traits)))
        for _ in range(8):
            excess = np.minimum(sizes / np.exp(logs @ design), c.LARGEST_SIZE) - 1
            logs += inverse @ (design @ excess - ridge @ logs)
        stretch = np.array([logs[1:], np.zeros(len(traits))])
        return Ladder(float(np.exp(logs[0])), np.zeros(len(MEANS)), stretch)


def stiff_precision(basis: CurveBasis, genes: int) -> Floats:
    """A prior on the curve that no number of genes outweighs. The anchors are sought under it."""
    return basis.precision(*c.STIFF_CURVE) * max(genes / c.INDEPENDENT_GENES, 1)


def traits_of(basis: CurveBasis, level: Floats, variability: Floats) -> Floats:
    """What the size of a gene's effect may depend on. The first is its level."""
    return np.vstack([basis.columns(level)[1 : 1 + c.LEVEL_TRAITS], variability / c.VARIABILITY_SD])


def noise_of(noise: Floats, ladder: Ladder, traits: Floats) -> Floats:
    unknown = (c.UNREPLICATED_NOISE * ladder.scales(traits)[0]) ** 2
    return np.where(noise > 0, noise, unknown) + (c.LEAST_NOISE * ladder.unit) ** 2
