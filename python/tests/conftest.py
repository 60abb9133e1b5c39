import subprocess
import sys

import numpy as np
import pytest

from kleave import BalancedKMeans, BisectingKMeans, KMeans


@pytest.fixture(params=[KMeans, BisectingKMeans, BalancedKMeans], ids=lambda kind: kind.__name__)
def kind(request):
    """Each of the three estimators."""
    return request.param


@pytest.fixture
def X():
    """300 rows around five centres in three columns, without ties."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(300, 3)) + 3 * rng.normal(size=(5, 3))[rng.integers(5, size=300)]


@pytest.fixture
def command(tmp_path):
    """Runs the command line in the test's folder and returns what it prints."""

    def run(*words):
        line = [sys.executable, "-m", "kleave", *map(str, words)]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
