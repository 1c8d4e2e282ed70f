"""The prior on the genes' effects along one direction, fitted together with the curve.

    difference = curve(level) + slopes . loadings + effect + noise

The effect comes from a ladder of components, whose shares and stretches are learned. One
objective, the log posterior, is raised by Newton steps until they promise no more.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, softmax

from steadynorm.core.types import Floats
from steadynorm.methods.steady import constants as c

_BROAD_MEANS, _NARROW_MEANS = (
    np.outer((1, -1), m).ravel() for m in (c.BROAD_MEANS, c.NARROW_MEANS)
)
MEANS = np.concatenate([np.zeros(len(c.CENTRED_SDS)), _BROAD_MEANS, _NARROW_MEANS])
_NARROW = np.arange(len(MEANS)) >= len(MEANS) - len(_NARROW_MEANS)
SDS = np.abs([*c.CENTRED_SDS, *c.BROAD_SD * _BROAD_MEANS, *c.NARROW_SD * _NARROW_MEANS])
_FAMILIES = np.array([MEANS == 0, MEANS != 0], float)  # centred and one-sided x rungs
_MIRROR = (np.equal.outer(MEANS, -MEANS) & np.equal.outer(SDS, SDS)).argmax(axis=1)
_BALANCED = (np.eye(len(MEANS)) + np.eye(len(MEANS))[_MIRROR]) / 2  # averages mirror images
_BLOCK = 2048  # genes at a time, so that the work stays in the processor's cache


@dataclass(frozen=True)
class GeneDifferences:
    """The last axis of each array runs over the genes."""

    difference: Floats
    noise: Floats  # the variance of each difference
    regressors: Floats  # the curve's basis, then loadings on shared factors
    traits: Floats  # what the size of effects may depend on; the first is the level
    weights: Floats  # averaging one

    def residuals(self, coefficients: Floats) -> Floats:
        return np.asarray(self.difference - coefficients @ self.regressors)


@dataclass(frozen=True)
class Ladder:
    unit: float  # log2
    log_shares: Floats
    stretch: Floats  # 2 x traits: for the centred rungs, and for the one-sided ones
    tilt: float = 0.0  # how the log odds of a one-sided change grow with the level
    reach: float = 0.0  # the log of a factor on the narrow means, so that one can meet a peak

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(softmax(self.log_shares))

    @property
    def lopsided(self) -> float:
        """The share of genes on the rungs that go up, less the share on those that go down."""
        return float(self.shares @ np.sign(MEANS))

    def reversed(self) -> "Ladder":
        return replace(self, log_shares=self.log_shares[_MIRROR])

    def balanced(self) -> "Ladder":
        """With each one-sided change as likely to go the other way."""
        return replace(self, log_shares=np.log(_BALANCED @ self.shares))

    def scales(self, traits: Floats) -> Floats:
        """2 x genes: each gene's unit for the two families of rungs."""
        return np.asarray(self.unit * np.exp(np.clip(self.stretch @ traits, -5, 5)))

    def piled(self, noise: float) -> Floats:
        """Each centred rung's density at zero, for a gene with this variance."""
        variances = (SDS**2 + c.PILE_WIDTH**2) * self.unit**2 + noise
        return np.asarray(self.shares * (MEANS == 0) / np.sqrt(variances))

    def height(self, noise: float) -> float:
        return float(self.piled(noise).sum())

    def width(self, noise: float) -> float:
        """The typical size of an effect near zero: next to none at a peak, and large on a hump."""
        logs = np.log((SDS * self.unit) ** 2 + noise)
        return float(np.sqrt(max(np.exp(np.average(logs, weights=self.piled(noise))) - noise, 0)))

    def changes(self, residuals: Floats, noise: Floats, traits: Floats) -> Floats:
        """2 x genes: the probabilities of a rise, and of a fall, by over `STEADY_CHANGE`."""
        rungs = _Rungs(self, residuals, noise, traits, np.ones(len(MEANS)))
        shrinkage = noise / rungs.variance
        centre = residuals - rungs.distance * shrinkage
        spread = np.sqrt(noise * np.maximum(1 - shrinkage, 0)) + 1e-9
        tails = ndtr((np.array([centre, -centre]) - c.STEADY_CHANGE) / spread)
        return np.asarray(np.einsum("kg,skg->sg", rungs.responsibility, tails))


class _Rungs:
    """Rungs x genes: how each rung would explain each residual.

    `kept` is what their cost leaves of the rungs' densities. Products of matrices stand wherever
    they can, since they are several times as quick as broadcasting.
    """

    def __init__(
        self, ladder: Ladder, residuals: Floats, noise: Floats, traits: Floats, kept: Floats
    ) -> None:
        self.scales, ones = ladder.scales(traits), np.ones(len(MEANS))
        self.means = MEANS * np.exp(ladder.reach * _NARROW)  # in each gene's unit
        self.distance = np.array([ones, -self.means]).T @ np.array([residuals, self.scales[1]])
        self.variance = np.vstack([_FAMILIES * SDS**2, ones]).T @ np.vstack([self.scales**2, noise])
        # The t density is (variance * tail)^((df + 1) / 2) / sqrt(variance), up to a constant.
        self.tail = np.reciprocal(c.TAIL_DF * self.variance + self.distance**2)
        density = self.variance * self.tail
        for _ in range(round(np.log2(c.TAIL_DF + 1)) - 1):  # much quicker than a power
            np.square(density, out=density)
        density /= np.sqrt(self.variance)

        shares, odds = _FAMILIES * ladder.shares, np.exp(ladder.tilt * traits[0])
        tilted = np.array([np.ones(len(odds)), odds]) / (shares[0].sum() + shares[1].sum() * odds)
        self.prior = shares.T @ tilted
        self.likelihood = (tilted * (shares * kept @ density)).sum(axis=0) + 1e-300
        density *= (shares * kept).T @ (tilted / self.likelihood)
        self.responsibility = density

    def slopes(self) -> tuple[Floats, Floats, Floats]:
        """Of each gene's log likelihood: in its curve, in the reach, and in its two log scales."""
        tailed = self.responsibility * self.tail
        sums = (c.TAIL_DF + 1) * np.array([np.ones(len(MEANS)), self.means, self.means * _NARROW])
        shift, outward, reach = sums @ (tailed * self.distance)
        spreads = c.TAIL_DF * _FAMILIES * SDS**2
        growth = (
            spreads @ (self.responsibility / self.variance) - (c.TAIL_DF + 1) * spreads @ tailed
        )
        growth *= self.scales**2
        growth[1] += outward * self.scales[1]
        return shift, reach * self.scales[1], growth


@dataclass(frozen=True)
class Estimate:
    coefficients: Floats  # of the regressors
    ladder: Ladder
    log_posterior: float
    log_likelihood: float  # the same without the prior on the coefficients
    information: Floats  # on the coefficients, from the genes alone, were the ladder known
    scores: Floats  # the slope of the log likelihood in the coefficients
    covariance: Floats  # of the coefficients
    converged: bool


@dataclass(frozen=True)
class Posterior:
    """The objective. A point is the coefficients, log shares, tilt, reach and stretches."""

    genes: GeneDifferences
    precision: Floats  # of the coefficients' normal prior
    start: Ladder  # the unit, and the centre of the stretches' prior
    centre: Floats | float = 0.0  # of the coefficients' prior
    reach_sd: float = 1e-4
    balanced: bool = False  # whether each one-sided rung has the share of its mirror image
    expected: int = 0  # the sign of the changes that the user expects

    def maximize(self, coefficients: Floats, ladder: Ladder, *, roughly: bool = False) -> Estimate:
        point, size, converged = self.point(coefficients, ladder), len(coefficients), False
        value, gradient, hessian = self.expand(point)
        # The scores understate the curvature along rungs with few genes; each step shows how far.
        missed = np.zeros(hessian.shape)
        sizes = np.sqrt((self.genes.regressors**2).mean(axis=1))
        for _ in range(c.MOST_STEPS):
            step = np.linalg.solve(hessian + missed, gradient)
            move = np.linalg.solve(hessian, gradient)[:size] * sizes
            moves = np.linalg.norm(move) > c.CURVE_TOLERANCE * self.start.unit
            allowed = c.TOLERANCE * len(self.genes.noise) if roughly or not moves else c.LEAST_GAIN
            if converged := bool(step @ gradient / 2 < allowed):
                break
            step = self._along(step)
            found = self.expand(point + step)
            surprise = gradient - found[1] - (hessian + missed) @ step
            if (along := surprise @ step) > 0:
                whole = surprise @ np.linalg.solve(hessian + missed, surprise) * (step @ gradient)
                damped = along**2 + c.CURVATURE_DAMPING * abs(whole)
                missed += np.outer(surprise, surprise) * along / damped
            if found[0] >= value:
                point, (value, gradient, hessian) = point + step, found
                missed *= c.CURVATURE_MEMORY
            else:  # a third shorter, at the least
                missed += np.outer(gradient, gradient) / abs(2 * step @ gradient)
        away = point[:size] - self.centre
        return Estimate(
            coefficients=point[:size],
            ladder=self._ladder(point),
            log_posterior=value,
            log_likelihood=float(value + self.precision @ away**2 / 2),
            information=hessian[:size, :size] - np.diag(self.precision),
            scores=gradient[:size] + self.precision * away,
            covariance=np.linalg.inv(hessian)[:size, :size],
            converged=converged,
        )

    def climb(self, coefficients: Floats, *, roughly: bool = True) -> Estimate:
        """From these alone. EM fits the shares first, so that the curve starts where it was put."""
        genes, shares = self.genes, self.start.shares
        residuals = genes.residuals(coefficients)
        rungs = _Rungs(self.start, residuals, genes.noise, genes.traits, self._kept)
        for _ in range(25):
            likelihood = shares @ rungs.responsibility + 1e-300
            seen = shares * (rungs.responsibility @ (1 / likelihood)) + c.PSEUDO_GENES
            shares = seen / seen.sum()
        shares = 0.9 * shares + 0.1 / len(shares)  # so that any rung can grow
        ladder = replace(self.start, log_shares=np.log(shares))
        return self.maximize(coefficients, ladder, roughly=roughly)

    @cached_property
    def quiet_noise(self) -> float:
        return float(np.quantile(self.genes.noise, 0.25))

    @staticmethod
    def point(coefficients: Floats, ladder: Ladder) -> Floats:
        parts = coefficients, ladder.log_shares, [ladder.tilt, ladder.reach], ladder.stretch.ravel()
        return np.concatenate(parts)

    def expand(self, point: Floats) -> tuple[float, Floats, Floats]:
        """The objective, its gradient, and its curvature as the genes' scores estimate it."""
        ladder, count, part = self._ladder(point), len(self.genes.noise), self._shares
        value, gradient, hessian = self._likelihood(point[: part.start], ladder)

        # Genes that the prior adds: some known to be unchanged, and a few on every rung.
        shares, piled = ladder.shares, ladder.piled(self.quiet_noise)
        known, pull = c.PILE_UP[0] + c.PILE_UP[1] * count, piled / piled.sum() - shares
        value += known * np.log(piled.sum()) + c.PSEUDO_GENES * np.log(shares).sum()
        gradient[part] += known * pull + c.PSEUDO_GENES * (1 - len(shares) * shares)
        hessian[part, part] += known * np.outer(pull, pull)
        centred = shares * (MEANS == 0)
        cost, pull = count * (c.MINORITY / centred.sum()) ** 3, centred / centred.sum() - shares
        value -= cost
        gradient[part] += 3 * cost * pull
        hessian[part, part] += 12 * cost * np.outer(pull, pull)
        hessian[part, part] += np.diag(c.PSEUDO_GENES + np.maximum(-gradient[part], 0))

        tilt = c.TILT_SD**-2 * max(count / c.TILT_GENES, 1)
        stretches = np.repeat(np.array(c.STRETCH_SDS) ** -2, len(self.genes.traits))
        precision = np.concatenate(
            [self.precision, np.zeros(len(shares)), [tilt, self.reach_sd**-2], stretches]
        )
        away = point - self.point(np.zeros(part.start) + self.centre, self.start)
        value -= precision @ away**2 / 2
        gradient, hessian = gradient - precision * away, hessian + np.diag(precision)
        if self.balanced:  # no step may part a rung's share from its mirror image's
            tied = np.eye(len(point))
            tied[part, part] = _BALANCED
            gradient, hessian = tied @ gradient, tied @ hessian @ tied + np.eye(len(point)) - tied
        return float(value), gradient, hessian

    @cached_property
    def _kept(self) -> Floats:
        """What the cost of a one-sided change leaves of each rung's density."""
        cost = c.LOPSIDED_COST[0] + c.LOPSIDED_COST[1] / len(self.genes.noise) ** 0.5
        costs = np.where(np.sign(MEANS) == self.expected, -c.EXPECTED_GAIN, cost)
        return np.where(MEANS == 0, 1, np.exp(-costs))

    @property
    def _shares(self) -> slice:
        return slice(len(self.precision), len(self.precision) + len(MEANS))

    def _ladder(self, point: Floats) -> Ladder:
        part = self._shares
        stretch = point[part.stop + 2 :].reshape(2, -1)
        return Ladder(self.start.unit, point[part], stretch, *point[part.stop : part.stop + 2])

    def _along(self, step: Floats) -> Floats:
        """The likelihood is concave in the shares themselves, so the step is taken in those."""
        step[self._shares] = np.log(np.maximum(1 + step[self._shares], 0.1))
        return step

    def _likelihood(self, coefficients: Floats, ladder: Ladder) -> tuple[float, Floats, Floats]:
        genes, part = self.genes, self._shares
        residuals, traits = genes.residuals(coefficients), len(genes.traits)
        size = part.stop + 2 + 2 * traits
        value, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
        for first in range(0, len(residuals), _BLOCK):
            some = slice(first, first + _BLOCK)
            own, roots = genes.traits[:, some], np.sqrt(genes.weights[some])
            rungs = _Rungs(ladder, residuals[some], genes.noise[some], own, self._kept)
            shift, reach, growth = rungs.slopes()
            scores = np.empty((size, len(roots)))
            np.multiply(genes.regressors[:, some], shift, out=scores[: part.start])
            np.subtract(rungs.responsibility, rungs.prior, out=scores[part])
            scores[part.stop] = own[0] * (_FAMILIES[1] @ scores[part])
            scores[part.stop + 1] = reach
            np.multiply(growth[:, None], own, out=scores[part.stop + 2 :].reshape(2, traits, -1))
            scores *= roots
            value += genes.weights[some] @ np.log(rungs.likelihood)
            gradient += scores @ roots
            hessian += scores @ scores.T
        return value, gradient, hessian
