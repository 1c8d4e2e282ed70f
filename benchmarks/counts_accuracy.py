"""Measure the accuracy on real counts, and rewrite the tables in docs/counts.md.

python -m benchmarks.counts_accuracy [DATA_FOLDER]

The comparison with voom needs R with edgeR.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import steadynorm as sn
from benchmarks.doc_tables import rewrite_table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
METHODS = ("steady", "tmm")

# Given the genes that steadynorm kept, so that the two filters play no part.
VOOM = """suppressMessages(library(edgeR)); args <- commandArgs(TRUE)
y <- calcNormFactors(DGEList(as.matrix(read.csv(args[1], row.names = 1))))
design <- model.matrix(~as.numeric(args[-1]))
write.csv(topTable(eBayes(lmFit(voom(y, design), design)), 2, n = Inf, sort.by = "none"), args[1])
"""


def read(folder):
    counts = pd.read_csv(folder / "counts.tsv.gz", sep="\t", index_col=0)
    return counts, pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0)


def changes(counts, sheet, method, reference, **tests):
    result = sn.normalize(
        counts[sheet.index], groups=sheet["group"], method=method, reference=reference
    )
    return pd.DataFrame(sn.differential(result, **tests).to_dict(as_series=False)).set_index("id")


def sequenced_twice(data):
    """Each sequencing of the same tumours is run alone, and the two should agree."""
    counts, sheet = read(data / "counts/mskcc_mirna")
    for name, weights in (("Default", None), ("`--no-sample-weights`", False)):
        row = [name]
        for method in METHODS:
            first, second = (
                changes(counts, part, method, "MXF", sample_weights=weights)["log2_fold_change"]
                for _, part in sheet.groupby("set")
            )
            row.append(f"{np.sqrt(((first - second).dropna() ** 2).mean()):.2f}")
        yield row


def against_voom(data):
    for name, reference, other in (("pickrell", "female", "male"), ("seqc", "A", "B")):
        counts, sheet = read(data / "counts" / name)
        sheet = sheet[sheet["group"].isin([reference, other])]
        ours = changes(counts, sheet, "tmm", reference)
        with tempfile.TemporaryDirectory() as scratch:
            table = Path(scratch, "table.csv")
            counts.loc[ours.index, sheet.index].to_csv(table)
            in_other = [str(int(group == other)) for group in sheet["group"]]
            subprocess.run(["Rscript", "-e", VOOM, table, *in_other], check=True)
            theirs = pd.read_csv(table).set_index(ours.index)
        gap = (ours["t"] - theirs["t"]).abs() / theirs["t"].abs().clip(lower=1)
        yield [
            f"`{name}`, {other} - {reference}",
            f"{(ours['log2_fold_change'] - theirs['logFC']).abs().max():.0e}",
            f"{gap.quantile(0.99):.2%}; {gap.max():.2%}",
            f"{(ours['fdr'] < 0.05).sum():,}; {(theirs['adj.P.Val'] < 0.05).sum():,}",
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=DATA)
    data = parser.parse_args().data
    header = ["Tests", *(f"`{method}`" for method in METHODS)]
    rewrite_table("counts.md", "sequenced twice", header, sequenced_twice(data))
    header = ["Study", "Log2 fold change", "t: 99th percentile; largest", "Calls: ours; voom's"]
    rewrite_table("counts.md", "voom", header, against_voom(data))


if __name__ == "__main__":
    main()
