"""Shapes of data that have been slow, each beside a plain fit of as many rows and groups."""

from functools import partial
from typing import Any

from bench.measure import Trial
from bench.results import Case, Cases
from bench.scale import bound_memory, relative

TIMES, SECONDS = 10, 2
"""A fit on one thread may take this many times the plain one, or this long."""


def _beside_plain(workload: str, k: int, plain: str | None = None, **options: Any) -> Case:
    trial = Trial("balance", workload, k, {"n_jobs": 1, **options})
    base = Trial("balance", plain or workload, k, {"n_jobs": 1})
    return lambda meter: bound_memory(relative(trial, base, TIMES, SECONDS, meter), meter(trial))


CASES: Cases = {
    "few-positions": _beside_plain("positions:100k:2", 20_000, plain="uniform:100k:2"),
    "populations": _beside_plain("cities:100k:3", 1000, weights="populations:100k:1"),
    "small-weighted-groups": _beside_plain("cities:20k:3", 5000, weights="digits:20k:1"),
    "weighted-flags": _beside_plain("flags:40k:8", 250, weights="digits:40k:1"),
    "fixed-depots": _beside_plain("cities:100k:3", 5000, fixed_centers=True),
    "many-groups": partial(
        relative, Trial("balance", "uniform:1M:2", 10_000), Trial("kmeans", "uniform:1M:2", 10_000), 5, 0
    ),
}
