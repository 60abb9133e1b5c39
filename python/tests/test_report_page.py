"""The report, as a reader meets it: in headless Chromium."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from kleave import BalancedKMeans, DataError, KMeans

EXAMPLES = Path(__file__).parents[2] / "examples"
STORES = EXAMPLES / "stores.csv"
HOSTILE = "</script><b>x"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Opens report.html. The test fails if the page logs anything or asks for anything else."""
    url, noise, contexts = (tmp_path / "report.html").as_uri(), [], []

    def open_page(width=1200, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", noise.append)
        page.on("request", lambda request: request.url == url or noise.append(request.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert noise == []


@pytest.fixture
def reported(command):
    """Runs a command with --report and returns its summary."""
    return lambda *words: json.loads(command(*words, "--report", "report.html", "--json"))


def dot_colours(page):
    return set(page.eval_on_selector_all(".dots", "paths => paths.map(p => getComputedStyle(p).stroke)"))


def point_at_outermost_dot(page):
    """Points at the dot farthest to the left, which no label covers."""
    x, y = page.evaluate(
        """() => {
            const dots = [...document.querySelectorAll(".dots")].flatMap((path) =>
                [...path.getAttribute("d").matchAll(/(\\d+) (\\d+)/g)].map(([, x, y]) =>
                    new DOMPoint(x, y).matrixTransform(path.getScreenCTM())));
            const dot = dots.reduce((a, b) => (b.x < a.x ? b : a));
            return [dot.x, dot.y];
        }"""
    )
    page.mouse.move(x, y)


def test_a_map_identifies_its_groups_and_rows(reported, show, tmp_path):
    summary = reported("balance", STORES, "-k", 8, "--row-name", "store", "-o", "out.csv")
    page = show()
    expect(page.locator("h1")).to_have_text("600 rows in 8 groups")
    expect(page.locator(".sea")).to_be_visible()
    assert len(dot_colours(page)) == 8

    page.locator(".centre", has_text="3").hover()
    expect(page.locator("#tip")).to_contain_text(f"Group 3{summary['groups'][2]['size']} rows")
    expect(page.locator("#groups tr.lit th")).to_have_text("3")

    point_at_outermost_dot(page)
    west = pd.read_csv(tmp_path / "out.csv").sort_values("lon").iloc[0]
    expect(page.locator("#tip div")).to_have_text(
        [west.store, f"{west.lat:.3f}, {west.lon:.3f}", f"Group {west.cluster}"]
    )


def test_zooming_spreads_the_map_and_halves_its_scale(reported, show):
    reported("balance", STORES, "-k", 8)
    page = show()

    def measure():
        first, second = (page.locator(".centre").nth(index).bounding_box()["x"] for index in (0, 1))
        return second - first, float(page.locator("#scale").inner_text().split()[0])

    gap, km = measure()
    page.get_by_label("Zoom in").click()
    assert measure() == pytest.approx((2 * gap, km / 2), abs=1)


def test_the_slider_shows_the_groups_of_a_cut_tree(command, reported, show):
    reported("bisect", STORES, "-k", 8, "--save", "tree.json")
    coarse = json.loads(command("assign", "tree.json", STORES, "-k", 3, "--json"))
    page = show()
    assert len(dot_colours(page)) == 8

    page.locator("#levels input").fill("3")
    expect(page.locator("#levels output")).to_have_text("3 of 8 groups")
    expect(page.locator(".area:visible")).to_have_count(3)
    assert len(dot_colours(page)) == 3
    for group in coarse["groups"]:
        page.locator(".centre:visible", has_text=str(group["cluster"])).hover()
        expect(page.locator("#tip div")).to_have_text(
            [f"Group {group['cluster']} of 3", f"{group['size']} rows"]
        )


def test_many_columns_are_drawn_on_their_principal_axes(reported, show, tmp_path):
    summary = reported("kmeans", EXAMPLES / "customers.csv", "-k", 4)
    table = pd.read_csv(EXAMPLES / "customers.csv")[summary["columns"]]
    variances = np.linalg.eigvalsh(table.fillna(table.median()).corr())
    page = show()
    expect(page.locator("figcaption")).to_contain_text(f"{100 * variances[-2:].sum() / variances.sum():.3g}%")
    expect(page.locator("#record")).to_contain_text("of income with")

    page.locator(".card").nth(1).hover()
    expect(page.locator(".centre.lit")).to_have_text("2")


def test_rows_that_left_an_earlier_group_are_listed(reported, show, tmp_path):
    stores = pd.read_csv(STORES)
    stores["before"] = np.where(stores.lon.rank() <= 310, "West", "East")
    stores.to_csv(tmp_path / "earlier.csv", index=False)
    reported("balance", "earlier.csv", "--previous", "before", "--row-name", "store", "-o", "out.csv")
    moved = pd.read_csv(tmp_path / "out.csv").query("cluster != before")
    assert len(moved) >= 10
    page = show()
    expect(page.locator("#moves details td:first-child")).to_have_text(moved.store.tolist())
    assert page.locator(".moved").first.get_attribute("d").count("M") == len(moved)


def test_a_range_of_k_has_its_curves(reported, show):
    survey = reported("kmeans", EXAMPLES / "customers.csv", "-k", "2..6")
    best = max(survey["levels"], key=lambda level: level["silhouette"])
    page = show()
    expect(page.locator("figure")).to_have_count(3)
    expect(page.locator("tr.best td").first).to_have_text(str(best["k"]))


def test_names_stay_text(reported, show, tmp_path):
    with (tmp_path / "groups.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["name"], [HOSTILE], ["<!--"], ["South & East"]])
    reported("balance", STORES, "--groups", "groups.csv")
    page = show()
    expect(page.locator("#groups tbody th")).to_have_text([HOSTILE, "<!--", "South & East"])
    page.locator(".centre").first.hover()
    expect(page.locator("#tip div").first).to_have_text(HOSTILE)


def test_the_page_holds_no_cell_of_a_column_that_was_not_used(reported, tmp_path):
    reported("balance", STORES, "-k", 4)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not any(store in page for store in pd.read_csv(STORES).store)
    assert str(EXAMPLES) not in page


@pytest.mark.parametrize("file", ["stores.csv", "customers.csv", "routers.csv"])
def test_it_fits_a_phone_and_needs_no_script(reported, show, file):
    reported("bisect", EXAMPLES / file, "-k", 6)
    assert show(width=340).evaluate("document.documentElement.scrollWidth") == 340
    page = show(java_script_enabled=False)
    expect(page.locator(".centre:visible")).to_have_count(6)
    expect(page.locator("#levels")).to_be_hidden()


def test_python_reports_the_fit_with_its_weights_and_shows_it_in_a_notebook(show, tmp_path):
    stores = pd.read_csv(STORES)
    X = stores[["lat", "lon"]]
    model = BalancedKMeans(5, metric="geographic").fit(X, sample_weight=stores.revenue)
    report = model.report(X, tmp_path / "saved.html", row_names=stores.store)
    assert (tmp_path / "saved.html").read_text(encoding="utf-8") == report.html

    (tmp_path / "report.html").write_text(f"<meta charset=utf-8>{report._repr_html_()}", encoding="utf-8")
    frame = show().frame_locator("iframe")
    expect(frame.locator("#groups tbody td:nth-of-type(1)")).to_have_text(
        [str(n) for n in model.cluster_sizes_]
    )
    expect(frame.locator("#groups tfoot")).to_contain_text(f"{stores.revenue.sum():,}")
    frame.locator(".centre", has_text="2").hover()
    expect(frame.locator("#tip")).to_contain_text("Group 2")


def test_python_places_rows_that_are_not_those_of_the_fit():
    X = np.array([[0.0], [1.0], [10.0], [11.0]])
    model = KMeans(2).fit(X)
    assert "existing groups" not in model.report(X).html
    assert "0 to 4" in model.report(X + 20).html
    with pytest.raises(DataError, match="row_names"):
        model.report(X, row_names=["a"])
