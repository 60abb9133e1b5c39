"""Moving about the map, and knowing where one is."""

import base64
import math
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from .reader import CUSTOMERS, PLAN, STORES, dots, find, legible_labels, middle, number, viewed

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def towns(page):
    return page.locator("#towns text").all_text_contents()


def touch(page, *tracks):
    """Moves a finger along each track, from its first point to its second."""
    session = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 4]):
        places = [np.add(start, np.subtract(end, start) * step / 4) for start, end in tracks]
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_zoomed_map_has_towns_borders_and_the_labels_of_groups_in_view(run, show, device):
    plan = run(*PLAN)
    page = show(plan, device)
    expect(page.locator(".border.province")).to_be_visible()
    assert "Everett" not in towns(page)

    find(page, "Seattle")
    page.get_by_label("Zoom out").click()
    assert {"Seattle", "Everett"} <= set(towns(page))
    # That group's centre is hundreds of km away.
    assert str(plan.rows.sort_values("lat").cluster.iloc[-1]) in legible_labels(page)


def test_with_no_town_or_row_in_view_the_map_still_says_where_it_is(run, show):
    page = show(run(*PLAN))
    find(page, "Elko")
    page.locator("#stage").focus()
    for key in ["+"] * 3 + ["ArrowUp"] * 9:
        page.keyboard.press(key)
    expect(page.locator("#whereabouts")).to_have_text(re.compile(r"\d+ km north of Elko"))
    assert len(legible_labels(page)) == 1


def test_a_page_holds_only_the_towns_of_its_frame(run):
    page = run(*PLAN).path.read_text(encoding="utf-8")
    assert '"Denver"' in page
    assert '"Nairobi"' not in page


def test_the_wheel_zooms_about_the_pointer_and_dragging_pans(run, show):
    page = show(run(*PLAN))
    whole, before = viewed(page), np.array(dots(page))
    fixed = before[0].round()
    page.mouse.move(*fixed)
    page.mouse.wheel(0, -500)
    expect(page.locator("#stage.zoomed")).to_be_visible()
    zoomed = np.array(dots(page))
    assert zoomed == pytest.approx(fixed + 2 * (before - fixed), abs=2)

    drag = np.array([30, -20])
    page.mouse.down()
    page.mouse.move(*(fixed + drag))
    page.mouse.up()
    assert np.array(dots(page)) == pytest.approx(zoomed + drag, abs=1)
    expect(page.locator("#status b")).to_have_text("8 groups")

    page.get_by_label("Show everything").click()
    assert viewed(page) == whole


def test_one_finger_scrolls_the_page_until_two_have_zoomed_the_map(run, show):
    page = show(run(*PLAN), "phone")
    whole, (x, y) = viewed(page), middle(page.locator("#stage"))
    touch(page, [(x - 20, y), (x - 80, y)], [(x + 20, y), (x + 80, y)])
    left, _, width = viewed(page)
    assert width == pytest.approx(whole[2] / 4, rel=0.02)
    touch(page, [(x, y), (x - 60, y)])
    assert viewed(page)[0] > left
    assert page.evaluate("scrollY") == 0

    page.get_by_label("Show everything").click()
    touch(page, [(x, y + 60), (x, y - 60)])
    page.wait_for_function("() => scrollY > 0")
    assert viewed(page) == whole


def test_the_keyboard_zooms_pans_and_reaches_a_row(run, show):
    page = show(run(*PLAN))
    whole = viewed(page)
    page.keyboard.press("Tab")
    expect(page.locator("#keys")).to_be_visible()
    page.keyboard.press("+")
    zoomed = np.array(dots(page))
    assert viewed(page)[2] == pytest.approx(whole[2] / 2)
    for key in ["ArrowRight", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    assert np.array(dots(page)) == pytest.approx(zoomed - 60, abs=1)
    cross = middle(page.locator("#stage"))
    nearest = min(dots(page), key=lambda dot: math.dist(dot, cross))
    assert middle(page.locator("#chosen .halo")) == pytest.approx(nearest, abs=1)
    expect(page.locator("#list li").first).to_contain_text(re.compile(r"S\d{4}"))
    page.keyboard.press("0")
    assert viewed(page) == whole


@pytest.mark.parametrize("end", [0, -1], ids=["south", "north"])
def test_the_scale_bar_is_round_and_right_for_the_middle_of_the_view(run, show, device, end):
    plan = run(*PLAN)
    page, rows = show(plan, device), plan.rows
    row = rows.sort_values("lat").iloc[end]
    find(page, row.store)
    for _ in range(4):
        page.get_by_label("Zoom in").click()
        xs, ys = np.array(dots(page)).T
        mercator = np.polyfit(np.sort(ys), -np.sort(-np.arcsinh(np.tan(np.radians(rows.lat)))), 1)
        latitude = math.atan(math.sinh(np.polyval(mercator, middle(page.locator("#stage"))[1])))
        km_in_pixel = np.ptp(rows.lon) / np.ptp(xs) * 111.195 * math.cos(latitude)
        text = page.locator("#scale").inner_text()
        assert re.fullmatch(r"[125]0* k?m", text)
        km = number(text) / (1 if "km" in text else 1000)
        assert page.locator("#scale").bounding_box()["width"] * km_in_pixel == pytest.approx(km, rel=0.01)


def test_long_names_in_a_crowd_can_all_be_told_apart(run, show, device, tmp_path):
    names = [f"Regional sales territory of the division number {index}" for index in range(1, 26)]
    pd.DataFrame({"name": names, "capacity": 24}).to_csv(tmp_path / "groups.csv", index=False)
    page = show(run("balance", STORES, "--groups", tmp_path / "groups.csv"), device)
    assert sorted(map(int, legible_labels(page))) == list(range(1, 26))
    expect(page.locator("#key-note")).to_be_visible()
    expect(page.locator("#groups .key:visible")).to_have_count(25)
    expect(page.locator("#groups .name")).to_have_text(names)
    assert page.locator("#groups .name").evaluate_all(
        "all => all.every((n) => n.scrollWidth <= n.clientWidth)"
    )

    page.locator("#list button").nth(6).click()
    for _ in range(5):
        page.get_by_label("Zoom in").click()
    assert set(legible_labels(page)) & set(names)


def test_groups_at_one_depot_each_keep_a_label(run, show, device, tmp_path):
    vans = pd.DataFrame({"name": [f"van {letter}" for letter in "abcdef"], "lat": 39.0, "lon": -95.0})
    vans.to_csv(tmp_path / "vans.csv", index=False)
    page = show(run("balance", STORES, "--groups", tmp_path / "vans.csv", "--fixed"), device)
    assert sorted(legible_labels(page)) == vans.name.tolist()


def test_the_ticks_of_a_plot_follow_its_zoom(run, show):
    plot = run("kmeans", CUSTOMERS, "-k", 3, "--columns", "age,orders")
    page, ages = show(plot), plot.rows.age
    page.get_by_label("Zoom in").click()
    xs = np.array(dots(page))[:, 0]
    ticks = page.locator("#picture .tick.x:visible").all()
    assert ticks
    for tick in ticks:
        expected = np.interp(number(tick.inner_text()), [ages.min(), ages.max()], [xs.min(), xs.max()])
        assert middle(tick)[0] == pytest.approx(expected, abs=2)


def test_tiles_lie_under_the_rows_that_they_cover(run, show, device):
    def serve(route):
        assert re.fullmatch(r"https://tiles\.test/\d+/\d+/\d+\.png", route.request.url)
        route.fulfill(body=base64.b64decode(PIXEL), content_type="image/png")

    plan = run(*PLAN, "--tiles", "https://tiles.test/{z}/{x}/{y}.png")
    page, row = show(plan, device, route=serve), plan.rows.iloc[0]
    expect(page.locator(".sea")).to_be_hidden()
    expect(page.locator("figcaption")).to_contain_text("Street map: https://tiles.test")

    coarse = page.locator("#tiles img").count()
    find(page, row.store)
    expect(page.locator("#tiles img").nth(coarse)).to_be_visible()
    z = int(page.locator("#tiles img").last.get_attribute("src").split("/")[3])
    x = (row.lon + 180) / 360 * 2**z
    y = (1 - math.asinh(math.tan(math.radians(row.lat))) / math.pi) / 2 * 2**z
    tile = page.locator(f"#tiles img[src$='/{z}/{int(x)}/{int(y)}.png']")
    expect(tile).to_be_visible()
    box = tile.bounding_box()
    assert 180 < box["width"] < 364
    place = box["x"] + x % 1 * box["width"], box["y"] + y % 1 * box["height"]
    assert middle(page.locator("#chosen .halo")) == pytest.approx(place, abs=1.5)


def test_links_that_only_join_natural_neighbours_are_not_drawn(run, show):
    expect(show(run(*PLAN, "--connected")).locator("figcaption")).not_to_contain_text("links")
    network = run("balance", STORES.with_name("backbone.graphml"), "-k", 3, "--connected")
    expect(show(network).locator("figcaption")).to_contain_text("Dashed links")
