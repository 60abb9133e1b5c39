"""Check the rules of a plan on real sites, and time each rule. Exits with 1 on a miss.

python -m bench.rules FOLDER    # the folder that holds plans/, sites/ and networks/
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import eye_array, kron
from scipy.spatial.distance import cdist

import kleave
from bench.checks import Check, run_parts, timed
from bench.workloads import load

SECONDS = 2


def plans(data: Path) -> Iterator[Check]:
    """The accounts, the stops and the Walmart stores."""
    accounts, stops = (pd.read_csv(data / f"plans/{name}.csv") for name in ("accounts", "stops"))
    stores = pd.read_csv(data / "sites/1962_2006_walmart_store_openings.csv")[["LAT", "LON"]]
    reps = {"groups": data / "plans/reps.csv", "fixed": True, "pin": "locked", "together": "parent"}
    fleet = {"weight": "kg", "groups": data / "plans/vans-90.csv", "k": "fewest"}
    jobs: list[tuple[str, Any, dict[str, Any], str, float]] = [
        ("accounts, two loads", accounts, {"k": 25, "even": {"revenue": 0.05, "rows": 0.05}}, "sse", 1.44e8),
        ("accounts, reps", accounts, {**reps, "even": {"revenue": 0.05, "rows": 0.1}}, "mean_distance", 266),
        ("stops, two capacities", stops, {"max": {"kg": 1200, "m3": 14}}, "k", 65),
        ("stops, fewest of 90 vans", stops, fleet, "k", 66),
        ("Walmart within 100 km", stores, {"max_radius": 100}, "k", 242),
        ("Walmart within 200 km", stores, {"max_radius": 200}, "k", 71),
        ("Walmart within 400 km", stores, {"max_radius": 400}, "k", 21),
    ]
    for name, frame, rules, figure, most in jobs:
        plan, seconds = timed(kleave.balance, frame, **rules)
        value = plan.summary[figure]
        yield (
            value <= most and seconds < SECONDS,
            f"{name}: {figure} {value:.5g} [{most:g}] in {seconds:.2f} s",
        )


def optima(_: Path) -> Iterator[Check]:
    """Two loads on 60 rows and five fixed centres, against HiGHS's integer program."""
    gaps, served = [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        rows, centres, loads = rng.random((60, 2)), rng.random((5, 2)), rng.integers(1, 20, (2, 60))
        costs, named = cdist(rows, centres, "sqeuclidean").ravel(), dict(zip("ab", loads, strict=True))
        for room in (1.05, 0.8):
            most = np.ceil(room * loads.sum(axis=1) / 5)
            limits = dict(zip("ab", most, strict=True))
            model = kleave.BalancedKMeans(
                5, init=centres, fixed_centers=True, load_max=limits, leave_out=room < 1
            )
            model.fit(rows, loads=named)
            constraints = [
                LinearConstraint(kron(eye_array(60), np.ones((1, 5))), float(room > 1), 1),
                LinearConstraint(kron(loads, eye_array(5)), 0, np.repeat(most, 5)),
            ]
            objective = costs if room > 1 else -np.ones(300)
            best = milp(
                objective,
                constraints=constraints,
                integrality=1,
                bounds=Bounds(0, 1),
                options={"time_limit": 3},
            )
            if room > 1:
                gaps.append(model.inertia_ / best.fun - 1)
            else:
                served.append(1 + np.sum(model.labels_ >= 0) / best.fun)
    yield (
        max(gaps) <= 0.01,
        f"cost above HiGHS's: {np.mean(gaps):.2%} on average, at most {max(gaps):.2%} [1%]",
    )
    yield (
        max(served) <= 0.005,
        f"rows served below HiGHS's: {np.mean(served):.2%} on average, at most {max(served):.2%} [0.5%]",
    )


def scale(_: Path) -> Iterator[Check]:
    """No rule takes more than ten times the plain fit, or two seconds, on one thread."""
    for count, k in ((1000, 10), (100_000, 100), (1_000_000, 100)):
        rng, index = np.random.default_rng(0), np.arange(count)
        rows = rng.random((count, 2))
        plain, usual = timed(kleave.BalancedKMeans(k, n_jobs=1).fit, rows)
        loads = {"a": np.exp(3 * rng.random(count)), "b": rng.random(count) + 0.2 * rows[:, 0]}
        earlier, pairs = (
            np.where(rows[:, 0] > 0.03, plain.labels_, -1),
            np.where(index % 20 < 2, index // 20, -1),
        )
        rules: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
            "two loads": ({"load_tolerance": {"a": 0.02, "b": 0.02}}, {"loads": loads}),
            "previous": ({}, {"previous": earlier}),
            "max moves": ({"max_moves": 0.02}, {"previous": earlier}),
            "pins": ({}, {"pinned": np.where(index % 50 == 0, plain.labels_, -1)}),
            "together": ({}, {"together": pairs}),
            "apart": ({}, {"apart": pairs}),
            "within": ({}, {"within": index % 5}),
            "radius": ({"n_clusters": None, "max_radius": 0.7 / k**0.5}, {}),
            "leave out": ({"size_max": 0.9 * count / k, "leave_out": True}, {}),
        }
        for name, (parameters, columns) in rules.items():
            model = kleave.BalancedKMeans(**{"n_clusters": k, "n_jobs": 1, **parameters})
            seconds = timed(model.fit, rows, **columns)[1]
            text = f"{name}, {count:,} rows: {seconds:.2f} s, {seconds / usual:.1f} times the plain fit"
            yield seconds <= max(10 * usual, SECONDS), text


def cliffs(_: Path) -> Iterator[Check]:
    """Packing with an open number of groups, and a crowd of newcomers in one place."""
    rng, cities = np.random.default_rng(0), load("cities:2k:3")
    packed = kleave.BalancedKMeans(None, size_max=20, n_jobs=1)
    weights = rng.integers(5, 14, len(cities))
    seconds = timed(packed.fit, cities, sample_weight=weights)[1]
    groups = f"{packed.labels_.max() + 1} groups for a total that needs {weights.sum() / 20:.0f}"
    yield seconds <= SECONDS, f"2,000 cities, weights 5 to 13, at most 20: {seconds:.2f} s, {groups}"
    model, usual = timed(kleave.BalancedKMeans(100, n_jobs=1).fit, load("uniform:1M:2"))
    seconds = timed(model.place, rng.normal(0.3, 0.05, (1_000_000, 2)))[1]
    yield (
        seconds <= 10 * usual,
        f"placing 1M clumped rows: {seconds:.2f} s, {seconds / usual:.1f} times the fit",
    )


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, {"plans": plans, "optima": optima, "scale": scale, "cliffs": cliffs}))
