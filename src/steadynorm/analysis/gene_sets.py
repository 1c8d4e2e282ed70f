"""Two tests of gene sets: on the ranks of all genes, and on the lists of changed ones."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.special import gammaln

from steadynorm.analysis.changes import Changes
from steadynorm.analysis.set_members import SetMembers
from steadynorm.analysis.tests import Analysis
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.stats.changes import Block, Measurements, benjamini_hochberg
from steadynorm.stats.moderation import CONSTANT
from steadynorm.stats.rank_sets import USUAL_CORRELATION, mean_correlations, rank_sums

_SAMPLES_AT_ONCE = 64


def rank_sets(analysis: Analysis, members: SetMembers) -> pl.DataFrame:
    """For each contrast and set: whether its genes' t ranks above or below the other genes'.

    This is the rank-based form of camera (Wu and Smyth 2012). `p_value` takes the usual
    correlation within a set, and `strict_p_value` the set's own, from the residuals.
    """
    correlations, residual_df = _correlations(analysis.measurements, members.rows)
    names, parts = _names(members), []
    for changes in analysis.changes:
        ranks = rank_sums(members.rows, changes.log2_fold_change / changes.standard_error)
        usual = ranks.p_values(USUAL_CORRELATION)
        strict = ranks.p_values(correlations, min(residual_df, changes.tested - 2))
        columns = {
            "direction": np.where(ranks.excess > 0, "up", "down"),
            "set_size": ranks.sizes.astype(np.int64),
            "auc": ranks.auc,
            "p_value": usual,
            "fdr": benjamini_hochberg(usual),
            "correlation": correlations,
            "strict_p_value": strict,
            "strict_fdr": benjamini_hochberg(strict),
        }
        table = names.select(
            pl.lit(changes.name).alias("contrast"),
            "gene_set",
            *(pl.Series(*column, nan_to_null=True) for column in columns.items()),
            "description",
        )
        parts.append(table.filter(ranks.sizes > 0).sort("p_value", "gene_set", nulls_last=True))
    return pl.concat(parts)


def _correlations(data: Measurements, rows: Any) -> tuple[Floats, float]:
    """Each set's mean correlation between its genes' residuals, and their degrees of freedom."""
    model = data.model()

    def unit_residuals(block: Block) -> Floats:
        residuals = model.fit(block.values, block.weights).residuals
        weights = model.sample_weights * (1 if block.weights is None else block.weights)
        scaled = np.nan_to_num(residuals * np.sqrt(weights))
        squares = np.einsum("ij,ij->i", scaled, scaled)
        return np.asarray(scaled / np.sqrt(np.where(squares > CONSTANT, squares, np.inf))[:, None])

    def squared_sums(_: slice, part: Floats) -> Floats:
        pieces = np.array_split(part, part.shape[1] // _SAMPLES_AT_ONCE + 1, axis=1)
        together = sum(((rows @ piece) ** 2).sum(axis=1) for piece in pieces)
        return np.array([together, rows @ np.einsum("ij,ij->i", part, part)])

    together, sizes = data.transform_genes(unit_residuals).sum_over_arrays(squared_sums)
    df = model.complete.df[0]
    if model.subjects is not None:
        df = min(df, model.members.shape[0] - 1)
    return mean_correlations(together, sizes.round()), float(df)


def enrich(tests: Sequence[Changes], members: SetMembers) -> pl.DataFrame:
    """EASE scores of every set, for each contrast's genes up and genes down at 5% FDR.

    Rows that share a name count as one gene, which is changed if any of them is. The background
    is the genes that were tested.
    """
    return pl.concat(part for changes in tests for part in _score(changes, members))


def _score(changes: Changes, members: SetMembers) -> Iterator[pl.DataFrame]:
    def of_genes(rows: Bools) -> tuple[Bools, Ints, Ints]:
        """The genes that have one of `rows`; how many of them each set has, and its kind has."""
        genes = members.gene_rows @ rows.astype(float) > 0
        in_kind = np.bincount(members.gene_kinds, genes)[members.kinds]
        return genes, (members.genes @ genes.astype(float)).astype(int), in_kind.astype(int)

    _, set_size, measured = of_genes(np.isfinite(changes.p_value))
    names, present = _names(members), set_size > 0
    for direction, changed in (("up", changes.up), ("down", changes.down)):
        genes, hits, list_size = of_genes(changed)
        counts = {"hits": hits, "set_size": set_size, "list_size": list_size, "measured": measured}
        p_values = np.where(present, ease_scores(*counts.values()), np.nan)
        table = names.select(
            pl.lit(changes.name).alias("contrast"),
            pl.lit(direction).alias("direction"),
            "gene_set",
            **counts,
            fold_enrichment=hits * measured / np.maximum(set_size * list_size, 1),
            p_value=p_values,
            fdr=benjamini_hochberg(p_values),
            description="description",
            genes=_hit_names(members, genes, hits),
        )
        yield table.filter(present).sort("p_value", "gene_set")


def _hit_names(members: SetMembers, genes: Bools, hits: Ints) -> pl.Series:
    found = members.genes.indices[genes[members.genes.indices]]
    names = np.array(members.gene_names, dtype=object)[found].tolist()
    ends = hits.cumsum().tolist()
    lists = (names[end - count : end] for end, count in zip(ends, hits.tolist(), strict=True))
    return pl.Series([*map(", ".join, lists)], dtype=pl.String)


def _names(members: SetMembers) -> pl.DataFrame:
    rows = [(each.name, each.description) for each in members.sets]
    return pl.DataFrame(rows, schema=["gene_set", "description"], orient="row")


def ease_scores(hits: Ints, set_sizes: Ints, list_sizes: Ints, measured: Ints) -> Floats:
    """Fisher's one-sided exact p-value for each set, with one gene taken out of the overlap.

    `hits` genes are in both a set and its list, which lie among `measured` genes. The other
    three cells of the table stay as they are, so that a set hit by a single gene scores 1.
    """
    log_factorial = gammaln(np.arange(measured.max(initial=0) + 1) + 1)

    def log_choose(count: int, chosen: Ints | int) -> Floats:
        return np.asarray(
            log_factorial[count] - log_factorial[chosen] - log_factorial[count - chosen]
        )

    scores = np.ones(len(hits))
    for index in np.flatnonzero(hits > 1):
        inside, drawn, total = (
            int(sizes[index]) - 1 for sizes in (set_sizes, list_sizes, measured)
        )
        tail = np.arange(hits[index] - 1, min(inside, drawn) + 1)
        ways = log_choose(inside, tail) + log_choose(total - inside, drawn - tail)
        scores[index] = np.exp(ways - log_choose(total, drawn)).sum()
    return np.minimum(scores, 1)
