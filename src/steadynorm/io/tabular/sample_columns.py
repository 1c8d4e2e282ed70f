"""Which of a table's columns of numbers are samples, and which hold another quantity.

`--columns` decides, and then the sample sheet. Where neither does, and the columns are of several
kinds, the run asks.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.io.formats.format import Hints
from steadynorm.io.spelling import affixes, names_a_test, quantity_words
from steadynorm.io.tabular.grid import Grid
from steadynorm.io.tabular.numbers import mostly_numbers
from steadynorm.io.tabular.roles import Roles

_RELATED, _UNRELATED = 0.6, 0.25  # rank correlations
_OTHER_SIZE, _COMPANION_SIZE, _FAR_SIZE = 3, 6, 100  # ratios of typical values
_FEW_VALUES = 30  # fewer show nothing of a column's kind


def choose_columns(grid: Grid, roles: Roles, hints: Hints) -> Roles:
    """The roles, with only samples among the values. The grid's notes list what was set aside."""
    offered = list(roles.values)
    if hints.columns:
        numeric = offered + [at for at in roles.facts if mostly_numbers(grid.preview[at])]
        offered = hints.columns.choose(grid.names, sorted(numeric), grid.file)
    judged = [at for at in offered if not hints.excluded(grid.names[at])]
    looks = _Looks(grid, judged)
    if listed := _listed(grid.names, judged, hints):
        aside = looks.unlike(listed, listed=True)
    else:
        aside = [] if hints.columns or not judged else _companions(looks, roles)
    values = sorted(set(offered).difference(aside))
    if others := sorted(set(roles.values).difference(values)):
        names = listing(dict.fromkeys(grid.names[at] for at in others))
        grid.notes.append(f"{len(others):,} columns are not samples, and were set aside: {names}.")
    detection = _detection(grid, values)
    facts = sorted(set(roles.facts).difference(values, detection))
    return replace(roles, values=values, facts=facts, detection=detection)


def _detection(grid: Grid, samples: Sequence[int]) -> list[int]:
    """Illumina's detection p-values, if a column of them follows each sample's."""
    found = []
    for at, following in pairwise([*samples, len(grid.names)]):
        named = (n for n in range(at + 1, following) if "detection" in grid.names[n].lower())
        found += [n for n in named if mostly_numbers(grid.preview[n])][:1]
    return found if len(found) == len(samples) else []


def _listed(names: Sequence[str], columns: Sequence[int], hints: Hints) -> list[int]:
    """The columns that the sheet names, as they are or but for one shared prefix or suffix."""
    if exact := [at for at in columns if hints.is_sample(names[at])]:
        return exact
    families: dict[tuple[str, str], list[int]] = {}
    for at in columns if hints.is_sample is not Hints.is_sample else ():
        for before, stem, after in affixes(names[at]):
            if hints.is_sample(stem):
                families.setdefault((before, after), []).append(at)
    most = max([2, *map(len, families.values())])
    whole = {tuple(family) for family in families.values() if len(family) == most}
    return list(whole.pop()) if len(whole) == 1 else []


def _companions(looks: "_Looks", roles: Roles) -> list[int]:
    """Without a sheet: the columns that merely go with a sample. Any other odd one is refused."""
    names, columns = looks.grid.names, looks.columns
    tests = [names[at] for at in roles.facts if names_a_test(names[at])]
    if looks.one_series and not tests:
        return []
    counts = Counter(names[at].casefold() for at in roles.values)
    beside = {
        at
        for at in columns
        if counts[names[at].casefold()] > 1
        or looks.is_share(at)
        or any(not before and stem.casefold() in counts for before, stem, _ in affixes(names[at]))
    }
    largest = max(map(looks.size, columns))
    kinds: dict[object, list[int]] = {}
    for at in [at for at in columns if at not in beside] or columns:
        small = _apart(looks.size(at), largest, _FAR_SIZE)
        kinds.setdefault((quantity_words(names[at]), looks.is_whole(at), small), []).append(at)
    most = max(map(len, kinds.values()))
    core = max(
        (k for k in kinds.values() if 2 * len(k) > most),
        key=lambda k: looks.size(k[0]),
    )
    if len(core) > 1 and len({_series(names[at]) for at in core}) == len(core):
        tests += [names[at] for at in beside if looks.is_share(at)]
    if tests and len(core) < 4 and not looks.agree(core):
        raise InputError(
            f"It holds the results of a test ({listing(tests, 3)}), and no samples.",
            "Give the table of values that was tested, or name its samples with --columns.",
            looks.grid.file,
        )
    odd = looks.unlike(core, listed=False)
    odd += [at for at in core if looks.strays_from(at, core)]
    if strange := [names[at] for at in odd if at not in beside]:
        usual = [names[at] for at in core if at not in odd] or strange
        raise InputError(
            f"The columns are of more than one kind: {listing(strange, 3)} "
            f"cannot be samples beside {listing(usual, 3)}.",
            f"Choose the samples with a sheet or with --columns {_pattern(usual)}; "
            f"or leave the others out, as in --exclude {strange[0]!r}.",
            looks.grid.file,
        )
    return odd


def _pattern(names: Sequence[str]) -> str:
    shared = [
        f"{before}*{after}"
        for before, _, after in sorted(affixes(names[0]), key=lambda cut: len(cut[1]))
        if all(name.startswith(before) and name.endswith(after) for name in names)
    ]
    return repr(shared[0]) if shared else "PATTERN"


def _apart(first: float, second: float, ratio: float) -> bool:
    return max(first, second) > ratio * min(first, second)


def _series(name: str) -> str:
    return re.sub(r"\d+", "0", name.casefold())


@dataclass(frozen=True)
class _Looks:
    """What the names of some columns, and a few hundred of their rows, show of their kinds."""

    grid: Grid
    columns: Sequence[int]

    @cached_property
    def series(self) -> Counter[str]:
        return Counter(_series(self.grid.names[at]) for at in self.columns)

    @property
    def one_series(self) -> bool:
        return len(self.series) == 1

    @cached_property
    def values(self) -> dict[int, np.ndarray]:
        return dict(zip(self.columns, self.grid.glance(self.columns).T, strict=True))

    def unlike(self, samples: Sequence[int], *, listed: bool) -> list[int]:
        """The columns of another kind than `samples`. One that is numbered like them never is."""
        names = self.grid.names
        series = {_series(names[at]) for at in samples}
        others = [at for at in self.columns if _series(names[at]) not in series]
        if not others:
            return []
        headers = {name.casefold() for name in names}
        words = {quantity_words(names[at]) for at in samples}
        wholes = {self.is_whole(at) for at in samples}
        size = float(np.median([self.size(at) for at in _some(samples)]))
        far = {at for at in others if _apart(self.size(at), size, _FAR_SIZE)}
        written = Counter(map(self.is_whole, others))
        shares = any(map(self.is_share, samples))

        def differs(at: int) -> bool:
            word, whole = quantity_words(names[at]), self.is_whole(at)
            extends = any(stem.casefold() in headers for _, stem, _ in affixes(names[at]))
            # A sheet, or a name that adds to a sample's, makes weaker evidence enough.
            suspect = listed or extends
            return bool(
                (word not in words and (suspect or len(samples) > 1 or (word and all(words))))
                or (whole is not None and wholes == {not whole} and (listed or written[whole] > 1))
                or (self.is_share(at) and not shares)
                or (at in far and (listed or len(far) > 1))
                or (extends and whole is False and _apart(self.size(at), size, _COMPANION_SIZE))
                or (suspect and self._unrelated(at, samples))
                or self.strays_from(at, samples)
            )

        return list(filter(differs, others))

    def strays_from(self, at: int, samples: Sequence[int]) -> bool:
        """Whether a column is like the samples neither in its name, its size nor its order."""
        if self.series[_series(self.grid.names[at])] > 1 and at in samples:
            return False
        others = [other for other in _some(samples) if other != at]
        sizes, size = [self.size(other) for other in others], self.size(at)
        usual = float(np.median(sizes)) if sizes else size
        return _apart(size, usual, _OTHER_SIZE) and self._unrelated(at, others)

    def is_whole(self, at: int) -> bool | None:
        """None where it is unclear, as among RSEM's counts, of which some are fractions."""
        values = self._measured(at)
        share = np.mean(values == np.rint(values)) if len(values) >= _FEW_VALUES else 0.5
        return True if share == 1 else False if share < 0.2 else None

    def is_share(self, at: int) -> bool:
        """Whether all lie from 0 to 1, as p-values do."""
        values = self.values[at][np.isfinite(self.values[at])]
        return len(values) >= _FEW_VALUES and bool(values.min() >= 0 and values.max() <= 1)

    def agree(self, samples: Sequence[int]) -> bool:
        some = _some(samples)
        pairs = [(a, b) for n, a in enumerate(some) for b in some[:n]]
        return bool(pairs) and bool(np.median([self._likeness(*p) for p in pairs]) > _RELATED)

    def _unrelated(self, at: int, samples: Sequence[int]) -> bool:
        alone = all(self._likeness(at, other) < _UNRELATED for other in _some(samples))
        return alone and self.agree(samples)

    def _likeness(self, first: int, second: int) -> float:
        """The rank correlation; NaN for too few rows, and 0 for a constant."""
        both = np.isfinite(self.values[first]) & np.isfinite(self.values[second])
        if both.sum() < _FEW_VALUES:
            return np.nan
        ranks = [pl.Series(self.values[at][both]).rank().to_numpy() for at in (first, second)]
        return float(np.corrcoef(ranks)[0, 1]) if np.ptp(ranks, axis=1).all() else 0.0

    def _measured(self, at: int) -> np.ndarray:
        values: np.ndarray = self.values[at]
        return np.asarray(values[np.isfinite(values) & (values != 0)])

    def size(self, at: int) -> float:
        return float(np.median(np.abs(values))) if len(values := self._measured(at)) else 0.0


def _some(columns: Sequence[int]) -> Sequence[int]:
    return columns[:: max(1, len(columns) // 6)]
