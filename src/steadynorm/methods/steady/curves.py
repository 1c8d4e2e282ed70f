"""Each sample's curve, and the correction of a value by its own intensity."""

from dataclasses import dataclass, replace

import numpy as np

from steadynorm.core.types import Floats
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.basis import CurveBasis
from steadynorm.stats.censoring import Limits
from steadynorm.stats.descriptive import row_means

_LOOKUP_POINTS = 1024


def agreement(values: Floats, others: Floats) -> Floats:
    """The share of each column's variance that the same column of `others` explains."""
    gaps = np.isnan(values + others)
    x, y = (np.where(gaps, np.nan, each).T for each in (values, others))
    x, y = x - row_means(x)[:, None], y - row_means(y)[:, None]
    shared = row_means(x * y) ** 2 / (row_means(x * x) * row_means(y * y) + 1e-12)
    return np.nan_to_num(shared)


def straighten(coefficients: Floats, shared: Floats) -> Floats:
    """Leave only an offset to the samples that hardly agree with the others, such as failed ones.

    Their curves (samples x size) are flat for want of signal, and undoing that would magnify
    their noise.
    """
    kept = np.interp(shared, c.UNRELATED, (0, 1))
    return np.hstack([coefficients[:, :1], coefficients[:, 1:] * kept[:, None]])


@dataclass(frozen=True)
class Curves:
    """A sample shows a gene of true level t as t + its effect at t."""

    basis: CurveBasis
    effects: Floats  # samples x grid

    def shown(self, span: slice) -> Floats:
        """What each sample shows for the grid's levels; strictly increasing."""
        grid = self.basis.grid
        fitted = grid + self.effects[span]
        lifted = np.zeros(fitted.shape)
        step, rises = grid[1] - grid[0], np.diff(fitted)
        allowed = np.clip(rises, c.SLOPES[0] * step, c.SLOPES[1] * step)
        lifted[:, 1:] = (allowed - rises).cumsum(axis=1)
        return np.asarray(fitted + lifted - lifted[:, [self.basis.middle]])

    def after(self, earlier: Floats) -> "Curves":
        """The curves of samples on which the `earlier` effects (samples x grid) act first."""
        grid = self.basis.grid
        later = [
            np.interp(grid + first, grid, shown - grid)
            for first, shown in zip(earlier, self.shown(slice(None)), strict=True)
        ]
        return Curves(self.basis, earlier + later)

    def correct(self, span: slice, values: Floats) -> Floats:
        """Undo the curves of the samples in `span`. Past the grid, an effect stays level."""
        corrected = np.empty(values.shape, order="F")
        for column, shown in enumerate(self.shown(span)):
            # An even lookup table spares every value a binary search.
            step = (shown[-1] - shown[0]) / (_LOOKUP_POINTS - 1)
            even = shown[0] + step * np.arange(_LOOKUP_POINTS + 1)
            effect = np.interp(even, shown, shown - self.basis.grid)
            place = (values[:, column] - shown[0]) / step
            np.fmin(np.fmax(place, 0, out=place), _LOOKUP_POINTS - 1, out=place)
            index = place.astype(np.intp)
            place -= index
            place *= (effect[1:] - effect[:-1]).take(index)
            place += effect.take(index)
            np.subtract(values[:, column], place, out=corrected[:, column])
        return corrected


@dataclass(frozen=True)
class Correction:
    """The whole normalization of a sample: its curve, then a shift that controls ask for.

    Limits go to one common floor and one common ceiling, where those are not NaN. Corrected like
    other values, a gene that no sample could measure would come out as changed.
    """

    curves: Curves
    shifts: Floats
    limits: Limits
    floor: float = np.nan
    ceiling: float = np.nan

    def with_common_limits(self) -> "Correction":
        """With a floor and a ceiling beyond the corrected limits of all samples."""
        ends = np.array([self.limits.floors, self.limits.ceilings])
        floors, ceilings = self.curves.correct(slice(None), ends) - self.shifts
        floor = np.fmin.reduce(floors, initial=self.floor)
        return replace(self, floor=floor, ceiling=np.fmax.reduce(ceilings, initial=self.ceiling))

    def __call__(self, span: slice, values: Floats) -> Floats:
        corrected = self.curves.correct(span, values)
        corrected -= self.shifts[span]
        for own, common in (
            (self.limits.floors[span], self.floor),
            (self.limits.ceilings[span], self.ceiling),
        ):
            if not (np.isnan(common) or np.isnan(own).all()):
                corrected[values == own] = common
        return corrected
