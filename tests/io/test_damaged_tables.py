"""Damage and excess give InputError, never another exception."""

import gzip
import io
import math
import re
import zipfile
from contextlib import suppress

import h5py
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steadynorm as sn
from steadynorm.io import size_limits
from steadynorm.io.gene_lists import read_ids
from tests.support import table_files as files
from tests.support.table_files import IDS, delimited, save, sheet_rows, table_rows, workbook


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


DATA = {
    "table": delimited(table_rows()),
    "tiny table": 'id,a\n"x",1\ny,2\n',
    "series": files.series_matrix(["!Sample_title", *files.SAMPLES]),
    "family": files.family_soft(),
    "data set": files.data_set_soft(),
    "GCT": files.gct(),
    "Agilent": files.feature_extraction("gr"),
    "GeneView": "text\tfloat\nSystematicName\tgTotalGeneSignal\na\t1\nb\t2\n",
    "GenePix": files.gpr(),
    "GenomeStudio": files.genomestudio(),
    "MaxQuant": files.protein_groups(),
    "STAR": "N_unmapped\t1\t1\t1\na\t3\t2\t1\n",
    "Salmon": "Name\tTPM\tNumReads\na\t1\t2\n",
    "gzip": gzip.compress(files.gct().encode()),
    "xlsx": workbook(data=table_rows()),
    "Parquet": parquet(pl.DataFrame({"id": IDS, "a": files.VALUES[:, 0]})),
}
HELPERS = {
    "sheet": delimited(sheet_rows()),
    "CLS": "6 2 1\n# a b\n0 0 0 1 1 1\n",
    "SDRF": "Source Name\tFactor Value[x]\nctl_1\ta\n",
    "map": delimited([["probe", "gene"], *zip(IDS, IDS, strict=True)]),
    "platform": files.platform_soft(),
    "series": DATA["series"],
}
SHEET = "xl/worksheets/sheet1.xml"
PIECES = [b"", *(bytes([byte]) for byte in b'\t\n\r",; #!^=.0\0\xff'), b"NA", b"9" * 30, b"\n\n"]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 3, 20, 10**6]), st.sampled_from(PIECES)),
    min_size=1,
    max_size=4,
)


def damaged(content, edits):
    data = content.encode() if isinstance(content, str) else content
    for where, length, piece in edits:
        at = int(where * len(data))
        data = data[:at] + piece + data[at + length :]
    return data


@pytest.mark.parametrize("format", DATA)
@given(edits=EDITS)
def test_damaged_data(tmp_path_factory, format, edits):
    with suppress(sn.InputError):
        study = sn.read(save(tmp_path_factory.getbasetemp(), damaged(DATA[format], edits)))
        assert study.values.shape == (len(study.ids), len(study.samples))
        assert all(len(cells) == len(study.samples) for cells in study.sheet.values())
        assert all(len(cells) == len(study.ids) for cells in study.annotation.values())


@pytest.mark.parametrize("format", HELPERS)
@given(edits=EDITS)
def test_damaged_sheets_maps_and_lists(tmp_path_factory, format, edits):
    folder = tmp_path_factory.getbasetemp()
    table, helper = save(folder, table_rows()), save(folder, damaged(HELPERS[format], edits), "x")
    for role in ("samples", "probe_map", "annotation"):
        with suppress(sn.InputError):
            assert sn.read(table, **{role: helper}).values.size
    with suppress(sn.InputError):
        assert all(read_ids(helper))


def edited_workbook(old, new):
    source, buffer = zipfile.ZipFile(io.BytesIO(DATA["xlsx"])), io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(old, new))
    return buffer.getvalue()


def test_archives_that_expand_too_far_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(size_limits, "EXPANSION_ALLOWANCE", 2**20)
    filler = b" " * 2**23
    with h5py.File(hdf5 := io.BytesIO(), "w") as file:
        file.create_dataset("X", (10**5, 10**4), "f8", chunks=True)
    for content in (
        gzip.compress(filler),
        edited_workbook(b"<sheetData>", b"<sheetData>" + filler),
        parquet(pl.select(pl.repeat(1, 2**23))),
        hdf5.getvalue(),
    ):
        with pytest.raises(sn.InputError, match="unpack to more than the limit"):
            sn.read(save(tmp_path, content))


def test_a_worksheet_with_one_far_cell_is_refused_before_it_is_opened(tmp_path):
    with pytest.raises(sn.InputError, match="1,048,576 rows and 16,384 columns"):
        sn.read(save(tmp_path, edited_workbook(b'r="G13"', b'r="XFD1048576"')))
    with pytest.raises(sn.InputError, match="row 1000000 or column AW"):
        sn.read(save(tmp_path, edited_workbook(b'r="G13"', b'r="AW1000000"')))


def test_too_many_columns_or_bytes_are_refused(tmp_path, monkeypatch):
    with pytest.raises(sn.InputError, match="200,000 columns"):
        sn.read(save(tmp_path, "a\t" * 300_000 + "\n1\n"))
    monkeypatch.setattr(size_limits, "MAX_FILE_BYTES", 100)
    with pytest.raises(sn.InputError, match="the limit is"):
        sn.read(save(tmp_path, table_rows()))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(sn.InputError, match=r"absent\.tsv: It cannot be read"):
        sn.read(tmp_path / "absent.tsv")


def test_a_formula_gives_its_stored_result_and_is_refused_without_one(tmp_path):
    cell = re.search(rb'<c r="C3".*?</c>', zipfile.ZipFile(io.BytesIO(DATA["xlsx"])).read(SHEET))[0]

    def value_of(formula):
        return sn.read(save(tmp_path, edited_workbook(cell, formula))).values[1, 1]

    assert value_of(b'<c r="C3"><f>B3*2</f><v>7.5</v></c>') == 7.5
    assert math.isnan(value_of(b'<c r="C3" t="str"><f>""</f><v></v></c>'))
    for formula in (b"<f>B3*2</f><v/>", b"<f>B3*2</f><v></v>", b'<f t="shared" si="0"/>'):
        with pytest.raises(sn.InputError, match=r"cell C3: .* never calculated"):
            value_of(b'<c r="C3">%s</c>' % formula)
