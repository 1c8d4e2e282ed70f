"""Protein intensities from a mass spectrometer, in which a missing value is itself evidence."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steadynorm.assays.assay import Placer, Recipe, Request
from steadynorm.assays.intensities import Intensities, LogTable
from steadynorm.core.matrix import Matrix
from steadynorm.core.names import Words
from steadynorm.core.study import Study, TableStudy
from steadynorm.engine.engine import Engine

_UNIPROT = re.compile(
    r"(?:(?:sp|tr)\|)?(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(?![A-Z\d])"
)
_IDS_JUDGED = 200
_BEYOND_SCANNERS = 15  # log2; an array's or a sequencer's typical value lies far below this


class Proteins(Intensities):
    words = Words("protein", "run")
    usual_method = "median"
    models_gaps = True
    weighs_samples = False  # on spiked proteomes, weights found no more and called more falsely

    def recognises(self, request: Request) -> bool:
        return request.study.genes is None and looks_like_proteins(request, request.study.ids)

    def prepare(self, request: Request) -> LogTable:
        if request.zeros == "values":
            return super().prepare(replace(request, study=_as_written(request.study)))
        least = request.survey.lows.min()
        if request.zeros != "auto" or least < 0:
            return super().prepare(request)
        # Search engines write 0 for what they did not find, and may in later runs if not in these.
        table = super().prepare(request if least else replace(request, zeros="gaps"))
        return replace(table, conversion=replace(table.conversion, zeros_are_gaps=True))

    def place(
        self, recipe: Recipe, placers: Sequence[Placer], study: Study, scale: str, engine: Engine
    ) -> tuple[Matrix, bool, list[str]]:
        if not recipe.facts["zeros_are_gaps"]:
            study = _as_written(study)
        return super().place(recipe, placers, study, scale, engine)


def _as_written(study: Study) -> Study:
    """With the zeros that its reader took for gaps."""
    if isinstance(study, TableStudy) and study.gaps_were_zeros:
        return replace(study, values=np.nan_to_num(study.values))
    return study


def looks_like_proteins(request: Request, ids: Sequence[str]) -> bool:
    """UniProt's accessions, or missing values among intensities as large as ion currents."""
    some = [ids[at] for at in range(0, len(ids), max(len(ids) // _IDS_JUDGED, 1))]
    if 2 * sum(bool(_UNIPROT.match(name)) for name in some) > len(some):
        return True
    survey = request.survey
    if not (survey.has_gaps or survey.lows.min() == 0):
        return False
    measured = survey.sample[survey.sample > 0]
    return bool(
        len(measured) and np.median(request.conversion.to_log2(measured)) > _BEYOND_SCANNERS
    )


ASSAY = Proteins()
