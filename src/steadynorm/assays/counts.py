"""Read counts: one size factor per sample, and precision weights from the mean-variance trend."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from steadynorm.assays.assay import Placer, Recipe, Request, RunMethod
from steadynorm.assays.intensities import Intensities, LogTable, log2_matrix, weakest
from steadynorm.assays.scale import describe_conversion
from steadynorm.core.design import Design
from steadynorm.core.errors import InputError
from steadynorm.core.mapped import in_blocks, per_column
from steadynorm.core.matrix import Matrix
from steadynorm.core.names import counted
from steadynorm.core.normalized import Normalized
from steadynorm.core.study import Study
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.engine.engine import Engine
from steadynorm.io.spelling import counts_leftover_reads
from steadynorm.stats.size_factors import FEWEST_GENES
from steadynorm.stats.voom import precision_weights

_TYPICAL_READS = 10  # what a kept gene reaches at the median depth
_SHALLOW_READS = 3  # and in the shallowest group, below which log counts depend on depth
ANCHOR_READS = 20  # what a gene needs there to anchor others
VOOM = (
    "Law CW, Chen Y, Shi W, Smyth GK (2014). voom: precision weights unlock linear model analysis "
    "tools for RNA-seq read counts. Genome Biology 15, R29."
)


class Counts(Intensities):
    usual_method = "tmm"
    bends = False
    counts = True
    scale = "counts"
    citations: Sequence[str] = (VOOM,)

    @property
    def usual_name(self) -> str:
        return "TMM"

    def recognises(self, request: Request) -> bool:
        return request.conversion.scale == "counts"

    def prepare(self, request: Request) -> LogTable:
        study = request.survey.study
        table = log_counts(
            request, np.array([not counts_leftover_reads(name) for name in study.ids])
        )
        if not study.format.startswith(("Salmon", "kallisto")):
            return table
        note = "The rows are transcripts. To test genes, give each one's gene with --probe-map."
        return replace(table, notes=[*table.notes, note])

    def normalize(self, request: Request, run_method: RunMethod) -> Normalized:
        data, design = super().normalize(request, run_method), request.design
        if not design.contrasts:
            return data
        one_read = 1e6 / (data.array_facts["kept_reads"] + 1)
        weights = precision_weights(data.matrix, data.before, design.matrix, one_read)
        return replace(data, weights=weights)

    def keep(self, request: Request, table: LogTable, rows: Ints) -> LogTable:
        """Counts per million are of the reads in the rows that are kept."""
        table = super().keep(request, table, rows)
        counts = request.survey.study.values
        return replace(
            table,
            matrix=log2_matrix(counts, table.conversion, request.engine, table.rows),
            array_facts={**table.array_facts, "kept_reads": _reads(counts, table.rows)},
        )

    def freeze(self, study: Study, data: Normalized) -> Recipe:
        recipe = super().freeze(study, data)
        return replace(recipe, facts={**recipe.facts, "strand": _strand(study)})

    def place(
        self, recipe: Recipe, placers: Sequence[Placer], study: Study, scale: str, engine: Engine
    ) -> tuple[Matrix, bool, list[str]]:
        facts = dict(recipe.facts)
        if (own := facts.pop("strand", None)) and (new := _strand(study)) and own != new:
            raise InputError(
                f"The study's counts were STAR's on {own}, but the new reads lie on {new}.",
                f"If the libraries are of one kind, give a table of their counts on {own}.",
                study.sources[0],
            )
        return super().place(replace(recipe, facts=facts), placers, study, scale, engine)

    def preparation(self, study: Study, data: Normalized) -> list[str]:
        kept = counted(len(data.ids), self.words.gene)
        return [
            f"Counts of the {kept} with enough reads were taken as log2 counts per million, and "
            "given precision weights from their mean-variance trend."
        ]

    def floor(self, data: Normalized) -> None:
        """A count of zero is a measurement, whose noise the weights describe."""

    def sample_columns(self, data: Normalized, offsets: Floats) -> Mapping[str, Floats]:
        """Size factors, from the offsets in log2 counts per million of the kept reads."""
        facts = dict(data.array_facts)
        effect = offsets + np.log2(facts.pop("kept_reads") + 1)
        composition = effect - np.log2(facts["library_size"])
        return {
            "offset": effect - effect.mean(),
            "size_factor": np.exp2(effect - effect.mean()),
            "library_size": facts.pop("library_size"),
            "norm_factor": np.exp2(composition - composition.mean()),
            **facts,
        }


def _strand(study: Study) -> str | None:
    return study.sheet.get("STAR column", [None])[0]


def _reads(counts: Floats, rows: Bools | Ints | None) -> Floats:
    """Each sample's reads in these rows."""
    chosen = np.zeros(len(counts))
    chosen[rows] = 1
    return np.asarray(per_column(lambda part: chosen @ _without_gaps(part), counts))


def _without_gaps(counts: Floats) -> Floats:
    gaps = np.isnan(counts)
    return np.where(gaps, 0, counts) if gaps.any() else counts


def log_counts(request: Request, genes: Bools, background: float = 0) -> LogTable:
    """Those of the rows `genes` that have enough reads, and more than a `background` of counts."""
    survey, conversion = request.survey, request.conversion
    counts = survey.study.values
    libraries = _reads(counts, genes)
    survey.refuse_arrays(libraries == 0, "have no reads")
    depth = judge_depth(counts, libraries, request.design, background)
    rows = np.flatnonzero(genes & depth.enough)
    rule = f"reach {depth.share * 1e6:,.3g} counts per million in at least {depth.samples} samples"
    if len(rows) < FEWEST_GENES:
        raise survey.error(
            f"Too few genes have enough reads: {len(rows)} {rule}.",
            "Leave out nearly empty libraries with --exclude, or give another --scale.",
        )
    kept_reads = _reads(counts, rows)
    survey.refuse_arrays(kept_reads == 0, "have no reads in any gene that the others express")
    note = (
        f"Of {len(counts):,} rows, the {len(rows):,} genes that {rule} were kept, "
        "as log2 counts per million."
    )
    return LogTable(
        matrix=log2_matrix(counts, conversion, request.engine, rows),
        conversion=conversion,
        notes=[*describe_conversion(survey, conversion), note],
        unreliable=weakest(depth.shallow_reads[rows], ANCHOR_READS + 2 * background),
        rows=rows,
        array_facts={"library_size": libraries, "kept_reads": kept_reads},
    )


@dataclass(frozen=True)
class Depth:
    """A gene has enough reads if it reaches `share` of the library in so many `samples`."""

    share: float
    samples: int
    enough: Bools
    shallow_reads: Floats  # each gene's expected count in the shallowest group


def judge_depth(counts: Floats, libraries: Floats, design: Design, background: float = 0) -> Depth:
    """Which samples express a gene plays no part, so the choice cannot favour a difference."""
    if design.groups is None:
        shallow, size = np.quantile(libraries, 0.25), max(2, 0.1 * len(libraries))
    else:
        shallow = min(np.median(libraries[member > 0]) for member in design.members.T)
        size = np.bincount(design.groups).min()
    samples = int(min(size, 10 + 0.7 * (size - 10), len(libraries)))
    share = max(_TYPICAL_READS / np.median(libraries), max(_SHALLOW_READS, background) / shallow)
    reached, seen, expected = np.zeros((3, len(counts)))
    for span, part in in_blocks(counts):
        reached += np.count_nonzero(part >= share * libraries[span], axis=1)
        seen += np.count_nonzero(~np.isnan(part), axis=1)
        expected += _without_gaps(part) @ (shallow / libraries[span])
    # A gene with gaps needs the same share of the samples that it has.
    enough = (reached * len(libraries) >= samples * seen) & (reached > 0)
    return Depth(float(share), samples, enough, expected / np.maximum(seen, 1))


ASSAY = Counts()
