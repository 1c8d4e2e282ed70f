"""What a normalization method is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from steadynorm.core.design import Design
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Expectation, Floats, Ints

Frozen = Mapping[str, NDArray[np.generic]]
AnchorKind = Literal["firm", "rough", "controls"]


@dataclass(frozen=True, kw_only=True)
class Task:
    matrix: Matrix  # log2, finite or NaN; a row may be all gaps, an array may not
    design: Design
    starts: Ints | None = None  # where rows are probes: each gene's first row, then the row count
    raw: bool = False  # the rows are the probes of raw chips
    controls: Bools | None = None  # rows known not to change
    expect: Expectation | None = None  # which way most changes go, in the first contrast
    unreliable: Bools | None = None  # rows that must not anchor others, such as low counts
    bends: bool = True  # whether a sample gets a curve, as on arrays, or one factor alone


class Evidence:
    """What a method saw. Its own subclass holds the details, for the report's plots."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    normalized: Matrix
    steady: Floats | None = None  # each row's steady probability; None where all rows are used
    # Centred on zero. Where None, the pipeline measures them from the values before and after.
    offsets: Floats | None = None
    offset_errors: Floats | None = None
    # Maps one weight per array (a contrast) to each row's variance from the fit's own uncertainty.
    anchor_variance: Callable[[Floats], Floats] | None = None
    anchor_kind: Callable[[Floats], AnchorKind] | None = None  # of such a contrast
    rejected_controls: Ints | None = None  # rows that changed against the other controls
    parameters: Mapping[str, Any] = field(default_factory=dict)  # plain numbers, text and lists
    # Further columns for the table of genes: one entry per gene (per set of rows, on probes).
    gene_facts: Mapping[str, Floats] = field(default_factory=dict)
    evidence: Evidence = field(default_factory=Evidence)
    frozen: Frozen | None = None  # what `Method.place` needs: numeric arrays only
    notes: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Method:
    fit: Callable[..., Fit]  # fit(task, *, its own options, each annotated and with a default)
    description: str  # completes "Arrays were normalized ..." in a manuscript
    citations: Sequence[str] = ()
    # Puts one new array (log2, in the study's row order, NaN where absent) on the study's scale.
    place: Callable[[Frozen, Floats], Floats] | None = None
    from_version_1: Callable[[Frozen], Frozen] = dict  # what it froze in that model format
    # Where there are probes: whether it runs before they are summarized, after, or both.
    level: Literal["probes", "genes", "both"] = "probes"
    uses_labels: bool = False
    uses_controls: bool = False
    needs_counts: bool = False  # takes only log2 counts per million: see `Assay.counts`
    quick: bool = True  # fast enough to be among `compare`'s defaults, where it `suits`
    suits: Callable[[Design, bool, str | None], bool] = lambda design, controls, summary: True
    alone: Literal["never", "raw", "always"] = "never"  # on which input one array is enough
