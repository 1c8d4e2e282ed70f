"""Every method and summary gives one answer in memory, on disk and on Dask."""

from importlib import import_module

import numpy as np
import polars.selectors as cs
import pytest
from numpy.testing import assert_allclose

import steadynorm as sn
from steadynorm.engine.engine import Engine
from tests.support.designed_studies import repeated, study_from
from tests.support.new_arrays import GENERAL, chip_study, needs, split_study
from tests.support.read_counts import simulate

GENES, PROBES = split_study(genes=400, arrays=8), split_study(genes=120, probes=4, arrays=8)
GAPS = GENES.old.mask(np.random.default_rng(0).random(GENES.old.shape) < 0.02)


def numbers(result):
    tables = {"genes": result.genes, "arrays": result.arrays}
    if result.design.contrasts:
        tables["differential"] = sn.differential(result)
    return {
        "values": np.asarray(result.values),
        **{name: table.select(cs.numeric()).to_numpy() for name, table in tables.items()},
        **{name: matrix.to_numpy() for name, matrix in result.data.tables.items()},
    }


@pytest.fixture
def check_agreement(cluster, monkeypatch):
    def check(matrix, **options):
        def run(**settings):
            with Engine(**settings) as engine:
                flow = import_module("steadynorm.normalization")
                monkeypatch.setattr(flow, "Engine", lambda **_: engine)
                return numbers(sn.normalize(matrix, **options))

        expected = run(threads=1)
        places = [{"threads": 3, "chunk_values": 150}, {"memory": 1, "chunk_values": 1100}]
        for settings in [*places, {"scheduler": cluster.address}]:
            for name, found in run(**settings).items():
                assert_allclose(found, expected[name], 0, 1e-5, err_msg=f"{name}, {settings}")

    return check


@pytest.mark.parametrize("method", GENERAL)
def test_a_table_with_gaps(check_agreement, method):
    check_agreement(GAPS, groups=GENES.groups, method=method, **needs(method, GENES))


@pytest.mark.parametrize("method", ["tmm", "median-ratio"])
def test_counts(check_agreement, method):
    counts, groups = simulate([1, 2, 0.5, 1, 0.2, 1], genes=400)
    check_agreement(counts, groups=groups, method=method)


@pytest.mark.parametrize("method", ["mixture", "inr"])
def test_a_table_of_probes(check_agreement, method):
    shuffle = np.random.default_rng(0).permutation(len(PROBES.old))
    genes = np.array(PROBES.genes)[shuffle]
    check_agreement(PROBES.old.iloc[shuffle], method=method, groups=PROBES.groups, genes=genes)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"groups": GENES.groups, "controls": GENES.steady_rows, "pairs": [0, 1, 2, 3] * 2},
        {"method": "cyclic-loess", "form": "pairs"},
    ],
    ids=["no labels", "controls and pairs", "all pairs of arrays"],
)
def test_other_paths(check_agreement, options):
    check_agreement(GAPS, **options)


@pytest.mark.parametrize(
    ("method", "summary"), [("steady", "rma"), ("mas5-scale", "mas5"), ("quantile", "mbei")]
)
def test_raw_chips(check_agreement, method, summary):
    check_agreement(chip_study(8), groups=GENES.groups, method=method, summary=summary)


def test_subjects_a_noisy_sample_and_one_row_for_each_gene(check_agreement):
    subjects = np.repeat(range(6), 2)
    values = repeated(subjects, genes=400)
    values[:, 3] += np.random.default_rng(0).normal(0, 1, 400)
    study = study_from(values, None, {"symbol": [f"S{row // 2}" for row in range(400)]})
    check_agreement(study, groups=subjects // 3, pairs=subjects, by_gene=True, method="median")
