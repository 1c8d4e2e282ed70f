"""What is known of each id: its symbol, and for a probe its gene."""

import re
from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Columns
from steadynorm.io.gene_ids import SEVERAL, bare_id, respelling_notes, respellings
from steadynorm.io.geo_records import is_soft, platform_grids
from steadynorm.io.records import named_columns, record_grid
from steadynorm.io.sheet import frame_columns
from steadynorm.io.spelling import SYMBOL_COLUMNS, find_column, names_ids
from steadynorm.io.tabular.grid import Cells
from steadynorm.io.tabular.grid_study import take
from steadynorm.io.tabular.source import open_source


def read_annotation(table: Any, *id_kinds: Sequence[str]) -> tuple[Columns, str]:
    """The table's columns in the order of the ids, and a note.

    `id_kinds` are the rows' ids and then any other names they have, such as their genes'.
    """
    known = {name for ids in id_kinds for name in ids}
    tables, file, notes = _tables(table, known)
    columns, key, ids = max(
        ((columns, _key_column(columns, set(ids)), ids) for columns in tables for ids in id_kinds),
        key=lambda found: len(set(found[0][found[1]]).intersection(found[2])),
    )
    rows: dict[str | None, list[int]] = {}
    for at, name in enumerate(columns[key]):
        rows.setdefault(name, []).append(at)
    found = sum(name in rows for name in ids)
    facts = gene_columns({name: cells for name, cells in columns.items() if name != key})
    if not found or not facts:
        raise InputError(
            f"No column has the data's ids, such as {listing(ids[:3])}."
            if not found
            else "It has ids, and nothing about them.",
            "Give a table with a column of those ids and a column of gene symbols.",
            file,
        )
    merged = {
        name: [_merged(cells, rows.get(row, ())) for row in ids] for name, cells in facts.items()
    }
    return merged, " ".join([f"The annotation covers {found:,} of the {len(ids):,} ids.", *notes])


def _merged(cells: Sequence[str | None], rows: Sequence[int]) -> str | None:
    """Several rows for one id give several symbols, written as GEO writes them."""
    return SEVERAL.join(dict.fromkeys(filter(None, (cells[at] for at in rows)))) or None


def read_probe_map(table: Any, probes: Sequence[str]) -> Cells:
    """Each probe's gene, None where it has none."""
    (columns, *_), file, _ = _tables(table, set(probes))
    key = _key_column(columns, set(probes))
    others = [name for name in columns if name != key]
    at = find_column(others, "gene", "gene id", "probeset", "probeset id", *SYMBOL_COLUMNS)
    headerless = list(columns)[:2] == ["column 1", "column 2"]  # as tximport's tx2gene often is
    if at is None and len(others) != 1 and not headerless:
        raise InputError(
            f"No column is named 'gene'. The columns are {listing(columns)}.",
            "Give a table with the columns probe and gene.",
            file,
        )
    genes = with_symbol({"symbol": columns[others[at or 0]]})["symbol"]
    row_of: dict[str | None, int] = {}
    for row, (probe, gene) in enumerate(zip(columns[key], genes, strict=True)):
        if probe and gene and (earlier := genes[row_of.setdefault(probe, row)]) != gene:
            raise InputError(
                f"The probe {probe!r} is given to both {earlier!r} and {gene!r}.",
                "Give each probe one gene, or leave it out.",
                file,
            )
    mapped = take({"gene": genes}, [row_of.get(probe) for probe in probes])["gene"]
    if not any(mapped):
        raise InputError(
            f"It gives no gene for the data's ids, such as {listing(probes[:3])}.",
            "Give a table with the columns probe and gene, whose probes are those ids.",
            file,
        )
    return mapped


def _tables(table: Any, ids: Collection[str]) -> tuple[list[Columns], Path | None, list[str]]:
    """The tables, with ids respelled as `ids` has them; the file; and notes."""
    file = Path(table) if isinstance(table, str | PathLike) else None
    tables: list[Columns]
    if file is None:
        tables = [frame_columns(table)]
    elif is_soft(source := open_source(file)):
        tables = [named_columns(grid) for grid in platform_grids(source)]
    else:
        bare = set(map(bare_id, ids))
        tables = [named_columns(record_grid(source, lambda cell: bare_id(cell) in bare))]
    if not any(tables):
        raise InputError("It holds no table of ids.", "Give a table, or a GEO platform file.", file)
    tables = [columns for columns in tables if columns]
    if any(len(set(cells).intersection(ids)) == len(ids) for t in tables for cells in t.values()):
        return tables, file, []
    keys = set(map(bare_id, ids))
    changed: dict[str, str] = {}
    for at, columns in enumerate(tables):
        key = max(columns, key=lambda n: sum(bare_id(c or "") in keys for c in columns[n][:2000]))
        changed |= (ours := respellings(columns[key], ids))
        tables[at] = {**columns, key: [ours.get(cell or "", cell) for cell in columns[key]]}
    return tables, file, respelling_notes(changed, "the annotation")


def _key_column(columns: Columns, ids: set[str]) -> str:
    return max(columns, key=lambda name: (len(ids.intersection(columns[name])), names_ids(name)))


_TITLES = ("gene title", "definition", "description", "gene name")
_ENTREZ = ("entrez gene id", "entrez gene", "entrez id", "gene id")
_FEW_COLUMNS = 8


def with_symbol(columns: Columns) -> Columns:
    """The column of gene symbols, if there is one, comes first and is named `symbol`."""
    names = list(columns)
    if (at := find_column(names, *SYMBOL_COLUMNS)) is not None:
        symbols = [_spaced(cell) for cell in columns[names[at]]]
    elif (at := find_column(names, "gene_assignment")) is not None:
        symbols = [_assigned(cell) for cell in columns[names[at]]]
    else:
        return columns
    return {"symbol": symbols} | {name: columns[name] for name in names if name != names[at]}


def gene_columns(columns: Columns) -> Columns:
    """Of a platform's many columns, the symbol, the title and the Entrez id."""
    columns = with_symbol({name: cells for name, cells in columns.items() if any(cells)})
    names = list(columns)
    if len(names) <= _FEW_COLUMNS or "symbol" not in columns:
        return columns
    places = (0, find_column(names, *_TITLES), find_column(names, *_ENTREZ))
    return {names[at]: columns[names[at]] for at in places if at is not None}


def _spaced(cell: str | None) -> str | None:
    if cell is None or cell == "---":  # Affymetrix's blank
        return None
    return re.sub(r"\s*///\s*", SEVERAL, cell) if "///" in cell else cell


def _assigned(cell: str | None) -> str | None:
    """Affymetrix's gene arrays list `accession // symbol // title ...` for each transcript."""
    fields = (transcript.split("//") for transcript in (cell or "").split("///"))
    symbols = (parts[1].strip() for parts in fields if len(parts) > 1)
    return SEVERAL.join(dict.fromkeys(name for name in symbols if name != "---")) or None
