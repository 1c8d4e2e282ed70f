"""The frozen model as a scikit-learn transformer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from steadynorm.assays.placing import kept_rows
from steadynorm.core.errors import import_extra
from steadynorm.core.types import Expectation, Floats
from steadynorm.io.frames import as_study
from steadynorm.io.spelling import MISSING_WORDS
from steadynorm.methods.registry import DEFAULT_METHOD
from steadynorm.normalization import normalize

import_extra("sklearn", "sklearn", "SteadyNormalizer")

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin  # noqa: E402
from sklearn.utils.multiclass import type_of_target  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class SteadyNormalizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learn a study's scale in `fit`, and put each sample on it alone in `transform`.

    Matrices are samples x features, the transpose of what the rest of steadynorm takes.
    `transform` never sees labels, not even in `fit_transform`, so none can leak into its values.

    After `fit`, `model_` is the frozen model. A finite input never gives NaN: a value that stands
    for "not detected", such as a protein's 0, becomes `lowest_`, the least value of the study.

    Args:
        method: As for `normalize`.
        scale: As for `normalize`.
        use_labels: Whether `fit` takes class labels in `y` as the study's groups.
        controls: As for `normalize`.
        expect: As for `normalize`.
        threads: As for `normalize`.
        options: The method's own, by name.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        scale: str = "auto",
        use_labels: bool = True,
        controls: Any = None,
        expect: Expectation | None = None,
        threads: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.scale = scale
        self.use_labels = use_labels
        self.controls = controls
        self.expect = expect
        self.threads = threads
        self.options = options

    def fit(self, X: Any, y: Any = None) -> Self:
        study, _ = as_study(self._genes_by_arrays(X, reset=True))
        if hasattr(self, "feature_names_in_"):
            study = replace(study, ids=self.feature_names_in_.tolist(), format="frame")
        result = normalize(
            study,
            groups=_groups(y) if self.use_labels else None,
            method=self.method,
            scale=self.scale,
            controls=self.controls,
            expect=self.expect,
            threads=self.threads,
            **(self.options or {}),
        )
        self.model_ = result.model
        lows = result.data.matrix.per_array(lambda _, part: np.fmin.reduce(part))
        self.lowest_ = float(np.nanmin(lows))
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        values = self._genes_by_arrays(X, reset=False)
        placed = np.asarray(self.model_.apply(values, scale=self.scale, threads=self.threads))
        kept = kept_rows(self.model_.recipe)
        given = np.isfinite(values if kept is None else values[kept])
        return np.where(given & np.isnan(placed), self.lowest_, placed).T

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The input's features, less the genes that had too few counts."""
        check_is_fitted(self, "model_")
        names, kept = super().get_feature_names_out(input_features), kept_rows(self.model_.recipe)
        return names if kept is None else names[kept]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _genes_by_arrays(self, X: Any, *, reset: bool) -> Floats:
        checked = validate_data(
            self,
            X,
            reset=reset,
            dtype=np.float64,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if reset else 1,
            ensure_min_features=2 if reset else 1,
        )
        return np.asarray(checked).T


def _groups(y: Any) -> Any:
    """`y` where it holds classes; None for a regression's target, even one of whole numbers."""
    if y is None:
        return None
    labels = np.asarray(y)
    if labels.shape[1:] not in ((), (1,)) or not 1 < len(set(labels.flat)) <= len(labels) / 2:
        return None
    if type_of_target(labels).startswith("continuous"):
        return None
    # In a sheet "NA" is a missing label, but here it is a class like any other.
    return [
        repr(label) if isinstance(label, str) and label.strip().lower() in MISSING_WORDS else label
        for label in labels.ravel().tolist()
    ]
