"""Whether the field's usual method is safe for a study. The report and `compare` share this rule.

It is harmless where it gives the same fold changes as a method that does not assume balanced
changes. So the rule takes the difference between the two, and asks whether it is large enough to
matter, and larger than the other method's own error. The difference is averaged in bands of
intensity: what a band's genes share is the normalization, not their noise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy

from steadynorm.analysis.changes import FDR, Changes
from steadynorm.analysis.tests import Analysis
from steadynorm.core.design import Design
from steadynorm.core.fit import Task
from steadynorm.core.normalized import Stage
from steadynorm.core.types import Floats, Ints
from steadynorm.methods.registry import SECOND_OPINION, find_method
from steadynorm.stats.descriptive import root_mean_square, row_means

LARGEST_SHIFT = 0.1  # log2: every fold change is out by 7%
STANDARD_ERRORS = 2
MOST_BANDS = 10
FEWEST_GENES = 100


Judgement = Literal["safe", "undecided", "not safe"]  # from best to worst

LARGEST_FALSE_SHARE = 2 * FDR


@dataclass(frozen=True, kw_only=True)
class Safety:
    contrast: str
    method: str  # the usual one
    shifts: Floats  # in each band of intensity: the usual method's mean fold change less ours
    shift_se: float  # the uncertainty of our zero
    false_share: float  # of the usual method's calls, by estimate; NaN where there is no test
    # The shifts against `SECOND_OPINION`. It has no vote, since it fails where changes are many.
    second_opinion: Floats | None = None

    @property
    def shift(self) -> float:
        return root_mean_square(self.shifts)

    @property
    def verdict(self) -> Judgement:
        if not (self.shift >= LARGEST_SHIFT or self.false_share > LARGEST_FALSE_SHARE):
            return "safe"
        return "not safe" if self.shift > STANDARD_ERRORS * self.shift_se else "undecided"

    @property
    def reason(self) -> str:
        way = {-1: "lowers", 0: "moves", 1: "raises"}[lean(self.shifts)]
        text = (
            f"For {self.contrast}, {self.method} normalization {way} fold changes by "
            f"{self.shift:.2f} log2 (a factor of {2**self.shift:.2f}), "
            "compared with anchoring on the steady genes."
        )
        if round(self.false_share, 2) > FDR:
            text += (
                f" That makes about {self.false_share:.0%} of the genes that it calls false, "
                f"at a stated FDR of {FDR:.0%}."
            )
        if self.verdict != "safe" and self.second_opinion is not None:
            confirmed = np.nansum(self.second_opinion * self.shifts) / np.nansum(self.shifts**2)
            amount = f"{min(confirmed, 1):.0%}" if confirmed > 0 else "none"
            text += (
                f" The method {SECOND_OPINION}, which picks its own invariant genes, "
                f"sees {amount} of the shift."
            )
        if self.verdict == "undecided":
            text += (
                f" But the anchor is itself uncertain by {self.shift_se:.2f} log2, so either "
                "could be right. Control genes would settle it."
            )
        return text


def expected_false_share(usual: Changes, ours: Changes, shifts: Floats, bands: Ints) -> float:
    """The share of `usual`'s calls expected from unchanged genes, given the `shifts` of bands.

    With no shift this is the false discovery rate that Benjamini and Hochberg's rule attains.
    """
    tested = np.isfinite(usual.fdr) & (usual.standard_error > 0) & (bands >= 0)
    known = ours.p_value[np.isfinite(ours.p_value)]
    if not tested.any() or not len(known):
        return np.nan
    called = np.count_nonzero(usual.calls)
    if not called:
        return 0.0
    df = np.minimum(usual.df[tested], 1e6)
    threshold = -scipy.special.stdtrit(df, FDR * called / tested.sum() / 2)
    bias = np.nan_to_num(shifts)[bands[tested]] / usual.standard_error[tested]
    chances = scipy.special.stdtr(df, bias - threshold) + scipy.special.stdtr(df, -bias - threshold)
    unchanged = min(2 * float(np.mean(known > 0.5)), 1.0)  # Storey's estimate
    return min(unchanged * float(chances.sum()) / int(called), 1.0)


def judge_contrasts(
    ours: Sequence[Changes],
    usual: Sequence[Changes],
    method: str,
    design: Design,
    bands: Ints,
    anchor_variance: Callable[[Floats], Floats] | None,
    second: Sequence[Changes] = (),
) -> list[Safety]:
    """The rule for each contrast. `usual` are the tests after `method`; the variance is ours."""
    judged = []
    for index, (contrast, weights) in enumerate(design.over_samples()):
        # A slope is taken over two standard deviations, which is what separates two equal groups.
        column = design.covariates.get(contrast.name)
        span = 1.0 if column is None else 2 * float(design.matrix[:, column].std())
        shifts, *other = (
            band_means(usual[index].log2_fold_change - tests[index].log2_fold_change, bands)
            for tests in (ours, second)
            if tests
        )
        judged.append(
            Safety(
                contrast=contrast.name,
                method=method,
                shifts=span * shifts,
                shift_se=span * anchor_error(anchor_variance, weights),
                false_share=expected_false_share(usual[index], ours[index], shifts, bands),
                second_opinion=span * other[0] if other else None,
            )
        )
    return judged


def anchor_error(variance: Callable[[Floats], Floats] | None, weights: Floats) -> float:
    return root_mean_square(np.sqrt(variance(weights))) if variance else 0.0


@dataclass(frozen=True)
class UnderUsual:
    """What the assay's usual method would have made of the same genes."""

    changes: Sequence[Changes]  # one per contrast
    safety: Sequence[Safety]  # likewise
    sample_shifts: Floats  # how much higher each sample's genes would lie, centred on zero


def under_usual(analysis: Analysis, method_name: str) -> UnderUsual | None:
    """None where the study's own method, `method_name`, is the usual one."""
    data, design, usual = analysis.data, analysis.design, analysis.assay.usual_method
    if method_name == usual:
        return None
    fit = find_method(usual).fit(
        Task(matrix=data.before, design=design, bends=analysis.assay.bends)
    )
    other = replace(data, matrix=fit.normalized, stages=[Stage(before=data.before, fit=fit)])
    tests, bands = replace(analysis, data=other), intensity_bands(analysis.levels)
    ours, theirs = analysis.against_zero.changes, tests.against_zero.changes
    safety = judge_contrasts(ours, theirs, usual, design, bands, analysis.anchor_variance)
    shifts = fit.normalized.per_array(lambda _, new, old: row_means((new - old).T), data.matrix)
    return UnderUsual(tests.changes, safety, shifts - np.nanmean(shifts))


def intensity_bands(level: Floats, fewest: int = FEWEST_GENES, most: int = MOST_BANDS) -> Ints:
    """Each gene's band, from dim to bright, all of one size. -1 where a gene has no level."""
    seen = np.flatnonzero(np.isfinite(level))
    count = min(max(len(seen) // fewest, 1), most)
    bands = np.full(len(level), -1)
    bands[seen[np.argsort(level[seen], kind="stable")]] = np.arange(len(seen)) * count // len(seen)
    return bands


def band_means(values: Floats, bands: Ints) -> Floats:
    """The mean of each band's rows, leaving out gaps: bands x the other axis of `values`."""
    member = (bands == np.arange(bands.max() + 1)[:, None]).astype(float)
    seen = np.isfinite(values)
    totals, counts = member @ np.where(seen, values, 0), member @ seen
    return np.asarray(totals / np.where(counts > 0, counts, np.nan))


def lean(shifts: Floats) -> int:
    """1 or -1 where the bands moved mostly one way, and 0 where they tilted."""
    mean = float(np.nanmean(shifts))
    return int(np.sign(mean)) if abs(mean) > 0.7 * root_mean_square(shifts) else 0
