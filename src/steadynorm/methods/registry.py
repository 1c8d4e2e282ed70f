"""The methods by name, and their own options.

Each module holds a `METHOD`, and is imported only when it is used.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from steadynorm.core.errors import InputError
from steadynorm.core.fit import Method

MODULES = {
    "steady": "steady",
    "mixture": "mixture",
    "inr": "inr",
    "ir": "ir",
    "lr": "lr",
    "loess": "loess",
    "cyclic-loess": "cyclic_loess",
    "svr": "svr",
    "quantile": "quantile",
    "median": "median",
    "control-median": "control_median",
    "tmm": "tmm",
    "median-ratio": "median_ratio",
    "mas5-scale": "mas5_scale",
    "none": "none",
}
DEFAULT_METHOD = "steady"
NO_METHOD = "none"
SECOND_OPINION = "inr"  # picks invariant genes in another way than the default does
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def find_method(name: str) -> Method:
    if name not in MODULES:
        raise InputError(f"There is no method {name!r}.", f"Choose from: {', '.join(MODULES)}.")
    method: Method = import_module(f"steadynorm.methods.{MODULES[name]}").METHOD
    return method


def keyword_options(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind is p.KEYWORD_ONLY and p.default is not p.empty]


def refuse_unknown(options: Mapping[str, Any], known: Sequence[str], method: str) -> None:
    if unknown := [name for name in options if name not in known]:
        raise InputError(
            f"The method {method!r} has no option {unknown[0]!r}.",
            f"Its options are: {', '.join(known)}." if known else "It has none.",
        )


def typed_options(
    function: Callable[..., Any], names: Sequence[str], options: Mapping[str, Any]
) -> dict[str, Any]:
    """Those of `options` that are in `names`, each read as the function's annotations say."""
    given = {name: value for name, value in options.items() if name in names}
    hints = get_type_hints(function) if given else {}
    return {name: _typed(name, value, hints[name]) for name, value in given.items()}


def _typed(name: str, value: Any, hint: Any) -> Any:
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if str in kinds:
        return value
    text, expected = str(value), list[str]()
    for kind in kinds:
        if kind in (int, float):
            try:
                return kind(text)
            except ValueError:
                expected.append("a whole number" if kind is int else "a number")
                continue
        spelled: Mapping[str, Any] = {str(choice).lower(): choice for choice in get_args(kind)}
        if get_origin(kind) is not Literal:
            spelled = _TRUTH if kind is bool else {"none": None} if kind is NoneType else {}
        if text.lower() in spelled:
            return spelled[text.lower()]
        expected += spelled
    raise InputError(
        f"{value!r} is not a value for the option {name!r}.", f"Give {' or '.join(expected)}."
    )
