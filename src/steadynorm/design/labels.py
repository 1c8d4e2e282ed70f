"""What the user says of each sample or row: a sheet's column, a Series, a mapping or a list."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Study, TableStudy
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.io.frames import BARE, is_a
from steadynorm.io.gene_ids import respelling_notes, respellings
from steadynorm.io.spelling import MISSING_WORDS

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
FLAGGED = "flagged"  # stands for the controls that the file format marks


@dataclass(frozen=True)
class Labels:
    name: str
    samples: Sequence[str]
    texts: Sequence[str]  # empty where missing

    def unknown(self) -> list[bool]:
        """Which labels are blank, or spelled as a missing value."""
        return [not text or text.lower() in MISSING_WORDS for text in self.texts]

    def filled(self) -> "Labels":
        """A sample without a label gets one of its own."""
        rows = zip(self.samples, self.texts, self.unknown(), strict=True)
        return replace(self, texts=[f"({sample})" if gap else text for sample, text, gap in rows])

    def require_known(self) -> None:
        if absent := list(compress(self.samples, self.unknown())):
            raise InputError(
                f"{self.name!r} is blank or NA for the samples {listing(absent)}.",
                "Fill them in, or leave those samples out with --exclude.",
            )

    def categories(self) -> tuple[list[str], Ints]:
        """The distinct labels in order of appearance, and each array's index into them."""
        self.require_known()
        index = {level: code for code, level in enumerate(dict.fromkeys(self.texts))}
        spellings: dict[str, str] = {}
        for level in index:
            plain = unicodedata.normalize("NFKC", level).casefold().removesuffix(".")
            if (other := spellings.setdefault(plain, level)) != level:
                raise InputError(
                    f"{self.name!r} has both {other!r} and {level!r}, spelled almost alike.",
                    "Spell them alike, or give them clearly different names.",
                )
        return list(index), np.array([index[text] for text in self.texts])

    def numbers(self) -> Floats | None:
        """The labels as numbers, or None where they are categories."""
        self.require_known()
        if all(map(_PLAIN_NUMBER.fullmatch, self.texts)):
            return np.array([float(text) for text in self.texts])
        import polars as pl

        from steadynorm.io.tabular.numbers import is_number, parse_numbers

        def complain(at: int, cause: str, remedy: str) -> InputError:
            return InputError(cause, remedy, place=f"{self.name!r} of {self.samples[at]!r}")

        words = [text for text in self.texts if not is_number(text) or "inf" in text.lower()]
        if not words and not any(text.count(".") > 1 for text in self.texts):  # as dates have
            return parse_numbers(pl.Series(self.texts), complain)[0].to_numpy()
        if words and len(set(self.texts) - set(words)) > max(len(set(words)), 4):
            raise InputError(
                f"{self.name!r} holds numbers, but also {listing(dict.fromkeys(words))}.",
                "Make them all numbers, or leave those samples out with --exclude.",
            )
        return None


def read_labels(study: Study, given: Any, name: str) -> Labels | None:
    if given is None:
        return None
    if isinstance(given, str):
        name, given = _sheet_column(study, given)
    elif isinstance(given, Mapping):
        given = _by_name(given.keys(), given.values(), study.samples, name)
    elif is_a(given, "pandas", "Series") and study.format != BARE:
        given = aligned(given, study.samples, name)
    texts = texts_of(given, name)
    if len(texts) != len(study.samples):
        turned = " The matrix must be genes x samples." if len(texts) == len(study.ids) else ""
        raise InputError(
            f"There are {len(texts):,} labels in {name!r}, for {len(study.samples):,} samples.",
            f"Give one label per sample.{turned}",
        )
    return Labels(name, study.samples, texts)


def read_columns(study: Study, given: Any, name: str) -> list[Labels]:
    """One column as `read_labels` takes it, or several: in a list, a mapping or a frame."""
    items = given.values() if isinstance(given, Mapping) else given
    if isinstance(given, Mapping | list | tuple):
        if len(given) and all(np.ndim(item) == 1 or isinstance(item, Mapping) for item in items):
            if not isinstance(given, Mapping):
                given = {f"{name} {number}": item for number, item in enumerate(given, 1)}
        elif isinstance(given, Mapping) or not _few_names(study, given):
            return [labels] if (labels := read_labels(study, given, name)) else []
    elif not (is_a(given, "pandas", "DataFrame") or is_a(given, "polars", "DataFrame")):
        return [labels] if (labels := read_labels(study, given, name)) else []
    return read_covariates(study, given)


def _few_names(study: Study, given: Sequence[Any]) -> bool:
    """Names of the sheet's columns, and not one label too few or too many."""
    return _name_columns(study, given) and (
        len(given) <= 1
        or any(match_name(item, study.sheet) for item in given)
        or len(set(given)) == len(given) < len(study.samples) - 1
    )


def read_covariates(study: Study, given: Any) -> list[Labels]:
    """From sheet columns' names, a mapping, a frame, one value per array, or arrays x columns."""
    named: list[tuple[str, Any]]
    if given is None:
        named = []
    elif isinstance(given, Mapping) or is_a(given, "pandas", "DataFrame"):
        named = [(str(name), values) for name, values in given.items()]
    elif is_a(given, "polars", "DataFrame"):
        named = [(column.name, column) for column in given]
    elif np.ndim(given) == 2:
        named = [(f"covariate {n}", column) for n, column in enumerate(np.transpose(given), 1)]
    elif isinstance(given, list | tuple) and _name_columns(study, given):
        named = [(name, name) for name in dict.fromkeys(given)]
    else:
        named = [(str(getattr(given, "name", None) or "covariate"), given)]
    found = (read_labels(study, values, name) for name, values in named)
    return list({labels.name: labels for labels in found if labels}.values())


def _name_columns(study: Study, given: Sequence[Any]) -> bool:
    return all(isinstance(item, str) for item in given) and (
        len(given) != len(study.samples) or all(item in study.sheet for item in given)
    )


def aligned(series: Any, names: Sequence[str], what: str) -> list[Any]:
    """A pandas Series in the order of `names`; as it stands if its index is just row numbers."""
    keys = texts_of(series.index, what)
    if keys == list(names) or (series.index.dtype.kind == "i" and not set(keys) >= set(names)):
        return list(series)
    return _by_name(keys, series, names, what)


def _by_name(
    keys: Iterable[Any], values: Iterable[Any], names: Sequence[str], what: str
) -> list[Any]:
    found: dict[str, Any] = {}
    for key, value in zip(keys, values, strict=True):
        if text_of(found.setdefault(str(key), value)) != text_of(value):
            raise InputError(f"{what!r} has two values for {key!r}.", "Keep one of them.")
    if absent := [name for name in names if name not in found]:
        raise InputError(
            f"{what!r} has no entry for {listing(absent)}; it has {listing(found)}.",
            "Index it by the matrix's names, or give a plain list in the matrix's order.",
        )
    return [found[name] for name in names]


def texts_of(values: Any, what: str) -> list[str]:
    if (
        getattr(values, "ndim", 1) != 1
        or isinstance(values, set)
        or not isinstance(values, Iterable)
    ):
        raise InputError(f"{what!r} is not a flat list of labels.", "Give a list or a Series.")
    return [text_of(value) for value in values]


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    return "" if value is None or type(value).__name__ in ("NAType", "NaTType") else str(value)


def match_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name as spelled, or the only one that differs from it in case or spacing."""
    alike = [name for name in names if _loosely(name) == _loosely(wanted)]
    return wanted if wanted in alike else alike[0] if len(alike) == 1 else None


def _loosely(name: str) -> str:
    # Signs and points stay: CD4+ is not CD4-, nor 1.5 the same as 15.
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _sheet_column(study: Study, wanted: str) -> tuple[str, Sequence[str | None]]:
    if not study.sheet:
        raise InputError(
            f"{wanted!r} names a column of the sample sheet, but there is no sheet.",
            "Give one with --samples (in Python: read(..., samples=), or one label per sample).",
        )
    if (name := match_name(wanted, study.sheet)) is None:
        raise InputError(
            f"The sample sheet has no column {wanted!r}.",
            f"Choose from: {listing(study.sheet, most=40)}.",
        )
    return name, study.sheet[name]


def control_mask(study: Study, controls: Any) -> tuple[Bools | None, list[str]]:
    """One flag per row of the study, from ids or from a mask; and notes."""
    if controls is None:
        return None, []
    if isinstance(controls, str) and controls == FLAGGED:
        if study.controls is None or not study.controls.any():
            raise InputError("The input flags no controls.", "Give --controls a file of ids.")
        return study.controls, []
    if isinstance(controls, str) or not isinstance(controls, Iterable):
        raise InputError(f"{controls!r} is not a list of controls.", "Give ids, or a boolean mask.")
    items = list(controls)
    if not _is_mask(items, len(study.ids)):
        return _by_id(study, [text_of(item) for item in items])
    if is_a(controls, "pandas", "Series") and study.format != BARE:
        items = aligned(controls, study.ids, "controls")
    items = [bool(int(item)) for item in items]
    if len(items) != len(study.ids) or not any(items):
        raise InputError(
            f"The mask of controls marks {sum(items):,} of {len(items):,} entries.",
            f"Give one entry for each of the {len(study.ids):,} rows, and mark some.",
        )
    return np.array(items), []


def _is_mask(items: list[Any], rows: int) -> bool:
    """A 0 or 1 for every row is a mask too, and not the ids of the first two rows."""
    if len(items) == rows and set(map(text_of, items)) <= {"0", "1"}:
        return True
    return bool(items) and all(isinstance(item, bool | np.bool_) for item in items)


def _by_id(study: Study, wanted: list[str]) -> tuple[Bools, list[str]]:
    genes = study.ids if study.genes is None else study.genes
    ours = respellings(wanted, [*study.ids, *genes])
    asked, notes = {ours.get(name, name) for name in wanted}, respelling_notes(ours, "the controls")
    mask = np.array([a in asked or b in asked for a, b in zip(study.ids, genes, strict=True)])
    if not mask.any():
        raise InputError(
            f"None of the controls ({listing(wanted, 3) or 'an empty list'}) is in the data.",
            f"Spell them as the data's ids, such as {listing(study.ids[:3])}.",
        )
    if absent := sorted(asked.difference(study.ids, genes)):
        notes.append(f"These controls are not in the data ({len(absent):,}): {listing(absent)}.")
    return mask, notes


def with_genes(study: Study, genes: Any) -> Study:
    if genes is None:
        return study
    if not isinstance(study, TableStudy):
        raise InputError("Raw chips take their genes from the layout.", "Leave out `genes`.")
    if is_a(genes, "pandas", "Series") and study.format != BARE:
        genes = aligned(genes, study.ids, "genes")
    names = texts_of(genes, "genes")
    if len(names) != len(study.ids) or not all(names):
        raise InputError(
            f"`genes` names a gene for {sum(map(bool, names)):,} of the {len(study.ids):,} rows.",
            "Give one for each row, and drop the rows that have none.",
        )
    return replace(study, genes=names)
