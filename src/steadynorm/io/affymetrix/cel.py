"""CEL files of any version, plain or gzipped, and finding them in folders and archives."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.types import Floats
from steadynorm.io.affymetrix.cel_versions import VERSIONS, Header, Scan
from steadynorm.io.affymetrix.fields import cell_indices
from steadynorm.io.stored_file import CutShort, Damaged, StoredFile, folder_files, tar_members

_CHP_MAGIC = (b"\x41\0\0\0", b"GeneChip Sequence File")
_HEADER_BYTES = (2**13, 2**17)  # the usual header, and one with many parents


@dataclass(frozen=True)
class CelReader:
    """Reads one chip's intensities when called. With `masks`, masked cells are gaps."""

    source: StoredFile
    header: Header
    masks: bool = False

    def __call__(self) -> Floats:
        data = self.source.content()
        with self.source.blamed():
            scan = _parsers(data)[1](data)
            if scan.header != self.header:
                raise Damaged("It changed while it was being read.")
            with np.errstate(invalid="ignore"):  # damaged bytes can be signalling NaNs
                cells = np.asarray(scan.intensities, dtype=np.float64)
            low, high = cells.min(), cells.max()
            if not 0 <= low <= high < np.inf:
                raise Damaged("It is damaged: some intensities are negative or not numbers.")
            if low == high:
                raise Damaged(f"Every cell has the intensity {low:g}.")
            if self.masks:
                x, y = scan.masked.T
                cells[cell_indices(x, y, self.header.columns, self.header.rows)] = np.nan
        return cells


def is_cel(start: bytes) -> bool:
    return any(map(start.startswith, VERSIONS))


def open_cel(source: StoredFile) -> CelReader:
    """Read the header, and little more of the file than that."""
    with source.blamed():
        for size in _HEADER_BYTES:
            with suppress(CutShort):
                return CelReader(source, _header(source.start(size)))
        return CelReader(source, _header(source.content()))


def _header(data: bytes) -> Header:
    return _parsers(data)[0](data)


def _parsers(data: bytes) -> tuple[Callable[[bytes], Header], Callable[[bytes], Scan]]:
    for magic, parsers in VERSIONS.items():
        if data.startswith(magic):
            return parsers
    if not data:
        raise CutShort("It is empty.")
    what = "a CHP file of results" if data.startswith(_CHP_MAGIC) else "not a CEL file"
    raise InputError(f"It is {what}.", "Give the samples' CEL files.")


@contextmanager
def collecting(errors: list[InputError]) -> Iterator[None]:
    """Keep an error for later, so that every bad file can be listed at once."""
    try:
        yield
    except InputError as error:
        errors.append(error)


def all_at_once(errors: Sequence[InputError]) -> InputError:
    if len(errors) == 1:
        return errors[0]
    listed = "".join(f"\n  {error.file}: {error.cause}" for error in errors)
    return InputError(
        f"{len(errors)} files cannot be used:{listed}\n",
        "Download or copy them again, or leave them out with --exclude.",
    )


def holds_cels(paths: Sequence[Path]) -> bool:
    """Whether any path is a CEL file, or an archive or a folder of them."""
    return any(_is_chip_input(file) for path in paths for file in _files(path))


def cel_sources(path: Path) -> list[StoredFile]:
    sources = []
    for file in _files(path):
        if file.has_suffix(".cel") or not (file.has_suffix(".tar") or file.is_tar()):
            sources.append(file)
        else:
            sources += [member for member in tar_members(file.path) if member.has_suffix(".cel")]
    if not sources:
        raise InputError(
            "It holds no files named *.CEL or *.CEL.gz.",
            "Give CEL files; unpack an archive of other files first.",
            path,
        )
    return sources


def _is_chip_input(source: StoredFile) -> bool:
    if source.is_tar():
        return any(member.has_suffix(".cel") for member in tar_members(source.path))
    if source.has_suffix(".zip"):  # as ArrayExpress gives its raw files
        raise InputError(
            "A zip archive cannot be read in place.", "Unzip it, and give the folder.", source.path
        )
    return source.has_suffix(".cel", ".chp") or is_cel(source.start(16))


def _files(path: Path) -> list[StoredFile]:
    """A file, or a folder's CEL files; its GEO archives only where they are not yet unpacked."""
    if not path.is_dir():
        return [StoredFile(path)]
    files = folder_files(path)
    cels = [file for file in files if file.has_suffix(".cel")]
    return cels or [file for file in files if file.has_suffix("_raw.tar")]
