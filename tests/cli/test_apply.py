import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import steadynorm as sn
from tests.support.chip_files import binary_cel
from tests.support.command import invoke
from tests.support.new_arrays import chip_study, split_study

STUDY = split_study()


def table(path):
    return pd.read_csv(path, sep="\t", index_col=0).rename_axis(None)


def write_cels(folder, study, chip="Toy"):
    folder.mkdir()
    for sample, read in zip(study.samples, study.readers, strict=True):
        (folder / f"{sample}.CEL").write_bytes(binary_cel(read().reshape(40, 48), chip))
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (2**STUDY.old).to_csv(folder / "old.csv", index_label="id")
    invoke("run", folder / "old.csv", "-o", folder / "out", "--no-report")
    return folder / "out"


@pytest.fixture
def new(tmp_path):
    odd = np.random.default_rng(0).permutation(STUDY.new.iloc[:, 0])
    (2 ** STUDY.new.assign(odd=odd))[:0:-1].to_csv(tmp_path / "new.tsv", sep="\t", index_label="id")
    return tmp_path / "new.tsv"


def test_a_table_is_placed_and_an_unlike_array_named(finished, new, tmp_path):
    printed = invoke("apply", finished / "model.npz", new, "-o", tmp_path / "out")
    placed = table(tmp_path / "out/normalized.tsv")
    expected = sn.load_model(finished / "model.npz").apply(2 ** STUDY.new[1:])
    assert_frame_equal(placed.drop(columns="odd"), expected, atol=1e-5)
    assert list(placed.index) == list(table(finished / "normalized.tsv").index)
    assert list(table(tmp_path / "out/arrays.tsv")["unlike"]) == [False] * 4 + [True]
    assert "may not be comparable: 'odd'" in printed
    assert "left blank: 'gene001'" in printed
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert record["unlike"] == ["odd"]
    assert [entry["path"] for entry in record["inputs"]] == ["model.npz", new.name]


def test_the_studys_folder_names_its_model_and_is_never_replaced(finished, new, tmp_path):
    printed = invoke("apply", finished, new, "-o", tmp_path / "out", "--exclude", "odd")
    assert "600 rows x 4 samples" in printed
    assert "Attention" not in printed
    assert "own study" in invoke("apply", finished, new, "-o", finished, "--force", status=2)


def test_a_refusal_writes_nothing(finished, new, tmp_path):
    STUDY.new.to_csv(tmp_path / "logged.csv", index_label="id")
    out = ["-o", tmp_path / "out"]
    assert "is not a model" in invoke("apply", new, new, *out, status=2)
    assert "look log2" in invoke("apply", finished, tmp_path / "logged.csv", *out, status=2)
    assert not (tmp_path / "out").exists()
    invoke("apply", finished, tmp_path / "logged.csv", *out, "--scale", "log2")


def test_cel_files_need_no_layout(finished, new, tmp_path):
    model, chips = sn.normalize(chip_study(8)).model, chip_study(2, new=True)
    model.save(tmp_path / "model.npz")
    cels, out = write_cels(tmp_path / "cels", chips), ["-o", tmp_path / "out"]
    other = write_cels(tmp_path / "other", chips, "Other")

    assert "from a table" in invoke("apply", finished, cels, *out, status=2)
    assert "from CEL files" in invoke("apply", tmp_path / "model.npz", new, *out, status=2)
    assert "another chip" in invoke("apply", tmp_path / "model.npz", other, *out, status=2)
    with pytest.raises(sn.InputError, match="another chip"):
        model.apply(replace(chips, chip="Other"))

    invoke("apply", tmp_path / "model.npz", cels, *out)
    assert np.allclose(table(tmp_path / "out/normalized.tsv"), model.apply(chips), atol=1e-4)
    alone = sn.read(cels / "chip1.CEL", layout=model.layout)
    assert np.array_equal(
        model.apply(alone), model.apply(sn.read(cels, layout=model.layout))[:, 1:]
    )
