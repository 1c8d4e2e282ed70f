"""A study's tests, with the options that made them."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, get_args

import numpy as np

from steadynorm.assays.assay import Assay
from steadynorm.core.design import Design
from steadynorm.core.errors import InputError
from steadynorm.core.normalized import Normalized
from steadynorm.core.progress import stage
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.stats.censoring import find_censoring
from steadynorm.stats.changes import Measurements, Statistics, TestName, contrast_tests, group_test
from steadynorm.stats.descriptive import mean_profile

if TYPE_CHECKING:
    import polars as pl

FDR = 0.05


@dataclass(frozen=True, kw_only=True)
class TestOptions:
    test: TestName = "moderated"
    trend: bool | None = None  # None leaves it to the assay

    def __post_init__(self) -> None:
        if self.test not in get_args(TestName):
            raise InputError(
                f"There is no test {self.test!r}.", f"Choose from: {', '.join(get_args(TestName))}."
            )


def split_off_tests(choices: dict[str, Any]) -> dict[str, Any]:
    """Take the options of the tests out of `choices`, and check them."""
    given = {f.name: choices.pop(f.name) for f in fields(TestOptions) if f.name in choices}
    TestOptions(**given)
    return given


@dataclass(frozen=True, kw_only=True)
class Changes:
    """One contrast's test. Each array has an entry per gene, NaN where there is none."""

    name: str
    log2_fold_change: Floats
    t: Floats
    p_value: Floats
    fdr: Floats
    standard_error: Floats
    df: Floats

    @classmethod
    def from_table(cls, differential: "pl.DataFrame") -> list[Self]:
        """From the table of `sn.differential`, whose genes must still be in their order."""
        names = [column.name for column in fields(cls)[1:]]
        return [
            cls(name=part["contrast"][0], **{name: part[name].to_numpy() for name in names})
            for part in differential.partition_by("contrast")
        ]

    @property
    def columns(self) -> dict[str, Floats]:
        return {column.name: getattr(self, column.name) for column in fields(self)[1:]}

    @property
    def tested(self) -> int:
        return int(np.isfinite(self.p_value).sum())

    @property
    def ranking(self) -> Ints:
        """Rows by p-value; where those tie or are missing, by size of change."""
        return np.lexsort((-np.abs(self.log2_fold_change), self.p_value))

    @property
    def calls(self) -> Ints:
        return calls(self.log2_fold_change, self.fdr)

    @property
    def up(self) -> Bools:
        return self.calls > 0

    @property
    def down(self) -> Bools:
        return self.calls < 0


def calls(fold_change: Floats, fdr: Floats) -> Ints:
    """1 for each gene that is significantly up, -1 for down, 0 otherwise."""
    return np.where(fdr < FDR, np.sign(fold_change), 0).astype(np.int8)


@dataclass(frozen=True)
class Analysis:
    """Each test is run once, when it is first asked for."""

    data: Normalized
    design: Design
    assay: Assay
    options: TestOptions

    @property
    def trend(self) -> bool:
        return self.assay.has_trend(self.data) if self.options.trend is None else self.options.trend

    @property
    def anchor_variance(self) -> Callable[[Floats], Floats] | None:
        """See `Fit.anchor_variance`. That of a fit to probes says nothing of the genes."""
        last = self.data.stages[-1]
        return last.fit.anchor_variance if last.starts is None else None

    @cached_property
    def levels(self) -> Floats:
        """Each gene's mean normalized value."""
        return mean_profile(self.data.matrix)

    @cached_property
    def changes(self) -> list[Changes]:
        """One for each contrast."""
        if not self.design.contrasts:
            return []
        with stage("Testing"):
            tables = contrast_tests(self._measurements, self.options.test, self.trend)
        return [Changes(name=name, **columns) for name, columns in tables.items()]

    @cached_property
    def any_difference(self) -> Statistics:
        """The F test's columns; none unless three groups or more can all be compared."""
        if len(self.design.levels) < 3 or not self.design.comparable:
            return {}
        return group_test(self._measurements, self.options.test, self.trend)

    @cached_property
    def _measurements(self) -> Measurements:
        data, floor, censoring = self.data, self.assay.floor(self.data), None
        if floor is not None:
            censoring = find_censoring(data.matrix, data.before, self.design.groups, floor)
        return Measurements(
            matrix=data.matrix,
            design=self.design,
            before=data.before,
            censoring=censoring,
            anchor_variance=self.anchor_variance,
        )
