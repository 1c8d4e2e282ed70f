"""Arrays that look like another group than the one on their label.

A suspect is named only when the other arrays, without it, show clear marker genes, and it lies
with the other group on them. Groups that merely overlap therefore raise no alarm.
"""

from functools import partial
from itertools import product

import numpy as np

from steadynorm.core.names import listed
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.report.checks import Verdict, names
from steadynorm.report.sampling import fetch, gene_budget
from steadynorm.result import Result
from steadynorm.stats.descriptive import quantiles, row_means

_CANDIDATE_GENES, _MARKERS, _FEWEST_MARKERS = 400, 40, 4
_MARKER_T, _PRIOR_DF = 5.0, 1
_ACROSS = 0.7  # of the way from its own group's centre to the other's
_AGREEING = 0.7  # of the markers, each taken alone
_OUTSIDE_DEVIATIONS = 4.0
_ALL_PAIRS_UP_TO = 4  # groups
MOST_ARRAYS = 6
_FEW_MARKERS, _FEW_PRIOR_DF = 15, 3
_CLEAR = 3.0  # times the score of the given labels, and of any swap in the corrected ones


def check_labels(result: Result) -> Verdict:
    verdict = partial(Verdict, "labels", "Swapped labels")
    groups, levels = result.design.groups, result.design.levels
    if groups is None or len(levels) < 2:
        return verdict("skipped", "There are no groups to compare.")
    sizes = np.bincount(groups)
    if sizes.max() < 3 or (sizes > 1).sum() < 2:
        return verdict(
            "skipped", result.words("This needs three arrays in one group and two in another.")
        )

    values = _without_nuisance(result, _candidate_genes(result, groups), groups)
    if len(values) < _FEWEST_MARKERS:
        return verdict("skipped", result.words("Too few genes vary."))
    strays: dict[int, int] = {}
    separable = False
    for first, second in _pairs_to_examine(values, groups):
        members = np.flatnonzero((groups == first) | (groups == second))
        find = relabel if len(members) <= MOST_ARRAYS else _find_strays
        found = find(values[:, members], groups[members] == second)
        if found is not None:
            separable = True
            for array in members[found]:
                strays.setdefault(int(array), first + second - int(groups[array]))
    if not separable:
        return verdict("skipped", "The groups are too alike for a swapped label to show.")
    if not strays:
        return verdict("pass", result.words("No array looks like a member of another group."))
    samples = result.design.samples
    described = [
        f"{samples[array]} is labelled {levels[groups[array]]} but looks like {levels[other]}"
        for array, other in sorted(strays.items())
    ]
    return verdict(
        "attention",
        listed(described, last=", and ") + ". Check the sheet against the laboratory's records.",
        names(result, sorted(strays)),
    )


def _group_means(values: Floats, groups: Ints) -> Floats:
    return np.column_stack([row_means(values[:, groups == g]) for g in range(groups.max() + 1)])


def _candidate_genes(result: Result, groups: Ints) -> Floats:
    """The genes whose group means differ most, in units of the usual spread at their level.

    A gene's own spread would not do, as a swap inflates it for exactly the genes that matter.
    Among a few arrays a swap also cancels the difference, so the most variable genes are taken.
    """
    sizes = np.bincount(groups)

    def measure(_: slice, values: Floats) -> Floats:
        means = _group_means(values, groups)
        level = means @ sizes / len(groups)
        total = row_means((values - level[:, None]) ** 2)
        return np.column_stack([level, (means - level[:, None]) ** 2 @ sizes, total])

    level, between, total = result.data.matrix.per_gene(measure).T
    rows = np.flatnonzero(total > 1e-12)
    usual = np.ones(len(level))
    if len(rows):
        for band in np.array_split(rows[np.argsort(level[rows])], min(len(rows) // 100 + 1, 30)):
            usual[band] = np.sort(total[band])[len(band) // 2]
    merit = (total if len(groups) <= MOST_ARRAYS else between) / usual
    rows = rows[np.argsort(-merit[rows])][: min(_CANDIDATE_GENES, gene_budget(result))]
    values = fetch(result.data.matrix, rows) / np.sqrt(usual[rows, None])
    return np.where(np.isnan(values), _group_means(values, groups)[:, groups], values)


def _without_nuisance(result: Result, values: Floats, groups: Ints) -> Floats:
    for labels in (result.design.batches, result.design.pairs):
        if labels is not None:
            codes = np.unique(labels, return_inverse=True)[1]
            residuals = values - _group_means(values, groups)[:, groups]
            values = values - _group_means(residuals, codes)[:, codes]
    return values


def _pairs_to_examine(values: Floats, groups: Ints) -> list[tuple[int, int]]:
    """Among many groups, only those pairs where one is the nearest other to a member."""
    usable = np.flatnonzero(np.bincount(groups) > 1)
    if len(usable) <= _ALL_PAIRS_UP_TO:
        return [(a, b) for a in usable.tolist() for b in usable.tolist() if a < b]
    centres = _group_means(values, groups)[:, usable]
    apart = (centres**2).sum(axis=0) - 2 * values.T @ centres
    apart[groups[:, None] == usable] = np.inf
    met = zip(groups.tolist(), usable[apart.argmin(axis=1)].tolist(), strict=True)
    return sorted({(min(a, b), max(a, b)) for a, b in met if a in usable})


def _find_strays(values: Floats, second: Bools) -> Bools | None:
    """Which arrays of two groups belong to the other; None where no markers part the groups."""
    suspects = _suspects(values, second)
    sides = [values[:, ~suspects & (second == side)] for side in (False, True)]
    counts = np.array([side.shape[1] for side in sides])
    start, end = (side.mean(axis=1) for side in sides)
    # Each group has its own variances: a few mixed tumours must not borrow their controls' calm.
    own_variances = np.array([_shrunk_variances(side) for side in sides])
    variances = own_variances.mean(axis=0)
    t = np.abs(end - start) / np.sqrt((1 / counts) @ own_variances)
    markers = np.argsort(-t)[: min(_MARKERS, int((t > _MARKER_T).sum()))]
    if len(markers) < _FEWEST_MARKERS:
        return None

    gap = (end - start)[markers]
    weights = gap / variances[markers]
    shifts = values[markers] - start[markers, None]
    places = weights @ shifts / (weights @ gap)
    across = np.where(second, 1 - places, places)
    agreeing = ((shifts / gap[:, None] > 0.5) != second).mean(axis=0)
    strays = suspects & (across > _ACROSS) & (agreeing >= _AGREEING)
    for side in (False, True):
        # The suspects count here: cutting off a group's tail must not make the tail look remote.
        own = across[second == side]
        low, centre, high = quantiles(own[:, None], [0.25, 0.5, 0.75])[:, 0]
        spread = (high - low) / 1.349 if len(own) >= 8 else across[~suspects].std()
        strays &= (second != side) | (across > centre + _OUTSIDE_DEVIATIONS * spread)
    return np.asarray(strays)


def _shrunk_variances(values: Floats) -> Floats:
    variances, df = values.var(axis=1, ddof=1), values.shape[1] - 1
    return np.asarray((df * variances + _PRIOR_DF * variances.mean()) / (df + _PRIOR_DF) + 1e-6)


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


def relabel(values: Floats, second: Bools) -> Bools | None:
    """Which arrays of two groups belong to the other; None where no labelling stands out.

    Among a few arrays one wrong label hides its own markers, so every small correction is tried.
    `values` are genes x arrays, in units of the usual spread.
    """
    alone = np.eye(len(second), dtype=bool)
    moves = [second ^ move for move in alone if np.count_nonzero(second == second[move]) > 2]
    labellings = [second, *_swaps(second), *moves]
    scores = _separation(values, labellings)
    best = labellings[scores.argmax()]
    rivals = _swaps(best) + [second] * bool(scores.argmax())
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
