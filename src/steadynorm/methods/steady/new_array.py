"""Putting one new sample, without its label, on a finished study's scale."""

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.fit import Frozen, Task
from steadynorm.core.types import Bools, Floats
from steadynorm.methods.steady import constants as c
from steadynorm.methods.steady.anchor import find_anchor
from steadynorm.methods.steady.basis import CurveBasis
from steadynorm.methods.steady.controls import Controls, control_shift
from steadynorm.methods.steady.curves import Correction, Curves, agreement, straighten
from steadynorm.methods.steady.direction import Direction
from steadynorm.methods.steady.probability import Classified
from steadynorm.methods.steady.sample import GeneSample
from steadynorm.methods.steady.solution import StudyCurves
from steadynorm.stats.censoring import Limits, find_limits
from steadynorm.stats.descriptive import evenly

_ONE = slice(0, 1)


def freeze(
    task: Task,
    sample: GeneSample,
    study: StudyCurves,
    genes: Classified,
    correction: Correction,
    controls: Controls | None,
) -> Frozen:
    variation, basis = study.variation, study.curves.basis
    some = evenly(len(sample.rows), c.FROZEN_GENES)
    rows, loadings = sample.rows[some], study.features.loadings[some].T
    for each in study.hidden:
        at = basis(study.alignment.level[some])
        loadings = each.taken_from(loadings - np.outer(each.spread, each.curve @ at))
    frozen = {
        "grid": basis.grid,
        "basis": basis.table,
        "roughness": basis.roughness,
        "middle": np.array(basis.middle),
        "size": np.array(basis.size),
        "rows": rows,
        "level": genes.level[rows],
        "steady": genes.steady[rows],
        "evenness": study.alignment.evenness[some],
        "variance": variation.own_variance(study.alignment.level, study.features)[some],
        "loadings": loadings[: variation.shared].T.astype(np.float32),
    }
    if task.bends:
        frozen["limits"] = np.array([correction.floor, correction.ceiling])
    if controls is not None:
        frozen |= {
            "control_rows": controls.rows,
            "control_level": controls.level,
            "control_weights": controls.weights,
        }
    return frozen


def from_version_1(frozen: Frozen) -> Frozen:
    """There, a curve that might not bend had zeros for the basis's other columns."""
    kept = {name: part for name, part in frozen.items() if name not in ("knots", "df")}
    return {**kept, "size": np.array(np.count_nonzero(frozen["basis"].any(axis=0)))}


def place(frozen: Frozen, values: Floats) -> Floats:
    stored = {name: np.asarray(array, dtype=float) for name, array in frozen.items()}
    middle, size = int(stored["middle"]), int(stored["size"])
    basis = CurveBasis(stored["grid"], stored["basis"], stored["roughness"], middle, size)
    column = values[:, None]
    limits = Limits(*find_limits(column))
    measured = limits.as_gaps(_ONE, column)

    curve = _fit_curve(stored, basis, measured[stored["rows"].astype(int), 0])
    curves = Curves(basis, basis.on_grid(curve))
    shift: Floats = np.zeros(1)
    if "control_rows" in stored:
        controls = curves.correct(_ONE, measured[stored["control_rows"].astype(int)])
        _require(~np.isnan(controls), c.FEWEST_CONTROLS, "controls")
        deviations = controls - stored["control_level"][:, None]
        shift = control_shift(deviations, stored["control_weights"])
    correction = Correction(curves, shift, limits)
    if "limits" in stored:
        correction = Correction(curves, shift, limits, *stored["limits"]).with_common_limits()
    return correction(_ONE, column)[:, 0]


def _fit_curve(stored: dict[str, Floats], basis: CurveBasis, values: Floats) -> Floats:
    """Against the study's steady genes; the ladder guards against changes new to this sample."""
    seen, level = ~np.isnan(values), stored["level"]
    _require(seen, c.FEWEST_GENES, "rows")
    direction = Direction(
        level=level,
        difference=values - level,
        noise=stored["variance"],
        variability=np.zeros(len(level)),
        loadings=stored["loadings"].T,
        weights=stored["steady"] ** 2 + c.LEAST_WEIGHT,
        sides=(0, 0),
    ).take(np.flatnonzero(seen))
    weights = direction.weights * stored["evenness"][seen]
    plain, anchor = (
        basis.smooth(basis(direction.level), direction.difference, weights),
        find_anchor(direction, basis),
    )
    new = abs(anchor.ladder.lopsided) ** 4
    curve = plain + (anchor.curve - plain) * new / (new + c.NEW_CHANGES**4)
    return straighten(curve[None], agreement(values[:, None], level[:, None]))


def _require(seen: Bools, needed: int, what: str) -> None:
    if (found := seen.sum()) < needed:
        raise FitError(
            f"The sample has values for only {found} of the {what} that the model was fitted on, "
            f"and needs {needed}.",
            "Check that it was measured on the same platform as the study, with the same ids.",
        )
