"""A normalized study, and its tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from steadynorm.assays.assay import Assay
from steadynorm.assays.registry import find_assay
from steadynorm.core.design import Design
from steadynorm.core.errors import InputError
from steadynorm.core.fit import Method
from steadynorm.core.names import Words
from steadynorm.core.normalized import Normalized
from steadynorm.core.study import Columns, Study
from steadynorm.core.types import Floats, Ints, Scale
from steadynorm.io.frames import Restore
from steadynorm.methods.registry import DEFAULT_METHOD, find_method

# Imported where they are used, so that normalizing a numpy array does not load polars.
if TYPE_CHECKING:
    import polars as pl

    from steadynorm.analysis.anchors import ContrastRecord
    from steadynorm.analysis.tests import Analysis
    from steadynorm.analysis.usual import UnderUsual
    from steadynorm.model.frozen import Model

_CONTRAST_COLUMNS: Mapping[str, type | None] = {
    "contrast": None,
    "up": int,
    "down": int,
    "untested": int,
    "shift_from_all_genes": float,
    "anchor_se": float,
    "anchor": None,
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """The answer of `normalize`. Its values, tests, tables and model are made when asked for.

    Attributes:
        notes: Every guess made, and anything odd, as sentences. The library prints nothing.
    """

    study: Study  # a bare matrix is wrapped in one
    design: Design
    assay_name: str
    method_name: str
    data: Normalized
    notes: Sequence[str]  # every guess made, and anything odd, as sentences
    restore: Restore  # gives a matrix the kind that the input had
    settings: Mapping[str, Any] = field(default_factory=dict)  # the options of method and assay
    test_options: Mapping[str, Any] = field(default_factory=dict)  # the fields of `TestOptions`

    @property
    def assay(self) -> Assay:
        return find_assay(self.assay_name)

    @property
    def words(self) -> Words:
        return self.assay.words

    @property
    def method(self) -> Method:
        return find_method(self.method_name)

    @property
    def scale(self) -> Scale:
        """The input's scale."""
        return self.data.conversion.scale

    @property
    def rows(self) -> Ints | None:
        """The study's rows that were kept, where some were filtered out."""
        return self.data.rows

    @property
    def parameters(self) -> Mapping[str, Any]:
        """What the method fitted."""
        *earlier, last = (step.fit.parameters for step in self.data.stages)
        return {**last, "probes": earlier[0]} if earlier else last

    @cached_property
    def values(self) -> Any:
        """The normalized log2 matrix, of the input's kind; an ndarray for a study.

        It shares memory with the result: copy it before you change it.
        """
        values = self.data.matrix.to_numpy()
        # Copied only where it is the caller's own matrix, as it is without normalization.
        if np.may_share_memory(values, getattr(self.study, "values", ())):
            values = values.copy()
        return self._restored(values)

    def _restored(self, values: Floats) -> Any:
        values.flags.writeable = True
        return self.restore(values, None if self.data.ids is self.study.ids else self.data.ids)

    def with_tests(self, **options: Any) -> Self:
        """The same result, whose tests and tables follow these options. None changes nothing."""
        given = {name: value for name, value in options.items() if value is not None}
        return replace(self, test_options={**self.test_options, **given}) if given else self

    @cached_property
    def analysis(self) -> "Analysis":
        from steadynorm.analysis.tests import Analysis, TestOptions

        options = TestOptions(**self.test_options)
        flags = self.assay.control_probes(self.study, self.data)
        return Analysis(self.data, self.design, self.assay, options, flags if flags.any() else None)

    @cached_property
    def adjusted(self) -> Any:
        """`values` without the batches' effects, for plots and clustering; None without batches."""
        from steadynorm.analysis.means import without_batches

        matrix = without_batches(self.data.matrix, self.design)
        return None if matrix is None else self._restored(matrix.to_numpy())

    def gene_sets(self, sets: Any) -> "pl.DataFrame":
        """The rank-based test of each set in each contrast, as in gene_sets.tsv.

        `sets` are one or more GMT files, or a mapping of each set's name to its genes.
        """
        from steadynorm.analysis.gene_sets import rank_sets
        from steadynorm.analysis.set_members import match_sets, read_sets

        _require_contrasts(self)
        return rank_sets(self.analysis, match_sets(read_sets(sets), self.data.ids, self.annotation))

    @cached_property
    def records(self) -> "Sequence[ContrastRecord]":
        """The rows of `contrasts`."""
        from steadynorm.analysis.anchors import record_contrasts

        return record_contrasts(self.analysis)

    @cached_property
    def contrasts(self) -> "pl.DataFrame":
        """One row per contrast: its calls, and where and how firmly it is anchored."""
        cells = {name: [getattr(row, name) for row in self.records] for name in _CONTRAST_COLUMNS}
        numbers: dict[str, Any] = {
            n: np.array(cells[n], kind) for n, kind in _CONTRAST_COLUMNS.items() if kind
        }
        return _table(cells | numbers, {})

    @cached_property
    def usual(self) -> "UnderUsual | None":
        """What the assay's usual method would have given; None where this is that result."""
        from steadynorm.analysis.usual import under_usual

        return under_usual(self.analysis, self.method_name)

    @cached_property
    def annotation(self) -> Columns:
        """The input's descriptions of the genes, such as their symbols."""
        return self.assay.annotation(self.study, self.data)

    @cached_property
    def genes(self) -> "pl.DataFrame":
        """One row per row of `values`: id, mean, steady_probability, ..."""
        from steadynorm.analysis.means import group_means

        data, means = self.data, group_means(self.data.matrix, self.design)
        columns: dict[str, Any] = {
            "id": data.ids,
            "mean": self.analysis.levels,
            "steady_probability": _or_blank(data.steady, len(data.ids)),
            **self.analysis.observed,
            **self.analysis.any_difference,
            **data.stages[-1].fit.gene_facts,
        }
        if data.controls is not None:
            columns["control"] = data.controls.astype(np.int8)
        columns |= {f"mean_{level}": column for level, column in means.items()}
        return _table(columns, self.annotation)

    @cached_property
    def arrays(self) -> "pl.DataFrame":
        """One row per sample, as in arrays.tsv: sample, offset, offset_se, ..."""
        data, design, offsets = self.data, self.design, _offsets(self.data)
        groups = next((term.labels for term in design.terms if term.role == "group"), None)
        further: dict[str, Any] = {"group": groups, "pair": design.pairs, "batch": design.batches}
        further["weight"] = self.analysis.sample_weights
        columns = {
            "sample": design.samples,
            "offset": offsets,
            "offset_se": _or_blank(data.stages[-1].fit.offset_errors, len(offsets)),
            **self.assay.sample_columns(data, offsets),
            **{name: cells for name, cells in further.items() if cells is not None},
            **({"sheet_id": self.study.sheet_ids} if self.study.sheet_ids else {}),
        }
        return _table(columns, {})

    @property
    def can_freeze(self) -> bool:
        fits = [step.fit for step in self.data.stages]
        return self.method.place is not None and all(fit.frozen is not None for fit in fits)

    @cached_property
    def model(self) -> "Model":
        """The frozen model, which puts new samples on this study's scale."""
        from steadynorm.model.frozen import Model, describe_study

        if not self.can_freeze:
            raise InputError(
                f"The method {self.method_name!r} cannot be frozen: "
                "it cannot place a sample without the rest of its study.",
                f"For new samples, normalize with another method, such as {DEFAULT_METHOD!r}.",
            )
        return Model(
            method_name=self.method_name,
            assay_name=self.assay_name,
            ids=list(self.data.ids),
            recipe=self.assay.freeze(self.study, self.data),
            stages=[dict(step.fit.frozen or {}) for step in self.data.stages],
            reference=describe_study(self.data.matrix, self.data.steady),
        )

    def __repr__(self) -> str:
        genes, arrays = self.data.matrix.shape
        return f"<Result: {genes} genes x {arrays} samples, normalized by {self.method_name}>"


def differential(
    result: Result,
    *,
    test: str | None = None,
    trend: bool | None = None,
    min_fold: float | None = None,
    sample_weights: bool | None = None,
) -> "pl.DataFrame":
    """Test each contrast of the result's design. Within a contrast, genes keep their order.

    Args:
        result: From `normalize`, with groups or a contrast.
        test: "moderated" (Smyth 2004), "student" or "welch". The default is the moderated test,
            or the one that `run` was given.
        trend: Whether the moderated test's prior variance follows the genes' level. By default it
            does for raw chips, for qPCR, and for linear values that reach zero.
        min_fold: Test for a change of more than this factor, such as 1.5.
        sample_weights: Whether noisy samples count for less. By default they do where the checks
            find an outlier.

    Returns:
        The columns of differential.tsv: id, contrast, log2_fold_change, t, p_value, fdr (within
            the contrast), standard_error and df, then any annotation. What cannot be estimated
            is null.
    """
    import polars as pl

    options = {"test": test, "trend": trend, "min_fold": min_fold, "sample_weights": sample_weights}
    _require_contrasts(result)
    return pl.concat(contrast_tables(result.with_tests(**options)))


def contrast_tables(result: Result) -> Iterator["pl.DataFrame"]:
    """The rows of `differential`, a contrast at a time."""
    import polars as pl

    genes = _table({"id": result.data.ids}, {})["id"]
    about = _table({}, result.annotation).to_dict()
    for each in result.analysis.changes:
        yield _table({"id": genes, "contrast": pl.lit(each.name), **each.columns}, about)


def _require_contrasts(result: Result) -> None:
    if not result.design.contrasts:
        raise InputError(
            "There is nothing to test: the study was normalized without groups.",
            "Give normalize() groups, or a numeric covariate as its contrast.",
        )


def _table(columns: Mapping[str, Any], annotation: Mapping[str, Any]) -> "pl.DataFrame":
    """Arrays are numbers, with null for NaN; lists are text."""
    import polars as pl

    def series(cells: Any) -> Any:
        if isinstance(cells, np.ndarray) and cells.dtype == object:
            return pl.Series(cells.tolist(), dtype=pl.String)
        if isinstance(cells, np.ndarray):
            return pl.Series(cells, nan_to_null=True)
        return pl.Series(list(cells), dtype=pl.String) if isinstance(cells, Sequence) else cells

    further = {f"{n}_annotation" if n in columns else n: cells for n, cells in annotation.items()}
    return pl.select(series(cells).alias(name) for name, cells in {**columns, **further}.items())


def _or_blank(values: Floats | None, length: int) -> Floats:
    return np.full(length, np.nan) if values is None else values.astype(float)


def _offsets(data: Normalized) -> Floats:
    """Each array's mean log2 effect on the steady genes, centred on zero."""
    if len(data.stages) == 1 and (fitted := data.stages[0].fit.offsets) is not None:
        return fitted
    weights = np.ones(len(data.ids)) if data.steady is None else np.nan_to_num(data.steady)
    weights = weights + 1e-12  # for an array that has none of the steady genes

    def mean_shift(_: slice, before: Floats, after: Floats) -> Floats:
        shift = before - after
        seen = ~np.isnan(shift)
        return np.asarray(weights @ np.where(seen, shift, 0) / (weights @ seen))

    shifts = data.before.per_array(mean_shift, data.matrix)
    return np.asarray(shifts - shifts.mean())
