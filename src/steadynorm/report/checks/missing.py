"""Which runs lack many values, where values go missing because they are dim."""

from functools import partial

import numpy as np

from steadynorm.core.names import listed, percent
from steadynorm.core.types import Floats
from steadynorm.report.advice import adding
from steadynorm.report.checks import Verdict, names
from steadynorm.report.sampling import group_codes, once_per_result
from steadynorm.result import Result

_FEW_FOUND = 2 / 3  # of what the group's typical run finds
_UNEVEN = 0.1  # between the groups' shares of missing values


@once_per_result
def missing_shares(result: Result) -> Floats:
    """Each run's share of missing values, among its measured rows that have a value in any run."""
    found = result.data.matrix.per_array(lambda _, values: np.isfinite(values).sum(axis=0))
    rows, unmeasured = np.isfinite(result.analysis.levels), result.data.unmeasured
    return np.asarray(
        1 - found / (rows.sum() if unmeasured is None else (~unmeasured[rows]).sum(axis=0))
    )


def check_missing(result: Result) -> Verdict:
    verdict = partial(Verdict, "missing_values", "Missing values")
    shares, groups = missing_shares(result), group_codes(result)
    if not shares.any() and result.data.unmeasured is not None:
        return verdict("pass", "The only missing values are those that were not measured.")
    if not shares.any():
        return verdict(
            "pass",
            "No value is missing. If some were filled in, give the table from before that: "
            "filled-in values pass for measurements.",
        )
    # A control pull-down rightly finds less than its bait, so a run is judged within its group.
    typical = np.array([np.median(shares[groups == group]) for group in range(groups.max() + 1)])
    run, protein = result.words.array, result.words.gene
    usual = f"A typical {run} lacks {percent(float(np.median(shares)))} of the {protein}s."
    if len(poor := np.flatnonzero(1 - shares < _FEW_FOUND * (1 - typical[groups]))):
        named = names(result, poor)
        found = [f"{name} {percent(shares[at])}" for name, at in zip(named, poor, strict=True)]
        return verdict(
            "attention",
            f"{usual} Far more are missing than in the other {run}s of their group from: "
            f"{listed(found)}. Check the amount and quality of its material. "
            f"To leave {'it' if len(named) == 1 else 'them'} out, {adding(named)}",
            named,
            named,
        )
    if np.ptp(typical) > _UNEVEN:
        most, least = (result.design.levels[int(at)] for at in (typical.argmax(), typical.argmin()))
        return verdict(
            "note",
            f"The {run}s of {most} lack {percent(typical.max())} of the {protein}s, and those of "
            f"{least} {percent(typical.min())}. The tests allow for that, so a dim {protein}'s "
            f"absence from {most} is weak evidence.",
        )
    return verdict("pass", f"{usual} No {run} or group stands out.")
