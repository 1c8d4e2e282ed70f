"""Missing values, by run and by level."""

import numpy as np
from matplotlib.figure import Figure

from steadynorm.analysis.missing_values import measured_counts, observed_counts
from steadynorm.analysis.usual import band_means, intensity_bands
from steadynorm.report.checks.missing import missing_shares
from steadynorm.report.plots.common import (
    CROWDED,
    MOST_NAMED,
    NothingToPlotError,
    array_panels,
    colours,
    flagged,
    group_key,
    mark,
    sample_names,
)
from steadynorm.report.sheet import Points, on_hover
from steadynorm.report.style import PALETTE, key, panels, styled
from steadynorm.result import Result


def _need_gaps(result: Result) -> None:
    if not (result.assay.models_gaps and missing_shares(result).any()):
        raise NothingToPlotError("This plot needs proteins with missing values.", "Choose another.")


@styled
def missing_by_run(result: Result) -> Figure:
    """The share of the proteins that each run lacks."""
    _need_gaps(result)
    percents = 100 * missing_shares(result)
    figure, (axes,), places = array_panels(result)
    count = len(places)
    width = float(np.clip(50 * (figure.get_figwidth() - 0.85) / count, 0.5, 22))  # points
    shades = colours(result, np.arange(count))
    axes.vlines(places, 0, percents, shades, lw=width, rasterized=count > CROWDED)
    axes.set(ylabel="% missing", ylim=(0, 1.15 * percents.max()))
    bars = np.column_stack([np.zeros(count), percents])
    on_hover(Points(axes, places[:, None], bars, sample_names(result)))
    if count > MOST_NAMED:
        mark(axes, result, flagged(result), places, percents)
    return figure


@styled
def missing_by_level(result: Result) -> Figure:
    """The share of values missing in each group, from the dim proteins to the bright ones."""
    _need_gaps(result)
    levels, members, entries = result.analysis.levels, result.design.members, group_key(result)
    bands = intensity_bands(levels, fewest=20, most=20)
    measured = measured_counts(result.data.unmeasured, members)
    missing = (measured - observed_counts(result.data.matrix, members)) / measured.clip(1)
    figure, (axes,) = panels(height=1.9, top=0.15, keyed=bool(entries))
    for group, shares in enumerate(band_means(missing, bands).T):
        colour = PALETTE[group % len(PALETTE)]
        axes.plot(band_means(levels, bands), 100 * shares, "o-", ms=3, color=colour)
    axes.set(xlabel=result.words("mean of the gene's observed values, log2"), ylabel="% missing")
    axes.set_ylim(bottom=0)
    key(figure, entries)
    return figure
