"""Tests for change: Student's, Welch's and the moderated t, and their F for several groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np
import scipy

from steadynorm.core.design import Design
from steadynorm.core.matrix import Matrix, joined
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.stats.censoring import Censoring
from steadynorm.stats.descriptive import row_means
from steadynorm.stats.linear import LinearFit, LinearModel
from steadynorm.stats.moderation import CONSTANT, moderate
from steadynorm.stats.subjects import Stratum, agreement, between_df, between_share, between_stratum
from steadynorm.stats.welch import welch_errors, welch_f

T = TypeVar("T")
TestName = Literal["moderated", "student", "welch"]
Statistics = dict[str, Floats]  # one entry per gene in each
# From the genes' variances, their df and some contrasts: which genes, their chi-squares and df.
RatioTest = Callable[[Floats, Floats, Floats], tuple[Bools, Floats, Floats]]


@dataclass(frozen=True)
class Block:
    """Some genes as the tests take them."""

    values: Floats
    weights: Floats | None
    censored: Bools
    rows: slice  # of the matrix, in a pass


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """A normalized matrix, and what is known about how far its values can be trusted."""

    matrix: Matrix
    design: Design
    before: Matrix  # the same genes without normalization
    censoring: Censoring | None = None
    anchor_variance: Callable[[Floats], Floats] | None = None
    weights: Matrix | None = None  # each value's precision, up to a factor per gene
    sample_weights: Floats | None = None
    outliers: Sequence[int] = ()  # samples that inform the effects, but not the genes' variances
    correlation: float = 0.0  # between the samples of each of `design.subjects`

    def model(self, contrasts: Floats | None = None, columns: Floats | None = None) -> LinearModel:
        """Of the design, or of other `columns`, with the samples' weights and correlation."""
        return LinearModel(
            self.design.matrix if columns is None else columns,
            contrasts,
            sample_weights=self.sample_weights,
            subjects=self.design.subjects,
            correlation=self.correlation,
        )

    def over_genes(self, work: Callable[[Block], T]) -> Iterator[T]:
        return self.matrix.over_genes(*self._gene_pass(work))

    def transform_genes(self, work: Callable[[Block], Floats]) -> Matrix:
        return self.matrix.transform_genes(*self._gene_pass(work))

    def take(self, rows: Ints) -> Block:
        work, *others = self._gene_pass(lambda block: block)
        parts = (matrix.take_rows(rows).to_numpy() for matrix in (self.matrix, *others))
        block: Block = work(slice(None), *parts)
        return block

    def _gene_pass(self, work: Callable[[Block], Any]) -> list[Any]:
        """The arguments of a pass over `matrix`."""
        censoring = self.censoring

        def on_block(
            span: slice, values: Floats, before: Floats, weights: Floats | None = None
        ) -> Any:
            censored = np.zeros(len(values), dtype=bool)
            if censoring is not None:
                values, censored = censoring.level(values, before)
            return work(Block(values, weights, censored, span))

        return [on_block, self.before, *([] if self.weights is None else [self.weights])]


@dataclass(frozen=True, kw_only=True)
class Estimates:
    """Genes x contrasts, before the normalization's own error is added."""

    effects: Floats
    variances: Floats  # of the effects
    df: Floats
    gene_variances: Floats  # of a value of unit weight, as the test takes it
    gene_df: Floats  # theirs
    extra: Mapping[str, Any] = field(default_factory=dict)  # further columns for the table


def contrast_weights(design: Design) -> Floats:
    """Columns x contrasts."""
    return np.array([contrast.weights for contrast in design.contrasts]).T


def estimate_contrasts(data: Measurements, test: TestName, trend: bool = False) -> Estimates:
    model, members = data.model(contrast_weights(data.design)), data.design.members

    def measure(block: Block, fit: LinearFit) -> Statistics:
        found = {"effects": fit.effects, "unscaled": fit.unscaled}
        if test == "welch":
            errors = welch_errors(model, block.values, block.weights, members)
            found["error"], found["error_df"] = errors
        return found

    genes = _measure_genes(data, model, measure)
    spread, spread_df = _gene_variances(genes, _between_shares(model), test, trend)
    variances: Floats = np.multiply(genes["unscaled"], spread, out=genes["unscaled"])
    df = spread_df
    if test == "welch":
        variances, df = genes["error"], genes["error_df"]
    return Estimates(
        effects=genes["effects"],
        variances=variances,
        df=df,
        gene_variances=spread,
        gene_df=spread_df,
    )


def contrast_tests(
    data: Measurements, estimates: Estimates, least_change: float = 0.0
) -> Iterator[Statistics]:
    """For each contrast: log2_fold_change, t, p_value, fdr, standard_error and df.

    The test is for a change beyond `least_change` log2, either way (McCarthy and Smyth 2009).
    """
    model = data.model(contrast_weights(data.design))
    for index in range(len(data.design.contrasts)):
        effects, df = estimates.effects[:, index], estimates.df[:, index]
        error = np.sqrt(estimates.variances[:, index] + _anchor_variance(data, model, index))
        near, far = ((np.abs(effects) + side * least_change) / error for side in (-1, 1))
        tail = scipy.special.stdtr(df, -near)
        p = tail + (scipy.special.stdtr(df, -far) if least_change else tail)
        yield {
            "log2_fold_change": effects,
            "t": np.sign(effects) * np.maximum(near, 0) + 0.0,  # without a negative zero
            "p_value": p,
            "fdr": benjamini_hochberg(p),
            "standard_error": error,
            "df": np.where(np.isnan(near), np.nan, df),
        }


def group_test(
    data: Measurements, test: TestName, trend: bool = False, revise: RatioTest | None = None
) -> Statistics:
    """Whether any groups differ: f, f_p_value and f_fdr.

    Welch's form needs independent group means. With pairs, batches or covariates, the ordinary
    F stands in for it. `revise` gives some genes a likelihood ratio test in its place.
    """
    design, levels = data.design, len(data.design.levels)
    from_mean = np.zeros((design.matrix.shape[1], levels))
    from_mean[design.columns_of("group")] = np.eye(levels) - 1 / levels
    means, model = data.model(from_mean), data.model()
    null = data.model(columns=np.column_stack([np.ones(len(design.matrix)), design.adjustments]))

    def measure(block: Block, fit: LinearFit) -> Statistics:
        if test == "welch" and not design.adjustments.size:
            found = welch_f(block.values, design.members)
            return dict(zip(("f", "df1", "df2"), found, strict=True))
        without = null.fit(block.values, block.weights)
        df1 = np.where(without.df > fit.df, without.df - fit.df, np.nan)
        return {"explained": np.maximum(without.squares - fit.squares, 0) / df1, "df1": df1}

    genes = _measure_genes(data, model, measure)
    share = _between_shares(means).mean(keepdims=True)
    variance, df = (part[:, 0] for part in _gene_variances(genes, share, test, trend))
    f = genes["f"] if "f" in genes else genes["explained"] / variance
    df1, df2 = genes["df1"], np.array(genes.get("df2", df))
    if revise is not None:
        rows, ratios, ratio_df = revise(variance, df, from_mean)
        f[rows], df1[rows], df2[rows] = ratios / (levels - 1), levels - 1, ratio_df
    # The normalization's own error widens each group's distance from the mean of all.
    own = variance * means.complete.unscaled.sum() / genes.get("weight", 1.0)
    f = f * own / (own + sum(_anchor_variance(data, means, level) for level in range(levels)))
    p = scipy.special.fdtrc(df1, df2, f)
    return {"f": f, "f_p_value": p, "f_fdr": benjamini_hochberg(p)}


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjusted p-values. NaN stays NaN, and does not count as a test."""
    tests = int(np.count_nonzero(~np.isnan(p_values)))
    descending = np.argsort(p_values)[:tests][::-1]
    adjusted = np.full(len(p_values), np.nan)
    bounds = p_values[descending] * tests / np.arange(tests, 0, -1)
    adjusted[descending] = np.minimum.accumulate(bounds)
    return adjusted


def _measure_genes(
    data: Measurements, model: LinearModel, measure: Callable[[Block, LinearFit], Statistics]
) -> Statistics:
    """One pass for `measure`'s columns, and for what each gene's variance is made from."""
    subject_df = None if model.subjects is None else between_df(model)
    # An outlier adds much the same noise to every gene, so that their variances would seem alike.
    sound = np.where(np.isin(range(len(model.design)), data.outliers), 0, model.sample_weights)
    calm = model.varied(sample_weights=sound) if data.outliers else None
    calm = calm if calm is not None and calm.complete.df[0] > 0 else None

    def work(block: Block) -> Statistics:
        fit = model.fit(block.values, block.weights)
        noise = fit if calm is None else calm.fit(block.values, block.weights)
        found = {"squares": noise.squares, "df": noise.df, "level": row_means(block.values)}
        found["censored"] = block.censored.astype(float)
        if block.weights is not None:
            found["weight"] = row_means(np.where(block.weights > 0, block.weights, np.nan))
        if subject_df is not None:
            between = between_stratum(model, noise, block.weights, subject_df)
            found["between_squares"], found["between_df"] = between.squares, between.df
        return found | measure(block, fit)

    return joined(data.over_genes(work), data.matrix.shape[0])


def _between_shares(model: LinearModel) -> Floats:
    """For each contrast, how much of its variance lies between subjects."""
    contrasts = range(model.contrasts.shape[1])
    if model.subjects is None:
        return np.zeros(len(contrasts))
    return np.array([between_share(model, model.complete.weights(k)[0]) for k in contrasts])


def _gene_variances(
    genes: Statistics, shares: Floats, test: TestName, trend: bool
) -> tuple[Floats, Floats]:
    """Genes x contrasts: the variance and df as `test` takes them, by `_between_shares`."""

    def taken(stratum: Stratum) -> tuple[Floats, Floats]:
        variance, df = stratum.variance, stratum.df
        if test == "moderated":
            level = genes["level"] if trend else None
            shrunk = moderate(variance, df, level=level, trusted=genes["censored"] == 0)
            variance, df = shrunk.variance, shrunk.df
        known = (variance > CONSTANT) & (df > 0)
        return np.where(known, variance, np.nan)[:, None], np.where(known, df, np.nan)[:, None]

    whole = Stratum(genes["squares"], genes["df"])
    if "between_df" not in genes:
        shape = (len(whole.df), len(shares))
        variance, df = (np.broadcast_to(part, shape) for part in taken(whole))
        return variance, df
    between = Stratum(genes["between_squares"], genes["between_df"])
    within = Stratum(whole.squares - between.squares, whole.df - between.df)
    apart = (
        shares * (1 - agreement(between, within)),
        (1 - shares) * (1 - agreement(within, between)),
    )
    variance, inverse_df = np.zeros((2, len(whole.df), len(shares)))
    for share, stratum in zip((*apart, 1 - sum(apart)), (between, within, whole), strict=True):
        part, df = taken(stratum)
        variance += np.where(share > 0, share * part, 0)
        inverse_df += np.where(share > 0, share / df, 0)
    return variance, 1 / inverse_df


def _anchor_variance(data: Measurements, model: LinearModel, contrast: int) -> Floats | float:
    if data.anchor_variance is None:
        return 0.0
    return np.nan_to_num(data.anchor_variance(model.complete.weights(contrast)[0]))
