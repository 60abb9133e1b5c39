"""The page says which rules hold, and what changed."""

import pandas as pd
from playwright.sync_api import expect

from .reader import EXAMPLES, STORES, number, printed, table


def test_limits_that_assigned_rows_pass_are_said_to_be_broken(run, show, device, tmp_path):
    plan = run("balance", STORES, "-k", 8, "--max-size", 80, "--save", "plan.json")
    expect(show(plan, device).locator(".figures")).to_contain_text("1 of 1 rules hold")

    pd.concat([plan.rows, plan.rows.query("cluster == 2")]).to_csv(tmp_path / "more.csv", index=False)
    size = 2 * plan.summary["groups"][1]["size"]
    page = show(run("assign", plan.folder / "plan.json", tmp_path / "more.csv"), device)
    expect(page.locator("#rules li")).to_have_text([f"Group 2 has {size}, over 80"])
    expect(page.locator("#groups td.broken")).to_have_text([str(size)])
    assert "within limits" not in page.locator("main").inner_text()
    assert "1 of 1 rules broken" in printed(page)


def test_each_group_is_shown_before_and_after_with_who_came_and_went(run, show, device):
    earlier = EXAMPLES / "last-year.csv"
    plan = run("balance", earlier, "--previous", "territory", "--weight", "revenue", "--row-name", "store")
    page, rows = show(plan, device), plan.rows
    new, moved = rows[rows.territory.isna()], rows.dropna().query("cluster != territory")
    assert min(len(new), len(moved)) > 0
    for line in table(page, "#changes"):
        before, after = rows[rows.territory == line["Group"]], rows[rows.cluster == line["Group"]]
        assert line["Rows"] == f"{len(before)} → {len(after)}"
        assert line["revenue"] == f"{before.revenue.sum():,} → {after.revenue.sum():,}"
        counts = [(part == line["Group"]).sum() for part in (moved.cluster, moved.territory, new.cluster)]
        assert [number(line[heading]) for heading in ("Came", "Went", "New")] == counts
    expect(page.locator("#moved td:first-child")).to_have_text(moved.store.tolist())
    expect(page.locator("#new td:first-child")).to_have_text(new.store.tolist())
    rings = page.locator(".moved.inside").evaluate_all("paths => paths.map((path) => path.getAttribute('d'))")
    assert "".join(rings).count("M") == len(moved)
