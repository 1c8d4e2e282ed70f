"""Normalize a matrix or a study."""

from dataclasses import replace
from typing import Any, get_args

from steadynorm.assays.assay import Assay, Request, RunMethod
from steadynorm.assays.registry import choose_assay, find_assay, scale_of
from steadynorm.assays.scale import on_one_scale
from steadynorm.core.errors import InputError
from steadynorm.core.fit import Fit, Task
from steadynorm.core.matrix import Matrix
from steadynorm.core.names import listing
from steadynorm.core.normalized import Normalized
from steadynorm.core.progress import stage
from steadynorm.core.study import Study
from steadynorm.core.types import Bools, Expectation, Ints
from steadynorm.design.labels import control_mask, with_genes
from steadynorm.design.replicates import evident_subjects
from steadynorm.design.terms import build_design, declared_independent
from steadynorm.engine.engine import Engine
from steadynorm.engine.executor import single_threaded_blas
from steadynorm.io.frames import as_study
from steadynorm.io.gene_ids import ids_for_symbols
from steadynorm.methods.registry import (
    DEFAULT_METHOD,
    find_method,
    keyword_options,
    refuse_unknown,
    typed_options,
)
from steadynorm.result import Result


def normalize(
    matrix: Any,
    *,
    groups: Any = None,
    pairs: Any = None,
    batches: Any = None,
    covariates: Any = None,
    reference: Any = None,
    contrasts: Any = None,
    method: str = DEFAULT_METHOD,
    scale: str = "auto",
    zeros: str = "auto",
    assay: str | None = None,
    columns: Any = None,
    controls: Any = None,
    genes: Any = None,
    expect: Expectation | None = None,
    summary: str | None = None,
    by_gene: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Result:
    """Put the samples of a study on one log2 scale.

    Args:
        matrix: Genes x samples, as a numpy array or a pandas or polars frame; an AnnData; or a
            study from `read`.
        groups: One label per sample, or the name of a column of the study's sheet. A mapping or
            a pandas Series is matched by name. Several columns, in a list, a mapping or a frame,
            are crossed.
        pairs: Pairs, or subjects within groups, given as `groups` is. False says that the samples
            are independent, whatever the sheet suggests.
        batches: Given as `groups` is. Several columns are all adjusted for.
        covariates: Names of the sheet's columns, or a mapping or frame of values.
        reference: The group that the others are compared with, or a level of each column of
            groups. It never changes a normalized value.
        contrasts: A sum of groups such as `"B - A"`; `"B:A"` or `("B", "A")` for the same; a
            numeric covariate's name; or a list of those.
        method: The normalization's name.
        scale: "auto", "log2", "log10", "ln", "linear", "counts" or "ct".
        zeros: "auto", "gaps" (a zero is a missing value) or "values" (it was measured).
        assay: What the table holds, such as "proteins" or "intensities". By default it is
            recognised.
        columns: A shell pattern, or several, for those of a frame's columns that are samples.
        controls: Rows known not to change: their ids or gene symbols, a mask (booleans, or 0
            and 1), or "flagged".
        genes: Each row's gene, where the rows are probes.
        expect: Which way most changes go in the first contrast, "up" or "down", where the data
            cannot say; or "balanced", to anchor on the bulk of the genes.
        summary: How probes are combined: "rma", "mas5" or "mbei".
        by_gene: Keep one row for each gene symbol, the brightest.
        threads: The default is all cores.
        memory: A limit, such as "2GB". Beyond it, samples stream from disk.
        scheduler: A Dask scheduler's address, or "local" to start one.
        **options: The method's own, such as `span=0.5`.

    Raises:
        InputError: The input cannot be normalized. It gives the cause and the remedy.
    """
    study, restore = as_study(matrix, columns, scale)
    study, chosen = with_genes(on_one_scale(study, scale), genes), find_method(method)
    if expect not in (None, *get_args(Expectation)):
        raise InputError(f"{expect!r} is not a direction to expect.", "Give up, down or balanced.")
    design = build_design(
        study,
        groups=groups,
        pairs=pairs,
        batches=batches,
        covariates=covariates,
        reference=reference,
        contrasts=contrasts,
    )
    mask, control_notes = control_mask(study, ids_for_symbols(study, controls))
    if mask is not None and not chosen.uses_controls:
        control_notes.append(f"The method {method!r} does not anchor on controls.")
    request = Request(
        study=study,
        design=design,
        engine=Engine(threads=threads, memory=memory, scheduler=scheduler),
        method=chosen,
        scale=scale_of(assay, scale),
        zeros=zeros,
        summary=summary,
        by_gene=by_gene,
        controls=mask,
        options=options,
    )
    assay_name = choose_assay(request, assay)
    kind = find_assay(assay_name)
    data = kind.normalize(request, _method_runner(method, request, kind, expect))
    if not declared_independent(study, pairs) and (
        found := evident_subjects(study, design, data.matrix)
    ):
        # The method, too, must not count replicates as independent.
        design, request = found, replace(request, design=found)
        data = kind.normalize(request, _method_runner(method, request, kind, expect))
    if mask is not None and chosen.uses_controls:
        control_notes += _unused_controls(study, mask, data)
    fit_notes = [note for step in data.stages for note in step.fit.notes]
    notes = [*study.notes, *data.notes, *design.notes, *control_notes, *fit_notes]
    choices = {"expect": expect, "scale": scale, "zeros": zeros, "assay": assay}
    given = {name: choice for name, choice in choices.items() if choice not in (None, "auto")}
    return Result(
        study=study,
        design=design,
        assay_name=assay_name,
        method_name=method,
        data=data,
        notes=list(dict.fromkeys(notes)),
        restore=restore,
        settings={**given, **options},
    )


def _unused_controls(study: Study, given: Bools, data: Normalized) -> list[str]:
    notes, last = [], data.stages[-1]
    # Where probes or transcripts were joined, the controls given and those kept are other rows.
    kept = given if data.rows is None or data.summary or data.frozen else given[data.rows]
    total = int(given.sum())
    if data.one_row_each and kept is not given:  # a gene's other rows are no loss
        symbols = study.annotation.get("symbol") or study.genes or study.ids
        total = len({symbols[row] or row for row in given.nonzero()[0].tolist()})
    if (lost := total - int(kept.sum())) > 0:
        notes.append(f"The filter of rows removed {lost:,} of the {total:,} controls.")
    rejected = last.fit.rejected_controls
    if rejected is not None and len(rejected) and last.starts is None:
        names = listing((data.ids[row] for row in rejected), 20)
        notes.append(f"These controls changed against the others, and were set aside: {names}.")
    return notes


def _method_runner(
    name: str, request: Request, assay: Assay, expect: Expectation | None
) -> RunMethod:
    """The method with its options, as an assay calls it."""
    method, own = request.method, keyword_options(request.method.fit)
    enough = method.alone == "always" or (method.alone == "raw" and assay.raw)
    if len(request.study.samples) == 1 and not enough:
        raise InputError(
            "There is only one sample, and so nothing to normalize it against.",
            "Give the whole study, or place it on a finished one with `steadynorm apply`.",
        )
    if method.needs_counts and not assay.counts:
        raise InputError(
            f"The method {name!r} is for read counts, and these values are not taken as counts.",
            "Give the raw counts (with --scale counts, if need be), or use --method median.",
        )
    refuse_unknown(request.options, [*own, *assay.options], name)
    options = typed_options(method.fit, own, request.options)

    def run_method(matrix: Matrix, *, starts: Ints | None = None, **rows: Any) -> Fit:
        task = Task(
            matrix=matrix,
            design=request.design,
            starts=starts,
            raw=assay.raw and starts is not None,
            expect=expect,
            bends=assay.bends,
            **rows,
        )
        # On a fit's small matrices BLAS's threads only spin: ten times slower on a busy machine.
        with (
            stage("Normalizing" if starts is None else "Normalizing probes"),
            single_threaded_blas(),
        ):
            return method.fit(task, **options)

    return run_method
