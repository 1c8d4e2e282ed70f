"""One contrast's results for every gene, and which genes they call changed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from steadynorm.analysis.missing_values import BOUND
from steadynorm.core.mapped import loaded
from steadynorm.core.types import Bools, Floats, Ints

if TYPE_CHECKING:
    import polars as pl

FDR = 0.05
CONTROL_PROBE = "control_probe"  # the column that marks rows which are not genes
STATISTICS = ("log2_fold_change", "t", "p_value", "fdr", "standard_error", "df")


class _Statistic:
    """The column of that name. It is read when needed, as many contrasts may outgrow memory."""

    def __set_name__(self, _: type, name: str) -> None:
        self.column = STATISTICS.index(name)

    def __get__(self, changes: "Changes", _: type) -> Floats:
        return loaded(changes.statistics[:, self.column, None])[:, 0]


@dataclass(frozen=True)
class Changes:
    """Each array has an entry per gene, NaN where there is none."""

    name: str
    statistics: Floats  # genes x `STATISTICS`
    extra: Mapping[str, Any] = field(default_factory=dict)  # further columns

    log2_fold_change = _Statistic()
    t = _Statistic()
    p_value = _Statistic()
    fdr = _Statistic()
    standard_error = _Statistic()
    df = _Statistic()

    @classmethod
    def from_table(cls, differential: "pl.DataFrame") -> list[Self]:
        """From the table of `sn.differential`, whose genes must still be in their order."""
        return [
            cls(
                part["contrast"][0],
                part.select(STATISTICS).to_numpy(),
                {name: part[name].to_numpy() for name in {CONTROL_PROBE, BOUND} & {*part.columns}},
            )
            for part in differential.partition_by("contrast")
        ]

    @property
    def columns(self) -> dict[str, Floats]:
        return {**{name: getattr(self, name) for name in STATISTICS}, **self.extra}

    def mapped(self, change: Callable[[Floats], Floats]) -> Self:
        """With `change` made to the rows of every column."""
        extra = {name: change(cells) for name, cells in self.extra.items()}
        return replace(self, statistics=change(self.statistics), extra=extra)

    @property
    def genes(self) -> Bools:
        """The rows that are not control probes."""
        return np.asarray(self.extra.get(CONTROL_PROBE, np.zeros(len(self.statistics))) != 1)

    @property
    def bounds(self) -> Ints:
        """1 where the change is at least the one given, -1 where it is at most that, else 0."""
        if (texts := self.extra.get(BOUND)) is None:
            return np.zeros(len(self.statistics), np.int8)
        return np.asarray((texts == "at least").astype(np.int8) - (texts == "at most"))

    @property
    def tested(self) -> int:
        return int(np.isfinite(self.p_value).sum())

    @property
    def ranking(self) -> Ints:
        """Rows by p-value; where those tie or are missing, by size of change. Controls last."""
        return np.lexsort((-np.abs(self.log2_fold_change), self.p_value, ~self.genes))

    @cached_property
    def calls(self) -> Ints:
        return calls(self.log2_fold_change, self.fdr) * self.genes

    @property
    def up(self) -> Bools:
        return self.calls > 0

    @property
    def down(self) -> Bools:
        return self.calls < 0


def calls(fold_change: Floats, fdr: Floats) -> Ints:
    """1 for each gene that is significantly up, -1 for down, 0 otherwise."""
    return np.where(fdr < FDR, np.sign(fold_change), 0).astype(np.int8)
