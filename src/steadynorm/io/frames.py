"""numpy, pandas and polars matrices in, and the same kind out."""

import re
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import LazyNames, listing
from steadynorm.core.study import Study, TableStudy
from steadynorm.core.types import Floats
from steadynorm.io.gene_ids import columns_are_genes, could_be_genes
from steadynorm.io.spelling import ColumnPattern

# Takes values, and their ids where the rows are no longer the input's.
Restore = Callable[[Floats, Sequence[str] | None], Any]

BARE = "array"  # the format of a matrix whose rows and columns have no names
_ID_HEADING = re.compile(r"(gene|entrez|probe|probeset|feature|protein)?[ _.]?(gene)?[ _.]?(id)?")


def is_a(thing: object, module: str, kind: str) -> bool:
    """isinstance, without importing a library that the caller has not."""
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], kind))


def as_study(matrix: Any, columns: Any = None, scale: str = "auto") -> tuple[Study, Restore]:
    """Wrap a genes x arrays matrix. A bare array's rows and columns are numbered from 0."""
    if columns:
        matrix = _with_columns(matrix, ColumnPattern(columns))
    if isinstance(matrix, Study):
        return matrix, _as_array
    if is_a(matrix, "pandas", "DataFrame"):
        return _upright(*_from_pandas(matrix))
    if is_a(matrix, "polars", "DataFrame"):
        return _upright(*_from_polars(matrix))
    if is_a(matrix, "anndata", "AnnData"):
        return _from_anndata(matrix, only_x=scale not in ("auto", "counts"))
    values = _numbers(matrix)
    ids, samples = _numbered(values.shape[0]), list(_numbered(values.shape[1]))
    return TableStudy(ids=ids, samples=samples, values=values, format=BARE), _as_array


def _upright(study: Study, restore: Restore) -> tuple[Study, Restore]:
    assert isinstance(study, TableStudy)
    rows, columns = study.values.shape
    wide = columns > rows and could_be_genes(study.samples)
    if wide and columns_are_genes(study.values[:: 1 + rows // 100, :: 1 + columns // 500]):
        raise InputError(
            f"The frame's {columns:,} columns differ in level as genes do, and its rows do not.",
            "Transpose it, to one column per sample; if it has that, give it as a numpy array.",
        )
    return study, restore


def _with_columns(matrix: Any, pattern: ColumnPattern) -> Any:
    """A study with only the chosen samples, or a frame with those and its columns of ids."""
    if isinstance(matrix, Study):
        return matrix.take(pattern.choose(matrix.samples, range(len(matrix.samples)), None))
    if not hasattr(matrix, "columns"):
        raise InputError("`columns` needs named columns.", "Give a frame, or leave it out.")
    names = [str(name) for name in matrix.columns]
    pandas = is_a(matrix, "pandas", "DataFrame")
    numeric = [kind.kind in "fiu" if pandas else kind.is_numeric() for kind in matrix.dtypes]
    chosen = pattern.choose(names, np.flatnonzero(numeric).tolist(), None)
    numeric[0] &= not _ID_HEADING.fullmatch(names[0].lower())
    kept = [at for at in range(len(names)) if not numeric[at] and at not in chosen] + chosen
    return matrix.iloc[:, kept] if pandas else matrix[:, kept]


def _numbered(count: int) -> LazyNames:
    return LazyNames(count, partial(range, count))


def _numbers(matrix: Any) -> Floats:
    remedy = "Give a genes x samples matrix of numbers, or a study from steadynorm.read."
    if is_a(matrix, "numpy.ma", "MaskedArray"):
        matrix = matrix.astype(float).filled(np.nan)
    elif hasattr(matrix, "toarray"):  # scipy's sparse matrices
        matrix = matrix.toarray()
    try:
        values = np.asarray(matrix, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The matrix is not made of numbers ({error}).", remedy) from error
    if values.ndim != 2:
        raise InputError(f"The matrix has {values.ndim} dimensions, not 2.", remedy)
    return values


def _as_array(values: Floats, _: Sequence[str] | None) -> Floats:
    return values


def _repeats(ids: Iterable[Any]) -> list[str]:
    return [f"These ids are repeated, and each row stays its own: {listing(dict.fromkeys(ids))}."]


def _leading_text(names: Sequence[Any], numeric: Sequence[bool], first_is_whole: bool) -> int:
    """How many columns describe the rows. The first may hold numbers, such as Entrez ids."""
    numeric = list(numeric)
    if first_is_whole and _ID_HEADING.fullmatch(str(names[0]).lower()):
        numeric[0] = False
    count = len(list(takewhile(lambda is_number: not is_number, numeric)))
    start = count if count < len(names) else 1  # of a frame without numbers, all but the ids
    if stray := [names[at] for at in range(start, len(names)) if not numeric[at]]:
        raise InputError(
            f"These columns of the frame are not numeric: {listing(stray)}.",
            "Convert them to numbers, or move them in front of the samples.",
        )
    return count


def _from_pandas(frame: Any) -> tuple[Study, Restore]:
    pandas, kinds = sys.modules["pandas"], [dtype.kind for dtype in frame.dtypes]
    numeric = [kind in "fiu" for kind in kinds]
    text = _leading_text(frame.columns, numeric, kinds[:1] in (["i"], ["u"]))
    leading, arrays = frame.iloc[:, :text], frame.iloc[:, text:] if text else frame
    # After read_csv without index_col, the ids are the first column.
    in_column = bool(text) and frame.index.name is None and frame.index.dtype.kind == "i"
    names = leading.iloc[:, 0] if in_column else frame.index
    study = TableStudy(
        ids=LazyNames(len(frame), names.tolist),
        samples=[str(name) for name in arrays.columns],
        values=arrays.to_numpy(dtype=float),
        annotation={
            str(name): LazyNames(len(frame), column.astype("string").fillna("").tolist)
            for name, column in list(leading.items())[in_column:]
        },
        format="pandas frame",
        notes=[] if names.is_unique else _repeats(pandas.Index(names)[names.duplicated()]),
    )

    def restore(values: Floats, ids: Sequence[str] | None) -> Any:
        if ids is None:
            restored = pandas.DataFrame(values, frame.index, arrays.columns, copy=False)
            return pandas.concat([leading, restored], axis=1) if text else restored
        restored = pandas.DataFrame(values, pandas.Index(ids, name=names.name), arrays.columns)
        return restored.reset_index() if in_column else restored

    return study, restore


def _from_polars(frame: Any) -> tuple[Study, Restore]:
    polars, types = sys.modules["polars"], frame.dtypes
    numeric = [dtype.is_numeric() for dtype in types]
    text = _leading_text(frame.columns, numeric, bool(types) and types[0].is_integer())
    leading, samples = frame.get_columns()[:text], frame.columns[text:]
    names = [LazyNames(len(frame), column.to_list) for column in leading]
    repeats = text and leading[0].n_unique() < len(frame)
    study = TableStudy(
        ids=names[0] if text else _numbered(len(frame)),
        samples=samples,
        values=frame[:, text:].cast(polars.Float64).to_numpy(),
        annotation=dict(zip(frame.columns[1:text], names[1:], strict=True)),
        format="polars frame",
        notes=_repeats(leading[0].filter(leading[0].is_duplicated())) if repeats else [],
    )

    def restore(values: Floats, ids: Sequence[str] | None) -> Any:
        front = leading if ids is None else [polars.Series(leading[0].name if text else "id", ids)]
        columns = zip(samples, values.T, strict=True)
        return polars.DataFrame(front + [polars.Series(*c, nan_to_null=True) for c in columns])

    return study, restore


def _from_anndata(data: Any, only_x: bool) -> tuple[Study, Restore]:
    """AnnData is samples x genes, and comes back so, with all else that it holds."""
    from steadynorm.io.formats.h5ad import anndata_study

    data = data.to_memory() if data.isbacked else data

    def restore(values: Floats, ids: Sequence[str] | None) -> Any:
        rows = slice(None) if ids is None else _places(ids, data.var_names)
        with warnings.catch_warnings(action="ignore"):  # of repeated names, which the input had
            if rows is None:  # probes became genes, of which `var` and the layers know nothing
                kept = {name: dict(getattr(data, name)) for name in ("obsm", "obsp", "uns")}
                copy = sys.modules["anndata"].AnnData(values.T, data.obs.copy(), **deepcopy(kept))
                copy.var_names = list(ids or ())
            else:
                copy = data[:, rows].copy()
        copy.X = None  # or the new values would be cast to the old ones' type
        copy.X = values.T
        copy.uns["log1p"] = {"base": 2}  # how scanpy learns the base, for its fold changes
        return copy

    return anndata_study(data, only_x=only_x), restore


def _places(kept: Sequence[str], names: Iterable[str]) -> list[int] | None:
    """Where some of `names`, still in their order, stand among them; None for other names."""
    remaining = enumerate(map(str, names))
    places = [next((at for at, name in remaining if name == wanted), -1) for wanted in kept]
    return None if -1 in places else places
