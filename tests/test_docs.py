"""The docs' Python examples run as they stand. Those of one page share their variables."""

import re
from pathlib import Path

import pytest

import steadynorm as sn

ROOT = Path(__file__).parents[1]
NAMES_A_FILE = re.compile(r"""sn\.(read|inspect|run)\(\s*\[?["']""")


def examples(page):
    """Up to the first that needs a file of the reader's own."""
    for example in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
        if NAMES_A_FILE.search(example):
            return
        yield example


PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if any(examples(page))
]


def test_the_examples_are_found():
    assert {"README.md", "library.md", "report.md"} <= {page.name for page in PAGES}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = sn.simulate(genes=500, probes=1, controls=4, cases=4)
    variables = {"matrix": made.values, "labels": made.groups}  # what a reader is taken to have
    for example in examples(page):
        exec(compile(example, page.name, "exec"), variables)
