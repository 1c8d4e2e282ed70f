"""Names of samples and ids of genes that differ by a convention, or by their encoding."""

import numpy as np
import pytest

import steadynorm as sn
from tests.support.table_files import (
    GROUPS,
    SAMPLES,
    delimited,
    save,
    series_matrix,
    sheet_rows,
    table_rows,
)

BARE = [f"ENSG{n:011}" for n in range(200)]
VERSIONED = [f"{name}.{n % 12 + 1}" for n, name in enumerate(BARE)]
RNG = np.random.default_rng(0)
LOGS = (RNG.normal(8, 2, (200, 1)) + RNG.normal(0, 0.3, (200, 6))).round(3)
BARCODES = [f"TCGA-A1-000{n}-{kind}A-11R-A00Z-07" for kind in ("11", "01") for n in range(3)]


@pytest.mark.parametrize(("ours", "theirs"), [(VERSIONED, BARE), (BARE, VERSIONED)])
def test_ensembl_versions_match_everywhere(tmp_path, ours, theirs):
    path = save(tmp_path, table_rows(ours, values=LOGS))
    symbols = [f"S{n}" for n in range(200)]
    study = sn.read(path, annotation={"gene_id": theirs, "symbol": symbols})
    assert study.annotation["symbol"] == symbols

    result = sn.normalize(study, controls=theirs[:50], method="control-median")
    assert result.data.controls.sum() == 50
    assert any("but for a version" in note for note in result.notes)

    other = save(tmp_path, table_rows(theirs, list("abcdef"), LOGS), "other.tsv")
    assert sn.read([path, other]).values.shape == (200, 12)
    np.testing.assert_allclose(result.model.apply(sn.read(other)), result.values, atol=1e-6)

    sets = save(tmp_path, [["first", "na", *theirs[:30]]], "sets.gmt")
    raised = LOGS + 3 * np.outer(np.arange(200) < 30, np.arange(6) > 2)
    path = save(tmp_path, table_rows(ours, values=raised))
    sn.run(path, tmp_path / "out", groups=GROUPS, method="median", gene_sets=sets, report=False)
    assert "first" in (tmp_path / "out" / "enrichment.tsv").read_text()


def test_two_versions_of_one_id_match_neither(tmp_path):
    path = save(tmp_path, table_rows([f"{BARE[1]}.9", *VERSIONED[1:]], values=LOGS))
    study = sn.read(path, annotation={"gene_id": BARE, "symbol": BARE})
    assert study.annotation["symbol"][:3] == [None, None, BARE[2]]


@pytest.mark.parametrize(
    ("columns", "listed"),
    [
        (BARCODES, [code[:15] for code in BARCODES]),
        ([code[:16].replace("-", ".") for code in BARCODES], BARCODES),
        ([f"{name}_L001_counts" for name in SAMPLES], SAMPLES),
        (SAMPLES, [f"run7_{name}" for name in SAMPLES]),
        ([f"'={name}" for name in SAMPLES], [f"={name}" for name in SAMPLES]),
    ],
)
def test_samples_match_by_a_convention(tmp_path, columns, listed):
    header, *rows = sheet_rows(listed)
    sheet = save(tmp_path, [header, *rows[::-1]], "sheet")
    study = sn.read(save(tmp_path, table_rows(samples=columns)), samples=sheet)
    assert study.sheet["group"] == GROUPS


@pytest.mark.parametrize(
    ("columns", "listed"),
    [
        (BARCODES[:3], BARCODES[3:]),
        (BARCODES, [code[:12] for code in BARCODES[:3]]),
        (["P1_T", "P2_T", "P3_T"], ["P1_N", "P2_N", "P3_N"]),
        (["treated1", "treated2"], ["untreated1", "untreated2"]),
        (["tumour_1", "tumour_2"], ["normal_1", "normal_2"]),
        (["Sample_1", "Sample_2"], ["1", "2"]),
    ],
)
def test_a_tumour_is_neither_matched_nor_suggested_for_its_normal(tmp_path, columns, listed):
    path = save(tmp_path, table_rows(BARE, columns, LOGS[:, : len(columns)]))
    with pytest.raises(sn.InputError, match="no row for") as caught:
        sn.read(
            path,
            samples={"sample": listed, "patient": [n[: -2 if "_" in n else 12] for n in listed]},
        )
    assert "Near" not in str(caught.value)


def test_geo_descriptions_name_the_columns_of_a_raw_table(tmp_path):
    names = [f"SAMPLE {n}" for n in range(6, 0, -1)]
    tissues = ["!Sample_characteristics_ch1", *(f"tissue: {group}" for group in GROUPS)]
    lines = ["!Sample_description", *["total RNA"] * 6], ["!Sample_description", *names], tissues
    sheet = save(tmp_path, series_matrix(*lines), "series")
    study = sn.read(save(tmp_path, table_rows(samples=names[::-1])), samples=sheet)
    assert study.sheet["tissue"] == GROUPS[::-1]


def test_a_sheet_may_have_its_samples_across_the_top(tmp_path):
    sheet = save(tmp_path, [["design", *SAMPLES[::-1]], ["group", *GROUPS[::-1]]], "sheet")
    assert sn.read(save(tmp_path, table_rows()), samples=sheet).sheet["group"] == GROUPS


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", ["контроль", "опухоль"]),
        ("gbk", ["对照组", "处理组"]),
        ("shift_jis", ["コントロール", "処理"]),
        ("cp1252", ["5 µM", "37°C"]),
    ],
)
def test_other_scripts_are_read_and_the_encoding_is_noted(tmp_path, encoding, labels):
    groups = [label for label in labels for _ in range(3)]
    text = delimited([["sample", "group"], *zip(SAMPLES, groups, strict=True)], ",")
    sheet = save(tmp_path, text.encode(encoding), "sheet")
    study = sn.read(save(tmp_path, table_rows()), samples=sheet)
    assert study.sheet["group"] == groups
    assert any("was read in the encoding" in note for note in study.notes)


def test_ids_that_a_spreadsheet_made_into_numbers_are_listed(tmp_path):
    ids = ["44075", "2.31E+19", *BARE[2:]]
    assert "'44075', '2.31E+19'" in sn.read(save(tmp_path, table_rows(ids, values=LOGS))).notes[0]
    entrez = [str(44000 + n) for n in range(200)]
    assert not sn.read(save(tmp_path, table_rows(entrez, values=LOGS))).notes


def test_a_series_without_values_names_its_other_files(tmp_path):
    link = ["!Series_supplementary_file", "ftp://example.invalid/a/GSE1_counts.txt.gz"]
    with pytest.raises(sn.InputError, match=r"offers 'GSE1_counts\.txt\.gz'\."):
        sn.read(save(tmp_path, series_matrix(link, rows=1)))


def test_a_probe_map_may_lack_a_header_and_the_versions(tmp_path):
    ids = [f"ENST{n:011}.2|ENSG1.1|x|" for n in range(200)]
    rows = [[f"ENST{n:011}", f"g{n // 2}", "x"] for n in range(200)]
    study = sn.read(
        save(tmp_path, table_rows(ids, values=LOGS)), probe_map=save(tmp_path, rows, "m")
    )
    assert study.genes == [row[1] for row in rows]
