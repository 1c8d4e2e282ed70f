import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from steadynorm import simulate
from steadynorm.stats.mixture import Differences, Parameters, expect
from steadynorm.stats.mixture_information import observed_information, paper_terms
from tests.support.method_runs import run_method

CORNERS = [(1, 1), (1, -1), (-1, 1), (-1, -1)]


def curvature(function, point, first, second, step=1e-4):
    corners = [a * b * function(point + step * (a * first + b * second)) for a, b in CORNERS]
    return -sum(corners) / (4 * step**2)


def test_the_observed_information_is_minus_the_hessian():
    rng = np.random.default_rng(0)
    data = Differences(
        values=rng.normal(0.3, 1, 200), noise=rng.uniform(0.1, 0.4, 200), squares=90, df=100
    )

    def parameters(point):
        shift, mu_o, mu_u, scale, psi2, xi2, over, under = point
        classes = [[0, mu_o, mu_u], [0, psi2, xi2], [1 - over - under, over, under]]
        return Parameters(shift, scale, *np.array(classes))

    point, unit = np.array([0.1, 1.2, -1.0, 0.8, 0.5, 0.3, 0.25, 0.1]), np.eye(8)
    expected = [
        [curvature(lambda p: expect(data, parameters(p))[1], point, a, b) for a in unit]
        for b in unit
    ]
    found = observed_information(data, parameters(point), expect(data, parameters(point))[0])
    assert_allclose(found, expected, rtol=1e-4, atol=1e-3)


def test_the_information_on_array_effects_is_that_of_the_papers_full_likelihood():
    simulation = simulate(genes=400, probes=2, controls=3, cases=4, up_mean=1, up_sd=0.5)
    starts, options = np.arange(0, 801, 2), {"model": "paper"}
    fit = run_method(
        "mixture", simulation.values, simulation.groups, starts=starts, options=options
    )
    found, cases = fit.evidence.comparisons[0], np.repeat([0.0, 1.0], [3, 4])
    p, x = found.parameters, np.tile(cases, 2)
    classes = [
        (1 - p["pi"], 0, 0),
        (p["pi"] * p["lambda"], p["mu_o"], p["psi2"]),
        (p["pi"] * (1 - p["lambda"]), p["mu_u"], p["xi2"]),
    ]

    def likelihood(alpha):
        genes = (simulation.values - alpha).reshape(400, -1)
        shared = p["sigma2"] * np.eye(len(x)) + p["tau2"]
        logs = [
            np.log(share) + multivariate_normal(mu * x, shared + own * np.outer(x, x)).logpdf(genes)
            for share, mu, own in classes
        ]
        return logsumexp(logs, axis=0).sum()

    alpha, information = fit.evidence.alpha, fit.evidence.information
    expected = [curvature(likelihood, alpha, unit, unit) for unit in np.eye(7)]
    # The fit leaves out what the genes' normal distribution of levels adds, which is under 1%.
    assert_allclose(information.observed, expected, rtol=0.01)
    assert (information.missing > 0.02 * information.complete).all()
    on_shift = curvature(likelihood, alpha, cases, cases)
    assert found.information.observed.sum() == pytest.approx(on_shift, rel=0.02)


def test_the_b_terms_add_up_to_the_variance_of_the_papers_score():
    rng = np.random.default_rng(0)
    posteriors, level, mu = rng.dirichlet(np.ones(3), 50).T, rng.normal(0, 2, 50), 1.7
    scores = np.array([level, (level - mu) / 2, (level + mu) / 2])
    variance = (posteriors * (scores - (posteriors * scores).sum(axis=0)) ** 2).sum(axis=0)
    assert_allclose(paper_terms(posteriors, mu, level, level**2).sum(axis=1) / 4, variance)
