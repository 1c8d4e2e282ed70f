import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import steadynorm as sn
from steadynorm.io.gene_lists import read_ids
from tests.support.table_files import (
    ACCESSIONS,
    GROUPS,
    IDS,
    SAMPLES,
    VALUES,
    delimited,
    platform_soft,
    save,
    sheet_rows,
    table_rows,
    workbook,
)

HEADER, *ROWS = SHEET = sheet_rows()
SAVED = {
    "shuffled": [HEADER, *ROWS[4:], *ROWS[:4][::-1]],
    "ids last": [row[::-1] for row in SHEET],
    "semicolons and CRLF": delimited(SHEET, ";", "\r\n"),
    "UTF-16": delimited(SHEET).encode("utf-16"),
    "title": [["Liver study"], [], *SHEET],
    "details above": [["Exported", "2024-01-01"], ["By", "lab"], *SHEET],
    "commented header": [["#sample", "group"], *ROWS],
    "R's short header": [["group"], *ROWS],
    "pandas' blank corner": [["", "group"], *ROWS],
    "spaces and empty rows": [HEADER, *([f" {a} ", f"{b} "] for a, b in ROWS), ["", ""], []],
    "notes on some rows": [[*HEADER, "notes"], [*ROWS[0], "redo"], *ROWS[1:]],
    "xlsx": workbook(notes=[["About"], ["this"]], samples=SHEET),
}


@pytest.fixture
def table(tmp_path):
    return save(tmp_path, table_rows())


@pytest.mark.parametrize("way", SAVED)
def test_however_a_sheet_is_saved_each_array_gets_its_row(tmp_path, table, way):
    study = sn.read(table, samples=save(tmp_path, SAVED[way], "sheet"))
    assert (study.samples, study.sheet["group"]) == (SAMPLES, GROUPS)


def test_the_order_of_the_sheet_is_remembered(tmp_path, table):
    study = sn.read(table, samples=save(tmp_path, SAVED["shuffled"], "sheet"), exclude="ctl_1")
    assert [study.samples[at] for at in study.sheet_order][:3] == ["tum_2", "tum_3", "tum_1"]


def test_sheets_as_frames_and_parquet(tmp_path, table):
    columns = {"sample": SAMPLES[::-1], "pair": [3, 2, 1, 3, 2, None]}
    pl.DataFrame(columns).write_parquet(tmp_path / "sheet")
    indexed = pd.DataFrame(columns).set_index("sample")
    for sheet in (columns, pl.DataFrame(columns), indexed, tmp_path / "sheet"):
        assert sn.read(table, samples=sheet).sheet["pair"] == [None, *"23123"]


def test_one_workbook_holds_both_data_and_sheet(tmp_path):
    path = save(tmp_path, workbook(samples=SHEET, data=table_rows()))
    study = sn.read(path, samples=path)
    assert (study.ids, study.sheet["group"]) == (IDS, GROUPS)


@pytest.mark.parametrize(
    ("in_data", "in_sheet"),
    [
        ("GSM10{}_x.CEL.gz", "GSM10{}"),
        ("GSM10{}", "GSM10{}_liver.CEL"),
        ("/runs/7/s{}.sorted.counts", "s{}"),
        ("0100{}", "100{}"),
        ("X{}.a", "{}-a"),
        ("S{}", "s{}"),
    ],
)
def test_names_that_programs_respell_still_match(tmp_path, in_data, in_sheet):
    table = save(tmp_path, table_rows(samples=[in_data.format(n) for n in range(6)]))
    header, *rows = sheet_rows([in_sheet.format(n) for n in range(6)])
    study = sn.read(table, samples=save(tmp_path, [header, *rows[::-1]], "sheet"))
    assert study.sheet["group"] == GROUPS
    assert any("another spelling" in note for note in study.notes)


@pytest.mark.parametrize("twin", ["GSM101_b", "GSM1011"])
def test_an_accession_matches_only_when_it_is_unique_and_whole(tmp_path, twin):
    table = save(tmp_path, table_rows(samples=["GSM101_a", twin, *ACCESSIONS[2:]]))
    with pytest.raises(sn.InputError, match=f"no row for .*{twin}"):
        sn.read(table, samples=save(tmp_path, sheet_rows(ACCESSIONS), "sheet"))


def test_the_file_column_joins_when_the_names_do_not(tmp_path):
    table = save(tmp_path, table_rows(samples=[f"scan{n}" for n in range(6)]))
    sheet = {"sample": SAMPLES, "group": GROUPS[::-1], "file": [f"scan{n}.CEL" for n in "543210"]}
    assert sn.read(table, samples=sheet).sheet["group"] == GROUPS


def test_unmatched_ids_are_listed_from_both_sides_with_near_matches(tmp_path, table):
    sheet = save(tmp_path, sheet_rows(["ctrl_1", *SAMPLES[1:]]), "sheet")
    with pytest.raises(sn.InputError, match=r"'ctl_1'.*'ctrl_1'.*Near.*'ctl_1' and 'ctrl_1'"):
        sn.read(table, samples=sheet)


def test_a_sheet_is_never_joined_by_position(table):
    with pytest.raises(sn.InputError, match="no row for"):
        sn.read(table, samples={"group": GROUPS})


def test_a_sample_listed_twice_is_refused(tmp_path, table):
    with pytest.raises(sn.InputError, match="more than one row for 'ctl_1'"):
        sn.read(table, samples=save(tmp_path, [*SHEET, ["ctl_1", "tumour"]], "sheet"))


def test_spare_rows_are_reported(tmp_path, table):
    study = sn.read(table, samples=save(tmp_path, [*SHEET, ["tum_4", "tumour"]], "sheet"))
    assert any(f"number {len(SHEET)}." in note and "tum_4" not in note for note in study.notes)


def test_a_transposed_table_is_recognised_from_the_sheet(tmp_path):
    genes = ["GC", "1-Mar", "1-Mar", *IDS[3:]]
    table = save(tmp_path, table_rows(SAMPLES, genes, VALUES.T, corner="sample"))
    study = sn.read(table, samples=save(tmp_path, SHEET, "sheet"))
    assert (study.ids, study.samples, study.sheet["group"]) == (genes, SAMPLES, GROUPS)
    assert_array_equal(study.values, VALUES)


def test_an_excluded_sample_needs_no_row(tmp_path, table):
    study = sn.read(table, samples=save(tmp_path, SHEET[:-1], "sheet"), exclude=["tum_3", "ctl_1"])
    assert (study.samples, study.sheet["group"]) == (SAMPLES[1:5], GROUPS[1:5])
    assert_array_equal(study.values, VALUES[:, 1:5])


@pytest.mark.parametrize(
    ("names", "message"), [(["tum_9"], "no sample 'tum_9'"), (SAMPLES, "Every")]
)
def test_wrong_exclusions_are_refused(table, names, message):
    with pytest.raises(sn.InputError, match=message):
        sn.read(table, exclude=names)


@pytest.mark.parametrize(
    "labels", ["0 0 0 1 1 1", "normal normal normal\ntumour tumour tumour", "a a a b b b"]
)
def test_cls(tmp_path, table, labels):
    cls = save(tmp_path, f"6 2 1\r\n# normal tumour\r\n{labels}\r\n", "classes")
    assert sn.read(table, samples=cls, exclude="ctl_2").sheet["class"] == GROUPS[1:]


def test_numeric_cls(tmp_path, table):
    cls = save(tmp_path, "#numeric\n#dose\n1 2 3 4 5 6\n", "classes")
    assert sn.read(table, samples=cls).sheet["dose"] == list("123456")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("6 2 1\n# a b\n0 0 1 1\n", "announces 6"),
        ("4 2 1\n# a b\n0 0 1 1\n", "labels 4 samples"),
        ("6 2 1\n# a b\n1 1 1 0 0 0\n", "programs differ"),
    ],
)
def test_a_wrong_or_ambiguous_cls_is_refused(tmp_path, table, text, message):
    with pytest.raises(sn.InputError, match=message):
        sn.read(table, samples=save(tmp_path, text, "classes"))


def test_sdrf(tmp_path, table):
    header = ["Source Name", "Characteristics[sex]", "Protocol REF", "Characteristics [disease]"]
    header += ["Protocol REF", "Array Data File", "Factor Value [disease]"]
    rows = [["donor", "F", "P-1", "any", "P-2", f"{name}.CEL", group] for name, group in ROWS]
    sheet = sn.read(table, samples=save(tmp_path, [header, *rows[::-1]], "sdrf")).sheet
    assert (sheet["disease"], sheet["sex"]) == (GROUPS, ["F"] * 6)
    assert not any("Protocol" in name for name in sheet)


@pytest.mark.parametrize(
    "content",
    [
        "NA\n007\ng 3\n",
        "\ufeffid\r\nNA\r\n\r\n 007 \r\ng 3",
        "My controls, 2024\n\n# spikes\nNA\n007\ng 3\nNA\n",
        "NA, 007, g 3\n",
        '"","x"\n"1","NA"\n"2","007"\n"3","g 3"\n',
        "level;gene id\n1;NA\n2;007\n3;g 3\n",
        workbook(controls=[["Gene"], ["NA"], ["007"], ["g 3"]]),
    ],
    ids=range(7),
)
def test_lists_of_ids(tmp_path, content):
    assert read_ids(save(tmp_path, content)) == ["NA", "007", "g 3"]


def test_an_empty_list_of_ids_is_refused(tmp_path):
    with pytest.raises(sn.InputError, match="no ids"):
        read_ids(save(tmp_path, "id\n"))


@pytest.mark.parametrize("header", [[["probe", "gene"]], [["ID", "Symbol"]], []])
def test_a_probe_map_is_joined_by_id(tmp_path, table, header):
    rows = [[probe, f"G{n // 4}"] for n, probe in enumerate(IDS)][:0:-1]
    study = sn.read(table, probe_map=save(tmp_path, [*header, *rows], "map"))
    assert (study.ids, study.genes) == (IDS[1:], ["G0"] * 3 + ["G1"] * 4 + ["G2"] * 4)
    assert_array_equal(study.values, VALUES[1:])
    assert any("'g0_at'" in note for note in study.notes)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"probe": ["g0_at", "g0_at"], "gene": ["A", "B"]}, "both 'A' and 'B'"),
        ({"probe": ["x"], "gene": ["A"]}, "no gene for"),
        ({"probe": IDS}, "No column is named 'gene'"),
    ],
)
def test_a_wrong_probe_map_is_refused(table, columns, message):
    with pytest.raises(sn.InputError, match=message):
        sn.read(table, probe_map=columns)


@pytest.mark.parametrize(
    "content",
    [
        "SYMBOL,PROBEID\nHBA1,g1_at\nHBA2,g1_at\nTP53,g0_at\n",
        '#%chip_type=X\n"Probe Set ID","Gene Symbol"\n"g0_at","TP53"\n"g1_at","HBA1 /// HBA2"\n'
        '"g3_at","---"\n',
        "#ID = probe\n#gene_assignment = genes\nID\tgene_assignment\ng0_at\tNM_1 // TP53 // p53\n"
        "g1_at\tNM_2 // HBA1 // a /// NM_3 // HBA1 // a /// NM_4 // HBA2 // b\n",
        platform_soft(),
    ],
    ids=["Bioconductor", "NetAffx", "gene arrays", "GEO platform"],
)
def test_annotation_gives_symbols(tmp_path, table, content):
    symbols = sn.read(table, annotation=save(tmp_path, content, "notes")).annotation["symbol"]
    assert [symbols[at] for at in (0, 1, 3)] == ["TP53", "HBA1 /// HBA2", None]


def test_annotation_of_other_ids_is_refused(table):
    with pytest.raises(sn.InputError, match="No column has the data's ids"):
        sn.read(table, annotation={"id": ["x"], "symbol": ["A"]})


def test_tables_are_joined_by_id(tmp_path):
    left = save(tmp_path, table_rows(IDS, SAMPLES[:3], VALUES[:, :3]), "a")
    right = save(tmp_path, table_rows(IDS[:0:-1], SAMPLES[3:], VALUES[:0:-1, 3:]), "b")
    study, expected = sn.read([left, right]), VALUES.copy()
    expected[0, 3:] = np.nan
    assert (study.ids, study.samples, study.sheet["file"]) == (IDS, SAMPLES, list("aaabbb"))
    assert_array_equal(study.values, expected)


def test_repeated_ids_are_joined_by_their_annotation_or_refused(tmp_path):
    rows = [["A", "NM_1", 1.5], ["A", "NM_2", 2.5], ["B", "NM_3", 3.5]]
    paths = [
        save(tmp_path, [["gene", "transcript", name], *part], name)
        for name, part in (("a", rows), ("b", [rows[1], rows[0], rows[2]]))
    ]
    assert sn.read(paths).values.tolist() == [[1.5, 1.5], [2.5, 2.5], [3.5, 3.5]]
    save(tmp_path, [["gene", "b"], ["B", 1.5], ["A", 1.5], ["A", 2.5]], "b")
    with pytest.raises(sn.InputError, match="'A' is repeated"):
        sn.read(paths)


def test_tables_of_different_platforms_are_refused(tmp_path, table):
    other = save(tmp_path, table_rows([f"p{n}" for n in range(12)], list("abcdef")), "other")
    with pytest.raises(sn.InputError, match="Only 0 of its 12 ids"):
        sn.read([table, other])
