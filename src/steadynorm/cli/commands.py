"""The commands. Each parameter is named as the keyword of the library that it is passed to.

The library is imported only when a command runs, so that `--help` is quick.
"""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import steadynorm
from steadynorm.cli import options as o
from steadynorm.cli.terminal import command_line, say, say_facts
from steadynorm.core.names import counted, listing

_MOST_LEVELS = 8


def demo(output: o.Output = Path("steadynorm-demo"), force: o.Force = False) -> None:
    """Do the whole job on a simulated study with a known truth."""
    from steadynorm.cli.summary import run_facts
    from steadynorm.pipeline.demo import demo

    run, scores = demo(output, force=force, command=command_line())
    say_facts(run_facts(run))
    say("\nThe study is simulated, so the answers can be checked:\n")
    say("method     shift of unchanged genes   called at 5% FDR   false   true changes found")
    for score in scores:
        false = score.false / max(score.called, 1)
        say(
            f"{score.method:<10} {score.bias:>+19.3f} log2 {score.called:>18,} "
            f"{false:>7.1%} {score.found:>20.1%}"
        )
    say(f"\nOpen {run.folder / 'report.html'} in a browser.")


@o.shares(o.choosing_samples, o.reading, o.analysing)
def run(
    inputs: o.Inputs,
    output: o.Output,
    method: o.Method = "steady",
    baseline: o.Baseline = None,
    settings: o.Settings = None,
    gene_sets: o.GeneSets = None,
    formats: o.Format = None,
    report: o.Report = True,
    report_values: o.ReportValues = True,
    threads: o.Threads = None,
    memory: o.Memory = None,
    scheduler: o.Scheduler = None,
    force: o.Force = False,
    **shared: Any,
) -> None:
    """Normalize a study, test its genes and write a report."""
    given = _given(locals())
    del given["baseline"], given["settings"]
    from steadynorm.cli.summary import run_facts

    own = o.named_values([*(settings or ()), *([f"baseline={baseline}"] if baseline else ())])
    finished = steadynorm.run(**given, method_options=own, command=command_line())
    say_facts(run_facts(finished))
    _advise(finished.verdicts)


@o.shares(o.choosing_samples)
def apply(
    model: o.ModelFile,
    inputs: o.Inputs,
    output: o.Output,
    scale: o.NewScale = "auto",
    threads: o.Threads = None,
    memory: o.Memory = None,
    scheduler: o.Scheduler = None,
    force: o.Force = False,
    **shared: Any,
) -> None:
    """Put new samples on a finished study's scale."""
    given = _given(locals())
    from steadynorm.pipeline.apply import apply_model

    placed = apply_model(**given, command=command_line())
    genes, count = placed.matrix.shape
    say_facts(
        [
            ("Placed", f"{genes:,} rows x {counted(count, 'sample')}, on the scale of {model}"),
            *(("Note", note) for note in placed.notes),
            *([("Attention", placed.warning)] if placed.warning else []),
            ("Written", f"{output}: arrays.tsv, normalized.tsv, run.json"),
        ]
    )


@o.shares(o.choosing_samples, o.reading, o.analysing)
def compare(
    inputs: o.Inputs,
    output: o.Output,
    methods: o.Methods = None,
    seed: o.Seed = 0,
    report: o.Report = True,
    threads: o.Threads = None,
    memory: o.Memory = None,
    force: o.Force = False,
    **shared: Any,
) -> None:
    """Put methods side by side on a study, and say whether the usual one is safe for it."""
    given = _given(locals())
    from steadynorm.cli.summary import comparison_facts
    from steadynorm.comparison.output import compare_files

    comparison, written = compare_files(**given, command=command_line())
    say_facts([*comparison_facts(comparison), ("Written", f"{output}: {', '.join(written)}")])
    _advise(comparison.checks)


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    own = {name: each for name, each in arguments.items() if name != "shared"}
    return {**own, **arguments["shared"]}


def _advise(verdicts: Sequence[Any]) -> None:
    """On a line of its own, unwrapped, so that it can be copied."""
    from steadynorm.report.advice import command_without

    if again := command_without(command_line(), verdicts):
        say(f"\nTo run it again without the samples that the checks would leave out:\n{again}")


@o.shares(o.choosing_samples, o.reading)
def inspect(inputs: o.Inputs, **shared: Any) -> None:
    """Say what was recognised: format, chip, scale, samples and sheet columns."""
    say_facts(_lines(steadynorm.inspect(inputs, **shared)))


def _lines(facts: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Format", facts["format"]
    yield from _chip_lines(facts) if facts["chip"] else _table_lines(facts)
    scale = f"{facts['scale']}, because" if facts["scale"] else "not decided."
    yield "Scale", f"{scale} {facts['scale_reason']}"
    yield "Samples", f"{len(facts['samples']):,}: {listing(facts['samples'], most=24)}"
    for name, counts in facts["sheet"].items():
        yield "Sheet", f"{name}: {_levels(counts)}"
    if not facts["sheet"]:
        yield "Sheet", "none; give one with --samples to compare groups"
    yield from (("Note", note) for note in facts["notes"])


def _chip_lines(facts: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Chip", f"{facts['chip']}, {facts['cells']} cells"
    yield "Layout", facts["layout"]
    if "probe_sets" in facts:
        yield "Layout", f"{facts['probe_sets']:,} probe sets of {facts['probes']:,} probes"
    if facts["scan_dates"]:
        yield "Scanned", listing(facts["scan_dates"])


def _table_lines(facts: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Rows", f"{facts['rows']:,}, starting with {listing(facts['first_ids'])}"
    if facts["genes"]:
        yield "Rows", f"they are {facts['row_kind']}, of {facts['genes']:,} {facts['gene_kind']}"
    if facts["controls"]:
        yield "Rows", f"{facts['controls']:,} are flagged as controls"
    if facts["gaps"]:
        yield "Missing", f"{facts['gaps']:,} values"
    if facts["annotation"]:
        yield "Annotation", listing(facts["annotation"], most=12)


def _levels(counts: Mapping[str | None, int]) -> str:
    if len(counts) > _MOST_LEVELS or (len(counts) > 2 and set(counts.values()) == {1}):
        return f"{len(counts):,} different values, such as {listing(filter(None, counts), 2)}"
    return ", ".join(f"{level or 'blank'} ({count})" for level, count in counts.items())


def _says(flag: str, text: str, metavar: str | None = "X") -> Any:
    return o.option(f"--{flag}", metavar, text)


def simulate(
    output: o.Output,
    genes: Annotated[int, _says("genes", "Genes.", "N")] = 10_000,
    probes: Annotated[int, _says("probes", "Probes per gene; 1 gives a table of genes.", "N")] = 4,
    controls: Annotated[int, _says("controls", "Samples in the group 'normal'.", "N")] = 25,
    cases: Annotated[int, _says("cases", "Samples in the group 'tumour'.", "N")] = 25,
    changed: Annotated[float, _says("changed", "The share of genes that change (pi).")] = 0.3,
    up: Annotated[float, _says("up", "The share of those that go up (lambda).")] = 0.9,
    up_mean: Annotated[float, _says("up-mean", "The mean rise, in log2 (mu_o).")] = 2.0,
    down_mean: Annotated[float, _says("down-mean", "The mean fall, negative (mu_u).")] = -2.0,
    up_sd: Annotated[float, _says("up-sd", "The spread of the rises (psi).")] = 1.0,
    down_sd: Annotated[float, _says("down-sd", "The spread of the falls (xi).")] = 0.75,
    gene_sd: Annotated[float, _says("gene-sd", "The spread of the genes' levels (tau).")] = 2.5,
    gene_effects: Annotated[
        Literal["normal", "uniform", "skewed"],
        _says("gene-effects", "The shape of the genes' levels.", None),
    ] = "normal",
    noise_sd: Annotated[float, _says("noise-sd", "The size of the noise (sigma).")] = 0.5,
    noise_df: Annotated[
        float | None, _says("noise-df", "Draw the noise from t, with these degrees of freedom.")
    ] = None,
    noise_spread: Annotated[
        float, _says("noise-spread", "How much the log of the noise's size varies between genes.")
    ] = 0.0,
    array_mean: Annotated[float, _says("array-mean", "The mean sample effect (alpha).")] = 7.0,
    array_sd: Annotated[float, _says("array-sd", "The spread of the sample effects.")] = 2.0,
    array_effects: Annotated[
        Literal["sorted", "randomized"],
        _says("array-effects", "Sorted effects are confounded with the groups.", None),
    ] = "sorted",
    curvature: Annotated[
        float, _says("curvature", "The spread of each sample's tilt and bow, in log2.")
    ] = 0.0,
    seed: Annotated[int, _says("seed", "Another seed gives another study.", "N")] = 0,
    force: o.Force = False,
) -> None:
    """Write a study with known truth, from Qin and Satagopan's model."""
    settings = {name: value for name, value in locals().items() if name not in ("output", "force")}

    from steadynorm.io.output_folder import output_folder
    from steadynorm.pipeline.simulation import write_simulation

    with output_folder(output, force=force) as folder:
        made = steadynorm.simulate(**settings)
        names = {role: path.name for role, path in write_simulation(made, folder).items()}

    words = ["steadynorm", "run", output / names["expression"], "--scale", "log2"]
    words += ["--samples", output / names["samples"], "--group", "group"]
    if "probe_map" in names:
        words += ["--probe-map", output / names["probe_map"]]
    rises, falls = (made.direction > 0).sum(), (made.direction < 0).sum()
    say_facts(
        [
            ("Simulated", f"{len(made.values):,} rows x {controls + cases:,} samples, in log2"),
            ("Truth", f"of {genes:,} genes, {rises:,} go up in tumour and {falls:,} go down"),
            ("Written", f"{output}: {', '.join(names.values())}"),
            ("Next", shlex.join(map(str, [*words, "-o", "results"]))),
        ]
    )


COMMANDS: Mapping[str, Callable[..., None]] = {
    command.__name__: command for command in (demo, run, apply, compare, inspect, simulate)
}
