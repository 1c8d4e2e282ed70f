"""What a finished run or comparison says on the terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from steadynorm.core.names import counted, listing
from steadynorm.methods.registry import DEFAULT_METHOD
from steadynorm.pipeline.run import Run
from steadynorm.result import Result

if TYPE_CHECKING:
    from steadynorm.comparison.outcomes import Comparison

_MOST_CONTRASTS = 12
_MOST_REASONS = 6


def run_facts(run: Run) -> Iterator[tuple[str, str]]:
    yield from study_facts(run.result)
    yield "Method", _method(run.result)
    if not run.result.design.contrasts:
        yield "Tests", "none, since no --group was given"
    else:
        yield from (("Changed", line) for line in _changes(run.result))
        yield from (("Anchor", line) for line in _anchors(run.result))
    yield from (
        ("Note", note) for note in run.notes if run.result.data.conversion.reason not in note
    )
    yield from (("Attention", v.message) for v in run.verdicts if v.status == "attention")
    yield "Written", f"{run.folder}: {', '.join(run.files)}"


def study_facts(result: Result) -> Iterator[tuple[str, str]]:
    study, design = result.study, result.design
    sources = listing((path.name for path in study.sources), 3)
    size = (
        f"{len(study.ids):,} rows x {len(study.samples):,} {result.words.array}s ({study.format})"
    )
    yield "Read", f"{size} from {sources}" if sources else size
    yield "Scale", f"{result.scale}, because {result.data.conversion.reason}"
    if design.groups is not None:
        counts = zip(design.levels, np.bincount(design.groups), strict=True)
        sizes = ", ".join(f"{level} ({count})" for level, count in counts)
        yield "Groups", f"{sizes}; the reference is {design.levels[design.reference]}"


def _method(result: Result) -> str:
    data = result.data
    return result.method_name + (f", with the {data.summary} summary" if data.summary else "")


def _anchors(result: Result) -> Iterator[str]:
    for record in result.records[:_MOST_CONTRASTS]:
        if sentence := record.describe(result.words):
            yield f"{record.contrast}: {sentence}"


def _changes(result: Result) -> Iterator[str]:
    design = result.design
    for contrast, changes in zip(
        design.contrasts[:_MOST_CONTRASTS], result.analysis.changes, strict=False
    ):
        if not changes.tested:
            yield f"{contrast.name}: fold changes only, since there are too few replicates to test"
            continue
        sides, up, down = design.sides(contrast), int(changes.up.sum()), int(changes.down.sum())
        where = f" in {sides[0]}" if sides else ""
        if contrast.name in design.covariates:
            where = f" with {contrast.name}"
        least = result.analysis.options.min_fold
        beyond = f" beyond {least:g}-fold" if least else ""
        yield (
            f"{contrast.name}: {counted(up + down, result.words.gene)}{beyond} at 5% FDR, "
            f"{up:,} higher and {down:,} lower{where}"
        )
    if (more := len(design.contrasts) - _MOST_CONTRASTS) > 0:
        yield f"and {more} more contrasts, in differential.tsv"


def comparison_facts(comparison: "Comparison") -> Iterator[tuple[str, str]]:
    yield from study_facts(comparison.unnormalized)
    scale_reason = comparison.unnormalized.data.conversion.reason
    yield from (("Note", note) for note in comparison.notes if scale_reason not in note)
    yield from (("Attention", c.message) for c in comparison.checks if c.status == "attention")
    yield "Methods", ", ".join(comparison.outcomes)
    for name, problems in comparison.problems.items():
        yield from (("Missing", f"{name}: {problem}") for problem in problems)
    errors = comparison.methods.drop_nulls("stress_error").sort("stress_error")
    if len(errors):
        scores = errors.select("method", "stress_error").iter_rows()
        listed = ", ".join(f"{name} {error:.3f}" for name, error in scores)
        yield "Stress", f"log2 error with lopsided changes injected: {listed}"
    if comparison.contrasts:
        depends = comparison.dependent_genes["depends"]
        both_ways = (depends == "direction").sum()
        yield "Genes", f"{len(depends):,} calls depend on the method, {both_ways:,} in direction"
        if comparison.safety:
            yield (
                "Genes",
                f"{comparison.usual} and {DEFAULT_METHOD} disagree on {comparison.disputed:,}",
            )
    yield "Verdict", f"{comparison.usual} normalization: {comparison.verdict}"
    yield from (("Verdict", reason) for reason in comparison.reasons[:_MOST_REASONS])
    yield "Verdict", comparison.advice
    yield from (("Anchor", caveat) for caveat in comparison.caveats)
