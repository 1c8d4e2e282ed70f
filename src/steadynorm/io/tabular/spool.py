"""A text too large for memory, unpacked into a scratch file and read back a piece at a time."""

import codecs
import weakref
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import IO

from steadynorm.engine.budget import Budget
from steadynorm.engine.scratch import scratch_errors, scratch_file, scratch_folder
from steadynorm.io.stored_file import GZIP_MAGIC, StoredFile

_USUAL_PACKING = 10  # how much smaller gzip may be expected to make a table of counts
_LEAST_BYTES, _LEAST_LINES = 2**16, 40


class _Spool:
    def __init__(self) -> None:
        self.folder = scratch_folder()
        self.file: IO[bytes] = scratch_file(self.folder)
        weakref.finalize(self, self.file.close)


@dataclass(frozen=True)
class Spooled:
    """Whole lines of UTF-8 text with `\\n` line ends, of which the last is not blank."""

    spool: _Spool
    offset: int
    size: int

    def __len__(self) -> int:
        return self.size

    def __bytes__(self) -> bytes:
        with scratch_errors(self.spool.folder):
            self.spool.file.seek(self.offset)
            return self.spool.file.read(self.size)


def spooled(file: StoredFile, budget: Budget) -> list[Spooled]:
    """The pieces of a large text in UTF-8. Any other file has none, and is read whole."""
    size = file.stored_size()
    if file.member or size * _USUAL_PACKING <= budget.text:
        return []
    if size <= budget.text and file.stored(2) != GZIP_MAGIC:
        return []
    pieces: list[Spooled] = []
    spool, blank = _Spool(), b""
    with closing(_pieces(file, max(budget.text // 4, _LEAST_BYTES))) as texts:
        for text in texts:
            if b"\0" in text or not is_utf8(text):
                return []
            text = blank + text if pieces else blank + text.removeprefix(codecs.BOM_UTF8)
            text = with_newlines(text)
            body = text.rstrip(b"\n")
            blank = text[len(body) + bool(body) :]
            if body:
                with scratch_errors(spool.folder):
                    pieces.append(Spooled(spool, spool.file.tell(), len(body) + 1))
                    spool.file.writelines([body, b"\n"])
                    spool.file.flush()
    return pieces


def _pieces(file: StoredFile, size: int) -> Generator[bytes]:
    """Whole lines: at least `size` bytes of them, and enough to show a table's layout."""
    held: list[bytes] = []
    lines = 0
    for part in file.parts(size):
        lines += part.count(b"\n")
        if lines < _LEAST_LINES or not (end := part.rfind(b"\n") + 1):
            held.append(part)
            continue
        yield b"".join([*held, memoryview(part)[:end]])
        held, lines = [part[end:]], 0
    yield b"".join(held)


def is_utf8(text: bytes) -> bool:
    return text.isascii() or text.decode(errors="ignore").encode() == text


def with_newlines(text: bytes) -> bytes:
    """With `\\n` as the only line end."""
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
