"""Which level is the reference, and which differences are tested."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.design.labels import match_name, text_of

Weights = Mapping[str, float]  # a level or a numeric covariate, and its weight

# The likeliest first. A word may be part of a name; the others must be all of it.
_CONTROL_WORDS = (
    *("control", "controls", "ctrl", "ctl", "normal", "healthy", "untreated", "vehicle", "dmso"),
    *("mock", "sham", "placebo", "wildtype", "wt", "baseline", "reference", "uninfected"),
    *("unstimulated", "naive", "parental", "scrambled", "nontumor", "nontumour", "benign"),
)
_CONTROL_NAMES = ("con", "ref", "pre", "before", "none", "no", "false", "0", "0h", "day0", "t0")


def choose_reference(levels: Sequence[str], wanted: Any, first: str) -> tuple[str, str | None]:
    """The reference level, and why it is, where it was guessed."""
    if wanted is not None:
        return _level(text_of(wanted), levels), None
    words = {level: re.findall(r"[a-z]+|\d+", level.lower()) for level in (first, *levels)}
    whole = [
        level
        for name in (*_CONTROL_WORDS, *_CONTROL_NAMES)
        for level in words
        if "".join(words[level]) == name
    ]
    partly = [
        level
        for word in _CONTROL_WORDS
        for level in words
        if word in words[level] and not {"non", "not"} & set(words[level])
    ]
    if named := whole or partly:
        return named[0], "its name suggests a control"
    return first, "it comes first"


def contrast_requests(given: Any) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str) else list(given)


def choose_contrasts(
    requests: Sequence[Any], levels: Sequence[str], reference: str | None, numeric: Sequence[str]
) -> dict[str, Weights]:
    """By name. A request is "A:B" or ("A", "B") for A minus B, or a numeric covariate."""
    if not requests:
        requests = [(level, reference) for level in levels if level != reference]
    chosen: dict[str, Weights] = {}
    for request in requests:
        if isinstance(request, str) and (covariate := match_name(request, numeric)):
            chosen[covariate] = {covariate: 1}
            continue
        plus, minus = _two_levels(request, levels)
        if plus == minus:
            raise InputError(f"A contrast compares {plus!r} with itself.", "Name two groups.")
        chosen[f"{plus} - {minus}"] = {plus: 1, minus: -1}
    return chosen


def _two_levels(request: Any, levels: Sequence[str]) -> tuple[str, str]:
    if not levels:
        raise InputError(
            f"The contrast {request!r} is not a numeric covariate, and there are no groups.",
            "Name the groups' column with --group.",
        )
    if isinstance(request, str):
        # A level may itself hold a colon, so every cut is tried.
        cuts = [
            (request[: at.start()], request[at.end() :]) for at in re.finditer(":| - ", request)
        ]
    else:
        cuts = [(text_of(request[0]), text_of(request[1]))] if len(request) == 2 else []
    cuts = [cut for cut in cuts if all(match_name(side, levels) for side in cut)] or cuts
    if len(cuts) != 1:
        raise InputError(
            f"The contrast {request!r} is neither two groups nor a numeric covariate.",
            f"Write A:B for A minus B, with groups from: {listing(levels, most=20)}.",
        )
    return _level(cuts[0][0], levels), _level(cuts[0][1], levels)


def _level(wanted: str, levels: Sequence[str]) -> str:
    if (level := match_name(wanted, levels)) is None:
        raise InputError(f"There is no group {wanted!r}.", f"Choose from: {listing(levels, 20)}.")
    return level
