import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import steadynorm as sn
from tests.support.command import invoke
from tests.support.read_counts import ORACLES, changes, oracle, simulate, verdicts, write_sheet

SHEET = pd.read_csv(ORACLES / "sheet.tsv", sep="\t", index_col=0)


def centred(values):
    return values / np.exp(np.log(values).mean())


def test_tmm_matches_edger():
    result = sn.normalize(oracle("counts"), groups=SHEET.group, method="tmm")
    assert len(result.values) == len(oracle("counts"))
    assert_allclose(result.arrays["norm_factor"], oracle("factors").tmm, rtol=1e-8)


def test_median_ratio_matches_deseq2():
    result = sn.normalize(oracle("counts"), groups=SHEET.group, method="median-ratio")
    assert_allclose(
        result.arrays["size_factor"], centred(oracle("factors").median_ratio), rtol=1e-8
    )


@pytest.mark.parametrize("design", ["groups", "pairs"])
def test_the_tests_match_voom(design):
    pairs = SHEET.pair if design == "pairs" else None
    ours = changes(sn.normalize(oracle("counts"), groups=SHEET.group, pairs=pairs, method="tmm"))
    theirs = oracle(f"voom_{design}")
    assert_allclose(ours.log2_fold_change, theirs.log2_fold_change, atol=5e-4)
    assert_allclose(ours.t, theirs.t, atol=2e-3, rtol=1e-3)
    assert_allclose(np.log(ours.p_value), np.log(theirs.p_value), atol=0.01)


@pytest.mark.parametrize("method", ["tmm", "median-ratio"])
def test_size_factors_are_refused_for_other_values(method):
    with pytest.raises(sn.InputError, match="is for read counts"):
        sn.normalize(np.random.default_rng(0).normal(8, 2, (200, 4)), method=method)


@pytest.mark.parametrize("method", ["tmm", "median-ratio"])
def test_the_order_of_samples_and_genes_changes_nothing(method):
    counts, _ = simulate([1, 3], genes=500)
    turned = sn.normalize(counts.iloc[::-1, ::-1], method=method).values
    assert_allclose(turned.iloc[::-1, ::-1], sn.normalize(counts, method=method).values, atol=1e-6)


def test_median_ratio_says_when_every_gene_has_a_zero():
    counts, _ = simulate([1] * 4, genes=200)
    holed = counts * (np.arange(200)[:, None] % 4 != np.arange(4))
    with pytest.raises(sn.InputError, match="Every gene has zero reads in some sample"):
        sn.normalize(holed, method="median-ratio", scale="counts")


@pytest.mark.parametrize("method", ["tmm", "median-ratio"])
def test_a_saved_model_places_samples_as_the_study_did(tmp_path, method):
    counts, groups = simulate([1, 2, 0.5, 1, 0.2, 1], genes=800)
    result = sn.normalize(counts, groups=groups, method=method)
    result.model.save(tmp_path / "model.npz")
    placed = sn.load_model(tmp_path / "model.npz").place(counts[["s4", "s1"]]).values
    assert_allclose(placed, result.values[["s4", "s1"]], atol=1e-9)


@pytest.mark.parametrize("method", ["steady", "tmm", "median-ratio"])
def test_the_exported_factors_reproduce_the_normalized_values(method):
    change = np.where(np.arange(3000) < 700, 1.5, 0)
    counts, groups = simulate([1, 2, 0.5, 1, 0.2, 1], change)
    result = sn.normalize(counts, groups=groups, method=method)
    arrays, logs = result.arrays, np.log2(counts.loc[result.values.index] + 0.5)
    for sizes in (arrays["size_factor"], arrays["library_size"] * arrays["norm_factor"]):
        assert np.ptp((logs - np.log2(sizes.to_numpy()) - result.values).to_numpy()) < 1e-9


def test_a_noisy_library_counts_for_less_and_the_others_alike():
    counts, groups = simulate([1] * 10)
    counts["s0"] = (counts.s0 * np.random.default_rng(1).lognormal(0, 1, len(counts))).round()
    result = sn.normalize(counts, groups=groups, method="tmm")
    assert list(verdicts(result)["outliers"].arrays) == ["s0"]
    assert result.arrays["weight"][0] < 0.2
    assert set(result.arrays["weight"][1:]) == {1}


def test_a_library_that_is_only_shallow_is_not_weighted_twice():
    counts, groups = simulate([0.01] + [1] * 9)
    result = sn.normalize(counts, groups=groups, method="tmm")
    assert list(verdicts(result)["outliers"].arrays) == ["s0"]
    beyond_depth = result.with_tests(sample_weights=True).arrays["weight"]
    assert result.arrays["weight"][0] == pytest.approx(beyond_depth[0] / beyond_depth[1], rel=0.2)


def test_a_shallow_group_invents_nothing():
    counts, groups = simulate([1] * 10 + [0.1] * 10)
    result = sn.normalize(counts, groups=groups)
    assert (changes(result).fdr < 0.05).sum() <= 1
    found = verdicts(result)
    assert found["depth_by_group"].status == "attention"
    assert re.search(r"of a have (9|10)\.\d times the reads", found["depth_by_group"].message)
    assert found["depth"].status == "pass"


def test_a_library_at_an_eighth_of_the_depth_costs_no_more_than_leaving_it_out():
    counts, groups = simulate([0.125] + [1] * 7, np.resize([1, -1] + [0] * 18, 3000))
    kept = sn.normalize(counts, groups=groups, method="tmm")
    left_out = sn.normalize(counts.iloc[:, 1:], groups=groups[1:], method="tmm")
    found = [(changes(result).fdr < 0.05).sum() for result in (kept, left_out)]
    assert found[0] > 0.95 * found[1] > 100
    assert list(verdicts(kept)["depth"].arrays) == ["s0"]
    assert not verdicts(kept)["depth"].leave_out
    failed = sn.normalize(simulate([0.03] + [1] * 7)[0], groups=groups, method="tmm")
    assert list(verdicts(failed)["depth"].leave_out) == ["s0"]
    assert {verdicts(left_out)[name].status for name in ("depth", "depth_by_group")} == {"pass"}


def as_tpm(counts):
    rates = counts / np.exp(np.random.default_rng(2).normal(0, 0.7, (len(counts), 1)))
    return (rates / rates.sum() * 1e6).round(3)


def test_tpm_of_unequal_depth_invents_nothing():
    counts, groups = simulate([0.5] * 14 + [0.07] * 14)
    result = sn.normalize(as_tpm(counts), groups=groups)
    assert len(result.values) == len(counts)
    assert (changes(result).fdr < 0.05).sum() <= 1
    reads = result.arrays["estimated_reads"].to_numpy()
    assert reads[:14].mean() / reads[14:].mean() == pytest.approx(0.5 / 0.07, rel=0.25)


def test_tpm_finds_most_of_what_its_counts_find(tmp_path):
    change = np.resize([1.5, -1.5] + [0] * 18, 3000)
    change[2] = -30
    counts, groups = simulate([1] * 5 + [0.2] * 5, change)
    counts.iloc[2, :5] = [900, 1100, 1000, 950, 1050]
    result = sn.normalize(as_tpm(counts), groups=groups)
    ours, best = changes(result), changes(sn.normalize(counts, groups=groups))
    called, changed = ours.fdr < 0.05, change != 0
    assert (called & changed).sum() > 0.9 * (best.fdr < 0.05)[
        changed[counts.index.isin(best.index)]
    ].sum()
    assert (called & ~changed).sum() < 0.1 * called.sum()
    assert called["g2"]
    assert (ours.log2_fold_change / change)[called & changed].median() == pytest.approx(1, abs=0.05)


def test_a_model_of_tpm_places_samples_as_the_study_did(tmp_path):
    tpm = as_tpm(simulate([1, 1, 0.2, 0.2, 0.5, 0.5])[0])
    result = sn.normalize(tpm, method="median")
    result.model.save(tmp_path / "model.npz")
    placed = sn.load_model(tmp_path / "model.npz").place(tpm[["s3"]].iloc[::-1]).values
    assert_allclose(placed, result.values[["s3"]], atol=1e-9)


def test_the_report_speaks_of_samples_and_of_tmm(tmp_path):
    counts, groups = simulate([1] * 6, np.where(np.arange(1500) < 450, 1.5, 0), genes=1500)
    counts.rename(columns="{}.bam".format).to_csv(tmp_path / "counts.tsv", sep="\t")
    sheet, out = write_sheet(tmp_path, counts.columns[::-1], groups[::-1]), tmp_path / "out"
    printed = invoke(
        "run", tmp_path / "counts.tsv", "--samples", sheet, "--group", "group", "-o", out
    )
    page = (out / "report.html").read_text()
    text = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page)
    text = text.replace("simultaneous array normalization", "")  # in a paper's title
    assert "TMM normalization" in text
    assert "voom: precision weights" in text
    assert not re.findall(r"(?i).{0,40}(?:\barrays?\b(?!\.tsv)|hybridi[sz]).{0,20}", text + printed)
    arrays = pd.read_csv(out / "arrays.tsv", sep="\t")
    assert list(arrays["sample"]) == list(arrays.sheet_id)
    assert list(arrays.sheet_id) == list(counts.columns)


@pytest.mark.parametrize("method", ["steady", "tmm", "median-ratio"])
def test_counts_with_gaps_are_still_counts(method):
    counts, groups = simulate([1, 2, 0.5, 1, 0.4, 1], np.resize([2, -2] + [0] * 18, 3000))
    gaps = np.random.default_rng(1).random(counts.shape) < 0.08
    whole, holed = (
        sn.normalize(table, groups=groups, method=method) for table in (counts, counts.mask(gaps))
    )
    assert holed.scale == "counts"
    assert_allclose(holed.arrays["size_factor"], whole.arrays["size_factor"], rtol=0.03)
    assert len(holed.values) > 0.97 * len(whole.values)
    assert (changes(holed).fdr < 0.05).sum() > 0.8 * (changes(whole).fdr < 0.05).sum()


def test_real_counts_show_the_sex_genes_and_nothing_among_women(shared_data):
    folder = shared_data / "counts/pickrell"
    study = sn.read(folder / "counts.tsv.gz", samples=folder / "samples.tsv")
    truth = pd.read_csv(folder / "truth.tsv.gz", sep="\t", index_col=0).truth
    top = changes(sn.normalize(study, groups="group", method="tmm")).nsmallest(10, "p_value")
    assert top.index.isin(truth.index).sum() >= 7  # the list lacks some genes of the Y chromosome
    assert top.index[0] == "ENSG00000229807"  # XIST
    women = study.values[:, np.array(study.sheet["group"]) == "female"][:, :20]
    split = sn.normalize(women, groups=["a", "b"] * 10, method="tmm")
    assert not (changes(split).fdr < 0.05).any()


def test_by_gene_keeps_each_rows_own_weights_and_model(tmp_path):
    tpm = as_tpm(simulate([1, 1, 1, 0.2, 0.2, 0.2])[0])
    tpm.assign(symbol=[f"S{row // 2}" for row in range(len(tpm))]).to_csv(tmp_path / "tpm.csv")
    study = sn.read(tmp_path / "tpm.csv")
    result = sn.normalize(study, groups=list("aaabbb"), method="none", by_gene=True)
    found = changes(result)
    assert len(found) == 1500
    assert result.genes["mean"].to_numpy()[found.p_value.isna()].max() < 6
    assert_allclose(result.model.place(study).values, result.values)


@pytest.mark.parametrize("noisy", ["s0", "s1"])
@pytest.mark.parametrize("depth", [0.5, 0.9])
def test_a_noisy_library_in_a_group_of_two_makes_no_false_calls(noisy, depth):
    counts, rng = simulate([1, depth, 1, 1, 1, 1])[0], np.random.default_rng(0)
    counts[noisy] = rng.poisson(counts[noisy] * rng.lognormal(0, 1, len(counts)))
    result = sn.normalize(counts, groups=list("aabbbb"))
    assert result.arrays["weight"][int(noisy[1])] < 0.5
    assert (changes(result).fdr < 0.05).sum() <= 2


def test_two_lanes_of_one_library_are_named_as_duplicates():
    (counts, groups), rng = simulate([0.5] * 10), np.random.default_rng(0)
    counts = (counts * rng.lognormal(0, 0.35, counts.shape)).round().astype(int)
    lane = rng.binomial(counts.s0, 0.5)
    result = sn.normalize(counts.assign(s0=lane, s1=counts.s0 - lane), groups=groups)
    assert list(verdicts(result)["duplicates"].arrays) == ["s0", "s1"]
