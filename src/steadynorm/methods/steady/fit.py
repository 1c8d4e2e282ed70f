"""The steady method from start to finish."""

import numpy as np

from steadynorm.core.fit import Fit, Task
from steadynorm.core.types import Floats
from steadynorm.methods.steady import evidence
from steadynorm.methods.steady.controls import anchor_on_controls
from steadynorm.methods.steady.curves import Correction
from steadynorm.methods.steady.doubt import Doubt, Reach
from steadynorm.methods.steady.network import most_pairs
from steadynorm.methods.steady.new_array import freeze
from steadynorm.methods.steady.probability import Classified, Classifier
from steadynorm.methods.steady.sample import draw_sample
from steadynorm.methods.steady.solution import StudyCurves, solve


def fit(task: Task) -> Fit:
    design = task.design
    samples, groups = design.members.shape
    sample = draw_sample(task, most_pairs(groups))
    study = solve(task, sample)
    reach = Reach.of(study, design.members)
    evidence.refuse_to_guess(task, study, reach)

    controls = None
    if task.controls is not None:
        controls = anchor_on_controls(task, task.controls, study, sample.limits)
    shifts = controls.shifts if controls else np.zeros(samples)
    correction = Correction(study.curves, shifts, sample.limits)
    if task.bends:  # without a bend, one factor per sample must be the whole correction
        correction = correction.with_common_limits()
    normalized = task.matrix.transform_arrays(correction)

    classifier = Classifier.of(study, design, sample.rows, shifts)
    genes = Classified.join(normalized.over_genes(classifier))
    steady, doubt = genes.steady[sample.rows], Doubt.of(study, reach, genes.level, controls)
    offsets, within = _offsets(study, steady)
    return Fit(
        normalized=normalized,
        steady=genes.steady,
        offsets=offsets + shifts,
        offset_errors=doubt.offset_errors(within),
        anchor_variance=doubt.variance,
        anchor_kind=doubt.kind,
        rejected_controls=controls.rejected if controls else None,
        parameters=evidence.list_parameters(study, classifier, genes),
        evidence=evidence.gather_evidence(design, study, classifier, genes),
        frozen=freeze(task, sample, study, genes, correction, controls),
        notes=list(evidence.write_notes(task, sample, study, reach)),
    )


def _offsets(study: StudyCurves, steady: Floats) -> tuple[Floats, Floats]:
    """Each sample's mean effect on the steady genes, and its variance within the group."""
    alignment, grid = study.alignment, study.curves.basis.grid
    shares = (steady + 1e-12) / (steady + 1e-12).sum()
    nearest = np.interp(alignment.level, grid, np.arange(len(grid))).round().astype(np.intp)
    offsets = (study.curves.shown(slice(None)) - grid) @ np.bincount(nearest, shares, len(grid))
    return offsets - offsets.mean(), alignment.scatter * np.mean(1 / alignment.evenness) / len(
        steady
    )
