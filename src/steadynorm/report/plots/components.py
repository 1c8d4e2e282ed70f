"""The arrays on their principal components, coloured by a column of the design."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from steadynorm.analysis import means
from steadynorm.core.design import Design, codes_of
from steadynorm.core.names import listing
from steadynorm.core.types import Floats, Ints
from steadynorm.report.plots.common import THREE_ARRAYS, flagged, mark, needed
from steadynorm.report.sampling import once_per_result, sample_rows, sampled_values
from steadynorm.report.sheet import Points, on_hover
from steadynorm.report.short_names import distinct
from steadynorm.report.style import HALF, INK, PALETTE, key, panels, styled
from steadynorm.result import Result
from steadynorm.stats.descriptive import row_means

Column = Sequence[str] | Floats
_ALL_NAMED_UP_TO, _MOST_LEVELS_NAMED = 8, 30
_MARKERS = "os^Dv"
_STEPS = 5  # of colour, for a number


def design_columns(design: Design) -> dict[str, Column]:
    """Each sample's label or number in every column that the design uses, the groups first."""
    columns: dict[str, Column] = {}
    for term in design.terms:
        if term.labels:
            columns[term.name] = term.labels
        elif term.name in design.covariates:
            columns[term.name] = design.matrix[:, design.covariates[term.name]] + term.centre
        if term.role == "group" and len(design.factors) > 1:
            columns |= design.factors
    return columns


@styled
def pca(result: Result, colour: str | None = None, *, without_batches: bool = False) -> Figure:
    """The arrays on their first two principal components, from a sample of the genes.

    `colour` names a column of the design. The default is the groups.
    """
    design, columns = result.design, design_columns(result.design)
    count = len(needed(design.samples if len(design.samples) > 2 else None, *THREE_ARRAYS))
    (x, y), shares = (_without_batches if without_batches else _as_normalized)(result)
    column: Column = [""] * count
    if colour := colour or next(iter(columns), None):
        column = needed(columns.get(colour), "a column of the design", f"Use {listing(columns)}.")
    codes, levels, shades = _shade(column, design.levels)
    entries = list(zip(levels, shades, strict=False)) if 1 < len(levels) <= len(shades) else []
    figure, (axes,) = panels(
        width=HALF, height=3.3 if entries else 3.6, top=0.15, keyed=bool(entries)
    )
    size = float(np.clip(90 / np.sqrt(count + 100), 2.5, 7.5))
    kinds = codes % (len(shades) * len(_MARKERS))
    for kind in np.unique(kinds).tolist():
        lap, shade = divmod(kind, len(shades))
        members = kinds == kind
        axes.plot(
            x[members], y[members], _MARKERS[lap], c=shades[shade], ms=size, mew=0, alpha=0.85
        )
    axes.margins(0.08)
    axes.set(xlabel=f"component 1 ({shares[0]:.0%})", ylabel=f"component 2 ({shares[1]:.0%})")
    suspects = flagged(result)
    axes.plot(x[suspects], y[suspects], "o", ms=size + 4, mfc="none", mec=INK, mew=1)
    mark(axes, result, np.arange(count) if count <= _ALL_NAMED_UP_TO else suspects, x, y)
    if len(shades) < len(levels) <= _MOST_LEVELS_NAMED:  # too many for a key
        for code, level in enumerate(distinct(levels, 12)):
            centre = x[codes == code].mean(), y[codes == code].mean()
            axes.text(*centre, level, ha="center", va="center", size=7.5)
    on_hover(Points(axes, x, y, [_describe(design, columns, at) for at in range(count)]))
    key(figure, entries)
    return figure


def _shade(column: Column, groups: Sequence[str]) -> tuple[Ints, list[str], list[str]]:
    """Each sample's level, the levels' names, and colours. Groups keep those of the other plots."""
    if isinstance(column, np.ndarray):
        values, codes = np.unique(column, return_inverse=True)
        names = [f"{value:.4g}" for value in values]
        if len(values) > _STEPS:
            steps = np.array_split(values, _STEPS)
            codes = np.searchsorted([step[-1] for step in steps], column)
            names = [" to ".join(dict.fromkeys(f"{end:.3g}" for end in s[[0, -1]])) for s in steps]
        shades = colormaps["viridis"](np.linspace(0.9, 0, len(names)))
        return codes, names, [to_hex(shade) for shade in shades]
    names = list(groups) if set(column) == set(groups) else list(dict.fromkeys(column))
    return codes_of([*names, *column])[len(names) :], names, list(PALETTE)


def _describe(design: Design, columns: dict[str, Column], at: int) -> str:
    cells = {name: column[at] for name, column in columns.items()}
    lines = (f"{name}: {c if isinstance(c, str) else f'{c:.4g}'}" for name, c in cells.items())
    return "\n".join([design.samples[at], *lines])


@once_per_result
def _as_normalized(result: Result) -> tuple[Floats, Floats]:
    return _leading_components(sampled_values(result))


@once_per_result
def _without_batches(result: Result) -> tuple[Floats, Floats]:
    adjusted = means.without_batches(
        result.data.matrix.take_rows(sample_rows(result)), result.design
    )
    return _leading_components(needed(adjusted, "batches", "Give them with --batch.").to_numpy())


def _leading_components(values: Floats) -> tuple[Floats, Floats]:
    """Two components' scores (2 x arrays) and shares of variance, by subspace iteration."""
    values = np.nan_to_num(values - row_means(values)[:, None])
    basis = np.random.default_rng(0).standard_normal((values.shape[1], min(12, *values.shape)))
    for _ in range(6):
        basis = np.linalg.qr(values.T @ (values @ basis)).Q
    _, sizes, directions = np.linalg.svd(values @ basis, full_matrices=False)
    scores = sizes[:2, None] * (directions[:2] @ basis.T)
    return scores, sizes[:2] ** 2 / max(float((values**2).sum()), 1e-300)
