"""What must not change the steady method's answer, and what its answer always is."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steadynorm as sn
from benchmarks.planted import plant, simulated_patients
from tests.support.humps import TWO, hump

few = settings(max_examples=8)


@st.composite
def studies(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    sizes = draw(st.lists(st.integers(1, 6), min_size=2, max_size=3))
    groups = np.repeat(np.arange(len(sizes)), sizes)
    patients = simulated_patients(rng, draw(st.sampled_from([40, 400, 11_000])), len(groups))
    values = plant(rng, patients, groups).observed.round(2)
    values[rng.random(values.shape) < draw(st.sampled_from([0, 0.05]))] = np.nan
    return values, groups if draw(st.booleans()) else None, rng


def normalized(values, groups, **options):
    return sn.normalize(values, groups=groups, scale="log2", **options).values


@few
@given(studies())
def test_the_order_of_rows_and_arrays_changes_nothing(study):
    values, groups, rng = study
    rows, arrays = (rng.permutation(size) for size in values.shape)
    shuffled = normalized(values[rows][:, arrays], None if groups is None else groups[arrays])
    np.testing.assert_allclose(shuffled, normalized(values, groups)[rows][:, arrays], atol=1e-6)


@few
@given(studies())
def test_added_offsets_change_only_the_common_level(study):
    values, groups, rng = study
    offsets = rng.normal(0, 3, values.shape[1])
    moved = normalized(values + offsets, groups) - offsets.mean()
    np.testing.assert_allclose(moved, normalized(values, groups), atol=1e-5)


@few
@given(studies())
def test_the_order_of_values_within_an_array_is_kept(study):
    values, groups, _ = study
    after = np.take_along_axis(normalized(values, groups), np.argsort(values, axis=0), axis=0)
    assert not (np.diff(after, axis=0) < 0).any()


def test_the_reference_changes_no_value():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], 4)
    values = plant(rng, simulated_patients(rng, 1000, 12), groups).observed
    for count in (8, 12):
        first, second = (normalized(values[:, :count], groups[:count], reference=r) for r in "01")
        np.testing.assert_allclose(first, second, atol=1e-8)


@pytest.mark.parametrize(("factor", "reference"), [(1, "1"), (1 + 1e-15, "0")])
def test_the_long_climbs_of_small_panels_magnify_no_rounding_error(factor, reference):
    for seed in range(12):
        values, _ = hump(seed, 150, 0.9)
        other = normalized(values * factor, TWO, reference=reference)
        np.testing.assert_allclose(other, normalized(values, TWO), rtol=0, atol=1e-12)
