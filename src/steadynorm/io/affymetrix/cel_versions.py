"""What a CEL file holds, and how each of its three versions writes that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from steadynorm.core.errors import InputError
from steadynorm.core.types import Floats, Ints
from steadynorm.io.affymetrix.fields import (
    Cursor,
    cell_indices,
    check_sides,
    columns_after,
    count_field,
    field,
    tab_columns,
    whole,
)
from steadynorm.io.stored_file import CutShort, Damaged

_CHIP = re.compile(r"([^\s\x14]{1,200})\.1sq", re.IGNORECASE)
_DAT_DATE = re.compile(r"(?<![\d/])(\d\d?)/ ?(\d\d?)/ ?(\d{4}|\d\d?) +\d\d?:")
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_FIRST_YEAR = 1990  # no chip is older, which settles the century of a two-digit year


@dataclass(frozen=True, kw_only=True)
class Header:
    version: str
    chip: str | None
    columns: int
    rows: int
    scan_date: str | None

    def __post_init__(self) -> None:
        check_sides(self.columns, self.rows)

    def check_count(self, count: int) -> None:
        if count != self.columns * self.rows:
            raise Damaged(
                f"It has {count:,} cells, where a chip of {self.columns} x {self.rows} "
                f"has {self.columns * self.rows:,}."
            )


@dataclass(frozen=True)
class Scan:
    header: Header
    intensities: Floats  # by cell index
    masked: Ints  # x and y of the cells that the operator masked, as cells x 2


def chip_type(dat_header: str) -> str | None:
    found = _CHIP.search(dat_header)
    return found[1] if found else None


def scan_date(text: str) -> str | None:
    """The ISO date in a DAT header (month/day/year) or a time stamp; None where it is odd."""
    if found := _DAT_DATE.search(text):
        month, day, year = map(int, found.groups())
        if year < 100:
            year = _FIRST_YEAR + (year - _FIRST_YEAR) % 100
    elif found := _ISO_DATE.match(text):
        year, month, day = map(int, found.groups())
    else:
        return None
    try:
        return date(year, month, day).isoformat() if year >= _FIRST_YEAR else None
    except ValueError:
        return None


# Version 3: text.
_TEXT_MAGIC = (b"[CEL]", b"\xef\xbb\xbf[CEL]")
_TABLE_START = re.compile(rb"CellHeader=([^\n]*)\n")
_PLACE = {"x": (0, pl.Int32), "y": (1, pl.Int32)}


def _text_header(data: bytes) -> Header:
    end = data.find(b"[INTENSITY]")
    if end < 0:
        raise CutShort("It is cut short before its table of intensities.")
    text = data[:end]
    dat_header = field(text, "DatHeader") or ""
    return Header(
        version="version 3",
        chip=chip_type(dat_header),
        columns=count_field(text, "Cols"),
        rows=count_field(text, "Rows"),
        scan_date=scan_date(dat_header),
    )


def _text_scan(data: bytes) -> Scan:
    header = _text_header(data)
    section = data.find(b"[INTENSITY]")
    titles, start, end = _table(data, section)
    header.check_count(count_field(data[section:start], "NumberCells"))
    # A cut inside the last intensity would leave the right number of cells.
    if data.count(b"\t", max(data.rfind(b"\n", start, end), start), end) < titles.count(b"\t"):
        raise CutShort("Its table of intensities is cut short.")
    table = columns_after(data, start - 1, {**_PLACE, "mean": (2, pl.Float64)})
    ends = table["y"].is_null().arg_true()  # a blank line or the next section's title
    table = whole(table.head(ends[0]) if len(ends) else table)
    header.check_count(table.height)

    cells = cell_indices(table["x"].to_numpy(), table["y"].to_numpy(), header.columns, header.rows)
    seen = np.zeros(len(cells), dtype=bool)
    seen[cells] = True
    if not seen.all():
        y, x = divmod(int(seen.argmin()), header.columns)
        raise Damaged(f"Its table repeats a cell, and lacks the one at x = {x}, y = {y}.")
    intensities = np.empty(len(cells))
    intensities[cells] = table["mean"].to_numpy()
    return Scan(header, intensities, _masked(data, end))


def _masked(data: bytes, after: int) -> Ints:
    section = data.find(b"[MASKS]", after)
    if section >= 0:
        _, start, end = _table(data, section)
        if end > start:
            return tab_columns(memoryview(data)[start:end], _PLACE).to_numpy()
    return np.empty((0, 2), dtype=int)


def _table(data: bytes, section: int) -> tuple[bytes, int, int]:
    """A section's column titles, and where its lines start and end."""
    end = data.find(b"[", section + 1)
    end = len(data) if end < 0 else end
    titles = _TABLE_START.search(data, section, end)
    if not titles:
        return b"", end, end
    tail = data[max(end - 1024, titles.end()) : end]
    return titles[1].strip(), titles.end(), end - len(tail) + len(tail.rstrip())


# Version 4: little-endian binary, also called XDA.
_BINARY_MAGIC = (b"\x40\0\0\0\x04\0\0\0",)
_CELL = np.dtype([("mean", "<f4"), ("deviation", "<f4"), ("pixels", "<i2")])


def _binary_header(data: bytes) -> Header:
    return _binary_fields(Cursor(data, "<"))


def _binary_scan(data: bytes) -> Scan:
    cursor = Cursor(data, "<")
    header = _binary_fields(cursor)
    _algorithm, _parameters = cursor.string(), cursor.string()
    _margin, outliers, masks, _subgrids = cursor.numbers("iIIi")
    cells = cursor.array(_CELL, header.columns * header.rows)
    masked = cursor.array("<i2", 2 * masks).reshape(-1, 2)
    cursor.take(4 * outliers)
    return Scan(header, cells["mean"], masked)


def _binary_fields(cursor: Cursor) -> Header:
    _magic, _version, rows, columns, count = cursor.numbers("5i")
    text = cursor.string()
    # The vendor writes rows first. Programs that follow its specification write columns first.
    if (field(text, "Cols"), field(text, "Rows")) == (str(rows), str(columns)):
        rows, columns = columns, rows
    dat_header = field(text, "DatHeader") or ""
    header = Header(
        version="version 4",
        chip=chip_type(dat_header),
        columns=columns,
        rows=rows,
        scan_date=scan_date(dat_header),
    )
    header.check_count(count)
    return header


# Command Console: the vendor's big-endian generic format, also called Calvin.
_CONSOLE_MAGIC = (b"\x3b\x01",)
_INTENSITY = "affymetrix-calvin-intensity"
_SHORT, _UNSIGNED_SHORT, _FLOAT = (2, 2), (3, 2), (6, 4)  # a column's type code and size
_INTENSITY_TYPES = {_FLOAT: ">f4", _UNSIGNED_SHORT: ">u2"}

_Parameters = dict[str, tuple[bytes, str]]  # name -> value, MIME type


def _console_header(data: bytes) -> Header:
    cursor = Cursor(data, ">")
    cursor.take(10)
    _check_kind(cursor.string().rstrip(b"\0").decode("latin-1"))
    parameters, ancestors = _rest_of_header(cursor)
    while ancestors:  # parents follow depth first; the nearest value of a name counts
        cursor.string()
        inherited, parents = _rest_of_header(cursor)
        for name, value in inherited.items():
            parameters.setdefault(name, value)
        ancestors += parents - 1

    dat_header = _text(parameters, "dat-header") or _text(parameters, "partial-dat-header")
    return Header(
        version="Command Console",
        chip=_text(parameters, "array-type") or chip_type(dat_header),
        columns=_integer(parameters, "cel-cols"),
        rows=_integer(parameters, "cel-rows"),
        scan_date=scan_date(_text(parameters, "scan-date")) or scan_date(dat_header),
    )


def _console_scan(data: bytes) -> Scan:
    header = _console_header(data)
    intensities, masked = None, np.empty((0, 2), dtype=int)
    for name, columns, body in _data_sets(Cursor(data, ">")):
        if name == "Intensity" and len(columns) == 1 and columns[0] in _INTENSITY_TYPES:
            intensities = np.frombuffer(body, _INTENSITY_TYPES[columns[0]])
        elif name == "Mask" and columns == [_SHORT, _SHORT]:
            masked = np.frombuffer(body, ">i2").reshape(-1, 2)
    if intensities is None:
        raise Damaged("It holds no table of intensities.")
    header.check_count(len(intensities))
    return Scan(header, intensities, masked)


def _check_kind(kind: str) -> None:
    if kind == _INTENSITY:
        return
    if "multi-intensity" in kind:
        raise InputError(
            f"It is a multi-channel CEL file ({kind}), as genotyping arrays give.",
            "Only one-channel expression arrays can be read.",
        )
    what = "a CHP file of results" if "analysis" in kind else "not a CEL file"
    raise InputError(f"It is {what} ({kind[:80]!r}).", "Give the samples' CEL files.")


def _rest_of_header(cursor: Cursor) -> tuple[_Parameters, int]:
    """The parameters that follow a header's kind, and its number of parents."""
    _identifier, _created, _locale = cursor.string(), _wide(cursor), _wide(cursor)
    return _parameters(cursor), cursor.count()


def _parameters(cursor: Cursor) -> _Parameters:
    return {_wide(cursor): (cursor.string(), _wide(cursor)) for _ in range(cursor.count())}


def _data_sets(cursor: Cursor) -> Iterator[tuple[str, list[tuple[int, ...]], memoryview]]:
    """The name, column types and bytes of each data set in the first group."""
    cursor.position = cursor.numbers("2xiI")[1]
    _next_group, following, count = cursor.numbers("III")
    for _ in range(count):
        if following < cursor.position:
            raise Damaged("It is damaged: its offsets point backward.")
        cursor.position = following
        first_row, following = cursor.numbers("II")
        name = _wide(cursor)
        _parameters(cursor)
        columns = [_column(cursor) for _ in range(cursor.count())]
        rows = cursor.count()
        if first_row < cursor.position:
            raise Damaged("It is damaged: its offsets point backward.")
        cursor.position = first_row
        yield name, columns, cursor.take(rows * sum(size for _, size in columns))


def _column(cursor: Cursor) -> tuple[int, ...]:
    _name = _wide(cursor)
    return cursor.numbers("BI")


def _wide(cursor: Cursor) -> str:
    return str(cursor.take(2 * cursor.count()), "utf-16-be", "replace").rstrip("\0")


def _text(parameters: _Parameters, name: str) -> str:
    value, mime = parameters.get(f"affymetrix-{name}", (b"", ""))
    encoding = "latin-1" if mime == "text/ascii" else "utf-16-be"
    return value.decode(encoding, "replace").partition("\0")[0].strip()


def _integer(parameters: _Parameters, name: str) -> int:
    value, mime = parameters.get(f"affymetrix-{name}", (b"", ""))
    if "integer" not in mime:
        raise Damaged(f"It is damaged: its header lacks affymetrix-{name}.")
    return int.from_bytes(value[:4], "big")


# By a file's first bytes: the parsers of its header and of all of it.
VERSIONS = {
    _TEXT_MAGIC: (_text_header, _text_scan),
    _BINARY_MAGIC: (_binary_header, _binary_scan),
    _CONSOLE_MAGIC: (_console_header, _console_scan),
}
