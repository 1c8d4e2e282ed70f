"""GEO's series matrix, and its SOFT files: a curated data set (GDS), a family, or one sample."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import TableStudy
from steadynorm.io.annotation import gene_columns
from steadynorm.io.formats.format import Format, Hints
from steadynorm.io.geo_records import (
    Entity,
    add_title_groups,
    channel_notes,
    entities,
    is_series_matrix,
    is_soft,
    marked_table,
    only_metadata,
    processing_scale,
    sample_columns,
    series_samples,
)
from steadynorm.io.join import join_studies
from steadynorm.io.records import named_columns
from steadynorm.io.spelling import match_names, stated_scale
from steadynorm.io.tabular.grid import Cells
from steadynorm.io.tabular.grid_study import grid_study, take
from steadynorm.io.tabular.roles import Roles
from steadynorm.io.tabular.source import Source


def read_series(source: Source, _: Hints) -> TableStudy:
    samples = series_samples(source)
    if (grid := marked_table(source.data, "series_matrix", source.path)) is None:
        raise only_metadata(source)
    arrays = [at for at, name in enumerate(grid.names) if at and name]
    study = grid_study(grid, Roles(0, arrays, []), "GEO series matrix")
    columns = sample_columns(samples)
    sheet = take(columns, match_names(study.samples, columns.get("geo_accession", ())))
    notes = [*study.notes, *add_title_groups(sheet), *channel_notes(samples)]
    return replace(study, sheet=sheet, scale=processing_scale(samples), notes=notes)


def read_soft(source: Source, hints: Hints) -> TableStudy:
    found = list(entities(source))
    kinds = {entity.kind for entity in found}
    if "dataset" in kinds:
        return _data_set(found)
    if "sample" in kinds:
        return _family(source, found, hints)
    raise InputError(
        "The SOFT file has no samples: it describes a platform, or is cut short.",
        "Give a platform file as --annotation, and a series or a data set as the input.",
        source.path,
    )


def _data_set(found: Sequence[Entity]) -> TableStudy:
    holder = [entity for entity in found if entity.kind == "dataset"][-1]
    if (grid := holder.table()) is None:
        raise InputError(
            "The data set is cut short before its table.", "Fetch it again.", holder.file
        )
    arrays = [at for at, name in enumerate(grid.names) if re.fullmatch(r"(?i)GSM\d+", name)]
    facts = sorted(set(range(1, len(grid.names))) - set(arrays))
    study = grid_study(grid, Roles(0, arrays, facts), "GEO data set (SOFT)")
    titles = dict(re.findall(r"(?m)^#(\w+) = Value for \w+: (.*?)(?:; src:.*)?$", holder.head))
    sheet: dict[str, Cells] = {"title": [titles.get(name) for name in study.samples]}
    for subset in (entity for entity in found if entity.kind == "subset"):
        cells = sheet.setdefault(subset.field("type"), [None] * len(study.samples))
        members = set(re.findall(r"\w+", subset.field("sample_id")))
        for at, name in enumerate(study.samples):
            if name in members:
                cells[at] = "; ".join(filter(None, (cells[at], subset.field("description"))))
    annotation = dict(study.annotation)
    if "IDENTIFIER" in annotation and "Gene symbol" not in annotation:
        annotation["symbol"] = annotation.pop("IDENTIFIER")
    scale = stated_scale(entity.field("value_type") for entity in found)
    return replace(study, sheet=sheet, scale=scale, annotation=gene_columns(annotation))


def _family(source: Source, found: Sequence[Entity], hints: Hints) -> TableStudy:
    samples = [entity for entity in found if entity.kind == "sample"]
    _check_whole(found, samples)
    platform, notes = _platform(samples, hints)
    samples = [sample for sample in samples if sample.field("platform_id") == platform]
    tables = [(sample, part) for sample in samples if (part := _sample_values(sample))]
    if not tables:
        raise only_metadata(source)
    if len(tables) < len(samples):
        bare = {sample.name for sample in samples} - {sample.name for sample, _ in tables}
        notes.append(f"These samples have no table, and were left out: {listing(sorted(bare))}.")
    study = join_studies([part for _, part in tables])
    fields = [sample.fields for sample, _ in tables]
    sheet = sample_columns(fields)
    notes += add_title_groups(sheet) + channel_notes(fields)
    grids = (e.table() for e in found if (e.kind, e.name) == ("platform", platform))
    if grid := next(grids, None):
        columns = named_columns(grid)
        row_of = {name: at for at, name in enumerate(columns.pop(next(iter(columns), ""), ()))}
        annotation = take(gene_columns(columns), [row_of.get(name) for name in study.ids])
        study = replace(study, annotation=annotation)
    legends = (line for s, _ in tables for line in re.findall(r"(?m)^#VALUE.*", s.head))
    scale = processing_scale(fields, legends)
    return replace(study, sheet=sheet, scale=scale, notes=[*study.notes, *notes])


def _check_whole(found: Sequence[Entity], samples: Sequence[Entity]) -> None:
    series = (entity for entity in found if entity.kind == "series")
    promised = {value for entity in series for key, value in entity.fields if key == "sample_id"}
    lost = promised - {sample.name for sample in samples}
    last = samples[-1]
    if last.field("data_row_count") not in ("", "0") and len(last.head.encode()) == len(last.data):
        lost.add(last.name)
    if lost:
        raise InputError(
            f"The family is cut short: it lacks the samples {listing(sorted(lost))}.",
            "Download it again.",
            last.file,
        )


def _platform(samples: Sequence[Entity], hints: Hints) -> tuple[str, list[str]]:
    """Platforms have different probes, so the user chooses one, by --exclude or by the sheet."""
    sizes = Counter(sample.field("platform_id") for sample in samples)
    left = [
        s for s in samples if not (hints.excluded(s.field("platform_id")) | hints.excluded(s.name))
    ]
    wanted = [sample for sample in left if hints.is_sample(sample.name)] or left or samples
    chosen = list(dict.fromkeys(sample.field("platform_id") for sample in wanted))
    if len(chosen) > 1:
        options = " ".join(f"--exclude {name}" for name in chosen[1:])
        held = ", ".join(f"{name} ({sizes[name]} samples)" for name in chosen)
        raise InputError(
            f"The family holds several platforms, which cannot be normalized together: {held}.",
            f"Choose one by leaving out the others, as in: {options}",
            samples[0].file,
        )
    notes = [f"Of the family's platforms, {chosen[0]} was read."] if len(sizes) > 1 else []
    return chosen[0], notes


def _sample_values(sample: Entity) -> TableStudy | None:
    if (grid := sample.table()) is None:
        return None
    roles = Roles(grid.require("ID_REF"), [grid.require("VALUE")], [])
    study = grid_study(grid, roles, "GEO family (SOFT)", [sample.name])
    return replace(study, sources=[sample.file])


SERIES_MATRIX = Format(is_series_matrix, read_series)
SOFT = Format(is_soft, read_soft)
