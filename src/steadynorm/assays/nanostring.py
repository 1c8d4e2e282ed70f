"""NanoString's counts. Its control probes follow the reaction and not the RNA, so are no genes."""

import re
from dataclasses import replace

import numpy as np

from steadynorm.assays.assay import Request
from steadynorm.assays.counts import Counts, log_counts
from steadynorm.assays.intensities import LogTable
from steadynorm.core.normalized import Normalized
from steadynorm.core.study import Study, TableStudy
from steadynorm.core.types import Bools, Floats

_CONTROL_CLASSES = ("positive", "negative", "ligation", "binding", "purification")
_CONTROL_NAME = re.compile(r"(POS|NEG)_([A-H])(?:\s?\([\d.]+\))?")
_LARGEST_PANEL = 2000
# The positive probes' concentrations in fM. F, at 0.125, is too near the background to judge by.
_LADDER = {"A": 128, "B": 32, "C": 8, "D": 2, "E": 0.5}


class NanoString(Counts):
    def recognises(self, request: Request) -> bool:
        study = request.study
        if len(study.ids) > _LARGEST_PANEL or study.genes is not None:
            return False
        return super().recognises(request) and bool(
            np.isin(_classes(study), _CONTROL_CLASSES).any()
        )

    def prepare(self, request: Request) -> LogTable:
        study = request.survey.study
        classes = np.array(_classes(study))
        controls = np.isin(classes, _CONTROL_CLASSES)
        facts = _control_facts(study, study.values[classes == "negative"])
        background = float(np.median(facts.get("detection_limit", 0)))
        table = log_counts(request, ~controls, background)
        note = f"The {controls.sum()} control probes serve the quality checks, and are not tested."
        if background:
            note += f" By the negative ones, up to {background:.0f} counts are background."
        return replace(
            table, notes=[*table.notes, note], array_facts={**table.array_facts, **facts}
        )

    def control_probes(self, study: Study, data: Normalized) -> Bools:
        """They were left out. The flagged rows are housekeeping genes, which can change."""
        return np.zeros(len(data.ids), dtype=bool)

    def preparation(self, study: Study, data: Normalized) -> list[str]:
        return [
            "Control probes, and genes that did not rise above the negative ones, were left out.",
            *super().preparation(study, data),
        ]


def _classes(study: Study) -> list[str]:
    """Each row's code class, or for want of that, what its name says."""
    if (cells := study.annotation.get("CodeClass")) is not None:
        return [(cell or "").lower() for cell in cells]
    kinds = {"POS": "positive", "NEG": "negative"}
    return [kinds[found[1]] if found else "" for found in map(_CONTROL_NAME.fullmatch, study.ids)]


def _control_facts(study: TableStudy, negatives: Floats) -> dict[str, Floats]:
    facts: dict[str, Floats] = {}
    negatives = negatives[np.isfinite(negatives).all(axis=1)]
    if len(negatives):
        mean = negatives.mean(axis=0)
        deviation = negatives.std(axis=0, ddof=1) if len(negatives) > 1 else np.sqrt(mean)
        facts["detection_limit"] = mean + 2 * deviation
    rungs = {
        found[2]: study.values[row]
        for row, found in enumerate(map(_CONTROL_NAME.fullmatch, study.ids))
        if found and found[1] == "POS" and np.isfinite(study.values[row]).all()
    }
    if rungs.keys() >= _LADDER.keys():
        logs = np.log2([rungs[letter] + 1 for letter in _LADDER])
        doses = np.log2(list(_LADDER.values()))
        doses, spread = doses - doses.mean(), np.maximum(logs.var(axis=0), 1e-12)
        facts["positive_mean"] = np.exp2(logs.mean(axis=0))
        facts["positive_linearity"] = (doses @ logs / len(doses)) ** 2 / (doses.var() * spread)
        facts["positive_e"] = rungs["E"]
    return facts


ASSAY = NanoString()
