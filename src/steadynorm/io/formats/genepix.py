"""GenePix results (GPR)."""

import re

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.tabular.grid_study import grid_study, pop_flags, spot_study
from steadynorm.io.tabular.header import first_row
from steadynorm.io.tabular.roles import Roles
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_HEADER = re.compile(rb"(?im)^(?=[^=\n]*\bBlock\b)[^\n]*?\bF\d{1,4} Median")
_DYES = {"532": "Cy3", "543": "Cy3", "550": "Cy3", "633": "Cy5", "635": "Cy5", "650": "Cy5"}
_BAD, _ABSENT = "-100", "-75"  # "not found" (-50) is a dim spot, whose value counts
_UNPRINTED = {"empty", "blank", "null"}


def read(source: Source, _hints: Hints) -> TableStudy:
    if not (header := _HEADER.search(source.start)):
        raise InputError(
            "The GenePix file has no table of spots with a column such as 'F635 Median'.",
            "Give the results file (GPR), not the array list (GAL), and check that it is whole.",
            source.path,
        )
    head = source.data[: header.start()]
    grid = TextGrid(
        source.data[header.start() :], source.path, first_row, first_line=head.count(b"\n") + 1
    )
    medians = (re.fullmatch(r"(?i)F(\d+) Median", name) for name in grid.names)
    signals = sorted((_DYES.get(m[1], m[1]), at) for at, m in enumerate(medians) if m)
    facts = grid.find_all("GeneName", "Name", "Description", "ControlType", "Flags")
    roles = Roles(grid.require("ID", "Name"), [at for _, at in signals], facts)
    study = grid_study(grid, roles, "GenePix GPR", [dye for dye, _ in signals])

    _, ignored = pop_flags(study, "ControlType", "ignore")
    study, controls = pop_flags(study, "ControlType", "pos", "neg", "true")
    study, bad = pop_flags(study, "Flags", _BAD, _ABSENT)
    unprinted = np.array([name.lower() in _UNPRINTED for name in study.ids], dtype=bool)
    date = re.search(rb"DateTime=(\d{4})/(\d\d)/(\d\d)", head)
    return spot_study(
        study,
        source.path,
        controls=controls,
        bad=bad[:, None],
        empty=ignored | unprinted,
        facts={"scan_date": b"-".join(date.groups()).decode() if date else None},
    )


FORMAT = Format(lambda source: re.match(rb'(?:.*\n){0,5}?"?ATF"?[\s,;"]+1', source.start), read)
