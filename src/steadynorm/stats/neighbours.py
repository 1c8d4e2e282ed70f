"""Each sample's nearest others, and the samples that are far from all.

Neighbours come from any group, so a mislabelled sample or a distinct group is no outlier.
"""

from dataclasses import dataclass

import numpy as np

from steadynorm.core.types import Floats, Ints
from steadynorm.stats.descriptive import quantiles, row_means

ROUNDING = 1e-3  # a distance up to this is none
_NEIGHBOURS = 4
_BLOCK_VALUES = 1 << 21
_FEWEST_SHARED_GENES = 10
_BANDS = 6  # of intensity
_FAR_RATIO, _ALWAYS_FAR_RATIO, _FAR_DEVIATIONS = 1.4, 2.0, 4.5
_ALLOWANCE, _FEW_ARRAYS = 2.7, 10  # few arrays cannot show how much distances vary


@dataclass(frozen=True)
class Neighbours:
    """Arrays x nearest other arrays, nearest first."""

    arrays: Ints
    distances: Floats  # root mean square log2 difference; infinite without genes in common


def find_neighbours(values: Floats) -> Neighbours:
    values = values - row_means(values.T)
    seen = (~np.isnan(values)).astype(float)
    complete = bool(seen.all())
    values = np.nan_to_num(values)
    squares, count = values**2, values.shape[1]
    totals, kept = squares.sum(axis=0), min(_NEIGHBOURS, count - 1)

    arrays, distances = np.empty((count, kept), np.intp), np.empty((count, kept))
    for block in np.array_split(np.arange(count), count * count // _BLOCK_VALUES + 1):
        apart = -2 * values[:, block].T @ values
        if complete:
            apart = (apart + totals[block, None] + totals) / len(values)
        else:
            shared = seen[:, block].T @ seen
            apart += squares[:, block].T @ seen + seen[:, block].T @ squares
            apart = np.where(shared >= _FEWEST_SHARED_GENES, apart / np.maximum(shared, 1), np.inf)
        for rank in range(kept):
            lines = np.arange(len(block))
            apart[lines, block] = np.inf
            arrays[block, rank] = nearest = apart.argmin(axis=1)
            distances[block, rank] = np.sqrt(np.maximum(apart[lines, nearest], 0))
            apart[lines, nearest] = np.inf
    return Neighbours(arrays, distances)


def _quiet_genes_stressed(values: Floats) -> Floats:
    """A faulty array is noisy in every gene, while biology shows mostly in the variable ones.

    The rows run from dim to bright. Where the dim are the noisier, as after MAS 5.0, they count
    for less still.
    """
    centred = values - quantiles(values.T, [0.5]).T
    variances = quantiles(centred.T**2, [0.6])[0]
    quiet = max(float(np.quantile(variances, 0.25)), ROUNDING**2)
    bands = np.array_split(variances, min(_BANDS, len(variances)))
    usual = np.array([np.median(band) for band in bands]) + ROUNDING**2
    usual = np.maximum.accumulate(usual[::-1])[::-1]  # genes at a floor only seem quiet
    weights = np.repeat(usual[-1] / usual, [len(band) for band in bands])
    return np.asarray(centred * (weights * np.sqrt(2 * quiet / (variances + quiet)))[:, None])


def find_outliers(deviations: Floats, groups: Ints) -> dict[int, float] | None:
    """The far samples, each with its distance over the usual one; None with too few replicates.

    `deviations` are genes x samples, from dim to bright, each less its gene's mean.
    """
    sizes = np.bincount(groups)[groups]
    if (sizes > 1).sum() < 3:
        return None

    # Look past the nearest neighbour where the group allows, so bad arrays cannot hide each other.
    ranks = np.clip((sizes - 1) // 3, 0, _NEIGHBOURS - 2)
    neighbours = find_neighbours(_quiet_genes_stressed(deviations))
    distances = neighbours.distances[np.arange(len(groups)), ranks]
    judged = (sizes > 1) & np.isfinite(distances) & (distances > ROUNDING)
    ratios = np.ones(len(groups))
    for group in np.unique(groups[judged]):
        members = judged & (groups == group)
        # A mixed group, such as tumours, is held to its own standard.
        own = np.median(distances[members]) if members.sum() > 2 else 0
        ratios[members] = distances[members] / max(own, np.median(distances[judged]))

    limit = _FAR_RATIO + _ALLOWANCE / len(groups)
    if judged.sum() >= _FEW_ARRAYS:
        logs = np.log(ratios[judged])
        spread = 1.4826 * np.median(np.abs(logs - np.median(logs)))
        limit = np.clip(np.exp(_FAR_DEVIATIONS * spread), limit, _ALWAYS_FAR_RATIO)
    return {int(at): float(ratios[at]) for at in np.argsort(-ratios) if ratios[at] > limit}
