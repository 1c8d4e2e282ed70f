"""GCT, versions 1.2 and 1.3."""

import re
from dataclasses import replace

from steadynorm.core.errors import InputError
from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.tabular.grid_study import grid_study
from steadynorm.io.tabular.header import first_row
from steadynorm.io.tabular.roles import Roles
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_START = re.compile(rb'(?:.*\n){0,5}?"?#1\.[23][\s",;]*\n((?:[ \t",;]*\d{1,12}\b){2,4})[ \t",;]*\n')


def read(source: Source, _: Hints) -> TableStudy:
    start = _START.match(source.start)
    assert start
    rows, arrays, row_facts, sample_facts = [*map(int, re.findall(rb"\d+", start[1])), 1, 0, 0][:4]
    table, line = source.data[start.end() :], start[0].count(b"\n") + 1
    grid = TextGrid(
        table, source.path, first_row, first_line=line, label_rows=sample_facts, rest=source.rest
    )
    columns = [at for at, name in enumerate(grid.names) if at > row_facts and name]
    facts = range(1, min(1 + row_facts, len(grid.names)))
    study = grid_study(grid, Roles(0, columns, facts), "GCT")
    if study.values.shape != (rows, arrays):
        raise InputError(
            f"The GCT file announces {rows:,} rows and {arrays:,} samples, "
            f"but holds {len(study.ids):,} and {len(study.samples):,}.",
            "If it was cut short, fetch it again; if it was edited, correct its second line.",
            source.path,
        )
    annotation = {
        name: cells
        for name, cells in study.annotation.items()
        if set(cells) != {"na"} and cells != study.ids
    }
    return replace(study, annotation=annotation, sheet=grid.label_columns(columns))


FORMAT = Format(lambda source: _START.match(source.start), read, streams=True)
