"""Measure the steady method, and rewrite the tables in docs/steady.md.

python -m benchmarks.steady_accuracy [--data FOLDER] [--only TABLE]
"""

import argparse
import sys
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import steadynorm as sn
from benchmarks.doc_tables import rewrite_table
from benchmarks.planted import plant, simulated_patients

TWO, THREE = np.repeat([0, 1], 10), np.repeat([0, 1, 2], 6)
SEEDS = range(5)


def normalized(values, groups, **options):
    return sn.normalize(values, groups=groups, scale="log2", **options).values


def table(path, **options):
    return pd.read_csv(path, sep="\t", index_col=0, **options)


def detrended(values):
    """Real patients without their own array effects, so that the planted ones are the only ones."""
    mean = values.mean(axis=1, keepdims=True)
    basis = np.polynomial.chebyshev.chebvander(2 * stats.rankdata(mean[:, 0]) / len(mean) - 1, 7)
    return values - basis @ np.linalg.lstsq(basis, values - mean)[0]


def planted_errors(data):
    leukemia = table(data / "all_leukemia/rma_log2.tsv.gz").to_numpy()
    lineage = table(data / "all_leukemia/samples.tsv").lineage.to_numpy()
    kidney = np.asarray(sn.read(data / "geo/GDS507.soft.gz").values)
    tissues = {"T-cell": detrended(leukemia[:, lineage == "T"]), "kidney": np.log2(kidney + 50)}
    tissues["kidney"] = detrended(tissues["kidney"])
    graded = np.where(TWO == 1, np.linspace(0.4, 1, 20)[::-1][np.arange(20) * 2 % 20], 0)
    cases = {
        "Smooth bends": ("T-cell", TWO, {}),
        "Gain, added background, saturation": ("T-cell", TWO, {"shape": "scanner"}),
        "Exponential sizes of change": ("T-cell", TWO, {"sizes": "exponential"}),
        "Log-normal sizes, 50% changed": ("T-cell", TWO, {"sizes": "lognormal", "share": 0.5}),
        "Tumour purity from 0.4 to 1": ("T-cell", TWO, {"purity": graded}),
        "Three groups of 6": ("T-cell", THREE, {}),
        "Kidney, MAS 5.0 values, 8 against 8": ("kidney", np.repeat([0, 1], 8), {}),
        "Nothing changed": ("T-cell", TWO, {"share": 0}),
    }
    yield "Study", "`steady`", "without labels", "`quantile`"
    for name, (tissue, groups, options) in cases.items():
        errors = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            patients = rng.permutation(rng.permutation(tissues[tissue])[:6000], axis=1)
            study = plant(rng, patients[:, : len(groups)], groups, **options)
            runs = [(groups, "steady"), (None, "steady"), (None, "quantile")]
            errors.append([study.error(normalized(study.observed, g, method=m)) for g, m in runs])
        yield name, *(f"{error:.3f}" for error in np.mean(errors, axis=0))


def discoveries(values, groups, **options):
    result = sn.normalize(values, groups=groups, scale="log2", **options)
    return sn.differential(result)["fdr"].to_numpy() < 0.05


def false_discoveries(_):
    def plain(rng):
        return plant(rng, simulated_patients(rng, 2000, 12), np.repeat([0, 1], 6), share=0), {}

    def paired(rng):
        pairs = np.tile(np.arange(10), 2)
        patients = simulated_patients(rng, 2000, 20) + rng.normal(0, 0.5, (2000, 10))[:, pairs]
        return plant(rng, patients, TWO), {"pairs": pairs}

    def batched(rng):
        batches = np.repeat([0, 1, 0, 1], [8, 2, 2, 8])
        patients = simulated_patients(rng, 2000, 20) + rng.normal(0, 0.4, (2000, 2))[:, batches]
        return plant(rng, patients, TWO), {"batches": batches}

    def panel(share):
        groups = np.repeat([0, 1], 100)
        return lambda rng: (plant(rng, simulated_patients(rng, 200, 200), groups, share=share), {})

    cases = {
        "Nothing changed, 6 against 6": (plain, 200),
        "Nothing changed, 200 genes x 200 arrays": (panel(0), 200),
        "30% changed, 200 genes x 200 arrays": (panel(0.3), 100),
        "30% changed, 10 pairs": (paired, 40),
        "30% changed, batch 80% confounded": (batched, 40),
    }
    yield "Design", "Studies", "After `steady`", "Without array effects"
    for name, (build, count) in cases.items():
        shares = []
        for seed in range(count):
            study, design = build(np.random.default_rng(seed))
            ours = discoveries(study.observed, study.groups, **design)
            ideal = discoveries(study.truth, study.groups, method="none", **design)
            shares.append([(c & study.steady).sum() / max(c.sum(), 1) for c in (ours, ideal)])
        yield name, str(count), *(f"{share:.1%}" for share in np.mean(shares, axis=0))


def calibration(_):
    cases = {
        "10 against 10, 30% changed": (3000, TWO, 0.3, 0),
        "The same, with 3 shared factors": (3000, TWO, 0.3, 3),
        "3 against 3, 30% changed": (3000, np.repeat([0, 1], 3), 0.3, 0),
        "400 genes, 50% changed": (400, TWO, 0.5, 0),
        "Three groups, 20% changed in each": (3000, THREE, 0.2, 0),
        "Nothing changed": (3000, TWO, 0, 0),
    }
    yield "Study", "Steady, of those given 0.85 to 0.95", "Offsets inside their 95% interval"
    for name, (genes, groups, share, factors) in cases.items():
        right, covered = [], []
        for seed in range(40):
            rng = np.random.default_rng(seed)
            patients = simulated_patients(rng, genes, len(groups), factors=factors)
            study = plant(rng, patients, groups, share=share)
            result = sn.normalize(study.observed, groups=groups, scale="log2")
            near = np.abs(result.genes["steady_probability"].to_numpy() - 0.9) < 0.05
            right.extend(study.steady[near])
            missed = np.abs(result.arrays["offset"].to_numpy() - study.offsets())
            covered.extend(missed < 1.96 * result.arrays["offset_se"].to_numpy())
        yield name, f"{np.mean(right):.0%}" if share else "", f"{np.mean(covered):.0%}"


def golden_spike(data, method, offset=1.0):
    """The equal genes' median fold change, and the AUC of the p-values."""
    values = np.log2(table(data / "golden_spike/expr_10a_linear.tsv.gz"))
    classes = table(data / "golden_spike/truth.tsv")["class"].loc[values.index].to_numpy()
    kept, groups = np.isin(classes, ["up", "equal"]), np.repeat([0, 1], 3)
    shifted, up = values.to_numpy()[kept] + offset * groups, classes[kept] == "up"
    found = sn.differential(sn.normalize(shifted, groups=groups, scale="log2", method=method))
    p = found["p_value"].to_numpy()
    auc = stats.mannwhitneyu(p[~up], p[up]).statistic / (up.sum() * (~up).sum())
    return float(np.median(found["log2_fold_change"].to_numpy()[~up])), float(auc)


def mskcc(data, method):
    """RMS gaps between the two hybridizations: in fold changes, and in single values."""
    groups = table(data / "mskcc_mirna/samples.tsv").group
    uniform = table(data / "mskcc_mirna/uniform_median_log2.tsv.gz")[groups.index]
    other = table(data / "mskcc_mirna/nonuniform_median_log2.tsv.gz").loc[
        uniform.index, groups.index
    ]
    gaps = normalized(other.to_numpy(), groups.to_numpy(), method=method) - uniform.to_numpy()
    ovarian = (groups == "ovarian").to_numpy()
    folds = gaps[:, ovarian].mean(axis=1) - gaps[:, ~ovarian].mean(axis=1)
    return float(np.sqrt(np.mean(folds**2))), float(np.sqrt(gaps.var(axis=1).mean()))


def maqc(data, method, labels):
    """The RMS spread among the three sites' replicates."""
    values = np.log2(table(data / "maqc_illumina_3sites/raw_linear.tsv.gz").to_numpy())
    groups = np.repeat(list("ABCD"), 3)
    after = normalized(values, groups if labels else None, method=method)
    return float(np.sqrt(after.reshape(-1, 4, 3).var(axis=2, ddof=1).mean()))


def loven(data, method):
    """The genes' median fold change, high c-Myc over low, with the ERCC spikes as controls."""
    low, high = (table(path) for path in sorted((data / "loven_myc").iterdir()))
    joined = pd.merge(low.iloc[:, :2], high.iloc[:, :2], on=["Gene", "Accession"])
    spikes = np.asarray(joined.index.str.startswith("ERCC-"))
    values = joined.iloc[:, 1:].to_numpy()
    result = sn.normalize(values, groups=["low", "high"], controls=spikes, method=method)
    folds = np.diff(result.values, axis=1)[:, 0]
    return float(np.median(folds[(values > 0).all(axis=1) & ~spikes]))


def real_studies(data):
    measures = {
        "Golden Spike: median fold change of the equal genes": lambda m: golden_spike(data, m)[0],
        "Golden Spike: AUC of the p-values": lambda m: golden_spike(data, m)[1],
        "MSKCC miRNA: RMS gap in fold changes": lambda m: mskcc(data, m)[0],
        "MSKCC miRNA: RMS gap in single values": lambda m: mskcc(data, m)[1],
        "MAQC: spread of replicates": lambda m: maqc(data, m, labels=True),
        "MAQC: the same, without labels": lambda m: maqc(data, m, labels=False),
        "c-Myc: median fold change of genes": lambda m: loven(data, m),
    }
    yield "Measure", "`steady`", "`quantile`"
    for name, measure in measures.items():
        yield name, *(f"{measure(method):.3f}" for method in ("steady", "quantile"))


def hump_studies(data):
    """The yardstick's generator of humps, its four studies, and two that it does not use."""
    sys.path.insert(0, str(data.parent / "yardstick"))
    dense = import_module("dense")
    liver = data / "liver_cancer/GSE14520-GPL571_series_matrix.txt.gz"
    folder = data / "kidney_mislabelled"
    (matrix,) = folder.glob("*.gz")
    renal, labels = table(matrix), table(folder / "samples.tsv").iloc[:, 0]
    return dense, {
        **dense.shared_studies(),
        "liver": dense.from_geo(liver, "Tissue", "Liver Non-Tumor Tissue", "Liver Tumor Tissue"),
        "renal": dense.two_groups(renal.to_numpy(), labels[renal.columns], "normal", "rcc"),
    }


def humps(data):
    dense, studies = hump_studies(data)
    methods = ("steady", "quantile", "loess", "inr")
    yield "Changes", *(f"`{m}`" for m in methods), "Wrong sign", "Within two `anchor_se`"
    for name, pattern in dense.PATTERNS.items():
        errors, wrong, covered = [], np.zeros(2), []
        for study, seed in product(studies.values(), range(10, 13)):
            made = dense.build(pattern, study, seed)
            cases = made.group == 1
            truth = made.truth[:, cases].mean(axis=1) - made.truth[:, ~cases].mean(axis=1)
            results = [
                sn.normalize(made.observed, groups=made.group, scale="log2", method=method)
                for method in methods
            ]
            missed = [result.analysis.changes[0].log2_fold_change - truth for result in results]
            errors.append(np.sqrt(np.mean(np.square(missed), axis=1)))
            calls = results[0].analysis.changes[0].calls
            wrong += (calls == -np.sign(made.change)).sum(), np.count_nonzero(calls)
            covered.append(abs(missed[0].mean()) < 2 * results[0].records[0].anchor_se)
        cells = (f"{error:.3f}" for error in np.mean(errors, axis=0))
        yield f"`{name}`", *cells, f"{wrong[0] / wrong[1]:.1%}", f"{np.mean(covered):.0%}"


def stability(data):
    def record(values, groups):
        return sn.normalize(values, groups=groups, scale="log2").records[0]

    yield "Study", "Shift", "`anchor_se`", "Rounded", "One sample fewer", "Half the genes"
    for name, (values, groups) in hump_studies(data)[1].items():
        rng, whole = np.random.default_rng(1), record(values, groups)
        kept = [np.arange(len(groups)) != out for out in rng.permutation(len(groups))[:6]]
        variants = (
            [(values.round(2), groups)],
            [(values[:, samples], groups[samples]) for samples in kept],
            [(values[rng.random(len(values)) < 0.5], groups) for _ in range(4)],
        )
        moves = (
            max(abs(record(*each).shift_from_all_genes - whole.shift_from_all_genes) for each in of)
            for of in variants
        )
        yield name, *(f"{x:.3f}" for x in (whole.shift_from_all_genes, whole.anchor_se, *moves))


def liver_shifts(folder):
    """The mean departure of tumour against non-tumour from quantile's fold changes."""
    series = folder / "GSE14520-GPL571_series_matrix.txt.gz"
    whole, sheet = sn.read(series), folder / "samples.tsv"
    pools = sorted(set(whole.samples) - set(table(sheet).index))
    patients = sn.read(series, samples=sheet, exclude=pools)
    runs = {
        "unpaired": (patients, {"groups": "tissue", "pairs": False}),
        "paired": (patients, {"groups": "tissue", "pairs": "patient"}),
        "with the two pools": (
            whole,
            {"groups": "Tissue", "contrasts": [("Liver Tumor Tissue", "Liver Non-Tumor Tissue")]},
        ),
    }

    def shift(study, method, design):
        return sn.normalize(study, method=method, **design).records[0].shift_from_all_genes

    return {
        name: shift(study, "steady", design) - shift(study, "quantile", design)
        for name, (study, design) in runs.items()
    }


TABLES = [planted_errors, humps, stability, false_discoveries, calibration, real_studies]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=[measure.__name__ for measure in TABLES])
    options = parser.parse_args()
    for measure in TABLES:
        if options.only in (None, measure.__name__):
            header, *rows = measure(options.data)
            rewrite_table("steady.md", measure.__name__, header, rows)


if __name__ == "__main__":
    main()
