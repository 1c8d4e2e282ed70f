"""A file, unpacked and decoded, ready to be recognised."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from steadynorm.core.errors import InputError
from steadynorm.engine.budget import Budget
from steadynorm.io.stored_file import StoredFile
from steadynorm.io.tabular.spool import Spooled, is_utf8, spooled, with_newlines

PARQUET_MAGIC = b"PAR1"
HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
# Unicode, and the code pages in which Excel saves text.
_ENCODINGS = ["utf_16", "cp1251", "cp1252", "cp932", "cp949", "gb18030"]
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Source:
    path: Path
    data: bytes  # Parquet, HDF5, or else UTF-8 text with `\n` line ends
    worksheet: str | None = None  # where the text was made from a workbook
    notes: Sequence[str] = ()
    rest: Sequence[Spooled] = ()  # what follows `data`, in a text too large to hold

    def whole(self) -> "Source":
        return replace(self, data=b"".join([self.data, *map(bytes, self.rest)]), rest=())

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


def data_source(file: StoredFile, budget: Budget) -> Source:
    """As `open_source`, but most of a large text stays on disk."""
    path = file.path / file.member if file.member else file.path
    if pieces := spooled(file, budget):
        return replace(unpack(path, bytes(pieces[0]))[0], rest=pieces[1:])
    return unpack(path, file.content())[0]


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
        sources = [text_source(path, data)]
    if not sources or not sources[0].data or sources[0].data.isspace():
        raise InputError("The file is empty.", "Export or download it again.", path)
    return sources


def text_source(path: Path, data: bytes) -> Source:
    """The text of a file as UTF-8, with `\\n` as its only line end."""
    notes = []
    if not is_utf8(data):
        data, note = _decoded(path, data)
        notes.append(note)
    if b"\0" in data:
        raise InputError(
            "It holds NUL bytes, so it is damaged, or neither text nor a known binary format.",
            "Save the table as CSV, TSV, xlsx or Parquet.",
            path,
        )
    return Source(path, with_newlines(data.removeprefix(codecs.BOM_UTF8)), notes=notes)


def _decoded(path: Path, data: bytes) -> tuple[bytes, str]:
    from charset_normalizer import from_bytes

    # Other scripts come in whole words. The library would take a lone accent for one of them.
    words = re.search(rb"[\x80-\xff]{2}.?[\x80-\xff]|\0", data)
    best = from_bytes(data, cp_isolation=_ENCODINGS if words else ["cp1252"]).best()
    if best is None and b"\0" in data:
        return data, ""
    if best is None:
        at = next(re.finditer(rb"[\x80-\xff]", data)).start()
        raise InputError(
            "It is not in UTF-8, and has too little text to show which encoding it is in.",
            "Save it as UTF-8: in Excel, as 'CSV UTF-8' or as xlsx.",
            path,
            f"line {data.count(10, 0, at) + 1}",
        )
    word = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", str(best)[: 2**20])
    example = f", which gives {word[0]!r}" if word else ""
    return str(best).encode(), f"{path.name} was read in the encoding {best.encoding}{example}."
