"""Li and Wong's model-based expression index: PM = theta x phi, without outliers."""

from dataclasses import dataclass, fields

import numpy as np

from steadynorm.assays.affymetrix.probe_sets import median
from steadynorm.core.types import Bools, Floats, Ints

LARGE = 3  # times the usual error or residual
USUAL_RESIDUAL = 0.9  # a quantile of the absolute residuals
DOMINANT = 0.8  # share of a set's sum of squares
SINGLE_SHARE = 0.14  # of an array's probes, or a probe's arrays, that may be single outliers
FEWEST = 3  # arrays or probes that must remain
MAX_ROUNDS = 16
MAX_STEPS = 50
TOLERANCE = 1e-9
_PROBES, _ARRAYS = 1, 2  # axes


@dataclass
class _Sets:
    """Probe sets being fitted. Stacks are sets x probes x arrays, on the linear scale."""

    numbers: Ints
    values: Floats  # 0 at a gap
    known: Floats  # 0 at a gap, else 1
    probes: Bools  # those that are not outliers
    arrays: Bools
    phi: Floats

    def only(self, chosen: Bools) -> "_Sets":
        if chosen.all():
            return self
        return _Sets(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def theta(self) -> Floats:
        phi = (self.phi * self.probes)[:, None, :]
        return _ratio(phi @ self.values, phi**2 @ self.known)[:, 0]

    def residuals(self) -> Floats:
        return (self.values - self.phi[:, :, None] * self.theta()[:, None, :]) * self.known

    def refit(self, chosen: Bools) -> None:
        """Alternating least squares, in the chosen sets."""
        places, sets = np.flatnonzero(chosen), self.only(chosen)
        for _ in range(MAX_STEPS if len(places) else 0):
            theta = (sets.theta() * sets.arrays)[:, :, None]
            phi = _ratio(sets.values @ theta, sets.known @ theta**2)[..., 0]
            phi *= np.sqrt(_ratio(sets.probes.sum(1), (phi**2 * sets.probes).sum(1)))[:, None]
            moving = np.abs(phi - sets.phi).max(axis=1) > TOLERANCE
            self.phi[places] = sets.phi[:] = phi
            if not moving.any():
                break
            places, sets = places[moving], sets.only(moving)


def probe_effects(log_values: Floats) -> Floats:
    """What `signals` needs of each probe, along a last axis, from sets x probes x arrays."""
    known = ~np.isnan(log_values)
    values = np.where(known, np.exp2(log_values), 0)
    probes, arrays = np.asarray(known.any(_ARRAYS)), np.asarray(known.any(_PROBES))
    sets = _Sets(np.arange(len(known)), values, known * 1.0, probes, arrays, probes * 1.0)
    sets.refit(np.ones(len(known), dtype=bool))
    effects = np.stack(np.broadcast_arrays(sets.phi, np.inf, np.inf), axis=-1)

    sets = sets.only(_enough(probes) & _enough(arrays))
    for _ in range(MAX_ROUNDS):
        if not len(sets.numbers):
            break
        residuals, measured = sets.residuals(), values[sets.numbers]
        limits, singles = _single_outliers(residuals, sets.known)
        used = sets.known * sets.probes[:, :, None]
        arrays, error_limits = _inliers(sets.theta(), residuals, used, _PROBES)
        sets.values = np.where(singles & arrays[:, None, :], sets.values - residuals, measured)
        new_arrays = _enough(arrays) & (arrays != sets.arrays).any(axis=1)
        sets.arrays = np.where(new_arrays[:, None], arrays, sets.arrays)
        sets.refit(new_arrays)

        residuals = np.where(new_arrays[:, None, None], sets.residuals(), residuals)
        probes, _ = _inliers(sets.phi, residuals, sets.known * arrays[:, None, :], _ARRAYS)
        possible = _enough(arrays) & _enough(probes)
        new_probes = possible & (probes != sets.probes).any(axis=1)
        sets.probes = np.where(new_probes[:, None], probes, sets.probes)
        sets.values = np.where(probes[:, :, None], sets.values, measured)
        sets.refit(new_probes)

        found = np.broadcast_arrays(sets.phi * sets.probes, limits, error_limits)
        changed = new_arrays | new_probes
        effects[sets.numbers[changed]] = np.stack(found, axis=-1)[changed]
        sets = sets.only(changed & possible)
    return effects


def signals(log_values: Floats, phi: Floats, limits: Floats, error_limits: Floats) -> Floats:
    """One array's log2 theta in each set, from sets x probes.

    `phi` is 0 for an outlying probe. A value more than its limit above the fit is replaced by
    the fit, unless that holds for many, or the array fits the whole set badly.
    """
    used = ~np.isnan(log_values) & (phi > 0)
    values, phi = np.where(used, np.exp2(log_values), 0), np.where(used, phi, 0)
    squares, counts = (phi**2).sum(axis=1), used.sum(axis=1)
    residuals = values - _ratio((values * phi).sum(axis=1), squares)[:, None] * phi
    singles = residuals > limits
    sound = np.sqrt(_ratio((residuals**2).sum(axis=1), counts)) <= error_limits[:, 0]
    singles &= (sound & (singles.sum(axis=1) <= SINGLE_SHARE * counts))[:, None]
    theta = _ratio(((values - singles * residuals) * phi).sum(axis=1), squares)
    return np.log2(np.where(theta > 0, theta, np.nan))


def _single_outliers(residuals: Floats, known: Floats) -> tuple[Floats, Bools]:
    """Each probe's limit on a residual, and the values past it."""
    sizes = np.sort(np.where(known, np.abs(residuals), np.inf).reshape(len(known), -1))
    place = USUAL_RESIDUAL * (known.sum(axis=(1, 2)) - 1)
    each, below = np.arange(len(sizes)), place.astype(np.intp)
    usual = sizes[each, below] + (place - below) * (sizes[each, below + 1] - sizes[each, below])
    singles = residuals > LARGE * usual[:, None, None]
    for axis in (_PROBES, _ARRAYS):
        singles &= singles.sum(axis, keepdims=True) <= SINGLE_SHARE * known.sum(axis, keepdims=True)
    return np.where(singles.any(_ARRAYS), LARGE * usual[:, None], np.inf), singles


def _inliers(effects: Floats, residuals: Floats, used: Floats, over: int) -> tuple[Bools, Floats]:
    """The arrays or probes that neither fit badly nor rule the set, and the limit on the error."""
    counts = used.sum(over)
    errors = np.sqrt((residuals**2 * used).sum(over) / np.where(counts > 0, counts, np.nan))
    limits = LARGE * median(errors)[:, None]
    modest = effects**2 <= DOMINANT * (effects**2).sum(axis=1, keepdims=True)
    return modest & (errors <= limits), limits


def _enough(kept: Bools) -> Bools:
    return np.asarray(kept.sum(axis=1) >= FEWEST)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))
