"""Check capacitated p-median fits against the best published costs. Exits with 1 on a miss.

    python -m bench.medians FOLDER [--tries N] [--only PREFIX ...]

The folder has `best_known.csv` and a file of x, y and demand for each set. Every cost is worked out
here, from the labels and centres alone.
"""

import argparse
import csv
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import kleave
from bench.checks import Check, report

SMALL = ("cpmp", "SJC")
"""The sets of OR-Library and of São José dos Campos."""


def solve(folder: Path, record: dict[str, str], tries: int | None) -> tuple[float, float]:
    """The percentage by which a fit costs more than the record, and its CPU seconds."""
    rows = np.loadtxt(folder / f"{record['name']}.csv", delimiter=",", skiprows=1)
    points, demand, capacity = rows[:, :2], rows[:, 2], float(record["capacity"])
    costs = None
    if record["distance"] == "rounded down":
        costs = np.floor(cdist(points, points))
    elif record["distance"] != "straight":
        costs = np.load(folder / record["distance"]).astype(float)
    model = kleave.BalancedKMeans(
        int(record["k"]),
        load_max={"demand": capacity},
        objective="distance",
        metric="euclidean" if costs is None else "precomputed",
        n_init=tries or "auto",
    )
    start = time.process_time()
    model.fit(points if costs is None else costs, loads={"demand": demand})
    seconds = time.process_time() - start

    labels, centres = model.labels_, model.center_indices_
    assert np.array_equal(labels[centres], np.arange(int(record["k"]))), "a centre is outside its group"
    assert np.bincount(labels, demand).max() <= capacity, "a group is over its capacity"
    if costs is None:
        cost = np.linalg.norm(points - points[centres[labels]], axis=1).sum()
    else:
        cost = costs[np.arange(len(costs)), centres[labels]].sum()
    return 100 * (float(cost) / float(record["best_known"]) - 1), seconds


def checks(folder: Path, tries: int | None, only: tuple[str, ...]) -> Iterator[Check]:
    """Each set against its bound, and the small and the large sets on average."""
    with (folder / "best_known.csv").open() as file:
        records = [record for record in csv.DictReader(file) if record["name"].startswith(only)]
    targets = [(True, 0.1, 0.5), (False, 0.2, 0.6) if tries else (False, 1.0, float("inf"))]
    for is_small, mean, worst in targets:
        gaps, total = [], 0.0
        for record in (record for record in records if record["name"].startswith(SMALL) == is_small):
            gap, seconds = solve(folder, record, tries)
            gaps.append(gap)
            total += seconds
            is_quick = seconds < 1 or not is_small or tries is not None
            yield gap <= worst and is_quick, f"{record['name']}: {gap:+.2f}% in {seconds:.2f} s"
        if gaps:
            found = statistics.fmean(gaps)
            yield found <= mean and total <= 450, f"{len(gaps)} sets: {found:+.2f}% on average, {total:.0f} s"


def main() -> int:
    """Run the checks that the arguments name."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tries", type=int)
    parser.add_argument("--only", nargs="+", default=[""], metavar="PREFIX")
    arguments = parser.parse_args()
    return report(checks(arguments.folder, arguments.tries, tuple(arguments.only)))


if __name__ == "__main__":
    sys.exit(main())
