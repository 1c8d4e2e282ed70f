from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import steadynorm as sn
from steadynorm.core.fit import Fit, Method
from steadynorm.engine.engine import Engine
from tests.support.plain_study import mentions, noise, unnormalized

ORACLE = Path(__file__).parents[1] / "oracles" / "limma"


def stored(name):
    return pl.read_csv(ORACLE / f"{name}.tsv", separator="\t", null_values="NA")


SHEET = stored("sheet")
DESIGNS = {
    "groups": {},
    "pairs": {"pairs": SHEET["pair"]},
    "batches": {"batches": SHEET["batch"]},
    "all": {
        "pairs": SHEET["pair"],
        "batches": SHEET["batch"],
        "covariates": SHEET.select("age"),
        "contrasts": "age",
    },
}


@pytest.mark.parametrize("case", sorted(path.stem for path in ORACLE.glob("*_*.tsv")))
def test_moderated_tests_match_limma(case):
    values, design, *trend = case.split("_")
    result = unnormalized(stored(values), SHEET["group"], **DESIGNS[design])
    expected = stored(case)
    ours = sn.differential(result, trend=bool(trend)).head(len(expected))
    ours = ours.hstack(result.with_tests(trend=bool(trend)).genes.select("f", "f_p_value"))
    for column in expected.columns:
        np.testing.assert_allclose(ours[column], expected[column], rtol=1e-8, err_msg=column)


@pytest.mark.parametrize("test", ["student", "welch"])
def test_classic_tests_match_scipy_with_gaps(test):
    values, groups = stored("gaps").to_numpy()[1:], SHEET["group"].to_numpy()
    parts, equal = [values[:, groups == level] for level in "abc"], test == "student"
    two = unnormalized(np.hstack(parts[:2]), np.repeat(["a", "b"], 6))
    expected = stats.ttest_ind(parts[1], parts[0], axis=1, equal_var=equal, nan_policy="omit")
    table = sn.differential(two, test=test)
    np.testing.assert_allclose(table["t"], expected.statistic, rtol=1e-8)
    np.testing.assert_allclose(table["p_value"], expected.pvalue, rtol=1e-8)

    expected = stats.f_oneway(*parts, axis=1, equal_var=equal, nan_policy="omit")
    table = unnormalized(values, groups).with_tests(test=test).genes
    np.testing.assert_allclose(table["f"], expected.statistic, rtol=1e-8)
    np.testing.assert_allclose(table["f_p_value"], expected.pvalue, rtol=1e-8)


@pytest.mark.parametrize("test", ["student", "welch"])
def test_pairs_give_the_paired_t(test):
    values = noise(30, 60)
    values[np.random.default_rng(1).random(values.shape) < 0.1] = np.nan
    result = unnormalized(values, ["a", "b"] * 30, pairs=np.repeat(range(30), 2))
    expected = stats.ttest_rel(values[:, 1::2], values[:, ::2], axis=1, nan_policy="omit")
    table = sn.differential(result, test=test)
    np.testing.assert_allclose(table["p_value"], expected.pvalue, rtol=1e-8)


@pytest.mark.parametrize("test", ["moderated", "student", "welch"])
def test_without_replicates_there_are_only_fold_changes(test):
    values = noise(50, 3)
    result = unnormalized(values, ["a", "b", "c"])
    table = sn.differential(result, test=test).head(50)
    np.testing.assert_allclose(table["log2_fold_change"], values[:, 1] - values[:, 0])
    assert table["p_value"].null_count() == table["fdr"].null_count() == 50
    assert result.with_tests(test=test).genes["f"].null_count() == 50
    assert mentions(result, "no p-values")


def test_a_gene_missing_from_a_group_is_not_tested():
    values = noise(50, 6)
    values[0, :3], values[1] = np.nan, np.nan
    table = sn.differential(unnormalized(values, list("aaabbb")), trend=True)
    assert table["log2_fold_change"].is_null().arg_true().to_list() == [0, 1]
    assert table["fdr"].null_count() == 2


def test_constant_and_floored_genes_leave_the_prior_alone():
    values = noise(600, 8)
    floor = values.min() - 1
    dim = np.maximum(floor + np.random.default_rng(2).normal(-0.01, 0.01, (300, 8)), floor)
    crowded = np.vstack([values, dim[(dim == floor).any(axis=1)], np.full((100, 8), 7.0)])
    plain, mixed = (sn.differential(unnormalized(x, list("aaaabbbb"))) for x in (values, crowded))
    np.testing.assert_allclose(mixed["t"][:600], plain["t"], rtol=1e-10)


@pytest.mark.parametrize("method", ["median", "quantile", "steady"])
def test_a_floor_that_normalization_moves_is_no_change(method):
    values = noise(3000, 12) + np.repeat([0, 1.0], 6)
    values = np.vstack([np.maximum(values, np.quantile(values, 0.3)), np.full((4, 12), 16.0)])
    result = sn.normalize(values, groups=np.repeat(["a", "b"], 6), method=method, scale="log2")
    assert (sn.differential(result)["fdr"] < 0.05).sum() <= 1


def test_the_error_of_the_anchor_widens_every_test(monkeypatch):
    def fit(task):
        return Fit(normalized=task.matrix, anchor_variance=lambda w: np.full(80, 0.3 * w @ w))

    values, groups = noise(80, 9), list("aaabbbccc")
    plain = unnormalized(values, groups)
    method = Method(fit=fit, description="")
    monkeypatch.setattr("steadynorm.normalization.find_method", lambda _: method)
    unsure = unnormalized(values, groups)
    before, after = (sn.differential(result)["standard_error"] for result in (plain, unsure))
    np.testing.assert_allclose(after**2, before**2 + 0.2)
    np.testing.assert_allclose(unsure.genes["f"], plain.genes["f"] * (before / after)[:80] ** 2)


def test_there_must_be_something_to_test():
    with pytest.raises(sn.InputError, match="nothing to test"):
        sn.differential(unnormalized(noise(20, 4), None))
    with pytest.raises(sn.InputError, match="moderated, student, welch"):
        sn.differential(unnormalized(noise(20, 4), list("aabb")), test="wilcoxon")


@given(st.randoms(), st.sampled_from(["moderated", "student", "welch"]), st.integers(8, 400))
def test_order_and_chunks_change_nothing(random, test, chunk_values):
    values, sheet = np.maximum(stored("gaps").to_numpy(), 5), SHEET.to_numpy()
    rows, columns = (random.sample(range(size), size) for size in values.shape)
    plain = unnormalized(values, sheet[:, 0], batches=sheet[:, 2], contrasts="b:a")
    with patch("steadynorm.normalization.Engine", partial(Engine, chunk_values=chunk_values)):
        moved, labels = values[rows][:, columns], sheet[columns]
        shuffled = unnormalized(moved, labels[:, 0], batches=labels[:, 2], contrasts="b:a")
    before, after = (sn.differential(result, test=test)["fdr"] for result in (plain, shuffled))
    np.testing.assert_allclose(after, before[rows], rtol=1e-7)
