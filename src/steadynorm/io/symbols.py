"""Gene symbols among annotation columns."""

import re

from steadynorm.core.study import Columns
from steadynorm.io.names import SYMBOL_COLUMNS, find_column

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
    return re.sub(r"\s*///\s*", " /// ", cell) if "///" in cell else cell


def _assigned(cell: str | None) -> str | None:
    """Affymetrix's gene arrays list `accession // symbol // title ...` for each transcript."""
    fields = (transcript.split("//") for transcript in (cell or "").split("///"))
    symbols = (parts[1].strip() for parts in fields if len(parts) > 1)
    return " /// ".join(dict.fromkeys(name for name in symbols if name != "---")) or None
