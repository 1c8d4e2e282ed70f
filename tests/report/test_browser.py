from dataclasses import replace
from io import BytesIO
from unicodedata import normalize
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from PIL import Image
from pypdf import PdfReader

import steadynorm as sn
from benchmarks.planted import many_groups
from steadynorm.comparison.output import write_comparison
from steadynorm.report import gene_data, plots
from tests.support.browser import PHONE, launched, opened, saved
from tests.support.report_studies import page_of, table_study

GENES = 1200
MARKUP = "</script><img src=x onerror=console.error(1)>"
FORMULA = '=1+"1"'


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture(scope="module")
def result():
    """Three groups in two batches. Markup stands wherever a user's text can."""
    study = table_study(genes=GENES)
    study.values[:2, 6:] += 5
    study.values[:, ::2] += np.random.default_rng(0).normal(0, 1, (GENES, 1))
    study.values[5, 0] = np.nan
    study = replace(
        study,
        ids=[MARKUP, FORMULA, *(f"id{row}" for row in range(2, GENES))],
        samples=[f"{MARKUP}0", *(f"s{at}" for at in range(1, 12))],
        annotation={
            "symbol": ["<b>", None, "TWIN /// ALIAS", "TWIN", *(f"S{n}" for n in range(4, GENES))],
            "gene title": [MARKUP, None, "heat shock protein", *[None] * (GENES - 3)],
        },
        sheet={"group": ["control"] * 6 + ["<i>"] * 4 + ["late"] * 2, "<u>day": ["a", "b"] * 6},
    )
    return sn.normalize(study, groups="group", batches="<u>day", method="median")


@pytest.fixture(scope="module")
def file(result, tmp_path_factory):
    (file := tmp_path_factory.mktemp("page") / "report.html").write_text(page_of(result), "utf-8")
    return file


@pytest.fixture
def page(browser, file):
    with opened(browser, file) as page:
        yield page


def rows(page):
    return page.eval_on_selector_all(
        "#genes tbody tr", "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def figure(page, title):
    return page.locator("figure", has=page.get_by_role("heading", name=title))


def place(page, title, plot, axes, x, y):
    """Where matplotlib puts a point of a plot, in the window."""
    image = figure(page, title).locator("img:visible").nth(0)
    image.evaluate("image => image.scrollIntoView({block: 'center'})")
    box = image.bounding_box()
    across, up = plot.axes[axes].transData.transform((x, y)) / plot.bbox.size
    return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]


def tip(page):
    return page.locator("#tip:visible > *").all_text_contents()


def test_any_gene_is_found_with_its_results_and_values(result, page):
    table = sn.differential(result)
    dullest = table.group_by("id").agg(pl.col("p_value").min()).sort("p_value")["id"][-1]
    page.get_by_label("Search genes").fill(f"{dullest.upper()} s5, alias; nothing")
    assert {row[0] for row in rows(page)} == {dullest, "id5", "id2"}
    assert "named “nothing”" in page.locator(".unfound").text_content()
    for id_, _, _, contrast, fold, _, p_value, fdr in rows(page):
        truth = table.row(
            named=True, by_predicate=(pl.col("id") == id_) & (pl.col("contrast") == contrast)
        )
        assert float(fold.lstrip("▲▼")) == pytest.approx(truth["log2_fold_change"], abs=0.0051)
        assert float(p_value) == pytest.approx(truth["p_value"], rel=0.05, abs=0.0006)
        assert float(fdr) == pytest.approx(truth["fdr"], rel=0.05, abs=0.0006)
        assert (fold[0] in "▲▼") == (truth["fdr"] < 0.05)

    card = page.locator(".profile").nth(1)
    assert card.locator("li").count() == 2
    tips = card.locator("circle").evaluate_all("dots => dots.map(dot => dot.dataset.tip)")
    shown = {name: float(value.split()[0]) for name, value in (each.split("\n") for each in tips)}
    truth = dict(zip(result.design.samples[1:], result.values[5, 1:], strict=True))
    assert shown == pytest.approx(truth, abs=0.0101)
    assert "1 missing" in card.text_content()

    for query, ids in (("twin", {"id2", "id3"}), ("heat shock", {"id2"}), ("id11", {"id11"})):
        page.get_by_label("Search genes").fill(query)
        assert {row[0] for row in rows(page)} == ids


def test_filters_and_sorting_reach_every_gene_and_what_they_leave_is_saved(result, page):
    table = sn.differential(result).filter(contrast="late - control")
    page.get_by_label("Contrast").select_option(label="late - control")
    page.get_by_role("button", name="log2 fold change").click()
    assert [row[0] for row in rows(page)] == table.sort("log2_fold_change")["id"][:50].to_list()
    page.get_by_role("button", name="Show more").click()
    assert len(rows(page)) == 550

    for direction, fdr, fold in (("up", 0.05, 4), ("down", 0.01, 1)):
        page.get_by_label("Direction").select_option(direction)
        page.get_by_label("FDR under").select_option(str(fdr))
        page.get_by_label("Fold change of at least").fill(str(fold))
        change = pl.col("log2_fold_change") * (1 if direction == "up" else -1)
        expected = table.filter(change >= np.log2(fold), pl.col("fdr") < fdr)
        assert 5 < len(expected) < 500
        assert page.locator("#genes output").text_content().startswith(f"{len(expected)} of 2,400")
        text = saved(page, page.get_by_role("button", name="Save these rows"))
        file = pl.read_csv(text, separator="\t")
        assert set(file["id"]) == {f"'{i}" if i == FORMULA else i for i in expected["id"]}
        assert set(file["significant"]) == {direction}
        np.testing.assert_allclose(file["p_value"].sort(), expected["p_value"].sort(), rtol=2e-3)

    page.get_by_label("Search genes").fill(FORMULA)
    assert "The filters hide 2 that you looked up" in page.locator("#genes output").text_content()


def test_points_are_named_where_matplotlib_drew_them(result, page):
    changes, samples = result.analysis.changes[0], result.design.samples
    top = int(np.argmin(changes.log2_fold_change))
    x, y = changes.log2_fold_change[top], -np.log10(changes.p_value[top])
    page.mouse.click(*place(page, "Volcano", plots.volcano(result), 0, x, y))
    assert page.locator(".profile h4").all_text_contents() == [f"S{top}"]
    assert figure(page, "Volcano").locator(".sought circle").count() == 2
    page.mouse.move(*np.add(place(page, "Volcano", plots.volcano(result), 0, x, y), 1))
    assert tip(page)[:2] == [f"S{top} (id{top})", f"log2 fold change ▼ {x:.2f}"]

    page.mouse.move(*place(page, "M-A", plots.ma(result), 1, result.analysis.levels[top], x))
    assert tip(page)[0] == f"S{top} (id{top})"

    page.mouse.move(*place(page, "Correlation", plots.correlation(result), 0, 0, 11))
    assert tip(page)[:2] == ["s11", samples[0]]
    assert float(tip(page)[2].split()[-1]) == pytest.approx(
        np.corrcoef(np.delete(result.values, 5, 0).T)[0, 11], abs=0.001
    )

    plot = plots.densities(result)
    curves = np.array(plot.axes[0].collections[0].get_segments())
    array, step = np.unravel_index(curves[..., 1].argmax(), curves.shape[:2])
    page.mouse.move(*place(page, "Distributions", plot, 0, *curves[array, step]))
    assert tip(page)[0] == samples[array]

    plot = plots.heatmap(result)
    page.mouse.move(*place(page, "top genes", plot, 0, 7, 0))
    assert tip(page)[1] == "s7"
    assert tip(page)[0].startswith(plot.axes[0].texts[0].get_text())


def test_the_components_are_coloured_by_any_column_and_freed_of_batches(result, page):
    box = figure(page, "Principal components")
    assert box.get_by_label("Colour by").locator("option").all_text_contents() == [
        "group",
        "<u>day",
    ]
    box.get_by_label("Colour by").select_option("<u>day")
    box.get_by_label("Batches").select_option("removed")
    kept, removed = (plots.pca(result, "<u>day", without_batches=b) for b in (False, True))
    days = [
        [line.get_xdata().mean() for line in plot.axes[0].lines[:2]] for plot in (kept, removed)
    ]
    assert np.ptp(days[1]) < 0.01 * np.ptp(days[0])
    point = removed.axes[0].lines[1].get_xydata()[-1]
    page.mouse.move(*place(page, "Principal components", removed, 0, *point))
    assert tip(page) == ["s11", "group: late", "<u>day: b"]


def test_figures_are_saved_as_vectors_or_at_print_resolution(result, page):
    volcano, gene = figure(page, "Volcano"), page.locator(".profile").first
    drawing = saved(page, volcano.get_by_role("button", name="SVG"))
    assert "log2 fold change" in ElementTree.fromstring(drawing).itertext()
    assert b"<image" not in drawing
    assert drawing.count(b"h1m") > GENES / 2
    # The dots, which the page writes itself, lie where matplotlib would have put them.
    plot, changes = plots.volcano(result), result.analysis.changes[1]
    large = Image.open(BytesIO(saved(page, volcano.get_by_role("button", name="PNG"))))
    points = np.column_stack([changes.log2_fold_change, -np.log10(changes.p_value)])
    for chosen, is_red in ((changes.up, True), (changes.down, False)):
        across, up = (plot.axes[1].transData.transform(points[chosen]) / plot.bbox.size).T
        spots = ((1 - up) * large.height).astype(int), (across * large.width).astype(int)
        red, _, blue = np.asarray(large.convert("RGB"), int)[spots].T
        assert np.mean((red - blue if is_red else blue - red) > 50) > 0.95
    page.get_by_label("Search genes").fill("<b>")
    texts = ElementTree.fromstring(saved(page, gene.get_by_role("button", name="SVG"))).itertext()
    assert {"<i>", f"<b> ({MARKUP})"} <= set(texts)
    small = Image.open(BytesIO(saved(page, gene.get_by_role("button", name="PNG"))))
    for image, inches in ((large, 10), (small, 3)):
        assert image.info["dpi"][0] == pytest.approx(400, abs=0.01)
        assert image.width >= 400 * inches
        assert np.asarray(image.convert("RGB")).std() > 10


def test_users_text_stays_text(page):
    page.get_by_label("Search genes").fill(f"{MARKUP},<em>")
    assert rows(page)[0][:3] == [MARKUP, "<b>", MARKUP]
    page.locator(".profile circle").first.dispatch_event("pointerover")
    assert tip(page)[0] == f"{MARKUP}0"
    assert page.locator("img[src=x], u, em, h4 b, td b, #genes i").count() == 0


def test_a_phone_shows_whole_figures_and_names_what_is_tapped(result, browser, file):
    with opened(browser, file, **PHONE) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        for box in page.locator("figure").all():
            parts = box.locator(".window:visible, .drawing > img:visible").all()
            assert parts
            for part in parts:
                assert 300 < part.bounding_box()["width"] <= 390 - 2 * part.bounding_box()["x"] + 1
                assert part.evaluate("part => part.naturalWidth ?? 0") < 500  # five inches
        assert figure(page, "M-A").locator(".window").count() == 4

        changes = result.analysis.changes[0]
        top = int(np.argmin(changes.log2_fold_change))
        x, y = changes.log2_fold_change[top], -np.log10(changes.p_value[top])
        page.touchscreen.tap(*place(page, "Volcano", plots.volcano(result), 0, x, y))
        assert tip(page)[0] == f"S{top} (id{top})"


def printed(page):
    pages = PdfReader(BytesIO(page.pdf(format="A4"))).pages
    text = normalize("NFKC", " ".join(each.extract_text() for each in pages))  # parts ligatures
    return " ".join(text.split())


def test_a_print_holds_every_column_and_says_which_rows(browser, tmp_path):
    comparison = sn.compare(table_study(3, genes=600), groups="group")
    write_comparison(comparison, tmp_path)
    with opened(browser, tmp_path / "report.html") as page:
        table = page.locator("#dependent")
        first = table.locator("tbody tr").first.locator("td").all_text_contents()
        assert len(first) > 10
        whole = printed(page)
        assert " ".join(cell.strip() for cell in first) in whole
        assert "The first 60 are printed" in whole

        last = table.locator("tbody tr").last.locator("td").first.text_content()
        assert last not in whole
        table.get_by_label("Search genes").fill(last)
        assert whole.count(last) + 2 == printed(page).count(last)  # its row, and the search

        page.set_viewport_size({"width": 703, "height": 900})  # A4, within its margins
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") == 703


def test_a_print_holds_the_genes_that_were_looked_up_and_what_is_folded(page):
    page.get_by_label("Search genes").fill("id1100")
    text = printed(page)
    assert "id1100 S1100" in text
    assert "Sample Group Batch Offset" in text


def test_a_large_study_has_boxes_and_a_private_one_no_values(browser, tmp_path, monkeypatch):
    result = sn.normalize(table_study(genes=200), groups="group", method="median")
    monkeypatch.setattr(gene_data, "MOST_VALUES", 1000)
    (file := tmp_path / "report.html").write_text(page_of(result), "utf-8")
    with opened(browser, file) as page:
        page.get_by_label("Search genes").fill(result.data.ids[7])
        tips = page.locator(".profile [data-tip]").evaluate_all(
            "all => all.map(a => a.dataset.tip)"
        )
        medians = [float(each.split()[2]) for each in tips]
        assert medians == pytest.approx(np.median(result.values[7].reshape(2, 6), 1), abs=0.0101)

    monkeypatch.setattr(gene_data, "MOST_HELD", 1000)
    file.write_text(page_of(result), "utf-8")
    with opened(browser, file) as page:
        assert (page.locator(".profile svg").count(), figure(page, "top genes").count()) == (0, 1)
        assert "the top genes' values in each sample" in page.locator("#genes").inner_text()

    file.write_text(page_of(result, values=False), "utf-8")
    with opened(browser, file) as page:
        assert page.locator(".profile li").count() == 3
        assert page.locator(".profile svg").count() == figure(page, "top genes").count() == 0


def test_of_very_many_contrasts_the_page_lists_the_leading_ones(browser, tmp_path, monkeypatch):
    values, groups = many_groups(200, 10, 2)
    values[:150, groups == groups[-1]] += np.linspace(-6, 6, 150)[:, None]
    result = sn.normalize(values, groups=groups, method="median")
    monkeypatch.setattr(gene_data, "MOST_RESULTS", 7 * 200)
    (file := tmp_path / "report.html").write_text(page_of(result), "utf-8")
    with opened(browser, file) as page:
        listed = page.locator("#genes select[name=contrast] option").all_inner_texts()[1:]
        assert len(listed) == 7
        assert result.design.contrasts[-1].name in listed
        assert "The other 2 are in differential.tsv" in page.locator("#genes").inner_text()
