import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadynorm as sn
from steadynorm.methods.registry import find_method
from tests.support.method_runs import bent_study, normalized, r_answer, rms, run_method


def test_ir_selects_the_papers_set_and_fits_rs_spline():
    rows, expected = r_answer("invariant_spline").T
    fit = run_method("ir", r_answer("invariant_input"), options={"baseline": "s0"})
    assert_array_equal(np.flatnonzero(fit.steady), rows)
    assert rms(fit.normalized.column(1)[rows.astype(int)] - expected) < 0.005
    assert not fit.notes


def test_ir_widens_its_tolerances_on_a_small_panel_and_says_so():
    fit = run_method("ir", bent_study(150, noise=0.3)[0])
    assert min(fit.parameters["invariant_genes"]) >= 30
    assert "widened" in fit.notes[0]


def test_one_high_gene_in_a_small_invariant_set_does_not_lift_the_brighter_ones():
    own = np.concatenate([np.linspace(5, 6, 30), [7, 8, 9, 9.01, 10, 10.5, 11]])
    baseline = np.where(own == 9.01, 11.5, own)
    options = {"baseline": "s0", "low": 1.0, "high": 1.0}
    result = normalized("ir", np.column_stack([baseline, own]), options=options)
    assert result[-1, 1] == pytest.approx(11, abs=0.1)


def test_inr_has_under_half_the_error_of_loess_and_lr_when_many_genes_go_up():
    observed, truth, groups, up = bent_study(3000, changed=0.3, noise=0.25)

    def error(name):
        miss = (normalized(name, observed) - truth)[~up]
        return rms(miss[:, groups == 1].mean(axis=1) - miss[:, groups == 0].mean(axis=1))

    assert error("inr") < min(error("loess"), error("lr")) / 2
    assert up[run_method("inr", observed).steady == 1].mean() < 0.1


def test_only_the_papers_regression_flattens_a_noisy_array():
    truth = bent_study(6000, arrays=2, noise=0.7)[1]

    def slope(regression):
        result = normalized("inr", truth, options={"regression": regression, "baseline": "s0"})
        return np.polyfit(truth[:, 1], result[:, 1], 1)[0]

    assert slope("paper") < 0.93
    assert slope("symmetric") == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("name", "options"),
    [("ir", {}), *[("inr", {"curve": c}) for c in ("cubic", "quadratic", "spline", "svr")]],
)
def test_a_saturated_baseline_neither_folds_nor_clamps_the_bright_end(name, options):
    observed = bent_study(500, arrays=2)[1]
    observed[:, 0] = 10 - np.logaddexp(0, 10 - observed[:, 0])
    fit = run_method(name, observed, options={"baseline": "s0", **options})
    order = np.argsort(observed[:, 1])
    slopes = np.diff(fit.normalized.column(1)[order]) / np.diff(observed[order, 1])
    assert slopes.min() > 0.199


@pytest.mark.parametrize("curve", ["cubic", "spline"])
def test_inr_keeps_the_change_of_a_gene_far_brighter_than_the_rest(curve):
    truth = bent_study(400, arrays=2)[1]
    truth[0] = 22, 26
    result = normalized("inr", truth, options={"curve": curve})
    assert result[0, 1] - result[0, 0] == pytest.approx(4, abs=0.3)


def test_inr_keeps_hold_of_the_bright_end_of_a_tilted_array():
    truth = bent_study(5000, arrays=2, noise=0.02)[1]
    fit = run_method("inr", truth * [1, 1.5], options={"baseline": "s0"})
    assert np.count_nonzero(np.abs(fit.normalized.column(1) - truth[:, 1]) > 0.05) <= 6


@pytest.mark.parametrize("name", ["ir", "inr"])
def test_too_few_invariant_genes_are_an_error(name):
    unrelated = np.random.default_rng(0).normal(8, 3, (20, 2))
    with pytest.raises(sn.FitError, match=r"sample s.: Fewer than 10 genes"):
        run_method(name, unrelated)


def test_the_sectors_narrow_and_hold_the_genes_that_they_show():
    fit = run_method("inr", bent_study(changed=0.2)[0], options={"regression": "paper"})
    shown = fit.evidence.narrowings[0]
    angles = [step.half_angle for step in shown.passes]
    assert_allclose(angles, np.maximum(45 * 0.8 ** np.arange(len(angles)), 3))
    last = shown.passes[-1]
    misses = np.abs(np.interp(shown.values, shown.grid, last.centre) - shown.baseline)
    assert np.mean((misses <= last.half_width) == last.selected) > 0.995
    assert last.size == last.selected.sum() == fit.evidence.sizes[int(shown.sample[1:])]


@pytest.mark.parametrize("name", ["ir", "inr"])
def test_the_evidence_is_bounded_and_unreliable_rows_anchor_nothing(name):
    observed, unreliable = bent_study(15_000, arrays=9)[0], np.arange(15_000) % 4 == 0
    fit = run_method(name, observed, unreliable=unreliable)
    assert [len(shown.rows) for shown in fit.evidence.narrowings] == [10_000] * 6
    assert not fit.gene_facts["invariant_share"][unreliable].any()
    for shown in fit.evidence.narrowings:
        assert_array_equal(shown.values, observed[shown.rows, int(shown.sample[1:])])


def test_a_new_array_with_many_changes_is_placed_by_its_invariant_genes():
    observed, truth, _, up = bent_study(3000, changed=0.4)
    fit = run_method("inr", observed[:, :3])
    placed = find_method("inr").place(fit.frozen, observed[:, 5]) - truth[:, 5]
    assert rms((placed - (fit.normalized.column(0) - truth[:, 0]))[~up]) < 0.04
