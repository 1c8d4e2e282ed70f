"""The frame of `ir` and `inr`: per array, select invariant genes and fit a curve through them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from steadynorm.core.fit import Evidence, Fit, Frozen, Task
from steadynorm.core.names import listing
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.methods.baseline import (
    choose_baseline,
    naming,
    require_shared_genes,
    unclipped,
)
from steadynorm.stats.curve import Curve
from steadynorm.stats.order import sort_with_order

SHOWN_ARRAYS, SHOWN_POINTS, SHOWN_PASSES = 6, 10_000, 30


@dataclass(frozen=True, kw_only=True)
class Selection:
    """One pass. `ir` has no sectors, and so leaves the last three fields empty."""

    size: int  # genes selected, out of all
    selected: Bools  # one per point of the `Narrowing`
    half_angle: float | None = None  # degrees either side of the diagonal, on the linear scale
    half_width: float | None = None  # the same sector on the log2 scale: `centre` plus or minus it
    centre: Floats | None = None  # the curve that the sector lay around, on the `Narrowing`'s grid


@dataclass(frozen=True, kw_only=True)
class Narrowing:
    """One array against the baseline. The points are at most 10,000 of its rows."""

    sample: str
    rows: Ints
    values: Floats  # the array's log2 values at those rows, before normalization
    baseline: Floats  # the baseline's
    passes: Sequence[Selection]  # the last holds the invariant set; a long series is thinned
    grid: Floats  # log2 values of the array
    curve: Floats  # what they become


@dataclass(frozen=True, kw_only=True)
class InvariantEvidence(Evidence):
    baseline: str
    sizes: Ints  # the size of every array's invariant set
    narrowings: Sequence[Narrowing]  # up to six arrays, from the dimmest to the brightest


@dataclass(frozen=True)
class Pass:
    members: Bools  # one per point
    half_angle: float | None = None
    half_width: float | None = None
    centre: Callable[[Floats], Floats] | None = None  # on an even grid of the array's values


@dataclass(frozen=True)
class Search:
    curve: Curve
    passes: Sequence[Pass]
    order: Ints  # the points, in the order in which the passes list them
    caveat: str | None = None  # completes "For these arrays, ..."


Searcher = Callable[[Floats, Floats], Search]  # an array's values, and the baseline's, which rise


@dataclass
class _Findings:
    """What a pass over the arrays collects."""

    votes: Ints  # for each row, the arrays in which it is invariant
    curves: list[Curve] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    caveats: list[str | None] = field(default_factory=list)
    narrowings: dict[int, Narrowing] = field(default_factory=dict)

    def extend(self, other: "_Findings") -> None:
        self.votes += other.votes
        self.curves += other.curves
        self.sizes += other.sizes
        self.caveats += other.caveats
        self.narrowings |= other.narrowings


def fit_invariant_sets(
    task: Task,
    baseline: str | None,
    search: Searcher,
    *,
    parameters: Mapping[str, object],
    settings: Frozen,
) -> Fit:
    """`settings` are the options as numbers, from which `place` rebuilds `search`."""
    chosen, samples = choose_baseline(task, baseline), task.design.samples
    anchor = unclipped(chosen.values)
    if task.unreliable is not None:
        anchor = np.where(task.unreliable, np.nan, anchor)
    ranked = sort_with_order(anchor)
    others = chosen.by_brightness[chosen.by_brightness != chosen.index]
    shown = others[_spread(len(others), SHOWN_ARRAYS)].tolist()

    def examine(span: slice, values: Floats) -> _Findings:
        found = _Findings(np.zeros(len(values), dtype=np.int32))
        for index, column in enumerate(values.T, span.start):
            if index == chosen.index:
                found.curves.append(Curve(0, 1, np.zeros(2)))
                found.sizes.append(len(ranked[0]))
                found.caveats.append(None)
                continue
            with naming(samples[index]):
                x, y, rows = _points(column, *ranked)
                result = search(x, y)
            invariant = rows[result.order[result.passes[-1].members.nonzero()]]
            found.votes[invariant] += 1
            found.curves.append(result.curve)
            found.sizes.append(len(invariant))
            found.caveats.append(result.caveat)
            if index in shown:
                found.narrowings[index] = _narrowing(samples[index], x, y, rows, result)
        return found

    found = _Findings(np.zeros(len(anchor), dtype=np.int32))
    for part in task.matrix.over_arrays(examine):
        found.extend(part)
    curves, sizes = found.curves, np.array(found.sizes)

    def bend(span: slice, values: Floats) -> Floats:
        return np.array([f(column) for f, column in zip(curves[span], values.T, strict=True)]).T

    return Fit(
        normalized=task.matrix.transform_arrays(bend),
        steady=_most_often_invariant(found.votes, sizes[others]),
        parameters={"baseline": chosen.name, **parameters, "invariant_genes": found.sizes},
        gene_facts={"invariant_share": _per_gene(found.votes / max(len(others), 1), task.starts)},
        evidence=InvariantEvidence(
            baseline=chosen.name, sizes=sizes, narrowings=[found.narrowings[i] for i in shown]
        ),
        frozen={"baseline": anchor, **settings},
        notes=_notes(found.caveats, samples),
    )


def place_by_invariant_set(frozen: Frozen, values: Floats, search: Searcher) -> Floats:
    x, y, _ = _points(values, *sort_with_order(np.asarray(frozen["baseline"], dtype=float)))
    return search(x, y).curve(values)


def _points(values: Floats, y: Floats, rows: Ints) -> tuple[Floats, Floats, Ints]:
    """In the baseline's order, so that after a stable sort the rows' order has changed nothing."""
    x = unclipped(values)[rows]
    if not (seen := ~np.isnan(x)).all():
        x, y, rows = x[seen], y[seen], rows[seen]
    require_shared_genes(x)
    return x, y, rows


def _most_often_invariant(votes: Ints, sizes: Ints) -> Floats:
    """Mark the rows with the most votes: as many as a typical set holds, and those tied."""
    typical = int(np.median(sizes)) if len(sizes) else len(votes)
    return np.asarray(votes >= np.sort(votes)[-typical], dtype=float)


def _per_gene(shares: Floats, starts: Ints | None) -> Floats:
    return shares if starts is None else np.add.reduceat(shares, starts[:-1]) / np.diff(starts)


def _spread(count: int, most: int) -> Ints:
    """At most `most` evenly spaced indices, with the last and, given room, the first."""
    return np.linspace(count - 1, 0, min(count, most)).round().astype(int)[::-1]


def _narrowing(sample: str, x: Floats, y: Floats, rows: Ints, search: Search) -> Narrowing:
    shown = _spread(len(x), SHOWN_POINTS)
    points, grid = search.order[shown], np.linspace(x.min(), x.max(), 200)
    passes = [search.passes[index] for index in _spread(len(search.passes), SHOWN_PASSES)]
    return Narrowing(
        sample=sample,
        rows=rows[points],
        values=x[points],
        baseline=y[points],
        passes=[
            Selection(
                size=int(np.count_nonzero(step.members)),
                selected=step.members[shown],
                half_angle=step.half_angle,
                half_width=step.half_width,
                centre=step.centre(grid) if step.centre else None,
            )
            for step in passes
        ],
        grid=grid,
        curve=search.curve(grid),
    )


def _notes(caveats: Sequence[str | None], samples: Sequence[str]) -> list[str]:
    notes = []
    for caveat in sorted(set(filter(None, caveats))):
        names = [name for name, own in zip(samples, caveats, strict=True) if own == caveat]
        listed = listing(names, 5)
        notes.append(f"For {len(names)} of {len(samples)} samples ({listed}), {caveat}")
    return notes
