import json

import steadynorm as sn
from tests.support.command import invoke
from tests.support.table_files import VALUES, gpr, save, sheet_rows, table_rows


def test_it_shows_the_format_scale_samples_and_sheet(tmp_path):
    table, sheet = save(tmp_path, table_rows()), save(tmp_path, sheet_rows(), "sheet")
    printed = invoke("inspect", table, "--samples", sheet)
    for fact in ("tab-separated", "log2, because", "6: 'ctl_1'", "group: normal (3), tumour (3)"):
        assert fact in printed


def test_an_unclear_scale_is_a_finding_and_not_an_error(tmp_path):
    printed = invoke("inspect", save(tmp_path, table_rows(values=VALUES / 20)))
    assert "--scale" in printed


def test_bad_input_exits_with_2(tmp_path):
    printed = invoke("inspect", save(tmp_path, ""), status=2)
    assert "empty" in printed


def test_the_library_gives_plain_values(tmp_path):
    facts = json.loads(json.dumps(sn.inspect(save(tmp_path, gpr()))))
    assert (facts["format"], facts["scale"]) == ("GenePix GPR", "linear")
    assert (facts["rows"], facts["genes"], facts["controls"], facts["gaps"]) == (5, 4, 1, 2)


def test_chips_are_named_without_a_layout(shared_data):
    printed = invoke("inspect", shared_data / "affy_formats" / "hg_focus")
    assert "HG-Focus" in printed


def test_counts_with_a_map_are_transcripts(tmp_path):
    table = save(tmp_path, "id,a,b\nt1,0,3\nt2,500,700\nt3,9,12\n")
    genes = save(tmp_path, "transcript,gene\nt1,A\nt2,A\nt3,B\n", "map")
    assert "they are transcripts, of 2 genes" in invoke("inspect", table, "--probe-map", genes)
