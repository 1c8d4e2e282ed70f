"""How large an input may be. Each limit is far above what real studies need."""

from pathlib import Path

from steadynorm.core.errors import InputError

MAX_FILE_BYTES = 8 * 2**30  # one file, after unpacking
MAX_EXPANSION = 200  # unpacked size over packed size; real data reach about 30
EXPANSION_ALLOWANCE = 64 * 2**20  # any packed file may grow to this, whatever the ratio
MAX_VALUES = 2 * 10**9  # rows x columns of one table
MAX_ROWS = 10**7  # an exon array has 5.5 million probes
MAX_COLUMNS = 200_000
MAX_WORKBOOK_CELLS = 5 * 10**7  # rows x columns of one worksheet, which is held whole


def unpacked_limit(packed: int) -> int:
    """The most bytes that `packed` bytes of an archive may become."""
    return min(MAX_FILE_BYTES, max(EXPANSION_ALLOWANCE, MAX_EXPANSION * packed))


def check_size(size: int, file: str | Path) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"The file has {size / 2**30:.1f} GiB, and the limit is {MAX_FILE_BYTES // 2**30} GiB.",
            "Split its samples over several files, which are joined by id.",
            file,
        )


def check_expansion(packed: int, unpacked: int, file: str | Path) -> None:
    if unpacked > (limit := unpacked_limit(packed)):
        raise InputError(
            f"The file's {packed:,} bytes unpack to more than the limit of {limit:,}.",
            "If it is what you meant to read, unpack it or save it as plain text first.",
            file,
        )


def check_shape(rows: int, columns: int, file: str | Path | None, most: int = MAX_VALUES) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > most:
        raise InputError(
            f"The table has {rows:,} rows and {columns:,} columns, and the limits are "
            f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {most:,} cells.",
            "Check that it is an expression table, and remove what is not part of the study.",
            file,
        )
