"""The hidden folder in which results are written, and clearing those that a crash left."""

import platform
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

STAGING = ".steadynorm-partial-"
_LOCK = "lock"  # names the machine; the system lets go of it however the process ends


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    # Not mkdtemp: on Windows its owner-only rights would pass to the results.
    folder = parent / f"{STAGING}{secrets.token_hex(8)}"
    folder.mkdir()
    try:
        with (folder / _LOCK).open("wb", buffering=0) as lock:
            with suppress(OSError):  # on a file system without locks, nobody will clear it
                _take(lock.fileno())
                lock.write(platform.node().encode())
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def clear_abandoned(parent: Path) -> None:
    """Only this machine's, since a shared disk may not show another's locks."""
    for folder in parent.glob(f"{STAGING}*"):
        with suppress(OSError):
            with (folder / _LOCK).open("r+b", buffering=0) as lock:
                if lock.read() != platform.node().encode():
                    continue
                lock.seek(0)
                _take(lock.fileno())
            shutil.rmtree(folder)


def _take(descriptor: int) -> None:
    """Raise OSError if a running job holds the file."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
