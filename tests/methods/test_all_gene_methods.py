import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

import steadynorm as sn
from tests.support.method_runs import bent_study, normalized, r_answer, rms, run_method


def test_quantile_matches_limma_with_ties_and_gaps():
    result = normalized("quantile", r_answer("quantile_input"))
    assert_allclose(result, r_answer("quantile_limma"), rtol=0, atol=1e-12)


def test_tied_values_take_the_quantile_at_their_mean_rank():
    result = normalized("quantile", np.array([[1.0, 1, 1, 5], [1, 2, 9, 10]]).T)
    assert_array_equal(result.T, [[1.5, 1.5, 1.5, 7.5], [1, 1.5, 5, 7.5]])


def test_quantile_averages_the_intensities_of_raw_chips():
    intensities = 2 ** r_answer("quantile_input")
    result = normalized("quantile", np.log2(intensities), raw=True)
    assert_allclose(2**result, normalized("quantile", intensities))


def test_quantile_is_exact_on_many_rows_with_ties_and_near_ties():
    values = bent_study(70_000, arrays=3)[0].round(3)
    values[::5] = np.nextafter(values[::5], np.inf)
    target = np.sort(values, axis=0).mean(axis=1)
    expected = np.interp(rankdata(values, axis=0) - 1, np.arange(len(target)), target)
    assert_allclose(normalized("quantile", values), expected, rtol=0, atol=1e-10)


def test_quantile_gives_a_lone_value_the_median():
    result = normalized("quantile", np.array([[1, 2, 3], [np.nan, 4, np.nan]]).T)
    assert result[1, 1] == 3


@pytest.mark.parametrize(
    ("table", "form", "answer"),
    [
        ("loess_input", "mean", "cyclic_mean_limma"),
        ("loess_input", "pairs", "cyclic_pairs_limma"),
        ("loess_gaps_input", "mean", "cyclic_gaps_limma"),
    ],
)
def test_cyclic_loess_matches_limma(table, form, answer):
    result = normalized("cyclic-loess", r_answer(table), options={"form": form})
    assert_allclose(result, r_answer(answer), rtol=0, atol=0.001)


def test_too_many_pairs_are_refused_at_once():
    with pytest.raises(sn.InputError, match="at most 500 samples"):
        run_method("cyclic-loess", bent_study(20, 501)[0], options={"form": "pairs"})


def test_loess_matches_r():
    result = normalized("loess", r_answer("loess_input"), options={"baseline": "s0"})
    assert_allclose(result[:, 1], r_answer("loess_lowess"), rtol=0, atol=0.001)


@pytest.mark.parametrize("name", ["loess", "svr", "ir", "inr"])
def test_a_floor_far_below_the_other_values_does_not_bend_the_curve(name):
    observed, truth, _, _ = bent_study(1000)
    floored = np.random.default_rng(1).random(observed.shape) < 0.25 * (truth < 8)
    error = normalized(name, np.where(floored, -3, observed)) - truth
    assert rms(error[~floored.any(axis=1)].std(axis=1)) < 0.05


def test_loess_with_a_narrow_span_does_not_fold_back():
    observed = bent_study(300, 2, changed=0.3, noise=0.5)[0]
    result = normalized("loess", observed, options={"baseline": "s0", "span": 0.03})
    levels = observed.mean(axis=1)
    order = np.argsort(levels)
    slopes = np.diff((observed - result)[order, 1]) / np.diff(levels[order])
    assert np.abs(slopes).max() == pytest.approx(1.6)


def test_lr_is_least_squares_on_intensities():
    observed = bent_study(200)[0]
    x, baseline = 2 ** observed[:, 2], 2 ** observed[:, 0]
    result = normalized("lr", observed, options={"baseline": "s0"})
    assert_allclose(2 ** result[:, 2], x * np.linalg.lstsq(x[:, None], baseline)[0])


def test_medians_agree_afterwards():
    observed = bent_study(201, gaps=0.1)[0]
    medians = np.nanmedian(normalized("median", observed), axis=0)
    assert_allclose(medians, np.nanmedian(observed, axis=0).mean())


def test_control_median_lets_a_global_shift_stand():
    _, truth, groups, _ = bent_study(300, noise=0.01)
    controls = np.arange(300) < 20
    observed = truth + np.outer(~controls, groups) + np.arange(6)
    fit = run_method("control-median", observed, controls=controls)
    change = (fit.normalized.to_numpy() - truth)[~controls]
    assert change[:, 3:].mean() - change[:, :3].mean() == pytest.approx(1, abs=0.02)
    assert_array_equal(fit.steady, controls)


def test_control_median_needs_controls_in_every_array():
    observed = bent_study(100)[0]
    with pytest.raises(sn.InputError, match="needs control genes"):
        run_method("control-median", observed)
    observed[:5, 4] = np.nan
    with pytest.raises(sn.FitError, match="sample s4"):
        run_method("control-median", observed, controls=np.arange(100) < 5)
