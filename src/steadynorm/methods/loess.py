"""Loess normalization: remove each array's trend of M in A against a baseline array."""

from functools import partial

import numpy as np

from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.types import Floats
from steadynorm.methods import XUAN
from steadynorm.methods.baseline import (
    adjust_each,
    check_span,
    choose_baseline,
    lowess_trend,
    unclipped,
)


def fit(task: Task, *, baseline: str | None = None, span: float = 2 / 3) -> Fit:
    check_span(span)
    chosen = choose_baseline(task, baseline)
    frozen = {"baseline": unclipped(chosen.values), "span": np.array(span)}
    return Fit(
        normalized=adjust_each(task.matrix, task.design.samples, partial(place, frozen)),
        parameters={"baseline": chosen.name, "span": span},
        frozen=frozen,
    )


def place(frozen: Frozen, values: Floats) -> Floats:
    baseline = np.asarray(frozen["baseline"], dtype=float)
    trend = lowess_trend(
        (values + baseline) / 2, unclipped(values) - baseline, float(frozen["span"])
    )
    return values - trend.between(values, baseline)


METHOD = Method(
    fit=fit,
    place=place,
    description="by a smooth loess curve through each one's difference from a baseline array",
    citations=(XUAN,),
)
