"""Putting one new array, without its label, on a finished study's scale."""

import numpy as np

from steadynorm.core.errors import FitError
from steadynorm.core.fit import Frozen
from steadynorm.core.types import Bools, Floats
from steadynorm.methods.steady.controls import FEWEST_CONTROLS, Controls, control_shift
from steadynorm.methods.steady.curves import Correction, Curves, straighten
from steadynorm.methods.steady.peak_search import ROUGH, refine, search, second_opinion
from steadynorm.methods.steady.restraint import LEAST_SAY, toward_plain
from steadynorm.methods.steady.rival import settle
from steadynorm.methods.steady.sample import FEWEST_GENES, Sample
from steadynorm.methods.steady.solution import Solution
from steadynorm.methods.steady.variation import quieted
from steadynorm.stats.censoring import Limits, find_limits
from steadynorm.stats.curve_basis import CurveBasis
from steadynorm.stats.peak_mixture import PeakGenes

FEW_CHANGED = 0.15  # one array's own biology always looks like a few changes
_ONE = slice(0, 1)


def freeze(
    sample: Sample, solution: Solution, correction: Correction, controls: Controls | None
) -> Frozen:
    variation, features, basis = solution.variation, solution.features, solution.curves.basis
    loadings = features.loadings[:, : quieted(solution.frame)]
    frozen = {
        "knots": basis.knots,
        "grid": basis.grid,
        "basis": basis.table,
        "roughness": basis.roughness,
        "middle": np.array(basis.middle),
        "rows": sample.rows,
        "level": features.level,
        "steady": solution.steady,
        "evenness": solution.evenness,
        "variance": variation.own_variance(features),
        "loadings": loadings.astype(np.float32),
        "df": np.array(variation.own.df),
        "limits": np.array([correction.floor, correction.ceiling]),
    }
    if controls is not None:
        frozen |= {
            "control_rows": controls.rows,
            "control_level": controls.level,
            "control_weights": controls.weights,
        }
    return frozen


def place(frozen: Frozen, values: Floats) -> Floats:
    stored = {name: np.asarray(array, dtype=float) for name, array in frozen.items()}
    basis = CurveBasis(
        stored["knots"], stored["grid"], stored["basis"], stored["roughness"], int(stored["middle"])
    )
    column = values[:, None]
    limits = Limits(*find_limits(column))
    measured = limits.as_gaps(_ONE, column)

    curves = Curves(basis, _fit_curve(stored, basis, measured[stored["rows"].astype(int), 0]))
    shift: Floats = np.zeros(1)
    if "control_rows" in stored:
        controls = curves.correct(_ONE, measured[stored["control_rows"].astype(int)])
        _require(~np.isnan(controls), FEWEST_CONTROLS, "controls")
        shift = control_shift(
            controls - stored["control_level"][:, None], stored["control_weights"]
        )
    own = Correction.of(curves, shift, limits)
    floor, ceiling = stored["limits"]
    correction = Correction(
        curves, shift, limits, np.fmin(floor, own.floor), np.fmax(ceiling, own.ceiling)
    )
    return correction(_ONE, column)[:, 0]


def _fit_curve(stored: dict[str, Floats], basis: CurveBasis, values: Floats) -> Floats:
    """Against the study's steady genes; the mixture guards against changes new to this array."""
    seen, level = ~np.isnan(values), stored["level"]
    _require(seen, FEWEST_GENES, "genes")
    genes = PeakGenes(
        difference=values - level,
        variance=stored["variance"],
        regressors=np.vstack([basis(level).T, stored["loadings"].T]),
        position=basis.position(level),
        weights=stored["steady"] ** 2 + LEAST_SAY / 10,
        df=float(stored["df"]),
    ).take(seen)

    weights = genes.weights * stored["evenness"][seen]
    plain = basis.smooth(genes.regressors[: basis.size], genes.difference, weights)
    found = second_opinion(genes, basis, search(genes, basis))
    fit = settle(refine(genes, basis, found, ROUGH), basis, None)
    curve = toward_plain(fit, level[seen], plain, plain, FEW_CHANGED)[0][:, None]
    return straighten(curve, basis, np.array([genes.residuals(plain).var()]))


def _require(seen: Bools, needed: int, what: str) -> None:
    if (found := seen.sum()) < needed:
        raise FitError(
            f"The array has values for only {found} of the {what} that the model was fitted on, "
            f"and needs {needed}.",
            "Check that it was measured on the same platform as the study, with the same ids.",
        )
