"""The whole job on a built-in study, scored against its truth."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from steadynorm.evaluate.simulate import Simulation, demo_study
from steadynorm.io.reading import AnyPath
from steadynorm.normalization import normalize
from steadynorm.pipeline.job import start_job
from steadynorm.pipeline.run import Run, write_results
from steadynorm.pipeline.simulation import write_simulation
from steadynorm.result import Result


@dataclass(frozen=True)
class Score:
    method: str
    bias: float  # the mean log2 fold change of the genes that did not change
    called: int  # at 5% FDR
    false: int  # of those, unchanged or called in the wrong direction
    found: float  # the share of the changed genes that are called in the right direction


def demo(
    output: AnyPath, *, force: bool = False, command: str | None = None
) -> tuple[Run, list[Score]]:
    """Write the results, and the study itself under input/. The usual method is scored too."""
    simulation = demo_study()
    with start_job(output, force, command) as job:
        (job.folder / "input").mkdir()
        write_simulation(simulation, job.folder / "input")
        job.record["options"] = {"groups": "group"}
        run = write_results(job, normalize(simulation.study, groups="group"))
    usual = normalize(simulation.study, groups="group", method=run.result.assay.usual_method)
    scores = [_score(result, simulation) for result in (run.result, usual)]
    return replace(run, folder=Path(output), files=job.files), scores


def _score(result: Result, truth: Simulation) -> Score:
    (changes,) = result.analysis.changes
    folds, called = changes.log2_fold_change, changes.calls
    right = called == truth.direction
    return Score(
        method=result.method_name,
        bias=float(folds[truth.direction == 0].mean()),
        called=int(np.count_nonzero(called)),
        false=int(np.count_nonzero(called[~right])),
        found=float(right[truth.direction != 0].mean()),
    )
