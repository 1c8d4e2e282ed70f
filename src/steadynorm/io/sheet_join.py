"""Giving each array its row of the sample sheet, by id and never by position."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from steadynorm.core.errors import InputError
from steadynorm.core.names import counted, listed, listing
from steadynorm.core.study import Columns, Study
from steadynorm.io.sheet import Sheet
from steadynorm.io.spelling import (
    column_key,
    file_stem,
    find_column,
    is_misspelling,
    match_names,
    name_test,
    names_ids,
    repeats,
    without_shared_affixes,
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


def _turned(columns: Columns) -> Columns:
    """A sheet that has its samples across the top."""
    (corner, titles), *samples = columns.items()
    facts = {title: [cells[at] for _, cells in samples] for at, title in enumerate(titles) if title}
    return {corner: [name for name, _ in samples]} | facts


def _place_samples(
    study: Study, sheet: Sheet, dropped: Sequence[bool]
) -> tuple[Columns, Cells, list[int | None]]:
    """The sheet's columns, the ids in its best column of them, and each sample's row or None."""
    columns = sheet.columns
    if sheet.positional:
        return columns, list(study.samples), _in_order(study, sheet)
    if "channel" in study.sheet:
        columns = _row_per_channel(columns)
    if not columns:
        raise InputError("The sample sheet has no columns.", "List the samples in it.", sheet.file)
    across = sum(map(name_test(study.samples), columns))
    if across > 1 and 2 * across > min(len(columns) - 1, len(study.samples)):
        columns = _turned(columns)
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
    if not best[0][0]:
        wanted = [name for name, gone in zip(study.samples, dropped, strict=True) if not gone]
        ids = next(_id_candidates(study, columns))  # a further column may name only the patient
        if found := _but_for_affixes(wanted, ids):
            return columns, ids, [found.get(name) for name in study.samples]
    return columns, best[1], best[2]


def join_sheet(study: Study, sheet: Sheet, dropped: Sequence[bool], excluded: Known) -> JoinedSheet:
    """Every sample needs a row, except those that are `dropped`."""
    columns, ids, places = _place_samples(study, sheet, dropped)
    taken = set(places)
    spare = [name for at, name in enumerate(ids) if name and at not in taken and not excluded(name)]
    rows = list(zip(study.samples, places, dropped, strict=True))
    if missing := [name for name, at, gone in rows if at is None and not gone]:
        raise _mismatch(missing, spare, sheet)
    notes = list(sheet.notes)
    if spare:
        # By number: notes are sent on with the report, and these ids are no part of the study.
        unused = set(spare)
        numbers = [str(at + 1) for at, name in enumerate(ids) if at not in taken and name in unused]
        notes.append(
            f"The sheet lists {counted(len(spare), 'sample')} that the data lack: "
            f"in its order, number {listed(numbers)}."
        )
    spelled = [(name, ids[at] or "") for name, at, _ in rows if at is not None and ids[at] != name]
    paths = set(study.sheet.get("path", ()))  # the data's own spelling
    loose = [(name, other) for name, other in spelled if other not in paths]
    if loose:
        notes.append(
            f"{len(loose)} samples were matched to the sheet under another spelling, "
            f"such as {loose[0][0]!r} to {_without_folders(loose[0][1])!r}."
        )
    return JoinedSheet(take(columns, places), take({"": ids}, places)[""], places, notes)


def _without_folders(name: str) -> str:
    return name if file_stem(name) == name else PureWindowsPath(name).name


def _but_for_affixes(names: Sequence[str], ids: Cells) -> dict[str, int | None]:
    """Only one side is ever shortened: `P1_T` may match `P1`, but never `P1_N`."""
    texts = [name or "" for name in ids]
    tries = [(short, texts) for short in without_shared_affixes(names)]
    tries += [(list(names), short) for short in without_shared_affixes(texts)]
    for ours, theirs in tries:
        places = match_names(ours, theirs, barcodes=False)
        # Bare numbers could as well be the sheet's row numbers or batches.
        if 2 * places.count(None) < len(places) and not _are_counted(ours, theirs):
            return dict(zip(names, places, strict=True))
    return {}


def _are_counted(*sides: Sequence[str]) -> bool:
    return any(set(side) == {str(n + 1) for n in range(len(side))} for side in sides)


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
    for column in ("file", "title", "path", "ID"):
        if column in study.sheet:
            yield [cell or "" for cell in study.sheet[column]]


def _id_candidates(study: Study, columns: Columns) -> Iterator[Cells]:
    """Every column, the likeliest first. A channel's id is its array's and its dye."""
    firsts = {name: next(iter(cells), None) or "" for name, cells in columns.items()}
    codes = [cell for cell in firsts.values() if cell.upper().startswith("TCGA")]
    # Beside a sample's barcode, its patient's would give a normal the row of the tumour.
    cut = {code for code in codes for longer in codes if longer.startswith(f"{code}-")}
    names = [name for name in columns if firsts[name] not in cut]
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
        if len(close := [other for other in spare[:5000] if is_misspelling(name, other)]) == 1
    ]
    if near:
        cause += f" Near matches: {'; '.join(near)}."
    return InputError(
        cause, "Correct the names in the sheet, or leave samples out with --exclude.", sheet.file
    )
