"""Arrays too far from every other array, or too near to one.

Neighbours come from any group, so a mislabelled array or a distinct group is no outlier.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from steadynorm.core.names import listed
from steadynorm.core.types import Floats, Ints
from steadynorm.report.checks import Verdict, names
from steadynorm.report.sampling import deviations, group_codes
from steadynorm.result import Result
from steadynorm.stats.descriptive import quantiles, row_means

_NEIGHBOURS = 4
_BLOCK_VALUES = 1 << 21
_FEWEST_SHARED_GENES = 10
_BANDS = 6  # of intensity
_FAR_RATIO, _ALWAYS_FAR_RATIO, _FAR_DEVIATIONS = 1.4, 2.0, 4.5
_ALLOWANCE, _FEW_ARRAYS = 2.7, 10  # few arrays cannot show how much distances vary
_NEAR_RATIO, _COPY_RATIO, _ROUNDING = 0.45, 0.1, 1e-3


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
    quiet = max(float(np.quantile(variances, 0.25)), _ROUNDING**2)
    bands = np.array_split(variances, min(_BANDS, len(variances)))
    usual = np.array([np.median(band) for band in bands]) + _ROUNDING**2
    usual = np.maximum.accumulate(usual[::-1])[::-1]  # genes at a floor only seem quiet
    weights = np.repeat(usual[-1] / usual, [len(band) for band in bands])
    return np.asarray(centred * (weights * np.sqrt(2 * quiet / (variances + quiet)))[:, None])


def check_outliers(result: Result) -> Verdict:
    verdict = partial(Verdict, "outliers", result.words("Outlying arrays"))
    groups = group_codes(result)
    sizes = np.bincount(groups)[groups]
    if (sizes > 1).sum() < 3:
        return verdict(
            "skipped", result.words("This needs at least three arrays that have replicates.")
        )

    # Look past the nearest neighbour where the group allows, so bad arrays cannot hide each other.
    ranks = np.clip((sizes - 1) // 3, 0, _NEIGHBOURS - 2)
    neighbours = find_neighbours(_quiet_genes_stressed(deviations(result)))
    distances = neighbours.distances[np.arange(len(groups)), ranks]
    judged = (sizes > 1) & np.isfinite(distances) & (distances > _ROUNDING)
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
    far = [index for index in np.argsort(-ratios) if ratios[index] > limit]
    if not far:
        return verdict("pass", result.words("No array is unusually far from the others."))
    found = names(result, far)
    described = [f"{name} ({ratios[i]:.1f} times)" for name, i in zip(found, far, strict=True)]
    return verdict(
        "attention",
        result.words("Much further from the other arrays than is usual in this study: ")
        + listed(described)
        + result.words(". Check the sample and its hybridization; --exclude leaves an array out."),
        found,
    )


def check_duplicates(result: Result) -> Verdict:
    verdict = partial(Verdict, "duplicates", result.words("Duplicated arrays"))
    if len(result.design.samples) < 2:
        return verdict("skipped", result.words("There is only one array."))
    neighbours = find_neighbours(deviations(result))
    distances = neighbours.distances
    nearest = distances[:, 0]
    distinct = np.isfinite(nearest) & (nearest > _ROUNDING)
    typical = float(np.median(nearest[distinct])) if distinct.any() else 0.0

    twins = distances <= _ROUNDING
    if distinct.sum() >= 4:
        twins |= distances < _COPY_RATIO * typical
        # Unless the next array is as near: the replicates of a cell line are all alike.
        alike = nearest < _NEAR_RATIO * np.minimum(typical, distances[:, 1])
        if (pairs := result.design.pairs) is not None:
            alike &= np.asarray(pairs) != np.asarray(pairs)[neighbours.arrays[:, 0]]
        twins[:, 0] |= alike
    found = sorted(
        {
            tuple(sorted((int(array), int(neighbours.arrays[array, rank]))))
            for array, rank in np.argwhere(twins)
        }
    )
    if not found:
        return verdict("pass", result.words("No two arrays are suspiciously alike."))
    described = [" with ".join(names(result, pair)) for pair in found]
    return verdict(
        "attention",
        f"Identical, or far more alike than replicates are in this study: {listed(described)}. "
        + result.words(
            "A sample counted twice makes p-values too small; --exclude leaves an array out."
        ),
        names(result, np.unique(found)),
    )
