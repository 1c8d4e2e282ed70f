"""PGF layouts, with the CLF that places their probes and the MPS that joins their sets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steadynorm.core.types import Ints
from steadynorm.io.affymetrix.fields import (
    cell_indices,
    check_sides,
    columns_after,
    count_field,
    field,
    tab_columns,
)
from steadynorm.io.affymetrix.layout_file import LayoutFile, from_probes, paired
from steadynorm.io.stored_file import CutShort, Damaged, StoredFile

_HEAD = re.compile(rb"(?:\xef\xbb\xbf)?(?:#[^\n]*\n|\r?\n)*+")


@dataclass(frozen=True)
class _Sections:
    head: bytes  # the `#%key=value` lines, without their `#%`
    body: bytes

    def titles(self, level: int) -> list[str]:
        """The column titles of one level. Each level starts one tab further in."""
        return [""] * level + (field(self.head, f"header{level}") or "").split("\t")


def read_layout(pgf: StoredFile, clf: StoredFile, mps: StoredFile | None = None) -> LayoutFile:
    with pgf.blamed():
        groups = _sections(pgf)
        names, controls, sets, atoms, probe_ids, perfect = _probes(groups)
    with clf.blamed():
        places = _sections(clf)
        columns, rows = count_field(places.head, "cols"), count_field(places.head, "rows")
        check_sides(columns, rows)
        cells = _cells(places, probe_ids.to_numpy(), columns, rows)
    probes = paired(sets.to_numpy(), atoms.to_numpy(), cells, perfect.to_numpy())
    if mps:
        with mps.blamed():
            names, probes = _join_sets(_sections(mps), names, probes)
    chips = chip_types(groups.head)
    with pgf.blamed():
        layout = from_probes(names.to_list(), *probes, columns=columns, rows=rows, chips=chips)
    return replace(layout, controls=controls.to_list())


def chip_types(head: bytes) -> list[str]:
    return re.findall(r"\bchip_type=([^\r\n]+)", head.decode("latin-1"))


def _sections(source: StoredFile) -> _Sections:
    data = source.content()
    end = next(_HEAD.finditer(data)).end()
    return _Sections(data[:end].lstrip(b"\xef\xbb\xbf").replace(b"#%", b""), data[end:])


def _check_last_line(lines: bytes, titles: Sequence[str]) -> None:
    """These files declare no counts, so an unfinished line is all that shows a cut."""
    last = lines[lines.rfind(b"\n") + 1 :]
    if last and last.count(b"\t") < len(titles) - 1:
        raise CutShort("It is cut short inside its last line.")


def _positions(titles: Sequence[str], *wanted: str) -> list[int]:
    if missing := [title for title in wanted if title not in titles]:
        raise Damaged(f"Its header lacks the column {missing[0]}.")
    return [titles.index(title) for title in wanted]


def _probes(pgf: _Sections) -> Sequence[pl.Series]:
    """The names of all sets and of the controls; each PM or MM's set, atom, id, and which it is."""
    _, kind = _positions(pgf.titles(2), "probe_id", "type")
    _check_last_line(pgf.body, pgf.titles(2))
    wanted = {"set": 0, "atom": 1, "probe": 2, "kind": kind}
    wanted["type"] = pgf.titles(0).index("type") if "type" in pgf.titles(0) else 0
    lines = columns_after(b"\n" + pgf.body, 0, {key: (at, pl.String) for key, at in wanted.items()})
    lines = lines.filter(~pl.col("set").str.starts_with("#").fill_null(False))
    is_set, is_atom = pl.col("set").is_not_null(), pl.col("atom").is_not_null()
    probes = lines.select(
        set=is_set.cum_sum().cast(pl.Int64) - 1,
        atom=is_atom.cum_sum(),
        probe=pl.col("probe").cast(pl.Int32, strict=False),
        kind=pl.when(~is_set & ~is_atom).then(pl.col("kind").str.slice(0, 2)),
    ).filter(pl.col("kind").is_in(["pm", "mm"]))
    if probes["probe"].has_nulls() or (probes["set"] < 0).any():
        raise Damaged("It is damaged: a probe has no id, or belongs to no set.")
    controls = lines.filter(is_set & pl.col("type").str.contains("^(control|normgene)"))["set"]
    return lines["set"].drop_nulls(), controls, *probes.drop("kind"), probes["kind"] == "pm"


def _cells(clf: _Sections, probe_ids: Ints, columns: int, rows: int) -> Ints:
    """Each probe's cell. Its own line decides; a sequential CLF need not list every probe."""
    titles = ("probe_id", "x", "y")
    positions = _positions(clf.titles(0), *titles)
    wanted = {title: (at, pl.Int32) for title, at in zip(titles, positions, strict=True)}
    table = tab_columns(clf.body.rstrip(), wanted).sort("probe_id")
    listed = table["probe_id"].to_numpy()
    listed_cells = cell_indices(table["x"].to_numpy(), table["y"].to_numpy(), columns, rows)
    if pl.Series(listed_cells).is_duplicated().any():
        raise Damaged("It is cut short or damaged: it places two probes in one cell.")
    found = np.isin(probe_ids, listed)
    cells = np.full(len(probe_ids), -1)
    if not found.all() and field(clf.head, "sequential"):
        first = count_field(clf.head, "sequential")
        counted = listed.astype(np.int64) - first
        if ((counted == listed_cells) | (counted >= columns * rows)).all():
            cells = probe_ids.astype(np.int64) - first
    cells[found] = listed_cells[np.searchsorted(listed, probe_ids[found])]
    if (lost := (cells < 0) | (cells >= columns * rows)).any():
        raise Damaged(
            f"It does not place the PGF's probe {probe_ids[lost][0]}: "
            "it is cut short, or is for another chip."
        )
    return cells


def _join_sets(
    mps: _Sections, names: pl.Series, probes: tuple[Ints, Ints, Ints]
) -> tuple[pl.Series, tuple[Ints, Ints, Ints]]:
    header, _, lines = mps.body.partition(b"\n")
    titles = header.decode("latin-1").split()
    gene, members = _positions(titles, "probeset_id", "probeset_list")
    _check_last_line(lines, titles)
    genes = columns_after(mps.body, 0, {"gene": (gene, pl.String), "name": (members, pl.String)})
    genes = genes.drop_nulls().with_row_index("number")
    sets, pm, mm = probes
    joined = (
        genes.with_columns(pl.col("name").str.extract_all(r"\S+"))
        .explode("name", empty_as_null=False)
        .drop_nulls()
        .unique(["number", "name"], maintain_order=True)
    )
    if unknown := joined.filter(~pl.col("name").is_in(names.implode()))["name"].head(1).to_list():
        raise Damaged(f"It names the probe set {unknown[0][:80]}, which the PGF lacks.")
    joined = joined.join(
        pl.DataFrame({"name": names.gather(sets), "pm": pm, "mm": mm}),
        on="name",
        maintain_order="left_right",
    ).unique(["number", "pm"], keep="first", maintain_order=True)
    return genes["gene"], (
        joined["number"].to_numpy(),
        joined["pm"].to_numpy(),
        joined["mm"].to_numpy(),
    )
