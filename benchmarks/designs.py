"""Time the analyses of designs beside limma, and count their false calls on real samples.

    python -m benchmarks.designs [--data FOLDER] [--only speed|errors]

Rewrites the tables in docs/designs.md. The times need an idle machine, limma and statmod.
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import steadynorm as sn
from benchmarks.doc_tables import rewrite_table
from benchmarks.timing import best, stopwatch

GENES, SAMPLES, SETS, DRAWS = 22_000, 48, 5_000, 100
SUBJECTS = np.arange(SAMPLES) // 4
FACTORS = [SUBJECTS // 6, np.arange(SAMPLES) % 2]

IN_R = """suppressMessages(library(limma)); args <- commandArgs(TRUE); n <- as.integer(args[2])
x <- matrix(readBin(file.path(args[1], "x"), "double", 1e8), ncol = n, byrow = TRUE)
design <- model.matrix(~ 0 + factor(scan(file.path(args[1], "groups"), quiet = TRUE)))
sets <- lapply(strsplit(readLines(file.path(args[1], "sets")), " "), function(s) as.integer(s) + 1)
subjects <- (seq_len(n) - 1) %%/%% 4; from_first <- rbind(-1, diag(ncol(design) - 1))
cat(system.time({%s})[["elapsed"]])
"""


def unnormalized(values, groups, **options):
    return sn.normalize(values, groups=groups, method="none", scale="log2", **options)


def races():
    """The work, its size and our call; then the values, groups, sets and call for R."""
    rng = np.random.default_rng(0)
    level, spread = rng.uniform(5, 12, (GENES, 1)), np.sqrt(0.4 / rng.chisquare(4, (GENES, 1)))
    noise = rng.normal(size=(GENES, SAMPLES)) + rng.normal(size=(GENES, SAMPLES))[:, SUBJECTS]
    values, cells = level + spread * noise, 2 * FACTORS[0] + FACTORS[1]
    wide, many = level + spread * rng.normal(size=(GENES, 200)), np.arange(200) % 40
    wide[rng.random(wide.shape) < 0.3] = np.nan
    sets = {at: rng.choice(GENES, rng.integers(15, 200), replace=False) for at in range(SETS)}
    named = {f"set {at}": [*map(str, rows.tolist())] for at, rows in sets.items()}
    size = f"{GENES:,} x {SAMPLES}"

    def correlation():
        return unnormalized(values, FACTORS, pairs=SUBJECTS).analysis.correlation

    def ranked():
        return unnormalized(values, cells, contrasts="1 - 0").gene_sets(named)

    def weights():
        return unnormalized(values, cells).with_tests(sample_weights=True).analysis.sample_weights

    def gaps():
        return unnormalized(wide, many).analysis.changes

    blocks = "duplicateCorrelation(x, design, block = subjects)"
    yield "Shared correlation", size, correlation, (values, cells, {}, blocks)
    for ranks in ("TRUE", "FALSE"):
        camera = f"camera(x, sets, design, c(-1, 1, 0, 0), use.ranks = {ranks})"
        yield f"{SETS:,} gene sets", size, ranked, (values, cells, sets, camera)
    yield "Sample weights", size, weights, (values, cells, {}, "arrayWeights(x, design)")
    fit = "eBayes(contrasts.fit(lmFit(x, design), from_first))"
    yield "40 groups, 30% missing", f"{GENES:,} x 200", gaps, (wide, many, {}, fit)


def seconds_in_r(values, groups, sets, code):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        values.tofile(folder / "x")
        np.savetxt(folder / "groups", groups, "%d")
        lines = (" ".join(map(str, rows)) + "\n" for rows in sets.values())
        (folder / "sets").write_text("".join(lines))
        (folder / "race.R").write_text(IN_R % code)
        command = ["Rscript", folder / "race.R", folder, str(values.shape[1])]
        return float(subprocess.run(command, check=True, capture_output=True).stdout)


def speed():
    for work, size, ours, theirs in races():
        mine, other = best(partial(stopwatch, ours)), seconds_in_r(*theirs)
        times = [f"{mine:.2f} s", f"`{theirs[-1]}`", f"{other:.2f} s", f"{other / mine:.1f}x"]
        yield [work, size, *times]


def calls(values, groups, pairs=None, **tests):
    result = sn.normalize(values, groups=groups, pairs=pairs, method="median", scale="log2")
    return np.count_nonzero(result.with_tests(**tests).analysis.changes[0].calls)


def summarized(counts):
    return [f"{np.count_nonzero(each)} ({np.mean(each):.1f})" for each in np.transpose(counts)]


def one_group(folder, name, column, level):
    study = sn.read(folder / name, samples=folder / "samples.tsv")
    return study.values[:, np.array(study.sheet[column]) == level]


def repeated_measures(data, rng):
    """Each ovarian tumour was hybridized twice."""
    first, second = (
        one_group(data / "mskcc_mirna", f"{kind}_median_log2.tsv.gz", "group", "ovarian")
        for kind in ("uniform", "nonuniform")
    )
    for size in (3, 6, 12):
        counts, groups = [], np.tile(np.repeat([0, 1], size), 2)
        for _ in range(DRAWS):
            drawn = rng.choice(first.shape[1], 2 * size, replace=False)
            values = np.hstack([first[:, drawn], second[:, drawn]])
            counts.append([calls(values, groups, pairs) for pairs in (None, np.tile(drawn, 2))])
        yield [f"{size} + {size}", *summarized(counts)]


def noisy_sample(data, rng):
    patients = one_group(data / "all_leukemia", "rma_log2.tsv.gz", "lineage", "B")[::4]
    for size in (3, 6, 12):
        counts, groups = [], np.repeat([0, 1], size)
        for _ in range(DRAWS):
            values = patients[:, rng.choice(patients.shape[1], 2 * size, replace=False)]
            values[:, 0] += rng.normal(0, 1, len(values))
            found = [calls(values, groups, sample_weights=way) for way in (False, None, True)]
            counts.append([*found, calls(values[:, 1:], groups[1:], sample_weights=False)])
        yield [f"{size} + {size}", *summarized(counts)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=["speed", "errors"])
    options, rng = parser.parse_args(), np.random.default_rng(0)
    if options.only != "speed":
        header = ["Tumours", "As if independent", "`--pair`"]
        rewrite_table("designs.md", "repeated", header, repeated_measures(options.data, rng))
        header = [
            "Patients",
            "`--no-sample-weights`",
            "Default",
            "`--sample-weights`",
            "`--exclude`",
        ]
        rewrite_table("designs.md", "noisy", header, noisy_sample(options.data, rng))
    if options.only != "errors":
        header = ["Work", "Genes x samples", "steadynorm", "limma", "Its time", "Ratio"]
        rewrite_table("designs.md", "speed", header, speed())


if __name__ == "__main__":
    main()
