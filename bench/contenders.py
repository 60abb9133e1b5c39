"""How each library does each job. A contender prepares all that is not timed, and returns the rest."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench import workloads
from bench.workloads import CACHE, Matrix

ITERATIONS = 20


@dataclass
class Grouping:
    """A result, from which the benchmark computes SSE itself, in the same way for everyone."""

    points: Matrix
    labels: NDArray[np.integer[Any]]
    centres: Matrix | None = None
    """None stands for the groups' means."""
    remark: str = ""

    def sse(self) -> float:
        """The squared error, in double precision."""
        centres = self._means() if self.centres is None else self.centres.astype(np.float64)
        blocks = (slice(start, start + 10_000) for start in range(0, len(self.points), 10_000))
        return sum(float(((self.points[rows] - centres[self.labels[rows]]) ** 2).sum()) for rows in blocks)

    def _means(self) -> Matrix:
        sums = np.column_stack([np.bincount(self.labels, column) for column in self.points.T])
        return np.asarray(sums / np.bincount(self.labels).clip(1)[:, None])


@dataclass
class Job:
    """The call to time, and how to read what it returns."""

    run: Callable[[], Any]
    read: Callable[[Any], Grouping]


@dataclass(frozen=True)
class Contender:
    """One library at one job."""

    package: str
    prepare: Callable[..., Job]
    """Takes the workload's name, k and the trial's options."""
    single_threaded: bool = False


def _estimator(path: str, X: Matrix, k: int, same_start: bool, options: dict[str, Any]) -> Any:
    module, name = path.rsplit(".", 1)
    if same_start:
        options = {"init": _start(X, k), "n_init": 1, "max_iter": ITERATIONS, "tol": 0, **options}
    if module != "kleave":
        options = {"random_state": 0, **options}
    if module == "k_means_constrained":
        options = {"size_min": len(X) // k, "size_max": -(-len(X) // k), **options}
    return getattr(import_module(module), name)(k, **options)


def _start(X: Matrix, k: int) -> Matrix:
    """k distinct rows."""
    rng = np.random.default_rng(1)
    return rng.permutation(np.unique(X[rng.choice(len(X), 4 * k)], axis=0))[:k]


def _grouping(X: Matrix, labels: NDArray[np.integer[Any]], model: Any) -> Grouping:
    if getattr(model, "metric", None) == "geographic":
        return Grouping(workloads.on_sphere(X), labels, workloads.on_sphere(model.cluster_centers_))
    return Grouping(X, labels, model.cluster_centers_)


def _fit(
    path: str, workload: str, k: int, same_start: bool = False, weights: str | None = None, **options: Any
) -> Job:
    X = workloads.load(workload)
    if options.get("fixed_centers"):
        options["init"] = _start(X, k)
    given = {"sample_weight": workloads.load(weights).ravel()} if weights else {}
    model = _estimator(path, X, k, same_start, options)
    return Job(lambda: model.fit(X, **given), lambda _: _grouping(X, model.labels_, model))


def _predict(path: str, workload: str, k: int, same_start: bool = False, rows: int | None = None) -> Job:
    X = workloads.load(workload)
    model = _estimator(path, X, k, same_start, {}).fit(X)
    batch = X[:rows]
    return Job(lambda: model.predict(batch), lambda labels: _grouping(batch, labels, model))


def _nearest(X: Matrix, centres: Matrix) -> Grouping:
    from sklearn.metrics import pairwise_distances_argmin

    return Grouping(X, pairwise_distances_argmin(X, centres.astype(X.dtype)), centres)


def _faiss(workload: str, k: int) -> Job:
    """Single precision, and centres only: the conversion and the labels are not timed."""
    X = workloads.load(workload)
    single, start = X.astype(np.float32), _start(X, k).astype(np.float32)
    model = import_module("faiss").Kmeans(X.shape[1], k, niter=ITERATIONS, max_points_per_centroid=len(X))
    return Job(lambda: model.train(single, init_centroids=start), lambda _: _nearest(X, model.centroids))


def _superkmeans(workload: str, k: int) -> Job:
    """As faiss, but from its own start, since it takes none."""
    X = workloads.load(workload)
    single = X.astype(np.float32)
    make = partial(
        import_module("superkmeans").SuperKMeans,
        hierarchical=False,
        iters=ITERATIONS,
        early_termination=False,
        sampling_fraction=1.0,
        max_points_per_cluster=len(X),
    )
    return Job(lambda: make(k, X.shape[1]).train(single), partial(_nearest, X))


def _superkmeans_whole(workload: str, k: int, hierarchical: bool) -> Job:
    """With its own defaults on all rows, and timed with its labelling."""
    X = workloads.load(workload)

    def run() -> Any:
        model = import_module("superkmeans").SuperKMeans(
            k, X.shape[1], hierarchical=hierarchical, sampling_fraction=1.0
        )
        return model.assign(X, model.train(X))

    return Job(run, lambda labels: Grouping(X, labels.astype(np.int64)))


def _on_dask(path: str, workload: str, k: int) -> Job:
    """From Parquet, on one worker process a core. This process is the driver and the scheduler."""
    import dask.dataframe as dd
    from distributed import Client

    client = Client(
        n_workers=len(os.sched_getaffinity(0)), threads_per_worker=1, dashboard_address="127.0.0.1:0"
    )
    module, name = path.rsplit(".", 1)
    model = getattr(import_module(module), name)(k, random_state=0)
    client.run(lambda: import_module(module).__name__)
    frame = dd.read_parquet(workloads.parquet(workload))

    def read(_: object) -> Grouping:
        with client:
            grouping = _grouping(workloads.load(workload), np.asarray(model.labels_.compute()), model)
        if traffic := getattr(model, "traffic_", None):
            sent, received = traffic.sent / 1e6, traffic.received / 1e6
            grouping.remark = f"{traffic.rounds} rounds, {sent:.2f} MB sent, {received:.1f} MB received"
        return grouping

    return Job(lambda: model.fit(frame), read)


def _command(*words: object) -> Callable[[], object]:
    return partial(subprocess.run, [str(word) for word in words], check=True)


def _labelled_file(_: object) -> Grouping:
    import pandas as pd

    table = pd.read_csv(_LABELLED)
    return Grouping(workloads.on_sphere(table[["lat", "lon"]].to_numpy()), table["cluster"].to_numpy())


def _kleave_command(workload: str, k: int, verb: str = "kmeans") -> Job:
    kleave, table, model = (
        Path(sys.executable).with_name("kleave"),
        workloads.csv(workload),
        CACHE / "model.json",
    )
    output = ["-o", _LABELLED, "--quiet"]
    if verb != "assign":
        return Job(_command(kleave, verb, table, "-k", k, *output), _labelled_file)
    _command(kleave, "balance", table, "-k", k, "--save", model, *output)()
    return Job(_command(kleave, "assign", model, table, *output), _labelled_file)


def _script(workload: str, k: int) -> Job:
    return Job(_command(sys.executable, "-c", _SCRIPT, workloads.csv(workload), k, _LABELLED), _labelled_file)


_LABELLED = CACHE / "labelled.csv"
_SCRIPT = """
import sys, numpy as np, pandas as pd
from sklearn.cluster import KMeans
table = pd.read_csv(sys.argv[1])
lat, lon = np.radians(table["lat"]), np.radians(table["lon"])
points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
table["cluster"] = KMeans(int(sys.argv[2]), random_state=0).fit_predict(points) + 1
table.to_csv(sys.argv[3], index=False)
"""

CONTENDERS = {
    "kmeans": Contender("kleave", partial(_fit, "kleave.KMeans")),
    "bisect": Contender("kleave", partial(_fit, "kleave.BisectingKMeans")),
    "balance": Contender("kleave", partial(_fit, "kleave.BalancedKMeans")),
    "kmeans predict": Contender("kleave", partial(_predict, "kleave.KMeans")),
    "bisect predict": Contender("kleave", partial(_predict, "kleave.BisectingKMeans")),
    "balance predict": Contender("kleave", partial(_predict, "kleave.BalancedKMeans")),
    "kmeans on Dask": Contender("kleave", partial(_on_dask, "kleave.dask.KMeans")),
    "bisect on Dask": Contender("kleave", partial(_on_dask, "kleave.dask.BisectingKMeans")),
    "balance on Dask": Contender("kleave", partial(_on_dask, "kleave.dask.BalancedKMeans")),
    "dask-ml KMeans": Contender("dask-ml", partial(_on_dask, "dask_ml.cluster.KMeans")),
    "command": Contender("kleave", _kleave_command),
    "scikit-learn KMeans": Contender("scikit-learn", partial(_fit, "sklearn.cluster.KMeans")),
    "scikit-learn BisectingKMeans": Contender(
        "scikit-learn", partial(_fit, "sklearn.cluster.BisectingKMeans")
    ),
    "scikit-learn predict": Contender("scikit-learn", partial(_predict, "sklearn.cluster.KMeans")),
    "pandas and scikit-learn": Contender("scikit-learn", _script),
    "intelex KMeans": Contender("scikit-learn-intelex", partial(_fit, "sklearnex.cluster.KMeans")),
    "intelex predict": Contender("scikit-learn-intelex", partial(_predict, "sklearnex.cluster.KMeans")),
    "faiss": Contender("faiss-cpu", _faiss),
    "superkmeans": Contender("superkmeans", _superkmeans),
    "superkmeans, flat": Contender("superkmeans", partial(_superkmeans_whole, hierarchical=False)),
    "superkmeans, hierarchical": Contender("superkmeans", partial(_superkmeans_whole, hierarchical=True)),
    "k-means-constrained": Contender(
        "k-means-constrained", partial(_fit, "k_means_constrained.KMeansConstrained"), single_threaded=True
    ),
}
