"""The tests of a study whose values go missing because they are dim."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steadynorm.core.matrix import Matrix
from steadynorm.core.names import counted, listing
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.stats.changes import (
    Block,
    Estimates,
    Measurements,
    TestName,
    contrast_weights,
    estimate_contrasts,
)
from steadynorm.stats.detection_curves import fit_detection_curves
from steadynorm.stats.dropout import DropoutModel

BOUND = "bound"
_BOUNDS = np.array([None, "at least", "at most"])  # by `DropoutFit.bounds`


def observed_counts(matrix: Matrix, members: Floats) -> Ints:
    """Rows x groups: how many values there are."""
    return matrix.per_gene(lambda _, values: np.isfinite(values) @ members).astype(np.int32)


def measured_counts(unmeasured: Bools | None, members: Floats) -> Floats:
    """Rows x groups, or one row for all: how many values there could have been."""
    return np.asarray(members.sum(axis=0) if unmeasured is None else ~unmeasured @ members)


def describe_gaps(
    name: str, gene: str, bounds: Ints, untested: Sequence[str], called: Bools
) -> str:
    """A note on one contrast's rows without a measured change; empty where there are none."""
    bounded, parts = bounds.astype(bool), []
    if count := int(bounded.sum()):
        parts.append(
            f"{counted(count, gene)} {'was' if count == 1 else 'were'} seen on one side only, "
            f"so that the fold change is a bound ({(bounded & called).sum():,} called)"
        )
    if untested:
        parts.append(
            f"{len(untested):,} could not be tested, for too few values ({listing(untested, 3)})"
        )
    return f"{name}: {'; '.join(parts)}." if parts else ""


@dataclass(frozen=True)
class MissingValues:
    """Revises the linear model's answers for the rows that have gaps. Others keep theirs."""

    data: Measurements
    levels: Floats
    unmeasured: Bools | None = None  # gaps that the linear model is right to pass over

    def revise(self, estimates: Estimates, test: TestName) -> Estimates:
        """The model has one variance for all groups, so Welch's test stays wherever it can."""
        design, weights = self.data.design, contrast_weights(self.data.design)
        sides = [design.members @ (side * weights[self._group_columns] > 0) for side in (1, -1)]
        sides[0][:, ~(sides[0] + sides[1]).any(axis=0)] = 1  # a slope rests on every run
        first, second = np.hsplit(observed_counts(self.data.matrix, np.hstack(sides)), 2)
        seen, runs = first + second, measured_counts(self.unmeasured, sides[0] + sides[1])
        wanted = (seen > 0) & (seen < runs) & np.isfinite(estimates.gene_variances)
        if test == "welch":
            wanted &= np.isnan(estimates.effects)
        spread = estimates.gene_variances
        if test == "moderated" and wanted.any():
            # Rows with gaps are dim and noisy, and a prior from all rows would flatter them. A
            # trend that may also lower the prior gave false calls in random splits.
            spread = np.fmax(spread, estimate_contrasts(self.data, test, True).gene_variances)
        found = np.stack([estimates.effects, estimates.variances, estimates.df, 0.0 * seen], axis=1)
        # Only between and within subjects do the contrasts differ in their residual variance.
        every = np.arange(weights.shape[1])
        for part in [every] if design.subjects is None else every[:, None]:
            if (rows := np.asarray(wanted[:, part].any(axis=1))).any():
                variance, df = spread[:, part[0]], estimates.gene_df[:, part[0]]
                new = self._test_each(rows, variance, df, weights[:, part])
                cells = np.ix_(np.flatnonzero(rows), np.arange(4), part)
                found[cells] = np.where(wanted[rows][:, None, part], new, found[cells])
        effects, variances, df, bounds = np.moveaxis(found, 1, 0)
        extra = {
            BOUND: _BOUNDS[bounds.astype(int)],
            "observed_first": first,
            "observed_second": second,
        }
        return replace(
            estimates,
            effects=effects,
            variances=variances,
            df=df,
            extra={**estimates.extra, **extra},
        )

    def any_difference(
        self, variance: Floats, df: Floats, contrasts: Floats
    ) -> tuple[Bools, Floats, Floats]:
        """The rows with gaps, their likelihood ratio statistics for `contrasts`, and their df."""
        every = np.ones((self.data.matrix.shape[1], 1))
        seen = observed_counts(self.data.matrix, every)[:, 0]
        runs = measured_counts(self.unmeasured, every).ravel()
        rows = (seen > 1) & (seen < runs) & np.isfinite(variance)
        if not rows.any():
            return rows, np.empty(0), np.empty(0)
        model, weights = self._model, contrasts[self._columns]
        found = self._over(
            rows,
            lambda values, at: np.column_stack(
                model.test_all(values, variance[at], df[at], weights, self._measured(at))
            ),
        )
        return rows, found[:, 0], found[:, 1]

    def _test_each(self, rows: Bools, variance: Floats, df: Floats, contrasts: Floats) -> Floats:
        model, weights = self._model, contrasts[self._columns]

        def test(values: Floats, at: Ints) -> Floats:
            fit = model.test_each(values, variance[at], df[at], weights, self._measured(at))
            return np.stack([fit.effects, fit.variances, fit.df, fit.bounds], axis=1)

        return self._over(rows, test)

    def _over(self, rows: Bools, work: Callable[[Floats, Ints], Floats]) -> Floats:
        """One pass of `work(values, row numbers)` over some rows."""

        def on_block(block: Block) -> Floats | None:
            some = np.flatnonzero(rows[block.rows])
            return work(block.values[some], block.rows.start + some) if len(some) else None

        return np.concatenate([part for part in self.data.over_genes(on_block) if part is not None])

    @cached_property
    def _model(self) -> DropoutModel:
        data, design = self.data, self.data.design
        paired = design.subjects is None and design.pairs is not None
        batches = [
            _codes(term.labels) for term in design.terms if term.role == "batch" and term.labels
        ]
        indicators = [np.eye(codes.max() + 1)[codes] for codes in batches]
        return DropoutModel(
            curves=fit_detection_curves(data.matrix, self.levels, design.groups, self.unmeasured),
            design=design.matrix[:, self._columns],
            batches=np.hstack(indicators) if batches else None,
            blocks=_codes(design.pairs) if paired else design.subjects,
            correlation=None if paired else data.correlation,
            run_weights=data.sample_weights,
        )

    def _measured(self, rows: Ints) -> Bools | bool:
        return self.unmeasured is None or ~self.unmeasured[rows]

    @property
    def _group_columns(self) -> list[int]:
        return self.data.design.columns_of("mean", "group")

    @property
    def _columns(self) -> list[int]:
        return self.data.design.columns_of("mean", "group", "batch", "covariate")


def _codes(labels: Sequence[str] | None) -> Ints:
    return np.unique(np.asarray(labels), return_inverse=True)[1]
