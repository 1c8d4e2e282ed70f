"""How each method told steady genes from changed ones."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from steadynorm.core.types import Floats
from steadynorm.methods.invariant_set import InvariantEvidence
from steadynorm.methods.mixture.estimates import GroupMixture, MixtureEvidence
from steadynorm.methods.steady.evidence import Anchoring, SteadyEvidence
from steadynorm.report.plots.common import (
    MOST_PANELS,
    contrast_panels,
    evidence_of,
    group_key,
    leading,
    needed,
)
from steadynorm.report.sampling import find_evidence
from steadynorm.report.short_names import distinct, shorten
from steadynorm.report.style import (
    BLUE,
    DOWN,
    FAINT,
    FULL,
    GREY,
    HALF,
    INK,
    PALETTE,
    STEADY,
    UP,
    bars,
    dots,
    key,
    panels,
    styled,
)
from steadynorm.result import Result
from steadynorm.stats.descriptive import evenly

_TOWERING = 15  # a steady peak this many times taller would flatten the other parts from sight
_ARRAYS_SHOWN = 3


_PARTS = [("steady", STEADY), ("up", UP), ("down", DOWN)]


@styled
def difference_mixture(result: Result) -> Figure:
    """The histogram of each contrast's differences, and the part of it that was taken as steady."""
    if mixture := find_evidence(result, MixtureEvidence):
        fits: Sequence[Anchoring | GroupMixture] = mixture.comparisons
        entries = [*_PARTS, ("their sum", INK)]
        lines = [label for label, _ in entries]
    else:
        # Hidden patterns follow the contrasts, and are shown only where there are no contrasts.
        fits = evidence_of(result, SteadyEvidence, "steady or mixture").anchorings
        if result.design.contrasts:
            shown = {changes.name for changes in leading(result.analysis.changes)}
            fits = [fit for fit in fits if fit.name in shown]
        entries, lines = [(result.words("steady genes"), STEADY)], []
    fits = needed(fits[:MOST_PANELS] or None, "a fitted mixture", "Give group labels.")
    figure, found = contrast_panels(
        result, [fit.name for fit in fits], alone=FULL, left=0.4, height=2
    )
    for axes, fit in zip(found, fits, strict=True):
        if isinstance(fit, GroupMixture):
            _draw_comparison(axes, fit)
        else:
            _draw_anchoring(axes, fit)
        axes.set(yticks=[], ylim=(0, None))
        axes.set_xlabel("log2 difference, after normalization")
    key(figure, [(result.words("all genes"), GREY), *entries], lines=lines)
    return figure


@styled
def predicted_quantiles(result: Result) -> Figure:
    """Quantiles of the values that `mixture` predicts against those observed, in each group."""
    evidence = evidence_of(result, MixtureEvidence, "mixture")
    figure, (axes,) = panels(width=HALF, top=0.15, keyed=True)
    shades = dict(group_key(result))
    for plot in evidence.quantile_plots:
        dots(axes, plot.predicted, plot.observed, shades.get(plot.group, PALETTE[0]))
    middle = float(np.nanmedian(evidence.quantile_plots[0].observed))
    axes.axline((middle, middle), slope=1, color=INK, lw=0.7)
    axes.set(xlabel="predicted log2 value", ylabel="observed log2 value")
    key(figure, group_key(result))
    return figure


@styled
def missing_information(result: Result) -> Figure:
    """Each gene's part in the information on the groups' shift that unknown classes cost."""
    evidence = evidence_of(result, MixtureEvidence, "mixture")
    fit = needed(next(iter(evidence.comparisons), None), "groups", "Give group labels.")
    complete = np.nansum(fit.information.complete)
    shares = 100 * fit.information.missing / complete
    figure, (axes,) = panels(width=HALF, height=2.23, left=0.85, keyed=True)
    likeliest = np.nan_to_num(fit.posteriors).argmax(axis=1)
    for part, (_, colour) in enumerate(_PARTS):
        members = likeliest == part
        dots(axes, fit.difference[members], shares[members], colour, among=len(shares))
    axes.set_title(f"{np.nansum(shares):.1f}% of the information is missing")
    axes.set(xlabel=f"log2 difference, {shorten(fit.name)}", ylabel="missing information (%)")
    key(figure, _PARTS)
    return figure


def _histogram(axes: Axes, differences: Floats) -> Floats:
    """Draw it as a density, and return its edges."""
    low, high = np.quantile(differences, [0.002, 0.998])
    margin = 0.08 * (high - low) or 1.0
    count = int(np.clip(2 * np.sqrt(len(differences)), 15, 160))
    counts, edges = np.histogram(differences, count, (low - margin, high + margin))
    heights = counts / (len(differences) * np.diff(edges))
    bars(axes, edges, heights, FAINT, outline=GREY)
    axes.set_xlim(edges[0], edges[-1])
    return edges


def _draw_parts(axes: Axes, grid: Floats, parts: Floats) -> None:
    towering = parts[0].max() > _TOWERING * parts[1:].max()
    if towering:
        axes.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
    axes.set_ylabel("density (square-root scale)" if towering else "density")
    for heights, (_, colour) in zip(parts, _PARTS, strict=True):
        axes.fill_between(grid, heights, color=colour, alpha=0.13, lw=0)
        axes.plot(grid, heights, color=colour)
    axes.plot(grid, parts.sum(axis=0), color=INK, lw=0.7)


def _draw_anchoring(axes: Axes, fit: Anchoring) -> None:
    differences = fit.difference - fit.curve
    seen = np.isfinite(differences)
    edges = _histogram(axes, differences[seen])
    steady, _ = np.histogram(differences[seen], edges, weights=np.nan_to_num(fit.steady[seen]))
    bars(axes, edges, steady / (seen.sum() * np.diff(edges)), STEADY)
    axes.axvline(0, color=INK, lw=0.7)
    axes.set_ylabel("density")


def _draw_comparison(axes: Axes, fit: GroupMixture) -> None:
    """Each part as the normal curve of its genes, since their noise varies with their probes."""
    seen = np.isfinite(fit.difference)
    differences, weights = fit.difference[seen], fit.posteriors[seen].T + 1e-12
    _histogram(axes, differences)
    sizes, grid = weights.sum(axis=1, keepdims=True), np.linspace(*axes.get_xlim(), 400)
    means = (weights * differences).sum(axis=1, keepdims=True) / sizes
    variances = (weights * (differences - means) ** 2).sum(axis=1, keepdims=True) / sizes + 1e-6
    normals = np.exp(-0.5 * (grid - means) ** 2 / variances) / np.sqrt(2 * np.pi * variances)
    _draw_parts(axes, grid, normals * sizes / len(differences))


@styled
def invariant_sets(result: Result) -> Figure:
    """A dim, a middling and a bright array against the baseline, with invariant set and curve."""
    evidence = evidence_of(result, InvariantEvidence, "ir or inr")
    shown = [evidence.narrowings[i] for i in evenly(len(evidence.narrowings), _ARRAYS_SHOWN)]
    figure, found = panels(len(shown), keyed=True)
    titles = distinct([array.sample for array in shown])
    for axes, array, title in zip(found, shown, titles, strict=True):
        kept = array.passes[-1].selected
        for members, colour in ((~kept, GREY), (kept, STEADY)):
            dots(axes, array.values[members], array.baseline[members], colour, among=len(kept))
        axes.plot(array.grid, array.curve, color=INK, lw=1)
        axes.set(title=title, xlabel=result.words("array (log2)"), ylabel="baseline (log2)")
    entries = [("invariant set", STEADY), ("others", GREY), ("fitted curve", INK)]
    key(figure, entries, lines=["fitted curve"])
    return figure


@styled
def narrowing_sectors(result: Result) -> Figure:
    """For the brightest array: each pass's sector, and how many genes each pass kept."""
    array = evidence_of(result, InvariantEvidence, "ir or inr").narrowings[-1]
    figure, (scatter, sizes) = panels(2, left=0.8, keyed=True)
    ratios, kept = array.baseline - array.values, array.passes[-1].selected
    for members, colour in ((~kept, GREY), (kept, STEADY)):
        dots(scatter, array.values[members], ratios[members], colour, among=len(kept))
    scatter.set(ylim=scatter.get_ylim(), xlim=scatter.get_xlim(), title=shorten(array.sample))
    own = result.words("array (log2)")
    scatter.set(xlabel=own, ylabel=f"baseline - {own}")
    entries = [("invariant set", STEADY), ("others", GREY)]
    edges = [
        (step.centre - array.grid, step.half_width)
        for step in array.passes
        if step.centre is not None and step.half_width is not None and step.half_width < np.inf
    ]
    for (centre, half_width), alpha in zip(edges, np.linspace(0.25, 1, len(edges)), strict=True):
        for side in (-half_width, half_width):
            scatter.plot(array.grid, centre + side, color=BLUE, lw=0.8, alpha=alpha)
    if edges:
        entries.append(("edges of the sectors", BLUE))
    counts = [step.size for step in array.passes]
    sizes.plot(counts, "o-", color=STEADY, ms=4)
    sizes.set(xlabel="passes, first to last", ylabel="rows kept", xticks=[], ylim=(0, None))
    key(figure, entries, lines=["edges of the sectors"])
    return figure
