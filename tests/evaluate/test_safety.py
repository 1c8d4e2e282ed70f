import numpy as np
import pytest
from scipy import stats

from steadynorm.analysis.changes import Changes
from steadynorm.analysis.usual import Safety, expected_false_share
from steadynorm.comparison.scoring import most_affected_split


@pytest.mark.parametrize(
    ("shifts", "error", "false", "verdict"),
    [
        ([0.02, 0.02], 0.001, 0.05, "safe"),
        ([0.09, 0.09], 0.001, np.nan, "safe"),
        ([-0.2, -0.2], 0.01, 0.0, "not safe"),
        ([-0.2, 0.2], 0.01, np.nan, "not safe"),
        ([0.04, 0.04], 0.01, 0.3, "not safe"),
        ([0.2, 0.2], 0.15, 0.3, "undecided"),
    ],
)
def test_the_verdict_asks_whether_the_shift_matters_and_is_real(shifts, error, false, verdict):
    safety = Safety(
        contrast="B - A",
        method="quantile",
        shifts=np.array(shifts),
        shift_se=error,
        false_share=false,
    )
    assert safety.verdict == verdict
    assert ("either could be right" in safety.reason) == (verdict == "undecided")


@pytest.mark.parametrize(("factor", "words"), [(0.4, "40%"), (1.5, "100%"), (-1, "none")])
def test_a_second_opinion_is_quoted_but_has_no_vote(factor, words):
    shifts = np.array([-0.2, -0.4])
    safety = Safety(
        contrast="B - A",
        method="quantile",
        shifts=shifts,
        shift_se=0,
        false_share=0,
        second_opinion=factor * shifts,
    )
    assert safety.verdict == "not safe"
    assert f"sees {words} of the shift" in safety.reason


@pytest.mark.parametrize("shift", [0.0, -0.15, 0.3])
def test_the_expected_share_of_false_calls_is_the_one_that_occurs(shift):
    rng, genes, df = np.random.default_rng(0), 40_000, 12.0
    changed = rng.random(genes) < 0.2
    error = 0.15 * np.sqrt(rng.chisquare(df, genes) / df)
    fold = rng.normal(changed * 1.2, 0.15)

    def tested(fold):
        p = 2 * stats.t.sf(np.abs(fold / error), df)
        columns = fold, fold / error, p, stats.false_discovery_control(p), error, np.full(genes, df)
        return Changes("B - A", np.column_stack(columns))

    shifted, bands = tested(fold + shift), np.zeros(genes, dtype=int)
    expected = expected_false_share(shifted, tested(fold), np.array([shift]), bands)
    assert expected == pytest.approx(np.mean(~changed[shifted.calls != 0]), abs=0.04)


def test_without_labels_the_arrays_that_were_moved_together_form_a_group():
    shifts = np.outer([1.0, 2.0, 3.0], [0, 0.2, 0, 0.2, 0, 0]) + 5
    assert most_affected_split(shifts) == pytest.approx([0.25, -0.5, 0.25, -0.5, 0.25, 0.25])
    assert most_affected_split(np.ones((3, 4))).sum() == pytest.approx(0)
