"""The passes of `mixture`, which reduce the data to each gene's group means and sums of squares."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.fit import Task
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.stats.censoring import find_limits
from steadynorm.stats.moderation import moderate

SWEEPS = 12  # between probes and arrays, for a gene with gaps
MOST_ROUNDS, SETTLED = 100, 1e-6  # for the arrays' deviations within their groups
MOST_FLOORED = 0.1  # of an anchoring gene's values
LEAST_VARIANCE = 1e-12
# Only the noisier genes are weighed down. Quiet genes vary together, and would rule the offsets.
FULL_WEIGHT_SHARE = 0.8


@dataclass(frozen=True, kw_only=True)
class ProbeMeans:
    matrix: Matrix  # each gene's mean over its probes, in each array
    probes: Floats  # how many probes that mean rests on
    probe_squares: float = 0.0  # about those means, over all genes
    probe_df: float = 0.0


@dataclass(frozen=True, kw_only=True)
class GroupMeans:
    genes: ProbeMeans
    anchors: Bools  # the genes that the parameters are fitted to
    weights: Floats  # each gene's say in an array's deviation
    deviations: Floats  # each array's effect, less its group's mean effect
    deviation_information: Floats
    deviation_variance: Floats
    counts: Floats  # genes x groups
    means: Floats  # genes x groups, without the deviations; NaN where unseen
    squares: Floats  # genes x groups, about those means
    variance: Floats  # of a gene's value in one array

    @property
    def df(self) -> Floats:
        return np.asarray(np.maximum(self.counts - 1, 0).sum(axis=1))


def summarize(task: Task, groups: Ints, *, extended: bool) -> GroupMeans:
    genes = _average_probes(task.matrix, task.starts, affinities=extended)
    anchors = _floored_share(genes.matrix) <= MOST_FLOORED
    if task.unreliable is not None:
        starts = np.arange(len(anchors) + 1) if task.starts is None else task.starts
        anchors &= ~np.logical_and.reduceat(task.unreliable, starts[:-1])
    members = np.eye(groups.max() + 1)[groups]
    sizes = members.sum(axis=0)
    deviations = np.zeros(len(groups))
    variance: Floats = 1 / genes.probes
    for rounds in range(MOST_ROUNDS):
        weights = anchors / np.maximum(variance, np.quantile(variance, FULL_WEIGHT_SHARE))
        factors = np.array([weights, weights**2 * variance, anchors / variance])
        blocks, sums = [], np.zeros((4, len(groups)))
        for block, part in genes.matrix.over_genes(
            partial(_within_groups, members, deviations, factors)
        ):
            blocks.append(block)
            sums += part
        pull, firmness, scatter, information = sums
        counts, means, squares = np.concatenate(blocks, axis=1)
        variance = _variance(genes, counts, squares, anchors, extended)
        step = pull * (gain := _ratio(1 - 1 / sizes[groups], firmness))
        step -= (step @ members / sizes)[groups]
        # The first variances still hold the deviations, so the weights are sound from the third.
        if rounds >= 2 and np.abs(step).max() < SETTLED:
            break
        deviations = deviations + step
    return GroupMeans(
        genes=genes,
        anchors=anchors,
        weights=weights,
        deviations=deviations,
        deviation_variance=scatter * gain**2,
        deviation_information=information,
        counts=counts,
        means=np.where(counts > 0, means, np.nan),
        squares=squares,
        variance=variance,
    )


def pooled_squares(genes: ProbeMeans, squares: Floats, df: Floats) -> tuple[float, float]:
    """The residual sum of squares of the paper's model, over all probes, and its freedom."""
    total = float((genes.probes * squares).sum())
    return genes.probe_squares + total, genes.probe_df + float(df.sum())


def _variance(
    genes: ProbeMeans, counts: Floats, group_squares: Floats, anchors: Bools, extended: bool
) -> Floats:
    squares, df = group_squares.sum(axis=1), np.maximum(counts - 1, 0).sum(axis=1)
    total, total_df = pooled_squares(genes, squares, df)
    if (np.count_nonzero(df) if extended else total_df) < 2:
        raise FitError(
            "The method 'mixture' measures the noise between samples of one group, and no group "
            "has two samples with genes in common.",
            "Add replicates, or use the method 'steady'.",
        )
    if not extended:
        return np.asarray(max(total / total_df, LEAST_VARIANCE) / genes.probes)
    moderated = moderate(_ratio(squares, df), df, trusted=anchors).variance
    return np.maximum(moderated, LEAST_VARIANCE)


def _within_groups(
    members: Floats, deviations: Floats, factors: Floats, span: slice, values: Floats
) -> tuple[Floats, Floats]:
    """The genes' statistics; and each array's residuals and freedom, summed with `factors`."""
    seen, groups = ~np.isnan(values), members.argmax(axis=1)
    centred = np.where(seen, values - deviations, 0)
    counts = seen @ members
    means = _ratio(centred @ members, counts)
    residuals = (centred - means[:, groups]) * seen
    freedom = _ratio(counts - 1, counts)[:, groups] * seen
    block = np.array([counts, means, residuals**2 @ members])
    return block, np.vstack([factors[0, span] @ residuals, factors[:, span] @ freedom])


def _average_probes(matrix: Matrix, starts: Ints | None, *, affinities: bool) -> ProbeMeans:
    if starts is None:
        return ProbeMeans(matrix=matrix, probes=np.ones(matrix.shape[0]))

    def means(span: slice, values: Floats) -> Floats:
        levels, counts, _ = _fit_probes(values, _local(starts, span), affinities)
        return np.where(counts > 0, levels, np.nan)

    def spread(span: slice, values: Floats) -> Floats:
        local = _local(starts, span)
        levels, counts, aligned = _fit_probes(values, local, affinities)
        misses = aligned - np.repeat(levels, np.diff(local), axis=0)
        measured, arrays = counts.sum(axis=1), np.count_nonzero(counts, axis=1)
        probes = np.add.reduceat(~np.isnan(values).all(axis=1), local[:-1], dtype=int)
        return np.column_stack(
            [
                np.maximum(_ratio(measured, arrays), 1),
                np.add.reduceat(np.nansum(misses**2, axis=1), local[:-1]),
                np.maximum(measured - arrays - affinities * np.maximum(probes - 1, 0), 0),
            ]
        )

    probes, squares, df = matrix.per_gene(spread, starts=starts).T
    return ProbeMeans(
        matrix=matrix.transform_genes(means, starts=starts),
        probes=probes,
        probe_squares=float(squares.sum()),
        probe_df=float(df.sum()),
    )


def _local(starts: Ints, span: slice) -> Ints:
    first, last = np.searchsorted(starts, (span.start, span.stop))
    return np.asarray(starts[first : last + 1] - span.start)


def _fit_probes(values: Floats, starts: Ints, affinities: bool) -> tuple[Floats, Floats, Floats]:
    """Fit value = gene's level in the array + probe's affinity, by alternating least squares.

    Returns the levels and their counts (genes x arrays), and the values less the affinities.
    """
    seen, sizes, firsts = ~np.isnan(values), np.diff(starts), starts[:-1]
    whole = bool(seen.all())
    filled = values if whole else np.where(seen, values, 0)
    counts = np.add.reduceat(seen, firsts, dtype=float)
    levels = _ratio(np.add.reduceat(filled, firsts), counts)
    if not affinities:
        return levels, counts, values
    for _ in range(1 if whole else SWEEPS):
        misses = (filled - np.repeat(levels, sizes, axis=0)) * seen
        affinity = _ratio(misses.sum(axis=1), seen.sum(axis=1))[:, None]
        if not whole:
            levels = _ratio(np.add.reduceat(filled - affinity * seen, firsts), counts)
    return levels, counts, values - affinity


def _floored_share(matrix: Matrix) -> Floats:
    """The share of arrays in which each gene lies on the floor."""

    def count(_: slice, values: Floats) -> Floats:
        return np.asarray((values == find_limits(values)[0]).sum(axis=1))

    return matrix.sum_over_arrays(count) / matrix.shape[1]


def _ratio(top: Floats, bottom: Floats | Ints) -> Floats:
    """Zero where there is nothing to divide by."""
    return np.asarray(np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0))
