"""Where zero lies along one direction, and how sure that is."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from steadynorm.core.types import Expectation, Floats
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.basis import CurveBasis
from steadynorm.methods.steady.candidates import SIGNS, Rival, search
from steadynorm.methods.steady.direction import Direction, stiff_precision, traits_of
from steadynorm.methods.steady.effects import Estimate, Ladder, Posterior

_OPPOSITES: dict[Expectation | None, Expectation] = {"up": "down", "down": "up"}


@dataclass(frozen=True, kw_only=True)
class Anchor:
    curve: Floats  # coefficients of the basis
    slopes: Floats  # of the loadings
    ladder: Ladder
    sampling: Floats  # the curve's variance, on the basis's grid
    roughness: Floats  # likewise: what the width of a hump, and other anchors, add
    converged: bool
    rival: Rival | None = None
    unexpected: bool = False  # no possible anchor has the changes go the way that was expected

    def reversed(self) -> "Anchor":
        rival, ladder = self.rival and replace(self.rival, shift=-self.rival.shift), self.ladder
        return replace(
            self, curve=-self.curve, slopes=-self.slopes, ladder=ladder.reversed(), rival=rival
        )

    def error(self, basis: CurveBasis, level: Floats) -> float:
        """For the average one of these genes."""
        return float(np.interp(level, basis.grid, self.sampling + self.roughness).mean() ** 0.5)


def find_anchor(
    direction: Direction, basis: CurveBasis, expect: Expectation | None = None
) -> Anchor:
    direction = direction.rounded()
    if direction.difference.sum() < 0:  # one way round, so that the reference changes no digit
        return find_anchor(direction.reversed(), basis, _OPPOSITES.get(expect, expect)).reversed()
    size, variance = basis.size, float(direction.difference.var())
    residuals = direction.residuals(basis, direction.least_squares(basis, variance))
    if expect == "balanced":
        splines, ones = basis(direction.level), np.ones(len(residuals))
        return anchor_at(direction, basis, basis.smooth(splines, direction.difference, ones))

    placed = direction.before_change(residuals)
    residuals = placed.residuals(basis, placed.least_squares(basis, variance))
    start = placed.first_ladder(basis, residuals)
    candidates = search(placed, basis, start, expect)
    best, genes = candidates.found[candidates.best], placed.genes(basis, start)
    expected = 0 if candidates.unexpected else SIGNS[expect]
    precision = placed.precision(stiff_precision(basis, len(residuals)))
    stiff = Posterior(genes, precision, start, expected=expected)
    best = stiff.maximize(best.coefficients, best.ladder)

    # A gene's change is known only against the anchor, and so is its level before that change.
    residuals = genes.residuals(best.coefficients)
    clear = (residuals**2 / (genes.noise + np.median(genes.noise)) / c.CLEAR_CHANGE**2) ** 2
    placed = direction.before_change(residuals * clear / (1 + clear))
    genes = placed.genes(basis, start)

    # Now the curve may bend as far as the evidence goes.
    information = best.information[:size, :size]
    scores = best.scores[:size] + information @ best.coefficients[:size]
    posterior = _flexible(replace(stiff, genes=genes), placed, basis, information, scores)
    if candidates.distinct.any():  # another peak, which would pull the curve to lie on a rung
        posterior = replace(posterior, reach_sd=c.REACH_SD)
    final = posterior.maximize(best.coefficients, best.ladder)

    curve, slopes = np.split(final.coefficients, [size])
    moved, doubt = np.zeros(size), _roughness(placed, basis, final.ladder, genes.noise)
    if not expected:
        bulk, log_odds = _against_bulk(placed, basis, posterior, final)
        moved = expit(-log_odds) * (bulk - curve)
        doubt += expit(log_odds) * expit(-log_odds) * basis.on_grid(bulk - curve) ** 2
    return Anchor(
        curve=curve + moved,
        slopes=slopes,
        ladder=final.ladder,
        sampling=basis.variance(final.covariance[:size, :size]),
        roughness=doubt + candidates.variance(basis, moved),
        converged=final.converged,
        rival=candidates.rival,
        unexpected=candidates.unexpected,
    )


def anchor_at(direction: Direction, basis: CurveBasis, curve: Floats) -> Anchor:
    """The ladder about a curve that is given, as by controls."""
    splines = basis(direction.level)
    residuals = direction.difference - curve @ splines
    start = direction.first_ladder(basis, residuals)
    genes = replace(
        direction.genes(basis, start), difference=residuals, regressors=direction.loadings
    )
    pinned = Posterior(genes, direction.precision(np.zeros(0)), start)
    found = pinned.climb(np.zeros(len(direction.loadings)), roughly=False)
    return Anchor(
        curve=curve,
        slopes=found.coefficients,
        ladder=found.ladder,
        sampling=basis.variance(np.linalg.pinv(splines @ splines.T) * residuals.var()),
        roughness=_roughness(direction, basis, found.ladder, genes.noise),
        converged=found.converged,
    )


def _flexible(
    posterior: Posterior,
    direction: Direction,
    basis: CurveBasis,
    information: Floats,
    scores: Floats,
) -> Posterior:
    """With a prior as smooth as these normal equations ask, that leans to the all-gene shape.

    Where genes are few, as at a panel's bright end, the steady ones alone line up by chance.
    """
    splines, ones = basis(direction.level), np.ones(len(direction.level))
    all_genes = basis.smooth(splines, direction.difference, ones)
    scatter = (direction.difference - all_genes @ splines).var() + c.LEAST_VARIANCE
    # The columns are orthonormal, so this is what so many genes would say by least squares.
    leaning = c.SHAPE_GENES / scatter * (np.arange(basis.size) > 0)
    precision = basis.learn_precision(information, scores[:, None]) + leaning
    centre = np.append(leaning * all_genes / precision, np.zeros(len(direction.loadings)))
    return replace(posterior, precision=direction.precision(precision), centre=centre)


def _against_bulk(
    direction: Direction, basis: CurveBasis, posterior: Posterior, anchored: Estimate
) -> tuple[Floats, float]:
    """The curve if changes are balanced, and the log odds that the anchored one is the better.

    Where they are, that curve is free of the chance line-ups that a search for peaks finds.
    """
    genes, size = posterior.genes, basis.size
    units, count = posterior.start.scales(genes.traits)[0], len(genes.noise)
    weighted = genes.regressors[:size] * genes.weights / (2 * units**2)
    information, scores = weighted @ genes.regressors[:size].T, weighted @ genes.difference
    balanced = _flexible(replace(posterior, balanced=True), direction, basis, information, scores)

    def log_odds(bulk: Estimate) -> float:
        away = (anchored.coefficients - bulk.coefficients)[:size]
        apart = min(np.mean(away @ genes.regressors[:size] / units) ** 2, 1)
        gain = max(anchored.log_likelihood - bulk.log_likelihood, 1e-9)
        needed = c.GAIN_NEEDED[0] + count * (c.GAIN_NEEDED[1] + c.DEPARTURE_COST * apart)
        evidence = (gain - needed) / (1 + count / c.INDEPENDENT_GENES)
        return float(evidence + c.GAIN_STEEPNESS * np.log(gain / needed))

    bulk = balanced.maximize(anchored.coefficients, anchored.ladder.balanced(), roughly=True)
    if expit(-log_odds(bulk)) > c.LEAST_ODDS:  # else it has no say, and is slow to settle
        bulk = balanced.maximize(bulk.coefficients, bulk.ladder)
    return bulk.coefficients[:size], log_odds(bulk)


def _roughness(direction: Direction, basis: CurveBasis, ladder: Ladder, noise: Floats) -> Floats:
    """The variance of an anchor that rests on the shape of a hump, and not on a peak."""
    typical = float(np.median(noise))
    width = np.full(len(basis.grid), ladder.width(typical))
    if basis.size > 1:
        levels = np.clip(basis.grid, *np.quantile(direction.level, [0.02, 0.98]))
        width *= ladder.scales(traits_of(basis, levels, np.zeros(len(levels))))[0] / ladder.unit
    # A width within the noise is mostly noise that the replicates understate.
    beyond_noise = width**2 / np.sqrt(width**2 + typical)
    error: Floats = beyond_noise * (c.ROUGHNESS[0] + c.ROUGHNESS[1] * abs(ladder.lopsided))
    return error * error
