"""Accuracy on raw Affymetrix chips, beside R's affy; and inputs for timing them.

python -m benchmarks.chips [DATA_FOLDER]

Rewrites the table of docs/affymetrix.md.
"""

import argparse
import re
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

import steadynorm as sn
from benchmarks.doc_tables import rewrite_table

CEL_SETS = ("latin_square_u95a_cel", "nci60_breast_colon_cel")
LAYOUT = "layouts/HG_U95A.tsv.gz"
SIDE = 640


def real_cels(data):
    return [path for name in CEL_SETS for path in sorted((data / name).glob("*.CEL.gz"))]


def noisy_copies(data, folder, count):
    """Write `count` gzipped text CELs, each a real one with its own gain and noise.

    `samples.tsv` beside them puts them into two groups, in turn. Returns their paths.
    """
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"copy{number:05}.CEL.gz" for number in range(count)]
    sources = real_cels(data)[:6]
    for first, source in enumerate(sources[:count]):
        text = igzip.decompress(source.read_bytes())
        start = re.search(rb"NPIXELS\r?\n", text).end()
        end = text.index(b"\r\n\r\n", start) + 2
        cells = pl.read_csv(text[start:end], separator="\t", has_header=False, infer_schema=False)
        means = cells[:, 2].str.strip_chars().cast(float)
        for number in range(first, count, len(sources)):
            random = np.random.default_rng(number)
            noise = np.exp2(random.normal(random.normal(0, 0.2), 0.1, len(means)))
            table = cells.with_columns(means * noise).write_csv(
                separator="\t", include_header=False, line_terminator="\r\n", float_precision=1
            )
            paths[number].write_bytes(igzip.compress(text[:start] + table.encode() + text[end:]))
    names = [path.name.removesuffix(".CEL.gz") for path in paths]
    sheet = pl.DataFrame({"sample": names, "group": ["AB"[n % 2] for n in range(count)]})
    sheet.write_csv(folder / "samples.tsv", separator="\t")
    return paths


def other_chip(data, folder, count):
    """Text CELs shaped as HG-U133A's, 22,283 sets of 11 probes on 712 x 712, and their layout.

    The probes are those of real chips, moved to new cells. Returns the probe table's path.
    """
    side, sets, size = 712, 22_283, 11
    study, random = sn.read(real_cels(data)[:6], layout=data / LAYOUT), np.random.default_rng(0)
    old = study.layout
    firsts = np.resize(old.starts[:-1][np.diff(old.starts) >= size], sets)
    probes = (firsts[:, None] + np.arange(size)).ravel()
    y, x = np.divmod(random.permutation(side * side // 2)[: len(probes)], side)
    origins = random.integers(0, SIDE * SIDE, (side, side))
    origins[2 * y, x], origins[2 * y + 1, x] = old.pm[probes], old.mm[probes]
    folder.mkdir()
    names = np.repeat([f"{200_000 + number}_at" for number in range(sets)], size)
    places = {"probeset": names, "pm_x": x, "pm_y": 2 * y, "mm_x": x, "mm_y": 2 * y + 1}
    pl.DataFrame(places).write_csv(layout := folder.with_suffix(".tsv"), separator="\t")

    head = igzip.decompress(real_cels(data)[0].read_bytes()).decode().replace("\r", "")
    head = head[: head.index("NPIXELS\n") + 8].replace("HG_U95A", "Other")
    head = head.replace(f"={SIDE}\n", f"={side}\n").replace(f"={SIDE**2}\n", f"={side**2}\n")
    empty = "\n[{}]\nNumberCells=0\nCellHeader=X\tY\n"
    tail = empty.format("MASKS") + empty.format("OUTLIERS")
    y, x = np.divmod(np.arange(side * side), side)
    cells = pl.DataFrame({"x": x, "y": y}).select(pl.all().cast(str).str.pad_start(3))
    real = [read()[origins.ravel()] for read in study.readers]
    for number in range(count):
        means = real[number % 6] * np.exp2(random.normal(random.normal(0, 0.2), 0.1, len(x)))
        table = cells.with_columns(mean=means, deviation=means / 7, pixels=pl.lit(" 16"))
        text = (
            head + table.write_csv(separator="\t", include_header=False, float_precision=1) + tail
        )
        packed = igzip.compress(text.replace("\n", "\r\n").encode())
        (folder / f"copy{number:05}.CEL.gz").write_bytes(packed)
    return layout


def run_r(script, *arguments):
    command = ["Rscript", "-e", f"args <- commandArgs(TRUE); {script}", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def save_r_layout(table, path, side=SIDE):
    """Save the probe table for R: after `load(path)`, affy takes `cdfname = "layout"`."""
    run_r(
        f"""probes <- read.delim(args[1])
        cells <- with(probes, cbind(pm = pm_y * {side} + pm_x, mm = mm_y * {side} + mm_x)) + 1
        rows <- split(seq_len(nrow(cells)), probes$probeset)
        layout <- list2env(lapply(rows, function(set) cells[set, , drop = FALSE]))
        save(layout, file = args[2])""",
        table,
        path,
    )
    return path


def from_r(expression, r_layout, files):
    """The matrix that an R expression of `files` and `layout` gives, as a frame with ids."""
    answer = r_layout.with_name("answer.tsv")
    run_r(
        f"""suppressMessages(library(affy)); load(args[1]); files <- args[-(1:2)]
        x <- suppressWarnings({expression})
        write.table(data.frame(id = rownames(x), x), args[2], sep = "\\t", row.names = FALSE)""",
        r_layout,
        answer,
        *files,
    )
    return pl.read_csv(answer, separator="\t")


def gaps_from(result, theirs):
    rows = {name: row for row, name in enumerate(result.genes["id"])}
    ours = result.values[[rows[name] for name in theirs["id"]]]
    return np.abs(ours - theirs.drop("id").to_numpy())


def open_set(data, name):
    return sn.read(data / name, samples=data / name / "samples.tsv", layout=data / LAYOUT)


def raised(study, arrays, seed=0):
    """The study with 40% of its genes' signal raised by 0.5 to 2 log2 in `arrays`, and which."""
    layout, random = study.layout, np.random.default_rng(seed)
    changed = random.random(len(layout.ids)) < 0.4
    gains = np.exp2(random.uniform(0.5, 2, len(changed)) * changed).repeat(np.diff(layout.starts))

    def read_raised(read):
        cells = read()
        pm = cells[layout.pm]
        optical = np.quantile(pm, 0.02)  # the scanner's floor is no part of the signal
        cells[layout.pm] = pm + np.maximum(pm - optical, 0) * (gains - 1)
        return cells

    readers = [
        partial(read_raised, read) if index in arrays else read
        for index, read in enumerate(study.readers)
    ]
    return replace(study, readers=readers), changed


def spike_ranks(data, r_layout):
    name = CEL_SETS[0]
    study = open_set(data, name)
    truth = pl.read_csv(data / name / "truth.tsv", separator="\t", columns=["id", "spiked"])
    result = sn.normalize(study, groups="group")
    found = {
        "the default": sn.differential(result),
        "the default without the variance trend": sn.differential(result, trend=False),
    }
    groups = ", ".join(f"'{group}'" for group in study.sheet["group"])
    for label, trend in (("RMA and limma", "FALSE"), ("RMA and limma with its trend", "TRUE")):
        found[label] = from_r(
            f"""cbind(p_value = limma::eBayes(limma::lmFit(
                just.rma(filenames = files, cdfname = "layout", verbose = FALSE),
                model.matrix(~ c({groups}))), trend = {trend})$p.value[, 2])""",
            r_layout,
            [data / name / file for file in study.sheet["file"]],
        )
    for label, tests in found.items():
        spiked = tests.sort("p_value")["id"].is_in(truth.filter(spiked=1)["id"].implode())
        ranks = np.flatnonzero(spiked.to_numpy()) + 1
        yield (
            f"The Latin square's 16 spikes by p-value: {label}",
            f"{np.sum(ranks <= 16)} in the top 16; ranks add up to {ranks.sum()}",
        )


def agreement_with_r(data, r_layout):
    rma, largest = 'exprs(just.rma(filenames = files, cdfname = "layout", verbose = FALSE))', 0
    for name in CEL_SETS:
        study = open_set(data, name)
        files = [data / name / file for file in study.sheet["file"]]
        gaps = gaps_from(sn.normalize(study, method="quantile"), from_r(rma, r_layout, files))
        largest = max(largest, gaps.max())
    yield "Classic RMA against `affy::just.rma`, both sets", f"largest gap {largest:.0e} log2"

    files = real_cels(data)
    mas5 = 'log2(exprs(mas5(ReadAffy(filenames = files, cdfname = "layout"))))'
    study = sn.read(files[:2], layout=data / LAYOUT)
    result = sn.normalize(study, method="mas5-scale", summary="mas5")
    gaps = gaps_from(result, from_r(mas5, r_layout, files[:2]))
    yield "Classic MAS 5.0 against `affy::mas5`, two chips", f"largest gap {gaps.max():.0e} log2"

    mbei = """{cells <- exprs(ReadAffy(filenames = files, cdfname = "layout"))
        ids <- ls(layout)[c(TRUE, rep(FALSE, 9))]
        log2(t(sapply(ids, function(id) fit.li.wong(t(cells[layout[[id]][, 1], ]))$theta)))}"""
    for count in (6, 12):
        study = sn.read(files[:count], layout=data / LAYOUT)
        result = sn.normalize(study, method="none", summary="mbei")
        gaps = gaps_from(result, from_r(mbei, r_layout, files[:count]))
        yield (
            f"MBEI against `affy::fit.li.wong`, {count} chips, every tenth set",
            f"{np.mean(gaps < np.log2(1.01)):.2%} of values within 1%, "
            f"{np.mean(gaps < 1e-6):.2%} within 1e-6 log2",
        )


def agreement_with_vendor(data):
    folder = data / "affy_formats/hu6800"
    study = sn.read(folder / "T1_r1.CEL")
    vendor = pl.read_csv(folder / "affymetrix_mas5_reference.tsv", separator="\t").sort("id")
    agreed = []
    for cutoff in (0.06, 0.065):
        result = sn.normalize(study, method="mas5-scale", summary="mas5", marginal_below=cutoff)
        codes = result.data.tables["detection_calls"].column(0).astype(int)
        agreed.append(np.mean(np.array(list("AMP"))[codes] == vendor["detection"].to_numpy()))
    ratios = np.exp2(result.values[:, 0]) / vendor["signal"].to_numpy()
    p_gaps = result.data.tables["detection_p_values"].column(0) - vendor["p_value"].to_numpy()
    yield (
        "MAS 5.0 against the vendor, Hu6800",
        f"{np.mean(np.abs(ratios - 1) < 0.01):.2%} of signals within 1%; "
        f"p-values within {np.abs(p_gaps).max():.0e}",
    )
    yield (
        "Calls against the vendor, Hu6800",
        f"{agreed[0]:.2%} equal; {agreed[1]:.2%} with the vendor's `marginal_below=0.065`",
    )


def lopsided_shift(data):
    """How far raising some genes moves the others' fold changes."""
    for label, method in (("the default", "steady"), ("classic RMA", "quantile")):
        moves = []
        for name in CEL_SETS:
            study = open_set(data, name)
            second = np.array(study.sheet["group"]) != study.sheet["group"][0]
            plain = _fold_changes(study, method, second)
            for seed in range(3):
                altered, changed = raised(study, np.flatnonzero(second), seed)
                moves.append((_fold_changes(altered, method, second) - plain)[~changed].mean())
        yield (
            f"40% of genes raised by 0.5 to 2 log2 in one group, both sets, three seeds: {label}",
            f"the others move by {min(moves):.3f} to {max(moves):.3f} log2",
        )


def _fold_changes(study, method, second):
    values = sn.normalize(study, groups="group", method=method).values
    return values[:, second].mean(axis=1) - values[:, ~second].mean(axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        r_layout = save_r_layout(data / LAYOUT, Path(scratch, "layout.rda"))
        rows = [
            *agreement_with_r(data, r_layout),
            *agreement_with_vendor(data),
            *lopsided_shift(data),
            *spike_ranks(data, r_layout),
        ]
    rewrite_table("affymetrix.md", "accuracy", ("Check", "Result"), rows)


if __name__ == "__main__":
    main()
