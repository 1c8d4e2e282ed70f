"""One row for each gene, and sets of genes."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import steadynorm as sn
from tests.support import chip_files
from tests.support.command import invoke
from tests.support.designed_studies import FACTORS, INTERACTION, oracle_study, stored, study_from
from tests.support.plain_study import mentions, noise, unnormalized
from tests.support.read_counts import simulate
from tests.support.table_files import delimited, save

GROUPS = list("aaaabbbb")


def probe_sets(sizes):
    """Each gene's last row works, and rises by 3 in the first tenth. The others are dead."""
    rng, genes = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    working = np.cumsum(sizes) - 1
    values = rng.normal(4, 0.15, (len(genes), 8))
    values[working] += rng.uniform(2, 8, (len(sizes), 1))
    values[working[: len(sizes) // 10], 4:] += 3
    return values, [f"G{gene}" for gene in genes], working


def test_the_rank_based_test_matches_camera():
    expected = stored("camera").with_row_index("gene_set").cast({"gene_set": str})
    sets = {
        name: [f"G{int(n) - 1}" for n in rows.split(",")] for name, rows in expected[:, :2].rows()
    }
    options = {"groups": FACTORS, "pairs": False, "contrasts": INTERACTION, "method": "none"}
    result = sn.normalize(oracle_study(), **options).with_tests(sample_weights=False)
    found = result.gene_sets(sets).sort("gene_set")
    assert found["direction"].equals(expected["direction"])
    columns = ["p_value", "correlation", "strict_p_value"]
    assert_allclose(found.select(columns), expected.select(columns), rtol=1e-6)


def test_the_strict_p_value_holds_for_genes_that_move_together():
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (6000, 8)) + 0.5 * rng.normal(size=(200, 8)).repeat(30, axis=0)
    values[rng.random(values.shape) < 0.05] = np.nan
    sets = {f"set {at}": range(30 * at, 30 * at + 30) for at in range(200)}
    found = unnormalized(values, GROUPS).gene_sets(sets)
    assert (found["p_value"] < 0.05).mean() > 0.2
    assert (found["strict_p_value"] < 0.05).mean() < 0.08


def test_sets_without_a_test_are_left_out_or_blank():
    values = noise(30, 8)
    values[0] = np.nan
    found = unnormalized(values, GROUPS).gene_sets({"gap": [0], "all": range(30), "one": [1]})
    assert found["gene_set"].to_list() == ["one", "all"]
    assert found["p_value"].is_null().to_list() == [False, True]
    assert unnormalized(values[:, :2], ["a", "b"]).gene_sets({"one": [1]}).is_empty()


def test_several_files_find_a_set_in_which_no_gene_is_significant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(0).normal(8, 0.3, (1000, 8)) + np.linspace(0, 5, 1000)[:, None]
    values[::20, 4:] += 0.25
    ids = [f"g{row}" for row in range(1000)]
    pl.DataFrame(values).insert_column(0, pl.Series("id", ids)).write_csv("x.csv")
    pl.DataFrame({"sample": [f"column_{n}" for n in range(8)], "g": GROUPS}).write_csv("s.csv")
    for name, start in (("raised", 0), ("steady", 7)):
        save(tmp_path, delimited([[name, "", *ids[start::20]]]), f"{name}.gmt")
    run = ["run", "x.csv", "--samples", "s.csv", "--group", "g", "--method", "median", "-o", "out"]
    invoke(*run, "--gene-sets", "raised.gmt", "--gene-sets", "steady.gmt")
    ranked, ease = (
        pl.read_csv(f"out/{n}.tsv", separator="\t") for n in ("gene_sets", "enrichment")
    )
    assert ranked.select("gene_set", pl.col("fdr") < 0.05).rows() == [("raised", 1), ("steady", 0)]
    assert ease["fdr"].min() > 0.05
    assert "<td>raised" in (tmp_path / "out/report.html").read_text("utf-8")
    save(tmp_path, delimited([["raised", "", "g1"]]), "steady.gmt")
    twice = ["--gene-sets", "raised.gmt", "--gene-sets", "steady.gmt", "--force"]
    assert "another gene set named 'raised'" in invoke(*run, *twice, status=2)


@pytest.mark.parametrize("sizes", [[3] * 200, [5, 1, 1, 2] * 50], ids=["even", "uneven"])
@pytest.mark.parametrize("route", ["by_gene", "probe_map", "both"])
def test_dead_probe_sets_do_not_outvote_the_working_one(sizes, route, tmp_path):
    values, genes, working = probe_sets(sizes)
    study = study_from(values, [f"p{row}" for row in range(len(genes))], {"symbol": genes})
    options = {"genes": None if route == "by_gene" else genes, "by_gene": route != "probe_map"}
    result = sn.normalize(study, groups=GROUPS, method="none", **options)
    table = sn.differential(result)
    assert table["id"].to_list() == [f"G{gene}" for gene in range(200)]
    assert table["probe"].to_list() == [f"p{row}" for row in working]
    assert_allclose(table["log2_fold_change"][:20], 3, atol=0.4)
    result.model.save(tmp_path / "model.npz")
    assert_allclose(sn.load_model(tmp_path / "model.npz").apply(study), values[working])


def test_probes_that_all_work_are_still_joined():
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (200, 8)).repeat(3, axis=0) + rng.normal(0, 1, (600, 1))
    genes = np.repeat(range(200), 3)
    assert unnormalized(values + rng.normal(0, 0.2, (600, 8)), genes=genes).data.summary == "rma"
    values, genes, _ = probe_sets([3] * 200)
    assert unnormalized(values, genes=genes, summary="rma").data.summary == "rma"


def test_which_rows_stand_for_a_gene():
    ids = ["AFFX-A", "a", "ab", "cd", "spike", "none", "sparse", "e"]
    symbols = ["A", "A", "A /// B", "C /// D", None, None, "E", "E"]
    values = noise(8, 8) / 100 + np.array([12, 8, 13, 9, 9, 9, 12, 7])[:, None]
    values[6, 1:] = np.nan
    study = study_from(values, ids, {"symbol": symbols})
    result = sn.normalize(study, by_gene=True, controls=["spike"], method="control-median")
    expected = [("A", "a"), ("C /// D", "cd"), ("spike", "spike"), ("E", "e")]
    assert result.genes.select("id", "probe").rows() == expected
    assert mentions(result, "3 rows have no gene of their own")
    with pytest.raises(sn.InputError, match="--annotation"):
        sn.normalize(replace(study, annotation={}), by_gene=True)


def test_counts_and_chips_by_gene_can_be_applied(tmp_path):
    counts, groups = simulate([1, 2, 0.5, 1, 1, 1], genes=400)
    chip_files.write_study(tmp_path, sets=400)
    table = replace(study_from(np.asarray(counts, float)), scale="counts")
    studies = {"tmm": table, "quantile": sn.read(tmp_path)}
    for method, study in studies.items():
        study = replace(study, annotation={"symbol": [f"S{row // 2}" for row in range(400)]})
        result = sn.normalize(study, groups=groups, method=method, by_gene=True)
        assert 150 < sn.differential(result)["id"].n_unique() == len(result.values) <= 200
        assert_allclose(result.model.apply(study), result.values, atol=0.02)


def test_spots_that_share_an_id_but_not_a_name_stay_apart(tmp_path):
    spots = [("control", "BMP2"), ("control", "Actin"), ("control", "BMP2"), ("a", "A"), ("a", "A")]
    for array in (1, 2):
        rows = [[1, name, id_, 100 * (at + array), 0] for at, (id_, name) in enumerate(spots)]
        head = [["ATF", "1.0"], [0, 5], ["Block", "Name", "ID", "F532 Median", "Flags"]]
        save(tmp_path, delimited(head + rows), f"{array}.gpr")
    genes = sn.normalize(sn.read(tmp_path), method="none").genes
    assert genes["id"].to_list() == ["control (BMP2)", "control (Actin)", "a"]


def test_the_mutated_gene_of_swirl_is_at_the_top(shared_data):
    study = sn.read(shared_data / "swirl", samples=shared_data / "swirl/targets.txt")
    table = sn.differential(sn.normalize(study, groups="group")).sort("p_value")
    assert {"BMP2", "Dlx3"} <= set(table["Name"][:10])


def test_esr1_falls_in_liver_cancer(shared_data):
    folder = shared_data / "liver_cancer"
    genes = folder / "probe_sets_to_genes.tsv.gz"
    study = sn.read(folder / "GSE14520-GPL571_series_matrix.txt.gz", probe_map=genes)
    table = sn.differential(sn.normalize(study, groups="Tissue", method="median"))
    row = table.filter(id="ESR1").row(0, named=True)
    assert row["contrast"] == "Liver Tumor Tissue - Liver Non-Tumor Tissue"
    assert row["log2_fold_change"] < -3


def test_controls_that_are_all_outshone_name_by_gene_as_the_cause():
    values = np.random.default_rng(0).normal(8, 0.2, (60, 4)) + np.tile([3, 0], 30)[:, None]
    genes = [f"g{row // 2}" for row in range(60)]
    with pytest.raises(sn.InputError, match="--by-gene keeps"):
        sn.normalize(values, genes=genes, by_gene=True, controls=["1", "3", "5"], scale="log2")


@pytest.mark.parametrize("by_gene", [True, False])
def test_controls_may_be_named_by_symbol(by_gene):
    symbols = ["A", "A", "B", "B /// C", "D /// E", "F", "G", "H"]
    values = noise(8, 8) / 100 + np.arange(8, 16)[:, None]
    study = study_from(values, [f"{row}_at" for row in range(8)], {"symbol": symbols})
    options = {"by_gene": by_gene, "method": "control-median"}
    result = sn.normalize(study, controls=["a", "B", "E", "5_at", "Z"], **options)
    by_id = sn.normalize(study, controls=["0_at", "1_at", "2_at", "4_at", "5_at"], **options)
    assert_allclose(result.values, by_id.values)
    assert result.data.controls.sum() == (4 if by_gene else 5)
    assert mentions(result, "not in the data (1): 'Z'")
    assert not mentions(result, "The filter of rows removed")


@pytest.mark.parametrize("name", ["CD{}", "hsa-miR-{}", "ENSG000{:03}", "10{}_at", "Q9Y{}K9"])
def test_by_gene_needs_no_annotation_where_the_ids_are_symbols(name):
    study = study_from(noise(8, 8) + 8, [name.format(row) for row in range(8)])
    if name.startswith(("CD", "hsa")):
        assert sn.normalize(study, method="none", by_gene=True).data.ids == list(study.ids)
    else:
        with pytest.raises(sn.InputError, match="--annotation"):
            sn.normalize(study, method="none", by_gene=True)
