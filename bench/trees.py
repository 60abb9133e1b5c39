"""Compare the SSE of bisect's trees with scikit-learn's on real data. Exits with 1 on a miss.

    python -m bench.trees FOLDER    # the folder with sites/, customers/ and benchmarks/

The peer's figure for each k from 5 to 30 is the median of nine seeds of `BisectingKMeans`. Times are CPU
seconds on one thread. It needs the `kleave` package, pandas and scikit-learn.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from sklearn.cluster import BisectingKMeans as Peer
from threadpoolctl import threadpool_limits

from bench.checks import Check, report
from bench.workloads import CACHE, Matrix, load, on_sphere
from kleave import BisectingKMeans

KS = range(5, 31)


def sets(folder: Path) -> dict[str, Matrix]:
    """Places as points in km, customers standardised, and the published sets as they are."""
    sites = folder / "sites"
    places = {
        "airports": pd.read_csv(sites / "airports.dat", header=None)[[6, 7]],
        "walmart": pd.read_csv(sites / "1962_2006_walmart_store_openings.csv")[["LAT", "LON"]],
        "municipios": pd.read_csv(sites / "municipios.csv")[["latitude", "longitude"]],
    }
    cards = pd.read_csv(folder / "customers/credit_cards.csv", index_col=0).dropna(axis=1, how="all")
    cards = cards.fillna(cards.mean())
    return {
        **{name: on_sphere(frame.to_numpy()) for name, frame in places.items()},
        "cards": np.ascontiguousarray((cards - cards.mean()) / cards.std()),
        **{
            Path(file).stem: load(f"{folder}/benchmarks/{file}") for file in ("a3.txt", "s4.txt", "yeast.csv")
        },
    }


def peer_errors(name: str, rows: Matrix) -> Matrix:
    """The peer's median SSE for each k, kept between runs."""
    path = CACHE / f"bisecting-{sklearn.__version__}-{name}.npy"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        errors = [[Peer(k, random_state=seed).fit(rows).inertia_ for seed in range(9)] for k in KS]
        np.save(path, np.median(errors, axis=1))
    kept: Matrix = np.load(path)
    return kept


def cpu_seconds(job: Callable[[], object]) -> float:
    """The median of five runs."""
    times = []
    for _ in range(5):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return float(np.median(times))


def checks(folder: Path, seed: int) -> Iterator[Check]:
    """A line for each set, and two that sum up."""
    ours = partial(BisectingKMeans, n_jobs=1, random_state=seed)
    over_peer, over_default = [], []
    for name, rows in sets(folder).items():
        default, longer = (
            np.array([make(k).fit(rows).inertia_ for k in KS]) for make in (ours, partial(ours, n_init=20))
        )
        over_peer.append(default / peer_errors(name, rows))
        over_default.append(longer / default)
        speed = min(
            cpu_seconds(partial(Peer(k, random_state=0).fit, rows)) / cpu_seconds(partial(ours(k).fit, rows))
            for k in (5, 12, 30)
        )
        yield speed >= 4, f"{name}: {speed:.1f} times as fast [at least 4]; SSE {_summary(over_peer[-1])}"
    for what, ratios, mean, worst in [
        ("SSE over scikit-learn's", np.array(over_peer), 0.985, 1.04),
        ("20 tries over the default", np.array(over_default), 1, 1.03),
    ]:
        met = np.exp(np.log(ratios).mean()) <= mean and ratios.max() <= worst
        yield bool(met), f"{what}: {_summary(ratios)} [at most {mean} and {worst}]"


def _summary(ratios: Matrix) -> str:
    return f"{np.exp(np.log(ratios).mean()):.4f} as a geometric mean, {ratios.max():.3f} at worst"


def main() -> int:
    """Return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="Kleave's seed")
    args = parser.parse_args()
    with threadpool_limits(1):
        return report(checks(args.folder, args.seed))


if __name__ == "__main__":
    sys.exit(main())
