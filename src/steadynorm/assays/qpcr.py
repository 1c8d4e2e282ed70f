"""qPCR's threshold cycles. One cycle fewer is twice the RNA, so the log2 value is minus the Ct."""

from dataclasses import replace

import numpy as np

from steadynorm.assays.assay import Request, RunMethod
from steadynorm.assays.intensities import Intensities, LogTable, often_missing
from steadynorm.assays.scale import describe_conversion
from steadynorm.core.names import counted, listing
from steadynorm.core.normalized import LAST_CYCLE, Normalized
from steadynorm.core.study import Study
from steadynorm.core.types import Bools, Floats

_CERTAIN_CYCLE = 33  # later, so few copies are left that they come and go by chance


class Qpcr(Intensities):
    usual_method = "median"
    bends = False
    scale = "ct"
    models_gaps = True

    def recognises(self, request: Request) -> bool:
        return request.conversion.scale == "ct" and request.study.genes is None

    def prepare(self, request: Request) -> LogTable:
        survey, conversion = request.survey, request.conversion
        values = conversion.to_log2(survey.study.values)
        survey.refuse_arrays(np.isfinite(values).sum(axis=0) == 0, "have no target that amplified")
        note = "A lower Ct is more RNA, so the log2 values are minus the Ct."
        study = survey.study
        unrun = np.argwhere(study.layers.get("unmeasured", []))
        if gaps := int(np.isnan(values).sum()) - len(unrun):
            note += (
                f" {counted(gaps, 'reaction')} without a Ct under {LAST_CYCLE} "
                "are taken as below detection."
            )
        if len(unrun):
            names = listing(f"{study.ids[row]} in {study.samples[at]}" for row, at in unrun)
            note += f" These have no usable well, and count neither as low nor as high: {names}."
        return LogTable(
            matrix=request.engine.wrap(values),
            conversion=conversion,
            notes=[*describe_conversion(survey, conversion), note],
            unreliable=often_missing(values > -_CERTAIN_CYCLE, request.design),
        )

    def normalize(self, request: Request, run_method: RunMethod) -> Normalized:
        data, unrun = super().normalize(request, run_method), request.survey.study.unmeasured
        if unrun is None or not unrun.any():
            return data
        return replace(data, unmeasured=unrun if data.rows is None else unrun[data.rows])

    def inject(self, study: Study, data: Normalized, changed: Bools, change: Floats) -> Study:
        in_cycles = replace(data, conversion=replace(data.conversion, scale="log2"))
        return super().inject(study, in_cycles, changed, -change)

    def preparation(self, study: Study, data: Normalized) -> list[str]:
        sentence = (
            "Minus the threshold cycle was taken as the log2 expression, and reactions that had "
            f"not amplified by cycle {LAST_CYCLE} as below detection."
        )
        unrun = "Reactions that were not run, or had an invalid curve, were left out."
        return [sentence] if data.unmeasured is None else [sentence, unrun]

    def has_trend(self, data: Normalized) -> bool:
        return True


ASSAY = Qpcr()
