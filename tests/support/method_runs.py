"""Run a method without the pipeline around it."""

from pathlib import Path

import numpy as np

from steadynorm.core.design import Design, Term
from steadynorm.core.fit import Task
from steadynorm.engine.engine import Engine
from steadynorm.methods.registry import find_method


def make_task(values, groups=None, *, samples=None, reference=0, engine=None, **fields):
    samples = samples or [f"s{index}" for index in range(values.shape[1])]
    ones, mean = np.ones((len(samples), 1)), Term("mean", "mean", [0])
    design = Design(samples=samples, matrix=ones, columns=["mean"], terms=[mean])
    if groups is not None:
        levels, codes = np.unique(np.asarray(groups).astype(str), return_inverse=True)
        design = Design(
            samples=samples,
            matrix=np.eye(len(levels))[codes],
            columns=levels.tolist(),
            levels=levels.tolist(),
            terms=[Term("group", "group", range(len(levels)), levels[codes].tolist())],
            groups=codes,
            reference=reference,
        )
    return Task(matrix=(engine or Engine(threads=1)).wrap(values), design=design, **fields)


def run_method(name, values, groups=None, *, options=None, **fields):
    return find_method(name).fit(make_task(values, groups, **fields), **(options or {}))


def normalized(name, values, groups=None, **settings):
    return run_method(name, values, groups, **settings).normalized.to_numpy()


def bent_study(genes=1500, arrays=6, *, changed=0.0, gaps=0.0, noise=0.1, seed=0):
    """Observed values, the same without array effects, the groups, and which genes went up."""
    rng = np.random.default_rng(seed)
    groups, up = np.arange(arrays) >= arrays // 2, rng.random(genes) < changed
    truth = 4 + rng.gamma(4, 1, (genes, 1)) + rng.normal(0, noise, (genes, arrays))
    truth += np.outer(up * rng.normal(1.5, 0.4, genes), groups)
    offset, tilt, bow = rng.normal(0, [[0.4], [0.05], [0.15]], (3, arrays))
    observed = truth + offset + tilt * (truth - 8) + bow * np.tanh((truth - 8) / 3) ** 2
    observed[rng.random(observed.shape) < gaps] = np.nan
    return observed, truth, groups.astype(int), up


def r_answer(name):
    return np.loadtxt(Path(__file__).parents[1] / "oracles" / "methods" / f"{name}.tsv")


def rms(values):
    return float(np.sqrt(np.nanmean(np.square(values))))
