"""qPCR: an instrument's list of wells, and tables in which a word stands for no amplification."""

import re
from dataclasses import replace

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.normalized import LAST_CYCLE
from steadynorm.core.study import TableStudy
from steadynorm.io.formats import table
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.tabular.header import first_row
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_LARGEST = 2**22  # bytes; no plate comes near, and searching a large table takes time
_UNDETECTED = re.compile(
    rb'(?im)[\t,;][" ]*(undet(?:ermined|ected|\.)?|no ?c[tqp]|no amp|not detected)[" ]*(?=[\t,;]|$)'
)
_SAMPLE = ("Sample Name", "Sample", "Sample ID")
_TARGET = ("Target Name", "Target", "Detector Name", "Detector", "Gene Name", "Gene", "Assay")
# Applied Biosystems' software writes its small capital T as a Cyrillic letter.
_CYCLE = ("Ct", "Cq", "C\u0442", "Crt", "Cp", "Ct Mean", "Cq Mean")
_CYCLE_CELL = re.compile(
    '(?im)[\t,;][" ]*(?:c(?:[tqp]|\u0442|rt)|c[tq].mean)[" ]*(?=[\t,;]|$)'.encode()
)
_NO_SAMPLE = re.compile(r"(?i)ntc|nrt|nac|no.?(rt|template).*|st(andar)?d(-\d+)?|(neg|pos).ctrl.*")


def _wells_header(source: Source) -> int | None:
    """Where the line begins that names a sample, a target and a cycle."""
    if not source.start or len(source.data) > 4 * _LARGEST:
        return None
    if not re.search(rb"(?i)sample", source.start[:8192]):
        return None
    for cell in _CYCLE_CELL.finditer(source.data):
        start = source.data.rfind(b"\n", 0, cell.start()) + 1
        line = source.data[start : cell.end() + 4096].partition(b"\n")[0].lower()
        if b"sample" in line and re.search(rb"target|detector|gene|assay", line):
            return start if len(_CYCLE_CELL.findall(line)) <= 2 else None
    return None


def read_wells(source: Source, _: Hints) -> TableStudy:
    """Wells of one sample and target are averaged, without those that did not amplify."""
    start = _wells_header(source) or 0
    # Further sections, or the settings of the analysis, may follow.
    results = re.split(rb"\n\[|\n[\t,; ]*\n(?![\t,;\s]|\"?[A-P]?\d)", source.data[start:])[0]
    line = source.data.count(b"\n", 0, start) + 1
    grid = TextGrid(_without_words(results), source.path, first_row, first_line=line)
    named = [grid.require(*_SAMPLE), grid.require(*_TARGET)]
    marks = grid.find_all("Omit", "Task", "Content")
    (samples, targets, *flags), cycles = grid.read(named + marks, [grid.require(*_CYCLE)])
    wells: dict[str, dict[str, list[float]]] = {}
    for sample, target, cycle, *words in zip(samples, targets, cycles[:, 0], *flags, strict=True):
        if sample and target and not any(map(_is_no_sample, (sample, *words))):
            amplified = [cycle] if 0 < cycle < LAST_CYCLE else []
            wells.setdefault(target, {}).setdefault(sample, []).extend(amplified)
    if not wells:
        raise InputError(
            "No well has both a sample's name and a target's.",
            "Name them in the plate's setup, and export the results again.",
            source.path,
        )
    names = list(dict.fromkeys(sample for found in wells.values() for sample in found))
    means = [[np.mean(found.get(name) or np.nan) for name in names] for found in wells.values()]
    note = "Replicate wells were averaged. Standards, blanks and omitted wells were left out."
    return TableStudy(
        ids=list(wells),
        samples=names,
        values=np.array(means),
        format="qPCR wells",
        scale="ct",
        notes=[*grid.notes, note],
    )


def _is_no_sample(cell: str | None) -> bool:
    return bool(cell and (cell.lower() == "true" or _NO_SAMPLE.fullmatch(cell)))


def _without_words(data: bytes) -> bytes:
    return _UNDETECTED.sub(lambda cell: cell[0][:1] + b"NA", data)


def read_table(source: Source, hints: Hints) -> TableStudy:
    """The word may as well name a sample, as of reads without a barcode, or describe a gene."""
    study = table.read(replace(source, data=_without_words(source.data)), hints)
    known = study.values[np.isfinite(study.values)]
    gaps = len(known) < study.values.size
    if "NA" in study.samples or not (gaps and len(known) and 15 < np.median(known) <= 40):
        return table.read(source, hints)
    return replace(study, format="qPCR table", scale="ct")


def _has_words(source: Source) -> bool:
    return bool(source.start and len(source.data) <= _LARGEST and _UNDETECTED.search(source.data))


WELLS = Format(lambda source: _wells_header(source) is not None, read_wells)
TABLE = Format(_has_words, read_table)
