"""Studies in which every gene differs a little, as between real tissues."""

import numpy as np
import pytest

import steadynorm as sn
from benchmarks.planted import simulated_patients
from tests.support.humps import TWO, hump


def fitted(values, groups=TWO, **options):
    return sn.normalize(values, groups=groups, scale="log2", **options)


def bias(result, change):
    return float(np.mean(result.analysis.changes[0].log2_fold_change - change))


def shift(values, groups=TWO, **options):
    return fitted(values, groups, **options).records[0].shift_from_all_genes


@pytest.mark.parametrize("large_up", [0.1, 0.5, 0.9])
def test_the_anchor_is_rough_and_its_error_covers_the_truth(large_up):
    missed, errors, theirs = [], [], []
    for seed in range(5):
        values, change = hump(seed, large_up=large_up)
        result = fitted(values)
        (record,), calls = result.records, result.analysis.changes[0].calls
        assert record.anchor == "rough"
        assert (calls == -np.sign(change)).sum() < 0.03 * np.count_nonzero(calls)
        assert np.mean(calls[np.abs(change) > 1] != 0) > 0.95
        missed.append(abs(bias(result, change)))
        errors.append(record.anchor_se)
        theirs.append(abs(bias(fitted(values, method="quantile"), change)))
    assert np.sum(np.array(missed) < 2 * np.array(errors)) >= 4
    assert np.mean(missed) < (np.mean(theirs) + 0.02 if large_up == 0.5 else np.mean(theirs) / 2)


def test_chance_skewness_does_not_draw_a_balanced_panel_off_its_middle():
    panels = [hump(seed, genes=400) for seed in range(20)]
    ours, theirs = (
        np.linalg.norm([bias(fitted(values, method=name), change) for values, change in panels])
        for name in ("steady", "quantile")
    )
    assert ours < theirs


def test_a_sharp_peak_is_firm():
    rng = np.random.default_rng(0)
    change = (rng.random(3000) < 0.3) * rng.uniform(0.5, 2, 3000)
    (record,) = fitted(simulated_patients(rng, 3000, 12) + np.outer(change, TWO)).records
    assert (record.anchor, record.anchor_se < 0.015) == ("firm", True)
    assert record.shift_from_all_genes == pytest.approx(change.mean(), abs=0.02)


def test_the_anchors_error_is_in_every_standard_error():
    result = fitted(hump(large_up=0.9)[0])
    plain = fitted(result.values, method="none")
    with_, without = (
        sn.differential(each, trend=False)["standard_error"] for each in (result, plain)
    )
    added = (with_**2 - without**2).to_numpy()
    assert added.min() > 0
    assert np.sqrt(added.mean()) == pytest.approx(result.contrasts["anchor_se"][0], rel=0.01)


@pytest.mark.parametrize("large_up", [0.5, 0.65, 0.9])
def test_small_changes_to_the_data_hardly_move_the_anchor(large_up):
    values, _ = hump(1, 12_000, large_up)
    whole = shift(values)
    assert shift(values.round(2)) == pytest.approx(whole, abs=0.005)
    assert shift(values[:, 1:], TWO[1:]) == pytest.approx(whole, abs=0.05)
    assert shift(values[::2]) == pytest.approx(whole, abs=0.04)


def test_the_labels_names_and_the_contrast_change_no_value():
    values, _ = hump(large_up=0.9)
    other = fitted(values, np.array(["z", "a"])[TWO], contrasts="z:a", reference="a")
    np.testing.assert_allclose(other.values, fitted(values).values, atol=1e-8)


@pytest.mark.parametrize("sizes", [(1, 1), (6,), (3, 3, 3, 3, 3)])
def test_unrelated_further_groups_hardly_move_a_contrast(sizes):
    (values, _), rng = hump(2, 2000, 0.9), np.random.default_rng(3)
    groups = np.repeat(2 + np.arange(len(sizes)), sizes)
    tissues = values.mean(axis=1, keepdims=True) + rng.gamma(2, 0.5, (2000, len(sizes)))
    further = tissues[:, groups - 2] + rng.normal(0, 0.2, (2000, len(groups)))
    both = shift(np.hstack([values, further]), np.append(TWO, groups), contrasts="1:0")
    assert both == pytest.approx(shift(values), abs=0.04)


def test_balanced_anchors_on_the_bulk():
    assert shift(hump(large_up=0.9)[0], expect="balanced") == pytest.approx(0, abs=0.01)


def test_the_narrow_edge_of_a_mixture_is_not_taken_silently():
    rng = np.random.default_rng(4)
    first = 2 ** (3 + rng.gamma(4, 1, 6000))
    # A tenth of the genes are in one ingredient only, and all have its mixing ratio.
    second = first * 2 ** rng.normal(0, 2, 6000) * (rng.random(6000) > 0.1)
    mixtures = np.log2(np.column_stack([3 * first + second, first + 3 * second]))
    values = mixtures[:, TWO] + rng.normal(0, 0.05, (6000, 12))
    result = fitted(values)
    assert result.records[0].anchor == "rough"
    missed = abs(bias(result, mixtures[:, 1] - mixtures[:, 0]))
    assert missed < 2 * result.records[0].anchor_se < 1  # the edge is 1.58 away
