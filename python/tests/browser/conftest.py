import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

DEVICES = {
    "desktop": {"viewport": {"width": 1280, "height": 900}},
    "phone": {"viewport": {"width": 360, "height": 800}, "has_touch": True, "is_mobile": True},
}


@dataclass
class Run:
    folder: Path
    summary: dict
    path = property(lambda run: run.folder / "report.html")
    rows = property(lambda run: pd.read_csv(run.folder / "rows.csv"))


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def run(tmp_path_factory):
    """Runs a command with --report, once for all tests."""

    @cache
    def run(*words, status=0):
        folder = tmp_path_factory.mktemp("run")
        rows = (
            [] if words[0] == "evaluate" or any(".." in str(word) for word in words) else ["-o", "rows.csv"]
        )
        line = [sys.executable, "-m", "kleave", *map(str, words), "--report", "report.html", "--json", *rows]
        done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return Run(folder, json.loads(done.stdout))

    return run


@pytest.fixture
def show(browser):
    """Opens a report. The test fails if the page logs anything or asks for what no `route` answers."""
    noise, contexts = [], []

    def open_page(report, device="desktop", route=None, **options):
        url = getattr(report, "path", report).as_uri()
        contexts.append(browser.new_context(**DEVICES[device] | options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", noise.append)
        page.route(lambda asked: asked != url, route or (lambda asked: noise.append(asked.request.url)))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert noise == []


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param
