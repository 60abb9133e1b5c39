"""What a reader does with a page, and sees on it."""

import re
from io import BytesIO
from itertools import combinations
from pathlib import Path

from pypdf import PdfReader

EXAMPLES = Path(__file__).parents[3] / "examples"
STORES = EXAMPLES / "stores.csv"
CUSTOMERS = EXAMPLES / "customers.csv"
PLAN = ("balance", STORES, "-k", 8, "--row-name", "store")


def press(page, device, x, y):
    (page.touchscreen.tap if device == "phone" else page.mouse.click)(x, y)


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def find(page, name):
    """Searches, and goes to the first thing found."""
    page.get_by_label("Search by name").fill(name)
    page.keyboard.press("Enter")


def dots(page):
    """Where each dot is in the window."""
    return page.eval_on_selector_all(
        ".dots",
        """(paths) => paths.flatMap((path) =>
            [...path.getAttribute("d").matchAll(/(\\d+) (\\d+)/g)]
                .map(([, x, y]) => new DOMPoint(x, y).matrixTransform(path.getScreenCTM()))
                .map(({ x, y }) => [x, y]))""",
    )


def dot_colours(page):
    return set(page.eval_on_selector_all(".dots", "paths => paths.map(p => getComputedStyle(p).stroke)"))


def viewed(page):
    """The left, top and width of what the stage shows, in the drawing's units."""
    return [float(part) for part in page.locator("#stage > svg").first.get_attribute("viewBox").split()[:3]]


def legible_labels(page):
    """The texts of the groups' labels, which must be whole, on the stage and clear of each other."""
    stage = page.locator("#stage").bounding_box()
    labels = page.locator(".centre:visible:not(.crowded)").evaluate_all(
        """(labels) => labels.map((label) => ({
            ...label.getBoundingClientRect().toJSON(),
            text: label.textContent,
            cut: label.scrollWidth > label.clientWidth,
        }))"""
    )
    for label in labels:
        assert not label["cut"]
        assert stage["x"] <= label["left"] < label["right"] <= stage["x"] + stage["width"]
        assert stage["y"] <= label["top"] < label["bottom"] <= stage["y"] + stage["height"]
    for a, b in combinations(labels, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) <= 0
    return [label["text"] for label in labels]


def table(page, selector):
    """The visible lines of a table, each as its cells by heading."""
    head, *lines = page.locator(f"{selector} :is(thead, tbody) tr:visible").evaluate_all(
        """(lines) => lines.map((line) =>
            [...line.querySelectorAll("th:not(.away), td:not(.away)")].map((cell) => cell.textContent))"""
    )
    return [dict(zip(head, line, strict=True)) for line in lines]


def number(text):
    return float(re.search(r"-?[\d.]+", text.replace(",", "")).group())


def printed(page):
    """The text of the page on A4 paper."""
    sheets = PdfReader(BytesIO(page.pdf(format="A4"))).pages
    return " ".join(word for sheet in sheets for word in sheet.extract_text().split())
