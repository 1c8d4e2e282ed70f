import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import steadynorm as sn
from tests.support.read_counts import ORACLES, changes, oracle, simulate, verdicts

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


@pytest.mark.parametrize("method", ["median", "tmm", "median-ratio"])
def test_the_exported_factors_reproduce_the_normalized_values(method):
    change = np.where(np.arange(3000) < 700, 1.5, 0)
    counts, groups = simulate([1, 2, 0.5, 1, 0.2, 1], change)
    result = sn.normalize(counts, groups=groups, method=method)
    arrays, logs = result.arrays, np.log2(counts.loc[result.values.index] + 0.5)
    for sizes in (arrays["size_factor"], arrays["library_size"] * arrays["norm_factor"]):
        assert np.ptp((logs - np.log2(sizes.to_numpy()) - result.values).to_numpy()) < 1e-9


def test_a_shallow_group_invents_nothing():
    counts, groups = simulate([1] * 10 + [0.1] * 10)
    result = sn.normalize(counts, groups=groups)
    assert (changes(result).fdr < 0.05).sum() <= 1
    found = verdicts(result)
    assert found["depth_by_group"].status == "attention"
    assert re.search(r"of a have (9|10)\.\d times the reads", found["depth_by_group"].message)
    assert found["depth"].status == "pass"


def test_one_shallow_library_costs_no_more_than_leaving_it_out():
    counts, groups = simulate([0.01] + [1] * 7, np.resize([1, -1] + [0] * 18, 3000))
    kept = sn.normalize(counts, groups=groups, method="tmm")
    left_out = sn.normalize(counts.iloc[:, 1:], groups=groups[1:], method="tmm")
    found = [(changes(result).fdr < 0.05).sum() for result in (kept, left_out)]
    assert found[0] > 0.95 * found[1] > 100
    assert list(verdicts(kept)["depth"].arrays) == ["s0"]
    assert {verdicts(left_out)[name].status for name in ("depth", "depth_by_group")} == {"pass"}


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
