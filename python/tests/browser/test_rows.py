"""Finding a row, and learning which one a dot is."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from .reader import EXAMPLES, PLAN, STORES, dots, find, middle, press


@pytest.fixture(scope="module")
def shops(run, tmp_path_factory):
    """Two rings of shops. Three more share the middle of one, where its label goes."""
    turn = np.arange(12) * np.pi / 6
    ring = pd.DataFrame(
        {"shop": [f"Shop {n}" for n in range(12)], "lat": 48 + np.sin(turn), "lon": np.cos(turn)}
    )
    mall = pd.DataFrame({"shop": ["Café Été", "Bakery", "Florist"], "lat": 48.0, "lon": 0.0})
    path = tmp_path_factory.mktemp("shops") / "shops.csv"
    pd.concat([ring, mall, ring.assign(shop="Far " + ring.shop, lon=ring.lon + 8)]).to_csv(path, index=False)
    return run("kmeans", path, "-k", 2, "--row-name", "shop")


def test_pointing_identifies_groups_and_rows(run, show):
    plan = run(*PLAN)
    page = show(plan)
    page.locator(".centre", has_text="3").hover()
    expect(page.locator("#tip")).to_contain_text(f"Group 3{plan.summary['groups'][2]['size']} rows")
    expect(page.locator("#groups tr.lit th")).to_have_text("3")

    page.mouse.move(*min(dots(page)))
    west = plan.rows.sort_values("lon").iloc[0]
    expect(page.locator("#tip div")).to_have_text(
        [west.store, f"{west.lat:.3f}, {west.lon:.3f}", f"Group {west.cluster}"]
    )


def test_a_dot_that_is_tapped_or_clicked_stays_marked(run, show, device):
    plan = run(*PLAN)
    page = show(plan, device)
    x, y = max(dots(page))
    press(page, device, x + 2, y)
    expect(page.locator("#list")).to_contain_text(plan.rows.sort_values("lon").store.iloc[-1])
    assert middle(page.locator("#chosen .halo")) == pytest.approx((x, y), abs=1)
    page.get_by_label("Zoom in").click()
    assert middle(page.locator("#chosen .halo")) == pytest.approx(max(dots(page)), abs=1)


def test_search_goes_to_a_row_whatever_its_case_and_accents(shops, show, device):
    page = show(shops, device)
    find(page, "ete CAFE")
    expect(page.locator("#list b")).to_have_text(["Café Été"])
    expect(page.locator("#chosen text")).to_have_text("Café Été")
    expect(page.locator("#status")).not_to_contain_text("sample")

    page.get_by_label("Search by name").fill("shop 1")
    expect(page.locator("#list b")).to_have_text(
        ["Shop 1", "Far Shop 1", "Far Shop 10", "Far Shop 11", "Shop 10", "Shop 11"]
    )
    page.get_by_label("Search by name").fill("(")
    expect(page.locator("#status b")).to_have_text("Nothing found")


def test_rows_that_share_a_place_under_a_label_are_all_named(shops, show, device):
    page = show(shops, device)
    label = page.locator(".centre", has_text="1")
    press(page, device, *middle(label))
    expect(page.locator("#tip")).to_contain_text("Bakery · Group 1; Café Été · Group 1; Florist")

    find(page, "Bakery")
    page.get_by_label("Zoom in").click()
    press(page, device, *middle(page.locator("#chosen .halo")))
    expect(page.locator("#status b")).to_have_text("3 rows at this place")
    expect(page.locator("#list b")).to_have_text(["Bakery", "Café Été", "Florist", "Group 1"])


def test_a_group_lists_its_rows(run, show, device):
    plan = run(*PLAN)
    page = show(plan, device)
    for group, name in [
        (2, page.locator(".centre", has_text="2")),
        (5, page.locator("#groups .name").nth(4)),
    ]:
        name.click()
        expect(page.locator("#list b")).to_have_text(sorted(plan.rows.query(f"cluster == {group}").store))


def test_the_keyboard_goes_from_the_list_of_groups_to_a_row(run, show):
    plan = run(*PLAN)
    page = show(plan)
    page.get_by_label("Search by name").focus()
    for key in ["ArrowDown", "ArrowDown", "Enter", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#chosen text")).to_have_text(sorted(plan.rows.query("cluster == 2").store)[1])
    page.keyboard.press("Escape")
    expect(page.locator("#list button").first).to_be_focused()
    expect(page.locator("#list button")).to_have_count(8)


def test_search_and_lists_say_when_they_cover_a_sample(run, show, tmp_path):
    np.save(tmp_path / "many.npy", np.random.default_rng(0).normal(size=(20_500, 2)))
    page = show(run("kmeans", tmp_path / "many.npy", "-k", 2, "--tries", 1))
    page.locator("#list button").first.click()
    expect(page.locator("#status")).to_contain_text("in the sample are listed")
    page.get_by_text("Show more").click()
    expect(page.locator("#list button")).to_have_count(401)
    page.get_by_label("Search by name").fill("row 7")
    expect(page.locator("#status")).to_contain_text("only a sample: 20,000 of the 20,500 rows")


def test_names_stay_out_unless_asked_for_and_the_page_suggests_their_column(run, show, device):
    plain = run("balance", STORES, "-k", 4)
    text = plain.path.read_text(encoding="utf-8")
    assert not any(store in text for store in plain.rows.store)
    assert str(STORES.parent) not in text
    page = show(plain, device)
    page.get_by_label("Search by name").fill("S0001")
    expect(page.locator("#status")).to_contain_text("--row-name store")


def test_identifiers_name_the_rows(run, show):
    page = show(run("balance", STORES, "-k", 4, "--id", "store"))
    find(page, "S0042")
    expect(page.locator("#chosen text")).to_have_text("S0042")


def test_areas_are_drawn_and_chosen_as_themselves(run, show, device):
    plan = run("balance", EXAMPLES / "wards.shp", "-k", 4, "--weight", "people", "--row-name", "ward")
    page, rows = show(plan, device), plan.rows
    expect(page.locator(".shapes path")).to_have_count(len(rows))
    expect(page.locator(".area")).to_have_count(4)
    page.locator(".shapes path").first.click()
    ward = rows.set_index("ward").loc[page.locator("#status b").inner_text()]
    expect(page.locator("#list small").first).to_have_text(f"Group {ward.cluster} · people {ward.people:,}")
    expect(page.locator(".shapes path").first).to_have_class("chosen")
