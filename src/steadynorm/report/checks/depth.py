"""Libraries with far fewer reads than the rest, and depth that follows the groups."""

from functools import partial

import numpy as np
import scipy

from steadynorm.core.names import listed
from steadynorm.core.types import Floats
from steadynorm.report.advice import adding
from steadynorm.report.checks import Verdict, names
from steadynorm.result import Result

_SHALLOW, _FAILED = 5, 10  # times fewer reads than the median of the sample's group
_UNEVEN, _CHANCE = 2, 0.05  # a ratio of two groups' depths, and how seldom chance would give it


def _reads(result: Result) -> tuple[Floats, str]:
    facts = result.data.array_facts
    if "library_size" in facts:
        return facts["library_size"], "reads"
    return facts["estimated_reads"], "reads (by estimate)"


def check_depth(result: Result) -> Verdict:
    verdict = partial(Verdict, "depth", "Depth")
    reads, unit = _reads(result)
    usual = np.full(len(reads), np.median(reads))
    for member in result.design.members.T > 0:
        if member.sum() > 1:  # a group that is shallow as a whole is the next check's concern
            usual[member] = min(np.median(reads), np.quantile(reads[member], 0.5, method="higher"))
    shallow = np.flatnonzero(reads * _SHALLOW < usual)
    if not len(shallow):
        return verdict("pass", f"The samples have {reads.min():,.0f} to {reads.max():,.0f} {unit}.")
    found = names(result, shallow)
    described = [f"{name} ({reads[at]:,.0f})" for name, at in zip(found, shallow, strict=True)]
    message = (
        f"Far fewer {unit} than the median of {np.median(reads):,.0f} are in {listed(described)}. "
        "The tests give low counts less weight."
    )
    if failed := names(result, np.flatnonzero(reads * _FAILED < usual)):
        message += (
            " Even so, a library with under a tenth of the usual reads can cost more discoveries "
            f"than it adds. To try without, {adding(failed)}"
        )
    return verdict("attention", message, found, failed)


def check_depth_by_group(result: Result) -> Verdict:
    verdict = partial(Verdict, "depth_by_group", "Depth and groups")
    design, (reads, unit) = result.design, _reads(result)
    if design.groups is None or len(design.levels) < 2:
        return verdict("skipped", "There are no groups to compare.")
    logs, sizes = np.log(reads), np.bincount(design.groups)
    means = np.bincount(design.groups, logs) / sizes
    ratio, spare = float(np.exp(np.ptp(means))), len(logs) - len(means)
    within = ((logs - means[design.groups]) ** 2).sum() / max(spare, 1)
    between = sizes @ (means - logs.mean()) ** 2 / (len(means) - 1)
    by_chance = (
        within > 0 and scipy.special.fdtrc(len(means) - 1, spare, between / within) > _CHANCE
    )
    if ratio < _UNEVEN or by_chance:
        return verdict("pass", "The number of reads does not follow the groups.")
    low, high = design.levels[int(means.argmin())], design.levels[int(means.argmax())]
    return verdict(
        "attention",
        f"The samples of {high} have {ratio:.1f} times the {unit} of those of {low}. The size "
        "factors and weights allow for that. But it suggests that the groups were prepared or run "
        "apart, and no analysis can tell the effects of that from those of the groups.",
    )
