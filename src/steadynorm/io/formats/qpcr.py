"""qPCR: an instrument's list of wells, and tables in which a word stands for no amplification."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.normalized import LAST_CYCLE
from steadynorm.core.study import TableStudy
from steadynorm.io.formats import table
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.tabular.grid import as_cells
from steadynorm.io.tabular.header import first_row
from steadynorm.io.tabular.rows import find_separator
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_LARGEST = 2**22  # bytes; no plate comes near, and searching a large table takes time
_UNDETECTED = rb'[" ]*(?:undet(?:ermined|ected|\.)?|no ?c[tqp]|no amp|not detected)[" ]*?'
_SAMPLE = ("Sample Name", "Sample", "Sample ID", "Name")
_TARGET = ("Target Name", "Target", "Detector Name", "Detector", "Gene Name", "Gene", "Assay")
# Applied Biosystems' software writes its small capital T as a Cyrillic letter.
_CYCLE = ("Ct", "Cq", "C\u0442", "Crt", "C(t)", "Cp", "Ct Mean", "Cq Mean")
_CYCLE_CELL = re.compile(
    '(?im)[\t,;\n][" ]*(?:c(?:[tqp]|\u0442|rt|[(]t[)])|c[tq].mean)[" ]*(?=[\t,;]|$)'.encode()
)
_WELL_CELL = rb'(?:^|[\t,;])"?well\b[^\t,;]{0,10}(?:[\t,;]|$)'
# Further sections, or the analysis' settings, may follow. A line with a well or a Ct goes on.
_END = re.compile(
    rb'\n\[|\n[\t,; ]*\n(?![\t,;\s]|"?[A-P]?\d|.*[\t,;][" ]*(?:[A-P]\d|\d\d[.,]\d|Undet))'
)
_CURVES = re.compile(
    rb'(?im)^(?=.*\b(?:well|sample.?pos)\b)(?:.*[\t,;])?[" ]*cycle(?: ?#|.number)?[" ]*(?:[\t,;]|$)'
)
# The lower of the two lines that head a BioMark's table.
_BIOMARK = re.compile(rb"(?m)^ID(.)Name.Type.rConc.Name.Type.Value(?=.*Call)")
_NO_SAMPLE = re.compile(r"(?i)ntc|nrt|nac|no.?(rt|template).*|st(andar)?d(-\d+)?|(neg|pos).ctrl.*")

_NO_CYCLE = 999  # as a BioMark writes it

# The cycles of each target and sample: NaN for no amplification, and none for a failed well.
_Wells = dict[tuple[str, str], list[float]]


def _wells_header(source: Source) -> int | None:
    """Where the line begins that names a cycle, beside a sample and a target or beside a well.

    Wells that lack a target are refused here, since as a table their columns would be samples.
    """
    if not source.start or len(source.data) > 4 * _LARGEST:
        return None
    if not re.search(rb"(?i)sample|well|pos", source.start[:8192]):
        return None
    if found := _BIOMARK.search(source.start[:8192]):
        return found.start()
    data = source.data if re.search(rb"[\t,;]", source.start) else source.data.replace(b" ", b"\t")
    for cell in _CYCLE_CELL.finditer(b"\n" + data):  # the cycle may come first
        start = data.rfind(b"\n", 0, cell.start()) + 1
        line = data[start : cell.end() + 4096].partition(b"\n")[0].lower()
        lightcycler = {b"pos", b"name", b"cp"} <= set(re.findall(rb"\w+", line))
        targeted = re.search(rb"target|detector|gene|assay", line)
        if re.search(b"sample" if targeted else _WELL_CELL, line) or lightcycler:
            return start if len(_CYCLE_CELL.findall(line)) <= 2 else None
    return None


def read_wells(source: Source, _: Hints) -> TableStudy:
    """Wells of one sample and target are averaged, without those that did not amplify."""
    start = _wells_header(source) or 0
    results = _END.split(source.data[start:])[0]
    results = _BIOMARK.sub(rb"Well\1Sample\1Task\1rConc\1Target\1Type\1Ct", results, 1)
    line = source.data.count(b"\n", 0, start) + 1
    results = _without_words(replace(source, data=results))
    grid = TextGrid(results, source.path, first_row, first_line=line)
    sample_column, target_column = grid.require(*_SAMPLE), grid.find(*_TARGET)
    if target_column is None:
        raise InputError(
            "This list of wells does not say which target each one measured.",
            "Add a column 'Target' with each well's gene.",
            source.path,
        )
    named = [sample_column, target_column]
    marks = grid.find_all("Omit", "Task", "Content", "Call")
    texts, cycles = grid.read(named + marks, [grid.require(*_CYCLE)])
    samples, targets, *flags = map(as_cells, texts)
    if (include := grid.find("Include")) is not None:  # a LightCycler's list
        included, amounts = grid.read([include], grid.find_all("Standard"))
        used = zip(as_cells(included.to_series()), amounts, strict=True)
        flags.append([str(str(word).lower() == "false" or (own > 0).any()) for word, own in used])
    wells: _Wells = {}
    for sample, target, cycle, *words in zip(samples, targets, cycles[:, 0], *flags, strict=True):
        if sample and target and not any(map(_is_no_sample, (sample, *words))):
            found = wells.setdefault((target, sample), [])
            if not 0 < cycle < LAST_CYCLE:
                found.append(np.nan)
            elif "Fail" not in words:  # a curve of the wrong shape, whose Ct says nothing
                found.append(cycle)
    if not wells:
        raise InputError(
            "No well has both a sample's name and a target's.",
            "Name them in the plate's setup, and export the results again.",
            source.path,
        )
    note = "Replicate wells were averaged. Standards, blanks and omitted wells were left out"
    if gone := set(filter(None, samples)).difference(sample for _, sample in wells):
        note += f", and with them all of {listing(sorted(gone))}"
    return _averaged(wells, [*grid.notes, f"{note}."])


def _averaged(wells: _Wells, notes: Sequence[str]) -> TableStudy:
    targets, samples = (list(dict.fromkeys(names)) for names in zip(*wells, strict=True))

    def mean(cycles: Sequence[float]) -> float:
        amplified = [cycle for cycle in cycles if not np.isnan(cycle)]
        return float(np.mean(amplified or np.nan))

    return TableStudy(
        ids=targets,
        samples=samples,
        values=np.array([[mean(wells.get((t, s), ())) for s in samples] for t in targets]),
        unmeasured=np.array([[not wells.get((t, s)) for s in samples] for t in targets]),
        format="qPCR wells",
        scale="ct",
        notes=notes,
    )


def join_plates(plates: Sequence[TableStudy]) -> Sequence[TableStudy]:
    """A sample's targets may lie on several plates. The same ones twice suggest two samples."""
    runs = Counter((name, frozenset(plate.ids)) for plate in plates for name in plate.samples)
    if max(runs.values()) > 1 or len({name for name, _ in runs}) == len(runs):
        return plates
    wells: _Wells = {}
    for plate in plates:
        for (row, column), cycle in np.ndenumerate(plate.values):
            found = wells.setdefault((plate.ids[row], plate.samples[column]), [])
            if not plate.layers["unmeasured"][row, column]:
                found.append(float(cycle))
    notes = list(dict.fromkeys(note for plate in plates for note in plate.notes))
    notes.append(f"The {len(plates)} plates were joined by their samples' names.")
    return [replace(_averaged(wells, notes), sources=plates[0].sources)]


def _is_no_sample(cell: str | None) -> bool:
    return bool(cell and (cell.lower() == "true" or _NO_SAMPLE.fullmatch(cell)))


def _without_words(source: Source, instead: bytes = b"NA") -> bytes:
    edge = b"[%s\n]" % find_separator(source.data, source.path).encode()
    return re.sub(
        b"(?i)(%s)%s(?=%s|$)" % (edge, _UNDETECTED, edge), rb"\g<1>" + instead, source.data
    )


def read_table(source: Source, hints: Hints) -> TableStudy:
    """The word may as well name a sample, as of reads without a barcode, or describe a gene."""
    study = table.read(replace(source, data=_without_words(source, b"%d" % _NO_CYCLE)), hints)
    worded, blank = study.values == _NO_CYCLE, np.isnan(study.values)
    known = study.values[~worded & ~blank]
    cycles = worded.any() and len(known) and 15 < np.median(known) <= 40
    if str(_NO_CYCLE) in study.samples or not cycles:
        return table.read(source, hints)
    values = np.where(worded, np.nan, study.values)
    return replace(study, values=values, unmeasured=blank, format="qPCR table", scale="ct")


def _has_words(source: Source) -> bool:
    if not source.start or len(source.data) > _LARGEST:
        return False
    hinted = re.search(rb"ndet|no[ ]?[ca]|not det", source.data.lower())  # far quicker
    return bool(hinted) and _without_words(source) != source.data


def _refuse_curves(source: Source, _: Hints) -> TableStudy:
    raise InputError(
        "It holds each well's fluorescence, cycle by cycle, and no Ct values.",
        "Analyse the run in the instrument's software, and export the results, with Ct, Cq or Cp.",
        source.path,
    )


CURVES = Format(lambda source: _CURVES.search(source.start[:8192]), _refuse_curves)
WELLS = Format(lambda source: _wells_header(source) is not None, read_wells, join_plates)
TABLE = Format(_has_words, read_table)
