"""What the plots share: their needs, and how arrays are coloured, ordered and named in them."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from steadynorm.core.errors import InputError
from steadynorm.core.types import Floats, Ints
from steadynorm.report.quality import check_quality
from steadynorm.report.sampling import find_evidence, group_codes
from steadynorm.report.style import INK, PALETTE, key, panels, shorten
from steadynorm.result import Result
from steadynorm.stats.descriptive import evenly

T = TypeVar("T")
MOST_PANELS = 3  # contrasts or hidden components in one figure
MOST_NAMED = 36
_MOST_MARKED = 6
_INCHES_PER_LETTER = 0.068


class NothingToPlotError(InputError):
    """The plot does not apply to this study or method."""


def needed(value: T | None, what: str, remedy: str) -> T:
    if value is None:
        raise NothingToPlotError(f"This plot needs {what}.", remedy)
    return value


def evidence_of(result: Result, kind: type[T], methods: str, stage: int = -1) -> T:
    return needed(
        find_evidence(result, kind, stage), f"a fit by {methods}", "Normalize by that method."
    )


def colours(result: Result, arrays: Ints) -> list[str]:
    return [PALETTE[group % len(PALETTE)] for group in group_codes(result)[arrays]]


def group_key(result: Result) -> list[tuple[str, str]]:
    """Empty where there are too many groups for colour to tell them apart."""
    levels = result.design.levels
    return list(zip(levels, PALETTE, strict=False)) if len(levels) <= len(PALETTE) else []


def by_group(result: Result) -> Ints:
    return np.argsort(group_codes(result), kind="stable")


def flagged(result: Result) -> Ints:
    """The first few arrays that the quality checks named."""
    named = dict.fromkeys(name for verdict in check_quality(result) for name in verdict.arrays)
    places = [result.design.samples.index(name) for name in list(named)[:_MOST_MARKED]]
    return np.array(places, dtype=np.intp)


def representatives(result: Result, most: int) -> Ints:
    """Up to `most` arrays in rising order: the flagged ones, and the rest spread over groups."""
    first, order = flagged(result)[:most], by_group(result)
    others = order[~np.isin(order, first)]
    return np.union1d(first, others[evenly(len(others), most - len(first))])


def array_panels(result: Result, count: int = 1) -> tuple[Figure, list[Axes], Floats]:
    """Panels with the arrays along x, group by group, and each array's place on that axis."""
    order, entries = by_group(result), group_key(result)
    named = len(order) <= MOST_NAMED // count
    labels = [shorten(result.design.samples[index], 18) for index in order] if named else []
    longest = max(map(len, labels), default=0) * _INCHES_PER_LETTER
    slanted = longest * len(order) * count > 6.5
    bottom = 0.3 + 0.72 * longest if slanted else 0.35 if named else 0.55
    figure, found = panels(count, height=1.9, top=0.15, bottom=bottom, keyed=bool(entries))
    for axes in found:
        axes.set_xlim(0.4, len(order) + 0.6)
        if slanted:
            axes.set_xticks(
                range(1, len(order) + 1), labels, rotation=45, ha="right", rotation_mode="anchor"
            )
        elif named:
            axes.set_xticks(range(1, len(order) + 1), labels)
        elif result.design.levels:
            axes.set_xticks(*_group_ticks(result, 8.5 / count))
            axes.set_xlabel(result.words("arrays, group by group"))
        else:
            axes.set_xlabel(result.words("arrays"))
    key(figure, entries)
    return figure, found, np.argsort(order) + 1.0


def _group_ticks(result: Result, inches: float) -> tuple[list[float], list[str]]:
    """The middle of each group that is wide enough for its name."""
    sizes = np.bincount(group_codes(result))
    middles, room = np.cumsum(sizes) - (sizes - 1) / 2, sizes * inches / sizes.sum()
    labels = [shorten(level) for level in result.design.levels]
    fitting = [
        n for n, label in enumerate(labels) if (len(label) + 1) * _INCHES_PER_LETTER < room[n]
    ]
    return middles[fitting].tolist(), [labels[n] for n in fitting]


def mark(axes: Axes, result: Result, arrays: Ints, x: Floats, y: Floats) -> None:
    name_points(axes, [result.design.samples[index] for index in arrays], x[arrays], y[arrays])


def name_points(axes: Axes, names: Sequence[str], x: Floats, y: Floats) -> None:
    """Write each name beside its point, leaning inward. Close points get their names stacked."""
    (left, right), (low, high) = axes.get_xlim(), axes.get_ylim()
    step = 13 / (axes.get_position().height * axes.figure.bbox.height)  # one line of text
    taken: list[tuple[float, float]] = []
    for index, name in enumerate(names):
        across, up = (x[index] - left) / (right - left), (y[index] - low) / (high - low)
        if not np.isfinite(across + up):
            continue
        upward, downward = np.arange(up, 0.98, step), np.arange(up, -1, -step)
        line = next(
            line
            for line in (*upward, *downward)
            if all(abs(across - a) > 0.25 or abs(line - b) > 0.9 * step for a, b in taken)
        )
        taken.append((across, line))
        side = -1 if across > 0.6 else 1
        if line != up:
            leader = ([across, across + 0.026 * side], [up, line])
            axes.add_artist(Line2D(*leader, color=INK, lw=0.4, transform=axes.transAxes))
        axes.text(
            across + 0.03 * side,
            line,
            shorten(name, 18),
            transform=axes.transAxes,
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=8,
            color=INK,
            bbox={"fc": "white", "alpha": 0.65, "lw": 0, "pad": 0.6},
        )
