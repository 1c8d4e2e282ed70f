"""Anchoring on rows that are known not to change, so that a shift of all others can stand."""

from dataclasses import dataclass

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.fit import Task
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.methods.steady.sample import fill_gaps
from steadynorm.methods.steady.solution import Solution
from steadynorm.methods.steady.trends import levels_and_scatter, mean_level
from steadynorm.stats.censoring import Limits

FEWEST_CONTROLS = 3
REJECTION = 6.0  # a control that strays this many times as far as the median one has no say
PASSES = 8


@dataclass(frozen=True)
class Controls:
    rows: Ints
    level: Floats
    weights: Floats
    shifts: Floats  # one per array: how far its controls stand from their levels
    strays: Matrix  # controls x arrays: what the shifts leave

    def variance(self, contrast: Floats) -> float:
        """Of the shifts' weighted sum, from the controls' scatter."""
        sums = self.strays.per_gene(lambda _, block: fill_gaps(block)[0] @ contrast)
        return float(_variance_of_mean(sums[:, None], self.weights)[0])

    def errors(self) -> Floats:
        weights = self.weights
        return np.sqrt(self.strays.per_array(lambda _, part: _variance_of_mean(part, weights)))


def anchor_on_controls(task: Task, chosen: Bools, solution: Solution, limits: Limits) -> Controls:
    curves, filters = solution.curves, solution.frame.filters

    def measured(span: slice, values: Floats) -> Floats:
        return curves.correct(span, limits.as_gaps(span, values))

    rows = np.flatnonzero(chosen)
    values = task.matrix.take_rows(rows).transform_arrays(measured)
    # A control on a single array says nothing about a difference.
    shared = np.flatnonzero(values.per_gene(lambda _, block: (block == block).sum(axis=1)) >= 2)
    if len(shared) < FEWEST_CONTROLS:
        raise _too_few(f"Only {len(shared)} controls are measured on two or more arrays")
    rows, values = rows[shared], values.take_rows(shared)
    counts = values.per_array(lambda _, part: (part == part).sum(axis=0))
    if counts.min() < FEWEST_CONTROLS:
        name = task.design.samples[int(counts.argmin())]
        raise _too_few(f"Only {counts.min()} controls are measured on {name}")

    start = values.per_gene(mean_level)[:, None]
    shifts = values.per_array(lambda _, part: np.nanmedian(part - start, axis=0))
    first = shifts
    effects = values.per_gene(lambda span, block: _centred(span, block - first) @ filters)
    agreement = np.prod([_agreement(effect) for effect in effects.T], axis=0)
    for _ in range(PASSES):
        level, weights, shifts = _reweigh(values, shifts - shifts.mean(), agreement)
    level, shifts = level + shifts.mean(), shifts - shifts.mean()
    strays = values.transform_arrays(lambda span, part: part - level[:, None] - shifts[span])
    return Controls(rows, level, weights, shifts, strays)


def control_shift(deviations: Floats, weights: Floats) -> Floats:
    """Each array's weighted mean of its controls' deviations (controls x arrays)."""
    filled, seen = fill_gaps(deviations)
    return np.asarray(weights @ filled / (weights @ seen))


def _centred(span: slice, block: Floats) -> Floats:
    return fill_gaps(block - mean_level(span, block)[:, None])[0]


def _agreement(effects: Floats) -> Floats:
    """Weights that fall to nothing for controls which changed against the closest half of them."""
    ordered, half = np.sort(effects), len(effects) // 2
    lengths = ordered[half:] - ordered[: len(effects) - half]
    closest = ordered[np.argmin(lengths) :][: half + 1]
    # The closest half of a normal sample spans 1.35 deviations, and less if the sample is small.
    deviation = max(lengths.min() / 1.35 * (1 + 6 / len(effects)), 0.01)
    distance = (effects - np.median(closest)) / (4 * deviation)
    return np.asarray(np.maximum(1 - distance**2, 1e-3) ** 2)


def _reweigh(values: Matrix, shifts: Floats, agreement: Floats) -> tuple[Floats, Floats, Floats]:
    """Weigh each control by how closely it follows the others, over all arrays."""
    level, squares = levels_and_scatter(values, shifts)
    relative = squares / (np.median(squares) + 1e-12)
    weights = np.maximum(1 - relative / REJECTION**2, 1e-3) ** 2 / np.maximum(relative / 4, 1)
    weights *= agreement
    moved = values.per_array(lambda _, part: control_shift(part - level[:, None], weights))
    return level, weights, moved


def _variance_of_mean(strays: Floats, weights: Floats) -> Floats:
    filled, seen = fill_gaps(strays)
    total, squares = weights @ seen, weights**2 @ seen
    # With few controls the scatter is itself uncertain: this is the variance of a t.
    count = total**2 / squares
    return np.asarray(weights**2 @ filled**2 / total**2 * count / np.maximum(count - 3, 0.5))


def _too_few(cause: str) -> FitError:
    return FitError(
        f"{cause}, and anchoring on controls needs {FEWEST_CONTROLS}.",
        "List more controls, or use the method control-median.",
    )
