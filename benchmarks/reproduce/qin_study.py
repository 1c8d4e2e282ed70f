"""Qin and Satagopan's section 4, on another real study from their group."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import steadynorm as sn
from steadynorm.core.types import Floats
from steadynorm.evaluate.roc import roc
from steadynorm.report import comparison_plots as plots
from steadynorm.stats.descriptive import root_mean_square

from .claims import Claim, Part

FOLDER = "mskcc_mirna"
CUTOFF = 1e-5
AGREEING = 0.9  # a correlation of -log10 p
PAPER_OVERLAP = 1734 / (1893 + 2007 - 1734)
MOST = 0.5


def reproduce(data: Path) -> Part:
    table = data / FOLDER / "nonuniform_probe_log2.tsv.gz"
    study = sn.read(table, samples=data / FOLDER / "samples.tsv")
    truth = pl.read_csv(data / FOLDER / "truth.tsv", separator="\t")
    design = {"groups": "group", "genes": [spot.rpartition(".")[0] for spot in study.ids]}
    comparison = sn.compare(study, methods="mixture,median", test="student", **design)
    # Apart, so that the other methods are not anchored on the controls too.
    controls = truth.filter(negative_control=1)["id"].to_list()
    controlled = sn.compare(
        study, methods="control-median", controls=controls, test="student", **design
    )
    outcomes = {**comparison.outcomes, "control-median": controlled.outcomes["control-median"]}
    comparison = replace(comparison, outcomes=outcomes)

    (contrast,) = comparison.contrasts
    p = {name: each.changes[contrast].p_value for name, each in outcomes.items()}
    significant = {name: values < CUTOFF for name, values in p.items()}
    agreement = {name: np.corrcoef(np.log(p["mixture"]), np.log(p[name]))[0, 1] for name in p}
    distance = {
        name: root_mean_square(_centred(each.profile - outcomes["mixture"].profile))
        for name, each in outcomes.items()
        if name in ("median", "quantile", "control-median")
    }
    both = np.sum(significant["mixture"] & significant["median"])
    either = np.sum(significant["mixture"] | significant["median"])
    spread = {name: root_mean_square(_centred(each.profile)) for name, each in outcomes.items()}

    def listed(values: dict[str, float], *names: str) -> str:
        return ", ".join(f"{name} {values[name]:.2f}" for name in names or values)

    claims = [
        Claim(
            "The mixture's values are most like those of median normalization.",
            [f"distance from the mixture, in log2: {listed(distance)}"],
            [min(distance, key=distance.__getitem__) == "median"],
        ),
        Claim(
            "Control genes remove too little of the array effects.",
            [f"spread left between arrays, in log2: {listed(spread, 'control-median', 'mixture')}"],
            [spread["control-median"] > spread["mixture"]],
        ),
        Claim(
            "Median and quantile normalization give p-values very similar to the mixture's.",
            [f"correlation: {listed(agreement, 'median', 'quantile')}"],
            [agreement[name] >= AGREEING for name in ("median", "quantile")],
        ),
        Claim(
            "Control genes, and no normalization, give very different ones.",
            [f"correlation: {listed(agreement, 'control-median', 'none')}"],
            [agreement[name] < AGREEING for name in ("control-median", "none")],
        ),
        Claim(
            f"At p < {CUTOFF:.5f}, the mixture and the median share most of their genes "
            f"({PAPER_OVERLAP:.0%} of those that either finds).",
            [f"{both} of {either} ({both / max(either, 1):.0%})"],
            [both > MOST * either],
        ),
    ]

    genes = comparison.unnormalized.genes
    changed = genes.join(truth, on="id", maintain_order="left")["de_p01"].to_numpy() == 1
    rows = []
    for name in p:
        curve = roc(-p[name], changed)
        counts = significant[name].sum(), np.sum(significant[name] & changed)
        rows.append([name, *counts, f"{curve.auc:.3f} ({curve.auc_se:.3f})"])
    facts = {
        "genes": len(genes),
        "arrays": len(study.samples),
        "controls": len(controls),
        "contrast": contrast,
        "agreeing": AGREEING,
        "changed": changed.sum(),
        "rows": rows,
        "estimates": sn.normalize(study, method="mixture", **design).parameters,
    }
    figures = {
        "qin_densities": plots.densities(comparison),
        "qin_p_values": plots.p_values(comparison, contrast, "mixture"),
    }
    return Part(claims, figures, facts)


def _centred(profile: Floats) -> Floats:
    """Without what all arrays share, which no comparison of arrays depends on."""
    return profile - profile.mean(axis=1, keepdims=True)
