"""TPM, RPKM and CPM: counts whose depth was divided out, and is recovered from their zeros."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steadynorm.assays.assay import Placer, Recipe, Request, RunMethod
from steadynorm.assays.counts import ANCHOR_READS, VOOM, judge_depth
from steadynorm.assays.intensities import Intensities, LogTable, weakest
from steadynorm.assays.placing import ABSENT, match_rows
from steadynorm.assays.scale import describe_conversion
from steadynorm.core.matrix import Matrix
from steadynorm.core.normalized import PRIOR_COUNT, Normalized
from steadynorm.core.study import Study, TableStudy
from steadynorm.core.types import Floats
from steadynorm.engine.engine import Engine
from steadynorm.stats.descriptive import row_means
from steadynorm.stats.lost_depth import ZeroCurve, come_in_reads, gene_units
from steadynorm.stats.voom import precision_weights


class Abundances(Intensities):
    usual_method = "median"
    bends = False
    scale = "linear"
    citations = (VOOM,)

    def recognises(self, request: Request) -> bool:
        survey, conversion = request.survey, request.conversion
        if conversion.scale != "linear" or conversion.zeros_are_gaps or survey.lows.min() != 0:
            return False
        values = survey.study.values
        return survey.study.genes is None and come_in_reads(values / _sample_units(values))

    def prepare(self, request: Request) -> LogTable:
        values = request.survey.study.values
        request.survey.refuse_arrays(request.survey.lows < 0, "have negative values, unlike TPM")
        samples = _sample_units(values)
        genes = gene_units(values / samples)
        reads = values / samples / genes[:, None]
        libraries = np.nansum(reads, axis=0)
        depth = judge_depth(reads, libraries, request.design)
        conversion = replace(request.conversion, floored=0, noise=0.0)
        note = (
            "The values rise from zero in steps of one read, as TPM and RPKM do. Each sample's "
            "depth was estimated from its zeros, and half a read was added before the logarithm. "
            f"Only the {depth.enough.sum():,} genes with enough reads are tested. "
            "The counts themselves would give more exact results."
        )

        def to_log2(span: slice, part: Floats) -> Floats:
            return np.log2(part + PRIOR_COUNT * np.outer(genes, samples[span]))

        return LogTable(
            matrix=request.engine.wrap(values).transform_arrays(to_log2),
            conversion=conversion,
            notes=[*describe_conversion(request.survey, conversion), note],
            unreliable=weakest(depth.shallow_reads, ANCHOR_READS),
            array_facts={"one_read": samples, "estimated_reads": np.rint(libraries)},
            frozen={"means": row_means(values), "units": genes, "tested": depth.enough},
        )

    def normalize(self, request: Request, run_method: RunMethod) -> Normalized:
        data, design = super().normalize(request, run_method), request.design.matrix
        rows = slice(None) if data.rows is None else data.rows
        units, tested = data.frozen["units"][rows], data.frozen["tested"][rows]
        one_read = data.array_facts["one_read"]
        weights = precision_weights(data.matrix, data.before, design, one_read, units, tested)
        return replace(data, weights=weights)

    def place(
        self, recipe: Recipe, placers: Sequence[Placer], study: Study, scale: str, engine: Engine
    ) -> tuple[Matrix, bool, list[str]]:
        assert isinstance(study, TableStudy)
        means, units = (np.asarray(recipe.arrays["summary"][n], float) for n in ("means", "units"))
        if scale == "linear" or (scale == "auto" and study.scale in (None, "linear")):
            sources = match_rows(recipe.facts["ids"], study)[0]
            found, values = sources != ABSENT, study.values.copy()
            ours = np.where(found[:, None], values[sources], np.nan)
            samples = list(map(ZeroCurve(means).unit, ours.T))
            values[sources[found]] += PRIOR_COUNT * np.outer(units[found], samples)
            study = replace(study, values=values)
        return super().place(recipe, placers, study, scale, engine)

    def preparation(self, study: Study, data: Normalized) -> list[str]:
        return [
            "Sequencing depths were estimated from each sample's zeros, and genes with few reads "
            "were not tested. Values were log2-transformed after half a read had been added, and "
            "given precision weights from their mean-variance trend."
        ]

    def floor(self, data: Normalized) -> None:
        """A zero is a measurement, as among counts."""


def _sample_units(values: Floats) -> Floats:
    return np.array(list(map(ZeroCurve(row_means(values)).unit, values.T)))


ASSAY = Abundances()
