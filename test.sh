#!/usr/bin/env bash
# Runs every test: Rust, Python and the examples in the README. Needs cargo and Python 3.10 or later.
# The Python packages go into .venv. Arguments are passed to pytest.
set -euo pipefail
cd "$(dirname "$0")"

cargo test

[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
pip install --quiet 'pip>=25.1' # The first to read dependency groups.
pip install --quiet --group test
maturin develop --quiet
SCIPY_ARRAY_API=1 pytest "$@" # Without it, scikit-learn skips one of its checks.
