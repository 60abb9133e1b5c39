"""Check that frames get the groups of their files, and what a frame adds to the time. Exits with 1 on a miss.

python -m bench.frames FOLDER    # every CSV file in it and below is tried
"""

import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module
from io import BytesIO
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import kleave
from bench.checks import Check, run_parts, timed
from bench.workloads import load

READERS = {"pandas": pd.read_csv, "Polars": import_module("polars").read_csv}


def groups(data: Path) -> Iterator[Check]:
    """Each file with a header that the command line groups, and that the library reads as several columns."""
    command, same, different = Path(sys.executable).with_name("kleave"), 0, []
    for path in sorted(data.rglob("*.csv")):
        done = subprocess.run([command, "balance", path, "-k", "3", "-q"], capture_output=True, check=False)
        if done.returncode or b"cluster" not in done.stdout.split(b"\n")[0]:
            continue
        expected = pd.read_csv(BytesIO(done.stdout), sep=None, engine="python", encoding="latin-1").iloc[
            :, -1
        ]
        for name, read in READERS.items():
            try:
                frame = read(path)
            except Exception:  # Each library has errors of its own for what it cannot read.
                continue
            if frame.shape[1] > 1 and len(frame) == len(expected):
                found = pd.Series(kleave.balance(frame, k=3).labels.to_list(), dtype=float)
                is_same = np.array_equal(found, expected, equal_nan=True)
                same += is_same
                different += [] if is_same else [f"{path.name} by {name}"]
    yield not different and same > 0, f"{same} frames get their file's groups; others: {different}"


def overhead(_: Path) -> Iterator[Check]:
    """A million places, as a frame and as an array."""
    rows = load("cities:1M:2")
    columns = {"lat": rows[:, 0].clip(-90, 90), "lon": rows[:, 1].clip(-180, 180)}
    rows, model = np.column_stack(list(columns.values())), kleave.BalancedKMeans(100, metric="geographic")
    for name, frame in {
        "pandas": pd.DataFrame(columns),
        "Polars": import_module("polars").DataFrame(columns),
    }.items():
        added = median(
            timed(kleave.balance, frame, k=100)[1] / timed(model.fit, rows)[1] - 1 for _ in range(5)
        )
        yield added < 0.1, f"a frame of {name} adds {added:.1%} to the estimator's time [10%]"


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, {"groups": groups, "overhead": overhead}))
