import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadynorm import InputError
from steadynorm.evaluate.roc import roc


@given(st.lists(st.integers(0, 5), min_size=1), st.lists(st.integers(0, 5), min_size=1))
def test_the_area_is_the_share_of_pairs_in_the_right_order(changed, steady):
    gaps = np.subtract.outer(changed, steady)
    curve = roc(changed + steady, [True] * len(changed) + [False] * len(steady))
    assert curve.auc == pytest.approx((gaps > 0).mean() + (gaps == 0).mean() / 2)


def test_the_standard_error_matches_the_spread_of_exponential_scores():
    rng = np.random.default_rng(0)
    changed = np.arange(200) < 40
    curves = [roc(rng.exponential(np.where(changed, 4, 1)), changed) for _ in range(2000)]
    spread = np.std([curve.auc for curve in curves])
    assert np.mean([curve.auc_se for curve in curves]) == pytest.approx(spread, rel=0.05)


def test_a_gene_without_a_score_ranks_last():
    assert roc([np.nan, -5.0, 1.0], [True, False, True]).auc == 0.5


@pytest.mark.parametrize("changed", [[True, True], [False, False], [True]])
def test_a_truth_that_gives_no_curve_is_refused(changed):
    with pytest.raises(InputError):
        roc([1.0, 2.0], changed)
