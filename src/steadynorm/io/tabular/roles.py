"""Which column of a table holds the ids, which hold arrays, and which describe the genes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from steadynorm.io.gene_ids import columns_are_genes, could_be_genes
from steadynorm.io.spelling import (
    names_a_counter,
    names_a_fact,
    names_a_sample_fact,
    names_ids,
    names_main_ids,
    names_samples,
)
from steadynorm.io.tabular.grid import Grid
from steadynorm.io.tabular.header import Known
from steadynorm.io.tabular.numbers import is_gap, mostly_numbers


@dataclass(frozen=True)
class Roles:
    id: int | None
    values: Sequence[int]
    facts: Sequence[int]
    transposed: bool = False  # rows are samples
    detection: Sequence[int] = ()  # for each of `values`, its column of detection p-values


def find_roles(grid: Grid, is_sample: Known) -> Roles:
    """`is_sample` knows the names in the sample sheet, which overrule every guess."""
    numeric = _numeric_columns(grid)
    in_use = [at for at, name in enumerate(grid.names) if name or numeric[at] is not None]
    id_column = _id_column(
        grid, [at for at in in_use if numeric[at] is not None], numeric, is_sample
    )
    rest = [
        at
        for at in in_use
        if at != id_column and not (at == in_use[0] and _counts_rows(grid, at, is_sample))
    ]
    if id_column is not None and _rows_are_samples(grid, id_column, rest, is_sample):
        facts = [at for at in rest if numeric[at] is False or names_a_sample_fact(grid.names[at])]
        return Roles(id_column, sorted(set(rest).difference(facts)), facts, True)

    def is_array(at: int) -> bool:
        name = grid.names[at]
        if numeric[at] is False:  # so that a sample's column of text is refused, not set aside
            return is_sample(name) and not names_a_fact(name) and not names_ids(name)
        return not names_a_fact(name) or is_sample(name)

    arrays = {at: is_array(at) for at in rest}
    return Roles(
        id_column, [at for at in rest if arrays[at]], [at for at in rest if not arrays[at]]
    )


def _rows_are_samples(grid: Grid, id_column: int, others: Sequence[int], is_sample: Known) -> bool:
    if _mostly(
        is_sample, [grid.names[at] for at in others[-200:] if not names_a_fact(grid.names[at])]
    ):
        return False
    if _mostly(is_sample, grid.preview[id_column]):
        return True
    # "Sample" in the corner may as well name the header row, so the values must agree.
    named = names_samples(grid.names[id_column])
    if named and len(others) > 10 * grid.height:
        return True
    names = [grid.names[at] for at in others]
    if not others or sum(map(is_sample, names)) > 2 or not (named or could_be_genes(names)):
        return False
    spaced = others[:: max(1, len(others) // 500)]
    return (named or 10 * len(others) > grid.height) and columns_are_genes(grid.glance(spaced, 40))


def _numeric_columns(grid: Grid) -> list[bool | None]:
    """None for a column without a value. One that starts blank is judged by its later cells."""
    numeric = [mostly_numbers(cells) for cells in grid.preview]
    unseen = [at for at, verdict in enumerate(numeric) if verdict is None]
    for at, column in zip(unseen, grid.strings(unseen) if unseen else (), strict=True):
        cells = column.drop_nulls().unique(maintain_order=True).head(50)
        numeric[at] = mostly_numbers([cell.strip() for cell in cells])
    return numeric


def _id_column(
    grid: Grid, columns: Sequence[int], numeric: Sequence[bool | None], is_sample: Known
) -> int | None:
    if not columns:
        return None
    first, name = columns[0], grid.names[columns[0]]
    named = [at for at in columns if names_ids(grid.names[at])]
    named.sort(key=lambda at: not names_main_ids(grid.names[at]))
    others = [at for at in named + [at for at in columns if not numeric[at]] if at != first]
    others = [at for at in others if _varies(grid.preview[at])]
    if _counts_rows(grid, first, is_sample):
        return others[0] if others else first
    main = [at for at in named if names_main_ids(grid.names[at]) and not numeric[at]]
    if main and names_a_fact(name) and not names_main_ids(name):
        return main[0]
    if first in named or not name:
        return first
    if not numeric[first]:
        return others[0] if others and not _varies(grid.preview[first]) else first
    cells = grid.preview[first]
    serial = all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells)
    if serial and not is_sample(name) and not (others and others[0] in named):
        # Among counts, a first column of whole numbers is as likely to be a sample.
        decimals = any(
            not (cell.isdecimal() or is_gap(cell))
            for at in columns[1:20]
            if numeric[at]
            for cell in grid.preview[at]
        )
        if decimals or names_a_fact(name) or cells == tuple(sorted(cells, key=_by_size)):
            return first
    return others[0] if others else None


def _counts_rows(grid: Grid, column: int, is_sample: Known) -> bool:
    cells = grid.preview[column]
    if not names_a_counter(grid.names[column]) or is_sample(grid.names[column]):
        return False
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    if int(cells[0]) <= 1 and all(int(b) - int(a) == 1 for a, b in pairwise(cells)):
        return True
    # A filtered or sorted frame keeps its old row numbers, and has its ids in another column.
    named = [name for name in grid.names[column + 1 :] if names_ids(name)]
    if not named or any(map(names_main_ids, named)):
        return bool(named)
    numbers = grid.strings([column]).to_series().cast(pl.Int64, strict=False)
    return bool((numbers < 10 * grid.height).all())  # Entrez ids beside symbols run far higher


def _by_size(digits: str) -> tuple[int, str]:
    return len(digits), digits


def _varies(cells: Sequence[str]) -> bool:
    return len(set(cells)) > 1 or len(cells) == 1


def _mostly(test: Known, names: Sequence[str]) -> bool:
    return 2 * sum(map(test, names)) > len(names)
