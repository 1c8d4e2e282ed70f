"""The counts behind log2 counts per million, and the trimmed mean of their ratios."""

import numpy as np

from steadynorm.core.normalized import PRIOR_COUNT
from steadynorm.core.types import Bools, Floats
from steadynorm.stats.order import mean_ranks

FEWEST_GENES = 3  # two half reads cancel the one that is added to the total
RATIO_TRIM, LEVEL_TRIM = 0.3, 0.05  # of the genes, from each end


def counts_behind(log_cpm: Floats) -> Floats:
    """Undo log2((count + 0.5) / (total + 1) x 1e6) in one sample, or in genes x samples.

    The half reads make the shares add up to more than one, by an amount that gives the total.
    """
    shares = np.exp2(log_cpm) / 1e6
    added = PRIOR_COUNT * np.count_nonzero(~np.isnan(shares), axis=0)
    counts = shares * (added - 1) / (np.nansum(shares, axis=0) - 1) - PRIOR_COUNT
    whole = np.rint(counts)
    return np.asarray(np.where(np.abs(counts - whole) < 1e-7 * (whole + 1), whole, counts))


def trimmed_mean_ratio(counts: Floats, reference: Floats) -> float:
    """log2 of a sample's share of reads over the reference's, in the typical gene.

    Robinson and Oshlack (2010). Genes that either lacks are passed over.
    """
    total, reference_total = np.nansum(counts), np.nansum(reference)
    both = (counts > 0) & (reference > 0)
    if not both.any():
        return 0.0
    counts, reference = counts[both], reference[both]
    shares, reference_shares = counts / total, reference / reference_total
    ratios = np.log2(shares / reference_shares)
    levels = (np.log2(shares) + np.log2(reference_shares)) / 2
    variances = (1 - shares) / counts + (1 - reference_shares) / reference
    kept = _central(ratios, RATIO_TRIM) & _central(levels, LEVEL_TRIM) & (variances > 0)
    return float(np.average(ratios[kept], weights=1 / variances[kept])) if kept.any() else 0.0


def _central(values: Floats, trim: float) -> Bools:
    """Tied values stay or go together, by their mean rank."""
    ordered, cut = np.sort(values), int(len(values) * trim)
    ranks = mean_ranks(ordered)
    inside = ordered[(ranks >= cut + 1) & (ranks <= len(values) - cut)]
    low, high = inside.min(initial=np.inf), inside.max(initial=-np.inf)
    return np.asarray((values >= low) & (values <= high))
