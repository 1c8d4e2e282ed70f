"""Natural cubic splines whose slope and curvature are shrunk as far as the data allow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadynorm.core.types import Floats
from steadynorm.stats.curve import natural_spline

GRID_POINTS = 256
MARGIN = 1.0  # log2 past the outermost genes over which a curve runs on straight

# Prior standard deviations, in log2, among which the evidence chooses.
_SLOPE_SIZES = np.geomspace(1e-3, 1, 7)
_BEND_SIZES = np.geomspace(1e-3, 3, 11)


def spread_evenly(ordered: Floats, count: int) -> Floats:
    """Levels partway between equal spacing and equal shares of the sorted `ordered` levels.

    Shares alone would starve the bright end, and spacing alone the crowded dim end.
    """
    steps = np.linspace(0, 1, count)
    shares = np.interp(steps * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    return np.asarray(0.6 * shares + 0.4 * (ordered[0] + steps * (ordered[-1] - ordered[0])))


@dataclass(frozen=True)
class CurveBasis:
    """A constant, a line, then ever wigglier curves, tabulated on an even grid of levels."""

    knots: Floats
    grid: Floats
    table: Floats  # grid x size; each column has unit mean square over the genes
    roughness: Floats  # of each curved column, relative to the smoothest
    middle: int  # the grid point of the median gene

    @classmethod
    def over(cls, levels: Floats, size: int) -> "CurveBasis":
        ordered = np.sort(levels)
        trim = len(ordered) // 500
        # The ramp keeps the knots apart where all genes have nearly one level.
        ordered = ordered + np.linspace(-0.25, 0.25, len(ordered))
        knots = spread_evenly(ordered[trim : len(ordered) - trim], size)
        grid = np.linspace(ordered[0] - MARGIN, ordered[-1] + MARGIN, GRID_POINTS)

        table = natural_spline(grid, knots)
        # A floor under every grid point keeps the columns independent however few the genes.
        mass = np.gradient(np.interp(grid, ordered, np.linspace(0, 1, len(ordered)))) + 1e-5
        triangle = np.linalg.qr(table * np.sqrt(mass / mass.sum())[:, None], mode="r")
        table = table @ np.linalg.inv(triangle * np.sign(np.diag(triangle))[:, None])

        # Bending costs less where knots are close, since that is where real curves bend.
        spacing = np.interp(grid[1:-1], (knots[1:] + knots[:-1]) / 2, np.diff(knots))
        bends = np.diff(table[:, 2:], 2, axis=0) * spacing[:, None]
        roughness, rotation = np.linalg.eigh(bends.T @ bends)
        table[:, 2:] = table[:, 2:] @ (rotation * np.sign(rotation.sum(axis=0)))
        return cls(
            knots,
            grid,
            table,
            roughness / roughness[0],
            int(np.searchsorted(grid, ordered[len(ordered) // 2])),
        )

    @property
    def size(self) -> int:
        return int(self.table.shape[1])

    @property
    def constant(self) -> Floats:
        """The coefficients of a curve that is one everywhere."""
        return np.asarray(np.eye(self.size)[0])

    def __call__(self, levels: Floats) -> Floats:
        """Genes x size."""
        step = self.grid[1] - self.grid[0]
        place = np.clip((levels - self.grid[0]) / step, 0, len(self.grid) - 1)
        index = place.astype(np.intp)
        slopes = np.diff(self.table, axis=0, append=self.table[-1:])
        return np.asarray(
            self.table.take(index, axis=0) + slopes.take(index, axis=0) * (place - index)[:, None]
        )

    def derivatives(self, levels: Floats) -> Floats:
        """Genes x size: the columns' slopes."""
        half = (self.grid[1] - self.grid[0]) / 2
        return np.asarray((self(levels + half) - self(levels - half)) / (2 * half))

    def position(self, levels: Floats) -> Floats:
        """From -1 at the dim end to 1 at the bright end."""
        return np.interp(levels, self.knots, np.linspace(-1, 1, len(self.knots)))

    def precision(self, slope: float, bend: float) -> Floats:
        """Prior precisions of the coefficients, for a typical slope and bend in log2."""
        return np.concatenate([[1e-10, slope**-2], self.roughness / bend**2])

    def learn_precision(self, information: Floats, scores: Floats) -> Floats:
        """The prior that curves with these normal equations support (empirical Bayes).

        `information` is size x size, and `scores` size x curves. Averaging over the candidate
        priors, by their evidence, keeps the answer a smooth function of the data.
        """
        priors = self._candidates
        posterior = information + priors[:, :, None] * np.eye(self.size)
        fit = (np.linalg.solve(posterior, scores @ scores.T) * np.eye(self.size)).sum(axis=(1, 2))
        cost = np.linalg.slogdet(posterior)[1] - np.log(priors).sum(axis=1)
        evidence = (fit - scores.shape[1] * cost) / 2
        weights = np.exp(evidence - evidence.max())
        return np.asarray(np.exp(weights @ np.log(priors) / weights.sum()))

    def smooth(self, splines: Floats, values: Floats, weights: Floats) -> Floats:
        """The coefficients of one curve by weighted least squares. `splines` is size x genes."""
        weighted = splines * weights
        gram, scores = weighted @ splines.T, weighted @ values
        loose = np.linalg.solve(gram + np.diag(self.precision(30, 30)), scores)
        squares = weights**2 @ (values - loose @ splines) ** 2
        noise = squares / max(weights.sum() - self.size, 1) + 1e-12
        precision = self.learn_precision(gram / noise, scores[:, None] / noise)
        return np.linalg.solve(gram + np.diag(precision * noise), scores)

    @cached_property
    def _candidates(self) -> Floats:
        return np.array([self.precision(s, b) for s in _SLOPE_SIZES for b in _BEND_SIZES])
