"""The formats of expression data, in the order in which they are tried."""

from dataclasses import replace

from steadynorm.core.errors import InputError
from steadynorm.core.study import TableStudy
from steadynorm.io.formats import (
    agilent,
    gct,
    genepix,
    genomestudio,
    geo,
    h5ad,
    maxquant,
    read_counts,
    table,
)
from steadynorm.io.formats.format import Hints
from steadynorm.io.tabular.source import Source

FORMATS = (
    h5ad.FORMAT,
    geo.SOFT,
    geo.SERIES_MATRIX,
    gct.FORMAT,
    genepix.FORMAT,
    agilent.FEATURE_EXTRACTION,
    agilent.GENE_VIEW,
    genomestudio.FORMAT,
    maxquant.FORMAT,
    read_counts.STAR,
    read_counts.ESTIMATES,
    table.FORMAT,  # takes whatever is left
)


def read_source(source: Source, hints: Hints) -> TableStudy:
    format = next(format for format in FORMATS if format.recognises(source))
    study = format.read(source, hints)
    if not study.ids:
        raise InputError("The table has no rows of values.", "Export it again.", source.path)
    return replace(study, sources=[source.path], notes=[*source.notes, *study.notes])
