"""Values at a floor say only "no more than this", and must not pass for measurements.

Normalization moves each array's floor by that array's effect. A gene that lies on the floor
everywhere would then seem to change, with no noise to speak against it.
"""

from dataclasses import dataclass

import numpy as np

from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints

FEWEST_TIES = 4
LEAST_TIED_SHARE = 0.001


@dataclass(frozen=True)
class Limits:
    floors: Floats  # one per array; NaN where it has none
    ceilings: Floats

    def reached(self, values: Floats, span: slice = slice(None)) -> Bools:
        """Which values of the arrays in `span` lie on a limit."""
        return np.asarray((values == self.floors[span]) | (values == self.ceilings[span]))

    def as_gaps(self, span: slice, values: Floats) -> Floats:
        """The arrays in `span`, with gaps for their values on a limit."""
        limited = self.reached(values, span)
        return np.where(limited, np.nan, values) if limited.any() else values


def find_limits(values: Floats) -> Floats:
    """2 x arrays: each array's least and greatest value, where many genes share it."""
    ends = np.array([np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)])
    ties = np.array([np.count_nonzero(values == end, axis=0) for end in ends])
    return np.where(ties >= max(FEWEST_TIES, LEAST_TIED_SHARE * len(values)), ends, np.nan)


@dataclass(frozen=True)
class Censoring:
    floors: Floats  # one per array, before normalization; -inf where it has none
    moved: Floats  # where each floor lies on the normalized scale
    detection: float = -np.inf  # the normalized level below which values come and go by chance

    def level(self, after: Floats, before: Floats) -> tuple[Floats, Bools]:
        """Give each gene one floor on all arrays. Also says which genes had a value on it."""
        limit = np.full(len(after), -np.inf)
        if np.isfinite(self.floors).any():
            floored = before <= self.floors
            limit = np.maximum(after, self.moved).max(axis=1, where=floored, initial=-np.inf)
            # Zeros may be floored far below one read, and the step up from there is no evidence.
            # So they count as half the gene's least value, unless that is too high for chance.
            least = _least_measured(after, before, self.floors)
            near = np.minimum(least - 1, self.detection)
            limit = np.where(limit > -np.inf, np.maximum(limit, near), limit)
        flat = _flat_rows(before)
        limit[flat] = np.fmax.reduce(after[flat], axis=1)
        censored = limit > -np.inf
        return np.maximum(after, limit[:, None]) if censored.any() else after, censored


def _flat_rows(values: Floats) -> Bools:
    """Rows of one value on three arrays or more: a filler or a saturated probe."""
    flat = ~(np.abs(values[:, 0] - values[:, -1]) > 0)
    rows = values[flat]
    same = np.fmax.reduce(rows, axis=1) == np.fmin.reduce(rows, axis=1)
    flat[flat] = same & (np.isfinite(rows).sum(axis=1) >= 3)
    return flat


def find_censoring(
    after: Matrix, before: Matrix, groups: Ints | None, known_floor: float = -np.inf
) -> Censoring:
    lows, heaps = before.per_array(
        lambda _, values: np.array([np.fmin.reduce(values), find_limits(values)[0]])
    )
    floors = np.where(np.isin(lows, heaps) | (lows <= known_floor + 1e-9), lows, -np.inf)
    if not np.isfinite(floors).any():
        return Censoring(floors, floors)

    def move(span: slice, values: Floats, raw: Floats) -> Floats:
        """As far as the values just above moved: a method may put the floor itself anywhere."""
        new, old = (_least_measured(part.T, raw.T, floors[span, None]) for part in (values, raw))
        return np.asarray(floors[span] + np.where(old < np.inf, new, -np.inf) - old)

    moved = after.per_array(move, before)
    members = np.ones((len(floors), 1)) if groups is None else np.eye(groups.max() + 1)[groups]

    def survey(_: slice, values: Floats, raw: Floats) -> Floats:
        """Each gene's least value: if it comes and goes within a group, and if it never goes."""
        below, above = (raw <= floors) @ members, (raw > floors) @ members
        kinds = np.column_stack([(below * above).any(axis=1), ~below.any(axis=1)])
        return np.where(kinds, _least_measured(values, raw, floors)[:, None], np.inf)

    sporadic, solid = (least[np.isfinite(least)] for least in after.per_gene(survey, before).T)
    if not (len(sporadic) and len(solid)):
        return Censoring(floors, moved)
    return Censoring(floors, moved, float(min(np.quantile(sporadic, 0.95) - 1, np.median(solid))))


def _least_measured(after: Floats, before: Floats, floors: Floats) -> Floats:
    return np.asarray(after.min(axis=1, where=before > floors, initial=np.inf))
