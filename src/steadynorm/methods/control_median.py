"""Control-gene normalization: one offset per array, from the median of its control genes."""

import numpy as np

from steadynorm.core.errors import FitError, InputError
from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Floats
from steadynorm.stats.descriptive import row_means
from steadynorm.stats.order import column_medians

NO_CONTROL = "None of the control genes has a value.", "Exclude the sample, or list more controls."
_SWEEPS = 10


def fit(task: Task) -> Fit:
    controls = task.controls
    if controls is None or not controls.any():
        raise InputError(
            "The method 'control-median' needs control genes, and none were given.",
            "List their ids with --controls, or choose another method.",
        )
    own = task.matrix.take_rows(np.flatnonzero(controls))
    levels = _levels(own)
    medians = own.per_array(lambda _, values: _medians(values, levels))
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
        frozen={"median": np.array(target), "controls": controls, "levels": levels},
    )


def _levels(controls: Matrix) -> Floats:
    """Each control's level, whichever samples it is missing from."""

    def sweep(shifts: Floats) -> tuple[Floats, Floats]:
        levels = controls.per_gene(lambda _, values: row_means(values - shifts))
        return levels, controls.per_array(lambda _, part: row_means(part.T - levels))

    shifts: Floats = np.zeros(controls.shape[1])
    for _ in range(_SWEEPS):
        levels, shifts = sweep(shifts)
    return levels


def _medians(values: Floats, levels: Floats) -> Floats:
    """A missing control stands where the others predict it, or the median would jump to another."""
    expected = levels[:, None] + column_medians(values - levels[:, None])
    return column_medians(np.where(np.isnan(values), expected, values))


def place(frozen: Frozen, values: Floats) -> Floats:
    own = values[np.asarray(frozen["controls"], dtype=bool), None]
    # Models of format 1 hold no levels.
    levels = np.asarray(frozen.get("levels", np.full(len(own), np.nan)), dtype=float)
    median = _medians(own, levels)[0]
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
