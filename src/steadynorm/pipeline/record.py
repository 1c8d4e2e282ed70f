"""A job's command and options as they are recorded: fit to be sent to anybody.

Folders carry the names of people and projects, so only files' own names are kept.
"""

import inspect
import math
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

_ARGUMENT = re.compile(r"(--[\w-]+=|-o)?(.*)", re.DOTALL)


def without_folders(command: str, output: Path) -> str:
    def shortened(argument: str) -> str:
        parts: tuple[str, str] = _ARGUMENT.findall(argument)[0]
        flag, value = parts
        return flag + (_name(output) if value and Path(value) == output else _unless_path(value))

    try:
        arguments = shlex.split(command)
    except ValueError:  # a caller's own text, with a lone quote
        arguments = command.split()
    return shlex.join(map(shortened, arguments))


def defaults_of(*functions: Callable[..., Any]) -> dict[str, Any]:
    """So that the record has every option, and not only those that were given."""
    parameters = (each for f in functions for each in inspect.signature(f).parameters.values())
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def recorded_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Paths by name. Of a table given in memory, which may list other samples, only its kind."""

    def recorded(value: Any) -> Any:
        if isinstance(value, str):
            return _unless_path(value)
        if isinstance(value, list | tuple):
            return [recorded(item) for item in value]
        return _kind(value) if isinstance(value, Mapping) else value

    return {name: recorded(value) for name, value in options.items()}


def plain(value: Any) -> Any:
    """As strict JSON has it, which knows no NaN."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [plain(item) for item in value]
    return _name(Path(value)) if isinstance(value, os.PathLike) else _kind(value)


def _kind(value: Any) -> str:
    return f"<{type(value).__name__}>"


def _name(path: Path) -> str:
    return path.name or "."


def _unless_path(text: str) -> str:
    """A slash alone makes no path: a contrast or a group may have one too."""
    # Unlike Path's, this `exists` takes text of any length.
    return _name(Path(text)) if os.path.exists(text) or Path(text).is_absolute() else text  # noqa: PTH110
