"""Time every method, reader and summary at a usual size and at ten times that.

python -m benchmarks.growth [--data FOLDER] [--only REGEX]

Rewrites the tables of growth in docs/speed.md. Run it on an idle machine.
"""

import argparse
import re
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
from isal import igzip

import steadynorm as sn
from benchmarks.chips import LAYOUT, noisy_copies
from benchmarks.doc_tables import rewrite_table
from benchmarks.planted import many_groups, plant, random_sets, simulated_patients
from benchmarks.timing import best, stopwatch
from steadynorm.analysis.gene_sets import enrich, rank_sets
from steadynorm.analysis.set_members import match_sets, read_sets
from steadynorm.methods.registry import MODULES, find_method

SIZES = ((20_000, 12), (200_000, 12), (20_000, 120))
CHIPS = (6, 60)
PATIENCE = 0.6  # seconds after which a thing is not timed again
MOST_GROWTH = 15  # sorting and the processor's cache take a linear job somewhat past 10


def seconds(job):
    return best(partial(stopwatch, job), PATIENCE)


@cache
def study(rows, arrays):
    rng, groups = np.random.default_rng(0), np.arange(arrays) % 2
    return plant(rng, simulated_patients(rng, rows, arrays, factors=2), groups)


def normalizing(method, rows, arrays):
    planted = study(rows, arrays)
    controls = planted.steady & (np.arange(rows) % 100 == 0) if "control" in method else None
    values = np.asfortranarray(planted.observed)
    options = {"groups": planted.groups, "controls": controls, "scale": "log2"}
    return lambda: sn.normalize(values, method=method, **options).values


def testing(values, groups, **options):
    return lambda: sn.differential(sn.normalize(values, groups=groups, **options))


def counts(rows, samples):
    planted = study(rows, samples)
    reads = np.random.default_rng(0).poisson(np.exp2(planted.observed))
    return testing(reads, planted.groups, scale="counts")


def proteins(rows, samples):
    planted = study(rows, samples)
    limits = np.random.default_rng(0).normal(5, 1, planted.observed.shape)
    values = np.where(planted.observed < limits, np.nan, planted.observed + 18)
    return testing(values, planted.groups, scale="log2", assay="proteins")


def with_missing(groups):
    return testing(*many_groups(4000, groups, 4, missing=0.3), scale="log2")


def proteins_in_groups(count):
    values, groups = many_groups(3000, count, 4)
    limits = np.random.default_rng(0).normal(np.quantile(values, 0.3), 1, values.shape)
    values = np.where(values < limits, np.nan, values + 18)
    return testing(values, groups, scale="log2", assay="proteins")


def with_sets(count):
    planted = study(*SIZES[0])
    result = sn.normalize(planted.observed, groups=planted.groups, scale="log2")
    sets = random_sets(list(result.data.ids), count)

    def both_tests():
        members = match_sets(read_sets(sets), result.data.ids, {})
        return enrich(result.analysis.changes, members), rank_sets(result.analysis, members)

    return both_tests


DESIGNS = (
    ("Groups of 4, with 30% of 4,000 genes' values missing", with_missing, ((4,), (40,))),
    ("Groups, likewise", with_missing, ((10,), (100,))),
    ("Groups of 4, with 30% of 3,000 proteins' values missing", proteins_in_groups, ((8,), (80,))),
    ("Gene sets, on 20,000 x 12", with_sets, ((3500,), (35_000,))),
)


def as_text(table, separator="\t"):
    return table.write_csv(separator=separator, float_precision=4).encode()


def write_workbook(table, path):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (table.columns, *table.iter_rows()):
        sheet.append(row)
    book.save(path)


def write_gct(table, path):
    body = table.select(
        pl.col("ID_REF").alias("Name"), pl.lit("na").alias("Description"), "^GSM.*$"
    )
    path.write_bytes(f"#1.2\n{table.height}\t{table.width - 1}\n".encode() + as_text(body))


def write_series_matrix(table, path):
    samples = "\t".join(table.columns[1:])
    head = f"!Series_title\tA\n!Sample_geo_accession\t{samples}\n!series_matrix_table_begin\n"
    path.write_bytes(head.encode() + as_text(table) + b"!series_matrix_table_end\n")


WRITERS = {
    "TSV": ("a.tsv", lambda table, path: path.write_bytes(as_text(table))),
    "CSV": ("a.csv", lambda table, path: path.write_bytes(as_text(table, ","))),
    "gzipped TSV": ("a.gz", lambda table, path: path.write_bytes(igzip.compress(as_text(table)))),
    "xlsx": ("a.xlsx", write_workbook),
    "Parquet": ("a.parquet", pl.DataFrame.write_parquet),
    "GCT": ("a.gct", write_gct),
    "series matrix": ("a_series_matrix.txt", write_series_matrix),
}


def reading(scratch, kind, rows, arrays):
    names = [f"GSM{number + 1}" for number in range(arrays)]
    table = pl.DataFrame(study(rows, arrays).observed.round(4), names)
    name, write = WRITERS[kind]
    write(table.select(pl.format("g{}", pl.row_index()).alias("ID_REF"), pl.all()), scratch / name)
    if (shape := sn.read(scratch / name).values.shape) != (rows, arrays):
        raise SystemExit(f"The {kind} file of {rows} x {arrays} was read as {shape}.")
    return partial(sn.read, scratch / name)


@cache
def chip_files(data, scratch):
    return noisy_copies(data, scratch / "cels", max(CHIPS))


def summarizing(data, scratch, summary, count):
    files, layout = chip_files(data, scratch)[:count], data / LAYOUT
    return lambda: sn.normalize(sn.read(files, layout=layout), method="none", summary=summary)


def jobs(data, scratch):
    """Each row's work, what prepares its job at a size, and its sizes, from the usual one."""
    for method in (name for name in MODULES if not find_method(name).needs_counts):
        yield f"`{method}`", partial(normalizing, method), SIZES
    yield "Counts to tests", counts, SIZES
    yield "Proteins to tests", proteins, [(rows // 4, samples) for rows, samples in SIZES]
    for kind in WRITERS:
        # Writing a workbook takes many times as long as reading it.
        sizes = [(rows // 4, arrays) for rows, arrays in SIZES] if kind == "xlsx" else SIZES
        yield f"Reading {kind}", partial(reading, scratch, kind), sizes
    for summary in ("rma", "mas5", "mbei"):
        prepare = partial(summarizing, data, scratch, summary)
        yield f"CELs to `{summary}`", prepare, ((CHIPS[0],), None, (CHIPS[1],))


def result_row(work, prepare, sizes):
    job = prepare(*sizes[0])
    job()  # imports and caches are no part of the growth
    usual = seconds(job)
    cells = [work, " x ".join(f"{side:,}" for side in sizes[0]), f"{usual:.2g} s"]
    for size in sizes[1:]:
        if size is None:
            cells.append("")
            continue
        taken = seconds(prepare(*size))
        flag = ", **steep**" if taken > MOST_GROWTH * usual else ""
        cells.append(f"{taken:.2g} s ({taken / usual:.1f}x{flag})")
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", help="run the rows whose work matches this, and write nothing")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tables = (
            (
                "growth",
                ["10x the rows", "10x the samples"],
                jobs(options.data.resolve(), Path(folder)),
            ),
            ("designs", ["10x as many"], DESIGNS),
        )
        for name, larger, works in tables:
            rows = []
            for work, prepare, sizes in works:
                if re.search(options.only or "", work):
                    rows.append(result_row(work, prepare, sizes))
                    print(f"| {' | '.join(rows[-1])} |", flush=True)
            if not options.only:
                rewrite_table("speed.md", name, ["Work", "Usual size", "Time", *larger], rows)


if __name__ == "__main__":
    main()
