"""Each array's trend against the consensus, by least squares over the genes taken as steady."""

from dataclasses import dataclass, replace

import numpy as np

from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Floats
from steadynorm.methods.steady.curves import SLOPES, Curves, straighten
from steadynorm.methods.steady.sample import Sample, fill_gaps
from steadynorm.stats.curve_basis import CurveBasis
from steadynorm.stats.descriptive import row_means

LEAST_RANGE = 1.5  # log2; levels closer than this, as of log ratios, support only offsets
KNOTS = (4, 9)
DEVIATIONS_PER_KNOT = 4.5


@dataclass(frozen=True)
class Trends:
    curves: Curves
    level: Floats  # each gene's consensus level
    splines: Floats  # genes x basis size, at those levels
    deviations: Matrix  # what the curves leave of each value's distance from its gene's level
    weights: Floats  # that the genes were fitted with
    spread: Floats  # each array's mean squared deviation


def mean_level(_: slice, values: Floats) -> Floats:
    return np.nan_to_num(row_means(values))


def levels_and_scatter(matrix: Matrix, offsets: Floats) -> Floats:
    """2 x genes: each gene's mean and mean squared deviation, without the arrays' offsets."""

    def describe(span: slice, values: Floats) -> Floats:
        centred = values - offsets
        level = mean_level(span, centred)
        return np.column_stack([level, mean_level(span, (centred - level[:, None]) ** 2)])

    return matrix.per_gene(describe).T


def first_curves(sample: Sample) -> Curves:
    """Mere offsets, on a basis with as many knots as the study can resolve.

    A curve acts on single values, which scatter about their gene's level. So between genes it
    cannot show a bend that is narrower than that scatter: such a bend is biology.
    """
    levels, variances = levels_and_scatter(sample.matrix, sample.centres)
    stretches = np.array_split(np.arange(len(levels)), min(len(levels) // 10, 20))
    width = sum(
        np.ptp(levels[part]) / np.sqrt(np.quantile(variances[part], 0.25) + 1e-4)
        for part in stretches
    )
    knots = min(2 + width / DEVIATIONS_PER_KNOT, 1 + np.sqrt(len(levels)) / 2)
    basis = CurveBasis.over(levels, int(np.clip(round(knots), *KNOTS)))
    if np.ptp(np.quantile(levels, [0.025, 0.975])) < LEAST_RANGE:
        basis = replace(basis, table=basis.table * basis.constant)
    return Curves(basis, np.outer(basis.constant, sample.centres))


def fit_trends(corrected: Matrix, current: Curves, weights: Floats) -> Trends:
    """Refit the curves to values that `current` has already corrected.

    All arrays share one basis, at the genes' consensus levels. A changed gene lies at another
    level in each group, and `current` has given each of its values the correction due there.
    """
    basis, size = current.basis, current.basis.size
    level = corrected.per_gene(mean_level)
    splines = basis(level)
    weighted = splines * weights[:, None]
    gram = weighted.T @ splines

    derivatives = basis.derivatives(level)

    def gains(span: slice) -> Floats:
        """How far a shown value moves per unit of true level: genes x arrays."""
        slopes = current.coefficients[:, span].T @ derivatives.T
        slopes += 1
        return np.clip(slopes, SLOPES[0], SLOPES[1], out=slopes).T

    def normal_equations(span: slice, values: Floats) -> Floats:
        deviations, seen = fill_gaps((values - level[:, None]) * gains(span))
        grams = np.repeat(gram[:, :, None], values.shape[1], axis=2)
        for column in np.flatnonzero(~seen.all(axis=0)):
            gaps = ~seen[:, column]
            grams[:, :, column] -= weighted[gaps].T @ splines[gaps]
        squares = np.einsum("i,ij,ij->j", weights, deviations, deviations)
        return np.vstack([grams.reshape(size * size, -1), weighted.T @ deviations, squares])

    sums = corrected.per_array(normal_equations).T
    grams, moments = sums[:, : size * size].reshape(-1, size, size), sums[:, size * size : -1]
    step = _solve(grams + np.diag(basis.precision(30, 30)), moments)
    squares = np.maximum(sums[:, -1] - (step * moments).sum(axis=1), 0)
    spread = squares / np.maximum(grams[:, 0, 0] - size, 1) + 1e-12
    # The prior is on the whole curve, not on this round's step.
    scores = moments + np.einsum("aij,ja->ai", grams, current.coefficients)
    noise = spread.mean()
    precision = basis.learn_precision(grams.mean(axis=0) / noise, _typical(grams, scores) / noise)
    coefficients = _solve(grams + np.diag(precision * noise), scores).T
    coefficients = straighten(coefficients, basis, spread)
    coefficients -= coefficients.mean(axis=1, keepdims=True)

    change = coefficients - current.coefficients
    deviations = corrected.transform_arrays(
        lambda span, values: (
            values - level[:, None] - (change[:, span].T @ splines.T).T / gains(span)
        )
    )
    return Trends(Curves(basis, coefficients), level, splines, deviations, weights, spread)


def _solve(grams: Floats, scores: Floats) -> Floats:
    return np.asarray(np.linalg.solve(grams, scores[:, :, None])[:, :, 0])


def _typical(grams: Floats, scores: Floats) -> Floats:
    """The scores that the arrays would have with the average pattern of gaps, size x arrays."""
    ridge = 1e-6 * np.eye(scores.shape[1])
    return np.asarray(grams.mean(axis=0) @ _solve(grams + ridge, scores).T)
