import io
import os
import subprocess
import sys

import pytest

from steadynorm.cli import terminal
from steadynorm.core.progress import advance, stage


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown_while_working(monkeypatch, screen, patience):
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(terminal, "_PATIENCE", patience)
    with terminal.progress_bars(), stage("Reading [bold]"):
        advance(1, 2)
    return screen.getvalue()


def test_a_bar_is_drawn_only_for_long_work_on_a_terminal(monkeypatch):
    assert "Reading [bold]" in shown_while_working(monkeypatch, Terminal(), 0)
    assert not shown_while_working(monkeypatch, Terminal(), float("inf"))
    assert not shown_while_working(monkeypatch, io.StringIO(), 0)


def test_names_cannot_drive_the_terminal(capsys):
    terminal.say_facts([("Groups", "a\x1b[2J"), ("Groups", "b")])
    assert capsys.readouterr().out == "Groups     a\\x1b[2J\n           b\n"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no broken pipes of this kind")
@pytest.mark.parametrize("words", ["--help", "simulate --genes 20 -o out"])
def test_a_closed_pipe_ends_quietly_and_costs_no_result(tmp_path, words):
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run(
        [sys.executable, "-m", "steadynorm", *words.split()],
        stdout=writer,
        stderr=subprocess.PIPE,
        cwd=tmp_path,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
        check=False,
    )
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert (tmp_path / "out/expression.tsv").exists() == ("-o" in words)
