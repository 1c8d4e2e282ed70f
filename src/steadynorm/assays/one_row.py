"""One row for each gene, where rows are whole measurements of it, such as probe sets.

Many of those never respond, so a median over them hides a change. The brightest row is the one
most likely to work, and choosing it does not look at the samples' labels.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steadynorm.assays.scale_signs import PROTEIN_ID, mostly
from steadynorm.core.design import codes_of
from steadynorm.core.errors import InputError
from steadynorm.core.matrix import Matrix
from steadynorm.core.study import Study
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.io.gene_ids import SEVERAL
from steadynorm.stats.descriptive import row_means

# Accessions and probes' ids have long numbers or underscores. nCounter's panels hold controls too.
_SYMBOL = re.compile(r"(?!.*\d{4})(?=.*[A-Z\d])[A-Za-z][A-Za-z\d./-]+|(POS|NEG)(_.*)?")
_MOST_PROBE_SETS = 5  # of a typical gene; chips' probes and replicate spots come by the ten
_LONE_SHARE = 0.2  # of genes with one row, which must then be a whole measurement
# A summary would hide a gene whose brightest row has this many times the SD of its middle one.
_SD_RATIO = 3.0
_HIDDEN_SHARE = 0.01  # of genes like that, which marks the rows as probe sets


@dataclass(frozen=True)
class Chosen:
    rows: Ints  # in rising order
    names: Sequence[str]
    note: str


def control_probes(study: Study) -> Bools:
    """The study's rows that measure the assay, and no gene."""
    named = np.array([name[:4].upper() == "AFFX" for name in study.ids], dtype=bool)
    return named if study.controls is None else named | study.controls


def symbols_of(study: Study) -> Sequence[str | None]:
    """Each row's symbol, for --by-gene."""
    if symbols := study.annotation.get("symbol") or study.genes:
        return symbols
    are_symbols = mostly(_SYMBOL, study.ids) and not mostly(PROTEIN_ID, study.ids)
    if are_symbols or len(set(study.ids)) < len(study.ids):
        return study.ids
    raise InputError(
        "--by-gene needs each row's gene symbol, and the input has none.",
        "Give --annotation a table of ids and symbols.",
    )


def choose_rows(
    study: Study, genes: Sequence[str | None], rows: Ints, matrix: Matrix, anchors: Bools | None
) -> Chosen:
    """Of `matrix`, which has these `rows` of the study. `genes` and `anchors` have all of them.

    A row of several genes stays only if none has a row to itself, and a row of none only if it is
    to anchor the normalization.
    """
    names = [genes[row] or "" for row in rows.tolist()]
    single = {name for name in names if SEVERAL not in name}
    usable = np.array(
        [n != "" and (n in single or single.isdisjoint(n.split(SEVERAL))) for n in names]
    )
    unnamed = int((~usable).sum())
    for at in np.flatnonzero(~usable & (False if anchors is None else anchors[rows])):
        names[at], usable[at] = study.ids[rows[at]], True
    codes, (seen, level) = codes_of(names), matrix.per_gene(_strength).T
    order = np.lexsort((-level, -seen, control_probes(study)[rows], codes))
    order = order[usable[order]]
    kept = np.sort(order[np.diff(codes[order], prepend=-1) != 0])
    if not len(kept):
        raise InputError("No row has a gene symbol.", "Give --annotation a table that has them.")
    note = f"Each of {len(kept):,} genes is its brightest row, of {len(rows):,} rows in all."
    if unnamed:
        note += f" {unnamed:,} rows have no gene of their own."
    return Chosen(kept, [names[at] for at in kept], note)


def _strength(_: slice, values: Floats) -> Floats:
    """The share of values present, in quarters, comes before their mean."""
    present = np.ceil(4 * (~np.isnan(values)).mean(axis=1))
    return np.column_stack([present, row_means(values)])


def are_probe_sets(study: Study, matrix: Matrix) -> bool:
    """Whether the rows that a probe map joins are whole measurements, and not parts of one."""
    genes = study.genes or ()
    if all(gene.startswith(name) for gene, name in zip(genes, study.ids, strict=True)):
        return False  # replicate spots
    sizes = np.array(list(Counter(genes).values()))
    if np.median(sizes) > _MOST_PROBE_SETS or sizes.max() == 1:
        return False
    if (sizes == 1).mean() >= _LONE_SHARE:
        return True

    # Otherwise the values must show it: the brightest row varies, and the typical one does not.
    offsets = matrix.per_array(lambda _, values: row_means(values.T))

    def describe(_: slice, values: Floats) -> Floats:
        level = row_means(values - offsets)
        return np.column_stack([level, row_means((values - offsets - level[:, None]) ** 2)])

    (level, variance), codes = np.nan_to_num(matrix.per_gene(describe)).T, codes_of(genes)
    starts = sizes.cumsum() - sizes
    lead = variance[np.lexsort((-level, codes))[starts]]
    middle = variance[np.lexsort((variance, codes))[starts + (sizes - 1) // 2]]
    hidden = lead > _SD_RATIO**2 * np.maximum(middle, np.median(variance))
    return bool(hidden.mean() >= _HIDDEN_SHARE)
