"""The fields of the vendor's files: `Key=value` lines, tab-separated tables and binary numbers."""

import re
import struct
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from steadynorm.core.types import Ints
from steadynorm.io.stored_file import CutShort, Damaged

Columns = Mapping[str, tuple[int, type[pl.DataType]]]  # name -> position and type

MAX_SIDE = 2**15  # the binary formats hold x and y in 16 bits
_MAX_COLUMNS = 100


def field(text: bytes, key: str) -> str | None:
    found = re.search(rb"(?m)^%b=([^\r\n]*)" % key.encode(), text)
    return found[1].decode("latin-1").strip() if found else None


def count_field(text: bytes, key: str) -> int:
    value = field(text, key) or ""
    if not re.fullmatch(r"[0-9]{1,10}", value):
        raise Damaged(f"It is cut short or damaged: {key} is missing or is not a count.")
    return int(value)


def tab_columns(lines: bytes | memoryview, wanted: Columns) -> pl.DataFrame:
    """Read the `wanted` columns from the lines of a table that has no gaps."""
    return whole(columns_after(b"\n" + lines, 0, wanted))


def columns_after(data: bytes, position: int, wanted: Columns) -> pl.DataFrame:
    """The lines after the one at `position`. A field that is absent, or not of its type, is null.

    The data are not copied, which would add a third to the time that a CEL takes.
    """
    kinds = dict(wanted.values())
    if max(kinds) >= _MAX_COLUMNS:
        raise Damaged(f"Its table has more than {_MAX_COLUMNS} columns.")
    try:
        table = pl.read_csv(
            data,
            skip_lines=data.count(b"\n", 0, position) + 1,
            has_header=False,
            separator="\t",
            quote_char=None,
            schema={str(place): kinds.get(place, pl.String) for place in range(max(kinds) + 1)},
            columns=sorted(kinds),
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            ignore_errors=True,
            raise_if_empty=False,
            encoding="utf8-lossy",
        )
    except pl.exceptions.PolarsError as error:
        raise Damaged("Its table is damaged.") from error
    return pl.DataFrame({name: table[str(place)] for name, (place, _) in wanted.items()})


def whole(table: pl.DataFrame) -> pl.DataFrame:
    if any(column.has_nulls() for column in table):
        raise Damaged("Its table is cut short or damaged: a field is missing or is not a number.")
    return table


def check_sides(columns: int, rows: int) -> None:
    if not (0 < columns <= MAX_SIDE and 0 < rows <= MAX_SIDE):
        raise Damaged(f"It declares an impossible size, {columns} x {rows} cells.")


def cell_indices(x: Ints, y: Ints, columns: int, rows: int) -> Ints:
    if len(x) and (min(x.min(), y.min()) < 0 or x.max() >= columns or y.max() >= rows):
        raise Damaged(f"It places a cell outside the chip's {columns} x {rows}.")
    cells = y.astype(np.intp)
    cells *= columns
    cells += x
    return cells


class Cursor:
    def __init__(self, data: bytes, order: Literal["<", ">"]) -> None:
        self._data, self._order, self.position = memoryview(data), order, 0

    def take(self, size: int) -> memoryview:
        if size < 0 or self.position < 0:
            raise Damaged("It is damaged: a count or an offset is negative.")
        start, self.position = self.position, self.position + size
        if self.position > len(self._data):
            raise CutShort(
                f"It is cut short: it declares at least {self.position:,} bytes, "
                f"and holds {len(self._data):,}."
            )
        return self._data[start : self.position]

    def numbers(self, codes: str) -> tuple[int, ...]:
        """The next integers, by `struct`'s codes."""
        codes = self._order + codes
        return struct.unpack(codes, self.take(struct.calcsize(codes)))

    def count(self) -> int:
        return self.numbers("I")[0]

    def string(self) -> bytes:
        return bytes(self.take(self.count()))

    def array(self, dtype: DTypeLike, count: int) -> NDArray[Any]:
        return np.frombuffer(self.take(count * np.dtype(dtype).itemsize), dtype)
