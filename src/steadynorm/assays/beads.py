"""Illumina's bead arrays, whose background is known from negative controls or their p-values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steadynorm.assays import probes
from steadynorm.assays.assay import Placer, Recipe, Request, RunMethod
from steadynorm.assays.intensities import Intensities, LogTable
from steadynorm.core.errors import InputError
from steadynorm.core.matrix import Matrix
from steadynorm.core.normalized import Normalized
from steadynorm.core.study import Columns, Study, TableStudy
from steadynorm.core.types import Bools, Floats
from steadynorm.engine.engine import Engine
from steadynorm.stats.normexp import Background, from_detection, from_negatives

_OFFSET = 16  # steadies the logarithms of dim probes at little cost in bias (Shi et al. 2010)


class Beads(Intensities):
    """Corrects each array by itself, and leaves the rest to the assay for genes or for probes."""

    options = ("background",)

    def recognises(self, request: Request) -> bool:
        return request.conversion.scale == "linear" and bool(_backgrounds(request.survey.study))

    def prepare(self, request: Request) -> LogTable:
        table, regular = super().prepare(request), np.flatnonzero(~_negatives(request.survey.study))
        if len(regular) == len(request.study.ids):
            return table
        weak = None if table.unreliable is None else table.unreliable[regular]
        return replace(table, matrix=table.matrix.take_rows(regular), rows=regular, unreliable=weak)

    def normalize(self, request: Request, run_method: RunMethod) -> Normalized:
        study, choice = request.survey.study, request.options.get("background", "normexp")
        inner = super().normalize if study.genes is None else probes.ASSAY.normalize
        if choice in ("none", None):
            return inner(request, run_method)
        if choice != "normexp":
            raise InputError(f"{choice!r} is not a background.", "Give normexp or none.")
        backgrounds = _known_backgrounds(study)
        corrected = _corrected(study, backgrounds)
        data = inner(replace(request, study=corrected, scale="linear", zeros="values"), run_method)
        source = "negative controls" if _negatives(study).any() else "detection p-values"
        note = (
            f"The background was corrected from the {source}, as by limma's neqc. "
            "To keep it, give --option background=none."
        )
        return replace(
            data,
            conversion=replace(data.conversion, reason=request.conversion.reason),
            array_facts={
                "background": np.array([each.mean for each in backgrounds]),
                "background_sd": np.array([each.deviation for each in backgrounds]),
            },
            notes=[*data.notes, note],
        )

    def freeze(self, study: Study, data: Normalized) -> Recipe:
        recipe, corrected = super().freeze(study, data), "background" in data.array_facts
        return replace(recipe, facts={**recipe.facts, "corrected": corrected})

    def place(
        self, recipe: Recipe, placers: Sequence[Placer], study: Study, scale: str, engine: Engine
    ) -> tuple[Matrix, bool, list[str]]:
        assert isinstance(study, TableStudy)
        facts = dict(recipe.facts)
        if facts.pop("corrected"):
            study = _corrected(study, _known_backgrounds(study))
        inner = probes.ASSAY.place if recipe.arrays.get("summary") else super().place
        return inner(replace(recipe, facts=facts), placers, study, scale, engine)

    def inject(self, study: Study, data: Normalized, changed: Bools, change: Floats) -> Study:
        """A change is of the signal alone, and moves the probe's p-value with it."""
        assert isinstance(study, TableStudy)
        if "background" not in data.array_facts:
            return super().inject(study, data, changed, change)
        signal = np.maximum(study.values - [each.mean for each in _known_backgrounds(study)], 0)
        scaled = super().inject(replace(study, values=signal), data, changed, change)
        assert isinstance(scaled, TableStudy)
        values = study.values + (scaled.values - signal)
        if study.detection is None:
            return replace(study, values=values)
        moved = map(_p_values_at, values.T, study.values.T, study.detection.T)
        return replace(study, values=values, detection=np.array(list(moved)).T)

    def preparation(self, study: Study, data: Normalized) -> list[str]:
        if "background" not in data.array_facts:
            return super().preparation(study, data)
        return [
            "The background was corrected by a normal-exponential model of the negative controls, "
            f"as by limma's nec, and values were log2-transformed after adding {_OFFSET}."
        ]

    def annotation(self, study: Study, data: Normalized) -> Columns:
        inner = super().annotation if study.genes is None else probes.ASSAY.annotation
        return inner(study, data)


def _negatives(study: TableStudy) -> Bools:
    if study.controls is None:
        return np.zeros(len(study.ids), dtype=bool)
    targets = study.annotation.get("TargetID", study.ids)
    return np.array([(target or "").lower() == "negative" for target in targets])


def _backgrounds(study: TableStudy) -> list[Background]:
    """One for each array, or none at all. A table of controls alone has nothing to correct."""
    negatives = _negatives(study)
    if 0 < negatives.mean() < 0.5:
        found = [from_negatives(column[negatives], column[~negatives]) for column in study.values.T]
    elif study.detection is not None and not negatives.any():
        found = list(map(from_detection, study.values.T, study.detection.T))
    else:
        return []
    known = [each for each in found if each is not None]
    return known if len(known) == len(found) else []


def _known_backgrounds(study: TableStudy) -> list[Background]:
    if not (backgrounds := _backgrounds(study)):
        raise InputError(
            "Nothing tells the background of these samples, which is to be corrected.",
            "Give their linear values with detection p-values, or the control profile.",
            study.file,
        )
    return backgrounds


def _p_values_at(new: Floats, intensities: Floats, p_values: Floats) -> Floats:
    known = np.flatnonzero(np.isfinite(intensities + p_values))
    order = known[np.argsort(intensities[known])]
    return np.asarray(np.interp(new, intensities[order], p_values[order]))


def _corrected(study: TableStudy, backgrounds: Sequence[Background]) -> TableStudy:
    signals = [each.signals(x) for each, x in zip(backgrounds, study.values.T, strict=True)]
    return replace(study, values=np.array(signals).T + _OFFSET)


ASSAY = Beads()
