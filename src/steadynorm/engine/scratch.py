"""Matrices that do not fit in memory: their folder, and a matrix in a scratch file."""

import mmap
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import psutil

from steadynorm.core.errors import InputError
from steadynorm.core.mapped import MappedFile
from steadynorm.core.types import Floats
from steadynorm.engine.budget import size_text
from steadynorm.engine.store import CACHED_VALUES, WritableStore, cut, length, within

VARIABLE = "STEADYNORM_SCRATCH"


_REMEDY = f"Set {VARIABLE} to a folder that you can write to, on a disk with more room."


def scratch_folder() -> Path:
    """The folder that the user named, else a temporary folder that is not itself in memory."""
    if named := os.environ.get(VARIABLE):
        return Path(named).expanduser().absolute()
    usual = Path(tempfile.gettempdir())
    writable = (path for path in (usual, Path("/var/tmp"), Path.home()) if os.access(path, os.W_OK))
    return next((path for path in writable if not _is_in_memory(path)), usual)


def _is_in_memory(folder: Path) -> bool:
    kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    real = folder.resolve()
    kind = next((kinds[path] for path in (real, *real.parents) if path in kinds), None)
    return kind in ("tmpfs", "ramfs")


def require_room(folder: Path, shape: tuple[int, int]) -> None:
    needed, free = 8 * shape[0] * shape[1], shutil.disk_usage(folder).free
    if needed > free:
        raise InputError(
            f"The scratch disk has {size_text(free)} free, and a matrix of {shape[0]:,} rows x "
            f"{shape[1]:,} samples needs {size_text(needed)}.",
            _REMEDY,
            folder,
        )


@contextmanager
def scratch_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"The scratch folder cannot be used: {error.strerror or error}."
        raise InputError(cause, _REMEDY, folder) from error


def scratch_file(folder: Path) -> IO[bytes]:
    with scratch_errors(folder):
        return tempfile.TemporaryFile(dir=folder, prefix="steadynorm-")


def mapped_table(shape: tuple[int, int]) -> Floats:
    """An array to fill, stored by column in a scratch file."""
    folder, size = scratch_folder(), max(8 * shape[0] * shape[1], mmap.PAGESIZE)
    with scratch_file(folder) as file, scratch_errors(folder):
        require_room(folder, shape)
        if hasattr(os, "posix_fallocate"):  # a disk that filled later would end the process
            os.posix_fallocate(file.fileno(), 0, size)
        file.truncate(size)
        mapped = MappedFile(file.fileno(), size)
    values = np.ndarray(shape, np.float64, mapped, order="F")
    mapped.address, mapped.another = values.ctypes.data, mapped_table
    return values


class DiskStore(WritableStore):
    """Bands of `width` arrays, one after another, each stored row by row.

    A pass over arrays reads whole bands, and a pass over genes one run of each band, so either
    reads the file once. The file has no name: the system frees it however the process ends. It is
    not mapped, since mapped pages would count as this process's memory.
    """

    def __init__(self, folder: Path, shape: tuple[int, int], width: int) -> None:
        self._folder, self._shape, self._width = folder, shape, width
        self._lock = threading.Lock()
        with scratch_errors(folder):
            require_room(folder, shape)
            self._file = tempfile.TemporaryFile(dir=folder, prefix="steadynorm-", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    def read(self, rows: slice, columns: slice) -> Floats:
        out = np.empty((length(rows), length(columns)), order="F")
        for run, band, offset in self._pieces(rows, columns):
            piece = np.empty((length(run), length(band)))
            with scratch_errors(self._folder), self._lock:
                self._file.seek(offset)
                if self._file.readinto(piece.data) != piece.nbytes:
                    raise OSError("a scratch file is shorter than what was written to it")
            wanted = slice(max(band.start, columns.start), min(band.stop, columns.stop))
            out[within(run, rows), within(wanted, columns)] = piece[:, within(wanted, band)]
        return out

    @contextmanager
    def writing(self, rows: slice, columns: slice) -> Iterator[Floats]:
        block = np.empty((length(rows), length(columns)), order="F")
        yield block
        for run, band, offset in self._pieces(rows, columns):
            piece = np.ascontiguousarray(block[within(run, rows), within(band, columns)])
            left = piece.data.cast("B")
            with scratch_errors(self._folder), self._lock:
                self._file.seek(offset)
                while left:  # a filling disk takes a part, and refuses only the next write
                    left = left[self._file.write(left) :]

    def _pieces(self, rows: slice, columns: slice) -> Iterator[tuple[slice, slice, int]]:
        """The rows, band and file offset of each run of the file that the rectangle touches."""
        height, arrays = self._shape
        for first in range(columns.start - columns.start % self._width, columns.stop, self._width):
            band = slice(first, min(first + self._width, arrays))
            for run in cut(rows, CACHED_VALUES // self._width):
                yield run, band, 8 * (first * height + run.start * length(band))
