"""Illumina's GenomeStudio and BeadStudio profiles, of probes, genes or control probes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.tabular.grid_study import grid_study
from steadynorm.io.tabular.header import header_with
from steadynorm.io.tabular.roles import Roles
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_SIGNAL = re.compile(r"(?i)(.+)[.:_ ]AVG.Signal|AVG.Signal[-.:_ ](.+)")
_DETECTION = re.compile(r"(?i)(.+)[.:_ ]Detection(?:.Pval)?|Detection(?:.Pval)?[-.:_ ](.+)")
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
    p_values = {m[1] or m[2]: at for at, m in enumerate(map(_DETECTION.fullmatch, grid.names)) if m}
    samples = list(signals.values())
    paired = [p_values[name] for name in samples] if p_values.keys() >= set(samples) else []
    roles = Roles(id_column, [*signals, *paired], facts)
    study = grid_study(grid, roles, "Illumina GenomeStudio", samples)
    values, detection = np.hsplit(study.values, [len(samples)])
    study = replace(study, values=values, detection=detection if paired else None)
    targets = study.annotation.get("TargetID", study.ids)
    controls = np.array([bool(_CONTROL.fullmatch(target or "")) for target in targets])
    return replace(study, controls=controls if controls.any() else None)


def add_negatives(files: Sequence[TableStudy]) -> list[TableStudy]:
    """A control profile holds no further arrays: its negative probes go under the others' rows."""
    profiles = [file for file in files if file.controls is not None and file.controls.mean() > 0.9]
    others = [file for file in files if not any(file is profile for profile in profiles)]
    return [_with_negatives(file, profiles) for file in others] if profiles and others else [*files]


def _with_negatives(study: TableStudy, profiles: Sequence[TableStudy]) -> TableStudy:
    profile = next((each for each in profiles if set(study.samples) <= set(each.samples)), None)
    if profile is None:
        raise InputError(
            f"No control profile has all of its samples, such as {listing(study.samples[:3])}; "
            f"{profiles[0].sources[0].name} has {listing(profiles[0].samples[:3])}.",
            "Export both with the same names, or leave the control profile out.",
            study.sources[0],
        )
    targets = profile.annotation.get("TargetID", profile.ids)
    rows = [at for at, target in enumerate(targets) if (target or "").lower() == "negative"]
    columns = [profile.samples.index(name) for name in study.samples]
    blank = [None] * len(rows)
    annotation = {name: [*cells, *blank] for name, cells in study.annotation.items()}
    own = study.annotation.get("TargetID", [None] * len(study.ids))
    flagged = np.zeros(len(study.ids), dtype=bool) if study.controls is None else study.controls
    gaps = np.full((len(rows), len(columns)), np.nan)
    return replace(
        study,
        ids=[*study.ids, *(f"NEGATIVE {number + 1}" for number in range(len(rows)))],
        values=np.vstack([study.values, profile.values[np.ix_(rows, columns)]]),
        detection=None if study.detection is None else np.vstack([study.detection, gaps]),
        annotation=annotation | {"TargetID": [*own, *["NEGATIVE"] * len(rows)]},
        controls=np.append(flagged, np.ones(len(rows), dtype=bool)),
    )


FORMAT = Format(lambda source: source.has_column("AVG.Signal"), read, add_negatives)
