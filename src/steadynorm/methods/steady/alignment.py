"""Each sample's curve against the mean of its own group.

Within a group all genes can anchor, so this is least squares. What lies between the groups is
left for the anchors to divide into change and artefact.
"""

from dataclasses import dataclass

import numpy as np

from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.basis import CurveBasis
from steadynorm.methods.steady.curves import Curves, agreement, straighten
from steadynorm.methods.steady.sample import GeneSample, fill_gaps
from steadynorm.methods.steady.variation import Noise
from steadynorm.stats.descriptive import row_means


@dataclass(frozen=True)
class Alignment:
    curves: Curves
    coefficients: Floats  # of those curves, without their offsets: samples x size
    matrix: Matrix  # the sample's values without those curves
    level: Floats  # the mean of the groups' means
    deviations: Floats  # genes x groups: their means less the level and its trend; zero at gaps
    evenness: Floats  # weights, averaging one, that even out the noise along the levels
    scatter: Floats  # each sample's mean squared deviation from its group


def align(sample: GeneSample, members: Floats, *, bends: bool) -> Alignment:
    """`members` is samples x groups."""
    # With gaps, a sample's mean depends on which genes it has; its distance from theirs does not.
    centres = sample.centres
    rough = sample.matrix.per_gene(lambda _, values: row_means(values - centres))
    offsets = sample.matrix.per_array(lambda _, values: row_means((values - rough[:, None]).T))
    offsets -= offsets.mean()
    count = len(offsets)
    shared = sample.matrix.per_array(
        lambda span, values: agreement(values, count * rough[:, None] - values + offsets[span])
    )
    # A noisy sample must not set its group's mean, against which the others are measured.
    members = members * ((shared + 1e-3) / (1.01 - shared))[:, None]
    described = sample.matrix.per_gene(lambda _, values: _describe(values - offsets, members))
    means, (spread, squares, df) = described[:, :-3], described[:, -3:].T

    level = row_means(means)
    basis = _choose_basis(level, spread, bends)
    variance = squares / np.maximum(df, 1)
    usual = Noise.learn(level, variance, df).trend(level)
    evenness = 1 / usual / (1 / usual).mean()
    # A few genes that vary wildly, such as spike-ins in unlabelled doses, would drag every curve.
    weights = evenness / (1 + (variance / (c.WILD * usual)) ** 2)
    groups = members.argmax(axis=1)
    # With gaps, the first round's means hold the curves of the samples that had values.
    for _ in range(1 + bool(np.any(df < len(members) - members.shape[1]))):
        coefficients, scatter = _fit_curves(sample.matrix, offsets, groups, means, basis, weights)
        coefficients = straighten(coefficients, shared)
        curves = Curves(basis, basis.on_grid(coefficients) + offsets[:, None])
        matrix = sample.matrix.transform_arrays(curves.correct)
        means = matrix.per_gene(lambda _, values: _group_means(*fill_gaps(values), members))
    level = row_means(means)
    splines, deviations = basis(level).T, np.nan_to_num(means - level[:, None])
    deviations -= splines @ np.linalg.lstsq(splines, deviations)[0]
    return Alignment(curves, coefficients, matrix, level, deviations, evenness, scatter)


def _group_means(filled: Floats, seen: Bools, members: Floats) -> Floats:
    counts = seen.astype(float) @ members
    return np.asarray(filled @ members / np.where(counts > 0, counts, np.nan))


def _describe(values: Floats, members: Floats) -> Floats:
    """The groups' means, the mean square about the gene's, the squares within groups, their df."""
    filled, seen = fill_gaps(values)
    means = _group_means(filled, seen, members)
    within = fill_gaps(values - means[:, members.argmax(axis=1)])[0]
    spread = row_means((values - row_means(values)[:, None]) ** 2)
    df = seen.sum(axis=1) - (means == means).sum(axis=1)
    return np.column_stack([means, spread, np.einsum("ij,ij->i", within, within), df])


def _choose_basis(level: Floats, spread: Floats, bends: bool) -> CurveBasis:
    """As many knots as the study can resolve."""
    stretches = np.array_split(np.argsort(level), min(len(level) // 10, 20))
    width = sum(
        np.ptp(level[part]) / np.sqrt(np.quantile(spread[part], 0.25) + 1e-4) for part in stretches
    )
    knots = min(2 + width / c.DEVIATIONS_PER_KNOT, 1 + np.sqrt(len(level)) / 2)
    wide = np.ptp(np.quantile(level, [0.025, 0.975])) >= c.LEAST_RANGE
    return CurveBasis.over(level, int(np.clip(round(knots), *c.KNOTS)), bends=bends and bool(wide))


def _fit_curves(
    matrix: Matrix, offsets: Floats, groups: Ints, means: Floats, basis: CurveBasis, weights: Floats
) -> tuple[Floats, Floats]:
    """Samples x size coefficients, under a prior that all of them teach; and the scatter left."""
    size = basis.size

    def normal_equations(span: slice, values: Floats) -> Floats:
        sums = np.empty((size * size + size + 1, values.shape[1]))
        for group in np.unique(groups[span]):
            own, mean = np.flatnonzero(groups[span] == group), means[:, group]
            splines = basis(np.nan_to_num(mean))
            weighted = splines * weights
            deviations, seen = fill_gaps(values[:, own] - offsets[span][own] - mean[:, None])
            sums[: size * size, own] = (weighted @ splines.T).reshape(-1, 1)
            for column in np.flatnonzero(~seen.all(axis=0)):
                gaps = ~seen[:, column]
                sums[: size * size, own[column]] -= (weighted[:, gaps] @ splines[:, gaps].T).ravel()
            sums[size * size : -1, own] = weighted @ deviations
            sums[-1, own] = np.einsum("i,ij,ij->j", weights, deviations, deviations)
        return sums

    sums = matrix.per_array(normal_equations).T
    grams, scores = sums[:, : size * size].reshape(-1, size, size), sums[:, size * size : -1]
    loose = _solve(grams + np.diag(basis.precision(30, 30)), scores)
    squares = np.maximum(sums[:, -1] - (loose * scores).sum(axis=1), 0)
    scatter = squares / np.maximum(grams[:, 0, 0] - size, 1) + 1e-12
    # A group of one is its own mean, and teaches nothing.
    teaching = np.bincount(groups)[groups] > 1
    if not teaching.any():
        return np.zeros(scores.shape), scatter
    noise, gram = scatter[teaching].mean(), grams[teaching].mean(axis=0)
    precision = basis.learn_precision(gram / noise, gram @ loose[teaching].T / noise)
    coefficients = _solve(grams + np.diag(precision * noise + 1e-9), scores)
    return coefficients, scatter


def _solve(grams: Floats, scores: Floats) -> Floats:
    return np.asarray(np.linalg.solve(grams, scores[:, :, None])[:, :, 0])
