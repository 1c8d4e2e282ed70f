"""MAS 5.0's scaling: every array's trimmed mean signal is set to one target."""

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.types import Floats

TRIM = 0.02  # from each end


def fit(task: Task, *, target: float = 500.0) -> Fit:
    """`target` is the trimmed mean on the linear scale."""
    if not 0 < target < np.inf:
        raise InputError(f"The target {target} is not a positive number.", "The usual one is 500.")
    levels = task.matrix.per_array(lambda _, values: np.array([_level(v) for v in values.T]))
    shifts = np.log2(target) - levels
    return Fit(
        normalized=task.matrix.transform_arrays(lambda span, values: values + shifts[span]),
        offsets=levels - levels.mean(),
        parameters={"target": target, "scale_factors": np.exp2(shifts).tolist()},
        frozen={"target": np.array(float(target))},
    )


def place(frozen: Frozen, values: Floats) -> Floats:
    return values + (float(np.log2(float(frozen["target"]))) - _level(values))


def _level(values: Floats) -> float:
    ordered = np.sort(values[~np.isnan(values)])
    cut = int(TRIM * len(ordered))
    return float(np.log2(np.exp2(ordered[cut : len(ordered) - cut]).mean()))


METHOD = Method(
    fit=fit,
    place=place,
    level="genes",
    alone="always",
    suits=lambda design, controls, summary: summary == "mas5",
    description="by scaling each to a common 2%-trimmed mean signal, as MAS 5.0 does",
    citations=(
        "Hubbell E, Liu WM, Mei R (2002). Robust estimators for expression analysis. "
        "Bioinformatics 18:1585-1592.",
    ),
)
