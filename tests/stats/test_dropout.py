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
    best = model.maximize(np.full((8, 3), 9.0), np.eye(3))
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


def test_a_contrast_is_refitted_on_its_own_groups_alone(monkeypatch):
    rng, design, widths = np.random.default_rng(2), np.repeat(np.eye(30), 4, axis=0), []
    values = rng.normal(25, 0.3, (40, 120))
    values[rng.random(values.shape) < 0.3] = np.nan
    maximize = Logistic.maximize
    monkeypatch.setattr(
        Logistic,
        "maximize",
        lambda model, start, free: widths.append(len(free)) or maximize(model, start, free),
    )
    curves = DetectionCurves(np.full(120, 1.0), np.ones(120), 25.0, 1.0)
    contrasts = np.eye(30)[:, 1:] - np.eye(30)[:, :1]
    DropoutModel(curves=curves, design=design).test_each(
        values, np.full(40, 0.09), np.full(40, 60.0), contrasts
    )
    assert [width for width in widths if width > 3] == [31]


def test_a_restricted_likelihood_has_the_profile_of_the_whole():
    rng, design = np.random.default_rng(3), np.repeat(np.eye(6), 5, axis=0)
    design = np.column_stack([design, np.ones(30)])
    successes, prior = (rng.random((9, 30)) < 0.5) * 1.0, np.tile(np.eye(7), (9, 1, 1))
    whole = Logistic(np.zeros((9, 30)), successes, np.ones((9, 30)), design, prior, prior[:, 0])
    x, columns = whole.maximize(np.zeros((9, 7)), np.eye(7)), np.isin(range(7), [0, 1, 6])
    covariance = np.linalg.inv(whole.information(x))[:, columns][:, :, columns]
    part = whole.restricted(np.arange(30) < 10, columns, x[:, columns], np.linalg.inv(covariance))

    def lost(model, best):
        free = np.eye(best.shape[1])[:, 1:]
        return model.at(best) - model.at(model.maximize(best @ free @ free.T, free))

    assert_allclose(lost(part, x[:, columns]), lost(whole, x), rtol=0.01, atol=1e-5)
