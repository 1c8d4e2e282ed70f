"""model.npz: a description in JSON and groups of named arrays, which load without pickle."""

import hashlib
import json
import uuid
import zlib
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.fit import Frozen
from steadynorm.io.size_limits import unpacked_limit
from steadynorm.io.stored_file import unreadable

FORMAT_VERSION = 2
MAX_MODEL_BYTES = 2**31  # unpacked; the largest chips make a few hundred MB

_VERSION, _DESCRIPTION, _CHECKSUM = "steadynorm_format", "description", "sha256"
_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, MemoryError, OSError)
_REMEDY = "Give the model.npz that `steadynorm run` wrote, or copy it again."


def write_model(path: Path, description: Mapping[str, Any], groups: Mapping[str, Frozen]) -> None:
    """Write the file whole, or leave what was at `path` as it is."""
    text = json.dumps(description, separators=(",", ":")).encode()
    members: dict[str, Any] = {
        _VERSION: np.array(FORMAT_VERSION),
        _DESCRIPTION: np.frombuffer(text, np.uint8),
        **{f"{group}.{name}": arrays[name] for group, arrays in groups.items() for name in arrays},
    }
    members[_CHECKSUM] = np.frombuffer(_checksum(members), np.uint8)
    unfinished = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        with unfinished.open("xb") as file, ZipFile(file, "w") as archive:
            for name, array in members.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
        unfinished.replace(path)
    except OSError as error:
        raise InputError(
            f"The model cannot be written: {error.strerror or error}.",
            "Check that the folder exists, is yours to write to and has room.",
            path,
        ) from error
    finally:
        if unfinished.exists():
            unfinished.unlink()


def read_model(path: Path) -> tuple[int, dict[str, Any], Mapping[str, Frozen]]:
    """The format version, the description and the groups of arrays, just as they were written."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise unreadable(path, error) from error
    try:
        with file, ZipFile(file) as archive:
            _check_header(archive, path)
            members = {
                name.removesuffix(".npy"): _read_member(archive, name)
                for name in archive.namelist()
            }
            if bytes(members.pop(_CHECKSUM, b"")) != _checksum(members):
                raise InputError("The model was changed after it was written.", _REMEDY, path)
            version = int(members.pop(_VERSION))
            return version, json.loads(members.pop(_DESCRIPTION).tobytes()), _grouped(members)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError("The file is damaged, or is not a model.", _REMEDY, path) from error


def _check_header(archive: ZipFile, path: Path) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > (limit := min(MAX_MODEL_BYTES, unpacked_limit(path.stat().st_size))):
        cause = f"The file unpacks to {size:,} bytes, and the limit for this model is {limit:,}."
        raise InputError(cause, _REMEDY, path)
    if f"{_VERSION}.npy" not in archive.namelist():
        raise InputError("The file is not a steadynorm model.", _REMEDY, path)
    version = _read_member(archive, f"{_VERSION}.npy").item()
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"The model has format version {version}, "
            f"and this release reads versions up to {FORMAT_VERSION}.",
            "Upgrade steadynorm to the release that wrote it, or a later one.",
            path,
        )


def _grouped(members: Frozen) -> Mapping[str, Frozen]:
    groups: dict[str, dict[str, Any]] = {}
    for key, array in members.items():
        group, _, name = key.partition(".")
        groups.setdefault(group, {})[name] = array
    return groups


def _read_member(archive: ZipFile, name: str) -> Any:
    """Read to its end first, so that the zip's checksum is checked before anything is parsed."""
    info = archive.getinfo(name)
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others unpack without a bound
        raise BadZipFile(name)
    with archive.open(info) as member:
        return np.lib.format.read_array(BytesIO(member.read(info.file_size)), allow_pickle=False)


def _checksum(members: Frozen) -> bytes:
    """Covers names, types and shapes too: a zip file's own checksums miss a lost member."""
    digest = hashlib.sha256()
    for name in sorted(members):
        array = np.asarray(members[name])
        digest.update(json.dumps([name, array.dtype.str, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.digest()
