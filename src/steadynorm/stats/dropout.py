"""Effects from the values that were seen and from which ones were not, with nothing imputed.

A protein's effects enter its likelihood twice: as the means of its values, and as shifts along
each run's detection curve. The first part is quadratic, so each protein is a logistic regression
with a normal prior of its own. Contrasts are tested by likelihood ratio, because Wald's test
loses its power just where a whole group is missing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.stats.detection_curves import WIDE_SD, DetectionCurves
from steadynorm.stats.logistic import Logistic, expit, gram, quadratic

# Detection follows a change within a protein more steeply than it follows the level between
# proteins: 1.7 to 2.9 times in four series of spiked doses, and never by less than 1.6 per log2.
_STEEPER, _LEAST_SLOPE = 2.5, 1.0
_LOGIT_PER_PROBIT = 1.7
_MOST_SELECTION = 0.9  # the correlation of a value with its being seen; 1 is a hard limit
_SUREST = 7.0  # log odds: one value in a thousand goes missing for other reasons than dimness
_CURVE_DF = 12  # the curves are approximate, so evidence from gaps is given a t's tails
_ONE_SIDED_95 = 1.645
_PLAUSIBLE = 0.1  # the chance of an empty pair, from which on it counts in full
_RIDGE = 1e-7  # keeps an effect of which nothing is known at zero


@dataclass(frozen=True)
class DropoutFit:
    """Proteins x contrasts. NaN where nothing can be said."""

    effects: Floats
    variances: Floats  # such that effect**2 / variance is the likelihood ratio statistic
    df: Floats
    bounds: Floats  # 1 where the true effect is at least this, -1 where at most, else 0


@dataclass(frozen=True, kw_only=True)
class DropoutModel:
    """Its methods take rows that each have a value, with the residual variance of those values.

    A gap counts as a sign of a low value only where it was `measured`.
    """

    curves: DetectionCurves
    design: Floats  # runs x columns, without columns for `blocks`
    batches: Floats | None = None  # runs x indicators: a protein's u may differ between these
    blocks: Ints | None = None  # each run's pair or subject, counted from 0
    correlation: float | None = None  # within subjects; None where the blocks are fixed pairs
    run_weights: Floats | None = None

    def test_each(
        self,
        values: Floats,
        variance: Floats,
        df: Floats,
        contrasts: Floats,
        measured: Bools | bool = True,
    ) -> DropoutFit:
        """`contrasts` is columns x k."""
        best = self._maximize(values, variance, measured)
        tests = [best.ratio_test(contrast[:, None], df) for contrast in contrasts.T]
        ratios, dfs = np.transpose(tests, (1, 2, 0))
        size = len(contrasts)
        effects = best.x[:, :size] @ contrasts
        # Near zero the two tests agree, and the ratio is lost in rounding.
        wald = ((best.covariance[:, :size, :size] @ contrasts) * contrasts).sum(axis=1)
        variances = np.where(ratios > 1e-3, effects**2 / np.maximum(ratios, 1e-3), wald)
        bounds = self._bounds(np.isfinite(values), measured, contrasts)
        known = _estimable(best.normal, contrasts) | (bounds * effects > 0)
        # A bound must hold, and the best guess is too large half of the time. So it is the lower
        # 95% limit of the change's size, taken on the log scale because its sign is known.
        limit = np.exp(-_ONE_SIDED_95 / np.sqrt(np.maximum(ratios, 0.25)))
        to_log2 = np.where(bounds == 0, 1, limit) / best.slope
        return DropoutFit(
            effects=np.where(known, effects * to_log2, np.nan),
            variances=np.where(known, variances * to_log2**2, np.nan),
            df=dfs,
            bounds=np.where(known, bounds, 0.0),
        )

    def test_all(
        self,
        values: Floats,
        variance: Floats,
        df: Floats,
        contrasts: Floats,
        measured: Bools | bool = True,
    ) -> tuple[Floats, Floats]:
        """The likelihood ratio statistic for all contrasts being zero, and its residual df."""
        return self._maximize(values, variance, measured).ratio_test(contrasts, df)

    def _maximize(self, values: Floats, variance: Floats, measured: Bools | bool) -> "_Maximum":
        """The parameters are the effects, in log odds so that all rows share a design, then u."""
        seen, size = np.isfinite(values), self.design.shape[1]
        level, sd = values.mean(axis=1, where=seen), np.sqrt(variance)[:, None]
        # A protein's noise blurs even a hard limit of detection.
        steepest = _LOGIT_PER_PROBIT / sd
        slope = np.minimum(self._slopes.mean(), steepest)
        blur = np.maximum(self.curves.slopes * self.curves.flattening / steepest, 1)
        odds, trials = np.minimum(self.curves.log_odds(level) / blur, _SUREST), self._trials(seen)
        present = ~(self._empty(seen) @ (self.design != 0).T)  # in the groups that have a value
        if not trials.all():
            trials = np.maximum(trials, self._missed_by_chance(odds, seen, trials * measured))
        trials, present = trials * measured, present & measured
        shift_sd = self._shift_sd(odds, seen, trials * present)
        shift = _best_shift(odds, seen, trials, shift_sd)
        chance = expit(odds + shift)

        selection = np.minimum(self._slopes / steepest, _MOST_SELECTION)
        excess, spread = _selection(seen, present, chance, selection)
        sd = sd * spread
        corrected = np.where(seen, values - level[:, None] - sd * excess, 0)
        normal, right = self._normal_equations(corrected, seen)

        both = np.column_stack([self.design, self._shifts])
        from_values = np.zeros((len(sd), both.shape[1], both.shape[1]))
        pull, start = np.zeros((2, *from_values.shape[:2]))
        from_values[:, :size, :size] = normal / (sd * slope)[:, :, None] ** 2
        pull[:, :size], start[:, size] = right / (sd**2 * slope), shift[:, 0]
        # The first u is counted from where the values that were seen lie on the curve.
        to_shifts = np.tile(np.eye(both.shape[1])[size:], (len(sd), 1, 1))
        to_shifts[:, 0, :size] = seen @ self.design / seen.sum(axis=1, keepdims=True)
        prior = to_shifts.mT @ to_shifts / shift_sd[:, :, None] ** 2
        precision = from_values + prior + _RIDGE * np.eye(both.shape[1])
        # Half a run more in each group, seen as an unchanged protein is, keeps effects finite.
        extra = self._leverages / 2
        successes, trials = (seen + extra * chance) * trials, (1 + extra) * trials
        likelihood = Logistic(odds, successes, trials, both, precision, pull)
        x = likelihood.maximize(start, np.eye(both.shape[1]))
        covariance = np.linalg.inv(likelihood.information(x))
        return _Maximum(likelihood, x, covariance, from_values, normal, slope)

    def _shift_sd(self, odds: Floats, seen: Bools, trials: Floats) -> Floats:
        """Some proteins are often missed however bright they are. Where the groups that have a
        value show that, the absence from another group must not come as a surprise."""
        own = _best_shift(odds, seen, trials, np.full((len(seen), 1), WIDE_SD))
        return np.asarray(np.hypot(self.curves.shift_sd, np.minimum(own, 0)))

    def _normal_equations(self, values: Floats, seen: Bools) -> tuple[Floats, Floats]:
        """X'WX and X'Wy of each row, with the blocks' effects taken out."""
        design = self.design
        weights = seen * (1.0 if self.run_weights is None else self.run_weights)
        normal, right = gram(weights, design), (weights * values) @ design
        if self.blocks is None:
            return normal, right
        totals = self._block_sums(weights)
        rho = 1.0 if self.correlation is None else max(self.correlation, 0.0)
        shares = rho / np.maximum(rho * totals + 1 - rho, 1e-300) * (totals > 0)
        sums = np.stack([self._block_sums(weights * column) for column in design.T], axis=1)
        normal -= (sums * shares[:, None]) @ sums.mT
        right -= np.einsum("gkb,gb->gk", sums, shares * self._block_sums(weights * values))
        within = 1.0 if self.correlation is None else 1 - rho
        return normal / within, right / within

    def _trials(self, seen: Bools) -> Floats:
        """How much each run's seen or not counts."""
        if self.blocks is None:
            return np.ones(seen.shape)
        if self.correlation is None:  # a pair without any value compares nothing
            return np.asarray(np.minimum(self._block_sums(seen.astype(float)), 1)[:, self.blocks])
        others = np.bincount(self.blocks)[self.blocks] - 1
        return np.tile(1 / (1 + others * max(self.correlation, 0.0)), (len(seen), 1))

    def _missed_by_chance(self, odds: Floats, seen: Bools, trials: Floats) -> Floats:
        """Pairs that are empty from dimness must count, or the rest would all look discordant."""
        shift = _best_shift(odds, seen, trials, np.full((len(seen), 1), WIDE_SD))
        empty = np.exp(-self._block_sums(np.logaddexp(0, odds + shift)))
        return np.asarray(np.minimum(empty / _PLAUSIBLE, 1)[:, self.blocks])

    def _bounds(self, seen: Bools, measured: Bools | bool, contrasts: Floats) -> Floats:
        """A contrast is bounded where its groups without values all stand on one side."""
        added, subtracted = (self._empty(seen) @ side for side in (contrasts > 0, contrasts < 0))
        uncompared = self._empty(self._trials(seen) * measured > 0) @ (contrasts != 0)
        # One value against none can be a false identification, and nothing would show it.
        single = seen @ (np.abs(self.design) @ np.abs(contrasts) > 0).astype(float) < 2
        return np.where(uncompared | single, 0.0, 1.0 * subtracted - added)

    def _empty(self, seen: Bools) -> Bools:
        """Rows x columns: whether none of a column's runs has a value."""
        return np.asarray(seen @ np.abs(self.design) == 0)

    def _block_sums(self, values: Floats) -> Floats:
        assert self.blocks is not None
        order = np.argsort(self.blocks, kind="stable")
        starts = np.searchsorted(self.blocks[order], np.arange(self.blocks.max() + 1))
        return np.add.reduceat(values[:, order], starts, axis=1)

    @cached_property
    def _slopes(self) -> Floats:
        """How each run's log odds follow a change of one log2 within a protein."""
        return np.asarray(np.maximum(_STEEPER * self.curves.slopes, _LEAST_SLOPE))

    @cached_property
    def _shifts(self) -> Floats:
        ones = np.ones((len(self.design), 1))
        return ones if self.batches is None else np.column_stack([ones, self.batches])

    @cached_property
    def _leverages(self) -> Floats:
        return np.asarray((self.design * np.linalg.pinv(self.design).T).sum(axis=1))


def _selection(
    seen: Bools, present: Bools, chance: Floats, correlation: Floats
) -> tuple[Floats, Floats]:
    """What it does to values that only the brighter ones are seen (Heckman 1979).

    Returns how many SDs higher they lie in each run than in the protein's other runs, and the
    ratio of the true SD to that of the values seen.
    """

    def tail(share: Floats) -> tuple[Floats, Floats]:
        share = np.clip(share, 0.02, 1 - 1e-9)
        limit = scipy.special.ndtri(share)
        return limit, np.exp(-0.5 * limit**2) / (np.sqrt(2 * np.pi) * share)

    excess = correlation * tail(chance)[1]
    excess -= excess.mean(axis=1, where=seen, keepdims=True)
    limit, mean = tail(seen.mean(axis=1, where=present, keepdims=True))
    lost = (correlation**2).mean(axis=1, keepdims=True) * mean * (mean + limit)
    return excess, 1 / np.sqrt(1 - lost)


@dataclass(frozen=True)
class _Maximum:
    likelihood: Logistic
    x: Floats
    covariance: Floats
    from_values: Floats  # the part of the likelihood's precision that the values give
    normal: Floats  # their normal equations
    slope: Floats  # log odds per log2

    @cached_property
    def _values_part(self) -> tuple[Floats, Floats]:
        """Its slope and curvature where the maximum moves by `covariance` times a vector."""
        slope = self.likelihood.pull[:, None] - self.x[:, None] @ self.from_values
        return (slope @ self.covariance)[:, 0], self.covariance @ self.from_values @ self.covariance

    def ratio_test(self, contrasts: Floats, df: Floats) -> tuple[Floats, Floats]:
        """Twice the log likelihood lost by holding `contrasts` at zero, and its residual df.

        Other groups hardly move then, and refitting them would cost the cube of their number.
        """
        padded = np.pad(contrasts, ((0, self.x.shape[1] - len(contrasts)), (0, 0)))
        design = self.likelihood.design != 0
        runs = design @ padded.any(axis=1)
        columns = runs @ design
        down, across = np.ix_(columns, columns)
        covariance, x = self.covariance[:, down, across], self.x[:, columns]
        precision = np.linalg.inv(covariance)
        likelihood = self.likelihood.restricted(runs, columns, x, precision)

        fixed, free = np.hsplit(np.linalg.svd(padded[columns])[0], [np.linalg.matrix_rank(padded)])
        # From the maximum of the quadratic approximation, few steps remain.
        along = covariance @ fixed
        move = along @ np.linalg.solve(fixed.T @ along, (x @ fixed)[:, :, None])
        null = likelihood.maximize(x - move[:, :, 0], free)
        lost = np.maximum(likelihood.at(x) - likelihood.at(null), 0)
        # Only the part that the values lose rests on their variance, and on its few df.
        slope, curvature = self._values_part
        pulled = (precision @ (null - x)[:, :, None])[:, :, 0]
        by_values = -quadratic(pulled, curvature[:, down, across], slope[:, columns])
        share = np.clip(by_values / np.maximum(lost, 1e-3), 0, 1)
        return 2 * lost, np.maximum(df, 1 / (share / df + (1 - share) / _CURVE_DF))


def _best_shift(odds: Floats, seen: Bools, trials: Floats, sd: Floats) -> Floats:
    """Each row's likeliest u if nothing changed, as a column."""
    ones, zeros = np.ones((odds.shape[1], 1)), np.zeros_like(sd)
    alone = Logistic(odds, seen * trials, trials, ones, sd[:, :, None] ** -2, zeros)
    return alone.maximize(zeros, np.eye(1))


def _estimable(normal: Floats, contrasts: Floats) -> Bools:
    """Whether each contrast lies in the range of each row's normal equations."""
    ridge = 1e-9 * np.eye(len(contrasts))
    missed = ridge @ np.linalg.solve(normal + ridge, contrasts[None])
    return np.asarray(np.abs(missed).max(axis=1) < 1e-4 * np.abs(contrasts).max(axis=0))
