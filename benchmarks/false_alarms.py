"""Count the quality checks' alarms on public studies, as they are and with faults planted.

    python -m benchmarks.false_alarms [--data FOLDER]

Rewrites the tables in docs/quality.md.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import steadynorm as sn
from benchmarks.doc_tables import rewrite_table
from steadynorm.core.study import TableStudy
from steadynorm.report.quality import check_quality

SHEET = {"samples": "samples.tsv"}
CHIPS = {**SHEET, "layout": "../layouts/HG_U95A.tsv.gz"}
# folder, input, further files, column of groups
STUDIES = [
    ("all_leukemia", "rma_log2.tsv.gz", SHEET, "lineage"),
    ("golden_spike", "expr_10a_linear.tsv.gz", SHEET, "group"),
    ("latin_square_u133a", "published_rma_log2.tsv.gz", SHEET, "group"),
    ("maqc_illumina_3sites", "raw_linear.tsv.gz", SHEET, "group"),
    ("mskcc_mirna", "uniform_median_log2.tsv.gz", SHEET, "group"),
    ("mskcc_mirna", "nonuniform_median_log2.tsv.gz", SHEET, "group"),
    ("gct_cls", "Leukemia_hgu95av2.gct.gz", {"samples": "Leukemia.cls"}, "class"),
    ("geo", "GDS507.soft.gz", {}, "disease state"),
    ("geo", "GSE42872_series_matrix.txt.gz", {}, ["control"] * 3 + ["vemurafenib"] * 3),
    ("latin_square_u95a_cel", "", CHIPS, "group"),
    ("nci60_breast_colon_cel", "", CHIPS, "group"),
]
DRAWS = 40


def alarms(study, groups, **options):
    verdicts = check_quality(sn.normalize(study, groups=groups, **options))
    return {verdict.check: verdict for verdict in verdicts if verdict.status == "attention"}


def planted_faults_found(result, groups):
    """Add noise of 1 log2 to an array; copy one; exchange two of different groups."""
    study, values, codes = result.study, result.data.before.to_numpy(), result.design.groups
    first, second = np.flatnonzero(codes == codes[0])[:2]
    other = np.flatnonzero(codes != codes[0])[0]
    noisy, copied, swapped = values.copy(), values.copy(), values.copy()
    noisy[:, first] += np.random.default_rng(0).normal(0, 1, len(values))
    copied[:, second] = values[:, first] + 0.5
    swapped[:, [first, other]] = values[:, [other, first]]
    found = []
    for check, faulty, culprits in (
        ("outliers", noisy, [first]),
        ("duplicates", copied, [first, second]),
        ("labels", swapped, [first, other]),
    ):
        table = TableStudy(
            ids=result.data.ids,
            samples=study.samples,
            sheet=study.sheet,
            format="table",
            values=faulty,
            scale="log2",
        )
        verdict = alarms(table, groups).get(check)
        named = verdict.arrays if verdict else ()
        found.append(all(study.samples[index] in named for index in culprits))
    return found


def count_on_studies(data):
    arrays = named = 0
    for folder, name, files, groups in STUDIES:
        paths = {key: data / folder / file for key, file in files.items()}
        result = sn.normalize(sn.read(data / folder / name, **paths), groups=groups)
        raised = [verdict for verdict in check_quality(result) if verdict.status == "attention"]
        count = len(result.design.samples)
        arrays += count
        named += len({array for verdict in raised for array in verdict.arrays})
        yield [
            f"{folder}/{name}".rstrip("/"),
            str(count),
            ", ".join(f"{len(v.arrays)} by {v.check}" for v in raised if v.arrays) or "0",
            ", ".join(v.check for v in raised if not v.arrays),
            *("found" if found else "missed" for found in planted_faults_found(result, groups)),
        ]
    yield ["**All**", f"**{arrays}**", f"**{named}**", "", "", "", ""]


def count_on_small_studies(data):
    """A few unrelated patients are the hardest case for the check of labels."""
    folder = data / "all_leukemia"
    study = sn.read(folder / "rma_log2.tsv.gz", samples=folder / "samples.tsv")
    b_cell, t_cell = (np.flatnonzero(np.array(study.sheet["lineage"]) == kind) for kind in "BT")
    rng = np.random.default_rng(0)

    def named(drawn):
        samples = [str(place) for place in range(len(drawn))]
        small = replace(study, values=study.values[:, drawn], samples=samples, sheet={})
        found = alarms(small, np.repeat(["a", "b"], len(drawn) // 2), method="median")
        return {check: list(verdict.arrays) for check, verdict in found.items() if verdict.arrays}

    for size in (3, 5, 10):
        counts = np.zeros(3, int)
        for _ in range(DRAWS):
            alike = rng.choice(b_cell, 2 * size, replace=False)
            apart = np.append(alike[:size], rng.choice(t_cell, size, replace=False))
            swapped = [apart[-1], *apart[1:-1], apart[0]]
            caught = named(swapped).get("labels") == ["0", str(2 * size - 1)]
            counts += [bool(named(alike)), bool(named(apart)), caught]
        yield [f"{size} + {size}", *(f"{count} of {DRAWS}" for count in counts)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    header = ["Study", "Arrays", "Arrays named", "Other alarms", "Outlier", "Duplicate", "Swap"]
    rewrite_table("quality.md", "studies", header, count_on_studies(data))
    header = ["Patients", "Alarms, B against B", "Alarms, B against T", "Swaps of B and T found"]
    rewrite_table("quality.md", "small studies", header, count_on_small_studies(data))


if __name__ == "__main__":
    main()
