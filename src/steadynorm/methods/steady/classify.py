"""The steady probability of every gene, from the mixtures fitted to the sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from steadynorm.core.types import Floats, Ints
from steadynorm.methods.steady.anchor import effect_variance
from steadynorm.methods.steady.controls import Controls
from steadynorm.methods.steady.probability import steady_everywhere
from steadynorm.methods.steady.solution import Solution
from steadynorm.methods.steady.trends import mean_level
from steadynorm.methods.steady.variation import Features, Variation
from steadynorm.stats.curve_basis import CurveBasis
from steadynorm.stats.peak_mixture import PARSIMONY, Classes, PeakFit, PeakGenes, Shape, fit_shape

MOSTLY_PEAKED = 0.8
CLEAR_SHIFT = 2.5  # standard errors between the controls and the peak


@dataclass(frozen=True)
class Peak:
    """What counts as unchanged along one direction."""

    fit: PeakFit
    shift: float  # from the bulk's narrow peak to where controls say that no change lies


@dataclass(frozen=True)
class _Rule:
    factors: Ints
    slopes: Floats
    shape: Shape
    shift: float


@dataclass(frozen=True)
class Classifier:
    basis: CurveBasis
    variation: Variation
    rules: Sequence[_Rule]
    independence: float
    shifts: Floats

    @classmethod
    def of(cls, solution: Solution, peaks: Sequence[Peak], shifts: Floats) -> "Classifier":
        rules = [
            _Rule(anchor.factors, anchor.slopes, peak.fit.shape, peak.shift)
            for anchor, peak in zip(solution.anchors, peaks, strict=True)
        ]
        return cls(solution.curves.basis, solution.variation, rules, solution.independence, shifts)

    def __call__(self, span: slice, normalized: Floats) -> Floats:
        """PeakGenes x 2: the level and the steady probability, which is NaN without any value."""
        variation, values = self.variation, normalized + self.shifts
        level = mean_level(span, values)
        features = Features.of(variation.frame, variation.factors, level, values)
        position = self.basis.position(level)
        posterior, prior = np.empty((2, len(self.rules), len(level)))
        for index, rule in enumerate(self.rules):
            genes = PeakGenes(
                difference=features.effects[:, index] - rule.shift,
                variance=effect_variance(variation, features, index, rule.factors),
                regressors=features.loadings[:, rule.factors].T,
                position=position,
                weights=np.ones(len(level)),
                df=variation.own.df,
            )
            classes = Classes(rule.shape, genes, genes.residuals(rule.slopes))
            prior[index] = classes.prior[0]
            posterior[index] = np.where(
                np.isnan(genes.variance), prior[index], classes.posterior[0]
            )
        steady = steady_everywhere(posterior, prior, self.independence)
        return np.column_stack([level, np.where(np.isnan(values).all(axis=1), np.nan, steady)])


def find_peaks(solution: Solution, controls: Controls | None) -> list[Peak]:
    """The mixtures about the final curves, or about controls that clearly lie elsewhere."""
    peaks = []
    for anchor, weights in zip(solution.anchors, solution.frame.filters.T, strict=True):
        shift = float(controls.shifts @ weights) if controls else 0.0
        if controls and shift**2 < CLEAR_SHIFT**2 * controls.variance(weights):
            shift = 0.0
        position = solution.curves.basis.position(solution.trends.level[anchor.rows])
        genes = replace(anchor.fit.classes.genes, position=position)
        residuals = genes.residuals(np.append(anchor.curve, anchor.slopes)) - shift
        start = anchor.fit.shape if not shift and anchor.peaked > MOSTLY_PEAKED else None
        # Parsimony steadies the curve but inflates probabilities, so it stays only without a peak.
        fit = fit_shape(genes, residuals, start, PARSIMONY * (1 - anchor.peaked))
        peaks.append(Peak(fit, shift))
    return peaks
