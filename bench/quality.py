"""SSE on published benchmark sets, beside the best that is known.

The folder holds the sets and ``best_known.csv``, with the columns file, k, equal_size_sse and
unconstrained_sse.
"""

import csv
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from bench.measure import Meter, Trial
from bench.results import Cases, Line
from bench.speed import BISECTING, CONSTRAINED

ROUNDING = 1e-9


def cases(folder: Path) -> Cases:
    """A line for each set and fit, and the two that sum up."""
    with (folder / "best_known.csv").open(newline="") as file:
        listed = list(csv.DictReader(file))
    sets = {
        Path(row["file"]).stem: Trial("bisect", str(folder.resolve() / row["file"]), int(row["k"]))
        for row in listed
    }
    equal, free = (
        {name: float(row[column]) for name, row in zip(sets, listed, strict=True) if row[column]}
        for column in ("equal_size_sse", "unconstrained_sse")
    )
    balanced = {name: replace(sets[name], contender="balance") for name in equal}

    found: Cases = {}
    for name, best in equal.items():
        found[f"balance-{name}"] = partial(_near_best, "balance", balanced[name], best, 0.005)
    found["balance-count"] = partial(_mostly_near, [(balanced[name], best) for name, best in equal.items()])
    for name in equal:
        found[f"constrained-{name}"] = partial(_below_constrained, balanced[name])
    for name, best in equal.items():
        trial = replace(balanced[name], options={"n_init": 1000})
        found[f"tries-{name}"] = partial(_near_best, "balance, 1,000 tries", trial, best, 1e-6)
    for name, best in free.items():
        found[f"kmeans-{name}"] = partial(
            _near_best, "kmeans", replace(sets[name], contender="kmeans"), best, 0.002
        )
    for name, best in free.items():
        trial = replace(sets[name], options={"refine": True})
        found[f"refine-{name}"] = partial(_near_best, "bisect, refined", trial, best, 0.002)
    found["bisect-mean"] = partial(_below_bisecting, list(sets.values()))
    return found


def _near_best(job: str, trial: Trial, best: float, gap: float, meter: Meter) -> Line:
    ours = meter(trial)
    line = Line.of(job, trial, ours)
    line.against, line.their_sse, line.target, line.peak_mb = (
        "best known",
        best,
        f"within {100 * gap:g}%",
        None,
    )
    line.require(ours.sse <= best * (1 + gap), "SSE")
    return line


def _mostly_near(sets: list[tuple[Trial, float]], meter: Meter) -> Line:
    near = sum(meter(trial).sse <= best * 1.001 for trial, best in sets)
    line = Line("balance", f"all {len(sets)} sets", against="best known", remark=f"{near} within 0.1%")
    line.target = "all but 2"
    line.require(near >= len(sets) - 2, "SSE")
    return line


def _below_constrained(trial: Trial, meter: Meter) -> Line:
    ours, theirs = meter(trial), meter(replace(trial, contender=CONSTRAINED, options={"n_init": 10}))
    line = Line.of("balance", trial, ours)
    line.beside(f"{CONSTRAINED}, 10 starts", theirs)
    line.their_sse, line.target, line.peak_mb = theirs.sse, "not above", None
    line.require(ours.sse <= theirs.sse * (1 + ROUNDING), "SSE")
    return line


def _below_bisecting(sets: list[Trial], meter: Meter) -> Line:
    ours, theirs = (
        geometric_mean(meter(replace(trial, contender=contender)).sse for trial in sets)
        for contender in ("bisect", BISECTING)
    )
    line = Line(
        "bisect", f"geometric mean of {len(sets)} sets", sse=ours, against=BISECTING, their_sse=theirs
    )
    line.target = "below"
    line.require(ours < theirs, "SSE")
    return line
