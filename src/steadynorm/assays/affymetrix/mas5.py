"""MAS 5.0 (Hubbell et al. 2002; Liu et al. 2002).

The background is the dimmest cells of 16 zones, smoothed over the chip. The signal is a biweight
mean of PM less an ideal mismatch. A detection call is a signed-rank test that PM exceeds MM.
"""

import math
from functools import cache

import numpy as np

from steadynorm.assays.affymetrix.probe_sets import ProbeSets, median
from steadynorm.core.errors import FitError
from steadynorm.core.study import Layout
from steadynorm.core.types import Floats, Ints
from steadynorm.stats.order import sort_with_order

ZONES = 4  # along each side
DIMMEST = 0.02
SMOOTHING = 100
NOISE_FLOOR = 0.5  # of the local noise
_CACHED_CELLS = 2**13  # whose weights fit in the processor's cache
CONTRAST_TAU = 0.03
SCALE_TAU = 10
SMALLEST = 2.0**-20
BIWEIGHT_REACH = 5  # in median absolute deviations
BIWEIGHT_EPSILON = 1e-4
CALL_LETTERS = "AMP"  # absent, marginal and present are coded 0, 1 and 2
TAU = 0.015
SATURATED = 46_000
EXACT_BELOW = 12  # pairs; from here on the vendor takes the normal approximation


def correct(cells: Floats, layout: Layout) -> Floats:
    """Every cell of one chip, less its local background."""
    image = cells.reshape(layout.rows, layout.columns)
    probes = np.zeros(len(cells), dtype=bool)
    probes[layout.pm] = True
    if layout.mm is not None:
        probes[layout.mm[layout.mm >= 0]] = True
    usable = probes.reshape(image.shape) & ~np.isnan(image)

    zones = []
    for rows, row_distances in _zones(layout.rows):
        for columns, column_distances in _zones(layout.columns):
            zone = image[rows, columns][usable[rows, columns]]
            if len(zone) >= 2:
                count = max(int(DIMMEST * len(zone)), 2)
                dimmest = np.partition(zone, count - 1)[:count]
                levels = 1, dimmest.mean(), NOISE_FLOOR * dimmest.std(ddof=1)
                zones.append((levels, row_distances + SMOOTHING, column_distances))
    if not zones:
        raise FitError(
            "It has too few probes to estimate MAS 5.0's background.", "Check the layout."
        )
    return _subtract(image, *map(np.array, zip(*zones, strict=True))).ravel()


def _subtract(image: Floats, levels: Floats, down: Floats, across: Floats) -> Floats:
    """Each zone has `levels` (1, its background, its floor), and weighs 1 / (`down` + `across`)."""
    corrected = np.empty(image.shape)
    step = max(_CACHED_CELLS // image.shape[1], 1)
    for first in range(0, len(image), step):
        rows = slice(first, first + step)
        weights = down.T[rows, :, None] + across
        total, background, floor = (levels.T @ np.reciprocal(weights, out=weights)).swapaxes(0, 1)
        corrected[rows] = np.maximum(image[rows] - background / total, floor / total)
    return corrected


def _zones(side: int) -> list[tuple[slice, Floats]]:
    """Along one side: each zone's cells, and every cell's squared distance from its centre."""
    places = np.arange(1.0, side + 1)
    return [
        (
            slice(zone * side // ZONES, (zone + 1) * side // ZONES),
            (places - ((zone + 0.5) * side / ZONES + 0.5)) ** 2,
        )
        for zone in range(ZONES)
    ]


def signals(pm: Floats, mm: Floats) -> Floats:
    """One array's log2 signal in each set, from log2 values as sets x probes."""
    ratios = pm - mm
    specific = biweight(ratios)
    shortfall = np.maximum(CONTRAST_TAU - specific, 0)
    typical = np.where(shortfall > 0, CONTRAST_TAU / (1 + shortfall / SCALE_TAU), specific)
    ideal = np.where(ratios <= 0, typical[:, None], ratios)
    return biweight(np.log2(np.maximum(np.exp2(pm) * (1 - np.exp2(-ideal)), SMALLEST)))


def biweight(values: Floats) -> Floats:
    """Tukey's one-step biweight of each row, without gaps."""
    centre = median(values)
    deviations = values - centre[:, None]
    reach = BIWEIGHT_REACH * median(np.abs(deviations)) + BIWEIGHT_EPSILON
    weights = np.maximum(1 - (deviations / reach[:, None]) ** 2, 0) ** 2
    with np.errstate(invalid="ignore"):  # a set of gaps stays a gap
        shift = np.nansum(weights * deviations, axis=1) / np.nansum(weights, axis=1)
    return np.asarray(centre + shift)


def carry_mismatches(mm: Floats, pm_before: Floats, pm_after: Floats) -> Floats:
    """Give each MM the correction that normalization gave to a PM of the same intensity.

    Sorting both sides makes the relation monotone, whatever the method. All values are log2.
    """
    known = ~np.isnan(pm_before + pm_after)
    before, after = np.sort(pm_before[known]), np.sort(pm_after[known])
    rising, order = sort_with_order(mm)  # interpolation is several times quicker in order
    carried = np.full_like(mm, np.nan)
    carried[order] = rising + np.interp(rising, before, after - before)
    return carried


def p_values(pm: Floats, mm: Floats, sets: ProbeSets) -> Floats:
    """One raw array's p-value for each set; NaN for a set without pairs."""
    pm, mm = pm.astype(np.float32), mm.astype(np.float32)  # the vendor's precision, and quicker
    with np.errstate(invalid="ignore", over="ignore"):
        scores = (pm - mm) / (pm + mm) - TAU
    saturated = mm >= SATURATED
    scores[saturated] = np.nan
    found = sets.per_set(_signed_rank_test, scores)
    if (untested := np.isnan(found)).any():  # a set too bright to test is present
        found[untested & (sets.means(saturated.astype(float)) > 0)] = 0
    return found


def detection_calls(p: Floats, present_below: float, marginal_below: float) -> Floats:
    return np.where(np.isnan(p), np.nan, (p < present_below).astype(float) + (p < marginal_below))


def _signed_rank_test(scores: Floats) -> Floats:
    # With the sign moved to the lowest bit, one sort orders the sizes and keeps the signs.
    keys = scores.view(np.uint32) << 1
    keys |= scores > 0
    keys.sort()
    width = scores.shape[1]
    statistic = (keys & 1).astype(float) @ np.arange(1.0, width + 1)
    counts = width - np.bincount(np.flatnonzero(np.isnan(scores)) // width, minlength=len(scores))
    variance = counts * (counts + 1) * (2 * counts + 1) / 24 - _tie_corrections(keys, counts)

    p = np.empty(len(scores))
    few = counts < EXACT_BELOW
    p[few] = _exact_tails()[counts[few], statistic[few].astype(np.intp)]
    z = (statistic - counts * (counts + 1) / 4)[~few] / np.sqrt(2 * variance[~few])
    distinct, where = np.unique(z, return_inverse=True)
    p[~few] = np.array([math.erfc(value) / 2 for value in distinct.tolist()])[where]
    return p


def _tie_corrections(keys: Ints, counts: Ints) -> Floats:
    """What ties take from each row's variance: (t^3 - t) / 48 for a run of t equal scores."""
    flat = keys.ravel()
    repeats = np.flatnonzero(flat[1:] == flat[:-1]) + 1
    rows, places = np.divmod(repeats, keys.shape[1])
    real = (places > 0) & (places < counts[rows])
    firsts = np.flatnonzero(np.diff(repeats[real], prepend=-1) > 1)
    runs = np.diff(firsts, append=real.sum()) + 1
    return np.bincount(rows[real][firsts], (runs**3 - runs) / 48, len(keys)).astype(float)


@cache
def _exact_tails() -> Floats:
    """By pairs and rank sum: the chance of a larger sum, plus half that of an equal one."""
    tails = np.full((EXACT_BELOW, EXACT_BELOW * (EXACT_BELOW - 1) // 2 + 1), np.nan)
    chances = np.eye(1, tails.shape[1])[0]
    for pairs in range(1, EXACT_BELOW):
        chances = (chances + np.roll(chances, pairs)) / 2
        tails[pairs] = 1 - chances.cumsum() + chances / 2
    return tails
