"""Time whole commands on 69 RNA-seq libraries, and rewrite the table in docs/counts.md.

uv run --with pydeseq2 python -m benchmarks.counts_speed [--data FOLDER]

Needs R with edgeR, DESeq2 and data.table. Run it on an idle machine. Every command reads the table,
filters, normalizes, tests men against women, and writes the normalized values and the tests.
"""

import argparse
import gzip
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.doc_tables import rewrite_table
from benchmarks.timing import COMMAND, best, process

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    counts, sheet = (options.data / "counts/pickrell" / n for n in ("counts.tsv.gz", "samples.tsv"))
    with tempfile.TemporaryDirectory() as scratch:
        # Unpacked, because data.table needs a further package for gzip.
        table = Path(scratch, "counts.tsv")
        table.write_bytes(gzip.decompress(counts.read_bytes()))
        run = [COMMAND, "run", table, "--samples", sheet, "--group", "group", "--no-report"]
        ours = best(partial(process, *run, "--force", "-o", f"{scratch}/o"))
        rows = [["steadynorm", f"{ours:.2f}", ""]]
        for name, command in PEERS:
            theirs = best(partial(process, *command, table, sheet, scratch))
            rows.append([name, f"{theirs:.2f}", f"{theirs / ours:.1f}x"])
    rewrite_table("counts.md", "speed", ["Command", "Seconds", "Our lead"], rows)


if __name__ == "__main__":
    main()
