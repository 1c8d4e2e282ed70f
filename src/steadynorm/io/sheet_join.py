"""Giving each array its row of the sample sheet, by id and never by position."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Columns, Study
from steadynorm.io.sheet import Sheet
from steadynorm.io.spelling import (
    column_key,
    find_column,
    match_names,
    name_test,
    names_ids,
    repeats,
)
from steadynorm.io.tabular.grid import Cells
from steadynorm.io.tabular.grid_study import take
from steadynorm.io.tabular.header import Known

_DYES = {"cy3": "Cy3", "532": "Cy3", "green": "Cy3", "cy5": "Cy5", "635": "Cy5", "red": "Cy5"}


@dataclass(frozen=True)
class JoinedSheet:
    """Each but `notes` has one entry per sample of the study."""

    columns: Columns
    ids: Cells  # as the sheet spells them
    rows: Sequence[int | None]
    notes: Sequence[str]


def _place_samples(study: Study, sheet: Sheet) -> tuple[Columns, Cells, list[int | None]]:
    """The sheet's columns, the ids in its best column of them, and each sample's row or None."""
    columns = sheet.columns
    if sheet.positional:
        return columns, list(study.samples), _in_order(study, sheet)
    if "channel" in study.sheet:
        columns = _row_per_channel(columns)
    if not columns:
        raise InputError("The sample sheet has no columns.", "List the samples in it.", sheet.file)
    best: tuple[tuple[int, int], Cells, list[int | None]] | None = None
    for ids in _id_candidates(study, columns):
        for names in _aliases(study):
            places = match_names(names, ids)
            merit = len(places) - places.count(None), len(set(names) & set(ids))
            if best is None or merit > best[0]:
                best = merit, ids, places
            if merit[1] == len(places) == merit[0]:
                return columns, ids, places
    assert best is not None
    return columns, best[1], best[2]


def join_sheet(study: Study, sheet: Sheet, dropped: Sequence[bool], excluded: Known) -> JoinedSheet:
    """Every sample needs a row, except those that are `dropped`."""
    columns, ids, places = _place_samples(study, sheet)
    taken = set(places)
    spare = [name for at, name in enumerate(ids) if name and at not in taken and not excluded(name)]
    rows = list(zip(study.samples, places, dropped, strict=True))
    if missing := [name for name, at, gone in rows if at is None and not gone]:
        raise _mismatch(missing, spare, sheet)
    notes = list(sheet.notes)
    if spare:
        notes.append(f"The sheet lists samples that are not in the data: {listing(spare)}.")
    loose = [(name, ids[at]) for name, at, _ in rows if at is not None and ids[at] != name]
    if loose:
        notes.append(
            f"{len(loose)} samples were matched to the sheet under another spelling, "
            f"such as {loose[0][0]!r} to {loose[0][1]!r}."
        )
    return JoinedSheet(take(columns, places), take({"": ids}, places)[""], places, notes)


def _in_order(study: Study, sheet: Sheet) -> list[int | None]:
    counts = {len(cells) for cells in sheet.columns.values()} or {0}
    if counts != {len(study.samples)}:
        raise InputError(
            f"The CLS file labels {min(counts)} samples, but the data have {len(study.samples)}.",
            "Give the CLS file that was made for this table.",
            sheet.file,
        )
    return list(range(len(study.samples)))


def _aliases(study: Study) -> Iterator[Sequence[str]]:
    yield study.samples
    for column in ("file", "title"):
        if column in study.sheet:
            yield [cell or "" for cell in study.sheet[column]]


def _id_candidates(study: Study, columns: Columns) -> Iterator[Cells]:
    """Every column, the likeliest first. A channel's id is its array's and its dye."""
    names = list(columns)
    dye = find_column(names, "channel", "label", "dye") if "channel" in study.sheet else None
    for name in sorted(names, key=lambda name: (not names_ids(name), "file" not in name.lower())):
        yield list(columns[name])
        if dye is not None:
            arrays = list(dict.fromkeys(cell or "" for cell in study.sheet["array"]))
            cells = list(dict.fromkeys(columns[name]))
            found = zip(arrays, match_names(arrays, cells), strict=True)
            array_of = {cells[at]: array for array, at in found if at is not None}
            yield [
                f"{array_of.get(cell, cell)}.{_DYES.get(column_key(label or ''), label)}"
                for cell, label in zip(columns[name], columns[names[dye]], strict=True)
            ]


def _row_per_channel(columns: Columns) -> Columns:
    """limma's targets file has one row per array, with the groups in columns Cy3 and Cy5."""
    names = list(columns)
    green, red = find_column(names, "Cy3"), find_column(names, "Cy5")
    if green is None or red is None:
        return columns
    first, second = columns[names[green]], columns[names[red]]
    return {name: [*cells, *cells] for name, cells in columns.items()} | {
        "channel": ["Cy3"] * len(first) + ["Cy5"] * len(second),
        "group": [*first, *second],
    }


def _mismatch(missing: Sequence[str], spare: Sequence[str], sheet: Sheet) -> InputError:
    is_missing = name_test(missing)
    if twice := [name for name in repeats(spare) if is_missing(name)]:
        return InputError(
            f"The sheet has more than one row for {listing(twice)}.",
            "Keep one row for each sample.",
            sheet.file,
        )
    cause = f"The sheet has no row for these samples of the data: {listing(missing)}."
    if spare:
        cause += f" The data have no sample for these rows of the sheet: {listing(spare)}."
    near = [
        f"{name!r} and {close[0]!r}"
        for name in missing[:8]
        if (close := get_close_matches(name, spare[:5000], n=1, cutoff=0.5))
    ]
    if near:
        cause += f" Near matches: {'; '.join(near)}."
    return InputError(
        cause, "Correct the names in the sheet, or leave samples out with --exclude.", sheet.file
    )
