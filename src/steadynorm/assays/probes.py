"""From probes to genes: normalize the probes, summarize them, normalize the genes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from steadynorm.assays.affymetrix.mas5 import carry_mismatches
from steadynorm.assays.affymetrix.probe_sets import ProbeSets
from steadynorm.assays.affymetrix.summaries import Summary, find_summary
from steadynorm.assays.assay import Placer, Recipe, Request, RunMethod
from steadynorm.assays.intensities import Intensities
from steadynorm.assays.one_row import Chosen, are_probe_sets, symbols_of
from steadynorm.assays.placing import place_table
from steadynorm.core.design import codes_of
from steadynorm.core.errors import InputError
from steadynorm.core.fit import Method
from steadynorm.core.matrix import Matrix
from steadynorm.core.names import listing
from steadynorm.core.normalized import Conversion, Normalized, Stage
from steadynorm.core.progress import stage
from steadynorm.core.study import Columns, Study
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.engine.engine import Engine
from steadynorm.io.gene_ids import SEVERAL


class Probes(Intensities):
    """A table whose rows, in any order, each belong to one of `study.genes`."""

    def recognises(self, request: Request) -> bool:
        return request.study.genes is not None

    def normalize(self, request: Request, run_method: RunMethod) -> Normalized:
        table, summary = self.prepare(request), find_summary(request.summary)
        genes = request.study.genes or ()
        if request.by_gene and request.summary is not None:
            raise InputError("--by-gene keeps one row, and --summary joins all.", "Give only one.")
        if request.by_gene:
            return self.normalize_rows(request, table, run_method, symbols_of(request.study))
        if request.summary is None and are_probe_sets(request.study, table.matrix):
            why = "The rows look like probe sets, some of them dead; --summary rma would join them."
            table = replace(table, notes=[*table.notes, why])
            return self.normalize_rows(request, table, run_method, genes)
        if summary.uses_mismatches:
            raise InputError(
                f"The summary {summary.name!r} needs the mismatch probes of raw chips.",
                "Give the CEL files, or use --summary rma.",
            )
        codes = codes_of(genes)
        order = np.argsort(codes, kind="stable")
        data = normalize_probes(
            table.matrix if (np.diff(codes) >= 0).all() else table.matrix.take_rows(order),
            ids=list(dict.fromkeys(genes)),
            starts=np.concatenate([[0], np.bincount(codes).cumsum()]),
            conversion=table.conversion,
            method=request.method,
            run_method=run_method,
            controls=None if request.controls is None else request.controls[order],
            summary=summary,
        )
        frozen = {**data.frozen, "order": order.astype(np.int32)}
        notes = list(table.notes)
        if shared := [gene for gene in data.ids if SEVERAL in gene]:
            notes.append(f"Probes of several genes have rows of their own: {listing(shared, 3)}.")
        return replace(data, frozen=frozen, notes=notes)

    def place(
        self, recipe: Recipe, placers: Sequence[Placer], study: Study, scale: str, engine: Engine
    ) -> tuple[Matrix, bool, list[str]]:
        frozen: Mapping[str, Any] = recipe.arrays.get("summary", {})
        if not frozen:
            return super().place(recipe, placers, study, scale, engine)
        place, order = probe_placer(frozen, placers), frozen["order"]
        genes = len(frozen["starts"]) - 1
        return place_table(recipe, lambda rows: place(rows[order]), study, scale, engine, genes)

    def annotation(self, study: Study, data: Normalized) -> Columns:
        if data.one_row_each:
            return super().annotation(study, data)
        return shared_annotation(study, data.ids)


def shared_annotation(study: Study, ids: Sequence[str]) -> Columns:
    """For the genes `ids`. What differs between a gene's rows says nothing about the gene."""
    genes, shared = study.genes or (), {}
    for name, cells in study.annotation.items():
        cell_of = dict(zip(genes, cells, strict=True))
        if [cell_of[gene] for gene in genes] == list(cells):
            shared[name] = [cell_of[gene] for gene in ids]
    return shared


def normalize_probes(
    probes: Matrix,
    mismatches: Matrix | None = None,
    *,
    ids: Sequence[str],
    starts: Ints,
    conversion: Conversion,
    method: Method,
    run_method: RunMethod,
    controls: Bools | None,
    summary: Summary,
    choose: Callable[[Matrix], Chosen] | None = None,
) -> Normalized:
    """The flow that tables and chips share. Rows are log2 probes in the order of their genes.

    `choose` picks some of the summarized rows, and names them.
    """
    sets, stages, after = ProbeSets(starts), [], probes
    gene_controls = None if controls is None else sets.means(controls.astype(float)) > 0
    if method.level != "genes":
        fit = run_method(probes, starts=starts, controls=controls)
        stages.append(Stage(before=probes, fit=fit, starts=starts, controls=controls))
        after = fit.normalized

    with stage("Summarizing probes"):
        effects = _probe_effects(after, starts, summary)
        others = () if mismatches is None else (probes, mismatches)
        summarize = partial(_summarize, summary, sets, effects)
        genes = before = after.transform_arrays(_by_column(summarize), *others, rows=len(ids))
        if after is not probes:
            # A second summary would cost as much as the first. Each gene with the mean correction
            # of its probes undone stands in for it, and is the same where a method only shifts.
            undo = _by_column(lambda gene, old, new: gene + sets.means(old - new))
            before = genes.transform_arrays(undo, probes, after)

    chosen = None if choose is None else choose(genes)
    if chosen is not None:
        ids = chosen.names
        genes, before = genes.take_rows(chosen.rows), before.take_rows(chosen.rows)
        gene_controls = None if gene_controls is None else gene_controls[chosen.rows]

    if method.level == "probes":
        steady = _steady_genes(fit.steady, sets)
        if chosen is not None:
            steady = None if steady is None else steady[chosen.rows]
            facts = {name: column[chosen.rows] for name, column in fit.gene_facts.items()}
            stages[0] = replace(stages[0], fit=replace(fit, gene_facts=facts))
    else:
        fit = run_method(genes, controls=gene_controls)
        stages.append(Stage(before=genes, fit=fit, controls=gene_controls))
        genes, steady = fit.normalized, fit.steady

    return Normalized(
        ids=ids,
        matrix=genes,
        before=before,
        stages=stages,
        steady=steady,
        conversion=conversion,
        rows=chosen.rows if chosen else None,
        one_row_each=chosen is not None,
        notes=[chosen.note] if chosen else [],
        controls=gene_controls,
        summary=summary.name,
        frozen={
            "summary": np.array(summary.name),
            "level": np.array(method.level),
            "starts": starts.astype(np.int32),
            "effects": effects,
            **({"kept": chosen.rows.astype(np.int32)} if chosen else {}),
        },
    )


def probe_placer(frozen: Mapping[str, Any], placers: Sequence[Placer]) -> Placer:
    """`normalize_probes` for one new array: takes its probes, and its mismatches if needed."""
    summary, level = find_summary(str(frozen["summary"])), str(frozen["level"])
    summarize = partial(_summarize, summary, ProbeSets(frozen["starts"]), frozen["effects"])

    def place(probes: Floats, mismatches: Floats | None = None) -> Floats:
        after = probes if level == "genes" else placers[0](probes)
        genes = summarize(after, probes, mismatches)[frozen.get("kept", slice(None))]
        return genes if level == "probes" else placers[-1](genes)

    return place


def _probe_effects(probes: Matrix, starts: Ints, summary: Summary) -> Floats:
    """What the summary learns from all arrays together, as its kinds of effect x probes."""
    if (learn := summary.probe_effects) is None:
        return np.empty((0, probes.shape[0]))

    def learn_block(span: slice, values: Floats) -> Floats:
        first, last = np.searchsorted(starts, (span.start, span.stop))
        return ProbeSets(starts[first : last + 1] - span.start).per_probe(learn, values)

    return probes.per_gene(learn_block, starts=starts).reshape(probes.shape[0], -1).T.copy()


def _summarize(
    summary: Summary,
    sets: ProbeSets,
    effects: Floats,
    after: Floats,
    before: Floats | None = None,
    mismatches: Floats | None = None,
) -> Floats:
    if before is None or mismatches is None:
        return sets.per_set(summary.signals, after, *effects)
    return sets.per_set(summary.signals, after, carry_mismatches(mismatches, before, after))


def _by_column(work: Callable[..., Floats]) -> Callable[..., Floats]:
    def each_column(_: slice, *parts: Floats) -> Floats:
        return np.array(list(map(work, *(part.T for part in parts)))).T

    return each_column


def _steady_genes(steady: Floats | None, sets: ProbeSets) -> Floats | None:
    """The probes' mean. Where a method selects probes: whether a gene gave its share of them."""
    if steady is None:
        return None
    shares = sets.means(steady)
    if np.isin(steady, (0, 1)).all():
        return np.where((shares > 0) & (shares >= steady.mean()), 1.0, 0.0)
    return shares


ASSAY = Probes()
