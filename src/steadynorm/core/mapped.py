"""A table's values in a scratch file, as an array like any other.

What has been read of a mapped file counts as the process's memory until it is let go. Work that
goes through `in_blocks` therefore stays small, and any other work is still right.
"""

import mmap
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from steadynorm.core.types import Floats

_BLOCK_BYTES = 1 << 24


class MappedFile(mmap.mmap):
    address: int
    another: Callable[[tuple[int, int]], Floats]  # makes a table of this shape beside it


def mapped_file(values: Any) -> MappedFile | None:
    while isinstance(values, np.ndarray):
        values = values.base
    return values if isinstance(values, MappedFile) else None


def in_blocks(values: Floats) -> Iterator[tuple[slice, Floats]]:
    """Spans of columns, with their values. A table in memory is one block."""
    if (file := mapped_file(values)) is None or not values.size:
        yield slice(0, values.shape[1]), values
        return
    width = max(_BLOCK_BYTES // max(values.strides[1], values.itemsize * len(values)), 1)
    for start in range(0, values.shape[1], width):
        block = values[:, start : start + width]
        yield slice(start, start + block.shape[1]), block
        _let_go(file, block)


def _let_go(file: MappedFile, block: Floats) -> None:
    if hasattr(file, "madvise"):  # Windows takes pages back by itself
        low, high = (bound - file.address for bound in byte_bounds(block))
        # The system maps the neighbours of a page with it.
        low = max(low // _BLOCK_BYTES - 1, 0) * _BLOCK_BYTES
        file.madvise(mmap.MADV_DONTNEED, low, high - low + _BLOCK_BYTES)


def per_column(work: Callable[[Floats], Any], values: Floats) -> Any:
    """Join `work`'s answers for each block, whose last axis runs over its columns."""
    return np.concatenate([work(block) for _, block in in_blocks(values)], axis=-1)


def loaded(values: Floats) -> Floats:
    """A part of a table, in memory."""
    if mapped_file(values) is None:
        return values
    copy = np.empty(values.shape, order="F")
    for span, block in in_blocks(values):
        copy[:, span] = block
    return copy


def fill(target: Floats, values: Floats) -> None:
    for span, block in in_blocks(target):
        block[:] = values[:, span]


def take_rows(values: Floats, rows: Any) -> Any:
    """Kept where `values` are."""
    if (file := mapped_file(values)) is None:
        return values[rows]
    taken = file.another((len(np.arange(len(values))[rows]), values.shape[1]))
    for span, block in in_blocks(values):
        fill(taken[:, span], block[rows])
    return taken


def take_columns(values: Floats, columns: Any) -> Any:
    """Kept where `values` are."""
    if (file := mapped_file(values)) is None:
        return values[:, columns]
    taken = file.another((len(values), len(columns)))
    for span, block in in_blocks(taken):
        for at, column in enumerate(columns[span]):
            block[:, [at]] = loaded(values[:, column, None])
    return taken
