"""Curves that map one array's log2 values to another's, and regressions that fit them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from steadynorm.core.types import Bools, Floats

GRID_POINTS = 400
LEAST_SLOPE = 0.2
RIDGE = 1e-13  # keeps the equations solvable where levels differ only by rounding


Smoother = Callable[[Floats, Floats, Floats], Floats]  # sorted x, y, grid -> y on the grid


@dataclass(frozen=True)
class Curve:
    """Linear between the points of an even grid, and of slope one beyond its ends."""

    low: float
    high: float
    shifts: Floats  # what is added to a value at each point of the grid

    def __call__(self, values: Floats) -> Floats:
        return values + self.shift(values)

    def shift(self, values: Floats) -> Floats:
        # On an even grid, arithmetic finds each value's interval faster than a search does.
        last = len(self.shifts) - 1
        position = values - self.low
        position *= last / (self.high - self.low)
        np.fmin(np.fmax(position, 0, out=position), last, out=position)
        below = position.astype(np.intp)
        position -= below
        position *= np.diff(self.shifts, append=self.shifts[-1]).take(below, mode="clip")
        position += self.shifts.take(below, mode="clip")
        return position


def fit_shifts(levels: Floats, shifts: Floats, smoother: Smoother) -> Curve:
    """Smooth the shifts over the sorted levels. The result may fold back, until made `rising`."""
    grid = np.linspace(levels[0], levels[-1], GRID_POINTS)
    return Curve(float(levels[0]), float(levels[-1]), smoother(levels, shifts, grid))


def rising(fitted: Curve, bulk: float, *, lead: float = 0.0) -> Curve:
    """A curve of the array's own values, whose slope is at least `LEAST_SLOPE`.

    `fitted` is over levels that lie the share `lead` of the way from a value to where it goes.
    Repairs run outward from the level `bulk`, so that a fault at a sparse end stays there.
    """
    levels = np.linspace(fitted.low, fitted.high, GRID_POINTS)
    own = steepen(levels, levels - lead * fitted.shifts, bulk)
    grid = np.linspace(own[0], own[-1], GRID_POINTS)
    mapped: Floats = np.interp(grid, own, levels + (1 - lead) * fitted.shifts)
    mapped = steepen(grid, mapped, float(np.interp(bulk, levels, own)))
    return Curve(float(own[0]), float(own[-1]), mapped - grid)


def steepen(x: Floats, y: Floats, centre: float) -> Floats:
    """`y` with a slope of at least `LEAST_SLOPE`, repaired outward from `centre`."""
    excess, middle = y - LEAST_SLOPE * x, min(int(x.searchsorted(centre)), len(x) - 1)
    excess[middle:] = np.maximum.accumulate(excess[middle:])
    excess[middle::-1] = np.minimum.accumulate(excess[middle::-1])
    return np.asarray(excess + LEAST_SLOPE * x)


Function = Callable[[Floats], Floats]
SubsetFit = Callable[[Bools], tuple[Function, Floats]]  # the fit, and its value at every point


def smoother_fit(smoother: Smoother, x: Floats, y: Floats) -> SubsetFit:
    def fit(subset: Bools) -> tuple[Function, Floats]:
        function = fit_shifts(x[subset], y[subset], smoother).shift
        return function, function(x)

    return fit


class PolynomialFit:
    """Least squares, whose sums are brought up to date by the points that enter or leave."""

    def __init__(self, degree: int, x: Floats, y: Floats) -> None:
        self._centre = float(x[len(x) // 2])
        self._terms = np.empty((degree + 2, len(x)))  # the powers of x, then y
        self._terms[0], self._terms[-1] = 1, y
        np.subtract(x, self._centre, out=self._terms[1])
        for power in range(2, degree + 1):
            np.multiply(self._terms[power - 1], self._terms[1], out=self._terms[power])
        self._subset: Bools | None = None
        self._sums = np.zeros((degree + 1, degree + 2))
        self._ridge = 1 + RIDGE * np.eye(degree + 1)

    def __call__(self, subset: Bools) -> tuple[Function, Floats]:
        if self._subset is None:
            self._sums += (self._terms[:-1] * subset) @ self._terms.T
        else:
            changed = (subset != self._subset).nonzero()[0]
            terms = self._terms.take(changed, axis=1)
            self._sums += (terms[:-1] * np.where(subset[changed], 1.0, -1.0)) @ terms.T
        self._subset = subset
        coefficients = np.linalg.solve(self._sums[:, :-1] * self._ridge, self._sums[:, -1])
        return partial(_polynomial, self._centre, coefficients), coefficients @ self._terms[:-1]


def _polynomial(centre: float, coefficients: Floats, x: Floats) -> Floats:
    return np.asarray(np.polyval(coefficients[::-1], x - centre))


def natural_spline(x: Floats, knots: Floats) -> Floats:
    """A basis of the cubic splines that run on straight beyond the outer knots: x by knots."""
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    ramps = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, ramps[:, :-1] - ramps[:, -1:]])
