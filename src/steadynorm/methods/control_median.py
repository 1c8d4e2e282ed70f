"""Control-gene normalization: one offset per array, from the median of its control genes."""

import numpy as np

from steadynorm.core.errors import FitError, InputError
from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.types import Floats
from steadynorm.stats.order import column_medians

NO_CONTROL = "None of the control genes has a value.", "Exclude the sample, or list more controls."


def fit(task: Task) -> Fit:
    controls = task.controls
    if controls is None or not controls.any():
        raise InputError(
            "The method 'control-median' needs control genes, and none were given.",
            "List their ids with --controls, or choose another method.",
        )
    medians = task.matrix.per_array(lambda _, values: column_medians(values[controls]))
    if len(blank := np.flatnonzero(np.isnan(medians))):
        names = ", ".join(task.design.samples[index] for index in blank.tolist())
        raise FitError(*NO_CONTROL, place=f"sample {names}")
    target = medians.mean()
    offsets = medians - target
    return Fit(
        normalized=task.matrix.transform_arrays(lambda span, values: values - offsets[span]),
        steady=controls.astype(float),
        offsets=offsets,
        anchor_kind=lambda _: "controls",
        parameters={"median": float(target), "controls": int(controls.sum())},
        frozen={"median": np.array(target), "controls": controls},
    )


def place(frozen: Frozen, values: Floats) -> Floats:
    median = column_medians(values[np.asarray(frozen["controls"], dtype=bool), None])[0]
    if np.isnan(median):
        raise FitError(*NO_CONTROL)
    return np.asarray(values - (median - float(frozen["median"])))


METHOD = Method(
    fit=fit,
    place=place,
    description="by shifting each to a common log2 median of the control genes",
    uses_controls=True,
    suits=lambda design, controls, summary: controls,
)
