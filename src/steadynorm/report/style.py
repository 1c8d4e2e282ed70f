"""The look of every plot: colours, and figures laid out without a layout engine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from steadynorm.core.types import Floats
from steadynorm.report.sheet import Cloud, Points, Sheet, on_hover
from steadynorm.report.short_names import distinct

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY, RED, YELLOW = "#56b4e9", "#d55e00", "#c9bb1f"
INK, MUTED, GREY, FAINT = "#1c2733", "#5b6875", "#a9b3bd", "#e8ecf0"
FULL, HALF = 10.0, 4.9  # inches: the page's width, and one of two figures side by side
INCHES_PER_LETTER = 0.072  # of a label, at most
_KEY_ROW = 0.21  # inches
_page_width = ContextVar("page_width", default=FULL)

P = ParamSpec("P")

# The last four, for studies of many groups, are from Paul Tol's muted scheme.
PALETTE: tuple[str, ...] = (BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, MUTED)
PALETTE += ("#332288", "#882255", "#117733", "#ddcc77")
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


def page_width() -> float:
    return _page_width.get()


@contextmanager
def narrow_page() -> Iterator[None]:
    """Within this, a figure as wide as the page is as wide as a phone's."""
    token = _page_width.set(HALF)
    try:
        yield
    finally:
        _page_width.reset(token)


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
) -> tuple[Sheet, list[Axes]]:
    """A figure of `count` panels, each `height` tall inside the given margins, all in inches.

    `keyed` leaves room above for `key`. Margins are fixed because a layout engine would
    triple the time taken to draw.
    """
    columns, width = min(columns or count, count), min(width, page_width())
    cell_width, cell_height = width / columns, top + height + bottom
    rows = -(-count // columns)
    total = rows * cell_height + 0.3 * keyed
    figure = Sheet(figsize=(width, total))
    found = []
    for index in range(count):
        row, column = divmod(index, columns)
        inner = cell_width - left - right
        x, y = column * cell_width + left, (rows - 1 - row) * cell_height + bottom
        figure.cells.append((x - left, y - bottom, cell_width, cell_height))
        axes = figure.add_axes((x / width, y / total, inner / width, height / total))
        axes.tick_params(length=3, width=0.7, color=GREY, labelcolor=MUTED, labelsize=8.5)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.xaxis.set_label_coords(0.5, (0.22 - bottom) / height)
        axes.yaxis.set_label_coords((0.22 - left) / inner, 0.5)
        found.append(axes)
    return figure, found


def key(figure: Sheet, entries: Sequence[tuple[str, str]], *, lines: Sequence[str] = ()) -> None:
    """(label, colour) above the panels: dots, or strokes for the labels in `lines`.

    The figure grows where they need more than one row.
    """
    if not entries:
        return
    width, height = figure.get_size_inches()
    room = int(width / INCHES_PER_LETTER)
    labels = distinct([label for label, _ in entries], 28 if len(entries) > 4 else 56)
    for rows in range(1, len(labels) + 1):
        columns = np.array_split([len(label) + 5 for label in labels], -(-len(labels) // rows))
        if sum(column.max() for column in columns) <= room:
            break
    if rows > 1:
        figure.set_figheight(taller := height + (rows - 1) * _KEY_ROW)
        for axes in figure.axes:
            left, bottom, wide, tall = axes.get_position().bounds
            axes.set_position((left, bottom * height / taller, wide, tall * height / taller))
    handles = [
        Line2D([], [], color=colour, **({} if label in lines else {"marker": "o", "ls": ""}))  # type: ignore[arg-type]
        for label, colour in entries
    ]
    figure.entries = [(label, colour) for label, (_, colour) in zip(labels, entries, strict=True)]
    figure.legend(
        handles,
        labels,
        loc="upper left",
        ncols=len(columns),
        fontsize=9,
        borderaxespad=0.1,
        columnspacing=1.2,
        handlelength=1.1,
        handletextpad=0.4,
    )


def dots(axes: Axes, x: Floats, y: Floats, colour: str, *, among: int | None = None) -> None:
    """A cloud of genes, the finer the more they are. Layers with one `among` look alike."""
    size = float(np.clip(5.5 - 0.9 * np.log10(among or len(x) or 1), 2.2, 4.0))
    alpha = round(0.5 + 0.2 * (size - 2.2), 2)
    look: dict[str, Any] = {"color": colour, "ms": size, "mew": 0, "alpha": alpha}
    axes.add_line(Cloud(x, y, marker="o", ls="", rasterized=True, **look))
    axes.autoscale_view()


def curves(
    axes: Axes, x: Floats, ys: Floats, colours: Sequence[str] | str, names: Sequence[str] = ()
) -> None:
    """One line for each column of `ys`, fainter the more there are."""
    count = ys.shape[1]
    points = np.stack(np.broadcast_arrays(x, ys.T), axis=-1)
    width, alpha = (1.4, 0.85) if count <= 16 else (0.8, 0.5)
    axes.add_collection(LineCollection(list(points), colors=colours, lw=width, alpha=alpha))
    axes.autoscale_view()
    if names:
        on_hover(Points(axes, x, ys.T, names))


def bars(axes: Axes, edges: Floats, heights: Floats, colour: str, *, outline: str = "none") -> None:
    """A histogram. `Axes.stairs` would spend a millisecond on the limits of every bar."""
    heights = np.append(heights, 0)
    axes.fill_between(edges, heights, step="post", facecolor=colour, edgecolor=outline, lw=0.7)
    axes.collections[-1].sticky_edges.y[:] = [0]


def zero_line(axes: Axes) -> None:
    axes.axhline(0, color=GREY, lw=0.7, zorder=1)
