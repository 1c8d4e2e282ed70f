"""NanoString's nCounter: RCC files, and tables that give each probe's code class."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.study import TableStudy
from steadynorm.io.formats import table
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.spelling import file_stem
from steadynorm.io.tabular.grid_study import grid_study, keep_rows
from steadynorm.io.tabular.header import first_row, header_with
from steadynorm.io.tabular.roles import Roles, find_roles
from steadynorm.io.tabular.sample_columns import choose_columns
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_TAG = rb'(?im)^[" ]*<%s>[" \t,;]*$'
_ATTRIBUTES = ("ID", "Date", "GeneRLF", "CartridgeID", "FovCount", "FovCounted", "BindingDensity")
_OTHER_ANALYTES = ("SNV", "PROTEIN")  # of the 3D panels, each with a preparation of its own
_CLASS_HEADER, _RNA = "code.?class|class.name", "(?i)endogenous"
_PLEX_SET = re.compile(r"(?:Endogenous|Housekeeping)([1-8])s")


def read_rcc(source: Source, _: Hints) -> TableStudy:
    start, end = (re.search(_TAG % tag, source.data) for tag in (b"Code_Summary", b"/Code_Summary"))
    if not (start and end):
        raise InputError(
            "The RCC file has no whole Code_Summary section, which holds the counts.",
            "Copy it from the instrument, or download it, again.",
            source.path,
        )
    above, counts = source.data[: start.end()], source.data[start.end() : end.start()]
    grid = TextGrid(counts, source.path, first_row, first_line=above.count(b"\n") + 1)
    grid.require("CodeClass")
    facts = grid.find_all("CodeClass", "Accession")
    roles = Roles(grid.require("Name"), [grid.require("Count")], facts)
    study = grid_study(grid, roles, "NanoString RCC", [""])
    # The miRNA panels append a constant to each name, which differs from lot to lot.
    ids = [re.sub(r"\|[\d.]+$", "", name) for name in study.ids]
    sheet = {name: [_attribute(above, name)] for name in _ATTRIBUTES}
    sheet["title"] = [re.sub(r"_\d\d$", "", file_stem(source.path.name))]  # without the lane
    study = replace(study, ids=ids, sheet=sheet, scale="counts")
    return _classified(_split_plex_set(study, file_stem(source.path.name)))


def _attribute(sections: bytes, name: str) -> str | None:
    """The first value under this name: the sample's ID comes before the lane's."""
    found = re.search(rf'(?im)^"?{name}"?[\t,;](.*)'.encode(), sections)
    return (found[1].decode().strip('" \t,;') or None) if found else None


def _split_plex_set(study: TableStudy, stem: str) -> TableStudy:
    """A PlexSet lane holds up to eight samples, told apart by a digit in the class or the name."""
    classes = [cell or "" for cell in study.annotation.get("CodeClass", ())]
    if not any(map(_PLEX_SET.fullmatch, classes)):
        return study
    sets: dict[str, dict[tuple[str, str], float]] = {}
    for name, kind, count in zip(study.ids, classes, study.values[:, 0], strict=True):
        if gene := _PLEX_SET.fullmatch(kind):
            sets.setdefault(gene[1], {})[name, kind[:-2]] = count
        elif control := re.fullmatch(r"(POS|NEG)_([1-8])", name):
            sets.setdefault(control[2], {})[control[1], kind] = count
    sets = {number: rows for number, rows in sorted(sets.items()) if len(rows) > 2}
    rows = list(dict.fromkeys(row for counts in sets.values() for row in counts))
    return replace(
        study,
        ids=[name for name, _ in rows],
        samples=[f"{stem}_{number}" for number in sets],
        values=np.array([[counts.get(row, np.nan) for counts in sets.values()] for row in rows]),
        annotation={"CodeClass": [kind for _, kind in rows]},
        sheet={name: [*cells] * len(sets) for name, cells in study.sheet.items()},
    )


def read_table(source: Source, hints: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, header_with(_CLASS_HEADER), label_rows=None)
    classes = grid.find("CodeClass", "Class Name")
    if classes is None or not grid.strings([classes]).to_series().str.contains(_RNA).any():
        return table.read(source, hints)
    grid.names[classes] = "CodeClass"
    roles = find_roles(grid, hints.is_sample)
    ids = grid.find("Name", "Probe Name", "Gene Name", "Gene", "Symbol")
    if ids is not None:
        facts = sorted({*roles.facts, classes, ids if roles.id is None else roles.id})
        roles = replace(roles, id=ids, facts=facts)
    study = grid_study(grid, choose_columns(grid, roles, hints), "NanoString table")
    # nSolver's normalized counts are fractions, but keep the noise of counts.
    counts = np.nanmin(study.values, initial=0) == 0 and np.nanmax(study.values, initial=0) > 100
    return _classified(replace(study, scale="counts" if counts else None))


def _classified(study: TableStudy) -> TableStudy:
    """Housekeeping genes are the controls. Beside RNA, the other analytes are left out."""
    classes = [(cell or "").upper() for cell in study.annotation.get("CodeClass", ())]
    if not any(kind.startswith("ENDOGENOUS") for kind in classes):
        return study
    housekeeping = np.array([kind.startswith("HOUSEKEEPING") for kind in classes])
    others = np.array([kind.startswith(_OTHER_ANALYTES) for kind in classes])
    notes = list(study.notes)
    if others.any():
        tally = Counter(kind.partition("_")[0] for kind in np.array(classes)[others])
        kinds = " and ".join(f"{count} of class {kind}" for kind, count in sorted(tally.items()))
        notes.append(f"Probes that do not measure RNA were left out: {kinds}.")
    return keep_rows(replace(study, controls=housekeeping, notes=notes), ~others)


RCC = Format(
    lambda source: re.search(_TAG % b"(Sample_Attributes|Code_Summary)", source.start[:4096]),
    read_rcc,
)
TABLE = Format(lambda source: source.has_column(_CLASS_HEADER), read_table)
