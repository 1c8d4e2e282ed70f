"""What the page holds of every gene: its names, its result in each contrast, and its values."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from steadynorm.analysis.changes import FDR, Changes
from steadynorm.core.types import Floats
from steadynorm.report.plots.common import MOST_PANELS, colours, contrast_labels, leading
from steadynorm.report.plots.components import design_columns
from steadynorm.report.sampling import group_codes
from steadynorm.report.short_names import distinct
from steadynorm.report.tables import SMALLEST_P
from steadynorm.result import Result
from steadynorm.stats.descriptive import quantiles

Held = Literal["values", "boxes", "top genes", "nothing"]

MOST_VALUES = 6_000_000  # about 9 MB of the page
MOST_HELD = 10_000_000  # values or points of boxes, where groups are too many for boxes to help
MOST_RESULTS = 1_000_000  # genes times contrasts; about as much of the page as MOST_VALUES
_BOX = [0, 0.25, 0.5, 0.75, 1]
_STEP = 0.01  # log2
_DESCRIPTION = re.compile(r"title|description|(gene|protein).?names?$", re.IGNORECASE)
_LONGEST_DESCRIPTION = 80


def what_is_held(result: Result, values: bool) -> Held:
    """Each array's values; past a page's means, each group's quartiles and extremes."""
    genes, arrays = result.data.matrix.shape
    boxes = len(_BOX) * max(len(result.design.levels), 1)
    if not values:
        return "nothing"
    if genes * min(arrays, boxes) > MOST_HELD:
        return "top genes"
    return "values" if genes * arrays <= MOST_VALUES or arrays <= boxes else "boxes"


def listed_contrasts(result: Result, changes: Sequence[Changes]) -> list[Changes]:
    """Those whose results the page holds: always the ones that its plots show."""
    return leading(changes, max(MOST_RESULTS // len(result.data.ids), MOST_PANELS))


def gene_data(result: Result, changes: Sequence[Changes], held: Held) -> dict[str, Any]:
    design, annotation, groups = result.design, result.annotation, group_codes(result)
    about = next((cells for name, cells in annotation.items() if _DESCRIPTION.search(name)), None)
    firsts = np.unique(groups, return_index=True)[1]
    slopes = [c.name for c in design.contrasts if c.name in design.covariates]
    labels = contrast_labels(result, [contrast.name for contrast in changes], 44)
    return {
        "words": vars(result.words),
        "ids": result.data.ids,
        "symbols": annotation.get("symbol"),
        "about": about and [text and text[:_LONGEST_DESCRIPTION] for text in about],
        "mean": _brief(result.analysis.levels),
        "fdr": FDR,
        "contrasts": [_contrast(*pair) for pair in zip(changes, labels, strict=True)],
        "samples": design.samples,
        "groups": groups.tolist(),
        "levels": design.levels or [""],
        "labels": distinct(design.levels, 16) or [""],
        "colours": colours(result, firsts),
        "covariate": {
            "name": slopes[0],
            "values": list(design_columns(design)[slopes[0]]),
        }
        if slopes and len(design.levels) < 2
        else None,
        "held": held,
        "step": _STEP,
        "values": _values(result, held) if held in ("values", "boxes") else None,
    }


def _contrast(changes: Changes, label: str) -> dict[str, Any]:
    """p-values as logarithms, since they reach far below the least number of four bytes."""
    return {
        "name": changes.name,
        "label": label,
        "fold": _brief(changes.log2_fold_change),
        "logP": _brief(np.log10(np.maximum(changes.p_value, SMALLEST_P))),
        "logFdr": _brief(np.log10(np.maximum(changes.fdr, SMALLEST_P))),
        "call": changes.calls.astype(np.int8),
        "bound": changes.bounds,
        "control": (~changes.genes).astype(np.int8),
    }


def _brief(values: Floats) -> Any:
    """Rounded to five digits or so, which leaves one byte in four empty."""
    bits = values.astype(np.float32).view(np.uint32)
    rounded = ((bits + 0x80) & np.uint32(0xFFFFFF00)).view(np.float32)
    return np.where(np.isfinite(values), rounded, np.float32(np.nan))


def _values(result: Result, held: Held) -> Any:
    """Steps from each gene's mean, numbered 1, 2, 3, 4... for 0, -1, 1, -2... A gap is 0."""
    groups, means = group_codes(result), result.analysis.levels

    def encode(span: slice, values: Floats) -> Any:
        if held == "boxes":
            parts = (values[:, groups == group].T for group in range(groups.max() + 1))
            values = np.concatenate([quantiles(part, _BOX) for part in parts]).T
        steps = np.clip(np.rint((values - means[span, None]) / _STEP), -32_000, 32_000)
        return np.nan_to_num(2 * np.abs(steps) + (steps >= 0)).astype(np.uint16)

    return result.data.matrix.per_gene(encode)
