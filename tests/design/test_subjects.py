"""Samples that are not independent, or not equally good."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ttest_ind

import steadynorm as sn
from steadynorm.report.quality import check_quality
from steadynorm.stats.linear import LinearModel
from steadynorm.stats.moderation import moderate
from steadynorm.stats.sample_weights import fit_sample_weights
from steadynorm.stats.subjects import consensus, gene_correlations
from tests.support.designed_studies import (
    FACTORS,
    INTERACTION,
    oracle_study,
    repeated,
    stored,
    study_from,
)
from tests.support.plain_study import mentions, noise, unnormalized

ANIMALS = np.repeat(range(6), 3)
LANES, TREATED = np.tile(range(3), 6), ANIMALS // 3


def oracle(name="full", **options):
    return sn.normalize(oracle_study(name), groups=FACTORS, method="none", **options)


def from_sheet(values, groups="group", pairs=None, **sheet):
    return sn.normalize(study_from(values, **sheet), groups=groups, pairs=pairs, method="none")


@pytest.mark.parametrize(
    ("case", "name", "batches"),
    [("full", "full", None), ("gaps", "gaps", None), ("batches", "full", ["site", "kit"])],
)
def test_the_shared_correlation_matches_limma(case, name, batches):
    result = oracle(name, pairs="animal", batches=batches).with_tests(sample_weights=False)
    assert result.analysis.correlation == pytest.approx(stored("correlation")[case][0], abs=0.01)


@pytest.mark.parametrize(("case", "batches"), [("full", None), ("batches", ["site", "kit"])])
def test_sample_weights_match_limma(case, batches):
    result = oracle(pairs=False, batches=batches).with_tests(sample_weights=True)
    assert_allclose(result.arrays["weight"], stored("sample_weights")[case], rtol=0.01)


def test_the_test_with_sample_weights_matches_limma():
    table = sn.differential(oracle(pairs=False, contrasts=INTERACTION), sample_weights=True)
    assert_allclose(table["t"][:60], stored("tests").filter(case="sample_weighted")["t"], atol=0.01)


def test_the_kernels_match_limma_with_precision_weights():
    design = oracle(pairs="animal").design
    full, gaps, weights = (stored(name).to_numpy() for name in ("full", "gaps", "weights"))
    contrast = design.contrasts[-1].weights[:, None]
    plain = LinearModel(design.matrix, contrast)
    blocked = LinearModel(design.matrix, contrast, subjects=design.subjects, correlation=0.4)
    by_animal = weights[:, design.subjects]
    for case, model, given in (("weighted", plain, weights), ("correlated", blocked, by_animal)):
        fit = model.fit(gaps, given)
        t = fit.effects[:, 0] / np.sqrt(
            fit.unscaled[:, 0] * moderate(fit.variance, fit.df).variance
        )
        assert_allclose(t[:60], stored("tests").filter(case=case)["t"], rtol=1e-8)
    found = consensus(gene_correlations(blocked, full, by_animal))
    assert found == pytest.approx(stored("correlation")["weighted"][0], abs=0.01)
    found = fit_sample_weights(plain, full, weights)
    assert_allclose(found, stored("sample_weights")["weighted"], rtol=0.05)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_the_error_rates_hold_between_and_within_subjects(gaps):
    subjects, rng = np.repeat(range(8), 3), np.random.default_rng(1)
    factors = [subjects // 4, np.tile(range(3), 8)]
    small, false, called = [], 0, 0
    for seed in range(6):
        values = repeated(subjects, seed)
        values[rng.random(values.shape) < gaps] = np.nan
        values[:150, 12:] += 1.5
        analysis = unnormalized(values, factors, pairs=subjects).analysis
        p_values = [each.p_value for each in analysis.changes]
        small.append(
            [np.mean(p[150:] < 0.01) for p in (*p_values, analysis.any_difference["f_p_value"])]
        )
        calls = analysis.changes[0].calls != 0
        false, called = false + calls[150:].sum(), called + calls.sum()
    assert np.mean(small, axis=0).max() < 0.016
    assert called > 700
    assert false / called < 0.075


def test_where_genes_disagree_the_test_is_that_of_the_subjects_means():
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (800, 6))[:, ANIMALS]
    values += rng.normal(size=values.shape) * np.exp(rng.uniform(-6, 0, (800, 1)))
    table = sn.differential(unnormalized(values, TREATED, pairs=ANIMALS), test="student")
    means = values.reshape(800, 6, 3).mean(axis=2)
    expected = ttest_ind(means[:, 3:], means[:, :3], axis=1).statistic
    assert np.median(np.abs(table["t"].to_numpy() / expected - 1)) < 0.01
    assert table["df"].max() < 4.1


def test_where_genes_agree_all_degrees_of_freedom_are_kept():
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (4000, 6))[:, ANIMALS] + rng.normal(size=(4000, 18))
    result = unnormalized(values, TREATED, pairs=ANIMALS)
    assert result.analysis.correlation == pytest.approx(0.5, abs=0.07)
    assert sn.differential(result, test="student")["df"].min() > 12
    with pytest.raises(sn.InputError, match="needs independent samples"):
        sn.differential(result, test="welch")


def test_lanes_of_unequal_depth_are_tested_as_their_sums_are():
    rng, small = np.random.default_rng(0), []
    for _ in range(4):
        levels = np.exp2(rng.uniform(6, 12, (2500, 1)) + rng.normal(0, 0.4, (2500, 6)))
        depths = rng.permuted(np.tile([0.1, 0.3, 1.0], (6, 1)), axis=1).ravel()
        counts = rng.poisson(levels[:, ANIMALS] * depths * rng.uniform(0.3, 1, 18))
        result = sn.normalize(counts, groups=TREATED, pairs=ANIMALS, method="tmm")
        small.append(np.mean(result.analysis.changes[0].p_value < 0.01))
    assert np.mean(small) < 0.014


def test_the_order_of_samples_changes_nothing():
    values, order = repeated(ANIMALS[1:], genes=300), np.random.default_rng(0).permutation(17)
    first, second = (
        sn.differential(unnormalized(values[:, at], TREATED[1:][at], pairs=ANIMALS[1:][at]))["t"]
        for at in (np.arange(17), order)
    )
    assert_allclose(first, second, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "column"),
    [("animal", ANIMALS), ("library", ANIMALS), ("mouse_id", ANIMALS % 3), ("rep", ANIMALS % 3)],
)
def test_replicates_in_the_sheet_are_not_counted_as_independent(name, column):
    values = repeated(ANIMALS)
    found = from_sheet(values, group=TREATED, lane=LANES, **{name: column})
    assert mentions(found, f"{name!r} shows that the 18 samples are replicates of 6")
    declared = unnormalized(values, TREATED, pairs=ANIMALS)
    assert_allclose(sn.differential(found)["t"], sn.differential(declared)["t"])
    assert not found.analysis.changes[0].calls.any()
    assert all(verdict.status != "attention" for verdict in check_quality(found))
    ignored = from_sheet(values, pairs="none", group=TREATED, **{name: column})
    assert ignored.analysis.changes[0].up.sum() > 50


def test_lanes_within_pairs_are_found_too():
    found = from_sheet(repeated(ANIMALS), pairs="donor", group=TREATED, donor=ANIMALS % 3)
    assert found.design.subjects.tolist() == ANIMALS.tolist()
    assert len(found.design.columns_of("pair")) == 2
    assert not found.analysis.changes[0].calls.any()


def test_other_columns_are_not_taken_for_replicates():
    alike, unrelated = repeated(ANIMALS), repeated(ANIMALS, shared=0)
    for values, sheet in (
        (unrelated, {"cage": ANIMALS}),
        (alike, {"hours": ANIMALS % 3, "condition": ANIMALS}),
        (alike, {"batch": ANIMALS}),
        (alike, {"patient": TREATED}),
    ):
        assert from_sheet(values, group=TREATED, **sheet).design.subjects is None


def test_a_covariate_of_the_subject_is_tested_between_subjects():
    ages = np.array([31, 64, 45, 52, 38, 70])[ANIMALS]
    result = unnormalized(
        repeated(ANIMALS), pairs=ANIMALS, covariates={"age": ages}, contrasts="age"
    )
    assert (sn.differential(result)["p_value"] < 0.05).mean() < 0.07


def test_a_noisy_sample_counts_for_less_and_none_for_more():
    values, groups = noise(1500, 8), list("aaaabbbb")
    values[:150, 4:] += 3 * values.std(axis=1).mean()
    assert "weight" not in unnormalized(values, groups).arrays.columns
    values[:, 2] += np.random.default_rng(5).normal(0, 3 * values[150:].std(axis=1).mean(), 1500)
    result = unnormalized(values, groups)
    weights = result.arrays["weight"].to_numpy()
    assert weights[2] < 0.15 * np.delete(weights, 2).min()
    assert "count for less" in " ".join(result.analysis.notes)
    assert result.analysis.measurements.sample_weights.max() == 1
    alike = result.with_tests(sample_weights=False).analysis.changes[0]
    assert result.analysis.changes[0].up[:150].sum() > 2 * alike.up[:150].sum()


def test_an_outlier_does_not_shape_the_variances():
    values, groups = noise(2000, 6), list("aaabbb")
    without = sn.differential(unnormalized(values[:, 1:], groups[1:]))
    values[:, 0] += np.random.default_rng(1).normal(0, 1.5, 2000)
    assert_allclose(sn.differential(unnormalized(values, groups))["df"], without["df"], rtol=0.02)


def test_the_check_says_whether_a_noisy_library_is_weighted():
    rng = np.random.default_rng(0)
    means = np.exp2(rng.uniform(6, 11, (1500, 1)) + rng.normal(0, 0.15, (1500, 8)))
    means[:, 0] *= np.exp2(rng.normal(0, 1, 1500))
    result = sn.normalize(rng.poisson(means), groups=list("aaaabbbb"), method="tmm")
    assert "already give it less weight" in check_quality(result)[0].message
    assert "--sample-weights" in check_quality(result.with_tests(test="student"))[0].message
    weights = result.with_tests(sample_weights=True).arrays["weight"]
    assert weights[0] < 0.1 * weights[1:].min()


def test_genes_on_a_floor_do_not_drive_a_weight_to_zero():
    rng = np.random.default_rng(0)
    logs = rng.normal(7, 3, (1500, 1)) + rng.normal(0, 0.3, (1500, 12))
    logs[:, 0] += rng.normal(0, 1.5, 1500)
    study = replace(study_from(np.exp2(logs) - 200), scale="linear")
    result = sn.normalize(study, groups=list("ab" * 6), method="none")
    weights = result.with_tests(sample_weights=True).arrays["weight"]
    assert 0.01 < weights[0] / weights.median() < 0.15
