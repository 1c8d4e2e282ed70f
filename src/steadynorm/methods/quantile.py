"""Quantile normalization: every array takes the arrays' mean distribution."""

from functools import partial, reduce

import numpy as np

from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.types import Floats
from steadynorm.stats.order import SortedKeys, sort_exact_keys, tied_ranks

# Sorting is most of the cost, so each array is sorted once, and its keys are kept as a column of a
# matrix: the count, `low`, `step` and `tied`, then the keys' bytes.
HEADER = 4


def fit(task: Task) -> Fit:
    rows, arrays = task.matrix.shape
    linear = task.raw  # classic RMA averages intensities, and takes logs afterwards
    packed = task.matrix.transform_arrays(lambda _, values: _pack(values), rows=HEADER + rows)
    target = packed.sum_over_arrays(partial(_summed_quantiles, linear)) / arrays
    normalized = packed.transform_arrays(lambda _, part: _match(part, target, linear), rows=rows)
    return Fit(normalized=normalized, frozen={"quantiles": target, "linear": np.array(linear)})


def place(frozen: Frozen, values: Floats) -> Floats:
    target = np.asarray(frozen["quantiles"], dtype=float)
    return _match(_pack(values[:, None]), target, bool(frozen["linear"]))[:, 0]


def _pack(values: Floats) -> Floats:
    packed = np.empty((HEADER + len(values), values.shape[1]), order="F")
    for column, out in zip(values.T, packed.T, strict=True):
        found = sort_exact_keys(column)
        end = HEADER + len(found.keys)
        out[:HEADER] = len(found.keys), found.low, found.step, found.tied
        out[HEADER:end], out[end:] = found.keys.view(np.float64), 0
    return packed


def _unpack(column: Floats) -> SortedKeys:
    (count, low, step, tied), keys = column[:HEADER], column[HEADER:].view(np.int64)
    return SortedKeys(keys[: int(count)], len(keys).bit_length(), low, step, bool(tied))


def _summed_quantiles(linear: bool, _: slice, packed: Floats) -> Floats:
    def quantiles(found: SortedKeys) -> Floats:
        ordered: Floats = found.codes * found.step
        if found.low:
            ordered += found.low
        return _resample(np.exp2(ordered) if linear else ordered, len(packed) - HEADER)

    return reduce(np.add, (quantiles(_unpack(column)) for column in packed.T))


def _match(packed: Floats, target: Floats, linear: bool) -> Floats:
    """Give each value the target's quantile at its rank, and tied ones that at their mean rank."""
    matched = np.empty((len(target), packed.shape[1]), order="F")
    for found, out in zip(map(_unpack, packed.T), matched.T, strict=True):
        count = len(found.keys)
        if count < len(target):
            out[:] = np.nan
        ordered = _resample(target, count)
        if found.tied:
            tied, middles, lengths = tied_ranks(found.codes)
            ordered = ordered.copy()
            ordered[tied] = np.repeat(_quantiles(target, middles, count), lengths)
        out[found.rows] = ordered
    return np.log2(matched, out=matched) if linear else matched


def _resample(ordered: Floats, count: int) -> Floats:
    if count == len(ordered):
        return ordered
    return _quantiles(ordered, np.arange(count, dtype=float), count)


def _quantiles(ordered: Floats, ranks: Floats, count: int) -> Floats:
    """Interpolate `ordered` at the given ranks out of `count`. A lone value takes the median."""
    last = len(ordered) - 1
    positions = ranks * (last / (count - 1)) if count > 1 else ranks + last / 2
    below = positions.astype(np.intp)
    low, high = ordered.take(below), ordered.take(below + 1, mode="clip")
    return np.asarray(low + (positions - below) * (high - low))


METHOD = Method(
    fit=fit,
    place=place,
    alone="raw",  # classic RMA is of use on one chip, though this step then changes nothing
    description="by quantile normalization, which gives each the same distribution of values",
    citations=(
        "Bolstad BM, Irizarry RA, Astrand M, Speed TP (2003). A comparison of normalization "
        "methods for high density oligonucleotide array data based on variance and bias. "
        "Bioinformatics 19:185-193.",
    ),
)
