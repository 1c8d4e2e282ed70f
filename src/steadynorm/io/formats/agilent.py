"""Agilent's Feature Extraction files, and the GeneView files that it writes for miRNA arrays."""

import re
from dataclasses import replace

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.study import TableStudy
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.tabular.grid_study import grid_study, pop_flags, spot_study
from steadynorm.io.tabular.header import first_row, header_with
from steadynorm.io.tabular.roles import Roles
from steadynorm.io.tabular.rows import split_line
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_SECTION = rb'\n"?%s"?([\t,;])'
_DYES = {"g": "Cy3", "r": "Cy5"}
_CONTROL_TYPES = ("1", "-1")
_UNPRINTED_TYPES = ("-20000", "-30000")  # "not a probe" and "ignore"


def read_features(source: Source, _hints: Hints) -> TableStudy:
    if not (start := re.search(_SECTION % b"FEATURES", source.data)):
        raise InputError(
            "The Feature Extraction file is cut short: it has no FEATURES table.",
            "Download it again.",
            source.path,
        )
    head, table = source.data[: start.start() + 1], source.data[start.start() + 1 :]
    grid = TextGrid(table, source.path, first_row, first_line=head.count(b"\n") + 1)
    signals = {
        colour: at
        for colour in _DYES
        if (at := grid.find(f"{colour}MedianSignal", f"{colour}MeanSignal")) is not None
    } or {"g": grid.require("gMedianSignal")}
    flags = ["ControlType", "IsManualFlag", *(f"{colour}IsFeatNonUnifOL" for colour in signals)]
    facts = grid.find_all("GeneName", "SystematicName", "Description", *flags)
    roles = Roles(grid.require("ProbeName", "SystematicName"), list(signals.values()), facts)
    study = grid_study(grid, roles, "Agilent Feature Extraction", [_DYES[c] for c in signals])

    _, empty = pop_flags(study, "ControlType", *_UNPRINTED_TYPES)
    study, controls = pop_flags(study, "ControlType", *_CONTROL_TYPES)
    study, by_hand = pop_flags(study, "IsManualFlag", "1")
    bad = np.empty(study.values.shape, dtype=bool)
    for at, colour in enumerate(signals):
        study, uneven = pop_flags(study, f"{colour}IsFeatNonUnifOL", "1")
        bad[:, at] = by_hand | uneven
    announced = _header_value(head, "STATS", "TotalNumFeatures") or ""
    if announced.isdecimal() and len(announced) < 10 and len(study.ids) < 0.9 * int(announced):
        note = (
            f"{source.path.name} holds {len(study.ids):,} of the {int(announced):,} features "
            "that it announces: it was filtered or cut short."
        )
        study = replace(study, notes=[*study.notes, note])
    scanned = {"scan_date": _iso_date(_header_value(head, "FEPARAMS", "Scan_Date"))}
    return spot_study(study, source.path, controls=controls, bad=bad, empty=empty, facts=scanned)


def _header_value(head: bytes, section: str, key: str) -> str | None:
    if not (found := re.search(_SECTION % section.encode() + rb"(.*)\n[^\t,;]*.(.*)", head)):
        return None
    keys, values = (split_line(found[n].decode(errors="ignore"), found[1].decode()) for n in (2, 3))
    return dict(zip(keys, values, strict=False)).get(key)


def _iso_date(written: str | None) -> str | None:
    found = re.match(r"(\d\d)-(\d\d)-(\d{4})", written or "")
    return f"{found[3]}-{found[1]}-{found[2]}" if found else None


def read_gene_view(source: Source, _: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, header_with("gTotalGeneSignal"))
    roles = Roles(
        grid.require("SystematicName", "GeneName"),
        [grid.require("gTotalGeneSignal")],
        grid.find_all("ControlType"),
    )
    study = grid_study(grid, roles, "Agilent GeneView", [""])
    study, controls = pop_flags(study, "ControlType", *_CONTROL_TYPES)
    return replace(study, controls=controls, scale="linear")


FEATURE_EXTRACTION = Format(
    lambda source: re.search(
        _SECTION % b"(?:FEPARAMS|FEATURES\\W+FeatureNum)", b"\n" + source.start
    ),
    read_features,
)
GENE_VIEW = Format(lambda source: source.has_column(r"gTotalGeneSignal"), read_gene_view)
