"""What a design can estimate, and which of its columns it needs for that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from steadynorm.core.design import Design, Role, Term
from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.types import Bools, Floats
from steadynorm.design.expressions import Weights
from steadynorm.stats.linear import fit_linear

MEAN = "(mean)"


@dataclass(frozen=True)
class Candidate:
    """A term with all of its columns: each indicator of a factor, or one numeric covariate."""

    role: Role
    name: str
    columns: Sequence[str]
    matrix: Floats
    labels: Sequence[str] | None = None
    centre: float = 0.0

    @property
    def numeric(self) -> bool:
        return self.labels is None


def contrast_weights(columns: Sequence[str], named: Weights) -> Floats:
    return np.array([named.get(column, 0.0) for column in columns], dtype=float)


def estimable(design: Design, terms: Sequence[Candidate], wanted: Sequence[Weights]) -> Bools:
    """Judged before any column is dropped, which would hide what it was confounded with."""
    matrix = np.hstack([design.members, *(term.matrix for term in terms)])
    columns = [*(design.levels or [MEAN]), *(column for term in terms for column in term.columns)]
    contrasts = np.array([contrast_weights(columns, contrast) for contrast in wanted]).T
    return np.isfinite(fit_linear(np.zeros((1, len(matrix))), matrix, contrasts).unscaled.ravel())


def all_comparable(design: Design, terms: Sequence[Candidate]) -> bool:
    differences = [{level: 1, design.levels[0]: -1} for level in design.levels[1:]]
    return not (terms and differences) or bool(estimable(design, terms, differences).all())


def check_estimable(
    design: Design, terms: Sequence[Candidate], wanted: Mapping[str, Weights]
) -> None:
    if not (terms and wanted):
        return
    possible = dict(zip(wanted, estimable(design, terms, list(wanted.values())), strict=True))
    if all(possible.values()):
        return
    name = next(name for name in wanted if not possible[name])
    own = [term for term in terms if term.numeric and term.name == name]
    others = [term for term in terms if not (term.numeric and term.name == name)]
    if own and not estimable(design, own, [wanted[name]])[0]:
        within, remedy = "", "Choose another contrast."
        if design.levels:
            within, remedy = " within any group", "Choose another contrast, or leave out --group."
        raise InputError(
            f"The covariate {name!r} does not vary{within}, so its effect cannot be estimated.",
            remedy,
        )
    alone = [term for term in others if not estimable(design, [*own, term], [wanted[name]])[0]]
    culprits = alone[:1] or others
    blamed = " together with ".join(f"the {term.role} {term.name!r}" for term in culprits)
    cause = f"it is completely confounded with {blamed}, so no test can tell the two apart"
    if alone and alone[0].role == "pair" and not own:
        cause = f"each of its groups is confounded with a single pair of {alone[0].name!r}"
    remedy = "Leave out " + " or ".join(dict.fromkeys(f"--{term.role}" for term in culprits))
    remedy += ", and mind that any difference found may then be due to it"
    if any(possible.values()) or len(design.levels) > 2:
        remedy += "; or name with --contrast only groups that can be compared"
    if alone and alone[0].role != "pair" and len(alone[0].columns) > len(design.levels) > 0:
        remedy += f"; or, if {alone[0].name!r} names subjects or cages, give it with --pair"
    levels = f" The groups are {listing(design.levels, 40)}." if design.levels else ""
    raise InputError(f"The contrast {name!r} cannot be estimated: {cause}.", f"{remedy}.{levels}")


def add_term(design: Design, term: Candidate) -> Design:
    """Append those of the term's columns that the design does not already span."""
    if term.role == "pair":
        new = _independent_pairs(design.matrix, term.matrix)
    else:
        new = _independent_columns(design.matrix, term.matrix)
    places = range(len(design.columns), len(design.columns) + len(new))
    note = f"The {term.role} {term.name!r} adds nothing to the rest of the design: left out."
    return replace(
        design,
        matrix=np.hstack([design.matrix, term.matrix[:, new]]),
        columns=[*design.columns, *(term.columns[index] for index in new)],
        terms=[*design.terms, Term(term.role, term.name, places, term.labels, term.centre)],
        notes=design.notes if new else [*design.notes, note],
    )


def _independent_pairs(groups: Floats, pairs: Floats) -> list[int]:
    """All but one pair of each set of groups that pairs link. There may be thousands."""
    touches = pairs.T @ groups > 0
    linked = np.arange(groups.shape[1])
    for touched in np.unique(touches, axis=0):
        linked[np.isin(linked, linked[touched])] = linked[touched].min()
    _, firsts = np.unique(linked[touches.argmax(axis=1)], return_index=True)
    return sorted(set(range(len(touches))) - set(firsts.tolist()))


def _independent_columns(matrix: Floats, columns: Floats) -> list[int]:
    """Gram-Schmidt on what `matrix` leaves of the columns."""
    left = fit_linear(columns.T, matrix, np.empty((matrix.shape[1], 0))).residuals
    new = []
    for index, column in enumerate(left):
        if column @ column > 1e-8 * (columns[:, index] ** 2).sum():
            new.append(index)
            left[index + 1 :] -= np.outer(left[index + 1 :] @ column, column / (column @ column))
    return new
