"""RNA-seq counts: which genes have enough reads to keep, and enough to anchor on."""

from collections.abc import Mapping

import numpy as np

from steadynorm.assays.assay import Request
from steadynorm.assays.intensities import Intensities, LogTable, log2_matrix, weakest
from steadynorm.assays.scale import Survey, describe_conversion
from steadynorm.core.design import Design
from steadynorm.core.names import counted
from steadynorm.core.normalized import Normalized
from steadynorm.core.study import Study
from steadynorm.core.types import Floats, Ints
from steadynorm.io.spelling import counts_leftover_reads

_TYPICAL_READS = 10  # what a kept gene reaches at the median depth
_SHALLOW_READS = 3  # and in the shallowest group, below which log counts depend on depth
ANCHOR_READS = 20


class Counts(Intensities):
    bend = 0.0

    def recognises(self, request: Request) -> bool:
        return request.conversion.scale == "counts"

    def prepare(self, request: Request) -> LogTable:
        survey, conversion = request.survey, request.conversion
        if survey.study.genes is not None:
            raise survey.error("Counts cannot be summarized as probes.", "Add them up per gene.")
        rows, shallow_reads, libraries, note = _filter(survey, request.design)
        kept = survey.study.values[rows]
        return LogTable(
            matrix=log2_matrix(kept, conversion, request.engine),
            conversion=conversion,
            notes=[*describe_conversion(survey, conversion), note],
            unreliable=weakest(shallow_reads, ANCHOR_READS),
            rows=rows,
            array_facts={"library_size": libraries, "kept_reads": np.nansum(kept, axis=0)},
        )

    def preparation(self, study: Study, data: Normalized) -> list[str]:
        kept = counted(len(data.ids), self.words.gene)
        return [f"Counts of the {kept} with enough reads were taken as log2 counts per million."]

    def floor(self, data: Normalized) -> None:
        """A count of zero is a measurement, whose noise the trend describes."""

    def has_trend(self, data: Normalized) -> bool:
        return True

    def sample_columns(self, data: Normalized, offsets: Floats) -> Mapping[str, Floats]:
        """Size factors, from the offsets in log2 counts per million of the kept reads."""
        libraries = data.array_facts["library_size"]
        effect = offsets + np.log2(data.array_facts["kept_reads"])
        composition = effect - np.log2(libraries)
        return {
            "offset": effect - effect.mean(),
            "size_factor": np.exp2(effect - effect.mean()),
            "library_size": libraries,
            "norm_factor": np.exp2(composition - composition.mean()),
        }


def _filter(survey: Survey, design: Design) -> tuple[Ints, Floats, Floats, str]:
    """Keep genes that enough arrays express. Which arrays those are plays no part.

    Gives the rows kept, their expected counts in the shallowest group, the libraries and a note.
    """
    counts = np.nan_to_num(survey.study.values) if survey.has_gaps else survey.study.values
    is_gene = np.array([not counts_leftover_reads(name) for name in survey.study.ids])
    libraries = counts.sum(axis=0, where=is_gene[:, None])
    survey.refuse_arrays(libraries == 0, "have no reads")
    if design.groups is None:
        shallow, arrays = (
            np.quantile(libraries, 0.25),
            max(min(2, len(libraries)), 0.1 * len(libraries)),
        )
    else:
        shallow = min(np.median(libraries[design.groups == g]) for g in range(len(design.levels)))
        arrays = np.bincount(design.groups).min()
    needed = int(min(arrays, 10 + 0.7 * (arrays - 10)))
    share = max(_TYPICAL_READS / np.median(libraries), _SHALLOW_READS / shallow)
    rows = np.flatnonzero(is_gene & ((counts >= share * libraries).sum(axis=1) >= needed))
    rule = f"reach {share * 1e6:.3g} counts per million in at least {needed} of the arrays"
    if len(rows) < 2:
        raise survey.error(
            f"Too few genes have enough reads: {len(rows)} {rule}.",
            "Leave out nearly empty libraries with --exclude, or give another --scale.",
        )
    note = (
        f"Of {len(counts):,} rows, the {len(rows):,} genes that {rule} were kept, "
        "as log2 counts per million."
    )
    return rows, (counts @ (shallow / libraries))[rows] / len(libraries), libraries, note


ASSAY = Counts()
