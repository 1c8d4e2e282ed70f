import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import steadynorm as sn
from tests.support.new_arrays import split_study

STUDY = split_study()
X = STUDY.old.T

pytestmark = pytest.mark.filterwarnings("ignore::steadynorm.model.frozen.UnlikeWarning")


def failures(normalizer):
    checks = check_estimator(normalizer, on_fail=None, on_skip=None)
    assert len(checks) > 40
    return {c["check_name"]: c["exception"] for c in checks if c["status"] == "failed"}


def test_estimator_checks_pass_but_for_those_with_a_constant_sample():
    failed = failures(sn.SteadyNormalizer("quantile", scale="log2"))
    assert set(failed) == {"check_estimators_dtypes", "check_estimators_pickle"}
    assert all("are constant" in str(error) for error in failed.values())


def test_estimator_checks_fail_with_steady_only_where_their_data_are_refused():
    for error in failures(sn.SteadyNormalizer(scale="log2")).values():
        assert re.search("needs 20|are constant", str(error.__cause__ or error) + str(error))


def test_all_estimator_checks_pass_once_there_are_enough_features():
    assert failures(Widened("quantile", scale="log2")) == {}


def test_a_fitted_normalizer_survives_pickling():
    fitted = sn.SteadyNormalizer().fit(X, STUDY.groups)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(X[:2]), fitted.transform(X[:2]))


class Widened(sn.SteadyNormalizer):
    """Adds genes that follow each sample's level to the few that the checks supply."""

    def _genes_by_arrays(self, X, *, reset):
        given = super()._genes_by_arrays(X, reset=reset)
        level = np.nan_to_num(given).mean(axis=0)
        gene = np.arange(60)[:, None]
        return np.vstack([given, gene / 10 + level + np.sin((gene + 1) * (level + 1)) / 5])

    def transform(self, X):
        return super().transform(X)[:, : self.n_features_in_]


def test_fit_transform_is_fit_then_transform_and_the_frozen_model():
    together = sn.SteadyNormalizer().fit_transform(X, STUDY.groups)
    fitted = sn.SteadyNormalizer().fit(X, STUDY.groups)
    assert_array_equal(together, fitted.transform(X))
    model = sn.normalize(STUDY.old, groups=STUDY.groups).model
    assert np.allclose(fitted.transform(STUDY.new.T), model.apply(STUDY.new).T, atol=1e-9)


@pytest.mark.parametrize(
    ("y", "options"),
    [(STUDY.groups, {"use_labels": False}), (np.arange(12), {}), (np.arange(12) % 2 + 0.5, {})],
    ids=["not wanted", "whole numbers", "decimals"],
)
def test_a_target_is_not_always_the_groups(y, options):
    unlabelled = sn.SteadyNormalizer().fit_transform(X)
    assert_array_equal(sn.SteadyNormalizer(**options).fit_transform(X, y), unlabelled)


def test_controls_are_named_by_feature():
    controls = list(X.columns[:9])
    placed = sn.SteadyNormalizer("control-median", controls=controls).fit_transform(X)
    direct = sn.normalize(STUDY.old, method="control-median", controls=controls).values
    assert np.allclose(placed, direct.T)


def test_filtered_counts_keep_their_names():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(2 ** (X - 4)), X.index, X.columns)
    placed = sn.SteadyNormalizer("median").set_output(transform="pandas").fit_transform(counts)
    assert placed.shape[1] < counts.shape[1]
    pd.testing.assert_frame_equal(placed, sn.normalize(counts.T, method="median").values.T)


def test_on_pure_noise_a_classifier_scores_at_chance():
    rng, labels, scores = np.random.default_rng(0), np.arange(40) % 2, []
    for _ in range(6):
        noise = rng.normal(8, 2, 300) + rng.normal(0, 0.5, (40, 1)) + rng.normal(0, 0.3, (40, 300))
        pipeline = make_pipeline(sn.SteadyNormalizer(), RidgeClassifier())
        scores.extend(cross_val_score(pipeline, noise, labels, cv=2, error_score="raise"))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.1)  # three standard errors


def test_values_that_were_not_detected_become_the_lowest_and_only_nan_stays_missing():
    intensities = np.exp2(X.to_numpy() + 15)
    intensities[np.random.default_rng(0).random(X.shape) < 0.05] = 0
    intensities[:, 7], intensities[3, 5] = 0, np.nan
    fitted = sn.SteadyNormalizer("median").fit(intensities)
    placed = fitted.transform(intensities)
    assert_array_equal(np.isnan(placed), np.isnan(intensities))
    assert placed[intensities == 0] == pytest.approx(placed[intensities > 0].min())


@pytest.mark.parametrize("name", ["NA", "null", ""])
def test_a_class_may_have_any_name(name):
    labels = np.asarray(STUDY.groups)
    renamed = np.where(labels == labels[0], name, "EU")
    expected = sn.SteadyNormalizer().fit_transform(X, labels)
    assert np.allclose(sn.SteadyNormalizer().fit_transform(X, renamed), expected, atol=1e-5)
