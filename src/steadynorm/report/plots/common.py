"""What the plots share: their needs, and how arrays are coloured, ordered and named in them."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any, TypeVar, get_args

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.lines import Line2D

from steadynorm.analysis.changes import Changes
from steadynorm.analysis.usual import Judgement, Safety
from steadynorm.core.errors import InputError
from steadynorm.core.types import Floats, Ints
from steadynorm.io.gene_ids import SEVERAL
from steadynorm.report.quality import check_quality
from steadynorm.report.sampling import find_evidence, group_codes
from steadynorm.report.sheet import Sheet
from steadynorm.report.short_names import distinct
from steadynorm.report.style import (
    FULL,
    HALF,
    INCHES_PER_LETTER,
    INK,
    PALETTE,
    key,
    page_width,
    panels,
)
from steadynorm.result import Result
from steadynorm.stats.descriptive import evenly

T = TypeVar("T")
MOST_PANELS = 6  # contrasts or hidden components in one figure
MOST_SHIFTS = 3
MOST_NAMED = 36
CROWDED = 200  # arrays; the marks of more are drawn as an image, which keeps the page small
THREE_ARRAYS = ("three samples", "Give more samples.")
_MOST_MARKED = 6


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


def sample_names(result: Result, arrays: Ints | None = None) -> list[str]:
    """What the page says of each array that is pointed at: its name, and its group."""
    design, groups = result.design, group_codes(result)
    return [
        design.samples[at] + (f"\n{design.levels[groups[at]]}" if design.levels else "")
        for at in (range(len(groups)) if arrays is None else arrays)
    ]


def short_samples(result: Result, arrays: Ints, most: int = 18) -> list[str]:
    labels = distinct(result.design.samples, most)
    return [labels[at] for at in arrays]


def gene_labels(result: Result, rows: Ints) -> list[str]:
    """Each gene's symbol, or else its id. Of several symbols, the first."""
    symbols = result.annotation.get("symbol")
    labels = ((symbols and symbols[row]) or result.data.ids[row] for row in rows)
    return [re.sub(f"{SEVERAL}.*", " …", label) for label in labels]


def leading(changes: Sequence[Changes], most: int = MOST_PANELS) -> list[Changes]:
    """The contrasts with the most significant genes, in the order in which they were asked for."""
    counts = [-np.count_nonzero(contrast.calls) for contrast in changes]
    return [changes[at] for at in sorted(np.argsort(counts, kind="stable")[:most])]


def most_affected(
    result: Result, changes: Sequence[Changes]
) -> list[tuple[Changes, Changes, Safety]]:
    """Our tests, the usual method's and its safety: by worst verdict, then most calls at odds."""
    if result.usual is None:
        return []
    named, rank = {contrast.name: contrast for contrast in changes}, get_args(Judgement).index
    judged = [
        (named[theirs.name], theirs, safety)
        for theirs, safety in zip(result.usual.changes, result.usual.safety, strict=True)
        if theirs.name in named and np.isfinite(safety.shift)
    ]
    return sorted(
        judged,
        key=lambda c: (-rank(c[2].verdict), -(c[0].calls != c[1].calls).sum(), -c[2].shift),
    )


def contrast_labels(result: Result, names: Sequence[str], most: int) -> list[str]:
    """Long contrasts are written with the groups' short names."""
    if max(map(len, names), default=0) > most and (levels := result.design.levels):
        short = dict(zip(levels, distinct(levels, most // 2 - 2), strict=True))
        level = re.compile("|".join(map(re.escape, sorted(levels, key=len, reverse=True))))
        names = [level.sub(lambda found: short[found[0]], name) for name in names]
    return distinct(names, most)


def contrast_panels(
    result: Result, names: Sequence[str], *, alone: float = HALF, **layout: Any
) -> tuple[Sheet, list[Axes]]:
    """A titled panel for each contrast, under a key. A single one is `alone` inches wide."""
    columns = 2 if len(names) == 4 else min(len(names), 3)
    width = min(alone if columns == 1 else FULL, page_width())
    room = int((width / columns - 0.75) / INCHES_PER_LETTER)
    titles = [_two_lines(name, room) for name in contrast_labels(result, names, 2 * room - 8)]
    top = 0.48 if any("\n" in title for title in titles) else 0.32
    figure, found = panels(len(names), columns=columns, width=width, top=top, keyed=True, **layout)
    for axes, title in zip(found, titles, strict=True):
        axes.set_title(title, size=9.5 if top > 0.4 else 10)
    return figure, found


def _two_lines(name: str, room: int) -> str:
    """Broken at a minus sign, where both sides then fit."""
    first, minus, second = name.partition(" - ")
    if len(name) > room >= max(len(first), len(second) + 2):
        return f"{first}\n{minus.lstrip()}{second}"
    return textwrap.fill(name, room)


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


def array_panels(result: Result, count: int = 1) -> tuple[Sheet, list[Axes], Floats]:
    """Panels with the arrays along x, group by group, and each array's place on that axis."""
    order, entries = by_group(result), group_key(result)
    inches = page_width() / count - 0.85
    named = len(order) <= MOST_NAMED * page_width() / FULL / count
    labels = short_samples(result, order) if named else []
    longest = max(map(len, labels), default=0) * INCHES_PER_LETTER
    slanted = longest * len(order) > 0.8 * inches
    bottom = 0.3 + 0.85 * longest if slanted else 0.35 if named else 0.55
    figure, found = panels(count, height=1.9, top=0.15, bottom=bottom, keyed=bool(entries))
    for axes in found:
        axes.set_xlim(0.4, len(order) + 0.6)
        if slanted:
            axes.set_xticks(
                range(1, len(order) + 1), labels, rotation=55, ha="right", rotation_mode="anchor"
            )
        elif named:
            axes.set_xticks(range(1, len(order) + 1), labels)
        elif result.design.levels:
            axes.set_xticks(*_group_ticks(result, inches))
            axes.set_xlabel(result.words("arrays, group by group"))
        else:
            axes.set_xlabel(result.words("arrays"))
    key(figure, entries)
    return figure, found, np.argsort(order) + 1.0


def _group_ticks(result: Result, inches: float) -> tuple[list[float], list[str]]:
    """The middle of each group that is wide enough for its name."""
    sizes = np.bincount(group_codes(result))
    middles, room = np.cumsum(sizes) - (sizes - 1) / 2, sizes * inches / sizes.sum()
    labels = distinct(result.design.levels)
    fitting = [
        n for n, label in enumerate(labels) if (len(label) + 1) * INCHES_PER_LETTER < room[n]
    ]
    return middles[fitting].tolist(), [labels[n] for n in fitting]


def group_strips(axes: Axes, result: Result, shown: Ints, *, beside: bool = False) -> None:
    """Above an image whose columns are these arrays, group by group: a strip in each's colour."""
    if not result.design.levels:
        return
    (left, right), (low, high) = axes.get_xlim(), axes.get_ylim()
    starts = np.flatnonzero(np.diff(group_codes(result)[shown], prepend=-1))
    ends, shades = (starts - 0.5, np.append(starts[1:], len(shown)) - 0.5), colours(result, shown)
    place = [high - 7 * (low - high) / axes.bbox.height] * len(starts)
    for draw in (axes.hlines, axes.vlines) if beside else (axes.hlines,):
        draw(place, *ends, [shades[at] for at in starts], lw=5, clip_on=False)
    axes.set(xlim=(left, right), ylim=(low, high))


def colour_scale(
    axes: Axes, box: tuple[float, float, float, float], shades: Colormap | str, ends: Sequence[str]
) -> None:
    """A bar of colours at `box`, in shares of the axes. A `colorbar` takes far longer to draw."""
    left, bottom, width, height = box
    limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    steps = np.linspace(left, left + width, 33), [bottom, bottom + height], [np.arange(32)]
    axes.pcolormesh(*steps, cmap=shades, ec="face", lw=0.3, transform=axes.transAxes, clip_on=False)
    for x, text, side in zip(
        (left - 0.02, left + width + 0.02), ends, ("right", "left"), strict=True
    ):
        axes.text(
            x, bottom + height / 2, text, ha=side, va="center", size=8.5, transform=axes.transAxes
        )
    axes.set(**limits)


def mark(axes: Axes, result: Result, arrays: Ints, x: Floats, y: Floats) -> None:
    name_points(axes, short_samples(result, arrays), x[arrays], y[arrays])


def name_points(axes: Axes, names: Sequence[str], x: Floats, y: Floats) -> None:
    """Write each name beside its point, leaning inward. Close points get their names stacked."""
    (left, right), (low, high) = axes.get_xlim(), axes.get_ylim()
    step = 15 / axes.bbox.height  # one line of text
    taken: list[tuple[float, float]] = []
    for index, name in enumerate(distinct(names, 18)):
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
        side = -1 if across > 0.55 else 1
        if line != up:
            leader = ([across, across + 0.026 * side], [up, line])
            axes.add_artist(Line2D(*leader, color=INK, lw=0.4, transform=axes.transAxes))
        axes.text(
            across + 0.03 * side,
            line,
            name,
            transform=axes.transAxes,
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=8,
            color=INK,
            bbox={"fc": "white", "alpha": 0.65, "lw": 0, "pad": 0.6},
        )
