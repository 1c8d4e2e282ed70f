"""A study to freeze, and more arrays from the same experiment."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from steadynorm import simulate
from steadynorm.core.study import ChipStudy
from steadynorm.methods.registry import MODULES, find_method
from tests.support.chip_files import make_images, make_layout

GENERAL = [name for name in MODULES if not find_method(name).needs_counts]
FREEZABLE = [name for name in GENERAL if find_method(name).place]


def split_study(genes=600, probes=1, arrays=12, new=4, seed=0):
    """Frames `old` and `new` of log2 values, with 30% of genes changed and curved array effects."""
    half = (arrays + new) // 2
    simulation = simulate(
        genes=genes,
        probes=probes,
        controls=half,
        cases=half,
        gene_sd=1.5,
        noise_sd=0.2,
        array_mean=9,
        array_sd=0.4,
        array_effects="randomized",
        curvature=0.15,
        seed=seed,
    )
    study = simulation.study
    frame = pd.DataFrame(simulation.values, list(study.ids), list(study.samples))
    is_new = np.arange(2 * half) % half < new // 2
    return SimpleNamespace(
        old=frame.loc[:, ~is_new],
        new=frame.loc[:, is_new],
        groups=np.array(simulation.groups)[~is_new],
        genes=study.genes,
        steady_rows=np.repeat(simulation.direction == 0, probes),
    )


def chip_study(arrays, new=False):
    """Up to 12 raw chips, or as many `new` ones. The second half has a third of its genes up."""
    layout = make_layout(columns=48, rows=40, sizes=(4, 7, 5) * 50)
    changes = 1.5 * np.outer(np.arange(24) % 2, np.arange(150) % 3 == 0)
    images = make_images(layout, 24, changes=changes)[12 * new :][:arrays]
    return ChipStudy(
        ids=layout.ids,
        samples=[f"chip{index}" for index in range(arrays)],
        format="CEL",
        chip="Toy",
        layout=layout,
        readers=[image.flatten for image in (*images[::2], *images[1::2])],
    )


def needs(method, study):
    """The options without which `method` cannot run."""
    return {"controls": study.steady_rows} if method == "control-median" else {}
