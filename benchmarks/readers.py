"""Time other tools' files, from reading to tests, beside R, and rewrite a table in docs/speed.md.

python -m benchmarks.readers [--only REGEX]

Needs R with data.table, edgeR and tximport. Run it on an idle machine.
"""

import argparse
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import steadynorm as sn
from benchmarks.doc_tables import rewrite_table
from benchmarks.planted import plant, simulated_patients
from benchmarks.timing import COMMAND, best, process, r_process, stopwatch

START = """suppressMessages({library(data.table); library(edgeR); library(tximport)})
started <- proc.time()[["elapsed"]]; folder <- args[1]
sheet <- fread(file.path(folder, "samples.tsv")); design <- model.matrix(~group, sheet)
inside <- function(...) file.path(folder, "files", ...)
"""
VOOM = """y <- DGEList(x); y <- y[filterByExpr(y, design), , keep.lib.sizes = FALSE]
v <- voom(calcNormFactors(y), design); x <- v$E; fit <- eBayes(lmFit(v, design))
"""
LIMMA = """x[x == 0] <- NA; x <- log2(x); x <- sweep(x, 2, apply(x, 2, median, na.rm = TRUE))
fit <- eBayes(lmFit(x, design))
"""
END = """found <- topTable(fit, 2, n = Inf); cat(proc.time()[["elapsed"]] - started)
fwrite(data.table(id = rownames(x), x), file.path(folder, "normalized.tsv"), sep = "\\t")
fwrite(data.table(id = rownames(found), found), file.path(folder, "tests.tsv"), sep = "\\t")
"""
SALMON = """x <- tximport(inside(sheet$sample, "quant.sf"), "salmon", dropInfReps = TRUE,
  tx2gene = fread(file.path(folder, "genes.tsv"), data.table = FALSE),
  importer = function(file) fread(file, data.table = FALSE),
  countsFromAbundance = "lengthScaledTPM")$counts
"""
STAR = """files <- inside(paste0(sheet$sample, ".ReadsPerGene.out.tab"))
x <- sapply(files, function(file) fread(file, skip = 4, select = 4)[[1]])
rownames(x) <- fread(files[1], skip = 4)[[1]]
"""
MAXQUANT = """wanted <- c("Protein IDs", paste("LFQ intensity", sheet$sample))
x <- as.matrix(fread(inside("proteinGroups.txt"), select = wanted, integer64 = "double"), 1)
"""
DIANN = """x <- unique(fread(inside("report.tsv"), select = c("Run", "Protein.Group", "PG.MaxLFQ")))
x <- as.matrix(dcast(x, Protein.Group ~ Run, value.var = "PG.MaxLFQ"), 1)[, sheet$sample]
"""


def named(prefix, numbers):
    return pl.select(pl.format(prefix + "{}", pl.Series(numbers))).to_series()


def save(columns, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(columns).write_csv(path, separator="\t", float_precision=3, **options)
    return path


def reads(rng, logs):
    """Two rows in three are all but silent, as in a whole annotation."""
    return rng.poisson(np.exp2(logs - np.where(rng.random((len(logs), 1)) < 2 / 3, 11, 1)))


def detected(rng, logs):
    return np.where(logs < rng.normal(5, 1, logs.shape), 0, np.exp2(logs + 18))


def salmon(folder, rng, logs, samples):
    ids, lengths = named("ENST", np.arange(len(logs))), rng.integers(400, 5000, len(logs))
    for sample, counts in zip(samples, reads(rng, logs).T, strict=True):
        effective = lengths - rng.uniform(170, 190, len(logs))
        rates = counts / effective
        columns = {"Name": ids, "Length": lengths, "EffectiveLength": effective}
        columns |= {"TPM": 1e6 * rates / rates.sum(), "NumReads": counts + 0.0}
        save(columns, folder / "files" / sample / "quant.sf")
    genes = {"transcript": ids, "gene": named("ENSG", np.arange(len(logs)) // 4)}
    return {"probe_map": save(genes, folder / "genes.tsv")}


def star(folder, rng, logs, samples):
    lost = pl.Series(["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"])
    ids = lost.append(named("ENSG", np.arange(len(logs))))
    for sample, counts in zip(samples, reads(rng, logs).T, strict=True):
        own = np.append([10**5] * 4, counts)
        columns = {"id": ids, "both": own + own // 50, "first": own // 50, "second": own}
        save(columns, folder / "files" / f"{sample}.ReadsPerGene.out.tab", include_header=False)
    return {}


def maxquant(folder, rng, logs, samples):
    ids, values = named("P", np.arange(len(logs))), detected(rng, logs).astype(np.int64)
    columns = {"Protein IDs": ids, "Majority protein IDs": ids, "Gene names": ids}
    peptides = (values > 0) * rng.integers(1, 20, (len(logs), 1))
    for kind in ("Peptides", "Unique peptides", "MS/MS count", "Intensity", "LFQ intensity"):
        cells = values if "ntensity" in kind else peptides
        columns |= {f"{kind} {sample}": cells[:, at] for at, sample in enumerate(samples)}
    save(columns, folder / "files/proteinGroups.txt")
    return {}


def diann(folder, rng, logs, samples):
    """A line for each of a protein's six precursors, in each run that found it."""
    values = detected(rng, logs)
    rows, runs = (np.repeat(places, 6) for places in np.nonzero(values))
    run, protein = pl.Series(samples).gather(runs), named("P", rows)
    columns = {"File.Name": run, "Run": run, "Protein.Group": protein, "Genes": protein}
    columns |= {"PG.MaxLFQ": values[rows, runs]}
    columns |= {"Precursor.Id": named("PEPTIDE", 6 * rows + np.arange(len(rows)) % 6)}
    for name in ("Q.Value", "PG.Q.Value", "PEP", "RT", "IM", "Precursor.Quantity", "Ms1.Area"):
        columns[name] = rng.uniform(0, 0.009, len(rows))
    save(columns, folder / "files/report.tsv")
    return {}


TOOLS = (
    ("Salmon", salmon, 200_000, (6, 60), "tximport, TMM, voom", SALMON + VOOM),
    ("STAR", star, 60_000, (6, 200), "`fread`, TMM, voom", STAR + VOOM),
    ("MaxQuant", maxquant, 6000, (6, 400), "`fread`, median, limma", MAXQUANT + LIMMA),
    ("DIA-NN's long report", diann, 6000, (6, 100), "`fread`, median, limma", DIANN + LIMMA),
)


def race(folder, write, rows, count, script):
    """Seconds, ours and then R's: for the command, and for the calls without start or writing."""
    rng, groups = np.random.default_rng(0), np.arange(count) % 2
    samples = [f"s{number}" for number in range(count)]
    logs = plant(rng, simulated_patients(rng, rows, count, factors=2), groups).observed
    sheet = save({"sample": samples, "group": named("g", groups)}, folder / "samples.tsv")
    given = {"samples": sheet, **write(folder, rng, logs, samples)}
    files = list((folder / "files").iterdir())
    source, script = files[0] if len(files) == 1 else folder / "files", START + script + END
    flags = [f"--{name.replace('_', '-')}={path}" for name, path in given.items()]
    flags += ["--group=group", "--no-report", "--force", f"--output={folder / 'out'}"]

    def in_library():
        sn.differential(sn.normalize(sn.read(source, **given), groups="group"))

    def in_r():
        command = ["Rscript", "-e", f"args <- commandArgs(TRUE); {script}", folder]
        return float(subprocess.run(command, check=True, capture_output=True).stdout)

    commands = partial(process, COMMAND, "run", source, *flags), partial(r_process, script, folder)
    return map(best, commands), map(best, (partial(stopwatch, in_library), in_r))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help="run the rows whose tool matches this, and write nothing")
    only, table = parser.parse_args().only, []
    for tool, write, rows, counts, peer, script in TOOLS:
        for count in counts if re.search(only or "", tool) else ():
            with tempfile.TemporaryDirectory() as folder:
                pairs = race(Path(folder), write, rows, count, script)
                times = [f"{a:.2g} s against {b:.2g} s: {b / a:.1f}x" for a, b in pairs]
            table.append([tool, f"{rows:,} x {count}", peer, *times])
            print(*table[-1], sep=" | ", flush=True)
    if not only:
        rewrite_table("speed.md", "readers", ["Files", "Size", "Peer", "Command", "Library"], table)


if __name__ == "__main__":
    main()
