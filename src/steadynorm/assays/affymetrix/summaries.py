"""The summaries by name: how raw cells become log2 probes, and how probes become genes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from steadynorm.assays.affymetrix import mas5, mbei, rma
from steadynorm.core.errors import InputError
from steadynorm.core.study import Layout
from steadynorm.core.types import Floats, Ints


@dataclass(frozen=True, kw_only=True)
class Summary:
    name: str
    # One chip's corrected linear PM intensities, followed by the MM ones if they are used.
    correct: Callable[[Floats, Layout], Floats]
    # Learns from log2 sets x probes x arrays. None where each array is summarized on its own.
    probe_effects: Callable[[Floats], Floats] | None
    # One array's log2 signals, from its sets x probes and then their effects or mismatches.
    signals: Callable[..., Floats]
    uses_mismatches: bool = False


def values_at(cells: Floats, indices: Ints) -> Floats:
    """The cells at `indices`, with a gap for each -1."""
    values = cells.take(indices)
    values[indices < 0] = np.nan
    return values


def _mas5_probes(cells: Floats, layout: Layout) -> Floats:
    assert layout.mm is not None
    return values_at(mas5.correct(cells, layout), np.concatenate([layout.pm, layout.mm]))


_SUMMARIES = (
    Summary(
        name="rma",
        correct=lambda cells, layout: rma.correct(cells.take(layout.pm)),
        probe_effects=rma.probe_effects,
        signals=rma.signals,
    ),
    Summary(
        name="mas5",
        correct=_mas5_probes,
        probe_effects=None,
        signals=mas5.signals,
        uses_mismatches=True,
    ),
    Summary(
        name="mbei",
        correct=lambda cells, layout: cells.take(layout.pm),
        probe_effects=mbei.probe_effects,
        signals=mbei.signals,
    ),
)


def find_summary(name: str | None) -> Summary:
    for summary in _SUMMARIES:
        if summary.name == (name or "rma"):
            return summary
    names = ", ".join(summary.name for summary in _SUMMARIES)
    raise InputError(f"There is no summary {name!r}.", f"Choose from: {names}.")
