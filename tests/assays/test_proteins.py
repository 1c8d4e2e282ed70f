from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import steadynorm as sn
from steadynorm.report import plots
from steadynorm.report.quality import check_quality
from tests.support.command import invoke
from tests.support.proteomes import abundances, accessions, as_study, changes, detected

GROUPS = ["control"] * 5 + ["bait"] * 5
OFF = 40  # the first proteins, which the controls lack


@pytest.fixture(scope="module")
def values():
    rng = np.random.default_rng(0)
    values = abundances(rng, 10)
    values[:OFF] = rng.normal(26, 0.3, (OFF, 10))
    values[:OFF, :5] -= 12
    return detected(rng, values)


def called(table):
    return table["fdr"].fill_null(1).to_numpy() < 0.05


def test_on_and_off_proteins_are_called_with_a_bound(values):
    table = changes(values, GROUPS)
    off = table[:OFF]
    assert called(off).all()
    assert called(table[OFF:]).sum() <= 5
    assert set(off["bound"]) == {"at least"}
    assert off["log2_fold_change"].is_between(1.5, 12).all()
    assert (off["observed_first"].min(), off["observed_second"].max()) == (5, 0)
    reverse = changes(values, GROUPS, reference="bait")
    assert set(reverse[:OFF]["bound"]) == {"at most"}
    assert_allclose(reverse["t"], -table["t"], atol=1e-3)


def test_a_bound_holds_for_changes_just_large_enough_to_hide_a_protein():
    rng = np.random.default_rng(10)
    values = abundances(rng, 12, 3000)
    values[:600, :6] -= 3
    table = changes(detected(rng, values), ["a"] * 6 + ["b"] * 6)[:600]
    bounds = table.filter(pl.col("bound") == "at least")["log2_fold_change"]
    assert len(bounds) > 50
    assert (bounds <= 3).mean() > 0.95
    assert bounds.min() > 0


def test_rows_without_gaps_keep_the_linear_models_answer(values):
    plain = replace(as_study(values), assay="intensities")
    expected = sn.differential(sn.normalize(plain, groups=GROUPS, method="none"))
    whole = pl.Series(np.isfinite(values).all(axis=1))
    found = changes(values, GROUPS).filter(whole)
    assert_allclose(found["p_value"], expected.filter(whole)["p_value"])
    assert found["bound"].is_null().all()


def test_one_value_against_none_is_not_tested(values):
    values = values.copy()
    values[0, 6:] = values[1] = np.nan
    table = changes(values, GROUPS)
    assert table["p_value"][:3].is_null().to_list() == [True, True, False]


def test_a_bright_protein_that_is_seldom_seen_is_no_surprise():
    rng = np.random.default_rng(1)
    values = detected(rng, abundances(rng, 24))
    values[0], values[0, :2] = np.nan, (29, 29.3)
    assert changes(values, ["a"] * 12 + ["b"] * 12)["p_value"][0] > 0.02


@pytest.mark.parametrize(("size", "softness"), [(3, 0.5), (12, 0.5), (12, 0)])
def test_a_dimmer_group_is_not_a_changed_one(size, softness):
    rng, groups = np.random.default_rng(size), ["a"] * size + ["b"] * size
    limits = np.repeat([19.5, 22], size)
    tables = [
        changes(detected(rng, abundances(rng, 2 * size), limits, softness), groups)
        for _ in range(8)
    ]
    p_values = pl.concat(tables)["p_value"].drop_nulls()
    assert sum(called(table).any() for table in tables) <= 1
    assert (p_values < 0.01).mean() < 0.013


def test_missing_values_add_to_the_evidence_on_dim_proteins():
    rng = np.random.default_rng(3)
    values = abundances(rng, 24, 2000)
    values[:200] = abundances(rng, 24, 200) / 2 + 10.5 - np.repeat([3, 0], 12)
    values, groups = detected(rng, values), ["a"] * 12 + ["b"] * 12
    plain = sn.normalize(
        replace(as_study(values), assay="intensities"), groups=groups, method="none"
    )
    ours, theirs = changes(values, groups)[:200], sn.differential(plain)[:200]
    assert called(ours).sum() > 1.5 * called(theirs).sum()


def test_order_labels_and_blocks_change_nothing(values):
    rng, table = np.random.default_rng(4), changes(values, GROUPS)
    rows, runs = rng.permutation(len(values)), rng.permutation(10)
    names = [{"control": "z", "bait": "a"}[GROUPS[run]] for run in runs]
    moved = changes(values[rows][:, runs], names, reference="z", threads=2, memory="16MB")
    assert_allclose(moved["t"], table["t"][rows], atol=1e-6)


@pytest.mark.parametrize("term", ["batches", "pairs"])
def test_absence_from_whole_plexes_is_no_change(term):
    """Group b lies in two of four plexes, and the first proteins are missing from just those."""
    rng = np.random.default_rng(5)
    values = detected(rng, abundances(rng, 24))
    values[:30] = rng.normal(27, 0.3, (30, 24))
    values[:30, 12:] = np.nan
    groups, plexes = ["a"] * 12 + [*"abbbbb"] * 2, np.arange(24) // 6
    assert changes(values, groups)[:30]["p_value"].median() < 0.05
    assert changes(values, groups, **{term: plexes})[:30]["p_value"].fill_null(1).min() > 0.3


def test_paired_on_and_off_proteins_are_called(values):
    table = changes(values, GROUPS, pairs=[*"abcde"] * 2)
    assert called(table[:OFF]).all()
    assert set(table[:OFF]["bound"]) == {"at least"}


def test_dim_proteins_in_pairs_keep_the_error_rate():
    rng = np.random.default_rng(11)
    values = detected(rng, abundances(rng, 400, 3000), limit=22)
    table = changes(values, ["a", "b"] * 200, pairs=np.arange(400) // 2)
    dim = table.filter((pl.col("observed_first") + pl.col("observed_second")).is_between(2, 80))
    assert (dim["p_value"] < 0.05).mean() < 0.065


def test_repeated_injections_are_not_independent():
    rng = np.random.default_rng(6)
    values = np.repeat(abundances(rng, 6, 1500), 4, axis=1) + rng.normal(0, 0.1, (1500, 24))
    values, groups = detected(rng, values, 22, 0.1), ["a"] * 12 + ["b"] * 12
    holed = pl.Series(np.isnan(values).any(axis=1))
    alone, together = (
        changes(values, groups, pairs=pairs).filter(holed)["p_value"].drop_nulls()
        for pairs in (None, np.arange(24) // 4)
    )
    assert (together < 0.01).mean() < 0.02 < (alone < 0.01).mean()


def test_an_interaction_is_bounded_only_from_the_side_that_is_missing():
    rng = np.random.default_rng(7)
    values = detected(rng, abundances(rng, 16))
    cells = [
        (np.nan, 28, 28, 28),  # only a responds
        (np.nan, 25, 25, 32),  # a may lie as far below b as c lies below d
        (np.nan, np.nan, 28, 28),  # nothing is known of b - a
    ]
    values[:3] = np.repeat(cells, 4, axis=1) + rng.normal(0, 0.2, (3, 16))
    table = changes(values, np.repeat([*"abcd"], 4), contrasts="(d - c) - (b - a)")
    assert table["bound"][:3].to_list() == ["at most", None, None]
    assert table["p_value"][0] < 0.01
    assert table["p_value"][1:3].is_null().all()


def test_the_options_of_the_tests_apply(values):
    p_values = {
        name: changes(values, GROUPS, tests=tests)[:OFF]["p_value"].to_numpy()
        for name, tests in {
            "usual": {},
            "fold": {"min_fold": 4},
            "welch": {"test": "welch"},
            "weights": {"sample_weights": True},
        }.items()
    }
    assert (p_values["fold"] > p_values["usual"]).all()
    assert max(p_values["welch"].max(), p_values["weights"].max()) < 0.01
    assert (p_values["weights"] != p_values["usual"]).all()


def test_the_table_of_proteins_counts_values_and_finds_any_difference(values):
    groups = ["control"] * 5 + ["one"] * 2 + ["two"] * 3
    genes = sn.normalize(as_study(values), groups=groups, method="none").genes
    assert genes["observed_two"].to_list() == np.isfinite(values[:, 7:]).sum(axis=1).tolist()
    assert (genes["f_fdr"][:OFF] < 0.05).all()
    assert (genes["f_fdr"][OFF:] < 0.05).sum() <= 5


def test_proteins_are_known_by_their_ids_or_by_large_values_with_gaps(values):
    def assay(matrix):
        return sn.normalize(matrix, method="none", scale="log2").assay_name

    whole = np.nan_to_num(values, nan=17) - 12
    assert (assay(values), assay(as_study(whole))) == ("proteins", "proteins")
    assert (assay(values - 12), assay(whole)) == ("intensities", "intensities")
    assert sn.normalize(values - 12, method="none", assay="proteins").words.array == "run"
    with pytest.raises(sn.InputError, match="nothing to roll up"):
        sn.normalize(values, assay="peptides")


def test_zeros_give_what_blanks_give(values):
    linear = np.exp2(values - 20)  # so small that a zero could pass for a measurement
    blanks, zeros = (
        sn.normalize(as_study(matrix), groups=GROUPS, method="median")
        for matrix in (linear, np.nan_to_num(linear))
    )
    assert_frame_equal(sn.differential(zeros), sn.differential(blanks))
    placed = blanks.model.apply(as_study(np.nan_to_num(linear)))
    assert_allclose(placed, blanks.values)
    kept = sn.normalize(as_study(np.nan_to_num(linear)), method="median", zeros="values")
    assert np.isfinite(kept.values).all()


def test_peptides_roll_up_whichever_of_them_are_seen():
    rng = np.random.default_rng(8)
    proteins = abundances(rng, 8, 300) + 2
    peptides = np.repeat(proteins, 5, axis=0) + rng.normal(0, 2, (1500, 1))
    peptides = detected(rng, peptides + rng.normal(0, 0.05, peptides.shape))
    peptides[:5, :4] = np.nan
    study = replace(as_study(peptides), genes=np.repeat(accessions(300), 5).tolist())
    result = sn.normalize(study, groups=[*"aaaabbbb"], method="none")
    errors = result.values - proteins
    assert np.nanmedian(np.abs(np.diff(errors, axis=1))) < 0.06
    assert (result.words.gene, sn.differential(result)["bound"][0]) == ("protein", "at least")
    assert_allclose(result.model.apply(study), result.values)


def test_the_command_reports_on_proteins_and_runs(values, tmp_path):
    values = values.copy()
    values[300:, 9] = np.nan
    study = as_study(values)
    table = pl.DataFrame(np.exp2(values), list(study.samples)).fill_nan(None)
    table.insert_column(0, pl.Series("id", study.ids)).write_csv(tmp_path / "x.csv")
    pl.DataFrame({"sample": study.samples, "group": GROUPS}).write_csv(tmp_path / "s.csv")
    options = ("--samples", tmp_path / "s.csv", "--group", "group", "-o", tmp_path / "out")
    said = " ".join(invoke("run", tmp_path / "x.csv", *options).split())
    written = pl.read_csv(tmp_path / "out/differential.tsv", separator="\t")
    bounded = written.filter(pl.col("bound").is_not_null())
    assert f"{len(bounded)} proteins were seen on one side only" in said
    assert f"{written['p_value'].null_count()} could not be tested" in said
    assert "of their group from: run9" in said
    page = (tmp_path / "out/report.html").read_text()
    assert all(text in page for text in ("Missing values by run", "Missing values by level"))
    assert "edian normalization" in page


def test_compare_sets_steady_beside_the_median(values):
    comparison = sn.compare(as_study(values), groups=GROUPS, methods=["median"])
    assert comparison.usual == "median"
    assert not any(comparison.problems.values())


def test_the_plots_and_the_check_show_the_missing_values(values):
    values = detected(np.random.default_rng(9), values, np.repeat([22.5, 10], 5))
    result = sn.normalize(as_study(values), groups=GROUPS, method="none")
    [verdict] = (each for each in check_quality(result) if each.check == "missing_values")
    assert (verdict.status, verdict.message[:24]) == ("note", "The runs of control lack")
    bars = plots.missing_by_run(result).axes[0].collections[0].get_segments()
    shares = np.isnan(values[np.isfinite(values).any(axis=1)]).mean(axis=0)
    assert_allclose([bar[1, 1] for bar in bars], 100 * shares)
    for line in plots.missing_by_level(result).axes[0].lines:
        assert line.get_ydata()[0] > 40 > line.get_ydata()[-1]


def test_spiked_proteins_are_found_where_the_others_lack_them(shared_data):
    folder = shared_data / "spiked_proteins/lymph_nodes"
    study = sn.read(folder / "intensities.tsv.gz", samples=folder / "samples.tsv")
    spiked = (pl.read_csv(folder / "truth.tsv.gz", separator="\t")["class"] == "up").to_numpy()
    result = sn.normalize(study, groups="group", contrasts="r6:none")
    found = called(sn.differential(result))
    assert found[spiked].sum() >= 700
    assert (~spiked[found]).mean() <= 0.10
