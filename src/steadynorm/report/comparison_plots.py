"""The plots of a comparison. Each takes a `Comparison` and returns a matplotlib `Figure`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from steadynorm.analysis.usual import LARGEST_SHIFT, STANDARD_ERRORS
from steadynorm.core.types import Floats
from steadynorm.methods.registry import DEFAULT_METHOD, SECOND_OPINION
from steadynorm.report import style
from steadynorm.report.plots.common import (
    MOST_SHIFTS,
    colours,
    contrast_panels,
    group_key,
    sample_names,
)
from steadynorm.report.sheet import Sheet
from steadynorm.report.style import BLUE, FAINT, FULL, GREY, INK, MUTED, RED, panels, styled
from steadynorm.report.tables import SMALLEST_P

if TYPE_CHECKING:
    from steadynorm.comparison.outcomes import Comparison, Criterion

_BETTER_TO_WORSE = LinearSegmentedColormap.from_list("shares", [style.SKY, "white", style.ORANGE])
_FEW_TO_ALL = LinearSegmentedColormap.from_list("overlap", ["white", style.SKY])
_CRITERION_TITLES = {
    "variance": "Standard deviation across replicates",
    "fold_change_copies": "Error of fold changes, in copies",
    "fold_change_replicates": "Error of fold changes, in replicates",
}
_ROW = 0.27  # inches per method


@styled
def quantile_shift(comparison: Comparison) -> Figure:
    """What the verdict rests on, for the contrasts that the usual method moves most."""
    worst = sorted(comparison.safety, key=lambda safety: -np.nan_to_num(safety.shift))[:MOST_SHIFTS]
    names = [safety.contrast for safety in worst]
    figure, found = contrast_panels(comparison.unnormalized, names, alone=FULL, height=2.0)
    for axes, safety in zip(found, worst, strict=True):
        levels, margin = comparison.band_levels, STANDARD_ERRORS * safety.shift_se
        axes.axhspan(-LARGEST_SHIFT, LARGEST_SHIFT, color=FAINT, lw=0)
        style.zero_line(axes)
        axes.errorbar(levels, safety.shifts, margin, fmt="o-", color=RED, ms=4, elinewidth=0.8)
        if safety.second_opinion is not None:
            axes.plot(levels, safety.second_opinion, color=BLUE, lw=1)
        reach = max(*np.abs(axes.get_ylim()), 2 * LARGEST_SHIFT)
        axes.set_ylim(-reach, reach)
        axes.set(xlabel="mean log2 value", ylabel="shift in log2 fold change")
    anchors = {DEFAULT_METHOD: RED, SECOND_OPINION: BLUE}
    lines = {
        f"{comparison.usual} minus {name}": anchors[name]
        for name in anchors
        if name in comparison.outcomes
    }
    style.key(figure, [*lines.items(), (f"within {LARGEST_SHIFT} log2", FAINT)], lines=list(lines))
    return figure


@styled
def criterion(comparison: Comparison, name: Criterion) -> Figure:
    """One of Xuan's criteria: its spread over genes, and the table of all pairs of methods."""
    scores = comparison.scored(name)
    figure, (spread, table) = panels(2, height=_ROW * len(scores), left=1.1, bottom=0.85)
    for row, squares in enumerate(scores.values()):
        known = squares[np.isfinite(squares)]
        if len(known):
            points = np.sqrt(np.quantile(known, [0.1, 0.9, 0.25, 0.75, 0.5]))
            spread.plot(points[:2], [row, row], color=GREY, lw=1)
            spread.plot(points[2:4], [row, row], color=style.SKY, lw=7, solid_capstyle="butt")
            spread.plot(points[4], row, "|", color=INK, ms=11, mew=1.6)
    _name_rows(spread, list(scores))
    spread.set(title=_CRITERION_TITLES[name], xlabel="log2", xlim=(0, None))
    spread.xaxis.set_label_coords(0.5, -0.3 / (_ROW * len(scores)))

    shares = comparison.shares_larger(name)
    np.fill_diagonal(shares, np.nan)
    texts = [["" if np.isnan(share) else f"{share:.0%}" for share in row] for row in shares]
    _cells(table, list(scores), shares, texts, _BETTER_TO_WORSE)
    table.set_title("Genes on which the row does worse than the column")
    return figure


@styled
def stress(comparison: Comparison) -> Figure:
    scores = {name: each.stress for name, each in comparison.outcomes.items() if each.stress}
    measures: Mapping[str, tuple[list[float], str]] = {
        "Error of untouched genes, log2": ([s.error for s in scores.values()], "{:.3f}"),
        "Calls that are false": ([s.false_share for s in scores.values()], "{:.0%}"),
        "Changes found": ([s.found_share for s in scores.values()], "{:.0%}"),
    }
    shown = {title: pair for title, pair in measures.items() if np.isfinite(pair[0]).any()}
    figure, found = panels(len(shown), height=_ROW * len(scores), left=1.1, bottom=0.1)
    for axes, (title, (values, form)) in zip(found, shown.items(), strict=True):
        lengths = np.nan_to_num(values)
        bars = axes.barh(range(len(scores)), lengths, 0.62, color=style.SKY)
        labels = ["" if np.isnan(value) else form.format(value) for value in values]
        axes.bar_label(bars, labels, padding=4, fontsize=8.5)
        _name_rows(axes, list(scores))
        longest = 1 if "%" in form else lengths.max() or 1
        axes.set(title=title, xticks=[], xlim=(0, 1.25 * longest))
        axes.spines["bottom"].set_visible(False)
    return figure


@styled
def densities(comparison: Comparison) -> Figure:
    source, outcomes = comparison.unnormalized, comparison.outcomes
    entries, names = group_key(source), sample_names(source, comparison.shown)
    figure, found = _grid(len(outcomes), height=1.3, left=0.4, keyed=bool(entries))
    for axes, (name, outcome) in zip(found, outcomes.items(), strict=True):
        style.curves(
            axes, outcome.grid, outcome.densities, colours(source, comparison.shown), names
        )
        axes.set(title=name, xlabel="log2 value", ylabel="density", yticks=[], ylim=(0, None))
    style.key(figure, entries, lines=source.design.levels)
    return figure


@styled
def p_values(comparison: Comparison, contrast: str, against: str = DEFAULT_METHOD) -> Figure:
    """Each method's p-values against one method's, with the genes that change sign marked."""
    tests = {name: each.changes[contrast] for name, each in comparison.outcomes.items()}
    ours = tests.pop(against)
    figure, found = _grid(len(tests), height=1.5, left=0.62, keyed=True)
    x = -np.log10(np.maximum(ours.p_value, SMALLEST_P))
    for axes, (name, theirs) in zip(found, tests.items(), strict=True):
        y = -np.log10(np.maximum(theirs.p_value, SMALLEST_P))
        opposite = ours.log2_fold_change * theirs.log2_fold_change < 0
        for genes, colour in ((~opposite, BLUE), (opposite, style.ORANGE)):
            style.dots(axes, x[genes], y[genes], colour, among=len(x))
        axes.axline((0, 0), slope=1, color=MUTED, lw=0.7)
        axes.set(title=name, xlabel=f"-log10 p, {against}", ylabel="-log10 p")
    style.key(figure, [("same direction", BLUE), ("opposite directions", style.ORANGE)])
    return figure


@styled
def overlap(comparison: Comparison, contrast: str) -> Figure:
    names, both = list(comparison.outcomes), comparison.shared_calls(contrast)
    figure, (axes,) = panels(height=_ROW * len(names), left=1.1, top=0.1, bottom=0.85)
    shares = both / np.maximum(np.diag(both), 1)[:, None]
    _cells(axes, names, shares, [[f"{count:,}" for count in row] for row in both], _FEW_TO_ALL)
    return figure


def _grid(count: int, *, height: float, left: float, keyed: bool) -> tuple[Sheet, list[Axes]]:
    """Panels in even rows of at most five."""
    columns = math.ceil(count / math.ceil(count / 5))
    return panels(count, columns=columns, height=height, left=left, keyed=keyed)


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names, color=INK)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _cells(
    axes: Axes,
    names: Sequence[str],
    shares: Floats,
    texts: Sequence[Sequence[str]],
    colour_map: LinearSegmentedColormap,
) -> None:
    """A methods x methods table, with each cell coloured by its share."""
    places = np.arange(len(names) + 1) - 0.5
    axes.pcolormesh(places, places, shares, cmap=colour_map, vmin=0, vmax=1, ec="white", lw=1)
    for row, column in np.ndindex(shares.shape):
        axes.text(column, row, texts[row][column], ha="center", va="center", fontsize=8)
    _name_rows(axes, names)
    axes.set_xticks(
        range(len(names)), names, color=INK, rotation=40, ha="right", rotation_mode="anchor"
    )
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
