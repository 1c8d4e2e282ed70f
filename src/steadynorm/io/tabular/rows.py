"""Delimited text as rows of cells: the separator, the quoting, and rows of uneven length."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import BytesIO, StringIO
from itertools import islice
from pathlib import Path

from steadynorm.core.errors import InputError
from steadynorm.io.size_limits import MAX_COLUMNS, check_shape
from steadynorm.io.tabular.spool import Spooled

Row = list[str]
Piece = bytes | memoryview | Spooled  # whole lines of a text
_PREVIEW_LINES, _PREVIEW_BYTES, _FURTHER_LINES = 400, 2**15, 12
_QUOTED = re.compile(rb'"[^"\n]*"')


def first_lines(data: bytes) -> list[bytes]:
    """Enough lines to find the layout by: fewer where they are long."""
    lines: list[bytes] = []
    size = further = 0
    for line in islice(BytesIO(data), _PREVIEW_LINES):
        lines.append(line)
        size += len(line)
        further += size > _PREVIEW_BYTES
        if further > _FURTHER_LINES:
            break
    return lines


def find_separator(data: bytes, file: Path, *, spaces: bool = True) -> str:
    """The separator that cuts the most lines into the same number of fields."""
    lines = [_QUOTED.sub(b"x", line) for line in first_lines(data) if not line.startswith(b"#")]

    def agreement(counts: Iterator[int]) -> int:
        lines_with = Counter(count for count in counts if count)
        return max((lines_with[n] + min(lines_with[n - 1], 1) for n in list(lines_with)), default=0)

    scores: dict[str, float] = {"\t": sum(b"\t" in line for line in lines)}
    for mark in ";,|":
        scores[mark] = agreement(line.count(mark.encode()) for line in lines)
    if spaces and not scores["\t"]:
        scores[" "] = agreement(max(len(line.split()) - 1, 0) for line in lines) / 2
    separator = max(scores, key=scores.__getitem__)
    if (widest := max((line.count(separator.encode()) for line in lines), default=0)) > MAX_COLUMNS:
        check_shape(1, widest + 1, file)
    return separator


def split_rows(data: bytes, separator: str, most: int | None = None) -> list[tuple[int, Row]]:
    """Each row, with the count of lines up to its end.

    Where quotes do not pair up as CSV's do (5" UTR), they are part of the text.
    """
    try:
        reader = csv.reader(
            map(bytes.decode, BytesIO(data)),
            delimiter=separator,
            skipinitialspace=True,
            strict=True,
        )
        rows = [(reader.line_num, row) for row in islice(reader, most)]
    except csv.Error:
        lines = (line.decode().rstrip("\n") for line in islice(BytesIO(data), most))
        rows = [(n, split_line(line, separator)) for n, line in enumerate(lines, 1)]
    return rows


def split_line(line: str, separator: str) -> Row:
    """The cells of one line, whose quoted cells may hold quotes that nobody doubled."""
    mark = re.escape(separator)
    cells = re.findall(f'(?s){mark}(?:"(.*?)" *(?={mark}|$)|([^{mark}]*))', separator + line)
    return [quoted.replace('""', '"') or plain for quoted, plain in cells]


def cut_at_lines(data: bytes, start: int, least: int) -> list[Piece]:
    """The text from `start` in pieces of about `least` bytes, without blank lines at its end."""
    pieces: list[Piece] = []
    stop = len(data)
    while data.endswith(b"\n", start, stop):
        stop -= 1
    while end := data.find(b"\n", start + least, stop) + 1:
        pieces.append(memoryview(data)[start:end])
        start = end
    return [*pieces, data[start:stop] + b"\n"]


def even_rows(body: bytes, separator: str, width: int) -> int:
    """The count of lines if each has `width` fields, quoted wholly or not at all; else zero."""
    mark = separator.encode()
    if b'"' in body:
        edge = b"[^\n" + re.escape(mark) + b"]"
        body = re.sub(b'"(?<!' + edge + b'")(?:[^"\n]++|"")*+"(?!' + edge + b")", b"", body)
    skeleton = body.translate(None, bytes(set(range(256)) - set(b'"\n' + mark)))
    line, rows = mark * (width - 1) + b"\n", len(skeleton) // width
    return rows if skeleton == line * rows else 0


class Rectangle:
    """Uneven rows, written again with `width` fields each. Blank lines keep their place."""

    def __init__(self, body: bytes, separator: str, width: int, file: Path, first_line: int):
        self.shortest = (width, 0)  # the fewest fields in a row, and that row's line
        rows = split_rows(body, separator)
        check_shape(len(rows), width, file, most=max(10**6, 50 * len(body)))
        text = StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        blank_above = footnote = False
        for end, row in rows:
            line = first_line + end - 1
            if any(cell.strip() for cell in row[width:]) and not row[0].startswith("#"):
                raise InputError(
                    f"The row has {len(row)} fields, but the header has {width}.",
                    "Name every column, and put quotes around cells that hold the separator.",
                    file,
                    f"line {line}",
                )
            if not "".join(row).strip() or (len(row) != width and row[0].startswith(("#", "```"))):
                row = [""] * width
            if width > 2 and any(
                "\n" in cell and cell.count(separator) >= width - 1 for cell in row
            ):
                raise InputError(
                    "A quote opens in one row and closes in another.",
                    "Remove the stray quotes.",
                    file,
                    f"line {line}",
                )
            footnote = len(row) == 1 and (blank_above or footnote)
            blank_above = not any(row)
            if not footnote:
                self.shortest = min(self.shortest, (len(row), line))
            writer.writerow(row[:width] + [""] * (width - len(row)))
        self.body, self.height = text.getvalue().encode(), len(rows)
