"""Each array's curve, and the correction of a value by its own intensity."""

from dataclasses import dataclass

import numpy as np

from steadynorm.core.types import Floats
from steadynorm.stats.censoring import Limits
from steadynorm.stats.curve_basis import CurveBasis

# Of shown against true level. Undoing a flatter curve only magnifies noise, and undoing a steeper
# one flattens real changes.
SLOPES = (2 / 3, 2.0)
LOOKUP_POINTS = 1024
UNRELATED = (0.05, 0.2)  # the share of an array's variance that the consensus explains


def straighten(coefficients: Floats, basis: CurveBasis, scatter: Floats) -> Floats:
    """Leave only an offset to the arrays that hardly follow the consensus, such as failed ones.

    Their curves are flat for want of signal, and undoing that would magnify their noise.
    """
    line = np.linalg.lstsq(basis.table, basis.grid)[0]
    explained = ((line[:, None] + coefficients)[1:] ** 2).sum(axis=0)
    kept = np.interp(explained / (explained + scatter), UNRELATED, (0, 1))
    return np.vstack([coefficients[0], coefficients[1:] * kept])


@dataclass(frozen=True)
class Curves:
    """An array shows a gene of true level t as t + basis(t) . coefficients."""

    basis: CurveBasis
    coefficients: Floats  # basis size x arrays

    def shown(self, span: slice) -> Floats:
        """Arrays x grid: what each array shows for the basis's levels; strictly increasing."""
        grid = self.basis.grid
        fitted = grid + self.coefficients[:, span].T @ self.basis.table.T
        lifted = np.zeros(fitted.shape)
        step, rises = grid[1] - grid[0], np.diff(fitted)
        lifted[:, 1:] = (np.clip(rises, SLOPES[0] * step, SLOPES[1] * step) - rises).cumsum(axis=1)
        return np.asarray(fitted + lifted - lifted[:, [self.basis.middle]])

    def correct(self, span: slice, values: Floats) -> Floats:
        """Undo the curves of the arrays in `span`. Past the grid, a curve's effect stays level."""
        corrected = np.empty(values.shape, order="F")
        for column, shown in enumerate(self.shown(span)):
            # An even lookup table spares every value a binary search.
            step = (shown[-1] - shown[0]) / (LOOKUP_POINTS - 1)
            even = shown[0] + step * np.arange(LOOKUP_POINTS + 1)
            effect = np.interp(even, shown, shown - self.basis.grid)
            place = (values[:, column] - shown[0]) / step
            np.fmin(np.fmax(place, 0, out=place), LOOKUP_POINTS - 1, out=place)
            index = place.astype(np.intp)
            place -= index
            place *= (effect[1:] - effect[:-1]).take(index)
            place += effect.take(index)
            np.subtract(values[:, column], place, out=corrected[:, column])
        return corrected


@dataclass(frozen=True)
class Correction:
    """The whole normalization of an array: its curve, then a shift that controls ask for.

    Limits go to one common floor and one common ceiling. Corrected like other values, a gene
    that no array could measure would come out as changed.
    """

    curves: Curves
    shifts: Floats
    limits: Limits
    floor: float
    ceiling: float

    @classmethod
    def of(cls, curves: Curves, shifts: Floats, limits: Limits) -> "Correction":
        ends = np.array([limits.floors, limits.ceilings])
        floors, ceilings = ends
        if not np.isnan(ends).all():
            floors, ceilings = curves.correct(slice(0, len(shifts)), ends) - shifts
        return cls(curves, shifts, limits, np.fmin.reduce(floors), np.fmax.reduce(ceilings))

    def __call__(self, span: slice, values: Floats) -> Floats:
        corrected = self.curves.correct(span, values)
        corrected -= self.shifts[span]
        for own, common in (
            (self.limits.floors[span], self.floor),
            (self.limits.ceilings[span], self.ceiling),
        ):
            if not np.isnan(own).all():
                corrected[values == own] = common
        return corrected
