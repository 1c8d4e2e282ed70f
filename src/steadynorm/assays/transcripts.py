"""Counts of transcripts, which are summed into genes' before anything else."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steadynorm.assays.assay import Placer, Recipe, Request, RunMethod
from steadynorm.assays.counts import Counts
from steadynorm.assays.placing import ABSENT, freeze_table, match_rows, place_table
from steadynorm.assays.probes import shared_annotation
from steadynorm.core.design import codes_of
from steadynorm.core.errors import InputError
from steadynorm.core.matrix import Matrix
from steadynorm.core.normalized import Normalized
from steadynorm.core.study import Columns, Study, TableStudy
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.engine.engine import Engine
from steadynorm.stats.transcripts import gene_sums, length_scaled, mean_lengths


class Transcripts(Counts):
    def recognises(self, request: Request) -> bool:
        return request.study.genes is not None and super().recognises(request)

    def normalize(self, request: Request, run_method: RunMethod) -> Normalized:
        if request.summary is not None:
            raise InputError("Counts are summed, not summarized.", "Leave out --summary.")
        study, conversion = request.survey.study, request.conversion
        ids, genes = _numbered(study)
        frozen: dict[str, Floats | Ints] = {"genes": genes}
        note = f"The counts of {len(genes):,} rows were summed into {len(ids):,} genes"
        if study.lengths is None:
            sums, note = gene_sums(study.values, genes), f"{note}."
        else:
            means = frozen["lengths"] = mean_lengths(study.values, study.lengths, genes)
            sums = length_scaled(study.values, study.lengths, genes, means)
            note += ", and scaled to each gene's mean length, as tximport's lengthScaledTPM does."
        controls = None if request.controls is None else np.bincount(genes, request.controls) > 0
        about = shared_annotation(study, ids)
        summed = replace(_of_genes(study, ids, sums), annotation=about)
        by_symbol = request.by_gene and "symbol" in about
        data = super().normalize(
            replace(request, study=summed, controls=controls, by_gene=by_symbol), run_method
        )
        return replace(
            data,
            conversion=replace(data.conversion, reason=conversion.reason),
            frozen=frozen,
            tables={"counts": request.engine.wrap(sums[data.rows])},
            notes=[
                note,
                *(n.replace(data.conversion.reason, conversion.reason) for n in data.notes),
            ],
        )

    def freeze(self, study: Study, data: Normalized) -> Recipe:
        recipe = freeze_table(replace(study, ids=_numbered(study)[0]), data)
        return Recipe({**recipe.facts, "transcripts": list(study.ids)}, recipe.arrays)

    def place(
        self, recipe: Recipe, placers: Sequence[Placer], study: Study, scale: str, engine: Engine
    ) -> tuple[Matrix, bool, list[str]]:
        assert isinstance(study, TableStudy)
        facts, frozen = dict(recipe.facts), recipe.arrays["summary"]
        sources, notes = match_rows(facts.pop("transcripts"), study)
        genes = frozen["genes"].astype(np.intp)
        counts = np.where(sources[:, None] == ABSENT, np.nan, study.values[sources])
        if "lengths" not in frozen:
            sums = gene_sums(counts, genes)
        elif study.lengths is None:
            raise InputError(
                "The study's counts were scaled by their transcripts' lengths, which these lack.",
                "Give the files of Salmon, kallisto or RSEM themselves.",
                study.file,
            )
        else:
            means = frozen["lengths"].astype(float)
            sums = length_scaled(counts, study.lengths[sources], genes, means)
        summed = _of_genes(study, facts["ids"], sums)
        placed, _, more = place_table(
            Recipe(facts, recipe.arrays), placers[0], summed, scale, engine
        )
        return placed, False, [*notes, *more]

    def inject(self, study: Study, data: Normalized, changed: Bools, change: Floats) -> Study:
        if data.one_row_each and data.rows is not None:  # its rows are genes, under their symbols
            ids = _numbered(study)[0]
            data = replace(data, ids=[ids[row] for row in data.rows], one_row_each=False)
        return super().inject(study, data, changed, change)

    def preparation(self, study: Study, data: Normalized) -> list[str]:
        scaled = ", scaled to each gene's mean length as by tximport's lengthScaledTPM"
        summed = (
            f"Transcripts' counts were summed by gene{scaled if 'lengths' in data.frozen else ''}."
        )
        return [summed, *super().preparation(study, data)]

    def annotation(self, study: Study, data: Normalized) -> Columns:
        ids = _numbered(study)[0]
        genes = replace(study, ids=ids, annotation=shared_annotation(study, ids))
        return super().annotation(genes, data)

    def control_probes(self, study: Study, data: Normalized) -> Bools:
        return np.zeros(len(data.ids), dtype=bool)


def _numbered(study: Study) -> tuple[list[str], Ints]:
    """The genes in the order in which they first appear, and each row's place among them."""
    genes = study.genes or ()
    return list(dict.fromkeys(genes)), codes_of(genes)


def _of_genes(study: TableStudy, ids: Sequence[str], sums: Floats) -> TableStudy:
    return TableStudy(
        ids=ids,
        samples=study.samples,
        values=sums,
        format="sums of transcripts",
        scale="counts",
        sources=study.sources,
    )


ASSAY = Transcripts()
