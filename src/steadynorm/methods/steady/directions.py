"""The directions among the arrays along which change may be lopsided."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steadynorm.core.design import Design
from steadynorm.core.fit import Task
from steadynorm.core.types import Bools, Floats
from steadynorm.methods.steady.sample import fill_gaps
from steadynorm.methods.steady.trends import Trends
from steadynorm.stats.linear import LinearModel


@dataclass(frozen=True)
class Direction:
    name: str
    pattern: Floats  # one per array: how much of a gene's change it shows
    tested: bool = False  # conclusions hang on it, so it may not be guessed
    hidden: bool = False  # found in the data, not in the labels
    against: Floats | None = None  # marks the arrays compared with, where those are not all others

    @property
    def sides(self) -> tuple[Bools, Bools]:
        high = self.pattern > self.pattern.mean()
        return high, ~high if self.against is None else self.against > 0


@dataclass(frozen=True)
class Frame:
    """The design, rewritten so that each direction is one column."""

    directions: Sequence[Direction]
    nuisance: Floats  # arrays x columns: the mean, pairs and batches

    @cached_property
    def patterns(self) -> Floats:
        """Arrays x directions."""
        columns = [direction.pattern for direction in self.directions]
        return np.array(columns).reshape(len(columns), len(self.nuisance)).T

    @cached_property
    def sides(self) -> Floats:
        """Arrays x (2 x directions): indicators of the arrays on each side of each direction."""
        columns = [side for direction in self.directions for side in direction.sides]
        return np.array(columns, dtype=float).reshape(len(columns), len(self.nuisance)).T

    @cached_property
    def matrix(self) -> Floats:
        return np.hstack([self.patterns, self.nuisance])

    @cached_property
    def model(self) -> LinearModel:
        return LinearModel(self.matrix, np.eye(self.matrix.shape[1], len(self.directions)))

    @cached_property
    def filters(self) -> Floats:
        """Arrays x directions: the weights that estimate each direction's effect."""
        rows = [self.model.complete.weights(k)[0] for k in range(len(self.directions))]
        return np.array(rows).reshape(len(rows), len(self.nuisance)).T

    @property
    def df(self) -> int:
        return int(self.matrix.shape[0] - self.matrix.shape[1])

    def extended(self, direction: Direction) -> "Frame":
        return replace(self, directions=[*self.directions, direction])


def labelled_frame(task: Task, trends: Trends) -> Frame:
    """One direction for each group against a hub, and one for each numeric covariate."""
    design = task.design
    directions, count = [], max(len(design.levels), 1)
    if design.groups is not None and count > 1:
        hub = design.reference if task.expect or count == 2 else _central_group(design, trends)
        directions += [
            Direction(
                f"{level} - {design.levels[hub]}",
                design.members[:, index],
                tested=True,
                against=design.members[:, hub],
            )
            for index, level in enumerate(design.levels)
            if index != hub
        ]
    tested = {contrast.name for contrast in design.contrasts}
    for name, index in design.covariates.items():
        # Two standard deviations make its effect comparable to a difference between groups.
        column = design.matrix[:, index]
        pattern = (column - column.mean()) / (2 * column.std())
        directions.append(Direction(name, pattern, tested=name in tested))
    others = np.delete(
        design.matrix, [*design.columns_of("mean", "group"), *design.covariates.values()], axis=1
    )
    return Frame(directions, np.column_stack([np.ones(len(others)), others]))


def _central_group(design: Design, trends: Trends) -> int:
    """The group nearest to all others. The reference must not decide a normalized value."""
    members = design.members

    def distances(_: slice, deviations: Floats) -> Floats:
        filled, seen = fill_gaps(deviations)
        means = filled @ members / np.maximum(seen @ members, 1)
        return np.array([np.abs(means - mean[:, None]).sum() for mean in means.T])

    return int(np.argmin(sum(trends.deviations.over_genes(distances))))
