import inspect
import json
import re
import shlex

import numpy as np
import polars as pl
import pytest

import steadynorm as sn
from steadynorm.cli.commands import simulate
from steadynorm.pipeline.simulation import write_simulation
from tests.support.command import invoke
from tests.support.compared_studies import small_study


def read(path):
    return pl.read_csv(path, separator="\t")


def test_simulate_offers_every_setting_with_the_librarys_default():
    offered = inspect.signature(simulate).parameters
    for name, setting in inspect.signature(sn.simulate).parameters.items():
        assert offered[name].default == setting.default


@pytest.mark.parametrize("probes", [1, 3])
def test_the_command_that_simulate_suggests_recovers_the_truth(tmp_path, monkeypatch, probes):
    monkeypatch.chdir(tmp_path)
    sizes = "--genes", "600", "--probes", str(probes), "--controls", "5", "--cases", "5"
    printed = invoke("simulate", "-o", "my study", *sizes, "--down-mean", "-1.5", "--seed", "3")
    invoke(*shlex.split(printed.splitlines()[-1])[2:], "--no-report")
    found = read("results/differential.tsv").join(read("my study/truth.tsv"), on="id")
    assert len(found) == 600
    assert (found["log2_fold_change"] - found["log2_change"]).abs().mean() < 0.3
    made = sn.simulate(genes=600, probes=probes, controls=5, cases=5, down_mean=-1.5, seed=3)
    np.testing.assert_allclose(read("my study/expression.tsv")[:, 1:], made.values, atol=1e-5)


def test_a_refused_simulation_leaves_nothing(tmp_path):
    assert "changed is 3" in invoke("simulate", "-o", tmp_path / "out", "--changed", "3", status=2)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def arguments(tmp_path):
    """A study whose ids would run in a spreadsheet, and whose group would run in a browser."""
    paths = write_simulation(small_study(), tmp_path)
    for path, old, new in [
        (paths["expression"], "gene", "=<i>"),
        (paths["samples"], "\ttumour\t", "\t<b>$x^$\t"),
    ]:
        path.write_text(path.read_text().replace(old, new))
    return "compare", paths["expression"], "--samples", paths["samples"], "--group", "group"


def test_compare_writes_its_tables_and_a_page_in_which_text_stays_text(tmp_path, arguments):
    out = tmp_path / "out"
    printed = invoke(*arguments, "--methods", "median,control-median", "-o", out)
    assert "quantile normalization: not safe" in printed
    assert read(out / "verdict.tsv")["verdict"].to_list() == ["not safe"]
    assert len(read(out / "pairwise.tsv")) == 3 * 4 * 3
    assert len(read(out / "overlap.tsv")) == 4 * 3
    assert read(out / "dependent_genes.tsv")["id"].str.starts_with("'=<i>").all()
    assert "needs control genes" in read(out / "methods.tsv")["problem"][-1]
    assert json.loads((out / "run.json").read_text())["verdict"] == "not safe"

    page = (out / "report.html").read_text("utf-8")
    assert page.count("<figure") == 8
    assert "control-median could not be run" in page
    assert "=&lt;i&gt;" in page
    assert "=<i>" not in page
    assert "<b>$x" not in page


def test_compare_replaces_a_result_only_with_force(tmp_path, arguments):
    again = *arguments, "--methods", "steady", "--no-report", "-o", tmp_path / "out"
    invoke(*again)
    assert "--force" in invoke(*again, status=2)
    invoke(*again, "--force")
    assert not (tmp_path / "out/report.html").exists()


def test_an_unknown_method_leaves_nothing(tmp_path, arguments):
    assert "'rma'" in invoke(*arguments, "--methods", "rma", "-o", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_compare_takes_the_options_by_which_run_reads_and_tests():
    run, compare = (set(re.findall(r"--[a-z-]+", invoke(c, "--help"))) for c in ("run", "compare"))
    of_one_method = {"--method", "--baseline", "--option", "--scheduler"}
    assert run - compare == of_one_method | {"--gene-sets", "--format", "--no-report-values"}
