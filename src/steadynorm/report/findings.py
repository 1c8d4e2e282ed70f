"""The findings that open the report, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steadynorm.analysis.tests import Changes
from steadynorm.analysis.usual import Safety, lean
from steadynorm.core.names import counted, listed, signed
from steadynorm.report.checks import Verdict
from steadynorm.result import Result

MOST_CONTRASTS = 6


@dataclass(frozen=True)
class Tile:
    figure: str
    label: str
    split: tuple[float, float] | None = None  # shares of a bar: up, down
    attention: bool = False


@dataclass(frozen=True)
class Finding:
    heading: str
    paragraphs: Sequence[str]
    tile: Tile | None = None


def about(result: Result, contrast: str, text: str) -> str:
    """Name the contrast, unless it is the only one."""
    return f"{contrast}: {text}" if len(result.design.contrasts) > 1 else text[0].upper() + text[1:]


def state_findings(
    result: Result,
    changes: Sequence[Changes],
    verdicts: Sequence[Verdict],
) -> list[Finding]:
    return [
        _what_was_read(result),
        _attention(result, verdicts),
        _significant(result, changes),
        _with_usual(result, changes),
    ]


def _what_was_read(result: Result) -> Finding:
    design, text = result.design, result.assay.describe(result.study, result.data)
    if design.groups is None:
        text += " No groups were given."
    else:
        sizes = np.bincount(design.groups)
        groups = [f"{level} ({size})" for level, size in zip(design.levels, sizes, strict=True)]
        text += f" The groups are {listed(groups)}."
    if design.contrasts and (sides := design.sides(design.contrasts[0])):
        opening = "Up" if len(design.contrasts) == 1 else f"In “{design.contrasts[0].name}”, up"
        text += f" {opening} means higher in {sides[0]} than in {sides[1]}."
    return Finding("What was read", [text])


def _attention(result: Result, verdicts: Sequence[Verdict]) -> Finding:
    alarms = [verdict for verdict in verdicts if verdict.status == "attention"]
    arrays = list(dict.fromkeys(name for verdict in alarms for name in verdict.arrays))
    paragraphs = [verdict.message for verdict in alarms]
    if not arrays:
        paragraphs.insert(0, result.words("No array stands out in the quality checks."))
    if alarms and not arrays:
        verb = "needs" if len(alarms) == 1 else "need"
        tile = Tile(counted(len(alarms), "check"), f"{verb} your attention", attention=True)
    else:
        label = result.words("array needs" if len(arrays) == 1 else "arrays need")
        who = f": {listed(arrays, 3)}" if arrays else ""
        tile = Tile(f"{len(arrays):,}", f"{label} attention{who}", attention=bool(arrays))
    return Finding("What needs attention", paragraphs, tile)


def _significant(result: Result, changes: Sequence[Changes]) -> Finding:
    heading = result.words("Significant genes")
    if not result.design.contrasts:
        return Finding(heading, ["Nothing was tested. Give the groups with --samples and --group."])
    if not changes:
        return Finding(heading, ["No test was run."])
    paragraphs = []
    for contrast in changes[:MOST_CONTRASTS]:
        up, down = int(contrast.up.sum()), int(contrast.down.sum())
        if not contrast.tested:
            text = "without replicates there are fold changes, but no p-values"
        elif up + down:
            text = (
                f"{counted(up + down, result.words.gene)} at a false discovery rate of 5%, "
                f"{up:,} up and {down:,} down"
            )
        else:
            text = "none at a false discovery rate of 5%"
        paragraphs.append(about(result, contrast.name, f"{text}."))
    if len(changes) > MOST_CONTRASTS:
        paragraphs.append(f"All {len(changes)} contrasts are in differential.tsv.")
    if not any(contrast.tested for contrast in changes):
        return Finding(heading, paragraphs)
    count = int(np.any([contrast.up | contrast.down for contrast in changes], axis=0).sum())
    label = result.words("gene is" if count == 1 else "genes are")
    label += " significant at 5%\N{NO-BREAK SPACE}FDR"
    return Finding(
        heading, paragraphs, Tile(f"{count:,}", label + " in some contrast" * (len(changes) > 1))
    )


def _with_usual(result: Result, changes: Sequence[Changes]) -> Finding:
    other, usual, words = result.usual, f"{result.assay.usual_method} normalization", result.words
    heading = f"With {usual}"
    if other is None:
        text = (
            "This is that result. It assumes that few genes change, or as many up as down; "
            "“steadynorm compare” tests whether that is safe here."
        )
        return Finding(heading, [words(text)])
    paragraphs, judged = [], []
    contrasts = list(zip(changes, other.changes, other.safety, strict=False))
    for ours, theirs, safety in contrasts[:MOST_CONTRASTS]:
        if np.isfinite(safety.shift):
            judged.append(safety)
            text = _describe_shift(safety) + (_describe_calls(ours, theirs) if ours.tested else "")
            paragraphs.append(about(result, ours.name, words(text)))
    if judged:
        if result.data.summary:
            paragraphs[-1] += words(" (It was applied to the summarized genes, not to the probes.)")
        largest = max(judged, key=lambda safety: safety.shift)
        size, way = largest.shift, lean(largest.shifts)
        figure = f"±{size:.2f}" if round(size, 2) and not way else signed(way * size)
        return Finding(
            heading, paragraphs, Tile(figure, f"log2 shift in fold changes under {usual}")
        )
    spread = float(np.nanmax(other.sample_shifts) - np.nanmin(other.sample_shifts))
    text = f"Differences between arrays would have moved by up to {spread:.2f} log2."
    label = f"log2: the most that {usual} would move two arrays apart"
    return Finding(heading, [words(text)], Tile(f"{spread:.2f}", words(label)))


def _describe_shift(safety: Safety) -> str:
    size, way = safety.shift, lean(safety.shifts)
    if safety.verdict == "safe":
        return f"fold changes would have been much the same, moving by {size:.2f} log2."
    if way:
        return f"fold changes would have been {size:.2f} log2 {'higher' if way > 0 else 'lower'}."
    return (
        f"fold changes would have moved by {size:.2f} log2, up or down with the gene's intensity."
    )


def _describe_calls(ours: Changes, theirs: Changes) -> str:
    gained = int(((theirs.up & ~ours.up) | (theirs.down & ~ours.down)).sum())
    lost = int(((ours.up & ~theirs.up) | (ours.down & ~theirs.down)).sum())
    if not gained and not lost:
        return " The same genes would have been significant."
    return (
        f" It would have called {counted(gained, 'other gene')} significant, and missed "
        f"{lost:,} of those found here."
    )
