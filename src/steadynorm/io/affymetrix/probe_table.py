"""A layout as a table of probes: probeset, pm_x, pm_y, and perhaps mm_x, mm_y, from 0."""

from pathlib import Path

import numpy as np
import polars as pl

from steadynorm.core.errors import InputError
from steadynorm.core.types import Ints
from steadynorm.io.affymetrix.fields import MAX_SIDE
from steadynorm.io.affymetrix.layout_file import LayoutFile, from_probes
from steadynorm.io.records import read_records
from steadynorm.io.spelling import MISSING_WORDS, find_column

_REMEDY = "Each probe needs its probeset, and whole-number positions counted from 0."


def read_layout(path: Path) -> LayoutFile:
    table = read_records(path)
    names, pm_x, pm_y, mm_x, mm_y = (
        None if (place := find_column(table.columns, *titles)) is None else table[:, place]
        for titles in (("probeset", "probeset_id"), ("pm_x",), ("pm_y",), ("mm_x",), ("mm_y",))
    )
    if names is None or pm_x is None or pm_y is None or (mm_x is None) != (mm_y is None):
        raise InputError(
            "It is not a chip layout.",
            "Give a CDF, a PGF, a Bioconductor cdf package (.tar.gz), or a table with the columns "
            "probeset, pm_x and pm_y, and perhaps mm_x and mm_y.",
            path,
        )
    pm = _positions(pm_x, path), _positions(pm_y, path)
    mm = (np.full(len(names), -1),) * 2
    if mm_x is not None and mm_y is not None:
        mm = _positions(mm_x, path), _positions(mm_y, path)
    lacking = names.is_null().to_numpy() | (np.minimum(*pm) < 0) | ((mm[0] < 0) != (mm[1] < 0))
    if lacking.any():
        raise InputError("A field is empty.", _REMEDY, path, f"probe {lacking.argmax() + 1}")

    distinct = names.unique().sort()
    return from_probes(
        distinct.to_list(),
        distinct.search_sorted(names).to_numpy(),
        pm[1] * MAX_SIDE + pm[0],
        np.where(mm[0] < 0, -1, mm[1] * MAX_SIDE + mm[0]),
        columns=MAX_SIDE,
        rows=0,
    )


def _positions(texts: pl.Series, path: Path) -> Ints:
    """Whole numbers, with -1 for a gap."""
    gaps = texts.str.to_lowercase().is_in(list(MISSING_WORDS)).fill_null(True).to_numpy()
    numbers = texts.str.replace(r",0{1,2}$", "").cast(pl.Float64, strict=False).to_numpy()
    positions = np.where(gaps, -1, numbers)
    valid = (positions >= 0) & (positions < MAX_SIDE) & (positions == np.floor(positions))
    if (bad := ~gaps & ~valid).any():
        row = int(bad.argmax())
        cause = f"{texts[row][:80]!r} in the column {texts.name} is not a position."
        raise InputError(cause, _REMEDY, path, f"probe {row + 1}")
    return positions.astype(np.intp)
