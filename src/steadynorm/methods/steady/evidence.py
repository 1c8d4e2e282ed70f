"""What the fit found: evidence for plots, parameters, notes, and the stop on an ambiguity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from steadynorm.core.design import Contrast, Design
from steadynorm.core.errors import AmbiguityError
from steadynorm.core.fit import Evidence, Task
from steadynorm.core.types import Floats, Ints
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.anchor import Anchor
from steadynorm.methods.steady.doubt import Reach
from steadynorm.methods.steady.effects import MEANS, SDS
from steadynorm.methods.steady.probability import Classified, Classifier
from steadynorm.methods.steady.sample import GeneSample
from steadynorm.methods.steady.solution import StudyCurves


@dataclass(frozen=True, kw_only=True)
class Anchoring:
    """Where zero was put in one contrast, or along a hidden pattern."""

    name: str  # "Cancer - Normal", or "component 1"
    rows: Ints  # the rows fitted; the next four have one entry for each
    level: Floats
    difference: Floats  # the difference that normalizing on all genes would leave
    curve: Floats  # where the steady genes lie in `difference`, at the row's level
    steady: Floats  # steady probability


@dataclass(frozen=True, kw_only=True)
class SteadyEvidence(Evidence):
    anchorings: Sequence[Anchoring]  # the design's contrasts, then any hidden patterns
    grid: Floats  # log2 levels
    curves: Floats  # grid x samples: each sample's effect at that level


def refuse_to_guess(task: Task, study: StudyCurves, reach: Reach) -> None:
    """Stop where a contrast rests on anchors that have an equally plausible rival."""
    if task.controls is not None:
        return
    rivals = [None if axis.expect else axis.anchor.rival for axis in study.axes]
    open_ = np.array([rival is not None and rival.would_reverse for rival in rivals])
    for contrast, all_shares in _shares(task.design, reach):
        shares = all_shares[: len(rivals)] * open_
        if shares.sum() >= c.MAIN_SHARE and (rival := rivals[shares.argmax()]):
            name = study.axes[shares.argmax()].name
            where = name if name == contrast.name else f"{name}, on which {contrast.name} rests"
            first = "" if name == task.design.contrasts[0].name else f"ask for {name} first and "
            raise AmbiguityError(
                f"In {where}, two sets of rows lie {abs(rival.shift):.2f} log2 apart, and "
                "either could be the one that did not change. The data cannot say which, and a "
                "guess could reverse every conclusion.",
                f"Name rows that do not change with --controls, or {first}say which way most "
                "changes go with --expect up, down or balanced (controls= and expect= in Python).",
            )


def gather_evidence(
    design: Design, study: StudyCurves, classifier: Classifier, genes: Classified
) -> SteadyEvidence:
    basis, anchorings = study.curves.basis, []
    names = [contrast.name for contrast in design.contrasts] + _hidden_names(study)
    fitted = classifier.fitted
    level, steady = genes.level[fitted], genes.steady[fitted]
    for name, effects in zip(names, genes.shown.T, strict=True):
        seen = ~np.isnan(effects) if np.isnan(effects).any() else slice(None)  # then no copies
        splines = basis(level[seen])
        trend = basis.smooth(splines, effects[seen], np.ones(splines.shape[1])) @ splines
        anchorings.append(
            Anchoring(
                name=name,
                rows=fitted[seen],
                level=level[seen],
                difference=effects[seen] - trend,
                curve=-trend,
                steady=steady[seen],
            )
        )
    curves = study.curves.shown(slice(None)) - basis.grid + classifier.shifts[:, None]
    return SteadyEvidence(anchorings=anchorings, grid=basis.grid, curves=curves.T)


def list_parameters(
    study: StudyCurves, classifier: Classifier, genes: Classified
) -> dict[str, Any]:
    anchors: dict[str, Anchor] = {axis.name: axis.anchor for axis in study.axes}
    columns = range(len(genes.totals) - len(study.hidden), len(genes.totals))
    found = [(r.name, anchors[r.name], r.column, r.shift, None) for r in classifier.rules]
    patterns = [
        (name, each.anchor, column, 0.0, each.pattern.tolist())
        for name, each, column in zip(_hidden_names(study), study.hidden, columns, strict=True)
    ]
    shares = genes.changed / len(genes.level)
    shifts = genes.totals / np.where(genes.counts > 0, genes.counts, np.nan)
    return {
        "genes_fitted": len(study.alignment.level),
        "converged": all(each.anchor.converged for each in study.anchored),
        "directions": [
            {
                "name": name,
                "share_up": float(up),
                "share_down": float(down),
                "component_shares": anchor.ladder.shares.tolist(),
                "component_means": (MEANS * anchor.ladder.unit).tolist(),
                "component_sds": (SDS * anchor.ladder.unit).tolist(),
                "shift_from_all_genes": float(shifts[column]),
                "shift_from_controls": shift,
                "rival": vars(anchor.rival) if anchor.rival else None,
                "pattern": pattern,
            }
            for (name, anchor, column, shift, pattern), (up, down) in zip(
                [*found, *patterns], shares, strict=True
            )
        ],
    }


def write_notes(task: Task, sample: GeneSample, study: StudyCurves, reach: Reach) -> Iterator[str]:
    if task.expect in ("up", "down") and not any(axis.expect for axis in study.axes):
        yield "The expected direction was not used, as the first contrast compares no single group."
    for name, limits in (("floor", sample.limits.floors), ("ceiling", sample.limits.ceilings)):
        if task.bends and (count := np.count_nonzero(~np.isnan(limits))):
            yield (
                f"{count} of {len(limits)} samples have many values tied at a {name}. Those values "
                f"did not shape the curves, and were moved to one common {name}."
            )
    for name, each in zip(_hidden_names(study), study.hidden, strict=True):
        if each.is_open and task.controls is None:
            yield (
                f"The samples split in two ({name}), and either of two sets of rows could be the "
                "one that did not change. Their offsets are in doubt: give what splits them as "
                "a --group, or give --controls."
            )
    # The other directions serve these, and their names would only puzzle.
    main = {
        index
        for _, shares in _shares(task.design, reach)
        for index in np.flatnonzero(shares >= c.MAIN_SHARE)
    }
    for axis in (axis for index, axis in enumerate(study.axes) if index in main):
        anchor = axis.anchor
        if not anchor.converged:
            yield f"In {axis.name}, the fit had not settled after {c.MOST_STEPS} steps."
        if anchor.rival and task.controls is None:
            yield (
                f"In {axis.name}, a second narrow peak lies {anchor.rival.shift:+.2f} log2 away, "
                f"and is {anchor.rival.share:.0%} as high. It was taken as changed."
            )
        if anchor.unexpected:
            yield (
                f"In {axis.name}, changes were expected to go {axis.expect}, but most go the "
                "other way, and no other peak is high enough to be the steady one."
            )


def _shares(design: Design, reach: Reach) -> list[tuple[Contrast, Floats]]:
    return [(contrast, reach.shares(weights)) for contrast, weights in design.over_samples()]


def _hidden_names(study: StudyCurves) -> list[str]:
    return [f"component {number + 1}" for number in range(len(study.hidden))]
