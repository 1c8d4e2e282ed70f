"""MaxQuant's proteinGroups.txt."""

import re
from dataclasses import replace

import numpy as np

from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.tabular.grid_study import grid_study, keep_rows, pop_flags
from steadynorm.io.tabular.header import header_with
from steadynorm.io.tabular.roles import Roles
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_MEASURES = ("LFQ intensity", "Reporter intensity corrected", "Reporter intensity", "Intensity")
_DISCARDS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")
_ANY_MEASURE = r"(?:LFQ.|Reporter.)?intensity[ .]\w+"


def read(source: Source, _: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, header_with("Protein.IDs"))
    for measure in _MEASURES:
        pattern = re.compile(f"(?i){measure.replace(' ', '.')}[ .](?!count)(.+)")
        signals = {at: m[1] for at, m in enumerate(map(pattern.fullmatch, grid.names)) if m}
        if signals:
            break
    if measure.startswith("Reporter"):  # a bare channel number sums that channel over experiments
        signals = {at: name for at, name in signals.items() if not name.isdecimal()} or signals
    facts = grid.find_all("Gene names", "Protein names", *_DISCARDS)
    roles = Roles(grid.require("Protein IDs", "Majority protein IDs"), list(signals), facts)
    study = grid_study(grid, roles, "MaxQuant protein groups", list(signals.values()))
    discarded = np.zeros(len(study.ids), dtype=bool)
    for column in _DISCARDS:
        study, flags = pop_flags(study, column, "+")
        discarded |= flags
    notes = [f"The columns '{measure}' were read, with zeros as gaps.", *study.notes]
    if discarded.any():
        notes.append(
            f"{discarded.sum():,} decoys, contaminants and proteins identified only by a "
            "modified site were left out."
        )
    values = np.where(study.values == 0, np.nan, study.values)
    return keep_rows(replace(study, values=values, notes=notes), ~discarded)


FORMAT = Format(lambda s: s.has_column("Protein.IDs") and s.has_column(_ANY_MEASURE), read)
