"""The steady method on public studies."""

import subprocess
import sys

import numpy as np
import pytest

import steadynorm as sn
from benchmarks.steady_accuracy import golden_spike, liver_shifts, loven, maqc, mskcc


@pytest.mark.parametrize("options", [[], ["--no-labels"]], ids=["labels", "no labels"])
def test_the_yardstick_passes(shared_data, options):
    script = shared_data.parent / "yardstick" / "accuracy.py"
    done = subprocess.run([sys.executable, "-B", script, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("offset", [-2.0, 0.0, 0.7])
def test_golden_spikes_equal_genes_stay_put(shared_data, offset):
    median, auc = golden_spike(shared_data, "steady", offset)
    assert abs(median) < 0.03
    assert auc >= 0.88


def test_no_harm_on_mskcc(shared_data):
    ours, quantile = (np.array(mskcc(shared_data, method)) for method in ("steady", "quantile"))
    assert (ours < 1.1 * quantile).all()


@pytest.mark.parametrize("labels", [True, False])
def test_no_harm_on_maqc(shared_data, labels):
    assert maqc(shared_data, "steady", labels) < 1.1 * maqc(shared_data, "quantile", labels)


def test_unlike_tissues_are_not_anchored_on_a_flank(shared_data):
    folder = shared_data / "maqc_illumina_3sites"
    study = sn.read(folder / "raw_linear.tsv.gz", samples=folder / "samples.tsv")
    tests = sn.differential(sn.normalize(study, groups="group"))
    medians = tests["contrast", "log2_fold_change"].group_by("contrast").median()[:, 1]
    assert medians.abs().max() < 0.06


def test_spikes_keep_the_global_shift_of_c_myc(shared_data):
    assert loven(shared_data, "steady") == pytest.approx(0.16 + 2.56, abs=0.3)


def test_a_study_with_a_scrambled_array_and_no_peak_stays_near_quantile(shared_data):
    folder = shared_data / "gct_cls"
    study = sn.read(folder / "Leukemia_hgu95av2.gct.gz", samples=folder / "Leukemia.cls")
    ours, quantile = (sn.normalize(study, groups="class", method=m) for m in ("steady", "quantile"))
    assert ours.arrays["offset"].abs().max() < 1.5
    (record,) = ours.records
    assert record.anchor == "rough"
    assert abs(record.shift_from_all_genes) < min(record.anchor_se, 0.15)
    # The anchor's error costs calls, but adds next to none that quantile would not make.
    mine, theirs = (result.analysis.changes[0].calls for result in (ours, quantile))
    assert np.count_nonzero(mine) > 0.7 * np.count_nonzero(theirs)
    assert (mine == theirs)[mine != 0].mean() > 0.95


def test_the_livers_shift_does_not_depend_on_pairs_or_stray_groups(shared_data):
    folder = shared_data / "liver_cancer"
    shifts = list(liver_shifts(folder).values())
    assert np.ptp(shifts) < 0.05


@pytest.mark.parametrize("section", ["spikes", "known"])
def test_real_studies_with_a_known_answer(shared_data, section):
    script = shared_data.parent / "yardstick" / "realism.py"
    done = subprocess.run([sys.executable, "-B", script, section], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
