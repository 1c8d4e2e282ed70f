"""One record for each contrast: what was found, and how sure its zero is.

The table, the summary, the notes, the report and `compare` all read it, so they cannot disagree.
"""

from dataclasses import dataclass

import numpy as np

from steadynorm.analysis.tests import Analysis
from steadynorm.analysis.usual import anchor_error
from steadynorm.core.fit import AnchorKind
from steadynorm.core.names import Words
from steadynorm.stats.descriptive import row_means


@dataclass(frozen=True, kw_only=True)
class ContrastRecord:
    contrast: str
    up: int  # genes called at 5% FDR
    down: int
    untested: int
    # The mean fold change, which normalizing on all genes would make zero.
    shift_from_all_genes: float
    anchor_se: float  # the error that all fold changes share; NaN where the method gives none
    anchor: AnchorKind | None  # None where the method does not anchor

    @property
    def shows_error(self) -> bool:
        """Whether it is more than 0.00, when written."""
        return self.anchor_se >= 0.005

    def describe(self, words: Words) -> str | None:
        """A sentence on the anchor. It leaves out the contrast's name, which is the user's text."""
        if self.anchor is None:
            return None
        shift = round(self.shift_from_all_genes, 2) + 0.0
        error = f" ± {self.anchor_se:.2f}" if self.shows_error else ""
        moved = f"the average gene moves by {shift:+.2f}{error} log2"
        if self.anchor == "controls":
            return words(f"Against the controls, {moved}.")
        if self.anchor == "firm":
            return words(f"The anchor is firm: against the steady genes, {moved}.")
        return words(
            f"The anchor is rough, since the genes fit a range of anchors: {moved}. "
            "The tests allow for that error."
        )


def record_contrasts(analysis: Analysis) -> list[ContrastRecord]:
    design, last = analysis.design, analysis.data.stages[-1]
    variance, records = analysis.anchor_variance, []
    for (contrast, weights), changes in zip(design.over_samples(), analysis.changes, strict=True):
        records.append(
            ContrastRecord(
                contrast=contrast.name,
                up=int(changes.up.sum()),
                down=int(changes.down.sum()),
                untested=len(changes.p_value) - changes.tested,
                shift_from_all_genes=float(row_means(changes.log2_fold_change[None])[0]),
                anchor_se=anchor_error(variance, weights) if variance else np.nan,
                anchor=last.fit.anchor_kind(weights) if last.fit.anchor_kind else None,
            )
        )
    return records
