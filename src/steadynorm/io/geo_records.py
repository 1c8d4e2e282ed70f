"""What GEO's files hold: marked tables, SOFT's entities, and a sheet of what is said of samples."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.types import Scale
from steadynorm.io.spelling import column_key, find_column, shared_start, stated_scale
from steadynorm.io.tabular.grid import Cells, tidy
from steadynorm.io.tabular.header import first_row
from steadynorm.io.tabular.rows import split_line
from steadynorm.io.tabular.source import Source
from steadynorm.io.tabular.text_grid import TextGrid


def find_marker(data: bytes, name: str) -> re.Match[bytes] | None:
    """The line `!name`, with the line end before it."""
    return re.search(rb'\n"?!(?i:%s)\b[^\n]*' % name.encode(), data)


def marked_table(data: bytes, kind: str, file: Path, first_line: int = 1) -> TextGrid | None:
    """The table of that kind, or None where it is absent or has no rows."""
    if not (begin := find_marker(data, f"{kind}_table_begin")):
        return None
    if not (end := find_marker(data, f"{kind}_table_end")):
        raise InputError(
            f"The file is cut short: its table has no !{kind}_table_end line.",
            "Download it again.",
            file,
        )
    table = data[begin.end() + 1 : end.start() + 1]
    if b"\n" not in table.strip():
        return None
    line = first_line + data.count(b"\n", 0, begin.end() + 1)
    return TextGrid(table, file, first_row, first_line=line)


def only_metadata(source: Source) -> InputError:
    links = re.findall(rb"(?im)^\W+\w+_supplementary_file.*", source.data)
    found = re.findall(r'/([^/\s",;]+)(?![^\s",;])', b" ".join(links).decode())
    offered = f" It offers {listing(dict.fromkeys(found))}." if found else ""
    return InputError(
        "The series holds only metadata: its table has no rows, as is usual for sequencing."
        + offered,
        "Give the series' supplementary files as the input, and this file as --samples.",
        source.path,
    )


Fields = Sequence[tuple[str, str]]  # GEO's keys, without `!Sample_`, and their values

_KEPT = {
    "geo_accession": "geo_accession",
    "title": "title",
    "source_name_ch1": "source",
    "source_name_ch2": "source (ch2)",
    "organism_ch1": "organism",
    "platform_id": "platform",
}
_REPLICATE = re.compile(
    r"(?i)(?:[\W_]*(?<![a-z])(?:(?:bio(?:logical)?|tech(?:nical)?)[\W_]*)?rep(?:licate)?"
    r"[\W_]*(?:\d+|[a-z])(?![^\W_])\)?|[\s_.,#-]*\d{1,3}$)"
)


def sample_columns(samples: Sequence[Fields]) -> dict[str, Cells]:
    """Characteristics go by their keys, in whatever order and number each sample has them."""
    columns: dict[str, Cells] = {}
    spelling: dict[str, str] = {}
    for at, fields in enumerate(samples):
        for key, value in _entries(fields):
            name = spelling.setdefault(" ".join(key.casefold().split()), key)
            cells = columns.setdefault(name, [None] * len(samples))
            if value and value != cells[at]:
                cells[at] = f"{cells[at]}; {value}" if cells[at] else value
    return columns


def naming_descriptions(samples: Sequence[Fields]) -> dict[str, Cells]:
    """The lines of description that tell all samples apart. Raw tables are often headed by them."""
    lines = zip_longest(*([text for key, text in f if key == "description"] for f in samples))
    naming = [list(line) for line in lines if len(set(line)) == len(samples)]
    return {f"description {number}": line for number, line in enumerate(naming, 1)}


def _entries(fields: Fields) -> Iterator[tuple[str, str]]:
    yield from ((_KEPT[key], value) for key, value in fields if key in _KEPT)
    reserved = {column_key(name) for name in _KEPT.values()}
    for key, value in _characteristics(fields):
        yield f"{key} (ch1)" if column_key(key) in reserved else key, value


def _characteristics(fields: Fields) -> Iterator[tuple[str, str]]:
    for field, text in fields:
        if field.startswith("characteristics"):
            key, colon, value = (part.strip() for part in text.partition(":"))
            key, value = (key, value) if colon and key else ("characteristics", text)
            yield f"{key} (ch2)" if field.endswith("ch2") else key, value


def add_title_groups(columns: dict[str, Cells]) -> list[str]:
    """Add a column `group` where the titles are names with replicate numbers; return the note."""
    titles = columns.get("title", [None])
    if None in titles or find_column(list(columns), "group") is not None:
        return []
    words = [re.findall(r"[^\s_,]+", _REPLICATE.sub("", title or "")) for title in titles]
    start, end = shared_start(words), shared_start([each[::-1] for each in words])
    if any(len(each) <= start + end for each in words):  # one name is part of another
        start, end = max(min(start, min(map(len, words)) - 1), 0), 0
    groups = [" ".join(each[start : len(each) - end]) for each in words]
    sizes = Counter(groups)
    if "" in sizes or len(sizes) < 2 or min(sizes.values()) < 2:
        return []
    columns["group"] = list(groups)
    return [f"The sheet's column 'group' was made from the samples' titles: {listing(sizes)}."]


def processing_scale(samples: Sequence[Fields], legends: Iterable[str] = ()) -> Scale | None:
    """The logarithm that the legend of the column VALUE names, or else the processing's text."""
    told = (text for fields in samples for key, text in fields if key == "data_processing")
    return stated_scale(legends) or stated_scale(told)


def channel_notes(samples: Sequence[Fields]) -> list[str]:
    if not any(("channel_count", "2") in fields for fields in samples):
        return []
    return [
        "The arrays have two channels, for which GEO holds log ratios, not intensities. "
        "To normalize on intensities, give the series' raw files."
    ]


_SERIES_START = re.compile(
    rb'(?im)^"?!(series_\w+|sample_\w+)"?[\t,;]|^"?!series_matrix_table_begin'
)
_RECORD = re.compile(r'(?is) *"?!sample_([\w/]+) *"?([\t,;])(.*)')


def is_series_matrix(source: Source) -> bool:
    return _SERIES_START.search(source.start[:4096]) is not None


def series_samples(source: Source) -> list[Fields]:
    """Each sample's fields. A record runs up to the next key, since a cell can hold line ends."""
    table = find_marker(source.data, "series_matrix_table_begin")
    if table is None:
        raise InputError(
            "The series matrix is cut short: it has no !series_matrix_table_begin line.",
            "Download it again.",
            source.path,
        )
    records = re.split(r'(?i)\n(?= *"?!(?:series|sample)_)', source.data[: table.start()].decode())
    rows = [
        (
            found[1].lower(),
            [tidy(" ".join(cell.split())) for cell in split_line(found[3], found[2])],
        )
        for record in records
        if (found := _RECORD.fullmatch(record.rstrip("\n")))
    ]
    count = max((len(cells) for _, cells in rows), default=0)
    samples: list[list[tuple[str, str]]] = [[] for _ in range(count)]
    for key, cells in rows:
        for fields, cell in zip(samples, cells, strict=False):
            if cell:
                fields.append((key, cell))
    return [fields for fields in samples if fields]


_SOFT_START = re.compile(rb"(?i)\s*\^(database|dataset|series|platform|sample|annotation)\b")


@dataclass(frozen=True)
class Entity:
    """A part of a SOFT file, with `!key = value` lines and perhaps a table."""

    kind: str  # "sample", "platform", "dataset", "subset" ...
    name: str
    data: bytes
    file: Path
    first_line: int

    @cached_property
    def head(self) -> str:
        table = find_marker(self.data, r"\w+_table_begin")
        return self.data[: table.start() if table else None].decode()

    @cached_property
    def fields(self) -> list[tuple[str, str]]:
        """Keys without the entity's prefix, in order; a key may repeat."""
        found = re.findall(r"(?m)^![A-Za-z]+_([^=\n]+)=(.*)", self.head)
        return [(key.strip().lower(), tidy(value)) for key, value in found]

    def field(self, key: str) -> str:
        return next((value for name, value in self.fields if name == key), "")

    def table(self) -> TextGrid | None:
        kind = "platform" if self.kind == "annotation" else re.sub(r"[^a-z]", "", self.kind)
        return marked_table(self.data, kind, self.file, self.first_line)


def is_soft(source: Source) -> bool:
    return _SOFT_START.match(source.start) is not None


def entities(source: Source) -> Iterator[Entity]:
    line = 1
    for part in source.data.lstrip().removeprefix(b"^").split(b"\n^"):
        kind, _, name = part.partition(b"\n")[0].decode().partition("=")
        yield Entity(kind.strip().lower(), name.strip(), part, source.path, line)
        line += part.count(b"\n") + 1


def platform_grids(source: Source) -> list[TextGrid]:
    platforms = (e for e in entities(source) if e.kind in ("platform", "annotation"))
    return [grid for entity in platforms if (grid := entity.table())]
