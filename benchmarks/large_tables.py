"""Peak memory and time of the whole command on large tables and designs. Linux only.

python -m benchmarks.large_tables [--shrink FACTOR]

Rewrites the table of docs/scale.md, unless the studies are shrunk. Needs 20 GB of disk.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.doc_tables import rewrite_table
from benchmarks.planted import many_groups, random_sets
from benchmarks.scale import GB, MB, measure_command


def write_table(folder, blocks, groups):
    names, rows = [f"s{number}" for number in range(len(groups))], 0
    with (folder / "values.tsv").open("wb") as file:
        for block in blocks:
            ids = pl.Series("id", [f"g{rows + row}" for row in range(len(block))])
            table = pl.DataFrame(block, names).insert_column(0, ids)
            table.write_csv(file, include_header=not rows, separator="\t", float_precision=3)
            rows += len(block)
    sheet = pl.DataFrame({"sample": names, "group": groups})
    sheet.write_csv(folder / "samples.tsv", separator="\t")
    return [folder / "values.tsv", "--samples", folder / "samples.tsv", "--group", "group"]


def compendium(folder, shrink):
    """Negative binomial counts in two groups; a fifth of the genes double."""
    rng, groups = np.random.default_rng(0), np.arange(10_000 // shrink) % 2
    depths = rng.lognormal(0, 0.3, len(groups))

    def block():
        levels, changed = rng.normal(3, 3.5, (1000, 1)), rng.random((1000, 1)) < 0.2
        return rng.poisson(rng.gamma(10, np.exp2(levels + changed * groups) * depths / 10))

    return write_table(folder, (block() for _ in range(60 // shrink)), groups)


def groups_of_three(folder, shrink):
    values, groups = many_groups(20_000 // shrink, 200 // shrink, 3)
    return [*write_table(folder, [values], groups), "--memory", "600MB"]


def gene_sets(folder, shrink):
    values, groups = many_groups(20_000, 4, 6)
    sets = random_sets([f"g{row}" for row in range(len(values))], 35_000 // shrink)
    lines = ("\t".join([name, "", *genes]) + "\n" for name, genes in sets.items())
    (gmt := folder / "sets.gmt").write_text("".join(lines))
    return [*write_table(folder, [values], groups), "--gene-sets", gmt, "--memory", "600MB"]


STUDIES = (
    ("Counts, 60,000 x 10,000", "default", compendium),
    ("200 groups of 3, 20,000 genes", "`--memory 600MB`", groups_of_three),
    ("35,000 gene sets, 4 groups of 6", "`--memory 600MB`", gene_sets),
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shrink", type=int, default=1)
    shrink, rows = parser.parse_args().shrink, []
    for study, options, write in STUDIES:
        with tempfile.TemporaryDirectory() as scratch:
            cost = measure_command(write(Path(scratch), shrink), Path(scratch))
        memory, disk = f"{cost.memory / MB:,.0f} MB", f"{cost.disk / GB:.1f} GB"
        rows.append([study, options, memory, disk, f"{cost.seconds:.0f} s"])
        print(*rows[-1], sep=" | ", flush=True)
    if shrink == 1:
        header = ["Study", "Options", "Peak memory", "Peak disk", "Time"]
        rewrite_table("scale.md", "tables", header, rows)


if __name__ == "__main__":
    main()
