"""What `import steadynorm` offers, and what it costs."""

import ast
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import steadynorm as sn
from steadynorm.pipeline.simulation import write_simulation


def test_type_checkers_see_the_names_that_programs_get():
    tree = ast.parse(Path(sn.__file__).read_text("utf-8"))
    (guarded,) = (node for node in tree.body if isinstance(node, ast.If))
    typed = {name.name: line.module for line in guarded.body for name in line.names}
    assert typed == {name: getattr(sn, name).__module__ for name in dir(sn) if name[0] != "_"}
    assert set(sn.__all__) == set(typed) - {"SteadyNormalizer"}
    with pytest.raises(AttributeError, match="normalise"):
        _ = sn.normalise


def test_normalizing_an_array_loads_no_frames_and_no_plots():
    program = (
        "import sys, numpy as np, steadynorm as sn\n"
        "values = np.random.default_rng(0).normal(8, 1, (300, 4))\n"
        "sn.normalize(values, groups=list('aabb')).values\n"
        "print(*sys.modules)"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert not {"polars", "matplotlib", "pandas"} & set(ended.stdout.split())


def test_a_runs_result_remembers_its_tests(tmp_path):
    files = write_simulation(sn.simulate(genes=200, probes=1, controls=6, cases=6), tmp_path)
    choices = {"groups": list("aaaabbbbcccc"), "method": "median", "report": False}
    run = sn.run(files["expression"], tmp_path / "out", test="welch", **choices)
    written = pl.read_csv(run.folder / "genes.tsv", separator="\t")
    np.testing.assert_allclose(run.result.genes["f"], written["f"], rtol=1e-4)
    assert sn.differential(run.result).equals(run.differential)
    assert not sn.differential(run.result, test="moderated").equals(run.differential)
