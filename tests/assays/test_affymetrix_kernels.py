import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from steadynorm import FitError
from steadynorm.assays.affymetrix import mas5, mbei, rma
from steadynorm.assays.affymetrix.mas5 import carry_mismatches
from steadynorm.assays.affymetrix.probe_sets import ProbeSets, median
from steadynorm.stats import normexp
from tests.support.chip_files import make_images, make_layout

set_sizes = st.lists(st.integers(1, 40), min_size=1, max_size=12)


def sets_of(sizes):
    return ProbeSets(np.cumsum([0, *sizes]))


@given(set_sizes)
def test_medians_of_padded_sets_with_gaps(sizes):
    random, sets = np.random.default_rng(0), sets_of(sizes)
    values = np.where(random.random(sum(sizes)) < 0.3, np.nan, random.normal(size=sum(sizes)))
    parts = [part[~np.isnan(part)] for part in np.split(values, sets.starts[1:-1])]
    expected = [np.median(part) if len(part) else np.nan for part in parts]
    assert_allclose(sets.per_set(median, values), expected)


def test_a_large_chip_is_worked_on_in_pieces():
    values = np.random.default_rng(0).normal(size=(30_000, 11))
    assert_allclose(sets_of([11] * 30_000).per_set(median, values.ravel()), np.median(values, 1))


@pytest.mark.parametrize("learn", [rma.probe_effects, mbei.probe_effects])
@given(sizes=set_sizes, arrays=st.integers(1, 12))
def test_a_set_is_fitted_the_same_alone_as_padded_among_others(learn, sizes, arrays):
    random, sets = np.random.default_rng(arrays), sets_of(sizes)
    values = 8 + random.standard_t(3, (sum(sizes), arrays)) / 3
    values[random.random(values.shape) < 0.1] = np.nan
    alone = [learn(part[None].copy())[0] for part in np.split(values, sets.starts[1:-1])]
    assert_allclose(sets.per_probe(learn, values), np.concatenate(alone), atol=1e-6)


def test_mbei_leaves_out_a_bad_probe_and_a_speck_of_dust():
    random = np.random.default_rng(0)
    theta, phi = random.uniform(500, 1500, 20), random.uniform(0.5, 1.5, 16)
    values = np.outer(phi, theta) + random.normal(0, 5, (16, 20))
    values[3] = random.uniform(200, 3000, 20)
    values[9, 4] *= 3
    effects = mbei.probe_effects(np.log2(values)[None])[0]
    assert np.flatnonzero(effects[:, 0] == 0).tolist() == [3]
    found = np.exp2(mbei.signals(np.log2(values).T, *(np.tile(e, (20, 1)) for e in effects.T)))
    ratios = np.delete(found / theta, 4)
    assert_allclose(ratios, ratios.mean(), rtol=0.01)


def test_the_table_of_the_normal_mean_holds_far_into_both_tails():
    z = np.r_[np.linspace(-60, 60, 20_001), np.nan]
    expected = z + np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))
    assert_allclose(normexp._positive_mean(z), expected, rtol=1e-9)


def test_rma_background_ignores_gaps():
    random = np.random.default_rng(0)
    pm = random.normal(100, 10, 3000) + random.exponential(200, 3000)
    corrected = rma.correct(np.r_[pm, np.nan])
    assert_array_equal(corrected, np.r_[rma.correct(pm), np.nan])


@pytest.mark.parametrize("pm", [[5.0] * 50, [1.0, 2.0], [np.nan] * 9])
def test_rma_background_says_when_it_cannot_be_fitted(pm):
    with pytest.raises(FitError, match="too few or too alike"):
        rma.correct(np.array(pm))


def test_mas5_zones_treat_rows_and_columns_alike():
    layout = make_layout(44, 26, sizes=[11] * 50)
    image = make_images(layout, 1)[0] + np.arange(44)
    turned = make_layout(26, 44, sizes=[11] * 50)
    turned.pm[:], turned.mm[:] = (c % 44 * 26 + c // 44 for c in (layout.pm, layout.mm))
    assert_allclose(
        mas5.correct(image.ravel(), layout).reshape(26, 44),
        mas5.correct(image.T.ravel(), turned).reshape(44, 26).T,
    )


def test_mismatches_follow_the_curve_of_the_matches():
    before = np.random.default_rng(0).uniform(4, 14, 2000)
    carried = carry_mismatches(np.array([9, np.nan, 5, 1]), before, 1.1 * before)
    assert_allclose(carried, [9.9, np.nan, 5.5, 1.4], atol=0.01)


@pytest.mark.parametrize("pairs", [12, 16, 40])
def test_detection_is_the_signed_rank_test_with_ties(pairs):
    pm, mm = np.random.default_rng(pairs).integers(1, 6, (2, 30, pairs)) * 100.0
    scores = (pm - mm) / (pm + mm) - mas5.TAU
    expected = stats.wilcoxon(scores, alternative="greater", method="approx", axis=1).pvalue
    assert_allclose(mas5.p_values(pm.ravel(), mm.ravel(), sets_of([pairs] * 30)), expected)


def test_detection_of_small_saturated_and_empty_sets():
    pm = np.array([200, 300, 400, 500, 46_100, 46_100, 46_100, 100.0])
    mm = np.array([100, 100, 100, 46_000, 46_000, 46_050, 46_050, np.nan])
    p = mas5.p_values(pm, mm, sets_of([4, 3, 1]))
    assert_allclose(p, [0.5 / 2**3, 0, np.nan])
    assert_array_equal(mas5.detection_calls(p, 0.04, 0.065), [1, 2, np.nan])
