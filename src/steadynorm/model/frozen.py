"""A finished study, frozen so that new arrays can be put on its scale."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from steadynorm import __version__
from steadynorm.assays.assay import Recipe
from steadynorm.assays.registry import find_assay
from steadynorm.core.errors import InputError
from steadynorm.core.fit import Frozen
from steadynorm.core.matrix import Matrix
from steadynorm.core.names import listing
from steadynorm.core.progress import stage
from steadynorm.core.study import Layout, Study
from steadynorm.core.types import Floats
from steadynorm.engine.engine import Engine
from steadynorm.io.frames import as_study, is_a
from steadynorm.io.model_file import read_model, write_model
from steadynorm.methods.registry import find_method
from steadynorm.stats.descriptive import mean_profile

MARGIN = 1.5  # how much farther than the study's own arrays a new one may lie
LEAST_PRESENT = 0.5  # of the genes that the study's typical array has


class UnlikeWarning(UserWarning):
    """Some new arrays are unlike those of the study, so their values may not be comparable."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Placed:
    """New samples on a study's scale. The rows are the study's genes, in its order.

    Attributes:
        arrays: The verdict on each sample: unlike, distance, distance_limit and present.
        notes: What happened to rows that did not match, and anything else odd.
    """

    ids: Sequence[str]
    matrix: Matrix
    arrays: pl.DataFrame  # sample, unlike, distance, distance_limit, present
    notes: Sequence[str]
    warning: str | None  # names the unlike arrays, if there are any
    restore: Callable[[Any], Any]

    @cached_property
    def values(self) -> Any:
        """The log2 values, of the input's kind; an ndarray for a study."""
        return self.restore(np.array(self.matrix.to_numpy()))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Model:
    """Puts new samples on a study's scale, one at a time and without their labels."""

    method_name: str
    assay_name: str
    ids: Sequence[str]  # the study's genes
    recipe: Recipe
    stages: Sequence[Frozen]  # the method's arrays for each of its runs, in order
    reference: Frozen

    @property
    def layout(self) -> Layout | None:
        """For a study of raw chips: its layout, with which `read` takes new CEL files."""
        return find_assay(self.assay_name).layout(self.recipe)

    def require_kind(self, kind: type[Study], file: Path | None) -> None:
        """Refuse CEL files where the study was a table, and the reverse."""
        assay = find_assay(self.assay_name)
        if not issubclass(kind, assay.study_type):
            raise InputError(
                f"The model was made from {assay.input_name}, and these samples are not.",
                f"Give the new samples as {assay.input_name} too.",
                file,
            )

    def apply(self, matrix: Any, **options: Any) -> Any:
        """The log2 values of new samples, of the same kind as `matrix`; see `place`.

        One sample may be a vector. Samples unlike the study's are named in an `UnlikeWarning`.
        """
        if is_a(matrix, "pandas", "Series"):
            return self.apply(matrix.to_frame(), **options).iloc[:, 0].rename(matrix.name)
        if isinstance(matrix, np.ndarray) and matrix.ndim == 1:
            return self.apply(matrix[:, None], **options)[:, 0]
        placed = self.place(matrix, **options)
        if placed.warning:
            warnings.warn(placed.warning, UnlikeWarning, stacklevel=2)
        return placed.values

    def place(
        self,
        matrix: Any,
        *,
        scale: str = "auto",
        threads: int | None = None,
        memory: int | str | None = None,
        scheduler: str | None = None,
    ) -> Placed:
        """New samples on the study's scale, with a verdict on each.

        Args:
            matrix: Genes x samples, as for `normalize`. Rows are matched by id where both have ids.
            scale: "auto" for the study's own scale; else the scale of the new values.
        """
        study, restore = as_study(matrix, scale=scale)
        engine = Engine(threads=threads, memory=memory, scheduler=scheduler)
        assay, place = find_assay(self.assay_name), find_method(self.method_name).place
        assert place is not None
        placers = [partial(place, frozen) for frozen in self.stages]
        self.require_kind(type(study), study.file)
        with stage("Placing samples"):
            placed, same_rows, notes = assay.place(self.recipe, placers, study, scale, engine)
        verdicts = judge_arrays(self.reference, placed, study.samples)
        return Placed(
            ids=self.ids,
            matrix=placed,
            arrays=verdicts,
            notes=[*study.notes, *notes],
            warning=unlike_warning(verdicts),
            restore=lambda values: restore(values, None if same_rows else self.ids),
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write model.npz, which every later release can read."""
        description = {
            "written_by": __version__,
            "method": self.method_name,
            "stages": len(self.stages),
            "ids": list(self.ids),
            "assay": self.assay_name,
            "table": self.recipe.facts or None,
        }
        stages = {f"stage{number}": frozen for number, frozen in enumerate(self.stages, 1)}
        groups = {**self.recipe.arrays, **stages, "reference": self.reference}
        write_model(Path(path), description, groups)

    def __repr__(self) -> str:
        return f"<Model of {self.assay_name}: {len(self.ids)} genes, by {self.method_name}>"


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model.npz. Nothing in the file is run as code."""
    version, description, stored = read_model(Path(path))
    groups, facts = dict(stored), description["table"] or {}
    stages = [groups.pop(f"stage{at + 1}", {}) for at in range(description["stages"])]
    if version == 1:
        stages = [find_method(description["method"]).from_version_1(each) for each in stages]
    reference = groups.pop("reference")
    recipe = Recipe(facts, groups)
    return Model(
        method_name=description["method"],
        assay_name=description.get("assay") or _unnamed_assay(recipe),
        ids=description["ids"],
        recipe=recipe,
        stages=stages,
        reference=reference,
    )


def _unnamed_assay(recipe: Recipe) -> str:
    """Release 0.1.0 stored no name, and had these four."""
    if not recipe.facts:
        return "affymetrix"
    if "summary" in recipe.arrays:
        return "probes"
    return "counts" if recipe.facts["scale"] == "counts" else "intensities"


def describe_study(normalized: Matrix, steady: Floats | None) -> Frozen:
    """The reference that new arrays are held against."""
    mean = mean_profile(normalized)
    weights = np.ones(len(mean)) if steady is None else np.nan_to_num(steady)
    distances, present = normalized.per_array(partial(_measure, mean, weights))
    arrays, limit = len(distances), np.nan
    if arrays > 1 and not np.isnan(distances).all():
        # Each array is part of the mean; this is its distance from the mean of the others.
        limit = MARGIN * np.nanquantile(distances, 0.95) * arrays / (arrays - 1)
    return {
        "mean": mean,
        "weights": weights,
        "distance_limit": np.array(limit),
        "present": np.array(np.median(present)),
    }


def judge_arrays(reference: Frozen, placed: Matrix, samples: Sequence[str]) -> pl.DataFrame:
    """Each array's distance from the study's mean profile, and whether it is too far."""
    mean, weights, limit, usual = (
        np.asarray(reference[name], dtype=float)
        for name in ("mean", "weights", "distance_limit", "present")
    )
    distances, present = placed.per_array(partial(_measure, mean, weights))
    unlike = (distances > limit) | np.isnan(distances) | (present < LEAST_PRESENT * usual)
    return pl.DataFrame(
        {
            "sample": list(samples),
            "unlike": unlike,
            "distance": distances,
            "distance_limit": np.full(len(distances), limit),
            "present": present,
        },
        nan_to_null=True,
    )


def unlike_warning(verdicts: pl.DataFrame) -> str | None:
    unlike = verdicts.filter("unlike")["sample"]
    if unlike.is_empty():
        return None
    return f"These samples are unlike the study's, and may not be comparable: {listing(unlike)}."


def _measure(mean: Floats, weights: Floats, _: slice, values: Floats) -> Floats:
    """Per array: the RMS log2 distance on steady genes, and the share of genes with a value.

    Changed genes count for little, so that a case is not taken for a faulty array.
    """
    squares = (values - mean[:, None]) ** 2
    seen = ~np.isnan(squares)
    squares[~seen] = 0
    with np.errstate(invalid="ignore"):
        return np.array([np.sqrt((weights @ squares) / (weights @ seen)), seen.mean(axis=0)])
