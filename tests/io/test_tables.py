import csv
import datetime
import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import steadynorm as sn
from steadynorm.io.tabular import text_grid
from steadynorm.io.tabular.source import text_source
from tests.support.table_files import (
    IDS,
    SAMPLES,
    VALUES,
    delimited,
    save,
    sheet_rows,
    table_rows,
    workbook,
)

ROWS = table_rows()
TEXT = delimited(ROWS)
BLANK = [""] * 7


def commas(rows):
    return [[str(cell).replace(".", ",") for cell in row] for row in rows]


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


FRAME = pl.DataFrame(ROWS[1:], schema=ROWS[0], orient="row")
SAVED = {
    "tabs": TEXT,
    "commas": delimited(ROWS, ","),
    "semicolons": delimited(ROWS, ";"),
    "spaces after commas": delimited(quoted(ROWS), ", "),
    "aligned with spaces": delimited([[f"{cell:<9}" for cell in row] for row in ROWS], " "),
    "decimal commas": delimited(commas(ROWS), ";"),
    "quoted decimal commas": delimited(quoted(commas(ROWS)), ","),
    "Excel's sep line": "sep=;\n" + delimited(ROWS, ";"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + TEXT).encode("utf-16-be"),
    "CRLF": delimited(ROWS, end="\r\n"),
    "CR": delimited(ROWS, end="\r"),
    "no last line end": TEXT.rstrip(),
    "title": "Liver study, 2024\n\n" + TEXT,
    "padded title": [["Liver study", 2024, *BLANK[2:]], BLANK, *ROWS],
    "comments": "# made by a program\n# a\tb\n" + TEXT + "# end\n",
    "groups above the names": [["", *"NNNTTT"], *ROWS],
    "units below the names": [ROWS[0], ["", *["log2"] * 6], *ROWS[1:]],
    "empty rows": [*ROWS[:3], [], ["  "], BLANK, *ROWS[3:], BLANK, []],
    "empty columns": [["", *row, "", ""] for row in ROWS],
    "rows end with a separator": [ROWS[0], *([*row, ""] for row in ROWS[1:])],
    "R's short header": [SAMPLES, *ROWS[1:]],
    "R's short header, padded by Excel": [[*SAMPLES, ""], *ROWS[1:]],
    "R's write.table": delimited([*quoted([SAMPLES]), *ROWS[1:]], " "),
    "R's row numbers": delimited([[n or '""', *row] for n, row in enumerate(ROWS)], ","),
    "ids last": [[*row[1:], row[0]] for row in ROWS],
    "totals": [*ROWS, ["Total", *VALUES.sum(axis=0)]],
    "statistics": [*ROWS, [], ["Mean", *VALUES.mean(axis=0)], ["Max", *VALUES.max(axis=0)]],
    "footnotes": [*ROWS, [], ["Values are log2."], ["Made in 2024"]],
    "lane numbers above the names": [["", *(f"lane {n}" for n in range(6))], *ROWS],
    "pandas' index name": [["", *SAMPLES], ["gene", *BLANK[1:]], *ROWS[1:]],
    "totals without a name": [*ROWS, ["", *VALUES.sum(axis=0)]],
    "gzip under a plain name": gzip.compress(TEXT.encode()),
    "xlsx": workbook(data=ROWS),
    "xlsx after a sheet of notes": workbook(notes=[["Read me"]], data=[["Title"], [], *ROWS]),
    "xlsx with numbers as text": workbook(data=commas(ROWS)),
    "Parquet": parquet(FRAME),
    "Parquet from pandas": parquet(FRAME.select(*SAMPLES, __index_level_0__="id")),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_a_table_is_saved_it_reads_the_same(tmp_path, way):
    study = sn.read(save(tmp_path, SAVED[way]))
    assert (study.ids, study.samples, study.annotation) == (IDS, SAMPLES, {})
    assert_array_equal(study.values, VALUES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Müller", "5 µM", "contrôle_é", "R² \u2013 “x”", "Ø"])
def test_names_survive_each_encoding(tmp_path, encoding, name):
    text = delimited(table_rows(samples=[name, *SAMPLES[1:]]))
    assert sn.read(save(tmp_path, text.encode(encoding))).samples[0] == name


@given(name=st.text(st.characters(categories=["Lo", "So"], min_codepoint=160), min_size=1))
def test_valid_utf8_is_never_taken_for_another_encoding(name):
    text = f"β-oxidation, {name}\t1\n"
    assert text_source(Path("file"), text.encode()).data.decode() == text


@pytest.mark.parametrize("corner", ["id", "", "Liver"])
@pytest.mark.parametrize("names", [["1", "2", "3", "4", "5", "6"], ["01005", "007", *"3489"]])
def test_numeric_sample_names_are_text(tmp_path, corner, names):
    study = sn.read(save(tmp_path, [["A title"], *table_rows(samples=names, corner=corner)]))
    assert (study.samples, study.ids) == (names, IDS)


def test_ids_are_literal_text(tmp_path):
    ids = [
        "NA",
        "007",
        "2310009E13",
        "null",
        "1e5",
        "#N/A",
        '5" UTR',
        "#1",
        "1.10",
        "TRUE",
        "-",
        "é",
    ]
    assert sn.read(save(tmp_path, table_rows(ids))).ids == ids
    numbers = [f"{n:03}" for n in range(12)]
    assert sn.read(save(tmp_path, table_rows(numbers, corner="spot label"))).ids == numbers


@pytest.mark.parametrize("date", ["1-Mar", datetime.date(2024, 3, 1)])
def test_ids_turned_into_dates_are_reported_and_not_merged(tmp_path, date):
    study = sn.read(save(tmp_path, workbook(data=table_rows([date, date, *IDS[2:]]))))
    assert study.ids[:2] == [str(date)] * 2
    assert_array_equal(study.values, VALUES)
    assert any("dates" in note and str(date) in note for note in study.notes)
    assert any("more than one row" in note for note in study.notes)


@pytest.mark.parametrize("gap", ["", "NA", "na", "NaN", "nan", "NULL", "null", " NA ", "#N/A"])
@pytest.mark.parametrize("column", [1, 6])
def test_a_gap_stays_one_gap(tmp_path, gap, column):
    rows, expected = table_rows(), VALUES.copy()
    rows[1][column], expected[0, column - 1] = gap, np.nan
    assert_array_equal(sn.read(save(tmp_path, rows)).values, expected)


@pytest.mark.parametrize("header", [["id", "a", "b", "c"], ["a", "b", "c"]])
def test_columns_that_start_blank_or_whole_are_decimals(tmp_path, header):
    rows = [
        [f"g{n}", 7 if n < 30_000 else 7.5, 1.25, 2.5 if n >= 1200 else ""] for n in range(30_002)
    ]
    study = sn.read(save(tmp_path, [header, *rows]))
    assert study.samples == ["a", "b", "c"]
    assert study.values[-1].tolist() == [7.5, 1.25, 2.5]
    assert np.isnan(study.values).sum() == 1200


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12.25", "0"], [1234.5, 12.25, 0]),
        (["1.234,5", "12,25", "0,0"], [1234.5, 12.25, 0]),
        (["1\xa0234,5", "\u221212,25", "1,5E+03"], [1234.5, -12.25, 1500]),
        (["7,597", "5,046", "3,900"], [7.597, 5.046, 3.9]),
        (["1,234,567", "12", "1,234"], [1234567, 12, 1234]),
    ],
)
def test_decimal_marks_and_thousands(tmp_path, cells, numbers):
    rows = [
        ["id", "a", "b"],
        *([name, cell, cell] for name, cell in zip("xyz", cells, strict=True)),
    ]
    assert sn.read(save(tmp_path, rows)).values[:, 1].tolist() == numbers


@pytest.mark.parametrize("thousand", ["1,234", "1.234"])
def test_counts_that_could_be_decimals_are_refused(tmp_path, thousand):
    rows = [["id", "a", "b"], *([name, 17, 250] for name in IDS), ["last", thousand, 3]]
    with pytest.raises(sn.InputError, match=r"line 14, column 'a'.*thousands"):
        sn.read(save(tmp_path, rows))


def edited(row, column, cell):
    rows = table_rows()
    rows[row][column] = cell
    return rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (edited(3, 2, "7.1x"), r"line 4, column 'ctl_2': '7.1x' is not a number"),
        (edited(1, 2, "<LOD"), r"line 2, column 'ctl_2': '<LOD' is not a number"),
        (edited(3, 2, "7,1"), "another decimal mark"),
        (edited(3, 2, "7\t1"), "line 4: The row has 8 fields"),
        (edited(0, 2, "ctl_1"), "More than one sample is named 'ctl_1'"),
        (edited(0, 3, ""), "column 4: The column holds numbers but has no name"),
        (TEXT[:-20], "line 13: The row has 5 fields"),
        (TEXT + TEXT, "line 14, column 'ctl_1': 'ctl_1' is not a number"),
        (ROWS[1:], "no header"),
        (ROWS[:1], "no rows"),
        (delimited(commas(table_rows(IDS, ["a"], VALUES[:, :1])), ","), "has no name"),
        (sheet_rows(), "No column holds a sample's values"),
        ("", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0", "NUL bytes"),
        (gzip.compress(TEXT.encode())[:-30], "cut short"),
        (workbook(data=ROWS)[:-300], "workbook cannot be opened"),
        (parquet(FRAME)[:-50], "Parquet file is cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_table_is_refused_with_its_place_and_cause(tmp_path, content, message):
    path = save(tmp_path, content)
    with pytest.raises(sn.InputError, match=message) as caught:
        sn.read(path)
    assert str(path) in str(caught.value)


def with_columns(**columns):
    frame = pd.DataFrame({"id": IDS} | columns | dict(zip(SAMPLES, VALUES.T, strict=True)))
    return frame.to_csv(index=False)


def test_annotation_columns_are_kept_as_text(tmp_path):
    text = with_columns(**{"Gene Symbol": "TP53", "Entrez ID": range(12), "About": 'a, "b"\nc'})
    study = sn.read(save(tmp_path, text))
    assert study.samples == SAMPLES
    assert {name: cells[1] for name, cells in study.annotation.items()} == {
        "symbol": "TP53",
        "Entrez ID": "1",
        "About": 'a, "b"\nc',
    }
    assert any("'Entrez ID'" in note for note in study.notes)


def test_the_sheet_can_say_that_a_column_is_an_array(tmp_path):
    names = ["Total", *SAMPLES[1:]]
    table = save(tmp_path, table_rows(samples=names))
    assert sn.read(table).samples == names[1:]
    assert sn.read(table, samples=save(tmp_path, sheet_rows(names), "sheet")).samples == names


def test_detection_p_values_beside_each_array_are_not_arrays(tmp_path):
    rows = [
        [row[0], *(cell for value in row[1:] for cell in (value, 0.01 if n else "Detection Pval"))]
        for n, row in enumerate(ROWS)
    ]
    assert_array_equal(sn.read(save(tmp_path, rows)).values, VALUES)


def test_unknown_whole_numbers_beside_the_arrays_are_refused(tmp_path):
    random = np.random.default_rng(1)
    counts = random.poisson(random.lognormal(4, 1, (300, 1)), (300, 6))
    values = np.column_stack([random.integers(1, 10**5, 300), counts])
    path = save(tmp_path, table_rows([f"g{n}" for n in range(300)], ["EG", *SAMPLES], values))
    with pytest.raises(sn.InputError, match="--exclude 'EG'"):
        sn.read(path)
    assert_array_equal(sn.read(path, exclude="EG").values, counts)


def test_a_row_of_groups_below_the_header_becomes_the_sheet(tmp_path):
    study = sn.read(save(tmp_path, [ROWS[0], ["class", 0, 0, 0, 1, 1, 1], *ROWS[1:]]))
    assert (study.ids, study.sheet) == (IDS, {"class": list("000111")})


def test_genes_named_like_labels_or_statistics_stay(tmp_path):
    ids = ["Type", *IDS[2:], "MAX"]
    assert sn.read(save(tmp_path, table_rows(ids))).ids == ids


def test_an_array_that_is_mostly_words_is_not_taken_for_annotation(tmp_path):
    rows = [[*row[:-1], "<LOD" if n % 4 else row[-1]] for n, row in enumerate(ROWS)]
    with pytest.raises(sn.InputError, match="'<LOD' is not a number"):
        sn.read(save(tmp_path, rows))


@pytest.mark.parametrize(("columns", "shape"), [(100, (100, 6)), (12, (6, 12))])
def test_a_wide_table_whose_rows_are_called_samples_is_transposed(tmp_path, columns, shape):
    names, values = [f"c{n}" for n in range(columns)], np.resize(VALUES, (6, columns))
    path = save(tmp_path, table_rows(SAMPLES, names, values, corner="Sample ID"))
    assert sn.read(path).values.shape == shape


def test_a_table_without_ids_keeps_every_array(tmp_path):
    study = sn.read(save(tmp_path, [row[1:] for row in ROWS]))
    assert (study.samples, study.ids[0]) == (SAMPLES, "row 1")


NAMES = st.text(st.sampled_from("ab1 ,;\t\"'é#"), max_size=6).map(lambda text: f"x{text}y")


@given(
    ids=st.lists(NAMES, min_size=12, max_size=12),
    samples=st.lists(NAMES, min_size=6, max_size=6, unique=True),
    separator=st.sampled_from("\t,;"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_writes_is_read(tmp_path_factory, ids, samples, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(table_rows(ids, samples))
    study = sn.read(save(tmp_path_factory.getbasetemp(), text.getvalue()))
    assert (study.ids, study.samples) == (ids, samples)
    assert_array_equal(study.values, VALUES)


@pytest.mark.parametrize("saved", SAVED)
def test_the_size_of_the_pieces_changes_nothing(tmp_path, monkeypatch, saved):
    monkeypatch.setattr(text_grid, "_PIECE_BYTES", 1)
    monkeypatch.setattr(text_grid, "_PIECE_BYTES_PER_COLUMN", 15)
    study = sn.read(save(tmp_path, SAVED[saved]))
    assert (study.ids, study.samples) == (IDS, SAMPLES)
    assert_array_equal(study.values, VALUES)


def test_a_fault_in_a_later_piece_is_named_by_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text_grid, "_PIECE_BYTES", 1)
    monkeypatch.setattr(text_grid, "_PIECE_BYTES_PER_COLUMN", 15)
    for last in ([], ["oops"], [1, 2]):
        with pytest.raises(sn.InputError, match="line 12"):
            sn.read(save(tmp_path, [*ROWS[:11], [*ROWS[11][:-1], *last], *ROWS[12:]]))
