"""The changed genes."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from steadynorm.analysis.changes import Changes
from steadynorm.report.plots.common import (
    MOST_SHIFTS,
    contrast_panels,
    gene_labels,
    leading,
    most_affected,
    name_points,
    needed,
)
from steadynorm.report.sheet import Points, on_hover
from steadynorm.report.style import (
    DOWN,
    FULL,
    GREY,
    INK,
    ORANGE,
    STEADY,
    UP,
    bars,
    dots,
    key,
    styled,
)
from steadynorm.report.tables import SMALLEST_P
from steadynorm.result import Result
from steadynorm.stats.descriptive import density, density_grid

_GENES_NAMED = 5
_GROUPS = ("groups with replicates", "Give group labels.")

Tests = pl.DataFrame | Sequence[Changes] | None  # the table of `differential`, or its parts


@styled
def volcano(result: Result, differential: Tests = None) -> Figure:
    """Evidence against size of change, for the contrasts with most significant genes."""
    tested = _tested(result, differential)
    figure, found = contrast_panels(result, [changes.name for changes in tested])
    for axes, changes in zip(found, tested, strict=True):
        x, y = changes.log2_fold_change, -np.log10(np.maximum(changes.p_value, SMALLEST_P))
        up, down, bounds = changes.up, changes.down, changes.bounds
        for members, colour in ((~up & ~down, GREY), (up, UP), (down, DOWN)):
            plain, among = members & (bounds == 0), len(x) if colour == GREY else (up | down).sum()
            dots(axes, x[plain], y[plain], colour, among=int(among))
            for way, marker in ((1, ">"), (-1, "<")):
                if (beyond := members & (bounds == way)).any():
                    axes.plot(x[beyond], y[beyond], marker, color=colour, ms=4, mew=0, alpha=0.7)
        axes.set(xlabel="log2 fold change", ylabel="-log10 p")
        axes.set_ylim(0, 1.2 * max(np.nanmax(y), 1))  # room for names
        best = changes.ranking[: min(_GENES_NAMED, int((up | down).sum()))]
        name_points(axes, gene_labels(result, best), x[best], y[best])
        on_hover(Points(axes, x, y, contrast=changes.name))
    key(figure, [("up", UP), ("down", DOWN), ("not significant", GREY)])
    return figure


@styled
def p_value_histogram(result: Result, differential: Tests = None) -> Figure:
    """The p-values of those contrasts, beside the level that no change at all would give."""
    tested = _tested(result, differential)
    figure, found = contrast_panels(result, [changes.name for changes in tested], left=0.8)
    for axes, changes in zip(found, tested, strict=True):
        counts, edges = np.histogram(changes.p_value[np.isfinite(changes.p_value)], 20, (0, 1))
        bars(axes, edges, counts, GREY)
        axes.axhline(counts.mean(), color=INK, lw=1)
        axes.set(xlabel="p-value", ylabel=result.words("genes"), xlim=(0, 1))
    key(figure, [("if nothing had changed", INK)], lines=["if nothing had changed"])
    return figure


@styled
def quantile_shift(result: Result, differential: Tests = None) -> Figure:
    """The fold changes of this result, and those that the usual method would have given."""
    usual = result.assay.usual_name
    affected = most_affected(result, changes_of(result, differential))
    pairs = [(ours, theirs) for ours, theirs, _ in affected[:MOST_SHIFTS]]
    needed(pairs or None, f"groups, and a method other than {usual}", "Give group labels.")
    entries = [(f"{result.method_name} (this result)", STEADY), (f"{usual} normalization", ORANGE)]
    names = [ours.name for ours, _ in pairs]
    figure, found = contrast_panels(result, names, alone=FULL, left=0.4, height=1.7)
    for axes, (ours, theirs) in zip(found, pairs, strict=True):
        both = np.concatenate([ours.log2_fold_change, theirs.log2_fold_change])
        grid = density_grid(np.append(np.nanquantile(both, [0.005, 0.995]), 0))
        for changes, (_, colour) in zip((ours, theirs), entries, strict=True):
            heights = density(changes.log2_fold_change, grid, smoothing=0.3)
            axes.fill_between(grid, heights, color=colour, alpha=0.15, lw=0)
            axes.plot(grid, heights, color=colour)
        axes.axvline(0, color=INK, lw=0.7)
        axes.set(xlabel="log2 fold change", ylabel="density")
        axes.set(yticks=[], ylim=(0, None), xlim=(grid[0], grid[-1]))
    key(figure, entries, lines=[label for label, _ in entries])
    return figure


def changes_of(result: Result, differential: Tests) -> Sequence[Changes]:
    if isinstance(differential, pl.DataFrame):
        return Changes.from_table(differential)
    return result.analysis.changes if differential is None else differential


def _tested(result: Result, differential: Tests) -> list[Changes]:
    tested = [changes for changes in changes_of(result, differential) if changes.tested]
    return needed(leading(tested) or None, *_GROUPS)
