"""Delimited text, read by polars under a layout and types that we give it."""

import re
from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import islice, zip_longest
from pathlib import Path
from statistics import median_high

import numpy as np
import polars as pl

from steadynorm.core.errors import InputError
from steadynorm.core.mapped import fill
from steadynorm.core.types import Floats
from steadynorm.engine.scratch import mapped_table
from steadynorm.io.size_limits import check_shape
from steadynorm.io.spelling import names_ids
from steadynorm.io.tabular.grid import Cells, Grid, tidy
from steadynorm.io.tabular.header import HeaderFinder, count_label_rows
from steadynorm.io.tabular.numbers import all_gaps, is_number, may_group_by_points
from steadynorm.io.tabular.rows import (
    Piece,
    Rectangle,
    Row,
    cut_at_lines,
    even_rows,
    find_separator,
    first_lines,
    split_rows,
)
from steadynorm.io.tabular.spool import Spooled

_PREVIEW_ROWS = 40
_NEXT_LINE = re.compile(rb"\n(.*\n)")
# Parsed a piece at a time, the values are never held both by polars and as a matrix.
_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN = 2**24, 2**14


class TextGrid(Grid):
    """`data` is a whole file, or the part of one that starts on `first_line`.

    `label_rows` rows below the header describe the samples; None finds them by their look.
    With a `rest`, which follows `data` on disk, the values are read into a scratch file too.
    """

    def __init__(
        self,
        data: bytes,
        file: Path,
        find_header: HeaderFinder,
        *,
        first_line: int = 1,
        label_rows: int | None = 0,
        rest: Sequence[Spooled] = (),
    ):
        self.separator = find_separator(data, file)
        split = split_rows(data, self.separator, len(first_lines(data)) + (label_rows or 0))
        rows = [[tidy(cell) for cell in row] for _, row in split]
        at, self.has_header = find_header(rows)
        if label_rows is None:
            label_rows = count_label_rows(rows[at + 1 :]) if self.has_header else 0
        start = at + self.has_header + label_rows
        below = [row for row in rows[start:] if any(row)][:_PREVIEW_ROWS]
        if not below:
            raise InputError("The table has no rows below its header.", "Export it again.", file)
        skipped = split[start - 1][0] if start else 0
        least = min(max(_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN * len(below[0])), 2 * _PIECE_BYTES)
        self._pieces = cut_at_lines(data, sum(map(len, islice(BytesIO(data), skipped))), least)
        self._pieces += rest
        self._on_disk = bool(rest)
        self._first_line = first_line + skipped
        self.above = [row for row in rows[:at] if any(row)]
        self._labels = rows[at + self.has_header : start]

        names = self._aligned(rows[at] if self.has_header else [], below)
        columns = list(zip_longest(*below, fillvalue=""))
        columns += [("",) * len(below)] * (len(names) - len(columns))
        super().__init__(file, names, columns[: len(names)])
        self._shortest = (len(names), 0)
        self.height = self._make_even(file)

    def _make_even(self, file: Path) -> int:
        """Write the rows again from the first piece with uneven ones, and count them all."""
        width, height = len(self.names), 0
        for at, piece in enumerate(self._pieces):
            if not (rows := even_rows(bytes(piece), self.separator, width)):
                rest = b"".join(map(bytes, self._pieces[at:]))
                check_shape(height + rest.count(b"\n"), width, file)
                even = Rectangle(rest, self.separator, width, file, self._first_line + height)
                self._pieces[at:], self._shortest = [even.body], even.shortest
                return height + even.height
            height += rows
            check_shape(height, width, file)
        return height

    def _aligned(self, header: Row, below: Sequence[Row]) -> Row:
        """One name per field. R leaves out the first, and a spreadsheet then pads the end."""
        width = median_high(map(len, below))
        names = header[: max((at + 1 for at, name in enumerate(header) if name), default=0)]
        if names and names[0] and len(names) == width - 1 and self._uses_last_field(below, width):
            if len(header) < width:
                lacks_first = not (names_ids(names[0]) and is_number(max(below, key=len)[1]))
            else:
                stems = [re.sub(r"\d", "", name) for name in names]
                lacks_first = stems[0] in stems[1:]
            if lacks_first:
                return ["", *names]
        return header + [""] * (width - len(header))

    def _uses_last_field(self, below: Sequence[Row], width: int) -> bool:
        """False where the rows merely end with a separator."""
        if any(row[width - 1 :] not in ([], [""]) for row in below):
            return True
        end = self.separator.encode() + b"\n"
        return any(b"\n" in bytes(piece).replace(end, b"").strip() for piece in self._pieces)

    def label_columns(self, columns: Sequence[int], titles: int = 0) -> dict[str, Cells]:
        """The rows that describe the samples, as columns of a sample sheet."""
        return {
            "".join(row[titles : titles + 1]) or "label": [
                (row[at] or None) if at < len(row) else None for at in columns
            ]
            for row in self._labels
            if any(row[1:])
        }

    def strings(self, columns: Sequence[int]) -> pl.DataFrame:
        if not (types := dict.fromkeys(columns, pl.String)):
            return pl.DataFrame()
        return pl.concat(self._load(piece, types) for piece in self._pieces)

    def spaced_strings(self, columns: Sequence[int], rows: int) -> pl.DataFrame:
        lines: dict[tuple[int, int], bytes] = {}
        step = max(1, sum(map(len, self._pieces)) // rows)
        for number, piece in enumerate(self._pieces):
            text = bytes(piece) if isinstance(piece, Spooled) else piece
            for start in range(0, len(piece), step):
                if line := _NEXT_LINE.search(text, start):
                    lines[number, line.start()] = line[1]
        # A line that is part of a quoted cell is no row.
        whole = [
            line for line in lines.values() if even_rows(line, self.separator, len(self.names))
        ]
        return self._load(b"".join(whole) or self._pieces[0], dict.fromkeys(columns, pl.String))

    def read(self, texts: Sequence[int], numbers: Sequence[int]) -> tuple[pl.DataFrame, Floats]:
        fields, line = self._shortest
        if fields <= max(numbers):
            raise InputError(
                f"The row has {fields} fields, but the header has {len(self.names)}.",
                "If the file was cut short, fetch it again; else write NA for missing values.",
                self.file,
                f"line {line}",
            )
        if may_group_by_points([self.preview[at] for at in numbers]):
            return self.strings(texts), self.parse(numbers)
        types = dict.fromkeys(texts, pl.String) | dict.fromkeys(numbers, pl.Float64)
        written = []
        shape, done = (self.height, len(numbers)), 0
        values = mapped_table(shape) if self._on_disk else np.empty(shape, order="F")
        for piece in self._pieces:
            columns = self._load(piece, types).get_columns()
            parsed = columns[len(texts) :]
            if not self._nulls_are_gaps(piece, dict(zip(numbers, parsed, strict=True))):
                return self.strings(texts), self.parse(numbers)
            written.append(pl.DataFrame(columns[: len(texts)]))
            start, done = done, done + len(parsed[0])
            fill(values[start:done], pl.DataFrame(parsed).to_numpy())
        assert done == self.height
        return pl.concat(written), values

    def _nulls_are_gaps(self, piece: Piece, parsed: Mapping[int, pl.Series]) -> bool:
        """Polars gives a null for whatever it cannot parse, so each null must be explained."""
        doubtful = [at for at, column in parsed.items() if column.has_nulls()]
        if not doubtful:
            return True
        written = self._load(piece, dict.fromkeys(doubtful, pl.String)).get_columns()
        nulls = pl.concat([parsed[at] for at in doubtful]).is_null()
        return all_gaps(pl.concat(written).filter(nulls))

    def _load(self, piece: Piece, types: Mapping[int, type[pl.DataType]]) -> pl.DataFrame:
        frame = pl.read_csv(
            bytes(piece),
            has_header=False,
            separator=self.separator,
            schema={str(at): types.get(at, pl.String) for at in range(len(self.names))},
            columns=sorted(types),
            ignore_errors=True,
        )
        by_place = dict(zip(sorted(types), frame.get_columns(), strict=True))
        return pl.DataFrame([by_place[at] for at in types])

    def place(self, row: int) -> str:
        return f"line {self._first_line + row}"
