import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadynorm as sn
from tests.support.new_arrays import GENERAL

RANDOM = np.random.default_rng(0)
CODES = np.repeat(np.arange(300), RANDOM.integers(1, 9, 300))
GENES = np.array([f"g{code}" for code in CODES])
TRUTH = RANDOM.normal(9, 1.5, (300, 1)) + RANDOM.normal(0, 0.05, (300, 8))
GAINS = np.linspace(-0.5, 0.5, 8)
VALUES = TRUTH[CODES] + RANDOM.normal(0, 0.5, (len(CODES), 1)) + GAINS
VALUES += RANDOM.normal(0, 0.05, VALUES.shape)
VALUES[RANDOM.random(VALUES.shape) < 0.02] = np.nan


def centred(values):
    return values - np.nanmean(values, axis=1, keepdims=True)


@pytest.mark.parametrize("method", sorted(set(GENERAL) - {"none"}))
def test_every_method_takes_probes_with_gaps(method):
    controls = CODES < 200 if method == "control-median" else None
    result = sn.normalize(
        VALUES, genes=GENES, groups=list("AB" * 4), method=method, controls=controls, scale="log2"
    )
    assert result.genes["id"].to_list() == [f"g{code}" for code in range(300)]
    assert np.nanmedian(np.abs(centred(result.values) - centred(TRUTH))) < 0.04
    assert_allclose(result.arrays["offset"], GAINS, atol=0.06)


@pytest.mark.parametrize("summary", ["rma", "mbei"])
def test_rows_may_come_in_any_order_and_a_model_remembers_it(summary):
    order = np.random.default_rng(1).permutation(len(CODES))
    options = {"method": "median", "summary": summary, "scale": "log2"}
    shuffled = sn.normalize(VALUES[order], genes=GENES[order], **options)
    rows = [int(name[1:]) for name in shuffled.genes["id"]]
    assert_allclose(shuffled.values, sn.normalize(VALUES, genes=GENES, **options).values[rows])
    assert_allclose(shuffled.model.apply(VALUES[order]), shuffled.values)


@pytest.mark.parametrize("summary", ["rma", "mbei"])
def test_a_gene_is_a_gap_only_where_all_its_probes_are(summary):
    values = VALUES.copy()
    values[CODES == 5] = np.nan
    result = sn.normalize(values, genes=GENES, method="none", summary=summary, scale="log2")
    empty = [np.isnan(values[code == CODES]).all(axis=0) for code in range(300)]
    assert_array_equal(np.isnan(result.values), empty)


def test_a_selection_of_probes_becomes_a_selection_of_genes():
    result = sn.normalize(VALUES, genes=GENES, method="inr", scale="log2")
    assert set(result.genes["steady_probability"]) == {0, 1}


def test_mas5_needs_raw_chips():
    with pytest.raises(sn.InputError, match="mismatch probes of raw chips"):
        sn.normalize(VALUES, genes=GENES, summary="mas5", scale="log2")
