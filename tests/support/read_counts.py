"""Simulated RNA-seq studies, and R's stored answers for counts."""

from pathlib import Path

import numpy as np
import pandas as pd

import steadynorm as sn

ORACLES = Path(__file__).parents[1] / "oracles" / "counts"


def oracle(name):
    return pd.read_csv(ORACLES / f"{name}.tsv.gz", sep="\t", index_col=0)


def simulate(depths, change=0.0, seed=0, genes=3000):
    """Two equal groups, a and b. `change` is each gene's log2 fold change in b."""
    rng, half = np.random.default_rng(seed), len(depths) // 2
    cases = np.arange(len(depths)) >= half
    means = np.exp(rng.normal(3.5, 2, (genes, 1))) * np.exp2(np.reshape(change, (-1, 1)) * cases)
    counts = rng.poisson(means * np.asarray(depths) * rng.gamma(25, 1 / 25, (genes, len(depths))))
    frame = pd.DataFrame(counts, [f"g{n}" for n in range(genes)]).add_prefix("s")
    return frame.rename_axis("id"), np.where(cases, "b", "a").tolist()


def changes(result):
    """The tests of a result's one contrast, by id."""
    return pd.DataFrame(sn.differential(result).to_dict(as_series=False)).set_index("id")


def write_sheet(folder, samples, groups):
    path = folder / "sheet.tsv"
    pd.DataFrame({"sample": samples, "group": groups}).to_csv(path, sep="\t", index=False)
    return path


def verdicts(result):
    from steadynorm.report.quality import check_quality

    return {verdict.check: verdict for verdict in check_quality(result)}
