"""Remove each array's trend of M in A against a baseline, fitted by support vector regression."""

from functools import partial

import numpy as np

from steadynorm.core.errors import import_extra
from steadynorm.core.fit import Fit, Frozen, Method, Task
from steadynorm.core.types import Floats
from steadynorm.methods.baseline import (
    Trend,
    adjust_each,
    choose_baseline,
    require_shared_genes,
    unclipped,
)
from steadynorm.stats.order import sort_with_order

POINTS = 2000  # the cost grows with the square of this
TUBE = 0.05  # log2; smaller errors cost nothing
KERNEL_WIDTH = 0.25  # of the range of x


def fit(task: Task, *, baseline: str | None = None) -> Fit:
    chosen = choose_baseline(task, baseline)
    frozen = {"baseline": unclipped(chosen.values)}
    return Fit(
        normalized=adjust_each(task.matrix, task.design.samples, partial(place, frozen)),
        parameters={"baseline": chosen.name},
        frozen=frozen,
    )


def place(frozen: Frozen, values: Floats) -> Floats:
    baseline = np.asarray(frozen["baseline"], dtype=float)
    # Tied levels are ordered by ratio, so that the rows' order cannot change the sample.
    ratios, rows = sort_with_order(unclipped(values) - baseline)
    levels, order = sort_with_order((values + baseline)[rows] / 2)
    require_shared_genes(levels)
    grid = np.linspace(levels[0], levels[-1], 100)
    trend = Trend(grid, smooth_by_support_vectors(levels, ratios[order], grid))
    return values - trend.unfolded(levels[len(levels) // 2]).between(values, baseline)


METHOD = Method(
    fit=fit,
    place=place,
    description="by support vector regression of each one's difference from a baseline array",
    citations=(
        "Fujita A, Sato JR, Rodrigues LO, Ferreira CE, Sogayar MC (2006). Evaluating different "
        "methods of microarray data normalization. BMC Bioinformatics 7:469.",
    ),
    quick=False,
)


def smooth_by_support_vectors(x: Floats, y: Floats, grid: Floats) -> Floats:
    """The regression's values on `grid`. `x` is sorted, and not constant."""
    svm = import_extra("sklearn.svm", "sklearn", "Support vector regression")
    rows = np.arange(len(x))
    if len(x) > POINTS:
        # Strata of equal count follow the bulk; strata of equal width reach the sparse ends.
        by_rank = np.linspace(0, len(x) - 1, POINTS * 4 // 5).astype(int)
        rows = np.union1d(by_rank, x.searchsorted(np.linspace(x[0], x[-1], POINTS // 5)))
    gamma = 0.5 / (KERNEL_WIDTH * (x[-1] - x[0])) ** 2
    model = svm.SVR(C=1.0, epsilon=TUBE, gamma=gamma).fit(x[rows, None], y[rows])
    return np.asarray(model.predict(grid[:, None]))
