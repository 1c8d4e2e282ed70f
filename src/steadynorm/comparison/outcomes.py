"""What a comparison of methods found, and its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, Literal, get_args

import numpy as np
import polars as pl

from steadynorm.analysis.changes import Changes
from steadynorm.analysis.usual import Judgement, Safety
from steadynorm.comparison.scoring import StressScore, disagreements, overlap, share_larger
from steadynorm.core.names import counted
from steadynorm.core.types import Floats, Ints
from steadynorm.methods.registry import DEFAULT_METHOD, NO_METHOD
from steadynorm.report.checks import Verdict
from steadynorm.report.checks.signal import earlier_normalization
from steadynorm.result import Result

Criterion = Literal["variance", "fold_change_copies", "fold_change_replicates"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)

_ADVICE: Mapping[Judgement, str] = {
    "safe": "{usual} normalization and {ours} give nearly the same fold changes.",
    "undecided": "Trust only the genes on which the methods agree, or anchor with --controls.",
    "not safe": "Use {ours}, and confirm the overall direction with control genes if you can.",
}


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One method on one study. Anything per gene follows `Comparison.unnormalized.genes`."""

    profile: Floats  # bands of intensity x arrays: the mean normalized value
    grid: Floats
    densities: Floats  # grid x the arrays in `Comparison.shown`
    changes: Mapping[str, Changes]  # by contrast
    scores: Mapping[Criterion, Floats] = field(default_factory=dict)  # squared log2, per gene
    stress: StressScore | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison:
    """The answer of `compare`."""

    unnormalized: Result  # the study and its design, without normalization
    outcomes: Mapping[str, Outcome]  # of the methods that ran
    problems: Mapping[str, Sequence[str]]  # by method: why it, or one of its scores, is missing
    safety: Sequence[Safety]  # one per contrast; empty if either method failed
    caveats: Sequence[str]  # on each contrast whose anchor, which the verdict rests on, is rough
    checks: Sequence[Verdict]  # the quality checks, as a run would make them
    band_levels: Floats  # each band's mean log2 intensity
    shown: Ints  # the arrays whose densities are drawn
    notes: Sequence[str]

    @property
    def usual(self) -> str:
        """The method that the verdict is on."""
        return self.unnormalized.assay.usual_method

    @property
    def verdict(self) -> Judgement:
        """On the usual method: "safe", "not safe" or "undecided", by the worst contrast."""
        verdicts: list[Judgement] = [safety.verdict for safety in self.safety] or ["undecided"]
        return max(verdicts, key=get_args(Judgement).index)

    @property
    def reasons(self) -> list[str]:
        """The grounds for the verdict, as sentences: the worst contrast first."""
        order = get_args(Judgement).index
        ranked = sorted(self.safety, key=lambda each: (-order(each.verdict), -each.shift))
        return [safety.reason for safety in ranked] or [
            f"The verdict needs the method {name!r}. {' '.join(self.problems[name])}"
            for name in (DEFAULT_METHOD, self.usual)
            if name not in self.outcomes
        ]

    @property
    def advice(self) -> str:
        usual = self.unnormalized.assay.usual_name
        text = _ADVICE[self.verdict].format(usual=usual[0].upper() + usual[1:], ours=DEFAULT_METHOD)
        if self.verdict != "safe":
            return text
        if self.disputed:
            text += (
                f" They still disagree on {counted(self.disputed, 'call')}, since a slight shift "
                "decides those near the threshold; rely on the calls that both make."
            )
        return f"{text} {earlier_normalization(self.checks) or 'Either will do.'}"

    @property
    def contrasts(self) -> list[str]:
        return [contrast.name for contrast in self.unnormalized.design.contrasts]

    def scored(self, criterion: Criterion) -> dict[str, Floats]:
        found = self.outcomes.items()
        return {name: each.scores[criterion] for name, each in found if criterion in each.scores}

    def shares_larger(self, criterion: Criterion) -> Floats:
        """Methods x methods, as in `scored`: the share of genes that score worse in the row."""
        scores = self.scored(criterion).values()
        return np.array([[share_larger(first, second) for second in scores] for first in scores])

    def calls(self, contrast: str) -> Ints:
        """Genes x methods, as in `outcomes`."""
        return np.column_stack([each.changes[contrast].calls for each in self.outcomes.values()])

    def shared_calls(self, contrast: str) -> Ints:
        """Methods x methods: how many genes both call in the same direction."""
        return overlap(self.calls(contrast))

    @property
    def disputed(self) -> int:
        """The number of calls, over all contrasts, on which the usual method and ours disagree."""
        if not self.safety:
            return 0
        usual, ours = self.outcomes[self.usual].changes, self.outcomes[DEFAULT_METHOD].changes
        return sum(int((usual[name].calls != ours[name].calls).sum()) for name in ours)

    @cached_property
    def verdicts(self) -> pl.DataFrame:
        """One row per contrast, as in verdict.tsv."""
        texts, numbers = ("contrast", "verdict"), ("shift", "shift_se", "false_share")
        rows = [
            [*(getattr(each, name) for name in texts + numbers), each.reason]
            for each in self.safety
        ]
        rows = rows or [[None, self.verdict, None, None, None, " ".join(self.reasons)]]
        return _table(rows, texts, numbers, ("reason",))

    @cached_property
    def methods(self) -> pl.DataFrame:
        """One row per method: the median gene's score under each criterion, as a root, in log2."""
        rows = []
        for name in dict.fromkeys([*self.outcomes, *self.problems]):
            outcome = self.outcomes.get(name)
            scores, stress = (outcome.scores, outcome.stress) if outcome else ({}, None)
            rows.append(
                [name, *(_typical(scores[key]) if key in scores else None for key in CRITERIA)]
                + ([stress.error, stress.false_share, stress.found_share] if stress else [None] * 3)
                + [" ".join(self.problems.get(name, ())) or None]
            )
        numbers = ("replicate_sd", "error_in_copies", "error_in_replicates")
        numbers_of_stress = ("stress_error", "stress_false_share", "stress_found_share")
        return _table(rows, ("method",), numbers + numbers_of_stress, ("problem",))

    @cached_property
    def pairwise(self) -> pl.DataFrame:
        """For each criterion and pair of methods, the share of genes that score worse."""
        rows = [
            (criterion, first, second, share)
            for criterion in CRITERIA
            for (first, second), share in zip(
                product(self.scored(criterion), repeat=2),
                self.shares_larger(criterion).ravel(),
                strict=True,
            )
            if first != second
        ]
        return _table(rows, ("criterion", "first", "second"), ("share_larger_in_first",))

    @cached_property
    def overlap(self) -> pl.DataFrame:
        """For each contrast and pair of methods, the calls that they share."""
        rows = []
        for contrast in self.contrasts:
            both = self.shared_calls(contrast)
            for (i, first), (j, second) in product(enumerate(self.outcomes), repeat=2):
                if i != j:
                    alone = both[i, i] - both[i, j], both[j, j] - both[i, j]
                    rows.append((contrast, first, second, both[i, j], *alone))
        table = _table(rows, ("contrast", "first", "second"), ("both", "first_only", "second_only"))
        return table.cast({pl.Float64: pl.Int64})

    @cached_property
    def dependent_genes(self) -> pl.DataFrame:
        """Genes on whose call the methods disagree, the widest disagreements first.

        The unnormalized values take no part, since they would differ on nearly every gene.
        """
        if not self.contrasts:
            return _table([], ("id", "contrast", "depends"), ())
        return pl.concat([self._dependent_genes(name) for name in self.contrasts])

    def _dependent_genes(self, contrast: str) -> pl.DataFrame:
        changes = {
            name: each.changes[contrast]
            for name, each in self.outcomes.items()
            if name != NO_METHOD
        }
        differs, reverses = disagreements(np.column_stack([c.calls for c in changes.values()]))
        folds = np.array([each.log2_fold_change for each in changes.values()])
        spread = np.fmax.reduce(folds) - np.fmin.reduce(folds)
        rows = np.lexsort((-spread, ~reverses, ~differs))[: differs.sum()]
        words, genes = np.array(["down", "unchanged", "up"]), self.unnormalized.genes
        return pl.DataFrame(
            {
                "id": genes["id"].gather(rows),
                "contrast": np.full(len(rows), contrast),
                "depends": np.where(reverses[rows], "direction", "call"),
                **({"symbol": genes["symbol"].gather(rows)} if "symbol" in genes.columns else {}),
                **{f"{name}_call": words[c.calls[rows] + 1] for name, c in changes.items()},
                **{
                    f"{name}_log2_fold_change": c.log2_fold_change[rows]
                    for name, c in changes.items()
                },
            },
            nan_to_null=True,
        )

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.outcomes)} methods: {self.usual} is {self.verdict}>"


def _typical(squares: Floats) -> float:
    known = squares[np.isfinite(squares)]
    return float(np.sqrt(np.median(known))) if len(known) else np.nan


def _table(
    rows: Sequence[Sequence[Any]],
    texts: Sequence[str],
    numbers: Sequence[str],
    remarks: Sequence[str] = (),
) -> pl.DataFrame:
    schema: dict[str, Any] = dict.fromkeys(texts, pl.String)
    schema |= dict.fromkeys(numbers, pl.Float64) | dict.fromkeys(remarks, pl.String)
    return pl.DataFrame(rows, schema, orient="row").fill_nan(None)
