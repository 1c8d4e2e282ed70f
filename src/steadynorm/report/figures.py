"""The page's figures, each with its title and a sentence on how to read it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import polars as pl
from matplotlib.figure import Figure

from steadynorm.core.types import Floats
from steadynorm.report import plots
from steadynorm.report.plots.chips import MOST_CHIPS, read_surfaces
from steadynorm.report.plots.common import MOST_PANELS, NothingToPlotError
from steadynorm.report.plots.normalization import MOST_CURVES
from steadynorm.report.plots.quality import MOST_CORRELATED
from steadynorm.report.sampling import relative_expression
from steadynorm.report.style import HALF, embed
from steadynorm.result import Result

Entry = tuple[Callable[[Result], Figure], str, str]


@dataclass(frozen=True)
class Picture:
    source: str
    title: str
    reading: str
    half: bool


def draw_sections(result: Result, differential: pl.DataFrame | None) -> dict[str, list[Picture]]:
    """Each section's pictures, without those that do not apply to this study or method."""
    with ThreadPoolExecutor(1) as pool:
        # Drawing keeps to one core, so another reads the chips, which are drawn last.
        surfaces = pool.submit(read_surfaces, result)
        sections = {
            "findings": _findings(differential),
            "normalization": _normalization(result),
            "evidence": _evidence(result),
            "genes": [] if differential is None else _genes(result, differential),
            "quality": _quality(result, surfaces),
        }
        return {name: _draw(result, entries) for name, entries in sections.items()}


def _draw(result: Result, entries: list[Entry]) -> list[Picture]:
    pictures = []
    for plot, title, reading in entries:
        try:
            figure = plot(result)
        except NothingToPlotError:
            continue
        half = figure.get_figwidth() == HALF
        pictures.append(Picture(embed(figure), result.words(title), result.words(reading), half))
    return pictures


def _some_arrays(result: Result, most: int) -> str:
    count = len(result.design.samples)
    return f" {most} of the {count:,} arrays are shown." * (count > most)


def _some_contrasts(result: Result) -> str:
    count = len(result.design.contrasts)
    return f" The first {MOST_PANELS} of {count} contrasts are shown." * (count > MOST_PANELS)


def _findings(differential: pl.DataFrame | None) -> list[Entry]:
    return [
        (
            partial(plots.quantile_shift, differential=differential),
            "Does the normalization matter here?",
            "Genes that did not change make the peak, which belongs at zero. If the two curves "
            "coincide, the choice hardly matters; a peak off zero makes steady genes look changed.",
        )
    ]


def _normalization(result: Result) -> list[Entry]:
    return [
        (
            plots.densities,
            "Distributions, before and after",
            "Each line is an array. Afterwards, the lines should agree on genes that did not "
            "change; on all genes, a real and lopsided change may keep the groups apart."
            + _some_arrays(result, MOST_CURVES),
        ),
        (
            plots.ma,
            "Difference against intensity (M-A)",
            "Each dot is a gene, and the curve is what normalization took out. Afterwards, the "
            "dense band of unchanged genes should lie flat on zero from dim to bright.",
        ),
        (
            plots.array_effects,
            "Array effects",
            "How much brighter or dimmer than average each array was; 1 means twice as bright. "
            "Bars are 95% intervals, where the method gives them, and may be smaller than the "
            "dots. A step between groups suggests that they were handled differently.",
        ),
    ]


def _evidence(result: Result) -> list[Entry]:
    return [
        (
            plots.difference_mixture,
            "Steady and changed genes",
            "The grey histogram holds all genes, and the green part those that were taken as "
            "steady. Normalization puts them at zero.",
        ),
        (
            plots.steady_share,
            "Steady genes along the range",
            "The correction is surest where there are many steady genes, and least sure where "
            "there is little green.",
        ),
        (
            plots.array_curves,
            "Each array's correction",
            "A flat line is an array that was only brighter or dimmer. A slope or a bend is a "
            "distortion that no single factor could remove." + _some_arrays(result, MOST_CURVES),
        ),
        (
            plots.predicted_quantiles,
            "Predicted against observed (QQ)",
            "If the model describes the data, the dots follow the diagonal.",
        ),
        (
            plots.missing_information,
            "Missing information",
            "Genes between two classes might be steady or changed, and so leave the array effects "
            "less certain. The smaller the total, the firmer the normalization.",
        ),
        (
            plots.invariant_sets,
            "Invariant sets",
            "The invariant set should be a thin band along the whole range, through the densest "
            "part of the cloud, with the curve inside it.",
        ),
        (
            plots.narrowing_sectors,
            "Narrowing down",
            "Each pass keeps the genes that agree with the baseline and looks again. The count "
            "should level off; if it falls toward zero, the set is not to be trusted.",
        ),
    ]


def _quality(result: Result, surfaces: Future[dict[str, Floats]]) -> list[Entry]:
    return [
        (
            plots.pca,
            "Principal components",
            "Each dot is an array, and similar arrays lie together. Look for one far from the "
            "rest, or among the wrong colour. A ring marks an array that a check named.",
        ),
        (
            plots.correlation,
            "Correlation between arrays",
            "Darker is more alike. Groups show as dark squares, an outlier as a pale cross, and "
            "a duplicate as a dark spot off the diagonal." + _some_arrays(result, MOST_CORRELATED),
        ),
        (
            plots.rle,
            f"Relative log expression, on {relative_expression(result).basis}",
            "Each box holds the middle half of an array's values, and its whiskers 90%, as "
            "differences from each gene's median. A tall box is a noisy array; one off zero is "
            "not well normalized.",
        ),
        (
            lambda result: plots.chip_images(result, surfaces.result()),
            "Chip surfaces",
            "Patterns that all chips share come from the layout. Rings, scratches and patches in "
            "the differences (red brighter, blue dimmer) are faults of one chip."
            + _some_arrays(result, MOST_CHIPS),
        ),
        (
            plots.chip_measures,
            "Detection and saturation",
            "Chips of one tissue should have about the same share of probe sets present, and "
            "under 1% of their probes at the scanner's limit.",
        ),
    ]


def _genes(result: Result, differential: pl.DataFrame) -> list[Entry]:
    return [
        (
            partial(plots.volcano, differential=differential),
            "Volcano plot",
            "Each dot is a gene: further out is a larger change, and higher is stronger evidence. "
            "Colour marks a false discovery rate under 5%." + _some_contrasts(result),
        ),
        (
            partial(plots.p_value_histogram, differential=differential),
            "p-values",
            "Expect a flat floor, with a spike at the left if genes changed. A hump, or a rise to "
            "the right, suggests a batch or pairing that the model lacks.",
        ),
    ]
