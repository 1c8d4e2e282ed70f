"""Cyclic loess: remove trends of M in A against the mean profile, or between all pairs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Floats
from steadynorm.methods import XUAN
from steadynorm.methods.baseline import (
    Trend,
    adjust_each,
    check_span,
    lowess_trend,
    naming,
    sorted_trend,
)
from steadynorm.stats.descriptive import mean_profile
from steadynorm.stats.order import sort_with_order

MOST_ARRAYS_IN_PAIRS = 500


def fit(
    task: Task, *, form: Literal["mean", "pairs"] = "mean", span: float = 0.7, cycles: int = 3
) -> Fit:
    matrix, samples = task.matrix, task.design.samples
    check_span(span)
    if cycles < 1:
        raise InputError(f"The number of cycles is {cycles}.", "Ask for at least one.")
    if form == "pairs" and len(samples) > MOST_ARRAYS_IN_PAIRS:
        raise InputError(
            f"The form 'pairs' fits every pair of samples, and takes at most "
            f"{MOST_ARRAYS_IN_PAIRS} samples; there are {len(samples)}.",
            "Use the form 'mean', whose cost is linear in the samples.",
        )
    profiles = []
    for _ in range(cycles):
        # Rounded, so that the order of a sum cannot part tied genes and move lowess's anchors.
        profiles.append(mean_profile(matrix).round(10))
        if form == "mean":
            matrix = adjust_each(matrix, samples, _toward(profiles[-1], span))
        else:
            matrix = _toward_each_other(matrix, samples, span)
    return Fit(
        normalized=matrix,
        parameters={"form": form, "span": span, "cycles": cycles},
        frozen={
            **{f"profile_{cycle}": profile for cycle, profile in enumerate(profiles)},
            "cycles": np.array(cycles),
            "span": np.array(span),
        },
    )


def place(frozen: Frozen, values: Floats) -> Floats:
    for cycle in range(int(frozen["cycles"])):
        profile = np.asarray(frozen[f"profile_{cycle}"], dtype=float)
        values = _toward(profile, float(frozen["span"]))(values)
    return values


def _toward(profile: Floats, span: float) -> Callable[[Floats], Floats]:
    """What moves an array to the profile, which is sorted once for all of them."""
    (levels, rows), unknown = sort_with_order(profile), np.flatnonzero(np.isnan(profile))

    def adjust(values: Floats) -> Floats:
        own, adjusted = values[rows], np.empty(len(values))
        trend = sorted_trend(levels, own - levels, span)
        adjusted[rows] = own - trend.at(levels)
        adjusted[unknown] = values[unknown] - trend.at(values[unknown])
        return adjusted

    return adjust


def _toward_each_other(matrix: Matrix, samples: Sequence[str], span: float) -> Matrix:
    """Move each array by the mean, over all arrays, of its trend against them."""
    count = len(samples)
    trends: dict[tuple[int, int], Trend] = {}
    for first in range(count - 1):
        fit_later = partial(_trends_against, first, matrix.column(first), samples, span)
        for found in matrix.over_arrays(fit_later):
            trends |= found

    def adjust(_: slice, values: Floats) -> Floats:
        columns = np.ascontiguousarray(values.T)
        moves, gappy = np.zeros(columns.shape), np.isnan(columns.sum(axis=1))
        for (later, first), trend in trends.items():
            move = trend.between(columns[later], columns[first])
            moves[later] += move
            if gappy[later] or gappy[first]:
                move = -Trend(trend.levels, -trend.ratios).between(columns[first], columns[later])
            moves[first] -= move
        return (columns - moves / count).T

    return matrix.transform_genes(adjust)


def _trends_against(
    first: int, other: Floats, samples: Sequence[str], span: float, chunk: slice, values: Floats
) -> dict[tuple[int, int], Trend]:
    trends = {}
    for later in range(max(chunk.start, first + 1), chunk.stop):
        column = values[:, later - chunk.start]
        with naming(f"{samples[later]} against {samples[first]}"):
            trends[later, first] = lowess_trend((column + other) / 2, column - other, span)
    return trends


METHOD = Method(
    fit=fit,
    place=place,
    description="by cyclic loess, which takes out the smooth trend between each two in turn",
    citations=(XUAN,),
)
