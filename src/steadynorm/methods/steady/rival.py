"""A second narrow peak, which could as well be the steady one."""

from dataclasses import dataclass, replace

import numpy as np

from steadynorm.core.types import Expectation
from steadynorm.methods.steady.evidence import Rival
from steadynorm.methods.steady.peak_search import (
    FINE,
    excess,
    most_crowded,
    nearness,
    refine,
    rough_fit,
)
from steadynorm.stats.curve_basis import CurveBasis
from steadynorm.stats.peak_mixture import PeakFit

NEAREST = 3.0  # noise deviations; a nearer summit is the peak's own shoulder
WINDOW = 2.0  # noise deviations over which a peak is measured
ALIKE = 0.15  # in log width, beyond sampling error
LEAST_SHARE = 0.1


@dataclass(frozen=True)
class _Summit:
    shift: float
    genes: float
    log_width: float


def find_rival(fit: PeakFit) -> Rival | None:
    """The tallest other peak, if it is as narrow as the fitted one."""
    found = _contender(fit)
    return found[0] if found and not found[1] else None


def settle(fit: PeakFit, basis: CurveBasis, expect: Expectation | None) -> PeakFit:
    """Take the narrower of two peaks; of equals, the one `expect` names, or else the larger."""
    found = _contender(fit)
    if found is None:
        return fit
    rival, narrower = found
    preferred = rival.share > 1 if expect is None else (rival.shift < 0) == (expect == "up")
    curve = fit.coefficients[: basis.size] + basis.constant * rival.shift * (narrower or preferred)
    # With the choice made, a changed component may be as narrow as the other peak is.
    genes = replace(fit.classes.genes, least_spread=0.02)
    return refine(genes, basis, rough_fit(genes, basis, curve, None), FINE)


def _contender(fit: PeakFit) -> tuple[Rival, bool] | None:
    """The tallest other peak unless it is wider, and whether it is narrower."""
    if fit.shares[0] > 1 - LEAST_SHARE / 2:
        return None
    some = slice(None, None, len(fit.classes.own) // 3000 + 1)
    residuals, weights = fit.classes.distance[0, some], fit.classes.genes.weights[some]
    noise = np.maximum(fit.classes.precision[0, some] ** -0.5, fit.classes.genes.noise / 2)

    def measure(shift: float) -> _Summit:
        for _ in range(4):
            z = (residuals - shift) / noise
            window = weights * np.exp(-np.minimum((z / WINDOW) ** 2, 100) / 2)
            shift += window @ (z / noise) / (window @ noise**-2)
        # Undo the window's own narrowing of a normal peak.
        seen = min(window @ z**2 / window.sum() / WINDOW**2, 0.9)
        return _Summit(
            shift, window.sum() / np.sqrt(1 - seen), np.log(seen / (1 - seen) + 1e-3) / 2
        )

    apart = residuals[np.abs(residuals) > NEAREST * np.median(noise)]
    if len(apart) < LEAST_SHARE * len(residuals) / 2 + 5:
        return None
    other = measure(most_crowded(apart, 20, residuals, noise, weights))
    own, z = measure(0.0), (residuals - other.shift) / noise
    stands_out = weights @ excess(z) > max(
        0.4 * weights @ nearness(z), 2 * (weights**2 @ excess(z) ** 2) ** 0.5
    )
    distinct = abs(other.shift - own.shift) > NEAREST * np.median(noise)
    wider = other.log_width - own.log_width
    allowed = ALIKE + 2 * np.sqrt(1 / own.genes + 1 / other.genes)
    if not (stands_out and distinct) or wider > allowed or other.genes < LEAST_SHARE * own.genes:
        return None
    return Rival(shift=float(other.shift), share=float(other.genes / own.genes)), wider < -allowed
