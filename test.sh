#!/usr/bin/env bash
# Runs every test: Rust, Python and the examples in the README. Needs cargo and Python 3.10 or later.
# It gets the Python packages, into .venv, and a browser. Arguments are passed to pytest.
set -euo pipefail
cd "$(dirname "$0")"

cargo test

[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
pip install --quiet 'pip>=25.1' # The first to read dependency groups.
pip install --quiet --group test
maturin develop --quiet

# The reports are tested in a real browser: the system's if it has one or root can add one, or else Playwright's.
if ! command -v chromium >/dev/null && [ "$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium
elif ! command -v chromium >/dev/null; then
    playwright install chromium
    ln -sf "$(python -c 'from playwright.sync_api import sync_playwright
with sync_playwright() as playwright: print(playwright.chromium.executable_path)')" .venv/bin/chromium
fi

SCIPY_ARRAY_API=1 pytest "$@" # Without it, scikit-learn skips one of its checks.
