"""Raw chips: their surfaces, and what the scanner made of them."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from steadynorm.report.checks.surfaces import FEWEST_CHIPS, Departures
from steadynorm.report.plots.common import (
    CROWDED,
    array_panels,
    colours,
    needed,
    representatives,
    sample_names,
    short_samples,
)
from steadynorm.report.sampling import describe_arrays
from steadynorm.report.sheet import Points, Sheet, on_hover
from steadynorm.report.style import FULL, MUTED, page_width, styled
from steadynorm.result import Result

MOST_CHIPS = 6
_SHADES = 15  # so few compress to a third of the size, in half the time
_ARTEFACT = 0.6  # log2: where the scale of differences ends
_RAW_CHIPS = ("raw chips", "Start from CEL files.")


@styled
def chip_images(result: Result) -> Figure:
    """A few chips' intensities and, beneath each, how it differs from the median of all chips."""
    surfaces, shown = needed(result.data.surfaces, *_RAW_CHIPS), representatives(result, MOST_CHIPS)
    pixels = describe_arrays(surfaces.images, shown, lambda image: image)
    rows = [("intensity", pixels, "gray", tuple(np.quantile(pixels, [0.01, 0.99])))]
    if len(result.design.samples) >= FEWEST_CHIPS:
        rows.append(("difference", Departures(surfaces)(pixels), "RdBu_r", (-_ARTEFACT, _ARTEFACT)))

    # One set of axes for all, in units of a chip's width: axes are slow to make.
    abreast = round(MOST_CHIPS * page_width() / FULL)
    pitch, tall = 1.05, surfaces.shape[0] / surfaces.shape[1]
    band = len(rows) * (tall + 0.05) + 0.15
    across, down = abreast * pitch + 0.15, band * -(-len(shown) // abreast)
    figure = Sheet(figsize=(page_width(), page_width() * down / across))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    for chip, label in enumerate(short_samples(result, shown, 20)):
        left, start = chip % abreast * pitch, chip // abreast * band
        axes.text(left, start - 0.04, label, size=8.5)
        for row, (name, images, colour_map, (low, high)) in enumerate(rows):
            top, shades = start + row * (tall + 0.05), colormaps[colour_map].resampled(_SHADES)
            image = images[:, chip].reshape(surfaces.shape)
            extent = left, left + 1, top + tall, top
            axes.imshow(image, shades, vmin=low, vmax=high, extent=extent, interpolation="none")
            if not left:
                axes.text(
                    -0.08, top + tall / 2, name, rotation=90, ha="center", va="center", c=MUTED
                )
    axes.set(xlim=(-0.15, across - 0.15), ylim=(down - 0.15, -0.15), aspect="auto")
    return figure


@styled
def chip_measures(result: Result) -> Figure:
    """Each chip's percent of probe sets present, and of probes saturated."""
    facts = result.data.array_facts
    measures = [
        (label, factor * facts[name])
        for name, label, factor in (
            ("percent_present", "probe sets present (%)", 1),
            ("saturated_share", "probes saturated (%)", 100),
        )
        if name in facts and np.isfinite(facts[name]).all()
    ]
    figure, found, places = array_panels(result, len(needed(measures or None, *_RAW_CHIPS)))
    shades = colours(result, np.arange(len(places)))
    size, crowded = float(np.clip(600 / len(places), 4, 36)), len(places) > CROWDED
    for axes, (label, values) in zip(found, measures, strict=True):
        axes.scatter(places, values, size, shades, lw=0, clip_on=False, rasterized=crowded)
        axes.set(ylabel=label, ylim=(0, max(1.1 * values.max(), 1)))
        on_hover(Points(axes, places, values, sample_names(result)))
    return figure
