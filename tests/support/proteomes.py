"""Simulated proteomes, in which dim values go missing."""

import numpy as np

import steadynorm as sn
from steadynorm.core.study import TableStudy


def accessions(count):
    return [f"P{number:05d}" for number in range(10_000, 10_000 + count)]


def abundances(rng, runs, proteins=800):
    """Log2 values of a study in which nothing changes."""
    sd = 0.35 * np.sqrt(6 / rng.chisquare(6, (proteins, 1)))
    return rng.normal(23, 2.5, (proteins, 1)) + sd * rng.normal(size=(proteins, runs))


def detected(rng, values, limit=20.5, softness=0.5):
    """`limit` may differ by run. Each protein also has a limit of its own."""
    own = rng.normal(0, 0.7, (len(values), 1))
    return np.where(
        values + own + softness * rng.logistic(size=values.shape) > limit, values, np.nan
    )


def as_study(values, **fields):
    samples = [f"run{number}" for number in range(values.shape[1])]
    return TableStudy(
        ids=accessions(len(values)), samples=samples, values=values, format="test", **fields
    )


def changes(values, groups, *, tests=None, **design):
    """The table of changes, without any normalization."""
    result = sn.normalize(as_study(values), groups=groups, method="none", scale="log2", **design)
    return sn.differential(result.with_tests(**tests or {}))
