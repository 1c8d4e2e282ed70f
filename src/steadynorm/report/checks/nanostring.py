"""Faults that NanoString's control probes and lane attributes show, by the vendor's limits."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from steadynorm.core.names import listed
from steadynorm.core.types import Bools, Floats
from steadynorm.report.checks import Verdict, names
from steadynorm.result import Result

_LINEARITY, _POSITIVE_FACTOR = 0.95, 3
_IMAGED, _DENSITIES = 0.75, (0.05, 2.25)
_HIGH_BACKGROUND = 3  # times the median sample's, and so many counts more
_BACKGROUND_COUNTS = 20


def check_positive_probes(result: Result) -> Verdict:
    facts, faults = result.data.array_facts, {}
    if "positive_mean" in facts:
        factors = np.abs(np.log(facts["positive_mean"] / np.median(facts["positive_mean"])))
        faults = {
            f"They do not follow their concentrations (R\u00b2 under {_LINEARITY})": (
                facts["positive_linearity"] < _LINEARITY
            ),
            f"They are over {_POSITIVE_FACTOR} times as high or low as in the median sample": (
                factors > np.log(_POSITIVE_FACTOR)
            ),
        }
    passed = "They follow their concentrations, and are alike in all samples."
    return _verdict(result, "positive_probes", "Positive probes", faults, passed)


def check_negative_probes(result: Result) -> Verdict:
    facts, faults, passed = result.data.array_facts, {}, ""
    if (limits := facts.get("detection_limit")) is not None:
        usual = np.median(limits)
        faults["The background is far above that of the median sample"] = limits > max(
            _HIGH_BACKGROUND * usual, usual + _BACKGROUND_COUNTS
        )
        if "positive_e" in facts:
            faults["The 0.5 fM positive probe is lost in the background"] = (
                facts["positive_e"] <= limits
            )
        passed = f"The limit of detection is {limits.min():.0f} to {limits.max():.0f} counts."
    return _verdict(result, "negative_probes", "Negative probes", faults, passed)


def check_lanes(result: Result) -> Verdict:
    planned, imaged, density = (
        _attribute(result, name) for name in ("FovCount", "FovCounted", "BindingDensity")
    )
    faults = {}
    if np.isfinite(imaged + planned).any():
        faults[f"Under {_IMAGED:.0%} of the lane could be imaged"] = imaged < _IMAGED * planned
    if np.isfinite(density).any():
        low, high = _DENSITIES
        outside = (density < low) | (density > high)
        faults[f"The binding density is outside {low} to {high}"] = outside
    return _verdict(result, "lanes", "Lanes", faults, "Imaging and binding density are in range.")


def _attribute(result: Result, name: str) -> Floats:
    cells = result.study.sheet.get(name, [None] * len(result.study.samples))
    texts = [(cell or "").replace(",", ".") for cell in cells]
    return np.array([float(t) if t.replace(".", "", 1).isdecimal() else np.nan for t in texts])


def _verdict(
    result: Result, check: str, title: str, faults: Mapping[str, Bools], passed: str
) -> Verdict:
    verdict = partial(Verdict, check, title)
    if not faults:
        return verdict("skipped", "The input does not tell.")
    found = {text: names(result, np.flatnonzero(at)) for text, at in faults.items() if at.any()}
    if not found:
        return verdict("pass", passed)
    message = " ".join(f"{text}: {listed(samples)}." for text, samples in found.items())
    return verdict("attention", message, list(dict.fromkeys(n for s in found.values() for n in s)))
