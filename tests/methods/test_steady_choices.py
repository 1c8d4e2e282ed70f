"""What the data cannot decide: rival peaks and shifts of all genes."""

import numpy as np
import pytest

import steadynorm as sn
from benchmarks.planted import plant, simulated_patients

GROUPS = np.repeat([0, 1], 6)


def two_peaks(share, seed=0):
    rng = np.random.default_rng(seed)
    return plant(rng, simulated_patients(rng, 2000, 12), GROUPS, share=share, up=1, sizes="fixed")


def fitted(values, **options):
    return sn.normalize(values, groups=GROUPS, scale="log2", **options)


def folds(result):
    return sn.differential(result)["log2_fold_change"].to_numpy()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("share", [0.46, 0.5, 0.54])
def test_two_peaks_of_like_size_stop_the_run(share, seed):
    with pytest.raises(sn.AmbiguityError, match=r"--controls.*--expect"):
        fitted(two_peaks(share, seed).observed)


@pytest.mark.parametrize(("share", "steady_fold"), [(0.35, 0), (0.65, -1.5)])
def test_the_larger_peak_is_taken_and_the_other_reported(share, steady_fold):
    study = two_peaks(share)
    result = fitted(study.observed)
    assert np.median(folds(result)[study.steady]) == pytest.approx(steady_fold, abs=0.15)
    assert result.parameters["directions"][0]["rival"]["share"] == pytest.approx(0.54, abs=0.08)
    assert any("second narrow peak" in note for note in result.notes)


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
@pytest.mark.parametrize(("expect", "steady_fold"), [("up", 0), ("down", -1.5)])
def test_expect_chooses_the_peak(share, expect, steady_fold):
    study = two_peaks(share)
    found = folds(fitted(study.observed, expect=expect))
    assert np.median(found[study.steady]) == pytest.approx(steady_fold, abs=0.15)


def test_expect_cannot_make_a_broad_set_steady():
    rng = np.random.default_rng(1)
    study = plant(rng, simulated_patients(rng, 2000, 12), GROUPS)
    result = fitted(study.observed, expect="down")
    assert study.error(result.values) < 0.04
    assert any("most go the other way" in note for note in result.notes)


@pytest.mark.parametrize("share", [0.5, 0.7])
def test_controls_settle_two_peaks(share):
    study = two_peaks(share)
    result = fitted(study.observed, controls=study.steady & (np.arange(2000) < 200))
    assert np.median(folds(result)[study.steady]) == pytest.approx(0, abs=0.06)
    probability = result.genes["steady_probability"].to_numpy()
    assert np.median(probability[study.steady]) > 0.8 > 0.2 > np.median(probability[~study.steady])


def shifted_bulk(scatter, seed=0):
    rng = np.random.default_rng(seed)
    controls = np.arange(2000) < 60
    change = np.where(controls, rng.normal(0, scatter, 2000), 2.0)
    values = simulated_patients(rng, 2000, 12) + np.outer(change, GROUPS)
    return values + rng.normal(0, 0.5, 12), controls


def test_controls_let_a_global_shift_stand_though_a_third_of_them_changed():
    values, controls = shifted_bulk(0)
    values[:20] += GROUPS
    assert np.median(folds(fitted(values, controls=controls))) == pytest.approx(2, abs=0.08)


def test_the_controls_scatter_widens_the_errors():
    errors = []
    for scatter in (0, 0.9):
        values, controls = shifted_bulk(scatter)
        errors.append(fitted(values, controls=controls).arrays["offset_se"].mean())
    assert errors[1] ** 2 - errors[0] ** 2 == pytest.approx(0.45**2 / 60, rel=0.5)


def test_controls_at_the_dim_end_keep_the_shift_too():
    values = simulated_patients(np.random.default_rng(2), 2000, 12)
    controls = values.mean(axis=1) < np.quantile(values.mean(axis=1), 0.025)
    found = folds(fitted(values + np.outer(~controls, GROUPS), controls=controls))
    assert np.median(found) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_two_peaks_stop_a_small_panel_too(seed):
    patients = simulated_patients(np.random.default_rng(seed), 120, 12)
    with pytest.raises(sn.AmbiguityError):
        fitted(patients + np.outer(1.5 * (np.arange(120) % 2), GROUPS))


def test_two_controls_are_too_few():
    values, _ = shifted_bulk(0)
    with pytest.raises(sn.FitError, match="needs 3"):
        fitted(values, controls=np.arange(2000) < 2)


@pytest.mark.parametrize("reference", ["0", "1"])
@pytest.mark.parametrize(("contrast", "expect"), [("1:0", "up"), ("0:1", "down")])
def test_expect_speaks_of_the_contrast_asked_for(reference, contrast, expect):
    study = two_peaks(0.7)
    result = fitted(study.observed, contrasts=contrast, reference=reference, expect=expect)
    assert np.median(folds(result)[study.steady]) == pytest.approx(0, abs=0.05)


def test_expect_holds_beside_a_third_group():
    study, rng = two_peaks(0.7), np.random.default_rng(1)
    values = np.hstack([study.observed, rng.normal(study.truth[:, :6], 0.2)])
    result = sn.normalize(values, groups=np.repeat([0, 1, 2], 6), scale="log2", expect="up")
    for changes in result.analysis.changes:
        assert np.median(changes.log2_fold_change[study.steady]) == pytest.approx(0, abs=0.08)


def test_balanced_settles_two_peaks_between_them():
    study = two_peaks(0.5)
    found = folds(fitted(study.observed, expect="balanced"))
    assert np.median(found[study.steady]) == pytest.approx(-0.75, abs=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_seven_tenths_changed_in_few_samples_never_mislead(seed):
    rng, groups = np.random.default_rng(seed), np.repeat([0, 1], 3)
    change = rng.uniform(0.5, 1.5, 5000) * rng.choice([1, -1, 0], 5000, p=[0.63, 0.07, 0.3])
    values = simulated_patients(rng, 5000, 6, noise=0.25, factors=2) + np.outer(change, groups)
    told = sn.normalize(values, groups=groups, scale="log2", expect="up")
    assert np.median(folds(told)[change == 0]) == pytest.approx(0, abs=0.15)
    try:
        calls = sn.normalize(values, groups=groups, scale="log2").analysis.changes[0].calls
    except sn.AmbiguityError:
        return
    assert np.count_nonzero(calls[change == 0]) <= 0.15 * np.count_nonzero(calls)


def test_controls_that_changed_are_set_aside_and_named():
    values, controls = shifted_bulk(0)
    values[[7, 11]] += 2 * GROUPS
    result = fitted(values, controls=controls)
    assert result.contrasts["anchor"].to_list() == ["controls"]
    assert (
        "These controls changed against the others, and were set aside: '7', '11'." in result.notes
    )


def test_two_equal_camps_of_controls_stop_the_run():
    values, controls = shifted_bulk(0)
    values[:30] += 2 * GROUPS
    with pytest.raises(sn.AmbiguityError, match="controls disagree: 30 of them"):
        fitted(values, controls=controls)


def test_controls_that_the_filter_removed_are_counted():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(50, 500, (500, 1)), (500, 12))
    counts[:4] = 0
    result = sn.normalize(counts, groups=GROUPS, scale="counts", controls=np.arange(500) < 20)
    assert "The filter of rows removed 4 of the 20 controls." in result.notes


@pytest.mark.parametrize("seed", range(3))
def test_a_true_expectation_keeps_a_right_anchor_though_the_mean_falls(seed):
    rng = np.random.default_rng(seed)
    change = rng.choice([1, -2, 0], 2000, p=[0.3, 0.2, 0.5]) * rng.normal(1, 0.05, 2000)
    values = simulated_patients(rng, 2000, 12) + np.outer(change, GROUPS)
    assert np.median(folds(fitted(values, expect="up"))[change == 0]) == pytest.approx(0, abs=0.05)


def test_the_sign_of_an_interaction_says_nothing_of_its_pairs():
    rng, cells = np.random.default_rng(0), np.repeat(list("abcd"), 4)
    changed = np.arange(2000) < 600
    values = simulated_patients(rng, 2000, 16) + np.outer(changed, np.repeat([0, -2, 0, -1], 4))
    asked = ["(d - c) - (b - a)", "b - a", "d - c"]
    result = sn.normalize(values, groups=cells, contrasts=asked, scale="log2", expect="up")
    for changes in result.analysis.changes:
        assert np.median(changes.log2_fold_change[~changed]) == pytest.approx(0, abs=0.05)
    assert any("expected direction was not used" in note for note in result.notes)


def test_controls_seen_in_one_group_do_not_anchor():
    values, controls = shifted_bulk(0)
    values[8:34, :6], values[34:60, 6:] = np.nan, np.nan
    (record,) = fitted(values, controls=controls).records
    assert abs(record.shift_from_all_genes - 2) < 2.5 * record.anchor_se < 0.3
    values[:8, :6] = np.nan
    with pytest.raises(sn.FitError, match="0 controls are measured in two or more groups"):
        fitted(values, controls=controls)


def test_without_labels_two_camps_stop_the_run_and_two_peaks_are_doubted():
    values, controls = shifted_bulk(0)
    values[:30] += 2 * GROUPS
    values[60:] -= np.outer(np.linspace(0, 2, 1940), GROUPS)
    with pytest.raises(sn.AmbiguityError, match="controls disagree"):
        sn.normalize(values, scale="log2", controls=controls)
    result = sn.normalize(two_peaks(0.5).observed, scale="log2")
    assert any("offsets are in doubt" in note for note in result.notes)
    assert result.arrays["offset_se"].min() > 0.2
