"""Lists of genes: plain ids, such as the controls, and gene sets in GMT format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from os import PathLike
from pathlib import Path

from steadynorm.core.errors import InputError
from steadynorm.io.records import named_columns
from steadynorm.io.spelling import column_key, names_ids
from steadynorm.io.tabular.grid import parquet_grid, tidy
from steadynorm.io.tabular.rows import Row, find_separator, split_rows
from steadynorm.io.tabular.source import PARQUET_MAGIC, open_source

_HEADINGS = {"control", "controls", "controlid", "controlgenes", "housekeeping", "spikes", "x"}


def read_ids(path: str | PathLike[str]) -> list[str]:
    """Ids one to a line, all on one line, or in a table's id column. A header is optional."""
    source = open_source(Path(path))
    if source.data.startswith(PARQUET_MAGIC):
        columns = named_columns(parquet_grid(source))
        cells = zip(*columns.values(), strict=True)
        rows = [list(columns), *([cell or "" for cell in row] for row in cells)]
    else:
        separator = find_separator(source.data, source.path, spaces=False)
        rows = [[tidy(cell) for cell in row] for _, row in split_rows(source.data, separator)]
        if sum(len(row) > 1 for row in rows) * 2 < sum(map(any, rows)):  # a title has the comma
            rows = [[tidy(cell) for cell in row] for _, row in split_rows(source.data, "\t")]
    if len(rows) > 2 and " " in "".join(rows[0]) and not any(rows[1]):  # a title
        rows = rows[2:]
    ids = _ids([row for row in rows if any(row) and not row[0].startswith(("#", "```"))])
    if not ids:
        raise InputError("The list holds no ids.", "Write one id on each line.", path)
    return list(dict.fromkeys(ids))


def _ids(rows: list[Row]) -> list[str]:
    for at, row in enumerate(rows[:10]):
        headed = [
            n for n, cell in enumerate(row) if names_ids(cell) or column_key(cell) in _HEADINGS
        ]
        if headed:
            column = min(headed, key=lambda n: not column_key(row[n]).endswith("id"))
            return _column(rows[at + 1 :], column)
    if len(rows) == 1:
        return [cell for cell in rows[0] if cell]
    return _column(rows, next((n for n, cell in enumerate(rows[-1]) if cell), 0)) if rows else []


def _column(rows: list[Row], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row) and row[column]]


@dataclass(frozen=True)
class GeneSet:
    name: str
    description: str
    genes: Sequence[str]


def _rows_in_pieces(data: bytes, separator: str) -> Iterator[tuple[int, Sequence[str]]]:
    """All cells of a large collection at once would take twenty times its size."""
    stream, before = BytesIO(data), 0
    while lines := stream.readlines(1 << 20):
        for line, row in split_rows(b"".join(lines), separator):
            yield before + line, row
        before += len(lines)


def read_gmt(path: str | PathLike[str]) -> list[GeneSet]:
    data = open_source(Path(path)).data
    # A GMT has tabs, unless a spreadsheet saved it again. Its rows are ragged, so count them all.
    separator = "\t" if b"\t" in data else max(",;", key=lambda mark: data.count(mark.encode()))
    sets: dict[str, GeneSet] = {}
    tidied = cache(tidy)  # so that a gene in thousands of sets is one string
    for line, row in _rows_in_pieces(data, separator):
        name, description, *genes = [*map(tidied, row), "", ""]
        genes = list(dict.fromkeys(filter(None, genes)))
        if not genes or name.startswith("#"):
            continue
        if not name:
            raise InputError(
                "A gene set has no name.", "Start the line with one.", path, f"line {line}"
            )
        found = GeneSet(name, description, genes)
        if sets.setdefault(name, found) != found:
            raise InputError(
                f"Two different gene sets are named {name!r}.", "Rename one.", path, f"line {line}"
            )
    if not sets:
        raise InputError(
            "It holds no gene sets.",
            "Each line needs a name, a description and the genes, separated by tabs.",
            path,
        )
    return list(sets.values())
