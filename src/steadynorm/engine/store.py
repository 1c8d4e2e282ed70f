"""Where a matrix's values are kept, and how its rows and columns are cut into spans."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from steadynorm.core.mapped import loaded
from steadynorm.core.types import Floats, Ints

CACHED_VALUES = 1 << 15  # a piece that is transposed within the processor's cache


def even_step(length: int, most: int, threads: int = 1) -> int:
    """The step, at most `most`, that cuts `length` into equal parts that threads share evenly."""
    parts = -(-length // max(most, 1))
    if parts > 1:
        parts += -parts % threads
    return -(-length // parts) if length else 1


def set_step(starts: Ints, most: int) -> int:
    """How many sets of rows make about `most` rows, and nowhere far more."""
    sets, rows = len(starts) - 1, int(starts[-1] - starts[0])
    step = even_step(sets, most * sets // max(rows, 1))
    limit = 2 * max(most, np.diff(starts).max(initial=0))
    while np.diff(starts[::step], append=starts[-1]).max() > limit:
        step //= 2
    return step


def cut(span: slice, step: int) -> list[slice]:
    return [slice(a, b) for a, b in pairwise([*range(span.start, span.stop, step), span.stop])]


def within(span: slice, outer: slice) -> slice:
    """`span`, counted from the start of `outer`."""
    return slice(span.start - outer.start, span.stop - outer.start)


def length(span: slice) -> int:
    return int(span.stop - span.start)


class Store(ABC):
    """Rectangles of a matrix, which several threads may read at once."""

    in_memory = False

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def read(self, rows: slice, columns: slice) -> Floats:
        """The rectangle, of any numeric type and in any order."""


class WritableStore(Store):
    @abstractmethod
    def writing(self, rows: slice, columns: slice) -> AbstractContextManager[Floats]:
        """A rectangle of whole tiles to fill. It is stored when the block ends without error."""


class MemoryStore(WritableStore):
    in_memory = True

    def __init__(self, values: Floats) -> None:
        self._values = values

    @property
    def shape(self) -> tuple[int, int]:
        return self._values.shape[0], self._values.shape[1]

    def read(self, rows: slice, columns: slice) -> Floats:
        return self._values[rows, columns]

    @contextmanager
    def writing(self, rows: slice, columns: slice) -> Iterator[Floats]:
        yield self._values[rows, columns]


class MappedStore(MemoryStore):
    """A table that was read into a scratch file."""

    in_memory = False

    def read(self, rows: slice, columns: slice) -> Floats:
        return loaded(super().read(rows, columns))


@dataclass(frozen=True)
class RowRange(Store):
    """Some adjacent rows of another store."""

    whole: Store
    rows: slice

    @property
    def in_memory(self) -> bool:  # type: ignore[override]
        return self.whole.in_memory

    @property
    def shape(self) -> tuple[int, int]:
        return length(self.rows), self.whole.shape[1]

    def read(self, rows: slice, columns: slice) -> Floats:
        first = self.rows.start
        return self.whole.read(slice(first + rows.start, first + rows.stop), columns)


def is_row_major(values: Floats) -> bool:
    return abs(values.strides[0]) > abs(values.strides[1])


def column_major(values: Floats) -> Floats:
    """`values` as float64 with each column in one piece, copied only if they are not."""
    if not is_row_major(values) or values.shape[1] == 1:
        return np.asarray(values, dtype=np.float64, order="F")
    out = np.empty(values.shape, order="F")
    # Copied whole, each column would fetch every row from main memory again.
    for rows in cut(slice(0, len(values)), max(min(CACHED_VALUES // values.shape[1], 1024), 8)):
        out[rows] = values[rows]
    return out
