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


def test_an_evaluation_names_the_groups_that_break_a_rule(run, show, device):
    earlier = EXAMPLES / "last-year.csv"
    totals = pd.read_csv(earlier).groupby("territory").revenue.sum()
    limit = int(totals.median())
    rules = ("--max", f"revenue={limit}", "--max-radius", 5000)
    page = show(run("evaluate", earlier, "--labels", "territory", *rules, status=3), device)
    expect(page.locator("#rules tbody td:first-child")).to_have_text(["Broken", "✓ Holds"])
    over = [f"{name} has {total:,}, over {limit:,}" for name, total in totals[totals > limit].items()]
    assert sorted(page.locator("#rules li").all_text_contents()) == over
    expect(page.locator("#groups td.broken")).to_have_count(len(over))


def test_rows_that_were_left_out_can_be_listed_and_found(run, show, device):
    plan = run("balance", STORES, "-k", 4, "--max-size", 147, "--leave-out", "--row-name", "store")
    page, out = show(plan, device), plan.rows[plan.rows.cluster.isna()].store.tolist()
    assert len(out) >= 600 - 4 * 147
    expect(page.locator("h1")).to_have_text(f"{600 - len(out)} rows in 4 groups")
    expect(page.locator("#left-out td")).to_have_text(out)
    page.locator("#list button", has_text="Left out").click()
    expect(page.locator("#list b")).to_have_text(sorted(out))
