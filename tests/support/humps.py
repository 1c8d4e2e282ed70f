"""Simulated studies in which every gene differs a little."""

import numpy as np

from benchmarks.planted import distort, simulated_patients

TWO = np.repeat([0, 1], 6)


def hump(seed=0, genes=4000, large_up=0.5, groups=TWO):
    """Observed values, and the true fold changes. Small changes go either way alike."""
    rng = np.random.default_rng(seed)
    patients = simulated_patients(rng, genes, len(groups), noise=0.15, factors=2)
    size = rng.exponential(1.5 * patients.std(axis=1))
    up = np.where(size > np.median(size), large_up, 0.5)
    change = size * np.where(rng.random(genes) < up, 1, -1)
    return distort(rng, patients + np.outer(change, groups - 0.5), groups, "bends"), change
