import errno
import hashlib
import json
import os
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import steadynorm as sn
from steadynorm.cli.options import Method
from steadynorm.methods.registry import MODULES
from tests.support.command import invoke
from tests.support.plain_study import noise

SAMPLES = [f"s{n}" for n in range(8)]
RUN = ["run", "table.tsv", "-o", "out", "--no-report"]
GROUPED = [*RUN, "--samples", "sheet.tsv", "--group", "tissue"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    """The first 200 of 800 genes are raised in cancer, and each array has an offset."""
    monkeypatch.chdir(tmp_path)
    values = noise(800, 8) + np.arange(8) / 4
    values[:200, :4] += 2
    ids = pl.Series("probe", [f"g{n}" for n in range(800)])
    pl.DataFrame(values, SAMPLES).insert_column(0, ids).write_csv("table.tsv", separator="\t")
    sheet = {
        "sample": SAMPLES,
        "tissue": ["Cancer"] * 4 + ["Normal"] * 4,
        "patient": [1, 2, 3, 4] * 2,
        "site": list("xxyyzzzz"),
        "age": [31, 45, 52, 70, 64, 38, 59, 41],
    }
    pl.DataFrame(sheet).write_csv("sheet.tsv", separator="\t")
    return tmp_path


def written(name):
    return pl.read_csv(f"out/{name}.tsv", separator="\t")


def process(prelude, *arguments):
    code = f"{prelude}\nfrom steadynorm.cli.app import main\nmain()"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_one_changed_gene_is_counted_in_the_singular():
    values = noise(800, 8)
    values[0, :4] += 8
    ids = pl.Series("probe", [f"g{n}" for n in range(800)])
    pl.DataFrame(values, SAMPLES).insert_column(0, ids).write_csv("table.tsv", separator="\t")
    assert ": 1 gene beyond" in invoke(*GROUPED, "--method", "none", "--min-fold", "4")


def test_the_files_hold_what_the_library_gives(study):
    said = invoke(*GROUPED, "--pair", "patient")
    result = sn.normalize(
        sn.read("table.tsv", samples="sheet.tsv"), groups="tissue", pairs="patient"
    )
    assert written("normalized").columns == ["id", *SAMPLES]
    np.testing.assert_allclose(written("normalized").drop("id"), result.values, atol=1e-6)
    assert written("differential").equals(sn.differential(result).sort("p_value"))
    assert written("differential").columns[:6] == [
        *("id", "contrast", "log2_fold_change", "t", "p_value", "fdr")
    ]
    assert written("genes").equals(result.genes)
    assert written("genes").columns[:3] == ["id", "mean", "steady_probability"]
    assert written("arrays").columns[:3] == ["sample", "offset", "offset_se"]
    np.testing.assert_allclose(written("arrays")["offset"], (np.arange(8) - 3.5) / 4, atol=0.05)
    found = (written("differential")["fdr"] < 0.05).sum()
    for fact in ("800 rows x 8", "log2, because", f"Cancer - Normal: {found} genes", "model.npz"):
        assert fact in said

    record = json.loads((study / "out/run.json").read_text(), parse_constant=pytest.fail)
    digest = hashlib.sha256((study / "table.tsv").read_bytes()).hexdigest()
    assert record["inputs"][0]["sha256"] == digest
    assert record["options"]["pairs"] == "patient"
    assert record["notes"] == list(result.notes)
    assert record["quality"][0]["status"]


def test_without_groups_there_are_no_tests(study):
    assert "no --group" in invoke(*RUN, "--method", "quantile")
    assert not (study / "out/differential.tsv").exists()
    assert written("genes")["steady_probability"].null_count() == 800


def test_three_groups_have_an_f_test_and_the_contrasts_asked_for():
    contrasts = ["--contrast", "x:z", "--contrast", "age", "--test", "student"]
    invoke(*GROUPED[:-1], "site", "--exclude", "s7", *contrasts)
    assert written("differential")["contrast"].to_list() == ["x - z"] * 800 + ["age"] * 800
    assert set(written("differential")["df"]) == {7 - 4}
    assert (written("genes")["f_fdr"][:200] < 0.05).mean() > 0.7


def test_side_files_and_a_methods_options_reach_the_result(study):
    (study / "controls.txt").write_text("".join(f"g{n}\n" for n in range(700, 760)))
    (study / "names.tsv").write_text("id\tsymbol\n" + "".join(f"g{n}\tS{n}\n" for n in range(800)))
    (study / "sets.gmt").write_text("raised\t\t" + "\t".join(f"g{n}" for n in range(30)) + "\n")
    files = ["--controls", "controls.txt", "--annotation", "names.tsv", "--gene-sets", "sets.gmt"]
    method = ["--method", "loess", "--baseline", "s5", "--option", "span=0.5"]
    invoke(*GROUPED, *files, *method, "--format", "parquet", "--format", "gct")
    record = json.loads((study / "out/run.json").read_text())
    assert record["parameters"] == {"baseline": "s5", "span": 0.5}
    assert len(record["inputs"]) == 5
    assert written("genes")["control"].sum() == 60
    assert (
        written("differential")["symbol"].str.replace("S", "g") == written("differential")["id"]
    ).all()
    assert len(written("enrichment"))
    assert pl.read_parquet("out/normalized.parquet").shape == (800, 9)
    assert "g3\tS3\t" in (study / "out/normalized.gct").read_text()


def test_force_replaces_the_whole_earlier_result(study):
    invoke(*GROUPED)
    assert "--force" in invoke(*RUN, status=2)
    assert "is an input" in invoke("run", "out/normalized.tsv", *RUN[2:], "--force", status=2)
    invoke(*RUN, "--force")
    assert not (study / "out/differential.tsv").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--group", "organ"], "no column 'organ'"),
        (["--batch", "tissue"], "confounded with the batch 'tissue'"),
        (["--method", "rma"], "no method 'rma'"),
        (["--option", "span"], "NAME=VALUE"),
        (["--option", "scale=log2"], "not one of the method's own"),
        (["--option", "matrix=1"], "not one of the method's own"),
        (["--method", "median", "--baseline", "s1"], "no option 'baseline'"),
        (["--controls", "absent.txt"], "absent.txt"),
        (["--format", "xls"], "xls"),
        (["--scale", "log3"], "invalid choice: 'log3'"),
        (["--threads", "many"], "invalid int value"),
    ],
)
def test_wrong_options_exit_2_and_leave_nothing(study, options, message):
    assert message in invoke(*GROUPED, *options, status=2)
    assert sorted(file.name for file in study.iterdir()) == ["sheet.tsv", "table.tsv"]


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_writing_leaves_nothing(study, number):
    prelude = (
        "import signal, steadynorm.pipeline.job as job\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"job.plain = lambda *_: signal.raise_signal({int(number)})"
    )
    ended = process(prelude, *RUN, "--method", "median")
    assert (ended.returncode, ended.stderr) == (128 + number, "")
    assert len(list(study.iterdir())) == 2


@posix
def test_a_full_disk_leaves_nothing(study):
    limit = "import resource, sys; sys.dont_write_bytecode = True\n"
    limit += "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    ended = process(limit, *GROUPED, "--method", "median")
    assert ended.returncode == 2
    assert ended.stderr.startswith("Error: out: The results cannot be written")
    assert len(list(study.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "polars", "rich"}),
        (GROUPED, {"scipy.stats", "matplotlib", "pandas", "jinja2", "rich", "sklearn"}),
    ],
)
def test_start_up_imports_nothing_heavy(arguments, unwanted):
    prelude = "import sys; leave = sys.exit; sys.exit = lambda n: (print(*sys.modules), leave(n))"
    ended = process(prelude, *arguments)
    loaded = set(ended.stdout.splitlines()[-1].split())
    assert ended.returncode == 0
    assert "steadynorm.cli.commands" in loaded
    assert not loaded & unwanted


@pytest.mark.parametrize("name", ["demo", "run", "apply", "compare", "inspect", "simulate"])
def test_every_command_has_help(name):
    assert name in invoke()
    assert f"usage: steadynorm {name}" in invoke(name, "--help")


def test_the_help_names_every_method():
    text = Method.__metadata__[0].help
    assert text.removesuffix(".").replace(" or ", ", ").split(", ") == list(MODULES)


def test_the_demo_beats_quantile_and_its_input_can_be_run(study):
    lines = invoke("demo", "-o", "out").splitlines()
    scores = {row[0]: row for row in map(str.split, lines) if row[2:3] == ["log2"]}
    assert abs(float(scores["steady"][1])) < 0.03 < 0.2 < abs(float(scores["quantile"][1]))
    assert (study / "out/report.html").stat().st_size > 10_000
    again = sn.run(
        "out/input/expression.tsv",
        "again",
        samples="out/input/samples.tsv",
        groups="group",
        report=False,
    )
    np.testing.assert_allclose(again.result.values, written("normalized").drop("id"), atol=1e-3)


def test_t_cells_are_told_by_cd3d(shared_data):
    folder = shared_data / "all_leukemia"
    inputs = [str(folder / "rma_log2.tsv.gz"), "--samples", str(folder / "samples.tsv")]
    invoke("run", *inputs, "--group", "lineage", "-o", "out", "--no-report")
    assert written("differential").row(0)[:2] == ("38319_at", "T - B")


def test_only_guesses_become_notes(study):
    def notes(*options):
        invoke(*GROUPED, "--method", "median", "--force", *options)
        return json.loads((study / "out/run.json").read_text())["notes"]

    assert len(notes()) == 2
    assert notes("--scale", "log2", "--reference", "Normal") == []


def test_an_error_in_a_table_written_meanwhile_leaves_nothing(study, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("steadynorm.pipeline.run.write_parts", fail)
    assert "No space left" in invoke(*GROUPED, "--method", "median", status=2)
    assert len(list(study.iterdir())) == 2


def test_a_gene_without_values_in_a_group_is_named_as_untested(tmp_path):
    values = np.random.default_rng(0).normal(8, 2, (50, 6))
    values[1, :3] = np.nan
    frame = pl.DataFrame(values).insert_column(0, pl.Series("id", [f"g{n}" for n in range(50)]))
    frame.write_csv(table := tmp_path / "table.csv")
    run = sn.run(table, tmp_path / "out", groups=list("aaabbb"), method="median", report=False)
    assert "b - a: 1 could not be tested, for too few values ('g1')." in run.notes


def test_the_library_records_every_option_that_the_command_does(tmp_path):
    (table := tmp_path / "x.csv").write_text("id,a,b\ng1,7.5,7.1\ng2,9.25,9.5\ng3,12.5,11.7\n")
    invoke("run", table, "-o", tmp_path / "a", "--method", "median", "--no-report")
    sn.run(table, tmp_path / "b", method="median", report=False)
    command, library = (
        json.loads((tmp_path / n / "run.json").read_text())["options"] for n in "ab"
    )
    assert {name: library[name] or None for name in command} == {
        name: value or None for name, value in command.items()
    }
    assert library["exclude"] == []
