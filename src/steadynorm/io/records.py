"""Tables of text, such as sample sheets, annotations and probe maps."""

from functools import partial
from pathlib import Path

import polars as pl

from steadynorm.io.tabular.grid import Cells, Grid, parquet_grid
from steadynorm.io.tabular.header import Known, record_header
from steadynorm.io.tabular.source import HDF5_MAGIC, PARQUET_MAGIC, Source, open_source, text_source
from steadynorm.io.tabular.text_grid import TextGrid


def read_records(path: Path) -> pl.DataFrame:
    """Any delimited, xlsx or Parquet table, as columns of literal text."""
    columns = named_columns(record_grid(open_source(path), lambda _: False))
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))


def record_grid(source: Source, known: Known) -> Grid:
    """`known` recognises ids, and so tells the header from the rows below it."""
    if source.data.startswith(PARQUET_MAGIC):
        return parquet_grid(source)
    binary = source.data.startswith(HDF5_MAGIC)
    data = text_source(source.path, source.data).data if binary else source.data
    return TextGrid(data, source.path, partial(record_header, known=known))


def named_columns(grid: Grid) -> dict[str, Cells]:
    """Every column under a name of its own, without the blank rows."""
    texts = grid.text(range(len(grid.names)))
    filled = [at for at, row in enumerate(zip(*texts, strict=True)) if any(row)]
    columns: dict[str, Cells] = {}
    for place, (name, cells) in enumerate(zip(grid.names, texts, strict=True), 1):
        if name or any(cells):
            unique = name if name and name not in columns else f"{name or 'column'} {place}"
            columns[unique] = [cells[at] for at in filled]
    return columns
