"""A matrix in a Zarr array that a cluster's workers share."""

import shutil
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import zarr

from steadynorm.core.errors import InputError
from steadynorm.core.types import Floats
from steadynorm.engine.scratch import require_room, scratch_errors
from steadynorm.engine.store import WritableStore, length

_ABSENT = -1.2345678912345e308  # what Zarr reads where a tile has no file; no result is this


class ZarrStore(WritableStore):
    """One file per tile. No two tasks write the same tile, so a task can safely be run again."""

    def __init__(self, path: Path, shape: tuple[int, int], tile: tuple[int, int]) -> None:
        self._folder, self._shape = path.parent, shape
        # A worker's copy is unpickled without this, so only the client removes the files.
        weakref.finalize(self, shutil.rmtree, path, ignore_errors=True)
        with scratch_errors(self._folder):
            require_room(self._folder, shape)
            # Arrays x genes, so that each array's values are adjacent.
            self._array = zarr.create_array(
                str(path),
                shape=shape[::-1],
                chunks=tile[::-1],
                dtype="float64",
                compressors=None,
                fill_value=_ABSENT,
                config={"write_empty_chunks": True},
            )

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    def read(self, rows: slice, columns: slice) -> Floats:
        with scratch_errors(self._folder):
            try:
                values = np.asarray(self._array[columns, rows]).T
            except ValueError as error:  # a tile's file has the wrong length
                raise self._lost() from error
        if (values == _ABSENT).any():
            raise self._lost()
        return values

    def _lost(self) -> InputError:
        return InputError(
            "A part of a matrix is missing from the scratch folder, or cut short.",
            "See that nothing clears the folder and that all workers share it, and run again.",
            self._folder.parent,
        )

    @contextmanager
    def writing(self, rows: slice, columns: slice) -> Iterator[Floats]:
        block = np.empty((length(rows), length(columns)), order="F")
        yield block
        with scratch_errors(self._folder):
            self._array[columns, rows] = block.T
