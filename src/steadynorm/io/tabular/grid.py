"""A table whose header has been found, whatever file it came from; and Parquet as one."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl

from steadynorm.core.errors import InputError
from steadynorm.core.types import Floats
from steadynorm.io.size_limits import check_expansion, check_shape
from steadynorm.io.spelling import find_column
from steadynorm.io.tabular.numbers import loose_numbers, parse_numbers
from steadynorm.io.tabular.source import Source

Cells = list[str | None]
_GLANCE_CELLS = 100_000
_RECENT_COLUMNS = 16


def tidy(cell: str) -> str:
    """Without surrounding space, and with accents in one form."""
    return unicodedata.normalize("NFC", cell.strip())


class Grid(ABC):
    """Columns are addressed by place, since names can be blank or repeated."""

    height: int  # the count of rows

    def __init__(self, file: Path | None, names: Sequence[str], preview: Sequence[Sequence[str]]):
        self.file, self.names = file, list(names)
        self.preview = preview  # the first cells of each column
        self.notes: list[str] = []

    @abstractmethod
    def strings(self, columns: Sequence[int]) -> pl.DataFrame:
        """The columns as they were written."""

    @abstractmethod
    def read(self, texts: Sequence[int], numbers: Sequence[int]) -> tuple[pl.DataFrame, Floats]:
        """Some columns as `strings`, and others as a matrix."""

    @abstractmethod
    def place(self, row: int) -> str:
        """Where a user finds a row."""

    @abstractmethod
    def spaced_strings(self, columns: Sequence[int], rows: int) -> pl.DataFrame:
        """As `strings`, of about so many rows from all over the table."""

    def glance(self, columns: Sequence[int], rows: int = 400) -> Floats:
        """Enough rows to judge the columns by. Nothing in them is refused."""
        frame = self.spaced_strings(columns, min(max(_GLANCE_CELLS // len(self.names), 40), rows))
        numbers = loose_numbers(pl.concat(frame.get_columns(), rechunk=True))
        return np.array(numbers.to_numpy()).reshape(len(columns), frame.height).T

    def text(self, columns: Sequence[int]) -> list[Cells]:
        return [as_cells(column) for column in self.strings(columns)]

    def find(self, *names: str) -> int | None:
        return find_column(self.names, *names)

    def find_all(self, *names: str) -> list[int]:
        """Those of the columns that exist. They take the spelling given here."""
        found = {at: name for name in names if (at := self.find(name)) is not None}
        self.names = [found.get(at, name) for at, name in enumerate(self.names)]
        return list(found)

    def require(self, *names: str) -> int:
        if (column := self.find(*names)) is None:
            raise InputError(
                f"The column {names[0]!r} is missing.", "Export the file again with it.", self.file
            )
        return column

    def parse(self, columns: Sequence[int]) -> Floats:
        """Numbers that are written otherwise than a program would write them."""
        frame = self.strings(columns)

        def complain(index: int, cause: str, remedy: str) -> InputError:
            column, row = divmod(index, frame.height)
            place = f"{self.place(row)}, column {self.names[columns[column]]!r}"
            return InputError(cause, remedy, self.file, place)

        numbers, mark = parse_numbers(pl.concat(frame.get_columns(), rechunk=True), complain)
        if mark == ",":
            self.notes.append("The comma was read as the decimal mark.")
        return np.array(numbers.to_numpy()).reshape(len(columns), frame.height).T


def as_cells(column: pl.Series) -> Cells:
    cells = column.str.strip_chars()
    if not cells.str.len_bytes().equals(cells.str.len_chars()):  # else it is all ASCII
        cells = cells.str.normalize("NFC")
    return cells.set(cells == "", None).to_list()


@dataclass(frozen=True, eq=False)
class _Column:
    cells: pl.Series

    def __hash__(self) -> int:
        return len(self.cells)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Column) and self.cells.equals(other.cells)


@lru_cache(_RECENT_COLUMNS)
def _recent(column: _Column) -> Cells:
    return as_cells(column.cells)


def shared_cells(column: pl.Series) -> Cells:
    """As `as_cells`. A study's files repeat their ids, and making those costs more than parsing."""
    return list(_recent(_Column(column)))


forget_shared_cells = _recent.cache_clear


_PANDAS_INDEX = "__index_level_0__"


class FrameGrid(Grid):
    def __init__(self, frame: pl.DataFrame, file: Path | None):
        self._columns = [
            column for column in frame if not column.dtype.is_nested() and column.dtype != pl.Binary
        ]
        self.height = frame.height
        self._columns.sort(key=lambda column: column.name != _PANDAS_INDEX)
        names = [tidy(column.name).replace(_PANDAS_INDEX, "") for column in self._columns]
        heads = [_as_strings(column.head(50)).fill_null("") for column in self._columns]
        super().__init__(file, names, [[tidy(cell) for cell in head] for head in heads])

    def strings(self, columns: Sequence[int]) -> pl.DataFrame:
        return pl.DataFrame([_as_strings(self._columns[at]).alias(str(at)) for at in columns])

    def spaced_strings(self, columns: Sequence[int], rows: int) -> pl.DataFrame:
        step = max(1, self.height // rows)
        spaced = {str(at): _as_strings(self._columns[at].gather_every(step)) for at in columns}
        return pl.DataFrame(spaced)

    def read(self, texts: Sequence[int], numbers: Sequence[int]) -> tuple[pl.DataFrame, Floats]:
        chosen = [self._columns[at] for at in numbers]
        if not all(column.dtype.is_numeric() for column in chosen):
            return self.strings(texts), self.parse(numbers)
        values = np.array([column.cast(pl.Float64).to_numpy() for column in chosen]).T
        return self.strings(texts), values

    def place(self, row: int) -> str:
        return f"row {row + 1}"


def _as_strings(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():  # pandas stores whole numbers with gaps as decimals
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype in (pl.Duration, pl.Object):
        return pl.Series([None if cell is None else str(cell) for cell in column], dtype=pl.String)
    return column.cast(pl.String)


def parquet_grid(source: Source) -> FrameGrid:
    try:
        scan = pl.scan_parquet(BytesIO(source.data))
        rows, columns = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
        check_shape(rows, columns, source.path)
        check_expansion(len(source.data), rows * columns, source.path)  # a byte a cell at least
        return FrameGrid(scan.collect(), source.path)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"The Parquet file is cut short or damaged ({str(error).splitlines()[0]}).",
            "Write or copy it again.",
            source.path,
        ) from error
