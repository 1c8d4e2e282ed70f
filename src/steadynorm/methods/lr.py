"""Linear regression: scale each array to a baseline array, by least squares on intensities."""

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.types import Floats
from steadynorm.methods import XUAN
from steadynorm.methods.baseline import choose_baseline, naming


def fit(task: Task, *, baseline: str | None = None) -> Fit:
    chosen, samples = choose_baseline(task, baseline), task.design.samples
    intensities = np.exp2(chosen.values)

    def measure(span: slice, values: Floats) -> Floats:
        factors = []
        for sample, column in zip(samples[span], values.T, strict=True):
            with naming(sample):
                factors.append(_factor(column, intensities))
        return np.array(factors)

    factors = task.matrix.per_array(measure)
    shifts = np.log2(factors)
    return Fit(
        normalized=task.matrix.transform_arrays(lambda span, values: values + shifts[span]),
        offsets=shifts.mean() - shifts,
        parameters={"baseline": chosen.name, "factors": factors.tolist()},
        frozen={"intensities": intensities},
    )


def place(frozen: Frozen, values: Floats) -> Floats:
    factor = _factor(values, np.asarray(frozen["intensities"], dtype=float))
    return np.asarray(values + np.log2(factor))


def _factor(values: Floats, baseline: Floats) -> float:
    intensities = np.exp2(values)
    products = intensities * baseline
    shared = ~np.isnan(products)
    if not shared.any():
        raise FitError(
            "No gene is measured both here and in the baseline sample.",
            "Exclude the sample, or name another baseline.",
        )
    return float(products.sum(where=shared) / np.square(intensities).sum(where=shared))


METHOD = Method(
    fit=fit,
    place=place,
    description="by linear regression of a baseline array's intensities on their own",
    citations=(XUAN,),
)
