"""DIA-NN's matrices of protein groups, genes, precursors and sites."""

from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.formats.protein_table import (
    Quantity,
    choose_quantity,
    has_header,
    numeric_columns,
    protein_study,
)
from steadynorm.io.spelling import names_a_fact
from steadynorm.io.tabular.header import header_with
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

# The runs follow these, named by their files alone.
_LEADING = (
    *("Protein.Group", "Protein.Ids", "Protein.Names", "Genes", "First.Protein.Description"),
    *("N.Sequences", "N.Proteotypic.Sequences", "Proteotypic", "Stripped.Sequence"),
    *("Modified.Sequence", "Precursor.Charge", "Precursor.Id", "All Mapped Proteins"),
    *("All Mapped Genes", "Protein", "Gene.Names", "Residue", "Site", "Sequence"),
)
_FACTS = ("Genes", "Gene.Names", "Protein.Names", "First.Protein.Description")
_RUN_FILE = r"\.(?:raw|mzml|d|wiff|dia)\b"
_RUN_PATH = rf"[/\\][^\t/\\]+{_RUN_FILE}"


def read(source: Source, hints: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, header_with("Protein.Group|Gene"))
    leading = set(grid.find_all(*_LEADING))
    runs = {at: grid.names[at] for at in numeric_columns(grid) if at not in leading}
    runs = {at: run for at, run in runs.items() if hints.is_sample(run) or not names_a_fact(run)}
    protein, parts = None, ("Residue", "Site")
    if (id := grid.find("Precursor.Id")) is not None:
        kind, name, protein = "precursors", "Precursor.Normalised", grid.require("Protein.Group")
    elif (id := grid.find("Protein.Group")) is not None:
        kind, name = "protein groups", "PG.MaxLFQ"
    elif (id := grid.find("Protein")) is not None:
        kind, name = "sites", "site quantity"
    else:
        kind, name, id = "genes", "Genes.MaxLFQ", grid.require("Genes")
    chosen = choose_quantity(grid, [Quantity(name, runs)], hints)
    format = f"DIA-NN {kind}"
    return protein_study(
        grid, hints, format, chosen, id=id, id_parts=parts, protein=protein, facts=_FACTS
    )


def recognises(source: Source) -> bool:
    return has_header(
        source, "Protein.Group", rf"Protein\.(?:Ids|Names)|First\.Protein|{_RUN_FILE}"
    ) or has_header(source, "Genes|Residue", rf"N\.Proteotypic|{_RUN_PATH}")


FORMAT = Format(recognises, read)
