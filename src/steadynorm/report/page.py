"""The report: one record of all that it says, and the self-contained HTML page made from it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from steadynorm import __version__
from steadynorm.core.names import Words, counted, listed
from steadynorm.report.checks import Verdict
from steadynorm.report.drawing import Picture
from steadynorm.report.figures import draw_sections
from steadynorm.report.findings import Finding, state_findings
from steadynorm.report.gene_data import Held, gene_data, listed_contrasts, what_is_held
from steadynorm.report.manuscript import Manuscript, describe_methods
from steadynorm.report.packing import pack
from steadynorm.report.plots.changes import Tests, changes_of
from steadynorm.report.tables import SetList, Table, array_list, enriched_sets, ranked_sets
from steadynorm.result import Result

_OPTION = re.compile(r"((?<!\S)--(?:exclude [^\s']+|[a-z][a-z-]*))")
_LONGEST_TITLE = 60
_PLOTS: Mapping[Held, str] = {
    "values": "Each dot is an array, and any bar is a group's mean.",
    "boxes": "A box spans the middle half of a group, around its median, and its line spans all.",
    "top genes": "The study is too large for plots of single genes.",
    "nothing": "There are no plots of single genes.",
}
_BATCHES = " The values still hold their batches' effects, which the tests allow for."
_CONTENTS: Mapping[Held, str] = {
    "values": "This page holds every gene's value in every array; "
    "--no-report-values leaves them out.",
    "boxes": "This page holds every gene's quartiles in each group, as the study is too large for "
    "more, and the top genes' values in each array; --no-report-values leaves them out.",
    "top genes": "This page holds each gene's mean and results, and the top genes' values in each "
    "array; --no-report-values leaves those out.",
    "nothing": "This page holds each gene's mean and results, but not its value in any array.",
}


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
    contrasts: Sequence[str]  # whose results for each gene the page holds
    unlisted: int  # how many others there are
    slopes: Sequence[str]  # the contrasts that are numeric covariates
    tested: bool
    bounded: bool  # whether some fold changes are only bounds
    genes: Mapping[str, Any]  # for the page's script
    held: str  # how to read a gene's plot
    contents: str  # what a reader should know before passing the page on
    sets: Sequence[SetList]
    manuscript: Manuscript
    files: str
    command: str | None


def render_report(
    result: Result,
    differential: Tests,
    verdicts: Sequence[Verdict],
    *,
    enrichment: pl.DataFrame | None = None,
    ranked: pl.DataFrame | None = None,
    command: str | None = None,
    values: bool = True,
) -> str:
    """The page's text. `differential` is the result's own table, or None without groups.

    With `values=False`, the page holds no gene's value in any single array.
    """
    held = what_is_held(result, values)
    changes = [] if differential is None else changes_of(result, differential)
    tested = any(contrast.tested for contrast in changes)
    searchable = listed_contrasts(result, changes)
    batches = _BATCHES if held in ("values", "boxes") and result.design.batches else ""
    report = Report(
        words=result.words,
        title=_title(result),
        subtitle=f"{study_size(result)} · method: {result.method_name}",
        description=result.method.description,
        findings=state_findings(result, changes, verdicts, command),
        notes=[*result.notes, *(result.analysis.notes if changes else ())],
        pictures=draw_sections(result, changes, values),
        verdicts=verdicts,
        arrays=array_list(result, verdicts),
        contrasts=[contrast.name for contrast in searchable],
        unlisted=len(changes) - len(searchable),
        slopes=[each.name for each in changes if each.name in result.design.covariates],
        tested=tested,
        bounded=any(contrast.bounds.any() for contrast in changes),
        genes=gene_data(result, searchable, held),
        held=result.words(f"{_PLOTS[held]}{batches} {_CONTENTS[held]}"),
        contents=result.words(_CONTENTS[held]),
        sets=[
            describe(table, result.words)
            for describe, table in ((ranked_sets, ranked), (enriched_sets, enrichment))
            if table is not None
        ],
        manuscript=describe_methods(
            result, tested=tested, enriched=enrichment is not None, ranked=ranked is not None
        ),
        files=listed(list(dict.fromkeys(path.name for path in result.study.sources))),
        command=command,
    )
    return render_template("report.html", {"genes": report.genes}, **vars(report))


def study_size(result: Result) -> str:
    (genes, arrays), words = result.data.matrix.shape, result.words
    return f"{counted(genes, words.gene)} · {counted(arrays, words.array)} · {result.study.format}"


def _title(result: Result) -> str:
    design = result.design
    if len(design.contrasts) == 1 and (sides := design.sides(design.contrasts[0])):
        return " against ".join(sides)
    if len(design.levels) > 1:
        named = listed(design.levels)
        brief = f"{len(design.levels)} groups by {listed(list(design.factors))}"
        return named if len(named) <= _LONGEST_TITLE and len(design.levels) <= 4 else brief
    if design.contrasts:
        return f"Changes with {listed([contrast.name for contrast in design.contrasts], 3)}"
    return "Normalization report"


def render_template(name: str, data: Mapping[str, Any], /, **values: Any) -> str:
    """Fill a template of `report/templates`. Every value is escaped. `data` is for its script."""
    drawings: list[Mapping[str, Any]] = []

    def hold(facts: Mapping[str, Any]) -> int:
        drawings.append(facts)
        return len(drawings) - 1

    environment = Environment(
        loader=PackageLoader("steadynorm.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["options"] = _options_unbroken
    environment.globals |= {"hold": hold, "packed": lambda: pack({**data, "drawings": drawings})}
    return environment.get_template(name).render(version=__version__, **values)


def _options_unbroken(text: str) -> Markup:
    """A browser would end a line between an option's hyphens."""
    parts = _OPTION.split(text)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts)
    )
