"""From the user's files to a study."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from glob import glob
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.progress import advance, stage
from steadynorm.core.study import Layout, Study, TableStudy
from steadynorm.engine.budget import Budget, budget_for
from steadynorm.io.affymetrix.cel import holds_cels
from steadynorm.io.annotation import read_annotation, read_probe_map, with_symbol
from steadynorm.io.formats.format import Hints
from steadynorm.io.formats.known_formats import read_sources
from steadynorm.io.gene_ids import id_notes
from steadynorm.io.join import join_studies
from steadynorm.io.sheet import SheetFor, open_sheet
from steadynorm.io.sheet_join import join_sheet
from steadynorm.io.spelling import ColumnPattern, Exclusions, find_column
from steadynorm.io.stored_file import data_files
from steadynorm.io.tabular.grid_study import keep_rows
from steadynorm.io.tabular.source import Source, data_source

AnyPath = str | PathLike[str]
S = TypeVar("S", bound=Study)


def read(
    paths: AnyPath | Iterable[AnyPath],
    *,
    samples: Any = None,
    layout: AnyPath | Layout | None = None,
    probe_map: Any = None,
    annotation: Any = None,
    columns: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] = (),
    keep_contaminants: bool = False,
    memory: int | str | None = None,
) -> Study:
    """Read tables, scanners' files or CELs, whose formats are recognised by their content.

    `paths` are files, folders or tar archives; several tables are joined by id. `samples` (the
    sample sheet), `probe_map` and `annotation` are each a path, a frame or a dict of columns.
    `layout` describes Affymetrix chips. `columns` is a shell pattern, or several, for the
    columns that are samples. `exclude` names samples to leave out. `keep_contaminants` keeps
    the proteins that a search engine marks so. A table too large for `memory`, which is as for
    `normalize`, is kept in a scratch file.
    """
    files, excluded = as_paths(paths), Exclusions(exclude)
    pattern = ColumnPattern(columns) if columns else None
    helpers = [Path(t) for t in (samples, probe_map, annotation) if isinstance(t, str | PathLike)]
    sheet = None if samples is None else open_sheet(samples)
    study: Study
    if holds_cels(files):
        from steadynorm.io.affymetrix.chip_study import read_chips

        if probe_map is not None:
            raise InputError("CEL files take no probe map.", "Give their layout with --layout.")
        cells = Path(layout) if isinstance(layout, str | PathLike) else layout
        study = read_chips(files, cells, exclude=excluded)
    else:
        if layout is not None:
            raise InputError(
                "A layout was given, but the input holds no CEL files.",
                "Leave --layout out; a table of probes takes --probe-map.",
                files[0],
            )
        hints = Hints(excluded=excluded, columns=pattern, keep_contaminants=keep_contaminants)
        study = _read_tables(files, sheet, helpers, hints, budget_for(memory))
    study = choose_samples(study, sheet, excluded, pattern)
    if isinstance(study, TableStudy) and probe_map is not None:
        study = _map_probes(study, probe_map)
    if annotation is not None:
        study = _annotate(study, annotation)
    return replace(study, sources=list(dict.fromkeys([*study.sources, *helpers])))


def as_paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    files = [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]
    if not files:
        raise InputError("No input was given.", "Name a table, CEL files or a folder.")
    return [match for file in files for match in _expanded(file)]


def _expanded(path: Path) -> list[Path]:
    """Shells on Windows pass `*.CEL` on as it is. Brackets are part of a name there."""
    if not set("*?") & set(str(path)) or path.exists():
        return [path]
    return sorted(map(Path, glob(str(path).replace("[", "[[]")))) or [path]  # noqa: PTH207


def _read_tables(
    paths: Sequence[Path],
    sheet: SheetFor | None,
    helpers: Sequence[Path],
    hints: Hints,
    budget: Budget,
) -> TableStudy:
    if sheet is not None:
        hints = replace(hints, is_sample=sheet(()).name_test())
    files, notes = data_files(paths, helpers)
    if len(files) > 1 and not (files := [file for file in files if not hints.excluded(file.name)]):
        raise _nothing_left()

    def sources() -> Iterator[Source]:
        for done, file in enumerate(files):
            advance(done, len(files))
            yield data_source(file, budget)

    with stage("Reading"):
        study = _unlike_spots_apart(join_studies(read_sources(sources(), hints)))
    return replace(
        study,
        annotation=with_symbol(study.annotation),
        sources=[file.path for file in files],
        notes=[*notes, *study.notes, *id_notes(study)],
    )


def _unlike_spots_apart(study: TableStudy) -> TableStudy:
    """Replicate spots share their name too: a layout may give hundreds the id 'control'."""
    columns = list(study.annotation)
    if study.genes is None or (at := find_column(columns, "name", "gene name", "symbol")) is None:
        return study
    spots = list(zip(study.genes, study.annotation[columns[at]], strict=True))
    kinds = Counter(gene for gene, _ in set(spots))
    genes = [f"{gene} ({name})" if name and kinds[gene] > 1 else gene for gene, name in spots]
    return replace(study, genes=genes)


def choose_samples(
    study: S, sheet: SheetFor | None, excluded: Exclusions, pattern: ColumnPattern | None = None
) -> S:
    """Join the sample sheet, and drop the samples that are to be left out."""
    if pattern and not pattern.used:  # the format has no other columns to choose among
        file = study.file
        study = study.take(pattern.choose(study.samples, range(len(study.samples)), file))
    arrays = study.sheet.get(study.pair_column or "path", study.samples)
    dropped = [excluded(a) | excluded(b or "") for a, b in zip(study.samples, arrays, strict=True)]
    rows: Sequence[int | None] = range(len(dropped))
    if sheet is not None:
        joined = join_sheet(study, sheet(study.samples), dropped, excluded)
        pairs = {study.pair_column: arrays} if study.pair_column else {}
        columns = {**study.sheet, **joined.columns, **pairs}
        notes, rows = [*study.notes, *joined.notes], joined.rows
        study = replace(study, sheet=columns, sheet_ids=joined.ids, notes=notes)
        dropped = [
            gone or excluded(name or "") for gone, name in zip(dropped, joined.ids, strict=True)
        ]
    if excluded.unused:
        raise InputError(
            f"There is no sample {listing(excluded.unused)} to leave out.",
            f"Choose from: {listing(study.samples, most=20)}.",
        )
    kept = [at for at, gone in enumerate(dropped) if not gone]
    if not kept:
        raise _nothing_left()
    if excluded.names:
        note = f"Left out, as asked: {listing(excluded.names, most=20)}."
        study = replace(study, notes=[*study.notes, note], excluded=list(excluded.names))
    if len(kept) < len(dropped):
        study = study.take(kept)
    return replace(study, sheet_order=sorted(range(len(kept)), key=lambda at: rows[kept[at]] or 0))


def _nothing_left() -> InputError:
    return InputError("Every sample is excluded.", "Leave fewer out.")


def _map_probes(study: TableStudy, probe_map: Any) -> TableStudy:
    genes = read_probe_map(probe_map, study.ids)
    mapped = [gene for gene in genes if gene]
    notes = list(study.notes)
    if lost := [probe for probe, gene in zip(study.ids, genes, strict=True) if not gene]:
        notes.append(f"{len(lost):,} rows have no gene, and were left out: {listing(lost, 3)}.")
    study = keep_rows(study, np.array([gene is not None for gene in genes]))
    return replace(study, genes=mapped, notes=notes)


def _annotate(study: S, annotation: Any) -> S:
    genes = [] if study.genes is None else [study.genes]
    columns, note = read_annotation(annotation, study.ids, *genes)
    own = {name: cells for name, cells in study.annotation.items() if name not in columns}
    return replace(study, annotation=dict(columns) | own, notes=[*study.notes, note])
