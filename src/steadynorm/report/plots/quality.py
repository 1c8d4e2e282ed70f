"""How the normalized arrays stand to each other."""

import numpy as np
from matplotlib.figure import Figure

from steadynorm.report.plots.common import (
    CROWDED,
    MOST_NAMED,
    THREE_ARRAYS,
    array_panels,
    colour_scale,
    colours,
    flagged,
    group_key,
    group_strips,
    mark,
    needed,
    representatives,
    sample_names,
    short_samples,
)
from steadynorm.report.sampling import group_codes, relative_expression, sampled_values
from steadynorm.report.sheet import Grid, Points, on_hover
from steadynorm.report.style import HALF, INCHES_PER_LETTER, INK, key, panels, styled, zero_line
from steadynorm.result import Result
from steadynorm.stats.descriptive import row_means

MOST_CORRELATED = 200
_SHADES = "GnBu"


@styled
def correlation(result: Result) -> Figure:
    """Pearson's correlation between arrays, group by group, from a sample of the genes."""
    shown = representatives(result, MOST_CORRELATED)
    shown = shown[np.argsort(group_codes(result)[shown], kind="stable")]
    needed(shown if len(shown) > 2 else None, *THREE_ARRAYS)
    values = sampled_values(result)
    values = np.where(np.isnan(values[:, shown]), row_means(values)[:, None], values[:, shown])
    with np.errstate(invalid="ignore", divide="ignore"):
        matrix = np.atleast_2d(np.nan_to_num(np.corrcoef(values.T)))
    low, high = np.quantile(matrix[~np.eye(len(shown), dtype=bool)], [0.005, 1])
    low = min(low, high - 1e-4)

    labels, side = short_samples(result, shown, 16) if len(shown) <= 24 else [], 3.3
    left = max(0.3 + INCHES_PER_LETTER * max(map(len, labels), default=0), 0.75)
    entries = group_key(result)
    figure, (axes,) = panels(
        width=HALF,
        height=side,
        left=left,
        right=HALF - left - side,
        top=0.2,
        bottom=0.5,
        keyed=bool(entries),
    )
    axes.imshow(matrix, cmap=_SHADES, vmin=low, vmax=high, interpolation="none", aspect="auto")
    names = [result.design.samples[at] for at in shown]
    on_hover(Grid(axes, matrix, names, names, "correlation", 3))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_xticks([])
    axes.tick_params(length=0, pad=11)
    axes.spines[:].set_visible(False)
    group_strips(axes, result, shown, beside=True)
    colour_scale(axes, (0.2, -0.08, 0.6, 0.035), _SHADES, (f"{low:.3f}", f"{high:.3f}"))
    key(figure, entries)
    return figure


@styled
def rle(result: Result) -> Figure:
    """Relative log expression of each array: its median, quartiles, and 5% and 95% points."""
    relative = relative_expression(result)
    lowest, low, centre, high, highest = np.nan_to_num(relative.boxes)
    figure, (axes,), places = array_panels(result)
    count = len(places)
    shades = colours(result, np.arange(count))
    slot = 72 * (figure.get_figwidth() - 0.85) / count  # points for each array
    box = float(np.clip(0.7 * slot, 0.5, 22))
    zero_line(axes)
    for bottom, top, width, alpha in (
        (lowest, highest, min(box, 1.2), 0.45),
        (low, high, box, 0.9),
    ):
        axes.vlines(places, bottom, top, shades, lw=width, alpha=alpha, rasterized=count > CROWDED)
    axes.plot(places, centre, "_", color=INK, ms=max(box, 1), mew=1.1, rasterized=count > CROWDED)
    axes.set_ylabel("log2, less the median")
    on_hover(
        Points(axes, places[:, None], np.column_stack([lowest, highest]), sample_names(result))
    )
    if count > MOST_NAMED:
        axes.margins(y=0.1)
        mark(axes, result, flagged(result), places, highest)
    return figure
