"""A study from a grid's columns, and from a scanner's spots with their flags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, takewhile
from pathlib import Path
from typing import cast

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.mapped import per_column, take_rows
from steadynorm.core.names import listing
from steadynorm.core.study import Columns, TableStudy
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.io.spelling import (
    counts_leftover_reads,
    file_stem,
    names_a_sample_fact,
    names_a_spread,
    names_a_total,
    repeats,
)
from steadynorm.io.tabular.grid import Cells, Grid, shared_cells
from steadynorm.io.tabular.roles import Roles


def grid_study(
    grid: Grid, roles: Roles, format: str, samples: Sequence[str] | None = None
) -> TableStudy:
    """`samples` names the value columns, where the header does not."""
    if not roles.values:
        raise InputError(
            f"No column holds a sample's values. The columns are {listing(grid.names)}.",
            "Give a table with ids in its first column, and a column of numbers for each sample.",
            grid.file,
        )
    # A repeated name marks a column that goes with each sample, such as its detection p-value.
    repeated = set(repeats(grid.names))
    facts = [at for at in roles.facts if grid.names[at] not in repeated and at != roles.id]
    ids_at = [] if roles.id is None else [roles.id]
    written, numbers = grid.read(facts + ids_at, [*roles.values, *roles.detection])
    texts = [shared_cells(column) for column in written]
    values, detection = np.hsplit(numbers, [len(roles.values)])
    names: Cells = [None] * len(values) if roles.id is None else texts.pop()
    notes = list(grid.notes)
    unnamed = [] if all(names) else [at for at, name in enumerate(names) if name is None]
    keep = _data_rows(names, unnamed, values, notes)
    for at in unnamed:
        names[at] = f"row {at + 1}"
    if count := keep[unnamed].sum():
        notes.append(f"Rows without an id ({count:,}) are named by their place, as in 'row 7'.")
    study = TableStudy(
        ids=cast(list[str], names),
        samples=samples or [grid.names[at] for at in roles.values],
        values=values,
        detection=detection if roles.detection else None,
        format=format,
        annotation={
            grid.names[at] or f"column {at + 1}": cells
            for at, cells in zip(facts, texts, strict=True)
            if any(cells)
        },
        notes=notes,
    )
    return keep_rows(study, keep)


def _data_rows(ids: Cells, unnamed: list[int], values: Floats, notes: list[str]) -> Bools:
    """All but the blank rows, the footnotes, and those that sum up others."""
    keep = np.ones(len(ids), dtype=bool)
    keep[unnamed] = ~_are_blank(values, unnamed)
    filled = np.flatnonzero(keep)
    last_blank = int(np.flatnonzero(~keep[: filled.max(initial=0)]).max(initial=0))
    others = []
    if last_blank and _are_blank(values, range(last_blank, len(ids))).all():
        others, filled = list(filled[filled > last_blank]), filled[filled < last_blank]
    ends = dict.fromkeys([*filled[:5], *filled[-5:]])
    others += [at for at in ends if counts_leftover_reads(ids[at] or "")]
    others += takewhile(lambda at: names_a_sample_fact(ids[at] or ""), filled[::-1])
    others.extend(_totals(ids, values, filled[1:]))
    if others:
        keep[others] = False
        names = listing(ids[at] or "(no name)" for at in sorted(others))
        notes.append(f"These rows are totals or notes, not genes, and were left out: {names}.")
    return keep


def _are_blank(values: Floats, rows: Sequence[int]) -> Bools:
    blank = per_column(lambda block: np.isnan(block[rows]).all(axis=1, keepdims=True), values)
    return np.asarray(blank.all(axis=1))


def _totals(ids: Cells, values: Floats, rows: Ints) -> Ints:
    """The statistics at the foot of a table. MAX and SD count only after a total or a mean."""
    start = len(rows)
    for at in reversed(range(len(rows))):
        name = ids[rows[at]]
        if names_a_total(name) if name else _sums_the_rest(values, rows[at]):
            start = at
        elif not names_a_spread(name or ""):
            break
    return rows[start:]


def _sums_the_rest(values: Floats, row: int) -> bool:
    with np.errstate(all="ignore"):
        sums, own = per_column(lambda part: [np.nansum(part[:row], axis=0), part[row]], values)
        return row > 2 and np.allclose(sums, own, rtol=1e-4)


def keep_rows(study: TableStudy, keep: Bools) -> TableStudy:
    if keep.all():
        return study
    kept = keep.tolist()
    return replace(
        study,
        ids=list(compress(study.ids, kept)),
        **{name: take_rows(layer, keep) for name, layer in study.layers.items()},
        annotation={name: list(compress(cells, kept)) for name, cells in study.annotation.items()},
        controls=None if study.controls is None else study.controls[keep],
    )


def take(columns: Columns, places: Sequence[int | None]) -> dict[str, Cells]:
    """Columns in another order, with blanks where the place is None."""
    return {
        name: [None if at is None else cells[at] for at in places]
        for name, cells in columns.items()
    }


def spot_study(
    study: TableStudy,
    path: Path,
    *,
    controls: Bools,
    bad: Bools,
    empty: Bools,
    facts: Mapping[str, str | None],
) -> TableStudy:
    """Finish a study of one array, whose `samples` are its channels' dyes.

    `bad` marks values that become gaps, and `empty` the spots on which nothing was printed.
    """
    array, dyes, notes = file_stem(path.name), list(study.samples), list(study.notes)
    sheet = {name: [fact] * len(dyes) for name, fact in facts.items() if fact}
    if len(dyes) > 1:
        sheet |= {"array": [array] * len(dyes), "channel": dyes}
        notes.append("Each channel is a sample, and the channels of one array are a pair.")
    if (bad & ~empty[:, None]).any():
        notes.append("Spots that the scanner's software flags as bad are missing values.")
    if empty.any():
        notes.append(f"{empty.sum():,} empty spots were left out.")
    study = replace(
        study,
        samples=[f"{array}.{dye}" for dye in dyes] if len(dyes) > 1 else [""],
        values=np.where(bad, np.nan, study.values),
        sheet=sheet,
        controls=controls,
        pair_column="array" if len(dyes) > 1 else None,
        scale="linear",
        notes=notes,
    )
    study = keep_rows(study, ~empty)
    return replace(study, genes=study.ids) if len(set(study.ids)) < len(study.ids) else study


def pop_flags(study: TableStudy, column: str, *marks: str) -> tuple[TableStudy, Bools]:
    """Take a column out of the annotation, and say which rows have one of `marks` in it."""
    annotation = dict(study.annotation)
    cells = annotation.pop(column, [None] * len(study.ids))
    flags = np.array([(cell or "").lower() in marks for cell in cells], dtype=bool)
    return replace(study, annotation=annotation), flags
