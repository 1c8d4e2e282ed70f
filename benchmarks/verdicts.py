"""Check `compare`'s verdict on quantile normalization against studies whose truth is known.

    python -m benchmarks.verdicts [--data FOLDER]

Each study is a random draw of real B-cell leukemia arrays, with changes of 0.5 to 1.5 log2 in one
group, and a shift and a tilt on every array. Rewrites the table in docs/compare.md.
"""

import argparse
from pathlib import Path

import numpy as np

import steadynorm as sn
from benchmarks.doc_tables import rewrite_table
from steadynorm.analysis.usual import band_means, intensity_bands
from steadynorm.core.types import Floats
from steadynorm.stats.descriptive import root_mean_square

# Genes, arrays per group, share of genes changed, share of those that go up.
CASES = [
    (5000, 3, 0.0, 0.5),
    (5000, 10, 0.0, 0.5),
    (5000, 10, 0.02, 1.0),
    (5000, 10, 0.3, 0.5),
    (300, 10, 0.05, 0.5),
    (5000, 10, 0.1, 0.9),
    (5000, 40, 0.1, 0.9),
    (5000, 3, 0.3, 0.9),
    (5000, 10, 0.3, 0.9),
    (5000, 10, 0.6, 0.1),
    (300, 10, 0.3, 0.9),
]
SEEDS = 10
VERDICTS = ("safe", "undecided", "not safe")


def check(background: Floats, case: tuple[int, int, float, float], seed: int) -> list[float]:
    """A flag per verdict; then the shift and the false share, each estimated and true."""
    genes, size, changed, up = case
    rng, cases = np.random.default_rng(seed), np.repeat([0, 1], size)
    direction = np.where(rng.random(genes) < up, 1, -1) * (rng.random(genes) < changed)
    noise = rng.permutation(rng.permutation(background)[:genes], axis=1)[:, : 2 * size]
    clean = noise + np.outer(direction * rng.uniform(0.5, 1.5, genes), cases)
    tilt = rng.normal(0, 0.1, 2 * size) * np.tanh((clean - clean.mean()) / clean.std())
    comparison = sn.compare(
        clean + tilt + rng.normal(0, 0.3, 2 * size), groups=cases, scale="log2", methods="steady"
    )
    flags = [comparison.verdict == verdict for verdict in VERDICTS]
    estimates = comparison.verdicts.select("shift", "false_share").row(0)

    (quantile,) = comparison.outcomes["quantile"].changes.values()
    steady, called = direction == 0, quantile.calls != 0
    miss = quantile.log2_fold_change - clean @ (2 * cases - 1) / size
    shift = root_mean_square(band_means(miss[steady], intensity_bands(clean[steady].mean(axis=1))))
    return [
        *flags,
        estimates[0],
        shift,
        estimates[1],
        np.sum(called & steady) / max(called.sum(), 1),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    folder = options.data / "all_leukemia"
    study = sn.read(folder / "rma_log2.tsv.gz", samples=folder / "samples.tsv")
    background = study.values[:, np.array(study.sheet["lineage"]) == "B"]

    headers = ["Genes", "Arrays", "Changed", "Of those, up", *map(str.capitalize, VERDICTS)]
    headers += ["Shift: estimated, true", "False calls: estimated, true"]
    rows = []
    for case in CASES:
        found = np.array([check(background, case, seed) for seed in range(SEEDS)], float)
        genes, size, changed, up = case
        counts = [f"{count:.0f}" for count in found[:, :3].sum(axis=0)]
        means = np.nanmean(found[:, 3:], axis=0)
        shifts = "{:.2f}, {:.2f}".format(*means[:2])
        # Where nothing was changed, a single call is wholly false, which says nothing of a rate.
        ups, false = (f"{up:.0%}", "{:.0%}, {:.0%}".format(*means[2:])) if changed else ("", "")
        rows.append(
            [f"{genes:,}", f"{size} + {size}", f"{changed:.0%}", ups, *counts, shifts, false]
        )
    rewrite_table("compare.md", "verdicts", headers, rows)


if __name__ == "__main__":
    main()
