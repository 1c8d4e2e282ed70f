"""Messages and progress bars."""

import os
import re
import shlex
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from steadynorm.core.progress import listening

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PATIENCE = 0.7  # seconds of work before a bar is worth drawing
_LABEL_WIDTH = 11


class _Bar:
    """One bar, for the stage under way."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.display: Progress | None = None

    def advance(self, stage: str, done: int, total: int) -> None:
        if self.display is None:
            if time.monotonic() - self.started < _PATIENCE:
                return
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            columns = TextColumn("{task.description}", markup=False), BarColumn()
            self.display = Progress(*columns, console=Console(stderr=True), transient=True)
            self.display.add_task(stage)
            self.display.start()
        self.display.update(
            self.display.task_ids[0], description=stage, completed=done, total=total
        )

    def clear(self) -> None:
        if self.display is not None:
            self.display.stop()
        self.started, self.display = time.monotonic(), None


_bar = _Bar()


@contextmanager
def progress_bars() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    try:
        with listening(_bar.advance):
            yield
    finally:
        _bar.clear()


def say(text: str, *, error: bool = False) -> None:
    """Print text. Control characters from the user's files are shown, never obeyed."""
    _bar.clear()
    shown = _CONTROL_CHARACTER.sub(lambda found: repr(found[0])[1:-1], text)
    write(sys.stderr if error else sys.stdout, shown + "\n")


def write(stream: TextIO, text: str = "") -> None:
    """Write and flush. Once a pipe's reader has left, as `head` does, the work goes on unheard."""
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say_facts(facts: Iterable[tuple[str, str]]) -> None:
    """Print labelled lines; a label is shown once for the lines that share it."""
    width = shutil.get_terminal_size((1000, 0)).columns if sys.stdout.isatty() else 1000
    previous = None
    for label, text in facts:
        margin, previous = ("" if label == previous else label).ljust(_LABEL_WIDTH - 1) + " ", label
        wrapper = textwrap.TextWrapper(
            width, margin, " " * len(margin), break_long_words=False, break_on_hyphens=False
        )
        say(wrapper.fill(text))


def command_line() -> str:
    """The command as typed, for the record."""
    return shlex.join(["steadynorm", *sys.argv[1:]])
