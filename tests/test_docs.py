"""The manual's examples run as they stand. The Python of one page shares its variables."""

import re
from pathlib import Path

import pytest

import steadynorm as sn
from tests.support import manual
from tests.support.command import invoke

NAMES_A_FILE = re.compile(r"""sn\.(read|inspect|run)\(\s*\[?["']""")


def examples(page):
    """Up to the first that needs a file of the reader's own."""
    for example in (text for language, text, _ in manual.blocks(page) if language == "python"):
        if NAMES_A_FILE.search(example):
            return
        yield example


EVERY_PAGE = [manual.ROOT / "README.md", *manual.PAGES]
PAGES = [page for page in EVERY_PAGE if any(examples(page))]


def commands(pages):
    for page in pages:
        for language, text, _ in manual.blocks(page):
            if language == "sh":
                yield from manual.commands(text)


def test_the_examples_are_found():
    assert {"README.md", "library.md", "report.md"} <= {page.name for page in PAGES}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = sn.simulate(genes=500, probes=1, controls=4, cases=4)
    variables = {"matrix": made.values, "labels": made.groups}  # what a reader is taken to have
    for example in examples(page):
        exec(compile(example, page.name, "exec"), variables)


def test_no_command_writes_where_an_earlier_one_did():
    folders = [
        a[a.index("-o") + 1] for a, status in commands(EVERY_PAGE) if "-o" in a and not status
    ]
    assert len(folders) > 15
    assert sorted(folders) == sorted(set(folders))


def test_the_commands_run_in_the_order_given(tmp_path, monkeypatch):
    """Those on the demo or a simulation; the others need files of the reader's own."""
    monkeypatch.chdir(tmp_path)
    ran = set()
    for (command, *arguments), status in commands(manual.PAGES):
        if command in ("demo", "simulate") or Path(arguments[0].split("/")[0]) in Path().iterdir():
            quick = ["--no-report"] * (command in ("run", "compare"))
            invoke(command, *arguments, *quick, status=status)
            ran.add(command)
    assert ran == {"demo", "simulate", "inspect", "run", "compare", "apply"}
