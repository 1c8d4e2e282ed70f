"""The findings that open the report, in plain words. Every number is one of the tables'."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steadynorm.analysis.changes import FDR, Changes
from steadynorm.analysis.usual import LARGEST_SHIFT, Judgement, Safety, lean
from steadynorm.core.names import Words, counted, listed, signed
from steadynorm.report.advice import command_without
from steadynorm.report.checks import Verdict
from steadynorm.report.checks.signal import earlier_normalization
from steadynorm.report.plots.common import contrast_labels, leading, most_affected
from steadynorm.report.tables import Table, contrast_list
from steadynorm.result import Result

_AT_FDR = f"{FDR:.0%}\N{NO-BREAK SPACE}FDR"
_ANSWERS: dict[Judgement, str] = {"safe": "No", "undecided": "Perhaps", "not safe": "Yes"}
_VERBS: dict[Judgement, str] = {"safe": "is close", "undecided": "differs", "not safe": "misleads"}


@dataclass(frozen=True)
class Tile:
    figure: str
    label: str
    split: tuple[int, int] | None = None  # genes up and down
    attention: bool = False


@dataclass(frozen=True)
class Finding:
    heading: str
    paragraphs: Sequence[str]
    tile: Tile | None = None
    table: Table | None = None
    command: str | None = None


def state_findings(
    result: Result, changes: Sequence[Changes], verdicts: Sequence[Verdict], command: str | None
) -> list[Finding]:
    findings = [
        _significant(result, changes),
        _anchor(result, changes),
        _with_usual(result, changes, verdicts),
        attention(result.words, verdicts, command),
        _what_was_read(result),
    ]
    return [finding for finding in findings if finding]


def _within(result: Result, contrast: str, *, brief: bool = False) -> str:
    """Names the contrast, unless it is the only one."""
    names = [each.name for each in result.design.contrasts]
    labels = contrast_labels(result, names, 44) if brief else names
    return f" in “{labels[names.index(contrast)]}”" if len(names) > 1 else ""


def _significant(result: Result, changes: Sequence[Changes]) -> Finding:
    design, words = result.design, result.words
    heading = words("Which genes changed?")
    if not design.contrasts:
        return Finding(heading, ["Nothing was tested. Give the groups with --samples and --group."])
    if not changes:
        return Finding(heading, ["No test was run."])
    table = contrast_list(result, changes) if len(changes) > 1 else None
    if not (tested := [contrast for contrast in changes if contrast.tested]):
        text = "Without replicates there are fold changes, but no p-values."
        return Finding(heading, [text], table=table)

    (lead,) = leading(tested, 1)
    up, down = int(lead.up.sum()), int(lead.down.sum())
    fold = result.analysis.options.min_fold
    changed = f"changed by over {fold:g}-fold" if fold else "changed"
    if not up + down:
        where = " in any contrast" if len(changes) > 1 else ""
        text = words(f"No gene can be said to have {changed}{where}, at {_AT_FDR}.")
        tile = Tile("0", words(f"genes are significant at {_AT_FDR}{where}"))
        return Finding(heading, [text + " That does not show that none did."], tile, table)
    text = (
        f"{counted(up + down, words.gene)} {changed} at a false discovery rate (FDR) of {FDR:.0%}"
        f"{_within(result, lead.name)}{', the contrast with the most' if table else ''}: "
        f"{_directions(result, lead.name, up, down)}."
    )
    if untested := len(lead.p_value) - lead.tested:
        text += f" {counted(untested, words.gene)} could not be tested."
    noun = f"{words.gene}s" if up + down > 1 else words.gene
    label = f"{noun} changed at {_AT_FDR}{_within(result, lead.name, brief=True)}"
    return Finding(heading, [text], Tile(f"{up + down:,}", label, (up, down)), table)


def _directions(result: Result, name: str, up: int, down: int) -> str:
    design = result.design
    contrast = next(each for each in design.contrasts if each.name == name)
    if sides := design.sides(contrast):
        return f"{up:,} higher and {down:,} lower in {sides[0]} than in {sides[1]}"
    if name in design.covariates:
        return f"{up:,} rising and {down:,} falling with {name}"
    return f"{up:,} up and {down:,} down, where up means that {name} is above zero"


def _anchor(result: Result, changes: Sequence[Changes]) -> Finding | None:
    """On the headline's contrast, and on any other whose anchor is rough."""
    if not changes:
        return None
    lead = leading(changes, 1)[0].name
    record = next(record for record in result.records if record.contrast == lead)
    if not (sentence := record.describe(result.words)):
        return None
    text = sentence
    if len(changes) > 1:
        text = f"In “{lead}”, {sentence[0].lower()}{sentence[1:]}"
    rough = [r.contrast for r in result.records if r.anchor == "rough" and r is not record]
    if rough:
        every = len(rough) == len(changes) - 1 > 1
        where = "every other contrast" if every else listed([f"“{name}”" for name in rough], 4)
        also = "also " if record.anchor == "rough" else ""
        text += f" The anchor is {also}rough in {where}."
    meaning = result.words("Fold changes are measured from an anchor: genes taken as unchanged.")
    error = f", with an error of ±{record.anchor_se:.2f} log2" if record.shows_error else ""
    label = "are the anchor" if record.anchor == "controls" else "anchor for the fold changes"
    if len(changes) > 1:
        label += " there"
    tile = Tile(str(record.anchor).capitalize(), label + error, attention=record.anchor == "rough")
    return Finding("How sure is the zero?", [f"{meaning} {text}"], tile)


def _with_usual(
    result: Result, changes: Sequence[Changes], verdicts: Sequence[Verdict]
) -> Finding | None:
    if len(result.design.samples) < 2:
        return None
    other, words, usual = result.usual, result.words, f"{result.assay.usual_name} normalization"
    heading = f"With {usual}"
    if other is None:
        text = (
            "This is that result. It assumes that few genes change, or as many up as down; "
            "“steadynorm compare” tests whether that is safe here."
        )
        return Finding(heading, [words(text)])
    if not (affected := most_affected(result, changes)):
        spread = float(np.nanmax(other.sample_shifts) - np.nanmin(other.sample_shifts))
        text = f"Differences between arrays would have moved by up to {spread:.2f} log2."
        return Finding(heading, [words(text)])

    ours, theirs, safety = affected[0]
    safe = safety.verdict == "safe"
    moved = words(_describe_shift(safety)) + _within(result, ours.name)
    calls = " " + _describe_calls(ours, theirs, words, safe) if ours.tested else ""
    if result.data.summary:
        calls += words(" (It was applied to the summarized genes, not to the probes.)")
    if not _is_anchored(result):
        text = (
            "Neither method anchors on unchanged genes, so this does not show that either is "
            "right; “steadynorm compare” tests that."
        )
        return Finding(heading, [f"It would have {moved}.{calls}", words(text)])

    caveat, why = earlier_normalization(verdicts) if safe else None, ""
    answer = "Not on this input" if caveat else _ANSWERS[safety.verdict]
    if safety.verdict == "undecided":
        why = f", but the anchor is itself uncertain by {safety.shift_se:.2f}"
    elif not safe and safety.shift < LARGEST_SHIFT:
        why = ", which is enough to make false calls in so precise a study"
    elif safe and len(changes) > 1:
        why = ", and little in any other contrast"
    paragraphs = [f"{answer}: it would have {moved}{why}.{calls}"]
    if safe and not caveat and any(record.anchor == "rough" for record in result.records):
        paragraphs.append(
            "Where the anchor is rough, both could share a shift; --controls would show it."
        )
    name, way = usual[0].upper() + result.assay.usual_name[1:], lean(safety.shifts)
    size = signed(way * safety.shift) if way else f"{safety.shift:.2f}"
    label = f"the usual method would move fold changes by {size} log2"
    if caveat:
        label += ", but the input was already normalized"
    doubtful = safety.verdict == "undecided" or bool(caveat)
    tile = Tile(f"{name} {_VERBS[safety.verdict]}", label, attention=doubtful)
    return Finding(f"Would {usual} have misled?", [*paragraphs, *filter(None, [caveat])], tile)


def _is_anchored(result: Result) -> bool:
    controlled = result.data.controls is not None and result.method.uses_controls
    return controlled or result.data.steady is not None


def _describe_shift(safety: Safety) -> str:
    way, size = lean(safety.shifts), f"{safety.shift:.2f} log2"
    if safety.verdict == "safe":
        return f"moved fold changes by only {size}"
    if way:
        return f"{'raised' if way > 0 else 'lowered'} fold changes by {size}"
    return f"moved fold changes by {size} (up or down with the gene's level)"


def _describe_calls(ours: Changes, theirs: Changes, words: Words, slight: bool) -> str:
    differ, called = ours.calls != theirs.calls, int(np.count_nonzero(ours.calls))
    if not differ.any():
        return words(
            "It would have called the same genes." if called else "It calls no gene either."
        )
    missed, added = (int(np.count_nonzero(each.calls[differ])) for each in (ours, theirs))
    opening = "Borderline calls would still differ: it" if slight else "It"
    if not called:
        return f"{opening} would have called {counted(added, words.gene)} significant."
    return (
        f"{opening} would have missed {missed:,} of the {counted(called, 'call')} here, "
        f"and made {counted(added, 'other')}."
    )


def attention(words: Words, verdicts: Sequence[Verdict], command: str | None) -> Finding:
    alarms = [verdict for verdict in verdicts if verdict.status == "attention"]
    arrays = list(dict.fromkeys(name for verdict in alarms for name in verdict.arrays))
    paragraphs = [verdict.message for verdict in alarms]
    if arrays:
        label = words("array needs" if len(arrays) == 1 else "arrays need")
        tile = Tile(f"{len(arrays):,}", f"{label} attention: {listed(arrays, 3)}", attention=True)
    elif alarms:
        label = "needs your attention" if len(alarms) == 1 else "need your attention"
        tile = Tile(counted(len(alarms), "check"), label, attention=True)
    else:
        ran = sum(verdict.status != "skipped" for verdict in verdicts)
        paragraphs = [f"Nothing, by the {counted(ran, 'quality check')} that could be run."]
        tile = Tile("No alarms", "from the quality checks")
    again = command_without(command, verdicts)
    return Finding("What needs attention?", paragraphs, tile, command=again)


def _what_was_read(result: Result) -> Finding:
    design, text = result.design, result.assay.describe(result.study, result.data)
    if design.groups is None:
        text += " No groups were given."
    else:
        sizes = np.bincount(design.groups)
        groups = [f"{level} ({size:,})" for level, size in zip(design.levels, sizes, strict=True)]
        text += f" The groups are {listed(groups, 12)}."
    return Finding("What was read?", [text])
