import numpy as np
import pytest
from scipy import special, stats

from steadynorm.stats.changes import benjamini_hochberg
from steadynorm.stats.moderation import inverse_trigamma


@pytest.mark.parametrize("y", np.geomspace(1e-9, 1e6, 8))
def test_trigamma_is_inverted(y):
    assert special.polygamma(1, inverse_trigamma(y)) == pytest.approx(y, rel=1e-11)


def test_gaps_do_not_count_as_tests():
    p = np.random.default_rng(0).random(200).round(2) ** 3
    p[::7] = np.nan
    adjusted, known = benjamini_hochberg(p), ~np.isnan(p)
    np.testing.assert_allclose(adjusted[known], stats.false_discovery_control(p[known]))
    assert np.isnan(adjusted[~known]).all()
