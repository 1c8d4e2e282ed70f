"""A comparison's folder: its tables, its page and the record of how it was made."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from steadynorm.comparison.compare import compare
from steadynorm.comparison.outcomes import Comparison
from steadynorm.core.progress import stage
from steadynorm.io.tsv_writer import write_table
from steadynorm.pipeline.job import read_controls, split_off_reading, start_job


def compare_files(
    inputs: Sequence[Path],
    output: Path,
    *,
    controls: str | None,
    report: bool,
    force: bool,
    command: str,
    **choices: Any,
) -> tuple[Comparison, list[str]]:
    """Read, compare and write. `choices` are the keywords of `read` and of `compare`."""
    options = {**choices, "controls": controls}
    reading = split_off_reading(choices)
    with start_job(output, force, command, [*inputs, controls, *reading.values()]) as job:
        study = job.read(inputs, memory=choices.get("memory"), **reading)
        comparison = compare(study, controls=read_controls(controls), **choices)
        write_comparison(comparison, job.folder, report=report, command=job.command)
        job.record |= {
            "options": options,
            "notes": comparison.notes,
            "methods": list(comparison.outcomes),
            "problems": comparison.problems,
            "verdict": comparison.verdict,
            "reasons": comparison.reasons,
            "caveats": comparison.caveats,
            "quality": [asdict(check) for check in comparison.checks],
        }
    return comparison, job.files


def write_comparison(
    comparison: Comparison, folder: str | Path, *, report: bool = True, command: str | None = None
) -> list[str]:
    """Write into an existing folder, and return the files' names."""
    tables = {"verdict": comparison.verdicts, "methods": comparison.methods}
    tables["pairwise"] = comparison.pairwise
    if comparison.contrasts:
        tables |= {"overlap": comparison.overlap, "dependent_genes": comparison.dependent_genes}
    for stem, table in tables.items():
        write_table(Path(folder, f"{stem}.tsv"), table)
    names = [f"{stem}.tsv" for stem in tables]
    if report:
        with stage("Drawing the report"):
            from steadynorm.comparison.side_by_side import render_comparison

            page = render_comparison(comparison, command=command)
        Path(folder, "report.html").write_text(page, "utf-8")
        names.append("report.html")
    return names
