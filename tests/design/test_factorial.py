import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import steadynorm as sn
from tests.support.command import invoke
from tests.support.designed_studies import FACTORS, INTERACTION, oracle_study, stored, study_from
from tests.support.plain_study import mentions, noise, unnormalized

EXACT = {"rtol": 1e-8, "atol": 1e-12}


def crossed(study=None, **options):
    options = {"groups": FACTORS, "pairs": False, "method": "none", **options}
    return sn.normalize(study or oracle_study(), **options)


def assert_matches(table, case):
    expected = stored("tests").filter(case=case).drop("case")
    assert_allclose(table.select(expected.columns)[: len(expected)], expected, **EXACT)


def names_of(result):
    return [contrast.name for contrast in result.design.contrasts]


def weights_of(levels, contrast):
    design = unnormalized(noise(5, 2 * len(levels)), levels * 2, contrasts=contrast).design
    return design.contrasts[0].weights.tolist()


def test_the_default_is_each_factor_within_the_other_and_then_the_interaction():
    result = crossed(batches=["site", "kit"])
    assert names_of(result) == [
        *("KO.none - WT.none", "KO.drug - WT.drug", "WT.drug - WT.none", "KO.drug - KO.none"),
        INTERACTION,
    ]
    table = sn.differential(result, sample_weights=False)
    assert_matches(table.filter(contrast=INTERACTION), "interaction")


@pytest.mark.parametrize(
    "contrast",
    ["(KO.none + KO.drug)/2 - (WT.none + WT.drug)/2", "KO - WT", "KO:wt", ("KO", "WT")],
)
def test_a_main_effect_matches_limma(contrast):
    result = crossed(batches=["site", "kit"], contrasts=[contrast])
    assert_matches(sn.differential(result, sample_weights=False), "average")


def test_a_least_fold_change_matches_treat():
    result = crossed(batches=["site", "kit"], contrasts=INTERACTION)
    assert_matches(sn.differential(result, min_fold=1.5, sample_weights=False), "treat")
    assert sn.differential(result, min_fold=1).equals(sn.differential(result))
    for wrong in (0.58, float("nan"), float("inf")):
        with pytest.raises(sn.InputError, match="factor of 1 or more"):
            sn.differential(result, min_fold=wrong)


def test_factors_can_be_given_as_columns_of_any_kind():
    sheet, values = stored("sheet").select(FACTORS), stored("full").to_numpy()
    lists = sheet.to_dict(as_series=False)
    for groups in (sheet, pd.DataFrame(lists), lists, list(lists.values())):
        assert names_of(unnormalized(values, groups)) == names_of(crossed())


def test_each_factor_takes_a_reference():
    for reference in (["KO", "drug"], "KO.drug"):
        assert names_of(crossed(reference=reference))[0] == "WT.drug - KO.drug"
    assert names_of(crossed(reference="KO"))[0] == "WT.none - KO.none"
    with pytest.raises(sn.InputError, match="both given as the reference"):
        crossed(reference=["KO", "WT"])
    with pytest.raises(sn.InputError, match=r"no group 'het'.*'KO\.drug'"):
        crossed(reference="het")


def test_an_empty_cell_leaves_the_contrasts_that_exist():
    result = unnormalized(noise(9, 6), [list("aaaabb"), list("xxyyxx")])
    assert names_of(result) == ["b.x - a.x", "a.y - a.x"]
    assert names_of(unnormalized(noise(9, 4), [list("aabb"), list("xxyy")])) == ["b.y - a.x"]
    for contrast in ("b.y - b.x", "b - a"):
        with pytest.raises(sn.InputError, match=r"no group 'b.*'a\.x', 'a\.y', 'b\.x'"):
            unnormalized(noise(9, 6), [list("aaaabb"), list("xxyyxx")], contrasts=contrast)


@pytest.mark.parametrize(
    ("levels", "contrast", "expected"),
    [
        (["a", "b", "c"], "2*c - (a + b)", [-1, -1, 2]),
        (["a", "b", "c"], "-a*0.5-b/2+c", [-0.5, -0.5, 1]),
        (["a", "b", "c"], "(c-b):(b\N{MINUS SIGN}a)", [1, -2, 1]),
        (["a", "b", "c"], "(a + 2*b)/(1 + 2) - C", [1 / 3, 2 / 3, -1]),
        (["0", "2", "10"], "(2 + 10)/2 - 0", [-1, 0.5, 0.5]),
        (["0", "2", "10"], "2 * `10` - `2` - `0`", [-1, -1, 2]),
        (["CD4+", "CD4-", "BCR/ABL"], "(CD4+ + CD4-)/2 - BCR/ABL", [0.5, 0.5, -1]),
        (["-dox", "+dox", "day 1 (am)"], "+dox + day 1 (am) - 2*-dox", [-2, 1, 1]),
        (["a", "b", "a-b"], "`a` - `b`", [1, -1, 0]),
        (["a", "b", "a-b"], "a-b - a", [-1, 0, 1]),
    ],
)
def test_contrasts_are_read_as_written(levels, contrast, expected):
    assert weights_of(levels, contrast) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("contrast", "message"),
    [
        ("a + b - c", "add up to 1"),
        ("a - e", "no group 'e'"),
        ("a - 3", "no group '3'"),
        ("(a - b", "not closed"),
        ("`a - b", "not closed"),
        ("a - b)", "unexpected"),
        ("a * b", "multiplies two groups"),
        ("(a - b)/0", "divides"),
        ("1e999*(a - b)", "too large"),
        ("a -", "lacks a group"),
        ("(a + b) - (b + a)", "with itself"),
        ("(" * 5000 + "a - b", "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_contrast_is_refused_with_the_groups(contrast, message):
    with pytest.raises(sn.InputError, match=f"{message}.*'a', 'b', 'c'"):
        weights_of(["a", "b", "c"], contrast)


@given(st.text("ab2 0.e+-*/():`", max_size=14))
def test_any_text_is_a_contrast_or_is_refused(text):
    try:
        weights = weights_of(["a", "b", "2"], [text])
    except sn.InputError:
        return
    assert sum(weights) == pytest.approx(0)
    assert any(weights)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["siMYC", "siCtrl"] * 2, "siCtrl"),
        (["WT_LPS", "WT_PBS"] * 2, "WT_PBS"),
        (["KO_PBS", "WT_LPS", "WT_PBS"] * 2, "WT_PBS"),
        (["Tumor", "Non-Tumor"] * 2, "Non-Tumor"),
        (["smoker", "nonsmoker"] * 2, "nonsmoker"),
        (["not normal", "normal"] * 2, "normal"),
        (["+dox", "-dox"] * 2, "-dox"),
        (["healthy pool", *["Liver Tumor", "Liver Non-Tumor"] * 2], "Liver Non-Tumor"),
        (["lone", "a", "a", "b", "b"], "a"),
        (["treated", "treated", "control"], "control"),
    ],
)
def test_the_guessed_reference(labels, expected):
    design = unnormalized(noise(5, len(labels)), labels).design
    assert design.levels[design.reference] == expected


def test_a_name_that_all_levels_share_suggests_no_control():
    assert mentions(unnormalized(noise(5, 4), ["WT_a", "WT_b"] * 2), "because it comes first")


def test_the_notes_say_how_each_covariate_was_taken():
    covariates = {"p": [1, 2, 3, 4] * 2, "age": [31, 45, 52, 38, 60, 29, 41, 57]}
    result = unnormalized(
        noise(9, 8), list("aaaabbbb"), covariates=covariates | {"s": list("mf" * 4)}
    )
    assert mentions(result, "'p' holds numbers, and was fitted as a slope. If they only name")
    assert "The covariate 'age' holds numbers, and was fitted as a slope." in result.notes
    assert mentions(result, "'s' was taken as 2 categories")


def test_the_adjusted_matrix_loses_the_batches_and_nothing_else():
    rng = np.random.default_rng(0)
    groups, site, kit = np.repeat([0, 1], 6), np.array([0] * 5 + [1] * 6 + [0]), np.arange(12) % 3
    clean = rng.normal(8, 1, (30, 2))[:, groups]
    effects = [rng.normal(0, 1, (30, count)) for count in (2, 3)]
    effects = [each - each.mean(axis=1, keepdims=True) for each in effects]
    values = clean + effects[0][:, site] + effects[1][:, kit]
    values[0, 3], values[1, kit == 0] = np.nan, np.nan
    result = unnormalized(values, groups, batches=[site, kit])
    assert_allclose(result.adjusted[2:], clean[2:], atol=1e-4)
    assert_allclose(result.adjusted[0], np.where(np.arange(12) == 3, np.nan, clean[0]), atol=1e-4)
    assert np.nanstd(result.adjusted[1] - clean[1]) < 1e-4
    assert_allclose(result.genes["mean_1"], np.nanmean(values[:, 6:], axis=1))
    assert unnormalized(values, groups).adjusted is None


def test_a_batch_that_whole_pairs_lie_in_is_removed_too():
    values = np.array([[5.0, 6] * 4]) + np.repeat([1, -1], 4)
    options = {"pairs": np.repeat(range(4), 2), "batches": np.repeat([1, 2], 4)}
    result = unnormalized(values + np.arange(3)[:, None], list("ab" * 4), **options)
    assert_allclose(result.adjusted[0], [5, 6] * 4, atol=1e-4)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values, sheet = stored("full"), stored("sheet")
    values.with_row_index("id").with_columns(id="g" + pl.col("id").cast(str)).write_csv("x.csv")
    sheet = sheet.with_columns(sample=pl.Series(values.columns), age=np.arange(15) ** 2 % 11)
    sheet.with_columns(pl.col("drug").replace({"none": "-dox", "drug": "+dox"})).write_csv("s.csv")
    return ["run", "x.csv", "--samples", "s.csv", "-o", "out", "--method", "median"]


def test_one_command_gives_it_all_and_the_methods_name_every_term(run, tmp_path):
    design = ["--group", "genotype", "--group", "drug", "--pair", "animal", "--batch", "site"]
    options = ["--covariate", "kit", "--covariate", "age", "--exclude", "V1", "--min-fold", "1.2"]
    printed = invoke(*run, *design, *options, "--sample-weights", "--scale", "log2")
    assert "(KO.+dox - KO.-dox) - (WT.+dox - WT.-dox): " in printed
    assert "beyond 1.2-fold" in printed
    assert pl.read_csv("out/adjusted.tsv", separator="\t").shape == (200, 15)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    for words in (
        *("excluded V1", "scale = log2", "genotype crossed with drug", "site (2 batches)"),
        *("kit (3 categories)", "age (a linear slope)", "animal, 8 subjects", "1.2-fold"),
        "weighted by their empirical quality",
    ):
        assert words in page.partition("Data were processed")[2]


def test_a_level_may_start_with_a_minus(run):
    assert "-dox - +dox: " in invoke(
        *run, "--group", "drug", "--contrast", "-dox:+dox", "--no-report"
    )


@pytest.mark.parametrize(
    "twice",
    [
        ["--method", "quantile"],
        ["--pair", "animal", "--pair", "kit"],
        ["--trend", "--no-trend"],
        ["--option", "span=1", "--option", "span=2"],
    ],
)
def test_a_second_value_is_refused(run, tmp_path, twice):
    printed = invoke(*run, "--group", "drug", *twice, status=2)
    assert "takes one value" in printed or "two values" in printed
    assert not (tmp_path / "out").exists()


def test_control_rows_are_tested_but_not_counted():
    values = noise(60, 8)
    values[:10, 4:] += 9
    ids = [f"AFFX-{row}" if row < 4 else f"g{row}" for row in range(60)]
    result = sn.normalize(study_from(values, ids), groups=list("aaaabbbb"), method="none")
    table = sn.differential(result)
    assert table["control_probe"].to_list() == [1] * 4 + [0] * 56
    assert (table["fdr"][:10] < 0.001).all()
    up = table.filter(pl.col("fdr") < 0.05, pl.col("log2_fold_change") > 0)
    assert result.contrasts["up"][0] == len(up) - 4


@pytest.mark.parametrize(
    ("data", "sheet", "factors"),
    [
        ("estrogen/log2.tsv", "estrogen/samples.tsv", ["ES", "TIME"]),
        ("tool_outputs/star", "tool_outputs/star_samples.tsv", ["genotype", "diff"]),
    ],
)
def test_real_factorial_studies_give_their_interaction(shared_data, data, sheet, factors):
    result = sn.normalize(sn.read(shared_data / data, samples=shared_data / sheet), groups=factors)
    *simple, both = (each.log2_fold_change for each in result.analysis.changes)
    assert_allclose(both, simple[1] - simple[0], atol=1e-9)
    steady = result.data.steady > 0.5
    assert max(abs(np.median(change[steady])) for change in (*simple, both)) < 0.1
