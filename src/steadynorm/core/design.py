"""Groups, pairs, batches and covariates as the terms of one design matrix."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from steadynorm.core.types import Floats, Ints

# A pair has a fixed effect, in the matrix. A subject has none: its samples are correlated.
Role = Literal["mean", "group", "pair", "subject", "batch", "covariate"]


@dataclass(frozen=True)
class Term:
    role: Role
    name: str
    columns: Sequence[int]  # of the design matrix; none where the other terms already span it
    labels: Sequence[str] | None = None  # each sample's level; None for the mean and for numbers
    centre: float = 0.0  # what was taken from a covariate's numbers to make its column


@dataclass(frozen=True)
class Contrast:
    name: str  # "Cancer - Normal", or a numeric covariate's name
    weights: Floats  # one per column of the design matrix


@dataclass(frozen=True, kw_only=True)
class Design:
    """`matrix` is samples x columns and of full rank. Find a column by its term, not its place.

    The group term has one indicator per level, in the order of `levels`. Without groups there is
    a column of ones, whose role is "mean".
    """

    samples: Sequence[str]
    matrix: Floats
    columns: Sequence[str]
    terms: Sequence[Term]
    levels: Sequence[str] = ()
    groups: Ints | None = None  # each sample's index into `levels`
    # The columns that were crossed to make the levels, or the only one: each sample's label.
    factors: Mapping[str, Sequence[str]] = field(default_factory=dict)
    reference: int = 0  # an index into `levels`
    contrasts: Sequence[Contrast] = ()
    comparable: bool = True  # False where pairs or batches keep some levels from being compared
    notes: Sequence[str] = ()

    def columns_of(self, *roles: Role) -> list[int]:
        return [column for term in self.terms if term.role in roles for column in term.columns]

    @property
    def members(self) -> Floats:
        """Samples x levels indicators. A study without groups is one group."""
        return self.matrix[:, self.columns_of("mean", "group")]

    @property
    def adjustments(self) -> Floats:
        """The columns of pairs, batches and covariates."""
        return self.matrix[:, self.columns_of("pair", "batch", "covariate")]

    @property
    def pairs(self) -> Sequence[str] | None:
        """Each sample's pair, or else its subject."""
        return self._labels("pair") or self._labels("subject")

    @property
    def subjects(self) -> Ints | None:
        """Each sample's subject, from 0, where subjects are not in the matrix."""
        labels = self._labels("subject")
        return None if labels is None else codes_of(labels)

    @property
    def batches(self) -> Sequence[str] | None:
        """Each sample's batch. Several kinds of batch are crossed."""
        return self._labels("batch")

    @property
    def covariates(self) -> dict[str, int]:
        """The column of each numeric covariate."""
        numeric = (term for term in self.terms if term.role == "covariate" and term.labels is None)
        return {term.name: term.columns[0] for term in numeric if term.columns}

    def over_samples(self) -> list[tuple[Contrast, Floats]]:
        """Each contrast, with the weight of each sample in its least-squares estimate."""
        inverse = np.linalg.pinv(self.matrix)
        return [(contrast, contrast.weights @ inverse) for contrast in self.contrasts]

    def sides(self, contrast: Contrast) -> tuple[str, str] | None:
        """A and B of a contrast A - B; None for any other, such as a slope or an interaction."""
        weights = contrast.weights[self.columns_of("group")]
        if np.count_nonzero(weights) != 2:
            return None
        return self.levels[int(weights.argmax())], self.levels[int(weights.argmin())]

    def _labels(self, role: Role) -> list[str] | None:
        columns = [term.labels for term in self.terms if term.role == role and term.labels]
        return [".".join(labels) for labels in zip(*columns, strict=True)] or None


def codes_of(labels: Iterable[Hashable]) -> Ints:
    """Each label's number, in order of appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.intp)
