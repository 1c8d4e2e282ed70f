"""The 2 x 2 study that limma's stored answers are for, and studies with repeated measures."""

from pathlib import Path

import numpy as np
import polars as pl

from steadynorm.core.study import TableStudy

ORACLES = Path(__file__).parents[1] / "oracles" / "designs"
FACTORS = ["genotype", "drug"]
INTERACTION = "(KO.drug - KO.none) - (WT.drug - WT.none)"


def stored(name):
    return pl.read_csv(ORACLES / f"{name}.tsv", separator="\t", null_values="NA")


def study_from(values, ids=None, annotation=None, **sheet):
    return TableStudy(
        ids=ids or [f"g{row}" for row in range(len(values))],
        samples=[f"s{column}" for column in range(values.shape[1])],
        format="table",
        sheet={name: [str(cell) for cell in cells] for name, cells in sheet.items()},
        annotation=annotation or {},
        values=values,
        scale="log2",
    )


def oracle_study(name="full"):
    return study_from(stored(name).to_numpy(), **stored("sheet").to_dict())


def repeated(subjects, seed=0, genes=1500, shared=1.0):
    """Nothing changes. Each gene has its own variances between and within the subjects."""
    rng, subjects = np.random.default_rng(seed), np.asarray(subjects)
    between, within = 0.2 * np.sqrt(4 / rng.chisquare(4, (2, genes, 1)))
    own = shared * between * rng.normal(size=(genes, subjects.max() + 1))[:, subjects]
    return rng.uniform(5, 12, (genes, 1)) + own + within * rng.normal(size=own.shape) / 2
