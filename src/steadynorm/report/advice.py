"""Commands that follow the checks' advice."""

import shlex
from collections.abc import Iterable, Sequence

from steadynorm.report.checks import Verdict

_OUTPUT = ("--output=", "-o")
_LEVELS = ("--contrast", "--reference")  # whose value may be a level such as -ox


def _exclusions(samples: Iterable[str]) -> list[str]:
    """The arguments that leave these samples out."""
    pairs = ([f"--exclude={s}"] if s.startswith("-") else ["--exclude", s] for s in samples)
    return [argument for pair in pairs for argument in pair]


def adding(samples: Iterable[str]) -> str:
    """The end of a sentence of advice, without a full stop that could be copied along."""
    return f"add: {shlex.join(_exclusions(samples))}"


def command_without(command: str | None, verdicts: Sequence[Verdict]) -> str | None:
    """The user's command again, without the samples that the checks would leave out.

    It writes to another folder, so that the two results can be compared, and replaces nothing.
    """
    samples = dict.fromkeys(name for verdict in verdicts for name in verdict.leave_out)
    if (
        not samples
        or not command
        or not command.startswith(("steadynorm run ", "steadynorm compare "))
    ):
        return None
    words = [word for word in shlex.split(command) if word != "--force"]
    for at, word in enumerate(words):
        attached = word.startswith(_OUTPUT) and word != "-o" and words[at - 1] not in _LEVELS
        if attached or words[at - 1] in ("-o", "--output"):
            words[at] = word.rstrip("/\\") + "-2"
    return shlex.join([*words, *_exclusions(samples)])
