"""Bioconductor's and Brainarray's `*cdf` source packages."""

import bz2
import lzma
import tarfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from steadynorm.core.errors import InputError, import_extra
from steadynorm.io.affymetrix.fields import MAX_SIDE
from steadynorm.io.affymetrix.layout_file import LayoutFile, from_probes
from steadynorm.io.size_limits import check_expansion, unpacked_limit
from steadynorm.io.stored_file import Damaged, StoredFile, gunzip


def read_layout(source: StoredFile) -> LayoutFile:
    parser = import_extra("rdata.parser", "rdata", "Reading a Bioconductor cdf package")
    content = source.content()
    try:
        environments = {
            name: dict(_variables(value))
            for data in _saved_data(content, source)
            for name, value in _pairs(parser.parse_data(data, extension=".rda").object)
            if value.info.type.name == "ENV"
        }
        return _layout(environments)
    except (InputError, Damaged):
        raise
    except Exception as error:  # rdata and the decompressors raise many kinds on damaged bytes
        raise Damaged("It is cut short or damaged, or is not a cdf package.") from error


def _saved_data(content: bytes, source: StoredFile) -> Iterator[bytes]:
    """The package's R data files, unpacked within the limits."""
    with tarfile.open(fileobj=BytesIO(content), mode="r:") as package:
        for member in package:
            path = PurePosixPath(member.name.lower())
            if path.parent.name == "data" and path.suffix in (".rda", ".rdata"):
                packed = content[member.offset_data : member.offset_data + member.size]
                data = gunzip(packed, str(source))
                if packed.startswith((b"BZh", b"\xfd7zXZ")):
                    kind = bz2.BZ2Decompressor if packed[:1] == b"B" else lzma.LZMADecompressor
                    data = kind().decompress(packed, unpacked_limit(len(packed)) + 1)
                    check_expansion(len(packed), len(data), str(source))
                if data.startswith(b"RD"):
                    yield data


def _layout(environments: dict[str, dict[str, Any]]) -> LayoutFile:
    size = next((found for found in environments.values() if "NCOL" in found), None)
    name, sets = next((name, found) for name, found in environments.items() if found is not size)
    # Each set is a matrix with a pm and an mm column, counted from 1.
    tables = [np.ma.filled(matrix.value, 0).reshape(2, -1) for matrix in sets.values()]
    numbers = np.repeat(np.arange(len(tables)), [table.shape[1] for table in tables])
    cells = np.nan_to_num(np.concatenate(tables, axis=1)) - 1
    if cells.min() < -1 or cells.max() >= MAX_SIDE**2:
        raise Damaged("It places a probe outside any chip.")
    pm, mm = cells.astype(np.intp)
    columns, rows = (int(size[key].value[0]) if size else 0 for key in ("NCOL", "NROW"))
    used = pm >= 0
    return from_probes(
        list(sets), numbers[used], pm[used], mm[used], columns=columns, rows=rows, chips=[name]
    )


def _variables(environment: Any) -> Iterator[tuple[str, Any]]:
    """An environment's variables. rdata's own conversion to Python takes far longer than this."""
    for chain in [environment.value.frame, *(environment.value.hash_table.value or ())]:
        yield from _pairs(chain)


def _pairs(pairlist: Any) -> Iterator[tuple[str, Any]]:
    while pairlist.info.type.name == "LIST":
        symbol = pairlist.tag.referenced_object or pairlist.tag
        value, pairlist = pairlist.value
        yield symbol.value.value.decode(errors="replace"), value.referenced_object or value
