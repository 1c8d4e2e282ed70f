"""Finding a layout, reading it in any of its forms, and holding it against the chip."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Layout
from steadynorm.io.affymetrix import cdf, cdf_package, pgf, probe_table
from steadynorm.io.affymetrix.cel import is_cel
from steadynorm.io.affymetrix.chip_names import (
    UNKNOWN,
    chip_key,
    is_catalogue_chip,
    where_to_get_layout,
)
from steadynorm.io.affymetrix.layout_file import LayoutFile, cached
from steadynorm.io.stored_file import StoredFile, folder_files, tar_members

_ENDINGS = re.compile(r"(\.(gz|tgz|tar|cdf|pgf|clf|mps|tsv|csv|txt|xlsx|parquet))+$", re.IGNORECASE)
_GEO_PLATFORM = re.compile(r"^GPL\d+_")
_PGF_HEAD_BYTES = 2**12


def find_layout(sources: Sequence[StoredFile], chip: str) -> StoredFile | None:
    """The one layout among `sources`, or else the one that bears the chip's name."""
    found = [source for source in sources if _looks_like_layout(source)]
    named = [source for source in found if chip_key(chip) in map(chip_key, _names(source))]
    if len(named or found) > 1:
        raise InputError(
            f"There are several layouts: {listing(source.name for source in named or found)}.",
            f"Choose the one for {chip} with --layout.",
        )
    return next(iter(named or found), None)


def layout_files(source: StoredFile) -> list[StoredFile]:
    """The files that make up a layout: one, or a PGF, its CLF and perhaps an MPS."""
    if not source.has_suffix(".pgf", ".clf", ".mps"):
        return [source]
    source.stored(1)  # a wrong path is reported as that
    beside = tar_members(source.path) if source.member else folder_files(source.path.parent)
    files = []
    for suffix in (".pgf", ".clf", ".mps"):
        kind = [other for other in beside if other.has_suffix(suffix)]
        same = [other for other in kind if _stem(other) == _stem(source)]
        if source.has_suffix(suffix):
            files.append(source)
        elif suffix == ".mps":
            files += same[:1]
        else:
            # HuEx-1_0-st-v2.r2.pgf goes with HuEx-1_0-st-v2.r2.dt1.hg18.core.mps.
            near = same or [other for other in kind if source.name.startswith(_stem(other))] or kind
            if len(near) != 1:
                raise InputError(
                    f"It needs one {suffix[1:].upper()} file, and {len(near)} are beside it.",
                    f"Put {_stem(source)}{suffix} in the same folder.",
                    str(source),
                )
            files += near
    return files


def read_layout(files: Sequence[StoredFile], chip: str, columns: int, rows: int) -> Layout:
    """The layout in `files`, for a chip of this name and size."""
    source = files[0]
    parsed = cached(files, partial(_parse, files))
    # A PGF lists every chip that it serves. Other layouts may carry any name.
    claims = [name for name in parsed.chips if len(files) > 1 or is_catalogue_chip(name)]
    if not claims and is_catalogue_chip(_stem(source)):
        claims = [_stem(source)]
    if found := _mismatch(claims, (parsed.columns, parsed.rows), chip, (columns, rows)):
        raise _another_chip(found, chip, source)

    cells = np.stack([parsed.pm, parsed.mm]).astype(np.intp)
    fits = True
    if parsed.columns not in (0, columns):
        y, x = np.divmod(np.maximum(cells, 0), parsed.columns)
        cells, fits = np.where(cells < 0, -1, y * columns + x), x.max() < columns
    if not fits or cells.max() >= columns * rows:
        raise _another_chip(f"has probes outside its {columns} x {rows} cells", chip, source)
    pm, mm = cells
    return Layout(
        name=_stem(source),
        ids=parsed.ids,
        starts=parsed.starts,
        pm=pm,
        mm=mm if (mm >= 0).mean() >= 0.5 else None,  # PM-only chips keep a few control pairs
        columns=columns,
        rows=rows,
    )


def check_chip(
    claims: Sequence[str], claimed_size: tuple[int, int], chip: str, size: tuple[int, int]
) -> None:
    """Refuse arrays of another chip than that of a layout that is settled, as a model's is."""
    if found := _mismatch(claims, claimed_size, chip, size):
        raise InputError(
            f"The CEL files are of {chip}, and the stored layout is for another chip: it {found}.",
            "Give arrays of that chip, or normalize these as a study of their own.",
        )


def _mismatch(
    claims: Sequence[str], claimed_size: tuple[int, int], chip: str, size: tuple[int, int]
) -> str | None:
    """What shows that a layout is for another chip: its size, or the chips that it claims."""
    if all(claimed_size) and claimed_size != size:
        return "has {} x {} cells, not {} x {}".format(*claimed_size, *size)
    if claims and chip != UNKNOWN and chip_key(chip) not in map(chip_key, claims):
        return f"is that of {claims[0][:80]}"
    return None


def _another_chip(found: str, chip: str, source: StoredFile) -> InputError:
    cause = f"The CEL files are of {chip}, and this layout is for another chip: it {found}."
    return InputError(cause, where_to_get_layout(chip), str(source))


def _parse(files: Sequence[StoredFile]) -> LayoutFile:
    if len(files) > 1:
        return pgf.read_layout(*files)
    source = files[0]
    with source.blamed():
        start = source.start(16)
        if start.startswith(cdf.TEXT_MAGIC):
            return cdf.read_text(source.content())
        if start.startswith(cdf.BINARY_MAGIC):
            return cdf.read_binary(source.content())
        if is_cel(start):
            raise InputError("It is a CEL file, not a layout.", where_to_get_layout(UNKNOWN))
        if source.is_tar():
            return cdf_package.read_layout(source)
        return probe_table.read_layout(source.path)


def _looks_like_layout(source: StoredFile) -> bool:
    if source.has_suffix(".tar", ".tgz"):
        return "cdf" in source.name.lower()
    if source.has_suffix(".tsv", ".csv", ".txt") and not source.member:
        return b"pm_x" in source.start(256).lower()
    return source.has_suffix(".cdf", ".pgf")


def _names(source: StoredFile) -> list[str]:
    return [_stem(source), *pgf.chip_types(source.start(_PGF_HEAD_BYTES))]


def _stem(source: StoredFile) -> str:
    return _GEO_PLATFORM.sub("", _ENDINGS.sub("", source.name))
