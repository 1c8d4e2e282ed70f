"""What the tables of all protein search engines share.

Each has several quantities for every run, between columns of annotation. One quantity is read.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice
from statistics import mode

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import counted, listing
from steadynorm.core.study import TableStudy
from steadynorm.core.types import Bools, Floats
from steadynorm.io.formats.format import Hints
from steadynorm.io.spelling import stated_scale, without_shared_affixes
from steadynorm.io.tabular.grid import Cells, Grid
from steadynorm.io.tabular.grid_study import grid_study, keep_rows, pop_flags
from steadynorm.io.tabular.numbers import mostly_numbers
from steadynorm.io.tabular.roles import Roles
from steadynorm.io.tabular.source import Source

_DECOY = re.compile(r"(?i)(?:rev|decoy)_")
_CONTAMINANT = re.compile(r"(?i)(?:\w\w\|)?(?:con__|contam_|cont_|crap[-_])")
_DECOY_FLAGS = ("Reverse", "Decoy", "Only identified by site")
_CONTAMINANT_FLAGS = ("Potential contaminant", "Contaminant")
_RUN_NUMBER = re.compile(r"^(?:\[\d+\] ?|X\.\d+\.\.)")  # Spectronaut's, also as R respells it
_RUN_FILE = re.compile(r"(?i)(?:\.(?:raw|mzml|mzxml|d|htrms|wiff2?|dia|mgf))+[/\\]?$")
HIGHEST_LOG = 50


@dataclass(frozen=True)
class Quantity:
    name: str  # as the tool calls it
    runs: Mapping[int, str]  # each column's run; the columns of one run are added up


def loosely(words: str) -> str:
    """A pattern for a header's words, whatever R or an export put between them."""
    return "[^a-z0-9\t]{0,3}".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", words))


def has_header(source: Source, column: str, beside: str) -> bool:
    """Whether a first line has a column named as `column`, and the pattern `beside` in another.

    `column` may list several names, with `|` between them.
    """
    names = "|".join(map(loosely, column.split("|")))
    whole = re.compile(rf"(?i)(?:^|[\t,;])[\"' ]*(?:{names})[\"' ]*(?:$|[\t,;])".encode()).search
    # With hundreds of runs, a header is longer than the start of a source.
    lines = islice(BytesIO(source.data if source.start else b""), 30)
    return any(whole(line[: 2**16]) and re.search(f"(?i){beside}".encode(), line) for line in lines)


def quantity(grid: Grid, name: str, pattern: str) -> Quantity:
    """The columns whose names match `pattern`, in which the first group is the run."""
    matches = enumerate(map(re.compile(pattern, re.IGNORECASE).fullmatch, grid.names))
    return Quantity(name, {at: found[1] for at, found in matches if found})


def numeric_columns(grid: Grid) -> list[int]:
    named = (at for at, name in enumerate(grid.names) if name)
    return [at for at in named if mostly_numbers(grid.preview[at]) is not False]


def choose_quantity(grid: Grid, offered: Sequence[Quantity], hints: Hints) -> Quantity:
    """The one that --columns names, or that the sheet names in full, or else the first."""
    offered = [each for each in offered if each.runs]
    if hints.columns:
        chosen = hints.columns.choose(grid.names, numeric_columns(grid), grid.file)
        # `* Intensity` also catches totals, and longer names such as `MaxLFQ Intensity`.
        for each in sorted(offered, key=lambda each: len(each.name)):
            inside = {at: each.runs[at] for at in chosen if at in each.runs}
            if len(inside) in (len(chosen), len(each.runs)):
                return Quantity(each.name, inside)
        headers = [grid.names[at] for at in chosen]
        known = {run for each in offered for run in each.runs.values()}
        runs = next(filter(known.issuperset, without_shared_affixes(headers)), headers)
        return Quantity(", ".join(hints.columns.patterns), dict(zip(chosen, runs, strict=True)))
    if not offered:
        raise InputError(
            f"No column holds a run's intensities. The columns are {listing(grid.names, 12)}.",
            "Export the table with a quantity for each run, or name the columns with --columns.",
            grid.file,
        )
    return max(offered, key=lambda each: any(hints.is_sample(grid.names[at]) for at in each.runs))


def protein_study(
    grid: Grid,
    hints: Hints,
    format: str,
    chosen: Quantity,
    *,
    id: int,
    id_parts: Sequence[str] = (),
    protein: int | None = None,
    entry: int | None = None,
    facts: Sequence[str] = (),
) -> TableStudy:
    """The columns `id_parts` complete each row's id, as a site's position does.

    `protein` is the column of each row's protein, where the rows are peptides to be rolled up.
    `entry` is that of its name in the database, where only that marks a contaminant.
    """
    described = grid.find_all(*facts, *id_parts, *_DECOY_FLAGS, *_CONTAMINANT_FLAGS)
    extra = [at for at in (protein, entry) if at is not None]
    roles = Roles(id, list(chosen.runs), [*dict.fromkeys(described + extra)])
    study = grid_study(grid, roles, format)
    annotation = dict(study.annotation)
    parts = [annotation.pop(name) for name in id_parts if name in annotation]
    ids = [
        "_".join(filter(None, (name, "".join(cell.split(";")[0] for cell in cells if cell))))
        for name, *cells in zip(study.ids, *parts, strict=True)
    ]
    proteins = None if protein is None else annotation.pop(grid.names[protein], [None] * len(ids))
    if entry is not None and (entries := annotation.pop(grid.names[entry], None)):
        annotation["Contaminant"] = ["+" if _CONTAMINANT.match(n or "") else "" for n in entries]
    runs, values = _add_up(list(chosen.runs.values()), study.values)
    headers = {run: grid.names[at] for at, run in reversed(list(chosen.runs.items()))}
    sheet = {} if runs == list(study.samples) else {"title": [headers[run] for run in runs]}
    study = replace(study, ids=ids, samples=runs, values=values, annotation=annotation, sheet=sheet)
    return finish_study(
        _each_once(study) if proteins is None else study, hints, chosen.name, proteins
    )


def finish_study(
    study: TableStudy, hints: Hints, quantity: str, proteins: Sequence[str | None] | None = None
) -> TableStudy:
    """Name the runs, leave out what is no measurement, and say what was read."""
    notes = [f"The quantity read is {quantity!r}; --columns takes another.", *study.notes]
    study, keep = _wanted_rows(study, study.ids if proteins is None else proteins, hints, notes)
    if proteins is not None:
        genes = [proteins[row] or "" for row in np.flatnonzero(keep).tolist()]
        study = replace(keep_rows(study, keep), genes=genes)
        study = replace(study, annotation=_commonest(study.annotation, genes))
    else:
        study = keep_rows(study, keep)
    study = replace(_with_short_names(study), quantity=quantity)
    measured = np.where(study.values == 0, np.nan, study.values)
    used = np.fmin.reduce(measured, initial=np.inf) < np.fmax.reduce(measured, initial=-np.inf)
    if used.any() and not used.all():  # such as a plex's unused channels
        empty = [name for name, full in zip(study.samples, used, strict=True) if not full]
        notes.append(f"These runs hold one value at most, and were left out: {listing(empty)}.")
        for name in empty:
            hints.excluded(name)  # which is then not an unknown name
        study = study.take(np.flatnonzero(used).tolist())
    if re.search(r"(?i)count|peptides", quantity):
        return replace(study, scale="counts", notes=notes)
    large = np.nanmax(study.values, initial=0) > HIGHEST_LOG
    return replace(
        study,
        assay="proteins" if proteins is None else "peptides",
        scale="linear" if large else stated_scale([quantity]),
        notes=notes,
    )


def _add_up(runs: Sequence[str], values: Floats) -> tuple[list[str], Floats]:
    distinct = {run: at for at, run in enumerate(dict.fromkeys(runs))}
    if len(distinct) == len(runs):
        return list(runs), values
    members = np.eye(len(distinct))[[distinct[run] for run in runs]]
    return list(distinct), np.nan_to_num(values) @ members


def _each_once(study: TableStudy) -> TableStudy:
    """A table of peptides repeats a protein's own quantity in each of its rows."""
    if len(set(study.ids)) == len(study.ids):
        return study
    keys = list(zip(study.ids, map(np.ndarray.tobytes, study.values), strict=True))
    first = {key: at for at, key in reversed(list(enumerate(keys)))}
    return keep_rows(study, np.array([first[key] == at for at, key in enumerate(keys)]))


def _wanted_rows(
    study: TableStudy, proteins: Sequence[str | None], hints: Hints, notes: list[str]
) -> tuple[TableStudy, Bools]:
    """The study without its columns of flags, and the rows to keep."""

    def marked(prefix: re.Pattern[str], columns: Sequence[str]) -> Bools:
        nonlocal study
        found = np.array([bool(prefix.match(name or "")) for name in proteins], dtype=bool)
        for column in columns:
            study, flags = pop_flags(study, column, "+", "true")
            found |= flags
        return found

    false = marked(_DECOY, _DECOY_FLAGS) | np.array([not name for name in proteins], dtype=bool)
    contaminants = marked(_CONTAMINANT, _CONTAMINANT_FLAGS) & ~false
    if false.any():
        notes.append(
            f"Decoys, and rows without a protein or identified only by a modified site, were "
            f"left out: {counted(int(false.sum()), 'row')}."
        )
    if not contaminants.any():
        return study, ~false
    if hints.keep_contaminants:
        marks: Cells = ["+" if flag else None for flag in contaminants]
        return replace(study, annotation={**study.annotation, "contaminant": marks}), ~false
    notes.append(
        f"Contaminants were left out: {counted(int(contaminants.sum()), 'row')}. "
        "--keep-contaminants keeps them, as plasma's albumin needs."
    )
    return study, ~(false | contaminants)


def _commonest(
    annotation: Mapping[str, Sequence[str | None]], proteins: Sequence[str]
) -> dict[str, Cells]:
    """A shared peptide lists every gene that has it, so a protein's peptides can disagree."""
    agreed: dict[str, Cells] = {}
    for column, cells in annotation.items():
        said = defaultdict(list)
        for protein, cell in zip(proteins, cells, strict=True):
            if cell:
                said[protein].append(cell)
        chosen = {protein: mode(sorted(texts)) for protein, texts in said.items()}
        agreed[column] = [chosen.get(protein) for protein in proteins]
    return agreed


def _with_short_names(study: TableStudy) -> TableStudy:
    """Runs without their numbers, folders and endings. A sheet may still use the long names."""
    files = [_RUN_NUMBER.sub("", name) for name in study.samples]
    bare = [_RUN_FILE.sub("", name) for name in files]
    short = [
        name if name == file else re.split(r"[/\\]", name)[-1]
        for name, file in zip(bare, files, strict=True)
    ]
    names = next((each for each in (short, bare) if len(set(each)) == len(each)), study.samples)
    if list(names) == list(study.samples):
        return study
    return replace(study, samples=names, sheet={"title": study.samples, **study.sheet})
