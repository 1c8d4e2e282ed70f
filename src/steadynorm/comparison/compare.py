"""Run several methods on one study, and judge them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from steadynorm.analysis.changes import Changes
from steadynorm.analysis.tests import split_off_tests
from steadynorm.analysis.usual import (
    Safety,
    anchor_error,
    band_means,
    intensity_bands,
    judge_contrasts,
)
from steadynorm.comparison.experiments import Experiments, Runner
from steadynorm.comparison.outcomes import Comparison, Criterion, Outcome
from steadynorm.comparison.scoring import most_affected_split, replicate_variance
from steadynorm.core.errors import InputError
from steadynorm.core.progress import stage
from steadynorm.core.study import Study
from steadynorm.core.types import Floats
from steadynorm.engine.engine import Engine
from steadynorm.methods.registry import (
    DEFAULT_METHOD,
    MODULES,
    NO_METHOD,
    SECOND_OPINION,
    find_method,
)
from steadynorm.normalization import normalize
from steadynorm.report.checks import Verdict
from steadynorm.report.quality import check_quality
from steadynorm.result import Result
from steadynorm.stats.descriptive import density, density_grid, evenly

_MOST_DENSITIES = 60
# Keywords of `normalize`: those that an experiment replaces, and those that the first run settles.
_DESIGN = ("groups", "pairs", "batches", "covariates", "reference", "contrasts", "expect")
_SETTLED = ("scale", "zeros", "genes", "columns")


def compare(
    matrix: Any,
    *,
    methods: str | Sequence[str] | None = None,
    seed: int = 0,
    **choices: Any,
) -> Comparison:
    """Put methods side by side on one study, and say whether its usual method is safe for it.

    A method that fails is listed in the answer's `problems`, and the others go on.

    Args:
        matrix: As for `normalize`.
        methods: Their names. The default is every quick method that applies. The verdict needs
            the default method and the usual one, so those always run, beside no normalization.
        seed: Picks the samples and genes that get injected changes. The verdict does not use it.
        **choices: The keywords of `normalize` and `differential`.

    Raises:
        InputError: No method could take the input.
    """
    asked = named_methods(methods)
    tests = split_off_tests(choices)
    if seed < 0:
        raise InputError(f"The seed is {seed}.", "Give a value of at least 0.")
    # Masks are in the files, and not in the cells that are held.
    if isinstance(matrix, Study) and not choices.get("masks"):
        engine = Engine(threads=choices.get("threads"), memory=choices.get("memory"))
        with stage("Reading"):
            matrix = matrix.held(engine.build)
    source = normalize(matrix, method=NO_METHOD, **choices).with_tests(**tests)
    design = {name: choices[name] for name in _DESIGN if name in choices}
    options = {name: each for name, each in choices.items() if name not in (*_DESIGN, *_SETTLED)}
    bench = _Bench(Runner(source, options), design, seed)
    for name in choose_methods(asked, source):
        with stage(f"Comparing {name}"), bench.attempt(name):
            bench.examine(name)
    if list(bench.outcomes) == [NO_METHOD]:
        raise InputError("No method could be run.", bench.problems[source.assay.usual_method][0])
    return bench.findings()


class _Bench:
    """Keeps a small summary of each method in turn, and lets go of its matrices."""

    def __init__(self, runner: Runner, design: Mapping[str, Any], seed: int) -> None:
        self.runner, self.source, self.design = runner, runner.source, design
        self.level = self.source.analysis.levels
        self.bands = intensity_bands(self.level)
        self.shown = evenly(len(self.source.design.samples), _MOST_DENSITIES)
        self.experiments = Experiments(runner, self.level, seed)
        self.outcomes: dict[str, Outcome] = {}
        self.judged: dict[str, list[Changes]] = {}
        self.problems: dict[str, list[str]] = defaultdict(list)
        self.anchor_variance: Callable[[Floats], Floats] | None = None
        self.caveats: list[str] = []
        self.run_notes: Sequence[str] = ()
        self.checks: Sequence[Verdict] = ()

    @contextmanager
    def attempt(self, name: str, failure: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            whole = f"{error.cause} {error.remedy}"  # without the file, whose folders are private
            # The remedy is for the user's own run, and not for an experiment of ours.
            self.problems[name].append(failure.format(error.cause) if failure else whole)

    def examine(self, name: str) -> None:
        result = self.source
        if name != NO_METHOD:
            result = self.runner.normalize(self.source.study, name, **self.design)
        if name == DEFAULT_METHOD:
            self.anchor_variance = result.data.stages[-1].fit.anchor_variance
            self.caveats = [
                f"{record.contrast}: {record.describe(result.words)}"
                for record in result.records
                if record.anchor == "rough"
            ]
            self.run_notes = [*result.notes, *(result.analysis.notes if result.records else ())]
        if name == DEFAULT_METHOD or (name == self.source.assay.usual_method and not self.checks):
            self.checks = check_quality(result)
        outcome = self._observe(result)
        if name in (DEFAULT_METHOD, self.source.assay.usual_method, SECOND_OPINION):
            line_up = partial(self.runner.lined_up, result)
            plain = result.analysis.against_zero.changes
            self.judged[name] = [each.mapped(line_up) for each in plain]

        scores: dict[Criterion, Floats] = {}
        stress = None
        arrays, columns = self.source.design.matrix.shape
        if arrays > columns:
            with self.attempt(name, "Variance is scored without labels, and it needs them."):
                scores["variance"] = self._variance(result)
        with self.attempt(name, "It failed on the changed copies. {}"):
            scores["fold_change_copies"] = self.experiments.error_in_copies(name)
        if len(self.experiments.replicates):
            with self.attempt(name, "It failed on the changed replicates. {}"):
                scores["fold_change_replicates"] = self.experiments.error_in_replicates(name)
            with self.attempt(name, "It failed in the stress test. {}"):
                stress = self.experiments.stress(name)
        self.outcomes[name] = replace(outcome, scores=scores, stress=stress)

    def _observe(self, result: Result) -> Outcome:
        matrix, bands = result.data.matrix, self.bands
        drawn = [matrix.column(array) for array in self.shown]
        grid = density_grid(np.concatenate(drawn))
        return Outcome(
            profile=matrix.per_array(lambda _, values: band_means(values, bands)),
            grid=grid,
            densities=np.column_stack([density(values, grid) for values in drawn]),
            changes=self.runner.changes(result),
        )

    def _variance(self, result: Result) -> Floats:
        """A method that knows the groups minimizes this score directly, so it is run blind."""
        design = self.source.design.matrix
        if result.method.uses_labels and design.shape[1] > 1:
            result = self.runner.normalize(self.source.study, result.method_name)
        variance = result.data.matrix.per_gene(lambda _, values: replicate_variance(values, design))
        return self.runner.lined_up(result, variance)

    def findings(self) -> Comparison:
        return Comparison(
            unnormalized=self.source,
            outcomes=self.outcomes,
            problems=dict(self.problems),
            safety=self._judge(),
            caveats=self.caveats,
            checks=self.checks,
            band_levels=band_means(self.level, self.bands),
            shown=self.shown,
            notes=list(self._notes()),
        )

    def _judge(self) -> list[Safety]:
        design, method = self.source.design, self.source.assay.usual_method
        ours, usual, second = map(self.outcomes.get, (DEFAULT_METHOD, method, SECOND_OPINION))
        if ours is None or usual is None:
            return []
        if design.contrasts:
            third = self.judged.get(SECOND_OPINION, [])
            return judge_contrasts(
                self.judged[DEFAULT_METHOD],
                self.judged[method],
                method,
                design,
                self.bands,
                self.anchor_variance,
                third,
            )
        weights = most_affected_split(usual.profile - ours.profile)
        unlabelled = Safety(
            contrast="the most affected split of the samples",
            method=method,
            shifts=(usual.profile - ours.profile) @ weights,
            shift_se=anchor_error(self.anchor_variance, weights),
            false_share=np.nan,
            second_opinion=(usual.profile - second.profile) @ weights if second else None,
        )
        return [unlabelled]

    def _notes(self) -> Iterator[str]:
        notes = dict.fromkeys([*self.source.notes, *self.run_notes])
        yield from (note for note in notes if repr(NO_METHOD) not in note)
        if not len(self.experiments.replicates):
            yield "No two samples are replicates, so changes were injected into copies only."
        elif self.source.design.groups is None:
            yield "Without groups, all samples were treated as replicates of each other."


def named_methods(methods: str | Sequence[str] | None) -> list[str]:
    """The names in a list, any of whose entries may hold several between commas."""
    text = methods if isinstance(methods, str) else ",".join(methods or ())
    names = text.replace(",", " ").split()
    for name in names:
        find_method(name)
    return names


def choose_methods(asked: Sequence[str], source: Result) -> list[str]:
    """In the registry's order, so that tables look alike however the methods were named."""
    facts = source.design, source.data.controls is not None, source.data.summary
    chosen = asked or [
        name
        for name in MODULES
        if (method := find_method(name)).suits(*facts)
        and method.quick
        and (source.assay.counts or not method.needs_counts)
    ]
    always = DEFAULT_METHOD, source.assay.usual_method, NO_METHOD
    return [name for name in MODULES if name in chosen or name in always]
