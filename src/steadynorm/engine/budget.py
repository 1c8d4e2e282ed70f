"""How a limit on memory is shared between matrices, threads and their buffers."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from steadynorm.core.errors import InputError

MB = 10**6
DEFAULT_CAP = 2000 * MB  # past this, streaming from disk costs little and spares the machine
_LIBRARIES = 300 * MB  # Python with numpy, polars and matplotlib loaded
_PER_THREAD = 100 * MB
_PER_CELL = 90  # bytes, while a text CEL is read and corrected
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?)b?|b)", re.IGNORECASE)


@dataclass(frozen=True)
class Budget:
    total: int  # bytes, for the whole process

    @property
    def matrices(self) -> int:
        """Bytes for matrices that stay in memory. As much again is left for work on them."""
        return max((self.total - _LIBRARIES) // 2, self.total // 8)

    @property
    def text(self) -> int:
        """The largest table that is read whole. As numbers, it may take four times as much."""
        return self.total // 16

    @property
    def threads(self) -> int:
        return max(self.total // _PER_THREAD, 1)

    def chips_at_once(self, cells: int) -> int:
        return max(self.matrices // (_PER_CELL * cells), 1)

    def slab_values(self, threads: int) -> int:
        """How many values a thread reads from a store at once. It holds a few such slabs."""
        return self.total // max(64, 12 * threads) // 8


def budget_for(memory: int | str | None) -> Budget:
    return Budget(min(free_memory() // 2, DEFAULT_CAP) if memory is None else parse_size(memory))


def parse_size(size: int | str) -> int:
    """Bytes, from a number of them or from text with a unit.

    >>> parse_size("600MB"), parse_size("1.5 GiB")
    (600000000, 1610612736)
    """
    count = 0.0
    if not isinstance(size, str):
        count = size
    elif match := _SIZE.fullmatch(size.strip()):
        number, prefix, binary = match.groups()
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        count = float(number) * (1024 if binary else 1000) ** power
    if not count >= 1:
        raise InputError(
            f"{size!r} is not an amount of memory.",
            "Give --memory a positive number with a unit, such as 600MB or 4GB.",
        )
    return int(count)


def size_text(size: int) -> str:
    return f"{size / (1000 * MB):,.1f} GB" if size >= 1000 * MB else f"{size / MB:,.1f} MB"


def usable_cores() -> int:
    """The cores that this process may run on, which under a job scheduler is not all of them."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def free_memory(root: Path = Path("/")) -> int:
    """Bytes that this process can still take, within any container's or batch job's limit."""
    rooms = [psutil.virtual_memory().available]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):
                rooms += _cgroup_rooms(root / "sys/fs/cgroup" / controllers, Path(group))
    return max(min(rooms), 0)


def _cgroup_rooms(mount: Path, group: Path) -> list[int]:
    """The room under each limit from `group` upward. Page cache gives way, so it is not counted."""
    rooms = []
    for level in (group, *group.parents):
        folder = mount / level.relative_to("/")
        for limit, used in (("memory.max", "anon"), ("memory.limit_in_bytes", "total_rss")):
            with suppress(OSError, ValueError):  # no such file, or the limit is "max"
                allowed = int((folder / limit).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                rooms.append(allowed - int(counts.get(used, 0)))
    return rooms
