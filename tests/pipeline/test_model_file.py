import io
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import steadynorm as sn
from tests.support.new_arrays import FREEZABLE, chip_study, split_study

STUDY = split_study(genes=40)
VERSION_1 = Path(__file__).parents[1] / "oracles/model_v1"
OTHER_INPUTS = ["linear-controls", "counts", "probes", "chips-rma", "chips-mas5", "chips-mbei"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.npz"
    sn.normalize(STUDY.old, method="quantile").model.save(path)
    return path


def rewritten(saved, folder, **changes):
    with np.load(saved) as file:
        members = {name: array for name, array in {**file, **changes}.items() if array is not None}
    np.savez_compressed(folder / "other.npz", **members)
    return folder / "other.npz"


def test_numpy_reads_it_without_pickle_and_it_names_no_sample(saved):
    with np.load(saved, allow_pickle=False) as file:
        assert file["steadynorm_format"] == 2
        assert all(file[name].dtype.kind in "fiub" for name in file)
    assert not any(name.encode() in saved.read_bytes() for name in STUDY.old.columns)


def test_saving_again_gives_the_same_bytes(saved, tmp_path):
    sn.load_model(saved).save(tmp_path / "again.npz")
    assert (tmp_path / "again.npz").read_bytes() == saved.read_bytes()


def test_ids_of_any_text_survive(tmp_path):
    ids = ["007", "NA", "", "é\n\t\x00", "=A1", *STUDY.old.index[5:]]
    sn.normalize(STUDY.old.set_axis(ids), method="none").model.save(tmp_path / "model.npz")
    assert sn.load_model(tmp_path / "model.npz").ids == ids


def test_a_compressed_copy_is_the_same_model(saved, tmp_path):
    assert sn.load_model(rewritten(saved, tmp_path)).ids == list(STUDY.old.index)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"steadynorm_format": np.array(3)}, "format version 3.*Upgrade"),
        ({"steadynorm_format": None}, "not a steadynorm model"),
        ({"stage1.quantiles": None}, "changed after it was written"),
        ({"stage1.quantiles": np.zeros(40)}, "changed after it was written"),
        ({"stage1.quantiles": np.array([{}], dtype=object)}, "damaged"),
        ({"padding": np.zeros(2**26 + 1, np.uint8)}, "unpacks to .* limit"),
    ],
)
def test_another_archive_is_refused(saved, tmp_path, changes, message):
    with pytest.raises(sn.InputError, match=f"other.npz: .*{message}"):
        sn.load_model(rewritten(saved, tmp_path, **changes))


def test_an_array_that_claims_a_huge_size_is_refused(saved, tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**14,)}
    np.lib.format.write_array_header_1_0(header, claim)
    path = rewritten(saved, tmp_path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("huge.npy", header.getvalue())
    with pytest.raises(sn.InputError, match="damaged"):
        sn.load_model(path)


@pytest.mark.parametrize("content", [b"", b"id\ta\n", pickle.dumps({"method": "steady"})])
def test_another_file_is_refused(tmp_path, content):
    (tmp_path / "model.npz").write_bytes(content)
    with pytest.raises(sn.InputError, match="is not a model"):
        sn.load_model(tmp_path / "model.npz")
    with pytest.raises(sn.InputError, match="cannot be read"):
        sn.load_model(tmp_path / "absent.npz")


@settings(max_examples=150)
@given(data=st.data(), flip=st.integers(0, 255))
def test_damage_is_refused_or_harmless(saved, data, flip):
    content = bytearray(saved.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    content[at] ^= flip
    damaged = saved.with_name("damaged.npz")
    damaged.write_bytes(content if flip else content[:at])
    try:
        model = sn.load_model(damaged)
    except sn.InputError:
        return
    assert_array_equal(model.place(STUDY.new).values, sn.load_model(saved).place(STUDY.new).values)


def test_a_failed_save_keeps_the_old_file(saved, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    model, path = sn.load_model(saved), tmp_path / "model.npz"
    path.write_text("old")
    monkeypatch.setattr(np.lib.format, "write_array", full)
    with pytest.raises(sn.InputError, match="No space left"):
        model.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", [*FREEZABLE, *OTHER_INPUTS])
def test_a_stored_version_1_model_still_gives_its_values(name):
    model = sn.load_model(VERSION_1 / f"{name}.npz")
    with np.load(VERSION_1 / f"{name}.answers.npz") as answers:
        new, expected = answers["new"], answers["placed"]
    if model.layout:
        new = replace(chip_study(2), readers=[cells.copy for cells in new.T])
    placed = model.place(new).values
    if model.method_name != "steady":
        assert_allclose(placed, expected, atol=1e-5, rtol=0)
    # Its stored genes and curves are whole, but a new sample's curve is found by today's fit.
    assert_array_equal(np.isnan(placed), np.isnan(expected))
    assert np.sqrt(np.nanmean((placed - expected) ** 2, axis=0)).max() < 0.02


def test_a_version_1_model_saved_again_places_alike(tmp_path):
    model, new = sn.load_model(VERSION_1 / "steady.npz"), np.load(VERSION_1 / "steady.answers.npz")
    model.save(tmp_path / "again.npz")
    with new:
        again = sn.load_model(tmp_path / "again.npz").place(new["new"])
        assert_array_equal(again.values, model.place(new["new"]).values)
