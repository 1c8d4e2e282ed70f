"""One linear model per gene over a shared design, with gaps, weights and correlated samples.

A value's variance is its gene's over its precision weight, which is zero at a gap. With subjects,
the share `correlation` of that is one effect common to a subject's samples, sized by their mean
weight. A shallow lane is then noisier than its fellows, but comes from the same animal.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from steadynorm.core.types import Floats, Ints
from steadynorm.stats.operators import indicators, operator, products

_SINGULAR = 1e-9  # a pivot below this share of its column's own square is rounding
_BATCH_VALUES = 1 << 17  # of the data, solved at once: few enough to stay in the cache
_BATCH_EQUATIONS = 1 << 20  # likewise, entries of the genes' own normal equations


@dataclass(frozen=True)
class LinearFit:
    effects: Floats  # genes x contrasts; NaN where a gene's gaps leave one inestimable
    unscaled: Floats  # genes x contrasts: an effect's variance over the residual variance
    residuals: Floats  # genes x samples, on the values' own scale; NaN at gaps
    df: Floats  # residual degrees of freedom per gene
    squares: Floats  # weighted residual sum of squares per gene

    @property
    def variance(self) -> Floats:
        return self.squares / np.where(self.df > 0, self.df, np.nan)


def fit_linear(values: Floats, design: Floats, contrasts: Floats) -> LinearFit:
    """Least squares of `values` (genes x samples) on `design`, for `contrasts` (columns x k)."""
    return LinearModel(design, contrasts).fit(values)


class LinearModel:
    """A design (samples x columns, of any rank) and its contrasts, ready for blocks of genes.

    Disjoint indicator columns, such as groups or pairs, are absorbed as weighted means. What is
    left to solve per gene is then only as large as the other columns.
    """

    def __init__(
        self,
        design: Floats,
        contrasts: Floats | None = None,
        *,
        sample_weights: Floats | None = None,
        subjects: Ints | None = None,
        correlation: float = 0.0,
    ) -> None:
        self.design = design
        self.contrasts = np.empty((design.shape[1], 0)) if contrasts is None else contrasts
        self.sample_weights = np.ones(len(design)) if sample_weights is None else sample_weights
        self.subjects, self.correlation = subjects, correlation

        absorbed = _disjoint_indicators(design, subjects)
        kept = np.delete(design, absorbed, axis=1).astype(float)
        lengths = np.sqrt((kept**2).sum(axis=0))
        lengths[lengths == 0] = 1
        self.columns = kept / lengths
        self.column_contrasts = np.delete(self.contrasts, absorbed, axis=0) / lengths[:, None]
        self.block_contrasts = self.contrasts[absorbed]
        self.block_effects = operator(self.block_contrasts.T)
        self.block_squares = operator(self.block_contrasts.T**2)
        # These turn weights or values (samples x genes) into the sums that the equations need.
        blocks = design[:, absorbed].T.astype(float)
        self.blocks, self.absorbed = operator(blocks), blocks.sum(axis=0)[:, None]
        self.column_squares = products(self.columns.T, self.columns)
        self.block_columns = products(blocks, self.columns)
        if subjects is not None:
            members = indicators(subjects).T
            self.members, self.subject_columns = operator(members), products(members, self.columns)

    def varied(
        self, *, sample_weights: Floats | None = None, correlation: float | None = None
    ) -> "LinearModel":
        """The same design under another covariance."""
        other = copy(self)
        vars(other).pop("complete", None)
        other.sample_weights = self.sample_weights if sample_weights is None else sample_weights
        other.correlation = self.correlation if correlation is None else correlation
        return other

    def fit(self, values: Floats, weights: Floats | None = None) -> LinearFit:
        """`values` and their precision `weights` are genes x samples."""
        return LinearFit(*self.per_gene(_fit_fields, values, weights))

    def per_gene(
        self,
        work: Callable[["Projection", Floats], Sequence[Floats]],
        values: Floats,
        weights: Floats | None = None,
    ) -> list[Floats]:
        """Join `work(projection, values)` over batches of genes. Its answers have genes first.

        Genes without gaps or weights share one projection. `work` gets zeros at the gaps.
        """
        own = np.isnan(values.sum(axis=1)) if weights is None else np.ones(len(values), bool)
        found: list[Floats] = []
        for rows, shared in self._batches(own):
            part, projection = values[rows], self.complete
            if not shared:
                seen = ~np.isnan(part) if weights is None else ~np.isnan(part) & (weights[rows] > 0)
                part = np.where(seen, part, 0)
                given = seen if weights is None else np.where(seen, weights[rows], 0)
                projection = Projection(self, given)
            answers = work(projection, part)
            found = found or [np.empty((len(values), *one.shape[1:])) for one in answers]
            for whole, answer in zip(found, answers, strict=True):
                whole[rows] = answer
        return found

    @cached_property
    def complete(self) -> "Projection":
        """The projection that all genes without gaps or weights of their own share."""
        return Projection(self, np.ones((1, len(self.design))))

    def _batches(self, own: Any) -> list[tuple[Ints | slice, bool]]:
        samples, width = self.columns.shape
        tallest = max(width, self.blocks.shape[0], self.contrasts.shape[1])
        if self.subjects is not None:
            tallest = max(tallest, self.members.shape[0])
        most = max(_BATCH_VALUES // samples, 64)
        most_own = min(most, max(_BATCH_EQUATIONS // max(width * tallest, 1), 8))
        if not own.any():
            return [(slice(at, at + most), True) for at in range(0, max(len(own), 1), most)]
        kinds = ((np.flatnonzero(~own), most, True), (np.flatnonzero(own), most_own, False))
        return [
            (rows[at : at + size], shared)
            for rows, size, shared in kinds
            for at in range(0, len(rows), size)
        ]


class Projection:
    """The factored normal equations for each row of `weights` (genes x samples, or 1 x samples).

    Inside, genes are the last axis, so that every step is one loop over all of them.
    """

    def __init__(self, model: LinearModel, weights: Any) -> None:
        self.model = model
        self._weights = np.multiply(weights.T, model.sample_weights[:, None], order="C")
        self._seen = self._weights > 0
        width, genes = model.columns.shape[1], len(weights)
        gram = (model.column_squares @ self._weights).reshape(width, width, genes)
        lengths = np.einsum("iig->ig", gram).copy()
        self._log_correlation = np.zeros(genes)
        if model.subjects is not None:
            rho, counts = model.correlation, model.members @ self._seen.astype(float)
            self._shares = rho / (1 - rho + counts * rho)
            self._shares *= counts * _reciprocal(model.members @ self._weights)
            self._log_correlation = (
                (counts - 1) * np.log1p(-rho) + np.log1p((counts - 1) * rho)
            ).sum(axis=0)
            sums = (model.subject_columns @ self._weights).reshape(len(counts), width, genes)
            gram = (gram - _cross(sums * self._shares[:, None], sums)) / (1 - rho)

        loads = self._precision(model.absorbed)
        totals = model.blocks @ loads
        self._block_variances = _reciprocal(totals)
        sums = (model.block_columns @ loads).reshape(len(totals), width, genes)
        self._means = sums * self._block_variances[:, None]
        self._lower, self._reciprocals = _cholesky(gram - _cross(self._means, sums), lengths)
        rank = (totals > 0).sum(axis=0) + (self._reciprocals > 0).sum(axis=0)
        self.df: Floats = (self._seen.sum(axis=0) - rank).astype(float)

    @property
    def seen(self) -> Floats:
        return np.asarray(self._seen.T, dtype=float)

    @property
    def precisions(self) -> Floats:
        """Genes x samples: each value's weight, its sample's included."""
        return np.asarray(self._weights.T)

    @cached_property
    def unscaled(self) -> Floats:
        """Genes x contrasts; NaN where a contrast cannot be estimated."""
        model, (blocks, width, genes) = self.model, self._means.shape
        count, squares = model.contrasts.shape[1], model.block_squares
        carried = model.block_effects @ self._means.reshape(blocks, width * genes)
        carried = carried.reshape(count, width, genes)
        solved, missed = self._forward(model.column_contrasts[..., None] - carried.swapaxes(0, 1))
        variances = (solved**2).sum(axis=0) + squares @ self._block_variances
        size = np.abs(model.column_contrasts).max(axis=0, initial=0)
        size += np.sqrt(squares.sum(axis=1) / len(model.design))
        empty = squares @ (self._block_variances == 0).astype(float) > 0
        return np.where(empty | (missed > 1e-6 * size[:, None]), np.nan, variances).T

    def fit(self, values: Floats) -> LinearFit:
        """`values` are genes x samples, and finite where they are not seen."""
        model, data = self.model, np.ascontiguousarray(values.T)
        weighted = self._precision(data)
        on_blocks, on_columns = self._solve(model.blocks @ weighted, model.columns.T @ weighted)
        residuals = data - self._predict(on_blocks, on_columns)
        squares = np.einsum("ig,ig->g", residuals, self._precision(residuals))
        if not self._seen.all():
            residuals = np.where(self._seen, residuals, np.nan)
        effects = model.block_effects @ on_blocks + model.column_contrasts.T @ on_columns
        unscaled = np.broadcast_to(self.unscaled, effects.T.shape)
        return LinearFit(
            effects=np.where(np.isnan(unscaled), np.nan, effects.T),
            unscaled=unscaled,
            residuals=residuals.T,
            df=np.broadcast_to(self.df, len(values)),
            squares=np.maximum(squares, 0),
        )

    def weights(self, contrast: int) -> Floats:
        """Genes x samples: the weight of each value in a contrast's estimate."""
        model = self.model
        sides = (part[:, [contrast]] for part in (model.block_contrasts, model.column_contrasts))
        solved = self._solve(*sides)
        return self._precision(self._predict(*solved)).T

    def leverages(self) -> Floats:
        """Genes x samples: the weight of each value in its own fit, for independent samples."""
        model, (blocks, width, genes) = self.model, self._means.shape
        means = model.blocks.T @ self._means.reshape(blocks, width * genes)
        within = model.columns[..., None] - means.reshape(len(means), width, genes)
        solved, _ = self._forward(within.swapaxes(0, 1))
        variances = (solved**2).sum(axis=0) + model.blocks.T @ self._block_variances
        return np.asarray(variances * self._weights).T

    def restricted_likelihood(self, fit: LinearFit) -> Floats:
        """Each gene's REML log likelihood at its own best variance, up to a constant."""
        determinants = self._log_correlation - _log_sum(self._weights)
        determinants -= _log_sum(self._block_variances) + 2 * _log_sum(self._reciprocals)
        return np.asarray(-(determinants + fit.df * np.log(np.maximum(fit.squares, 1e-300))) / 2)

    def _precision(self, values: Floats) -> Floats:
        """The inverse covariance times `values` (samples x genes)."""
        model = self.model
        weighted = self._weights * values
        if model.subjects is not None:
            common = self._shares * (model.members @ weighted)
            weighted -= self._weights * common[model.subjects]
            weighted /= 1 - model.correlation
        return np.asarray(weighted)

    def _solve(self, on_blocks: Floats, on_columns: Floats) -> tuple[Floats, Floats]:
        """The normal equations' solution for a right-hand side, both in their two parts."""
        reduced = on_columns - np.einsum("bi...,b...->i...", self._means, on_blocks)
        solved = self._forward(reduced[:, None])[0][:, 0]
        for row in reversed(range(len(solved))):
            later = np.einsum("i...,i...->...", self._lower[row + 1 :, row], solved[row + 1 :])
            solved[row] = (solved[row] - later) * self._reciprocals[row]
        carried = np.einsum("bi...,i...->b...", self._means, solved)
        return on_blocks * self._block_variances - carried, solved

    def _predict(self, on_blocks: Floats, on_columns: Floats) -> Floats:
        fitted = self.model.blocks.T @ on_blocks
        if len(on_columns):
            fitted += self.model.columns @ on_columns
        return np.asarray(fitted)

    def _forward(self, sides: Floats) -> tuple[Floats, Floats]:
        """Forward substitution of columns x sides x genes, and the most that it cannot meet."""
        solved, missed = np.empty(sides.shape), np.zeros(sides.shape[1:])
        for row, reciprocal in enumerate(self._reciprocals):
            left = sides[row] - np.einsum("i...,ik...->k...", self._lower[row, :row], solved[:row])
            solved[row] = left * reciprocal
            if not reciprocal.all():
                np.maximum(missed, np.abs(left) * (reciprocal == 0), out=missed)
        return solved, missed


def _fit_fields(projection: Projection, values: Floats) -> list[Floats]:
    return list(vars(projection.fit(values)).values())


def _disjoint_indicators(design: Floats, subjects: Ints | None) -> Ints:
    """Columns of zeros and ones that share no sample and split no subject, the smallest first."""
    ones = np.ascontiguousarray((design == 1).T)
    sizes = ones.sum(axis=1)
    eligible = (sizes > 0) & (sizes == np.count_nonzero(design, axis=0))
    if subjects is not None:
        one_of_each = np.zeros(subjects.max() + 1, dtype=int)
        one_of_each[subjects] = np.arange(len(subjects))
        eligible &= (ones == ones[:, one_of_each[subjects]]).all(axis=1)
    chosen: list[int] = []
    taken = np.zeros(len(design), dtype=bool)
    for column in np.argsort(sizes, kind="stable"):
        if eligible[column] and not (taken & ones[column]).any():
            taken |= ones[column]
            chosen.append(column)
    return np.array(chosen, dtype=int)


def _cross(left: Floats, right: Floats) -> Floats:
    """Each gene's left' right."""
    return np.asarray(np.einsum("big,bjg->ijg", left, right))


def _cholesky(gram: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    """Factor each gene's matrix in place. A dependent column gets a reciprocal pivot of zero."""
    reciprocals = np.empty(lengths.shape)
    for at in range(len(gram)):
        column = gram[at:, at] - np.einsum("ikg,kg->ig", gram[at:, :at], gram[at, :at])
        independent = (column[0] > _SINGULAR * lengths[at]) & (lengths[at] > 0)
        reciprocals[at] = np.sqrt(_reciprocal(column[0] * independent))
        gram[at:, at] = column * reciprocals[at]
    return gram, reciprocals


def _reciprocal(values: Floats) -> Floats:
    return np.divide(1, values, out=np.zeros(values.shape), where=values > 0)


def _log_sum(values: Floats) -> Floats:
    """Over the first axis, without the zeros."""
    return np.asarray(np.log(np.where(values > 0, values, 1)).sum(axis=0))
