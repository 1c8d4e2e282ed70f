"""How the chance that a run reports a protein falls with the protein's level.

    logit P(protein g is seen in run j) = intercept_j + slope_j * level_g + u_g

The level is the mean of the values seen (Li and Smyth 2023). Each run has a curve of its own, so
that a dimmer run may lose more. Each protein has a shift u of its own, since some are hard to
identify however bright they are.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.stats.logistic import Logistic, expit

_BINS = 50
_SHIFT_SDS = np.array([0.75, 1.25, 2, 3])  # real label-free studies have 1.5 to 3
_SHIFTS = np.linspace(-15, 15, 41)  # the grid over which u is integrated
_NODES = np.linspace(-3.5, 3.5, 11)
_NODE_WEIGHTS = np.exp(-0.5 * _NODES**2) / np.exp(-0.5 * _NODES**2).sum()
WIDE_SD = 6.0  # of a shift that has nothing to do with the level
_ROUNDS = 4
_RUN_PRECISION = np.diag([0.5, 5.0])  # holds a run with few gaps near the curve of all runs


@dataclass(frozen=True)
class DetectionCurves:
    """Each run's curve for the proteins at large, that is, averaged over u."""

    intercepts: Floats  # the log odds at `centre`
    slopes: Floats  # per log2
    centre: float
    shift_sd: float = 0.0  # of u

    def log_odds(self, level: Floats) -> Floats:
        """Proteins x runs, for a protein whose u is zero."""
        at_large = self.intercepts + np.outer(level - self.centre, self.slopes)
        return np.asarray(at_large * self.flattening)

    @property
    def flattening(self) -> float:
        """Averaging over u flattens a logistic curve so much (Zeger, Liang and Albert 1988)."""
        return float(np.sqrt(1 + 0.346 * self.shift_sd**2))


def fit_detection_curves(
    matrix: Matrix, level: Floats, groups: Ints | None, unmeasured: Bools | None = None
) -> DetectionCurves:
    """`level` is each row's mean, NaN for a row of gaps.

    Proteins that are really absent from a group would make its runs look dim, and so hide each
    other. Each row is therefore weighted by the chance that its gaps do not follow the groups.
    """
    known = np.isfinite(level)
    edges = np.quantile(level[known], np.linspace(0, 1, _BINS + 1)[1:-1])
    # The edges can fall on rows, which rounding must not then move from one bin to the next.
    bins = np.searchsorted(edges + 1e-9, np.nan_to_num(level))
    centre = float(level[known].mean())
    sizes = np.bincount(bins, known, _BINS)
    middles = np.bincount(bins, np.where(known, level, 0), _BINS) / np.maximum(sizes, 1)

    def found(span: slice, values: Floats) -> Floats:
        """What was not measured counts as often as the rest of its row is seen."""
        seen = np.isfinite(values)
        if unmeasured is None:
            return seen.astype(float)
        tried = (~unmeasured[span]).sum(axis=1, keepdims=True)
        return np.where(unmeasured[span], seen.sum(axis=1, keepdims=True) / tried.clip(1), seen)

    def fit(weights: Floats) -> DetectionCurves:
        def count(span: slice, values: Floats) -> Floats:
            return np.asarray((np.eye(_BINS)[bins[span]].T * weights[span]) @ found(span, values))

        seen = np.asarray(sum(matrix.over_genes(count))).T
        rows = np.bincount(bins, weights, _BINS).astype(float)
        x, average = middles - centre, seen.mean(axis=0, keepdims=True)
        [usual] = _lines(x, average, rows, np.zeros(2), _RUN_PRECISION / 100)
        intercepts, slopes = _lines(x, seen, rows, usual, _RUN_PRECISION).T
        return DetectionCurves(intercepts, slopes, centre)

    members = np.ones((matrix.shape[1], 1)) if groups is None else np.eye(groups.max() + 1)[groups]
    counts = matrix.per_gene(lambda span, values: np.rint(found(span, values) @ members))
    weights = known.astype(float)
    curves = fit(weights)
    for _ in range(_ROUNDS):
        sd = _shift_sd(curves, middles, bins, counts.sum(axis=1), weights)
        odds = replace(curves, shift_sd=sd).log_odds(middles)
        weights[known] = _chance_alike(odds, sd, members, bins[known], counts[known])
        curves = fit(weights)
    return replace(curves, shift_sd=sd)


def _shift_sd(
    curves: DetectionCurves, middles: Floats, bins: Ints, counts: Floats, weights: Floats
) -> float:
    """The SD of u under which the rows' numbers of values spread as much as they do."""
    rows = np.bincount(bins, weights, _BINS)
    mean = np.bincount(bins, weights * counts, _BINS) / np.maximum(rows, 1e-9)
    found = weights @ (counts - mean[bins]) ** 2
    expected = []
    for sd in _SHIFT_SDS:
        odds = replace(curves, shift_sd=sd).log_odds(middles)
        chance = expit(odds[:, :, None] + sd * _NODES)
        sums, within = chance.sum(axis=1), (chance * (1 - chance)).sum(axis=1)
        spread = (within + sums**2) @ _NODE_WEIGHTS - (sums @ _NODE_WEIGHTS) ** 2
        expected.append(rows @ spread)
    # With hardly a gap, both are rounding.
    return float(np.interp(found - 1, expected, _SHIFT_SDS))


def _chance_alike(odds: Floats, sd: float, members: Floats, bins: Ints, counts: Floats) -> Floats:
    """From each row's count of values per group, the chance that one u holds for all groups.

    The rows are a mixture: with a usual u, an unusual one, an unrelated one in each group, or
    absent from one group. The shares of these do not depend on the level, as dimness would.
    """
    unseen = members.T @ np.logaddexp(0, odds[:, :, None] + _SHIFTS)
    usual, wide = (scipy.special.softmax(-0.5 * (_SHIFTS / each) ** 2) for each in (sd, WIDE_SD))

    def evidence(counts: Floats, unseen: Floats, prior: Floats) -> Floats:
        """Rows of one bin and count have one answer."""
        kinds, kind_of = np.unique(counts.astype(int) * _BINS + bins, return_inverse=True)
        logs = np.outer(kinds // _BINS, _SHIFTS) - unseen[kinds % _BINS]
        peaks = logs.max(axis=1)
        return np.asarray((peaks + np.log(np.exp(logs - peaks[:, None]) @ prior))[kind_of])

    total, all_unseen = counts.sum(axis=1), unseen.sum(axis=1)
    alike = [evidence(total, all_unseen, prior) for prior in (usual, wide)]
    absent, unrelated = [], np.zeros(len(bins))
    for count, own in zip(counts.T, np.moveaxis(unseen, 1, 0), strict=True):
        absent.append(np.where(count == 0, evidence(total, all_unseen - own, usual), -np.inf))
        unrelated += evidence(count, own, wide)
    likelihood = scipy.special.softmax(np.array([*alike, unrelated, *absent]), axis=0)
    shares = np.r_[0.9, np.full(len(likelihood) - 1, 0.1 / (len(likelihood) - 1))]
    for _ in range(30):
        shares *= likelihood @ (1 / (shares @ likelihood)) / len(bins)
    return np.asarray(shares[:2] @ likelihood[:2] / (shares @ likelihood))


def _lines(x: Floats, seen: Floats, rows: Floats, usual: Floats, precision: Floats) -> Floats:
    """An intercept and a slope for each row of `seen` out of `rows`, drawn toward `usual`."""
    basis, each = np.column_stack([np.ones_like(x), x]), (len(seen), 1)
    model = Logistic(
        offsets=np.zeros(seen.shape),
        successes=seen,
        trials=np.tile(rows, each),
        design=basis,
        precision=np.tile(precision, (*each, 1)),
        pull=np.tile(precision @ usual, each),
    )
    return model.maximize(np.tile(usual, each), np.eye(2))
