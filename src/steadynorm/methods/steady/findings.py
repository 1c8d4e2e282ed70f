"""What the fit found: evidence for plots, parameters, notes, and the stop on an ambiguity."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from steadynorm.core.errors import AmbiguityError
from steadynorm.core.fit import Task
from steadynorm.core.types import Floats
from steadynorm.methods.steady.classify import Peak
from steadynorm.methods.steady.evidence import Anchoring, SteadyEvidence
from steadynorm.methods.steady.rival import find_rival
from steadynorm.methods.steady.sample import Sample
from steadynorm.methods.steady.solution import Solution
from steadynorm.stats.peak_mixture import by_side, densities

AMBIGUOUS_SHARE = 0.75


def refuse_to_guess(task: Task, solution: Solution) -> None:
    if task.controls is not None or task.expect is not None:
        return
    for direction, anchor in zip(solution.frame.directions, solution.anchors, strict=True):
        rival = anchor.rival
        if direction.tested and rival and rival.share >= AMBIGUOUS_SHARE:
            share = anchor.fit.shares[0]
            raise AmbiguityError(
                f"In {direction.name}, two sets of genes ({share:.0%} and "
                f"{share * rival.share:.0%} of all) lie {abs(rival.shift):.2f} log2 apart and are "
                "equally steady. The data cannot say which set changed, and a guess could reverse "
                "every conclusion.",
                "Name genes that do not change with --controls, or say which way the changes go "
                "with --expect up or --expect down (controls= and expect= in Python).",
            )


def gather_evidence(
    sample: Sample, solution: Solution, peaks: Sequence[Peak], shifts: Floats
) -> SteadyEvidence:
    basis, anchorings = solution.curves.basis, []
    for index, (anchor, peak) in enumerate(zip(solution.anchors, peaks, strict=True)):
        genes, splines = peak.fit.classes.genes, basis(anchor.level)
        residuals = peak.fit.classes.distance[0]
        curve = splines @ (anchor.curve - anchor.all_genes) + peak.shift
        low, high = np.quantile(residuals, [0.001, 0.999])
        grid = np.linspace(low, high, 200)
        counts = sample.stands_for[anchor.rows]
        _, up, down = by_side(peak.fit.classes.posterior @ counts / counts.sum())
        anchorings.append(
            Anchoring(
                name=solution.frame.directions[index].name,
                rows=sample.rows[anchor.rows],
                level=anchor.level,
                difference=residuals + curve,
                curve=curve,
                steady=peak.fit.classes.posterior[0],
                grid=grid,
                densities=densities(peak.fit.shape, genes.thinned(100), grid),
                peaked=anchor.peaked >= 0.5,
                up=float(up),
                down=float(down),
                rival=find_rival(peak.fit) if peak.shift else anchor.rival,
            )
        )
    inside = (basis.grid >= solution.trends.level.min()) & (
        basis.grid <= solution.trends.level.max()
    )
    effects = basis.table[inside] @ solution.curves.coefficients + shifts
    return SteadyEvidence(anchorings=anchorings, grid=basis.grid[inside], curves=effects)


def list_parameters(
    solution: Solution, peaks: Sequence[Peak], evidence: SteadyEvidence
) -> dict[str, Any]:
    found = zip(solution.frame.directions, peaks, evidence.anchorings, strict=True)
    return {
        "genes_fitted": len(solution.steady),
        "directions": [
            {
                "name": direction.name,
                "share_up": anchoring.up,
                "share_down": anchoring.down,
                "component_shares": peak.fit.shares[1:].tolist(),
                "component_means": peak.fit.shape.centres[:, 0].tolist(),
                "component_sds": peak.fit.shape.spreads[:, 0].tolist(),
                "noise_inflation": peak.fit.shape.inflation,
                "steady_sd": peak.fit.shape.drift**0.5,
                "shift_from_all_genes": float(anchoring.curve.mean()),
                "shift_from_controls": peak.shift,
                "rival": vars(anchoring.rival) if anchoring.rival else None,
                "pattern": direction.pattern.tolist() if direction.hidden else None,
            }
            for direction, peak, anchoring in found
        ],
    }


def write_notes(
    task: Task, sample: Sample, solution: Solution, peaks: Sequence[Peak], evidence: SteadyEvidence
) -> list[str]:
    notes = []
    if task.expect and not any(direction.tested for direction in solution.frame.directions):
        notes.append("The expected direction was not used, since no groups are compared.")
    for name, limits in (("floor", sample.limits.floors), ("ceiling", sample.limits.ceilings)):
        if count := np.count_nonzero(~np.isnan(limits)):
            notes.append(
                f"{count} of {len(limits)} arrays have many values tied at a {name}. Those values "
                f"did not shape the curves, and were moved to one common {name}."
            )
    for direction, peak, found in zip(
        solution.frame.directions, peaks, evidence.anchorings, strict=True
    ):
        if peak.shift:
            notes.append(
                f"In {found.name}, the controls show that the bulk of the genes moved by "
                f"{-peak.shift:+.2f} log2. That shift was kept."
            )
        elif found.rival and task.controls is None:
            chosen = f"as changes were expected to go {task.expect}"
            notes.append(
                f"In {found.name}, a second narrow peak lies {found.rival.shift:+.2f} log2 from "
                f"the steady genes, with {found.rival.share:.0%} as many genes. It was taken as "
                f"changed, {chosen if task.expect and direction.tested else 'being the smaller'}."
            )
        if not found.peaked and task.controls is None:
            notes.append(
                f"In {found.name}, most genes differ somewhat and no steady ones stand out, so the "
                "normalization stays close to that on all genes. A shift of all genes together "
                "would need --controls to show."
            )
        lean = found.up - found.down if task.expect == "up" else found.down - found.up
        if task.expect and direction.tested and lean < -0.05:
            notes.append(
                f"In {found.name}, changes were expected to go {task.expect}, but most go the "
                "other way, and no other set of genes is narrow enough to be the steady one."
            )
    return notes
