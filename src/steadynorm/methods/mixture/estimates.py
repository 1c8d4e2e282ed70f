"""Everything that the `mixture` method estimates. Names follow Qin and Satagopan (2009)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from steadynorm.core.fit import Evidence
from steadynorm.core.types import Floats, Ints
from steadynorm.methods.mixture.group_means import GroupMeans
from steadynorm.stats.mixture_information import Information

QQ_GENES, QQ_ARRAYS, QQ_POINTS = 5000, 30, 200


@dataclass(frozen=True, kw_only=True)
class GroupMixture:
    """The mixture for one group of cases against the controls.

    Arrays have one entry per gene, and NaN where a gene was not seen in both groups.
    """

    name: str  # "Cancer - Normal"
    parameters: Mapping[str, float]  # shift, pi, lambda, mu_o, mu_u, psi2, xi2, ...
    errors: Mapping[str, float]  # standard errors of those that are not held at a bound
    difference: Floats  # cases minus controls, after normalization
    posteriors: Floats  # genes x 3: steady, over-expressed, under-expressed
    beta: Floats  # BLUP of the gene's level among the controls
    gamma: Floats  # BLUP of its change
    information: Information  # each gene's part in the information on the groups' shift
    b_terms: Floats  # genes x 3: the paper's B1, B2 and B3, averaged over the cases
    trace: Floats  # the log likelihood after each iteration
    converged: bool
    assumed_majority: bool  # no steady peak stood out, so most genes were held steady


@dataclass(frozen=True, kw_only=True)
class QuantilePlot:
    """Matching quantiles of one group's log2 values, and of the model's predictions for them."""

    group: str
    predicted: Floats
    observed: Floats


@dataclass(frozen=True, kw_only=True)
class MixtureEvidence(Evidence):
    alpha: Floats  # each array's effect, on the scale where the genes' levels average zero
    information: Information  # on each array's effect
    comparisons: Sequence[GroupMixture]  # one for two groups
    quantile_plots: Sequence[QuantilePlot]  # one per group


def array_information(
    summary: GroupMeans, groups: Ints, controls: int, comparisons: Mapping[int, GroupMixture]
) -> Information:
    """The information on each array's effect, were the other parameters known."""
    per_group = np.zeros((2, *summary.counts.shape))
    for cases, comparison in comparisons.items():
        on_shift = np.nan_to_num([comparison.information.complete, comparison.information.missing])
        per_group[:, :, [controls, cases]] += on_shift[:, :, None]
    per_group /= np.maximum(summary.counts, 1) ** 2

    def add_up(span: slice, values: Floats) -> Floats:
        return np.asarray((per_group[:, span][:, :, groups] * ~np.isnan(values)).sum(axis=1))

    complete, missing = np.asarray(sum(summary.genes.matrix.over_genes(add_up)))
    return Information(complete + summary.deviation_information, missing)


def quantile_plots(
    summary: GroupMeans,
    groups: Ints,
    levels: Sequence[str],
    alpha: Floats,
    comparisons: Mapping[int, GroupMixture],
) -> list[QuantilePlot]:
    """Observed gene means against alpha + beta + gamma, on a sample of genes and arrays."""
    beta = next(iter(comparisons.values())).beta
    rows = np.argsort(beta)[: np.count_nonzero(~np.isnan(beta))]
    rows = np.sort(rows[:: -(-len(rows) // QQ_GENES)])
    chosen = [np.flatnonzero(groups == level)[:QQ_ARRAYS] for level in range(len(levels))]
    columns = np.concatenate(chosen)

    def pick(span: slice, values: Floats) -> Floats:
        here = rows[slice(*np.searchsorted(rows, (span.start, span.stop)))]
        return np.asarray(values[np.ix_(here - span.start, columns)])

    sample = summary.genes.matrix.per_gene(pick)
    plots, shares = [], (np.arange(QQ_POINTS) + 0.5) / QQ_POINTS
    for level, arrays in enumerate(chosen):
        own = comparisons.get(level)
        predicted = (own.beta + own.gamma if own else beta)[rows, None] + alpha[arrays]
        observed = sample[:, groups[columns] == level]
        if (both := ~np.isnan(predicted + observed)).any():
            plots.append(
                QuantilePlot(
                    group=levels[level],
                    predicted=np.quantile(np.sort(predicted[both]), shares),
                    observed=np.quantile(np.sort(observed[both]), shares),
                )
            )
    return plots
