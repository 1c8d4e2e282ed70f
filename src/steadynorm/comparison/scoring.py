"""How methods are scored and set side by side.

Xuan et al. (2010) give two criteria: variance across replicates, and fold changes kept. The stress
test changes many genes, mostly upward. Qin and Satagopan's views of the calls need no known answer.
"""

from dataclasses import dataclass

import numpy as np

from steadynorm.analysis.changes import calls
from steadynorm.analysis.usual import band_means, intensity_bands
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.stats.descriptive import root_mean_square
from steadynorm.stats.linear import fit_linear

FOLD_CHANGES = (2.0, 0.5, 4.0, 0.25, 6.0, 0.17)
CHANGED_SHARE = 0.3
UP_SHARE = 0.9
SIZES = (0.5, 1.5)


def replicate_variance(values: Floats, design: Floats) -> Floats:
    """Each gene's variance among arrays that `design` (arrays x columns) treats as alike."""
    return fit_linear(values, design, np.eye(design.shape[1], 1)).variance


def draw_fold_changes(present: Bools, rng: np.random.Generator) -> Floats:
    """Each gene's log2 change: six random sets of `present` genes get the paper's six factors.

    A set has 100 genes, as in the paper, or fewer where the sets would pass 5% of all genes.
    """
    per_set = min(max(len(present) // (20 * len(FOLD_CHANGES)), 1), 100)
    chosen = rng.permutation(np.flatnonzero(present))[: per_set * len(FOLD_CHANGES)]
    change = np.zeros(len(present))
    change[chosen] = np.resize(np.log2(FOLD_CHANGES), len(chosen))
    return change


def fold_change_error(untouched: Floats, changed: Floats, truth: Floats) -> Floats:
    """Each gene's mean squared error, in log2, of `changed - untouched` (genes x array pairs)."""
    squares = (changed - untouched - truth) ** 2
    return np.asarray(np.ma.masked_invalid(squares).mean(axis=1).filled(np.nan))


def share_larger(first: Floats, second: Floats) -> float:
    """The share of genes with the larger score in `first`. Ties count half; gaps are left out.

    >>> share_larger(np.array([2.0, 1.0, 1.0, 3.0]), np.array([1.0, 1.0, 2.0, 1.0]))
    0.625
    """
    both = np.isfinite(first) & np.isfinite(second)
    if not both.any():
        return np.nan
    tied = np.isclose(first, second, rtol=1e-9, atol=1e-20)
    return float(np.where(tied, 0.5, first > second)[both].mean())


def choose_replicates(strata: Ints, most: int, rng: np.random.Generator) -> list[Ints]:
    """Up to `most` arrays, as shuffled sets of two or more replicates, the largest sets first."""
    sets: list[Ints] = []
    for stratum in np.argsort(-np.bincount(strata), kind="stable"):
        members = rng.permutation(np.flatnonzero(strata == stratum))[:most]
        if len(members) > 1:
            sets.append(members)
            most -= len(members)
    return sets


@dataclass(frozen=True, kw_only=True)
class StressScore:
    error: float  # how far the untouched genes' fold changes lie from zero, in log2
    false_share: float  # of the genes called, those that were not touched
    found_share: float  # of the genes changed, those called in the right direction


def draw_lopsided_changes(eligible: Bools, rng: np.random.Generator) -> Floats:
    """Each gene's log2 change, which is zero for most and for all that are not `eligible`."""
    genes = len(eligible)
    sign = np.where(rng.random(genes) < UP_SHARE, 1, -1)
    return rng.uniform(*SIZES, genes) * sign * (eligible & (rng.random(genes) < CHANGED_SHARE))


def score_stress(change: Floats, level: Floats, fold_change: Floats, fdr: Floats) -> StressScore:
    """Score one method's fold changes and FDRs against the `change` that was injected.

    The error is the root mean square, over bands of `level`, of the untouched genes' mean fold
    change. Every method is scored on the same genes, whichever it took for steady.
    """
    untouched = change == 0
    drift = band_means(fold_change[untouched], intensity_bands(level[untouched]))
    error, tested = root_mean_square(drift), np.isfinite(fdr)
    if not (tested & ~untouched).any():
        return StressScore(error=error, false_share=np.nan, found_share=np.nan)
    called = calls(fold_change, fdr)
    return StressScore(
        error=error,
        false_share=float(untouched[called != 0].mean()) if called.any() else 0.0,
        found_share=float((called == np.sign(change))[tested & ~untouched].mean()),
    )


def overlap(called: Ints) -> Ints:
    """For genes x methods calls: how many genes each two methods call in the same direction."""
    up, down = (called > 0).astype(np.int64), (called < 0).astype(np.int64)
    return up.T @ up + down.T @ down


def disagreements(called: Ints) -> tuple[Bools, Bools]:
    """For genes x methods calls: the genes whose call differs, and those called both ways."""
    lowest, highest = called.min(axis=1), called.max(axis=1)
    return lowest != highest, (lowest < 0) & (highest > 0)


def most_affected_split(shifts: Floats) -> Floats:
    """Without labels: the weights of the two-group contrast that bands x arrays `shifts` bias most.

    The arrays are split by the sign of their score on the shifts' first principal component.
    """
    shifts = np.nan_to_num(shifts - np.ma.masked_invalid(shifts).mean(axis=1).filled(0)[:, None])
    scores = np.linalg.svd(shifts, full_matrices=False).Vh[0]
    side = scores > 0
    if side.all() or not side.any():
        return np.zeros(len(side))
    weights = side / side.sum() - ~side / (~side).sum()
    return np.asarray(weights if (shifts @ weights).sum() <= 0 else -weights)
