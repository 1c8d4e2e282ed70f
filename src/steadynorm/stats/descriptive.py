"""Means, quantiles and densities that skip gaps."""

import numpy as np

from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Floats, Ints

_POINTS = 160


def row_means(values: Floats) -> Floats:
    """The mean of what is there; NaN for a row of gaps."""
    means = values.mean(axis=1)
    if (holed := np.isnan(means)).any():
        seen = np.isfinite(values[holed]).sum(axis=1)
        means[holed] = np.nansum(values[holed], axis=1) / np.where(seen, seen, np.nan)
    return np.asarray(means)


def mean_profile(matrix: Matrix) -> Floats:
    return matrix.per_gene(lambda _, values: row_means(values))


def quantiles(values: Floats, shares: Floats | list[float]) -> Floats:
    """Each column's quantiles, skipping gaps: `np.nanquantile` without its loop over columns."""
    ordered = np.sort(values, axis=0)
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    places = np.asarray(shares)[:, None] * last
    low, high = (
        np.take_along_axis(ordered, edge(places).astype(np.intp), axis=0)
        for edge in (np.floor, np.ceil)
    )
    return np.asarray(low + (high - low) * (places % 1))


def evenly(count: int, most: int) -> Ints:
    """At most `most` of `count` places, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def root_mean_square(values: Floats) -> float:
    """Leaves out gaps, and is a gap where nothing else is left."""
    seen = values[np.isfinite(values)]
    return float(np.sqrt(np.mean(seen**2))) if len(seen) else np.nan


def density_grid(values: Floats) -> Floats:
    """Even steps over the range of `values`, without their remotest tails."""
    low, high = np.nanquantile(values, [0.0005, 0.9995])
    margin = 0.06 * (high - low) or 1.0
    return np.linspace(low - margin, high + margin, _POINTS)


def density(values: Floats, grid: Floats, *, smoothing: float = 0.7) -> Floats:
    """A Gaussian kernel estimate on `grid`, from binned values. Gaps are skipped."""
    values, step = values[~np.isnan(values)], grid[1] - grid[0]
    if not len(values):
        return np.zeros(len(grid))
    places = np.clip((values - grid[0]) / step + 1.5, 0, len(grid) + 1).astype(np.intp)
    counts = np.bincount(places, minlength=len(grid) + 2)[1:-1]
    width = max(smoothing * float(values.std()) * len(values) ** -0.2 / step, 1.0)
    reach = len(grid) // 2 - 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.asarray(np.convolve(counts, kernel / kernel.sum(), "same") / (len(values) * step))
