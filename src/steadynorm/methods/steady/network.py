"""Which pairs of groups are anchored, and the one curve per group that fits them all best.

No group is a reference. Like groups anchor each other far better than unlike ones, so a pair
counts by its likeness, and an unrelated further group hardly moves a contrast.
"""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from steadynorm.core.types import Floats
from steadynorm.methods.steady import constants as c

Pair = tuple[int, int]  # the first group less the second


def most_pairs(groups: int) -> int:
    return groups * (groups - 1) // 2 if groups <= c.ALL_PAIRS else 2 * groups


def choose_pairs(deviations: Floats, wanted: Iterable[Pair], reference: int) -> list[Pair]:
    """Those with the central group come first. `deviations` is genes x groups, without gaps.

    The reference decides only which way round a pair is named.
    """
    gram = deviations.T @ deviations
    distances = np.sqrt(np.maximum(np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram, 0))
    hub, groups = int(distances.sum(axis=1).argmin()), range(len(gram))
    others = list(combinations(groups, 2))
    if len(gram) > c.ALL_PAIRS:
        np.fill_diagonal(distances, np.inf)
        others = [(group, int(distances[group].argmin())) for group in groups]
    pairs = [*((group, hub) for group in groups if group != hub), *others, *wanted]
    ordered = (sorted(pair, key=lambda group: (group == reference, -group)) for pair in pairs)
    return list(dict.fromkeys((a, b) for a, b in ordered))


def incidence(pairs: list[Pair], groups: int) -> Floats:
    """Pairs x groups."""
    ends = np.eye(groups)[np.array(pairs, dtype=np.intp).reshape(-1, 2)]
    return np.asarray(ends[:, 0] - ends[:, 1])


def reconcile(pairs: Floats, offsets: Floats, units: Floats, trust: Floats) -> Floats:
    """Groups x pairs: each pair's part in each group's curve. The curves sum to zero.

    `offsets` are the pairs' own answers for the average gene, and `units` their genes' typical
    differences. A pair that the others contradict counts for less.
    """
    missed, units = np.zeros(len(pairs)), units + c.LEAST_VARIANCE**0.5
    for _ in range(5):
        weights = trust / units**2 / ((c.PAIR_ERROR * units) ** 2 + missed**2)
        weighted = pairs.T * (weights / weights.max(initial=0))
        parts = np.linalg.solve(weighted @ pairs + 1, weighted)
        missed = offsets - pairs @ parts @ offsets
    return np.asarray(parts)
