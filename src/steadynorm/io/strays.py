"""Signs that a table is not what it seems: ids turned into dates, and columns that are no array."""

import numpy as np
import polars as pl

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import TableStudy
from steadynorm.io.spelling import repeats

_MONTH = "(jan|feb|mar|mär|mrz|apr|may|mai|jun|jul|aug|sep|sept|oct|okt|nov|dec|dez)"
_DATES = (
    rf"[0-9][0-9]?[-. ]+{_MONTH}([-. ][0-9]+)?",
    rf"{_MONTH}[- ][0-9][0-9]",
    r"[0-9]{4}-[0-9][0-9]-[0-9][0-9].*",
    r"[0-9][0-9]?/[0-9][0-9]?/[0-9]{2,4}",
)
_ROWS_COMPARED = 400
_RELATED, _UNRELATED = 0.6, 0.25  # rank correlations
_OTHER_SIZE = 3  # a ratio of medians


def id_notes(study: TableStudy) -> list[str]:
    ids, notes = pl.Series(study.ids, dtype=pl.String), []
    if len(dates := ids.filter(ids.str.contains(f"(?i)^({'|'.join(_DATES)})$"))):
        notes.append(
            f"{len(dates):,} ids look like gene symbols that a spreadsheet turned into dates, as "
            f"it does MARCH1 and SEPT2: {listing(dates.unique(maintain_order=True))}."
        )
    if study.genes is None and ids.n_unique() < len(ids):
        repeated = repeats(study.ids)
        notes.append(
            f"{len(repeated):,} ids are repeated, on more than one row: {listing(repeated)}. "
            "Each stays a row of its own."
        )
    return notes


def refuse_stray_column(study: TableStudy) -> None:
    """Refuse whole numbers in a first or last column, unlike the arrays in size and order."""
    values = study.values[:: max(1, len(study.ids) // _ROWS_COMPARED)]
    if values.shape[1] < 4:
        return
    inner = sorted({round(at) for at in np.linspace(1, values.shape[1] - 2, 8).tolist()})
    values = values[:, [0, -1, *inner]]
    values = values[np.isfinite(values).all(axis=1)]
    whole = (values[:, :2] == np.rint(values[:, :2])).all(axis=0)
    if len(values) < 100 or not whole.any():
        return
    ranks = np.array([pl.Series(column).rank().to_numpy() for column in values.T])
    with np.errstate(all="ignore"):
        agreement = np.corrcoef(ranks)[:, 2:]
    if not np.median(agreement[2:][np.triu_indices(len(inner), 1)]) > _RELATED:
        return
    sizes = np.median(np.abs(values), axis=0) + 1
    apart = (sizes[:2] > _OTHER_SIZE * sizes[2:].max()) | (
        _OTHER_SIZE * sizes[:2] < sizes[2:].min()
    )
    for edge in np.flatnonzero(whole & apart & (agreement[:2].max(axis=1) < _UNRELATED)).tolist():
        name = study.samples[-edge]
        raise InputError(
            f"The column {name!r} holds whole numbers that bear no relation to the other arrays, "
            "so it seems to describe the genes.",
            f"Leave it out with --exclude {name!r}, or list it in a sheet if it is an array.",
            study.sources[0],
        )
