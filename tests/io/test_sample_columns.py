"""Which columns are samples, and which rows are genes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import steadynorm as sn
from tests.support.command import invoke
from tests.support.table_files import delimited, gct, save, table_rows

RNG = np.random.default_rng(0)
IDS = [f"G{n:04}" for n in range(300)]
NAMES = ["wt1", "wt2", "wt3", "ko1", "ko2", "ko3"]
LOGS = (RNG.normal(8, 2, (300, 1)) + RNG.normal(0, 0.3, (300, 6))).round(3)
SIGNALS, COUNTS = (2**LOGS).round(2), RNG.poisson(2**LOGS)
SHARES = RNG.uniform(size=(300, 6)).round(4)


def named(pattern, values):
    return {pattern.format(name): column for name, column in zip(NAMES, values.T, strict=True)}


def table(folder, columns, separator="\t"):
    rows = [["id", *columns], *zip(IDS, *columns.values(), strict=True)]
    return save(folder, delimited(rows, separator))


OTHERS = {
    "another quantity": named("{}_fpkm", SIGNALS / 3),
    "whole numbers under an unknown name": named("{}_a", COUNTS),
    "p-values, misspelt": named("{}_ptal", SHARES),
    "means of groups": {"mean_wt": SIGNALS[:, :3].mean(axis=1)},
    "bead numbers": named("{}_nb", RNG.poisson(30, (300, 6))),
    "a fact with an unknown name": {"pI": RNG.uniform(4, 11, 300).round(2)},
    "lists among numbers": {"charges": ["2", "3", "2;3"] * 100},
}


@pytest.mark.parametrize("kind", OTHERS)
@pytest.mark.parametrize("listed", ["{}_sig", "{}"])
def test_a_sheet_chooses_the_columns_and_the_others_are_listed(tmp_path, kind, listed):
    path = table(tmp_path, named(listed, SIGNALS) | OTHERS[kind])
    study = sn.read(path, samples={"sample": [listed.format(name) for name in NAMES]})
    assert_array_equal(study.values, SIGNALS)
    assert any("set aside" in note and next(iter(OTHERS[kind])) in note for note in study.notes)


@pytest.mark.parametrize(
    ("name", "values"),
    [("ko4", SIGNALS[:, 0]), ("ko4", SHARES[:, 0]), ("pool", SIGNALS[:, 0] * 0.3)],
)
def test_a_column_like_the_listed_ones_needs_a_row(tmp_path, name, values):
    path = table(tmp_path, named("{}", SIGNALS) | {name: values})
    with pytest.raises(sn.InputError, match=f"no row for .*'{name}'"):
        sn.read(path, samples={"sample": NAMES})


@pytest.mark.parametrize("sheet", [None, {"sample": NAMES}])
def test_two_quantities_ask_for_a_pattern_that_then_works(tmp_path, sheet):
    path = table(tmp_path, named("{}_count", COUNTS) | named("{}_fpkm", SIGNALS / 9))
    with pytest.raises(sn.InputError, match=r"more than one kind.*--columns '\*_count'"):
        sn.read(path, samples=sheet)
    assert_array_equal(sn.read(path, samples=sheet, columns="*_count").values, COUNTS)


def test_columns_that_go_with_each_sample_need_no_sheet(tmp_path):
    columns = {}
    for at, name in enumerate(NAMES):
        columns[name] = SIGNALS[:, at]
        columns[f"{name}.NBEADS"] = RNG.poisson(30, 300)
        columns[f"{name}.BEAD_STDERR"] = SIGNALS[:, at] / 20
        columns[f"{name}.Detection Pval"] = SHARES[:, at]
    study = sn.read(table(tmp_path, columns), exclude="wt1")
    assert study.samples == NAMES[1:]
    assert_array_equal(study.detection, SHARES[:, 1:])


@pytest.mark.parametrize("others", [named("{}_SD", SIGNALS / 11), named("{}_lg", LOGS)])
def test_a_samples_name_with_a_suffix_and_another_size_is_set_aside(tmp_path, others):
    assert sn.read(table(tmp_path, named("{}", SIGNALS) | others)).samples == NAMES


def test_columns_of_far_other_sizes_are_not_all_samples(tmp_path):
    path = table(tmp_path, named("Area {}", COUNTS * 1000) | named("Hits {}", np.rint(LOGS)))
    with pytest.raises(sn.InputError, match=r"--columns 'Area \*'"):
        sn.read(path)


def test_many_quantities_do_not_pass_for_the_genes_of_a_transposed_table(tmp_path):
    columns = {}
    for copy in "ab":
        columns |= named(f"{copy}{{}}", SIGNALS * 1000) | named(f"{copy}{{}}.p", SHARES)
        columns |= named(f"{copy}{{}}.n", RNG.poisson(30, (300, 6)))
    assert sn.read(table(tmp_path, columns)).values.shape == (300, 12)


def test_crossed_names_of_real_samples_are_all_samples(tmp_path):
    names = ["liver", "liver_dox", "brain", "brain_dox", "lung", "lung_dox"]
    depths = np.array([1, 0.2, 1, 0.2, 1, 0.2])
    path = table(tmp_path, dict(zip(names, RNG.poisson(2**LOGS * depths).T, strict=True)))
    assert sn.read(path).samples == names


def test_a_table_of_statistics_has_no_samples(tmp_path):
    t = RNG.normal(size=300)
    columns = {"logFC": t / 3, "AveExpr": LOGS[:, 0], "t": t, "P.Value": SHARES[:, 0]}
    with pytest.raises(sn.InputError, match="results of a test"):
        sn.read(table(tmp_path, columns | {"adj.P.Val": SHARES[:, 1], "B": t**2 - 5}))
    with pytest.raises(sn.InputError, match="results of a test"):
        sn.read(table(tmp_path, {"effect": LOGS[:, 0] - 8, "z": t, "p": SHARES[:, 0]}))


def test_the_pattern_reaches_the_command_other_formats_and_frames(tmp_path):
    columns = named("{} Intensity", SIGNALS) | named("{} Count", COUNTS)
    assert "6: 'wt1 Intensity'" in invoke("inspect", table(tmp_path, columns), "--columns", "*ity")
    assert sn.read(save(tmp_path, gct()), columns=["*_1", "*_2"]).values.shape[1] == 4
    with pytest.raises(sn.InputError, match=r"named like 'x\*'.*'ctl_1'"):
        sn.read(save(tmp_path, gct()), columns="x*")
    for frame in (pd.DataFrame, pl.DataFrame):
        result = sn.normalize(frame({"id": IDS} | columns), columns="* Intensity", method="none")
        assert list(result.values.columns) == ["id", *named("{} Intensity", SIGNALS)]


@pytest.mark.parametrize(
    "above",
    [
        [["RIN", 8.1, 7.9, 9.2, 6.5, 6.1, 6.6], [], ["Sex", *"MFMFMF"]],
        [["Cold ischemia", 31, 45, 38, 42, 33, 41]],
        [["probe", *["VALUE"] * 6]],
    ],
)
def test_facts_and_second_headers_are_not_genes(tmp_path, above):
    header, *rows = table_rows(IDS, NAMES, LOGS)
    study = sn.read(save(tmp_path, [header, *above, *rows, ["Age", *range(40, 46)]]))
    assert study.ids == IDS
    assert list(study.sheet) == [row[0] for row in above if row]


@pytest.mark.parametrize("values", [LOGS, COUNTS])
def test_a_transgene_above_numbered_ids_is_a_gene(tmp_path, values):
    ids = ["EGFP", *IDS[1:]]
    assert sn.read(save(tmp_path, table_rows(ids, NAMES, values))).ids == ids


@pytest.mark.parametrize("values", [LOGS, COUNTS])
def test_the_values_show_which_way_a_table_lies(tmp_path, values):
    study = sn.read(save(tmp_path, table_rows(NAMES, IDS, values.T, corner="")))
    assert (study.ids, study.samples) == (IDS, NAMES)
    with pytest.raises(sn.InputError, match="Transpose it"):
        sn.normalize(pd.DataFrame(values.T, NAMES, IDS))
    panel = np.tile(values[:10], 10) + RNG.integers(0, 2, 60)
    names = [f"s{n}" for n in range(60)]
    assert sn.read(save(tmp_path, table_rows(IDS[:10], names, panel))).samples == names


@pytest.mark.parametrize("heading", ["Geneid", "gene"])
def test_a_filtered_frames_row_numbers_are_not_ids(tmp_path, heading):
    frame = pl.DataFrame({heading: IDS} | named("{}", COUNTS))
    frame.with_columns(__index_level_0__=np.arange(300) * 3 + 5).write_parquet(tmp_path / "t")
    study = sn.read(tmp_path / "t")
    assert (study.ids, study.samples) == (IDS, NAMES)


def test_entrez_ids_beside_symbols_are_not_row_numbers(tmp_path):
    entrez = [str(1 + 997 * n) for n in range(300)]
    rows = [["", "symbol", *NAMES], *zip(entrez, IDS, *LOGS.T, strict=True)]
    assert sn.read(save(tmp_path, rows)).ids == entrez
