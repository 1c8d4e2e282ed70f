"""A new kind of measurement is one file and one registry line."""

import re
import sys
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest

import steadynorm as sn
from steadynorm import assays
from steadynorm.assays import registry
from steadynorm.pipeline.simulation import write_simulation

TOY = """
from steadynorm.assays.intensities import Intensities
from steadynorm.core.names import Words


class Lipids(Intensities):
    words = Words("lipid", "injection")
    usual_method = "median"

    def recognises(self, request):
        return request.study.ids[0].startswith("PC(")


ASSAY = Lipids()
"""


@pytest.fixture(autouse=True)
def _toy_assay(tmp_path, monkeypatch):
    (tmp_path / "lipids.py").write_text(TOY)
    monkeypatch.setattr(assays, "__path__", [*assays.__path__, str(tmp_path)])
    monkeypatch.setattr(registry, "ASSAYS", {"lipids": "lipids", **registry.ASSAYS})
    yield
    sys.modules.pop("steadynorm.assays.lipids", None)


@pytest.fixture
def made():
    return sn.simulate(genes=600, probes=1, controls=4, cases=4, noise_sd=0.2)


def visible_text(page):
    drawings = [b64decode(svg).decode() for svg in re.findall(r'base64,([^"]+)"', page)]
    page = re.sub(r"<(style|script|ol)\b.*?</\1>", "", page, flags=re.S)  # ol: papers' titles
    return re.sub(r"<[^>]*>", " ", " ".join([page, *drawings]))


def test_the_report_speaks_the_assays_words(made, tmp_path):
    files = write_simulation(made, tmp_path)
    table = files["expression"]
    table.write_text(table.read_text().replace("\ngene", "\nPC("))
    groups = np.repeat(["an array", "gene therapy"], 4)
    run = sn.run(table, tmp_path / "out", groups=groups)

    text = visible_text((run.folder / "report.html").read_text("utf-8"))
    assert "600 lipids on 8 injections" in text
    assert "Each dot is an injection" in text
    assert "Would median normalization have misled?" in text
    assert "gene therapy against an array" in text
    ours = re.sub("gene therapy|an array", "", text)
    assert not re.findall(
        r".{0,30}\b(?:genes?|arrays?|(?:with|under) quantile)\b.{0,30}", ours, re.I
    )


def test_a_reader_can_name_the_assay_and_its_model_keeps_it(made, tmp_path):
    study = replace(made.study, assay="lipids")
    result = sn.normalize(study, method="median")
    result.model.save(tmp_path / "model.npz")
    model = sn.load_model(tmp_path / "model.npz")
    assert model.assay_name == "lipids"
    np.testing.assert_allclose(model.apply(made.values), result.values)
    assert sn.normalize(made.study, method="median").assay_name == "intensities"


def test_compare_judges_the_assays_usual_method(made):
    comparison = sn.compare(replace(made.study, assay="lipids"), groups="group", methods="none")
    assert list(comparison.outcomes) == ["steady", "median", "none"]
    assert "median normalization lowers fold changes" in comparison.reasons[0]
