"""A file, unpacked and decoded, ready to be recognised."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from steadynorm.core.errors import InputError
from steadynorm.io.stored_file import StoredFile

PARQUET_MAGIC = b"PAR1"
HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Source:
    path: Path
    data: bytes  # Parquet, HDF5, or else UTF-8 text with `\n` line ends
    worksheet: str | None = None  # where the text was made from a workbook
    notes: Sequence[str] = ()

    @property
    def start(self) -> bytes:
        """Enough of the content to recognise a format by."""
        return b"" if self.data.startswith(PARQUET_MAGIC) else self.data[: 2**16]

    def has_column(self, pattern: str) -> bool:
        """Whether one of the first lines has several cells, and `pattern` in one of them."""
        lines = self.start.lower().split(b"\n", 30)[:30]
        found = re.compile(pattern.encode().lower()).search
        return any(found(line) and re.search(rb"[\t,;]", line.strip(b"\t,; ")) for line in lines)


def open_source(path: Path) -> Source:
    """The file's content; of a workbook, the main worksheet."""
    return unpack(path, StoredFile(path).content())[0]


def unpack(path: Path, data: bytes) -> list[Source]:
    """One source per worksheet, the main one first; any other file is one source."""
    if data.startswith((PARQUET_MAGIC, HDF5_MAGIC)):
        return [Source(path, data)]
    if data.startswith(_WORKBOOK_MAGIC):
        from steadynorm.io.tabular.workbook import worksheet_texts

        texts = worksheet_texts(path, data)
        note = f"Of the {len(texts)} worksheets in {path.name}, this one was read: "
        sources = [
            Source(path, text, name, [f"{note}{name!r}."] if len(texts) > 1 else [])
            for name, text in texts.items()
        ]
    else:
        sources = [Source(path, to_utf8(data, path))]
    if not sources or not sources[0].data or sources[0].data.isspace():
        raise InputError("The file is empty.", "Export or download it again.", path)
    return sources


# The first that fits is taken: by its looks alone, UTF-8 can pass for Windows-1252.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def to_utf8(data: bytes, file: str | Path) -> bytes:
    """The text of a file as UTF-8, with `\\n` as its only line end."""
    if not data.isascii() or b"\0" in data:
        from charset_normalizer import from_bytes

        fits = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
        data = str(min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default="\0")).encode()
    if b"\0" in data:
        raise InputError(
            "It holds NUL bytes, so it is damaged, or neither text nor a known binary format.",
            "Save the table as CSV, TSV, xlsx or Parquet.",
            file,
        )
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
