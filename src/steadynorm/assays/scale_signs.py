"""What the shape of a table's values shows of their scale. Rows are genes."""

import math
import re
from collections.abc import Sequence

import numpy as np

from steadynorm.core.types import Floats, Scale

SAME_BASE = 0.78  # a natural logarithm is 0.69 of log2, so a smaller ratio of ranges is suspect
_FEW_GENES = 100  # the range and the noise of fewer say little
_BASES: dict[Scale, float] = {"log2": 2, "ln": math.e, "log10": 10}
_PROBE_ID = re.compile(r".+_[as]t|ILMN_\d+|A_\d\d_P\d+")
PROTEIN_ID = re.compile(r"(\w\w\|)?([OPQ]\d|[A-Z]\d[A-Z])[A-Z\d]{2,6}\d(\W.*)?")  # UniProt's
# Natural logarithms of the most that a 16-bit scanner, a rate per million and a mass
# spectrometer give; and a log2 that most genes of the first two stay under.
_LN_SCANNER, _LN_MILLION, _LN_SPECTROMETER = math.log(2**16), math.log(1e6), math.log(2**38)
_HIGH_MEDIAN = 12.5
_HIGHEST_LN_MEDIAN = 7  # an intensity of 1,100, which most genes of an array stay under
_USUAL_RATIO = 0.3  # most log ratios are smaller, and have no range to tell their base by
_CYCLE = re.compile(
    r"(?i)(?<![a-z\d])(?P<delta>(?:d|\u0394|\u2206|delta.?){1,2})?c(?:[tq\u0442]|rt)(?![a-z\d])"
)
EARLY_CYCLE = 15  # few targets but ribosomal RNA amplify before it
_LARGEST_PLATE = 1536


def are_z_scores(values: Floats, tolerance: float) -> bool:
    """Whether most rows have an SD of 1, by either divisor, and a mean near 0."""
    if not (values < 0).any():
        return False
    means, spreads = _rows(values)
    means, spreads, n = means[spreads > 0], spreads[spreads > 0], values.shape[1]
    if len(means) < 10:
        return False
    off = np.minimum(np.abs(spreads - 1), np.abs(spreads * math.sqrt(1 - 1 / n) - 1))
    return bool(np.median(off) < tolerance and np.median(np.abs(means)) < 2 * tolerance)


def base_of_steps(values: Floats) -> Scale | None:
    """The base that puts each sample's lowest values on even steps, as 0, 1, 2 reads are."""
    verdicts = set()
    for column in values[:: 1 + len(values) // 50_000, :3].T:
        lowest = np.unique(column[np.isfinite(column)])[:9]
        if len(lowest) < 9:
            return None
        misfits: dict[Scale | None, float] = {None: _misfit(lowest)}  # merely rounded
        misfits |= {scale: _misfit(base**lowest) for scale, base in _BASES.items()}
        best, second, *_ = sorted(misfits, key=misfits.__getitem__)
        verdicts.add(best if misfits[best] < min(0.04, misfits[second] / 3) else None)
    return verdicts.pop() if len(verdicts) == 1 else None


def base_of_digits(values: Floats) -> Scale | None:
    """The base that undoes the values to numbers with few digits, as an instrument wrote them.

    Logarithms that were rounded or normalized afterwards show none.
    """
    some = np.unique(values[np.isfinite(values)])
    some = some[:: 1 + len(some) // 500]
    if len(some) < _FEW_GENES:
        return None
    fitting = set()
    for scale, base in _BASES.items():
        leading = 10 ** (some * math.log10(base) % 1)
        digits = np.outer(10.0 ** np.arange(2, 11), leading)
        # By chance a value lies this near a whole number once in fifty times.
        if (np.abs(digits - np.rint(digits)) < 0.01).mean(axis=1).max() > 0.9:
            fitting.add(scale)
    return fitting.pop() if len(fitting) == 1 else None


def _misfit(points: Floats) -> float:
    """How far the gaps between points are from whole multiples of the least."""
    gaps = np.diff(points)
    if not gaps.min() > 0:
        return 1.0
    steps = np.rint(gaps / gaps.min())
    return float(np.abs(gaps / (gaps.sum() / steps.sum()) - steps).mean())


def noise_grows_with_level(values: Floats) -> bool:
    """Linear values have an SD in step with their mean, over a range that no logarithm spans.

    The range matters: on the log scale too, arrays are noisier above their background.
    """
    means, spreads = _rows(values[:: 1 + len(values) // 1000])
    means, spreads = means[spreads > 0], spreads[spreads > 0]
    if len(means) < 20 or np.mean(means <= 0) > 0.02:
        return False
    order = np.argsort(means)
    low, middle, high = np.quantile(means, [0.02, 0.5, 0.98])
    lower, upper = order[len(order) // 4 : len(order) // 2], order[-len(order) // 8 :]
    level, noise = (np.median(each[upper]) / np.median(each[lower]) for each in (means, spreads))
    wide = high > 7 * low or (high > 20 and high > 1.5 * middle)
    return bool(wide and noise > level**0.6)


def could_be_another_base(
    ids: Sequence[str], values: Floats, middle: float, top: float, high: float
) -> bool:
    """Whether log2 is not the only base that real values with this range could have.

    `middle` and `top` are the median and the 99th percentile.
    """
    if len(values) < _FEW_GENES or np.nanmedian(np.abs(values[values != 0])) < _USUAL_RATIO:
        return False
    if middle > _HIGH_MEDIAN or mostly(PROTEIN_ID, ids):
        return high < _LN_SPECTROMETER
    # Only mass spectra reach such a median in log10, and they have gaps and a narrower spread.
    if middle > _HIGHEST_LN_MEDIAN and np.std(values) > 0.9:
        return False
    return high < _LN_MILLION and (top + high) / 2 < _LN_SCANNER


def has_another_base(values: Floats, highs: Floats, own: str, peak: float) -> bool:
    """Whether new samples all reach much less, or further, than a study's `peak` in its base."""
    if len(values) < _FEW_GENES or not peak > (_LN_SCANNER if own == "log2" else 0):
        return False
    return bool(
        highs.max() < SAME_BASE * peak or (own != "log2" and highs.min() > peak / SAME_BASE)
    )


def named_cycles(samples: Sequence[str]) -> str | None:
    """ "ct" if every column is named for a threshold cycle, "delta" if for a difference of them."""
    found = [_CYCLE.search(name) for name in samples]
    if not all(found):
        return None
    return "delta" if any(each and each["delta"] for each in found) else "ct"


def in_range_of_cycles(values: Floats) -> bool:
    """Apart from the 0 and 999 that some software writes for no amplification."""
    cycles = values[np.isfinite(values) & (values != 0) & (values != 999)]
    return bool(
        len(cycles) and cycles.min() > 0 and cycles.max() <= 50 and np.median(cycles) > EARLY_CYCLE
    )


def like_cycles(ids: Sequence[str], values: Floats) -> bool:
    """Few rows, about where cycles lie. The log2 intensities of a few proteins do too."""
    return len(ids) <= _LARGEST_PLATE and in_range_of_cycles(values) and not mostly(PROTEIN_ID, ids)


def rounded_intensities(ids: Sequence[str], values: Floats) -> str | None:
    """What shows that whole numbers are not counts, if anything does."""
    if mostly(_PROBE_ID, ids):
        return "their ids are those of an array's probes"
    if values.shape[1] > 2 and _dispersion(values, 5, 80) < 0.3:
        return "they vary less than counts can"
    ranked = np.sort(values, axis=0)[len(values) // 50 : -(len(values) // 50) or None]
    trimmed = ranked.mean(axis=0)  # which MAS 5.0 makes equal
    if np.ptp(trimmed) < 0.05 * trimmed.mean() and noise_is_unlike_counts(values):
        return "they were scaled to one mean, and their noise is that of intensities"
    return None


def noise_is_unlike_counts(values: Floats) -> bool:
    """The variance of counts outgrows their mean ever further; a background's noise does not."""
    dim, bright = _dispersion(values, 20, 80), _dispersion(values, 400, 10_000)
    return bool(dim > 3 and bright < 2 * dim and np.mean(values == 0) < 0.002)


def _dispersion(values: Floats, low: float, high: float) -> float:
    """The typical variance over the mean at some levels, which for counts is 1 or more."""
    depths = np.nansum(values, axis=0)
    means, spreads = _rows(values / np.maximum(depths / depths.mean(), 1e-9))
    among = (means > low) & (means <= high)
    return float(np.median(spreads[among] ** 2 / means[among])) if among.sum() > 50 else np.nan


def mostly(pattern: re.Pattern[str], ids: Sequence[str]) -> bool:
    some = [ids[at] for at in range(0, len(ids), 1 + len(ids) // 50)]
    return 2 * sum(bool(pattern.fullmatch(name)) for name in some) > len(some)


def _rows(values: Floats) -> tuple[Floats, Floats]:
    """The mean and the SD of each row that has two values."""
    values = values[np.isfinite(values).sum(axis=1) > 1]
    if not len(values):
        return np.zeros(1), np.zeros(1)
    return np.nanmean(values, axis=1), np.nanstd(values, axis=1, ddof=1)
