"""One look at a table's values: their scale, what their zeros mean, and what must be refused."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar, get_args

import numpy as np

from steadynorm.assays import scale_signs as signs
from steadynorm.core.errors import InputError
from steadynorm.core.mapped import in_blocks, loaded, per_column
from steadynorm.core.names import listing
from steadynorm.core.normalized import LOG2_PER_UNIT, Conversion
from steadynorm.core.study import Study, TableStudy
from steadynorm.core.types import Bools, Floats, Scale
from steadynorm.io.spelling import quantity_words, repeats
from steadynorm.stats.noise_floor import noise_floor

S = TypeVar("S", bound=Study)
_SAMPLE_VALUES = 30_000  # in `Survey.sample`
_FOLD = 4096  # values in a row of `_per_array`, once short rows are laid end to end
ASKED = "that scale was asked for"
HIGHEST_LOG = 50  # mass spectrometers reach 2^40
_HIGHEST_STATED = 43  # in log2; a table of log2 values that says log10 would reach further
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
        return loaded(values[:: max(min(values.size // _SAMPLE_VALUES, len(values) // 200), 1)])

    @cached_property
    def least_positive(self) -> float:
        if self.lows.min() > 0:
            return float(self.lows.min())
        blocks = in_blocks(self.study.values)
        return min(float(part.min(where=part > 0, initial=np.inf)) for _, part in blocks)

    def error(self, cause: str, remedy: str, place: str | None = None) -> InputError:
        return InputError(cause, remedy, self.study.file, place)

    def arrays(self, which: Bools) -> str:
        return listing(self.study.samples[index] for index in np.flatnonzero(which).tolist())

    def first_cell(self, which: Bools) -> str:
        row, column = divmod(int(which.argmax()), which.shape[1])
        return f"row {self.study.ids[row]!r}, column {self.study.samples[column]!r}"

    def refuse_arrays(self, which: Bools, fault: str) -> None:
        if which.any():
            raise self.error(
                f"These samples {fault}: {self.arrays(which)}.",
                "Leave them out with --exclude, or mend their columns.",
            )


def survey_table(study: TableStudy) -> Survey:
    values = study.values
    if len(values) < 2 or not values.shape[1]:
        raise InputError(
            f"There are too few genes or samples to normalize: {len(values)} x {values.shape[1]}.",
            "Give a table with one row per gene, and one numeric column per sample.",
            study.file,
        )
    lows = per_column(partial(_per_array, np.minimum), values)
    has_gaps = bool(np.isnan(lows).any())
    if has_gaps:
        lows = per_column(partial(_per_array, np.fmin), values)
    survey = Survey(study, lows, per_column(partial(_per_array, np.fmax), values), has_gaps)

    if twice := repeats(study.samples):
        raise survey.error(f"Several samples are named {listing(twice)}.", "Rename them.")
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
    if signs.are_z_scores(survey.sample, tolerance=0.01):
        raise survey.error(
            "The values are z-scores: each gene has mean 0 and SD 1, so its level and the size of "
            "its changes are gone.",
            "Give the values from before the genes were standardized.",
        )
    chosen: Scale
    if scale != "auto":
        chosen = next(name for name in get_args(Scale) if name == scale)
        reason = ASKED
    elif stated := believed_scale(survey):
        chosen, reason = stated, f"the input ({survey.study.format}) says so"
    else:
        chosen, reason = _recognise(survey)

    gaps = zeros == "gaps" or (zeros == "auto" and chosen != "counts" and _zeros_are_gaps(survey))
    peak = float(np.median(survey.highs))
    conversion = Conversion(scale=chosen, reason=reason, zeros_are_gaps=gaps, peak=peak)
    if chosen == "ct":  # 0 stands for no amplification, but differences of cycles pass through it
        unamplified = zeros == "auto" and survey.lows.min() == 0 and peak > signs.EARLY_CYCLE
        return replace(conversion, zeros_are_gaps=gaps or bool(unamplified))
    if chosen in LOG2_PER_UNIT:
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
    if survey.lows.min() > 0 or (gaps and survey.lows.min() == 0):
        return replace(conversion, floor=survey.least_positive)
    measured = values[values != 0] if gaps else values
    floor = noise_floor(measured)
    return replace(conversion, floor=floor, noise=floor, floored=int((measured < floor).sum()))


def describe_conversion(survey: Survey, conversion: Conversion) -> list[str]:
    """Any guess, and what it did to values at or below zero, as notes."""
    values, peak = survey.study.values, survey.highs.max()
    notes = []
    if conversion.reason != ASKED:
        notes.append(f"The values are taken as {conversion.scale}, because {conversion.reason}.")
    if peak * LOG2_PER_UNIT.get(conversion.scale, 0) > HIGHEST_LOG:
        notes.append(
            f"The largest value is {peak:.4g}, too large for {conversion.scale}: check --scale."
        )
    if conversion.zeros_are_gaps:
        zeros = sum(np.count_nonzero(part == 0) for _, part in in_blocks(values))
        notes.append(
            f"Zeros ({zeros:,}) are taken as not detected, and left as "
            f"missing values; the least measured one is {survey.least_positive:.4g}. See --zeros."
        )
    if conversion.floored:
        notes.append(
            f"Some values are zero or negative, and have no logarithm. They put the noise at "
            f"{conversion.floor:.4g}, and all values under that floor ({conversion.floored:,}, or "
            f"{conversion.floored / values.size:.1%}) were raised to it."
        )
    return notes


def believed_scale(survey: Survey) -> Scale | None:
    """The scale that the file states. Its words may be of a later step, which the values show."""
    stated = survey.study.scale
    beyond = survey.highs.max() * LOG2_PER_UNIT.get(stated or "", 0) > _HIGHEST_STATED
    return None if beyond else stated


def on_one_scale(study: S, scale: str) -> S:
    """A study whose files are on different scales, as log2; any other as it is."""
    if scale != "auto" or not isinstance(study, TableStudy) or len(study.parts) < 2:
        return study
    place = {name: at for at, name in enumerate(study.samples)}
    held = [(part, [place[s] for s in part.samples if s in place]) for part in study.parts]
    parts = [
        (part.file, at, replace(study.take(at), scale=part.scale, sources=[part.file]))
        for part, at in held
        if at
    ]
    # Files that reach alike far are judged together, as the columns of one table are.
    peaks = [np.median(np.fmax.reduce(part.values)) for *_, part in parts]
    alike = min(peaks) > min(HIGHEST_LOG, signs.SAME_BASE * max(peaks))
    if alike and len({part.scale for *_, part in parts} - {None, "counts", "linear"}) < 2:
        return study
    conversions = [plan_conversion(survey_table(part), "auto", "auto") for *_, part in parts]
    scales = {each.scale: file.name for (file, *_), each in zip(parts, conversions, strict=True)}
    if len(scales) < 2 or not scales.keys() & LOG2_PER_UNIT.keys():
        return study
    found = " and ".join(f"{scale} (as in {file})" for scale, file in scales.items())
    if "counts" in scales:
        raise InputError(
            f"Counts cannot be joined with other values, and the files hold {found}.",
            "Give counts for all samples, or normalize each study by itself.",
        )
    values = np.empty_like(study.values)
    for (_, at, part), conversion in zip(parts, conversions, strict=True):
        values[:, at] = conversion.to_log2(part.values)
    note = f"The files are on different scales, and each was converted to log2: {found}."
    return replace(study, values=values, scale="log2", notes=[*study.notes, note])


def _recognise(survey: Survey) -> tuple[Scale, str]:
    low, high = survey.lows.min(), survey.highs.max()
    extent = f"they run from {low:.4g} to {high:.4g}"

    def unclear(why: str) -> InputError:
        return survey.error(
            f"The scale of the values is unclear: {extent}, {why}.",
            "Say which it is with --scale log2, log10, ln, linear, counts or ct.",
        )

    named = signs.named_cycles(survey.study.samples)
    if named == "ct" and signs.in_range_of_cycles(survey.sample):
        return "ct", "their columns are named so"
    # A reader that knows the assay, or a header such as `s1 Intensity`, rules cycles out.
    known_kind = survey.study.assay or quantity_words(survey.study.samples[0]) - {"mean", "avg"}
    cycles = not known_kind and signs.like_cycles(survey.study.ids, survey.sample)
    if cycles or (named == "delta" and high <= HIGHEST_LOG):
        raise survey.error(
            f"The values may be qPCR's cycles, where a higher number is less RNA: {extent}.",
            "If so, give --scale ct; if a higher number is more, give --scale log2.",
        )
    if _are_whole(survey):
        if high <= HIGHEST_LOG:
            raise unclear("and are whole numbers, which could be small counts or rounded logs")
        if why := signs.rounded_intensities(survey.study.ids, survey.sample):
            return "linear", f"they are whole numbers, but {why}"
        if signs.noise_is_unlike_counts(survey.sample):
            raise unclear("and are whole numbers, but their noise is like that of intensities")
        return "counts", f"they are whole numbers, and {extent}"
    known = survey.sample[np.isfinite(survey.sample) & (survey.sample != 0)]
    ranked = np.sort(known) if len(known) else survey.highs
    middle, upper, top = ranked[(np.array([0.5, 0.75, 0.99]) * len(ranked)).astype(int)]
    if high > HIGHEST_LOG:
        _refuse_mixture(survey)
        if top <= HIGHEST_LOG and top < 3 * middle:
            raise unclear("but nearly all look like logarithms; look for stray values")
        return "linear", f"{extent}, beyond any logarithm"

    if low < -HIGHEST_LOG:
        raise unclear("too low for logarithms; -99 or the like may stand for missing values")
    if base := signs.base_of_steps(survey.study.values):
        return base, f"{extent}, and only that logarithm undoes to even steps, as counts have"
    if base := signs.base_of_digits(survey.sample):
        return base, f"{extent}, and only that logarithm undoes to numbers with few digits"
    no_ratios = low >= 0 or high > HIGHEST_LOG / 2  # background subtraction leaves negatives too
    if no_ratios and (high < _LOWEST_PEAK or top > 5 * upper or (low > 0 and upper < 2)):
        raise unclear("as logarithms, ratios or proportions all might")
    if signs.noise_grows_with_level(survey.sample):
        raise unclear("and their noise grows with their level, as that of linear values does")
    if signs.are_z_scores(survey.sample, tolerance=0.15):
        raise unclear("and each gene's SD is near 1, as of z-scores, which cannot be normalized")
    if signs.could_be_another_base(survey.study.ids, survey.sample, middle, top, high):
        raise unclear("as natural logarithms or log10 might, as well as log2")
    return "log2", extent


def _are_whole(survey: Survey) -> bool:
    # A scanner's spots are whole numbers too, but never zero.
    if survey.lows.min() < 0 or (survey.study.genes is not None and survey.lows.min() > 0):
        return False
    positive = survey.sample > 0
    whole = (positive & (survey.sample == np.rint(survey.sample))).sum(axis=0)
    # RSEM and salmon share out ambiguous reads, which leaves some counts fractional.
    needed = 0.5 if survey.lows.min() == 0 else 1
    return bool(
        positive.any()
        and (whole >= needed * positive.sum(axis=0)).all()
        and survey.least_positive < _FEW_READS
    )


def _refuse_mixture(survey: Survey) -> None:
    logged, linear = survey.highs <= HIGHEST_LOG, survey.highs > HIGHEST_LOG
    if logged.any() and survey.highs.max() > 4 * survey.highs[logged].min():
        raise survey.error(
            f"The table seems to mix logged and linear columns: {survey.arrays(logged)} stay below "
            f"{HIGHEST_LOG}, while {survey.arrays(linear)} reach up to {survey.highs.max():.4g}.",
            "Give each scale's columns as a file of their own, or name their one --scale.",
        )


def _zeros_are_gaps(survey: Survey) -> bool:
    """Mass spectrometry software writes 0 for a feature that it did not find."""
    if survey.lows.min() != 0:
        return False
    measured = survey.sample[survey.sample > 0]
    return bool(len(measured) and np.mean(measured < _FAR_FROM_ZERO) < 0.001)
