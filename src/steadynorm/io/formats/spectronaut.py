"""Spectronaut's pivot reports, whose columns read `[1] run.raw.PG.Quantity`."""

from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.formats.protein_table import (
    choose_quantity,
    loosely,
    protein_study,
    quantity,
)
from steadynorm.io.tabular.header import header_with
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

PROTEIN_COLUMNS = ("PG.ProteinGroups", "PG.ProteinAccessions", "PG.UniProtIds", "PG.ProteinNames")
FACTS = ("PG.Genes", "PG.ProteinDescriptions")
_OF_PROTEINS = ("PG.Quantity", "PG.MS2Quantity", "PG.MS1Quantity", "PG.Log2Quantity", "PG.IBAQ")
_OF_PEPTIDES = (
    *("PEP.Quantity", "PEP.MS2Quantity", "PEP.MS1Quantity", "EG.TotalQuantity (Settings)"),
    *("EG.TargetQuantity (Settings)", "FG.Quantity", "FG.MS2Quantity", "FG.MS1Quantity"),
)
_PEPTIDE_COLUMNS = (
    *("EG.PrecursorId", "EG.ModifiedSequence", "EG.ModifiedPeptide", "PEP.GroupingKey"),
    "PEP.StrippedSequence",
)
_ANY_QUANTITY = r"[^\t,;\"]\.(?:pg|pep|eg|fg|ptm)\.(?:[a-z0-9]*quantity|ibaq)"


def read(source: Source, hints: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, header_with(_ANY_QUANTITY))
    site, peptide = grid.find("PTM.CollapseKey"), grid.find(*_PEPTIDE_COLUMNS)
    names = ("PTM.Quantity", *(() if peptide is None else _OF_PEPTIDES), *_OF_PROTEINS)
    offered = [quantity(grid, name, rf"(.+)\.{loosely(name)}\W?") for name in names]
    chosen = choose_quantity(grid, offered, hints)
    protein = None
    if site is not None and chosen.name not in _OF_PROTEINS:
        kind, id = "sites", site
    elif peptide is not None and chosen.name not in _OF_PROTEINS:
        kind, id, protein = "peptides", peptide, grid.require(*PROTEIN_COLUMNS, "PG.Genes")
    else:
        kind, id = "protein groups", grid.require(*PROTEIN_COLUMNS, "PG.Genes")
    format = f"Spectronaut {kind}"
    return protein_study(grid, hints, format, chosen, id=id, protein=protein, facts=FACTS)


FORMAT = Format(lambda source: source.has_column(_ANY_QUANTITY), read)
