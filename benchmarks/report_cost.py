"""What the report adds to a run, its size, and how long it takes to open. Needs chromium.

python -m benchmarks.report_cost
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

import steadynorm as sn
from benchmarks.doc_tables import rewrite_table

STUDIES = ((22_000, 60, 2), (22_000, 60, 10), (22_000, 500, 2))  # genes, samples, groups
REPEATS = 3


def write_study(folder: Path, genes: int, samples: int, groups: int) -> list[str]:
    half = samples // 2
    study = sn.simulate(genes=genes, probes=1, controls=half, cases=half, array_sd=0.3).study
    symbols = [f"SYM{number}" for number in np.random.default_rng(0).permutation(genes)]
    values = dict(zip(study.samples, study.values.T, strict=True))
    table = pl.DataFrame({"id": list(study.ids), "symbol": symbols, **values})
    table.write_csv(folder / "data.csv", float_precision=4)
    labels = [f"group{at * groups // samples}" for at in range(samples)]
    pl.DataFrame({"sample": study.samples, "group": labels}).write_csv(folder / "sheet.csv")
    return ["data.csv", "--samples", "sheet.csv", "--group", "group", "--scale", "log2"]


def seconds_to_run(folder: Path, arguments: list[str]) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "steadynorm", "run", *arguments, "-o", "out", "--force"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def seconds_to_open(file: Path) -> float:
    """Until the look-up answers and the first screen is painted."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(file.as_uri())
        page.wait_for_selector("body.ready")
        painted = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
        return float(page.evaluate(f"{painted}.then(() => performance.now())")) / 1000


def main() -> None:
    rows = []
    for genes, samples, groups in STUDIES:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            arguments, page = (
                write_study(folder, genes, samples, groups),
                folder / "out/report.html",
            )
            without, whole = (
                min(seconds_to_run(folder, arguments + flag) for _ in range(REPEATS))
                for flag in (["--no-report"], [])
            )
            opening = min(seconds_to_open(page) for _ in range(REPEATS))
            size = page.stat().st_size / 1e6
        rows.append(
            [
                f"{genes:,} x {samples}",
                str(groups),
                f"{whole - without:.1f} s",
                f"{size:.1f} MB",
                f"{opening:.1f} s",
            ]
        )
    rewrite_table(
        "report.md",
        "cost",
        ["Genes x samples", "Groups", "Adds to a run", "Size", "Opens in"],
        rows,
    )


if __name__ == "__main__":
    main()
