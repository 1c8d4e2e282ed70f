"""Timing calls and whole commands by the wall clock."""

import os
import subprocess
import sys
import time
from pathlib import Path

COMMAND = Path(sys.executable).with_name("steadynorm")
PATIENCE = 6.0  # seconds after which a thing is not timed again
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}


def best(timed, patience=PATIENCE):
    """The best of up to five timings."""
    times = [timed()]
    while len(times) < 5 and sum(times) < patience:
        times.append(timed())
    return min(times)


def stopwatch(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def process(*command, **environment):
    words, variables = list(map(str, command)), {**ENVIRONMENT, **environment}
    return stopwatch(subprocess.run, words, check=True, capture_output=True, env=variables)


def r_process(script, *arguments):
    return process("Rscript", "-e", f"args <- commandArgs(TRUE); {script}", *arguments)
