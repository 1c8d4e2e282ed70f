"""Sample sheets: tables, SDRF and CLS files, and data frames."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Columns
from steadynorm.io.geo_records import (
    Fields,
    add_title_groups,
    entities,
    is_series_matrix,
    is_soft,
    naming_descriptions,
    sample_columns,
    series_samples,
)
from steadynorm.io.records import named_columns, record_grid
from steadynorm.io.spelling import column_key, find_column, name_test, repeats
from steadynorm.io.stored_file import StoredFile
from steadynorm.io.tabular.grid import Cells, Grid, tidy
from steadynorm.io.tabular.header import Known
from steadynorm.io.tabular.source import Source, unpack


@dataclass(frozen=True)
class Sheet:
    columns: Columns
    file: Path | None = None
    positional: bool = False  # CLS has no ids, only the order of the table's columns
    notes: Sequence[str] = ()

    def name_test(self) -> Known:
        """Whether a name could be one of the sheet's samples."""
        ids = [cells for cells in self.columns.values() if 3 * len(set(cells)) > len(cells)]
        return name_test(cell for cells in ids if not self.positional for cell in cells if cell)


SheetFor = Callable[[Sequence[str]], Sheet]


def open_sheet(samples: Any) -> SheetFor:
    """Read a path, a frame or a mapping of columns, once.

    The answer takes the sample names known so far, which tell the header from the first row and
    choose among worksheets.
    """
    if not isinstance(samples, str | PathLike):
        sheet = Sheet(frame_columns(samples))
        return lambda _: sheet
    path = Path(samples)
    return partial(_parse, path, unpack(path, StoredFile(path).content()))


def _parse(path: Path, sources: Sequence[Source], known: Sequence[str]) -> Sheet:
    is_known, source = name_test(known), sources[0]
    if len(sources) > 1:  # the sheet may lie beside the data, in the same workbook
        source = max(sources, key=lambda source: _fitness(source, is_known))
    if is_cls(source):
        return Sheet(read_cls(source), path, positional=True)
    if is_series_matrix(source) or is_soft(source):
        return _geo_sheet(source)
    grid = record_grid(source, is_known)
    if is_sdrf(grid.names):
        return Sheet(sdrf_columns(grid), path, notes=source.notes)
    notes = list(source.notes)
    if twice := repeats(filter(None, grid.names)):
        notes.append(
            f"The sheet repeats the columns {listing(twice)}; "
            "the name stands for the first of each."
        )
    return Sheet(named_columns(grid), path, notes=notes)


def _geo_sheet(source: Source) -> Sheet:
    """A series' own file describes its raw or supplementary files too."""
    if is_soft(source):
        samples: Sequence[Fields] = [e.fields for e in entities(source) if e.kind == "sample"]
    else:
        samples = series_samples(source)
    columns = sample_columns(samples) | naming_descriptions(samples)
    return Sheet(columns, source.path, notes=add_title_groups(columns))


def _fitness(source: Source, is_known: Known) -> tuple[int, bool]:
    """The rows of a worksheet that name a sample; failing that, whether it is a short table."""
    lines = source.data[: 2**20].decode(errors="ignore").splitlines()
    named = sum(any(map(is_known, line.split("\t")[:20])) for line in lines[:500])
    return named, len(lines) > 2 and "\t" in lines[0] and b"sample" in source.start[:200].lower()


def frame_columns(frame: Any) -> dict[str, Cells]:
    """A pandas or polars frame, or a mapping, as columns of text."""
    if isinstance(frame, Mapping):
        columns = dict(frame)
    elif hasattr(frame, "reset_index"):
        columns = {name: cells.astype(object).where(cells.notna()) for name, cells in frame.items()}
        if type(frame.index).__name__ != "RangeIndex":
            columns = {frame.index.name or "index": frame.index} | columns
    elif hasattr(frame, "get_columns"):
        columns = frame.to_dict()
    else:
        raise InputError(
            f"A {type(frame).__name__} cannot be read as a table.",
            "Give a path, a pandas or polars frame, or a dict of columns.",
        )
    texts = {tidy(str(name)): [_as_text(cell) for cell in cells] for name, cells in columns.items()}
    if len({len(cells) for cells in texts.values()}) > 1:
        raise InputError("The columns differ in length.", "Give each one entry per sample.")
    return texts


def _as_text(cell: object) -> str | None:
    if isinstance(cell, float):
        return None if cell != cell else str(cell).removesuffix(".0")
    return None if cell is None else tidy(str(cell)) or None


_CLS_START = re.compile(rb'\s*(\d{1,9}[ \t,;]+\d{1,9}[ \t,;]+1[ \t,;]*\n\s*"?#|#numeric\s)')


def is_cls(source: Source) -> bool:
    return _CLS_START.match(source.start) is not None


def read_cls(source: Source) -> dict[str, Cells]:
    """GSEA's CLS gives one class, or one number, for each column of a table."""
    lines = [re.findall(r'[^\s,;"]+', line) for line in source.data.decode().split("\n")]
    first, *rest = [words for words in lines if words]
    if first == ["#numeric"]:
        return _profiles(rest)
    names = " ".join(rest[0]).removeprefix("#").split()
    labels = [word for words in rest[1:] for word in words]
    found = list(dict.fromkeys(labels))
    numbered = set(found) <= {str(n) for n in range(len(names))}
    if (len(labels), len(names)) != (int(first[0]), int(first[1])) or not (
        numbered or set(found) <= set(names) or len(found) == len(names)
    ):
        raise InputError(
            f"The CLS file announces {first[0]} samples in {first[1]} classes, but names "
            f"{len(names)} classes and has {len(labels)} labels of {len(found)} kinds.",
            "Correct its first line, or its labels.",
            source.path,
        )
    if set(found) <= set(names):
        return {"class": list(labels)}
    if numbered and len(found) == len(names) and found != sorted(found, key=int):
        raise InputError(
            f"The labels start with {found[0]}, which is {names[0]!r} by order of appearance but "
            f"could be {names[int(found[0])]!r} by number; programs differ on this.",
            "Write the class names themselves on the third line.",
            source.path,
        )
    meaning = {label: names[int(label) if numbered else at] for at, label in enumerate(found)}
    return {"class": [meaning[label] for label in labels]}


def _profiles(lines: list[list[str]]) -> dict[str, Cells]:
    columns: dict[str, Cells] = {}
    cells: Cells = []
    for words in lines:
        if words[0].startswith("#"):
            cells = columns.setdefault(" ".join(words).removeprefix("#").strip(), [])
        else:
            cells += words
    return columns


_BRACKETED = re.compile(r"(.*?)\s*\[\s*(.*?)\s*\]")
_PLUMBING = ("protocolref", "termsourceref", "termaccessionnumber")


def is_sdrf(names: Sequence[str]) -> bool:
    """MAGE-TAB's SDRF is the sample sheet of ArrayExpress."""
    kinds = {column_key(found[1]) for found in map(_BRACKETED.fullmatch, names) if found}
    return find_column(names, "Source Name") is not None and bool(
        kinds & {"characteristics", "factorvalue"}
    )


def sdrf_columns(grid: Grid) -> dict[str, Cells]:
    """`Factor Value [dose]` becomes `dose`, as does a characteristic that is not also a factor."""
    kept = [
        at
        for at, name in enumerate(grid.names)
        if name and not column_key(name).endswith(_PLUMBING)
    ]
    texts = grid.text(kept)
    rows = list(dict.fromkeys(row for row in zip(*texts, strict=True) if any(row)))
    parts = [_BRACKETED.fullmatch(grid.names[at]) for at in kept]
    factors = {column_key(p[2]) for p in parts if p and column_key(p[1]) == "factorvalue"}
    columns: dict[str, Cells] = {}
    for place, (at, part) in enumerate(zip(kept, parts, strict=True)):
        name, kind = grid.names[at], column_key(part[1]) if part else ""
        if part and (
            kind == "factorvalue"
            or (kind == "characteristics" and column_key(part[2]) not in factors)
        ):
            name = part[2]
        columns[f"{name} {at + 1}" if name in columns else name] = [row[place] for row in rows]
    return columns
