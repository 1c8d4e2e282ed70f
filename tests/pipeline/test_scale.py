import numpy as np
import pytest

import steadynorm as sn
from tests.support.plain_study import mentions, noise, unnormalized

LOGS = noise(2000, 6)
COUNTS = np.random.default_rng(0).poisson(2 ** (1.5 * LOGS - 8))


def automatic(values, **options):
    return unnormalized(values, scale="auto", **options)


def with_cell(values, value):
    values = values.copy()
    values[3, 2] = value
    return values


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (np.interp(LOGS, (LOGS.min(), LOGS.max()), (-3, 14)), "log2"),
        (LOGS + 17, "log2"),
        (LOGS - LOGS.mean(axis=1, keepdims=True), "log2"),
        (np.log2(COUNTS + 1), "log2"),
        (2**LOGS, "linear"),
        (2**LOGS - 100, "linear"),
        (np.rint(2 ** (LOGS + 12)) * (LOGS > 5), "linear"),
        (COUNTS / np.linspace(3, 30, 2000)[:, None], "linear"),
        (COUNTS, "counts"),
        (COUNTS.astype(float), "counts"),
        (COUNTS * np.tile([1, 1, 1, 0.937], 500)[:, None], "counts"),
    ],
)
def test_the_scale_is_recognised_and_explained(values, scale):
    result = automatic(values)
    assert result.scale == scale
    assert mentions(result, f"taken as {scale}, because")
    if scale == "log2":
        np.testing.assert_array_equal(result.values, values)


@pytest.mark.parametrize(
    "values",
    [
        np.log10(2**LOGS + 1),
        2 ** (LOGS - LOGS.mean(axis=1, keepdims=True)),
        2**LOGS / (2**LOGS).max() * 40,
        np.rint(np.abs(LOGS)),
        with_cell(LOGS, -999),
        np.vstack([LOGS, np.full(6, 999)]),
    ],
)
def test_an_unclear_scale_is_asked_for_and_then_believed(values):
    with pytest.raises(sn.InputError, match=r"unclear.*--scale"):
        automatic(values)
    np.testing.assert_array_equal(unnormalized(values).values, values)


def test_logged_and_linear_columns_together_are_refused():
    with pytest.raises(sn.InputError, match="mix logged and linear columns: '4', '5' stay"):
        automatic(np.hstack([2 ** LOGS[:, :4], LOGS[:, 4:]]))


def test_values_without_a_logarithm_take_the_noise_as_floor_and_are_counted():
    values = with_cell(2**LOGS - 30, 0)
    result = automatic(values)
    floor = 2 ** result.values.min() * (1 - 1e-12)
    assert floor == pytest.approx(-np.median(values[values < 0]), rel=0.15)
    np.testing.assert_allclose(2**result.values, np.maximum(values, floor))
    assert mentions(result, f"under that floor ({(values < floor).sum():,},")


@pytest.mark.parametrize("intensities", [LOGS + 15, 2 ** (LOGS + 15)])
def test_zeros_far_below_all_measurements_are_gaps(intensities):
    values = intensities * (LOGS > 6)
    np.testing.assert_allclose(automatic(values).values, np.where(LOGS > 6, LOGS + 15, np.nan))
    assert not np.isnan(automatic(values, zeros="values").values).any()


def test_negative_counts_are_refused():
    with pytest.raises(sn.InputError, match="row '3', column '2': Counts cannot be negative"):
        unnormalized(with_cell(COUNTS, -1), scale="counts")


@pytest.mark.parametrize(
    ("file", "scale"),
    [
        ("qin_simulated/probe_level.tsv.gz", "log2"),
        ("mskcc_mirna/uniform_median_log2.tsv.gz", "log2"),
        ("gct_cls/Leukemia_hgu95av2.gct.gz", "linear"),
        ("golden_spike/expr_10a_linear.tsv.gz", "linear"),
        ("maqc_illumina_3sites/raw_linear.tsv.gz", "linear"),
        ("loven_myc/GSM1001393_120817_C1250ACXX_8_lowMyc.RPKM.txt", "linear"),
    ],
)
def test_real_tables(shared_data, file, scale):
    result = automatic(sn.read(shared_data / file))
    assert result.scale == scale
    assert np.isfinite(result.values).all()
