"""The mixture for one group of cases against the controls, from their summary."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.types import Floats
from steadynorm.methods.mixture.estimates import GroupMixture
from steadynorm.methods.mixture.group_means import GroupMeans, pooled_squares
from steadynorm.stats.mixture import Differences, Parameters, expect, fit_mixture, has_steady_peak
from steadynorm.stats.mixture_information import (
    Information,
    paper_terms,
    shift_information,
    standard_errors,
)

FEWEST_GENES = 20
ASSUMED_STEADY = 0.75  # without a peak; at one half, two classes could still split the bulk
# Genes vary together between patients, which spreads even the steady genes' differences.
INFLATION_LIMITS = (1.0, 4.0)


@dataclass(frozen=True, kw_only=True)
class Settings:
    extended: bool
    classify: bool
    iterations: int


def control_level(summary: GroupMeans, controls: int) -> tuple[float, float]:
    """The controls' mean array effect, and the variance of the genes' levels about it."""
    seen = summary.counts[:, controls] > 0
    levels = summary.means[seen, controls]
    noise = summary.variance[seen] / summary.counts[seen, controls]
    return float(levels.mean()), max(float(levels.var() - noise.mean()), 0.0)


def compare_groups(
    summary: GroupMeans, controls: int, cases: int, name: str, settings: Settings
) -> GroupMixture:
    every = _differences(summary, controls, cases, settings.extended)
    fitted_to = summary.anchors & ~np.isnan(every.values)
    if (count := int(fitted_to.sum())) < FEWEST_GENES:
        raise FitError(
            f"The mixture for {name} needs {FEWEST_GENES} genes that are measured, above the "
            f"floor, in both groups; there are {count}.",
            "Use the method 'median', or 'control-median' with control genes.",
        )
    data = replace(every, values=every.values[fitted_to], noise=every.noise[fitted_to])
    solve = partial(fit_mixture, classify=settings.classify, most_iterations=settings.iterations)
    solution = solve(data)
    if not has_steady_peak(data, solution.parameters):
        data = replace(data, least_steady=ASSUMED_STEADY)
        solution = solve(data)
    fitted = solution.parameters
    posteriors = expect(every, fitted)[0]

    base, tau2 = control_level(summary, controls)
    pair = [controls, cases]
    levels = (summary.means[:, pair] - base - [0, fitted.shift]).T
    counts = np.maximum(summary.counts[:, pair], 1).T
    beta, gamma = _predict_effects(levels, summary.variance / counts, tau2, fitted, posteriors)
    squared = levels[1] ** 2 + summary.squares[:, cases] / counts[1]

    scale_name = "inflation" if settings.extended else "sigma2"
    errors = standard_errors(data, fitted, posteriors[:, fitted_to])
    gained = shift_information(every, fitted, posteriors)
    changed = float(fitted.shares[1:].sum())
    return GroupMixture(
        name=name,
        parameters={
            "shift": fitted.shift,
            "pi": changed,
            "lambda": float(fitted.shares[1]) / changed,
            "mu_o": float(fitted.means[1]),
            "mu_u": float(fitted.means[2]),
            "tau2": tau2,
            "psi2": float(fitted.variances[1]),
            "xi2": float(fitted.variances[2]),
            **(_noise_components(summary) if settings.extended else {}),
            scale_name: fitted.scale,
        },
        errors={scale_name if key == "scale" else key: error for key, error in errors.items()},
        difference=every.values - fitted.shift,
        posteriors=posteriors.T,
        beta=beta,
        gamma=gamma,
        information=Information(
            gained.complete * summary.anchors, gained.missing * summary.anchors
        ),
        b_terms=paper_terms(posteriors, float(fitted.means[1]), levels[1], squared),
        trace=np.array(solution.trace),
        converged=solution.converged,
        assumed_majority=data.least_steady > 0,
    )


def _predict_effects(
    levels: Floats, noises: Floats, tau2: float, fitted: Parameters, posteriors: Floats
) -> tuple[Floats, Floats]:
    """The BLUPs of beta and gamma, from each gene's mean in the controls and in the cases.

    Gamma is predicted within each class, and averaged over the classes.
    """
    trust = tau2 / (tau2 + noises[0])
    first_beta, doubt = trust * levels[0], trust * noises[0]
    misses = levels[1] - first_beta - fitted.means[:, None]
    surprises = posteriors * misses / (doubt + noises[1] + fitted.variances[:, None])
    gamma = fitted.means @ posteriors + fitted.variances @ surprises
    return first_beta + doubt * surprises.sum(axis=0), gamma


def _differences(summary: GroupMeans, controls: int, cases: int, extended: bool) -> Differences:
    values = summary.means[:, cases] - summary.means[:, controls]
    unscaled = (1 / np.maximum(summary.counts[:, [controls, cases]], 1)).sum(axis=1)
    if extended:
        noise = unscaled * summary.variance
        return Differences(values=values, noise=noise, scale_limits=INFLATION_LIMITS)
    squares, df = pooled_squares(summary.genes, summary.squares.sum(axis=1), summary.df)
    return Differences(values=values, noise=unscaled / summary.genes.probes, squares=squares, df=df)


def _noise_components(summary: GroupMeans) -> dict[str, float]:
    """Split the mean variance within groups into the probes' part and the patients'."""
    genes, df = summary.genes, summary.df
    total = float(summary.squares.sum() / df.sum())
    if not genes.probe_df:
        return {"sigma2": total}
    sigma2 = genes.probe_squares / genes.probe_df
    from_probes = sigma2 * float(np.average(1 / genes.probes, weights=df))
    return {"sigma2": sigma2, "omega2": max(total - from_probes, 0.0)}
