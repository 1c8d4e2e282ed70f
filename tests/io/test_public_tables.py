from pathlib import Path

import numpy as np
import polars as pl
import pytest

import steadynorm as sn
from steadynorm.io.sheet import open_sheet

ORACLE = Path(__file__).parents[1] / "oracles" / "readers" / "fingerprints.tsv"
FINGERPRINTS = {file: rest for file, *rest in pl.read_csv(ORACLE, separator="\t").rows()}


@pytest.mark.parametrize("file", FINGERPRINTS)
def test_values_are_those_that_r_reads(shared_data, file):
    values = sn.read(shared_data / file).values
    total = np.nansum(values.ravel("F") * np.sqrt(np.arange(1, values.size + 1)))
    found = [*values.shape, np.isnan(values).sum(), total]
    assert found == pytest.approx(FINGERPRINTS[file], rel=1e-12)


@pytest.mark.parametrize(
    ("file", "sheet", "column", "counts"),
    [
        ("geo/GSE42872_series_matrix.txt.gz", None, "group", {"Control": 3, "Vemurafenib": 3}),
        ("geo/GDS507.soft.gz", None, "disease state", {"RCC": 9, "normal": 8}),
        ("gct_cls", "gct_cls/Leukemia.cls", "class", {"ALL": 24, "AML": 24}),
        ("all_leukemia", "all_leukemia/samples.tsv", "lineage", {"B": 95, "T": 33}),
        (
            "nci60_breast_colon_cel",
            "nci60_breast_colon_cel/samples.tsv",
            "group",
            {"breast": 3, "colon": 3},
        ),
    ],
)
def test_groups_of_public_studies(shared_data, file, sheet, column, counts):
    facts = sn.inspect(shared_data / file, samples=sheet and shared_data / sheet)
    assert facts["sheet"][column] == counts


@pytest.mark.parametrize(
    ("name", "factor", "rows"),
    [("297", "growth_condition", 28), ("955", "cell type", 13), ("986", "genotype", 8)],
)
def test_sdrf_files_are_sheets_and_not_data(shared_data, name, factor, rows):
    path = shared_data / "sdrf" / f"E-MEXP-{name}.sdrf.txt"
    assert len(open_sheet(path)(()).columns[factor]) == rows
    with pytest.raises(sn.InputError, match="--samples"):
        sn.read(path)


def test_chips_are_joined_to_their_sheet_and_excluded(shared_data):
    folder = shared_data / "affy_formats" / "test3"
    names = ["TestB2", "TestB1", "TestA2", "TestA1"]
    sheet = {"name": list("wxyz"), "file": [f"{name}.CEL" for name in names]}
    study = sn.read(
        folder / "cel_xps_2v2", samples=sheet, layout=folder / "cdf_xda", exclude="TestA2"
    )
    assert (study.samples, study.sheet["name"]) == (["TestA1", "TestB1", "TestB2"], list("zxw"))
    assert len(study.readers) == 3
