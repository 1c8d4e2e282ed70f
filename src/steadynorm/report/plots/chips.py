"""Raw chips: their surfaces, and what the scanner made of them."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from steadynorm.core.types import Floats
from steadynorm.report.plots.common import (
    array_panels,
    colours,
    needed,
    representatives,
    sample_names,
)
from steadynorm.report.sheet import Points, Sheet, on_hover
from steadynorm.report.short_names import shorten
from steadynorm.report.style import FULL, MUTED, styled
from steadynorm.result import Result

MOST_CHIPS = 6
_PIXELS = 128
_SHADES = 15  # so few compress to a third of the size, in half the time
_ARTEFACT = 0.6  # log2: where the scale of differences ends
_RAW_CHIPS = ("raw chips", "Start from CEL files.")


def read_surfaces(result: Result) -> dict[str, Floats]:
    """Small images of a few chips, by name, for which their files are read again."""
    study, surface = result.study, result.assay.surface
    return {
        study.samples[index]: _shrink(needed(surface(study, index), *_RAW_CHIPS))
        for index in representatives(result, MOST_CHIPS)
    }


@styled
def chip_images(result: Result, surfaces: dict[str, Floats] | None = None) -> Figure:
    """A few chips' intensities and, below, how each differs from the median of those shown."""
    shown = surfaces or read_surfaces(result)
    images = np.stack(list(shown.values()))
    rows = [("intensity", images, "gray", tuple(np.quantile(images, [0.01, 0.99])))]
    if len(shown) > 2:
        rows.append(("difference", _departures(images), "RdBu_r", (-_ARTEFACT, _ARTEFACT)))

    # One set of axes for all, in units of a chip's width: axes are slow to make.
    pitch, tall = 1.05, images.shape[1] / images.shape[2]
    across, down = MOST_CHIPS * pitch + 0.15, len(rows) * (tall + 0.05) + 0.15
    figure = Sheet(figsize=(FULL, FULL * down / across))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    for row, (name, pictures, colour_map, (low, high)) in enumerate(rows):
        top = row * (tall + 0.05)
        axes.text(-0.08, top + tall / 2, name, rotation=90, ha="center", va="center", color=MUTED)
        shades = colormaps[colour_map].resampled(_SHADES)
        for place, picture in enumerate(pictures):
            extent = (place * pitch, place * pitch + 1, top + tall, top)
            axes.imshow(picture, shades, vmin=low, vmax=high, extent=extent, interpolation="none")
    for place, name in enumerate(shown):
        axes.text(place * pitch, -0.04, shorten(name, 22), size=8.5)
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
    size, crowded = float(np.clip(600 / len(places), 4, 36)), len(places) > 200
    for axes, (label, values) in zip(found, measures, strict=True):
        axes.scatter(places, values, size, shades, lw=0, clip_on=False, rasterized=crowded)
        axes.set(ylabel=label, ylim=(0, max(1.1 * values.max(), 1)))
        on_hover(Points(axes, places, values, sample_names(result)))
    return figure


def _shrink(cells: Floats) -> Floats:
    """Mean log2 intensity in squares of cells."""
    side = -(-max(cells.shape) // _PIXELS)
    side = min(side + side % 2, *cells.shape)  # even, or PM and MM rows would make stripes
    rows, columns = (length // side for length in cells.shape)
    logs = np.log2(np.fmax(cells[: rows * side, : columns * side], 1), dtype=np.float32)
    return np.asarray(
        logs.reshape(rows, side, -1).mean(axis=1).reshape(rows, -1, side).mean(axis=2)
    )


def _departures(images: Floats) -> Floats:
    """Each image less the median image, once their brightness and contrast are matched."""
    spreads = np.maximum(images.std(axis=(1, 2), keepdims=True), 1e-6)
    matched = (images - images.mean(axis=(1, 2), keepdims=True)) * np.median(spreads) / spreads
    return np.asarray(matched - np.median(matched, axis=0))
