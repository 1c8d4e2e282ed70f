import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import steadynorm as sn
from tests.support.read_counts import changes, oracle

BEADS = oracle("beads")
PROBES, NEGATIVES = BEADS[:800], BEADS[800:]
DETECTION = PROBES.apply(lambda x: (NEGATIVES[x.name].to_numpy() > x.to_numpy()[:, None]).mean(1))


def profile(path, signals, detection=None, **facts):
    frame = signals.add_suffix(".AVG_Signal").rename_axis("PROBE_ID").assign(**facts)
    if detection is not None:
        frame = frame.join(detection.add_suffix(".Detection Pval"))
    frame.to_csv(path, sep="\t")
    return path


def test_negative_controls_give_limmas_correction(tmp_path):
    controls = profile(tmp_path / "controls.txt", NEGATIVES.iloc[:, ::-1], TargetID="NEGATIVE")
    apart = [profile(tmp_path / "probes.txt", PROBES), controls]
    together = profile(tmp_path / "all.txt", BEADS, TargetID=["gene"] * 800 + ["NEGATIVE"] * 200)
    for paths in (apart, together):
        result = sn.normalize(sn.read(paths), method="none")
        assert_allclose(result.values, np.log2(oracle("nec_controls")), atol=1e-8)
        assert_allclose(result.model.place(sn.read(paths)).values, result.values)


@pytest.mark.parametrize("scores", [DETECTION, 1 - DETECTION], ids=["p-values", "scores"])
def test_detection_p_values_give_limmas_correction(tmp_path, scores):
    study = sn.read(profile(tmp_path / "probes.txt", PROBES, scores))
    values = sn.normalize(study, method="none").values
    assert_allclose(values, np.log2(oracle("nec_detection")), atol=0.01)
    assert_allclose(sn.normalize(study, method="none", background="none").values, np.log2(PROBES))


def test_a_saved_model_corrects_new_arrays_or_says_why_not(tmp_path):
    genes = {"probe": PROBES.index, "gene": [f"g{n // 2}" for n in range(800)]}
    path = profile(tmp_path / "probes.txt", PROBES, DETECTION)
    result = sn.normalize(sn.read(path, probe_map=genes), method="quantile")
    assert "background" in result.arrays.columns
    result.model.save(tmp_path / "model.npz")
    model = sn.load_model(tmp_path / "model.npz")
    assert_allclose(model.place(sn.read(path)).values, result.values, atol=0.05)
    with pytest.raises(sn.InputError, match="with detection p-values"):
        model.place(PROBES)


@pytest.mark.parametrize("kind", ["unrelated", "ranks"])
def test_p_values_of_another_kind_correct_nothing(tmp_path, kind):
    p_values = 1 - PROBES.rank(pct=True)
    if kind == "unrelated":
        p_values = p_values.iloc[::-1].set_axis(PROBES.index)
    study = sn.read(profile(tmp_path / "probes.txt", PROBES, p_values))
    assert_allclose(sn.normalize(study, method="none").values, np.log2(PROBES))


def test_compare_injects_changes_above_the_background(tmp_path):
    twice = [table.join(table.add_suffix("again")) for table in (PROBES, DETECTION)]
    study = sn.read(profile(tmp_path / "probes.txt", *twice))
    comparison = sn.compare(study, methods="median")
    assert not comparison.problems
    assert comparison.methods["stress_error"].is_not_null().all()


def test_a_control_profile_of_other_arrays_is_refused(tmp_path):
    controls = profile(tmp_path / "c.txt", NEGATIVES.add_prefix("other "), TargetID="NEGATIVE")
    with pytest.raises(sn.InputError, match="No control profile has all of its samples"):
        sn.read([profile(tmp_path / "probes.txt", PROBES), controls])


def subtracted():
    """Intensities with a noise of 30 about zero. The first 100 genes rise fourfold."""
    rng = np.random.default_rng(0)
    signal = np.exp(rng.normal(6, 1.5, (3000, 1))) * (np.arange(3000) < 1800)[:, None]
    signal = signal * rng.lognormal(0, 0.1, (3000, 8))
    signal[:100, 4:] *= 4
    return pd.DataFrame(signal + rng.normal(0, 30, signal.shape)).add_prefix("s")


@pytest.mark.parametrize("lowest", [-np.inf, 0], ids=["negative", "cut at zero"])
def test_noise_about_zero_makes_no_large_fold_changes(lowest):
    table = subtracted().clip(lower=lowest)
    result = sn.normalize(table, groups=["a"] * 4 + ["b"] * 4, method="median")
    found = changes(result)
    assert found.log2_fold_change[1800:].abs().max() < 2.2
    assert np.ptp(result.values[1800:].to_numpy()) < 4
    assert found.log2_fold_change[:100].median() == pytest.approx(2, abs=0.15)
    assert_allclose(result.model.place(table[["s2"]]).values, result.values[["s2"]])


def test_a_stray_negative_value_raises_nothing_else():
    table = subtracted()[:1800].abs()
    table.iloc[5, 5] = -999
    values = sn.normalize(table, method="none").values
    assert_allclose(values.drop(index=5), np.log2(table.drop(index=5)))


def test_real_negative_values_give_plausible_fold_changes(shared_data):
    folder = shared_data / "gct_cls"
    study = sn.read(folder / "Leukemia_hgu95av2.gct.gz", samples=folder / "Leukemia.cls")
    groups = [name[:3] for name in study.samples]
    found = changes(sn.normalize(study, groups=groups, method="quantile"))
    assert 4 < found.log2_fold_change.abs().max() < 8
