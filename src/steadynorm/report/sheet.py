"""A figure that also knows what the page needs: its panels, its key and its points' names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from steadynorm.core.types import Floats


@dataclass(frozen=True)
class Points:
    """`x` and `y` have a row for each name: one value for a point, several for a curve."""

    axes: Axes
    x: Floats
    y: Floats
    names: Sequence[str] | None = None  # None for every gene, in order, whose names the page has
    contrast: str | None = None  # the one that the genes are shown in


@dataclass(frozen=True)
class Grid:
    """An image that fills its axes, with a name for each row and column."""

    axes: Axes
    values: Floats
    rows: Sequence[str]
    columns: Sequence[str]
    measure: str
    digits: int


class Cloud(Line2D):
    """Thousands of dots, which the page writes far more briefly than matplotlib would."""


class Sheet(Figure):
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.cells: list[tuple[float, float, float, float]] = []  # inches: left, bottom, size
        self.entries: Sequence[tuple[str, str]] = ()  # of the key: label, colour
        self.named: list[Points | Grid] = []


def on_hover(named: Points | Grid) -> None:
    cast(Sheet, named.axes.figure).named.append(named)
