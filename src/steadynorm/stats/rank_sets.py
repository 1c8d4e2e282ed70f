"""Do a set's genes rank higher or lower than the rest? (Wu and Smyth 2012)

This is the Wilcoxon-Mann-Whitney test, with a variance that allows for correlation in the set.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from steadynorm.core.types import Floats
from steadynorm.stats.operators import Operator

USUAL_CORRELATION = 0.01  # between the genes of a set; limma's camera assumes the same


@dataclass(frozen=True)
class RankSums:
    sizes: Floats  # each set's genes that have a statistic
    others: Floats  # the remaining ones
    excess: Floats  # Mann and Whitney's U, less its expectation
    untied: float  # the share of U's variance that ties leave

    @property
    def auc(self) -> Floats:
        """The chance that a gene of the set ranks above one outside it."""
        return 0.5 + self.excess / self._pairs

    def p_values(self, correlation: Floats | float, df: float = np.inf) -> Floats:
        """Two-sided, for a mean `correlation` between a set's genes that is known on `df`."""
        inside, outside, rho = self.sizes - 1, self.others - 1, np.maximum(correlation, 0)
        angles = np.pi / 2 + outside * np.pi / 6
        angles += inside * (outside * np.arcsin(rho / 2) + np.arcsin((rho + 1) / 2))
        variance = self._pairs * angles / (2 * np.pi) * (self.untied or np.nan)
        z = np.maximum(np.abs(self.excess) - 0.5, 0) / np.sqrt(variance)
        return np.asarray(2 * stdtr(df, -z))

    @property
    def _pairs(self) -> Floats:
        return np.where(self.sizes * self.others > 0, self.sizes * self.others, np.nan)


def rank_sums(members: Operator, statistics: Floats) -> RankSums:
    """`members` is sets x genes. Genes whose statistic is NaN count as not measured."""
    tested = ~np.isnan(statistics)
    _, place, ties = np.unique(statistics[tested], return_inverse=True, return_counts=True)
    total = float(tested.sum())
    centred = np.zeros(len(statistics))
    centred[tested] = (ties.cumsum() - ties / 2 - total / 2)[place]
    sizes = members @ tested.astype(float)
    untied = 1 - float((ties**3.0 - ties).sum()) / max(total**3 - total, 1)
    return RankSums(sizes, total - sizes, members @ centred, untied)


def mean_correlations(summed_squares: Floats, sizes: Floats) -> Floats:
    """Each set's mean correlation between genes, from the squared sum of their unit residuals."""
    return np.asarray((summed_squares - sizes) / np.maximum(sizes * (sizes - 1), 1))
