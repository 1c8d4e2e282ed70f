"""Time steadynorm beside its peers, in one run, and rewrite the tables in docs/speed.md.

uv run --group bench python -m benchmarks.speed [--data FOLDER] [--only WORD]

Needs R with affy, limma, preprocessCore and data.table. Run it on an idle machine.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
import qnorm

import steadynorm as sn
from benchmarks.chips import LAYOUT, noisy_copies, other_chip, save_r_layout
from benchmarks.doc_tables import rewrite_table
from benchmarks.planted import plant, simulated_patients
from benchmarks.timing import COMMAND, ENVIRONMENT, best, process, r_process, stopwatch

PROBES = 199_084

LIMMA = """
group <- factor(sheet[[args[3]]][match(colnames(x), sheet$sample)])
found <- topTable(eBayes(lmFit(x, model.matrix(~group))), 2, n = Inf)
fwrite(data.table(id = rownames(x), x), file.path(args[4], "normalized.tsv"), sep = "\\t")
fwrite(data.table(id = rownames(found), found), file.path(args[4], "tests.tsv"), sep = "\\t")
"""
FROM_TABLE = """suppressMessages({library(data.table); library(limma)})
x <- normalizeQuantiles(as.matrix(fread(args[1], header = TRUE), rownames = 1))
sheet <- fread(args[2], colClasses = "character")
"""
FROM_CELS = """suppressMessages({library(data.table); library(affy)}); load(args[5])
files <- list.files(args[1], "CEL.gz$", full.names = TRUE)
x <- exprs(%s); colnames(x) <- sub(".CEL.gz", "", basename(files))
"""
RMA = FROM_CELS % 'just.rma(filenames = files, cdfname = "layout", verbose = FALSE)'
MAS5 = FROM_CELS % 'mas5(ReadAffy(filenames = files, cdfname = "layout"), verbose = FALSE)'
WRITE = 'fwrite(data.table(id = rownames(x), x), file.path(args[4], "normalized.tsv"), sep = "\\t")'


@dataclass(frozen=True)
class Race:
    work: str
    size: str
    peer: str
    target: float
    ours: object  # each returns the seconds that it took
    theirs: object


@cache
def matrix(rows, arrays):
    rng, groups = np.random.default_rng(0), np.arange(arrays) % 2
    study = plant(rng, simulated_patients(rng, rows, arrays, factors=2), groups)
    return np.asfortranarray(study.observed), groups


def in_library(method, rows, arrays, **options):
    values, groups = matrix(rows, arrays)
    return stopwatch(
        lambda: sn.normalize(values, groups=groups, method=method, scale="log2", **options).values
    )


def in_r(scratch, call, rows, arrays):
    """The call's own time, without R's start-up or the loading of its matrix and packages."""
    matrix(rows, arrays)[0].T.tofile(scratch / "matrix.bin")
    script = f"""for (p in c("affy", "limma", "preprocessCore")) loadNamespace(p)
    x <- matrix(readBin("{scratch}/matrix.bin", "double", {rows * arrays}), {rows}); linear <- 2^x
    cat(system.time({call})[["elapsed"]])"""
    done = subprocess.run(["Rscript", "-e", script], check=True, capture_output=True)
    return float(done.stdout.split()[-1])


def library_races(scratch):
    quantile = "preprocessCore::normalize.quantiles(x)"
    invariant = "for (j in 2:ncol(x)) affy::normalize.invariantset(linear[, j], linear[, 1])"
    peers = [
        ("steady", 48, "preprocessCore quantile", 2, quantile),
        ("cyclic-loess", 19, "limma", 10, "limma::normalizeCyclicLoess(x)"),
        ("ir", 19, "affy invariant set", 5, invariant),
        ("inr", 19, "affy invariant set", 5, invariant),
    ]
    for rows in (22_283, PROBES):
        ours = partial(in_library, "quantile", rows, 19)

        def theirs(rows=rows):
            return stopwatch(qnorm.quantile_normalize, matrix(rows, 19)[0], ncpus=2)

        yield Race("`quantile`", f"{rows:,} x 19", "qnorm, `ncpus=2`", 2, ours, theirs)
    for method, arrays, peer, target, call in peers:
        for rows in (22_283, PROBES):
            ours = partial(in_library, method, rows, arrays)
            theirs = partial(in_r, scratch, call, rows, arrays)
            yield Race(f"`{method}`", f"{rows:,} x {arrays}", peer, target, ours, theirs)

    study = sn.simulate(genes=22_215, probes=11, controls=12, cases=8, seed=0)
    options = {"groups": study.groups, "genes": study.study.genes, "scale": "log2"}
    ours = partial(stopwatch, sn.normalize, study.values, method="mixture", **options)
    theirs = partial(in_r, scratch, quantile, 22_215 * 11, 20)
    yield Race("`mixture`", "22,215 x 11 probes x 20", "preprocessCore quantile", 1, ours, theirs)


def write_study(folder, rows, arrays):
    values, groups = matrix(rows, arrays)
    names = [f"s{number}" for number in range(arrays)]
    table = pl.DataFrame(values, names).select(
        pl.format("g{}", pl.row_index()).alias("id"), pl.all()
    )
    folder.mkdir()
    table.write_csv(folder / "values.tsv", separator="\t", float_precision=4)
    sheet = pl.DataFrame({"sample": names, "group": groups})
    sheet.write_csv(folder / "samples.tsv", separator="\t")
    return folder / "values.tsv", folder / "samples.tsv"


def command_races(scratch, data):
    ours, theirs = scratch / "ours", scratch / "theirs"
    theirs.mkdir()

    def run(source, *options, **environment):
        return process(COMMAND, "run", source, "-o", ours, "--force", *options, **environment)

    for rows, arrays in ((22_283, 6), (12_625, 128), (54_675, 500)):
        table, sheet = write_study(scratch / f"table{arrays}", rows, arrays)
        yield Race(
            "Table to tests, no report",
            f"{rows:,} x {arrays}",
            "`fread`, quantile, limma, `fwrite`",
            2,
            partial(run, table, "--samples", sheet, "--group", "group", "--no-report"),
            partial(r_process, FROM_TABLE + LIMMA, table, sheet, "group", theirs),
        )

    r_layout = save_r_layout(data / LAYOUT, scratch / "layout.rda")
    classic = ("--method", "quantile", "--no-report")
    with_limma = RMA + 'library(limma); sheet <- fread(args[2], colClasses = "character")' + LIMMA
    for count in (6, 48):
        folder = noisy_copies(data, scratch / f"cels{count}", count)[0].parent
        sheet, size = folder / "samples.tsv", f"{count} CELs"
        chips = partial(run, folder, "--layout", data / LAYOUT)
        peer = partial(r_process, RMA + WRITE, folder, sheet, "group", theirs, r_layout)
        target = 6 if count >= 48 else 2
        yield Race("CELs to RMA", size, "`just.rma`", target, partial(chips, *classic), peer)
        if count == 6:
            yield Race(
                "The same, on the very first run",
                size,
                "`just.rma`",
                0,
                lambda chips=chips: chips(*classic, STEADYNORM_CACHE=tempfile.mkdtemp(dir=scratch)),
                peer,
            )
            continue
        yield Race(
            "CELs to the default result, tests and report",
            size,
            "`just.rma` and limma, no report",
            2,
            partial(chips, "--samples", sheet, "--group", "group"),
            partial(r_process, with_limma, folder, sheet, "group", theirs, r_layout),
        )
        yield Race(
            "CELs to MAS 5.0",
            size,
            "`affy::mas5`",
            20,
            partial(chips, "--method", "mas5-scale", "--summary", "mas5", "--no-report"),
            partial(r_process, MAS5 + WRITE, folder, sheet, "group", theirs, r_layout),
        )
    layout = other_chip(data, folder := scratch / "other", 48)
    r_layout = save_r_layout(layout, scratch / "other.rda", 712)
    yield Race(
        "CELs of another chip to RMA",
        "48 CELs, 712 x 712",
        "`just.rma`",
        6,
        partial(run, folder, "--layout", layout, *classic),
        partial(r_process, RMA + WRITE, folder, sheet, "group", theirs, r_layout),
    )
    numpy = partial(process, sys.executable, "-c", "import numpy")
    yield Race("`--help`", "", "`import numpy`", 0.5, partial(process, COMMAND, "--help"), numpy)


def result_row(race):
    ours, theirs = best(race.ours), best(race.theirs)
    missed = f"short of {race.target:g}x" if theirs / ours < race.target else ""
    times = f"{ours:.3g} s", race.peer, f"{theirs:.3g} s", f"{theirs / ours:.3g}x"
    print(race.work, race.size, *times, missed, sep=" | ", flush=True)
    return race.work, race.size, *times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", help="run the rows whose work matches this, and write nothing")
    options = parser.parse_args()
    header = "Work", "Size", "steadynorm", "Peer", "Its time", "Lead"
    with tempfile.TemporaryDirectory() as folder:
        ENVIRONMENT["STEADYNORM_CACHE"] = f"{folder}/cache"
        tables = {
            "library": library_races(Path(folder)),
            "command": command_races(Path(folder), options.data.resolve()),
        }
        for name, races in tables.items():
            rows = [result_row(race) for race in races if re.search(options.only or "", race.work)]
            if not options.only:
                rewrite_table("speed.md", name, header, rows)


if __name__ == "__main__":
    main()
