"""A sample of the genes, small enough to hold for any number of arrays."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TypeVar

import numpy as np

from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.result import Result
from steadynorm.stats.descriptive import evenly, quantiles, row_means

T = TypeVar("T")

_MOST_GENES, _FEWEST_GENES = 2000, 200
_MOST_VALUES = 2_000_000
_FEWEST_STEADY = 10


def once_per_result(work: Callable[[Result], T]) -> Callable[[Result], T]:
    """Keep an answer while its result lives, since several checks and plots ask for the same."""
    answers: dict[int, T] = {}

    @wraps(work)
    def remembered(result: Result) -> T:
        if id(result) not in answers:
            answers[id(result)] = work(result)
            weakref.finalize(result, answers.pop, id(result), None)
        return answers[id(result)]

    return remembered


def gene_budget(result: Result) -> int:
    return int(np.clip(_MOST_VALUES // result.data.matrix.shape[1], _FEWEST_GENES, _MOST_GENES))


def sample_rows(result: Result, rows: Ints | None = None) -> Ints:
    """Some of `rows`, spread evenly over the range of intensity, whatever the table's order."""
    means = result.analysis.levels
    rows = np.arange(len(means)) if rows is None else rows
    rows = rows[np.isfinite(means[rows])]
    return rows[np.argsort(means[rows])][evenly(len(rows), gene_budget(result))]


def fetch(matrix: Matrix, rows: Ints) -> Floats:
    return matrix.take_rows(rows).to_numpy()


def describe_arrays(matrix: Matrix, arrays: Ints, describe: Callable[[Floats], Floats]) -> Floats:
    """One column of `describe`'s answers for each of some arrays, which are in rising order."""

    def chosen(span: slice, values: Floats) -> list[Floats]:
        inside = arrays[(arrays >= span.start) & (arrays < span.stop)]
        return [describe(values[:, index - span.start]) for index in inside]

    return np.column_stack([answer for chunk in matrix.over_arrays(chosen) for answer in chunk])


def group_codes(result: Result) -> Ints:
    """Each array's group; a study without labels is one group."""
    groups = result.design.groups
    return np.zeros(len(result.design.samples), np.intp) if groups is None else groups


def steady_genes(result: Result) -> Bools | None:
    """The genes more likely steady than not; None where the method does not pick them."""
    return None if result.data.steady is None else result.data.steady > 0.5


@once_per_result
def sampled_values(result: Result) -> Floats:
    return fetch(result.data.matrix, sample_rows(result))


def deviations(result: Result) -> Floats:
    """Sampled genes x arrays: each normalized value less its gene's mean."""
    values = sampled_values(result)
    return values - row_means(values)[:, None]


@dataclass(frozen=True)
class RelativeExpression:
    basis: str  # the genes used: "steady genes", "control genes" or "all genes"
    boxes: Floats  # the 5, 25, 50, 75 and 95% points x arrays


@once_per_result
def relative_expression(result: Result) -> RelativeExpression:
    """Relative log expression (RLE) on genes that did not change, so a true shift is no fault."""
    data, steady = result.data, steady_genes(result)
    basis, rows = "all genes", None
    if steady is not None and steady.sum() >= _FEWEST_STEADY:
        basis, rows = "steady genes", np.flatnonzero(steady)
    elif data.controls is not None and data.controls.any():
        basis, rows = "control genes", np.flatnonzero(data.controls)
    values = fetch(data.matrix, sample_rows(result, rows))
    relative = values - quantiles(values.T, [0.5]).T
    return RelativeExpression(basis, quantiles(relative, [0.05, 0.25, 0.5, 0.75, 0.95]))


def find_evidence(result: Result, kind: type[T], stage: int = -1) -> T | None:
    """The method's own evidence, if it is of this kind."""
    evidence = result.data.stages[stage].fit.evidence
    return evidence if isinstance(evidence, kind) else None
