"""The places where zero could lie along one direction, and how plausible each is.

Each peak of the genes' differences starts a fit under a stiff curve. The best is chosen. The others
widen its error, and the likeliest of those that lie apart is kept as its rival.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steadynorm.core.types import Bools, Expectation, Floats
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.basis import CurveBasis
from steadynorm.methods.steady.direction import Direction, stiff_precision
from steadynorm.methods.steady.effects import Estimate, GeneDifferences, Ladder, Posterior
from steadynorm.stats.descriptive import evenly

SIGNS: dict[Expectation | None, int] = {"up": 1, "down": -1, "balanced": 0, None: 0}
_PLACES = np.linspace(-4, 4, 81)  # in units from the all-gene curve


@dataclass(frozen=True)
class Rival:
    """Another set of genes that could be the steady one."""

    shift: float  # its distance from the chosen anchor, in log2
    share: float  # the height of its peak, over the chosen one's
    odds: float  # its plausibility, likewise

    @property
    def would_reverse(self) -> bool:
        return self.odds >= c.AMBIGUOUS_ODDS and abs(self.shift) >= c.AMBIGUOUS_SHIFT


@dataclass(frozen=True)
class Candidates:
    found: Sequence[Estimate]
    best: int
    odds: Floats  # against the best; zero for the second fit that ended on one anchor
    distinct: Bools  # no part of the hump on which the best one lies
    remote: Bools  # that, or far outside the best one's own peak
    rival: Rival | None
    unexpected: bool  # none of them has the changes go the way that was expected

    def variance(self, basis: CurveBasis, moved: Floats) -> Floats:
        """Of their curves on the grid, about the best one's when that is `moved`."""
        curves = np.array([each.coefficients[: basis.size] for each in self.found])
        away = curves - curves[self.best] - moved
        away[self.best] = 0
        # An unlikely anchor must not blur every test, and a remote one is either right or wrong.
        weights = self.odds**2 / np.where(self.remote, 1, self.odds + c.UNLIKELY_ODDS)
        return np.asarray(np.average(basis.on_grid(away) ** 2, axis=0, weights=weights))


def search(
    direction: Direction, basis: CurveBasis, ladder: Ladder, expect: Expectation | None
) -> Candidates:
    def objective(genes: Direction) -> Posterior:
        precision = genes.precision(stiff_precision(basis, len(genes.level)))
        return Posterior(genes.genes(basis, ladder), precision, ladder)

    traits = direction.genes(basis, ladder).traits
    # A normal variance is about twice the square of the mean absolute deviation.
    middle = direction.least_squares(basis, 2 * ladder.scales(traits)[0] ** 2)
    some = objective(direction.take(evenly(len(direction.level), c.SEARCH_GENES)))
    found = [some.climb(start) for start in _starts(some, middle, basis.size)]
    candidates = _weigh(found, some, basis.size, expect)
    if candidates.distinct.any():
        # The best curve has a truer shape than that of all genes, so a rival is sought along it.
        best, size = found[candidates.best].coefficients, basis.size
        for other in np.flatnonzero(candidates.distinct):
            apart = (found[other].coefficients - best)[:size] @ some.genes.regressors[:size]
            found.append(some.climb(best + np.median(apart) * np.eye(len(best))[0]))
        candidates = _weigh(found, some, basis.size, expect)
    kept = [each for each, odds in zip(found, candidates.odds, strict=True) if odds > c.LEAST_ODDS]
    if len(kept) == 1 or len(direction.level) <= c.SEARCH_GENES:
        return candidates
    # Where it matters which is better, no choice among the genes may decide.
    every = objective(direction)
    found = [every.maximize(each.coefficients, each.ladder) for each in kept]
    return _weigh(found, every, basis.size, expect)


def _starts(posterior: Posterior, middle: Floats, size: int) -> list[Floats]:
    """Coefficients at each peak of the residuals' density, and on the highest one's steep side."""
    genes = posterior.genes
    units = posterior.start.scales(genes.traits)[0]
    places = genes.residuals(middle) / units
    variances = genes.noise / units**2 + len(units) ** (-2 / 3) + c.PILE_WIDTH**2
    kernels = np.exp(-0.5 * np.minimum((_PLACES[:, None] - places) ** 2 / variances, 60))
    density = kernels @ (genes.weights / variances)  # quiet genes count most
    # Against its surroundings, so that a peak on the flank of a hump counts too.
    around = np.exp(-0.5 * (np.subtract.outer(_PLACES, _PLACES) / c.SURROUNDINGS) ** 2)
    excess = np.pad(density - around @ density / around.sum(axis=1), 1)
    peaks = (excess[1:-1] > np.maximum(excess[:-2], 0)) & (excess[1:-1] >= excess[2:])
    peaks &= density >= c.LOWEST_PEAK * density.max()
    highest = np.argsort(-density * peaks, kind="stable")[: np.clip(peaks.sum(), 1, c.MOST_PEAKS)]
    # Changes that go one way raise a hump beside zero, whose long tail points away from it.
    top = _PLACES[highest[0]]
    tail = np.sign(np.sum(np.clip(places - np.median(places), -4, 4) ** 3))
    step = np.zeros(len(middle))
    step[:size] = np.linalg.lstsq((genes.regressors[:size] / units).T, np.ones(len(units)))[0]
    return [middle + place * step for place in (*_PLACES[highest], top - tail * c.FLANK)]


def _weigh(
    found: Sequence[Estimate], posterior: Posterior, size: int, expect: Expectation | None
) -> Candidates:
    genes, noise = posterior.genes, posterior.quiet_noise
    splines = genes.regressors[:size].mean(axis=1)
    shifts = np.array([each.coefficients[:size] @ splines for each in found])
    values = np.array([each.log_posterior for each in found])
    heights = np.array([each.ladder.height(noise) for each in found])
    humps = np.array([each.ladder.width(noise) for each in found])
    widths = np.sqrt(humps**2 + noise)

    allowed = SIGNS[expect] * np.array([each.ladder.lopsided for each in found]) > -c.CONTRARY_SHARE
    allowed &= (heights >= c.LOWEST_PEAK * heights.max()) | (values == values.max())
    unexpected = not allowed.any()
    allowed |= unexpected
    best = int(np.argmax(np.where(allowed, values, -np.inf)))

    # Twice a hump's width, since its flank and its top are one answer.
    apart = c.DISTINCT * np.sqrt(4 * np.minimum(humps, humps[best]) ** 2 + noise)
    valleys = [
        _Crowd(genes, 0).has_valley(each.coefficients, found[best].coefficients) for each in found
    ]
    distinct = (np.abs(shifts - shifts[best]) > apart) | valleys
    evidence = (values - values[best]) / (1 + len(genes.noise) / c.INDEPENDENT_GENES)
    # Unchanged genes are the narrowest set, so beside a true peak a wider anchor counts for less.
    narrowness = np.minimum(widths[best] / widths, 1)
    evidence += c.WIDTH_POWER * np.log(narrowness) * noise / widths[best] ** 2
    # The ladder cannot tell which of two narrow peaks moved, so a rival is also as plausible as
    # its height says, unless it is only the edge of a hump.
    sizes = np.array([_Crowd(genes, humps.min()).peak_size(each.coefficients) for each in found])
    likeness = (
        heights / heights[best] * narrowness * np.minimum(sizes / sizes[best] / c.LEAST_PEAK, 1)
    )
    looks = c.HEIGHT_POWER * np.log(likeness)
    odds = np.exp(np.minimum(np.where(distinct, np.maximum(evidence, looks), evidence), 0))
    order = np.argsort(-np.where(allowed, values, -np.inf), kind="stable")
    same = np.abs(np.subtract.outer(shifts[order], shifts[order])) < widths[order] / 4
    odds[order] *= allowed[order] & ~np.tril(same, -1).any(axis=1)

    peaks = distinct & ((odds > c.LEAST_ODDS) | (likeness >= c.LOWEST_PEAK))
    other, rival = int(np.argmax(np.where(peaks, odds + 1e-9 * heights, -1))), None
    if peaks[other]:
        shift, share = shifts[other] - shifts[best], heights[other] / heights[best]
        rival = Rival(float(shift), float(share), float(odds[other]))
    outside = np.abs(shifts - shifts[best]) > max(c.DISTINCT * widths[best], c.AMBIGUOUS_SHIFT)
    return Candidates(found, best, odds, distinct, distinct | outside, rival, unexpected)


@dataclass(frozen=True)
class _Crowd:
    """Counts the genes that lie near a curve, within their noise and the width of a hump."""

    genes: GeneDifferences
    hump: float

    def count(self, coefficients: Floats, side: float = 0) -> float:
        variances = self.genes.noise + self.hump**2
        z = self.genes.residuals(coefficients) / np.sqrt(variances) - side
        # To a noisy gene, any hump looks like a peak.
        weights = np.minimum(np.quantile(variances, 0.25) / variances, 1) ** 2
        return float(np.exp(-0.5 * np.minimum(z**2, 60)) @ weights)

    def peak_size(self, coefficients: Floats) -> float:
        """How many more lie on the curve than on its fuller side. An edge has none."""
        on, *sides = (self.count(coefficients, side) for side in (0, -c.PEAK_SIDE, c.PEAK_SIDE))
        # Less than its sampling error counts as that, so that two humps are a tie.
        return float(max(on - max(sides), on**0.5, 1e-9))

    def has_valley(self, first: Floats, second: Floats) -> bool:
        counts = [self.count(between) for between in np.linspace(first, second, 7)]
        lower = min(counts[0], counts[-1])
        return bool(min(counts) < c.VALLEY * lower - 2 * lower**0.5)
