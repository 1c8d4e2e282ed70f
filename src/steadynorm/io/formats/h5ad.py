"""AnnData, in memory and as h5ad. It holds samples x genes, the transpose of a study."""

import math
import warnings
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from steadynorm.core.errors import InputError, import_extra
from steadynorm.core.names import listing
from steadynorm.core.study import TableStudy
from steadynorm.core.types import Floats, Scale
from steadynorm.io.annotation import with_symbol
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.sheet import frame_columns
from steadynorm.io.size_limits import check_expansion, check_shape
from steadynorm.io.spelling import find_column
from steadynorm.io.tabular.source import HDF5_MAGIC, Source

_COUNT_LAYERS = ("counts", "raw_counts", "count", "raw")
_LOG_SCALES: dict[float, Scale] = {2: "log2", math.e: "ln", 10: "log10"}


def anndata_study(data: Any, file: Path | None = None, *, only_x: bool = False) -> TableStudy:
    """The counts, or else `X`, with `obs` as the sheet and `var` as the annotation."""
    check_shape(data.n_vars, data.n_obs, file)
    values, scale, notes = _values(data, file, only_x)
    return TableStudy(
        ids=[str(name) for name in data.var_names],
        samples=[str(name) for name in data.obs_names],
        values=values.T,
        format="AnnData",
        scale=scale,
        sheet=frame_columns(data.obs.reset_index(drop=True)),
        annotation=with_symbol(frame_columns(data.var.reset_index(drop=True))),
        notes=notes,
    )


def _values(data: Any, file: Path | None, only_x: bool) -> tuple[Floats, Scale | None, list[str]]:
    layers = [name for name in data.layers if name]
    if not only_x and (at := find_column(layers, *_COUNT_LAYERS)) is not None:
        values = _dense(data.layers[layers[at]])
        if layers[at] != "raw" or _are_whole(values):
            return values, "counts", [f"The counts in the layer {layers[at]!r} were read, not X."]
    if data.X is None:
        raise InputError(
            "The AnnData has no X of samples x genes.", "Set X to the layer that you want.", file
        )
    values = _dense(data.X)
    if _are_whole(values):  # also where the counts were put back after a logarithm
        return values, None, []
    if not only_x and data.raw is not None and data.raw.var_names.is_unique:
        genes = data.raw.var_names.get_indexer(data.var_names)
        if (genes >= 0).all() and _are_whole(counts := _dense(data.raw.X)[:, genes]):
            return counts, "counts", ["The counts in .raw were read, not X."]
    # After scanpy's `scale`, X has negative values, and is no longer that logarithm.
    if "log1p" not in data.uns or (values < 0).any():
        return values, None, []
    return values, _LOG_SCALES.get(data.uns["log1p"].get("base") or math.e), []


def _dense(matrix: Any) -> Floats:
    matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix  # of a backed object
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=float)


def _are_whole(values: Floats) -> bool:
    return not ((values < 0) | (values > np.floor(values))).any()


def read(source: Source, _: Hints) -> TableStudy:
    anndata = import_extra("anndata", "anndata", "Reading h5ad")
    h5py = import_extra("h5py", "anndata", "Reading h5ad")
    try:
        with h5py.File(BytesIO(source.data)) as file:
            sizes: list[int] = []
            file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
            check_expansion(len(source.data), sum(sizes), source.path)
            if not {"obs", "var"} <= set(file):
                raise InputError(
                    f"The HDF5 file is not AnnData: it holds {listing(file)}, and no obs and var.",
                    "Load it with the program that reads it, and save it as h5ad or a table.",
                    source.path,
                )
        with warnings.catch_warnings(action="ignore"):  # of old layouts, and of repeated names
            data = anndata.read_h5ad(BytesIO(source.data))
        return anndata_study(data, source.path)
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(
            "Its matrix does not fit in this computer's memory.",
            "If it holds single cells, sum them for each sample first.",
            source.path,
        ) from error
    except Exception as error:  # h5py and anndata raise many kinds, some of them private
        raise InputError(
            f"The HDF5 file is damaged, or too new for this version of anndata ({error}).",
            "Write it again with AnnData.write_h5ad.",
            source.path,
        ) from error


FORMAT = Format(lambda source: source.data.startswith(HDF5_MAGIC), read)
