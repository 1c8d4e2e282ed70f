import numpy as np
import pytest

from steadynorm.stats.peak_mixture import (
    Classes,
    PeakGenes,
    Shape,
    by_side,
    densities,
    first_shape,
    fit_peak,
)


@pytest.fixture(scope="module")
def fit():
    rng, count = np.random.default_rng(0), 4000
    position, variance = rng.uniform(-1, 1, count), 0.01 * rng.lognormal(0, 0.5, count)
    change = np.where(rng.random(count) < 0.6, rng.normal(1.2, 0.4, count), 0)
    difference = 0.3 - 0.2 * position + change + rng.standard_t(10, count) * np.sqrt(variance)
    regressors = np.array([np.ones(count), position])
    genes = PeakGenes(difference, variance, regressors, position, np.ones(count), 10.0)
    start = np.array([0.5, 0.0])
    return fit_peak(genes, start, first_shape(genes, start), np.full(2, 1e-6), steps=40)


def test_the_narrow_peak_is_found_though_it_is_the_smaller(fit):
    np.testing.assert_allclose(fit.coefficients, [0.3, -0.2], atol=0.012)
    np.testing.assert_allclose(by_side(fit.shares), [0.4, 0.6, 0], atol=0.03)


def test_the_likelihood_never_falls(fit):
    assert len(fit.trace) > 3
    assert (np.diff(fit.trace) >= 0).all()


def test_the_scores_are_the_likelihoods_gradient(fit):
    genes, point = fit.classes.genes, np.append(fit.coefficients, fit.shape.packed)

    def logs(at):
        return np.log(Classes(Shape(at[2:]), genes, genes.residuals(at[:2])).density)

    steps = 1e-7 * np.eye(len(point))
    numerical = [(logs(point + step) - logs(point - step)) / 2e-7 for step in steps]
    np.testing.assert_allclose(fit.classes.scores(), numerical, rtol=1e-4, atol=1e-5)


def test_the_density_integrates_to_one(fit):
    grid = np.linspace(-10, 10, 2000)
    parts = densities(fit.shape, fit.classes.genes.thinned(50), grid)
    assert np.trapezoid(parts.sum(axis=0), grid) == pytest.approx(1, abs=1e-3)
