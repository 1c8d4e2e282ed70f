"""A matrix exported from Perseus, in which every column has a type."""

import re
from dataclasses import replace

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.formats.protein_table import Quantity, choose_quantity, protein_study
from steadynorm.io.tabular.header import header_with
from steadynorm.io.tabular.rows import find_separator, split_rows
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_TAG = re.compile(r"#!\{(?:[CN]:)?(.*?)\}(.*)")  # starts a row that describes the columns
_TYPED = re.compile(r"([CNTM]): (.+)")  # the other way to give a type: before the name
_QUANTITY = re.compile(r"(?i)(LFQ intensity|Reporter intensity(?: corrected)?|Intensity|iBAQ) (.+)")
_IDS = (
    *("Protein IDs", "Majority protein IDs", "Protein.Group", "PG.ProteinGroups", "Protein ID"),
    *("Accession", "Protein", "Proteins"),
)
_FACTS = ("Gene names", "Genes", "PG.Genes", "Gene", "Protein names")
_MOST_TAGGED_ROWS = 200


def read(source: Source, hints: Hints) -> TableStudy:
    separator = find_separator(source.data, source.path)
    rows = [row for _, row in split_rows(source.data, separator, _MOST_TAGGED_ROWS)]
    filled = [at for at, row in enumerate(rows) if "".join(row).strip()]
    tagged = [at for at in filled if _TAG.match(rows[at][0])]
    if tagged:
        header = max((at for at in filled if at < tagged[0]), default=0)
        grid = TextGrid(
            source.data, source.path, lambda _: (header, True), label_rows=tagged[-1] - header
        )
    else:
        grid = TextGrid(source.data, source.path, header_with("^[CNTM]: "))
    about = {}
    for start, *cells in (rows[at] for at in tagged):
        tag, cell = _TAG.findall(start)[0]
        about[tag] = [cell, *cells, *[""] * (len(grid.names) - len(cells) - 1)]
    types = about.pop("Type", None)
    if types is None:
        typed = [_TYPED.fullmatch(name) for name in grid.names]
        types = [found[1] if found else "E" for found in typed]
        grid.names = [_TYPED.sub(r"\2", name) for name in grid.names]

    main = {at: name for at, name in enumerate(grid.names) if name and types[at] == "E"}
    chosen = choose_quantity(grid, [_main_quantity(main)], hints)
    texts = [at for at in range(len(grid.names)) if types[at] == "T"]
    site = grid.find("Amino acid") is not None and grid.find("Position") is not None
    peptide, protein = grid.find("Sequence"), grid.find("Leading razor protein")
    if peptide is None or protein is None:
        peptide = protein = None
    id = next((at for at in (peptide, grid.find(*_IDS), *texts) if at is not None), None)
    if id is None:
        raise InputError(
            "No text column names the rows.", "Export the matrix with its protein ids.", source.path
        )
    study = protein_study(
        grid,
        hints,
        "Perseus matrix",
        chosen,
        id=id,
        id_parts=("Amino acid", "Position", "Multiplicity") if site else (),
        protein=protein,
        facts=_FACTS,
    )
    if not about:
        return study
    columns = [grid.names.index(title or "") for title in study.sheet.get("title", study.samples)]
    labels = {tag: [cells[at].strip() or None for at in columns] for tag, cells in about.items()}
    note = f"These rows below the header describe the runs: {listing(labels)}."
    return replace(study, sheet={**study.sheet, **labels}, notes=[*study.notes, note])


def _main_quantity(main: dict[int, str]) -> Quantity:
    """The main columns, without MaxQuant's name of the quantity where all have the same."""
    named = {at: found for at, name in main.items() if (found := _QUANTITY.fullmatch(name))}
    if len(named) == len(main) and len(kinds := {found[1] for found in named.values()}) == 1:
        return Quantity(kinds.pop(), {at: found[2] for at, found in named.items()})
    return Quantity("main columns", main)


def recognises(source: Source) -> bool:
    header = source.start.partition(b"\n")[0]
    return source.has_column(r'^"?#!\{') or bool(re.search(rb'[\t,;]"?T: \w', header))


FORMAT = Format(recognises, read)
