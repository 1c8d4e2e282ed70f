"""Studies with planted changes and array effects, on simulated or on real patients."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Planted:
    observed: np.ndarray  # genes x arrays, log2
    truth: np.ndarray  # the same without array effects
    groups: np.ndarray
    changes: np.ndarray  # genes x groups

    @property
    def steady(self):
        return ~self.changes.any(axis=1)

    def error(self, normalized, genes=None):
        """The RMS error in fold changes against the first group; of steady genes by default."""
        missed = (normalized - self.truth)[self.steady if genes is None else genes]
        means = np.array(
            [np.nanmean(missed[:, self.groups == g], axis=1) for g in set(self.groups)]
        )
        return float(np.sqrt(np.mean((means[1:] - means[0]) ** 2)))

    def value_error(self, normalized):
        """The RMS error of the steady genes' single values."""
        return float(np.sqrt(np.nanvar((normalized - self.truth)[self.steady], axis=1).mean()))

    def offsets(self):
        return (self.observed - self.truth)[self.steady].mean(axis=0)


def simulated_patients(rng, genes, arrays, *, noise=0.3, factors=0):
    """Skewed levels, a variance per gene, and optionally factors shared among genes."""
    levels = 3 + rng.gamma(4, 1.0, (genes, 1))
    deviations = noise * np.sqrt(6 / rng.chisquare(8, (genes, 1)))
    shared = rng.normal(0, 0.5, (genes, factors)) @ rng.normal(size=(factors, arrays))
    return levels + deviations * (rng.normal(size=(genes, arrays)) + shared)


def changes_of(rng, genes, share, *, up=0.9, sizes="normal"):
    size = {
        "normal": lambda: np.maximum(np.abs(rng.normal(1, 0.5, genes)), 0.25),
        "exponential": lambda: 0.2 + rng.exponential(0.7, genes),
        "lognormal": lambda: rng.lognormal(-0.2, 0.7, genes),
        "fixed": lambda: np.full(genes, 1.5),
    }[sizes]()
    return size * np.where(rng.random(genes) < up, 1, -1) * (rng.random(genes) < share)


def distort(rng, truth, groups, shape):
    """Give each array its own effect, part of which it shares with its group."""

    def per_array(own, shared):
        drawn = rng.normal(0, own, len(groups)) + rng.normal(0, shared, groups.max() + 1)[groups]
        return drawn - drawn.mean()

    level = (truth - np.median(truth)) / truth.std()
    shifted = truth + per_array(0.3, 0.4)
    if shape == "offsets":
        return shifted
    if shape == "bends":
        return shifted + per_array(0.1, 0.1) * level + per_array(0.1, 0.25) * np.exp(-(level**2))
    # A scanner: gain, then added background, then soft saturation, on the linear scale.
    background = 2 ** (np.quantile(truth, 0.02) - 2 + per_array(0.4, 0.5))
    full = 2 ** (np.quantile(truth, 0.999) + 2 + per_array(0.3, 0.4))
    lit = 2**shifted + background
    return np.log2(lit / (1 + lit / full))


def plant(rng, patients, groups, *, share=0.3, shape="bends", purity=None, **kind):
    """Each group but the first changes in a `share` of the genes, drawn anew for it."""
    groups, genes = np.asarray(groups), len(patients)
    drawn = [changes_of(rng, genes, share, **kind) for _ in range(groups.max())]
    changes = np.column_stack([np.zeros(genes), *drawn])
    truth = patients + changes[:, groups] * (1 if purity is None else purity)
    return Planted(distort(rng, truth, groups, shape), truth, groups, changes)


def many_groups(genes, count, size, missing=0.0):
    """The values and the groups of `count` groups of `size`, with a share missing at random."""
    rng, groups = np.random.default_rng(0), np.arange(count).repeat(size)
    values = plant(rng, simulated_patients(rng, genes, len(groups)), groups).observed
    return np.where(rng.random(values.shape) < missing, np.nan, values), groups


def random_sets(ids, count):
    """Gene sets of 5 to 2,000 genes, 130 on average."""
    rng, ids = np.random.default_rng(0), np.array(ids, dtype=object)
    sizes = rng.lognormal(4.1, 1.2, count).clip(5, 2000).astype(int)
    return {f"set{at}": rng.choice(ids, size).tolist() for at, size in enumerate(sizes)}
