"""Finding the steady peak among the genes' differences, and converging on it."""

import numpy as np

from steadynorm.core.types import Floats
from steadynorm.stats.curve_basis import CurveBasis
from steadynorm.stats.peak_mixture import LEAST_NOISE, PeakFit, PeakGenes, Shape, fit_peak

SEARCH_GENES = 1500
ROUGH, FINE = 2, 6  # steps on all genes
START_QUANTILES = (0.15, 0.5, 0.85)
STIFF = (0.2, 0.1)  # a searching curve's typical slope and bend, in log2
SIDE = 2.0  # noise deviations from a curve to where genes count as beside it
SETTLED_SHARE = 0.6
FACTOR_PRECISION = 1.0


def nearness(z: Floats) -> Floats:
    """How far genes that lie `z` noise deviations from a curve count as on it."""
    return np.exp(np.maximum(z * z / -0.72, -50))


def excess(z: Floats) -> Floats:
    """What genes add to the count on a curve, over the count beside it.

    Summed, it is large only at a peak as narrow as the noise, however many genes a hump holds.
    """
    return nearness(z) - (nearness(z - SIDE) + nearness(z + SIDE)) / 2


def most_crowded(
    places: Floats, count: int, residuals: Floats, noise: Floats, weights: Floats
) -> float:
    """Of `count` evenly ranked `places`, the one at which the residuals have the most excess."""
    shifts = np.sort(places)[np.linspace(0, len(places) - 1, count + 2).astype(int)[1:-1]]
    return float(shifts[np.argmax(excess((residuals - shifts[:, None]) / noise) @ weights)])


def search(genes: PeakGenes, basis: CurveBasis) -> Floats:
    """The stiff curve onto which most genes crowd, from flat, low, middle and high starts."""
    genes = genes.thinned(SEARCH_GENES)
    noise, most = _noise(genes), -np.inf
    best: Floats = np.zeros(basis.size)
    for start in (best, *(_quantile_curve(genes, basis, share) for share in START_QUANTILES)):
        residuals = genes.residuals(start)
        shift = most_crowded(residuals, 30, residuals, noise, genes.weights)
        surface = _climb(genes, basis, start + basis.constant * shift)
        height = float(excess(genes.residuals(surface) / noise) @ genes.weights)
        if height > most:
            best, most = surface[: basis.size], height
    return best


def second_opinion(genes: PeakGenes, basis: CurveBasis, curve: Floats) -> PeakFit:
    """The mixture about `curve`, or about a curve at either edge of the genes if that fits better.

    Where noise is wide and most genes changed, the crowd is on their hump, and only the
    likelihood can make out the steady genes at its foot.
    """
    best = rough_fit(genes, basis, curve, None)
    edges = np.quantile(genes.thinned(SEARCH_GENES).residuals(curve), START_QUANTILES[::2])
    for edge in edges if best.shares[0] < SETTLED_SHARE or best.shape.inflation > 2 else ():
        other = rough_fit(genes, basis, curve + basis.constant * edge, None)
        best = max(best, other, key=lambda fit: fit.trace[-1])
    return best


def refine(genes: PeakGenes, basis: CurveBasis, fit: PeakFit, steps: int) -> PeakFit:
    """Take a rough fit `steps` further on all genes, with the curve as smooth as they allow."""
    precision = with_factors(genes, basis.precision(0.5, 0.2))
    fit = fit_peak(genes, fit.coefficients, fit.shape, precision, steps=0)
    information = fit.information[: basis.size, : basis.size]
    scores = information @ fit.coefficients[: basis.size] + fit.gradient[: basis.size]
    precision = with_factors(genes, basis.learn_precision(information, scores[:, None]))
    return fit_peak(genes, fit.coefficients, fit.shape, precision, steps=steps)


def rough_fit(genes: PeakGenes, basis: CurveBasis, curve: Floats, shape: Shape | None) -> PeakFit:
    """The mixture on some of the genes, from a curve."""
    some, precision = genes.thinned(SEARCH_GENES), with_factors(genes, basis.precision(0.3, 0.15))
    start = np.append(curve, _climb(some, basis, curve)[basis.size :])
    return fit_peak(some, start, shape, precision, steps=10)


def with_factors(genes: PeakGenes, precision: Floats) -> Floats:
    return np.append(precision, np.full(len(genes.regressors) - len(precision), FACTOR_PRECISION))


def _noise(genes: PeakGenes) -> Floats:
    return np.sqrt(1.5 * genes.variance + LEAST_NOISE**2)


def _weighted_fit(genes: PeakGenes, pull: Floats, precision: Floats) -> Floats:
    regressors = genes.regressors[: len(precision)]
    weighted = regressors * (pull * genes.weights)
    return np.linalg.solve(
        weighted @ regressors.T + np.diag(precision), weighted @ genes.difference
    )


def _quantile_curve(genes: PeakGenes, basis: CurveBasis, share: float) -> Floats:
    stiffness = basis.precision(*STIFF)
    curve = _weighted_fit(genes, _noise(genes) ** -2, stiffness)
    for _ in range(6):
        residuals = genes.residuals(curve)
        pull = np.where(residuals > 0, share, 1 - share) / genes.noise
        curve = _weighted_fit(
            genes, pull / np.maximum(np.abs(residuals), genes.noise / 3), stiffness
        )
    return curve


def _climb(genes: PeakGenes, basis: CurveBasis, surface: Floats) -> Floats:
    """Refit the curve and the factors to the genes nearest to them, within a shrinking reach.

    Fitted to all genes, a factor that carries a trace of the change would explain some of it away.
    """
    noise, stiffness = _noise(genes), with_factors(genes, basis.precision(*STIFF))
    for reach in (2.0, 2.0, 1.5, 1.5, 1.0, 1.0):
        z = genes.residuals(surface) / (reach * noise)
        pull = np.exp(-np.minimum(z * z, 100) / 2) / (reach * noise) ** 2
        surface = _weighted_fit(genes, pull, stiffness)
    return surface
