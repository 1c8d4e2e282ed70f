import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadynorm as sn
from tests.support import chip_files as files
from tests.support.new_arrays import GENERAL

ORACLE = Path(__file__).parents[1] / "oracles/affy"
SUMMARIES = ["rma", "mas5", "mbei"]
GROUPS = list("AAABBB")
CHANGED = np.arange(600) % 5 < 2


def from_r(name):
    return pl.read_csv(ORACLE / name, separator="\t").drop("id").to_numpy()


@pytest.fixture(scope="module")
def toy():
    return sn.read(ORACLE)


@pytest.fixture(scope="module")
def lopsided(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chips")
    raised = CHANGED * np.random.default_rng(0).uniform(0.5, 2, 600)
    files.write_study(folder, sets=600, changes=np.outer([0, 0, 0, 1, 1, 1], raised))
    return sn.read(folder)


@pytest.fixture(scope="module")
def quiet(tmp_path_factory):
    """Without the specks of dust on the toy chips, which rule a least-squares method."""
    folder = tmp_path_factory.mktemp("chips")
    files.write_study(folder, arrays=10, sets=150)
    return sn.read(folder)


def changes(values):
    return values[:, 3:].mean(axis=1) - values[:, :3].mean(axis=1)


def test_classic_rma_is_affys(toy):
    assert_allclose(sn.normalize(toy, method="quantile").values, from_r("rma.tsv"), atol=1e-7)


def test_classic_mas5_is_affys(toy):
    result = sn.normalize(toy, method="mas5-scale", summary="mas5")
    assert_allclose(result.values, from_r("mas5.tsv"), atol=1e-7)
    large = np.diff(toy.layout.starts) >= 12  # below that the vendor's test is exact, affy's not
    p = result.data.tables["detection_p_values"].to_numpy()
    assert_allclose(p[large], from_r("mas5_p_values.tsv")[large], atol=1e-6)
    assert_allclose(result.arrays["percent_present"], 100 * (p < 0.04).mean(axis=0))


def test_mbei_agrees_with_affys(toy):
    gaps = np.abs(sn.normalize(toy, method="none", summary="mbei").values[1:] - from_r("mbei.tsv"))
    assert np.mean(gaps < 1e-6) > 0.9
    assert np.mean(gaps < np.log2(1.01)) > 0.97


def test_the_default_keeps_a_lopsided_change_that_rma_flattens(lopsided):
    steady = sn.normalize(lopsided, groups=GROUPS)
    assert abs(changes(steady.values)[~CHANGED].mean()) < 0.05
    assert changes(sn.normalize(lopsided, method="quantile").values)[~CHANGED].mean() < -0.3
    assert [stage.starts is not None for stage in steady.data.stages] == [True, False]


@pytest.mark.parametrize("summary", SUMMARIES)
@pytest.mark.parametrize("method", GENERAL)
def test_every_method_with_every_summary_takes_out_the_gains(quiet, method, summary):
    controls = quiet.ids[::2] if method == "control-median" else None
    result = sn.normalize(
        quiet, groups=list("AB" * 5), method=method, summary=summary, controls=controls
    )
    before, after = (
        np.median(values - values.mean(axis=1, keepdims=True), axis=0).std()
        for values in (result.data.before.to_numpy(), result.values)
    )
    assert before > 0.15
    assert after == before if method == "none" else after < before / 2


@pytest.mark.parametrize("summary", SUMMARIES)
def test_a_summary_brings_no_normalization(toy, summary):
    first = toy.readers[0]
    twins = replace(toy, samples=["a", "b"], sheet={}, readers=[first, lambda: 2 * first()])
    plain = sn.normalize(twins, method="none", summary=summary).values
    assert_allclose(plain[:, 1] - plain[:, 0], 1, atol=1e-6)
    result = sn.normalize(twins, method="median", summary=summary)
    assert_allclose(result.values[:, 1], result.values[:, 0], atol=1e-6)
    assert_allclose(result.data.before.to_numpy(), plain, atol=1e-6)


def test_controls_are_probe_sets(lopsided):
    controls = [name for name, changed in zip(lopsided.ids, CHANGED, strict=True) if not changed]
    result = sn.normalize(lopsided, method="control-median", controls=controls, summary="mbei")
    assert_array_equal(result.data.controls, ~CHANGED)
    assert abs(changes(result.values)[~CHANGED].mean()) < 0.05


@pytest.mark.parametrize("summary", SUMMARIES)
def test_order_and_threads_change_nothing(toy, summary):
    options = {"method": "quantile", "summary": summary}
    backward = sn.read(sorted(ORACLE.glob("*.CEL.gz"), reverse=True))
    assert_allclose(
        sn.normalize(backward, threads=3, **options).values[:, ::-1],
        sn.normalize(toy, threads=1, **options).values,
        atol=1e-7,
    )


@pytest.mark.parametrize(
    ("method", "summary"), [("quantile", "rma"), ("mas5-scale", "mas5"), ("median", "mbei")]
)
def test_a_model_carries_its_layout_and_repeats_the_study(toy, tmp_path, method, summary):
    result = sn.normalize(toy, method=method, summary=summary)
    result.model.save(tmp_path / "model.npz")
    model = sn.load_model(tmp_path / "model.npz")
    assert_allclose(model.apply(toy), result.values, atol=1e-9)
    alone = sn.read(ORACLE / "chip04.CEL.gz", layout=ORACLE / "layout.tsv")
    assert_array_equal(model.apply(alone)[:, 0], model.apply(toy)[:, 3])
    assert_array_equal(model.layout.pm, toy.layout.pm)


@pytest.mark.parametrize("summary", SUMMARIES)
def test_masked_cells_are_gaps_on_request(tmp_path, summary):
    layout = files.write_study(tmp_path, arrays=3, sets=60)
    masked = [divmod(cell, layout.columns)[::-1] for cell in layout.pm[:15]]
    image = files.make_images(layout, 3)[0]
    (tmp_path / "a00.CEL").write_bytes(files.text_cel(image, masked=masked))
    for masks, gaps in ((False, []), (True, [[0, 0]])):
        result = sn.normalize(sn.read(tmp_path), method="quantile", summary=summary, masks=masks)
        assert np.argwhere(np.isnan(result.values)).tolist() == gaps


def test_saturation_is_counted_at_a_scanners_ceiling(toy):
    def clipped():
        cells = toy.readers[0]()
        cells[toy.layout.pm[:20]] = 65_534
        cells[toy.layout.pm[20:30]] = 50_000
        return cells

    result = sn.normalize(replace(toy, readers=[clipped, *toy.readers[1:]]), method="none")
    assert_allclose(result.arrays["saturated_share"][:2], [20 / len(toy.layout.pm), 0])


def test_a_scrambled_layout_is_refused_whatever_its_name(tmp_path):
    layout = files.write_study(tmp_path, arrays=2, sets=1800)
    other = np.random.default_rng(0).permutation(len(layout.pm))
    scrambled = replace(layout, pm=layout.pm[other], mm=layout.mm[other])
    sn.normalize(sn.read(tmp_path), method="none")
    with pytest.raises(sn.InputError, match="unrelated intensities"):
        sn.normalize(replace(sn.read(tmp_path), layout=scrambled), method="none")


def test_wrong_options_are_refused(toy):
    with pytest.raises(sn.InputError, match="needs mismatch probes"):
        sn.normalize(replace(toy, layout=replace(toy.layout, mm=None)), summary="mas5")
    with pytest.raises(sn.InputError, match="rma, mas5, mbei"):
        sn.normalize(toy, summary="plier")
    with pytest.raises(sn.InputError, match="in that order"):
        sn.normalize(toy, present_below=0.1)


def test_classic_rma_loads_no_slow_library():
    script = (
        f"import sys, steadynorm as sn; sn.normalize(sn.read({str(ORACLE)!r}), method='quantile');"
        "print(*{'scipy', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_masked_cells_stay_gaps_in_a_comparison_and_its_experiments(tmp_path):
    layout = files.write_study(tmp_path, arrays=3, sets=60)
    masked = [divmod(cell, layout.columns)[::-1] for cell in layout.pm[:15]]
    image = files.make_images(layout, 3)[0]
    (tmp_path / "a00.CEL").write_bytes(files.text_cel(image, masked=masked))
    source = sn.compare(sn.read(tmp_path), methods="quantile", masks=True).unnormalized
    assert np.argwhere(np.isnan(source.values)).tolist() == [[0, 0]]
    changed = source.assay.inject(source.study, source.data, np.ones(3, bool), np.zeros(60))
    again = sn.normalize(changed, method="none", masks=True)
    assert_allclose(again.values, source.values)
