"""The formats of expression data, in the order in which they are tried."""

from collections.abc import Iterable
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
    nanostring,
    perseus,
    proteome_discoverer,
    qpcr,
    read_counts,
    spectronaut,
    table,
)
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.join import sharing_rows
from steadynorm.io.tabular.grid import forget_shared_cells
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
    fragpipe.TMT,
    fragpipe.COMBINED,
    proteome_discoverer.FORMAT,
    nanostring.RCC,
    nanostring.TABLE,
    read_counts.STAR,
    read_counts.GDC,
    read_counts.ESTIMATES,
    qpcr.WELLS,
    qpcr.CURVES,
    qpcr.TABLE,
    table.FORMAT,  # takes whatever is left
)


def read_sources(sources: Iterable[Source], hints: Hints) -> list[TableStudy]:
    """A study for each file, ready to be joined."""
    parts: list[TableStudy] = []
    unsettled: dict[Format, list[TableStudy]] = {}
    for source in sources:
        format = next(format for format in FORMATS if format.recognises(source))
        alike = unsettled.setdefault(format, []) if format.settle else parts
        part = _read(format, source, hints)
        alike.append(sharing_rows(part, alike[0]) if alike else part)
    forget_shared_cells()
    for format, alike in unsettled.items():
        assert format.settle
        parts += format.settle(alike)
    return parts


def _read(format: Format, source: Source, hints: Hints) -> TableStudy:
    study = format.read(source if format.streams else source.whole(), hints)
    if not study.ids:
        raise InputError("The table has no rows of values.", "Export it again.", source.path)
    return replace(study, sources=[source.path], notes=[*source.notes, *study.notes])
