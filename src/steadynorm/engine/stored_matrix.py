"""A matrix in any store, with its passes cut into tasks for any executor.

A task reads one slab, the unit in which a store is read and written, and calls `work` on each of
its chunks, which are small enough for the processor's cache.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from steadynorm.core.matrix import Matrix
from steadynorm.core.progress import advance
from steadynorm.core.types import Floats, Ints
from steadynorm.engine.executor import SpanWork
from steadynorm.engine.store import (
    MemoryStore,
    RowRange,
    Store,
    WritableStore,
    column_major,
    cut,
    even_step,
    is_row_major,
    length,
    set_step,
    within,
)
from steadynorm.engine.workspace import Place, Workspace

T = TypeVar("T")
_WIDEST_BAND = 64  # reading one column of a store costs as much as reading its whole band
_CACHE_LINE = 8  # values


def read_only(values: Floats) -> Floats:
    view = values.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True)
class ArrayPass:
    """Slabs and chunks are spans of columns."""

    work: Callable[..., Any]
    stores: Sequence[Store]
    chunk_columns: int

    def chunks(self, slab: slice) -> Iterator[tuple[slice, Any]]:
        parts = [column_major(store.read(slice(0, store.shape[0]), slab)) for store in self.stores]
        for span in cut(slab, self.chunk_columns):
            local = within(span, slab)
            yield local, self.work(span, *(read_only(part[:, local]) for part in parts))

    def fill(self, target: WritableStore, slab: slice) -> Iterator[None]:
        with target.writing(slice(0, target.shape[0]), slab) as out:
            for local, answer in self.chunks(slab):
                out[:, local] = answer
                yield


@dataclass(frozen=True)
class GenePass:
    """Slabs and chunks are spans of sets of rows, or of rows where there are no `starts`."""

    work: Callable[..., Any]
    stores: Sequence[Store]
    chunk_rows: int
    starts: Ints | None

    def step(self, sets: slice, rows: int) -> int:
        """How many of `sets` make about `rows` rows."""
        if self.starts is None:
            return even_step(length(sets), rows)
        return set_step(self.starts[sets.start : sets.stop + 1], rows)

    def _rows(self, sets: slice) -> slice:
        if self.starts is None:
            return sets
        return slice(int(self.starts[sets.start]), int(self.starts[sets.stop]))

    def chunks(self, slab: slice) -> Iterator[tuple[slice, Any]]:
        rows = self._rows(slab)
        parts = [
            np.asarray(store.read(rows, slice(0, store.shape[1])), dtype=np.float64)
            for store in self.stores
        ]
        for sets in cut(slab, self.step(slab, self.chunk_rows)):
            span = self._rows(sets)
            values = (read_only(part[within(span, rows)]) for part in parts)
            yield within(sets, slab), self.work(span, *values)

    def fill(self, target: WritableStore, slab: slice) -> Iterator[None]:
        with target.writing(slab, slice(0, target.shape[1])) as out:
            for local, answer in self.chunks(slab):
                out[local] = answer
                yield


def answers(plan: ArrayPass | GenePass, slab: slice) -> Iterator[Any]:
    for _, answer in plan.chunks(slab):
        # A few rows cut from the values would keep their whole slab in memory.
        base = answer.base if isinstance(answer, np.ndarray) else None
        yield answer.copy() if isinstance(base, np.ndarray) and base.size > answer.size else answer


def subtotal(plan: ArrayPass, slab: slice) -> Iterator[Any]:
    """The sum of a slab's answers, so that only one of them travels."""
    total = None
    for answer in answers(plan, slab):
        total = answer if total is None else total + answer
        yield None
    yield total


@dataclass(frozen=True, eq=False)
class StoredMatrix(Matrix):
    space: Workspace
    store: Store

    @property
    def shape(self) -> tuple[int, int]:
        return self.store.shape

    def over_arrays(self, work: Callable[..., T], *others: Matrix) -> Iterator[T]:
        plan, width = self._array_pass(work, others)
        return self._run(partial(answers, plan), self.shape[1], width)

    def sum_over_arrays(self, work: Callable[..., Floats], *others: Matrix) -> Floats:
        if self.store.in_memory:  # added in one order, whatever the number of threads
            return super().sum_over_arrays(work, *others)
        plan, width = self._array_pass(work, others)
        totals = self._run(partial(subtotal, plan), self.shape[1], width)
        return np.asarray(sum(total for total in totals if total is not None))

    def over_genes(
        self, work: Callable[..., T], *others: Matrix, starts: Ints | None = None
    ) -> Iterator[T]:
        plan, height = self._gene_pass(work, others, starts)
        return self._run(partial(answers, plan), self._sets(starts), height)

    def transform_arrays(
        self, work: Callable[..., Floats], *others: Matrix, rows: int | None = None
    ) -> Matrix:
        shape = (self.shape[0] if rows is None else rows, self.shape[1])
        place = self.space.reserve(shape)
        plan, width = self._array_pass(work, others, shape[0], streamed=not place.in_memory)
        return self._fill_arrays(plan, width, place)

    @classmethod
    def from_readers(
        cls, space: Workspace, rows: int, readers: Sequence[Callable[[], Floats]]
    ) -> Matrix:
        """Each reader is a chunk of its own, since its cost has nothing to do with `rows`."""
        empty = cls(space, MemoryStore(np.empty((0, len(readers)))))
        place = space.reserve((rows, len(readers)))
        plan = ArrayPass(lambda span: np.asarray(readers[span.start]())[:, None], (), 1)
        return empty._fill_arrays(plan, 1 if place.in_memory else empty._band_width(rows), place)

    def _fill_arrays(self, plan: ArrayPass, width: int, place: Place) -> Matrix:
        target = place.create((self._tile_height(place.shape[0]), width))
        list(self._run(partial(plan.fill, target), self.shape[1], width))
        return StoredMatrix(self.space, target)

    def transform_genes(
        self, work: Callable[..., Floats], *others: Matrix, starts: Ints | None = None
    ) -> Matrix:
        shape = (self._sets(starts), self.shape[1])
        place = self.space.reserve(shape)
        plan, height = self._gene_pass(work, others, starts, streamed=not place.in_memory)
        target = place.create((height, self._band_width(shape[0])))
        list(self._run(partial(plan.fill, target), shape[0], height))
        return StoredMatrix(self.space, target)

    def row_range(self, start: int, stop: int) -> Matrix:
        rows = range(self.shape[0])[start:stop]
        return StoredMatrix(self.space, RowRange(self.store, slice(rows.start, rows.stop)))

    def column(self, index: int) -> Floats:
        first = range(self.shape[1])[index]
        return self._read(slice(first, first + 1))[:, 0]

    def to_numpy(self) -> Floats:
        return self._read(slice(0, self.shape[1]))

    def blank_table(self, columns: int) -> Floats:
        return self.space.blank_table((self.shape[0], columns))

    def stored_copy(self) -> Matrix:
        """A copy in the workspace's own store, made by this process alone."""
        rows, columns = self.shape
        width = self._band_width(rows)
        target = self.space.reserve(self.shape).create((self._tile_height(rows), width))
        for band in cut(slice(0, columns), width):
            with target.writing(slice(0, rows), band) as out:
                out[:] = self._read(band)
        return StoredMatrix(self.space, target)

    def _read(self, columns: slice) -> Floats:
        values = self.store.read(slice(0, self.shape[0]), columns)
        return read_only(np.asarray(values, dtype=np.float64))

    def _sets(self, starts: Ints | None) -> int:
        return self.shape[0] if starts is None else len(starts) - 1

    def _stores(self, others: Sequence[Matrix]) -> list[Store]:
        return [self.store, *(cast(StoredMatrix, other).store for other in others)]

    def _array_pass(
        self,
        work: Callable[..., T],
        others: Sequence[Matrix],
        rows: int = 0,
        streamed: bool = False,
    ) -> tuple[ArrayPass, int]:
        """The pass and its slabs' width. `rows` and `streamed` describe its output, if any."""
        stores = self._stores(others)
        rows = max(rows, *(store.shape[0] for store in stores), 1)
        width, corner = even_step(self.shape[1], self.space.chunk_values // rows), slice(0, 2)
        plan = ArrayPass(work, stores, width)
        if streamed or not all(store.in_memory for store in stores):
            return plan, self._band_width(rows)
        if width < _CACHE_LINE and any(is_row_major(s.read(corner, corner)) for s in stores):
            # Neighbouring columns share cache lines, so they are transposed together.
            most = min(_CACHE_LINE, self._slab_length(self.shape[1], rows))
            width *= max(even_step(self.shape[1], most, self.space.executor.threads) // width, 1)
        return plan, width

    def _gene_pass(
        self,
        work: Callable[..., T],
        others: Sequence[Matrix],
        starts: Ints | None,
        streamed: bool = False,
    ) -> tuple[GenePass, int]:
        """The pass and its slabs' height, in sets. `streamed` describes its output, if any."""
        stores = self._stores(others)
        columns = max(*(store.shape[1] for store in stores), 1)
        plan = GenePass(work, stores, max(self.space.chunk_values // columns, 1), starts)
        rows = plan.chunk_rows
        if streamed or not all(store.in_memory for store in stores):
            rows = self._slab_length(self.shape[0], columns)
        return plan, plan.step(slice(0, self._sets(starts)), rows)

    def _tile_height(self, rows: int) -> int:
        return even_step(rows, self._slab_length(rows, self.shape[1]))

    def _band_width(self, rows: int) -> int:
        return even_step(self.shape[1], min(self._slab_length(self.shape[1], rows), _WIDEST_BAND))

    def _slab_length(self, length: int, depth: int) -> int:
        """How many of `length` lines, of `depth` values each, one task takes."""
        share = -(-length // self.space.executor.threads)
        return max(min(self.space.slab_values // max(depth, 1), share), 1)

    def _run(self, job: SpanWork[T], length: int, step: int) -> Iterator[T]:
        slabs = cut(slice(0, length), step)
        with closing(self.space.executor.map(job, slabs)) as results:
            for done, found in enumerate(results, 1):
                if len(slabs) > 1:
                    advance(done, len(slabs))
                yield from found
