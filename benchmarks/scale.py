"""Peak memory and time of the whole command on thousands of CEL files. Linux only.

python -m benchmarks.scale [DATA_FOLDER]

Rewrites the measured part of docs/scale.md, and exits 1 if a limit on memory is passed.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.chips import LAYOUT, noisy_copies

PAGE = Path(__file__).resolve().parents[1] / "docs/scale.md"
COPIES = 48
COMPENDIUM = 100_000
MB, GB = 10**6, 10**9


@dataclass(frozen=True)
class Case:
    arrays: int
    options: str = ""
    limit: int | None = None  # bytes


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: int  # the command's own peak
    worker_memory: int  # the largest peak among its child processes
    disk: int


SMALL, LARGE = Case(500), Case(2000, limit=2 * GB)
CASES = [Case(500, "--memory 600MB", 700 * MB), SMALL, LARGE, Case(500, "--scheduler local")]


def link_study(copies, folder, arrays):
    """A folder of links to the copies, with a sheet of two groups."""
    folder.mkdir()
    lines = ["sample\tgroup"]
    for number in range(arrays):
        (folder / f"array{number:05}.CEL.gz").hardlink_to(copies[number % len(copies)])
        lines.append(f"array{number:05}\t{'AB'[number % 2]}")
    (folder / "samples.tsv").write_text("\n".join(lines) + "\n")
    return folder


def peak_memory(pid):
    """The kernel's record of the process's largest resident size, which no sampling can miss."""
    found = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def measure(case, copies, layout, folder):
    folder.mkdir()
    study = link_study(copies, folder / "cels", case.arrays)
    given = [study, "--layout", layout, "--samples", study / "samples.tsv", "--group", "group"]
    cost = measure_command(given + case.options.split(), folder)
    shutil.rmtree(folder)
    return cost


def measure_command(arguments, folder):
    """The cost of `steadynorm run`, whose results and scratch files go to `folder`."""
    command = [
        Path(sys.executable).with_name("steadynorm"),
        "run",
        *arguments,
        "-o",
        folder / "out",
    ]
    environment = {**os.environ, "STEADYNORM_SCRATCH": str(folder)}
    peaks, disk, free = {}, 0, shutil.disk_usage(folder).free
    started = time.perf_counter()
    with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, psutil.Error):  # one of them has just ended
                for member in (process, *process.children(recursive=True)):
                    peaks[member.pid] = max(peaks.get(member.pid, 0), peak_memory(member.pid))
            disk = max(disk, free - shutil.disk_usage(folder).free)
            time.sleep(0.1)
    seconds = time.perf_counter() - started
    if process.returncode:
        raise SystemExit(f"The run of {arguments} failed.")
    return Cost(seconds, peaks.pop(process.pid), max(peaks.values(), default=0), disk)


def table_row(case, cost):
    memory = f"{cost.memory / MB:,.0f} MB"
    if "--scheduler" in case.options:
        memory = f"client {memory}, a worker {cost.worker_memory / MB:,.0f} MB"
    cells = [
        f"{case.arrays:,}",
        f"`{case.options}`" if case.options else "default",
        memory,
        f"{cost.disk / GB:.1f} GB",
        f"{cost.seconds:.0f} s",
        f"{1000 * cost.seconds / case.arrays:.0f} ms",
    ]
    return f"| {' | '.join(cells)} |"


def section(costs):
    small, large = costs[SMALL], costs[LARGE]
    further = (large.seconds - small.seconds) / (LARGE.arrays - SMALL.arrays)
    hours = (large.seconds + further * (COMPENDIUM - LARGE.arrays)) / 3600
    lines = [
        f"On {len(os.sched_getaffinity(0))} cores, with "
        f"{psutil.virtual_memory().total / GB:.0f} GB of memory:",
        "",
        "| Chips | Options | Peak memory | Peak disk | Time | Time a chip |",
        "|---|---|---|---|---|---|",
        *(table_row(case, cost) for case, cost in costs.items()),
        "",
        f"Each further chip took {1000 * further:.0f} ms. At that rate {COMPENDIUM:,} chips "
        f"would take about {hours:.1f} hours",
        f"on this machine, and {large.disk * COMPENDIUM / LARGE.arrays / GB:,.0f} GB of disk.",
    ]
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    data, costs = parser.parse_args().data.resolve(), {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        copies = noisy_copies(data, folder / "copies", COPIES)
        measure(Case(6), copies, data / LAYOUT, folder / "run")  # fills the caches
        for case in CASES:
            costs[case] = measure(case, copies, data / LAYOUT, folder / "run")
            print(table_row(case, costs[case]), flush=True)
    before, _, after = re.split(r"<!-- /?measured -->", PAGE.read_text())
    PAGE.write_text(f"{before}<!-- measured -->\n{section(costs)}\n<!-- /measured -->{after}")
    passed = [case for case, cost in costs.items() if case.limit and cost.memory > case.limit]
    raise SystemExit(f"Over the limit on memory: {passed}" if passed else 0)


if __name__ == "__main__":
    main()
