"""The steady method against planted truth."""

import numpy as np
import pytest

import steadynorm as sn
from benchmarks.planted import plant, simulated_patients

TWO = np.repeat([0, 1], 8)


def planted(groups=TWO, genes=2000, seed=0, factors=2, **options):
    rng = np.random.default_rng(seed)
    patients = simulated_patients(rng, genes, len(groups), factors=factors)
    return plant(rng, patients, groups, **options)


def fitted(values, groups=TWO, **options):
    return sn.normalize(values, groups=groups, scale="log2", **options)


@pytest.mark.parametrize("labels", [TWO, None], ids=["labels", "no labels"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shape": "scanner"},
        {"share": 0.65, "up": 0.05},
        {"sizes": "exponential"},
        {"genes": 300},
        {"purity": np.tile(np.linspace(0.4, 1, 8), 2)},
    ],
    ids=lambda options: "-".join(options) or "plain",
)
def test_lopsided_changes_leave_a_quarter_of_quantiles_error(options, labels):
    study = planted(**options)
    ours = study.error(fitted(study.observed, labels).values)
    assert ours < study.error(fitted(study.observed, method="quantile").values) / 4


def test_changed_genes_and_single_values_come_out_right():
    study = planted()
    values = fitted(study.observed).values
    assert study.error(values, ~study.steady) < 0.04
    assert study.value_error(values) < 0.05


@pytest.mark.parametrize("labels", [TWO, None], ids=["labels", "no labels"])
def test_with_nothing_changed_it_is_as_good_as_quantile(labels):
    study = planted(share=0)
    quantile = study.error(fitted(study.observed, method="quantile").values)
    assert study.error(fitted(study.observed, labels).values) < quantile + 0.005


@pytest.mark.parametrize("sizes", [(5, 5, 5), (6, 1), (4, 1, 1), (2, 2), (1, 1)])
def test_any_number_and_size_of_groups(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    rng = np.random.default_rng(1)
    study = plant(rng, simulated_patients(rng, 3000, len(groups), noise=0.15), groups)
    assert study.error(fitted(study.observed, groups).values) < 0.07


def test_a_subtype_within_a_group_is_anchored_too():
    study = planted(purity=np.repeat([0, 1, 0], [8, 3, 5]), share=0.4, up=1)
    result = fitted(study.observed)
    assert study.value_error(result.values) < 0.05
    pattern = np.array(result.parameters["directions"][1]["pattern"])
    assert abs(np.corrcoef(pattern[8:], np.arange(8) < 3)[0, 1]) > 0.99


def test_a_numeric_covariate_is_anchored():
    dose = np.linspace(0, 1.5, 16)
    study = planted(groups=np.ones(16, dtype=int), purity=dose)
    result = fitted(study.observed, None, covariates={"dose": dose}, contrasts="dose")
    slopes = np.polyfit(dose, (result.values - study.truth)[study.steady].T, 1)[0]
    assert np.abs(slopes).mean() < 0.03


@pytest.mark.parametrize(
    "design",
    [{"pairs": np.tile(np.arange(8), 2)}, {"batches": np.repeat([0, 1, 0, 1], [6, 2, 2, 6])}],
)
def test_pairs_and_confounded_batches_keep_the_false_discovery_rate(design):
    (blocks,) = design.values()
    rng = np.random.default_rng(2)
    patients = simulated_patients(rng, 3000, 16) + rng.normal(0, 0.5, (3000, 8))[:, blocks]
    study = plant(rng, patients, TWO)
    called = sn.differential(fitted(study.observed, **design))["fdr"].to_numpy() < 0.05
    assert called[~study.steady].mean() > 0.7
    assert study.steady[called].mean() < 0.06


def test_few_genes_on_many_arrays_keep_the_false_discovery_rate():
    groups, shares = np.repeat([0, 1], 100), []
    for seed in range(6):
        study = planted(groups, genes=200, seed=seed, factors=0)
        called = sn.differential(fitted(study.observed, groups))["fdr"].to_numpy() < 0.05
        shares.append(study.steady[called].mean())
    assert np.mean(shares) < 0.06


def test_probabilities_and_intervals_are_calibrated():
    right, covered = [], []
    for seed in range(12):
        study = planted(seed=seed)
        result = fitted(study.observed)
        near = np.abs(result.genes["steady_probability"].to_numpy() - 0.9) < 0.05
        right.extend(study.steady[near])
        missed = np.abs(result.arrays["offset"].to_numpy() - study.offsets())
        covered.extend(missed < 1.96 * result.arrays["offset_se"].to_numpy())
    assert np.mean(right) == pytest.approx(0.9, abs=0.05)
    assert 0.88 < np.mean(covered) < 0.995


def test_gaps_stay_gaps_and_do_no_harm():
    study = planted()
    gaps = np.random.default_rng(3).random(study.observed.shape) < 0.2
    gaps[:5], gaps[5:10, :8] = True, True
    result = fitted(np.where(gaps, np.nan, study.observed))
    assert np.array_equal(np.isnan(result.values), gaps)
    assert study.value_error(np.where(gaps, study.truth, result.values)) < 0.06
    assert result.genes["steady_probability"].null_count() == 5


@pytest.mark.parametrize(("clamp", "quantile"), [(np.maximum, 0.3), (np.minimum, 0.9)])
def test_floors_and_ceilings_neither_anchor_nor_look_changed(clamp, quantile):
    study = planted(genes=3000)
    limit = np.quantile(study.observed, quantile)
    clamped = clamp(study.observed, limit)
    values = fitted(clamped).values
    assert study.error(values, study.steady & (clamped != limit).all(axis=1)) < 0.05
    assert np.ptp(values[clamped == limit]) == 0


def test_unexpressed_genes_do_not_anchor_expressed_ones():
    study = planted(genes=4000, shape="offsets", seed=4)
    level = study.truth.mean(axis=1, keepdims=True)
    silent = level[:, 0] + np.random.default_rng(4).normal(0, 0.4, 4000) < np.quantile(level, 0.35)
    quiet = level + np.random.default_rng(5).normal(0, 0.08, study.truth.shape)
    observed = np.where(silent[:, None], quiet, study.observed + 0.5 * TWO)
    expressed = study.steady & (level[:, 0] > level[silent].max())
    ours, quantile = (fitted(observed, method=name).values for name in ("steady", "quantile"))
    assert study.error(ours, expressed) < study.error(quantile, expressed) / 4
    assert study.error(ours, expressed) < 0.04


@pytest.mark.parametrize("fault", ["scrambled", "noisy"])
def test_one_failed_array_spoils_neither_the_others_nor_its_own_scale(fault):
    study, rng = planted(), np.random.default_rng(6)
    observed = study.observed.copy()
    column = observed[:, 3]
    observed[:, 3] = rng.permutation(column) if fault == "scrambled" else rng.normal(column, 1)
    values = fitted(observed).values
    missed = np.delete(values - study.truth, 3, axis=1)[study.steady]
    assert np.sqrt(missed.var(axis=1).mean()) < 0.1
    assert values[:, 3].mean() == pytest.approx(study.truth[:, 3].mean(), abs=0.4)
    assert values[:, 3].std() < 1.3 * observed[:, 3].std()


def test_a_broad_hump_without_a_peak_is_centred_not_anchored_on_a_flank():
    rng = np.random.default_rng(7)
    truth = simulated_patients(rng, 4000, 16, noise=0.1) + np.outer(rng.normal(0, 0.8, 4000), TWO)
    values = fitted(truth + 0.7 * TWO).values
    assert np.median(values[:, 8:].mean(axis=1) - values[:, :8].mean(axis=1)) == pytest.approx(
        0, abs=0.08
    )


def test_exact_copies_of_unlike_arrays_keep_their_scale():
    rng = np.random.default_rng(9)
    tissues = simulated_patients(rng, 3000, 9, noise=0.1) + rng.normal(size=(3000, 3)).repeat(3, 1)
    change = np.where(np.arange(3000) < 100, 2.0, 0)
    groups = np.repeat([0, 1], 9)
    values = fitted(np.hstack([tissues, tissues + change[:, None]]), groups).values
    folds = (values[:, 9:] - values[:, :9]).mean(axis=1)
    assert np.sqrt(np.mean((folds - change) ** 2)) < 0.05
    np.testing.assert_allclose(values[:, :9].std(axis=0), tissues.std(axis=0), rtol=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_the_curve_does_not_climb_the_genes_that_rose_from_a_crowded_level(seed):
    rng = np.random.default_rng(seed)
    levels = 5 + np.where(rng.random((200, 1)) < 0.75, 0.2, 5) * rng.random((200, 1))
    study = plant(rng, rng.normal(levels, 0.15, (200, 16)), TWO, share=0.5, up=1, shape="offsets")
    assert study.error(fitted(study.observed).values) < 0.08


def test_a_small_narrow_peak_beats_a_large_one_twice_as_wide():
    rng = np.random.default_rng(10)
    change = np.where(rng.random(2000) < 0.7, rng.normal(1.5, 0.25, 2000), 0)
    values = fitted(simulated_patients(rng, 2000, 16, noise=0.25) + np.outer(change, TWO)).values
    assert abs((values[change == 0, 8:] - values[change == 0, :8]).mean()) < 0.03


def test_rows_filled_with_one_value_do_not_anchor():
    study = planted()
    filled = np.arange(2000) < 1000
    observed = np.where(filled[:, None], study.observed[:, :1], study.observed)
    assert study.error(fitted(observed).values, study.steady & ~filled) < 0.04


def test_replicates_that_are_copies_count_as_one_array():
    study = planted(groups=np.array([0, 1]), factors=0)
    values = fitted(study.observed.repeat(8, axis=1)).values
    assert study.error(values[:, 7:9]) < 0.08


def test_centred_log_ratios_get_offsets():
    rng = np.random.default_rng(11)
    study = plant(rng, rng.normal(0, 0.25, (2000, 16)), TWO, shape="offsets")
    centred = study.observed - study.observed.mean(axis=1, keepdims=True)
    assert study.error(fitted(centred).values) < 0.03


def test_offsets_without_noise_are_removed_exactly():
    levels = np.random.default_rng(8).normal(8, 2, (500, 1))
    values = fitted(levels + np.linspace(-1, 1, 16)).values
    np.testing.assert_allclose(values, np.broadcast_to(levels, values.shape), atol=1e-6)


def test_too_few_genes_are_refused():
    with pytest.raises(sn.FitError, match="needs 20"):
        fitted(planted(genes=12).observed)


@pytest.mark.parametrize("seed", range(2))
def test_genes_that_fell_in_two_doses_do_not_bend_the_curve_between_them(seed):
    rng, doses = np.random.default_rng(seed), np.repeat([0, 1, 2], 5)
    fell = rng.random(3000) < 0.15
    values = simulated_patients(rng, 3000, 15) + np.outer(fell, np.array([0, -2.5, -1.5])[doses])
    folds = fitted(values, doses).analysis.changes[0].log2_fold_change
    assert folds[fell].mean() == pytest.approx(-2.5, abs=0.08)
