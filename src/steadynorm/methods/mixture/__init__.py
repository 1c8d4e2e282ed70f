"""Qin and Satagopan's mixture model: one offset per array, found together with the steady genes."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from steadynorm.core.design import Design
from steadynorm.core.errors import FitError, InputError
from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.types import Floats, Ints
from steadynorm.methods import QIN
from steadynorm.methods.mixture.estimates import (
    GroupMixture,
    MixtureEvidence,
    array_information,
    quantile_plots,
)
from steadynorm.methods.mixture.group_means import GroupMeans, summarize
from steadynorm.methods.mixture.two_groups import Settings, compare_groups, control_level
from steadynorm.stats.descriptive import mean_profile


def fit(
    task: Task,
    *,
    em: Literal["weighted", "classification"] = "weighted",
    model: Literal["extended", "paper"] = "extended",
    iterations: int = 500,
) -> Fit:
    design, groups = task.design, task.design.groups
    if groups is None or len(design.levels) < 2:
        raise InputError(
            "The method 'mixture' compares groups of samples, and fewer than two were given.",
            "Name the groups with --group, or use the method 'steady', which needs no labels.",
        )
    if iterations < 1:
        raise InputError(f"The number of iterations is {iterations}.", "Ask for at least one.")
    settings = Settings(
        extended=model == "extended", classify=em == "classification", iterations=iterations
    )
    summary = summarize(task, groups, extended=settings.extended)
    controls = _control_group(design, groups)
    by_group = {
        cases: compare_groups(
            summary, controls, cases, f"{level} - {design.levels[controls]}", settings
        )
        for cases, level in enumerate(design.levels)
        if cases != controls
    }
    comparisons = list(by_group.values())
    shifts, shift_variances = np.zeros((2, len(design.levels)))
    shifts[list(by_group)] = [found.parameters["shift"] for found in comparisons]
    shift_variances[list(by_group)] = [found.errors["shift"] ** 2 for found in comparisons]
    alpha = control_level(summary, controls)[0] + shifts[groups] + summary.deviations
    offsets = alpha - alpha.mean()

    normalized = task.matrix.transform_arrays(lambda span, values: values - offsets[span])
    steady = np.nan_to_num(np.fmin.reduce([found.posteriors[:, 0] for found in comparisons]))
    sizes = 1 if task.starts is None else np.diff(task.starts)
    return Fit(
        normalized=normalized,
        steady=np.repeat(steady, sizes),
        offsets=offsets,
        offset_errors=_offset_errors(summary, groups, shift_variances),
        anchor_variance=partial(_anchor_variance, groups, shift_variances, task.matrix.shape[0]),
        parameters={"em": em, "model": model, "alpha": alpha.tolist(), **_estimates(comparisons)},
        gene_facts=_gene_facts(comparisons),
        evidence=MixtureEvidence(
            alpha=alpha,
            information=array_information(summary, groups, controls, by_group),
            comparisons=comparisons,
            quantile_plots=quantile_plots(summary, groups, design.levels, alpha, by_group),
        ),
        frozen={
            "profile": mean_profile(normalized),
            "weights": np.repeat(steady * summary.weights / sizes, sizes),
        },
        notes=_notes(design, comparisons),
    )


def place(frozen: Frozen, values: Floats) -> Floats:
    misses = values - np.asarray(frozen["profile"], dtype=float)
    weights = np.where(np.isnan(misses), 0, np.asarray(frozen["weights"], dtype=float))
    if weights.sum() <= 1e-6 * frozen["weights"].max():
        raise FitError(
            "The sample has no value for any of the study's steady genes.",
            "Check that its ids are the study's.",
        )
    return np.asarray(values - np.average(np.nan_to_num(misses), weights=weights))


def _control_group(design: Design, groups: Ints) -> int:
    """Between two groups the fit is symmetric. Among more, the reference must not steer it."""
    if len(design.levels) == 2:
        return design.reference
    return int(np.lexsort((np.array(design.levels), -np.bincount(groups)))[0])


def _offset_errors(summary: GroupMeans, groups: Ints, shift_variances: Floats) -> Floats:
    members = np.eye(len(shift_variances))[groups]
    between = (members - members.mean(axis=0)) ** 2 @ shift_variances
    return np.asarray(np.sqrt(between + summary.deviation_variance))


def _anchor_variance(groups: Ints, shift_variances: Floats, rows: int, weights: Floats) -> Floats:
    return np.full(rows, np.bincount(groups, weights) ** 2 @ shift_variances)


def _estimates(comparisons: Sequence[GroupMixture]) -> Mapping[str, Any]:
    by_name = {
        found.name: {
            **found.parameters,
            "standard_errors": dict(found.errors),
            "log_likelihood": found.trace.tolist(),
            "converged": found.converged,
        }
        for found in comparisons
    }
    if len(comparisons) == 1:
        return by_name[comparisons[0].name]
    return {"converged": all(found.converged for found in comparisons), "comparisons": by_name}


def _gene_facts(comparisons: Sequence[GroupMixture]) -> dict[str, Floats]:
    facts: dict[str, Floats] = {}
    for found in comparisons:
        columns = {
            "over_probability": found.posteriors[:, 1],
            "under_probability": found.posteriors[:, 2],
            "beta": found.beta,
            "gamma": found.gamma,
            **dict(zip(("b1", "b2", "b3"), found.b_terms.T, strict=True)),
        }
        suffix = f" ({found.name})" if len(comparisons) > 1 else ""
        facts |= {name + suffix: column for name, column in columns.items()}
    return facts


def _notes(design: Design, comparisons: Sequence[GroupMixture]) -> list[str]:
    notes = [
        f"The mixture for {found.name} had not converged after {len(found.trace) - 1} iterations, "
        "so its offsets are not final. Raise the option 'iterations'."
        for found in comparisons
        if not found.converged
    ]
    notes += [
        f"In {found.name}, no narrow peak of steady genes stood out, so the mixture assumed that "
        "most genes are steady."
        for found in comparisons
        if found.assumed_majority
    ]
    if design.adjustments.size:
        notes.append(
            "The method 'mixture' models the groups alone: it counts pairs, batches and "
            "covariates as noise. The tests still adjust for them."
        )
    return notes


METHOD = Method(
    fit=fit,
    place=place,
    description="by a mixture model that estimates array effects and unchanged genes together",
    citations=(QIN,),
    uses_labels=True,
    suits=lambda design, controls, summary: len(design.levels) == 2,
)
