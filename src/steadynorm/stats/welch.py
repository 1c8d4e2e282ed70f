"""Welch's tests, which let each group have a variance of its own."""

import numpy as np

from steadynorm.core.types import Floats
from steadynorm.stats.linear import LinearModel, Projection
from steadynorm.stats.moderation import CONSTANT


def welch_errors(
    model: LinearModel, values: Floats, weights: Floats | None, members: Floats
) -> list[Floats]:
    """Each contrast's variance and Satterthwaite's degrees of freedom, as genes x contrasts.

    A group's variance comes from its own residuals, on its share of the degrees of freedom. With
    groups alone that is Welch's t, and with complete pairs of two groups it is the paired t.
    """

    def measure(projection: Projection, part: Floats) -> tuple[Floats, Floats]:
        precisions, residuals = projection.precisions, projection.fit(part).residuals
        group_df = (projection.seen - projection.leverages()) @ members
        group_df[group_df < 1e-6] = np.nan
        variances = (np.nan_to_num(residuals) ** 2 * precisions) @ members / group_df

        errors, df = np.empty((2, len(part), model.contrasts.shape[1]))
        for contrast in range(errors.shape[1]):
            loads = projection.weights(contrast) ** 2 / np.where(precisions > 0, precisions, 1)
            loads = loads @ members
            counts = loads > 1e-12 * loads.sum(axis=1, keepdims=True)
            parts = loads * variances
            total = parts.sum(axis=1, where=counts)
            errors[:, contrast] = total = np.where(total > CONSTANT, total, np.nan)
            df[:, contrast] = total**2 / (parts**2 / group_df).sum(axis=1, where=counts)
        return errors, df

    return model.per_gene(measure, values, weights)


def welch_f(values: Floats, members: Floats) -> tuple[Floats, Floats, Floats]:
    """Welch's (1951) one-way F and its two degrees of freedom. `members` is arrays x groups."""
    sizes = ~np.isnan(values) @ members
    sizes[sizes < 2] = np.nan
    means = np.nan_to_num(values) @ members / sizes
    variances = (
        np.nan_to_num(values - np.nan_to_num(means) @ members.T) ** 2 @ members / (sizes - 1)
    )
    weights = sizes / np.where(variances > CONSTANT, variances, np.nan)
    shares, levels = weights / weights.sum(axis=1, keepdims=True), members.shape[1]
    centre = (shares * means).sum(axis=1, keepdims=True)
    between = (weights * (means - centre) ** 2).sum(axis=1) / (levels - 1)
    unevenness = ((1 - shares) ** 2 / (sizes - 1)).sum(axis=1) / (levels**2 - 1)
    f = between / (1 + 2 * (levels - 2) * unevenness)
    return f, np.full(len(f), levels - 1.0), 1 / (3 * unevenness)
