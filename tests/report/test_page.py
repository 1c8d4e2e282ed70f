import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import ndtri

import steadynorm as sn
from steadynorm.report import plots
from steadynorm.stats.descriptive import density, density_grid
from tests.support.report_studies import chip_study, page_of, table_study


def titles(page):
    return set(re.findall(r'<img src="[^"]+" alt="([^"]+)"', page))


def drawings(page):
    sources = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    return [ElementTree.fromstring(b64decode(source)) for source in sources]


@pytest.fixture(scope="module")
def result():
    return sn.normalize(table_study(genes=1000), groups="group")


@pytest.fixture(scope="module")
def page(result):
    return page_of(result, command="steadynorm run 'a b.tsv' -o out")


def test_a_tilt_under_quantile_normalization_is_not_called_much_the_same():
    study = table_study(genes=4000, changed=0)
    level = study.values.mean(axis=1)
    moved = np.random.default_rng(0).random(4000) < 0.3
    study.values[moved, 6:] += np.where(level > np.median(level), 1.5, -1.5)[moved, None]
    assert "up or down with the gene" in page_of(sn.normalize(study, groups="group"))


def test_the_methods_name_the_trend(result, page):
    assert "mean-variance trend" in page_of(result.with_tests(trend=True))
    assert "mean-variance trend" not in page


def test_the_methods_give_citations_versions_and_the_command(page):
    for text in ("moderated t test [3]", "<li>Smyth GK", sn.__version__, "run &#39;a b.tsv&#39;"):
        assert text in page


def test_the_page_names_no_outside_address_and_is_reproducible(result, page):
    assert not re.search(r'(src|href)="(?!data:|#)|url\(|@import', page)
    assert page == page_of(result, command="steadynorm run 'a b.tsv' -o out")


@pytest.mark.parametrize(
    ("method", "own"),
    [
        ("mixture", {"Steady and changed genes", "Predicted against observed (QQ)"}),
        ("inr", {"Invariant sets", "Narrowing down"}),
        ("ir", {"Invariant sets", "Narrowing down"}),
        ("quantile", set()),
    ],
)
def test_each_method_shows_its_own_evidence(method, own):
    found = titles(page_of(sn.normalize(table_study(3, genes=3000), groups="group", method=method)))
    assert own <= found
    assert ("Missing information" in found) == (method == "mixture")
    assert ("Does the normalization matter here?" in found) == (method != "quantile")


def test_chips_are_pictured():
    found = titles(page_of(sn.normalize(chip_study(), groups="group")))
    assert {"Chip surfaces", "Detection and saturation"} <= found


def test_without_labels_nothing_is_tested():
    page = page_of(sn.normalize(table_study()))
    assert "Nothing was tested" in page
    assert "Volcano plot" not in titles(page)
    assert "Benjamini" not in page


def test_without_replicates_there_are_only_fold_changes():
    page = page_of(sn.normalize(table_study(1), groups="group"))
    assert "fold changes, but no p-values" in page
    assert "Look up a gene" in page
    assert "Benjamini" not in page


def test_gaps_many_groups_and_a_covariate():
    study = table_study(12, genes=300)
    study.values[np.random.default_rng(0).random(study.values.shape) < 0.3] = np.nan
    study.values[0] = np.nan
    many = page_of(sn.normalize(study, groups=[f"g{n // 2}" for n in range(24)], method="median"))
    assert "Of 11 contrasts, the 6 with" in many
    dose = sn.normalize(study, covariates={"dose": np.arange(24.0)}, contrasts="dose")
    assert "Differential expression (dose)" in page_of(dose)
    assert not re.search(r"\bnan\b", re.sub(r'src="[^"]+"|<script.*', "", many, flags=re.S))


def test_two_thousand_arrays_fit_in_five_megabytes():
    page = page_of(sn.normalize(table_study(1000, genes=200), groups="group", method="median"))
    assert len(page.encode()) < 5e6
    assert "60 of the 2,000 samples are shown" in page


def test_names_stay_text():
    names = [r"$\nope$", "<b>&amp;", "_hidden", "肝臓\x07", "{{ 7*7 }}", "x" * 5000]
    groups = [r"_$\a$"] * 3 + ["</title><i>"] * 3
    study = table_study(3, samples=names, sheet={"group": groups})
    study = replace(study, ids=[f"<u>$_{{{row}$" for row in range(len(study.ids))])
    result = sn.normalize(study, groups="group")
    page = page_of(result, command="run </pre><u>")
    for markup in ("<b>&amp;", "</title><i>", "<u>"):
        assert markup not in page
    assert "&lt;b&gt;&amp;amp;" in page
    texts = {text for drawing in drawings(page) for text in drawing.itertext()}
    assert {*names[:3], "肝臓 ", names[4], *groups} <= texts


@pytest.mark.parametrize("name", ["array_effects", "rle", "pca", "correlation", "densities"])
def test_a_dollar_is_not_maths_when_the_caller_draws(name):
    study = table_study(2, genes=200, samples=[rf"$\nope{n}$" for n in range(4)])
    result = sn.normalize(study, groups=[r"$\a$", r"$\a$", "b", "b"], method="median")
    getattr(plots, name)(result).savefig(image := BytesIO(), dpi=30)
    assert image.getvalue().startswith(b"\x89PNG")


def test_every_plot_gives_a_figure_or_says_what_it_needs(result):
    refused = set()
    settings = matplotlib.rcParams["font.size"], matplotlib.rcParams["text.parse_math"]
    for name in plots.__all__:
        try:
            assert isinstance(getattr(plots, name)(result), Figure)
        except sn.InputError:
            refused.add(name)
    assert refused == {
        "chip_images",
        "chip_measures",
        "invariant_sets",
        "narrowing_sectors",
        "missing_by_level",
        "missing_by_run",
        "missing_information",
        "predicted_quantiles",
    }
    assert settings == (matplotlib.rcParams["font.size"], matplotlib.rcParams["text.parse_math"])


def test_principal_components_match_a_full_decomposition(result):
    centred = result.values - result.values.mean(axis=1, keepdims=True)
    _, sizes, directions = np.linalg.svd(centred, full_matrices=False)
    drawn = np.concatenate([line.get_xdata() for line in plots.pca(result).axes[0].lines[:2]])
    np.testing.assert_allclose(np.abs(drawn), np.abs(sizes[0] * directions[0]), rtol=1e-6)


def test_density_recovers_a_normal_curve():
    values = np.append(5 + ndtri(np.linspace(0, 1, 100_000)[1:-1]), np.nan)
    grid = density_grid(values)
    expected = np.exp(-0.5 * (grid - 5) ** 2) / np.sqrt(2 * np.pi)
    np.testing.assert_allclose(density(values, grid), expected, atol=0.002)
