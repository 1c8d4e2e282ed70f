"""Bias, false calls and power on real proteomes with another species spiked in.

    python -m benchmarks.proteins DATA [spikes] [splits] [time]

DATA holds `spiked_proteins/`. Each part rewrites its table in docs/proteins.md.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import steadynorm as sn
from benchmarks.doc_tables import rewrite_table

PAGE = "proteins.md"
SETS = ("lymph_nodes", "ionstar", "three_species", "maxlfq_ecoli", "ups1_yeast")
METHODS = ("steady", "median", "quantile", "cyclic-loess", "mode", "truth")
SPLITS = 40
NULLS = (("lymph_nodes", 3), ("lymph_nodes", 5), ("lymph_nodes", 11), ("ionstar", 2))


def load(folder):
    """The study in log2, its unchanged proteins, and the contrasts whose truth is known."""
    study = sn.read(folder / "intensities.tsv.gz", samples=folder / "samples.tsv")
    truth = pl.read_csv(folder / "truth.tsv.gz", separator="\t", infer_schema_length=0)
    assert truth["id"].to_list() == list(study.ids)
    contrasts = [name for name in truth.columns if ":" in name]
    unchanged = (truth["class"] == "steady").to_numpy()
    return replace(study, values=np.log2(study.values), scale="log2"), unchanged, contrasts


def shifted(study, rows, centre):
    """Each run less the `centre` of its differences from the mean run, on complete `rows`."""
    values = study.values[rows & np.isfinite(study.values).all(axis=1)]
    differences = values - values.mean(axis=1, keepdims=True)
    return replace(study, values=study.values - [centre(run) for run in differences.T])


def mode(values):
    """The peak of a kernel density, with Silverman's bandwidth."""
    low, high = np.quantile(values, [0.25, 0.75])
    width = 0.9 * min(values.std(), (high - low) / 1.34) * len(values) ** -0.2
    grid = np.linspace(*np.quantile(values, [0.02, 0.98]), 1000)
    return grid[np.exp(-0.5 * ((grid[:, None] - values) / width) ** 2).sum(axis=1).argmax()]


def tested(study, unchanged, contrasts, method):
    if method == "mode":
        study, method = shifted(study, True, mode), "none"
    elif method == "truth":
        study, method = shifted(study, unchanged, np.median), "none"
    result = sn.normalize(study, groups="group", contrasts=contrasts, method=method)
    return sn.differential(result).partition_by("contrast")


def score(table, unchanged):
    called = table["fdr"].fill_null(1).to_numpy() < 0.05
    measured = table["bound"].is_null().to_numpy()
    bias = np.nanmedian(table["log2_fold_change"].to_numpy()[unchanged & measured])
    false = (called & unchanged).sum() / max(called.sum(), 1)
    return f"{bias:+.2f} / {false:.1%} / {(called & ~unchanged).sum():,}"


def spikes(data):
    rows = []
    for name in SETS:
        study, unchanged, contrasts = load(data / name)
        found = [tested(study, unchanged, contrasts, method) for method in METHODS]
        for contrast, tables in zip(contrasts, zip(*found, strict=True), strict=True):
            scores = [score(table, unchanged) for table in tables]
            rows.append([f"`{name}` {contrast}", f"{(~unchanged).sum():,}", *scores])
    rewrite_table(PAGE, "spikes", ["Set", "Spiked", *METHODS], rows)


def dimmed(values, side, softness, rng):
    """Half the signal on one side, which then loses what lies below the study's 15% point."""
    values, limit = values.copy(), np.nanquantile(values, 0.15)
    values[:, side] -= 1
    lost = values + softness * rng.logistic(size=values.shape) < limit
    values[lost & side] = np.nan
    return values


def splits(data):
    rows = []
    for name, size in NULLS:
        study, rng = load(data / name)[0], np.random.default_rng(size)
        doses, side = np.array(study.sheet["group"]), np.arange(2 * size) >= size
        calls = np.zeros((SPLITS, 3), dtype=int)
        for split in range(SPLITS):
            runs = rng.permutation(np.flatnonzero(doses == rng.choice(doses)))[: 2 * size]
            part = study.take(runs.tolist())
            forms = [part.values, *(dimmed(part.values, side, soft, rng) for soft in (0.7, 0))]
            for form, values in enumerate(forms):
                result = sn.normalize(replace(part, values=values), groups=np.where(side, "b", "a"))
                calls[split, form] = (sn.differential(result)["fdr"] < 0.05).sum()
        found = [f"{(each > 0).sum()} of {SPLITS} ({each.max()})" for each in calls.T]
        rows.append([f"`{name}`, {size} against {size}", *found])
    header = ["Split", "As measured", "Dimmer, soft limit", "Dimmer, hard limit"]
    rewrite_table(PAGE, "splits", header, rows)


def seconds(study):
    """The best of three, to normalize and to test."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = sn.normalize(study, groups="group", contrasts="r6:none")
        middle = time.perf_counter()
        sn.differential(result)
        times.append((middle - start, time.perf_counter() - middle))
    return np.min(times, axis=0)


def timing(data):
    study, rng = load(data / "lymph_nodes")[0], np.random.default_rng(0)
    rows, (proteins, runs) = [], study.values.shape
    for more_proteins, more_runs in ((1, 1), (10, 1), (1, 10)):
        larger = study.take(list(range(runs)) * more_runs)
        values = np.tile(larger.values, (more_proteins, 1))
        larger = replace(
            larger,
            ids=[f"{name}-{copy}" for copy in range(more_proteins) for name in study.ids],
            samples=[f"run{at}" for at in range(runs * more_runs)],
            values=values + rng.normal(0, 0.2, values.shape),
        )
        size = f"{proteins * more_proteins:,} x {runs * more_runs:,}"
        plain = seconds(replace(larger, assay="intensities"))[1]
        normalizing, testing = seconds(larger)
        rows.append([size, *(f"{each:.2f} s" for each in (normalizing, testing, plain))])
    header = ["Proteins x runs", "Normalizing", "Testing", "Testing observed values alone"]
    rewrite_table(PAGE, "time", header, rows)


if __name__ == "__main__":
    parts = {"spikes": spikes, "splits": splits, "time": timing}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]) / "spiked_proteins")
