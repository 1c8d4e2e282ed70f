"""Anchoring on rows that are known not to change, so that a shift of all others can stand."""

from dataclasses import dataclass

import numpy as np

from steadynorm.core.errors import AmbiguityError, FitError
from steadynorm.core.fit import Task
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.sample import fill_gaps
from steadynorm.methods.steady.solution import StudyCurves
from steadynorm.methods.steady.variation import Features
from steadynorm.stats.censoring import Limits
from steadynorm.stats.descriptive import quantiles, row_means


@dataclass(frozen=True)
class Controls:
    rows: Ints
    rejected: Ints  # rows that changed against the other controls
    level: Floats
    weights: Floats
    shifts: Floats  # one per sample: how far its controls stand from their levels
    strays: Matrix  # controls x samples: what the shifts leave

    def variance(self, contrast: Floats) -> float:
        """Of the shifts' weighted sum, from the controls' scatter."""
        sides = np.column_stack([contrast > 1e-9, contrast < -1e-9])

        def stray(_: slice, block: Floats) -> Floats:
            filled, seen = fill_gaps(block)
            return np.where((seen @ sides).all(axis=1), filled @ contrast, np.nan)

        sums = self.strays.per_gene(stray)
        if np.count_nonzero(sums == sums) < c.FEWEST_CONTROLS:
            # No control joins the two sides, so each side's own error is all that is known.
            return float((np.abs(contrast) @ self.errors()) ** 2)
        return float(_variance_of_mean(sums[:, None], self.weights)[0])

    def errors(self) -> Floats:
        weights = self.weights
        return np.sqrt(self.strays.per_array(lambda _, part: _variance_of_mean(part, weights)))


def anchor_on_controls(task: Task, chosen: Bools, study: StudyCurves, limits: Limits) -> Controls:
    curves, rows = study.curves, np.flatnonzero(chosen)
    values = task.matrix.take_rows(rows).transform_arrays(
        lambda span, part: curves.correct(span, limits.as_gaps(span, part))
    )
    # A control in a single group, or without groups in a single sample, shows no difference.
    members = task.design.members
    kind = "groups" if members.shape[1] > 1 else "samples"

    def places(_: slice, block: Floats) -> Floats:
        seen = block == block
        return np.asarray(np.count_nonzero(seen @ members if kind == "groups" else seen, axis=1))

    shared = np.flatnonzero(values.per_gene(places) >= 2)
    if len(shared) < c.FEWEST_CONTROLS:
        raise _too_few(f"Only {len(shared)} controls are measured in two or more {kind}")
    rows, values = rows[shared], values.take_rows(shared)
    agree = _agreeing(values, study)
    rejected, rows, values = rows[~agree], rows[agree], values.take_rows(np.flatnonzero(agree))
    counts = values.per_array(lambda _, part: (part == part).sum(axis=0))
    if counts.min() < c.FEWEST_CONTROLS:
        name = task.design.samples[int(counts.argmin())]
        raise _too_few(f"The sample {name!r} has values for only {counts.min()} sound controls")

    shifts = _median_shifts(values)
    for _ in range(c.CONTROL_ROUNDS):
        level, weights, shifts = _reweigh(values, shifts - shifts.mean())
    level, shifts = level + shifts.mean(), shifts - shifts.mean()
    strays = values.transform_arrays(lambda span, part: part - level[:, None] - shifts[span])
    return Controls(rows, rejected, level, weights, shifts, strays)


def control_shift(deviations: Floats, weights: Floats) -> Floats:
    """Each sample's weighted mean of its controls' deviations (controls x samples)."""
    filled, seen = fill_gaps(deviations)
    return np.asarray(weights @ filled / (weights @ seen))


def _median_shifts(values: Matrix) -> Floats:
    level = values.per_gene(lambda _, block: row_means(block))[:, None]
    return np.nan_to_num(values.per_array(lambda _, part: quantiles(part - level, [0.5])[0]))


def _agreeing(values: Matrix, study: StudyCurves) -> Bools:
    """The controls that moved as most of them did, along every labelled direction."""
    shifts, model, variation = _median_shifts(values), study.model, study.variation

    def measure(_: slice, block: Floats) -> Floats:
        features = Features.of(model, variation.factors, block - shifts)
        variance = variation.total_variance(row_means(block), features)
        return np.stack([features.effects, variance[:, None] * features.unscaled], axis=-1)

    effects, variances = values.per_gene(measure).T
    agree = np.ones(values.shape[0], dtype=bool)
    for axis in study.axes:
        effect, errors = effects[axis.column], np.sqrt(variances[axis.column])
        centre, reach = _only_camp(
            effect, float(np.median(axis.direction().noise)) ** 0.5, axis.name
        )
        agree &= ~(np.abs(effect - centre) > np.maximum(reach, c.CONTROL_DEVIATIONS * errors))
    if not study.axes and variation.factors.size:
        # Scaled as the difference between two halves of the samples would be.
        leading = variation.factors[:, 0] * 2 / np.sqrt(len(shifts))
        along = values.per_gene(
            lambda _, block: fill_gaps(model.fit(block - shifts).residuals)[0] @ leading
        )
        _only_camp(along, 0, "the main pattern among the samples")
    return agree


def _only_camp(effects: Floats, noise: float, name: str) -> tuple[float, float]:
    """As `_main_camp`, but stops if there is another of about its size."""
    known = np.sort(effects[~np.isnan(effects)])
    if len(known) <= c.FEWEST_CONTROLS:
        return 0.0, np.inf
    centre, reach = _main_camp(known, max(noise, c.STEADY_CHANGE / 2))
    others = known[np.abs(known - centre) > reach]
    # The largest number of the others that agree as closely among themselves.
    sizes = np.searchsorted(others, others + reach, "right") - np.arange(len(others))
    if sizes.max(initial=0) >= c.RIVAL_CAMP * (count := len(known) - len(others)):
        apart = abs(np.median(others[sizes.argmax() :][: sizes.max()]) - centre)
        raise AmbiguityError(
            f"In {name}, the controls disagree: {count} of them lie {apart:.2f} log2 from "
            f"another {sizes.max()}. One set has changed, and the data cannot say which.",
            "Check the list, and give only controls that cannot have changed.",
        )
    return centre, reach


def _main_camp(ordered: Floats, least: float) -> tuple[float, float]:
    """The centre of the densest values, and how far from it one of their kind may lie."""
    third = max(len(ordered) // 3, 1)
    lengths = ordered[third:] - ordered[:-third]
    centre = float(np.median(ordered[lengths.argmin() :][: third + 1]))
    # The closest third of a normal sample spans 0.86 deviations, and less if the sample is small.
    deviation = max(float(lengths.min()) / 0.86, least)
    for _ in range(10):
        near = ordered[np.abs(ordered - centre) <= 3 * deviation]
        centre, deviation = float(near.mean()), max(float(near.std()) * (1 + 2 / len(near)), least)
    return centre, c.CONTROL_DEVIATIONS * deviation


def _reweigh(values: Matrix, shifts: Floats) -> tuple[Floats, Floats, Floats]:
    """Weigh each control by how closely it follows the others, over all samples."""

    def describe(_: slice, block: Floats) -> Floats:
        level = row_means(block - shifts)
        return np.column_stack([level, row_means((block - shifts - level[:, None]) ** 2)])

    level, squares = values.per_gene(describe).T
    relative = squares / (np.median(squares) + 1e-12)
    weights = np.maximum(1 - relative / c.CONTROL_STRAY**2, 1e-3) ** 2 / np.maximum(relative / 4, 1)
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
        f"{cause}, and anchoring on controls needs {c.FEWEST_CONTROLS}.",
        "List more controls, or use the method control-median.",
    )
