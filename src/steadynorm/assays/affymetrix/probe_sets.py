"""Probe sets as stacks of equal width, so that numpy can treat thousands of them at once."""

from collections.abc import Callable, Iterator

import numpy as np

from steadynorm.core.types import Floats, Ints

_WIDTH_RATIO = 1.5  # sets whose sizes differ by less than this may share a stack
_STACK_PROBES = 2**18  # larger stacks outgrow the processor's cache


class ProbeSets:
    """`starts` holds each set's first row, then the row count."""

    def __init__(self, starts: Ints) -> None:
        self.starts = starts
        self.sizes = np.diff(starts)
        kinds = np.ceil(np.log(self.sizes) / np.log(_WIDTH_RATIO) - 0.9)
        self._stacks = []
        for kind in np.flatnonzero(np.bincount(kinds.astype(int))):
            alike = np.flatnonzero(kinds == kind)
            slots = np.arange(self.sizes[alike].max())
            step = max(_STACK_PROBES // len(slots), 1)
            for sets in np.split(alike, range(step, len(alike), step)):
                rows = np.where(slots < self.sizes[sets, None], starts[sets, None] + slots, -1)
                self._stacks.append((sets, rows, np.nonzero(rows < 0)))

    def __len__(self) -> int:
        return len(self.sizes)

    def _stacked(self, *parts: Floats) -> Iterator[tuple[Ints, Ints, list[Floats]]]:
        parts = tuple(np.ascontiguousarray(part) for part in parts)
        for sets, rows, padding in self._stacks:
            stacks = [part.take(rows, axis=0, mode="wrap") for part in parts]
            for stack in stacks:
                stack[padding] = np.nan
            yield sets, rows, stacks

    def per_set(self, work: Callable[..., Floats], *parts: Floats) -> Floats:
        """One number per set. `work` gets a copy of each part as sets x probes, padded with NaN."""
        answers = np.empty(len(self))
        for sets, _, stacks in self._stacked(*parts):
            answers[sets] = work(*stacks)
        return answers

    def per_probe(self, work: Callable[[Floats], Floats], values: Floats) -> Floats:
        """Answers for each probe, from `work` on padded copies of sets x probes x arrays."""
        found = [(rows, work(stack)) for _, rows, (stack,) in self._stacked(values)]
        answers = np.empty((len(values) + 1, *found[0][1].shape[2:]))  # the last takes the padding
        for rows, answer in found:
            answers[rows] = answer
        return answers[:-1]

    def means(self, values: Floats) -> Floats:
        """Each set's mean over the probes that are not gaps; 0 where all are."""
        gaps = np.isnan(values)
        if not gaps.any():
            return np.asarray(np.add.reduceat(values, self.starts[:-1]) / self.sizes)
        counts = np.add.reduceat(~gaps, self.starts[:-1], dtype=np.intp)
        sums = np.add.reduceat(np.where(gaps, 0, values), self.starts[:-1])
        return np.asarray(sums / np.maximum(counts, 1))


def median(values: Floats) -> Floats:
    """The median along the last axis, without gaps. Far quicker than numpy's on short axes."""
    ordered = values.copy(order="C")
    ordered.sort()
    width = ordered.shape[-1]
    middle = (ordered[..., (width - 1) // 2] + ordered[..., width // 2]) / 2
    gapped = np.isnan(ordered[..., -1])
    if gapped.any():
        short = ordered[gapped]
        counts, each = np.isnan(short).argmax(axis=1), np.arange(len(short))
        middle[gapped] = (short[each, (counts - 1) // 2] + short[each, counts // 2]) / 2
    return middle
