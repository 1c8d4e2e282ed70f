"""The page's sortable tables. A cell is text, or a number's text and its value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from steadynorm.analysis.tests import Changes
from steadynorm.report.checks import Verdict
from steadynorm.result import Result

Cell = str | tuple[str, str]

MOST_GENES, MOST_ARRAYS, MOST_SETS = 1000, 2500, 300
_LONGEST_TEXT = 120


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def top_genes(result: Result, changes: Sequence[Changes]) -> Table:
    ids, symbols = result.data.ids, result.annotation.get("symbol")
    means = result.analysis.levels
    picked = [
        (contrast, int(row))
        for contrast in changes[:MOST_GENES]
        for row in contrast.ranking[: max(MOST_GENES // len(changes), 1)]
    ]
    columns: dict[str, list[Cell]] = {
        result.words("Gene"): [text_cell(ids[row]) for _, row in picked]
    }
    if symbols is not None:
        columns["Symbol"] = [text_cell(symbols[row]) for _, row in picked]
    if len(changes) > 1:
        columns["Contrast"] = [text_cell(contrast.name) for contrast, _ in picked]
    columns["log2 fold change"] = [
        number_cell(c.log2_fold_change[row], "+.2f") for c, row in picked
    ]
    columns["Mean"] = [number_cell(means[row], ".2f") for _, row in picked]
    columns["p-value"] = [_probability(c.p_value[row]) for c, row in picked]
    columns["FDR"] = [_probability(c.fdr[row]) for c, row in picked]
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
        ("weight", "Weight", ".2f"),
        ("percent_present", "Present (%)", ".1f"),
        ("saturated_share", "Saturated", ".2%"),
    ):
        if name in frame.columns and frame[name].count():
            columns[header] = [number_cell(cell, form) for cell in frame[name]]
    if reasons:
        columns["Named by"] = [", ".join(reasons.get(name, ())) for name in frame["sample"]]
    return from_columns(columns)


def top_sets(enrichment: pl.DataFrame) -> Table:
    frame = (
        enrichment.filter(pl.col("hits") > 0).sort("p_value", maintain_order=True).head(MOST_SETS)
    )
    columns: dict[str, list[Cell]] = {"Gene set": [text_cell(cell) for cell in frame["gene_set"]]}
    if enrichment["contrast"].n_unique() > 1:
        columns["Contrast"] = [text_cell(cell) for cell in frame["contrast"]]
    columns["Among"] = [f"genes {direction}" for direction in frame["direction"]]
    columns["Changed"] = [number_cell(cell, ",") for cell in frame["hits"]]
    columns["Set size"] = [number_cell(cell, ",") for cell in frame["set_size"]]
    columns["Enrichment"] = [number_cell(cell, ".1f") for cell in frame["fold_enrichment"]]
    columns["EASE score"] = [_probability(cell) for cell in frame["p_value"]]
    columns["FDR"] = [_probability(cell) for cell in frame["fdr"]]
    return from_columns(columns)


def top_ranked_sets(ranked: pl.DataFrame) -> Table:
    frame = ranked.sort("p_value", maintain_order=True, nulls_last=True).head(MOST_SETS)
    columns: dict[str, list[Cell]] = {"Gene set": [text_cell(cell) for cell in frame["gene_set"]]}
    if ranked["contrast"].n_unique() > 1:
        columns["Contrast"] = [text_cell(cell) for cell in frame["contrast"]]
    columns["Direction"] = list(frame["direction"])
    columns["Set size"] = [number_cell(cell, ",") for cell in frame["set_size"]]
    for name, header in (("p_value", "p-value"), ("fdr", "FDR"), ("strict_fdr", "Strict FDR")):
        columns[header] = [_probability(cell) for cell in frame[name]]
    return from_columns(columns)


def from_columns(columns: dict[str, list[Cell]]) -> Table:
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def text_cell(cell: str | None) -> str:
    cell = cell or ""
    return cell if len(cell) <= _LONGEST_TEXT else cell[:_LONGEST_TEXT] + "…"


def number_cell(value: float | None, form: str) -> Cell:
    if value is None or math.isnan(value):
        return "", ""
    return format(value, form), f"{value:.6g}"


def _probability(value: float) -> Cell:
    if value < 1e-300:
        return "< 1e-300", "0"
    return number_cell(value, ".3f" if value >= 0.001 else ".1e")
