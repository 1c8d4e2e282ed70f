import errno
import subprocess
import sys

import polars as pl
import pytest

from tests.support.command import invoke


@pytest.fixture
def tables(tmp_path):
    folder = tmp_path / "run [1]"
    folder.mkdir()
    for at, name in enumerate("ab"):
        rows = "".join(f"g{row}\t{4 + at + row / 7}\n" for row in range(50))
        (folder / f"{name}.tsv").write_text(f"id\t{name}\n{rows}")
    return folder


def test_a_pattern_that_the_shell_left_is_expanded(tables, tmp_path):
    invoke("run", tables / "*.tsv", "--method", "median", "--no-report", "-o", tmp_path / "out")
    assert pl.read_csv(tmp_path / "out/normalized.tsv", separator="\t").columns[1:] == ["a", "b"]
    assert "*.csv" in invoke("run", tables / "*.csv", "-o", tmp_path / "none", status=2)


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(errno.ENOMEM, "Cannot allocate memory"),
        RuntimeError("can't start new thread"),
        ImportError("libscipy.so: failed to map segment from shared object"),
        pl.exceptions.PanicException("could not spawn threads"),
    ],
)
def test_memory_that_runs_out_gives_one_message_and_no_folder(tables, tmp_path, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("steadynorm.pipeline.run.normalize", fail)
    printed = invoke("run", tables, "-o", tmp_path / "out", status=1)
    assert printed.count("The memory ran out") == 1
    assert list(tmp_path.iterdir()) == [tables]


def test_a_run_without_tests_or_report_does_not_wait_for_scipy(tables, tmp_path):
    script = (
        "import sys; from steadynorm.cli.app import execute\n"
        "print(execute(sys.argv[1:]), {'scipy.special', 'scipy.sparse'} & set(sys.modules))"
    )
    arguments = ["run", tables, "--method", "quantile", "--no-report", "-o", tmp_path / "out"]
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    assert printed.endswith("0 set()\n")
