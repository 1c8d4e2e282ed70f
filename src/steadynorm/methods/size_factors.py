"""What the methods for counts share: one size factor for each sample, against a reference."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.fit import Fit, Frozen, Task
from steadynorm.core.names import listing
from steadynorm.core.types import Floats
from steadynorm.stats.size_factors import FEWEST_GENES, counts_behind

# From a sample's counts and the reference: log2 of its effective library size, up to a constant.
Size = Callable[[Floats, Floats], float]

_NO_RATIO = "Too few genes have reads to give a size factor.", "Leave it out with --exclude."


def scale_to(reference: Floats, size: Size, task: Task, parameters: Mapping[str, Any]) -> Fit:
    offset = partial(_offset, size, reference)
    offsets = task.matrix.per_array(lambda _, values: np.array(list(map(offset, values.T))))
    if len(failed := np.flatnonzero(np.isnan(offsets)).tolist()):
        raise FitError(*_NO_RATIO, place=listing(task.design.samples[at] for at in failed))
    centre = offsets.mean()
    offsets = offsets - centre
    return Fit(
        normalized=task.matrix.transform_arrays(lambda span, values: values - offsets[span]),
        offsets=offsets,
        parameters=parameters,
        frozen={"reference": reference, "centre": np.array(centre)},
    )


def place_by(size: Size, frozen: Frozen, values: Floats) -> Floats:
    offset = _offset(size, np.asarray(frozen["reference"], dtype=float), values)
    if np.isnan(offset):
        raise FitError(*_NO_RATIO)
    return values - (offset - float(frozen["centre"]))


def _offset(size: Size, reference: Floats, values: Floats) -> float:
    """What is left to subtract from values that are already per million of the sample's reads."""
    if np.count_nonzero(~np.isnan(values)) < FEWEST_GENES:
        return np.nan
    counts = counts_behind(values)
    total = np.nansum(counts)
    return float(size(counts, reference) - np.log2(total + 1)) if total else np.nan
