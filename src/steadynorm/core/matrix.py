"""The only way in which a method may touch the data: passes over arrays and over genes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

import numpy as np

from steadynorm.core.types import Floats, Ints

T = TypeVar("T")


class Matrix(ABC):
    """A read-only genes x arrays matrix, held in memory, on disk or on a cluster.

    A pass calls `work(span, values, *other_values)` on each chunk. `span` is the chunk's slice of
    columns (array passes) or rows (gene passes); `values` is that part of this matrix, as
    read-only float64 with NaN for gaps; `other_values` are the same part of `others`. In an array
    pass each column is contiguous; in a gene pass the values may lie in any order.

    `work` may run in another thread or process. It returns what it finds, changes nothing outside
    itself, does not close over a `Matrix`, and gives the same answer however the chunks are cut.
    """

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def over_arrays(self, work: Callable[..., T], *others: "Matrix") -> Iterator[T]:
        """Yield `work`'s answer for each chunk of whole arrays, in order."""

    @abstractmethod
    def over_genes(
        self, work: Callable[..., T], *others: "Matrix", starts: Ints | None = None
    ) -> Iterator[T]:
        """Yield `work`'s answer for each block of whole rows, in order.

        `starts` holds the first row of each set of rows, then the row count. No set is split.
        """

    @abstractmethod
    def transform_arrays(
        self, work: Callable[..., Floats], *others: "Matrix", rows: int | None = None
    ) -> "Matrix":
        """A new matrix from `work`'s chunks, which have `rows` rows (default: as many as here)."""

    @abstractmethod
    def transform_genes(
        self, work: Callable[..., Floats], *others: "Matrix", starts: Ints | None = None
    ) -> "Matrix":
        """A new matrix from `work`'s blocks: a row per row, or per set where `starts` is given."""

    @abstractmethod
    def row_range(self, start: int, stop: int) -> "Matrix":
        """Adjacent rows, without a copy."""

    @abstractmethod
    def column(self, index: int) -> Floats:
        """One array. Outside memory it costs as much as a few dozen: for many, make a pass."""

    @abstractmethod
    def to_numpy(self) -> Floats:
        """The whole matrix in this process's memory. Only for matrices known to be small."""

    @abstractmethod
    def blank_table(self, columns: int) -> Floats:
        """For this process's results on each row. Past the limit on memory it is `mapped`."""

    def per_array(self, work: Callable[..., Floats], *others: "Matrix") -> Floats:
        """Join array-pass answers whose last axis runs over the chunk's arrays."""
        return np.concatenate(list(self.over_arrays(work, *others)), axis=-1)

    def per_gene(
        self, work: Callable[..., Floats], *others: "Matrix", starts: Ints | None = None
    ) -> Floats:
        """Join gene-pass answers whose first axis runs over the block's rows or sets."""
        return np.concatenate(list(self.over_genes(work, *others, starts=starts)))

    def sum_over_arrays(self, work: Callable[..., Floats], *others: "Matrix") -> Floats:
        """Add up array-pass answers of one shape, without holding them all."""
        return np.asarray(sum(self.over_arrays(work, *others)))

    def take_rows(self, rows: Ints) -> "Matrix":
        return self.transform_arrays(
            lambda _, values: values.T.take(rows, axis=1).T, rows=len(rows)
        )


def joined(blocks: Iterable[Mapping[str, Floats]], rows: int) -> dict[str, Floats]:
    """A gene pass's named answers, each joined as it comes so that none is held twice."""
    whole: dict[str, Floats] = {}
    start = 0
    for block in blocks:
        whole = whole or {n: np.empty((rows, *part.shape[1:])) for n, part in block.items()}
        for name, part in block.items():
            whole[name][start : start + len(part)] = part
        start += len(part)
    return whole
