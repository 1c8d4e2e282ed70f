"""Several wrong labels at once, which hide the marker genes that would expose any one of them.

The samples are split in two without trusting the labels. Those on the wrong side are named if the
split mostly follows the labels, and the others show many markers with a clear gap on them.
"""

import numpy as np

from steadynorm.core.types import Bools, Floats

_MOST_WRONG = 1 / 3  # of a group's labels; more are as likely a subtype of it
_MARKERS, _FEWEST_MARKERS, _MARKER_T = 40, 10, 5.0
_ACROSS = 0.7  # of the way from its own group's centre to the other's
_GAP = 0.4  # of that way, empty between the strays and the rest of their group
_APART = 3.0  # standard deviations between the groups on a marker; subtypes rarely reach it
_ROUNDS = 20


def several_strays(values: Floats, second: Bools) -> Bools | None:
    """Which samples of two groups belong to the other; None where no split stands out.

    `values` are genes x samples, in units of the usual spread.
    """
    split = _split(values, second)
    strays = split != second
    sides = [values[:, ~strays & (second == side)] for side in (False, True)]
    kept = np.array([side.shape[1] for side in sides])
    if (np.bincount(second[strays], minlength=2) > _MOST_WRONG * np.bincount(second)).any():
        return None

    gap = sides[1].mean(axis=1) - sides[0].mean(axis=1)
    variances = np.array([shrunk_variances(side) for side in sides])
    t = np.abs(gap) / np.sqrt((1 / kept) @ variances)
    clear = (t > _MARKER_T) & (gap**2 > _APART**2 * variances.mean(axis=0))
    if clear.sum() < _FEWEST_MARKERS:
        return None
    markers = np.argsort(-t)[: min(_MARKERS, int((t > _MARKER_T).sum()))]
    weights = (gap / variances.mean(axis=0))[markers]
    shifts = values[markers] - sides[0][markers].mean(axis=1, keepdims=True)
    places = weights @ shifts / (weights @ gap[markers])
    across = np.where(second, 1 - places, places)
    furthest = np.array([across[~strays & (second == side)].max() for side in (False, True)])
    return np.asarray(strays & (across > np.maximum(_ACROSS, furthest[second * 1] + _GAP)))


def shrunk_variances(values: Floats) -> Floats:
    """Each gene's variance, with one degree of freedom of the mean of all."""
    variances, df = values.var(axis=1, ddof=1), values.shape[1] - 1
    return np.asarray((df * variances + variances.mean()) / (df + 1) + 1e-6)


def _split(values: Floats, second: Bools) -> Bools:
    """Two-means from the given labels. No sample counts toward the centre that it is judged by."""
    split = second
    for _ in range(_ROUNDS):
        if min(split.sum(), (~split).sum()) < 2:
            break
        centres = []
        for side in (~split, split):
            total = values[:, side].sum(axis=1, keepdims=True)
            centres.append((total - values * side) / (side.sum() - side))
        weights = (centres[1] - centres[0]) ** 3  # the largest differences rule
        across = (weights * (values - (centres[0] + centres[1]) / 2)).sum(axis=0)
        misfit = np.where(split, -across, across)
        if misfit.max() <= 0:
            break
        # The worst first: each correction sharpens the centres for the next.
        split = split ^ (misfit >= misfit.max() / 2)
    return split
