"""Peptides or precursors, which roll up to proteins as probes do to genes."""

from dataclasses import replace
from typing import Any

import numpy as np

from steadynorm.assays.assay import Request, RunMethod
from steadynorm.assays.intensities import often_missing
from steadynorm.assays.probes import Probes
from steadynorm.assays.proteins import Proteins, looks_like_proteins
from steadynorm.core.errors import InputError
from steadynorm.core.fit import Fit
from steadynorm.core.matrix import Matrix
from steadynorm.core.normalized import Normalized


class Peptides(Proteins, Probes):
    parts = "peptides"

    def recognises(self, request: Request) -> bool:
        proteins = request.study.genes
        return proteins is not None and looks_like_proteins(request, proteins)

    def normalize(self, request: Request, run_method: RunMethod) -> Normalized:
        if request.by_gene:
            raise InputError(
                "--by-gene would keep one peptide for each gene.",
                "Leave it out, or give the table of proteins.",
            )

        def run_on_reliable(matrix: Matrix, **rows: Any) -> Fit:
            seen = matrix.per_gene(lambda _, values: np.isfinite(values))
            return run_method(
                matrix, **rows | {"unreliable": often_missing(seen > 0, request.design)}
            )

        return super().normalize(
            replace(request, summary=request.summary or "rma"), run_on_reliable
        )


ASSAY = Peptides()
