"""FragPipe's combined label-free tables, and the reports of its TMT-Integrator."""

from dataclasses import replace

import numpy as np
import polars as pl

from steadynorm.core.errors import InputError
from steadynorm.core.study import TableStudy
from steadynorm.core.types import Floats
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.formats.protein_table import (
    HIGHEST_LOG,
    Quantity,
    choose_quantity,
    has_header,
    loosely,
    numeric_columns,
    protein_study,
    quantity,
)
from steadynorm.io.tabular.header import header_with
from steadynorm.io.tabular.numbers import loose_numbers
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

# The best first. Versions before 17 have razor, unique and total intensities, and no plain one.
_QUANTITIES = (
    *("MaxLFQ Intensity", "Intensity", "Razor Intensity", "Total Intensity", "Unique Intensity"),
    *("MaxLFQ Total Intensity", "MaxLFQ Unique Intensity"),
    *("Spectral Count", "Total Spectral Count", "Unique Spectral Count", "Razor Spectral Count"),
)
_QUALIFIERS = ("MaxLFQ", "Razor", "Total", "Unique", "Combined")
_REFERENCE = "ReferenceIntensity"
_TMT_LEADING = (
    *("Index", "NumberPSM", "Gene", "ProteinID", "Peptide", "SequenceWindow", "Start", "End"),
    *("MaxPepProb", "Spectrum Number", "Multiplicity", "Best Localization", _REFERENCE),
)
_OF_PLEXES = ("RefInt_", "RefDInt_")
_FARTHEST_RATIO = 3  # in log2; the typical abundance is far beyond it


def read_combined(source: Source, hints: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, header_with("Protein.ID"))
    run = ".+" + "".join(rf"(?<![ .]{word})(?<!^{word})" for word in _QUALIFIERS)
    offered = [quantity(grid, name, f"({run})[ .]{loosely(name)}") for name in _QUANTITIES]
    if (last := grid.find("Indistinguishable Proteins")) is not None:  # one plex's protein.tsv
        channels = {at: grid.names[at] for at in numeric_columns(grid) if at > last}
        named = {at: name.removeprefix("Intensity ") for at, name in channels.items()}
        offered.append(Quantity("reporter intensity", named))
    if not hints.columns and not any(each.runs for each in offered):
        raise InputError(
            "This is FragPipe's table of one experiment, without a column for each run.",
            "Give combined_protein.tsv in its place.",
            source.path,
        )
    chosen = choose_quantity(grid, offered, hints)
    # Only the full name has the prefix of a contaminant from UniProt.
    full, accession = grid.find("Protein"), grid.require("Protein ID")
    facts = ("Gene", "Gene Names", "Description", "Protein Description")
    peptide = grid.find("Modified Sequence", "Peptide Sequence", "Sequence")
    if (site := grid.find("Index")) is not None:
        kind, id, protein = "sites", site, None
    elif peptide is not None:
        kind, id, protein = "peptides", peptide, accession
    else:
        kind, id, protein = "proteins", accession, None
    return protein_study(
        grid,
        hints,
        f"FragPipe {kind}",
        chosen,
        id=id,
        id_parts=("Charge",),
        protein=protein,
        entry=full,
        facts=facts,
    )


def read_tmt(source: Source, hints: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, header_with(loosely(_REFERENCE)))
    leading = grid.find_all(*_TMT_LEADING)
    columns = [at for at in numeric_columns(grid) if at not in leading]
    columns = [at for at in columns if at > max(leading)] or columns
    # A report may also hold each plex's own reference.
    runs = {at: grid.names[at] for at in columns if not grid.names[at].startswith(_OF_PLEXES)}
    chosen = choose_quantity(grid, [Quantity("abundance", runs)], hints)
    id = grid.require("Index")
    study = protein_study(
        grid,
        hints,
        "FragPipe TMT report",
        chosen,
        id=id,
        entry=grid.find("Protein"),
        facts=("Gene", "ProteinID", _REFERENCE),
    )
    annotation = dict(study.annotation)
    references = annotation.pop(_REFERENCE, None)
    study = replace(study, annotation=annotation)
    if study.scale is None and np.nanmedian(study.values) > _FARTHEST_RATIO:
        return replace(study, scale="log2")
    if references is None or not _are_log_ratios(study.values):
        return study
    level = loose_numbers(pl.Series(references, dtype=pl.String)).to_numpy()
    if np.nanmedian(level) > HIGHEST_LOG:
        level = np.log2(np.where(level > 0, level, np.nan))
    note = f"The values are log2 ratios, and each row's {_REFERENCE} was added to them."
    return replace(
        study, values=study.values + level[:, None], scale="log2", notes=[*study.notes, note]
    )


def _are_log_ratios(values: Floats) -> bool:
    return bool(np.nanmin(values) < 0 and np.nanmedian(np.abs(values)) < _FARTHEST_RATIO)


COMBINED = Format(
    lambda source: (
        has_header(source, "Entry Name", r"[ .](?:Intensity|Spectral.Count)")
        and has_header(source, "Protein ID", "")
    ),
    read_combined,
)
TMT = Format(lambda source: has_header(source, _REFERENCE, "Max.?Pep.?Prob|Number.?PSM"), read_tmt)
