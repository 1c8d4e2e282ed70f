"""What normalization did to the arrays."""

import numpy as np
from matplotlib.figure import Figure

from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats
from steadynorm.methods.steady.evidence import SteadyEvidence
from steadynorm.report.plots.common import (
    CROWDED,
    array_panels,
    colours,
    contrast_labels,
    evidence_of,
    group_key,
    leading,
    needed,
    representatives,
    sample_names,
    short_samples,
)
from steadynorm.report.sampling import describe_arrays, find_evidence, sampled_values, steady_genes
from steadynorm.report.sheet import Points, on_hover
from steadynorm.report.style import (
    FULL,
    GREY,
    HALF,
    INK,
    STEADY,
    bars,
    curves,
    dots,
    key,
    panels,
    styled,
    zero_line,
)
from steadynorm.result import Result
from steadynorm.stats.descriptive import density, density_grid
from steadynorm.stats.linear import LinearModel

MOST_CURVES = 60
MOST_MA_ROWS = 2
_FEWEST_FOR_A_DENSITY = 5


@styled
def densities(result: Result) -> Figure:
    """Each array's distribution before and after: all genes, then the controls or steady genes."""
    subsets: dict[str, Bools | slice] = {"All genes": slice(None)}
    for name, mask in (("Controls", _controls(result)), ("Steady genes", steady_genes(result))):
        if len(subsets) == 1 and mask is not None and mask.sum() >= _FEWEST_FOR_A_DENSITY:
            subsets[name] = mask
    shown, entries = representatives(result, MOST_CURVES), group_key(result)
    offsets = np.nan_to_num(result.arrays["offset"].to_numpy())
    central = np.nanquantile(sampled_values(result)[:, shown], [0.001, 0.999])
    grid = density_grid(central + np.array([offsets[shown].min(), offsets[shown].max()]))

    def estimate(array: Floats) -> Floats:
        return np.concatenate([density(array[rows], grid) for rows in subsets.values()])

    figure, found = panels(2 * len(subsets), columns=2, height=1.5, left=0.4, keyed=bool(entries))
    for column, (when, matrix) in enumerate(_before_and_after(result)):
        heights = np.split(describe_arrays(matrix, shown, estimate), len(subsets))
        for axes, name, part in zip(found[column::2], subsets, heights, strict=True):
            curves(axes, grid, part, colours(result, shown), sample_names(result, shown))
            axes.set(
                title=result.words(f"{name}, {when}"),
                xlabel="log2 value",
                ylabel="density",
                yticks=[],
            )
            axes.set(xlim=(grid[0], grid[-1]), ylim=(0, None))
    key(figure, entries, lines=result.design.levels)
    return figure


@styled
def ma(result: Result) -> Figure:
    """Difference against level, before and after, with the steady genes and the fitted curve.

    It shows the leading contrasts or, without any, the array that was corrected most.
    """
    level, steady = result.analysis.levels, steady_genes(result)
    names, before, after = _differences(result)
    figure, found = panels(2 * len(names), columns=2, height=2.5, keyed=True)
    for row, label in enumerate(contrast_labels(result, names, 44)):
        usable = np.flatnonzero(np.isfinite(level + before[:, row] + after[:, row]))
        x, ys = level[usable], (before[usable, row], after[usable, row])
        for axes, when, y in zip(found[2 * row :], ("before", "after"), ys, strict=False):
            picked = np.zeros(len(x), bool) if steady is None else steady[usable]
            dots(axes, x[~picked], y[~picked], GREY)
            dots(axes, x[picked], y[picked], STEADY)
            zero_line(axes)
            axes.set(title=f"{label}, {when}", xlabel="mean log2 value (A)")
            axes.set(ylabel="log2 difference (M)", ylim=_span(np.concatenate(ys)))
        for axes, y in zip(found[2 * row :], (before, after), strict=False):
            on_hover(Points(axes, level, y[:, row], contrast=names[row]))
        found[2 * row].plot(*_binned_medians(x, ys[0] - ys[1]), color=INK)
    genes = [("genes", GREY)] if steady is None else [("steady genes", STEADY), ("others", GREY)]
    key(
        figure,
        [*((result.words(name), shade) for name, shade in genes), ("fitted curve", INK)],
        lines=["fitted curve"],
    )
    return figure


@styled
def array_effects(result: Result) -> Figure:
    """Each array's offset, group by group, with its 95% interval where the method gives one."""
    figure, (axes,), places = array_panels(result)
    offsets = result.arrays["offset"].to_numpy()
    reach = 1.96 * result.arrays["offset_se"].cast(float).to_numpy()
    shades = colours(result, np.arange(len(offsets)))
    zero_line(axes)
    known = np.isfinite(reach)
    crowded = len(offsets) > CROWDED
    axes.vlines(
        places[known],
        (offsets - reach)[known],
        (offsets + reach)[known],
        np.array(shades)[known].tolist(),
        lw=0.5 if crowded else 1.2,
        rasterized=crowded,
    )
    size = float(np.clip(1200 / len(offsets), 4, 36))
    axes.scatter(places, offsets, size, shades, lw=0, zorder=3, rasterized=crowded)
    axes.set_ylabel("offset (log2)")
    on_hover(Points(axes, places, offsets, sample_names(result)))
    return figure


@styled
def array_curves(result: Result) -> Figure:
    """The curve that `steady` took out of each array; where there are probes, out of those."""
    evidence = evidence_of(result, SteadyEvidence, "steady", stage=0)
    shown, entries = representatives(result, MOST_CURVES), group_key(result)
    figure, (axes,) = panels(
        width=HALF, top=0.15, height=2.4 if entries else 2.7, keyed=bool(entries)
    )
    zero_line(axes)
    curves(
        axes,
        evidence.grid,
        evidence.curves[:, shown],
        colours(result, shown),
        sample_names(result, shown),
    )
    axes.set(xlabel="log2 value", ylabel=result.words("array effect (log2)"))
    key(figure, entries, lines=result.design.levels)
    return figure


@styled
def steady_share(result: Result) -> Figure:
    """How many genes there are along the range of intensity, and how many of them are steady."""
    steady = needed(result.data.steady, "a method that picks genes", "Normalize by steady.")
    level = result.analysis.levels
    usable = np.isfinite(level)
    totals, edges = np.histogram(level[usable], int(np.clip(np.sqrt(usable.sum()), 5, 40)))
    width = HALF if find_evidence(result, SteadyEvidence) else FULL  # beside `array_curves`
    figure, (axes,) = panels(width=width, top=0.15, keyed=True)
    bars(axes, edges, totals, GREY)
    anchors, _ = np.histogram(level[usable], edges, weights=np.nan_to_num(steady[usable]))
    bars(axes, edges, anchors, STEADY)
    axes.set(xlabel="mean log2 value", ylabel=result.words("genes"))
    key(figure, [(result.words("steady genes"), STEADY), ("others", GREY)])
    return figure


def _controls(result: Result) -> Bools | None:
    """Those that the user named or, failing that, those that the file flags."""
    if result.data.controls is not None or len(result.study.ids) != len(result.data.ids):
        return result.data.controls
    return result.study.controls


def _before_and_after(result: Result) -> list[tuple[str, Matrix]]:
    return [("before", result.data.before), ("after", result.data.matrix)]


def _differences(result: Result) -> tuple[list[str], Floats, Floats]:
    """Names, then genes x names before and after normalization."""
    design = result.design
    names = [changes.name for changes in leading(result.analysis.changes, MOST_MA_ROWS)]
    if contrasts := [contrast for contrast in design.contrasts if contrast.name in names]:
        model = LinearModel(design.matrix, np.column_stack([c.weights for c in contrasts]))
    else:
        array = int(np.abs(np.nan_to_num(result.arrays["offset"].to_numpy())).argmax())
        names = [f"{short_samples(result, np.array([array]))[0]} - the rest"]
        alone = np.arange(len(design.samples)) == array
        model = LinearModel(np.column_stack([alone, ~alone]) * 1.0, np.array([[1.0], [-1.0]]))
    before, after = (
        matrix.per_gene(lambda _, values: model.fit(values).effects)
        for _, matrix in _before_and_after(result)
    )
    return names, before, after


def _binned_medians(x: Floats, y: Floats) -> tuple[list[float], list[float]]:
    if not len(x):
        return [], []
    order = np.argsort(x)
    cuts = np.searchsorted(x[order], np.linspace(x.min(), x.max(), 25)[1:-1])
    bins = [members for members in np.split(order, cuts) if len(members) > 2]
    return [float(np.median(x[b])) for b in bins], [float(np.median(y[b])) for b in bins]


def _span(values: Floats) -> tuple[float, float]:
    """Limits that show zero and every gene: the remotest are those that readers look for."""
    low, high = values.min(initial=0), values.max(initial=0)
    margin = 0.04 * (high - low) or 1.0
    return low - margin, high + margin
