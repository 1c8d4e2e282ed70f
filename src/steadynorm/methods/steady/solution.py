"""The curves of a study: alignment within groups, then an anchor along each direction."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from steadynorm.core.design import Design
from steadynorm.core.errors import FitError
from steadynorm.core.fit import Task
from steadynorm.core.types import Expectation, Floats
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady import network
from steadynorm.methods.steady.alignment import Alignment, align
from steadynorm.methods.steady.anchor import Anchor, find_anchor
from steadynorm.methods.steady.curves import Curves
from steadynorm.methods.steady.direction import Direction
from steadynorm.methods.steady.hidden import Hidden, find_hidden
from steadynorm.methods.steady.network import Pair
from steadynorm.methods.steady.sample import GeneSample
from steadynorm.methods.steady.variation import Features, Variation, measure_variation
from steadynorm.stats.linear import LinearModel


@dataclass(frozen=True, kw_only=True)
class Axis:
    """A labelled direction with its anchor: a pair of groups, or a numeric covariate."""

    name: str
    column: int  # of the model's contrasts
    direction: Callable[[], Direction]  # made when needed: hundreds would fill the memory
    anchor: Anchor
    expect: Expectation | None
    pattern: Floats  # how much of the anchor's curve each sample is given


@dataclass(frozen=True, kw_only=True)
class StudyCurves:
    curves: Curves
    alignment: Alignment
    model: LinearModel  # its contrasts are the pairs, the covariates, and those asked for
    variation: Variation
    features: Features
    pairs: Sequence[Axis]  # those with the central group first
    covariates: Sequence[Axis]
    hidden: Sequence[Hidden]

    @property
    def axes(self) -> list[Axis]:
        return [*self.pairs, *self.covariates]

    @property
    def anchored(self) -> list[Axis | Hidden]:
        return [*self.axes, *self.hidden]


def solve(task: Task, sample: GeneSample) -> StudyCurves:
    design = task.design
    alignment = align(sample, design.members, bends=task.bends)
    basis, level = alignment.curves.basis, alignment.level
    pairs = network.choose_pairs(alignment.deviations, _expected_pairs(task), design.reference)
    model = LinearModel(design.matrix, _contrasts(design, pairs))
    variation, features = measure_variation(
        alignment.matrix, model, design.matrix, level, alignment.evenness
    )
    genes = Direction(
        level=level,
        difference=np.zeros(len(level)),
        noise=variation.own_variance(level, features),
        variability=variation.variability(level, features, own=True),
        loadings=features.loadings.T,
        weights=variation.expressed(level, features),
    )
    hidden = [] if task.expect == "balanced" else find_hidden(genes, alignment, variation, design)

    # A hidden change is no chance factor, to be regressed out of the labelled ones.
    loadings = genes.loadings
    for each in hidden:
        loadings = each.taken_from(loadings - np.outer(each.spread, each.curve @ basis(level)))
    genes = replace(genes, loadings=loadings, variability=variation.variability(level, features))
    study = _Study(task, alignment, genes, features, variation.df)
    anchored, covariates = study.anchor_pairs(pairs), list(study.anchor_covariates(len(pairs)))

    effects = np.zeros((len(design.samples), basis.size))
    for axis in (*anchored, *covariates):
        effects += np.outer(axis.pattern, axis.anchor.curve)
    for each in hidden:
        effects += np.outer(each.pattern, each.curve)
    curves = alignment.curves.after(basis.on_grid(effects))
    # Any common level would do. This one leaves the average gene where it was.
    common = np.interp(level, basis.grid, curves.effects.mean(axis=0)).mean()
    return StudyCurves(
        curves=curves.after(np.full(curves.effects.shape, -common)),
        alignment=alignment,
        model=model,
        variation=variation,
        features=features,
        pairs=anchored,
        covariates=covariates,
        hidden=hidden,
    )


@dataclass(frozen=True)
class _Study:
    task: Task
    alignment: Alignment
    genes: Direction  # with the noise of one value
    features: Features
    df: int

    def anchor_pairs(self, pairs: list[Pair]) -> list[Axis]:
        design, deviations = self.task.design, self.alignment.deviations
        expected, axes = _expected_pairs(self.task), {}
        shown = self.genes.level[:, None] + deviations
        lows, highs = np.quantile(shown, c.COMMON_LEVELS, axis=0)
        low, high = lows.max(), highs.min()
        for column, (a, b) in enumerate(pairs):
            # A change in a third group is no part of the level at which these two are compared.
            middle = (deviations[:, a] + deviations[:, b]) / 2
            level = self.genes.level + middle - np.median(middle)
            others = np.delete(shown, [a, b], axis=1)
            fell = (level < low) & (others.max(axis=1, initial=-np.inf) > level + c.MOVED)
            rose = (level > high) & (others.min(axis=1, initial=np.inf) < level - c.MOVED)
            weights = np.where(fell | rose, c.LEAST_WEIGHT, 1) * self.genes.weights
            genes = replace(self.genes, level=level, weights=weights)
            name = f"{design.levels[a]} - {design.levels[b]}"
            way = ((a, b) in expected) - ((b, a) in expected)
            if axis := self._anchor(name, column, genes, way, np.zeros(0)):
                axes[a, b] = axis

        incidence = network.incidence(list(axes), design.members.shape[1])
        if np.linalg.matrix_rank(incidence.T @ incidence + 1) < incidence.shape[1]:
            raise FitError(
                f"Some groups have fewer than {c.FEWEST_GENES} measured rows in common with the "
                "others, which the steady method needs to compare them.",
                "Leave out samples that are mostly missing or at a floor, or use --method median.",
            )
        anchors = [axis.anchor for axis in axes.values()]
        average = self.alignment.curves.basis(self.genes.level).mean(axis=1)
        # With few replicates, noise hides how rough a pair is.
        trust = 1 / (np.abs(incidence) @ (1 / design.members.sum(axis=0)))
        trust[[axis.expect in ("up", "down") for axis in axes.values()]] *= c.EXPECTED_WEIGHT
        parts = network.reconcile(
            incidence,
            np.array([anchor.curve @ average for anchor in anchors]),
            np.array([anchor.ladder.unit for anchor in anchors]),
            trust,
        )
        patterns = (design.members @ parts).T
        return [replace(a, pattern=p) for a, p in zip(axes.values(), patterns, strict=True)]

    def anchor_covariates(self, first_column: int) -> Iterator[Axis]:
        design = self.task.design
        for column, (name, index) in enumerate(design.covariates.items(), first_column):
            values = design.matrix[:, index]
            pattern = (values - values.mean()) / (2 * values.std())
            genes = replace(self.genes, sides=(pattern.min(), pattern.max()))
            way = design.contrasts[0].weights[index] if design.contrasts else 0
            if axis := self._anchor(name, column, genes, way, pattern):
                yield axis

    def _anchor(
        self, name: str, column: int, genes: Direction, way: float, pattern: Floats
    ) -> Axis | None:
        """`way` is positive if the direction runs with the first contrast, negative if against."""
        if np.count_nonzero(~np.isnan(self.features.effects[:, column])) < c.FEWEST_GENES:
            return None
        direction, expect = partial(self._direction, column, genes), self.task.expect
        if expect in ("up", "down"):
            expect = None if way == 0 else "up" if (way > 0) == (expect == "up") else "down"
        anchor = find_anchor(direction(), self.alignment.curves.basis, expect)
        return Axis(
            name=name,
            column=column,
            direction=direction,
            anchor=anchor,
            expect=expect,
            pattern=pattern,
        )

    def _direction(self, column: int, genes: Direction) -> Direction:
        effects, unscaled = self.features.effects[:, column], self.features.unscaled[:, column]
        rows = np.flatnonzero(~np.isnan(effects))
        direction = replace(genes, difference=effects, noise=genes.noise * unscaled).take(rows)
        return direction.with_chance_slopes(float(np.median(unscaled[rows])), self.df)


def _expected_pairs(task: Task) -> list[Pair]:
    """The pairs of which `up` or `down` speaks: those that the first contrast sets apart."""
    design = task.design
    if task.expect not in ("up", "down") or not design.contrasts:
        return []
    weights = design.contrasts[0].weights[design.columns_of("group")]
    higher, lower = np.flatnonzero(weights > 0).tolist(), np.flatnonzero(weights < 0).tolist()
    # The sign of an interaction, say, implies nothing of any one pair.
    return [(a, b) for a in higher for b in lower] if 1 in (len(higher), len(lower)) else []


def _contrasts(design: Design, pairs: list[Pair]) -> Floats:
    columns = np.eye(design.matrix.shape[1])
    groups = columns[design.columns_of("mean", "group")]
    # Two standard deviations make a covariate's effect like a difference between two groups.
    slopes = [2 * design.matrix[:, k].std() * columns[k] for k in design.covariates.values()]
    asked = [contrast.weights for contrast in design.contrasts]
    differences = [groups[a] - groups[b] for a, b in pairs]
    return np.reshape([*differences, *slopes, *asked], (-1, len(columns))).T
