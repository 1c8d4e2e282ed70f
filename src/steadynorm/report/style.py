"""The look of every plot: colours, and figures laid out without a layout engine."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import wraps
from io import StringIO
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from steadynorm.core.types import Floats

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY, RED, YELLOW = "#56b4e9", "#d55e00", "#c9bb1f"
INK, MUTED, GREY, FAINT = "#1c2733", "#5b6875", "#a9b3bd", "#e8ecf0"
FULL, HALF = 10.0, 4.9  # inches: the page's width, and one of two figures side by side
LONGEST_LABEL = 26
_MOST_DOTS = 20_000
_PAGE_FONTS = "<style>text{font-family:Inter,system-ui,sans-serif!important}</style></svg>"


P = ParamSpec("P")

PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, MUTED)
STEADY, UP, DOWN = GREEN, RED, BLUE


_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.facecolor": "white",
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": False,
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.7,
    "axes.prop_cycle": matplotlib.cycler(color=PALETTE),  # type: ignore[attr-defined]
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.facecolor": "white",
    "font.family": "DejaVu Sans",
    "font.size": 9.5,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "text.color": INK,
    "text.parse_math": False,  # a "$" in a sample's name is a dollar sign
    "text.usetex": False,
}


def styled(plot: Callable[P, Figure]) -> Callable[P, Figure]:
    """Build a figure in our style, and leave the caller's matplotlib settings alone."""

    @wraps(plot)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with matplotlib.rc_context(_STYLE):
            return plot(*args, **kwargs)

    return in_style


def panels(
    count: int = 1,
    *,
    columns: int | None = None,
    width: float = FULL,
    height: float = 2.4,
    left: float = 0.7,
    right: float = 0.12,
    top: float = 0.32,
    bottom: float = 0.55,
    keyed: bool = False,
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, each `height` tall inside the given margins, all in inches.

    `keyed` leaves room above for `key`. Margins are fixed because a layout engine would
    triple the time taken to draw.
    """
    columns = min(columns or count, count)
    cell_width, cell_height = width / columns, top + height + bottom
    rows = -(-count // columns)
    total = rows * cell_height + 0.3 * keyed
    figure = Figure(figsize=(width, total))
    found = []
    for index in range(count):
        row, column = divmod(index, columns)
        inner = cell_width - left - right
        x, y = column * cell_width + left, (rows - 1 - row) * cell_height + bottom
        axes = figure.add_axes((x / width, y / total, inner / width, height / total))
        axes.tick_params(length=3, width=0.7, color=GREY, labelcolor=MUTED, labelsize=8.5)
        for axis, bins in ((axes.xaxis, 6), (axes.yaxis, 6)):
            axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10]))
        axes.xaxis.set_label_coords(0.5, (0.22 - bottom) / height)
        axes.yaxis.set_label_coords((0.22 - left) / inner, 0.5)
        found.append(axes)
    return figure, found


def key(figure: Figure, entries: Sequence[tuple[str, str]], *, lines: Sequence[str] = ()) -> None:
    """One row of (label, colour) above the panels: dots, or strokes for the labels in `lines`."""
    if not entries:
        return
    room = int(figure.get_figwidth() * 13.5 / len(entries)) - 4
    handles = [
        Line2D([], [], color=colour, **({} if label in lines else {"marker": "o", "ls": ""}))  # type: ignore[arg-type]
        for label, colour in entries
    ]
    crowded = sum(len(label) + 4 for label, _ in entries) > figure.get_figwidth() * 13.5
    figure.legend(
        handles,
        [shorten(label, max(room, 8) if crowded else 80) for label, _ in entries],
        loc="upper left",
        ncols=len(entries),
        fontsize=9,
        borderaxespad=0.1,
        columnspacing=1.2,
        handlelength=1.1,
        handletextpad=0.4,
    )


def shorten(name: str, most: int = LONGEST_LABEL) -> str:
    """A name on one line, cut in the middle: names often differ only at their ends."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    if len(name) <= most:
        return name
    head = (most - 1) // 2
    return f"{name[:head]}…{name[head + 1 - most :]}"


def dots(axes: Axes, x: Floats, y: Floats, colour: str, *, among: int | None = None) -> None:
    """A cloud of genes. Layers of one cloud give its whole size as `among`, to thin alike."""
    among = among or len(x)
    step = -(-among // _MOST_DOTS) or 1
    size, alpha = (4.0, 0.75) if among < 1500 else (2.2, 0.5)
    axes.plot(x[::step], y[::step], "o", color=colour, ms=size, mew=0, alpha=alpha, rasterized=True)


def curves(axes: Axes, x: Floats, ys: Floats, colours: Sequence[str] | str) -> None:
    """One line for each column of `ys`, fainter the more there are."""
    count = ys.shape[1]
    points = np.stack(np.broadcast_arrays(x, ys.T), axis=-1)
    width, alpha = (1.4, 0.85) if count <= 16 else (0.8, 0.5)
    axes.add_collection(LineCollection(list(points), colors=colours, lw=width, alpha=alpha))
    axes.autoscale_view()


def bars(axes: Axes, edges: Floats, heights: Floats, colour: str, *, outline: str = "none") -> None:
    """A histogram. `Axes.stairs` would spend a millisecond on the limits of every bar."""
    heights = np.append(heights, 0)
    axes.fill_between(edges, heights, step="post", facecolor=colour, edgecolor=outline, lw=0.7)
    axes.collections[-1].sticky_edges.y[:] = [0]


def zero_line(axes: Axes) -> None:
    axes.axhline(0, color=GREY, lw=0.7, zorder=1)


_SVG: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "steadynorm",
    "svg.image_inline": True,
    "savefig.bbox": "standard",
}


def embed(figure: Figure) -> str:
    """A figure as an SVG address, for an `img`, where it can neither run nor load anything."""
    drawing = StringIO()
    with matplotlib.rc_context(_SVG), warnings.catch_warnings():
        # The browser draws the text, in fonts that have the letters which matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(
            drawing,
            format="svg",
            dpi=150,
            metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
        )
    svg = drawing.getvalue().replace("</svg>", _PAGE_FONTS)
    return "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
