"""The groups of a study: one column of labels, or several that are crossed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Study
from steadynorm.design.expressions import Weights, unknown_level
from steadynorm.design.labels import Labels, match_name, read_columns, text_of
from steadynorm.design.reference import guess_reference

Cell = tuple[str, ...]  # one level of each factor


@dataclass(frozen=True)
class Groups:
    factors: Sequence[Labels]
    labels: Labels  # each sample's cell, named as "KO.treated"
    cells: dict[Cell, str]  # those that have samples, in the sheet's order
    bases: Cell  # each factor's reference level; no sample need have them all
    notes: Sequence[str]

    def levels_of(self, factor: int) -> list[str]:
        """The reference first."""
        return list(dict.fromkeys([self.bases[factor], *(cell[factor] for cell in self.cells)]))

    @property
    def reference(self) -> str:
        """The cell that has the most of the factors' references."""
        return self.cells[max(self.cells, key=lambda c: sum(map(str.__eq__, c, self.bases)))]

    @property
    def names(self) -> dict[str, Weights]:
        """What a contrast may name: a cell, or a factor's level for the mean of its cells."""
        levels = [self.levels_of(factor) for factor in range(len(self.factors))]
        uses = Counter(level for own in levels for level in own)
        names: dict[str, Weights] = {}
        if prod(map(len, levels)) == len(self.cells):
            for factor, level in ((at, one) for at, own in enumerate(levels) for one in own):
                cells = [name for cell, name in self.cells.items() if cell[factor] == level]
                if uses[level] == 1:
                    names[level] = dict.fromkeys(cells, 1 / len(cells))
        return names | {name: {name: 1.0} for name in self.cells.values()}


def read_groups(study: Study, given: Any, reference: Any) -> Groups | None:
    """`reference` is a group, or a level for some or all of the factors."""
    factors = read_columns(study, given, "groups")
    if not factors:
        if reference is not None:
            raise InputError(
                f"The reference {reference!r} was given without groups.",
                "Name the groups' column with --group.",
            )
        return None
    for factor in factors:
        if len(levels := factor.categories()[0]) < 2:
            raise InputError(
                f"Every sample has {levels[0]!r} in {factor.name!r}, "
                "so there is nothing to compare.",
                "Choose another column, or leave out --group to normalize without labels.",
            )
    rows = list(zip(*(factor.texts for factor in factors), strict=True))
    in_order = (
        [rows[at] for at in study.sheet_order] if len(study.sheet_order) == len(rows) else rows
    )
    cells = {cell: ".".join(cell) for cell in in_order}
    if len(set(cells.values())) < len(cells):
        raise InputError(
            f"Two different groups would both be {Counter(cells.values()).most_common(1)[0][0]!r}.",
            "Rename the levels that have a full stop in them.",
        )

    bases, notes = _asked_references(reference, cells), []
    for at, factor in enumerate(factors):
        if at not in bases:
            bases[at], why = guess_reference(Counter(cell[at] for cell in in_order))
            what = f"of {factor.name!r}" if len(factors) > 1 else "group"
            notes.append(f"The reference {what} is {bases[at]!r}, because {why}.")
    name = " x ".join(factor.name for factor in factors)
    labels = Labels(name, study.samples, [cells[cell] for cell in rows])
    return Groups(factors, labels, cells, tuple(bases[at] for at in sorted(bases)), notes)


def _asked_references(reference: Any, cells: dict[Cell, str]) -> dict[int, str]:
    """By the factor's place."""
    asked = reference if isinstance(reference, list | tuple) else [reference]
    levels = [dict.fromkeys(own) for own in zip(*cells, strict=True)]
    by_name = {name: cell for cell, name in cells.items()}
    bases: dict[int, str] = {}
    for wanted in (text_of(one) for one in asked if one is not None):
        if (name := match_name(wanted, by_name)) is not None:
            found = dict(enumerate(by_name[name]))
        else:
            matches = ((at, match_name(wanted, own)) for at, own in enumerate(levels))
            found = {at: level for at, level in matches if level is not None}
        if not found:
            raise unknown_level(wanted, list(by_name))
        for at, level in found.items():
            if bases.setdefault(at, level) != level:
                raise InputError(
                    f"{listing([bases[at], level])} are both given as the reference.",
                    "Give one for each --group, and name other comparisons with --contrast.",
                )
    return bases


def default_contrasts(groups: Groups) -> list[Sequence[str]]:
    """Each factor within the others' levels, then each two factors' interaction.

    A contrast is two groups, for a - b, or four, for (a - b) - (c - d).
    """
    cells, bases, places = groups.cells, groups.bases, range(len(groups.factors))
    rank = [{level: at for at, level in enumerate(groups.levels_of(f))} for f in places]
    ordered = sorted(cells, key=lambda cell: [rank[f][cell[f]] for f in places])

    def based(cell: Cell, *factors: int) -> Cell:
        return tuple(bases[f] if f in factors else cell[f] for f in places)

    corners = [(cell, based(cell, f)) for f in places for cell in ordered]
    simple = [pair for pair in corners if pair[0] != pair[1] and pair[1] in cells]
    squares = [
        (cell, based(cell, second), based(cell, first), based(cell, first, second))
        for first, second in product(places, places)
        for cell in ordered
        if first < second
    ]
    crossed = [four for four in squares if len(set(four) & cells.keys()) == 4]
    met = {cells[cell] for pair in simple for cell in pair} | {groups.reference}
    # Where cells are missing, a group may have no neighbour along any one factor.
    alone = [(cells[cell], groups.reference) for cell in ordered if cells[cell] not in met]
    return [*([cells[cell] for cell in each] for each in (*simple, *crossed)), *alone]
