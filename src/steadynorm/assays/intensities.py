"""A table of intensities. The other kinds of table extend it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from steadynorm.assays.assay import Assay, Placer, Recipe, Request, RunMethod, by_gene
from steadynorm.assays.one_row import choose_rows, symbols_of
from steadynorm.assays.placing import freeze_table, place_table
from steadynorm.assays.scale import describe_conversion
from steadynorm.core.design import Design
from steadynorm.core.errors import InputError
from steadynorm.core.mapped import in_blocks
from steadynorm.core.matrix import Matrix
from steadynorm.core.names import counted
from steadynorm.core.normalized import LOG2_PER_UNIT, Conversion, Normalized, Stage
from steadynorm.core.study import Study, TableStudy
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.engine.engine import Engine

_FEWEST_ANCHORS = 100
# To anchor others, a row must be above the noise, or present, in this share of every group.
_ABOVE_NOISE, _PRESENT = 0.9, 0.6


@dataclass(frozen=True, kw_only=True)
class LogTable:
    """A table made ready for a method."""

    matrix: Matrix  # log2
    conversion: Conversion
    notes: Sequence[str]
    unreliable: Bools | None = None  # rows that must not anchor others
    rows: Ints | None = None  # the study's rows that were kept; None for all
    array_facts: Mapping[str, Floats] = field(default_factory=dict)
    frozen: Mapping[str, Any] = field(default_factory=dict)  # for new samples' conversion


class Intensities(Assay):
    study_type = TableStudy
    input_name = "a table"

    def recognises(self, request: Request) -> bool:
        return type(self) is Intensities  # any table; the kinds that extend it say so themselves

    def prepare(self, request: Request) -> LogTable:
        survey, conversion, design = request.survey, request.conversion, request.design
        values, unreliable = survey.study.values, None
        if conversion.floored:
            share = _least_share(values, design, lambda part: part > conversion.noise)
            unreliable = weakest(share, _ABOVE_NOISE)
        elif conversion.zeros_are_gaps or survey.has_gaps:
            least = 0 if conversion.zeros_are_gaps else -1
            unreliable = often_missing(values, design, lambda part: np.abs(part) > least)
        return LogTable(
            matrix=log2_matrix(values, conversion, request.engine),
            conversion=conversion,
            notes=describe_conversion(survey, conversion),
            unreliable=unreliable,
        )

    def normalize(self, request: Request, run_method: RunMethod) -> Normalized:
        if request.summary is not None:
            raise InputError(
                "--summary combines probes into genes, but the rows of this table are not probes.",
                "Leave it out, or give each probe's gene with --probe-map.",
            )
        symbols = symbols_of(request.study) if request.by_gene else None
        return self.normalize_rows(request, self.prepare(request), run_method, symbols)

    def normalize_rows(
        self,
        request: Request,
        table: LogTable,
        run_method: RunMethod,
        genes: Sequence[str | None] | None,
    ) -> Normalized:
        """With `genes`, one for each of the study's rows, only each gene's brightest row."""
        ids, controls = request.study.ids, request.controls
        if genes is not None:
            rows = np.arange(len(ids)) if table.rows is None else table.rows
            chosen = choose_rows(request.study, genes, rows, table.matrix, controls)
            table, ids = self.keep(request, table, chosen.rows), chosen.names
            table = replace(table, notes=[*table.notes, chosen.note])
        elif table.rows is not None:
            ids = [ids[row] for row in table.rows]
        if table.rows is not None:
            controls = None if controls is None else controls[table.rows]
            if controls is not None and not np.any(controls):
                cause = "has enough reads" if genes is None else "is a row that --by-gene keeps"
                raise InputError(f"No control {cause}.", "Name others, or omit --controls.")
        fit = run_method(table.matrix, controls=controls, unreliable=table.unreliable)
        return Normalized(
            ids=ids,
            matrix=fit.normalized,
            before=table.matrix,
            stages=[Stage(before=table.matrix, fit=fit, controls=controls)],
            steady=fit.steady,
            conversion=table.conversion,
            rows=table.rows,
            one_row_each=genes is not None,
            controls=controls,
            array_facts=table.array_facts,
            frozen=table.frozen,
            notes=table.notes,
        )

    def keep(self, request: Request, table: LogTable, rows: Ints) -> LogTable:
        """Only these rows of the table."""
        return replace(
            table,
            matrix=table.matrix.take_rows(rows),
            rows=rows if table.rows is None else table.rows[rows],
            unreliable=None if table.unreliable is None else table.unreliable[rows],
        )

    def freeze(self, study: Study, data: Normalized) -> Recipe:
        return freeze_table(study, data)

    def place(
        self, recipe: Recipe, placers: Sequence[Placer], study: Study, scale: str, engine: Engine
    ) -> tuple[Matrix, bool, list[str]]:
        return place_table(recipe, placers[0], study, scale, engine)

    def inject(self, study: Study, data: Normalized, changed: Bools, change: Floats) -> Study:
        assert isinstance(study, TableStudy)
        if study.genes is not None and not data.one_row_each:
            per_row = by_gene(study.genes, data, change)
        else:
            per_row = np.zeros(len(study.ids))
            per_row[slice(None) if data.rows is None else data.rows] = change
        steps = np.outer(per_row, changed)
        if data.conversion.scale not in LOG2_PER_UNIT:
            return replace(study, values=study.values * np.exp2(steps))
        steps /= LOG2_PER_UNIT[data.conversion.scale]
        gaps = (study.values == 0) & data.conversion.zeros_are_gaps
        return replace(study, values=np.where(gaps, 0, study.values + steps))

    def describe(self, study: Study, data: Normalized) -> str:
        genes, arrays = data.matrix.shape
        probes = f" from {len(study.ids):,} {self.parts}" if data.summary else ""
        scale = "counts" if data.conversion.scale == "counts" else f"{data.conversion.scale} values"
        return self.words(
            f"{counted(genes, 'gene')}{probes} on {counted(arrays, 'array')}, as {scale}."
        )

    def preparation(self, study: Study, data: Normalized) -> list[str]:
        conversion = data.conversion
        if conversion.floored:
            return [
                f"Values were log2-transformed, after {counted(conversion.floored, 'value')} "
                f"within the noise had been raised to its level, {conversion.floor:.3g}."
            ]
        if conversion.scale in ("log10", "ln"):
            return [f"Values were converted from {conversion.scale} to log2."]
        return ["Values were log2-transformed."] if conversion.scale == "linear" else []


def log2_matrix(
    values: Floats, conversion: Conversion, engine: Engine, rows: Ints | None = None
) -> Matrix:
    if rows is not None:
        return engine.wrap(values).transform_arrays(
            lambda _, part: conversion.to_log2(part.T.take(rows, axis=1).T), rows=len(rows)
        )
    if conversion.scale == "log2" and not conversion.zeros_are_gaps:
        return engine.wrap(values)
    return engine.wrap(values).transform_arrays(lambda _, part: conversion.to_log2(part))


def often_missing(
    values: Any, design: Design, seen: Callable[[Any], Bools] = np.asarray
) -> Bools | None:
    """Dim features go missing first, which biases the values that remain."""
    return weakest(_least_share(values, design, seen), _PRESENT)


def _least_share(values: Floats, design: Design, measured: Callable[[Floats], Bools]) -> Floats:
    """The share of arrays in which each row was measured, in the group where that is least."""
    members = design.members.T > 0
    counts = np.zeros((len(members), len(values)), np.int32)
    for span, part in in_blocks(values):
        seen = measured(part)
        for group in np.flatnonzero(members[:, span].any(axis=1)):
            counts[group] += seen[:, members[group, span]].sum(axis=1)
    return np.asarray(np.min(counts / members.sum(axis=1, keepdims=True), axis=0))


def weakest(strength: Floats, enough: float) -> Bools | None:
    """Rows weaker than `enough`, but never so many that too few are left to anchor on."""
    spared = min(max(_FEWEST_ANCHORS, len(strength) // 5), len(strength))
    weak = strength < min(enough, np.partition(strength, -spared)[-spared])
    return weak if weak.any() else None


ASSAY = Intensities()
