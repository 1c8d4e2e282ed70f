"""Groups, pairs, batches and covariates as the terms of one design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from steadynorm.core.types import Floats, Ints

Role = Literal["mean", "group", "pair", "batch", "covariate"]


@dataclass(frozen=True)
class Term:
    role: Role
    name: str
    columns: Sequence[int]  # of the design matrix; none where the other terms already span it
    labels: Sequence[str] | None = None  # each sample's level; None for the mean and for numbers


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
        return next((term.labels for term in self.terms if term.role == "pair"), None)

    @property
    def batches(self) -> Sequence[str] | None:
        return next((term.labels for term in self.terms if term.role == "batch"), None)

    @property
    def covariates(self) -> dict[str, int]:
        """The column of each numeric covariate."""
        numeric = (term for term in self.terms if term.role == "covariate" and term.labels is None)
        return {term.name: term.columns[0] for term in numeric if term.columns}

    def sides(self, contrast: Contrast) -> tuple[str, str] | None:
        """A and B of a contrast A - B; None for a covariate's slope."""
        weights = contrast.weights[self.columns_of("group")]
        if not weights.any():
            return None
        return self.levels[int(weights.argmax())], self.levels[int(weights.argmin())]
