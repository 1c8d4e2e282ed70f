"""Small simulated studies for the tests of the report."""

from dataclasses import replace

import numpy as np

import steadynorm as sn
from steadynorm import simulate
from steadynorm.core.study import ChipStudy, Layout
from steadynorm.report.page import render_report
from steadynorm.report.quality import check_quality


def table_study(per_group=6, *, genes=800, changed=0.3, seed=0, **fields):
    """Arrays normal1... and tumour1..., with nine in ten changes upward."""
    study = simulate(
        genes=genes,
        probes=1,
        controls=per_group,
        cases=per_group,
        changed=changed,
        noise_sd=0.25,
        noise_spread=0.3,
        array_sd=0.5,
        array_effects="randomized",
        seed=seed,
    ).study
    return replace(study, **fields)


def chip_study(*, saturated=None, dead=None):
    """Six 80 x 60 chips. One may be saturated, and one may have lost most of its signal."""
    rng = np.random.default_rng(0)
    sets, probes, columns, rows = 200, 12, 80, 60
    signal = 2 ** (np.repeat(rng.normal(8, 2, sets), probes) + rng.normal(0, 0.5, sets * probes))
    chips = []
    for index in range(6):
        pm = signal * 2 ** rng.normal(0, 0.1, len(signal))
        if index == dead:
            pm[len(pm) // 3 :] = 0
        cells = np.concatenate([pm, pm / 4]) + rng.normal(100, 10, 2 * len(pm))
        chips.append(np.minimum(cells * (12 if index == saturated else 1), 46_000))
    pm_cells = np.arange(sets * probes)
    ids = [f"set{number}" for number in range(sets)]
    layout = Layout(
        name="Toy",
        ids=ids,
        starts=np.arange(sets + 1) * probes,
        pm=pm_cells,
        mm=pm_cells + len(pm_cells),
        columns=columns,
        rows=rows,
    )
    return ChipStudy(
        ids=ids,
        samples=[f"chip{number}" for number in range(6)],
        format="CEL",
        sheet={"group": ["control"] * 3 + ["treated"] * 3},
        chip="Toy",
        layout=layout,
        readers=[chip.copy for chip in chips],
    )


def page_of(result, **options):
    differential = sn.differential(result) if result.design.contrasts else None
    return render_report(result, differential, check_quality(result), **options)
