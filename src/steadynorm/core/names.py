"""Names of rows and samples, and how a sentence words names and numbers."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

_NOUN = re.compile(r"\b(an? )?(array|gene(?! sets?\b))(s?)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Words:
    """What a field calls the rows and the columns of its tables."""

    gene: str = "gene"
    array: str = "sample"

    def __call__(self, text: str) -> str:
        """Our own text, which says "gene" and "array", in these words. Never give it a user's.

        >>> Words("protein", "run")("Genes missing from an array")
        'Proteins missing from a run'
        """

        def reword(found: re.Match[str]) -> str:
            article, noun, plural = found.groups()
            word: str = getattr(self, noun.lower()) + plural
            if article:
                word = f"{'an' if word[0] in 'aeiou' else 'a'} {word}"
            return word[0].upper() + word[1:] if found[0][0].isupper() else word

        return _NOUN.sub(reword, text)


class LazyNames(Sequence[str]):
    """Names that become Python strings only if they are read, which can cost more than a method."""

    def __init__(self, length: int, source: Callable[[], Iterable[object]]) -> None:
        self._length, self._source = length, source

    @cached_property
    def _names(self) -> list[str]:
        return ["" if name is None else str(name) for name in self._source()]

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        return self._names[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __eq__(self, other: object) -> bool:
        return self._names == other

    def __reduce__(self) -> tuple[type[list[str]], tuple[list[str]]]:
        return list, (self._names,)


def listing(names: Iterable[object], most: int = 6) -> str:
    """The first few names, quoted, for a message."""
    shown = [repr(str(name)) for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def counted(number: int, noun: str) -> str:
    """'1 sample', '1,200 samples'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def signed(value: float) -> str:
    """Two decimals with a true minus sign, and no sign on zero."""
    return f"{value:+.2f}".replace("-", "\N{MINUS SIGN}") if round(value, 2) else "0.00"


def listed(names: Sequence[str], most: int = 8, *, last: str = " and ") -> str:
    """'a, b and c', ending in a count where there are more than `most`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return last.join(filter(None, (", ".join(names[:-1]), *names[-1:])))
