"""Which samples of two groups belong to the other.

A suspect is named only when the other samples, without it, show clear marker genes, and it lies
with the other group on them. Groups that merely overlap therefore raise no alarm.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from steadynorm.core.types import Bools, Floats
from steadynorm.stats.descriptive import quantiles

_MARKERS, FEWEST_MARKERS = 40, 4
_MARKER_T, _PRIOR_DF = 5.0, 1
_ACROSS = 0.7  # of the way from its own group's centre to the other's
_AGREEING = 0.7  # of the markers, each taken alone
_OUTSIDE_DEVIATIONS = 4.0
MOST_ARRAYS = 6
_FEW_MARKERS, _FEW_PRIOR_DF = 15, 3
_CLEAR = 3.0  # times the score of the given labels, and of any swap in the corrected ones
# Several wrong labels at once need firmer evidence, lest a subtype of one group be named.
_MOST_WRONG = 1 / 3  # of a group's labels
_CLEAR_MARKERS, _APART = 10, 3.0  # markers, and standard deviations between the groups on each
_GAP = 0.4  # of the way between the centres, empty between the strays and the rest of their group
_ROUNDS = 20


@dataclass(frozen=True)
class _Placing:
    """Where every sample lies on the markers that were found without the suspects."""

    across: Floats  # 0 at its own group's centre, and 1 at the other's
    agreeing: Floats  # the share of markers on which it is nearer to the other
    clear_markers: int


def find_strays(values: Floats, second: Bools, repeats: float = 1.0) -> Bools | None:
    """None where no markers part the groups.

    `values` are genes x samples, in units of the usual spread; `second` are the labels. Each
    subject has about `repeats` samples in its group.
    """
    if len(second) <= MOST_ARRAYS:
        return _relabel(values, second)
    found = [find(values, second, repeats) for find in (_lone_strays, _several_strays)]
    answers = [strays for strays in found if strays is not None]
    return np.any(answers, axis=0) if answers else None


def _lone_strays(values: Floats, second: Bools, repeats: float) -> Bools | None:
    suspects = _suspects(values, second)
    if (placing := _place(values, second, suspects, repeats)) is None:
        return None
    across = placing.across
    strays = suspects & (across > _ACROSS) & (placing.agreeing >= _AGREEING)
    for side in (False, True):
        # The suspects count here: cutting off a group's tail must not make the tail look remote.
        own = across[second == side]
        low, centre, high = quantiles(own[:, None], [0.25, 0.5, 0.75])[:, 0]
        spread = (high - low) / 1.349 if len(own) >= 8 else across[~suspects].std()
        strays &= (second != side) | (across > centre + _OUTSIDE_DEVIATIONS * spread)
    return np.asarray(strays)


def _several_strays(values: Floats, second: Bools, repeats: float) -> Bools | None:
    """Several wrong labels widen their group until none stands out. A gap within it shows them."""
    suspects = _split(values, second) != second
    if (np.bincount(second[suspects], minlength=2) > _MOST_WRONG * np.bincount(second)).any():
        return None
    placing = _place(values, second, suspects, repeats)
    if placing is None or placing.clear_markers < _CLEAR_MARKERS:
        return None
    suspects &= placing.across > _ACROSS
    furthest = [placing.across[~suspects & (second == side)].max() for side in (False, True)]
    beyond = np.where(second, furthest[1], furthest[0]) + _GAP
    return np.asarray(suspects & (placing.across > beyond))


def _place(values: Floats, second: Bools, suspects: Bools, repeats: float) -> _Placing | None:
    sides = [values[:, ~suspects & (second == side)] for side in (False, True)]
    counts = np.array([side.shape[1] for side in sides]) / repeats
    start, end = (side.mean(axis=1) for side in sides)
    # Each group has its own variances: a few mixed tumours must not borrow their controls' calm.
    own_variances = np.array([_shrunk_variances(side) for side in sides])
    variances = own_variances.mean(axis=0)
    t = np.abs(end - start) / np.sqrt((1 / counts) @ own_variances)
    markers = np.argsort(-t)[: min(_MARKERS, int((t > _MARKER_T).sum()))]
    if len(markers) < FEWEST_MARKERS:
        return None

    gap = (end - start)[markers]
    weights = gap / variances[markers]
    shifts = values[markers] - start[markers, None]
    places = weights @ shifts / (weights @ gap)
    return _Placing(
        across=np.where(second, 1 - places, places),
        agreeing=((shifts / gap[:, None] > 0.5) != second).mean(axis=0),
        clear_markers=int(((t > _MARKER_T) & ((end - start) ** 2 > _APART**2 * variances)).sum()),
    )


def _shrunk_variances(values: Floats) -> Floats:
    variances, df = values.var(axis=1, ddof=1), values.shape[1] - 1
    return np.asarray((df * variances + _PRIOR_DF * variances.mean()) / (df + _PRIOR_DF) + 1e-6)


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


def _suspects(values: Floats, second: Bools) -> Bools:
    """Arrays nearer to the other group's mean than to the mean of the rest of their own."""
    suspects = np.zeros(len(second), bool)
    for side in (False, True):
        members = np.flatnonzero(second == side)
        count, own = len(members), values[:, members]
        rest = (own.sum(axis=1, keepdims=True) - own) / (count - 1)
        gap = values[:, second != side].mean(axis=1, keepdims=True) - rest
        weights = gap**3  # the largest differences rule, as each array's own markers would
        across = (weights * (own - rest)).sum(axis=0) / ((weights * gap).sum(axis=0) + 1e-12)
        worst = np.argsort(-across)[: count // 3]
        suspects[members[worst[across[worst] > 0.5]]] = True
    return suspects


def _relabel(values: Floats, second: Bools) -> Bools | None:
    """Which arrays of two groups belong to the other; None where no labelling stands out.

    Among a few arrays one wrong label hides its own markers, so every small correction is tried.
    `values` are genes x arrays, in units of the usual spread.
    """
    alone = np.eye(len(second), dtype=bool)
    moves = [second ^ move for move in alone if np.count_nonzero(second == second[move]) > 2]
    labellings = [second, *_swaps(second), *moves]
    scores = _separation(values, labellings)
    best = labellings[scores.argmax()]
    rivals = [*_swaps(best), second] if scores.argmax() else _swaps(best)
    return best ^ second if scores.max() > _CLEAR * _separation(values, rivals).max() else None


def _swaps(second: Bools) -> list[Bools]:
    alone = np.eye(len(second), dtype=bool)
    return [second ^ a ^ b for a, b in product(alone[second], alone[~second])]


def _separation(values: Floats, labellings: list[Bools]) -> Floats:
    """For each labelling, the mean moderated F of its own best markers, up to a constant."""
    sides = np.array(labellings, dtype=float)
    sides -= sides.mean(axis=1, keepdims=True)
    centred = values - values.mean(axis=1, keepdims=True)
    between = (centred @ sides.T) ** 2 / (sides**2).sum(axis=1)
    within = (centred**2).sum(axis=1, keepdims=True) - between
    return np.asarray(
        np.sort(between / (within + _FEW_PRIOR_DF), axis=0)[-_FEW_MARKERS:].mean(axis=0)
    )
