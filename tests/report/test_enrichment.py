from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact

import steadynorm as sn
from steadynorm.analysis.changes import Changes
from steadynorm.analysis.gene_sets import enrich
from steadynorm.analysis.set_members import match_sets
from steadynorm.io.gene_lists import GeneSet
from steadynorm.pipeline.simulation import write_simulation
from tests.support.report_studies import page_of, table_study


@pytest.fixture(scope="module")
def tested():
    """Rows 0 to 39 rise. Each two rows share a symbol, and the last has two."""
    study = table_study(genes=400, changed=0)
    study.values[:40, 6:] += 3
    study.values[398] = np.nan
    symbols = [f"Sym{row // 2}" for row in range(399)] + ["Sym199 /// Other"]
    result = sn.normalize(replace(study, annotation={"symbol": symbols}), groups="group")
    table = sn.differential(result)
    return result, table.with_columns(fdr=np.where(np.arange(400) < 40, 0.001, 0.9))


def scored(result, table, sets):
    return enrich(Changes.from_table(table), match_sets(sets, result.data.ids, result.annotation))


def up(table, name):
    return table.filter(direction="up", gene_set=name).row(0, named=True)


def test_sets_match_by_id_or_by_symbol_and_a_symbol_counts_once(tested):
    result, table = tested
    sets = [
        GeneSet("ids", "", [*result.data.ids[34:44], "absent"]),
        GeneSet("symbols", "", ["SYM0", "sym1", "Sym2", "Sym100", "OTHER", "absent"]),
        GeneSet("unknown", "", ["absent"]),
    ]
    found = scored(result, table, sets)
    assert set(found["gene_set"]) == {"ids", "symbols"}
    for name, (hits, size, changed, measured) in {
        "ids": (6, 10, 40, 399),
        "symbols": (3, 5, 20, 201),
    }.items():
        row = up(found, name)
        assert (row["hits"], row["set_size"]) == (hits, size)
        assert (row["list_size"], row["measured"]) == (changed, measured)
        cells = [[hits - 1, size - hits], [changed - hits, measured - size - changed + hits]]
        assert row["p_value"] == pytest.approx(fisher_exact(cells, "greater").pvalue)
    assert up(found, "symbols")["genes"] == "Sym0, Sym1, Sym2"
    assert found.filter(direction="down")["p_value"].to_list() == [1, 1]
    assert "<td>symbols" in page_of(result, enrichment=found)


def test_sets_that_match_nothing_are_refused_with_examples(tested):
    with pytest.raises(sn.InputError, match=r"ENSG1.*gene001.*--annotation"):
        scored(*tested, [GeneSet("set", "", ["ENSG1"])])


def test_a_study_without_p_values_has_an_empty_table(tested):
    result, table = tested
    blank = table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in ("p_value", "fdr"))
    found = scored(result, blank, [GeneSet("set", "", ["Sym0"])])
    assert found.is_empty()
    assert "none is enriched" in page_of(result, enrichment=found)


def test_a_run_writes_the_table_and_the_page(tmp_path):
    simulation = sn.simulate(genes=500, probes=1, controls=4, cases=4, noise_sd=0.2)
    files = write_simulation(simulation, tmp_path)
    risen, steady = (np.array(simulation.gene_ids)[simulation.direction == way] for way in (1, 0))
    lines = [["=risen", "", *risen[:20]], ["steady", "", *steady[:20]]]
    (sets := tmp_path / "sets.gmt").write_text("\n".join("\t".join(line) for line in lines))
    out = tmp_path / "out"
    sn.run(files["expression"], out, samples=files["samples"], groups="group", gene_sets=sets)

    table = pl.read_csv(out / "enrichment.tsv", separator="\t")
    assert table.filter(pl.col("fdr") < 0.05).select("direction", "gene_set").rows() == [
        ("up", "'=risen")
    ]
    page = (out / "report.html").read_text("utf-8")
    assert "<td>=risen" in page
    assert "EASE score [" in page
