"""A table on any scale gives the true fold changes, or a question."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import steadynorm as sn
from tests.support.table_files import ACCESSIONS, save, series_matrix, table_rows

RNG = np.random.default_rng(1)
IDS, NAMES = [f"g{n}" for n in range(2000)], [f"s{n}" for n in range(6)]
LOG2 = RNG.normal(8, 2, (2000, 1)) + RNG.normal(0, 0.25, (2000, 6))
COUNTS = RNG.poisson(2 ** (1.5 * LOG2 - 7))
UNITS = {"log2": 1, "ln": np.log(2), "log10": np.log10(2)}


def as_log2(matrix, **options):
    return sn.normalize(matrix, method="none", **options)


def write(folder, values, *above, names=NAMES, file="table.tsv"):
    return save(folder, [*above, *table_rows(IDS, names, values)], file)


@pytest.mark.parametrize("scale", ["ln", "log10"])
@pytest.mark.parametrize("truth", [LOG2, LOG2 * 1.2 + 14], ids=["array", "mass spectra"])
def test_another_base_is_asked_for_and_converted(tmp_path, scale, truth):
    assert as_log2(truth).scale == "log2"
    values = truth * UNITS[scale]
    with pytest.raises(sn.InputError, match="--scale log2, log10, ln"):
        as_log2(values)
    result = as_log2(values, scale=scale)
    assert_allclose(result.values, truth)
    result.model.save(tmp_path / "model.npz")
    model = sn.load_model(tmp_path / "model.npz")
    assert_allclose(model.apply(values), truth)
    assert_allclose(model.apply(truth, scale="log2"), truth)
    with pytest.raises(sn.InputError, match="another base"):
        as_log2(truth).model.apply(values)


@pytest.mark.parametrize("scale", UNITS)
@pytest.mark.parametrize("depths", [1, np.linspace(0.6, 1.7, 6)], ids=["raw", "scaled"])
def test_logged_counts_show_their_base(scale, depths):
    assert as_log2((np.log2(COUNTS / depths + 1) * UNITS[scale]).round(4)).scale == scale


@pytest.mark.parametrize(
    ("words", "scale"),
    [
        ("Signals were log10 transformed", "log10"),
        ("log(base 10) of the signal; -log10 p-values are given too", "log10"),
        ("natural logarithm of intensities", "ln"),
        ("Log-2 values, ranked by -log10(p)", "log2"),
    ],
)
def test_a_file_is_believed(tmp_path, words, scale):
    result = as_log2(sn.read(write(tmp_path, LOG2 * UNITS[scale], [f"# {words}"])))
    assert_allclose(result.values, LOG2)
    series = series_matrix(["!Sample_data_processing", *[words] * len(ACCESSIONS)])
    assert sn.read(save(tmp_path, series)).scale == scale


def test_headers_state_a_scale_only_if_all_do(tmp_path):
    assert sn.read(write(tmp_path, LOG2, names=[f"log10 {n}" for n in NAMES])).scale == "log10"
    assert sn.read(write(tmp_path, LOG2, names=[f"log_{n}" for n in range(6)])).scale is None


def test_words_that_the_values_contradict_are_not_believed(tmp_path):
    path = write(tmp_path, 2**LOG2, ["# log2 was taken for the analysis"])
    assert as_log2(sn.read(path)).scale == "linear"


def test_linear_values_under_50_are_not_taken_for_logarithms():
    with pytest.raises(sn.InputError, match="noise grows"):
        as_log2(np.minimum(2 ** (LOG2 / 2 - 1.5), 49))
    with pytest.raises(sn.InputError, match="unclear"):
        as_log2(np.minimum(2**LOG2 / 1000 - 0.1, 49))


@pytest.mark.parametrize("ddof", [0, 1])
def test_z_scores_are_refused(ddof):
    scores = (LOG2 - LOG2.mean(1, keepdims=True)) / LOG2.std(1, ddof=ddof, keepdims=True)
    with pytest.raises(sn.InputError, match="are z-scores"):
        as_log2(scores.round(2), scale="log2")
    with pytest.raises(sn.InputError, match="unclear"):
        as_log2(scores[:, :3])


def test_rounded_intensities_are_not_counts():
    assert as_log2(COUNTS).scale == "counts"
    noisy = np.abs(2 ** LOG2.mean(1, keepdims=True) + RNG.normal(0, 20, LOG2.shape))
    assert as_log2(np.ceil(noisy)).scale == "linear"
    assert as_log2(pd.DataFrame(COUNTS, [f"{n}_at" for n in IDS])).scale == "linear"


def test_files_on_different_scales_are_joined(tmp_path):
    def other(values, *above):
        return write(tmp_path, values, *above, names=list("abcdef"), file="other.tsv")

    first = write(tmp_path, LOG2)
    for values, *above in ([2**LOG2], [LOG2 * UNITS["log10"], ["# log10"]]):
        result = as_log2(sn.read([first, other(values, *above)], exclude="a"))
        assert_allclose(result.values, np.hstack([LOG2, LOG2[:, 1:]]))
    with pytest.raises(sn.InputError, match=r"other\.tsv.*unclear"):
        as_log2(sn.read([first, other(LOG2 * UNITS["ln"])]))
    with pytest.raises(sn.InputError, match="Counts cannot be joined"):
        as_log2(sn.read([first, other(COUNTS)]))


def scanpy_object():
    data = anndata.AnnData(sparse.csr_matrix(np.log1p(2**LOG2.T)), uns={"log1p": {}, "lab": "x"})
    data.var["kind"], data.obsm["pca"] = IDS, np.eye(6)
    return data


@pytest.mark.parametrize("place", ["layer", "raw"])
@pytest.mark.parametrize("opened", ["memory", "backed", "file"])
def test_anndata_gives_its_counts_and_keeps_the_rest(tmp_path, place, opened):
    data = scanpy_object()
    if place == "raw":
        data.raw = anndata.AnnData(sparse.csr_matrix(COUNTS.T))
    data.layers["counts" if place == "layer" else "other"] = sparse.csr_matrix(COUNTS.T)
    data.write_h5ad(path := tmp_path / "a.h5ad")
    if opened == "file":
        assert_allclose(sn.read(path).values, COUNTS)
        return
    result = as_log2(anndata.read_h5ad(path, backed="r") if opened == "backed" else data)
    back = result.values
    assert_allclose(back.X.T, as_log2(COUNTS).values)
    assert list(back.var["kind"]) == [IDS[row] for row in result.rows]
    assert back.uns == {"log1p": {"base": 2}, "lab": "x"}
    assert "pca" in back.obsm
    assert {"counts", "other"} & set(back.layers)
    assert data.uns["log1p"] == {}


def test_scanpys_logarithm_is_natural():
    assert_allclose(as_log2(scanpy_object()).values.X.T, np.log2(1 + 2**LOG2))


def test_a_few_logged_intensities_are_not_taken_for_cycles(tmp_path):
    rows = table_rows(IDS[:300], [f"LFQ intensity {name}" for name in NAMES], LOG2[:300] + 16)
    perseus = [[*row[1:], row[0]] for row in rows]
    perseus.insert(1, ["#!{Type}E", *"EEEEET"])
    assert as_log2(sn.read(save(tmp_path, perseus))).scale == "log2"
    assert as_log2(pd.DataFrame(LOG2[:300] + 16, columns=rows[0][1:])).scale == "log2"


@pytest.mark.parametrize("scale", UNITS)
def test_logarithms_of_exported_intensities_show_their_base(scale):
    logged = np.log2((2 ** (LOG2 + 6)).round(1)) * UNITS[scale]
    assert as_log2(logged).scale == scale
    for altered in (logged.round(3), logged + np.linspace(-0.1, 0.13, 6)):
        with pytest.raises(sn.InputError, match="unclear"):
            as_log2(pd.DataFrame(altered, [f"P{10000 + row}" for row in range(2000)]))
