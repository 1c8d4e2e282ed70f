"""Whatever `run` takes is compared, and gets a page."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import steadynorm as sn
from tests.support.chip_files import write_study
from tests.support.compared_studies import page_of, small_study

GROUPS = ["normal"] * 4 + ["tumour"] * 4


def counts():
    depths = np.array([1, 2, 1, 3, 5, 2, 4, 1])
    return np.random.default_rng(0).poisson(2 ** (small_study().clean - 1) * depths)


def gapped():
    values = small_study().values.copy()
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    values[:5] = np.nan
    return values


def shuffled_probes():
    study, order = (
        small_study(genes=500, probes=3).study,
        np.random.default_rng(0).permutation(1500),
    )
    return {"matrix": study.values[order], "genes": np.array(study.genes)[order]}


KINDS = {
    "counts": lambda: {"matrix": counts(), "scale": "counts"},
    "linear with negatives": lambda: {"matrix": 2 ** small_study().values - 8, "scale": "linear"},
    "gaps": lambda: {"matrix": gapped()},
    "probes": shuffled_probes,
    "pairs": lambda: {"matrix": small_study().values, "pairs": list("abcdabcd")},
    "batches": lambda: {"matrix": small_study().values, "batches": list("xxyyxxyy")},
    "three groups": lambda: {"matrix": small_study().values, "groups": list("aabbcccc")},
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_table_gets_every_score(kind):
    options = {"groups": GROUPS, "scale": "log2", "methods": "median"} | KINDS[kind]()
    comparison = sn.compare(**options)
    assert comparison.verdict == "not safe"
    assert not comparison.problems
    table = comparison.methods.drop("problem")
    assert len(table.drop_nulls()) == 4
    error = dict(table.select("method", "stress_error").iter_rows())
    assert error["steady"] < error["tmm" if kind == "counts" else "quantile"] / 2


def test_one_array_against_one_has_a_verdict_and_copies_only():
    comparison = sn.compare(small_study().values[:, 3:5], groups=["a", "b"], scale="log2")
    assert comparison.verdict == "not safe"
    assert comparison.pairwise["criterion"].unique().to_list() == ["fold_change_copies"]
    assert "No two samples are replicates" in page_of(comparison)


def test_a_study_without_groups_has_a_page_without_tests():
    page = page_of(sn.compare(gapped(), scale="log2", methods="median"))
    assert "Lopsided stress test" in page
    assert "p-value against" not in page


@pytest.mark.parametrize(("summary", "tolerance"), [("rma", 0.2), ("mas5", 0.05)])
def test_a_change_put_into_a_chip_reaches_its_gene_and_no_other(tmp_path, summary, tolerance):
    write_study(tmp_path, arrays=2)
    source = sn.normalize(sn.read(tmp_path), method="none", summary=summary)
    change = np.zeros(len(source.genes))
    change[np.argsort(source.genes["mean"].to_numpy())[-4:]] = [1, -1, 2, -2]
    twice = replace(source.study.take([0, 0]), samples=["a", "b"])
    doubled = source.assay.inject(twice, source.data, np.array([False, True]), change)
    arrived = np.diff(sn.normalize(doubled, method="none", summary=summary).values)[:, 0]
    np.testing.assert_allclose(arrived, change, atol=tolerance)


def test_each_chip_is_read_once(tmp_path):
    write_study(tmp_path)
    study, reads = sn.read(tmp_path), Counter()

    def counted(index):
        return lambda: reads.update([index]) or study.readers[index]()

    watched = replace(study, readers=[counted(index) for index in range(6)])
    comparison = sn.compare(watched, groups=list("aaabbb"), methods="median")
    assert reads == dict.fromkeys(range(6), 1)
    assert comparison.verdict == "safe"
    assert not comparison.problems


def test_every_damaged_chip_is_named(tmp_path):
    write_study(tmp_path)
    damaged = sorted(tmp_path.glob("*.CEL*"))[:2]
    for path in damaged:
        path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(sn.InputError) as refusal:
        sn.compare(sn.read(tmp_path))
    assert all(path.name in str(refusal.value) for path in damaged)


@pytest.mark.parametrize("kind", ["probe sets", "transcripts"])
def test_one_row_for_each_gene_gets_every_score(kind):
    study = small_study().study
    study = replace(study, annotation={"symbol": [f"S{row // 2}" for row in range(1200)]})
    if kind == "transcripts":
        genes = [f"gene{row // 2}" for row in range(1200)]
        study = replace(study, values=counts().astype(float), genes=genes, scale="counts")
        study = replace(study, annotation={"symbol": [name.upper() for name in genes]})
    comparison = sn.compare(study, groups=GROUPS, methods="none", by_gene=True)
    assert not comparison.problems
    assert comparison.unnormalized.genes["id"].n_unique() <= 600
    found = dict(comparison.methods.select("method", "stress_found_share").iter_rows())
    assert found["steady"] > 0.5


def test_a_least_fold_change_alters_the_calls_and_not_the_verdict():
    plain, strict = (
        sn.compare(small_study().study, groups=GROUPS, methods="none", min_fold=fold)
        for fold in (None, 2)
    )
    assert strict.verdicts.equals(plain.verdicts)
    (contrast,) = plain.contrasts
    assert np.count_nonzero(strict.calls(contrast)) < np.count_nonzero(plain.calls(contrast))


def test_columns_chosen_by_a_pattern_get_every_score():
    values = small_study(genes=400).values
    frame = pl.DataFrame(values, [f"s{number} Intensity" for number in range(8)])
    options = {"groups": GROUPS, "scale": "log2", "methods": "median"}
    comparison = sn.compare(frame.with_columns(score=1.0), columns="* Intensity", **options)
    assert not comparison.problems
    assert comparison.methods.equals(sn.compare(frame, **options).methods)


def test_probe_sets_stay_so_in_experiments_whose_samples_do_not_show_it():
    rng, groups = np.random.default_rng(0), ["a"] * 20 + ["b"] * 8
    levels = np.repeat(rng.normal(8, 1.5, 300), 3) + np.tile([2, 0, 0], 300)
    values = levels[:, None] + rng.normal(0, 0.4, (900, 28))
    values[:90:3, 20:] += 5  # only the brightest of each gene's three rows responds
    order = rng.permutation(900)
    genes = np.repeat(np.arange(300), 3)[order]
    comparison = sn.compare(
        values[order], genes=genes, groups=groups, scale="log2", methods="quantile"
    )
    assert comparison.unnormalized.data.one_row_each
    stress = comparison.outcomes["steady"].stress
    assert stress.found_share > 0.7
    assert stress.false_share < 0.2


def test_proteins_keep_their_bounds_with_one_row_for_each_gene():
    study = small_study().study
    values = np.where(study.values > np.quantile(study.values, 0.2), study.values, np.nan)
    symbols = {"symbol": [f"S{row // 2}" for row in range(len(values))]}
    study = replace(study, values=values + 15, annotation=symbols, assay="proteins")
    comparison = sn.compare(study, groups=GROUPS, methods="none", by_gene=True)
    (changes,) = comparison.outcomes["steady"].changes.values()
    alone = sn.normalize(study, groups=GROUPS, by_gene=True).analysis.changes[0]
    assert np.count_nonzero(changes.bounds) == np.count_nonzero(alone.bounds) > 0
