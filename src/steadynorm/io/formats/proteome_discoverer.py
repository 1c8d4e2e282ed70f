"""Proteome Discoverer's proteins and peptide groups, with plain or R-friendly headers."""

import re
from dataclasses import replace

from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.formats.protein_table import (
    choose_quantity,
    has_header,
    loosely,
    protein_study,
    quantity,
)
from steadynorm.io.tabular.grid_study import keep_rows, pop_flags
from steadynorm.io.tabular.header import header_with
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_QUANTITIES = ("Abundance", "Abundances (Normalized)", "Abundances (Scaled)")
_OF_GROUPS = "Abundances (Grouped)"
_RUN = r"[\W_]+(?!(?:Ratios?|Counts?|CV|Standard.Error)(?![^\W_]))(\w.*)"
_FILE_AND_CHANNEL = re.compile(r"(F\d+)(?:[\W_]+(1\d\d(?:[NC]D?)?|Light|Medium|Heavy)(?![^\W_]))?")
_NOT_MASTERS = (
    "none",
    "ismasterproteincandidate",
    "ismasterproteinrejected",
    "master protein candidate",
    "rejected master protein",
)
_FACTS = ("Gene Symbol", "Gene", "Description", "Master Protein Descriptions")


def read(source: Source, hints: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, header_with("Accession"))
    offered = [quantity(grid, name, loosely(name) + _RUN) for name in (*_QUANTITIES, _OF_GROUPS)]
    chosen = choose_quantity(grid, offered, hints)
    if (id := grid.find("Accession")) is not None:
        format = "Proteome Discoverer proteins"
        study = protein_study(grid, hints, format, chosen, id=id, facts=(*_FACTS, "Master"))
        study = _masters(study)
    else:
        study = protein_study(
            grid,
            hints,
            "Proteome Discoverer peptides",
            chosen,
            id=grid.require("Annotated Sequence", "Sequence"),
            id_parts=("Modifications",),
            protein=grid.require("Master Protein Accessions"),
            facts=_FACTS,
        )
    # A run reads `F1: 126, Sample, Control`. A sheet may name just its file and channel.
    found = map(_FILE_AND_CHANNEL.match, study.samples)
    files = [" ".join(filter(None, each.groups())) if each else None for each in found]
    return replace(study, sheet={**study.sheet, "file": files}) if all(files) else study


def _masters(study: TableStudy) -> TableStudy:
    """The other members of a protein group repeat its peptides."""
    study, others = pop_flags(study, "Master", *_NOT_MASTERS)
    if not others.any():
        return study
    note = f"Proteins that are not their group's master were left out: {others.sum():,}."
    return keep_rows(replace(study, notes=[*study.notes, note]), ~others)


FORMAT = Format(
    lambda source: has_header(
        source, "Accession|Master Protein Accessions", r"Abundances?[ .:_]+[(\w]"
    ),
    read,
)
