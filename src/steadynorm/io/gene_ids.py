"""A table's genes: which way they lie, ids that differ by a convention, and damaged ids."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from steadynorm.core.names import listing
from steadynorm.core.study import Study, TableStudy
from steadynorm.core.types import Floats
from steadynorm.io.spelling import affixes, names_a_fact, quantity_words, repeats

SEVERAL = " /// "  # between the symbols of a row that has more than one
_FEW_GENES = 20  # fewer columns are samples, whatever their values
_MONTH = "(jan|feb|mar|mär|mrz|apr|may|mai|jun|jul|aug|sep|sept|oct|okt|nov|dec|dez)"
_DATES = (
    rf"[0-9][0-9]?[-. ]+{_MONTH}([-. ][0-9]+)?",
    rf"{_MONTH}[- ][0-9][0-9]",
    r"[0-9]{4}-[0-9][0-9]-[0-9][0-9].*",
    r"[0-9][0-9]?/[0-9][0-9]?/[0-9]{2,4}",
)
_SCIENTIFIC = r"[0-9][.,][0-9]+E\+[0-9]+"  # what becomes of RIKEN's 2310009E13
_DAY_NUMBER = r"(3[6-9]|4[0-9])[0-9]{3}"  # a date from 1998 to 2036, as Excel counts days
_VERSION = re.compile(r"^((?:ENS[A-Z]*|[NX][MRP]_)\d+)(?:\.\d+)?(?:\|.*)?")
_APOSTROPHE = re.compile(r"^'(?=\s*[=+\-@])")  # ours, before what could run as a formula


def could_be_genes(names: Sequence[str]) -> bool:
    """False for headers of several quantities, whose columns differ in level as genes do."""
    some, headers = names[:: 1 + len(names) // 200], Counter(names)

    def is_quantity(name: str) -> bool:
        extends = any(stem in headers for _, stem, _ in affixes(name))
        return bool(
            " " in name or headers[name] > 1 or extends or quantity_words(name)
        ) or names_a_fact(name)

    return len(names) >= _FEW_GENES and 10 * sum(map(is_quantity, some)) < len(some)


def columns_are_genes(values: Floats) -> bool:
    """Genes differ in level far more than samples do, which shows the way that a table lies."""
    values = values[np.isfinite(values).any(axis=1)][:, np.isfinite(values).any(axis=0)]
    if min(values.shape) < 2:
        return False
    ranks = np.where(np.isnan(values), np.nan, np.searchsorted(np.sort(values, None), values))
    by_column, by_row = (np.var(np.nanmean(ranks, axis=axis)) for axis in (0, 1))
    return bool(by_column > max(4 * by_row, 0.6 * np.nanvar(ranks)))


def bare_id(name: str) -> str:
    """Without the version of an Ensembl or RefSeq id, GENCODE's `|...`, or our apostrophe."""
    found = _VERSION.match(name)
    return found[1] + name[found.end() :] if found else _APOSTROPHE.sub("", name)


def respellings(theirs: Iterable[str | None], ours: Iterable[str]) -> dict[str, str]:
    """Our spelling of those ids that differ from one of ours by a convention, and from no other."""
    known, offered = set(ours), {name for name in theirs if name}
    if offered <= known or known <= offered:
        return {}
    targets, sources = _by_bare_id(known), _by_bare_id(offered)
    return {
        name: target
        for bare, name in sources.items()
        if name and (target := targets.get(bare)) and target != name
    }


def respelling_notes(respelled: Mapping[str, str], what: str) -> list[str]:
    if not respelled:
        return []
    theirs, ours = min(respelled.items())
    return [
        f"{len(respelled):,} ids of {what} were matched but for a version or an apostrophe, "
        f"such as {theirs!r} to {ours!r}."
    ]


def _by_bare_id(names: set[str]) -> dict[str, str | None]:
    """None where several names share a bare id."""
    found: dict[str, str | None] = {}
    for name in names:
        bare = bare_id(name)
        found[bare] = None if bare in found else name
    return found


def id_notes(study: TableStudy) -> list[str]:
    import polars as pl

    ids, notes = pl.Series(study.ids, dtype=pl.String), []
    damaged = [*_DATES, _SCIENTIFIC]
    if ids.str.contains("^[0-9]+$").sum() < 0.05 * len(ids):  # else they are Entrez ids, or such
        damaged.append(_DAY_NUMBER)
    if len(dates := ids.filter(ids.str.contains(f"(?i)^({'|'.join(damaged)})$"))):
        notes.append(
            f"{len(dates):,} ids look like gene symbols that a spreadsheet turned into dates or "
            "numbers, as it does MARCH1, SEPT2 and 2310009E13: "
            f"{listing(dates.unique(maintain_order=True), most=30)}."
        )
    if study.genes is None and ids.n_unique() < len(ids):
        repeated = repeats(study.ids)
        notes.append(
            f"{len(repeated):,} ids are repeated, on more than one row: {listing(repeated)}. "
            "Each stays a row of its own."
        )
    return notes


def ids_for_symbols(study: Study, controls: Any) -> Any:
    """In a list of controls, a symbol stands for all of its rows, in any letter case."""
    symbols = study.annotation.get("symbol")
    if not symbols or isinstance(controls, str) or not isinstance(controls, Collection):
        return controls
    if not all(isinstance(name, str) for name in controls):
        return controls
    own: dict[str, list[str]] = {}
    shared: dict[str, list[str]] = {}
    for name, symbol in zip(study.ids, symbols, strict=True):
        genes = symbol.casefold().split(SEVERAL) if symbol else []
        for gene in genes:
            (shared if len(genes) > 1 else own).setdefault(gene, []).append(name)
    rows, known = shared | own, {*study.ids, *(study.genes or ())}
    found = ([n] if n in known else rows.get(n.strip().casefold(), [n]) for n in controls)
    return [name for names in found for name in names]
