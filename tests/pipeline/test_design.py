import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steadynorm as sn
from steadynorm.core.study import TableStudy
from steadynorm.design.terms import build_design
from tests.support.plain_study import mentions, noise, unnormalized


def study_of(arrays, **fields):
    ids, samples = [f"g{n}" for n in range(40)], [f"s{n}" for n in range(arrays)]
    return TableStudy(ids=ids, samples=samples, values=noise(40, arrays), format="test", **fields)


def design_of(groups, **options):
    return build_design(study_of(len(groups)), groups=groups, **options)


def names(design):
    return [contrast.name for contrast in design.contrasts]


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (["Cancer", "Normal"], ["Cancer - Normal"]),
        (["abnormal", "adjacent normal"], ["abnormal - adjacent normal"]),
        (["KO", "wild-type"], ["KO - wild-type"]),
        (["WT treated", "control"], ["WT treated - control"]),
        (["T", "B", "NK"], ["B - T", "NK - T"]),
        ([1.0, 0.0], ["1 - 0"]),
        ([True, False], ["True - False"]),
    ],
)
def test_the_reference_is_a_control_or_else_the_first(groups, expected):
    assert names(design_of(groups * 2)) == expected


def test_first_means_first_in_the_sheet():
    study = study_of(4, sheet={"Tissue": list("xxyy")}, sheet_order=[3, 0, 1, 2])
    assert names(build_design(study, groups="tissue")) == ["x - y"]


def test_contrasts_can_be_named_in_several_ways():
    design = design_of(["a:1", "b", "c"] * 2, contrasts=["a:1:b", "C - b", ("b", "c")])
    assert names(design) == ["a:1 - b", "c - b", "b - c"]
    np.testing.assert_array_equal(design.contrasts[0].weights, [1, -1, 0])


@pytest.mark.parametrize("method", ["steady", "mixture"])
def test_the_reference_never_changes_a_value(method):
    values, groups = noise(600, 9), list("abc") * 3
    values[:150, 1::3] += 1.5
    first, second = (
        sn.normalize(values, groups=groups, reference=level, method=method) for level in "ac"
    )
    np.testing.assert_allclose(first.values, second.values, atol=1e-9)
    np.testing.assert_allclose(first.genes["f"], second.genes["f"], rtol=1e-6)


def test_a_column_of_the_sheet_can_be_the_contrast():
    study = study_of(6, sheet={"age": ["31", "45,5", "50", "62", "7e1", "28"]})
    table = sn.differential(unnormalized(study, contrasts="age"))
    slopes = np.polyfit([31, 45.5, 50, 62, 70, 28], study.values.T, 1)[0]
    np.testing.assert_allclose(table["log2_fold_change"], slopes)


def test_a_covariate_of_words_is_a_factor():
    design = design_of(list("aaabbb"), covariates={"sex": list("fmfmfm"), "site": list("xyzxyz")})
    assert design.matrix.shape == (6, 5)
    assert not design.covariates


def test_incomplete_pairs_are_reported_and_do_not_count():
    values = noise(40, 9)
    pairs = [1, 1, 2, 2, 3, 3, 4, None, "NA"]
    result = unnormalized(values, list("ababababa"), pairs=pairs)
    assert mentions(result, "Incomplete pairs (3 of 6): '4', '(7)', '(8)'")
    expected = (values[:, 1:6:2] - values[:, 0:6:2]).mean(axis=1)
    np.testing.assert_allclose(sn.differential(result)["log2_fold_change"], expected)


def test_a_batch_that_the_pairs_cover_is_left_out():
    design = design_of(list("ab") * 4, pairs=np.repeat(range(4), 2), batches=np.repeat([1, 2], 4))
    assert design.matrix.shape == (8, 5)
    assert mentions(design, "The batch 'batches' adds nothing")


def test_subjects_nested_in_groups_are_pairs_for_contrasts_within_them():
    groups, pairs = ["ill 0", "ill 1"] * 3 + ["well 0", "well 1"] * 3, np.repeat(range(6), 2)
    assert design_of(groups, pairs=pairs).subjects.tolist() == pairs.tolist()
    values = noise(40, 12)
    result = unnormalized(values, groups, pairs=pairs, contrasts="well 1:well 0")
    expected = (values[:, 7::2] - values[:, 6::2]).mean(axis=1)
    np.testing.assert_allclose(sn.differential(result)["log2_fold_change"], expected)
    assert "f" not in result.genes.columns


def test_a_formats_own_pairs_are_used_where_they_span_groups():
    sheet = {"array": list("112233"), "dye": list("rgrgrg"), "day": list("xxyyyy")}
    study = study_of(6, sheet=sheet, pair_column="array")
    assert build_design(study, groups="dye").pairs == list("112233")
    assert build_design(study, groups="day").pairs is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batches": [1, 1, 1, 2, 2, 2]}, "confounded with the batch"),
        ({"batches": [1, 1, 2, 3, 3, 4]}, "confounded with the batch"),
        ({"pairs": [1, 1, 1, 2, 2, 2]}, "confounded with a single pair.*groups are 'a', 'b'"),
        ({"covariates": {"dose": [0, 0, 0, 5, 5, 5]}}, "confounded with the covariate 'dose'"),
        ({"covariates": {"u": [1, 2, 3, 1, 2, 3], "v": [1, 2, 3, 2, 3, 4]}}, "together with"),
        ({"covariates": {"age": [3] * 6}, "contrasts": "age"}, "does not vary"),
        ({"covariates": {"age": [3, 4, 5, 6, 7, np.nan]}}, "NA for the samples 's5'"),
        ({"covariates": {"age": [3, 4, 5, 6, 7, ">89"]}}, "holds numbers, but also '>89'"),
        ({"groups": ["a", "a", "NA", "b", pd.NA, "b"]}, "NA for the samples 's2', 's4'"),
        ({"groups": ["ko", "KO", "ko", "wt", "wt", "wt"]}, "almost alike"),
        ({"groups": ["a"] * 6}, "nothing to compare"),
        ({"groups": ["a", "b"] * 20}, "must be genes x samples"),
        ({"groups": "tissue"}, "there is no sheet"),
        ({"groups": None, "reference": "a"}, "without groups"),
        ({"reference": "c"}, "no group 'c'. Choose from: 'a', 'b'"),
        ({"contrasts": "a:c"}, "no group 'c'"),
        ({"contrasts": "a:a"}, "with itself"),
        ({"contrasts": "a"}, "add up to 1, not to 0"),
    ],
)
def test_impossible_designs_are_refused_in_plain_words(options, message):
    with pytest.raises(sn.InputError, match=message):
        build_design(study_of(6), **{"groups": list("aaabbb"), **options})


@given(st.lists(st.tuples(*(st.integers(0, top) for top in (2, 5, 2))), min_size=6, max_size=16))
def test_a_design_has_full_rank_and_spans_all_its_terms(rows):
    groups, pairs, batches = np.array([(0, 0, 0), (1, 0, 0), *rows]).T
    design = design_of(groups, pairs=pairs, batches=batches, contrasts="1:0")
    everything = np.hstack([np.eye(6)[labels] for labels in (groups, pairs, batches)])
    rank = np.linalg.matrix_rank
    assert design.matrix.shape[1] == rank(design.matrix) == rank(everything)


def test_a_covariate_is_read_as_a_spreadsheet_writes_numbers():
    def column(cells):
        return design_of(list("aabb"), covariates={"x": cells}).matrix[:, -1].tolist()

    plain = column([950, 1234, 12.5, 2000.5])
    assert column(["950", "1,234", "12.5", "2,000.5"]) == plain
    assert column(["950", "1.234", "12,5", "2.000,5"]) == plain
    with pytest.raises(sn.InputError, match="a decimal or a number of thousands"):
        column(["950", "1,234", "12", "2,000"])
    with pytest.raises(sn.InputError, match="blank or NA for the samples 's3'"):
        column(["1", "2", "3", "#DIV/0!"])
