"""Tests for change: Student's, Welch's and the moderated t, and their F for several groups."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import fdtrc, stdtr

from steadynorm.core.design import Design
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Floats, Ints
from steadynorm.stats.censoring import Censoring
from steadynorm.stats.descriptive import row_means
from steadynorm.stats.linear import LinearFit, LinearModel, Projection
from steadynorm.stats.moderation import CONSTANT, moderate

TestName = Literal["moderated", "student", "welch"]
Statistics = dict[str, Floats]  # one entry per gene in each


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """A normalized matrix, and what is known about how far its values can be trusted."""

    matrix: Matrix
    design: Design
    before: Matrix  # the same genes without normalization
    censoring: Censoring | None = None
    anchor_variance: Callable[[Floats], Floats] | None = None


def contrast_tests(
    data: Measurements, test: TestName, trend: bool = False
) -> dict[str, Statistics]:
    """For each contrast by name: log2_fold_change, t, p_value, fdr, standard_error and df."""
    design = data.design
    model = LinearModel(design.matrix, np.array([c.weights for c in design.contrasts]).T)

    def measure(values: Floats, fit: LinearFit) -> Statistics:
        found = {"effects": fit.effects, "unscaled": fit.unscaled}
        if test == "welch":
            found["error"], found["error_df"] = welch_errors(model, values, fit, design.groups)
        return found

    genes = _measure_genes(data, model, measure, test, trend)
    tables = {}
    for index, contrast in enumerate(design.contrasts):
        if test == "welch":
            variance, df = genes["error"][:, index], genes["error_df"][:, index]
        else:
            variance, df = genes["unscaled"][:, index] * genes["variance"], genes["df"]
        error = np.sqrt(variance + _anchor_variance(data, model, index))
        t = genes["effects"][:, index] / error
        p = 2 * stdtr(df, -np.abs(t))
        tables[contrast.name] = {
            "log2_fold_change": genes["effects"][:, index],
            "t": t,
            "p_value": p,
            "fdr": benjamini_hochberg(p),
            "standard_error": error,
            "df": np.where(np.isnan(t), np.nan, df),
        }
    return tables


def group_test(data: Measurements, test: TestName, trend: bool = False) -> Statistics:
    """Whether any groups differ: f, f_p_value and f_fdr.

    Welch's form needs independent group means. With pairs, batches or covariates, the ordinary
    F stands in for it.
    """
    design, levels = data.design, len(data.design.levels)
    from_mean = np.zeros((design.matrix.shape[1], levels))
    from_mean[design.columns_of("group")] = np.eye(levels) - 1 / levels
    model = LinearModel(design.matrix, from_mean)
    pooled = np.column_stack([np.ones(len(design.matrix)), design.adjustments])
    null = LinearModel(pooled, np.empty((pooled.shape[1], 0)))

    def measure(values: Floats, fit: LinearFit) -> Statistics:
        if test == "welch" and not design.adjustments.size:
            return dict(zip(("f", "df1", "df2"), welch_f(values, design.members), strict=True))
        without = null.fit(values)
        df1 = np.where(without.df > fit.df, without.df - fit.df, np.nan)
        return {"between": np.maximum(without.squares - fit.squares, 0) / df1, "df1": df1}

    genes = _measure_genes(data, model, measure, test, trend)
    f = genes["f"] if "f" in genes else genes["between"] / genes["variance"]
    # The normalization's own error widens each group's distance from the mean of all.
    own = genes["variance"] * model.complete.unscaled.sum()
    f = f * own / (own + sum(_anchor_variance(data, model, level) for level in range(levels)))
    p = fdtrc(genes["df1"], genes.get("df2", genes["df"]), f)
    return {"f": f, "f_p_value": p, "f_fdr": benjamini_hochberg(p)}


def _measure_genes(
    data: Measurements,
    model: LinearModel,
    measure: Callable[[Floats, LinearFit], Statistics],
    test: TestName,
    trend: bool,
) -> Statistics:
    """One pass for `measure`'s columns, and each gene's variance and df as `test` takes them."""
    censoring = data.censoring

    def work(_: slice, values: Floats, before: Floats) -> Statistics:
        censored = np.zeros(len(values), dtype=bool)
        if censoring is not None:
            values, censored = censoring.level(values, before)
        fit = model.fit(values)
        common = {"variance": fit.variance, "df": fit.df, "censored": censored.astype(float)}
        return common | measure(values, fit) | ({"level": row_means(values)} if trend else {})

    blocks = list(data.matrix.over_genes(work, data.before))
    genes = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    variance, df = genes["variance"], genes["df"]
    if test == "moderated":
        shrunk = moderate(variance, df, level=genes.get("level"), trusted=genes["censored"] == 0)
        variance, df = shrunk.variance, shrunk.df
    return genes | {"variance": np.where(variance > CONSTANT, variance, np.nan), "df": df}


def _anchor_variance(data: Measurements, model: LinearModel, contrast: int) -> Floats | float:
    if data.anchor_variance is None:
        return 0.0
    return np.nan_to_num(data.anchor_variance(model.complete.weights(contrast)[0]))


def welch_errors(
    model: LinearModel, values: Floats, fit: LinearFit, groups: Ints | None
) -> tuple[Floats, Floats]:
    """Each contrast's variance and Satterthwaite's degrees of freedom, as genes x contrasts.

    A group's variance comes from its own residuals, on its share of the degrees of freedom. With
    groups alone that is Welch's t, and with complete pairs of two groups it is the paired t.
    """
    codes = np.zeros(values.shape[1], dtype=int) if groups is None else groups
    members = np.eye(codes.max() + 1)[codes]
    seen = ~np.isnan(values)
    projection = model.complete if seen.all() else Projection(model, seen)
    group_df = (projection.seen - projection.leverages()) @ members
    group_df[group_df < 1e-6] = np.nan
    variances = np.nan_to_num(fit.residuals) ** 2 @ members / group_df

    errors, df = np.empty((2, *fit.effects.shape))
    for contrast in range(errors.shape[1]):
        loads = projection.weights(contrast) ** 2 @ members
        counts = loads > 1e-12 * loads.sum(axis=1, keepdims=True)
        parts = loads * variances
        total = parts.sum(axis=1, where=counts)
        errors[:, contrast] = total = np.where(total > CONSTANT, total, np.nan)
        df[:, contrast] = total**2 / (parts**2 / group_df).sum(axis=1, where=counts)
    return errors, df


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


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjusted p-values. NaN stays NaN, and does not count as a test."""
    tests = int(np.count_nonzero(~np.isnan(p_values)))
    descending = np.argsort(p_values)[:tests][::-1]
    adjusted = np.full(len(p_values), np.nan)
    bounds = p_values[descending] * tests / np.arange(tests, 0, -1)
    adjusted[descending] = np.minimum.accumulate(bounds)
    return adjusted
