"""Time whole commands on 69 RNA-seq libraries, and rewrite the table in docs/counts.md.

uv run --with pydeseq2 python -m benchmarks.counts_speed [--data FOLDER] [--cpu]

Needs R with edgeR, DESeq2 and data.table. Run it on an idle machine; on a busy one, --cpu prints
processor times and leaves the docs alone. Every command reads the table, filters, normalizes,
tests men against women, and writes the normalized values and the tests.
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.doc_tables import rewrite_table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PATIENCE = 15.0  # seconds after which a command is not timed again
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}

IN_R = """args <- commandArgs(TRUE); suppressMessages({library(data.table); library(%s)})
x <- as.matrix(fread(args[1]), rownames = 1); sheet <- fread(args[2])
group <- factor(sheet$group[match(colnames(x), sheet$sample)])
%s
fwrite(data.table(id = rownames(x), x), file.path(args[3], "normalized.tsv"), sep = "\\t")
fwrite(data.table(id = rownames(found), found), file.path(args[3], "tests.tsv"), sep = "\\t")
"""
VOOM = """design <- model.matrix(~group); y <- DGEList(x)
v <- voom(calcNormFactors(y[filterByExpr(y, design), , keep.lib.sizes = FALSE]), design)
found <- topTable(eBayes(lmFit(v, design)), 2, n = Inf); x <- v$E"""
DESEQ2 = """x <- x[rowSums(x >= 10) >= min(table(group)), ]
dds <- DESeq(DESeqDataSetFromMatrix(x, data.frame(group), ~group), quiet = TRUE)
found <- as.data.frame(results(dds)); x <- counts(dds, normalized = TRUE)"""
PYDESEQ2 = """import sys, pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats
x, sheet = (pd.read_csv(path, sep="\\t", index_col=0) for path in sys.argv[1:3])
x = x[(x >= 10).sum(axis=1) >= sheet.group.value_counts().min()]
dds = DeseqDataSet(counts=x.T, metadata=sheet.loc[x.columns], design="~group", quiet=True)
dds.deseq2()
found = DeseqStats(dds, contrast=["group", "male", "female"], quiet=True)
found.summary()
found.results_df.to_csv(sys.argv[3] + "/tests.tsv", sep="\\t")
dds.to_df("normed_counts").T.to_csv(sys.argv[3] + "/normalized.tsv", sep="\\t")
"""
PEERS = (
    ("edgeR's TMM with limma's voom", ["Rscript", "-e", IN_R % ("edgeR", VOOM)]),
    ("DESeq2", ["Rscript", "-e", IN_R % ("DESeq2", DESEQ2)]),
    ("PyDESeq2", [sys.executable, "-c", PYDESEQ2]),
)


def best(clock, *command):
    """The best of up to five timings."""
    times = []
    while len(times) < 5 and sum(times) < PATIENCE:
        start = clock()
        subprocess.run(list(map(str, command)), check=True, capture_output=True, env=ENVIRONMENT)
        times.append(clock() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    clock = (lambda: sum(os.times()[2:4])) if options.cpu else time.perf_counter
    counts, sheet = (options.data / "counts/pickrell" / n for n in ("counts.tsv.gz", "samples.tsv"))
    with tempfile.TemporaryDirectory() as scratch:
        # Unpacked, because data.table needs a further package for gzip.
        table = Path(scratch, "counts.tsv")
        table.write_bytes(gzip.decompress(counts.read_bytes()))
        run = [Path(sys.executable).with_name("steadynorm"), "run", table, "--samples", sheet]
        ours = best(clock, *run, "--group", "group", "--no-report", "--force", "-o", f"{scratch}/o")
        rows = [["steadynorm", f"{ours:.2f}", ""]]
        for name, command in PEERS:
            theirs = best(clock, *command, table, sheet, scratch)
            rows.append([name, f"{theirs:.2f}", f"{theirs / ours:.1f}x"])
    if options.cpu:
        print(*rows, sep="\n")
    else:
        rewrite_table("counts.md", "speed", ["Command", "Seconds", "Our lead"], rows)


if __name__ == "__main__":
    main()
