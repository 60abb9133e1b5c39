"""Every level of a tree reads as the report of that many groups would."""

import pytest
from playwright.sync_api import expect

from .reader import CUSTOMERS, EXAMPLES, STORES, dot_colours, legible_labels, number, printed, table

NETWORK = (EXAMPLES / "backbone.graphml", "--connected")


def figures(page):
    """All that tells of the groups, in words and as numbers."""
    parts = "h1, .figures li, #findings dd, #error-left, #list li, .card:visible"
    words = [text for text in page.locator(parts).all_text_contents() if "across the model" not in text]
    lines = table(page, "#groups") + (table(page, ".heat") if page.locator(".heat").count() else [])
    numbers = [
        number(cell) for line in lines for heading, cell in line.items() if heading not in ("", "Column")
    ]
    return [text.replace(" of 3", "") for text in words], numbers


@pytest.mark.parametrize(
    "source", [(STORES, "--weight", "revenue"), (CUSTOMERS,), NETWORK], ids=["map", "columns", "network"]
)
def test_everything_follows_the_level(run, show, device, source):
    page = show(run("bisect", *source, "-k", 8), device)
    own = figures(page)
    assert len(dot_colours(page)) == 8

    page.locator("#levels input").fill("3")
    expect(page.locator("#levels output")).to_have_text("3 of 8 groups")
    assert len(dot_colours(page)) == 3
    assert sorted(legible_labels(page)) == ["1", "2", "3"]
    assert set(page.locator(".branches .tip").all_text_contents()) == {"1", "2", "3"}
    words, numbers = figures(page)
    expected_words, expected_numbers = figures(show(run("bisect", *source, "-k", 3), device))
    assert words == [text for text in expected_words if "rules hold" not in text]
    assert numbers == pytest.approx(expected_numbers, rel=0.01, abs=0.01)

    page.locator("#levels input").fill("8")
    assert figures(page) == own


def test_paper_gets_the_level_on_show(run, show):
    page = show(run("bisect", STORES, "--max-size", 100))
    page.locator("#levels input").fill("2")
    text = printed(page)
    assert "600 rows in 2 groups" in text
    assert "The rules" not in text
