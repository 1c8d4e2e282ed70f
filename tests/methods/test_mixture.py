import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadynorm as sn
from steadynorm import simulate
from steadynorm.evaluate.roc import roc
from steadynorm.methods.registry import find_method
from tests.support.method_runs import normalized, r_answer, rms, run_method


def fit_simulation(simulation, values=None, **options):
    values = simulation.values if values is None else values
    starts = np.linspace(0, len(values), len(simulation.gene_ids) + 1).astype(int)
    return run_method("mixture", values, simulation.groups, starts=starts, options=options)


def centred(values):
    return values - values.mean()


@pytest.mark.parametrize("model", ["extended", "paper"])
@pytest.mark.parametrize(("changed", "up"), [(0.3, 0.9), (0.1, 0.9), (0.3, 0.6)])
def test_the_papers_simulation_is_recovered(changed, up, model):
    simulation = simulate(changed=changed, up=up)
    fit = fit_simulation(simulation, model=model)
    found = fit.evidence.comparisons[0]
    truth = {"pi": changed, "lambda": up, "mu_o": 2, "mu_u": -2, "psi2": 1, "xi2": 0.75**2}
    for name, value in truth.items():
        assert abs(found.parameters[name] - value) < 3 * found.errors[name] < 0.6 * abs(value)
    assert found.parameters["tau2"] == pytest.approx(6.25, rel=0.04)
    assert found.parameters["sigma2"] == pytest.approx(0.25, rel=0.005)
    assert_allclose(fit.evidence.alpha, simulation.offsets, atol=0.08)
    assert_allclose(fit.offsets, centred(simulation.offsets), atol=0.01)
    assert roc(found.posteriors[:, 1:].sum(axis=1), simulation.direction != 0).auc > 0.99
    assert rms(found.gamma - simulation.change) < 0.045
    assert found.converged


def test_variance_components_and_blups_match_lme_given_the_classes():
    options = {"em": "classification", "model": "paper"}
    values, starts = r_answer("mixture_input"), np.arange(0, 361, 3)
    fit = run_method("mixture", values, np.arange(8) // 4, starts=starts, options=options)
    found, expected = fit.evidence.comparisons[0], r_answer("mixture_lme")
    classes, beta, gamma = r_answer("mixture_blups").T
    assert_array_equal(found.posteriors.argmax(axis=1), classes)
    names = ["mu_o", "mu_u", "tau2", "psi2", "xi2", "sigma2"]
    assert_allclose([found.parameters[name] for name in names], expected[8:], rtol=0.01)
    assert_allclose(fit.evidence.alpha, expected[:8], atol=0.003)
    assert_allclose([found.beta, found.gamma], [beta, gamma], atol=0.003)


@pytest.mark.parametrize("em", ["weighted", "classification"])
def test_the_likelihood_never_falls(em):
    simulation = simulate(genes=1500, probes=1, controls=4, cases=4, up_mean=1, noise_spread=0.4)
    trace = fit_simulation(simulation, em=em).evidence.comparisons[0].trace
    assert len(trace) > 3
    assert np.diff(trace).min() > -1e-8


def test_standard_errors_match_the_spread_over_simulations():
    scores = []
    for seed in range(120):
        simulation = simulate(genes=600, probes=2, controls=4, cases=6, seed=seed)
        fit = fit_simulation(simulation)
        found, miss = fit.evidence.comparisons[0], fit.offsets - centred(simulation.offsets)
        between = np.repeat([-1 / 4, 1 / 6], [4, 6])
        scores.append(
            [
                between @ miss / np.sqrt(fit.anchor_variance(between)[0]),
                (found.parameters["pi"] - 0.3) / found.errors["pi"],
                *miss / fit.offset_errors,
            ]
        )
    scores = np.array(scores)
    assert [rms(scores[:, 0]), rms(scores[:, 1])] == pytest.approx([1, 1], abs=0.2)
    assert rms(scores[:, 2:]) == pytest.approx(1, abs=0.08)


def test_most_genes_may_change():
    simulation = simulate(genes=2000, probes=1, controls=8, cases=8, changed=0.75, up=0.95)
    fit = fit_simulation(simulation)
    assert_allclose(fit.offsets, centred(simulation.offsets), atol=0.05)
    assert not fit.notes


def test_without_a_peak_the_shift_stays_in_the_bulk_and_a_note_says_so():
    rng = np.random.default_rng(0)
    values = rng.normal(8, 0.1, (2000, 8)) + np.outer(rng.normal(0, 1, 2000), np.arange(8) // 4)
    fit = run_method("mixture", values, np.arange(8) // 4)
    assert abs(fit.parameters["shift"]) < 0.5
    assert "no narrow peak" in fit.notes[0]


def test_probe_affinities_uneven_sets_and_gaps_do_no_harm():
    simulation, rng = simulate(genes=800, probes=8, controls=5, cases=5), np.random.default_rng(1)
    sizes = rng.integers(1, 9, 800)
    values = simulation.values[(np.arange(8) < sizes[:, None]).ravel()]
    values = values + rng.normal(0, 1.5, (len(values), 1))
    values[rng.random(values.shape) < 0.15] = np.nan
    values[: sizes[0], 5:] = np.nan
    fit = run_method("mixture", values, simulation.groups, starts=np.append(0, sizes.cumsum()))
    assert_allclose(fit.offsets, centred(simulation.offsets), atol=0.04)
    assert fit.parameters["sigma2"] == pytest.approx(0.25, rel=0.03)
    assert np.isnan(fit.gene_facts["gamma"][0])
    assert fit.steady[0] == 0


def test_the_patients_variance_is_told_from_the_probes():
    simulation = simulate(genes=1000, probes=10, controls=6, cases=6, changed=0)
    patients = np.random.default_rng(1).normal(0, 0.4, (1000, 12)).repeat(10, axis=0)
    fit = fit_simulation(simulation, simulation.values + patients)
    assert fit.parameters["omega2"] == pytest.approx(0.16, rel=0.06)
    assert (fit.steady < 0.5).mean() < 0.005


@pytest.mark.parametrize("levels", [2, 3])
def test_any_number_of_groups_with_any_reference(levels):
    rng, groups = np.random.default_rng(0), np.arange(12) % levels
    changes = (rng.random((1500, levels)) < 0.25) * rng.normal(2, 0.6, (1500, levels))
    changes[:, 0], offsets = 0, centred(rng.normal(0, 1, 12))
    values = rng.normal(8, 2, (1500, 1)) + changes[:, groups] + rng.normal(offsets, 0.3, (1500, 12))
    fit = run_method("mixture", values, groups)
    assert_allclose(fit.offsets, offsets, atol=0.03)
    assert np.mean((fit.steady < 0.5) == changes.any(axis=1)) > 0.97
    other = normalized("mixture", values, groups, reference=1)
    assert_allclose(other, fit.normalized.to_numpy(), rtol=0, atol=1e-9)


def test_a_new_case_is_placed_without_its_label():
    simulation = simulate(genes=2000, probes=1, controls=6, cases=7, changed=0.4)
    fit = run_method("mixture", simulation.values[:, :12], simulation.groups[:12])
    new, place = simulation.values[:, 12], find_method("mixture").place
    expected = simulation.offsets[12] - simulation.offsets[:12].mean()
    assert_allclose(new - place(fit.frozen, new), expected, atol=0.04)
    with pytest.raises(sn.FitError, match="steady genes"):
        place(fit.frozen, np.where(fit.steady < 1e-12, new, np.nan))


def test_stopping_early_is_reported():
    fit = fit_simulation(simulate(genes=500, probes=1), iterations=1)
    assert fit.parameters["converged"] is False
    assert "had not converged" in fit.notes[0]


@pytest.mark.parametrize(
    ("genes", "groups", "message"),
    [
        (100, None, "fewer than two"),
        (100, [0, 0], "fewer than two"),
        (100, [0, 1], "no group has two samples"),
        (15, [0, 0, 1, 1], "needs 20 genes"),
    ],
)
def test_designs_that_cannot_be_modelled_are_refused(genes, groups, message):
    values = np.random.default_rng(0).normal(8, 1, (genes, len(groups or "four")))
    with pytest.raises(sn.InputError, match=message):
        run_method("mixture", values, groups)


def test_everything_is_reachable_from_the_result():
    simulation = simulate(genes=500, controls=5, cases=5)
    result = sn.normalize(simulation.study, groups="group", method="mixture")
    parameters = json.loads(json.dumps(result.parameters, allow_nan=False))
    assert {"alpha", "pi", "lambda", "tau2", "log_likelihood", "converged"} <= set(parameters)
    posteriors = result.genes["steady_probability", "over_probability", "under_probability"]
    assert_allclose(posteriors.sum_horizontal(), 1)
    assert {"beta", "gamma", "b1", "b2", "b3"} <= set(result.genes.columns)
    for plot in result.data.stages[0].fit.evidence.quantile_plots:
        assert rms(plot.predicted - plot.observed) < 0.05


def test_the_authors_own_simulation(shared_data):
    def table(name):
        return pl.read_csv(shared_data / "qin_simulated" / name, separator="\t")

    probes, sheet, truth = table("probe_level.tsv.gz"), table("samples.tsv"), table("truth.tsv")
    result = sn.normalize(
        probes.drop("id").to_numpy(),
        genes=[name.split(".")[0] for name in probes["id"]],
        groups=sheet["group"].to_list(),
        method="mixture",
        scale="log2",
    )
    assert_allclose(result.arrays["offset"], centred(sheet["true_alpha"].to_numpy()), atol=0.015)
    assert_allclose(result.parameters["alpha"], sheet["true_alpha"], atol=0.05)
    assert_array_equal(result.genes["over_probability"] > 0.5, truth["over"])
    assert_array_equal(result.genes["under_probability"] > 0.5, truth["under"])


def test_shuffled_labels_of_real_probes_call_few_genes(shared_data):
    table = pl.read_csv(shared_data / "mskcc_mirna/nonuniform_probe_log2.tsv.gz", separator="\t")
    values, starts = table.drop("id").to_numpy(), np.arange(0, len(table) + 1, 10)
    shuffles = np.random.default_rng(0).permuted(np.tile(np.arange(192) % 2, (10, 1)), axis=1)
    steady = [run_method("mixture", values, labels, starts=starts).steady for labels in shuffles]
    assert np.mean(np.less(steady, 0.5)) < 0.01
