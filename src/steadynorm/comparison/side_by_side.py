"""The page of `steadynorm compare`."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from steadynorm.analysis import usual
from steadynorm.analysis.changes import FDR
from steadynorm.comparison import scoring
from steadynorm.comparison.outcomes import CRITERIA, Comparison
from steadynorm.core.names import counted
from steadynorm.methods.registry import NO_METHOD, find_method
from steadynorm.report import comparison_plots as plots
from steadynorm.report.checks.signal import earlier_normalization
from steadynorm.report.drawing import Picture, draw
from steadynorm.report.findings import attention
from steadynorm.report.page import render_template, study_size
from steadynorm.report.plots.common import contrast_labels
from steadynorm.report.tables import MOST_GENES, Cell, Table, from_columns, number_cell, text_cell
from steadynorm.result import Result

_METHOD_COLUMNS = {
    "replicate_sd": ("Replicate SD", ".3f"),
    "error_in_copies": ("Error in copies", ".3f"),
    "error_in_replicates": ("Error in replicates", ".3f"),
    "stress_error": ("Stress: error", ".3f"),
    "stress_false_share": ("Stress: false", ".0%"),
    "stress_found_share": ("Stress: found", ".0%"),
}
_ARROWS = {"up": "▲ ", "down": "▼ ", "unchanged": ""}


def render_comparison(comparison: Comparison, *, command: str | None = None) -> str:
    source, dependent = comparison.unnormalized, comparison.dependent_genes
    contrast = _contrast_to_draw(comparison)
    return render_template(
        "comparison.html",
        {},
        subtitle=f"{study_size(source)} · {counted(len(comparison.outcomes), 'method')}",
        comparison=comparison,
        contrast=contrast,
        pictures={name: draw(plot) for name, plot in _figures(comparison, contrast)},
        Picture=Picture,
        words=source.words,
        usual=source.assay.usual_name,
        attention=attention(source.words, comparison.checks, command),
        prior=earlier_normalization(comparison.checks),
        glossary={name: _explain(name, source) for name in comparison.methods["method"]},
        methods=_method_table(comparison.methods),
        genes=_gene_table(dependent, comparison),
        dependent=len(dependent),
        reversed=int((dependent["depends"] == "direction").sum()),
        scoring=scoring,
        safety=usual,
        fdr=f"{FDR:.0%}",
        command=command,
    )


def _explain(name: str, source: Result) -> str:
    if name == NO_METHOD:
        return "The values as they came, for reference."
    return source.words(f"Normalizes arrays {find_method(name).description}.")


def _contrast_to_draw(comparison: Comparison) -> str | None:
    """The one that the usual method moves most, if there are replicates to test it."""
    design = comparison.unnormalized.design
    if not design.contrasts or len(design.samples) == len(design.columns):
        return None
    shifts = {each.contrast: each.shift for each in comparison.safety}
    return max(comparison.contrasts, key=lambda name: shifts.get(name, 0))


def _figures(
    comparison: Comparison, contrast: str | None
) -> Iterator[tuple[str, Callable[[], Figure]]]:
    if any(np.isfinite(each.shift) for each in comparison.safety):
        yield "shift", partial(plots.quantile_shift, comparison)
    if any(each.stress and np.isfinite(each.stress.error) for each in comparison.outcomes.values()):
        yield "stress", partial(plots.stress, comparison)
    for criterion in CRITERIA:
        if comparison.scored(criterion):
            yield criterion, partial(plots.criterion, comparison, criterion)
    yield "densities", partial(plots.densities, comparison)
    if contrast is not None:
        yield (
            "p_values",
            partial(plots.p_values, comparison, contrast, next(iter(comparison.outcomes))),
        )
        yield "overlap", partial(plots.overlap, comparison, contrast)


def _method_table(methods: pl.DataFrame) -> Table:
    columns: dict[str, list[Cell]] = {"Method": methods["method"].to_list()}
    for name, (header, form) in _METHOD_COLUMNS.items():
        if methods[name].count():
            columns[header] = [number_cell(value, form) for value in methods[name]]
    return from_columns(columns)


def _gene_table(genes: pl.DataFrame, comparison: Comparison) -> Table:
    total, each = len(genes), max(MOST_GENES // max(len(comparison.contrasts), 1), 1)
    genes = genes.filter(pl.int_range(pl.len()).over("contrast") < each).head(MOST_GENES)
    texts = {
        "id": comparison.unnormalized.words("Gene"),
        "symbol": "Symbol",
        "contrast": "Contrast",
        "depends": "Depends",
    }
    columns: dict[str, list[Cell]] = {
        header: [text_cell(text) for text in genes[name]]
        for name, header in texts.items()
        if name in genes.columns and (name != "contrast" or len(comparison.contrasts) > 1)
    }
    if "Contrast" in columns:
        labels = contrast_labels(comparison.unnormalized, comparison.contrasts, 32)
        short = dict(zip(comparison.contrasts, labels, strict=True))
        columns["Contrast"] = [short[name] for name in genes["contrast"]]
    for name in comparison.outcomes:
        if f"{name}_call" in genes.columns:
            cells = (number_cell(fold, "+.2f") for fold in genes[f"{name}_log2_fold_change"])
            calls = zip(genes[f"{name}_call"], cells, strict=True)
            columns[name] = [(_ARROWS[call] + cell[0], cell[1]) for call, cell in calls]
    return from_columns(columns, total, "dependent_genes.tsv")
