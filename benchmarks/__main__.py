"""Measure every time and peak of memory in the docs, in one run of about 20 minutes.

uv run --group bench --with pydeseq2 python -m benchmarks

Run it from the project's root, on an idle machine with 20 GB of free disk.
"""

import subprocess
import sys

TIMED = (
    "speed",
    "readers",
    "counts_speed",
    "proteins ../shared/data time",
    "designs --only speed",
    "report_cost",
    "growth",
    "large_tables",
    "scale",
)

for script in TIMED:
    subprocess.run([sys.executable, "-m", *f"benchmarks.{script}".split()], check=True)
