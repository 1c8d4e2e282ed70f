"""Running each method on a study, and on experiments with a known answer made from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from steadynorm.analysis.changes import Changes
from steadynorm.comparison.scoring import (
    StressScore,
    choose_replicates,
    draw_fold_changes,
    draw_lopsided_changes,
    fold_change_error,
    score_stress,
)
from steadynorm.core.design import Design
from steadynorm.core.study import Study
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.methods.registry import NO_METHOD
from steadynorm.normalization import normalize
from steadynorm.result import Result
from steadynorm.stats.descriptive import row_means
from steadynorm.stats.order import column_medians

MOST_ARRAYS = 20


@dataclass(frozen=True)
class Runner:
    source: Result  # the user's study, not normalized; its genes are the comparison's
    options: Mapping[str, Any]  # of `normalize`: those that do not describe the design

    def normalize(self, study: Study, method: str, **choices: Any) -> Result:
        # A derived study is read as its source was, whatever its own values now suggest.
        zeros = "gaps" if self.source.data.conversion.zeros_are_gaps else "values"
        return normalize(
            replace(study, assay=self.source.assay_name),
            method=method,
            scale=self.source.scale,
            zeros=zeros,
            **{**self.options, **choices},
        ).with_tests(**self.source.test_options)

    def lined_up(self, result: Result, per_gene: Floats) -> Floats:
        """`result`'s rows as the source's. They differ for counts, whose filter uses the design."""
        if result.rows is None:
            return per_gene
        blank = np.full((1, *per_gene.shape[1:]), None if per_gene.dtype == object else np.nan)
        if result.data.one_row_each and result.study.samples == self.source.study.samples:
            # On chips a gene's brightest row depends on the method. In an experiment only the
            # row that got the change may count.
            place = {name: at for at, name in enumerate(result.data.ids)}
            places = np.array([place.get(name, -1) for name in self.source.data.ids])
        else:
            places = np.full(len(result.study.ids), -1)
            places[result.rows] = np.arange(len(per_gene))
            places = places[self.source.rows]
        return np.asarray(np.concatenate([per_gene, blank])[places])

    def changes(self, result: Result) -> dict[str, Changes]:
        line_up = partial(self.lined_up, result)
        return {each.name: each.mapped(line_up) for each in result.analysis.changes}


@dataclass(frozen=True)
class _Trial:
    study: Study
    design: Mapping[str, Any]


class Experiments:
    """Every method meets the same arrays and the same changes."""

    def __init__(self, runner: Runner, level: Floats, seed: int) -> None:
        self._runner, self._level = runner, level
        source, rng = runner.source, np.random.default_rng(seed)
        self._strata = _strata(source.design)
        sets = choose_replicates(self._strata, MOST_ARRAYS, rng)
        self.replicates: Ints = np.concatenate(sets) if sets else np.zeros(0, dtype=int)
        # Taking turns keeps each real group, and so its changes, out of the injected contrast.
        self._changed = np.arange(len(self.replicates)) % 2 == 1
        usable = self.replicates if sets else np.arange(len(self._strata))
        self._originals = usable[: MOST_ARRAYS // 2]

        eligible = np.isfinite(level)
        if source.data.controls is not None:
            eligible &= ~source.data.controls
        self._few = draw_fold_changes(eligible & (level >= np.nanmedian(level)), rng)
        self._many = draw_lopsided_changes(eligible, rng)

    def error_in_copies(self, method: str) -> Floats:
        """Xuan's second criterion: each array against its own changed copy."""
        originals, copies = np.hsplit(self._values(self._copies, method)[self._few != 0], 2)
        return fold_change_error(originals, copies, self._realized)

    def error_in_replicates(self, method: str) -> Floats:
        """The same, but between two real replicates, which do not share their noise."""
        values = self._values(self._few_in_replicates, method)[self._few != 0]
        strata = self._strata[self.replicates]
        first = np.flatnonzero(strata[:-1] == strata[1:])
        swap = self._changed[first]
        truth = row_means(self._realized)[:, None]
        return fold_change_error(values[:, first + swap], values[:, first + ~swap], truth)

    def stress(self, method: str) -> StressScore:
        (changes,) = self._runner.changes(self._run(self._many_in_replicates, method)).values()
        return score_stress(self._many, self._level, changes.log2_fold_change, changes.fdr)

    @cached_property
    def _realized(self) -> Floats:
        """The changes as they arrive in the copies when nothing is normalized.

        On a table they are the factors themselves. A background or a floor alters them, alike for
        every method; and counts per million move all genes, which the median takes out.
        """
        originals, copies = np.hsplit(self._values(self._copies, NO_METHOD), 2)
        arrived = copies - originals
        return np.asarray(arrived[self._few != 0] - column_medians(arrived[self._few == 0]))

    @cached_property
    def _copies(self) -> _Trial:
        changed = np.repeat([False, True], len(self._originals))
        return self._trial(np.tile(self._originals, 2), changed, self._few)

    @cached_property
    def _few_in_replicates(self) -> _Trial:
        return self._trial(self.replicates, self._changed, self._few)

    @cached_property
    def _many_in_replicates(self) -> _Trial:
        return self._trial(self.replicates, self._changed, self._many)

    def _trial(self, arrays: Ints, changed: Bools, change: Floats) -> _Trial:
        strata = self._strata[arrays]
        design = {
            "groups": np.where(changed, "changed", "untouched"),
            "reference": "untouched",
            "batches": strata if np.ptp(strata) else None,
        }
        source = self._runner.source
        study = source.study.take(arrays.tolist())
        names = [
            f"{n} (changed)" if flag else n for n, flag in zip(study.samples, changed, strict=True)
        ]
        study = replace(study, samples=names, sheet={}, pair_column=None)
        return _Trial(source.assay.inject(study, source.data, changed, change), design)

    def _run(self, trial: _Trial, method: str) -> Result:
        # A few samples may not show that the rows are probe sets, as the whole study did.
        data = self._runner.source.data
        rows = {"by_gene": data.one_row_each, "summary": data.summary}
        return self._runner.normalize(trial.study, method, **trial.design, **rows)

    def _values(self, trial: _Trial, method: str) -> Floats:
        result = self._run(trial, method)
        return self._runner.lined_up(result, result.data.matrix.to_numpy())


def _strata(design: Design) -> Ints:
    """A code per set of replicates: one group, and one batch unless most arrays are then alone."""
    groups = np.zeros(len(design.samples), dtype=int) if design.groups is None else design.groups
    if design.batches is None:
        return groups
    batches = np.unique_inverse(np.array(design.batches)).inverse_indices
    cells = np.unique_inverse(batches * len(groups) + groups).inverse_indices
    return cells if np.mean(np.bincount(cells)[cells] > 1) >= 0.5 else groups
