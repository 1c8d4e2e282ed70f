import gzip

import pytest

from steadynorm.core.errors import InputError
from steadynorm.io.gene_lists import GeneSet, read_gmt

CLEAN = "Apoptosis\tcell death, programmed\tTP53\tBAX\t007\nβ-oxidation\t\tNA\tACADM\n"
SETS = [
    GeneSet("Apoptosis", "cell death, programmed", ["TP53", "BAX", "007"]),
    GeneSet("β-oxidation", "", ["NA", "ACADM"]),
]
RESAVED = 'Apoptosis,"cell death, programmed",TP53,BAX,007\nβ-oxidation,,NA,ACADM,\n'


def read(tmp_path, data):
    (path := tmp_path / "sets.gmt").write_bytes(data)
    return read_gmt(path)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        gzip.compress(CLEAN.encode()),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\t\t\r\n\r\n").encode("utf-16"),
        ("My gene sets\n# a\tcomment\there\n" + CLEAN).encode(),
        CLEAN.replace("BAX", " BAX \tTP53").encode(),
        (CLEAN + CLEAN).encode(),
        RESAVED.encode(),
        CLEAN.replace("\t", ";").encode(),
    ],
    ids=["clean", "gzip", "bom", "windows", "title", "repeated gene", "twice", "csv", "semicolons"],
)
def test_every_way_of_saving_gives_the_same_sets(tmp_path, data):
    assert read(tmp_path, data) == SETS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("TP53\nBAX\n", "no gene sets"),
        (CLEAN + "Apoptosis\tna\tMYC\n", "line 3: Two different gene sets"),
        (CLEAN + "\tna\tMYC\n", "line 3: A gene set has no name"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text.encode())
