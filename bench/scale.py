"""Kleave against itself: growth with the data, memory, awkward data, and a sweep in search of cliffs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from bench.measure import Meter, Reading, Trial
from bench.results import Case, Cases, Line, describe
from bench.workloads import count

VERBS = ("balance", "bisect", "kmeans")

CLIFF = 3
"""In the sweep, a step may cost this many times more than its size explains."""

NOTICEABLE = 0.05
"""In the sweep, a time below this many seconds is no cliff."""


def _job(trial: Trial) -> str:
    return ", ".join([trial.contender, *(f"{name}={value}" for name, value in trial.options.items())])


def relative(trial: Trial, base: Trial, most: float, floor: float, meter: Meter) -> Line:
    """The trial may take `most` times as long as the base, or `floor` seconds."""
    ours, theirs = meter(trial), meter(base)
    line = Line.of(_job(trial), trial, ours)
    line.against = describe(base) if describe(base) != describe(trial) else _job(base)
    line.busy |= theirs.busy
    line.remark = f"{ours.seconds / theirs.seconds:.1f} times as long"
    line.target = f"at most {most:.3g} times"
    line.require(ours.seconds <= max(most * theirs.seconds, floor), "time")
    return line


def bound_memory(line: Line, ours: Reading) -> Line:
    """A fit may add one copy of its input, 64 bytes a row and 100 MB."""
    allowed = ours.input_mb + 64 * ours.rows / 1e6 + 100
    line.target = ", ".join(filter(None, [line.target, f"at most {allowed:,.0f} MB"]))
    line.require(ours.peak_mb <= allowed, "memory")
    return line


def _memory(trial: Trial, meter: Meter) -> Line:
    ours = meter(trial)
    return bound_memory(Line.of(_job(trial), trial, ours), ours)


def _within(trial: Trial, seconds: float | None, meter: Meter) -> Line:
    ours = meter(trial)
    line = Line.of(_job(trial), trial, ours)
    if seconds is not None:
        line.target = f"under {seconds:g} s"
        line.require(ours.seconds < seconds, "time")
    return line


def _scale() -> Iterator[tuple[str, Case]]:
    for verb in VERBS:
        for fewer, more in pairwise(["100k", "1M", "10M"]):
            base, trial = (Trial(verb, f"uniform:{rows}:2", 1000) for rows in (fewer, more))
            yield f"rows-{verb}-{more}", partial(relative, trial, base, 12, 0)
    for verb in VERBS:
        for workload, k in [("uniform:10M:2", 1000), ("uniform:1M:2", 10_000), ("blobs:200k:128", 256)]:
            yield f"memory-{verb}-{workload.replace(':', '-')}", partial(_memory, Trial(verb, workload, k))
    for verb in VERBS:
        for kind in ("sorted", "duplicates", "grid", "town"):
            trial, base = Trial(verb, f"{kind}:1M:2", 100), Trial(verb, "uniform:1M:2", 100)
            yield f"awkward-{verb}-{kind}", partial(relative, trial, base, 3, 0)
    for verb in VERBS:
        yield f"tiny-groups-{verb}", partial(_within, Trial(verb, "uniform:20k:2", 5000), 10)
    ranged = Trial("balance", "uniform:20k:2", 5000, {"size_min": 2, "size_max": 10})
    yield "tiny-groups-balance-range", partial(_within, ranged, 10)


def _series(name: str, steps: dict[int, Trial]) -> Iterator[tuple[str, Case]]:
    """Each step is held to the one before it."""
    first = next(iter(steps))
    yield f"{name}-{first}", partial(_within, steps[first], None)
    for before, size in pairwise(steps):
        yield (
            f"{name}-{size}",
            partial(relative, steps[size], steps[before], CLIFF * size / before, NOTICEABLE),
        )


def _variant(base: Trial, most: float = CLIFF, **changes: Any) -> Case:
    return partial(relative, replace(base, **changes), base, most, NOTICEABLE)


def _sweep() -> Iterator[tuple[str, Case]]:
    rows = ("10", "100", "1k", "10k", "100k", "1M", "10M")
    for job in (*VERBS, *(f"{verb} predict" for verb in VERBS)):
        name = job.replace(" ", "-")
        yield from _series(f"n-{name}", {count(n): Trial(job, f"blobs:{n}:4", 8) for n in rows})
        columns = (1, 2, 4, 7, 8, 16, 64, 256, 1000)
        yield from _series(f"d-{name}", {d: Trial(job, f"blobs:100k:{d}:f64", 32) for d in columns})
        for d in (2, 32):
            groups = (2, 10, 100, 1000, 10_000)
            yield from _series(f"k-{name}-d{d}", {k: Trial(job, f"blobs:100k:{d}", k) for k in groups})
            yield (
                f"f32-{name}-d{d}",
                _variant(Trial(job, f"blobs:100k:{d}", 100), workload=f"blobs:100k:{d}:f32"),
            )
    for verb in VERBS:
        on_sphere = {"metric": "geographic"}
        yield (
            f"geographic-{verb}",
            _variant(Trial(verb, "cities:all:3", 200), workload="cities:all:2", options=on_sphere),
        )
    equal = Trial("balance", "cities:100k:3", 100)
    ranges: dict[str, dict[str, float]] = {
        "tolerance": {"tolerance": 0.05},
        "min": {"size_min": 500},
        "max": {"size_max": 1500},
        "both": {"size_min": 800, "size_max": 1200},
    }
    for name, limits in ranges.items():
        yield f"range-{name}", _variant(equal, options=limits)
    free = Trial("kmeans", "cities:100k:3", 100)
    yield "refine", _variant(free, contender="bisect", options={"refine": True})
    yield "refine-max-size", _variant(equal, contender="bisect", options={"refine": True, "size_max": 3000})
    for verb in (*VERBS, "assign"):
        sizes = {
            count(n): Trial("command", f"cities:{n}:2", 100, {"verb": verb}) for n in ("1k", "100k", "1M")
        }
        yield from _series(f"command-{verb}", sizes)


SCALE: Cases = dict(_scale())
SWEEP: Cases = dict(_sweep())
