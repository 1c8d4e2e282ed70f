"""The arguments and options that several commands share. A parameter's default is its own."""

from collections.abc import Callable, Sequence
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from steadynorm.core.errors import InputError


class Described(NamedTuple):
    flags: Sequence[str]  # none for an argument
    metavar: str | None
    help: str


def option(flags: str, metavar: str | None, text: str) -> Described:
    return Described(flags.split(), metavar, text)


def argument(metavar: str, text: str) -> Described:
    return Described((), metavar, text)


Inputs = Annotated[
    list[Path], argument("INPUT", "Tables, CEL files, a folder of them, or an archive.")
]
Output = Annotated[Path, option("-o --output", "DIR", "The folder for the results.")]
Force = Annotated[bool, option("--force", None, "Replace an earlier result in DIR.")]

Samples = Annotated[Path | None, option("--samples", "SHEET", "The sample sheet.")]
Columns = Annotated[
    list[str] | None,
    option("--columns", "PATTERN", "Which columns are samples, as in '* Intensity'. Repeatable."),
]
Exclude = Annotated[
    list[str] | None, option("--exclude", "SAMPLE", "Leave a sample out. Repeatable.")
]
KeepContaminants = Annotated[
    bool, option("--keep-contaminants", None, "Keep the proteins marked as contaminants.")
]
Layout = Annotated[
    Path | None, option("--layout", "FILE", "The chip's layout: a CDF, PGF, package or table.")
]
ProbeMap = Annotated[
    Path | None, option("--probe-map", "FILE", "For a table of probes: columns probe and gene.")
]
Annotation = Annotated[
    Path | None, option("--annotation", "FILE", "Gene symbols and the like, by id.")
]

Group = Annotated[
    list[str] | None,
    option("--group", "COLUMN", "The sheet's column of groups. Repeatable: columns are crossed."),
]
Reference = Annotated[
    list[str] | None,
    option(
        "--reference",
        "LEVEL",
        "The group to compare with, or a level of each --group. Default: a control, if any.",
    ),
]
Contrasts = Annotated[
    list[str] | None,
    option(
        "--contrast",
        "SUM",
        "Test 'B - A', any sum such as '(D - C) - (B - A)', or a numeric column. Repeatable.",
    ),
]
Pair = Annotated[
    str | None,
    option("--pair", "COLUMN", "The column of pairs or subjects; 'none' for independent samples."),
]
Batch = Annotated[list[str] | None, option("--batch", "COLUMN", "A column of batches. Repeatable.")]
Covariates = Annotated[
    list[str] | None, option("--covariate", "COLUMN", "A column to adjust for. Repeatable.")
]

Controls = Annotated[
    str | None,
    option(
        "--controls", "FILE", "Ids or symbols known not to change; or 'flagged', the format's own."
    ),
]
Expect = Annotated[
    Literal["up", "down", "balanced"] | None,
    option("--expect", None, "Which way most changes go in the first contrast, if in doubt."),
]
_Scales = Literal["auto", "log2", "log10", "ln", "linear", "counts", "ct"]
Scale = Annotated[_Scales, option("--scale", None, "The input's scale.")]
Assay = Annotated[
    str | None, option("--assay", "NAME", "What a table holds, such as proteins or intensities.")
]
Zeros = Annotated[
    Literal["auto", "gaps", "values"],
    option("--zeros", None, "Whether a zero means 'not detected', or is a measurement."),
]
Summary = Annotated[
    Literal["rma", "mas5", "mbei"] | None,
    option("--summary", None, "How probes become genes. Default: rma."),
]
Test = Annotated[
    Literal["moderated", "student", "welch"], option("--test", None, "The test for change.")
]
Format = Annotated[
    list[str] | None,
    option("--format", "NAME", "Also write the matrix as parquet, gct or h5ad. Repeatable."),
]
Report = Annotated[bool, option("--no-report", None, "Do not write report.html.")]
ReportValues = Annotated[
    bool, option("--no-report-values", None, "Keep single samples' values out of report.html.")
]

Threads = Annotated[int | None, option("--threads", "N", "Default: all cores.")]
Memory = Annotated[
    str | None, option("--memory", "SIZE", "Such as 2GB. Beyond it, samples stream from disk.")
]
Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", "A Dask scheduler, or 'local' to start one.")
]

Method = Annotated[
    str,
    option(
        "--method",
        "NAME",
        "steady, mixture, inr, ir, lr, loess, cyclic-loess, svr, quantile, median, "
        "control-median, tmm, median-ratio, mas5-scale or none.",
    ),
]
Baseline = Annotated[
    str | None, option("--baseline", "SAMPLE", "The sample that lr, loess, ir, inr or svr match.")
]
Settings = Annotated[
    list[str] | None, option("--option", "NAME=VALUE", "One of the method's own. Repeatable.")
]
Trend = Annotated[
    bool | None,
    option("--trend", None, "Let the prior variance follow the genes' level."),
]
MinFold = Annotated[
    float | None,
    option("--min-fold", "FACTOR", "Test for a change of more than this, such as 1.5."),
]
SampleWeights = Annotated[
    bool | None,
    option("--sample-weights", None, "Let noisy samples count for less. Default: if one is found."),
]
ByGene = Annotated[bool, option("--by-gene", None, "Keep one row for each gene symbol.")]
GeneSets = Annotated[
    list[Path] | None, option("--gene-sets", "GMT", "Gene sets to test. Repeatable.")
]
ModelFile = Annotated[Path, argument("MODEL", "The model.npz of a finished run, or its folder.")]
NewScale = Annotated[
    _Scales, option("--scale", None, "The new samples' scale. Default: that of the study's input.")
]
Methods = Annotated[
    list[str] | None,
    option(
        "--methods",
        "A,B",
        "Default: all that apply and are quick. steady, the usual one and none always run.",
    ),
]
Seed = Annotated[int, option("--seed", "N", "Picks the samples and genes that get known changes.")]


def choosing_samples(
    samples: Samples = None, columns: Columns = None, exclude: Exclude = None
) -> None:
    """Of every command that reads samples."""


def reading(
    layout: Layout = None, probe_map: ProbeMap = None, annotation: Annotation = None
) -> None:
    """Of those that read a study's rows too."""


def analysing(
    groups: Group = None,
    reference: Reference = None,
    contrasts: Contrasts = None,
    pairs: Pair = None,
    batches: Batch = None,
    covariates: Covariates = None,
    controls: Controls = None,
    expect: Expect = None,
    scale: Scale = "auto",
    zeros: Zeros = "auto",
    assay: Assay = None,
    summary: Summary = None,
    keep_contaminants: KeepContaminants = False,
    by_gene: ByGene = False,
    test: Test = "moderated",
    trend: Trend = None,
    min_fold: MinFold = None,
    sample_weights: SampleWeights = None,
) -> None:
    """Of those that normalize and test."""


def shares(*groups: Callable[..., None]) -> Callable[[Any], Callable[..., None]]:
    """Give a command these groups' options, after its required ones. They arrive as `**shared`."""

    def extended(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        shared = [each for group in groups for each in signature(group).parameters.values()]
        in_order = sorted(shared + own, key=lambda each: each.default is not each.empty)
        command.__signature__ = Signature(in_order)
        return command

    return extended


def named_values(settings: Sequence[str] | None) -> dict[str, str]:
    """Split each NAME=VALUE."""
    values: dict[str, str] = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not (name and equals):
            raise InputError(f"--option {setting!r} is not NAME=VALUE.", "Write it as span=0.5.")
        if values.setdefault(name.strip().replace("-", "_"), value.strip()) != value.strip():
            raise InputError(f"--option gives {name.strip()!r} two values.", "Give it once.")
    return values
