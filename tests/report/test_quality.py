import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest

import steadynorm as sn
from steadynorm.report.quality import check_quality
from steadynorm.stats.descriptive import quantiles
from tests.support import read_counts
from tests.support.report_studies import chip_study, table_study


def verdicts(study, **options):
    result = sn.normalize(study, **{"groups": "group"} | options)
    return {verdict.check: verdict for verdict in check_quality(result)}


def alarms(study, **options):
    found = verdicts(study, **options).items()
    return {check: list(v.arrays) for check, v in found if v.status == "attention"}


def noise(study, size):
    return np.random.default_rng(1).normal(0, size, len(study.ids))


@pytest.mark.parametrize("per_group", [2, 3, 6, 40])
@pytest.mark.parametrize("changed", [0, 0.3])
@pytest.mark.parametrize("groups", ["group", None])
def test_clean_studies_raise_no_alarm(per_group, changed, groups):
    assert alarms(table_study(per_group, changed=changed), groups=groups) == {}


@pytest.mark.parametrize("per_group", [2, 3, 9])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_noisy_array_is_named(per_group, gaps):
    study = table_study(per_group)
    study.values[:, 1] += noise(study, 1.0)
    study.values[np.random.default_rng(2).random(study.values.shape) < gaps] = np.nan
    assert alarms(study) == {"outliers": ["normal2"]}


def test_noise_shows_in_the_bright_genes_where_the_dim_are_noisy_anyway():
    study = table_study(3, genes=2000, changed=0)
    dim = np.argsort(study.values.mean(axis=1))[:1550]
    study.values[dim] += np.random.default_rng(2).normal(0, 1, (len(dim), 6))
    study.values[:, 1] += noise(study, 0.9)
    assert alarms(study, method="median") == {"outliers": ["normal2"]}


def test_an_array_that_is_wrong_in_a_tenth_of_its_genes_is_named():
    study = table_study(6)
    study.values[:80, 1] = study.values[80:160, 1]
    assert alarms(study) == {"outliers": ["normal2"]}


def test_two_arrays_with_one_fault_do_not_hide_each_other():
    study = table_study(9)
    study.values[:, :2] += noise(study, 1.0)[:, None]
    assert sorted(alarms(study)["outliers"]) == ["normal1", "normal2"]


def test_a_mixed_group_and_a_lone_array_are_not_outliers():
    study = table_study(6, sheet={"group": ["normal"] * 8 + ["tumour"] * 3 + ["other"]}, changed=0)
    study.values[:, 8:] += np.random.default_rng(1).normal(0, 0.6, (len(study.ids), 4))
    assert alarms(study, method="median") == {}


@pytest.mark.parametrize("per_group", [2, 3, 9])
@pytest.mark.parametrize("rescan_noise", [0, 0.05])
def test_a_duplicate_is_named_whatever_its_brightness(per_group, rescan_noise):
    study = table_study(per_group)
    study.values[:, 1] = study.values[:, 0] + 0.7 + noise(study, rescan_noise)
    assert alarms(study) == {"duplicates": ["normal1", "normal2"]}


def test_three_copies_are_all_named():
    study = table_study(6)
    study.values[:, 1:3] = study.values[:, :1]
    assert alarms(study) == {"duplicates": ["normal1", "normal2", "normal3"]}


@pytest.mark.parametrize("per_group", [3, 9])
@pytest.mark.parametrize("changed", [0.02, 0.3])
def test_swapped_labels_are_named(per_group, changed):
    study = table_study(per_group, changed=changed)
    study.values[:, [0, -1]] = study.values[:, [-1, 0]]
    assert alarms(study) == {"labels": ["normal1", f"tumour{per_group}"]}
    assert "normal1 is labelled normal but looks like tumour" in verdicts(study)["labels"].message


def test_a_swap_among_six_arrays_shows_in_a_dozen_genes():
    study = table_study(3, genes=10_000, changed=0)
    study.values[:12, 3:] += 2.5
    assert verdicts(study, method="median")["labels"].status == "pass"
    study.values[:, [0, -1]] = study.values[:, [-1, 0]]
    assert alarms(study, method="median") == {"labels": ["normal1", "tumour3"]}


def test_one_wrong_label_among_six_arrays_is_named():
    groups = ["normal"] * 2 + ["tumour"] * 4
    assert alarms(table_study(3), groups=groups, method="median") == {"labels": ["normal3"]}


def test_one_wrong_label_among_many_groups_is_named():
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(7), 4)
    effects = rng.normal(0, 2, (600, 7)) * (rng.random((600, 7)) < 0.05)
    values = rng.normal(8, 2, (600, 1)) + effects[:, truth] + rng.normal(0, 0.2, (600, 28))
    labels = [f"g{group}" for group in [5, *truth[1:]]]
    verdict = verdicts(values, groups=labels, method="median", scale="log2")["labels"]
    assert len(verdict.arrays) == 1
    assert "is labelled g5 but looks like g0" in verdict.message


def test_a_swap_within_a_pair_shows_through_large_differences_between_patients():
    study = table_study(8, changed=0.05)
    study.values[:] += np.tile(np.random.default_rng(1).normal(0, 2, (len(study.ids), 8)), 2)
    study.values[:, [0, 8]] = study.values[:, [8, 0]]
    found = alarms(study, pairs=list("abcdefgh") * 2, method="median")
    assert (found["labels"], "duplicates" in found) == (["normal1", "tumour1"], False)


def days(*numbers):
    return [f"2020-03-{day:02}T{hour:02}:00:00" for hour, day in enumerate(numbers)]


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("batch", list("1" * 10 + "2" * 10), "wholly"),
        ("Batch", list("1111111112" + "1222222222"), "partly"),
        ("batch", list("12" * 10), "not"),
        ("scan_date", days(*[1] * 10, *[9] * 10), "wholly"),
        ("scan_date", days(*range(1, 21)), "wholly"),
        ("scan_date", days(*range(1, 21, 2), *range(2, 21, 2)), "not"),
        ("scan_date", [None, *days(*[1] * 19)], "not"),
    ],
)
def test_confounding(name, column, expected):
    study = table_study(10, genes=100)
    study = replace(study, sheet={**study.sheet, name: column})
    verdict = verdicts(study, method="median")["confounding"]
    assert f"are {expected} confounded with {name}" in verdict.message
    assert verdict.status == ("pass" if expected == "not" else "attention")


def test_a_modelled_batch_is_said_to_be_allowed_for():
    batches = list("1111111112" + "1222222222")
    verdict = verdicts(table_study(10, genes=100), method="median", batches=batches)["confounding"]
    assert "The tests allow for it" in verdict.message


def test_quantile_normalized_input_is_recognised_and_floored_input_is_not():
    study = table_study()
    normalized = sn.normalize(study, method="quantile").values.round(3)
    assert "already_normalized" in alarms(replace(study, values=normalized))
    floored = np.maximum(study.values, np.quantile(study.values, 0.6))
    assert "already_normalized" not in alarms(replace(study, values=floored), method="median")


def test_raw_counts_of_even_libraries_are_not_taken_as_normalized():
    counts, groups = read_counts.simulate([1] * 6, genes=20000)
    found = verdicts(counts, groups=groups, method="tmm")
    assert found["already_normalized"].status == "pass"


def test_a_truly_shifted_group_is_off_centre_on_all_genes_but_not_on_steady_ones():
    result = sn.normalize(table_study(changed=0.65), groups="group", expect="up")
    on_all_genes = replace(result, data=replace(result.data, steady=None))
    for each, status in ((result, "pass"), (on_all_genes, "attention")):
        assert {v.check: v.status for v in check_quality(each)}["rle"] == status


def test_chips_are_checked_for_saturation_and_percent_present():
    assert alarms(chip_study(), method="quantile") == {}
    found = alarms(chip_study(saturated=1, dead=4), method="quantile")
    assert (found["saturation"], found["percent_present"]) == (["chip1"], ["chip4"])


def test_a_blotch_is_found_but_not_a_brighter_chip():
    study = chip_study()
    cells = [reader() for reader in study.readers]
    cells[1] *= 2
    cells[4].reshape(60, 80)[5:25, 30:55] *= 1.6
    found = alarms(replace(study, readers=[chip.copy for chip in cells]), method="quantile")
    assert found["surfaces"] == ["chip4"]
    assert verdicts(study.take([0, 3]), method="quantile")["surfaces"].status == "skipped"


@pytest.mark.parametrize(
    ("name", "blotched"),
    [
        ("latin_square_u95a_cel", ["1532b99hpp_av04", "2353a99hpp_av08"]),
        ("nci60_breast_colon_cel", []),
    ],
)
def test_the_blotches_of_real_chips_are_found(shared_data, name, blotched):
    files = sorted((shared_data / name).glob("*.CEL*"))
    study = sn.read(files, layout=shared_data / "layouts/HG_U95A.tsv.gz")
    assert sorted(verdicts(study, groups=None, method="none")["surfaces"].arrays) == blotched


def test_verdicts_are_json_and_do_not_depend_on_the_order_of_rows():
    study = table_study(genes=3000)
    study.values[:, 1] += noise(study, 1.0)
    first, second = (
        [asdict(verdict) for verdict in verdicts(each, method="median").values()]
        for each in (study, replace(study, values=study.values[::-1]))
    )
    assert json.dumps(first) == json.dumps(second)


def test_quantiles_match_numpy_with_gaps():
    values = np.random.default_rng(0).normal(size=(30, 4))
    values[values > 1] = np.nan
    shares = [0, 0.3, 0.5, 1]
    np.testing.assert_allclose(quantiles(values, shares), np.nanquantile(values, shares, axis=0))


def test_checks_load_nothing_for_drawing():
    code = "import sys, steadynorm.report.quality; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_planted_faults_are_named_among_real_arrays(shared_data):
    folder = shared_data / "all_leukemia"
    study = sn.read(folder / "rma_log2.tsv.gz", samples=folder / "samples.tsv")
    values = study.values.copy()
    values[:, 10] += noise(study, 0.6)
    values[:, 21] = values[:, 20] + noise(study, 0.05)
    values[:, [30, 120]] = values[:, [120, 30]]
    assert alarms(replace(study, values=values), groups="lineage") == {
        check: [study.samples[index] for index in arrays]
        for check, arrays in {"outliers": [10], "duplicates": [20, 21], "labels": [30, 120]}.items()
    }
