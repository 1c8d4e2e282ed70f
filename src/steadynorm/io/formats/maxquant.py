"""MaxQuant's protein groups, peptides and modified sites: label-free, isobaric or SILAC."""

import re
from dataclasses import replace

import numpy as np

from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.formats.protein_table import (
    Quantity,
    choose_quantity,
    has_header,
    loosely,
    protein_study,
    quantity,
)
from steadynorm.io.tabular.grid import Grid
from steadynorm.io.tabular.header import header_with
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_ROW_NAMES = "Protein IDs|Majority protein IDs|Leading razor protein|Positions within proteins"
# Older versions call the corrected channels "Reporter intensity", beside "not corrected" ones.
_QUANTITIES = (
    *("LFQ intensity", "Reporter intensity corrected", "Reporter intensity"),
    *("Reporter intensity not corrected", "Intensity", "iBAQ"),
)
_FACTS = ("Gene names", "Protein names")
_MULTIPLICITY = re.compile(r"___\d+$")  # of a site: how many modifications its peptide had


def read(source: Source, hints: Hints) -> TableStudy:
    header = header_with("|".join(map(loosely, _ROW_NAMES.split("|"))))
    grid = TextGrid(source.data, source.path, header)
    chosen = choose_quantity(grid, [_runs_only(grid, name) for name in _QUANTITIES], hints)
    if grid.find("Positions within proteins") is not None:
        position = "Position" if grid.find("Position") is not None else "Positions within proteins"
        study = protein_study(
            grid,
            hints,
            "MaxQuant sites",
            chosen,
            id=grid.require("Protein", "Leading proteins", "Proteins"),
            id_parts=("Amino acid", position),
            facts=(*_FACTS, "Localization prob"),
        )
    elif (protein := grid.find("Leading razor protein")) is not None:
        study = protein_study(
            grid,
            hints,
            "MaxQuant peptides",
            chosen,
            id=grid.require("Sequence"),
            protein=protein,
            facts=_FACTS,
        )
    else:
        ids = grid.require("Protein IDs", "Majority protein IDs")
        study = protein_study(grid, hints, "MaxQuant protein groups", chosen, id=ids, facts=_FACTS)
    if study.scale == "counts":
        return study
    values = np.where(study.values == 0, np.nan, study.values)
    study = replace(study, values=values, gaps_were_zeros=True)
    if chosen.name.startswith("Reporter") or _is_silac(grid):
        return _with_experiments(study)
    return study


def _runs_only(grid: Grid, name: str) -> Quantity:
    """A quantity's columns, without those that add up others."""
    others = "(?!(?:count|corrected|not.corrected)[ .]|peptides$)"
    runs = quantity(grid, name, f"{loosely(name)}[ .]{others}(.+)").runs
    whole = {at: run for at, run in runs.items() if not _MULTIPLICITY.search(run)}
    known = set(whole.values())
    parts = {at: _MULTIPLICITY.sub("", run) for at, run in runs.items() if at not in whole}
    runs = whole | {at: run for at, run in parts.items() if run not in known}
    if name.startswith("Reporter"):
        label = r"\d+"
    elif _is_silac(grid):
        label = "[LMH]"
    else:
        return Quantity(name, runs)
    # A bare label sums that channel over the experiments, and a bare experiment its channels.
    names = set(runs.values())
    totals = {found[1] for run in names if (found := re.fullmatch(f"{label}[ .](.+)", run))}
    for pattern in (f"{label}[ .].+", label):
        channels = {at: run for at, run in runs.items() if re.fullmatch(pattern, run)}
        if channels := {at: run for at, run in channels.items() if run not in totals} or channels:
            return Quantity(name, channels)
    return Quantity(name, runs)


def _is_silac(grid: Grid) -> bool:
    """Label-free experiments may be named L and H too, but then have no total of their own."""
    runs = set(quantity(grid, "", "Intensity[ .](.+)").runs.values())
    nested = any({f"L{gap}{run}", f"H{gap}{run}"} <= runs for run in runs for gap in " .")
    return nested or any(re.match(r"(?i)ratio.[HM].L\b", name) for name in grid.names)


def _with_experiments(study: TableStudy) -> TableStudy:
    """Channels of one experiment were measured together, which a design may need to know."""
    experiments = [re.sub(r"^\w+[ .]?", "", name) or None for name in study.samples]
    if len(set(experiments)) < 2:
        return study
    note = (
        f"The channels come from {len(set(experiments))} experiments. Where the groups are spread "
        "over them, allow for that with --batch experiment."
    )
    sheet = {**study.sheet, "experiment": experiments}
    return replace(study, sheet=sheet, notes=[*study.notes, note])


FORMAT = Format(lambda source: has_header(source, _ROW_NAMES, r"(?:intensity|ibaq)[ .]\w"), read)
