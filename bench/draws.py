"""Look for cliffs among random shapes, weights and limits. Exits with 1 if it finds one.

    python -m bench.draws [FIRST_SEED [COUNT]]

Each draw runs through the command line and through Python, on one thread, beside the plain fit of as many
distinct rows and groups. It may take ten times as long as that, or two seconds.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import kleave
from bench.checks import Check, report, timed
from bench.cliffs import SECONDS, TIMES

GIVE_UP = 30


def draw(seed: int, folder: Path) -> Check:
    """One job."""
    rng = np.random.default_rng(seed)
    n, d = int(10 ** rng.uniform(3, 5)), int(rng.choice([1, 2, 2, 3, 8, 32]))
    k = int(np.exp(rng.uniform(np.log(2), np.log(min(n / 4, 3000)))))
    shape, weighing, limit = (
        str(rng.choice(names))
        for names in (
            ["even", "clumps", "repeats", "tails"],
            ["none", "digits", "tails"],
            ["none", "max", "5%"],
        )
    )
    plain = rng.normal(size=(n, d))
    rows = {
        "even": plain,
        "clumps": plain + 30 * rng.normal(size=(12, d))[rng.integers(0, 12, n)],
        "repeats": plain[rng.integers(0, max(n // 50, 2), n)],
        "tails": np.exp(plain),
    }[shape]
    weights = {"none": None, "digits": rng.integers(1, 10, n), "tails": np.exp(rng.normal(size=n))}[weighing]
    total, heaviest = (n, 1) if weights is None else (weights.sum(), weights.max())
    most = float(np.ceil(max(1.1 * total / k, heaviest))) if limit == "max" else None
    tolerance = 0.05 if limit == "5%" and heaviest < 0.2 * total / k else None

    table = pd.DataFrame(rows).add_prefix("f")
    flags = ["-k", str(k), "--columns", ",".join(table), "--scale", "none", "--threads", "1", "-q"]
    for flag, value in [
        ("--weight", None if weights is None else "w"),
        ("--max-size", most),
        ("--tolerance", tolerance),
    ]:
        flags += [] if value is None else [flag, str(value)]
    table.assign(w=1 if weights is None else weights).to_parquet(folder / "rows.parquet")
    command = [Path(sys.executable).with_name("kleave"), "balance", folder / "rows.parquet", *flags]
    name = f"seed {seed}: {n:,} × {d} {shape}, k = {k}, weights {weighing}, max {most}, within {tolerance}"
    try:
        done, seconds = timed(subprocess.run, [*command, "-o", folder / "out.parquet"], timeout=GIVE_UP)
    except subprocess.TimeoutExpired:
        return False, f"{name}: not done in {GIVE_UP} s"
    if done.returncode:
        return False, f"{name}: no plan, in {seconds:.2f} s"
    model = kleave.BalancedKMeans(k, size_max=most, tolerance=tolerance, n_jobs=1)
    seconds = max(seconds, timed(model.fit, rows, sample_weight=weights)[1])
    usual = timed(kleave.BalancedKMeans(k, n_jobs=1).fit, plain)[1]
    return seconds <= max(TIMES * usual, SECONDS), f"{name}: {seconds:.2f} s, plain {usual:.2f} s"


def checks(first: int = 0, count: int = 60) -> Iterator[Check]:
    """A line for each seed."""
    with tempfile.TemporaryDirectory() as folder:
        yield from (draw(seed, Path(folder)) for seed in range(first, first + count))


if __name__ == "__main__":
    sys.exit(report(checks(*map(int, sys.argv[1:]))))
