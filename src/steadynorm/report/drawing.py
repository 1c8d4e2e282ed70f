"""A plot as the page holds it: an SVG image, and where in it each named point lies."""

import re
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from steadynorm.core.types import Floats
from steadynorm.report.sheet import Cloud, Grid, Points, Sheet
from steadynorm.report.style import HALF, narrow_page

_DPI = 400  # of the few parts that are not vectors
_PLACES = 4096  # along each side of a figure; the last stands for a point that is not shown
_LAYERS = 4  # dots drawn on one spot; more would not show
_FONTS = "<style>text{font-family:Helvetica,Arial,sans-serif!important}</style></svg>"
_NEEDLESS_DIGITS = re.compile(r"(?<=\.\d\d)\d+")  # beyond a hundredth of a point
_SVG: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "steadynorm",
    "svg.image_inline": True,
    "savefig.bbox": "standard",
}


@dataclass(frozen=True)
class Drawing:
    source: str  # an address for an `img`, where it can neither run nor load anything
    inches: tuple[float, float]
    facts: Mapping[str, Any]  # for the page's script; places are shares of the image, from its top


@dataclass(frozen=True)
class View:
    drawing: Drawing
    narrow: Drawing | None = None  # for a phone, where the first is one wide panel


@dataclass(frozen=True)
class Picture:
    title: str
    reading: str
    views: Mapping[tuple[str, ...], View]  # by the reader's answers to `choices`; the first shows
    choices: Sequence[str] = ()

    @property
    def half(self) -> bool:
        return next(iter(self.views.values())).drawing.inches[0] <= HALF

    @property
    def drawings(self) -> list[Drawing]:
        pairs = ((view.drawing, view.narrow) for view in self.views.values())
        return [drawing for pair in pairs for drawing in pair if drawing]

    def answers(self, choice: int) -> list[str]:
        return list(dict.fromkeys(answers[choice] for answers in self.views))


def draw(plot: Callable[[], Figure]) -> View:
    """A phone stacks a figure's panels. One that is too wide even so is drawn again for it."""
    drawing = _embed(plot())
    if drawing.inches[0] <= HALF or drawing.facts["cells"]:
        return View(drawing)
    with narrow_page():
        return View(drawing, _embed(plot()))


def _embed(figure: Figure) -> Drawing:
    assert isinstance(figure, Sheet)
    width, height = map(float, figure.get_size_inches())
    facts = {
        "inches": (width, height),
        "cells": [
            (x / width, 1 - (y + tall) / height, wide / width, tall / height)
            for x, y, wide, tall in figure.cells
            if wide < width
        ],
        "key": figure.entries,
        "named": [_locate(figure, named) for named in figure.named],
    }
    clouds = [line for axes in figure.axes for line in axes.lines if isinstance(line, Cloud)]
    paths = [_cloud_paths(figure, cloud) for cloud in clouds]
    for number, cloud in enumerate(clouds):
        cloud.set(data=([], []), gid=f"cloud{number}", rasterized=False)
    text = StringIO()
    with matplotlib.rc_context(_SVG), warnings.catch_warnings():
        # The browser draws the text, in fonts that have the letters which matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", dpi=_DPI, metadata=blank)
    svg = re.sub(r'<g id="cloud(\d+)"/>', lambda found: paths[int(found[1])], text.getvalue())
    svg = re.sub(r'<path d="[^"]+"', lambda path: _NEEDLESS_DIGITS.sub("", path[0]), svg)
    source = b64encode(svg.replace("</svg>", _FONTS).encode()).decode()
    return Drawing(f"data:image/svg+xml;base64,{source}", (width, height), facts)


def _shares(figure: Figure, axes: Any, x: Any, y: Any) -> Floats:
    """Points x 2: across and down the figure. NaN outside the axes."""
    places = axes.transData.transform(np.column_stack([np.ravel(x), np.ravel(y)]))
    box = axes.bbox.padded(0.01)
    places[~((places >= box.min) & (places <= box.max)).all(axis=1)] = np.nan
    return np.asarray(places / figure.bbox.size * (1, -1) + (0, 1))


def _locate(figure: Figure, named: Points | Grid) -> dict[str, Any]:
    if isinstance(named, Grid):
        left, bottom, width, height = named.axes.get_position().bounds
        return {
            "box": (left, 1 - bottom - height, width, height),
            "values": named.values.round(named.digits).astype(np.float32),
            **{name: getattr(named, name) for name in ("rows", "columns", "measure", "digits")},
        }
    x, y = np.broadcast_arrays(named.x, named.y)
    places = np.nan_to_num(_shares(figure, named.axes, x, y) * _PLACES, nan=_PLACES)
    across, down = places.round().astype(np.uint16).T
    return {
        "x": across,
        "y": down,
        "scale": _PLACES,
        "length": x.shape[1] if x.ndim > 1 else 1,
        "names": named.names,
        "contrast": named.contrast,
    }


def _cloud_paths(figure: Figure, cloud: Cloud) -> str:
    """Each dot as a short round stroke, in fifths of a point.

    A path is no darker where it crosses itself, so dots on one spot go into different paths.
    """
    places = _shares(figure, cloud.axes, *cloud.get_data()) * figure.get_size_inches() * 72 * 5
    places = places[~np.isnan(places).any(axis=1)].round().astype(np.intp)
    width = 5 * cloud.get_markersize()
    spots = (places // (0.6 * width)).astype(np.intp) @ (1, 1 << 20)
    order = np.argsort(spots, kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(spots[order], spots[order])
    layers = np.where(ranks < _LAYERS, (ranks + spots[order] % 7) % _LAYERS, -1)
    paths = []
    for layer in range(_LAYERS):
        steps = np.diff(places[order[layers == layer]], axis=0, prepend=0)
        steps[1:, 0] -= 1  # some editors drop a stroke of no length, so each is one unit long
        moves = "m%d %dh1" * len(steps) % tuple(steps.ravel().tolist())
        paths.append(f'<path style="stroke-linecap:round" d="{moves}"/>' if moves else "")
    return (
        f'<g transform="scale(.2)" fill="none" stroke="{to_hex(cloud.get_color())}" '
        f'stroke-opacity="{cloud.get_alpha()}" stroke-width="{width:g}">{"".join(paths)}</g>'
    )
