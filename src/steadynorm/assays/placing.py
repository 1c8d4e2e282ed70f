"""Taking a new table as the study's own was taken: the same rows, on the same scale."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from steadynorm.assays.assay import Placer, Recipe
from steadynorm.assays.scale import HIGHEST_LOG, Survey, believed_scale, survey_table
from steadynorm.assays.scale_signs import has_another_base
from steadynorm.core.errors import InputError
from steadynorm.core.matrix import Matrix
from steadynorm.core.names import listing
from steadynorm.core.normalized import LOG2_PER_UNIT, Conversion, Normalized
from steadynorm.core.study import Study, TableStudy
from steadynorm.core.types import Floats, Ints
from steadynorm.engine.engine import Engine
from steadynorm.io.frames import BARE
from steadynorm.io.gene_ids import respelling_notes, respellings

ABSENT = -1
LEAST_SHARE = 0.1  # of the study's rows; with fewer the table is of another platform


def freeze_table(study: Study, data: Normalized) -> Recipe:
    conversion = data.conversion
    facts: dict[str, object] = {
        "ids": list(study.ids),
        "scale": conversion.scale,
        "floor": float(conversion.floor),
        "noise": float(conversion.noise),
        "zeros_are_gaps": bool(conversion.zeros_are_gaps),
        "peak": conversion.peak,
    }
    if isinstance(study, TableStudy) and study.quantity:
        facts["quantities"] = {study.format: study.quantity}
    kept = {} if data.rows is None else {"rows": data.rows}
    return Recipe(facts, {"table": kept, "summary": data.frozen})


def kept_rows(recipe: Recipe) -> Ints | None:
    """The rows of the study's table that were kept, where some were filtered out."""
    rows = recipe.arrays.get("table", {}).get("rows")
    return None if rows is None else rows.astype(np.intp)


def place_table(
    recipe: Recipe, placer: Placer, study: Study, scale: str, engine: Engine, genes: int = 0
) -> tuple[Matrix, bool, list[str]]:
    """As `Assay.place`. `genes` is the number of rows that `placer` gives, if it joins some."""
    assert isinstance(study, TableStudy)
    facts, survey = dict(recipe.facts), survey_table(study)
    quantity = facts.pop("quantities", {}).get(study.format)
    if quantity and quantity != study.quantity:
        raise survey.error(
            f"The study was made from {quantity!r}, but the quantity here is {study.quantity!r}.",
            "Choose the study's quantity with --columns.",
        )
    sources, notes = match_rows(facts.pop("ids"), study)
    conversion = Conversion(reason="the study's were", **facts)
    if (rows := kept_rows(recipe)) is not None:
        sources = sources[rows]
    stated = (believed_scale(survey) or "auto") if scale == "auto" else scale
    given = _checked_scale(conversion, survey, stated)
    if stated == "auto":
        notes.insert(0, f"The values are taken as {given}, because {conversion.reason}.")
    to_log2 = partial(_to_log2, conversion, given)
    work = partial(_place_arrays, sources, to_log2, placer, study.samples)
    placed = engine.wrap(study.values).transform_arrays(work, rows=genes or len(sources))
    return placed, not genes and np.array_equal(sources, np.arange(len(study.ids))), notes


def _checked_scale(conversion: Conversion, survey: Survey, stated: str) -> str:
    """The new table's scale. Each array is judged by itself, so no batch changes the answer."""
    own, peak = conversion.scale, conversion.peak
    choices = [own] if own in ("counts", "ct") else [*LOG2_PER_UNIT, "linear"]
    if stated == "auto":
        if own in LOG2_PER_UNIT:
            other, odd = "linear", survey.highs > max(HIGHEST_LOG, 2 * peak)
            if not odd.any() and has_another_base(survey.sample, survey.highs, own, peak):
                other, odd = "like logarithms to another base", ~odd
        else:
            other, odd = "log2", (survey.highs <= HIGHEST_LOG) & (peak > 4 * HIGHEST_LOG)
        if odd.any():
            raise survey.error(
                f"The study's values were {own} and reached about {peak:.4g}, but these "
                f"samples look {other}: {survey.arrays(odd)}.",
                f"Convert them, or name their scale: --scale {' or '.join(choices)}.",
            )
    elif stated not in choices:
        raise survey.error(
            f"A study of {own} values cannot take samples whose scale is {stated!r}.",
            f"Give --scale {' or '.join(choices)}, with values of that kind.",
        )
    given = own if stated == "auto" else stated
    if given == "counts":
        survey.refuse_arrays(survey.lows < 0, "have negative values, so are not counts")
    elif given == "linear":
        survey.refuse_arrays(survey.highs <= 0, "have no positive value, so are not linear")
    elif own == "linear":
        survey.refuse_arrays(survey.highs > 2 * HIGHEST_LOG, f"are too large to be {given}")
    return given


def _to_log2(conversion: Conversion, given: str, values: Floats) -> Floats:
    if given == conversion.scale:
        return conversion.to_log2(values)
    if given in LOG2_PER_UNIT:
        return values * LOG2_PER_UNIT[given]
    # A study of logarithms has no rule for values without one.
    return np.log2(np.where(values > 0, values, np.nan))


def _place_arrays(
    sources: Ints,
    to_log2: Placer,
    placer: Placer,
    samples: Sequence[str],
    span: slice,
    values: Floats,
) -> Floats:
    placed = []
    for sample, column in zip(samples[span], values.T, strict=True):
        rows = to_log2(np.where(sources == ABSENT, np.nan, column[sources]))
        try:
            if np.isnan(rows).all():
                raise InputError("It has no value in any of the model's rows.", "Leave it out.")
            placed.append(placer(rows))
        except InputError as error:
            raise type(error)(
                error.cause, error.remedy, error.file, f"sample {sample!r}"
            ) from error
    return np.array(placed).T


def match_rows(study_ids: Sequence[str], new: TableStudy) -> tuple[Ints, list[str]]:
    """For each of the study's rows, its row in the new table or `ABSENT`; and notes.

    Where either has no ids, the rows are taken to be in the same order.
    """
    file = new.file
    if new.format != BARE and _share_ids(study_ids, new.ids):
        return _match_by_id(study_ids, new, file)
    if len(new.ids) != len(study_ids):
        raise InputError(
            f"The study had {len(study_ids):,} rows and the new matrix has {len(new.ids):,}; "
            "one of them has no ids to match them by.",
            "Give genes x samples with the study's rows in its order, and NaN for absent ones.",
            file,
        )
    return np.arange(len(study_ids)), []


def _share_ids(first: Sequence[str], second: Sequence[str]) -> bool:
    """Row numbers count as ids only where the other table's ids are a selection of them."""
    if _are_positions(first):
        return not _are_positions(second) and set(second) <= set(first)
    return not _are_positions(second) or set(first) <= set(second)


def _are_positions(ids: Sequence[str]) -> bool:
    return all(name == str(row) for row, name in enumerate(ids))


def _match_by_id(
    study_ids: Sequence[str], new: TableStudy, file: Path | None
) -> tuple[Ints, list[str]]:
    """The rows of a repeated id are matched in order.

    Where the two tables repeat it unequally often, nothing says which row is which, so it counts
    as absent.
    """
    new_ids, contaminants = new.ids, new.annotation.get("contaminant")
    ours = respellings(new_ids, study_ids)
    wanted, offered = _rows_by_id(study_ids), _rows_by_id([ours.get(i, i) for i in new_ids])
    sources = [ABSENT] * len(study_ids)
    absent, repeated, unequal = [], [], []
    for name, rows in wanted.items():
        if contaminants and len(offered.get(name, ())) > len(rows):  # the study left them out
            offered[name] = [row for row in offered[name] if not contaminants[row]]
        if name not in offered:
            absent.append(name)
        elif len(offered[name]) != len(rows):
            unequal.append(name)
        else:
            for row, source in zip(rows, offered[name], strict=True):
                sources[row] = source
            if len(rows) > 1:
                repeated.append(name)
    unknown = [name for name in offered if name not in wanted]
    found = len(sources) - sources.count(ABSENT)
    if found < LEAST_SHARE * len(sources):
        raise InputError(
            f"Only {found:,} of the model's {len(sources):,} rows were matched by id. The model "
            f"has ids such as {listing(study_ids[:3])}, and the new table {listing(new_ids[:3])}.",
            "Give a table of the study's platform, with the same kind of ids, one row per id and "
            "one column per sample.",
            file,
        )
    findings = {
        "The model's ids that the new table lacks are left blank": absent,
        "Ids that the model lacks are left out": unknown,
        "Repeated ids were matched in the order of their rows": repeated,
        "Ids with another number of rows than in the study are left blank": unequal,
    }
    notes = [f"{text}: {listing(ids, 3)}." for text, ids in findings.items() if ids]
    return np.array(sources), notes + respelling_notes(ours, "the new table")


def _rows_by_id(ids: Sequence[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, name in enumerate(ids):
        rows[name].append(row)
    return dict(rows)
