"""Which gene sets are over-represented among the changed genes (EASE; Hosack et al. 2003)."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from scipy.special import gammaln

from steadynorm.analysis.tests import Changes
from steadynorm.core.errors import InputError
from steadynorm.core.names import listed
from steadynorm.core.study import Columns
from steadynorm.core.types import Floats, Ints
from steadynorm.io.gene_lists import GeneSet
from steadynorm.stats.changes import benjamini_hochberg

_COUNTS = ("hits", "set_size", "list_size", "measured")


def enrich(
    tests: Sequence[Changes], ids: Sequence[str], annotation: Columns, sets: Sequence[GeneSet]
) -> pl.DataFrame:
    """EASE scores of every set, for each contrast's genes up and genes down at 5% FDR.

    A set may name genes by id, symbol or Entrez id. Rows that share a name count as one gene,
    which is changed if any of them is. The background is the genes that were tested.
    """
    names = _gene_names(ids, annotation)
    members = _members(sets, names)
    if members.is_empty():
        raise InputError(
            f"No gene set names a gene of this study. The sets have {_examples(sets[0].genes)}; "
            f"the study has {_examples(ids)}.",
            "Give --annotation with gene symbols, or sets that use the study's ids.",
        )
    parts = [part for changes in tests for part in _score(changes, names, members)]
    return pl.concat(parts)


def _examples(genes: Sequence[str]) -> str:
    return f"names like {listed(genes[:3])}"


def _gene_names(ids: Sequence[str], annotation: Columns) -> pl.DataFrame:
    """Every name of every row: row, kind (the column it is from), name, and key to match by."""
    columns: dict[str, Sequence[str | None]] = {"id": ids}
    for column in annotation:
        if column == "symbol" or "entrez" in column.lower():
            columns[column] = annotation[column]
    frames = [
        pl.DataFrame({"name": pl.Series(list(cells), dtype=pl.String)})
        .with_row_index("row")
        .with_columns(kind=pl.lit(kind))
        for kind, cells in enumerate(columns.values())
    ]
    return (
        pl.concat(frames)
        .with_columns(pl.col("name").str.split(" /// "))
        .explode("name")
        .drop_nulls()
        .with_columns(key=pl.col("name").str.to_uppercase())
    )


def _members(sets: Sequence[GeneSet], names: pl.DataFrame) -> pl.DataFrame:
    """Each set's genes, under the kind of name that finds most of them."""
    frame = pl.DataFrame(
        {
            "gene_set": [found.name for found in sets],
            "description": [found.description for found in sets],
        }
    )
    return (
        frame[np.repeat(np.arange(len(sets)), [len(found.genes) for found in sets])]
        .with_columns(key=pl.Series([g for found in sets for g in found.genes]).str.to_uppercase())
        .unique(["gene_set", "key"])
        .join(names.select("kind", "key").unique(), on="key")
        .with_columns(found=pl.len().over("gene_set", "kind"))
        .filter(pl.col("found") == pl.col("found").max().over("gene_set"))
        .filter(pl.col("kind") == pl.col("kind").min().over("gene_set"))
    )


def _score(changes: Changes, names: pl.DataFrame, members: pl.DataFrame) -> Iterable[pl.DataFrame]:
    rows = names["row"].to_numpy()
    for direction, changed in (("up", changes.up), ("down", changes.down)):
        genes = (
            names.with_columns(hit=changed[rows])
            .filter(np.isfinite(changes.p_value[rows]))
            .group_by("kind", "key")
            .agg(pl.col("name").min(), pl.col("hit").any())
            .with_columns(
                list_size=pl.col("hit").sum().over("kind"), measured=pl.len().over("kind")
            )
        )
        table = (
            members.join(genes, on=["kind", "key"])
            .group_by("gene_set", "description", "list_size", "measured")
            .agg(
                hits=pl.col("hit").sum(),
                set_size=pl.len(),
                genes=pl.col("name").filter("hit").sort().str.join(", "),
            )
        )
        counts = [table[name].cast(pl.Int64).to_numpy() for name in _COUNTS]
        hits, set_size, list_size, measured = counts
        p_values = ease_scores(hits, set_size, list_size, measured)
        yield table.select(
            pl.lit(changes.name).alias("contrast"),
            pl.lit(direction).alias("direction"),
            "gene_set",
            *_COUNTS,
            fold_enrichment=hits * measured / np.maximum(set_size * list_size, 1),
            p_value=p_values,
            fdr=benjamini_hochberg(p_values),
            description="description",
            genes="genes",
        ).sort("p_value", "gene_set")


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
