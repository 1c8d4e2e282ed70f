"""What was read from the user's files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from steadynorm.core.errors import InputError
from steadynorm.core.mapped import take_columns
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints, Scale

Columns = Mapping[str, Sequence[str | None]]  # name -> literal text, None where blank
Reader = Callable[[], Floats]


@dataclass(frozen=True, kw_only=True)
class Study:
    """Arrays and what is known of them. A `TableStudy` or a `ChipStudy`."""

    ids: Sequence[str]  # one per row of a table, or per probe set of a chip
    samples: Sequence[str]
    format: str
    assay: str | None = None  # a name from `assays.registry`, where the reader knows it
    genes: Sequence[str] | None = None  # each id's gene, where ids are probes or replicate spots
    sheet: Columns = field(default_factory=dict)  # one entry per sample, in their order
    sheet_ids: Sequence[str | None] = ()  # each sample as the user's sheet spells it
    sheet_order: Sequence[int] = ()  # the samples, in the order of the sheet's rows
    annotation: Columns = field(default_factory=dict)  # one entry per id
    controls: Bools | None = None  # ids that the format flags as controls; not anchors unless asked
    pair_column: str | None = None  # the sheet's column that pairs samples, if the format does
    excluded: Sequence[str] = ()  # the samples that the user left out
    sources: Sequence[Path] = ()  # every file read
    notes: Sequence[str] = ()  # every guess made, and anything odd, as sentences

    @property
    def file(self) -> Path | None:
        """The one that an error names."""
        return next(iter(self.sources), None)

    def take(self, samples: Sequence[int]) -> Self:
        """The study of these samples, which may repeat."""
        sheet = {name: [cells[at] for at in samples] for name, cells in self.sheet.items()}
        names = [self.samples[at] for at in samples]
        ids = self.sheet_ids and [self.sheet_ids[at] for at in samples]
        return replace(self, samples=names, sheet=sheet, sheet_ids=ids)

    def held(self, build: Callable[[int, Sequence[Reader]], Matrix]) -> Self:
        """The study for repeated use: what it would read again goes into a matrix from `build`."""
        return self


@dataclass(frozen=True)
class Part:
    """One of several files, which need not be on one scale."""

    file: Path
    samples: Sequence[str]
    scale: Scale | None


@dataclass(frozen=True, kw_only=True)
class TableStudy(Study):
    values: Floats  # ids x samples, as in the file, NaN for gaps
    scale: Scale | None = None  # where the file says
    quantity: str | None = None  # the one that was read, where the format holds several
    gaps_were_zeros: bool = False  # the format writes 0 for a value that is missing
    detection: Floats | None = None  # Illumina's detection p-values, shaped as `values`
    lengths: Floats | None = None  # Salmon's effective lengths, shaped as `values`
    unmeasured: Bools | None = None  # the gaps that no measurement was made for
    parts: Sequence[Part] = ()  # where several files were joined

    @property
    def layers(self) -> dict[str, Any]:
        """`values`, and the fields that go with them cell by cell."""
        names = "values", "detection", "lengths", "unmeasured"
        held = {name: getattr(self, name) for name in names}
        return {name: layer for name, layer in held.items() if layer is not None}

    def take(self, samples: Sequence[int]) -> Self:
        layers = {name: take_columns(layer, samples) for name, layer in self.layers.items()}
        return replace(super().take(samples), **layers)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Which cells of a chip make each probe set. A cell's index is y * columns + x."""

    name: str
    ids: Sequence[str]
    starts: Ints  # each set's first probe, then the probe count
    pm: Ints  # each probe's cell
    mm: Ints | None  # each probe's mismatch cell, -1 where it has none
    columns: int
    rows: int
    controls: Sequence[str] = ()  # the sets that the file marks so


@dataclass(frozen=True, kw_only=True)
class ChipStudy(Study):
    """Raw Affymetrix chips, which are read one at a time when they are needed."""

    assay: str | None = "affymetrix"
    chip: str
    layout: Layout
    readers: Sequence[Reader]  # one per sample: every cell's intensity; picklable

    def take(self, samples: Sequence[int]) -> Self:
        return replace(super().take(samples), readers=[self.readers[at] for at in samples])

    def held(self, build: Callable[[int, Sequence[Reader]], Matrix]) -> Self:
        try:
            cells = build(self.layout.columns * self.layout.rows, self.readers)
        except InputError:
            return (
                self  # for the assay to refuse, which names every bad file and not only the first
            )
        return replace(self, readers=[partial(cells.column, at) for at in range(cells.shape[1])])
