"""What the user's files hold, without normalizing them."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from steadynorm.assays.scale import on_one_scale, plan_conversion, survey_table
from steadynorm.core.errors import InputError
from steadynorm.core.mapped import in_blocks
from steadynorm.core.study import Study, TableStudy
from steadynorm.io.affymetrix.cel import holds_cels
from steadynorm.io.affymetrix.chip_study import describe_chips
from steadynorm.io.reading import AnyPath, as_paths, choose_samples, read
from steadynorm.io.sheet import open_sheet
from steadynorm.io.spelling import ColumnPattern, Exclusions


def inspect(
    paths: AnyPath | Iterable[AnyPath],
    *,
    samples: Any = None,
    layout: AnyPath | None = None,
    probe_map: Any = None,
    annotation: Any = None,
    columns: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] = (),
) -> dict[str, Any]:
    """What `read` makes of these files, as plain values.

    Every answer has `format`, `chip`, `scale`, `scale_reason`, `samples`, `sheet` (each column's
    values and their counts) and `notes`. Where the scale is unclear it is None, and the reason says
    why. Chips need no layout. Where a table's rows are parts of genes, `row_kind` and `gene_kind`
    name both, as "peptides" and "proteins".
    """
    files = as_paths(paths)
    if holds_cels(files):
        excluded = Exclusions(exclude)
        facts = describe_chips(files, None if layout is None else Path(layout), excluded)
        chips = Study(ids=(), samples=facts["samples"], format=facts["format"])
        pattern = ColumnPattern(columns) if columns else None
        sheet = None if samples is None else open_sheet(samples)
        study = choose_samples(chips, sheet, excluded, pattern)
        facts |= {"scale": "linear", "scale_reason": "they are a scanner's raw intensities"}
    else:
        study = read(
            files,
            samples=samples,
            layout=layout,
            probe_map=probe_map,
            annotation=annotation,
            columns=columns,
            exclude=exclude,
        )
        assert isinstance(study, TableStudy)
        facts = _table_facts(study)
    return facts | {
        "samples": list(study.samples),
        "sheet": {name: dict(Counter(cells)) for name, cells in study.sheet.items()},
        "notes": list(study.notes),
    }


def _table_facts(study: TableStudy) -> dict[str, Any]:
    scale: str | None
    try:
        conversion = plan_conversion(survey_table(on_one_scale(study, "auto")), "auto", "auto")
        scale, reason = conversion.scale, conversion.reason
    except InputError as error:
        scale, reason = None, f"{error.cause} {error.remedy}"
    if study.assay == "peptides":
        row_kind, gene_kind = "peptides", "proteins"
    else:
        row_kind = "transcripts" if scale == "counts" else "probes or replicate spots"
        gene_kind = "genes"
    return {
        "format": study.format,
        "chip": None,
        "scale": scale,
        "scale_reason": reason,
        "rows": len(study.ids),
        "first_ids": list(study.ids[:3]),
        "genes": None if study.genes is None else len(set(study.genes)),
        "row_kind": row_kind,
        "gene_kind": gene_kind,
        "gaps": sum(int(np.isnan(block).sum()) for _, block in in_blocks(study.values)),
        "controls": 0 if study.controls is None else int(study.controls.sum()),
        "annotation": list(study.annotation),
    }
