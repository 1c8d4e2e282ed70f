"""Counts, RPKM and proteomics tables, simulated with a known truth."""

import anndata
import numpy as np
import pandas as pd
import pytest

import steadynorm as sn
from tests.support.plain_study import mentions, noise, unnormalized

GENES = 4000


def changes(rng, share):
    signs = np.where(rng.random(GENES) < 0.9, 1, -1)
    return (rng.random(GENES) < share) * signs * rng.uniform(0.7, 2, GENES)


def sequenced(*, share=0.3, deeper=10.0, reads=4e5, size=8, seed=0):
    """Negative binomial counts; the second group is sequenced `deeper` times as deeply."""
    rng, groups = np.random.default_rng(seed), np.repeat([0, 1], size)
    level, change = rng.lognormal(0, 2, (GENES, 1)), changes(rng, share)
    depth = deeper**groups * rng.lognormal(0, 0.2, 2 * size)
    means = reads * level / level.sum() * 2 ** np.outer(change, groups) * depth
    dispersion = 0.24 / rng.chisquare(6, (GENES, 1))
    counts = rng.poisson(means * rng.gamma(1 / dispersion, dispersion, means.shape))
    return counts, groups, change, depth


def check_calls(result, change):
    table = sn.differential(result)
    steady = change[table["id"].cast(int)] == 0
    called = table["fdr"].to_numpy() < 0.05
    assert abs(table["log2_fold_change"].filter(steady).median()) < 0.04
    assert steady[called].mean() < 0.06
    assert called[~steady].mean() > 0.7


@pytest.mark.parametrize(("deeper", "reads"), [(10, 4e5), (0.1, 4e6)])
def test_a_tenfold_depth_difference_confounded_with_the_group(deeper, reads):
    counts, groups, change, depth = sequenced(deeper=deeper, reads=reads)
    result = sn.normalize(counts, groups=groups)
    check_calls(result, change)
    arrays = result.arrays
    np.testing.assert_allclose(arrays["size_factor"], depth / np.exp(np.log(depth).mean()), 0.04)
    # edgeR's effective library is DESeq2's size factor, up to a constant.
    ratios = arrays["library_size"] * arrays["norm_factor"] / arrays["size_factor"]
    np.testing.assert_allclose(ratios, ratios[0])
    np.testing.assert_array_equal(arrays["library_size"], counts.sum(axis=0))
    assert arrays["norm_factor"].product() == pytest.approx(1)


def test_depth_alone_makes_no_gene_look_changed():
    counts, groups, _, _ = sequenced(share=0, size=20)
    p_values = sn.differential(sn.normalize(counts, groups=groups))["p_value"]
    assert (p_values < 0.01).mean() < 0.016


def test_scarce_genes_and_tallies_are_filtered_and_the_rest_keep_their_names():
    counts = pd.DataFrame(sequenced(size=2)[0]).rename("g{}".format)
    counts.loc["g0"], counts.loc["g1"], counts.loc["__no_feature"] = 0, [900, 900, 0, 0], 10**6
    counts.insert(0, "symbol", counts.index.str.upper())
    result = unnormalized(counts, list("aabb"), scale="auto")
    kept = result.genes["id"].to_list()
    assert kept == list(result.values.index) == list(counts.index[result.rows])
    assert kept[0] == "g1"
    assert "__no_feature" not in kept
    assert result.genes["symbol"].to_list() == [name.upper() for name in kept]
    assert mentions(result, f"the {len(kept):,} genes that reach")
    reads = counts.iloc[result.rows, 1:]
    np.testing.assert_allclose(result.values, np.log2((reads + 0.5) / (reads.sum() + 1) * 1e6))


def test_stray_reads_among_zeros_are_not_changes_in_rpkm():
    counts, groups, _, _ = sequenced(share=0, deeper=1, reads=6e4, size=3)
    counts[0] = [0, 0, 0, 400, 450, 380]
    lengths = np.random.default_rng(1).lognormal(0, 0.8, (GENES, 1))
    table = sn.differential(sn.normalize(counts / counts.sum(0) * 1e6 / lengths, groups=groups))
    assert (table["fdr"] < 0.05).arg_true().to_list() == [0]
    absent = table["log2_fold_change"].filter(counts.sum(axis=1) == 0)
    assert len(absent) > 100
    assert absent.is_null().all()


def test_a_gene_that_is_switched_on_keeps_its_whole_fold_change():
    values = 2 ** noise(500, 6)
    values[0] = [0, 0, 0, 200, 210, 190]
    result = unnormalized(values, list("aaabbb"), scale="auto")
    expected = result.values[0, 3:].mean() - result.values[0, 0]
    assert sn.differential(result)["log2_fold_change"][0] == pytest.approx(expected)


def test_proteomics_with_zeros_for_its_many_gaps():
    rng, groups = np.random.default_rng(3), np.repeat([0, 1], 8)
    change = changes(rng, 0.3)
    logs = rng.normal(24, 2.5, (GENES, 1)) + np.outer(change, groups) + 0.6 * groups
    logs += rng.normal(0, 0.35, logs.shape) + rng.normal(0, 0.3, 16)
    found = rng.random(logs.shape) < 0.95 / (1 + np.exp((22.5 - logs) / 0.8))
    result = sn.normalize(np.rint(2**logs) * found, groups=groups)
    np.testing.assert_array_equal(np.isnan(result.values), ~found)
    assert found.mean() < 0.75
    check_calls(result, change)


@pytest.mark.parametrize("values", [noise(300, 4).astype("float32"), sequenced(size=2)[0]])
def test_anndata_goes_in_and_comes_out_as_samples_by_genes(values):
    data = anndata.AnnData(values.T.copy(), obs=pd.DataFrame({"kind": list("aabb")}, list("wxyz")))
    result = sn.normalize(data, groups="kind", method="median")
    plain = sn.normalize(values, groups=list("aabb"), method="median")
    np.testing.assert_allclose(result.values.X.T, plain.values)
    assert list(result.values.var_names) == plain.genes["id"].to_list()
    assert list(result.values.obs["kind"]) == list("aabb")
    np.testing.assert_array_equal(data.X.T, values)
