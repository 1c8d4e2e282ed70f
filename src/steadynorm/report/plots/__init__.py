"""Every plot of the report. Each takes a `Result` and returns a matplotlib `Figure`.

A plot that does not apply to a result raises `InputError`.
"""

from steadynorm.report.plots.changes import p_value_histogram, quantile_shift, volcano
from steadynorm.report.plots.chips import chip_images, chip_measures
from steadynorm.report.plots.components import pca
from steadynorm.report.plots.evidence import (
    difference_mixture,
    invariant_sets,
    missing_information,
    narrowing_sectors,
    predicted_quantiles,
)
from steadynorm.report.plots.heatmap import heatmap
from steadynorm.report.plots.missing import missing_by_level, missing_by_run
from steadynorm.report.plots.normalization import (
    array_curves,
    array_effects,
    densities,
    ma,
    steady_share,
)
from steadynorm.report.plots.quality import correlation, rle

__all__ = [
    "array_curves",
    "array_effects",
    "chip_images",
    "chip_measures",
    "correlation",
    "densities",
    "difference_mixture",
    "heatmap",
    "invariant_sets",
    "ma",
    "missing_by_level",
    "missing_by_run",
    "missing_information",
    "narrowing_sectors",
    "p_value_histogram",
    "pca",
    "predicted_quantiles",
    "quantile_shift",
    "rle",
    "steady_share",
    "volcano",
]
