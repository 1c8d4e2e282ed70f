"""The page and run.json can be passed on, and their advice can be followed."""

import json
import re
import shlex
import sys
import zlib
from base64 import b64decode
from html import unescape

import polars as pl
import pytest

import steadynorm as sn
from steadynorm.cli.app import execute
from steadynorm.report.advice import command_without
from steadynorm.report.checks import Verdict
from tests.support.report_studies import table_study

PRIVATE = ("Jane Doe", "withdrawn")


@pytest.fixture
def folder(tmp_path):
    """A study with a duplicate, in a folder named for a person. Its sheet has a spare row."""
    study = table_study(4, genes=300)
    study.values[:, 3] = study.values[:, 0]
    samples = [*study.samples[:3], "it's a copy", *study.samples[4:]]
    (folder := tmp_path / PRIVATE[0]).mkdir()
    table = pl.DataFrame({"id": list(study.ids), **dict(zip(samples, study.values.T, strict=True))})
    table.write_csv(folder / "data.csv")
    sheet = {"sample": [*samples, PRIVATE[1]], "group": [*study.sheet["group"], "normal"]}
    pl.DataFrame(sheet).write_csv(folder / "sheet.csv")
    (folder / "controls.txt").write_text("\n".join(study.ids[:50]))
    return folder


def type_in(monkeypatch, command):
    monkeypatch.setattr(sys, "argv", command)
    assert execute(command[1:]) == 0


def everything_in(output):
    """run.json, the page, and all that is packed into it."""
    texts = [(output / "run.json").read_text()]
    if (output / "report.html").exists():
        texts.append(page := (output / "report.html").read_text("utf-8"))
        packed = zlib.decompress(b64decode(re.search(r'id="data">([^<]+)', page)[1]))
        images = [b64decode(image) for image in re.findall(r'base64,([^"]+)"', page)]
        texts += [part.decode("latin1") for part in (packed, *images)]
    return "\n".join(texts)


@pytest.mark.parametrize(
    "job", [["run"], ["compare", "--methods", "median"]], ids=["run", "compare"]
)
def test_no_folder_or_spare_id_is_recorded_and_the_advice_runs(job, folder, monkeypatch, capsys):
    inputs = [f"{folder}/data.csv", f"--samples={folder}/sheet.csv", "--group", "group"]
    inputs += ["--controls", f"{PRIVATE[0]}/controls.txt", "--scale", "log2"]
    monkeypatch.chdir(folder.parent)
    type_in(monkeypatch, ["steadynorm", *job, *inputs, "-o", f"{PRIVATE[0]}/out"])
    text = everything_in(folder / "out")
    assert not [word for word in (*PRIVATE, folder.parent.name) if word in text]
    assert "1 sample that the data lack: in its order, number 9" in text
    record = json.loads((folder / "out" / "run.json").read_text())
    assert {each["path"] for each in record["inputs"]} == {"data.csv", "sheet.csv", "controls.txt"}

    said = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert said[-3:] == [f"{PRIVATE[0]}/out-2", "--exclude", "it's a copy"]
    shown = unescape(re.search(r'<pre class="again">(.*?)</pre>', text)[1])
    monkeypatch.chdir(folder)
    type_in(monkeypatch, [*shlex.split(shown), "--no-report"])
    checks = json.loads((folder / "out-2" / "run.json").read_text())["quality"]
    assert [check["status"] for check in checks if check["check"] == "duplicates"] == ["pass"]


def test_the_library_records_no_more_and_can_leave_the_values_out(folder):
    options = {"groups": "group", "method": "median", "scale": "log2", "report_values": False}
    sheet = pl.read_csv(folder / "sheet.csv")
    sn.run(folder / "data.csv", folder / "out", samples=sheet, **options)
    text = everything_in(folder / "out")
    assert not [word for word in PRIVATE if word in text]
    assert '"values":null' in text
    assert "log2, less its mean" not in text
    assert "but not its value in any sample" in text


def test_the_advised_command_keeps_a_level_that_looks_like_the_output_option():
    verdict = Verdict("outliers", "Outliers", "attention", "", ["s1"], ["s1"])
    again = command_without("steadynorm run t.tsv --reference -ox -oout", [verdict])
    assert again == "steadynorm run t.tsv --reference -ox -oout-2 --exclude s1"
