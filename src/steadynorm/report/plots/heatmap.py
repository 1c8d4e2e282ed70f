"""The top genes, array by array."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from steadynorm.analysis.changes import Changes
from steadynorm.core.types import Floats, Ints
from steadynorm.report.plots.changes import Tests, changes_of
from steadynorm.report.plots.common import (
    colour_scale,
    gene_labels,
    group_key,
    group_strips,
    needed,
    representatives,
    short_samples,
)
from steadynorm.report.sampling import fetch, group_codes
from steadynorm.report.sheet import Grid, on_hover
from steadynorm.report.short_names import distinct
from steadynorm.report.style import (
    DOWN,
    GREY,
    INCHES_PER_LETTER,
    MUTED,
    UP,
    key,
    page_width,
    panels,
    styled,
)
from steadynorm.result import Result
from steadynorm.stats.descriptive import row_means

MOST_ROWS, MOST_COLUMNS = 30, 600
_ROW = 0.15  # inches, which is also what a column needs to be named
_SHADES = LinearSegmentedColormap.from_list("change", [DOWN, "white", UP]).with_extremes(bad=GREY)


@styled
def heatmap(result: Result, differential: Tests = None) -> Figure:
    """The most significant genes, each as log2 differences from its own mean."""
    rows = top_rows(changes_of(result, differential))
    needed(rows if len(rows) else None, "significant genes", "Give groups with replicates.")
    shown = representatives(result, MOST_COLUMNS)
    # Within a group, or without any, arrays follow a covariate that is tested.
    design = result.design
    tested = [design.covariates[c.name] for c in design.contrasts if c.name in design.covariates]
    shown = shown[np.lexsort((*design.matrix[shown][:, tested].T, group_codes(result)[shown]))]
    values = fetch(result.data.matrix, rows)
    values = (values - row_means(values)[:, None])[:, shown]
    order = _alike_together(values)
    rows, values = rows[order], values[order]

    labels, entries = distinct(gene_labels(result, rows), 20), group_key(result)
    left = 0.15 + INCHES_PER_LETTER * max(map(len, labels))
    named = len(shown) * 0.9 * _ROW <= page_width() - left
    samples = short_samples(result, shown) if named else []
    below = 0.1 + INCHES_PER_LETTER * max(map(len, samples), default=0)
    height = _ROW * max(len(rows), 4)
    figure, (axes,) = panels(
        height=height, left=left, top=0.2, bottom=below + 0.45, keyed=bool(entries)
    )
    reach = max(float(np.nanquantile(np.abs(values), 0.98)), 0.1)
    axes.imshow(values, _SHADES, vmin=-reach, vmax=reach, interpolation="none", aspect="auto")
    axes.set_axis_off()
    # As plain text, since ticks take five times as long to draw.
    inch = len(shown) / (figure.get_figwidth() - left)
    for row, label in enumerate(labels):
        axes.text(-0.5 - 0.06 * inch, row, label, ha="right", va="center", size=8)
    foot = len(rows) * (1 + 0.05 / height) - 0.5
    for column, label in enumerate(samples):
        axes.text(column, foot, label, rotation=90, ha="center", va="top", size=8, color=MUTED)
    group_strips(axes, result, shown)
    ends = f"\N{MINUS SIGN}{reach:.1f}", f"+{reach:.1f} log2"
    colour_scale(axes, (0.3, -(below + 0.25) / height, 0.3, 0.11 / height), _SHADES, ends)
    genes = [
        label if label == result.data.ids[row] else f"{label} ({result.data.ids[row]})"
        for label, row in zip(gene_labels(result, rows), rows, strict=True)
    ]
    columns = [design.samples[at] for at in shown]
    on_hover(Grid(axes, values, genes, columns, "log2, less its mean", 2))
    key(figure, entries)
    return figure


def top_rows(changes: Sequence[Changes]) -> Ints:
    """Significant genes, best first: alike from each contrast, up and down in proportion."""
    turns = []
    for contrast in changes:
        ranking, calls = contrast.ranking, contrast.calls
        for way in (1, -1):
            rows = ranking[calls[ranking] == way]
            step = np.count_nonzero(calls) / max(len(rows), 1)
            turns += [(turn * step, row) for turn, row in enumerate(rows[:MOST_ROWS].tolist())]
    return np.array(list(dict.fromkeys(row for _, row in sorted(turns)))[:MOST_ROWS], dtype=np.intp)


def _alike_together(values: Floats) -> Ints:
    """An order of the rows: by their angle in the plane of the two leading patterns."""
    patterns = np.linalg.svd(np.nan_to_num(values), full_matrices=False)
    scores = patterns.U * patterns.S
    return np.argsort(np.arctan2(scores[:, 0], scores[:, min(1, scores.shape[1] - 1)]))
