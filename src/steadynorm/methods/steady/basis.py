"""Natural cubic splines whose slope and curvature are shrunk as far as the data allow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from steadynorm.core.types import Floats
from steadynorm.methods.steady import constants as c
from steadynorm.stats.curve import natural_spline

_GRID_POINTS = 256


@dataclass(frozen=True)
class CurveBasis:
    """A constant, a line, then ever wigglier curves, on an even grid. Past it they stay level."""

    grid: Floats
    table: Floats  # grid x columns; each column has unit mean square over the genes
    roughness: Floats  # of each curved column, relative to the smoothest
    middle: int  # the grid point of the median gene
    size: int  # how many columns a curve may use: one, for offsets alone, or all

    @classmethod
    def over(cls, levels: Floats, knot_count: int, *, bends: bool) -> "CurveBasis":
        ordered = np.sort(levels).round(c.DECIMALS)
        trim = len(ordered) // 500
        # The ramp keeps the knots apart where all genes have nearly one level.
        ordered = ordered + np.linspace(-0.25, 0.25, len(ordered))
        # Equal shares of the genes would starve the bright end, and equal steps the dim end.
        inner, steps = ordered[trim : len(ordered) - trim], np.linspace(0, 1, knot_count)
        knots = 0.6 * np.quantile(inner, steps) + 0.4 * (inner[0] + steps * np.ptp(inner))
        grid = np.linspace(ordered[0], ordered[-1], _GRID_POINTS)

        table = natural_spline(grid, knots)
        # A floor under every grid point keeps the columns independent however few the genes.
        mass = np.gradient(np.interp(grid, ordered, np.linspace(0, 1, len(ordered)))) + 1e-5
        triangle = np.linalg.qr(table * np.sqrt(mass / mass.sum())[:, None], mode="r")
        table = table @ np.linalg.inv(triangle * np.sign(np.diag(triangle))[:, None])

        # Bending costs less where knots are close, since that is where real curves bend.
        spacing = np.interp(grid[1:-1], (knots[1:] + knots[:-1]) / 2, np.diff(knots))
        curvature = np.diff(table[:, 2:], 2, axis=0) * spacing[:, None]
        roughness, rotation = np.linalg.eigh(curvature.T @ curvature)
        table[:, 2:] = table[:, 2:] @ (rotation * np.sign(rotation.sum(axis=0)))
        middle = int(np.searchsorted(grid, ordered[len(ordered) // 2]))
        return cls(grid, table, roughness / roughness[0], middle, knot_count if bends else 1)

    def __call__(self, levels: Floats) -> Floats:
        """Size x genes."""
        return self.columns(levels)[: self.size]

    def columns(self, levels: Floats) -> Floats:
        """All of the columns x genes, whether or not a curve may use them."""
        place = np.clip(
            (levels - self.grid[0]) / (self.grid[1] - self.grid[0]), 0, len(self.grid) - 1
        )
        index, table = place.astype(np.intp), self.table.T
        slopes = np.diff(table, axis=1, append=table[:, -1:])
        return np.asarray(table.take(index, axis=1) + slopes.take(index, axis=1) * (place - index))

    def on_grid(self, coefficients: Floats) -> Floats:
        """The curves whose coefficients lie along the last axis."""
        return np.asarray(coefficients @ self.table[:, : self.size].T)

    def variance(self, covariance: Floats) -> Floats:
        """Of a curve on the grid, from that of its coefficients."""
        return np.asarray((self.on_grid(covariance) * self.table.T[: self.size]).sum(axis=0))

    def precision(self, slope: float, bend: float) -> Floats:
        """Prior precisions of the coefficients, for a typical slope and bend in log2."""
        return np.concatenate([[1e-10, slope**-2], self.roughness / bend**2])[: self.size]

    def learn_precision(self, information: Floats, scores: Floats) -> Floats:
        """The prior that curves with these normal equations support (empirical Bayes).

        `information` is size x size, and `scores` size x curves. Averaging over the candidate
        priors, by their evidence, keeps the answer a smooth function of the data.
        """
        priors = self._candidates
        posterior = information + priors[:, :, None] * np.eye(self.size)
        fit = (np.linalg.solve(posterior, scores @ scores.T) * np.eye(self.size)).sum(axis=(1, 2))
        cost = np.linalg.slogdet(posterior)[1] - np.log(priors).sum(axis=1)
        return np.asarray(np.exp(softmax((fit - scores.shape[1] * cost) / 2) @ np.log(priors)))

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
        slopes, bends = np.geomspace(*c.SLOPE_SDS), np.geomspace(*c.BEND_SDS)
        return np.array([self.precision(slope, bend) for slope in slopes for bend in bends])
