"""The page's figures, each with its title and a sentence on how to read it."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

from matplotlib.figure import Figure

from steadynorm.analysis.changes import Changes
from steadynorm.report import plots
from steadynorm.report.drawing import Picture, View, draw
from steadynorm.report.plots.chips import MOST_CHIPS
from steadynorm.report.plots.common import MOST_PANELS, MOST_SHIFTS, NothingToPlotError, flagged
from steadynorm.report.plots.components import design_columns
from steadynorm.report.plots.heatmap import MOST_COLUMNS
from steadynorm.report.plots.normalization import MOST_CURVES, MOST_MA_ROWS
from steadynorm.report.plots.quality import MOST_CORRELATED
from steadynorm.report.sampling import relative_expression
from steadynorm.report.tables import SMALLEST_P
from steadynorm.result import Result

Entry = tuple[Callable[[Result], Figure], str, str]
_MOST_COLOURINGS = 12


def draw_sections(
    result: Result, changes: Sequence[Changes], values: bool
) -> dict[str, list[Picture]]:
    """Each section's pictures, without those that do not apply to this study or method."""
    sections = {
        "findings": _findings(result, changes),
        "normalization": _normalization(result),
        "evidence": _evidence(result),
        "genes": _genes(result, changes, values) if changes else [],
        "quality": _quality(result),
    }
    pictures = {name: _draw(result, entries) for name, entries in sections.items()}
    pictures["quality"][:0] = _components(result)
    return pictures


def _draw(result: Result, entries: list[Entry]) -> list[Picture]:
    pictures = []
    for plot, title, reading in entries:
        try:
            view = draw(partial(plot, result))
        except NothingToPlotError:
            continue
        pictures.append(Picture(result.words(title), result.words(reading), {(): view}))
    return pictures


def _some_arrays(result: Result, most: int) -> str:
    count = len(result.design.samples)
    return f" {most} of the {count:,} arrays are shown." if count > most else ""


def _some_contrasts(
    result: Result, most: int = MOST_PANELS, which: str = "with the most significant genes"
) -> str:
    count = len(result.design.contrasts)
    return f" Of {count} contrasts, the {most} {which} are shown." if count > most else ""


def _findings(result: Result, changes: Sequence[Changes]) -> list[Entry]:
    return [
        (
            partial(plots.quantile_shift, differential=changes),
            "Does the normalization matter here?",
            f"The fold changes of all genes, as found here and as {result.assay.usual_name} "
            "normalization gives them. The further apart the curves, the more the choice matters. "
            "Where many genes changed, the tallest peak need not be that of the unchanged ones."
            + _some_contrasts(result, MOST_SHIFTS, "that it affects most"),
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
            "Difference against level (M-A)",
            "Each dot is a gene, and the curve is what normalization took out. Afterwards, genes "
            "that did not change should lie along zero, at every level."
            + _some_contrasts(result, MOST_MA_ROWS),
        ),
        (
            plots.array_effects,
            "Array effects",
            "How much higher or lower than average each array read; 1 means twice as high. "
            "Bars are 95% intervals, where the method gives them, and may be smaller than the "
            "dots. A step between groups suggests that they were handled differently.",
        ),
    ]


def _evidence(result: Result) -> list[Entry]:
    return [
        (
            plots.difference_mixture,
            "Steady and changed genes",
            "The grey histogram holds the genes that were fitted. The green part is those taken "
            "as steady, which set the zero." + _some_contrasts(result),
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
            (
                "A flat line is an array that only read higher or lower. A slope or a bend is a "
                "distortion that no single factor could remove."
                if result.assay.bends
                else "Each array gets one factor here, for all of its genes, so the lines are flat."
            )
            + _some_arrays(result, MOST_CURVES),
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


def _components(result: Result) -> list[Picture]:
    """The principal components, once for each way to colour them, with and without batches."""
    columns = list(design_columns(result.design))[:_MOST_COLOURINGS] or [""]
    batches = ["kept", "removed"] if result.design.columns_of("batch") else ["kept"]
    try:
        views: dict[tuple[str, ...], View] = {
            (column, state): draw(
                partial(plots.pca, result, column, without_batches=state == "removed")
            )
            for column, state in product(columns, batches)
        }
    except NothingToPlotError:
        return []
    reading = (
        "Each dot is an array, and similar arrays lie together. Look for one far from the rest, "
        "or among the wrong colour."
    )
    if len(flagged(result)):
        reading += " A ring marks an array that a check named."
    return [Picture("Principal components", result.words(reading), views, ("Colour by", "Batches"))]


def _quality(result: Result) -> list[Entry]:
    return [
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
            plots.missing_by_run,
            "Missing values by array",
            "Arrays of one group should lack about as many genes. One that lacks far more had "
            "too little material, or was measured poorly.",
        ),
        (
            plots.missing_by_level,
            "Missing values by level",
            "Dim genes go missing most, and the tests count that: a bright gene's absence "
            "is strong evidence, and a dim one's is weak. A group whose line stays high at the "
            "right lacks genes that the others have plenty of.",
        ),
        (
            plots.chip_images,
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


def _genes(result: Result, changes: Sequence[Changes], values: bool) -> list[Entry]:
    volcano = (
        "Each dot is a gene: further out is a larger change, and higher is stronger evidence. "
        "Colour marks a false discovery rate under 5%. Point at a dot for its name."
    )
    if any(contrast.bounds.any() for contrast in changes):
        volcano += " A triangle is a bound: the change may be any amount larger."
    if any((contrast.p_value < SMALLEST_P).any() for contrast in changes):
        volcano += " p-values under 1e-300 are drawn at 300."
    heatmap = (
        partial(plots.heatmap, differential=changes),
        "The top genes, array by array",
        "The most significant rises and falls. Colour is a value less its gene's mean, and grey "
        "is missing. These genes were picked because they differ, so the pattern is no new "
        "evidence." + _some_arrays(result, MOST_COLUMNS),
    )
    return [
        (
            partial(plots.volcano, differential=changes),
            "Volcano plot",
            volcano + _some_contrasts(result),
        ),
        (
            partial(plots.p_value_histogram, differential=changes),
            "p-values",
            "A spike at the left is the genes that changed, and a flat floor those that did not. "
            "A rise to the right means cautious tests: they allow for an uncertain anchor or for "
            "--min-fold, or the model lacks a batch or pairing." + _some_contrasts(result),
        ),
        *([heatmap] if values else []),
    ]
