"""How far each sample can be trusted (Ritchie et al. 2006).

A value's variance is its gene's times its sample's. The samples' are fitted by REML.
"""

import numpy as np

from steadynorm.core.types import Floats
from steadynorm.stats.linear import LinearModel, Projection
from steadynorm.stats.moderation import CONSTANT

_PRIOR_GENES = 10  # imagined genes on which all samples are equally good
_FEWEST_DF = 2  # one residual degree of freedom cannot tell whose noise it is
_LIMIT = 12.0  # on a weight's logarithm, which copies of one sample would drive to infinity


def _evidence(model: LinearModel, values: Floats, weights: Floats | None = None) -> Floats:
    """Summed over the genes: 1, the log likelihood, then its slope in each sample's log weight."""

    def measure(projection: Projection, part: Floats) -> tuple[Floats]:
        fit = projection.fit(part)
        usable = (fit.df >= _FEWEST_DF) & (fit.variance > CONSTANT)
        observed = np.nan_to_num(fit.residuals) ** 2 * projection.precisions
        observed /= np.where(usable, fit.variance, 1)[:, None]
        slopes = (projection.seen - projection.leverages() - observed) / 2
        columns = [usable, projection.restricted_likelihood(fit), slopes]
        return (np.column_stack(columns) * usable[:, None],)

    return np.asarray(model.per_gene(measure, values, weights)[0].sum(axis=0))


def fit_sample_weights(model: LinearModel, values: Floats, weights: Floats | None = None) -> Floats:
    """Weights that multiply to one, on top of the values' own `weights`."""
    from scipy.optimize import minimize

    def loss(logs: Floats) -> tuple[float, Floats]:
        logs = logs - logs.mean()
        trust = np.exp(logs)
        found = _evidence(model.varied(sample_weights=trust), values, weights)
        genes = found[0] + _PRIOR_GENES
        likelihood = found[1] + _PRIOR_GENES * (logs - trust).sum() / 2
        slopes = found[2:] + _PRIOR_GENES * (1 - trust) / 2
        return -likelihood / genes, -(slopes - slopes.mean()) / genes

    count = len(model.design)
    options = {"gtol": 1e-6, "ftol": 1e-14, "maxiter": 100}
    bounds = [(-_LIMIT, _LIMIT)] * count
    best = minimize(loss, np.zeros(count), jac=True, bounds=bounds, options=options).x
    return np.asarray(np.exp(best - best.mean()))
