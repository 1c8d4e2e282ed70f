import gzip

import pytest
from numpy.testing import assert_array_equal

import steadynorm as sn
from steadynorm.io import stored_file
from steadynorm.io.affymetrix.cel import holds_cels
from steadynorm.io.affymetrix.chip_study import describe_chips, read_chips
from tests.support import chip_files as files

LAYOUT = files.make_layout()
IMAGES = files.make_images(LAYOUT, 3)
CELS = {
    f"GSM{n}_x.CEL.gz": gzip.compress(write(image))
    for n, (write, image) in enumerate(zip(files.CEL_WRITERS, IMAGES, strict=True))
}
CDF = files.binary_cdf(LAYOUT)


def write(folder, contents):
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    return folder


def test_a_folder_may_mix_versions_and_hold_its_layout(tmp_path):
    write(tmp_path, {**CELS, "toy.cdf": CDF, "other.cdf": b"", "._a.CEL": b"", "notes.txt": b"x"})
    study = sn.read(tmp_path)
    assert study.samples == ["GSM0_x", "GSM1_x", "GSM2_x"]
    assert study.sheet["scan_date"] == ["2003-01-02"] * 3
    assert "toy.cdf was found beside" in study.notes[0]
    assert_array_equal([read() for read in study.readers], IMAGES.reshape(3, -1))


def test_a_geo_archive_is_read_in_place(tmp_path):
    others = {"GSM0_x.CHP.gz": b"A\0\0\0", "GSM0_x.EXP.gz": b"x", "GPL1_Toy.CDF.gz": CDF}
    write(tmp_path, {"GSE1_RAW.tar": files.tar({**others, **CELS})})
    for path in (tmp_path / "GSE1_RAW.tar", tmp_path):
        study = sn.read(path)
        assert_array_equal([read() for read in study.readers], IMAGES.reshape(3, -1))
    assert [path.name for path in tmp_path.iterdir()] == ["GSE1_RAW.tar"]


@pytest.mark.parametrize("size", [600, 1024, 1100])
def test_a_cut_archive_never_loses_arrays_silently(tmp_path, size):
    write(tmp_path, {"GSE1_RAW.tar": files.tar({"a.CEL": b"x" * 512, **CELS})[:size]})
    with pytest.raises(sn.InputError, match="archive is cut short"):
        sn.read(tmp_path / "GSE1_RAW.tar", layout="Toy.cdf")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("GSE1_RAW.tar.gz", "Unpack it"), ("E-1.raw.1.zip", "Unzip it"), ("typo", "No such file")],
)
def test_input_that_cannot_be_opened_is_not_said_to_hold_no_cels(tmp_path, name, cause):
    write(tmp_path, {"GSE1_RAW.tar.gz": gzip.compress(files.tar(CELS)), "E-1.raw.1.zip": b"PK"})
    with pytest.raises(sn.InputError, match=cause):
        sn.read(tmp_path / name, layout="Toy.cdf")


def test_of_several_pgfs_the_one_that_lists_the_chip_is_taken(tmp_path):
    others = {"b.pgf": files.pgf(LAYOUT, ["Other"]), "a.clf": files.clf(LAYOUT)}
    write(tmp_path, {**CELS, **others, "a.pgf": files.pgf(LAYOUT)})
    assert sn.read(tmp_path).layout.name == "a"


def test_a_cel_is_no_layout_and_a_models_layout_is_not_to_be_downloaded(tmp_path):
    write(tmp_path, CELS)
    with pytest.raises(sn.InputError, match="a CEL file, not a layout"):
        sn.read(tmp_path, layout=tmp_path / "GSM1_x.CEL.gz")
    with pytest.raises(sn.InputError, match=r"has 16 x 10 cells, not 14 x 10\. Give samples of"):
        sn.read(tmp_path, layout=files.make_layout(columns=16))


def test_an_archive_of_other_files_is_not_taken_for_chips(tmp_path):
    write(tmp_path, {"GSE1_RAW.tar": files.tar({"GSM1.txt": b"id\tx\n"})})
    assert not holds_cels([tmp_path / "GSE1_RAW.tar"])


@pytest.mark.parametrize("with_bad_header", [False, True])
def test_every_bad_file_is_listed_at_once(tmp_path, with_bad_header):
    files.write_study(tmp_path, arrays=3, sets=60)
    text = (tmp_path / "a00.CEL").read_bytes()
    bad = {
        "cut_table.CEL": text[:20_000],
        "cut_gzip.CEL.gz": gzip.compress(text)[:-900],
        "cut_binary.CEL": (tmp_path / "a01.CEL").read_bytes()[:-900],
        **({"zero_bytes.CEL": b""} if with_bad_header else {}),
    }
    write(tmp_path, bad)
    with pytest.raises(sn.InputError, match=f"^{len(bad)} files") as caught:
        sn.normalize(sn.read(tmp_path), method="none")
    assert all(name in str(caught.value) for name in bad)
    study = sn.read(tmp_path, exclude=[name.split(".")[0] for name in bad])
    assert sn.normalize(study, method="none").values.shape == (60, 3)


def test_a_run_inflates_each_file_once(tmp_path, monkeypatch):
    write(tmp_path, {**CELS, "Toy.cdf": CDF})
    inflated, gunzip = [], stored_file.gunzip
    monkeypatch.setattr(stored_file, "gunzip", lambda *a: inflated.append(a[1]) or gunzip(*a))
    sn.normalize(sn.read(tmp_path), method="none", summary="mas5")
    assert sorted(name for name in inflated if "CEL" in name) == [str(tmp_path / n) for n in CELS]


def test_chips_of_equal_size_and_different_type_are_refused(tmp_path):
    write(tmp_path, {**CELS, "b.CEL": files.text_cel(IMAGES[0], chip="Toy_B")})
    with pytest.raises(sn.InputError, match=r"Toy \(14 x 10\): 'GSM0.*\n  Toy_B .*'b\.CEL'"):
        read_chips([tmp_path])


def test_a_file_that_names_no_chip_joins_the_others(tmp_path):
    write(tmp_path, {**CELS, "b.CEL": files.text_cel(IMAGES[0], chip=""), "Toy.cdf": CDF})
    assert read_chips([tmp_path]).chip == "Toy"


def test_without_a_layout_the_message_says_where_to_get_it(tmp_path):
    write(tmp_path, {"a.CEL": files.text_cel(IMAGES[0], chip="HG-U133_Plus_2")})
    with pytest.raises(sn.InputError, match=r"HG-U133_Plus_2.*packages/hgu133plus2cdf"):
        sn.read(tmp_path)
    assert describe_chips([tmp_path])["chip"] == "HG-U133_Plus_2"


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"one.cdf": CDF, "two.cdf": CDF}, "several layouts"),
        ({"GSM0_x.cel": CELS["GSM0_x.CEL.gz"]}, "sample name 'GSM0_x'"),
    ],
)
def test_an_ambiguous_folder_is_refused(tmp_path, more, cause):
    with pytest.raises(sn.InputError, match=cause):
        sn.read(write(tmp_path, {**CELS, **more}))


def test_an_archives_other_members_are_listed(tmp_path):
    write(tmp_path, {"a.tar": files.tar({**CELS, "GSM9.CHP.gz": b"A", "Toy.CDF": CDF})})
    assert sn.read(tmp_path / "a.tar").notes[-1].endswith("passed over: 'GSM9.CHP.gz'.")


def test_the_vendors_mps_is_found_or_asked_for(tmp_path):
    write(tmp_path, {**CELS, "Toy.r3.pgf": files.pgf(LAYOUT), "Toy.r3.clf": files.clf(LAYOUT)})
    assert any("No MPS" in note for note in sn.read(tmp_path).notes)
    mps = f"probeset_id\tprobeset_list\ngene\t{' '.join(LAYOUT.ids[:3])}\n".encode()
    write(tmp_path, {"Toy.r1.Psrs.mps": mps, "Another.mps": mps})
    assert sn.read(tmp_path).ids == ["gene"]
    write(tmp_path, {"Toy.r1.core.mps": mps})
    with pytest.raises(sn.InputError, match="Several MPS"):
        sn.read(tmp_path)
    assert sn.read(tmp_path, layout=tmp_path / "Toy.r1.core.mps").ids == ["gene"]


def test_a_pgfs_controls_are_flagged(tmp_path):
    pgf = files.pgf(LAYOUT).replace(b"\tmain", b"\tcontrol->affx", 2)
    write(tmp_path, {**CELS, "Toy.pgf": pgf, "Toy.clf": files.clf(LAYOUT)})
    for _ in ("parsed", "from the cache"):
        assert sn.read(tmp_path).controls.tolist() == [True] * 2 + [False] * 4


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("pd.toy_1.0.tar.gz", gzip.compress(files.tar({"pd.toy/DESCRIPTION": b"x"})), r"pd\.\*"),
        ("library.zip", b"PK\x03\x04", "zip archive"),
    ],
    ids=["pd", "zip"],
)
def test_layouts_that_cannot_be_read_are_named(tmp_path, name, content, cause):
    write(tmp_path, {**CELS, name: content})
    with pytest.raises(sn.InputError, match=cause):
        sn.read(tmp_path, layout=tmp_path / name)


def test_inspect_leaves_out_a_damaged_file_as_its_message_advises(tmp_path):
    write(tmp_path, {**CELS, "cut.CEL": b""})
    with pytest.raises(sn.InputError, match="empty"):
        sn.inspect(tmp_path)
    assert sn.inspect(tmp_path, exclude="cut")["samples"] == ["GSM0_x", "GSM1_x", "GSM2_x"]
