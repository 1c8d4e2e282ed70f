"""How the normalized arrays stand to each other."""

import numpy as np
from matplotlib.figure import Figure

from steadynorm.core.types import Floats
from steadynorm.report.plots.common import (
    MOST_NAMED,
    array_panels,
    colours,
    flagged,
    group_key,
    mark,
    needed,
    representatives,
)
from steadynorm.report.sampling import deviations, group_codes, relative_expression, sampled_values
from steadynorm.report.style import HALF, INK, PALETTE, key, panels, shorten, styled, zero_line
from steadynorm.result import Result
from steadynorm.stats.descriptive import row_means

MOST_CORRELATED = 200
_ALL_NAMED_UP_TO, _MOST_GROUPS_NAMED = 8, 30
_MARKERS = "os^Dv"
_SHADES = "GnBu"
_THREE_ARRAYS = ("three arrays", "Give more arrays.")


@styled
def pca(result: Result) -> Figure:
    """The arrays on their first two principal components, from a sample of the genes."""
    values, entries = np.nan_to_num(deviations(result)), group_key(result)
    count = values.shape[1]
    (x, y), shares = _leading_components(needed(values if count > 2 else None, *_THREE_ARRAYS))
    figure, (axes,) = panels(
        width=HALF, height=3.3 if entries else 3.6, top=0.15, keyed=bool(entries)
    )
    groups, size = group_codes(result), float(np.clip(90 / np.sqrt(count + 100), 2.5, 7.5))
    for group in np.unique(groups).tolist():
        lap, shade = divmod(group, len(PALETTE))
        axes.plot(
            x[groups == group],
            y[groups == group],
            _MARKERS[lap % len(_MARKERS)],
            color=PALETTE[shade],
            ms=size,
            mew=0,
            alpha=0.85,
            rasterized=count > 500,
        )
    axes.margins(0.08)
    axes.set(xlabel=f"component 1 ({shares[0]:.0%})", ylabel=f"component 2 ({shares[1]:.0%})")
    suspects = flagged(result)
    shades = colours(result, suspects) or None
    axes.scatter(x[suspects], y[suspects], 60, shades, edgecolors=INK, lw=1.2, zorder=3)
    mark(axes, result, np.arange(count) if count <= _ALL_NAMED_UP_TO else suspects, x, y)
    if len(PALETTE) < len(result.design.levels) <= _MOST_GROUPS_NAMED:  # too many for a key
        for group, level in enumerate(result.design.levels):
            centre = x[groups == group].mean(), y[groups == group].mean()
            axes.text(*centre, shorten(level, 12), ha="center", va="center", size=8, weight="bold")
    key(figure, entries)
    return figure


@styled
def correlation(result: Result) -> Figure:
    """Pearson's correlation between arrays, group by group, from a sample of the genes."""
    shown = representatives(result, MOST_CORRELATED)
    shown = shown[np.argsort(group_codes(result)[shown], kind="stable")]
    needed(shown if len(shown) > 2 else None, *_THREE_ARRAYS)
    values = sampled_values(result)
    values = np.where(np.isnan(values[:, shown]), row_means(values)[:, None], values[:, shown])
    with np.errstate(invalid="ignore", divide="ignore"):
        matrix = np.atleast_2d(np.nan_to_num(np.corrcoef(values.T)))
    low, high = np.quantile(matrix[~np.eye(len(shown), dtype=bool)], [0.005, 1])
    low = min(low, high - 1e-4)

    named, side = len(shown) <= 24, 3.3
    left = 1.35 if named else 0.75
    figure, (axes,) = panels(
        width=HALF, height=side, left=left, right=HALF - left - side, top=0.2, bottom=0.8
    )
    axes.imshow(matrix, cmap=_SHADES, vmin=low, vmax=high, interpolation="none", aspect="auto")
    labels = [shorten(result.design.samples[index], 16) for index in shown] if named else []
    axes.set_yticks(range(len(labels)), labels)
    axes.set_xticks([])
    axes.tick_params(length=0, pad=11)
    axes.spines[:].set_visible(False)
    if result.design.levels:
        shades, strip = np.array(colours(result, shown)), 0.018 * len(shown)
        starts = np.flatnonzero(np.diff(group_codes(result)[shown], prepend=-1))
        ends = (starts - 0.5, np.append(starts[1:], len(shown)) - 0.5)
        for draw in (axes.hlines, axes.vlines):
            draw([-0.5 - strip] * len(starts), *ends, shades[starts].tolist(), lw=5, clip_on=False)
    axes.set(xlim=(-0.5, len(shown) - 0.5), ylim=(len(shown) - 0.5, -0.5))

    scale = axes.inset_axes((0.2, -0.08, 0.6, 0.035))
    scale.imshow([np.arange(64)], _SHADES, aspect="auto", interpolation="none")
    scale.set_axis_off()
    for x, text, side_of in ((-0.03, f"{low:.3f}", "right"), (1.03, f"{high:.3f}", "left")):
        scale.text(x, 0.5, text, ha=side_of, va="center", size=8.5, transform=scale.transAxes)
    return figure


@styled
def rle(result: Result) -> Figure:
    """Relative log expression of each array: its median, quartiles, and 5% and 95% points."""
    relative = relative_expression(result)
    lowest, low, centre, high, highest = np.nan_to_num(relative.boxes)
    figure, (axes,), places = array_panels(result)
    count = len(places)
    shades, slot = colours(result, np.arange(count)), 660 / count  # points for each array
    box = float(np.clip(0.7 * slot, 0.5, 22))
    zero_line(axes)
    for bottom, top, width, alpha in (
        (lowest, highest, min(box, 1.2), 0.45),
        (low, high, box, 0.9),
    ):
        axes.vlines(places, bottom, top, shades, lw=width, alpha=alpha, rasterized=count > 200)
    axes.plot(places, centre, "_", color=INK, ms=max(box, 1), mew=1.1, rasterized=count > 200)
    axes.set_ylabel("log2, less the median")
    if count > MOST_NAMED:
        axes.margins(y=0.1)
        mark(axes, result, flagged(result), places, highest)
    return figure


def _leading_components(values: Floats) -> tuple[Floats, Floats]:
    """Two components' scores (2 x arrays) and shares of variance, by subspace iteration."""
    basis = np.random.default_rng(0).standard_normal((values.shape[1], min(12, *values.shape)))
    for _ in range(6):
        basis = np.linalg.qr(values.T @ (values @ basis)).Q
    _, sizes, directions = np.linalg.svd(values @ basis, full_matrices=False)
    scores = sizes[:2, None] * (directions[:2] @ basis.T)
    return scores, sizes[:2] ** 2 / max(float((values**2).sum()), 1e-300)
