"""Numbers and gaps, as they are written in cells."""

import re
from collections.abc import Callable, Sequence
from itertools import filterfalse

import polars as pl

from steadynorm.core.errors import InputError
from steadynorm.io.spelling import MISSING_WORDS

GAPS = MISSING_WORDS | {"none", ".", "filtered"}
_NUMBER = re.compile(
    r"[-+\u2212]?(?:[.,]?\d[\d.,'\u2019]*+(?:\s\d{3}[\d.,]*+)*(?:e[-+]?\d+)?|inf(?:inity)?)",
    re.IGNORECASE,
)
_WRITTEN = r"(?i)^[-+]?(?:(?:\d*|[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+)(?:[{mark}]\d*)?"
_WRITTEN += r"(?:e[-+]?\d+)?|inf|infinity)$"
_POINTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+")
_AT_MOST_THREE_DIGITS = re.compile(r"\d{1,3}")

Complaint = Callable[[int, str, str], InputError]  # a cell's index, the cause, the remedy


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number in any convention."""
    return _NUMBER.fullmatch(cell) is not None


def mostly_numbers(cells: Sequence[str]) -> bool | None:
    """None where all are gaps. A word counts once, so that `<LOD` cannot hide an array."""
    others = list(filterfalse(_NUMBER.fullmatch, cells))
    numbers, words = len(cells) - len(others), len({cell for cell in others if not is_gap(cell)})
    return numbers >= words if numbers or words else None


def may_group_by_points(columns: Sequence[Sequence[str]]) -> bool:
    """Whether columns look like `987` beside `1.234`, where the point may mark thousands."""
    mixed = False
    for column in columns:
        cells = [cell for cell in column if not is_gap(cell) and cell != "0"]
        pointed = sum(bool(_POINTED_THOUSANDS.fullmatch(cell)) for cell in cells)
        short = sum(bool(_AT_MOST_THREE_DIGITS.fullmatch(cell)) for cell in cells)
        if pointed + short < len(cells) or short < len(cells) / 10:
            return False
        mixed |= pointed > 0 and short > 2
    return mixed


def all_gaps(cells: pl.Series) -> bool:
    return all(is_gap(cell.strip()) for cell in cells.drop_nulls().unique())


def parse_numbers(cells: pl.Series, complain: Complaint) -> tuple[pl.Series, str]:
    """Read cells under the one decimal mark that fits them all; return the numbers and the mark."""
    text = cells.str.normalize("NFKC").str.strip_chars().str.replace_all("\u2212", "-")
    text = text.set(text.str.to_lowercase().is_in(list(GAPS)), None)
    readings = {mark: _read(text, mark, group) for mark, group in (".,", ",.")}
    misfits = {mark: read.is_null() & text.is_not_null() for mark, read in readings.items()}
    mark = min(misfits, key=lambda mark: misfits[mark].sum())
    if misfits[mark].any():
        at = misfits[mark].arg_true()[0]
        other = not (misfits["."][at] and misfits[","][at])
        raise complain(
            at,
            f"{cells[at][:80]!r} "
            + ("has another decimal mark than the other values." if other else "is not a number."),
            "Correct it, or leave the cell blank or write NA for a missing value.",
        )
    if not any(misfit.any() for misfit in misfits.values()):
        mark = _settle_mark(text, readings["."] != readings[","], complain)
    return readings[mark], mark


def loose_numbers(cells: pl.Series) -> pl.Series:
    """For a first look: a gap for whatever is no number under the decimal mark that fits best."""
    text = cells.str.strip_chars()
    if not text.str.contains(",", literal=True).any():
        return text.cast(pl.Float64, strict=False)
    return min((_read(text, mark, group) for mark, group in (".,", ",.")), key=pl.Series.null_count)


def _read(text: pl.Series, mark: str, group: str) -> pl.Series:
    bare = text.str.replace_all(f"[{group} '\u2019]", "").str.replace(",", ".", literal=True)
    fits = text.str.contains(_WRITTEN.format(mark=mark, group=group))
    return bare.cast(pl.Float64, strict=False).set(~fits.fill_null(False), None)


def _settle_mark(text: pl.Series, differs: pl.Series, complain: Complaint) -> str:
    """Every marked value reads both ways, as 1,234 does. Three fixed decimals mark all values."""
    if not differs.any():
        return "."
    at = differs.arg_true()[0]
    if int(differs.sum()) >= 0.9 * int((text != "0").sum()):
        return "," if "," in text[at] else "."
    raise complain(
        at,
        f"{text[at]!r} could be a decimal or a number of thousands, and no other tells which.",
        "Save the table without thousands separators, or with more than three decimals.",
    )
