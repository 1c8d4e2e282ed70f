"""The report: one record of all that it says, and the self-contained HTML page made from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from steadynorm import __version__
from steadynorm.analysis.tests import Changes
from steadynorm.core.names import Words, counted, listed
from steadynorm.report.checks import Verdict
from steadynorm.report.figures import Picture, draw_sections
from steadynorm.report.findings import Finding, state_findings
from steadynorm.report.manuscript import Manuscript, describe_methods
from steadynorm.report.tables import Table, array_list, top_genes, top_ranked_sets, top_sets
from steadynorm.result import Result


@dataclass(frozen=True, kw_only=True)
class Report:
    """The template sees nothing else."""

    words: Words
    title: str
    subtitle: str
    description: str  # of the method
    findings: Sequence[Finding]
    notes: Sequence[str]
    pictures: Mapping[str, Sequence[Picture]]  # by section
    verdicts: Sequence[Verdict]
    arrays: Table
    genes: Table | None
    sets: Table | None
    ranked_sets: Table | None
    manuscript: Manuscript
    files: str
    command: str | None


def render_report(
    result: Result,
    differential: pl.DataFrame | None,
    verdicts: Sequence[Verdict],
    *,
    enrichment: pl.DataFrame | None = None,
    ranked: pl.DataFrame | None = None,
    command: str | None = None,
) -> str:
    """The page's text. `differential` is the result's own table, or None without groups."""
    changes = [] if differential is None else Changes.from_table(differential)
    tested = any(contrast.tested for contrast in changes)
    report = Report(
        words=result.words,
        title=_title(result),
        subtitle=f"{study_size(result)} · method: {result.method_name}",
        description=result.method.description,
        findings=state_findings(result, changes, verdicts),
        notes=[*result.notes, *(result.analysis.notes if changes else ())],
        pictures=draw_sections(result, differential),
        verdicts=verdicts,
        arrays=array_list(result, verdicts),
        genes=top_genes(result, changes) if changes else None,
        sets=None if enrichment is None else top_sets(enrichment),
        ranked_sets=None if ranked is None else top_ranked_sets(ranked),
        manuscript=describe_methods(
            result, tested=tested, enriched=enrichment is not None, ranked=ranked is not None
        ),
        files=listed([path.name for path in result.study.sources]),
        command=command,
    )
    return render_template("report.html", **vars(report))


def study_size(result: Result) -> str:
    (genes, arrays), words = result.data.matrix.shape, result.words
    return f"{counted(genes, words.gene)} · {counted(arrays, words.array)} · {result.study.format}"


def _title(result: Result) -> str:
    design = result.design
    if len(design.contrasts) == 1 and (sides := design.sides(design.contrasts[0])):
        return " against ".join(sides)
    if len(design.levels) > 1:
        return listed(design.levels, 4)
    return "Normalization report"


def render_template(name: str, **values: Any) -> str:
    """Fill a template of `report/templates`. Every value is escaped."""
    environment = Environment(
        loader=PackageLoader("steadynorm.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name).render(version=__version__, **values)
