"""Files on disk, in folders and in tar archives, which are read in place and gunzipped."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from itertools import chain, repeat
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.io.size_limits import check_expansion, check_size, unpacked_limit
from steadynorm.io.tool_folders import nested_outputs, refuse_several_tools, tool_of

_GZIP_WINDOW = 31
_GZIP_HEADER_BYTES = 2**12


class Damaged(Exception):
    """What a parser raises: the cause, as a sentence. `StoredFile.blamed` adds the file."""


class CutShort(Damaged):
    """The file ends too soon."""


@dataclass(frozen=True)
class StoredFile:
    path: Path
    member: str | None = None
    offset: int = 0
    size: int | None = None
    # A relative path must mean the same on a cluster's workers, and after a change of folder.
    home: Path = field(default_factory=Path.cwd)

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    def __str__(self) -> str:
        return f"{self.path}:{self.member}" if self.member else str(self.path)

    def has_suffix(self, *suffixes: str) -> bool:
        """Whether the name ends so, in any case, perhaps before `.gz`."""
        return self.name.lower().removesuffix(".gz").endswith(suffixes)

    def stored_size(self) -> int:
        try:
            size = (self.home / self.path).stat().st_size if self.size is None else self.size
        except OSError as error:
            raise unreadable(self.path, error) from error
        check_size(size, str(self))
        return size

    def stored(self, most: int | None = None) -> bytes:
        """The bytes as they are on disk."""
        path, size = self.home / self.path, self.stored_size()
        try:
            if self.size is None and most is None:  # so that a list of ids may come from a pipe
                return path.read_bytes()
            with path.open("rb") as file:
                file.seek(self.offset)
                return file.read(min(size, most or size))
        except OSError as error:
            raise unreadable(self.path, error) from error

    def content(self) -> bytes:
        return gunzip(self.stored(), str(self))

    def parts(self, size: int) -> Iterator[bytes]:
        """The content of a file that is in no archive, `size` bytes at a time."""
        try:
            with (self.home / self.path).open("rb") as file:
                if self.stored(2) == GZIP_MAGIC:
                    yield from _inflated(file, self.stored_size(), repeat(size), str(self))
                else:
                    yield from iter(lambda: file.read(size), b"")
        except OSError as error:
            raise unreadable(self.path, error) from error

    def start(self, size: int) -> bytes:
        """Up to `size` bytes of the content; fewer where it ends or is damaged."""
        stored = self.stored(size + size // 8 + _GZIP_HEADER_BYTES)
        if not stored.startswith(GZIP_MAGIC):
            return stored[:size]
        try:
            return isal_zlib.decompressobj(_GZIP_WINDOW).decompress(stored, size)
        except isal_zlib.error:  # type: ignore[misc]  # isal's stubs mistype it
            return b""

    def is_tar(self) -> bool:
        return self.start(262)[257:] == b"ustar"

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this file in the errors of a parser, which sees only bytes."""
        try:
            yield
        except Damaged as error:
            raise InputError(str(error), "Download or copy it again.", str(self)) from error
        except InputError as error:
            raise InputError(error.cause, error.remedy, str(self), error.place) from error


def folder_files(folder: Path) -> list[StoredFile]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise unreadable(folder, error) from error
    return _visible([StoredFile(path) for path in paths if not path.is_dir()])


def tar_members(path: Path) -> list[StoredFile]:
    import tarfile

    if StoredFile(path).stored(2) == GZIP_MAGIC:
        raise InputError(
            "A gzipped tar archive cannot be read in place.",
            "Unpack it, and give the folder or the plain .tar file.",
            path,
        )
    try:
        with tarfile.open(path, "r:") as archive:
            members = archive.getmembers()
            # tarfile takes a cut or damaged header for the end, which would drop arrays silently.
            end = StoredFile(path, offset=archive.offset).stored(tarfile.BLOCKSIZE)
        if end != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("no end marker")
    except (tarfile.TarError, OSError, ValueError) as error:
        raise InputError(
            "The tar archive is cut short or damaged.", "Download it again.", path
        ) from error
    return _visible(
        [
            StoredFile(path, item.name, item.offset_data, item.size)
            for item in members
            if item.isfile()
        ]
    )


def _visible(files: list[StoredFile]) -> list[StoredFile]:
    """Without hidden files, such as the `._x.CEL` that macOS leaves beside each file."""
    return [file for file in files if not file.name.startswith(".")]


GZIP_MAGIC = b"\x1f\x8b"
_PIECE = 2**20
_BROKEN_GZIP: Any = (EOFError, igzip.BadGzipFile, isal_zlib.error)  # isal mistypes its error


def gunzip(data: bytes, file: str | Path) -> bytes:
    """Inflate `data` if it is gzip, within the limit on expansion. `file` names it in errors."""
    if not data.startswith(GZIP_MAGIC):
        return data
    # The last bytes usually give the size, and a content read in one piece is never copied.
    stated = min(max(int.from_bytes(data[-4:], "little"), 1), unpacked_limit(len(data)))
    return b"".join(_inflated(BytesIO(data), len(data), chain([stated], repeat(_PIECE)), file))


def _inflated(
    packed: IO[bytes], packed_size: int, sizes: Iterator[int], file: str | Path
) -> Iterator[bytes]:
    unpacked = 0
    try:
        with igzip.open(packed) as stream:  # type: ignore[no-untyped-call]
            while piece := stream.read(next(sizes)):
                unpacked += len(piece)
                check_expansion(packed_size, unpacked, file)
                yield piece
    except _BROKEN_GZIP as error:
        raise InputError(
            "The gzip stream is cut short or damaged.", "Download or copy the file again.", file
        ) from error


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"It cannot be read: {error.strerror or error}.", "Check the path and its rights.", path
    )


_COMPANION = re.compile(
    r"(?i)(?:~.*|readme.*|licen[cs]e.*|(?:samples|targets|sample.?sheet|filelist|truth\w*)\.\w+|GPL\d+.*"
    r"|.*\.(?:sdrf|idf|adf)\.txt"
    r"|.*\.(?:cls|gal|gmt|bgx|summary|md|pdf|docx?|html?|json|xml|log|png|jpe?g|tiff?|r|py|sh|ini|db)"
    r")(?:\.gz)?"
)


def _tool_outputs(path: Path, inside: Sequence[StoredFile]) -> list[StoredFile]:
    """The files that a tool names as its counts, among its logs, indices and alignments."""
    outputs = [file for file in inside if tool_of(file.name)]
    if not outputs and path.is_dir():
        outputs = [StoredFile(found) for found in nested_outputs(path)]
    refuse_several_tools((file.name for file in outputs), path)
    return outputs


def data_files(
    paths: Sequence[Path], others: Collection[Path]
) -> tuple[list[StoredFile], list[str]]:
    """The files of data, and notes.

    In a folder or an archive, `others` and such companions as a README are passed over.
    """
    resolved = {path.resolve() for path in others}
    files: list[StoredFile] = []
    passed: list[str] = []
    for path in paths:
        if not path.is_dir() and not StoredFile(path).is_tar():
            files.append(StoredFile(path))
            continue
        inside = folder_files(path) if path.is_dir() else tar_members(path)
        inside = [file for file in inside if file.path.resolve() not in resolved]
        if outputs := _tool_outputs(path, inside):
            passed += [file.name for file in inside if not (file.member or tool_of(file.name))]
            files += outputs
            continue
        passed += [file.name for file in inside if _COMPANION.fullmatch(file.name)]
        if not (kept := [file for file in inside if not _COMPANION.fullmatch(file.name)]):
            raise InputError("It holds no file of data.", "Give the files themselves.", path)
        files += kept
    note = f"These files are not data, and were passed over: {listing(dict.fromkeys(passed))}."
    return files, [note] if passed else []
