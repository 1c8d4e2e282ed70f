"""Which row names the columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise, takewhile, zip_longest
from statistics import median_high

from steadynorm.io.spelling import names_a_sample_fact, names_ids, names_labels
from steadynorm.io.tabular.numbers import is_gap, is_number, mostly_numbers
from steadynorm.io.tabular.rows import Row

_COLUMNS_JUDGED = 200

Known = Callable[[str], bool]
# Given the first rows, the header's index and True; or the first data row's and False.
HeaderFinder = Callable[[Sequence[Row]], tuple[int, bool]]


def header_with(pattern: str) -> HeaderFinder:
    """For a format whose header is known by some text in a column's name."""
    wanted = re.compile(pattern, re.IGNORECASE).search

    def find(rows: Sequence[Row]) -> tuple[int, bool]:
        holds = (at for at, row in enumerate(rows) if _filled(row) > 1 and any(map(wanted, row)))
        return next(holds, 0), True

    return find


def first_row(rows: Sequence[Row]) -> tuple[int, bool]:
    return next((at for at, row in enumerate(rows) if any(row)), 0), True


def record_header(rows: Sequence[Row], known: Known) -> tuple[int, bool]:
    """For a table of text, in which `known` recognises the ids of data rows."""
    body = _last_rows(rows)
    if not body:
        return 0, True
    width, length = median_high(map(_filled, body)), median_high(map(len, body))
    start = next((at for at, row in enumerate(rows) if any(map(known, row))), None)
    if start is not None and sum(map(known, rows[start])) > 1:
        below = (cell for row in rows[start + 1 :] for cell in row)
        if len(rows) > start + 1 and not any(map(known, below)):  # the ids run across the top
            return start, True

    def merit(at: int) -> tuple[bool, ...]:
        row = rows[at]
        corner = not row[0] or len(row) == length - 1
        full = _filled(row) + (corner and width > 2) >= width
        if start is None:
            return full, not _is_comment(row)
        return full, any(map(names_ids, row)), not _is_comment(row), all(map(any, rows[at:start]))

    near_full = [
        at
        for at, row in enumerate(rows[:start])
        if any(row) and _filled(row) + (width > 2 or not row[0] or len(row) == 1) >= width
    ]
    if not near_full:
        return first_row(rows) if start is None else (start, False)
    return max(near_full, key=merit), True


def matrix_header(rows: Sequence[Row], is_sample: Known) -> tuple[int, bool]:
    """For a table of numbers, whose sample names may be numbers too."""
    body = _last_rows(rows)
    columns = list(zip_longest(*body, fillvalue=""))
    numeric = [at for at, column in enumerate(columns[:_COLUMNS_JUDGED]) if mostly_numbers(column)]
    if not numeric:
        return record_header(rows, lambda _: False)

    def numbers_in(row: Row) -> int:
        return sum(is_number(row[at]) for at in numeric if at < len(row))

    usual = max(1, median_high(map(numbers_in, body)))
    width = max(median_high(map(_filled, body)), 2)
    start = next((at for at, row in enumerate(rows) if 2 * numbers_in(row) > usual), len(rows) - 1)

    def merit(at: int) -> tuple[int, ...]:
        row = rows[at]
        corner = not row[0] or len(row) == len(columns) - 1
        distinct = len({cell for cell in row if not is_gap(cell)}) + corner
        near = all(map(any, rows[at:start]))
        return min(distinct, width), names_ids(row[0]), not _is_comment(row), near

    spanning = [
        at
        for at, row in enumerate(rows[:start])
        if 2 * _filled(row) > width or (_filled(row) == 1 and width == 2 and not row[0])
    ]
    best = max(spanning, key=merit, default=None)
    numeric_names = _names_samples(rows[start], rows[start + 1 :], numeric, is_sample)
    if best is None or (merit(best)[0] < width and numeric_names and names_ids(rows[start][0])):
        return start, numeric_names
    return best, True


def count_label_rows(rows: Sequence[Row]) -> int:
    """How many rows right below the header describe the samples, and are no genes."""
    body = _last_rows(rows)
    forms = Counter(_decimals(row) for row in body if re.search(r"\d", row[0]))
    usual = [decimals for decimals, count in forms.items() if count > 0.8 * len(body)]

    def labels(row: Row) -> bool:
        if not (cells := [cell for cell in row[1:] if cell]):
            return not any(row) or names_ids(row[0])
        if is_number(row[0]):  # the ids may come last
            return names_a_sample_fact(row[-1]) and not any(is_number(other[-1]) for other in body)
        if not any(map(is_number, cells)):  # groups, units, or a second header line
            words = sum(not is_gap(cell) for cell in cells)
            return not row[0] or names_labels(row[0]) or words > 1 + max(map(_words, body))
        coded = all(map(str.isdecimal, cells)) and len(set(cells)) < len(cells)
        # A word above ids such as ENSG01, whose numbers are written in another way than theirs.
        unlike = bool(usual and re.fullmatch(r"\D+", row[0])) and _decimals(row) not in usual
        unlike = unlike and sum(map(_is_nonzero, cells)) > 2
        return unlike or names_a_sample_fact(row[0]) or (coded and names_labels(row[0]))

    count = len(list(takewhile(labels, rows)))
    return count if any(map(any, rows[count:])) else 0


def _decimals(row: Row) -> int:
    return max((len(re.split("[.,]", f"{cell}.")[1]) for cell in row if is_number(cell)), default=0)


def _words(row: Row) -> int:
    return sum(not (is_number(cell) or is_gap(cell)) for cell in row[1:])


def _is_nonzero(cell: str) -> bool:
    return is_number(cell) and bool(cell.strip("0.,"))


def _names_samples(row: Row, below: Sequence[Row], numeric: Sequence[int], known: Known) -> bool:
    """Whether a first row of numbers is the header."""
    cells = [row[at] for at in numeric if at < len(row)]
    others = [cell for at, cell in enumerate(row) if at not in numeric]
    if not below or not row[0] or len(row) < len(below[0]) or any(map(names_ids, row[:1] + others)):
        return True
    if not all(is_number(cell) or is_gap(cell) for cell in cells):
        return True
    if len(cells) < 2 or len(set(cells)) < len(cells):
        return False
    if all(map(known, cells)):
        return True
    if not all(cell.isdecimal() and len(cell) < 30 for cell in cells):
        return False
    values = (other[at] for other in below[:20] for at in numeric if at < len(other))
    consecutive = all(int(b) - int(a) == 1 for a, b in pairwise(cells))
    return consecutive or not all(cell.isdecimal() or is_gap(cell) for cell in values)


def _last_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """Rows that are surely data, being in the lower half."""
    filled = [row for row in rows if any(row) and not row[0].startswith("```")]
    filled = [row for row in filled if not _is_comment(row)] or filled
    filled = [row for row in filled if _filled(row) > 1] or filled
    return filled[len(filled) // 2 :][-20:]


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("#")
