import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from steadynorm.engine.engine import Engine
from steadynorm.stats.detection_curves import DetectionCurves, fit_detection_curves
from steadynorm.stats.dropout import DropoutModel
from steadynorm.stats.linear import LinearModel
from steadynorm.stats.logistic import Logistic


def test_logistic_regressions_reach_scipys_maximum_from_afar():
    rng = np.random.default_rng(0)
    design, offsets = rng.normal(size=(15, 3)), rng.normal(0, 6, (8, 15))
    successes, pull = (rng.random((8, 15)) < 0.5) * 1.0, rng.normal(size=(8, 3))
    model = Logistic(
        offsets, successes, np.ones((8, 15)), design, np.tile(np.eye(3), (8, 1, 1)), pull
    )
    best, _ = model.maximize(np.full((8, 3), 9.0), np.eye(3))
    for row, height in enumerate(model.at(best)):

        def loss(x, row=row):
            odds = (2 * successes[row] - 1) * (offsets[row] + design @ x)
            return x @ x / 2 - pull[row] @ x - log_expit(odds).sum()

        found = minimize(loss, np.zeros(3))
        assert_allclose(best[row], found.x, atol=1e-3)
        assert height == pytest.approx(-found.fun, abs=1e-6)


@pytest.mark.parametrize("blocks", ["none", "pairs", "subjects"])
def test_where_detection_is_sure_it_is_the_linear_model(blocks):
    rng = np.random.default_rng(1)
    groups, codes = (
        np.eye(2)[np.arange(12) % 2],
        np.arange(12) // (3 if blocks == "subjects" else 2),
    )
    design, contrast = np.column_stack([groups, rng.normal(size=12)]), np.array([[-1, 1, 0.0]]).T
    values = rng.normal(25, 0.1, (20, 12)) + 0.2 * groups[:, 1]
    weights = None if blocks == "subjects" else rng.uniform(0.5, 2, 12)
    if blocks == "pairs":
        full = np.column_stack([design, np.eye(6)[codes, 1:]])
        linear = LinearModel(full, np.pad(contrast, ((0, 5), (0, 0))), sample_weights=weights)
    else:
        subjects = codes if blocks == "subjects" else None
        linear = LinearModel(
            design, contrast, sample_weights=weights, subjects=subjects, correlation=0.4
        )
    fit = DropoutModel(
        curves=DetectionCurves(np.full(12, 9.0), np.zeros(12), 25.0, 1.0),
        design=design,
        blocks=None if blocks == "none" else codes,
        correlation=0.4 if blocks == "subjects" else None,
        run_weights=weights,
    ).test_each(values, np.full(20, 0.01), np.full(20, 20.0), contrast)
    expected = linear.fit(values)
    assert_allclose(fit.effects, expected.effects, atol=1e-4)
    assert_allclose(fit.variances, 0.01 * expected.unscaled, rtol=1e-3)


def test_curves_show_a_dim_run_and_ignore_proteins_that_are_off():
    rng = np.random.default_rng(2)
    level, limits = rng.normal(23, 2.5, 4000), np.array([20, 20, 22, 20, 20, 20.0])
    odds = 1.2 * (level[:, None] - limits) + rng.normal(0, 1.5, (4000, 1))
    values = np.where(rng.random(odds.shape) < expit(odds), level[:, None], np.nan)
    values[:600, 3:] = np.nan
    level[np.isnan(values).all(axis=1)] = np.nan
    curves = fit_detection_curves(Engine().wrap(values), level, np.repeat([0, 1], 3))
    halfway = curves.centre - curves.intercepts / curves.slopes
    assert_allclose(halfway[3:], halfway[0], atol=0.4)
    assert halfway[2] - halfway[0] == pytest.approx(2, abs=0.7)
    assert curves.shift_sd == pytest.approx(1.5, abs=0.4)
