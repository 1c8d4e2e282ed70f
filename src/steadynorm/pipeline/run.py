"""The whole job, from files to a folder of results."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import polars as pl

from steadynorm.analysis.means import without_batches
from steadynorm.analysis.tests import split_off_tests
from steadynorm.core.errors import InputError
from steadynorm.core.progress import stage
from steadynorm.io.gene_lists import GeneSet
from steadynorm.io.matrix_formats import check_format, write_matrix
from steadynorm.io.reading import AnyPath, as_paths, read
from steadynorm.io.tsv_writer import (
    letters,
    significant_digits,
    write_matrix_table,
    write_parts,
    write_table,
)
from steadynorm.methods.registry import DEFAULT_METHOD, find_method
from steadynorm.normalization import normalize
from steadynorm.pipeline.job import Job, read_controls, split_off_reading, start_job
from steadynorm.pipeline.record import defaults_of
from steadynorm.report.checks import Verdict
from steadynorm.report.quality import check_quality
from steadynorm.result import Result, contrast_tables, differential


@dataclass(frozen=True, repr=False)
class Run:
    """The answer of `run`.

    Attributes:
        result: As from `normalize`. It remembers the options of the tests.
        verdicts: One from each quality check.
        folder: Where the results are.
        files: Their names.
    """

    result: Result
    verdicts: Sequence[Verdict]
    notes: Sequence[str]
    folder: Path
    files: Sequence[str]

    @cached_property
    def differential(self) -> pl.DataFrame | None:
        """As from `differential`; None without groups."""
        return differential(self.result) if self.result.design.contrasts else None


def run(
    inputs: AnyPath | Sequence[AnyPath],
    output: AnyPath,
    *,
    controls: Any = None,
    gene_sets: AnyPath | Sequence[AnyPath] | None = None,
    formats: str | Sequence[str] = (),
    report: bool = True,
    report_values: bool = True,
    force: bool = False,
    command: str | None = None,
    method_options: Mapping[str, Any] | None = None,
    **choices: Any,
) -> Run:
    """Read, normalize, test and write, as `steadynorm run` does.

    Args:
        inputs: Files, folders or archives, as for `read`.
        output: The folder for the results.
        controls: As for `normalize`, or a file of ids.
        gene_sets: GMT files.
        formats: Further formats of the matrix: "parquet", "gct" or "h5ad".
        report: Whether to write report.html.
        report_values: Whether that page holds every gene's value in every sample.
        force: Replace an earlier result in `output`.
        command: The command line, for the record.
        method_options: The method's own options, by name.
        **choices: The keywords of `read`, `normalize` and `differential`, such as samples,
            groups and test.
    """
    formats, own = [formats] if isinstance(formats, str) else formats, method_options or {}
    asked = {**choices, **own, "controls": controls, "gene_sets": gene_sets, "formats": formats}
    reading = split_off_reading(choices)
    tests = split_off_tests(choices)
    set_files = as_paths(gene_sets) if gene_sets else []
    _check_early(formats, set_files, own, choices)
    ids, sets = read_controls(controls), None
    if set_files:  # scipy.sparse is loaded only for them
        from steadynorm.analysis.set_members import read_sets

        sets = read_sets(set_files)
    paths = as_paths(inputs)
    with start_job(
        output, force, command, [*paths, *reading.values(), *set_files, controls]
    ) as job:
        job.record["options"] = {
            **defaults_of(read, normalize),
            **asked,
            "report": report,
            "report_values": report_values,
        }
        study = job.read(paths, memory=choices.get("memory"), **reading)
        if report:
            import_module("scipy.special")  # not beside them: they share modules of numpy
            job.meanwhile(_load_drawing_libraries)
        result = normalize(study, controls=ids, **choices, **own).with_tests(**tests)
        finished = write_results(job, result, sets, formats, report, report_values)
    return replace(finished, folder=Path(output), files=job.files)


def write_results(
    job: Job,
    result: Result,
    sets: Sequence[GeneSet] | None = None,
    formats: Sequence[str] = (),
    report: bool = True,
    report_values: bool = True,
) -> Run:
    """Test and check a normalized study, and write its files."""
    folder, notes = job.folder, list(result.notes)
    changes = enrichment = ranked = None
    if result.design.contrasts:
        changes = result.analysis.changes
        notes += result.analysis.notes
        by_contrast = zip(contrast_tables(result), changes, strict=True)
        parts = (table[each.ranking] for table, each in by_contrast)
        job.meanwhile(write_parts, folder / "differential.tsv", parts)
        write_table(folder / "contrasts.tsv", result.contrasts)
        if sets is not None:
            from steadynorm.analysis.gene_sets import enrich, rank_sets
            from steadynorm.analysis.set_members import match_sets

            with stage("Testing gene sets"):
                members = match_sets(sets, result.data.ids, result.annotation)
                enrichment = enrich(result.analysis.changes, members)
                ranked = rank_sets(result.analysis, members)
            job.meanwhile(write_table, folder / "enrichment.tsv", enrichment)
            job.meanwhile(write_table, folder / "gene_sets.tsv", ranked)
    with stage("Checking quality"):
        verdicts = check_quality(result)
    job.meanwhile(write_table, folder / "genes.tsv", result.genes)
    tables = job.meanwhile(write_table, folder / "arrays.tsv", result.arrays)
    if result.can_freeze:
        result.model.save(folder / "model.npz")
    else:
        notes.append(f"{result.method_name!r} cannot place new samples, so there is no model.npz.")
    _write_matrices(folder, result, formats)
    if report:
        tables.result()  # and so the libraries too: two importing threads can see one half made
        with stage("Drawing the report"):
            from steadynorm.report.page import render_report

            page = render_report(
                result,
                changes,
                verdicts,
                enrichment=enrichment,
                ranked=ranked,
                command=job.command,
                values=report_values,
            )
        (folder / "report.html").write_text(page, "utf-8")
    tests = {**vars(result.analysis.options), "trend": result.analysis.trend}
    job.record |= {
        "options": {**job.record.get("options", {}), **tests},
        "notes": notes,
        **_describe(result),
        "quality": [asdict(verdict) for verdict in verdicts],
    }
    return Run(result, verdicts, notes, folder, ())


def _check_early(
    formats: Sequence[str],
    gene_sets: Sequence[Path],
    method_options: Mapping[str, Any],
    choices: Mapping[str, Any],
) -> None:
    """Refuse wrong options before the long work."""
    find_method(choices.get("method", DEFAULT_METHOD))
    for name in formats:
        check_format(name)
    if shared := sorted(set(method_options) & set(inspect.signature(normalize).parameters)):
        raise InputError(
            f"{shared[0]!r} is not one of the method's own options.", "Give it without --option."
        )
    if gene_sets and choices.get("groups") is None and not choices.get("contrasts"):
        raise InputError("Gene sets are tested on changed genes.", "Add --group.", gene_sets[0])


def _load_drawing_libraries() -> None:
    """None of our own modules, which the main thread may be importing at the same time."""
    for name in ("matplotlib.figure", "matplotlib.backends.backend_svg", "jinja2"):
        import_module(name)


def _write_matrices(folder: Path, result: Result, formats: Sequence[str]) -> None:
    data, samples = result.data, result.design.samples
    with stage("Writing the matrix"):
        write_matrix_table(folder / "normalized.tsv", data.ids, samples, data.matrix)
        if (adjusted := without_batches(data.matrix, result.design)) is not None:
            write_matrix_table(folder / "adjusted.tsv", data.ids, samples, adjusted)
        for name in dict.fromkeys(formats):
            about = {"sheet": result.study.sheet, "annotation": result.annotation}
            write_matrix(folder, name, data.ids, samples, data.matrix, **about)
        for stem, matrix in data.tables.items():
            codes = result.assay.letters.get(stem)
            cells = partial(letters, codes) if codes else significant_digits
            write_matrix_table(folder / f"{stem}.tsv", data.ids, samples, matrix, cells)


def _describe(result: Result) -> dict[str, Any]:
    design, data = result.design, result.data
    return {
        "format": result.study.format,
        "genes": len(data.ids),
        "arrays": len(design.samples),
        "scale": result.scale,
        "conversion": vars(data.conversion),
        "assay": result.assay_name,
        "method": result.method_name,
        "summary": data.summary,
        "design": {
            "columns": design.columns,
            "terms": [{"role": term.role, "name": term.name} for term in design.terms],
            "correlation": result.analysis.correlation,
            "groups": design.levels,
            "reference": design.levels[design.reference] if design.levels else None,
            "contrasts": [contrast.name for contrast in design.contrasts],
            "residual_df": design.matrix.shape[0] - design.matrix.shape[1],
        },
        "parameters": result.parameters,
    }
