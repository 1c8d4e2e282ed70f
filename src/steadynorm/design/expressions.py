"""A contrast written as arithmetic on the groups' names, such as "(d - c) - (b - a) / 2".

Names may hold spaces, signs and digits, so they are found by trying those that exist, the longest
first. Backticks quote one. A colon is a minus that binds last, as in "A:B".
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.design.labels import match_name

Weights = Mapping[str, float]  # a level or a numeric covariate, and its weight

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?(?=\s*($|[-+*/:)]))")
_NAME_END = re.compile(r"(?<=\S)(?=\s*($|[-+*/:)]))")
_MINUSES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}", "--")
_DEEPEST = 50  # brackets within brackets


@dataclass(frozen=True)
class _Value:
    """A group called "2" can be read both ways until an operator decides."""

    weights: Weights | None = None
    number: float | None = None


def parse_contrast(text: str, names: Mapping[str, Weights], levels: Sequence[str]) -> Weights:
    """`names` says what each name stands for; `levels` are offered where one is unknown."""
    return _Parser(text, names, levels).whole()


def combine(*parts: tuple[float, Weights]) -> Weights:
    """The sum of each part's weights times its factor."""
    total: dict[str, float] = {}
    for factor, weights in parts:
        for name, weight in weights.items():
            total[name] = total.get(name, 0.0) + factor * weight
    return total


class _Parser:
    def __init__(self, text: str, names: Mapping[str, Weights], levels: Sequence[str]) -> None:
        self.text, self.names, self.levels = text, names, levels
        self.plain = text.translate(_MINUSES)
        self.longest = 2 * max(map(len, names), default=0) + 8  # allows for further spaces
        self.at = self.depth = 0

    def whole(self) -> Weights:
        value = self._difference()
        if self._peek():
            raise self._error(f"has an unexpected {self.text[self.at :]!r}")
        if value.weights is None:
            raise self._error("names no group")
        if not all(map(math.isfinite, value.weights.values())):
            raise self._error("has a number that is too large")
        return value.weights

    def _difference(self) -> _Value:
        value = self._sum()
        return self._add(value, -1, self._sum()) if self._take(":") else value

    def _sum(self) -> _Value:
        value = self._product()
        while sign := self._take("+-"):
            value = self._add(value, 1 if sign == "+" else -1, self._product())
        return value

    def _product(self) -> _Value:
        value = self._operand()
        while mark := self._take("*/"):
            other = self._operand()
            if mark == "/":
                if not other.number:
                    raise self._error("divides by something other than a number, or by zero")
                other = _Value(number=1 / other.number)
            value = self._multiply(value, other)
        return value

    def _operand(self) -> _Value:
        if self._take("`"):
            quoted, closed, _ = self.text[self.at :].partition("`")
            if not closed:
                raise self._error("has a backtick that is not closed")
            self.at += len(quoted) + 1
            if (name := match_name(quoted, self.names)) is None:
                raise self._unknown(quoted)
            return _Value(self.names[name])
        if found := self._name_or_number():
            return found
        if mark := self._take("(+-"):
            self.depth += 1
            if self.depth > _DEEPEST:
                raise self._error(f"is nested more than {_DEEPEST} deep")
            value = self._difference() if mark == "(" else self._operand()
            self.depth -= 1
            if mark == "(" and not self._take(")"):
                raise self._error("has a bracket that is not closed")
            return _scaled(value, -1) if mark == "-" else value
        if word := re.split(r"[-+*/:)]", self.plain[self.at :])[0].strip():
            raise self._unknown(word)
        raise self._error("lacks a group or a number after a sign or bracket")

    def _name_or_number(self) -> _Value | None:
        start, number = self.at, _NUMBER.match(self.plain, self.at)
        ends = []
        for end in _NAME_END.finditer(self.plain, start + 1):
            if end.start() > start + self.longest:
                break
            ends.append(end.start())
        for stop in reversed(ends):
            if (name := match_name(self.text[start:stop], self.names)) is not None:
                self.at = stop
                also = float(number[0]) if number and number.end() == stop else None
                return _Value(self.names[name], also)
        if number:
            self.at = number.end()
            return _Value(number=float(number[0]))
        return None

    def _add(self, left: _Value, sign: int, right: _Value) -> _Value:
        weights = number = None
        if left.weights is not None and right.weights is not None:
            weights = combine((1, left.weights), (sign, right.weights))
        if left.number is not None and right.number is not None:
            number = left.number + sign * right.number
        if weights is None and number is None:
            raise self._unknown(f"{right.number if left.weights else left.number:g}")
        return _Value(weights, number)

    def _multiply(self, left: _Value, right: _Value) -> _Value:
        readings = [
            combine((factor.number, other.weights))
            for factor, other in ((left, right), (right, left))
            if factor.number is not None and other.weights is not None
        ]
        if len(readings) == 2:
            raise self._error("multiplies two numbers that are both also groups")
        numbers = (
            None if left.number is None or right.number is None else left.number * right.number
        )
        if not readings and numbers is None:
            raise self._error("multiplies two groups")
        return _Value(readings[0] if readings else None, numbers)

    def _peek(self) -> str:
        while self.plain[self.at : self.at + 1].isspace():
            self.at += 1
        return self.plain[self.at : self.at + 1]

    def _take(self, marks: str) -> str:
        mark = self._peek()
        if not mark or mark not in marks:
            return ""
        self.at += 1
        return mark

    def _unknown(self, name: str) -> InputError:
        return unknown_level(name, self.levels)

    def _error(self, fault: str) -> InputError:
        return InputError(
            f"The contrast {self.text[:200]!r} {fault}.",
            "Write it as 'b - a' or '(b + c) / 2 - a', with an odd name in `backticks`, and "
            f"groups from: {listing(self.levels, 40)}.",
        )


def unknown_level(name: str, levels: Sequence[str]) -> InputError:
    return InputError(f"There is no group {name!r}.", f"Choose from: {listing(levels, 40)}.")


def _scaled(value: _Value, factor: float) -> _Value:
    weights = None if value.weights is None else combine((factor, value.weights))
    return _Value(weights, None if value.number is None else factor * value.number)
