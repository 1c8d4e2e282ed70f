import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steadynorm as sn
from steadynorm.report.findings import state_findings
from steadynorm.report.quality import check_quality
from steadynorm.report.short_names import distinct
from tests.support.report_studies import page_of, table_study

NUMBER = re.compile(r"\d(?:[\d,.]*\d)?")


def findings_of(result):
    return state_findings(result, result.analysis.changes, check_quality(result), None)


def numbers(*texts):
    text = re.sub(r"log2|5%", "", " ".join(texts))
    return [float(number.replace(",", "")) for number in NUMBER.findall(text)]


def calls(table, contrast):
    sign = pl.col("log2_fold_change").sign() * (pl.col("fdr") < 0.05)
    return table.filter(contrast=contrast).select(sign.fill_null(0)).to_series().to_numpy()


@given(
    seed=st.integers(0, 1000),
    changed=st.sampled_from([0, 0.05, 0.3]),
    groups=st.sampled_from(["aaaaaabbbbbb", "aaaaabbbbbba", "aaabbbcccddd", "aaaaaacccbbb"]),
    method=st.sampled_from(["steady", "control-median", "median"]),
    gaps=st.booleans(),
)
def test_every_number_in_the_findings_is_one_of_the_tables(seed, changed, groups, method, gaps):
    study = table_study(genes=300, changed=changed, seed=seed)
    study.values[: 7 * gaps, np.array([*groups]) == "a"] = np.nan
    quiet = np.argsort(study.values.var(axis=1))[:40]
    controls = [study.ids[row] for row in quiet] if method == "control-median" else None
    result = sn.normalize(study, groups=[*groups], method=method, controls=controls)
    usual = sn.normalize(study, groups=[*groups], method="quantile")
    ours, theirs, rows = (
        sn.differential(result),
        sn.differential(usual),
        result.contrasts.to_dicts(),
    )
    shifts = {safety.contrast: safety for safety in result.usual.safety}
    significant, *anchor, with_usual, _, read = findings_of(result)

    lead = max(rows, key=lambda row: row["up"] + row["down"])
    up, down = (int((calls(ours, lead["contrast"]) == way).sum()) for way in (1, -1))
    assert (up, down) == (lead["up"], lead["down"])
    stated = [up + down, up, down, *[lead["untested"]] * gaps] if up + down else []
    assert numbers(*significant.paragraphs) == stated
    assert numbers(significant.tile.figure, significant.tile.label) == [up + down]
    assert significant.tile.split == ((up, down) if up + down else None)
    assert (significant.table is None) == (len(rows) == 1)
    if significant.table:
        assert not stated or f"“{lead['contrast']}”" in significant.paragraphs[0]
        for cells, row in zip(significant.table.rows, rows, strict=True):
            expected = [row["up"], row["down"], *[row["untested"]] * gaps]
            expected += [row["anchor_se"]] * bool(row["anchor"]) + [shifts[cells[0]].shift]
            shown = numbers(*(cell[0] for cell in cells if not isinstance(cell, str)))
            assert shown == pytest.approx([n for n in expected if n is not None], abs=0.0051)

    assert bool(anchor) == bool(lead["anchor"])
    for finding in anchor:
        errors = [lead["anchor_se"]] * (lead["anchor_se"] is not None)
        expected = [abs(lead["shift_from_all_genes"]), *errors]
        assert numbers(*finding.paragraphs) == pytest.approx(expected, abs=0.0051)
        assert numbers(finding.tile.label) in ([], pytest.approx(errors, abs=0.0051))
        assert ("rough" in finding.paragraphs[0]) == any(row["anchor"] == "rough" for row in rows)

    text = with_usual.paragraphs[0]
    name = re.search("“(.*)”", text)[1] if len(rows) > 1 else lead["contrast"]
    safety, here, there = shifts[name], calls(ours, name), calls(theirs, name)
    expected = [safety.shift]
    if with_usual.tile:
        assert numbers(with_usual.tile.label) == pytest.approx(expected, abs=0.0051)
        assert text.startswith("No") == all(each.verdict == "safe" for each in shifts.values())
        assert text.startswith("Yes") == any(each.verdict == "not safe" for each in shifts.values())
        expected += [safety.shift_se] * (safety.verdict == "undecided")
    assert (with_usual.tile is None) == (method == "median")
    if (differ := here != there).any():
        parts = (here[differ], here, there[differ]) if here.any() else (there,)
        expected += [np.count_nonzero(part) for part in parts]
    assert numbers(*with_usual.paragraphs) == pytest.approx(expected, abs=0.0051)

    assert numbers(*read.paragraphs)[:2] == [300, 12]
    assert sorted(numbers(*read.paragraphs)[2:]) == sorted(map(groups.count, set(groups)))


def test_a_lopsided_change_is_said_to_mislead_the_usual_method():
    result = sn.normalize(table_study(genes=1000), groups="group")
    page = page_of(result)
    assert re.search(r"\d higher and \d+ lower in tumour than in normal", page)
    (safety,) = sn.compare(result.study, groups="group", methods="steady").safety
    assert f"Yes: it would have lowered fold changes by {safety.shift:.2f} log2" in page


def test_agreement_on_normalized_input_is_not_taken_for_safety():
    study = table_study(changed=0)
    study = replace(study, values=sn.normalize(study, method="quantile").values)
    finding = findings_of(sn.normalize(study, groups="group"))[-3]
    assert finding.paragraphs[0].startswith("Not on this input")
    assert "normalized already" in finding.paragraphs[1]


def test_only_sets_that_pass_are_listed():
    result = sn.normalize(table_study(), groups="group", method="median")
    rising = sn.differential(result).sort("t", descending=True)["id"].to_list()
    ranked = result.gene_sets({"RISING": rising[:40], "MIXED": rising[::20]})
    page = page_of(result, ranked=ranked)
    assert "Of 2 sets tested, 1 is significantly shifted" in page
    assert "RISING" in page
    assert "MIXED" not in page


def test_names_lose_what_they_share():
    assert distinct(["Liver Tumor Tissue", "Liver Non-Tumor Tissue"], 14) == ["Tumor", "Non-Tumor"]
    runs = [f"2024-05-01_Lumos_{name}_60min.raw" for name in ("wt_1", "wt_2", "ko_1")]
    assert distinct(runs, 18) == ["wt_1", "wt_2", "ko_1"]
    assert distinct(runs, 40) == runs
    assert distinct([f"cells given {dose} uM" for dose in (0.1, 0.5)], 12) == ["0.1", "0.5"]
    assert distinct([f"primary cells {sign}dox" for sign in "+-"], 12) == ["cells +", "cells -"]


@given(
    st.lists(
        st.lists(st.sampled_from(["liver", "a", "B1", " ", "-", "x" * 30, "\n"])).map("".join)
    ),
    st.integers(8, 30),
)
def test_different_names_stay_different(names, most):
    labels = distinct(names, most)
    assert len(set(labels)) == len(set(names)) == len(set(zip(names, labels, strict=True)))
    assert all(len(label) <= most for label in labels)
