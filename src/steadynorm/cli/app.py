"""The `steadynorm` command. Each subcommand's parser is made from its function's signature."""

import argparse
import gc
import inspect
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import steadynorm
from steadynorm.cli.commands import COMMANDS
from steadynorm.cli.terminal import progress_bars, say, write
from steadynorm.core.errors import InputError, ran_out_of_memory

_ONE_OR_SEVERAL = ("groups", "reference", "batches", "gene_sets")  # a list only where repeated


def main() -> None:
    _on_stop_signals(_stop)
    # The engine has threads of its own, beside which those of BLAS would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and no garbage. Searching them took a seventh of a short run.
    gc.set_threshold(200_000)
    status = execute(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        write(stream)  # what argparse and warnings left in it
    gc.freeze()
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        command, options = _parse(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        with progress_bars():
            command(**options)
    except InputError as error:
        say(f"Error: {error}", error=True)
        return 2
    except BaseException as error:  # a panic in polars is no Exception
        if not ran_out_of_memory(error):
            raise
        say("Error: The memory ran out. Set a lower limit with --memory.", error=True)
        return 1
    return 0


def _parse(arguments: Sequence[str]) -> tuple[Callable[..., None], dict[str, Any]]:
    if not arguments or arguments[0] not in COMMANDS:
        _overview().parse_args(arguments[:1] or ["--help"])  # prints, and exits
    command = COMMANDS[arguments[0]]
    parser = command_parser(f"steadynorm {arguments[0]}", command)
    given = vars(parser.parse_intermixed_args(_attached(arguments[1:])))
    for name, each in given.items():
        if isinstance(each, _Given):
            given[name] = each.value
        elif name in _ONE_OR_SEVERAL and len(each) < 2:
            given[name] = next(iter(each), None)
    return command, given


def _attached(arguments: Sequence[str]) -> list[str]:
    """A level such as -dox would be taken for an option, unless it is joined to its own."""
    joined: list[str] = []
    for word in arguments:
        if joined[-1:] in (["--contrast"], ["--reference"]) and re.match("-(?!-|[oh]$)", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


@dataclass(frozen=True)
class _Given:
    value: Any


class _Once(argparse.Action):
    """argparse would keep the last of two values, and drop the first without a word."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option_string: Any = None) -> None:
        earlier = getattr(namespace, self.dest, None)
        if isinstance(earlier, _Given) and earlier.value != value:
            raise argparse.ArgumentError(self, f"takes one value, not {earlier.value} and {value}")
        setattr(namespace, self.dest, _Given(value))


class _OnOrOff(_Once, argparse.BooleanOptionalAction):
    def __call__(self, parser: Any, namespace: Any, value: Any, option_string: Any = None) -> None:
        super().__call__(parser, namespace, not option_string.startswith("--no-"))


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "steadynorm",
        description="Normalize expression data on the genes that did not change.",
        epilog="`steadynorm COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {steadynorm.__version__}")
    listed = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        listed.add_parser(name, help=str(command.__doc__).splitlines()[0])
    return parser


def _stop(number: int, _: object) -> None:
    """Unwind, so that partial files are removed. A second signal must not cut that short."""
    _on_stop_signals(signal.SIG_IGN)
    raise SystemExit(128 + number)


def _on_stop_signals(handler: Any) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it is to stay ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def command_parser(name: str, command: Callable[..., None]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(name, description=command.__doc__, allow_abbrev=False)
    for parameter in inspect.signature(command).parameters.values():
        hint, described = get_args(parameter.annotation)
        if get_origin(hint) in (Union, UnionType):
            (hint,) = (kind for kind in get_args(hint) if kind is not NoneType)
        repeated = get_origin(hint) is list
        settings = _value_settings(get_args(hint)[0] if repeated else hint, described.metavar)
        settings["help"] = _help(described.help, parameter.default)
        if not described.flags:
            parser.add_argument(parameter.name, nargs="+" if repeated else None, **settings)
            continue
        required = parameter.default is parameter.empty
        default: Any = None if required else parameter.default
        if repeated:
            settings["action"], default = "append", []
        elif hint is bool and default is not False:
            settings["action"] = "store_false" if default else _OnOrOff
        settings.setdefault("action", _Once)
        parser.add_argument(
            *described.flags, dest=parameter.name, required=required, default=default, **settings
        )
    return parser


def _value_settings(kind: Any, metavar: str | None) -> dict[str, Any]:
    if kind is bool:
        return {"action": "store_true"}
    if get_origin(kind) is Literal:
        return {"choices": get_args(kind), "type": str.lower}
    return {"type": kind, "metavar": metavar}


def _help(text: str, default: object) -> str:
    if isinstance(default, str | int | float | Path) and not isinstance(default, bool):
        text += "" if "Default" in text else f" Default: {default}."
    return text.replace("%", "%%")
