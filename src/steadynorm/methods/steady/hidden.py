"""Patterns that no label names: subtypes, purity, or the groups of an unlabelled study.

Patients differ along many shared factors, and most of those are skewed. Anchoring on them all
would add error to studies in which nothing changed. So a pattern's anchor is adopted only as far
as the pattern splits the samples in two more cleanly than chance would, or its peak is as sharp
as a spike-in's.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import betaln, expit

from steadynorm.core.design import Design
from steadynorm.core.types import Floats
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.alignment import Alignment
from steadynorm.methods.steady.anchor import Anchor, find_anchor
from steadynorm.methods.steady.direction import Direction
from steadynorm.methods.steady.variation import Variation
from steadynorm.stats.descriptive import evenly


@dataclass(frozen=True, kw_only=True)
class Hidden:
    anchor: Anchor
    adopted: float  # from 0 to 1
    curve: Floats  # what is adopted of the anchor's departure from the alignment
    filter: Floats  # the sum of loadings that shows a gene's change most sharply
    spread: Floats  # how that change shows in each factor's loading
    pattern: Floats  # and in each sample

    @property
    def is_open(self) -> bool:
        """Whether two peaks are about equally likely to be the steady one."""
        return self.anchor.rival is not None and self.anchor.rival.would_reverse

    def taken_from(self, loadings: Floats) -> Floats:
        """Factors x genes without this pattern's change, as far as it is adopted."""
        return np.asarray(loadings - self.adopted * np.outer(self.spread, self.filter @ loadings))


def find_hidden(
    genes: Direction, alignment: Alignment, variation: Variation, design: Design
) -> list[Hidden]:
    """`genes` has the loadings on all factors, and the variance of one value as its noise."""
    found: list[Hidden] = []
    known, factors = design.matrix, variation.factors
    standard = genes.loadings * np.where(genes.noise > 0, genes.noise, 1) ** -c.QUIET_POWER
    scatter, left = standard @ standard.T, np.eye(len(standard))
    # Patterns are scaled as the difference between two halves of the samples would be.
    scale = 2 / np.sqrt(len(known))
    genes = replace(genes, noise=genes.noise * scale**2)
    for _ in range(min(c.MOST_HIDDEN, variation.shared)):
        axes = left @ np.linalg.eigh(left.T @ scatter @ left)[1][:, ::-1]
        # The genes fix the signs, so that the order of the samples cannot decide a tie.
        shown = axes.T @ standard
        axes *= np.where((shown**2 * shown).sum(axis=1) < 0, -1, 1)
        split, log_odds = _best_split(known, factors @ axes)
        is_split = expit(log_odds) > c.LEAST_ADOPTED
        if is_split:
            first = (factors @ axes).T @ split
            axes = axes @ np.column_stack([first / np.linalg.norm(first), _across(first)])
        elif design.members.shape[1] > 1 or design.covariates:
            break  # the labelled directions are anchored, and no conclusion hangs on this one

        anchor = partial(_anchor_pattern, alignment, factors, scale * axes.T, log_odds)
        # Without a split, few patterns are adopted, and some of the genes are enough to see that.
        some = evenly(len(genes.level), c.SEARCH_GENES)
        screened = not is_split and len(some) < len(genes.level)
        if screened and anchor(genes.take(some)).adopted <= c.LEAST_ADOPTED:
            break
        pattern = anchor(genes)
        if pattern.adopted > c.LEAST_ADOPTED or (is_split and pattern.is_open):
            found.append(pattern)
        elif not is_split:
            break
        left = left @ _across(pattern.spread @ left)
        known = np.column_stack([known, pattern.pattern])
    return found


def _across(vector: Floats) -> Floats:
    """Orthonormal columns at right angles to it."""
    return np.asarray(np.linalg.svd(vector[None])[2][1:].T)


def _anchor_pattern(
    alignment: Alignment, factors: Floats, filters: Floats, log_odds: float, genes: Direction
) -> Hidden:
    """Along the first of the `filters` (sums of loadings), with the others regressed out."""
    basis, shown = alignment.curves.basis, filters @ genes.loadings
    splines = basis(genes.level)
    # The prior is on a sample's whole curve, and alignment has taken out that of all genes.
    removed = factors @ filters[0] @ alignment.coefficients
    along = replace(genes, difference=shown[0] + removed @ splines, loadings=shown[1:])
    anchor = find_anchor(along, basis)
    sharpest = filters[0] - anchor.slopes @ filters[1:]
    change = sharpest @ genes.loadings
    departure = anchor.curve - removed
    errors = abs(np.mean(departure @ splines - change)) / (anchor.error(basis, genes.level) + 1e-12)
    clear, fair, sharp = c.HIDDEN_STEEPNESS * np.log(errors / np.array(c.HIDDEN_ERRORS) + 1e-9)
    adopted = float(expit(max(min(log_odds + max(fair, 0), clear), sharp)))
    spread = genes.loadings @ change / (change @ change + 1e-12)
    return Hidden(
        anchor=anchor,
        adopted=adopted,
        curve=adopted * departure,
        filter=sharpest,
        spread=spread,
        pattern=factors @ spread,
    )


def _best_split(design: Floats, factors: Floats) -> tuple[Floats, float]:
    """The two-way split of the samples that the leading factors span best, and its log odds.

    Chance is the number of splits that factors pointing anywhere would span as well.
    """
    fixed, df = np.linalg.qr(design)[0], design.shape[0] - design.shape[1]
    best: Floats = np.zeros(len(factors))
    least = np.inf
    for count in range(1, min(c.SPLIT_FACTORS, df // 2, factors.shape[1]) + 1):
        span, newest = factors[:, :count], factors[:, count - 1]
        a, b = (df - count) / 2, count / 2
        for start in [newest, *(newest + span[:, :-1].T), *(newest - span[:, :-1].T)]:
            split, missed = _nearest_split(start, span, fixed)
            # The lower tail of a beta distribution, for each of the possible splits.
            log_chance = (
                (len(split) - 1) * np.log(2) + a * np.log(missed) - np.log(a) - betaln(a, b)
            )
            if log_chance < least - 1e-9 and missed < 1:
                best, least = split, log_chance
    needed = min(-df * c.SPLIT_EVIDENCE, np.log(c.SPLIT_CHANCE) if design.shape[1] > 1 else 0)
    return best, float(2 * (needed - least))


def _nearest_split(scores: Floats, span: Floats, fixed: Floats) -> tuple[Floats, float]:
    """A split near `scores`, and the share of it outside `span`, both net of the design."""
    split, missed = np.zeros(len(scores)), 1.0
    members = np.arange(1, len(scores))
    for _ in range(4):
        order = np.argsort(scores)
        length = members - (np.cumsum(fixed[order], axis=0)[:-1] ** 2).sum(axis=1)
        inside = (np.cumsum(span[order], axis=0)[:-1] ** 2).sum(axis=1)
        # One sample's worth is a noisy sample, not a subtype; nothing at all is the design itself.
        outside = np.where(length > 0.999, 1 - inside / np.maximum(length, 0.999), 1)
        cut = int(np.argmax(outside < outside.min() + 1e-9))
        if outside[cut] >= missed - 1e-9:
            break
        split, missed = (np.argsort(order) > cut).astype(float), max(float(outside[cut]), 1e-12)
        scores = span @ (split @ span)
    return split, missed
