"""A small image of each chip, in which scratches and blotches show."""

import numpy as np

from steadynorm.core.study import Layout
from steadynorm.core.types import Floats

_PIXELS = 128


def _side(layout: Layout) -> int:
    side = -(-max(layout.rows, layout.columns) // _PIXELS)
    # Even, or the rows of PM and MM probes would make stripes.
    return min(side + side % 2, layout.rows, layout.columns)


def image_shape(layout: Layout) -> tuple[int, int]:
    return layout.rows // _side(layout), layout.columns // _side(layout)


def shrink(cells: Floats, layout: Layout) -> Floats:
    """Mean log2 intensity in squares of cells, row by row."""
    side, (rows, columns) = _side(layout), image_shape(layout)
    covered = cells.reshape(layout.rows, layout.columns)[: rows * side, : columns * side]
    logs = np.log2(np.fmax(covered, 1, dtype=np.float32))
    return np.asarray(logs.reshape(rows, side, -1).mean(axis=1).reshape(-1, side).mean(axis=1))
