"""No normalization: the values pass through on the log2 scale."""

from steadynorm.core.fit import Fit, Method, Task


def fit(task: Task) -> Fit:
    return Fit(normalized=task.matrix, frozen={})


METHOD = Method(fit=fit, place=lambda _, values: values, description="not at all", alone="always")
