"""Raw chips: read each, take off its background, and go on as for any probes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from steadynorm.assays.affymetrix import mas5
from steadynorm.assays.affymetrix.probe_sets import ProbeSets
from steadynorm.assays.affymetrix.summaries import Summary, find_summary, values_at
from steadynorm.assays.affymetrix.surfaces import image_shape, shrink
from steadynorm.assays.assay import Assay, Placer, Recipe, Request, RunMethod
from steadynorm.assays.one_row import choose_rows, symbols_of
from steadynorm.assays.probes import normalize_probes, probe_placer
from steadynorm.core.errors import InputError
from steadynorm.core.matrix import Matrix
from steadynorm.core.names import Words, counted
from steadynorm.core.normalized import Conversion, Normalized, Surfaces
from steadynorm.core.progress import stage
from steadynorm.core.study import ChipStudy, Layout, Reader, Study
from steadynorm.core.types import Bools, Floats
from steadynorm.engine.engine import Engine
from steadynorm.io.affymetrix.cel import CelReader, all_at_once, collecting
from steadynorm.io.affymetrix.layout import check_chip
from steadynorm.methods.registry import typed_options

_SCANNER_CEILINGS = ((46_000, 46_500), (65_000, 65_536))  # the GeneArray's, and later scanners'
_BACKGROUND_QUANTILE = 0.02  # of the PM cells; an injected change scales only what lies above it
_FEWEST_SETS, _MOST_SETS = 1000, 4000  # that `is_scrambled` judges by
_UNRELATED = 0.07  # under their own layouts, real chips give 0.2 or more
_PATTERNED = 0.3  # the correlation of neighbouring cells that marks a real scan


class Affymetrix(Assay):
    words = Words(array="array")
    raw = True
    options = ("masks", "present_below", "marginal_below")
    letters: ClassVar[Mapping[str, str]] = {"detection_calls": mas5.CALL_LETTERS}
    study_type = ChipStudy
    input_name = "CEL files"

    def normalize(self, request: Request, run_method: RunMethod) -> Normalized:
        _check_scale(request.scale)
        options = typed_options(_normalize_chips, self.options, request.options)
        return _normalize_chips(request, run_method, **options)

    def freeze(self, study: Study, data: Normalized) -> Recipe:
        layout = _chips(study).layout
        arrays = {
            "chip": np.array(_chips(study).chip),
            "chip_size": np.array([layout.columns, layout.rows]),
            "layout_ids": np.array(layout.ids),
            "layout_pm": layout.pm.astype(np.int32),
            "layout_mm": np.array([] if layout.mm is None else layout.mm, dtype=np.int32),
        }
        return Recipe({}, {"summary": {**data.frozen, **arrays}})

    def layout(self, recipe: Recipe) -> Layout:
        """The layout that a model carries, under the name of its study's chip."""
        frozen: Mapping[str, Any] = recipe.arrays["summary"]
        columns, rows = frozen["chip_size"].tolist()
        return Layout(
            name=str(frozen["chip"]),
            ids=frozen["layout_ids"].tolist(),
            starts=frozen["starts"],
            pm=frozen["layout_pm"],
            mm=frozen["layout_mm"] if len(frozen["layout_mm"]) else None,
            columns=columns,
            rows=rows,
        )

    def place(
        self, recipe: Recipe, placers: Sequence[Placer], study: Study, scale: str, engine: Engine
    ) -> tuple[Matrix, bool, list[str]]:
        _check_scale(scale)
        frozen, own, new = recipe.arrays["summary"], self.layout(recipe), _chips(study)
        check_chip(own, new.chip, new.layout.columns, new.layout.rows)
        summary, place_array = find_summary(str(frozen["summary"])), probe_placer(frozen, placers)

        def place(cells: Floats) -> Floats:
            return place_array(*_log_probes(summary, own, cells).reshape(-1, len(own.pm)))

        rows = len(frozen.get("kept", own.ids))
        return _from_each_chip(new, engine, place, rows, bool(frozen["masks"])), False, []

    def inject(self, study: Study, data: Normalized, changed: Bools, change: Floats) -> Study:
        chips = _chips(study)
        factors = np.ones(len(chips.layout.ids))
        factors[slice(None) if data.rows is None else data.rows] = np.exp2(change)
        readers = [
            partial(_changed_chip, reader, chips.layout, factors) if flag else reader
            for reader, flag in zip(
                _readers(chips, bool(data.frozen["masks"])), changed, strict=True
            )
        ]
        return replace(chips, readers=readers)

    def describe(self, study: Study, data: Normalized) -> str:
        chips = counted(len(study.samples), f"raw {_chips(study).chip} chip")
        return f"{chips}, with {counted(len(data.ids), 'probe set')}."

    def preparation(self, study: Study, data: Normalized) -> list[str]:
        return [f"Raw {_chips(study).chip} intensities were corrected for background."]

    def has_trend(self, data: Normalized) -> bool:
        return True


def _chips(study: Study) -> ChipStudy:
    assert isinstance(study, ChipStudy)
    return study


def _check_scale(scale: str) -> None:
    if scale not in ("auto", "linear"):
        raise InputError(f"Raw chips hold linear intensities, not {scale}.", "Leave out --scale.")


def _normalize_chips(
    request: Request,
    run_method: RunMethod,
    *,
    masks: bool = False,
    present_below: float = 0.04,
    marginal_below: float = 0.06,
) -> Normalized:
    """With `masks`, the CELs' masked cells are gaps."""
    study, controls = _chips(request.study), request.controls
    chosen, layout = find_summary(request.summary), study.layout
    _check_options(chosen, layout, present_below, marginal_below)
    sets, probes = ProbeSets(layout.starts), len(layout.pm)
    choose = None
    if request.by_gene:
        every = np.arange(len(sets))
        choose = partial(choose_rows, study, symbols_of(study), every, anchors=controls)
    probe_rows = probes * (2 if chosen.uses_mismatches else 1)
    test_rows = len(sets) if chosen.uses_mismatches else 0

    def measure(cells: Floats) -> Floats:
        """All that the run needs of one chip, so that its file is read once."""
        pm, present = cells.take(layout.pm), np.nan
        p_values: Floats = np.empty(0)
        if layout.mm is not None:
            p_values = mas5.p_values(pm, values_at(cells, layout.mm), sets)
            present = 100 * np.count_nonzero(p_values < present_below) / len(sets)
        facts = [_saturated_share(pm), present, is_scrambled(cells, layout)]
        return np.concatenate(
            [_log_probes(chosen, layout, cells), p_values[:test_rows], facts, shrink(cells, layout)]
        )

    rows, shape = probe_rows + test_rows, image_shape(layout)
    every_row = rows + 3 + shape[0] * shape[1]
    measured = _from_each_chip(study, request.engine, measure, every_row, masks)
    saturated, present, scrambled = measured.row_range(rows, rows + 3).to_numpy()
    if scrambled.all():
        raise InputError(
            f"The layout {layout.name!r} is for another chip than {study.chip}: "
            "the cells that it joins into probe sets have unrelated intensities.",
            f"Give --layout a layout of {study.chip}.",
        )

    normalized = normalize_probes(
        measured.row_range(0, probes),
        measured.row_range(probes, probe_rows) if chosen.uses_mismatches else None,
        ids=layout.ids,
        starts=layout.starts,
        conversion=Conversion(scale="linear", reason="they are raw intensities"),
        method=request.method,
        run_method=run_method,
        controls=None if controls is None else np.repeat(controls, sets.sizes),
        summary=chosen,
        choose=choose,
    )
    tables, facts = {}, {"saturated_share": saturated.copy()}
    if layout.mm is not None:
        facts["percent_present"] = present.copy()
    if test_rows:
        tests = measured.row_range(probe_rows, rows)
        if normalized.rows is not None:
            tests = tests.take_rows(normalized.rows)
        tables["detection_p_values"] = tests
        tables["detection_calls"] = tests.transform_arrays(
            lambda _, p: mas5.detection_calls(p, present_below, marginal_below)
        )
    frozen = {**normalized.frozen, "masks": np.array(masks)}
    surfaces = Surfaces(measured.row_range(rows + 3, every_row), shape)
    return replace(normalized, frozen=frozen, tables=tables, array_facts=facts, surfaces=surfaces)


def _readers(study: ChipStudy, masks: bool) -> list[Reader]:
    return [
        replace(reader, masks=masks) if isinstance(reader, CelReader) else reader
        for reader in study.readers
    ]


def _from_each_chip(
    study: ChipStudy, engine: Engine, work: Callable[[Floats], Floats], rows: int, masks: bool
) -> Matrix:
    """A column from each chip's cells. A bad chip leaves a mark, so that all can be listed."""
    readers = _readers(study, masks)
    engine.expect_chips(study.layout.columns * study.layout.rows)
    with stage("Reading chips"):
        matrix = engine.build(rows, [partial(_or_mark, work, reader, rows) for reader in readers])
    errors: list[InputError] = []
    for index in np.flatnonzero(np.isinf(matrix.row_range(0, 1).to_numpy())):
        with collecting(errors):
            work(readers[index]())
            raise InputError("It could not be read at the first attempt.", "Run again.")
        errors[-1].file = errors[-1].file or study.samples[index]
    if errors:
        raise all_at_once(errors)
    return matrix


def _or_mark(work: Callable[[Floats], Floats], reader: Reader, rows: int) -> Floats:
    try:
        return work(reader())
    except InputError:
        return np.full(rows, np.inf)


def _log_probes(summary: Summary, layout: Layout, cells: Floats) -> Floats:
    linear = summary.correct(cells, layout)
    linear[linear <= 0] = np.nan
    return np.log2(linear, out=linear)


def _saturated_share(pm: Floats) -> float:
    """The share of probes at the scanner's ceiling, if the brightest reach one."""
    top = np.fmax.reduce(pm)
    floor = next((low for low, high in _SCANNER_CEILINGS if low <= top <= high), np.inf)
    return int(np.count_nonzero(pm >= floor)) / len(pm)


def _check_options(
    summary: Summary, layout: Layout, present_below: float, marginal_below: float
) -> None:
    if summary.uses_mismatches and layout.mm is None:
        raise InputError(
            f"The summary {summary.name!r} needs mismatch probes, "
            f"and the layout {layout.name!r} has none.",
            "Use --summary rma or mbei.",
        )
    if not 0 < present_below <= marginal_below < 1:
        raise InputError(
            f"present_below ({present_below}) and marginal_below ({marginal_below}) "
            "must be p-values, in that order.",
            "The usual ones are 0.04 and 0.06.",
        )


def _changed_chip(read: Reader, layout: Layout, factors: Floats) -> Floats:
    """Multiply what each probe set's PM and MM cells hold above the chip's background."""
    cells = read()
    background = np.nanquantile(cells[layout.pm], _BACKGROUND_QUANTILE)
    per_probe, gain = np.repeat(factors, np.diff(layout.starts)), np.ones(len(cells))
    if layout.mm is not None:
        gain[layout.mm[layout.mm >= 0]] = per_probe[layout.mm >= 0]
    gain[layout.pm] = per_probe
    return np.asarray(cells + (gain - 1) * np.maximum(cells - background, 0))


def is_scrambled(cells: Floats, layout: Layout) -> bool:
    """True where neighbouring cells vary together, as on a real chip, but a set's probes do not."""
    sets = np.flatnonzero(np.diff(layout.starts) > 1)
    if len(sets) < _FEWEST_SETS:
        return False
    sets = sets[:: -(-len(sets) // _MOST_SETS)]
    first, last = layout.pm[layout.starts[sets]], layout.pm[layout.starts[sets + 1] - 1]
    below = (first + layout.columns) % len(cells)
    logs = np.log1p(cells[np.stack([first, last, below])])
    with np.errstate(invalid="ignore", divide="ignore"):
        _, within_sets, neighbours = np.corrcoef(np.nan_to_num(logs))[0]
    return bool(within_sets < _UNRELATED and neighbours > _PATTERNED)


ASSAY = Affymetrix()
