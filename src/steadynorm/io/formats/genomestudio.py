"""Illumina's GenomeStudio and BeadStudio profiles, of probes, genes or control probes."""

import re
from dataclasses import replace

import numpy as np

from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.tabular.grid_study import grid_study
from steadynorm.io.tabular.header import header_with
from steadynorm.io.tabular.roles import Roles
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_SIGNAL = re.compile(r"(?i)(.+)[.:_ ]AVG.Signal|AVG.Signal[-.:_ ](.+)")
_IDS = ("PROBE_ID", "ProbeID", "Array_Address_Id", "TargetID", "ID_REF")
_CONTROL = re.compile(
    r"(?i)biotin|cy3_hyb|housekeeping|labeling|negative|(high|low)_stringency_hyb|ercc-\d+"
)


def read(source: Source, _: Hints) -> TableStudy:
    # A final report goes on with further sections, such as its samples table.
    first = re.search(rb"(?i)AVG.Signal", source.data)
    assert first
    end = source.data.find(b"\n[", first.end())
    grid = TextGrid(source.data[: end if end > 0 else None], source.path, header_with("AVG.Signal"))
    signals = {at: m[1] or m[2] for at, m in enumerate(map(_SIGNAL.fullmatch, grid.names)) if m}
    # ProbeID is the bead's address and PROBE_ID its name, and they differ only in spelling.
    exact = (grid.names.index(name) for name in _IDS if name in grid.names)
    id_column = next(exact, grid.find(*_IDS) or 0)
    facts = grid.find_all("SYMBOL", "TargetID", "DEFINITION", "ENTREZ_GENE_ID")
    roles = Roles(id_column, list(signals), facts)
    study = grid_study(grid, roles, "Illumina GenomeStudio", list(signals.values()))
    targets = study.annotation.get("TargetID", study.ids)
    controls = np.array([bool(_CONTROL.fullmatch(target or "")) for target in targets])
    return replace(study, controls=controls if controls.any() else None)


FORMAT = Format(lambda source: source.has_column("AVG.Signal"), read)
