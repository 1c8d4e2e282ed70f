import numpy as np
import pytest
from numpy.testing import assert_allclose

from steadynorm.methods.svr import smooth_by_support_vectors
from steadynorm.stats.curve import LEAST_SLOPE, PolynomialFit, fit_shifts, rising
from steadynorm.stats.lowess import fit_lowess
from steadynorm.stats.smoothing_spline import smooth_by_spline
from tests.support.method_runs import r_answer, rms

X = np.linspace(4, 14, 3000)


def test_the_spline_chooses_the_penalty_that_r_does():
    x, y, expected = r_answer("noisy_spline").T
    assert rms(smooth_by_spline(x, y, x) - expected) < 0.002 < 0.3 < rms(y - expected)


def test_the_spline_does_not_swing_across_a_gap():
    x = np.array([5, 5.001, 5.002, 5.01, 5.011, 5.02, 5.3, 5.301, 5.302, 15])
    y = np.array([0, 0.05, 0.1, 0.1, 0.2, 0.2, 0.2, 0.3, 0.4, 0.5])
    assert np.abs(smooth_by_spline(x, y, np.linspace(5, 15, 100))).max() < 0.6


def test_the_polynomial_is_least_squares_on_each_subset_in_turn():
    y, rng = np.sin(X), np.random.default_rng(0)
    fit = PolynomialFit(3, X, y)
    for share in (1, 0.5, 0.01, 0.9):
        subset = rng.random(len(X)) < share
        function, fitted = fit(subset)
        expected = np.polynomial.Polynomial.fit(X[subset], y[subset], 3)(X)
        assert_allclose([fitted, function(X)], [expected, expected], atol=1e-8)


def test_support_vectors_follow_a_bend_and_ignore_outliers():
    bend = np.tanh((X - 9) / 3) ** 2
    y = bend + np.random.default_rng(0).normal(0, 0.1, len(X)) + 5 * (np.arange(len(X)) % 31 == 0)
    assert rms(smooth_by_support_vectors(X, y, X) - bend) < 0.03


def test_lowess_copes_when_most_levels_are_tied():
    x = np.maximum(X, 12)
    anchors, fitted = fit_lowess(x, 2 * x, 0.5)
    assert_allclose(fitted, 2 * anchors, atol=0.01)


@pytest.mark.parametrize("lead", [0, 0.5])
def test_a_curve_that_would_fold_back_keeps_rising_and_leaves_the_bulk_alone(lead):
    shifts = -0.04 * np.maximum(X - 9, 0) ** 3
    curve = rising(fit_shifts(X, shifts, lambda x, y, grid: np.interp(grid, x, y)), 7, lead=lead)
    values = np.linspace(-5, 30, 3501)
    slopes = np.diff(curve(values)) / 0.01
    assert slopes.min() == pytest.approx(LEAST_SLOPE)
    assert slopes[[0, -1]] == pytest.approx(1)
    assert_allclose(curve(X[X < 8.9]), X[X < 8.9], atol=1e-9)
    assert np.isnan(curve(np.array([np.nan]))).all()
