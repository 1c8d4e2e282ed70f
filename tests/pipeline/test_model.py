import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import steadynorm as sn
from steadynorm.model.frozen import UnlikeWarning
from tests.support.new_arrays import FREEZABLE, needs, split_study

STUDY = split_study()


def model_of(matrix, method="quantile", **options):
    return sn.normalize(matrix, groups=STUDY.groups, method=method, **options).model


@pytest.fixture(scope="module")
def model():
    return model_of(STUDY.old, "steady")


@pytest.mark.parametrize("probes", [1, 4])
@pytest.mark.parametrize("method", FREEZABLE)
def test_an_array_gets_the_same_values_alone_in_a_batch_and_after_saving(method, probes, tmp_path):
    study = split_study(genes=400, probes=probes)
    fresh = model_of(study.old, method, genes=study.genes, **needs(method, study))
    fresh.save(tmp_path / "model")
    new = study.new.mask(np.random.default_rng(0).random(study.new.shape) < 0.02)
    batch = fresh.place(new).values
    assert batch.shape == (400, 4)
    assert batch.notna().mean().min() > 0.9
    loaded = sn.load_model(tmp_path / "model")
    for name in new:
        assert_array_equal(loaded.place(new[[name]], threads=1).values[name], batch[name])


@pytest.mark.parametrize("method", FREEZABLE)
def test_the_studys_own_arrays_come_back_near_their_normalized_values(method):
    result = sn.normalize(STUDY.old, groups=STUDY.groups, method=method, **needs(method, STUDY))
    placed = result.model.place(STUDY.old)
    assert np.sqrt(np.mean((placed.values - result.values) ** 2, axis=None)) < 0.05
    assert placed.warning is None


def test_new_arrays_meet_the_yardstick_with_two_fifths_of_genes_changed(shared_data):
    yardstick = runpy.run_path(str(shared_data.parent / "yardstick/scenarios.py"))
    background = yardstick["leukemia_background"]()
    scenario = yardstick["Scenario"](0.4, controls=20, cases=20)
    old, errors = np.arange(40) % 2 == 0, []
    for seed in range(3):
        whole = yardstick["build"](scenario, background, seed)
        result = sn.normalize(whole.observed[:, old], groups=whole.group[old], scale="log2")
        new = replace(whole, truth=whole.truth[:, ~old], group=whole.group[~old])
        placed = result.model.place(whole.observed[:, ~old])
        errors.append(yardstick["score"](new, placed.values)["error"])
    assert np.mean(errors) < 0.06


def test_the_answer_is_of_the_inputs_kind(model):
    expected = model.apply(STUDY.new)
    assert_array_equal(expected.index, STUDY.new.index)
    assert_array_equal(expected.columns, STUDY.new.columns)
    values = STUDY.new.to_numpy()
    assert_array_equal(model.apply(values), expected)
    assert model.apply(values).flags.writeable
    assert_array_equal(model.apply(values[:, 1]), expected.iloc[:, 1])
    pd.testing.assert_series_equal(model.apply(STUDY.new.iloc[:, 1]), expected.iloc[:, 1])
    frame = pl.DataFrame({"gene": list(STUDY.new.index), **STUDY.new.to_dict("list")})
    answer = model.apply(frame.reverse())
    assert answer["gene"].to_list() == list(STUDY.new.index)
    assert_array_equal(answer.drop("gene").to_numpy(), expected)


def test_rows_are_matched_by_id(model):
    foreign = pd.DataFrame(30.0, ["other"], STUDY.new.columns)
    placed = model.place(pd.concat([STUDY.new, foreign]).sample(frac=1, random_state=0))
    assert_frame_equal(placed.values, model.apply(STUDY.new))
    assert "Ids that the model lacks are left out: 'other'." in placed.notes


def test_absent_rows_stay_blank_and_hardly_move_the_others(model):
    part = STUDY.new.sample(frac=0.8, random_state=0)
    placed = model.place(part)
    assert placed.values.drop(part.index).isna().all(axis=None)
    moved = (placed.values - model.apply(STUDY.new)).loc[part.index]
    assert np.sqrt(np.mean(moved**2, axis=None)) < 0.03
    assert any("lacks are left blank" in note and "117 more" in note for note in placed.notes)


def test_repeated_ids_are_matched_in_order_or_not_at_all():
    ids = ["twice", "thrice", "twice", "thrice", "thrice", *STUDY.old.index[5:]]
    model = model_of(STUDY.old.set_axis(ids), "none")
    new = STUDY.new.set_axis(ids)
    placed = model.place(new.iloc[[*range(4, len(ids)), 0, 1, 2]])
    assert_frame_equal(placed.values.drop("thrice"), new.drop("thrice"))
    assert placed.values.loc["thrice"].isna().all(axis=None)
    assert [note.split(": ")[1] for note in placed.notes[-2:]] == ["'twice'.", "'thrice'."]


def test_a_study_without_ids_is_matched_by_position():
    model = model_of(STUDY.old.to_numpy())
    assert_frame_equal(model.apply(STUDY.new), model_of(STUDY.old).apply(STUDY.new))
    with pytest.raises(sn.InputError, match="600 rows and the new matrix has 599"):
        model.apply(STUDY.new.to_numpy()[1:])


def test_a_frames_row_numbers_are_ids_once_they_are_shuffled():
    old, new = STUDY.old.reset_index(drop=True), STUDY.new.reset_index(drop=True)
    expected = model_of(old).apply(new).rename(index=str)
    for shuffled in (model_of(old[::-1]).apply(new), model_of(old).apply(new[::-1])):
        assert_frame_equal(shuffled.loc[expected.index], expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda new: new.rename(index=lambda name: f"x{name}"), "Only 0 of the model's 600 rows"),
        (lambda new: new.T, "one column per sample"),
        (lambda new: new.assign(bad=np.inf), "Infinite"),
        (lambda new: new.assign(bad=np.nan), "empty: 'bad'"),
        (lambda new: new.assign(bad=2 ** new.iloc[:, 0]), "look linear: 'bad'"),
        (
            lambda new: pd.concat([new, pd.DataFrame({"bad": [1.0, 2.0]}, ["x", "y"])]),
            "sample 'bad': It has no value in any of the model's rows",
        ),
    ],
)
def test_what_cannot_be_placed_is_refused(model, change, message):
    with pytest.raises(sn.InputError, match=message):
        model.apply(change(STUDY.new))


def test_linear_values_take_the_studys_floor_whatever_their_batch():
    old, new = 2**STUDY.old, 2**STUDY.new
    new.iloc[0, 0], new.iloc[1, 1] = -5, 1e-6
    placed = model_of(old, "none").place(new).values
    assert placed.iloc[0, 0] == pytest.approx(STUDY.old.min(axis=None))
    assert_allclose(placed.iloc[2:], STUDY.new.iloc[2:])


def test_the_other_scale_is_refused_unless_it_is_named():
    logged, linear = model_of(STUDY.old), model_of(2**STUDY.old)
    with pytest.raises(sn.InputError, match=r"look log2.*--scale"):
        linear.apply(STUDY.new)
    with pytest.raises(sn.InputError, match="too large to be log2"):
        linear.apply(2**STUDY.new, scale="log2")
    with pytest.raises(sn.InputError, match="cannot take samples whose scale is 'counts'"):
        linear.apply(STUDY.new, scale="counts")
    assert_allclose(linear.apply(STUDY.new, scale="log2"), logged.apply(STUDY.new))
    assert_allclose(logged.apply(2**STUDY.new, scale="linear"), logged.apply(STUDY.new))


def test_counts_keep_the_studys_genes_and_its_conversion(tmp_path):
    counts = STUDY.old.transform(lambda column: np.random.default_rng(0).poisson(2 ** (column - 4)))
    result = sn.normalize(counts, groups=STUDY.groups, method="median")
    result.model.save(tmp_path / "model.npz")
    assert result.scale == "counts"
    assert len(result.values) < len(counts)
    assert_frame_equal(sn.load_model(tmp_path / "model.npz").apply(counts[::-1]), result.values)


def test_unlike_arrays_are_named(model):
    rng, first = np.random.default_rng(0), STUDY.new.iloc[:, 0]
    new = STUDY.new.assign(
        shuffled=rng.permutation(first),
        noisy=first + rng.normal(0, 0.5, len(first)),
        sparse=first.where(rng.random(len(first)) < 0.3),
        brighter=first + 3,
    )
    with pytest.warns(UnlikeWarning, match=r": 'shuffled', 'noisy', 'sparse'\.$"):
        model.apply(new)
    assert model.place(new).arrays["unlike"].to_list() == [False] * 4 + [True] * 3 + [False]


def test_a_method_that_cannot_be_frozen_says_so(monkeypatch):
    result = sn.normalize(STUDY.old, method="median")
    assert result.can_freeze
    monkeypatch.setattr("steadynorm.methods.median.METHOD", replace(result.method, place=None))
    with pytest.raises(sn.InputError, match="'median' cannot be frozen"):
        _ = result.model
