"""The manual's pages, and the commands in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "docs" / name for name in re.findall(r"- (\S+\.md)", (ROOT / "mkdocs.yml").read_text())
]


def blocks(page):
    """Each fenced block's language and text, and the file that the reader is told to save it as."""
    fenced = r"(?:Save this as `(\S+)`:\n\n)?^```(\w+)\n(.*?)^```"
    for name, language, text in re.findall(fenced, page.read_text("utf-8"), re.S | re.M):
        yield language, text, name


def commands(text):
    """The arguments of each `steadynorm` command, and the status that it should end with."""
    for line in text.replace("\\\n", " ").splitlines():
        if found := re.match(r"(?:uv run )?steadynorm (.*)", line):
            yield shlex.split(found[1], comments=True), 2 if line.endswith("# stops") else 0
