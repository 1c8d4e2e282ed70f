"""What every kind of measurement provides, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from steadynorm.assays.one_row import control_probes
from steadynorm.assays.scale import Survey, plan_conversion, survey_table
from steadynorm.core.design import Design
from steadynorm.core.fit import Fit, Frozen, Method
from steadynorm.core.matrix import Matrix
from steadynorm.core.names import Words
from steadynorm.core.normalized import Conversion, Normalized
from steadynorm.core.study import Columns, Layout, Study, TableStudy
from steadynorm.core.types import Bools, Floats, Scale
from steadynorm.engine.engine import Engine

Placer = Callable[..., Floats]  # one new sample's log2 rows in, its placed values out
RunMethod = Callable[..., Fit]  # (matrix, *, starts=None, controls=None, unreliable=None)


@dataclass(frozen=True, kw_only=True)
class Request:
    """A study to be normalized, and the user's choices."""

    study: Study
    design: Design
    engine: Engine
    method: Method
    scale: str
    zeros: str
    summary: str | None
    by_gene: bool = False  # keep one row for each gene symbol
    controls: Bools | None  # one per id of the study
    options: Mapping[str, Any]  # holds any of `Assay.options`

    @cached_property
    def survey(self) -> Survey:
        assert isinstance(self.study, TableStudy)
        return survey_table(self.study)

    @cached_property
    def conversion(self) -> Conversion:
        return plan_conversion(self.survey, self.scale, self.zeros)


@dataclass(frozen=True)
class Recipe:
    """An assay's part of the saved model: how to take new samples as the study's were taken."""

    facts: Mapping[str, Any]  # as JSON can hold them
    arrays: Mapping[str, Frozen]  # in named groups


class Assay(ABC):
    """One kind of measurement. It holds no state: what it finds goes into `Normalized`."""

    words = Words()
    parts = "probes"  # the rows that a summary joins
    usual_method = "quantile"  # what the field would have used
    bends = True  # see `Task.bends`
    counts = False  # the method is given log2((count + 0.5) / (total + 1) x 1e6)
    models_gaps = False  # values go missing because they are dim, and the tests count that
    weighs_samples = True  # an outlier counts for less in the tests, without being asked
    citations: Sequence[str] = ()  # for the last sentence of `preparation`
    scale: Scale | None = None  # the only one that its tables can have, if so
    raw = False  # the scanner's own values, which nothing can have normalized
    options: Sequence[str] = ()  # its own keywords of `normalize`
    letters: ClassVar[Mapping[str, str]] = {}  # for those of `Normalized.tables` that hold codes
    study_type: type[Study]
    input_name: str  # completes "The model was made from ..."

    @property
    def usual_name(self) -> str:
        """`usual_method`, as a sentence spells it."""
        return self.usual_method

    def recognises(self, request: Request) -> bool:
        """Whether a table is of this kind, where its reader does not say."""
        return False

    @abstractmethod
    def normalize(self, request: Request, run_method: RunMethod) -> Normalized:
        """Take the study to log2 values, and through the method."""

    @abstractmethod
    def freeze(self, study: Study, data: Normalized) -> Recipe: ...

    @abstractmethod
    def place(
        self, recipe: Recipe, placers: Sequence[Placer], study: Study, scale: str, engine: Engine
    ) -> tuple[Matrix, bool, list[str]]:
        """New samples through `placers`, which are the method's: one for each stage.

        Also whether the rows are those of `study`, in its order; and notes.
        """

    @abstractmethod
    def inject(self, study: Study, data: Normalized, changed: Bools, change: Floats) -> Study:
        """`study` with the log2 `change` of each of `data`'s genes in its `changed` samples.

        Changes enter before background, filter and summary, as real ones would.
        """

    @abstractmethod
    def describe(self, study: Study, data: Normalized) -> str:
        """A sentence on what was read."""

    @abstractmethod
    def preparation(self, study: Study, data: Normalized) -> list[str]:
        """A manuscript's sentences on what came before normalization."""

    def floor(self, data: Normalized) -> float | None:
        """The log2 value known to mean "no more than this", or -inf. The tests look for others.

        None where even the lowest values are measurements.
        """
        return float(np.log2(data.conversion.floor)) if data.conversion.floored else -np.inf

    def has_trend(self, data: Normalized) -> bool:
        """Whether the variance is known to follow the level."""
        return data.conversion.floored > 0

    def annotation(self, study: Study, data: Normalized) -> Columns:
        """The study's descriptions of its rows, carried to `data`'s genes."""
        if data.rows is None:
            return study.annotation
        rows = data.rows.tolist()
        kept = {name: [cells[row] for row in rows] for name, cells in study.annotation.items()}
        probes = [study.ids[row] for row in rows]
        return {**kept, "probe": probes} if data.one_row_each and probes != data.ids else kept

    def control_probes(self, study: Study, data: Normalized) -> Bools:
        """Which of `data`'s rows measure the assay, and no gene."""
        flags = control_probes(study)
        if study.genes is not None and not data.one_row_each:
            real = set(compress(study.genes, ~flags))
            return np.array([gene not in real for gene in data.ids])
        return flags if data.rows is None else flags[data.rows]

    def sample_columns(self, data: Normalized, offsets: Floats) -> Mapping[str, Floats]:
        """Further columns for the table of samples."""
        return data.array_facts

    def layout(self, recipe: Recipe) -> Layout | None:
        """What `read` needs to take new files."""
        return None


def by_gene(genes: Sequence[str], data: Normalized, values: Floats) -> Floats:
    """`values`, one for each of `data`'s genes, at these genes; zero at any other."""
    value_of = dict(zip(data.ids, values.tolist(), strict=True))
    return np.array([value_of.get(gene, 0.0) for gene in genes])
