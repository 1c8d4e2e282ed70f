"""A normalized study, and how its values became log2."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from steadynorm.core.fit import Fit
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints, Scale

# With half a read added, the expected logarithm of a count hardly depends on sequencing depth.
PRIOR_COUNT = 0.5
LAST_CYCLE = 40  # instruments write this, or more, for a reaction that did not amplify
LOG2_PER_UNIT: Mapping[str, float] = {"log2": 1.0, "log10": math.log2(10), "ln": math.log2(math.e)}


@dataclass(frozen=True, kw_only=True)
class Conversion:
    """Decided once for a study. Each array's answer depends on that array alone."""

    scale: Scale
    reason: str  # completes "The values are linear, because ..."
    floor: float = 0.0  # linear: what a value at or below `noise` becomes
    noise: float = 0.0  # linear: values up to this cannot be told from zero
    zeros_are_gaps: bool = False
    floored: int = 0  # how many of the study's values were raised to the floor
    peak: float = np.nan  # the typical array's largest value, before conversion

    def to_log2(self, values: Floats) -> Floats:
        """Convert one array, or genes x arrays. Counts become log2 counts per million."""
        if self.zeros_are_gaps:
            values = np.where(values == 0, np.nan, values)
        if self.scale in LOG2_PER_UNIT:
            return values if self.scale == "log2" else values * LOG2_PER_UNIT[self.scale]
        if self.scale == "ct":
            return np.where(values < LAST_CYCLE, -values, np.nan)
        if self.scale == "counts":
            millions: Floats = (np.nansum(values, axis=0) + 1) / 1e6
            return np.log2((values + PRIOR_COUNT) / millions)
        below = values <= self.noise
        return np.log2(np.where(below, self.floor, values) if below.any() else values)


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One run of a method: on probes, or on genes."""

    before: Matrix  # log2
    fit: Fit
    starts: Ints | None = None  # on probes: each gene's first row, then the row count
    controls: Bools | None = None


@dataclass(frozen=True)
class Surfaces:
    """A small image of each raw chip."""

    images: Matrix  # pixels x chips: mean log2 intensities
    shape: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class Normalized:
    """What an assay makes of a study. Rows are genes."""

    ids: Sequence[str]
    matrix: Matrix  # normalized, log2
    before: Matrix  # the same genes without normalization, log2
    stages: Sequence[Stage]  # in the order run
    steady: Floats | None
    conversion: Conversion  # of the input to log2
    rows: Ints | None = None  # the study's rows that were kept, where some were filtered out
    one_row_each: bool = False  # `rows` are each gene's brightest, and `ids` name the genes
    controls: Bools | None = None
    weights: Matrix | None = None  # each value's precision in the tests, up to a factor per gene
    unmeasured: Bools | None = None  # genes x samples: the gaps that are no sign of a low value
    summary: str | None = None  # how probes became genes
    frozen: Mapping[str, Any] = field(default_factory=dict)  # the summary's arrays, for new arrays
    tables: Mapping[str, Matrix] = field(default_factory=dict)  # further outputs, by file stem
    array_facts: Mapping[str, Floats] = field(default_factory=dict)  # more columns for `arrays`
    surfaces: Surfaces | None = None
    notes: Sequence[str] = ()
