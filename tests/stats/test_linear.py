import numpy as np
import pytest

from steadynorm.stats.linear import LinearModel, Projection, fit_linear


def paired_design(pairs, rng):
    groups = np.eye(3)[np.tile([0, 1, 2], pairs)]
    blocks = np.eye(pairs)[np.repeat(np.arange(pairs), 3)][:, 1:]
    design = np.column_stack([groups, blocks, rng.normal(0, 30, 3 * pairs)])
    contrasts = np.zeros((design.shape[1], 2))
    contrasts[[0, 1], 0], contrasts[-1, 1] = (-1, 1), 1
    return design[rng.permutation(3 * pairs)], contrasts


@pytest.mark.parametrize("pairs", [3, 20])
@pytest.mark.parametrize("gaps", [0, 0.3, 0.8])
def test_each_gene_matches_its_own_pseudoinverse(pairs, gaps):
    rng = np.random.default_rng(pairs)
    design, contrasts = paired_design(pairs, rng)
    values = rng.normal(8, 1, (150, len(design)))
    values[rng.random(values.shape) < gaps] = np.nan
    fit = fit_linear(values, design, contrasts)
    projection = Projection(LinearModel(design, contrasts), ~np.isnan(values))
    weights, leverages = projection.weights(0), projection.leverages()
    for gene, row in enumerate(values):
        seen = ~np.isnan(row)
        if not seen.any():
            assert fit.df[gene] == 0
            assert np.isnan(fit.effects[gene]).all()
            continue
        part = design[seen]
        inverse = np.linalg.pinv(part, rcond=1e-10)
        estimable = np.abs(inverse @ part @ contrasts - contrasts).max(axis=0) < 1e-8
        expected = np.where(estimable[:, None], contrasts.T @ inverse, np.nan)
        residuals = row[seen] - part @ inverse @ row[seen]
        close = {"rtol": 1e-6, "atol": 1e-8}
        np.testing.assert_allclose(fit.effects[gene], expected @ row[seen], **close)
        np.testing.assert_allclose(fit.unscaled[gene], (expected**2).sum(axis=1), **close)
        np.testing.assert_allclose(fit.residuals[gene, seen], residuals, **close)
        np.testing.assert_allclose(fit.squares[gene], residuals @ residuals, **close)
        np.testing.assert_allclose(leverages[gene, seen], np.diag(part @ inverse), **close)
        assert np.isnan(fit.residuals[gene, ~seen]).all()
        assert fit.df[gene] == seen.sum() - np.linalg.matrix_rank(part)
        if estimable[0]:
            np.testing.assert_allclose(weights[gene, seen], expected[0], **close)


def test_a_model_needs_no_contrasts():
    fit = fit_linear(np.array([[1.0, 2, 6], [1, np.nan, np.nan]]), np.ones((3, 1)), np.ones((1, 0)))
    np.testing.assert_allclose(fit.variance, [7, np.nan])
    assert fit.effects.shape == (2, 0)


def test_every_column_can_be_absorbed():
    values = np.arange(40.0)[None]
    fit = fit_linear(values, np.eye(20).repeat(2, axis=0), np.ones((20, 0)))
    assert (fit.df[0], fit.squares[0]) == (20, 10)


@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("groups", [2, 70])
@pytest.mark.parametrize("correlation", [-0.2, 0.0, 0.8])
def test_weights_gaps_and_subjects_match_each_genes_own_covariance(nested, groups, correlation):
    rng = np.random.default_rng(groups)
    count = 6 * groups + 12
    subjects = np.arange(count) // 3
    codes = (subjects if nested else np.arange(count)) % groups
    design = np.column_stack([np.eye(groups)[codes], rng.random(count) < 0.5, rng.random(count)])
    contrasts = np.zeros((groups + 2, 2))
    contrasts[[0, 1], 0], contrasts[-1, 1] = (-1, 1), 1
    values = rng.normal(8, 1, (4, count))
    values[rng.random(values.shape) < 0.3] = np.nan
    values[0, codes == 1] = np.nan
    weights, trust = rng.lognormal(0, 1, values.shape), rng.lognormal(0, 0.5, count)
    weights[1, :2] = 0
    model = LinearModel(
        design, contrasts, sample_weights=trust, subjects=subjects, correlation=correlation
    )
    fit = model.fit(values, weights)
    for gene, row in enumerate(values):
        seen = ~np.isnan(row) & (weights[gene] > 0)
        precisions, same = (weights[gene] * trust)[seen], subjects[seen, None] == subjects[seen]
        common = same * same.sum(axis=1) / (same @ precisions)
        covariance = (1 - correlation) * np.diag(1 / precisions) + correlation * common
        whiten = np.linalg.inv(np.linalg.cholesky(covariance))
        x, y = whiten @ design[seen], whiten @ row[seen]
        inverse = np.linalg.pinv(x, rcond=1e-10)
        estimable = np.abs(inverse @ x @ contrasts - contrasts).max(axis=0) < 1e-8
        expected = np.where(estimable[:, None], contrasts.T @ inverse, np.nan)
        np.testing.assert_allclose(fit.effects[gene], expected @ y, atol=1e-8)
        np.testing.assert_allclose(fit.unscaled[gene], (expected**2).sum(axis=1), rtol=1e-8)
        np.testing.assert_allclose(fit.squares[gene], ((y - x @ inverse @ y) ** 2).sum())
        assert fit.df[gene] == seen.sum() - np.linalg.matrix_rank(x)
    assert np.isnan(fit.effects[0, 0])
