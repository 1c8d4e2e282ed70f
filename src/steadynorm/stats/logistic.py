"""Many logistic regressions on one design, each with a normal prior of its own."""

from dataclasses import dataclass, replace

import numpy as np

from steadynorm.core.types import Bools, Floats

_LONGEST_STEP = 3.0  # in log odds
_TOLERANCE = 1e-4  # of the gain before the last step, which then squares it
_MOST_STEPS = 100


@dataclass(frozen=True)
class Logistic:
    """Per row, a logistic regression plus the quadratic x'pull - x'precision x / 2."""

    offsets: Floats  # rows x runs, as are the next two
    successes: Floats
    trials: Floats
    design: Floats  # runs x parameters
    precision: Floats
    pull: Floats

    def at(self, x: Floats) -> Floats:
        odds = self.offsets + x @ self.design.T
        softplus = np.maximum(odds, 0) + np.log(1 + np.exp(-np.abs(odds)))
        logistic = (self.successes * odds - self.trials * softplus).sum(axis=1)
        return np.asarray(logistic + quadratic(x, self.precision, self.pull))

    def information(self, x: Floats) -> Floats:
        chance = expit(self.offsets + x @ self.design.T)
        return gram(self.trials * chance * (1 - chance), self.design) + self.precision

    def restricted(self, runs: Bools, columns: Bools, x: Floats, precision: Floats) -> "Logistic":
        """Only these `runs` and their `columns`; the rest by its quadratic about the maximum.

        `x` and `precision` are those columns' maximum and the inverse of their covariance.
        """
        parts = (part[:, runs] for part in (self.offsets, self.successes, self.trials))
        offsets, successes, trials = parts
        design, flat = self.design[runs][:, columns], np.zeros(precision.shape)
        alone = Logistic(offsets, successes, trials, design, flat, flat[:, 0])
        rest = precision - alone.information(x)
        score = (successes - trials * expit(offsets + x @ design.T)) @ design
        return replace(alone, precision=rest, pull=np.einsum("gkl,gl->gk", rest, x) - score)

    def maximize(self, start: Floats, free: Floats) -> Floats:
        """By Newton's method, along the columns of `free`."""
        x, design = start.copy(), self.design @ free
        prior = free.T @ self.precision @ free
        constant = self.successes @ design + self.pull @ free
        rows, precision = np.arange(len(x)), self.precision
        for count in range(_MOST_STEPS):
            chance = expit(self.offsets[rows] + x[rows] @ self.design.T)
            expected = self.trials[rows] * chance
            score = constant[rows] - expected @ design
            score -= np.einsum("gkl,gl->gk", precision, x[rows]) @ free
            curvature = gram(expected * (1 - chance), design)
            curvature += prior
            step = np.linalg.solve(curvature, score[:, :, None])[:, :, 0]
            # Where the curve is flat a full step overshoots. The shrinking limit ends any cycle.
            longest = _LONGEST_STEP / (1 + count / 10)
            length = np.abs(step @ design.T).max(axis=1, keepdims=True)
            x[rows] += step @ free.T / np.maximum(length / longest, 1)
            going = (step * score).sum(axis=1) > _TOLERANCE
            if not going.any():
                break
            if not going.all():
                rows, precision, prior = rows[going], precision[going], prior[going]
        return x


def quadratic(x: Floats, precision: Floats, pull: Floats) -> Floats:
    return np.asarray(((pull - 0.5 * np.einsum("gkl,gl->gk", precision, x)) * x).sum(axis=1))


def gram(weights: Floats, design: Floats) -> Floats:
    size = design.shape[1]
    first, second = np.nonzero(np.abs(design.T) @ np.abs(design))  # few, as groups share no run
    sums = np.zeros((len(weights), size, size))
    sums[:, first, second] = weights @ (design[:, first] * design[:, second])
    return sums


def expit(odds: Floats) -> Floats:
    """Several times as fast as scipy's, and the model's main cost."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * odds))
