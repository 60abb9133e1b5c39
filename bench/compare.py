"""Records the groups, SSE and time of a spread of fits, to compare two builds.

Run ``python -m bench.compare before.json`` with one build, and ``python -m bench.compare after.json
--against before.json`` with the other. The second exits with 1 if a fit got slower or worse.
"""

import argparse
import hashlib
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench.workloads import load
from kleave import BalancedKMeans, BisectingKMeans, KMeans

Record = dict[str, Any]

SLOWER, WORSE = 1.1, 1.005
SHAPES = [
    ("uniform:1k:2", 10),
    ("cities:9k:3", 50),
    ("blobs:5k:16", 20),
    ("blobs:2k:128", 20),
    ("blobs:20k:16", 20),
    ("cities:100k:3", 100),
    ("uniform:1M:2", 100),
    ("blobs:1M:16", 50),
    ("blobs:200k:128", 256),
]


def fits() -> Iterator[tuple[str, Any, Any, dict[str, Any]]]:
    """Each fit's name, estimator, rows and further arguments."""
    for workload, k in SHAPES:
        rows = load(workload)
        for kind in (KMeans, BisectingKMeans, BalancedKMeans):
            yield f"{kind.__name__} {workload}", kind(k), rows, {}
        if rows.shape[1] <= 3:
            rng = np.random.default_rng(0)
            weights = np.exp(rng.normal(size=len(rows)))
            yield f"weights {workload}", BalancedKMeans(k, tolerance=0.02), rows, {"sample_weight": weights}
            earlier = np.where(
                rng.random(len(rows)) < 0.05, -1, rows[:, 0].argsort().argsort() * 8 // len(rows)
            )
            yield f"previous {workload}", BalancedKMeans(8), rows, {"previous": earlier}


def record(model: Any, rows: Any, arguments: dict[str, Any]) -> Record:
    """The least time of the runs that start within a second."""
    seconds: list[float] = []
    while sum(seconds) < 1 and len(seconds) < 25:
        start = time.perf_counter()
        model.fit(rows, **arguments)
        seconds.append(time.perf_counter() - start)
    groups = hashlib.sha256(model.labels_.astype("<i8").tobytes()).hexdigest()[:16]
    return {"seconds": min(seconds), "sse": model.inertia_, "groups": groups}


def main() -> int:
    """Return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--against", type=Path)
    args = parser.parse_args()
    before = json.loads(args.against.read_text()) if args.against else {}
    records, status = {}, 0
    for name, *fit in fits():
        now = records[name] = record(*fit)
        line = f"{name:32} {now['seconds']:9.4f} s  SSE {now['sse']:.6g}"
        if name in before:
            slower, worse = (now[key] / before[name][key] for key in ("seconds", "sse"))
            groups = "same groups" if now["groups"] == before[name]["groups"] else f"SSE {worse - 1:+.2%}"
            is_miss = slower > SLOWER or worse > WORSE
            line += f"  {slower:.2f} times as long, {groups}{'  MISS' if is_miss else ''}"
            status |= is_miss
        print(line, flush=True)
    args.output.write_text(json.dumps(records, indent=1))
    return status


if __name__ == "__main__":
    sys.exit(main())
