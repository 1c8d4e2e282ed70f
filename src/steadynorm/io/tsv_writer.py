"""Tab-separated tables that are safe to open in a spreadsheet. A gap is an empty cell."""

from collections.abc import Callable, Iterable, Sequence
from io import BytesIO
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Floats

Cells = Callable[[Floats], pl.Series]  # how a run of values is shown

_FORMULA = r"^\s*[=+\-@]"
_INERT = r"^([+\-]+|[+\-]\d+(\.\d+)?)$"  # a plain number, or signs that stand for "none"
_CELLS_AT_ONCE = 500_000


def fixed_decimals(values: Floats) -> pl.Series:
    return pl.Series(values, nan_to_null=True).cast(pl.Decimal(38, 6))


def significant_digits(values: Floats) -> pl.Series:
    return pl.Series(values, nan_to_null=True).cast(pl.Float32)


def letters(alphabet: str, values: Floats) -> pl.Series:
    """Codes 0, 1, ... as the letters of `alphabet`."""
    return pl.Series(list(alphabet)).gather(pl.Series(values, nan_to_null=True).cast(pl.UInt32))


def neutralize(texts: pl.Series) -> pl.Series:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    runs = texts.str.contains(_FORMULA) & ~texts.str.contains(_INERT)
    return ("'" + texts).zip_with(runs, texts).alias(texts.name) if runs.any() else texts


def write_table(path: Path, frame: pl.DataFrame) -> None:
    write_parts(path, [frame])


def write_parts(path: Path, frames: Iterable[pl.DataFrame]) -> None:
    """One table, from frames that have the same columns."""
    with path.open("wb") as file:
        for at, frame in enumerate(frames):
            if not at:
                file.write(_header(frame.columns))
            shown = pl.DataFrame([_shown(column) for column in frame])
            file.writelines(map(_text, shown.iter_slices(_CELLS_AT_ONCE // shown.width + 1)))


def write_matrix_table(
    path: Path,
    ids: Sequence[str],
    samples: Sequence[str],
    matrix: Matrix,
    cells: Cells = fixed_decimals,
) -> None:
    """Stream a matrix to a file, one block of rows at a time."""

    def lines(span: slice, values: Floats) -> tuple[slice, list[bytes]]:
        # As one long column, which costs the same for any number of arrays.
        text = _text(cells(values.ravel()).to_frame(), line_end="\t")
        tabs = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\t"))
        ends = tabs[values.shape[1] - 1 :: values.shape[1]].tolist()
        return span, [text[a + 1 : b] for a, b in zip([-1, *ends], ends, strict=False)]

    starts = _line_starts(ids)
    with path.open("wb") as file:
        file.write(_header(["id", *samples]))
        for span, rows in matrix.over_genes(lines):
            file.write(b"".join(chain.from_iterable(zip(starts[span], rows, strict=True))))
        file.write(b"\n")


def _line_starts(ids: Sequence[str]) -> list[bytes]:
    """What stands between one row's values and the next: a line break, the id and a tab."""
    names = neutralize(pl.Series(list(ids), dtype=pl.String))
    special = names.str.contains('[\t\r\n"]')
    if special.any():
        names = ('"' + names.str.replace_all('"', '""') + '"').zip_with(special, names)
    starts: list[bytes] = ("\n" + names + "\t").cast(pl.Binary).to_list()
    starts[0] = starts[0][1:]
    return starts


def _shown(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return neutralize(column.cast(pl.String).replace("", None))
    return column


def _header(names: Iterable[str]) -> bytes:
    return _text(neutralize(pl.Series(list(names))).to_frame(), line_end="\t")[:-1] + b"\n"


def _text(frame: pl.DataFrame, line_end: str = "\n") -> bytes:
    # Through memory, so that a full disk is Python's OSError and not a message from polars.
    buffer = BytesIO()
    frame.write_csv(buffer, include_header=False, separator="\t", line_terminator=line_end)
    return buffer.getvalue()
