"""One look at a table's values: their scale, what their zeros mean, and what must be refused."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.normalized import Conversion
from steadynorm.core.study import TableStudy
from steadynorm.core.types import Bools, Floats, Scale

_SAMPLE_VALUES = 30_000
_FOLD = 4096
ASKED = "that scale was asked for"
HIGHEST_LOG = 50  # mass spectrometers reach 2^40
_LOWEST_PEAK = 6  # log2 intensities that never reach this could be log10, ratios or shares
_FEW_READS = 20  # every table of counts has a gene with fewer
_FAR_FROM_ZERO = 10  # where nothing is measured below this, a zero is no measurement


@dataclass(frozen=True)
class Survey:
    study: TableStudy
    lows: Floats  # each array's least value
    highs: Floats
    has_gaps: bool

    @cached_property
    def sample(self) -> Floats:
        """Evenly spaced rows: enough to show the shape of the values."""
        values = self.study.values
        return values[:: max(min(values.size // _SAMPLE_VALUES, len(values) // 200), 1)]

    @cached_property
    def least_positive(self) -> float:
        if self.lows.min() > 0:
            return float(self.lows.min())
        values = self.study.values
        return float(values.min(where=values > 0, initial=np.inf))

    def error(self, cause: str, remedy: str, place: str | None = None) -> InputError:
        return InputError(cause, remedy, next(iter(self.study.sources), None), place)

    def arrays(self, which: Bools) -> str:
        return listing(self.study.samples[index] for index in np.flatnonzero(which).tolist())

    def first_cell(self, which: Bools) -> str:
        row, column = divmod(int(which.argmax()), which.shape[1])
        return f"row {self.study.ids[row]!r}, column {self.study.samples[column]!r}"

    def refuse_arrays(self, which: Bools, fault: str) -> None:
        if which.any():
            raise self.error(
                f"These arrays {fault}: {self.arrays(which)}.",
                "Leave them out with --exclude, or mend their columns.",
            )


def survey_table(study: TableStudy) -> Survey:
    values = study.values
    if len(values) < 2 or not values.shape[1]:
        raise InputError(
            f"There are too few genes or arrays to normalize: {len(values)} x {values.shape[1]}.",
            "Give a table with one row per gene, and one numeric column per array.",
            next(iter(study.sources), None),
        )
    lows = _per_array(np.minimum, values)
    has_gaps = bool(np.isnan(lows).any())
    if has_gaps:
        lows = _per_array(np.fmin, values)
    survey = Survey(study, lows, _per_array(np.fmax, values), has_gaps)

    if twice := [name for name, count in Counter(study.samples).items() if count > 1]:
        raise survey.error(f"Several arrays are named {listing(twice)}.", "Rename them.")
    if np.isinf(survey.lows).any() or np.isinf(survey.highs).any():
        infinite = np.isinf(values)
        raise survey.error(
            f"Infinite values ({infinite.sum():,}) cannot be normalized; this is the first.",
            "If they are logarithms of zero, give the unlogged values; otherwise make them blank.",
            survey.first_cell(infinite),
        )
    survey.refuse_arrays(np.isnan(lows), "are empty")
    survey.refuse_arrays(lows == survey.highs, "are constant: every gene has the same value")
    return survey


def _per_array(extreme: np.ufunc, values: Floats) -> Floats:
    """Reduce over rows. Short rows are first laid end to end, which is several times faster."""
    arrays = values.shape[1]
    fold = _FOLD // arrays
    if values.flags.c_contiguous and 1 < fold < len(values):
        whole = len(values) - len(values) % fold
        folded = extreme.reduce(values[:whole].reshape(-1, fold * arrays)).reshape(fold, arrays)
        values = np.vstack([folded, values[whole:]])
    return np.asarray(extreme.reduce(values))


_CHOICES = {"scale": ("auto", *get_args(Scale)), "zeros": ("auto", "gaps", "values")}


def plan_conversion(survey: Survey, scale: str, zeros: str) -> Conversion:
    for option, value in (("scale", scale), ("zeros", zeros)):
        if value not in _CHOICES[option]:
            raise InputError(
                f"{value!r} is not a choice for {option}.",
                f"Choose from: {', '.join(_CHOICES[option])}.",
            )
    chosen: Scale
    if scale != "auto":
        chosen = next(name for name in get_args(Scale) if name == scale)
        reason = ASKED
    elif survey.study.scale:
        chosen, reason = survey.study.scale, f"the format ({survey.study.format}) says so"
    else:
        chosen, reason = _recognise(survey)

    gaps = zeros == "gaps" or (zeros == "auto" and chosen != "counts" and _zeros_are_gaps(survey))
    peak = float(np.median(survey.highs))
    conversion = Conversion(scale=chosen, reason=reason, zeros_are_gaps=gaps, peak=peak)
    if chosen == "log2":
        return conversion
    values = survey.study.values
    survey.refuse_arrays(survey.highs <= 0, f"have no positive value, so are not {chosen}")
    if chosen == "counts":
        if survey.lows.min() < 0:
            raise survey.error(
                "Counts cannot be negative.",
                "Give the raw counts, or another --scale.",
                survey.first_cell(values < 0),
            )
        return conversion
    floored = 0 if survey.lows.min() > 0 else np.count_nonzero(values < 0 if gaps else values <= 0)
    return replace(conversion, floor=survey.least_positive, floored=int(floored))


def describe_conversion(survey: Survey, conversion: Conversion) -> list[str]:
    """Any guess, and what it did to values at or below zero, as notes."""
    values, peak = survey.study.values, survey.highs.max()
    notes = []
    if conversion.reason != ASKED:
        notes.append(f"The values are taken as {conversion.scale}, because {conversion.reason}.")
    if conversion.scale == "log2" and peak > HIGHEST_LOG:
        notes.append(f"The largest value is {peak:.4g}, which is unlikely for log2: check --scale.")
    if conversion.zeros_are_gaps:
        notes.append(
            f"Zeros ({np.count_nonzero(values == 0):,}) are taken as not detected, and left as "
            f"gaps; the least measured value is {survey.least_positive:.4g}. See --zeros."
        )
    if conversion.floored:
        notes.append(
            f"Values that are zero or negative ({conversion.floored:,}, or "
            f"{conversion.floored / values.size:.1%}) have no logarithm, and were raised to the "
            f"table's smallest positive value, {conversion.floor:.4g}."
        )
    return notes


def _recognise(survey: Survey) -> tuple[Scale, str]:
    low, high = survey.lows.min(), survey.highs.max()
    extent = f"they run from {low:.4g} to {high:.4g}"

    def unclear(why: str) -> InputError:
        return survey.error(
            f"The scale of the values is unclear: {extent}, {why}.",
            "Say which it is with --scale log2, linear or counts.",
        )

    if _are_counts(survey):
        if high <= HIGHEST_LOG:
            raise unclear("and are whole numbers, which could be small counts or rounded logs")
        return "counts", f"they are whole numbers, and {extent}"
    known = survey.sample[np.isfinite(survey.sample) & (survey.sample != 0)]
    ranked = np.sort(known) if len(known) else survey.highs
    middle, upper, top = ranked[(np.array([0.5, 0.75, 0.99]) * len(ranked)).astype(int)]
    if high <= HIGHEST_LOG:
        if low < -HIGHEST_LOG:
            raise unclear("which is too low for logarithms; -99 or the like may stand for gaps")
        if low >= 0 and (high < _LOWEST_PEAK or top > 5 * upper or (low > 0 and upper < 2)):
            raise unclear("as logarithms, ratios or proportions all might")
        return "log2", extent

    _refuse_mixture(survey)
    if top <= HIGHEST_LOG and top < 3 * middle:
        raise unclear("but nearly all look like logarithms; look for stray values")
    return "linear", f"{extent}, beyond any logarithm"


def _are_counts(survey: Survey) -> bool:
    if survey.lows.min() < 0 or survey.study.genes is not None:
        return False
    positive = survey.sample > 0
    whole = (positive & (survey.sample == np.rint(survey.sample))).sum(axis=0)
    # RSEM and salmon share out ambiguous reads, which leaves some counts fractional.
    needed = 0.5 if survey.lows.min() == 0 else 1
    return bool(
        positive.any()
        and (whole >= needed * positive.sum(axis=0)).all()
        and np.isnan(survey.sample).mean() < 0.05
        and survey.least_positive < _FEW_READS
    )


def _refuse_mixture(survey: Survey) -> None:
    logged, linear = survey.highs <= HIGHEST_LOG, survey.highs > HIGHEST_LOG
    if logged.any() and survey.highs.max() > 4 * survey.highs[logged].min():
        raise survey.error(
            f"The table seems to mix logged and linear columns: {survey.arrays(logged)} stay below "
            f"{HIGHEST_LOG}, while {survey.arrays(linear)} reach up to {survey.highs.max():.4g}.",
            "Put all columns on one scale; if they already are, name it with --scale.",
        )


def _zeros_are_gaps(survey: Survey) -> bool:
    """Mass spectrometry software writes 0 for a feature that it did not find."""
    if survey.lows.min() != 0:
        return False
    measured = survey.sample[survey.sample > 0]
    return bool(len(measured) and np.mean(measured < _FAR_FROM_ZERO) < 0.001)
