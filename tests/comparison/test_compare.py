from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import steadynorm as sn
from steadynorm.core.names import Words
from steadynorm.evaluate.simulate import demo_study
from steadynorm.methods import median, steady
from tests.support.compared_studies import page_of, small_study

CONTRAST = "tumour - normal"


def compared(made, **options):
    return sn.compare(made.study, **{"groups": "group", "methods": "median"} | options)


def scores(comparison, column):
    return dict(comparison.methods.select("method", column).iter_rows())


@pytest.fixture(scope="module")
def lopsided():
    made = small_study()
    return made, compared(made, methods=None)


def test_the_default_is_every_quick_method_that_applies(lopsided):
    expected = "steady mixture inr ir lr loess cyclic-loess quantile median none"
    assert list(lopsided[1].outcomes) == expected.split()


def test_a_safe_verdict_comes_with_the_runs_own_warnings():
    made = small_study(changed=0.1, up=0.5)
    values = made.values.copy()
    values[:, 1] = values[:, 0]
    values = sn.normalize(values, method="quantile", scale="log2").values
    comparison = sn.compare(values, groups=made.groups, scale="log2", methods="steady")
    page = page_of(comparison)
    assert comparison.verdict == "safe"
    assert "normalized already" in comparison.advice
    assert "Either will do" not in page
    assert (f"disagree on {comparison.disputed} call" in page) == (comparison.disputed > 0)
    for text in ("the input was already normalized", "--exclude", "<dt>steady</dt><dd>Normalizes"):
        assert text in page


def test_a_rough_anchor_is_among_the_caveats():
    made = small_study(changed=0)
    spread = np.random.default_rng(0).normal(0, 0.7, (len(made.values), 1))
    values = made.values + spread * (np.array(made.groups) == "tumour")
    options = {"groups": made.groups, "scale": "log2"}
    comparison = sn.compare(values, methods="steady", **options)
    (record,) = sn.normalize(values, **options).records
    assert record.anchor == "rough"
    assert list(comparison.caveats) == [f"{record.contrast}: {record.describe(Words())}"]
    assert "The anchor is rough" in page_of(comparison)


def test_the_verdict_measures_the_harm_that_quantile_really_does(lopsided):
    made, comparison = lopsided
    (safety,), quantile = comparison.safety, comparison.outcomes["quantile"].changes[CONTRAST]
    untouched = made.direction == 0
    assert comparison.verdict == "not safe"
    assert safety.shifts.mean() == pytest.approx(
        quantile.log2_fold_change[untouched].mean(), abs=0.06
    )
    assert safety.false_share == pytest.approx(untouched[quantile.calls != 0].mean(), abs=0.1)


@pytest.mark.parametrize("groups", ["group", None])
def test_the_verdict_follows_the_changes_with_labels_and_without(groups):
    assert compared(small_study(changed=0.02), groups=groups).verdict == "safe"
    assert compared(small_study(), groups=groups).verdict == "not safe"


def test_quantile_is_not_safe_on_the_demo():
    assert compared(demo_study()).verdict == "not safe"


def test_controls_reveal_a_shift_that_all_other_genes_share():
    made = small_study(changed=0)
    values, controls = made.values.copy(), np.arange(1200) < 100
    values[~controls, 4:] += 1
    found = sn.compare(values, groups=made.groups, scale="log2", controls=controls)
    assert found.verdict == "not safe"
    assert found.safety[0].shifts.mean() == pytest.approx(-1, abs=0.15)
    assert scores(found, "stress_error")["control-median"] < 0.1


def test_the_verdict_on_a_slope_does_not_depend_on_its_unit():
    made, dose = small_study(), np.array([0.0, 0.1, 0, 0.1, 1, 0.9, 1, 0.9])
    shifts = [
        compared(made, groups=None, covariates={"dose": dose * unit}, contrasts="dose").safety[0]
        for unit in (1, 1000)
    ]
    assert shifts[0].shift == pytest.approx(shifts[1].shift, rel=0.01)
    assert shifts[1].verdict == "not safe"


def test_the_stress_test_separates_methods_that_assume_balance(lopsided):
    error, false = (scores(lopsided[1], name) for name in ("stress_error", "stress_false_share"))
    assert error["steady"] < 0.06 < 0.18 < error["quantile"]
    assert false["steady"] < 0.1 < false["quantile"]


def test_doing_nothing_wins_on_copies_and_loses_on_replicates(lopsided):
    copies, replicates, variance = (
        scores(lopsided[1], name)
        for name in ("error_in_copies", "error_in_replicates", "replicate_sd")
    )
    assert copies["none"] == 0 < copies["quantile"]
    assert replicates["steady"] == pytest.approx(0.2 * np.sqrt(2), rel=0.25)
    assert replicates["none"] > 1.3 * replicates["steady"]
    assert variance["none"] > 1.3 * variance["steady"]


def test_variance_is_scored_without_the_labels(lopsided):
    made, comparison = lopsided
    blind = sn.normalize(made.study).values.reshape(-1, 2, 4).var(axis=2, ddof=1).mean(axis=1)
    np.testing.assert_allclose(comparison.scored("variance")["steady"], blind)
    assert "mixture" not in comparison.scored("variance")
    assert "without labels" in scores(comparison, "problem")["mixture"]


def test_the_tables_agree_with_separate_runs():
    made = small_study()
    comparison = compared(made, methods="steady")
    calls = {}
    for method in ("steady", "quantile"):
        table = sn.differential(sn.normalize(made.study, groups="group", method=method))
        calls[method] = ((table["fdr"] < 0.05) * table["log2_fold_change"].sign()).to_numpy()
    differ = calls["steady"] != calls["quantile"]
    assert sorted(comparison.dependent_genes["id"]) == np.array(made.gene_ids)[differ].tolist()
    assert comparison.disputed == differ.sum()
    row = comparison.overlap.filter(first="steady", second="quantile").row(0, named=True)
    assert row["both"] == np.count_nonzero(calls["steady"][~differ])
    assert row["both"] + row["second_only"] == np.count_nonzero(calls["quantile"])
    both_ways = comparison.pairwise.filter(criterion="variance", first="none", second="steady")
    assert both_ways["share_larger_in_first"].item() > 0.9


def test_threads_change_nothing_and_the_seed_changes_only_the_experiments():
    made = small_study(genes=400)
    first, threaded, reseeded = (compared(made, **o) for o in ({"threads": 1}, {}, {"seed": 1}))
    assert_frame_equal(first.methods, threaded.methods)
    assert_frame_equal(first.verdicts, reseeded.verdicts)
    assert scores(first, "stress_error") != scores(reseeded, "stress_error")


def refuse(task):
    raise sn.FitError("It did not converge.", "Try another.")


def test_a_method_that_fails_is_listed_and_the_others_go_on(monkeypatch):
    monkeypatch.setattr(median, "METHOD", replace(median.METHOD, fit=refuse))
    comparison = compared(small_study(), methods=["median,control-median", "lr"])
    assert list(comparison.outcomes) == ["steady", "lr", "quantile", "none"]
    assert scores(comparison, "problem")["median"] == "It did not converge. Try another."
    assert "--controls" in scores(comparison, "problem")["control-median"]
    assert comparison.verdict == "not safe"


def test_without_steady_there_is_no_verdict(monkeypatch):
    monkeypatch.setattr(steady, "METHOD", replace(steady.METHOD, fit=refuse))
    comparison = compared(small_study())
    assert comparison.verdicts["verdict"].to_list() == ["undecided"]
    assert "It did not converge." in comparison.reasons[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"methods": "quantil"}, "no method 'quantil'"),
        ({"groups": "tissue"}, "no column 'tissue'"),
        ({"test": "z"}, "no test 'z'"),
        ({"seed": -1}, "seed"),
    ],
)
def test_what_no_method_could_take_is_an_error(options, words):
    with pytest.raises(sn.InputError, match=words):
        compared(small_study(genes=200), **options)


def test_a_study_that_no_method_can_normalize_is_refused():
    with pytest.raises(sn.InputError, match="only one sample"):
        sn.compare(small_study().values[:, :1], scale="log2")


def test_verdicts_on_real_spike_in_studies(shared_data):
    def read(folder, table):
        return sn.read(shared_data / folder / table, samples=shared_data / folder / "samples.tsv")

    for table in ("published_rma_log2.tsv.gz", "published_mas5_linear.tsv.gz"):
        latin = read("latin_square_u133a", table)
        assert sn.compare(latin, groups="group", methods="steady").verdict == "safe"
    golden = read("golden_spike", "expr_10a_linear.tsv.gz")
    truth = pl.read_csv(shared_data / "golden_spike/truth.tsv", separator="\t", columns=["class"])
    values = golden.values[truth["class"].is_in(["up", "equal"]).to_numpy()]
    assert sn.compare(values, groups=golden.sheet["group"], methods="steady").verdict == "not safe"


def test_every_method_is_tested_as_asked_and_so_is_no_normalization():
    made = small_study()
    for name, outcome in compared(made, test="welch").outcomes.items():
        alone = sn.differential(sn.normalize(made.study, groups="group", method=name), test="welch")
        assert outcome.changes[CONTRAST].p_value == pytest.approx(alone["p_value"].to_numpy())
