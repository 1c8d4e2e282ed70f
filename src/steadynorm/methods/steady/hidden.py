"""Directions that no label names: subtypes, purity, or the groups of an unlabelled study.

Patients differ along many shared factors, and most of those are a little skewed. Anchoring on
them all would add error to studies in which nothing changed. A direction is taken only if it
splits the arrays in two more cleanly than chance would; or if, where there is no other direction,
it has a sharp peak off its centre or is lopsided by a large amount.
"""

from dataclasses import replace
from math import lgamma, log

import numpy as np

from steadynorm.core.types import Floats
from steadynorm.methods.steady.directions import Direction, Frame
from steadynorm.methods.steady.noise import Noise
from steadynorm.methods.steady.peak_search import SEARCH_GENES, rough_fit, search
from steadynorm.methods.steady.restraint import peakedness
from steadynorm.methods.steady.trends import Trends
from steadynorm.methods.steady.variation import Features, Variation, quieted
from steadynorm.stats.peak_mixture import PeakGenes

MOST_HIDDEN = 4
FEWEST_DF_WITH_LABELS = 6
SPLIT_FACTORS = 5
SPLIT_CHANCE = 0.001
SHARP_PEAK = 2.6  # the spread of all genes over the spread of the steady ones
TRUE_PEAK = 2.7  # the most that a real peak's variance exceeds the genes' own noise
SMALL_SHIFT, LARGE_SHIFT = 0.08, 0.6  # in a typical gene's deviations, beyond sampling error


def find_hidden(trends: Trends, variation: Variation, features: Features) -> Direction | None:
    frame = variation.frame
    found = sum(direction.hidden for direction in frame.directions)
    too_few = bool(frame.directions) and frame.df < FEWEST_DF_WITH_LABELS
    if found == MOST_HIDDEN or too_few or variation.factors.size == 0:
        return None
    # A weak change stands out among the quiet genes, where the shared factors do not.
    standard = features.loadings / variation.own_variance(features)[:, None] ** 0.75
    rotation = np.linalg.eigh(standard.T @ standard)[1][:, ::-1]
    # The genes fix the signs, so that the order of the arrays cannot decide a tie.
    rotation *= np.where(((standard @ rotation) ** 3).sum(axis=0) < 0, -1, 1)
    factors = variation.factors @ rotation
    pattern, log_chance = _best_split(frame, factors)
    # Evidence for a real split grows with the arrays. A handful can never give much, and that
    # must do only where there is nothing else to anchor on.
    needed = min(-frame.df / 3, log(SPLIT_CHANCE) if frame.directions else 0)
    if log_chance > needed:
        if frame.directions:
            return None
        rotated = replace(features, loadings=features.loadings @ rotation)
        if frame.df >= 3 and not _is_lopsided(trends, variation, rotated):
            return None
        pattern = factors[:, 0] * np.sqrt(len(pattern)) / 2
    return Direction(f"component {found + 1}", pattern, hidden=True)


def _best_split(frame: Frame, factors: Floats) -> tuple[Floats, float]:
    """The two-way split of the arrays that the leading factors span best, and its log chance.

    The chance is the number of splits that factors pointing anywhere would span as well.
    """
    fixed = np.linalg.qr(frame.matrix)[0]
    best: tuple[Floats, float] = np.zeros(len(factors)), 0.0
    for count in range(1, min(SPLIT_FACTORS, frame.df // 2) + 1):
        span = factors[:, :count]
        # Starts: the newest factor, alone and mixed with each earlier one.
        newest = span[:, -1]
        for start in [newest, *(newest + span[:, :-1].T), *(newest - span[:, :-1].T)]:
            split, missed = _nearest_split(start, span, fixed)
            log_chance = (len(split) - 1) * log(2) + _log_chance(missed, count, frame.df)
            if log_chance < best[1] - 1e-9:
                best = split, log_chance
    return best


def _nearest_split(scores: Floats, span: Floats, fixed: Floats) -> tuple[Floats, float]:
    """A split near `scores`, and the share of it outside `span`, both net of the design."""
    split, missed = np.zeros(len(scores)), 1.0
    members = np.arange(1, len(scores))
    for _ in range(4):
        order = np.argsort(scores)
        length = members - (np.cumsum(fixed[order], axis=0)[:-1] ** 2).sum(axis=1)
        inside = (np.cumsum(span[order], axis=0)[:-1] ** 2).sum(axis=1)
        # One array's worth is a noisy array, not a subtype; nothing at all is the design itself.
        outside = np.where(length > 0.999, 1 - inside / np.maximum(length, 0.999), 1)
        cut = int(np.argmax(outside < outside.min() + 1e-9))
        if outside[cut] >= missed - 1e-9:
            break
        split, missed = (np.argsort(order) > cut).astype(float), max(float(outside[cut]), 1e-12)
        scores = span @ (split @ span)
    return split, missed


def _log_chance(missed: float, count: int, df: int) -> float:
    """That `count` random axes out of `df` miss so little of a given one: a beta's lower tail."""
    a, b = (df - count) / 2, count / 2
    return a * log(missed) - log(a) + lgamma(a + b) - lgamma(a) - lgamma(b)


def _is_lopsided(trends: Trends, variation: Variation, features: Features) -> bool:
    """Whether the leading factor has a steady peak, and off its centre."""
    basis, level = trends.curves.basis, trends.level
    scale = 2 / np.sqrt(len(variation.factors))
    variance, df = features.beyond(max(quieted(variation.frame), 1), variation.frame)
    noise = Noise.learn(level, variance, df)
    loadings = features.loadings * scale
    genes = PeakGenes(
        difference=loadings[:, 0],
        variance=noise.moderated(level, variance, df) * scale**2,
        regressors=np.vstack([trends.splines.T, loadings[:, 1:8].T]),
        position=basis.position(level),
        weights=np.ones(len(level)),
        df=noise.df,
    )
    fit = rough_fit(genes, basis, search(genes, basis), None)
    moved = trends.splines @ fit.coefficients[: basis.size] / 2
    shift = abs(np.mean(moved / np.sqrt(variation.total.trend(level))))
    # Both are measured against the noise at each gene's level, which can vary tenfold.
    seen, typical = fit.classes, noise.trend(level) * scale**2
    spread = np.mean(genes.difference**2 / typical)
    narrowness = np.median(seen.precision[0] * typical[:: max(len(level) // SEARCH_GENES, 1)])
    peaked = spread * narrowness > SHARP_PEAK**2 and fit.shape.inflation < TRUE_PEAK
    large = shift - 2 / np.sqrt(len(level)) > (SMALL_SHIFT if peaked else LARGE_SHIFT)
    return bool(large and peakedness(fit).mean() > 0.7)
