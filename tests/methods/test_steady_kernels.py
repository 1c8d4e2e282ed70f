"""The numerical parts of the steady method."""

import numpy as np
import pytest
from scipy.optimize import minimize

from steadynorm.methods.steady.basis import CurveBasis
from steadynorm.methods.steady.direction import Direction
from steadynorm.methods.steady.effects import Posterior

LEVELS = 3 + np.random.default_rng(0).gamma(4, 1, 3000)
BASIS = CurveBasis.over(LEVELS, 9, bends=True)


def test_the_basis_holds_smooth_curves_and_stays_level_beyond_the_genes():
    splines, wanted = BASIS(LEVELS).T, np.tanh((LEVELS - 7) / 3)
    assert (splines @ np.linalg.lstsq(splines, wanted)[0] - wanted).std() < 0.01
    beyond = BASIS(np.array([-50, LEVELS.min() - 1, LEVELS.max() + 1, 50]))
    np.testing.assert_array_equal(beyond[:, [0, 2]], beyond[:, [1, 3]])


@pytest.mark.parametrize(("bend", "allowed"), [(0, 0.008), (0.4, 0.025)])
def test_smoothing_bends_only_as_far_as_the_data_do(bend, allowed):
    truth, splines = 1 + bend * np.sin(LEVELS / 1.5), BASIS(LEVELS)
    values = np.random.default_rng(1).normal(truth, 0.3)
    fitted = BASIS.smooth(splines, values, np.ones(len(LEVELS))) @ splines
    assert np.sqrt(np.mean((fitted - truth) ** 2)) < allowed


@pytest.fixture(scope="module")
def posterior():
    rng, count = np.random.default_rng(2), 1500
    loadings = rng.normal(size=(2, count))
    change = (rng.random(count) < 0.3) * rng.normal(1, 0.4, count)
    direction = Direction(
        level=LEVELS[:count],
        difference=change + rng.normal(0.1 * loadings[0], 0.1),
        noise=0.01 * rng.uniform(0.5, 2, count),
        variability=rng.normal(0, 0.3, count),
        loadings=loadings,
        weights=rng.uniform(0.2, 1, count),
    )
    ladder = direction.first_ladder(BASIS, direction.difference)
    precision = direction.precision(BASIS.precision(0.3, 0.1))
    return Posterior(direction.genes(BASIS, ladder), precision, ladder)


def test_the_gradient_is_that_of_the_objective(posterior):
    point = posterior.point(np.zeros(len(posterior.precision)), posterior.start)
    point += np.random.default_rng(3).normal(0, 0.05, len(point))
    steps = 1e-6 * np.eye(len(point))
    slopes = [
        (posterior.expand(point + h)[0] - posterior.expand(point - h)[0]) / 2e-6 for h in steps
    ]
    np.testing.assert_allclose(posterior.expand(point)[1], slopes, rtol=1e-4, atol=1e-3)


def test_another_optimizer_finds_nothing_better_nearby(posterior):
    start = np.zeros(len(posterior.precision))
    found = posterior.climb(start, roughly=False)
    assert found.converged
    assert found.coefficients[-2:] == pytest.approx([0.1, 0], abs=0.01)

    def cost(point):
        value, gradient, _ = posterior.expand(point)
        return -value, -gradient

    other = minimize(cost, posterior.point(found.coefficients, found.ladder), jac=True)
    assert -other.fun - found.log_posterior < 0.1
    np.testing.assert_allclose(other.x[: len(start)], found.coefficients, atol=2e-3)
