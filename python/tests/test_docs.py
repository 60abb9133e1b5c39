"""The examples in the README and in the Python guides run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|bash|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)

# Lines that fetch, install, test or benchmark the project. The rest of their block still runs.
SETUP = re.compile(
    r"^\s*(git clone|cd kleave|(python3? -m |uv )?pipx? install|python3? -m venv|(source|\.) \S*activate"
    r"|cargo |\./test\.sh|\.ci/run|bench/).*$",
    re.MULTILINE,
)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/tutorial.md",
        "docs/command-line.md",
        "docs/python.md",
        "docs/from-scikit-learn.md",
        "docs/dask.md",
        "docs/embeddings.md",
        "docs/territories.md",
        "docs/deliveries.md",
        "docs/distances.md",
        "docs/districts.md",
        "docs/reports.md",
        "docs/networks.md",
        "docs/textbook.md",
    ],
)
def test_examples(page, tmp_path):
    """A page's blocks run in order in one folder, and its Python blocks share their names."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    steps = []
    for language, code in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        if language == "python":
            steps.append(f"exec({code!r}, names)")
        elif script := SETUP.sub("", code).strip():
            steps.append(f"subprocess.run(['bash', '-euc', {script!r}], check=True)")
    assert steps

    program = "\n".join(["import subprocess", "names = {'__name__': '__main__'}", *steps])
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    line = [sys.executable, "-c", program]
    done = subprocess.run(
        line, cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
