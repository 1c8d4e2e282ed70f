"""A layout as its file gives it, before it meets a chip, and the cache of these."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from steadynorm.core.types import Bools, Ints
from steadynorm.io.stored_file import Damaged, StoredFile


@dataclass(frozen=True, kw_only=True)
class LayoutFile:
    ids: Sequence[str]  # sorted, so that every form of a layout gives the same rows
    starts: Ints
    pm: Ints
    mm: Ints  # -1 where a probe has no mismatch
    columns: int  # those on which the indices are counted; 0 for the chip's own
    rows: int  # 0 where the file does not give the chip's size
    chips: Sequence[str] = ()  # the names that the file gives to its chip
    controls: Sequence[str] = ()  # the sets that the file marks as controls


def from_probes(
    names: Sequence[str],
    sets: Ints,
    pm: Ints,
    mm: Ints,
    *,
    columns: int,
    rows: int,
    chips: Sequence[str] = (),
) -> LayoutFile:
    """`sets` holds each probe's index into `names`. Sets without probes are dropped."""
    if not len(pm):
        raise Damaged("It holds no expression probe sets.")
    sizes = np.bincount(sets, minlength=len(names))
    kept = sorted(np.flatnonzero(sizes).tolist(), key=names.__getitem__)
    ranks = np.zeros(len(names), dtype=np.intp)
    ranks[kept] = np.arange(len(kept))
    order = np.argsort(ranks[sets], kind="stable")
    return LayoutFile(
        ids=[names[index] for index in kept],
        starts=np.concatenate([[0], sizes[kept].cumsum()]),
        pm=pm[order].astype(np.int32),
        mm=mm[order].astype(np.int32),
        columns=columns,
        rows=rows,
        chips=chips,
    )


def paired(sets: Ints, atoms: Ints, cells: Ints, perfect: Bools) -> tuple[Ints, Ints, Ints]:
    """Each perfect match's set and cell, and the mismatch cell of its atom (its pair), or -1."""
    keys = (sets.astype(np.int64) << 32) + atoms
    order = np.argsort(keys, kind="stable")
    matches, others = order[perfect[order]], order[~perfect[order]]
    mm = np.full(len(matches), -1)
    if len(others):
        nearest = others.take(np.searchsorted(keys[others], keys[matches]), mode="clip")
        mm = np.where(keys[nearest] == keys[matches], cells[nearest], -1)
    return sets[matches], cells[matches], mm


def complements(probe_bases: Ints, target_bases: Ints) -> Bools:
    """Whether each probe is a perfect match. The bases are ASCII codes, in either case."""
    partners = np.full(256, -1)
    partners[list(b"acgtACGT")] = list(b"tgcatgca")
    return np.asarray(partners[probe_bases] == target_bases | 0x20)


_VERSION = 2  # rises whenever a parser's answers change
_ARRAYS = ("starts", "pm", "mm")


def cached(sources: Sequence[StoredFile], parse: Callable[[], LayoutFile]) -> LayoutFile:
    """Layouts are kept by the checksum of their files. A cache that fails is only slower."""
    digest = hashlib.sha256()
    for source in sources:
        digest.update(hashlib.sha256(source.stored()).digest())
    path = _folder() / f"layout-{_VERSION}-{digest.hexdigest()}.npz"
    with suppress(Exception):  # absent, or damaged in any way: zip's checksums tell
        return _load(path)
    layout = parse()
    with suppress(OSError):
        _save(layout, path)
    return layout


def _folder() -> Path:
    if chosen := os.environ.get("STEADYNORM_CACHE"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("steadynorm")


def _load(path: Path) -> LayoutFile:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        return LayoutFile(
            **{name: stored[name] if name in _ARRAYS else stored[name].tolist() for name in stored}
        )


def _save(layout: LayoutFile, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as staging:
        draft = Path(staging, path.name)
        np.savez(draft, **{field.name: getattr(layout, field.name) for field in fields(layout)})
        draft.replace(path)
