"""Which of a study's genes each gene set holds, as one sparse matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Columns
from steadynorm.core.types import Ints
from steadynorm.io.gene_ids import bare_id
from steadynorm.io.gene_lists import GeneSet, read_gmt
from steadynorm.io.reading import as_paths


@dataclass(frozen=True)
class SetMembers:
    """A gene is a name of one kind: an id, a symbol or an Entrez id. Rows may share one."""

    sets: Sequence[GeneSet]
    kinds: Ints  # each set's kind of name: the one that finds most of its genes
    genes: csr_array  # sets x genes, whose names are in order
    gene_rows: csr_array  # genes x the study's rows
    gene_names: Sequence[str]
    gene_kinds: Ints

    @cached_property
    def rows(self) -> csr_array:
        """Sets x rows."""
        return _ones(self.genes @ self.gene_rows)


class _Numbers(dict[str, int]):
    """Numbers each spelling when it is first met."""

    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return len(self) - 1


def read_sets(given: Any) -> list[GeneSet]:
    """From one or more GMT files, or from a mapping of names to genes."""
    if isinstance(given, Mapping):
        return [GeneSet(str(name), "", [*map(str, genes)]) for name, genes in given.items()]
    sets: dict[str, GeneSet] = {}
    for path in as_paths(given):
        for found in read_gmt(path):
            first = sets.setdefault(found.name, found)
            if first is not found and set(first.genes) != set(found.genes):
                cause = f"An earlier file has another gene set named {found.name!r}."
                raise InputError(cause, "Rename one.", path)
    return list(sets.values())


def match_sets(sets: Sequence[GeneSet], ids: Sequence[str], annotation: Columns) -> SetMembers:
    """Versions do not matter, nor letter case, so that human sets find the symbols of mice."""
    columns = [ids, *(annotation[name] for name in annotation if _names_genes(name))]
    found = [
        (kind, name, row)
        for kind, cells in enumerate(columns)
        for row, cell in enumerate(cells)
        for name in (cell or "").split(" /// ")
        if name
    ]
    spelled = {(kind, _key(name)): name for kind, name, _ in sorted(found, reverse=True)}
    number = {key: at for at, key in enumerate(sorted(spelled, key=spelled.__getitem__))}
    places = [(number[kind, _key(name)], row) for kind, name, row in found]
    gene_rows = _marking(places, (len(number), len(ids)))

    # There may be millions of members, but only thousands of distinct names.
    spellings, sizes = _Numbers(), [len(each.genes) for each in sets]
    listed = chain.from_iterable(each.genes for each in sets)
    codes = np.fromiter(map(spellings.__getitem__, listed), np.int32, sum(sizes))
    starts = np.cumsum([0, *sizes], dtype=np.int32)
    given = csr_array((np.ones(len(codes), np.float32), codes, starts), (len(sets), len(spellings)))
    meanings = []
    for kind in range(len(columns)):
        keys = ((at, (kind, _key(name))) for name, at in spellings.items())
        places = [(at, number[key]) for at, key in keys if key in number]
        meanings.append(_marking(places, (len(spellings), len(number))))
    if not any(meaning.nnz for meaning in meanings):
        raise InputError(
            f"No gene set names a gene of this study. The sets have names like "
            f"{listing(list(spellings)[:3])}; the study has names like {listing(ids[:3])}.",
            "Give --annotation with gene symbols, or sets that use the study's ids.",
        )
    kinds = np.argmax([given @ meaning.sum(axis=1) for meaning in meanings], axis=0)
    members = sum(
        diags_array(kinds == kind, dtype=np.float32).tocsr() @ given @ meanings[kind]
        for kind in np.unique(kinds)
    )
    gene_kinds, names = np.array([kind for kind, _ in number]), [spelled[key] for key in number]
    return SetMembers(sets, kinds, _ones(members), gene_rows, names, gene_kinds)


def _key(name: str) -> str:
    """A protein group such as `H4C1;H4C2` is one measurement, and counts as its first member."""
    return bare_id(name.upper().partition(";")[0])


def _names_genes(column: str) -> bool:
    return column in ("symbol", "probe") or "entrez" in column.lower()


def _marking(places: Sequence[tuple[int, int]], shape: tuple[int, int]) -> csr_array:
    rows, columns = np.array(places, np.int32).reshape(-1, 2).T
    return _ones(csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape))


def _ones(matrix: csr_array) -> csr_array:
    """One wherever there is anything, in order within each row."""
    matrix = csr_array(matrix)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    matrix.data[:] = 1
    return matrix
