"""The page's sortable tables. A cell is text, or a number's text and its value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from steadynorm.analysis.changes import FDR, Changes
from steadynorm.core.names import Words, counted
from steadynorm.report.checks import Verdict
from steadynorm.result import Result

Cell = str | tuple[str, str]

MOST_GENES, MOST_ARRAYS, MOST_SETS = 1000, 2500, 300
_LONGEST_TEXT = 120
SMALLEST_P = 1e-300  # a double ends soon after, and a p-value of 0 has no logarithm


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    left_out: str = ""  # where the rest is, if these are not all


@dataclass(frozen=True)
class SetList:
    """One test of gene sets. Its table holds only the sets that passed."""

    id: str
    title: str
    summary: str
    table: Table
    reading: str


def contrast_list(result: Result, changes: Sequence[Changes]) -> Table:
    """contrasts.tsv, beside what the usual method would do to each contrast."""
    named = {record.contrast: record for record in result.records}
    records = [named[contrast.name] for contrast in changes]
    columns: dict[str, list[Cell]] = {
        "Contrast": [text_cell(contrast.name) for contrast in changes],
        "Up": [number_cell(int(contrast.up.sum()), ",") for contrast in changes],
        "Down": [number_cell(int(contrast.down.sum()), ",") for contrast in changes],
    }
    if any(record.untested for record in records):
        columns["Not tested"] = [number_cell(record.untested, ",") for record in records]
    if any(record.anchor for record in records):
        columns["Anchor"] = [record.anchor or "" for record in records]
        columns["Its error"] = [number_cell(record.anchor_se, ".2f") for record in records]
    if result.usual:
        shifts = {safety.contrast: safety.shift for safety in result.usual.safety}
        header = f"Shift by {result.assay.usual_name}"
        columns[header] = [number_cell(shifts[record.contrast], ".2f") for record in records]
    return from_columns(columns)


def array_list(result: Result, verdicts: Sequence[Verdict]) -> Table:
    """Every array, with those that need attention first."""
    reasons: dict[str, list[str]] = {}
    for verdict in verdicts:
        for name in verdict.arrays:
            reasons.setdefault(name, []).append(verdict.title)
    frame = result.arrays.sort(~pl.col("sample").is_in(list(reasons)), maintain_order=True)
    frame = frame.head(MOST_ARRAYS)
    columns: dict[str, list[Cell]] = {}
    for name in ("sample", "group", "pair", "batch"):
        if name in frame.columns:
            columns[name.capitalize()] = [text_cell(cell) for cell in frame[name]]
    for name, header, form in (
        ("offset", "Offset", "+.3f"),
        ("offset_se", "Standard error", ".3f"),
        ("library_size", "Reads", ",.0f"),
        ("weight", "Weight", ".2f"),
        ("percent_present", "Present (%)", ".1f"),
        ("saturated_share", "Saturated", ".2%"),
    ):
        if name in frame.columns and frame[name].count():
            columns[header] = [number_cell(cell, form) for cell in frame[name]]
    if reasons:
        columns["Named by"] = [", ".join(reasons.get(name, ())) for name in frame["sample"]]
    return from_columns(columns, len(result.arrays), "arrays.tsv")


def ranked_sets(tests: pl.DataFrame, words: Words) -> SetList:
    numbers = {
        "set_size": "Set size",
        "p_value": "p-value",
        "fdr": "FDR",
        "strict_fdr": "Strict FDR",
    }
    passed = tests.filter(pl.col("fdr") < FDR, pl.col("strict_fdr") < FDR)
    summary = _summary(tests, "significantly shifted")
    if (tests["fdr"] < FDR).any():
        strict = passed["gene_set"].n_unique()
        summary += f" Of those, {strict or 'none'} would also pass the strict FDR."
    return SetList(
        "ranked-sets",
        "Sets that moved as a whole",
        summary
        + words(
            " This test ranks all genes, so a set can move "
            "although none of its genes is significant."
        ),
        _significant_sets(tests, numbers, "gene_sets.tsv"),
        words(
            "The strict FDR allows for how closely each set's own genes move together. "
            "Every set is in gene_sets.tsv."
        ),
    )


def enriched_sets(tests: pl.DataFrame, words: Words) -> SetList:
    numbers = {"hits": "Significant", "set_size": "Set size", "fold_enrichment": "Enrichment"}
    numbers |= {"p_value": "EASE score", "fdr": "FDR"}
    return SetList(
        "sets",
        words("Sets among the significant genes"),
        _summary(tests, "enriched"),
        _significant_sets(tests, numbers, "enrichment.tsv"),
        words(
            "An enrichment of 3 is three times as many significant genes as chance would give. "
            "The EASE score is a cautious form of Fisher's exact test. "
            "Every set is in enrichment.tsv."
        ),
    )


def _summary(tests: pl.DataFrame, state: str) -> str:
    found, tested = (t["gene_set"].n_unique() for t in (tests.filter(pl.col("fdr") < FDR), tests))
    where = " in some contrast" if found and tests["contrast"].n_unique() > 1 else ""
    return (
        f"Of {counted(tested, 'set')} tested, {f'{found:,}' if found else 'none'} "
        f"{'are' if found > 1 else 'is'} {state} at {FDR:.0%} FDR{where}."
    )


def _significant_sets(tests: pl.DataFrame, numbers: dict[str, str], file: str) -> Table:
    found = tests.filter(pl.col("fdr") < FDR).sort("p_value", maintain_order=True)
    frame, texts = found.head(MOST_SETS), {"gene_set": "Gene set"}
    if tests["contrast"].n_unique() > 1:
        texts["contrast"] = "Contrast"
    texts["direction"] = "Direction"
    columns: dict[str, list[Cell]] = {
        header: [text_cell(cell) for cell in frame[name]] for name, header in texts.items()
    }
    for name, header in numbers.items():
        form = ",.0f" if frame[name].dtype.is_integer() else ".1f"
        chance = name.endswith(("p_value", "fdr"))
        columns[header] = [_probability(c) if chance else number_cell(c, form) for c in frame[name]]
    return from_columns(columns, len(found), file)


def from_columns(columns: dict[str, list[Cell]], total: int = 0, file: str = "") -> Table:
    rows = list(zip(*columns.values(), strict=True))
    left_out = f"Only these are in the page; {file} has all {total:,}." if total > len(rows) else ""
    return Table(list(columns), rows, left_out)


def text_cell(cell: str | None) -> str:
    cell = cell or ""
    return cell if len(cell) <= _LONGEST_TEXT else cell[:_LONGEST_TEXT] + "…"


def number_cell(value: float | None, form: str) -> Cell:
    if value is None or math.isnan(value):
        return "", ""
    return format(value, form), f"{value:.6g}"


def _probability(value: float | None) -> Cell:
    if value is None:
        return "", ""
    if value < SMALLEST_P:
        return f"< {SMALLEST_P}", "0"
    return number_cell(value, ".3f" if value >= 0.001 else ".1e")
