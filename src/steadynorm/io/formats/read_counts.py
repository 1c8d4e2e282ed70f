"""Files of one RNA-seq sample, of whose several columns only one holds the counts."""

import re
from dataclasses import replace

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.tabular.grid_study import grid_study
from steadynorm.io.tabular.header import first_row
from steadynorm.io.tabular.roles import Roles
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_COUNTS = {"NumReads": "Salmon", "est_counts": "kallisto", "expected_count": "RSEM"}
_STAR = re.compile(rb"N_unmapped(\t\d+){3}\n")
_STRANDS = ("both strands", "the first read's strand", "the second read's strand")
_STRANDED_SHARE = 0.8


def read_estimates(source: Source, _: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, first_row)
    column = grid.require(*_COUNTS)
    program = next(_COUNTS[name] for name in _COUNTS if grid.find(name) == column)
    return replace(
        grid_study(grid, Roles(0, [column], []), f"{program} counts", [""]), scale="counts"
    )


def read_star(source: Source, _: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, lambda _: (0, False))
    if len(grid.names) != 4:
        raise InputError("STAR's counts have four columns.", "Give its file unedited.", source.path)
    study = grid_study(grid, Roles(0, [1, 2, 3], []), "STAR counts")
    totals = np.nansum(study.values[:, 1:], axis=0)
    column = 1 + int(totals.argmax()) if totals.max() > _STRANDED_SHARE * totals.sum() else 0
    return replace(
        study,
        samples=[""],
        values=study.values[:, [column]],
        scale="counts",
        notes=[
            *study.notes,
            f"By where the reads lie, the counts on {_STRANDS[column]} were read.",
        ],
    )


def _has_estimates(source: Source) -> bool:
    header = source.start.partition(b"\n")[0].decode(errors="ignore").split("\t")
    return "TPM" in map(str.upper, header) and sum(name in _COUNTS for name in header) == 1


ESTIMATES = Format(_has_estimates, read_estimates)
STAR = Format(lambda source: _STAR.match(source.start), read_star)
