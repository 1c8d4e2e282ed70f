"""CDF layouts: text, and binary (XDA) in versions 1 to 4."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from steadynorm.core.types import Ints
from steadynorm.io.affymetrix.fields import (
    Cursor,
    cell_indices,
    check_sides,
    count_field,
    field,
    tab_columns,
)
from steadynorm.io.affymetrix.layout_file import LayoutFile, complements, from_probes, paired
from steadynorm.io.stored_file import CutShort, Damaged

TEXT_MAGIC = (b"[CDF]", b"\xef\xbb\xbf[CDF]")
_TEXT_EXPRESSION = 3
_UNIT_TITLE = re.compile(rb"Unit\d+(_Block\d+)?\]")
_TYPES = {"X": pl.String, "Y": pl.Int32, "ATOM": pl.Int32, "PBASE": pl.String, "TBASE": pl.String}


def read_text(data: bytes) -> LayoutFile:
    sections = data.split(b"\n[")
    chip = next((section for section in sections if section.startswith(b"Chip]")), b"")
    columns, rows = count_field(chip, "Cols"), count_field(chip, "Rows")
    check_sides(columns, rows)

    names, counts, tables, headers = [], [], [], set()
    for block in _expression_blocks(sections, count_field(chip, "NumberOfUnits")):
        fields, _, rest = block.partition(b"CellHeader=")
        header, _, lines = rest.rstrip(b"\r\n").partition(b"\n")
        name, count = field(fields, "Name") or "", count_field(fields, "NumCells")
        if count != lines.count(b"\n") + bool(lines):
            raise CutShort(f"It is cut short or damaged in the probe set {name[:80]!r}.")
        if count:
            names.append(name)
            counts.append(count)
            tables.append(lines)
            headers.add(header.strip())
    if len(headers) != 1:
        raise Damaged("It holds no expression probe sets, or their columns differ.")

    titles = headers.pop().decode("latin-1").split("\t")
    if titles[0] != "X" or not set(_TYPES) <= set(titles):
        raise Damaged(f"Its cells lack one of the columns {', '.join(_TYPES)}.")
    table = tab_columns(
        b"\n".join(tables), {title: (titles.index(title), kind) for title, kind in _TYPES.items()}
    )
    x = table["X"].str.extract(r"^Cell\d+= *(\d+)$").cast(pl.Int32, strict=False).fill_null(-1)
    probes = paired(
        np.repeat(np.arange(len(names)), counts),
        table["ATOM"].to_numpy(),
        cell_indices(x.to_numpy(), table["Y"].to_numpy(), columns, rows),
        complements(_codes(table["PBASE"]), _codes(table["TBASE"])),
    )
    return from_probes(
        names, *probes, columns=columns, rows=rows, chips=[field(chip, "Name") or ""]
    )


def _expression_blocks(sections: list[bytes], units: int) -> Iterator[bytes]:
    kind, blocks = 0, 0
    for section in sections:
        if not (title := _UNIT_TITLE.match(section)):
            continue
        if title[1]:
            blocks -= 1
            if kind == _TEXT_EXPRESSION:
                yield section
        else:
            kind = count_field(section, "UnitType")
            blocks += count_field(section, "NumberBlocks")
            units -= 1
    if units > 0 or blocks > 0:
        raise CutShort("It is cut short: it holds fewer units than it declares.")


def _codes(bases: pl.Series) -> Ints:
    codes = bases.replace_strict({base: ord(base) for base in "acgtACGT"}, default=0)
    return codes.to_numpy()


BINARY_MAGIC = (b"\x43\0\0\0",)
_BINARY_EXPRESSION = 1
_NAME_BYTES = 64
_CELL = [
    ("atom", "<i4"),
    ("x", "<u2"),
    ("y", "<u2"),
    ("_", "V4"),
    ("probe", "u1"),
    ("target", "u1"),
]
_ADDED_BYTES = {1: (0, 0), 2: (4, 4), 3: (6, 4), 4: (6, 4)}  # by version: to a block, to a cell


def read_binary(data: bytes) -> LayoutFile:
    cursor = Cursor(data, "<")
    _magic, version = cursor.numbers("ii")
    if version not in _ADDED_BYTES:
        raise Damaged(f"It is a binary CDF of version {version}; 1 to 4 can be read.")
    block_extra, cell_extra = _ADDED_BYTES[version]
    cell = np.dtype([*_CELL, ("added", f"V{cell_extra}")])
    chips = []
    if version == 4:
        _identifier, _checksum = cursor.string(), cursor.take(32)
        chips = [_name(cursor.string()) for _ in range(*cursor.numbers("B"))]
    columns, rows, units, control_units = cursor.numbers("HHII")
    check_sides(columns, rows)
    _reference_sequence = cursor.string()
    unit_names = cursor.array(f"S{_NAME_BYTES}", units)
    cursor.take(4 * control_units)
    positions = cursor.array("<u4", units)

    names, tables = [], []
    for unit in np.argsort(positions).tolist():
        if positions[unit] < cursor.position:
            raise Damaged("It is damaged: its units overlap.")
        cursor.position = int(positions[unit])
        kind, blocks = cursor.numbers("H5xI9x")
        for _ in range(blocks if kind == _BINARY_EXPRESSION else 0):
            (count,) = cursor.numbers("4xI10x")
            block_name = bytes(cursor.take(_NAME_BYTES + block_extra)[:_NAME_BYTES])
            names.append(_name(unit_names[unit] if blocks == 1 else block_name))
            tables.append(cursor.take(count * cell.itemsize))

    table = np.frombuffer(b"".join(tables), cell)
    counts = np.array([len(part) // cell.itemsize for part in tables], dtype=np.intp)
    probes = paired(
        np.repeat(np.arange(len(names)), counts),
        table["atom"],
        cell_indices(table["x"], table["y"], columns, rows),
        complements(table["probe"], table["target"]),
    )
    return from_probes(names, *probes, columns=columns, rows=rows, chips=chips)


def _name(padded: bytes) -> str:
    return padded.partition(b"\0")[0].decode("latin-1")
