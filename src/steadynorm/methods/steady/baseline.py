"""The level that a gene had before it changed."""

import numpy as np

from steadynorm.core.types import Bools, Floats
from steadynorm.stats.peak_mixture import PeakGenes


def level_before_change(
    level: Floats, genes: PeakGenes, curve: Floats, pattern: Floats
) -> tuple[Floats, Bools]:
    """Each gene's level on the baseline side of a direction, and whether both sides reach it.

    A gene's mean level includes part of its change. So genes that rose from a crowded level form
    a narrow ridge against their means, which a curve would climb. The baseline is the side whose
    levels are the more crowded, since change blurs them.
    """
    residuals = genes.residuals(curve)
    squares = residuals**2 / (genes.variance + genes.noise**2)
    change = residuals * squares**2 / (squares**2 + 16)
    sides = level + np.outer([pattern.min(), pattern.max()] - pattern.mean(), change)
    ordered, step = np.sort(sides, axis=1), max(len(level) // 30, 2)
    entropy = np.log(ordered[:, step:] - ordered[:, :-step] + 0.01).mean(axis=1)
    # A soft choice, since the two sides are alike where little changed, or both did.
    share = (1 + np.tanh((entropy[1] - entropy[0]) * 20)) / 2
    before = share * sides[0] + (1 - share) * sides[1]
    # Only changed genes lie outside the range of either side, and the curve would bend to them.
    low, high = ordered[:, len(level) // 500].max(), ordered[:, -1 - len(level) // 1000].min()
    return before, (before > low - 0.1) & (before < high + 0.1)
