"""Each array's signal: too alike on arrival, off centre afterwards, saturated, or weak."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from steadynorm.core.names import listed, signed
from steadynorm.report.checks import Verdict, names
from steadynorm.report.sampling import describe_arrays, group_codes, relative_expression
from steadynorm.result import Result
from steadynorm.stats.descriptive import evenly, quantiles

_ARRAYS_COMPARED = 12
_SAME, _NEARLY_SAME = 0.002, 0.02  # spread of the arrays' quantiles, over the genes' quartile range
_OFF_CENTRE = 0.25  # log2
_SATURATED_SHARE = 0.01
_PRESENT_POINTS = 10.0  # percentage points under the median of the chip's group


def check_prior_normalization(result: Result) -> Verdict:
    verdict = partial(Verdict, "already_normalized", "Earlier normalization")
    if result.assay.raw:
        return verdict("pass", "The input is raw chips.")
    matrix = result.data.stages[0].before
    if matrix.shape[1] < 2:
        return verdict("skipped", result.words("There is only one array."))
    shares = np.linspace(0.05, 0.95, 37)
    compared = evenly(matrix.shape[1], _ARRAYS_COMPARED)
    points = describe_arrays(matrix, compared, lambda array: quantiles(array[:, None], shares))
    # Values at a floor agree between arrays without any normalization.
    points = points[(np.diff(points, axis=0, prepend=points[:1]) > 0).any(axis=1)]
    if len(points) < 4:
        return verdict("skipped", "Too many values are equal to compare the distributions.")
    quartiles = np.quantile(points.mean(axis=1), [0.25, 0.75])
    spread = np.median(points.std(axis=1, ddof=1)) / np.ptp(quartiles)
    advice = (
        "That flattens a lopsided change, and it can be restored only in part. "
        "Start from raw files if you have them."
    )
    if spread < _SAME:
        return verdict(
            "attention",
            result.words(
                "The arrays arrived with the same distribution, so they were already "
                f"quantile-normalized. {advice}"
            ),
        )
    # Counts per million are nearly alike in any even libraries, and that division was ours.
    if spread < _NEARLY_SAME and result.scale != "counts":
        return verdict(
            "note",
            result.words(
                "The arrays arrived with nearly the same distribution, as they do after RMA or "
                f"another normalization on all genes. {advice}"
            ),
        )
    return verdict("pass", "The input shows no sign of quantile normalization.")


def earlier_normalization(verdicts: Sequence[Verdict]) -> str | None:
    """Why agreement with the usual method says little, where it does."""
    for verdict in verdicts:
        if verdict.check == "already_normalized" and verdict.status in ("note", "attention"):
            return (
                "But the input seems to have been normalized already, which hides most of a "
                "lopsided change from every method. Only the raw files can settle the question."
            )
    return None


def check_centring(result: Result) -> Verdict:
    verdict = partial(Verdict, "rle", "Relative log expression")
    relative = relative_expression(result)
    _, low, centre, high, _ = relative.boxes
    off = np.flatnonzero(np.abs(centre) > np.maximum(_OFF_CENTRE, (high - low) / 2))
    if not len(off):
        return verdict(
            "pass",
            result.words(f"Every array is centred on the others, judged on {relative.basis}."),
        )
    found = names(result, off)
    described = [f"{name} ({signed(by)})" for name, by in zip(found, centre[off], strict=True)]
    return verdict(
        "attention",
        "Still brighter or dimmer than the rest after normalization, in log2 on "
        f"{result.words(relative.basis)}: {listed(described)}. "
        f"Another --method may suit these {result.words.array}s better.",
        found,
    )


def check_saturation(result: Result) -> Verdict:
    verdict = partial(Verdict, "saturation", "Saturation")
    shares = result.data.array_facts["saturated_share"]
    bright = np.flatnonzero(shares > _SATURATED_SHARE)
    if not len(bright):
        return verdict("pass", f"No chip has over {_SATURATED_SHARE:.0%} of its probes saturated.")
    found = names(result, bright)
    described = [f"{name} ({share:.1%})" for name, share in zip(found, shares[bright], strict=True)]
    return verdict(
        "attention",
        f"Many probes are at the scanner's limit on {listed(described)}. "
        "Changes in the brightest genes will be understated.",
        found,
    )


def check_percent_present(result: Result) -> Verdict:
    verdict = partial(Verdict, "percent_present", "Percent present")
    present = result.data.array_facts.get("percent_present")
    if present is None or np.isnan(present).any():
        return verdict("skipped", "Detection calls need mismatch probes, which this layout lacks.")
    # Tissues differ in how many genes they express, so a chip is compared with its own group.
    groups = group_codes(result)
    usual = np.array([np.median(present[groups == group]) for group in range(groups.max() + 1)])
    low = np.flatnonzero(present < usual[groups] - _PRESENT_POINTS)
    if not len(low):
        return verdict(
            "pass", f"From {present.min():.0f}% to {present.max():.0f}% of probe sets are present."
        )
    found = names(result, low)
    described = [
        f"{name} ({present[chip]:.0f}% against {usual[groups[chip]]:.0f}%)"
        for name, chip in zip(found, low, strict=True)
    ]
    return verdict(
        "attention",
        f"Far fewer probe sets are present than on similar chips: {listed(described)}. "
        "This often means degraded RNA or a high background.",
        found,
    )
