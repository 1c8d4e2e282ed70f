"""What the `steady` method saw, for plots and for the report's findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from steadynorm.core.design import Design
from steadynorm.core.fit import Evidence
from steadynorm.core.names import Words, listed, signed
from steadynorm.core.types import Floats, Ints


@dataclass(frozen=True, kw_only=True)
class Rival:
    """Another narrow peak, which could have been taken for the steady genes."""

    shift: float  # its distance from the chosen peak, in log2
    share: float  # its genes, as a share of the chosen peak's


@dataclass(frozen=True, kw_only=True)
class Anchoring:
    """The mixture fitted along one direction: a contrast, or a hidden component."""

    name: str  # "Cancer - Normal", or "component 1"
    rows: Ints  # the rows fitted; the next four have one entry for each
    level: Floats  # mean log2 intensity, before the gene's change
    difference: Floats  # the difference that normalizing on all genes would leave
    curve: Floats  # where the steady genes lie in `difference`, at the row's level
    steady: Floats  # steady probability
    grid: Floats  # values of `difference - curve`
    densities: Floats  # 3 x grid: the steady, up and down parts of the fitted density
    peaked: bool  # whether steady genes stand out; if not, the two shares mean little
    up: float  # estimated share of genes that went up
    down: float
    rival: Rival | None


@dataclass(frozen=True, kw_only=True)
class SteadyEvidence(Evidence):
    anchorings: Sequence[Anchoring]  # may be empty: no labels, and no hidden component found
    grid: Floats  # consensus log2 levels
    curves: Floats  # grid x arrays: each array's effect at that level

    def changed_shares(self) -> Mapping[str, tuple[float, float]]:
        return {fit.name: (fit.up, fit.down) for fit in self.anchorings if fit.peaked}

    def doubts(self, design: Design, words: Words) -> Iterator[str]:
        flat = [fit.name for fit in self.anchorings if not fit.peaked]
        # A hidden pattern without a peak casts no doubt on contrasts that have their own.
        tested = {contrast.name for contrast in design.contrasts}
        if flat and not (tested and tested <= self.changed_shares().keys()):
            yield f"Take this as rough. In {listed(flat)}, " + words(
                "no steady genes stand out, so the typical gene was assumed unchanged. "
                "Only --controls could show that most genes moved one way."
            )
        for fit in self.anchorings:
            if fit.rival:
                yield f"In {fit.name}, " + words(
                    f"a rival peak at {signed(fit.rival.shift)} log2 has {fit.rival.share:.0%} as "
                    "many genes as the steady one. If its genes are the unchanged ones, the change "
                    "runs the other way; --controls would settle it."
                )
