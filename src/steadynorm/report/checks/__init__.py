"""The quality checks, and what each concludes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from steadynorm.result import Result

Status = Literal["pass", "note", "attention", "skipped"]


@dataclass(frozen=True)
class Verdict:
    check: str
    title: str
    status: Status
    message: str
    arrays: Sequence[str] = ()  # the samples that need attention
    leave_out: Sequence[str] = ()  # those of them that the advised command leaves out


def names(result: Result, arrays: Iterable[int]) -> list[str]:
    return [result.design.samples[index] for index in arrays]
