"""What must hold for every published method."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadynorm as sn
from steadynorm.engine.engine import Engine
from steadynorm.methods.registry import find_method
from tests.support.method_runs import bent_study, normalized, rms, run_method

CURVED = [
    ("quantile", {}),
    ("loess", {}),
    ("cyclic-loess", {}),
    ("cyclic-loess", {"form": "pairs"}),
    ("svr", {}),
    ("ir", {}),
    ("inr", {}),
    ("inr", {"curve": "quadratic"}),
    ("inr", {"curve": "spline"}),
    ("inr", {"curve": "svr"}),
    ("inr", {"regression": "paper"}),
]
OFFSETS = [
    ("median", {}),
    ("control-median", {}),
    ("lr", {}),
    ("mixture", {}),
    ("mixture", {"em": "classification"}),
    ("mixture", {"model": "paper"}),
]
GENES = 500
CONTROLS = np.arange(GENES) % 5 == 0


def each(methods):
    names = ["-".join([name, *options.values()]) for name, options in methods]
    return pytest.mark.parametrize(("name", "options"), methods, ids=names)


@each(CURVED)
def test_curved_array_effects_are_removed(name, options):
    observed, truth, _, _ = bent_study(GENES, gaps=0.05)
    error = normalized(name, observed, options=options) - truth
    assert rms(np.nanstd(error, axis=1)) < 0.06 < 0.3 < rms(np.nanstd(observed - truth, axis=1))


@each(OFFSETS)
def test_offsets_are_removed_and_reported(name, options):
    _, truth, groups, _ = bent_study(GENES, noise=0.02)
    offsets = np.array([1.0, -0.4, 0.3, -0.7, 0.1, -0.3])
    fit = run_method(name, truth + offsets, groups, options=options, controls=CONTROLS)
    assert_allclose(fit.offsets, offsets, atol=0.03)
    assert np.ptp(fit.normalized.to_numpy() - truth) < 0.06


@each(CURVED + OFFSETS)
def test_gaps_stay_and_order_chunks_and_threads_change_nothing(name, options):
    observed, _, groups, _ = bent_study(GENES, changed=0.2, gaps=0.05)
    observed = observed.round(2)
    observed[3] = np.nan
    expected = normalized(name, observed, groups, options=options, controls=CONTROLS)
    assert_array_equal(np.isnan(expected), np.isnan(observed))

    rng = np.random.default_rng(1)
    rows, arrays = rng.permutation(GENES), rng.permutation(6)
    shuffled = normalized(
        name,
        observed[np.ix_(rows, arrays)],
        groups[arrays],
        options=options,
        controls=CONTROLS[rows],
        engine=Engine(threads=2, chunk_values=400),
    )
    assert_allclose(shuffled, expected[np.ix_(rows, arrays)], atol=1e-6)


@each(CURVED + OFFSETS)
def test_a_frozen_fit_places_an_array_as_the_study_did(name, options):
    observed, _, groups, _ = bent_study(GENES, changed=0.1, gaps=0.03)
    fit = run_method(name, observed, groups, options=options, controls=CONTROLS)
    place, expected = find_method(name).place, fit.normalized.column(4)
    exact = name != "mixture" and options.get("form") != "pairs"
    assert_allclose(place(fit.frozen, observed[:, 4]), expected, atol=1e-9 if exact else 0.05)
    assert all(value.dtype.kind in "fib" for value in fit.frozen.values())

    partial = np.where(np.arange(GENES) % 7 == 1, np.nan, observed[:, 4])
    placed = place(fit.frozen, partial)
    assert_array_equal(np.isnan(placed), np.isnan(partial))
    assert rms(placed - expected) < 0.15


@each(CURVED + OFFSETS)
def test_identical_arrays_are_left_as_they_are(name, options):
    values = np.repeat(bent_study(GENES)[0][:, :1], 4, axis=1)
    result = normalized(name, values, [0, 0, 1, 1], options=options, controls=CONTROLS)
    assert_allclose(result, values, atol=1e-6)


@pytest.mark.parametrize("name", ["lr", "loess", "svr", "ir", "inr"])
def test_the_baseline_is_the_median_array_unless_one_is_named(name):
    observed = bent_study(GENES, arrays=5, noise=0.02)[1] + np.array([2, 0, -1, 1, -2])
    assert run_method(name, observed).parameters["baseline"] == "s1"
    named = normalized(name, observed, options={"baseline": "s3"})
    assert_allclose(named[:, 3], observed[:, 3], atol=1e-9)
    assert_allclose(named.mean(axis=0), observed[:, 3].mean(), atol=0.1)
    with pytest.raises(sn.InputError, match="'s9' is not one of the samples"):
        run_method(name, observed, options={"baseline": "s9"})


@pytest.mark.parametrize("name", ["lr", "loess", "svr", "ir", "inr"])
def test_an_array_that_shares_no_genes_with_the_baseline_is_named(name):
    observed = bent_study(GENES)[0]
    observed[:250, 0] = observed[250:, 2] = np.nan
    with pytest.raises(sn.FitError, match="sample s2"):
        run_method(name, observed, options={"baseline": "s0"})


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("loess", {"span": 0.0}),
        ("cyclic-loess", {"span": 1.5}),
        ("cyclic-loess", {"cycles": 0}),
        ("ir", {"low": -1.0}),
        ("inr", {"narrowing": 1.0}),
        ("inr", {"final_angle": 45.0}),
        ("inr", {"curve": "quartic"}),
        ("mixture", {"iterations": 0}),
    ],
)
def test_options_out_of_range_are_refused(name, options):
    observed, _, groups, _ = bent_study(GENES)
    with pytest.raises(sn.InputError):
        sn.normalize(observed, groups=groups, method=name, scale="log2", **options)


@pytest.mark.parametrize(
    "name", ["median", "quantile", "loess", "cyclic-loess", "ir", "inr", "mixture"]
)
@pytest.mark.parametrize(
    ("folder", "table"),
    [("maqc_illumina_3sites", "raw_linear"), ("mskcc_mirna", "nonuniform_median_log2")],
)
def test_real_replicates_come_closer_and_no_value_runs_away(shared_data, folder, table, name):
    home = shared_data / folder
    study = sn.read(home / f"{table}.tsv.gz", samples=home / "samples.tsv")
    result = sn.normalize(study, groups="group", method=name)
    before, first = result.data.before.to_numpy(), result.design.groups == 0
    spreads = [np.median(values[:, first].std(axis=1)) for values in (result.values, before)]
    assert spreads[0] < 0.7 * spreads[1]
    assert before.min() - 3 < result.values.min() < result.values.max() < before.max() + 3
