"""Proteomics reports with one row per precursor and run.

Those that carry a quantity per protein are pivoted. The others name the file to give instead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from steadynorm.core.errors import InputError
from steadynorm.core.study import TableStudy
from steadynorm.io.formats import spectronaut
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.formats.protein_table import finish_study, has_header, numeric_columns
from steadynorm.io.size_limits import check_shape
from steadynorm.io.tabular.grid import Grid, parquet_grid
from steadynorm.io.tabular.header import header_with
from steadynorm.io.tabular.numbers import loose_numbers
from steadynorm.io.tabular.source import PARQUET_MAGIC, Source
from steadynorm.io.tabular.text_grid import TextGrid

_FDR = 0.01
_FOOTER_BYTES = 2**20  # a Parquet file ends with the names of its columns


@dataclass(frozen=True, kw_only=True)
class _Report:
    """A tool's names of columns. Where several are listed, the first that is present is taken."""

    tool: str
    instead: str  # the table that needs no pivot
    run: Sequence[str]
    protein: Sequence[str]
    precursor: Sequence[str]
    quantities: Sequence[str]
    q_values: Sequence[str]  # all of these
    facts: Sequence[str]

    def read(self, source: Source, hints: Hints) -> TableStudy:
        if source.data.startswith(PARQUET_MAGIC):
            grid: Grid = parquet_grid(source)
        else:
            grid = TextGrid(
                source.data, source.path, header_with("|".join(self.run)), rest=source.rest
            )
        column = grid.find(*self.quantities)
        if hints.columns:
            column = hints.columns.choose(grid.names, numeric_columns(grid), grid.file)[0]
        if column is None:
            raise self._refusal(grid, "no quantity for a protein")
        of_proteins = grid.names[column].upper().startswith("PG")
        protein = grid.require(*self.protein)
        row = protein if of_proteins else grid.require(*self.precursor)
        facts = {grid.names[at]: at for at in grid.find_all(*self.facts)}
        texts = {"run": grid.require(*self.run), "row": row, "protein": protein, **facts}
        long = self._lines(grid, texts, column)
        runs = [run for run in long["run"].unique(maintain_order=True) if run]
        long = long.filter("identified", pl.col("row") != "", pl.col("run") != "")

        rows = long.unique("row", keep="first", maintain_order=True)
        check_shape(len(rows), len(runs), source.path)
        cells = long.filter(pl.col("value").is_not_nan()).select("row", "run", "value").unique()
        if cells.select("row", "run").is_duplicated().any():
            raise self._refusal(grid, f"several values of {grid.names[column]} for one row and run")
        ids = rows["row"].to_list()
        values = np.full((len(ids), len(runs)), np.nan)
        places = (cells["row"].cast(pl.Enum(ids)), cells["run"].cast(pl.Enum(runs)))
        values[tuple(place.to_physical().to_numpy() for place in places)] = cells["value"]
        study = TableStudy(
            ids=ids,
            samples=runs,
            values=values,
            format=f"{self.tool} long report",
            annotation={name: [cell or None for cell in rows[name]] for name in facts},
            notes=[*grid.notes, f"The report was pivoted, at q-values of up to {_FDR}."],
        )
        proteins = None if of_proteins else rows["protein"].to_list()
        return finish_study(study, hints, grid.names[column], proteins)

    def _lines(self, grid: Grid, texts: Mapping[str, int], quantity: int) -> pl.DataFrame:
        """The `texts`, `value` and `identified`, from one parsing of what may be gigabytes."""
        q_values, decoys = grid.find_all(*self.q_values), grid.find_all("Decoy", "EG.IsDecoy")
        channels = grid.find_all("Channel")  # of plexDIA; blank without labels
        wanted = list({*texts.values(), *q_values, *decoys, *channels} - {quantity})
        written, values = grid.read(wanted, [quantity])
        cells = dict(zip(wanted, written, strict=True))
        long = pl.DataFrame({name: cells[at] for name, at in texts.items()})
        for at in channels:
            long = long.with_columns(
                (pl.col("run") + " " + cells[at].fill_null("")).str.strip_chars()
            )
        doubts = [loose_numbers(cells[at]).fill_nan(None) > _FDR for at in q_values]
        doubts += [cells[at].str.to_lowercase().is_in(["1", "true"]) for at in decoys]
        doubtful = pl.any_horizontal(pl.lit(False), *doubts).fill_null(False)
        return long.with_columns(value=values[:, 0], identified=~doubtful)

    def _refusal(self, grid: Grid, why: str) -> InputError:
        return InputError(
            f"This is {self.tool}'s long report, and it has {why}.",
            f"Give {self.instead} in its place.",
            grid.file,
        )


_DIANN = _Report(
    tool="DIA-NN",
    instead="report.pg_matrix.tsv",
    run=("Run", "File.Name"),
    protein=("Protein.Group",),
    precursor=("Precursor.Id",),
    quantities=("PG.MaxLFQ", "PG.Normalised", "PG.Quantity", "Precursor.Normalised"),
    q_values=("Q.Value", "Global.PG.Q.Value"),
    facts=("Genes", "Protein.Names"),
)
_SPECTRONAUT = _Report(
    tool="Spectronaut",
    instead="a pivot report of PG.Quantity",
    run=("R.FileName", "R.Label"),
    protein=spectronaut.PROTEIN_COLUMNS,
    precursor=("EG.PrecursorId", "FG.Id"),
    quantities=("PG.Quantity", "PG.MS2Quantity", "PG.MS1Quantity"),
    q_values=("PG.Qvalue", "EG.Qvalue"),
    facts=spectronaut.FACTS,
)
_COMBINED = "FragPipe's combined_protein.tsv, or tmt-report/abundance_protein_MD.tsv"
_UNPIVOTED = (  # a column, a pattern in another, and the file to give
    ("Raw file", r"Leading.razor.protein|Scan.number", "MaxQuant's proteinGroups.txt"),
    ("Spectrum", r"Hyperscore|Assigned.Modifications", _COMBINED),
    ("Spectrum File", r"First.Scan|Annotated.Sequence", "Proteome Discoverer's table of proteins"),
    ("BioReplicate", r"PeptideSequence", "the search engine's own table of proteins"),
)


def _is_diann(source: Source) -> bool:
    if source.data.startswith(PARQUET_MAGIC):
        footer = source.data[-_FOOTER_BYTES:]
        return all(name in footer for name in (b"Precursor.Id", b"Protein.Group", b"Q.Value"))
    return has_header(source, "Run|File.Name", r"Protein\.Group")


def _instead(source: Source) -> str | None:
    files = (file for column, beside, file in _UNPIVOTED if has_header(source, column, beside))
    return next(files, None)


def _refuse(source: Source, _: Hints) -> TableStudy:
    raise InputError(
        "This report has a row for each spectrum or precursor in each run, not a column per run.",
        f"Give {_instead(source)} in its place.",
        source.path,
    )


DIANN = Format(_is_diann, _DIANN.read, streams=True)
SPECTRONAUT = Format(
    lambda source: has_header(source, "R.FileName|R.Label", r"PG\.\w"),
    _SPECTRONAUT.read,
    streams=True,
)
OTHERS = Format(_instead, _refuse)
