"""A background of normal noise under an exponential signal.

RMA fits it to the probes. Shi, Oshlack and Smyth (2010) take it from negative controls.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from steadynorm.core.types import Floats

_LOWEST, _HIGHEST = -30, 9  # in noise deviations; above them, phi / Phi is below rounding
_KNOTS = 128  # per deviation
_FEWEST_STEPS = 10
_IN_STEP = 0.9  # the rank correlation of intensities with p-values that were made from them


@dataclass(frozen=True)
class Background:
    mean: float
    deviation: float
    signal: float  # the mean of what lies above it

    def signals(self, intensities: Floats) -> Floats:
        """The expected signal under each intensity. Gaps stay gaps."""
        shift = self.mean + self.deviation**2 / self.signal
        return np.asarray(self.deviation * _positive_mean((intensities - shift) / self.deviation))


def from_negatives(negatives: Floats, intensities: Floats) -> Background | None:
    """None where they are too few to tell."""
    known = negatives[np.isfinite(negatives)]
    if len(np.unique(known)) < _FEWEST_STEPS:
        return None
    return _under(intensities, float(known.mean()), float(known.std(ddof=1)))


def from_detection(intensities: Floats, p_values: Floats) -> Background | None:
    """An Illumina probe's p-value is the share of negative controls that are brighter, or dimmer.

    So where it steps between two probes, that share of the controls lies between them. None where
    the p-values do not follow the intensities, as those of Affymetrix's detection calls do not.
    """
    known = np.isfinite(intensities) & np.isfinite(p_values)
    order = np.argsort(intensities[known], kind="stable")
    levels, shares = intensities[known][order], p_values[known][order]
    inner = shares[(shares > 0) & (shares < 1)]
    if len(np.unique(inner)) < _FEWEST_STEPS:
        return None
    agreement = np.corrcoef(np.arange(len(inner)), np.argsort(np.argsort(inner)))[0, 1]
    if abs(agreement) < _IN_STEP:
        return None
    steps = np.diff(np.sort(shares))[:: 1 if agreement > 0 else -1]
    between = (levels[1:] + levels[:-1]) / 2
    mean = float(np.average(between, weights=steps))
    deviation = float(np.sqrt(np.average((between - mean) ** 2, weights=steps)))
    return _under(levels, mean, deviation)


def _under(intensities: Floats, mean: float, deviation: float) -> Background | None:
    """None where the probes do not stand out from this noise, which then is no background."""
    signal = float(np.nanmean(intensities)) - mean
    return Background(mean, deviation, signal) if 0 < deviation < signal else None


def _positive_mean(z: Floats) -> Floats:
    """z + phi(z) / Phi(z), to 1e-11. A table is quicker than scipy.special, and needs no import."""
    positions = (np.fmin(np.fmax(z, _LOWEST), _HIGHEST) - _LOWEST) * _KNOTS
    pieces = positions.astype(np.intp)
    positions -= pieces
    highest, *others = _cubics()
    means: Floats = highest.take(pieces)
    for coefficients in others:
        means *= positions
        means += coefficients.take(pieces)
    means += z
    far = z[z < _LOWEST]
    means[z < _LOWEST] = -np.polyval([706, -74, 10, -2, 1], far**-2) / far
    return means


@cache
def _cubics() -> tuple[Floats, ...]:
    """Hermite's cubic for phi / Phi after each knot, highest power first."""
    z = _LOWEST + np.arange((_HIGHEST - _LOWEST) * _KNOTS + 2) / _KNOTS
    tails = np.array([math.erfc(-knot / math.sqrt(2)) for knot in z.tolist()])
    ratio = np.sqrt(2 / np.pi) * np.exp(-(z**2) / 2) / tails
    slope = -ratio * (z + ratio) / _KNOTS
    rise, left, right = np.diff(ratio), slope[:-1], slope[1:]
    return left + right - 2 * rise, 3 * rise - 2 * left - right, left, ratio[:-1]
