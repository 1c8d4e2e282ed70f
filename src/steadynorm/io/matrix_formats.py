"""The normalized matrix in other programs' formats. Each is written a block at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from steadynorm.core.errors import InputError, import_extra
from steadynorm.core.matrix import Matrix
from steadynorm.core.study import Columns
from steadynorm.io.tsv_writer import neutralize


@dataclass(frozen=True)
class _Table:
    ids: Sequence[str]
    samples: Sequence[str]
    matrix: Matrix
    sheet: Columns
    annotation: Columns

    def blocks(self) -> Iterator[tuple[slice, pl.DataFrame]]:
        for span, values in self.matrix.over_genes(lambda span, values: (span, values)):
            yield span, pl.DataFrame(values, orient="row", nan_to_null=True)


def write_matrix(
    folder: Path,
    format: str,
    ids: Sequence[str],
    samples: Sequence[str],
    matrix: Matrix,
    *,
    sheet: Columns | None = None,
    annotation: Columns | None = None,
) -> Path:
    """Write `normalized.<format>`. GCT takes symbols from `annotation`; h5ad takes both tables."""
    check_format(format)
    path = folder / f"normalized.{format.lower()}"
    _WRITERS[format.lower()](
        path, _Table(list(ids), samples, matrix, sheet or {}, annotation or {})
    )
    return path


def check_format(format: str) -> None:
    """Refuse a format that cannot be written, before the work is done."""
    if format.lower() not in _WRITERS:
        raise InputError(f"There is no format {format!r}.", f"Choose from: {', '.join(_WRITERS)}.")
    if format.lower() == "h5ad":
        import_extra("anndata", "anndata", "Writing h5ad")


def _write_parquet(path: Path, table: _Table) -> None:
    names = ["id_" if "id" in table.samples else "id", *table.samples]
    with TemporaryDirectory(dir=path.parent) as spool, path.open("wb") as file:
        parts = []
        for span, block in table.blocks():
            block.insert_column(0, pl.Series("id", table.ids[span], pl.String)).columns = names
            parts.append(Path(spool, str(span.start)))
            parts[-1].write_bytes(block.write_ipc(None).getbuffer())
        try:
            pl.scan_ipc(parts, glob=False).sink_parquet(file)
        except pl.exceptions.PolarsError as error:  # how polars reports a full disk
            raise OSError(str(error)) from error


def _write_gct(path: Path, table: _Table) -> None:
    def text(name: str, cells: Sequence[str | None]) -> pl.Series:
        """GCT has no quoting, so a cell cannot hold a tab or a line end."""
        series = pl.Series(name, cells, pl.String).fill_null("na")
        return neutralize(series.str.replace_all(r"[\t\r\n]", " "))

    names = text("names", ["NAME", "Description", *table.samples])
    symbols = table.annotation.get("symbol", [None] * len(table.ids))
    front = pl.DataFrame([text("id", table.ids), text("symbol", symbols)])
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f"#1.2\n{len(table.ids)}\t{len(table.samples)}\n" + "\t".join(names) + "\n")
        for span, block in table.blocks():
            rows = front[span].hstack(block)
            file.write(
                rows.write_csv(
                    include_header=False, separator="\t", float_precision=6, quote_style="never"
                )
            )


def _write_h5ad(path: Path, table: _Table) -> None:
    io, h5py, pandas = (
        import_extra(name, "anndata", "Writing h5ad") for name in ("anndata.io", "h5py", "pandas")
    )

    def frame(index: Sequence[str], columns: Columns) -> object:
        # A slash would start a group in HDF5. Categories are how AnnData stores text with gaps.
        named = {
            name.replace("/", "_"): pandas.Categorical(pandas.Series(list(cells), dtype=object))
            for name, cells in columns.items()
            if any(cells) and name != "_index"
        }
        return pandas.DataFrame(named, index=pandas.Index(list(index), dtype=object))

    with h5py.File(path, "w") as file:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        io.write_elem(file, "obs", frame(table.samples, table.sheet))
        io.write_elem(file, "var", frame(table.ids, table.annotation))
        matrix = file.create_dataset("X", (len(table.samples), len(table.ids)), dtype="f8")
        matrix.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        for span, values in table.matrix.over_arrays(lambda span, values: (span, values)):
            matrix[span] = values.T


_WRITERS: dict[str, Callable[[Path, _Table], None]] = {
    "parquet": _write_parquet,
    "gct": _write_gct,
    "h5ad": _write_h5ad,
}
