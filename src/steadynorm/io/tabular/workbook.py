"""Excel worksheets as tab-separated text, so that they are read as any other table is."""

import csv
import datetime
import re
import zipfile
import zlib
from io import BytesIO, StringIO
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from steadynorm.core.errors import InputError
from steadynorm.io.size_limits import MAX_WORKBOOK_CELLS, check_expansion, check_shape

_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,12})["'][^<>]*(?<!/)>""")
_ROW = re.compile(rb"""[<:]row\s[^<>]*?\br=["'](\d{1,12})["'][^<>]*>(?=\s*<[\w:]*c(?:>|\s+[^r]))""")
# A result that is the empty text is stored too, and its cell is then of the type "str".
_UNCALCULATED = re.compile(
    rb"""[<:]c\s(?![^<>]*\bt=["']str)[^<>]*?\br=["'](\w+)[^<>]*>\s*"""
    rb"""<(?:\w+:)?f\b[^<>]*(?:/>|>[^<>]*</[\w:]+>)(?!\s*<(?:\w+:)?v>[^<])"""
)
_ANY_WORKSHEET, _SPARSEST = 2 * 10**6, 20  # the cells that it may span; or more, per filled one
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


def worksheet_texts(path: Path, data: bytes) -> dict[str, bytes]:
    """Each visible, filled worksheet by name. The first of the large ones comes first."""
    try:
        if data.startswith(b"PK"):
            _check_archive(path, data)
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        texts = {
            sheet.name: _as_text(book, sheet.name)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"The workbook cannot be opened ({error}).",
            "Save it again as xlsx without a password, or as CSV.",
            path,
        ) from error
    cells = {name: text.count(b"\t") + text.count(b"\n") for name, text in texts.items()}
    largest = max(cells.values(), default=0)
    # A qPCR instrument's curves fill far larger worksheets than its results.
    wells = "Results" if re.search(rb"(?m)^Well\t", texts.get("Results", b"")) else None
    order = sorted(texts, key=lambda name: (name != wells, cells[name] < largest / 2))
    return {name: texts[name] for name in order if texts[name].strip()}


def _check_archive(path: Path, data: bytes) -> None:
    with zipfile.ZipFile(BytesIO(data)) as archive:
        members = archive.infolist()
        check_expansion(len(data), sum(member.file_size for member in members), path)
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                "It is a zip archive, but not an xlsx workbook.",
                "Unzip it and give the files inside, or save the workbook as xlsx.",
                path,
            )
        # zipfile stops at a member's declared size, so a false size fails here as damage.
        for member in members:
            xml = archive.read(member)
            _check_extent(path, xml)
            _check_formulas(path, xml)


def _check_formulas(path: Path, xml: bytes) -> None:
    """Scripts save formulas without their results, which would pass for empty cells."""
    if re.search(rb"[<:]f\b", xml) and (cell := _UNCALCULATED.search(xml)):
        raise InputError(
            "The workbook has a formula whose result was never calculated.",
            "Open it in Excel or LibreOffice and save it again, which stores the results.",
            path,
            f"cell {cell[1].decode()}",
        )


def _check_extent(path: Path, xml: bytes) -> None:
    """A worksheet is held as a full rectangle, so one far cell can ask for all the memory."""
    letters, rows = set(), {b"0", *_ROW.findall(xml)}
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        rows.add(cell[2])
    last = max((name.upper() for name in letters), key=lambda name: (len(name), name), default=b"A")
    columns = sum((letter - 64) * 26**power for power, letter in enumerate(last[:8][::-1]))
    height, filled = max(map(int, rows)), xml.count(b"/c>") + xml.count(b":c>")
    if height * columns > max(_ANY_WORKSHEET, _SPARSEST * filled):
        raise InputError(
            f"A worksheet spans {height:,} rows and {columns:,} columns, but only {filled:,} cells "
            "are filled: a stray one lies far from the table.",
            f"Delete what is in row {height} or column {last[:8].decode()}; Ctrl+End goes there.",
            path,
        )
    check_shape(height, columns, path, MAX_WORKBOOK_CELLS)


def _as_text(book: CalamineWorkbook, name: str) -> bytes:
    text = StringIO()
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        map(_shown, row) for row in rows
    )
    return text.getvalue().replace("\r", "").replace("\0", "").encode()


def _shown(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date()
    return cell
