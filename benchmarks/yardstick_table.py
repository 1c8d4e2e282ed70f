"""Rewrite the table of every method's yardstick error in docs/methods.md.

python -m benchmarks.yardstick_table [YARDSTICK_FOLDER]
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

import numpy as np

import steadynorm as sn
from benchmarks.doc_tables import rewrite_table
from steadynorm.methods.registry import MODULES, find_method

METHODS = [name for name in MODULES if not find_method(name).needs_counts]

ROOT = Path(__file__).resolve().parents[1]
CONTROL_GENES = 100


def error(yardstick, experiment, method):
    controls = None
    if method == "control-median":
        steady = experiment.change == 0
        controls = steady & (np.cumsum(steady) <= CONTROL_GENES)
    result = sn.normalize(
        experiment.observed, groups=experiment.group, method=method, scale="log2", controls=controls
    )
    return yardstick.score(experiment, result.values)["error"]


def table_row(yardstick, experiments):
    errors = {}
    for method in METHODS:
        try:
            errors[method] = round(np.mean([error(yardstick, e, method) for e in experiments]), 3)
        except sn.FitError as refusal:
            print(f"{method}: {refusal}", file=sys.stderr)
    least = min(errors.values())
    cells = {m: f"**{e:.3f}**" if e == least else f"{e:.3f}" for m, e in errors.items()}
    return [cells.get(method, "refused") for method in METHODS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT.parent / "shared/yardstick")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    sys.path.insert(0, str(options.folder))
    yardstick = import_module("scenarios")
    background = yardstick.leukemia_background()

    rows = []
    for name, scenario in yardstick.SCENARIOS.items():
        experiments = [yardstick.build(scenario, background, seed) for seed in range(options.seeds)]
        rows.append([f"`{name}`", *table_row(yardstick, experiments)])
        print(*rows[-1], flush=True)
    header = ["Scenario", *(f"`{method}`" for method in METHODS)]
    rewrite_table("methods.md", "yardstick", header, rows)


if __name__ == "__main__":
    main()
