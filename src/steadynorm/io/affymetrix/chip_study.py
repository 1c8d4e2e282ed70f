"""CEL files, folders and GEO archives as one study."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import ChipStudy, Layout
from steadynorm.engine.budget import usable_cores
from steadynorm.io.affymetrix.cel import CelReader, all_at_once, cel_sources, collecting, open_cel
from steadynorm.io.affymetrix.layout import (
    UNKNOWN,
    check_chip,
    find_layout,
    layout_files,
    read_layout,
    where_to_get_layout,
)
from steadynorm.io.spelling import file_stem, repeats
from steadynorm.io.stored_file import StoredFile, folder_files, tar_members

Exclude = Callable[[str], bool]


def read_chips(
    paths: Sequence[Path], layout: Path | Layout | None = None, exclude: Exclude | None = None
) -> ChipStudy:
    """Read the headers and the layout. The intensities wait until a reader is called."""
    readers = _open_all(paths, exclude)
    chip, columns, rows = _one_chip(readers)
    files, notes = [], []
    if isinstance(layout, Layout):
        check_chip(layout, chip, columns, rows)
    else:
        source = _layout_source(readers, layout, chip)
        if source is None:
            cause = f"These CEL files need the layout of {chip}, and none was found."
            raise InputError(cause, where_to_get_layout(chip), layout or paths[0])
        if layout is None:
            notes.append(f"The layout {source.name} was found beside the CEL files.")
        files = layout_files(source)
        notes += [f"Probe sets were joined into genes by {mps.name}." for mps in files[2:]]
        if len(files) == 2:
            notes.append(
                "No MPS file is beside the PGF, so each row is one of its probe sets: on exon, "
                "gene and transcriptome arrays that is a part of a gene, and not a gene."
            )
        layout = read_layout(files, chip, columns, rows)

    sources = [reader.source for reader in readers]
    marked = set(layout.controls)
    controls = np.array([name.startswith("AFFX") or name in marked for name in layout.ids])
    notes += _passed_over(sources, files)
    return ChipStudy(
        ids=layout.ids,
        samples=[file_stem(source.name) for source in sources],
        format=_format(readers),
        sheet={
            "file": [source.name for source in sources],
            "scan_date": [reader.header.scan_date for reader in readers],
        },
        controls=controls if controls.any() else None,
        sources=list(dict.fromkeys(source.path for source in sources + files)),
        notes=notes,
        chip=chip,
        layout=layout,
        readers=readers,
    )


def describe_chips(
    paths: Sequence[Path], layout: Path | None = None, exclude: Exclude | None = None
) -> dict[str, Any]:
    """What `inspect` shows. A missing layout is a finding here, not an error."""
    readers = _open_all(paths, exclude)
    chip, columns, rows = _one_chip(readers)
    _read_all(readers, [])
    facts = {
        "format": _format(readers),
        "chip": chip,
        "cells": f"{columns} x {rows}",
        "samples": [file_stem(reader.source.name) for reader in readers],
        "scan_dates": sorted({date for reader in readers if (date := reader.header.scan_date)}),
    }
    source = _layout_source(readers, layout, chip)
    if source is None:
        return {**facts, "layout": f"None was found. {where_to_get_layout(chip)}"}
    found = read_layout(layout_files(source), chip, columns, rows)
    return {**facts, "layout": str(source), "probe_sets": len(found.ids), "probes": len(found.pm)}


def _passed_over(cels: Sequence[StoredFile], layouts: Sequence[StoredFile]) -> list[str]:
    """An array that an archive holds only as a CHP file would else be lost unseen."""
    archives = dict.fromkeys(cel.path for cel in cels if cel.member)
    members = (member for archive in archives for member in tar_members(archive))
    others = [m.name for m in members if not m.has_suffix(".cel") and m not in layouts]
    note = f"These files in the archive are not CEL files, and were passed over: {listing(others)}."
    return [note] if others else []


def _open_all(paths: Sequence[Path], exclude: Exclude | None) -> list[CelReader]:
    errors: list[InputError] = []
    sources, readers = [], []
    for path in paths:
        with collecting(errors):
            sources += cel_sources(path)
    for source in sources:
        if not (exclude and exclude(file_stem(source.name))):
            with collecting(errors):
                readers.append(open_cel(source))
    if errors:
        _read_all(readers, errors)
    if not readers:
        raise InputError("Every CEL file is excluded.", "Exclude fewer.")
    if twice := repeats(file_stem(reader.source.name) for reader in readers):
        raise InputError(
            f"Several CEL files give the sample name {listing(twice)}.",
            "Give each sample once, under a name of its own.",
        )
    return readers


def _read_all(readers: Sequence[CelReader], errors: list[InputError]) -> None:
    """Raise `errors`, and those that only reading the files to their ends can find."""
    with ThreadPoolExecutor(usable_cores()) as pool:
        for reading in [pool.submit(lambda read: len(read()), reader) for reader in readers]:
            with collecting(errors):
                reading.result()
    if errors:
        raise all_at_once(errors)


def _one_chip(readers: Sequence[CelReader]) -> tuple[str, int, int]:
    """The chip's name and size. A file that names no chip goes with the others of its size."""
    names = {(r.header.columns, r.header.rows): r.header.chip for r in readers if r.header.chip}
    files = defaultdict(list)
    for reader in readers:
        size = reader.header.columns, reader.header.rows
        files[reader.header.chip or names.get(size) or UNKNOWN, *size].append(reader.source.name)
    if len(files) > 1:
        kinds = "".join(
            f"\n  {chip} ({columns} x {rows}): {listing(found, 50)}"
            for (chip, columns, rows), found in files.items()
        )
        raise InputError(
            f"The CEL files are of {len(files)} different chips:{kinds}\n",
            "Run each chip on its own, or leave some files out with --exclude.",
        )
    return next(iter(files))


def _layout_source(
    readers: Sequence[CelReader], given: Path | None, chip: str
) -> StoredFile | None:
    if given:
        return find_layout(folder_files(given), chip) if given.is_dir() else StoredFile(given)
    archives = dict.fromkeys(reader.source.path for reader in readers if reader.source.member)
    folders = dict.fromkeys(reader.source.path.parent for reader in readers)
    return find_layout(
        [member for archive in archives for member in tar_members(archive)]
        + [file for folder in folders for file in folder_files(folder)],
        chip,
    )


def _format(readers: Sequence[CelReader]) -> str:
    return f"Affymetrix CEL ({', '.join(sorted({reader.header.version for reader in readers}))})"
