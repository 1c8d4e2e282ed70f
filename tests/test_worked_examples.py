"""The worked examples run as they are written, and what they say of their results is true."""

import json
import re
from pathlib import Path

import polars as pl
import pytest

from tests.support.command import invoke
from tests.support.manual import ROOT, blocks, commands


@pytest.fixture
def follow(shared_data, tmp_path, monkeypatch):
    """Do what a page says, with public data under the names of its downloads."""
    monkeypatch.chdir(tmp_path)

    def follow(name, downloads):
        for saved_as, source in downloads.items():
            Path(saved_as).symlink_to(shared_data / source)
        page = ROOT / "docs" / "examples" / name
        for language, text, saved_as in blocks(page):
            if language == "csv":
                Path(saved_as).write_text(text)
            elif language == "python":
                exec(compile(text, name, "exec"), {})
            else:
                for arguments, _ in commands(text):
                    invoke(*arguments, *["--no-report"] * (arguments[0] == "run"))
        return page.read_text("utf-8")

    return follow


def written(folder, name="differential"):
    return pl.read_csv(f"{folder}/{name}.tsv", separator="\t", infer_schema_length=None)


def called(folder):
    return written(folder).filter(pl.col("fdr") < 0.05)


def verdicts(folder):
    record = json.loads(Path(folder, "run.json").read_text("utf-8"))
    return {verdict["check"]: verdict for verdict in record["quality"]}


def assert_the_table_holds(page, folder, key="id"):
    """Its rows are genes, and its columns in backticks are contrasts."""
    within = float(re.search(r"to within (\d\.\d)", page)[1])
    header, _, *rows = (line.strip("| ").split(" | ") for line in re.findall(r"(?m)^\|.*", page))
    stated = {
        (row[0].rstrip("`").split("`")[-1], title.strip("`")): float(cell)
        for row in rows
        for title, cell in zip(header, row, strict=True)
        if title.startswith("`")
    }
    table = written(folder).select(key, "contrast", "log2_fold_change")
    found = {row[:2]: row[2] for row in table.iter_rows() if row[:2] in stated}
    assert len(stated) >= 4
    assert found == pytest.approx(stated, abs=within)


def test_a_geo_series(follow):
    series = "GSE14520-GPL571_series_matrix.txt.gz"
    symbols = "liver_cancer/probe_sets_to_genes.tsv.gz"
    page = follow("geo.md", {series: f"liver_cancer/{series}", "platform.txt": symbols})
    assert set(verdicts("liver-all")["duplicates"]["arrays"]) == {"GSM363450", "GSM363451"}
    assert_the_table_holds(page, "liver")
    assert 3000 < len(called("liver")) < 5000
    contrast = written("liver", "contrasts").row(0, named=True)
    assert contrast["anchor"] == "rough"
    assert contrast["anchor_se"] < 0.2
    assert verdicts("liver")["already_normalized"]["status"] == "note"


def test_raw_cel_files(follow, shared_data):
    chips = "latin_square_u95a_cel"
    page = follow("cel.md", {"celfiles": chips, "layout": "layouts/HG_U95A.tsv.gz"})
    assert_the_table_holds(page, "spikes")
    truth = pl.read_csv(shared_data / chips / "truth.tsv", separator="\t", infer_schema=False)
    spikes, calls = set(truth.filter(spiked="1")["id"]), set(called("spikes")["id"])
    assert 10 <= len(calls) <= 16
    assert len(calls & spikes) >= 0.75 * len(calls)
    contrast = written("spikes", "contrasts").row(0, named=True)
    assert contrast["anchor"] == "firm"
    assert abs(contrast["shift_from_all_genes"]) < 0.02
    assert "2353a99hpp_av08" in verdicts("spikes")["surfaces"]["arrays"]
    assert verdicts("spikes")["outliers"]["status"] == "pass"


def test_rna_seq_counts(follow):
    page = follow("rnaseq.md", {"star": "tool_outputs/star"})
    assert_the_table_holds(page, "skin")
    contrasts = written("skin", "contrasts").with_columns(calls=pl.col("up") + pl.col("down"))
    before, after, *_ = contrasts.iter_rows(named=True)
    assert len(contrasts) == 5
    assert (before["anchor"], after["anchor"]) == ("firm", "rough")
    assert before["calls"] < 500
    assert after["calls"] > 3000
    assert contrasts["anchor_se"].max() < 0.15


def test_a_proteomics_export(follow):
    export = "tool_outputs/proteomics/maxquant_lfq_proteinGroups.txt.gz"
    page = follow("proteomics.md", {"1356_proteinGroups.txt": export})
    assert_the_table_holds(page, "partners", "symbol")
    adnp, chd4 = (called("partners").filter(contrast=f"{b} - ctrl") for b in ("Adnp", "Chd4"))
    for calls in (adnp, chd4):
        assert 15 <= len(calls) <= 50
        assert (calls["log2_fold_change"] > 0).mean() >= 0.9
        assert {"Adnp", "Chd4", "Cbx3"} <= set(calls["symbol"])
    assert {"Hdac2", "Rbbp4"} <= set(chd4["symbol"])
    assert "Adnp2" not in adnp["symbol"]
    assert written("partners").filter(symbol="Cbx1")["bound"].to_list() == ["at least"] * 2
    assert set(written("partners", "contrasts")["anchor"]) == {"rough"}
    strong = set(called("strong-partners")["symbol"])
    assert {"Adnp", "Chd4"} <= strong
    assert not any(symbol.startswith(("Hist", "H2a", "Nop")) for symbol in strong)
