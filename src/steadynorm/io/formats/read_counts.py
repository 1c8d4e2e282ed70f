"""Files of one RNA-seq sample, of whose several columns only one holds the counts."""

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
from steadynorm.io.tabular.rows import Row
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid

_PROGRAMS = {"NumReads": "Salmon", "est_counts": "kallisto", "expected_count": "RSEM"}
_COUNTS = "Num.?Reads|est.counts|expected.count"
_STAR = re.compile(rb'(?m)^ *"?N_unmapped"?([\t,; ]+"?\d+"?){3}[\t,; ]*\n')
_STRANDS = ("both strands", "the first read's strand", "the second read's strand")
_STRANDED, _LEANING = 0.8, 0.7  # shares of the reads on one strand: in the study, in every file
_UNLIKE_SHARES = 0.25  # halfway from an unstranded library's share, 0.5, to a stranded one's


def read_estimates(source: Source, _: Hints) -> TableStudy:
    grid = TextGrid(source.data, source.path, header_with(_COUNTS))
    counts = grid.require(*_PROGRAMS)
    program = next(_PROGRAMS[name] for name in _PROGRAMS if grid.find(name) == counts)
    lengths = grid.find("EffectiveLength", "eff_length")
    ids = grid.find("Name", "target_id", "transcript_id", "gene_id") or 0
    roles = Roles(ids, [counts] if lengths is None else [counts, lengths], [])
    study = grid_study(grid, roles, f"{program} counts", [""])
    return replace(
        study,
        values=study.values[:, :1],
        lengths=None if lengths is None else study.values[:, 1:],
        scale="counts",
    )


def _has_estimates(source: Source) -> bool:
    """A table of many samples, merged from such files, has the column more than once."""
    found = re.findall(
        rf'(?im)(?:^|[\t,;])[" ]*(?:{_COUNTS})[" ]*(?=[\t,;]|$)'.encode(), source.start
    )
    return len(found) == 1 and source.has_column("TPM")


def read_gdc(source: Source, _: Hints) -> TableStudy:
    """The GDC treats every library as unstranded, so that its projects can be compared."""
    grid = TextGrid(source.data, source.path, header_with("stranded.first"))
    facts = grid.find_all("gene_name", "gene_type")
    roles = Roles(grid.find("gene_id") or 0, [grid.require("unstranded")], facts)
    return replace(grid_study(grid, roles, "GDC STAR counts", [""]), scale="counts")


def read_star(source: Source, _: Hints) -> TableStudy:
    """With all three columns of counts, until `choose_strand` has seen the study's other files."""
    grid = TextGrid(source.data, source.path, lambda rows: (_first_tally(rows), False))
    if len(grid.names) < 4 or any(map(any, grid.preview[4:])):
        raise InputError("STAR's counts have four columns.", "Give its file unedited.", source.path)
    study = grid_study(grid, Roles(0, [1, 2, 3], []), "STAR counts", _STRANDS)
    return replace(study, scale="counts")


def _first_tally(rows: Sequence[Row]) -> int:
    return next((at for at, row in enumerate(rows) if row[:1] == ["N_unmapped"]), 0)


def _is_star(source: Source) -> bool:
    """A table of three samples, merged from such files, has a header above the same row."""
    found = _STAR.search(source.start[:4096])
    above = source.start[: found.start()].splitlines() if found else []
    return bool(found) and not any(len(re.findall(rb"[^\t,;]+", line)) >= 3 for line in above)


def choose_strand(files: Sequence[TableStudy]) -> list[TableStudy]:
    """One column for all files: genes that overlap on opposite strands count otherwise in each."""
    reads = np.array([[np.nansum(column) for column in file.values.T[1:]] for file in files]) + 0.5
    shares, pooled = reads / reads.sum(axis=1, keepdims=True), reads.sum(axis=0) / reads.sum()
    strand = int(pooled.argmax())
    stranded = pooled[strand] > _STRANDED and shares[:, strand].min() > _LEANING
    column = 1 + strand if stranded else 0
    notes = [f"By where the study's reads lie, the counts on {_STRANDS[column]} were read."]
    apart = np.abs(shares[:, 0] - np.sort(shares[:, 0])[len(files) // 2]) > _UNLIKE_SHARES
    if apart.any():
        names = listing(str(files[at].sources[0]) for at in np.flatnonzero(apart).tolist())
        notes.append(
            f"The reads of these files lie on other strands than the rest's, as with another "
            f"library kit: {names}. If so, give the kit as --batch."
        )
    return [
        replace(
            file,
            samples=[""],
            values=file.values[:, [column]],
            sheet={"STAR column": [_STRANDS[column]]},
            notes=[*file.notes, *notes],
        )
        for file in files
    ]


ESTIMATES = Format(_has_estimates, read_estimates)
GDC = Format(
    lambda source: source.has_column("stranded.first") and source.has_column("tpm.unstranded"),
    read_gdc,
)
STAR = Format(_is_star, read_star, choose_strand)
