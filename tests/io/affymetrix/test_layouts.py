import gzip
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from steadynorm import InputError
from steadynorm.io.affymetrix import cdf
from steadynorm.io.affymetrix.layout import layout_files, read_layout
from steadynorm.io.stored_file import StoredFile
from tests.support import chip_files as files

LAYOUT = files.make_layout()
PACKAGES = Path(__file__).parents[2] / "oracles/cdf_package"
PGF = {"t.pgf": files.pgf(LAYOUT), "t.clf": files.clf(LAYOUT)}


@pytest.fixture
def read(tmp_path):
    def write_and_read(contents, chip="Toy", size=(14, 10)):
        for name, data in contents.items():
            (tmp_path / name).write_bytes(data)
        return read_layout(layout_files(StoredFile(tmp_path / next(iter(contents)))), chip, *size)

    return write_and_read


def assert_same(layout, other=LAYOUT):
    for part in ("ids", "starts", "pm", "mm", "columns", "rows"):
        assert_array_equal(getattr(layout, part), getattr(other, part))


FORMS = {
    "text": {"t.CDF": files.text_cdf(LAYOUT)},
    "long line": {"t.CDF": files.text_cdf(LAYOUT, reference="ACGT" * 20_000)},
    "gzip": {"t": gzip.compress(files.text_cdf(LAYOUT))},
    **{f"binary {n}": {"t.cdf": files.binary_cdf(LAYOUT, n)} for n in (1, 2, 3, 4)},
    "table": {"t.tsv": files.probe_table(LAYOUT)},
    "csv": {"t.csv": files.probe_table(LAYOUT).replace(b"\t", b";").replace(b"pm_", b"PM ")},
    "pgf": PGF,
    "unended": {name: data.rstrip() for name, data in PGF.items()},
    "clf": dict(reversed(PGF.items())),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_layout_parsed_and_cached(read, form):
    assert_same(read(FORMS[form]))
    assert_same(read(FORMS[form]))


@pytest.mark.parametrize("write", [files.text_cdf, files.binary_cdf])
def test_a_pm_only_chip_has_no_mismatches(read, write):
    layout = read({"t.cdf": write(replace(LAYOUT, mm=None))})
    assert layout.mm is None
    assert_array_equal(layout.pm, LAYOUT.pm)


@pytest.mark.parametrize("name", ["sized.rda", "unsized.rda", "plain.rda"])
def test_a_cdf_package_counts_from_one(read, name):
    package = files.tar({"toycdf/data/toycdf.rda": (PACKAGES / name).read_bytes()})
    layout = read({"toycdf_1.0.tar.gz": gzip.compress(package)})
    assert layout.ids == ["a_at", "b_at", "pm_only_at"]
    assert layout.pm.tolist() == [0, 29, 4, 2, 139, 6]
    assert layout.mm.tolist() == [14, 43, 18, 16, 125, -1]


def test_an_mps_joins_sets_that_share_a_probe(read):
    shared = replace(LAYOUT, pm=np.r_[LAYOUT.pm[:3], LAYOUT.pm[0], LAYOUT.pm[4:]])
    mps = (
        b"#%guid=1\nprobeset_id\ttranscript_cluster_id\tprobeset_list\tprobe_count\n"
        b"g2\tg2\tset00000_at set00001_at \t14\ng1\tg1\tset00001_at\t11\ng3\tg3\t\t0\n"
    )
    layout = read({"t.core.mps": mps, **PGF, "t.pgf": files.pgf(shared)})
    assert layout.ids == ["g1", "g2"]
    assert layout.pm.tolist() == [*shared.pm[3:14], *shared.pm[:3], *shared.pm[4:14]]
    with pytest.raises(InputError, match="set9, which the PGF lacks"):
        read({"t.core.mps": mps + b"g4\tg4\tset9\t1\n"})


def test_a_pgf_and_its_clf_must_be_whole(read):
    with pytest.raises(InputError, match=r"needs one CLF.*t\.clf"):
        read({"t.pgf": PGF["t.pgf"]})
    with pytest.raises(InputError, match=r"t\.clf: It does not place"):
        read({**PGF, "t.clf": b"".join(PGF["t.clf"].splitlines(keepends=True)[:50])})
    with pytest.raises(InputError, match=r"t\.pgf: It is cut short"):
        read({**PGF, "t.pgf": PGF["t.pgf"][:-10]})


@pytest.mark.parametrize(
    ("contents", "chip", "size"),
    [
        (FORMS["text"], "Toy", (10, 14)),
        (FORMS["table"], "Toy", (10, 14)),
        ({"t.cdf": files.text_cdf(LAYOUT, name="HG-U133B")}, "HG-U133A", (14, 10)),
        ({"HG-U133A_2.cdf": files.binary_cdf(LAYOUT)}, "HG-U133A", (14, 10)),
        ({"HGU133B_Hs_ENTREZG.cdf": files.binary_cdf(LAYOUT)}, "HG-U133A", (14, 10)),
        ({"HG_U95A.tsv": files.probe_table(LAYOUT)}, "HG_U95B", (14, 10)),
        (PGF, "Third", (14, 10)),
    ],
    ids=range(7),
)
def test_a_layout_for_another_chip_is_refused(read, contents, chip, size):
    with pytest.raises(InputError, match=f"are of {chip}, and this layout is for another chip"):
        read(contents, chip, size)


@pytest.mark.parametrize(
    ("name", "chip"),
    [
        ("HGU133A_Hs_ENTREZG", "HG-U133A"),
        ("HG-U133A_2024_remapped", "HG-U133A"),
        ("Hs133P_Hs_UG", "HG-U133_Plus_2"),
        ("hugene10sthsentrezgcdf_25.0.0", "HuGene-1_0-st-v1"),
        ("HuGene-1_0-st-v1.r3", "HuGene-1_0-st-v1"),
    ],
)
def test_custom_layouts_work_under_other_names(read, name, chip):
    assert_same(read({f"{name}.cdf": files.text_cdf(LAYOUT, name=name)}, chip))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"probeset\tpm_x\tpm_y\na\t1\t2\na\t1.5\t2\n", "probe 2: '1.5' in the column pm_x"),
        (b"probeset\tpm_x\tpm_y\na\t1\t2\na\t\t2\n", "probe 2: A field is empty"),
        (b"probe\tgene\na\tb\n", "not a chip layout"),
    ],
)
def test_a_bad_probe_table_names_the_place(read, table, cause):
    with pytest.raises(InputError, match=cause):
        read({"t.tsv": table})


def test_the_cache_saves_the_parse_and_follows_the_content(read, tmp_path, monkeypatch):
    monkeypatch.setenv("STEADYNORM_CACHE", str(tmp_path / "cache"))
    read(FORMS["text"])
    with monkeypatch.context() as patch:
        patch.delattr(cdf, "read_text")
        assert_same(read({"renamed.cdf": FORMS["text"]["t.CDF"]}))

    (entry,) = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes()[:500])
    assert_same(read(FORMS["text"]))
    other = files.make_layout(seed=1)
    assert_same(read({"t.CDF": files.text_cdf(other)}), other)


def test_a_cache_that_cannot_be_written_is_no_error(read, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STEADYNORM_CACHE", str(tmp_path / "file/cache"))
    assert_same(read(FORMS["text"]))
