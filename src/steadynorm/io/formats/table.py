"""A plain table of genes and arrays: delimited text, a worksheet or Parquet."""

from dataclasses import replace
from functools import partial
from itertools import chain

from steadynorm.core.errors import InputError
from steadynorm.core.names import counted, listing
from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.sheet import is_cls, is_sdrf
from steadynorm.io.spelling import stated_scale
from steadynorm.io.tabular.grid import Grid, parquet_grid
from steadynorm.io.tabular.grid_study import grid_study
from steadynorm.io.tabular.header import matrix_header
from steadynorm.io.tabular.numbers import mostly_numbers
from steadynorm.io.tabular.roles import Roles, find_roles
from steadynorm.io.tabular.rows import split_line
from steadynorm.io.tabular.sample_columns import choose_columns
from steadynorm.io.tabular.source import PARQUET_MAGIC, Source
from steadynorm.io.tabular.text_grid import TextGrid

_SEPARATED = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "pipe", " ": "space"}


def read(source: Source, hints: Hints) -> TableStudy:
    if source.data.startswith(PARQUET_MAGIC):
        grid: Grid = parquet_grid(source)
        return _study(grid, _roles(grid, hints), "Parquet table")
    if is_cls(source) or is_sdrf(
        split_line(source.start.partition(b"\n")[0].decode(errors="ignore"), "\t")
    ):
        raise InputError(
            "This is a sample sheet, not a table of values.", "Give it as --samples.", source.path
        )
    find_header = partial(matrix_header, is_sample=hints.is_sample)
    grid = TextGrid(source.data, source.path, find_header, label_rows=None, rest=source.rest)
    if not grid.has_header and len(find_roles(grid, hints.is_sample).values) > 1:
        raise InputError(
            "The table has no header: its first row already holds values.",
            "Add a row that has `id` and then the samples' names.",
            source.path,
        )
    roles = _roles(grid, hints)
    if grid.above:
        grid.notes.append(f"{counted(len(grid.above), 'line')} above the header held no data.")
    kind = "Excel" if source.worksheet else f"{_SEPARATED[grid.separator]}-separated"
    study = _study(grid, roles, f"{kind} table")
    labels = {} if roles.transposed else grid.label_columns(roles.values, roles.id or 0)
    told = [cell or "" for cell in chain(*grid.above, *labels.values())]
    study = replace(study, scale=study.scale or stated_scale(told))
    if not labels:
        return study
    note = f"These rows below the header describe the samples: {listing(labels)}."
    return replace(study, sheet=labels, notes=[*study.notes, note])


def _roles(grid: Grid, hints: Hints) -> Roles:
    roles = find_roles(grid, hints.is_sample)
    return roles if roles.transposed or not roles.values else choose_columns(grid, roles, hints)


def _study(grid: Grid, roles: Roles, format: str) -> TableStudy:
    unnamed = [at for at in roles.values if not grid.names[at]]
    if unnamed and len(roles.values) > 1:
        raise InputError(
            "The column holds numbers but has no name.",
            "Name it in the header, or delete it.",
            grid.file,
            f"column {unnamed[0] + 1}",
        )
    if numeric := [grid.names[at] for at in roles.facts if mostly_numbers(grid.preview[at])]:
        grid.notes.append(
            f"By their names, these columns are annotation, not samples: "
            f"{listing(dict.fromkeys(numeric))}."
        )
    study = grid_study(grid, roles, format)
    if not roles.transposed:
        corner = [] if roles.id is None else [grid.names[roles.id]]
        scales = {stated_scale([*corner, name]) for name in study.samples}
        return replace(study, scale=scales.pop() if len(scales) == 1 else None)
    return TableStudy(
        ids=study.samples,
        samples=study.ids,
        values=study.values.T,
        format=format,
        sheet=study.annotation,
        notes=[*study.notes, "The table's rows are samples, so it was transposed."],
    )


FORMAT = Format(lambda _: True, read, streams=True)
