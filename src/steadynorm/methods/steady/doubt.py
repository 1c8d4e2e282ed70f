"""How far the anchors may be off, for any contrast among the samples."""

from dataclasses import dataclass

import numpy as np

from steadynorm.core.fit import AnchorKind
from steadynorm.core.types import Floats
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.controls import Controls
from steadynorm.methods.steady.solution import StudyCurves


@dataclass(frozen=True)
class Reach:
    """How the anchors enter a contrast, which is one weight per sample."""

    patterns: Floats  # anchors x samples: the pairs, the covariates, then hidden patterns
    pairs: int
    members: Floats  # samples x groups

    @classmethod
    def of(cls, study: StudyCurves, members: Floats) -> "Reach":
        patterns = [axis.pattern for axis in study.axes]
        patterns += [each.pattern * max(each.adopted, each.is_open) for each in study.hidden]
        return cls(np.reshape(patterns, (-1, len(members))), len(study.pairs), members)

    def loads(self, weights: Floats) -> Floats:
        """How much of each anchor's variance the contrast has.

        The pairs are anchored on the same genes, so their errors do not average out.
        """
        loads = np.abs(self.patterns @ weights)
        loads[: self.pairs] *= np.abs(weights @ self.members).sum() / 2
        loads[self.pairs :] **= 2
        return np.asarray(loads)

    def shares(self, weights: Floats) -> Floats:
        """The same, were the contrast scaled to the size of one difference between groups."""
        size = np.abs(weights @ self.members).sum() / 2
        size += np.abs(self.patterns[self.pairs :] @ weights).sum()
        return self.loads(weights / max(size, 1e-12))


@dataclass(frozen=True)
class Doubt:
    reach: Reach
    level: Floats  # of every row
    grid: Floats
    sampling: Floats  # anchors x grid
    roughness: Floats  # likewise
    controls: Controls | None

    @classmethod
    def of(
        cls, study: StudyCurves, reach: Reach, level: Floats, controls: Controls | None
    ) -> "Doubt":
        basis = study.curves.basis
        anchors = [each.anchor for each in study.anchored]
        return cls(
            reach=reach,
            level=np.nan_to_num(level, nan=basis.grid[basis.middle]),
            grid=basis.grid,
            sampling=np.reshape([anchor.sampling for anchor in anchors], (-1, len(basis.grid))),
            roughness=np.reshape([anchor.roughness for anchor in anchors], (-1, len(basis.grid))),
            controls=controls,
        )

    def variance(self, weights: Floats) -> Floats:
        """One for each row. Controls settle what a hump leaves open."""
        curves = self.sampling if self.controls else self.sampling + self.roughness
        shared = self.controls.variance(weights) if self.controls else 0.0
        return np.interp(self.level, self.grid, self.reach.loads(weights) @ curves + shared)

    def kind(self, weights: Floats) -> AnchorKind:
        if self.controls:
            return "controls"
        rough = self._typical(self.reach.shares(weights) @ self.roughness)
        return "rough" if rough > c.ROUGH_ERROR**2 else "firm"

    def offset_errors(self, within: Floats) -> Floats:
        """`within` is the variance of each sample's offset against its own group."""
        if self.controls:
            return self.controls.errors()
        typical = np.array([self._typical(curve) for curve in self.sampling + self.roughness])
        samples = np.arange(len(within))
        alone = ((samples == sample) - 1 / len(samples) for sample in samples)
        between = np.array([self.reach.loads(weights) @ typical for weights in alone])
        return np.asarray(np.sqrt(between + within))

    def _typical(self, curve: Floats) -> float:
        return float(np.interp(self.level, self.grid, curve).mean())
