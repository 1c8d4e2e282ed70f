"""The formats of expression data, in the order in which they are tried."""

from dataclasses import replace

from steadynorm.core.errors import InputError
from steadynorm.core.study import TableStudy
from steadynorm.io.formats import (
    agilent,
    diann,
    fragpipe,
    gct,
    genepix,
    genomestudio,
    geo,
    h5ad,
    long_reports,
    maxquant,
    perseus,
    proteome_discoverer,
    read_counts,
    spectronaut,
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
    perseus.FORMAT,
    long_reports.DIANN,
    long_reports.SPECTRONAUT,
    long_reports.OTHERS,
    maxquant.FORMAT,
    spectronaut.FORMAT,
    diann.FORMAT,
    fragpipe.COMBINED,
    fragpipe.TMT,
    proteome_discoverer.FORMAT,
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
