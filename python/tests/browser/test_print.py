"""Paper gets the whole report, whatever the screen showed."""

import pytest

from .reader import CUSTOMERS, EXAMPLES, PLAN, STORES, find, legible_labels, printed, table, viewed


def test_closed_lists_are_printed_and_close_again(run, show, device):
    plan = run("balance", EXAMPLES / "last-year.csv", "--previous", "territory", "--row-name", "store")
    moved = plan.rows.dropna().query("cluster != territory")
    page = show(plan, device)
    assert len(moved) > 20
    assert not page.locator("#moved table").is_visible()
    text = printed(page)
    assert all(f"{row.store} {row.territory} {row.cluster}" in text for row in moved.itertuples())
    assert not page.locator("#moved table").is_visible()


def test_a_zoomed_map_is_printed_whole_and_stays_zoomed(run, show, device):
    page = show(run(*PLAN), device)
    whole = printed(page)
    find(page, "Seattle")
    zoomed = viewed(page)
    assert printed(page) == whole
    assert "Houston" in whole
    assert "Search" not in whole
    assert viewed(page) == pytest.approx(zoomed)


def test_labels_and_curves_fit_the_paper(run, show, device):
    page = show(run("bisect", STORES, "-k", 25), device)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert len(legible_labels(page)) == 25
    assert [figure.bounding_box()["width"] for figure in page.locator("#tree figure").all()] == [680, 680]


def test_a_wide_table_keeps_its_last_columns(run, show):
    page = show(run("kmeans", CUSTOMERS, "-k", 20))
    line = " ".join(table(page, ".heat")[1].values())
    assert line in printed(page)
