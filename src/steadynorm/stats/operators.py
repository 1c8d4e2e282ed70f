"""Matrices of mostly zeros that sum over samples, stored in the way that multiplies fastest."""

from typing import Any

import numpy as np

from steadynorm.core.types import Floats, Ints

Operator = Any  # a numpy array or a scipy.sparse one; both have `@`, `T`, `sum` and `shape`
_MOST_DENSE = 64  # rows; up to here a dense product is as quick, and scipy need not be loaded


def indicators(codes: Ints) -> Floats:
    """Samples x levels: one where the sample has the level."""
    return np.asarray(codes[:, None] == np.arange(codes.max() + 1), dtype=float)


def operator(matrix: Floats) -> Operator:
    return products(matrix, np.ones((matrix.shape[1], 1)))


def products(rows: Floats, columns: Floats) -> Operator:
    """Each of `rows` (any x samples) times each of `columns` (samples x any), one to a row."""
    row, sample = np.nonzero(rows)
    entry, column = np.nonzero(columns[sample])
    row, sample = row[entry], sample[entry]
    values = rows[row, sample] * columns[sample, column]
    places = (row * columns.shape[1] + column, sample)
    shape = (len(rows) * columns.shape[1], len(columns))
    if shape[0] > _MOST_DENSE:
        from scipy.sparse import csr_array

        return csr_array((values, places), shape=shape)
    dense = np.zeros(shape)
    dense[places] = values
    return dense
