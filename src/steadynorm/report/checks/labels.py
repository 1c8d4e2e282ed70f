"""Arrays that look like another group than the one on their label."""

from functools import partial

import numpy as np

from steadynorm.core.names import listed
from steadynorm.core.types import Floats, Ints
from steadynorm.report.checks import Verdict, names
from steadynorm.report.sampling import fetch, gene_budget
from steadynorm.result import Result
from steadynorm.stats.descriptive import row_means
from steadynorm.stats.linear import LinearModel
from steadynorm.stats.mislabels import FEWEST_MARKERS, MOST_ARRAYS, find_strays

_CANDIDATE_GENES = 400
_ALL_PAIRS_UP_TO = 4  # groups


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
    if len(values) < FEWEST_MARKERS:
        return verdict("skipped", result.words("Too few genes vary."))
    subjects = result.design.subjects
    repeats = 1.0 if subjects is None else len(groups) / len({*zip(groups, subjects, strict=True)})
    strays: dict[int, int] = {}
    separable = False
    for first, second in _pairs_to_examine(values, groups):
        members = np.flatnonzero((groups == first) | (groups == second))
        found = find_strays(values[:, members], groups[members] == second, repeats)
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
    design = result.design
    if not design.adjustments.size:
        return values
    means = np.eye(len(design.columns))[:, design.columns_of("group")]
    fit = LinearModel(design.matrix, means).fit(values)
    return np.asarray(fit.residuals + fit.effects[:, groups])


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
