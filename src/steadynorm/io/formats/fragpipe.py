"""FragPipe's combined label-free tables, and the reports of its TMT-Integrator."""

from dataclasses import replace

import numpy as np

from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.formats.protein_table import (
    Quantity,
    choose_quantity,
    has_header,
    loosely,
    numeric_columns,
    protein_study,
    quantity,
)
from steadynorm.io.tabular.header import header_with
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
_FARTHEST_RATIO = 3  # in log2; the typical abundance is far beyond it


def read_combined(source: Source, hints: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, header_with("Protein.ID"))
    run = ".+" + "".join(rf"(?<![ .]{word})(?<!^{word})" for word in _QUALIFIERS)
    offered = [quantity(grid, name, f"({run})[ .]{loosely(name)}") for name in _QUANTITIES]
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
    # CPTAC's reports end with each plex's own reference.
    runs = {at: grid.names[at] for at in columns if not grid.names[at].startswith("RefInt_")}
    chosen = choose_quantity(grid, [Quantity("abundance", runs)], hints)
    id = grid.require("Index")
    study = protein_study(
        grid, hints, "FragPipe TMT report", chosen, id=id, facts=("Gene", "ProteinID", _REFERENCE)
    )
    annotation = dict(study.annotation)
    references = annotation.pop(_REFERENCE, None)
    study = replace(study, annotation=annotation, scale=study.scale or "log2")
    if references is None or np.nanmedian(np.abs(study.values)) > _FARTHEST_RATIO:
        return study
    level = np.array([float((cell or "nan").replace(",", ".")) for cell in references])
    note = f"The values are log2 ratios, and each row's {_REFERENCE} was added to them."
    return replace(study, values=study.values + level[:, None], notes=[*study.notes, note])


COMBINED = Format(
    lambda source: (
        has_header(source, "Entry Name", r"[ .](?:Intensity|Spectral.Count)")
        and has_header(source, "Protein ID", "")
    ),
    read_combined,
)
TMT = Format(lambda source: has_header(source, _REFERENCE, "Max.?Pep.?Prob|Number.?PSM"), read_tmt)
