"""Several files as one study, joined by id."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Part, TableStudy
from steadynorm.core.types import Ints
from steadynorm.io.gene_ids import respelling_notes, respellings
from steadynorm.io.size_limits import check_shape
from steadynorm.io.spelling import file_stem, repeats
from steadynorm.io.tabular.grid import Cells
from steadynorm.io.tool_folders import FIXED_STEMS, telling_folders


def join_studies(parts: Sequence[TableStudy]) -> TableStudy:
    """The samples of all parts, side by side. A row that a part lacks is a gap there."""
    parts = _named_by_alignments(parts)
    first, samples = parts[0], _sample_names(parts)
    if len(parts) == 1:
        return replace(first, samples=samples)
    _check_alike(parts)
    parts = [_spelled_like(part, first) for part in parts]
    places, rows = _row_places(parts)
    check_shape(rows, len(samples), first.sources[0])
    layers: dict[str, Any] = dict.fromkeys(first.layers.keys() - {"unmeasured"})
    for name in [name for name in layers if all(name in part.layers for part in parts)]:
        layers[name] = np.full((rows, len(samples)), np.nan, order="F")
    unlisted, unmeasured = (np.ones((rows, len(samples)), bool, order="F") for _ in range(2))
    ids, controls = np.empty(rows, dtype=object), np.zeros(rows, dtype=bool)
    genes = np.empty(rows, dtype=object)
    annotation = {name: np.full(rows, None) for part in parts for name in part.annotation}
    end = len(samples)
    # Backward, so that the first file's text wins.
    for part, place in zip(parts[::-1], places[::-1], strict=True):
        own, end = slice(end - len(part.samples), end), end - len(part.samples)
        for name, layer in layers.items():
            if layer is not None:
                layer[place, own] = part.layers[name]
        unlisted[place, own] = False
        unmeasured[place, own] = part.layers.get("unmeasured", False)
        if part is first or len(first.ids) < rows or part.annotation.keys() - first.annotation:
            ids[place], genes[place] = part.ids, part.genes
            for name, cells in part.annotation.items():
                annotation[name][place] = cells
        if part.controls is not None:
            controls[place] |= part.controls
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    if partial := int(unlisted.any(axis=1).sum()):
        notes.append(f"{partial:,} ids are missing from some of the files, and are blank there.")
    names = iter(samples)
    return replace(
        first,
        ids=ids.tolist(),
        samples=samples,
        **layers,
        unmeasured=unmeasured if unmeasured.any() else None,
        parts=[Part(p.sources[0], list(islice(names, len(p.samples))), p.scale) for p in parts],
        format=" and ".join(dict.fromkeys(part.format for part in parts)),
        sheet=_joined_sheet(parts),
        annotation={name: cells.tolist() for name, cells in annotation.items()},
        controls=controls if controls.any() else None,
        genes=None if first.genes is None else genes.tolist(),
        scale=first.scale if len({part.scale for part in parts}) == 1 else None,
        sources=list(dict.fromkeys(path for part in parts for path in part.sources)),
        notes=notes,
    )


def _spelled_like(part: TableStudy, first: TableStudy) -> TableStudy:
    if part.ids is first.ids or not (ours := respellings(part.ids, first.ids)):
        return part
    notes = [*part.notes, *respelling_notes(ours, "the other files")]
    return replace(part, ids=[ours.get(name, name) for name in part.ids], notes=notes)


def sharing_rows(part: TableStudy, first: TableStudy) -> TableStudy:
    """Thousands of files of one design then hold their ids and annotation once."""
    if part.ids != first.ids or part.annotation != first.annotation:
        return part
    return replace(part, ids=first.ids, annotation=first.annotation, genes=first.genes)


def _named_by_alignments(parts: Sequence[TableStudy]) -> Sequence[TableStudy]:
    """featureCounts heads each column with the path of a BAM file, whose folders are private."""
    paths = [name for part in parts for name in part.samples]
    if not all(path.lower().endswith((".bam", ".sam", ".cram")) for path in paths):
        return parts
    stems = list(map(file_stem, paths))
    names = iter((telling_folders(paths) or _with_folders(paths)) if repeats(stems) else stems)
    return [
        replace(
            p, samples=list(islice(names, len(p.samples))), sheet={**p.sheet, "path": p.samples}
        )
        for p in parts
    ]


def _with_folders(paths: Sequence[str]) -> list[str]:
    """Each file's stem, behind as few of its folders as tell all apart."""
    steps = [[*PureWindowsPath(path).parts[:-1], file_stem(path)] for path in paths]
    for depth in range(2, max(map(len, steps)) + 1):
        if not repeats(names := ["_".join(own[-depth:]) for own in steps]):
            return names
    return list(paths)


def _sample_names(parts: Sequence[TableStudy]) -> list[str]:
    """A file's one column is named by the file or its folder, unless it has a name of its own."""
    counts = Counter(name for part in parts for name in part.samples)
    stems = Counter(file_stem(part.sources[0].name) for part in parts)
    paths = [part.sources[0].absolute() for part in parts]
    folders = telling_folders([str(path) for path in paths]) or [p.parent.name for p in paths]
    names: list[str] = []
    for part, path, folder in zip(parts, paths, folders, strict=True):
        name, *more = part.samples
        if more or (name and counts[name] == 1):
            names += part.samples
        else:
            stem = file_stem(path.name)
            names.append(stem if stems[stem] == 1 and stem not in FIXED_STEMS else folder)
    if twice := repeats(names):
        files = [part.sources[0] for part in parts if twice[0] in part.samples]
        raise InputError(
            f"More than one sample is named {listing(twice)}.",
            "Give each sample a name of its own, and each file once.",
            " and ".join(map(str, (files or parts[0].sources)[:2])),
        )
    return names


def _check_alike(parts: Sequence[TableStudy]) -> None:
    first = parts[0]
    for part in parts[1:]:
        spotted = first.genes is not None or part.genes is not None
        if first.assay == part.assay == "peptides":  # each search finds other ones
            continue
        if spotted and (len(part.ids), part.format) != (len(first.ids), first.format):
            raise InputError(
                f"It has {len(part.ids):,} spots ({part.format}), but {first.sources[0].name} has "
                f"{len(first.ids):,} ({first.format}): another design, or a file cut short.",
                "Give whole files of one array design.",
                part.sources[0],
            )


def _row_places(parts: Sequence[TableStudy]) -> tuple[Sequence[Ints | slice], int]:
    """Each part's rows in the joined table, and the count of its rows."""
    first = parts[0]
    shared = [name for name in first.annotation if all(name in p.annotation for p in parts)]
    if all(p.ids == first.ids and not _reordered(p, first, shared) for p in parts):
        return [slice(None)] * len(parts), len(first.ids)
    repeated = {name for part in parts for name in repeats(part.ids)}
    rows: dict[Hashable, int] = {}
    places = []
    for part in parts:
        keys = _row_keys(part, repeated, shared)
        common = sum(key in rows for key in keys)
        if 2 * common < min(len(keys), len(rows)):
            raise InputError(
                f"Only {common:,} of its {len(keys):,} ids are in {first.sources[0].name}: it has "
                f"{listing(part.ids[:3])}, and that has {listing(first.ids[:3])}.",
                "Give files of one platform, with the same kind of id.",
                part.sources[0],
            )
        places.append(np.array([rows.setdefault(key, len(rows)) for key in keys]))
    return places, len(rows)


def _reordered(part: TableStudy, first: TableStudy, shared: Sequence[str]) -> bool:
    """Whether the rows of a repeated id have changed places, as their annotation shows."""
    columns = ((part.annotation[name], first.annotation[name]) for name in shared)
    return any(
        ours != theirs
        and Counter(zip(part.ids, ours, strict=True)) == Counter(zip(part.ids, theirs, strict=True))
        for ours, theirs in columns
    )


def _row_keys(part: TableStudy, repeated: set[str], shared: Sequence[str]) -> list[Hashable]:
    """Rows of one id are told apart by their annotation, and replicate spots by their order."""
    keys: list[Hashable] = list(part.ids)
    seen: Counter[Hashable] = Counter()
    for at, name in enumerate(part.ids):
        if name in repeated:
            key = (name, *(part.annotation[column][at] for column in shared))
            seen[key] += 1
            if seen[key] > 1 and part.genes is None:
                raise InputError(
                    f"The id {name!r} is repeated and the files' rows differ, "
                    "so its rows cannot be paired across the files.",
                    "Make the ids unique, or give every file the same rows in the same order.",
                    part.sources[0],
                )
            keys[at] = (key, seen[key])
    return keys


def _joined_sheet(parts: Sequence[TableStudy]) -> dict[str, Cells]:
    names = dict.fromkeys(name for part in parts for name in part.sheet)
    sheet = {
        name: [cell for p in parts for cell in p.sheet.get(name, [None] * len(p.samples))]
        for name in names
    }
    return sheet | {"file": [part.sources[0].name for part in parts for _ in part.samples]}
