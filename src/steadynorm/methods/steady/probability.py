"""The steady probability of every gene, from the ladders fitted to the sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from steadynorm.core.design import Design
from steadynorm.core.types import Floats, Ints
from steadynorm.methods.steady.anchor import anchor_at
from steadynorm.methods.steady.basis import CurveBasis
from steadynorm.methods.steady.direction import noise_of, traits_of
from steadynorm.methods.steady.effects import Ladder
from steadynorm.methods.steady.hidden import Hidden
from steadynorm.methods.steady.solution import Axis, StudyCurves
from steadynorm.methods.steady.variation import Features, Variation
from steadynorm.stats.descriptive import row_means
from steadynorm.stats.linear import LinearModel


@dataclass(frozen=True)
class Rule:
    """What counts as a change along one labelled direction."""

    name: str
    column: int
    slopes: Floats
    ladder: Ladder
    shift: float  # from the curve to where controls say that no change lies

    @classmethod
    def of(cls, axis: Axis, study: StudyCurves, shifts: Floats) -> "Rule":
        anchor, basis = axis.anchor, study.curves.basis
        shift = float(study.model.fit(shifts[None]).effects[0, axis.column])
        if shift:
            anchor = anchor_at(
                axis.direction(), basis, anchor.curve + shift * np.eye(basis.size)[0]
            )
        return cls(axis.name, axis.column, anchor.slopes, anchor.ladder, shift)


@dataclass(frozen=True)
class Classified:
    """Of some rows. Their effects are the model's contrasts, then the hidden patterns."""

    level: Floats
    steady: Floats  # NaN without any value
    shown: Floats  # the rows that were fitted x the effects that were asked for or hidden
    changed: Floats  # directions x 2: how many rows are expected to have risen, and fallen
    totals: Floats  # of each effect
    counts: Floats  # of the rows that have it

    @classmethod
    def join(cls, blocks: Iterable["Classified"]) -> "Classified":
        parts = list(zip(*(vars(block).values() for block in blocks), strict=True))
        return cls(*map(np.concatenate, parts[:3]), *(np.sum(part, axis=0) for part in parts[3:]))


@dataclass(frozen=True)
class Classifier:
    basis: CurveBasis
    model: LinearModel
    variation: Variation
    rules: Sequence[Rule]
    hidden: Sequence[Hidden]
    shifts: Floats  # that the controls gave the samples
    fitted: Ints  # rows, in rising order
    asked: int  # the first of the model's contrasts that the design asks for

    @classmethod
    def of(cls, study: StudyCurves, design: Design, rows: Ints, shifts: Floats) -> "Classifier":
        # A gene that is alike in the central group and in each other one is alike in all.
        axes = [*study.pairs[: design.members.shape[1] - 1], *study.covariates]
        return cls(
            basis=study.curves.basis,
            model=study.model,
            variation=study.variation,
            rules=[Rule.of(axis, study, shifts) for axis in axes],
            hidden=study.hidden,
            shifts=shifts,
            fitted=np.sort(rows),
            asked=study.model.contrasts.shape[1] - len(design.contrasts),
        )

    def __call__(self, span: slice, normalized: Floats) -> Classified:
        variation, values = self.variation, normalized + self.shifts
        level, features = row_means(values), Features.of(self.model, variation.factors, values)
        at = np.nan_to_num(level, nan=self.basis.grid[self.basis.middle])
        variance, loadings = variation.own_variance(at, features), features.loadings.T

        @cache
        def traits_for(own: bool) -> Floats:
            return traits_of(self.basis, at, variation.variability(at, features, own=own))

        def changes(ladder: Ladder, residuals: Floats, unscaled: Floats, own: bool) -> Floats:
            traits = traits_for(own)
            # Where the effect cannot be estimated, only the prior speaks.
            noise = noise_of(variance * np.nan_to_num(unscaled), ladder, traits)
            noise[np.isnan(residuals)] = (100 * ladder.unit) ** 2
            return ladder.changes(np.nan_to_num(residuals), noise, traits)

        shown = [each.filter @ loadings for each in self.hidden]
        unscaled = np.full(len(at), 4 / len(self.shifts))
        found = [
            each.adopted * changes(each.anchor.ladder, change, unscaled, own=True)
            for each, change in zip(self.hidden, shown, strict=True)
        ]
        for each in self.hidden:
            loadings = each.taken_from(loadings)
        labelled = [
            changes(
                rule.ladder,
                features.effects[:, rule.column] - rule.shift - rule.slopes @ loadings,
                features.unscaled[:, rule.column],
                own=False,
            )
            for rule in self.rules
        ]
        each_way = np.reshape([*labelled, *found], (-1, 2, len(at))).transpose(2, 0, 1)
        steady = np.clip(1 - each_way.sum(axis=2).max(axis=1, initial=0), 0, 1)
        effects = features.effects - self.model.fit(self.shifts[None]).effects
        effects = np.column_stack([effects, *shown])
        first, last = np.searchsorted(self.fitted, [span.start, span.stop])
        return Classified(
            level=level,
            steady=np.where(np.isnan(level), np.nan, steady),
            shown=effects[self.fitted[first:last] - span.start, self.asked :],
            changed=each_way.sum(axis=0),
            totals=np.nansum(effects, axis=0),
            counts=np.count_nonzero(effects == effects, axis=0),
        )
