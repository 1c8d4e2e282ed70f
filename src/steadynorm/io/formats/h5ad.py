"""AnnData, in memory and as h5ad. It holds samples x genes, the transpose of a study."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from steadynorm.core.errors import InputError, import_extra
from steadynorm.core.study import TableStudy
from steadynorm.io.annotation import with_symbol
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.sheet import frame_columns
from steadynorm.io.size_limits import check_expansion, check_shape
from steadynorm.io.tabular.source import HDF5_MAGIC, Source


def anndata_study(data: Any) -> TableStudy:
    """`X` as genes x arrays, with `obs` as the sheet and `var` as the annotation."""
    return _study(data.X, data.obs, data.var, None)


def read(source: Source, _: Hints) -> TableStudy:
    reader = import_extra("anndata.io", "anndata", "Reading h5ad")
    h5py = import_extra("h5py", "anndata", "Reading h5ad")
    try:
        with h5py.File(BytesIO(source.data)) as file:
            sizes: list[int] = []
            file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
            check_expansion(len(source.data), sum(sizes), source.path)
            matrix, obs, var = (reader.read_elem(file[key]) for key in ("X", "obs", "var"))
        return _study(matrix, obs, var, source.path)
    except InputError:
        raise
    except Exception as error:  # h5py and anndata raise many kinds, some of them private
        raise InputError(
            f"The HDF5 file is damaged, or is not AnnData with X, obs and var ({error}).",
            "Write it again with AnnData.write_h5ad.",
            source.path,
        ) from error


def _study(matrix: Any, obs: Any, var: Any, file: Path | None) -> TableStudy:
    if matrix is None or matrix.shape != (len(obs), len(var)):
        raise InputError(
            "The AnnData has no X of samples x genes.", "Set X to the layer that you want.", file
        )
    check_shape(len(var), len(obs), file)
    dense = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    return TableStudy(
        ids=[str(name) for name in var.index],
        samples=[str(name) for name in obs.index],
        values=np.asarray(dense, dtype=float).T,
        format="AnnData",
        sheet=frame_columns(obs.reset_index(drop=True)),
        annotation=with_symbol(frame_columns(var.reset_index(drop=True))),
    )


FORMAT = Format(lambda source: source.data.startswith(HDF5_MAGIC), read)
