"""Which differences are tested, and what each is called."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.design.expressions import Weights, combine, parse_contrast, unknown_level
from steadynorm.design.groups import Groups, default_contrasts
from steadynorm.design.labels import match_name, text_of

_ROUNDING = 1e-9


def contrast_requests(given: Any) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str) else list(given)


def choose_contrasts(
    requests: Sequence[Any], groups: Groups | None, numeric: Sequence[str]
) -> dict[str, Weights]:
    """By name. A request is a sum of groups, ("A", "B") for A minus B, or a numeric covariate."""
    if groups is not None and not requests:
        return dict(map(_of_groups, default_contrasts(groups)))
    chosen: dict[str, Weights] = {}
    for request in requests:
        if isinstance(request, str) and (covariate := match_name(request, numeric)):
            chosen[covariate] = {covariate: 1}
        elif groups is None:
            raise InputError(
                f"The contrast {request!r} is not a numeric covariate, and there are no groups.",
                "Name the groups' column with --group.",
            )
        else:
            name, weights = _read(request, groups.names, list(groups.cells.values()))
            chosen[name] = _checked(name, weights, list(groups.cells.values()))
    return chosen


def _of_groups(groups: Sequence[str]) -> tuple[str, Weights]:
    name = "{} - {}" if len(groups) == 2 else "({} - {}) - ({} - {})"
    return name.format(*groups), dict(zip(groups, (1, -1, -1, 1), strict=False))


def _read(request: Any, names: Mapping[str, Weights], levels: Sequence[str]) -> tuple[str, Weights]:
    if isinstance(request, str):
        # A name may itself hold a colon or a bracket, so every plain cut is tried first.
        marks = re.finditer(":| - ", request)
        cuts = [(request[: at.start()], request[at.end() :]) for at in marks]
        cuts = [cut for cut in cuts if all(match_name(side, names) for side in cut)]
        if not cuts:
            weights = {k: w for k, w in parse_contrast(request, names, levels).items() if w}
            if sorted(weights.values()) == [-1, 1]:
                return _of_groups(sorted(weights, key=lambda level: -weights[level]))
            return " ".join(request.split()), weights
    else:
        cuts = [(text_of(request[0]), text_of(request[1]))] if len(request) == 2 else []
    if len(cuts) != 1:
        raise InputError(
            f"The contrast {request!r} is neither two groups nor a numeric covariate.",
            f"Write `A` - `B`, with groups from: {listing(levels, 40)}.",
        )
    plus, minus = (_name(side, names, levels) for side in cuts[0])
    return f"{plus} - {minus}", combine((1, names[plus]), (-1, names[minus]))


def _name(wanted: str, names: Mapping[str, Weights], levels: Sequence[str]) -> str:
    if (name := match_name(wanted, names)) is None:
        raise unknown_level(wanted, levels)
    return name


def _checked(name: str, weights: Weights, levels: Sequence[str]) -> Weights:
    size, total = sum(map(abs, weights.values())), sum(weights.values())
    choices = f"groups from: {listing(levels, 40)}."
    if size < _ROUNDING:
        raise InputError(
            f"The contrast {name!r} compares a group with itself.", f"Name two {choices}"
        )
    if abs(total) > _ROUNDING * size:
        raise InputError(
            f"The contrast {name!r} is neither a difference of groups nor a numeric covariate: its "
            f"weights add up to {total:.3g}, not to 0, so it would test how bright a gene is.",
            f"Write it as 'b - a' or '(b + c) / 2 - a', with {choices}",
        )
    return weights
