import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadynorm.analysis.changes import calls
from steadynorm.analysis.usual import band_means, intensity_bands
from steadynorm.comparison.scoring import (
    choose_replicates,
    disagreements,
    draw_fold_changes,
    draw_lopsided_changes,
    fold_change_error,
    overlap,
    replicate_variance,
    score_stress,
    share_larger,
)


def test_variance_is_pooled_within_groups_and_blind_to_their_difference():
    values = np.array([[1.0, 3, 100, 104], [1, 3, 100, np.nan]])
    assert replicate_variance(values, np.eye(2)[[0, 0, 1, 1]]) == pytest.approx([5, 2])


@pytest.mark.parametrize(("genes", "per_set"), [(20_000, 100), (6000, 50), (60, 1)])
def test_six_equal_sets_of_present_genes_get_the_papers_factors(genes, per_set):
    present = np.arange(genes) % 2 == 0
    change = draw_fold_changes(present, np.random.default_rng(0))
    factors, counts = np.unique(2 ** change[change != 0], return_counts=True)
    assert factors == pytest.approx([0.17, 0.25, 0.5, 2, 4, 6])
    assert counts.tolist() == [per_set] * 6
    assert not change[~present].any()


def test_the_fold_change_error_is_a_mean_over_the_pairs_without_gaps():
    changed = np.array([[2.0, 4.0], [3.0, np.nan], [np.nan, np.nan]])
    errors = fold_change_error(np.zeros((3, 2)), changed, np.ones((3, 2)))
    np.testing.assert_array_equal(errors, [5, 4, np.nan])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_the_shares_of_two_methods_add_up_to_one(scores):
    first, second = np.array([*scores, (np.nan, 1)]).T
    assert share_larger(first, second) + share_larger(second, first) == pytest.approx(1)
    assert share_larger(first + 9, second) == 1


def test_replicates_come_from_the_largest_groups_and_never_alone():
    strata = np.repeat([0, 1, 2], [3, 1, 5])
    rng = np.random.default_rng(0)
    for most, expected in [(20, [[2] * 5, [0] * 3]), (7, [[2] * 5, [0] * 2]), (6, [[2] * 5])]:
        assert [strata[s].tolist() for s in choose_replicates(strata, most, rng)] == expected


def test_bands_are_of_equal_size_and_their_means_leave_out_gaps():
    level = np.append(np.arange(300.0)[::-1], np.nan)
    values = np.column_stack([level, np.where(level < 100, np.nan, 1)])
    means = band_means(values, intensity_bands(level))
    np.testing.assert_array_equal(means, [[49.5, np.nan], [149.5, 1], [249.5, 1]])


def test_the_stress_is_lopsided_and_spares_genes_that_are_not_eligible():
    eligible = np.arange(20_000) >= 1000
    change = draw_lopsided_changes(eligible, np.random.default_rng(0))
    assert not change[~eligible].any()
    assert np.mean(change[eligible] > 0) == pytest.approx(0.27, abs=0.01)
    assert np.mean(change[eligible] < 0) == pytest.approx(0.03, abs=0.01)


def test_a_tilt_counts_as_error_though_it_averages_to_zero():
    level, change = np.arange(1000.0), np.zeros(1000)
    score = score_stress(change, level, np.where(level < 500, -0.3, 0.3), np.full(1000, np.nan))
    assert score.error == pytest.approx(0.3)
    assert np.isnan(score.false_share)


def test_a_gene_called_the_wrong_way_is_not_found():
    change, fold = np.array([1.0, 1, 1, 0, 0]), np.array([1.0, -1, 1, 1, 0])
    score = score_stress(change, np.arange(5.0), fold, np.array([0.01, 0.01, 0.5, 0.01, 0.9]))
    assert (score.false_share, score.found_share) == pytest.approx((1 / 3, 1 / 3))


def test_methods_agree_only_on_genes_called_in_one_direction():
    fold = np.array([[1.0, 1], [1, -1], [-1, -1], [1, np.nan]])
    called = calls(fold, np.array([[0.01, 0.01], [0.01, 0.01], [0.01, 0.2], [0.2, np.nan]]))
    assert overlap(called).tolist() == [[3, 1], [1, 2]]
    differs, reverses = disagreements(called)
    assert differs.tolist() == [False, True, True, False]
    assert reverses.tolist() == [False, True, False, False]
