"""The findings that open the report, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steadynorm.analysis.tests import Changes
from steadynorm.analysis.usual import Safety, lean
from steadynorm.core.names import counted, listed, percent, signed
from steadynorm.report.checks import Verdict
from steadynorm.report.sampling import steady_genes
from steadynorm.result import Result

MOST_CONTRASTS = 6
_FEW_CHANGED, _BALANCED, _LOPSIDED = 0.01, 0.6, 0.7
_SMALL_P = 0.01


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
        _changed_genes(result, changes),
        _with_usual(result, changes),
        _significant(result, changes),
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


def _changed_genes(result: Result, changes: Sequence[Changes]) -> Finding:
    words, evidence = result.words, result.data.stages[-1].fit.evidence
    heading, genes = words("How many genes changed"), len(result.data.ids)
    shares, doubts = _changed_shares(result, changes), []
    if result.data.controls is None or not result.method.uses_controls:
        doubts = list(evidence.doubts(result.design, words))[: MOST_CONTRASTS + 1]
    if not shares:
        steady = steady_genes(result)
        text = "That cannot be estimated without groups that have replicates."
        if steady is None or doubts:
            return Finding(heading, [text, *doubts])
        text += words(f" The arrays were anchored on {counted(int(steady.sum()), 'gene')}.")
        return Finding(
            heading, [text], Tile(percent(steady.mean()), words("of genes anchor the arrays"))
        )

    labelled = bool(result.design.contrasts)
    paragraphs = [
        about(result, name, words(_describe_change(*split, genes, True)))
        if labelled
        else f"Along a pattern found in the data ({name}), "
        + words(_describe_change(*split, genes, False))
        for name, split in list(shares.items())[:MOST_CONTRASTS]
    ]
    name, (up, down) = next(iter(shares.items()))
    for contrast in changes:
        if contrast.name == name and contrast.tested:
            paragraphs[0] += words(_reconcile(up + down, float((contrast.calls != 0).mean())))
    paragraphs += doubts
    figure = "< 1%" if up + down < _FEW_CHANGED else f"≈ {percent(up + down)}"
    if not labelled:
        return Finding(heading, paragraphs, Tile(figure, words("of genes follow a hidden pattern")))
    label = words("of genes changed") + f" in {name}" * (len(shares) > 1)
    if up + down >= _FEW_CHANGED:
        label += f", {_lean(up, down)} of them {'up' if up > down else 'down'}"
    return Finding(heading, paragraphs, Tile(figure, label, (up, down)))


def _lean(up: float, down: float) -> str:
    share = max(up, down) / (up + down)
    return "nearly all" if share > 0.985 else f"{share:.0%}"


def _describe_change(up: float, down: float, genes: int, directed: bool) -> str:
    total = up + down
    if total < _FEW_CHANGED:
        return "fewer than 1% of the genes changed."
    count, lean = int(float(f"{total * genes:.2g}")), round(max(up, down) / total, 2)
    way = ("up" if up > down else "down") if directed else "one way"
    balance = "lopsided" if lean >= _LOPSIDED else "somewhat lopsided"
    return (
        f"roughly {counted(count, 'gene')} ({percent(total)}) changed. "
        f"The change is {balance if lean > _BALANCED else 'fairly balanced'}: "
        f"{_lean(up, down)} of them went {way}."
    )


def _reconcile(changed: float, significant: float) -> str:
    """Why the estimate is not the count of significant genes, where they are far apart."""
    if significant > max(1.3 * changed, _FEW_CHANGED):
        return " More are significant, as the tests also find changes too slight to count here."
    if changed > max(2 * significant, _FEW_CHANGED):
        return " Fewer are significant, as it takes more arrays to say which genes they are."
    return ""


def _changed_shares(result: Result, changes: Sequence[Changes]) -> dict[str, tuple[float, float]]:
    """Shares of genes up and down: the method's own estimate, or else one from the p-values."""
    fitted = dict(result.data.stages[-1].fit.evidence.changed_shares())
    if not result.design.contrasts:
        return fitted
    return {
        contrast.name: fitted.get(contrast.name) or _shares_from_p_values(contrast)
        for contrast in changes
        if contrast.name in fitted or contrast.tested
    }


def _shares_from_p_values(changes: Changes) -> tuple[float, float]:
    """Storey's share of changed genes, split as the surplus of small p-values is.

    The signs of all genes would not do: the slightest bias in the unchanged ones outweighs them.
    """
    unchanged = min(2 * int((changes.p_value > 0.5).sum()), changes.tested)
    total = max(changes.tested - unchanged, int((changes.up | changes.down).sum()))
    signs = np.sign(changes.log2_fold_change[changes.p_value < _SMALL_P])
    up, down = (max(int((signs == sign).sum()) - unchanged * _SMALL_P / 2, 0) for sign in (1, -1))
    each = total / changes.tested / (up + down) if up + down else 0
    return up * each, down * each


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
