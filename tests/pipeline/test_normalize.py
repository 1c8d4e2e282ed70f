from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array

import steadynorm as sn
from tests.support.plain_study import mentions, noise, unnormalized

IDS, SAMPLES = [f"g{n}" for n in range(30)], list("uvwxyz")
GROUPS = list("aaabbb")


def frame():
    return pd.DataFrame(noise(30, 6), pd.Index(IDS, name="probe"), SAMPLES)


def test_an_array_comes_back_as_an_array_of_its_own():
    values = noise(30, 6)
    result = unnormalized(values)
    np.testing.assert_array_equal(result.values, values)
    result.values[0] = 0
    assert values[0].all()
    assert result.genes["id"].to_list() == [str(n) for n in range(30)]


def test_masked_values_are_gaps():
    values = np.ma.masked_greater(noise(30, 6), 11)
    np.testing.assert_array_equal(np.isnan(unnormalized(values).values), values.mask)


@pytest.mark.parametrize("given", [frame(), frame().reset_index(), frame().astype("Float64")])
def test_a_pandas_frame_comes_back_alike(given):
    result = unnormalized(given)
    pd.testing.assert_frame_equal(result.values, given, check_dtype=False)
    assert result.genes["id"].to_list() == IDS
    assert result.arrays["sample"].to_list() == SAMPLES


@pytest.mark.parametrize("ids", [{"name": IDS}, {"gene_id": range(100, 130)}])
def test_a_polars_frame_has_its_ids_and_annotation_in_front(ids):
    numbers = pl.DataFrame(noise(30, 6), SAMPLES).with_columns(pl.col("u").shift())
    given = pl.DataFrame({**ids, "t": ["ACTB", "CD3D"] * 15}).hstack(numbers)
    result = unnormalized(given, GROUPS)
    assert result.values.equals(given)
    assert result.genes["id"].to_list() == [str(name) for name in given[:, 0]]
    assert sn.differential(result)["t_annotation"].to_list() == ["ACTB", "CD3D"] * 15


def test_repeated_ids_stay_apart_and_are_reported():
    given = frame().rename({"g1": "g0"})
    for matrix in (given, pl.DataFrame(given.reset_index().to_dict("list"))):
        result = unnormalized(matrix)
        assert len(result.genes) == 30
        assert mentions(result, "repeated, and each row stays its own: 'g0'")


def test_labels_in_a_series_or_a_mapping_are_matched_by_name():
    labels = pd.Series(GROUPS, SAMPLES)
    for groups in (labels[::-1], labels[::-1].to_dict(), pd.Series(GROUPS, [9, 3, 4, 1, 0, 7])):
        assert unnormalized(frame(), groups).arrays["group"].to_list() == GROUPS
    with pytest.raises(sn.InputError, match="no entry for 'z'"):
        unnormalized(frame(), labels.rename({"z": "Z"}))


def test_controls_are_ids_or_a_mask():
    mask = pd.Series(np.arange(30) < 3, IDS)
    for controls in (["g0", "g1", "g2", "absent"], mask.to_numpy(), mask[::-1]):
        result = sn.normalize(frame(), method="control-median", controls=controls)
        assert result.genes["control"].to_list() == mask.to_list()
    assert mentions(unnormalized(frame(), controls=["g0", "absent"]), "not in the data (1)")


@pytest.mark.parametrize("method", ["median", "quantile"])
def test_offsets_are_the_arrays_effects_centred(method):
    effects = np.array([0.0, 1, 2, 3, 0, 0])
    result = sn.normalize(noise(2000, 6) + effects, method=method)
    np.testing.assert_allclose(result.arrays["offset"], effects - 1, atol=0.04)
    assert result.genes["steady_probability"].null_count() == 2000


def test_a_methods_options_may_come_as_text():
    typed, text = (sn.normalize(noise(300, 4), method="loess", span=s) for s in (0.4, "0.4"))
    np.testing.assert_array_equal(typed.values, text.values)
    assert text.parameters["span"] == 0.4


def spoiled(column, value):
    given = frame()
    given[column] = value
    return given


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (spoiled("v", np.nan), {}, "are empty: 'v'"),
        (spoiled("v", 3.0), {}, "are constant.*'v'"),
        (spoiled("v", [1, 2, -np.inf] * 10), {}, "row 'g2', column 'v': Infinite values"),
        (spoiled("v", "text"), {}, "not numeric: 'v'"),
        (frame().rename(columns={"v": "u"}), {}, "Several samples are named 'u'"),
        (frame()[:1], {}, "too few genes"),
        (frame()[["u"]], {"method": "quantile"}, "only one sample"),
        (np.ones(5), {}, "1 dimensions"),
        ([["a", "b"]], {}, "not made of numbers"),
        (frame(), {"controls": ["ACTB"]}, "None of the controls"),
        (frame(), {"controls": [True]}, "each of the 30 rows"),
        (frame(), {"genes": ["a"]}, "1 of the 30 rows"),
        (frame(), {"summary": "rma"}, "not probes"),
        (frame(), {"expect": "left"}, "up, down or balanced"),
        (frame(), {"scale": "log3"}, "auto, log2, log10, ln, linear, counts"),
        (frame(), {"method": "loess", "spam": 1}, "no option 'spam'.*baseline, span"),
        (frame(), {"method": "loess", "span": "wide"}, "Give a number"),
        (frame(), {"method": "inr", "curve": "line"}, "Give .*cubic"),
    ],
)
def test_bad_input_is_refused_with_its_cause(matrix, options, message):
    with pytest.raises(sn.InputError, match=message):
        unnormalized(matrix, **options)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("row", [0, 2500, 4999])
def test_an_infinity_is_found_wherever_it_is(order, row):
    values = np.array(noise(5000, 3), order=order)
    values[7, 0], values[row, 1] = np.nan, np.inf
    with pytest.raises(sn.InputError, match=f"row '{row}', column '1'"):
        unnormalized(values)


def test_one_chip_can_have_classic_rma_but_no_other_normalization():
    oracle = Path(__file__).parents[1] / "oracles/affy"
    study = sn.read(oracle, exclude=[f"chip{number:02}" for number in range(2, 11)])
    assert sn.normalize(study, method="quantile").values.shape == (len(study.ids), 1)
    with pytest.raises(sn.InputError, match="only one sample"):
        sn.normalize(study)


@pytest.mark.parametrize("kind", [int, float])
def test_zeros_and_ones_are_a_mask_of_controls_and_not_two_row_numbers(kind):
    mask = np.arange(40) >= 25
    result = sn.normalize(noise(40, 4), controls=mask.astype(kind), method="control-median")
    assert result.genes["control"].to_list() == mask.tolist()


def test_a_sparse_matrix_is_read_as_a_dense_one():
    values = noise(40, 4)
    assert np.array_equal(sn.normalize(csr_array(values), method="none").values, values)


def test_labels_without_an_order_and_frames_without_numbers_are_refused():
    with pytest.raises(sn.InputError, match="not a flat list"):
        sn.normalize(noise(40, 4), groups=set("abcd"))
    with pytest.raises(sn.InputError, match="not numeric"):
        sn.normalize(pd.DataFrame(noise(40, 4), dtype=object), groups=list("aabb"))


@pytest.mark.parametrize("option", [{"cycles": 2.5}, {"span": None}, {"form": True}])
def test_an_option_of_the_wrong_type_is_refused(option):
    with pytest.raises(sn.InputError, match="is not a value for the option"):
        sn.normalize(noise(40, 4), method="cyclic-loess", **option)
