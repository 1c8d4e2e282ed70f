"""Arrays too far from every other array, or too near to one."""

from functools import partial

import numpy as np

from steadynorm.core.names import listed
from steadynorm.report.advice import adding
from steadynorm.report.checks import Verdict, names
from steadynorm.report.sampling import deviations, group_codes
from steadynorm.result import Result
from steadynorm.stats.neighbours import ROUNDING, find_neighbours

# Of the typical distance to a nearest neighbour: suspect unless it has a cause, and a copy.
_NEAR_RATIO, _COPY_RATIO = 0.45, 0.1


def check_outliers(result: Result) -> Verdict:
    verdict = partial(Verdict, "outliers", result.words("Outlying arrays"))
    far = result.analysis.outliers
    if far is None:
        return verdict(
            "skipped", result.words("This needs at least three arrays that have replicates.")
        )

    if not far:
        return verdict("pass", result.words("No array is unusually far from the others."))
    found = names(result, far)
    them = "it" if len(far) == 1 else "them"
    described = [f"{name} ({far[at]:.1f} times)" for name, at in zip(found, far, strict=True)]
    message = result.words("Much further from the other arrays than is usual in this study: ")
    message += f"{listed(described)}. Check what happened to {them}."
    if result.analysis.sample_weights is not None:
        message += f" The tests already give {them} less weight."
    elif result.design.contrasts:
        message += f" --sample-weights gives {them} less weight in the tests."
    return verdict("attention", f"{message} To leave {them} out, {adding(found)}", found, found)


def check_duplicates(result: Result) -> Verdict:
    verdict = partial(Verdict, "duplicates", result.words("Duplicated arrays"))
    if len(result.design.samples) < 2:
        return verdict("skipped", result.words("There is only one array."))
    genes = deviations(result)  # from dim to bright
    # Counting noise sets the dim genes of two lanes as far apart as those of two people.
    neighbours = find_neighbours(genes[len(genes) // 2 :] if result.assay.counts else genes)
    distances = neighbours.distances
    nearest = distances[:, 0]
    distinct = np.isfinite(nearest) & (nearest > ROUNDING)
    typical = float(np.median(nearest[distinct])) if distinct.any() else 0.0

    twins = distances <= ROUNDING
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
    # Of each pair, the one from the larger group goes, so that no group is emptied without need.
    groups = group_codes(result)
    sizes = np.bincount(groups)[groups]
    spare = names(result, sorted({max(pair, key=lambda at: (sizes[at], at)) for pair in found}))
    message = (
        f"Identical, or far more alike than replicates are in this study: {listed(described)}."
    )
    if any(groups[first] != groups[second] for first, second in found):
        message += " They are in different groups, so check their labels."
    message += (
        f" A sample counted twice makes p-values too small. To count it once, {adding(spare)}"
    )
    return verdict("attention", message, names(result, np.unique(found)), spare)
