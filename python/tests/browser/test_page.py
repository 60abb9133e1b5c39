"""The page as a whole, from the command line and from Python."""

import csv

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from kleave import BalancedKMeans, DataError, KMeans

from .reader import CUSTOMERS, EXAMPLES, PLAN, STORES, dot_colours

HOSTILE = "</script><b>x"


def test_a_map_has_its_coasts_and_a_colour_for_each_group(run, show):
    page = show(run(*PLAN))
    expect(page.locator("h1")).to_have_text("600 rows in 8 groups")
    expect(page.locator(".sea")).to_be_visible()
    assert len(dot_colours(page)) == 8


def test_many_columns_are_drawn_on_their_principal_axes(run, show):
    segments = run("kmeans", CUSTOMERS, "-k", 4)
    table = pd.read_csv(CUSTOMERS)[segments.summary["columns"]]
    variances = np.linalg.eigvalsh(table.fillna(table.median()).corr())
    page = show(segments)
    expect(page.locator("figcaption")).to_contain_text(f"{100 * variances[-2:].sum() / variances.sum():.3g}%")
    expect(page.locator("#record")).to_contain_text("of income with")

    page.locator(".card").nth(1).hover()
    expect(page.locator(".centre.lit")).to_have_text("2")


def test_a_range_of_k_has_its_curves(run, show):
    survey = run("kmeans", CUSTOMERS, "-k", "2..6")
    best = max(survey.summary["levels"], key=lambda level: level["silhouette"])
    page = show(survey)
    expect(page.locator("figure")).to_have_count(3)
    expect(page.locator("tr.best td").first).to_have_text(str(best["k"]))


def test_names_stay_text(run, show, tmp_path):
    with (tmp_path / "groups.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["name"], [HOSTILE], ["<!--"], ["South & East"]])
    page = show(run("balance", STORES, "--groups", tmp_path / "groups.csv"))
    expect(page.locator("#groups tbody th")).to_have_text([HOSTILE, "<!--", "South & East"])
    page.locator(".centre").first.hover()
    expect(page.locator("#tip div").first).to_have_text(HOSTILE)
    expect(page.locator("#list b")).to_have_text([HOSTILE, "<!--", "South & East"])


@pytest.mark.parametrize("file", ["stores.csv", "customers.csv", "routers.csv"])
def test_it_fits_a_phone_and_needs_no_script(run, show, file):
    tree = run("bisect", EXAMPLES / file, "-k", 6)
    assert (
        show(tree, viewport={"width": 340, "height": 700}).evaluate("document.documentElement.scrollWidth")
        == 340
    )
    page = show(tree, java_script_enabled=False)
    expect(page.locator("#groups tbody tr:visible")).to_have_count(6)
    expect(page.locator(".centre:visible")).to_have_count(6)
    expect(page.locator(".control:visible")).to_have_count(0)


def test_python_reports_the_fit_with_its_weights_and_shows_it_in_a_notebook(show, tmp_path):
    stores = pd.read_csv(STORES)
    X = stores[["lat", "lon"]]
    model = BalancedKMeans(5, metric="geographic").fit(X, sample_weight=stores.revenue)
    report = model.report(X, tmp_path / "saved.html", row_names=stores.store)
    assert (tmp_path / "saved.html").read_text(encoding="utf-8") == report.html

    (tmp_path / "report.html").write_text(f"<meta charset=utf-8>{report._repr_html_()}", encoding="utf-8")
    frame = show(tmp_path / "report.html").frame_locator("iframe")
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
