"""What a reader of expression data is given, and what it offers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from steadynorm.core.study import TableStudy
from steadynorm.io.spelling import ColumnPattern
from steadynorm.io.tabular.header import Known
from steadynorm.io.tabular.source import Source


@dataclass(frozen=True)
class Hints:
    """What the user has said besides the file."""

    is_sample: Known = lambda _: False  # whether the sample sheet has this name
    excluded: Known = lambda _: False  # whether --exclude has it
    columns: ColumnPattern | None = None  # --columns, a test of a header as it is written
    keep_contaminants: bool = False


@dataclass(frozen=True)
class Format:
    recognises: Callable[[Source], object]  # true for its files, by their content
    read: Callable[[Source, Hints], TableStudy]
    # Settles what depends on all of a study's files of this format, before they are joined.
    settle: Callable[[Sequence[TableStudy]], Sequence[TableStudy]] | None = None
    streams: bool = False  # `read` also reads a source's `rest`
