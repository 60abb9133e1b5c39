"""Fits from Parquet on a local Dask cluster, beside the fit of an array in memory on the same cores."""

from functools import partial

from bench.measure import Meter, Trial
from bench.results import Cases, Line
from bench.speed import Race

DRIVER_MB = 500


def _beside_one_machine(verb: str, workload: str, most: float | None, meter: Meter) -> Line:
    trial = Trial(f"{verb} on Dask", workload, 100)
    ours, single = meter(trial), meter(Trial(verb, workload, 100))
    line = Line.of(trial.contender, trial, ours)
    line.beside("one machine", single)
    line.remark += f"; driver {ours.total_mb:.0f} MB"
    line.their_sse, line.peak_mb, line.target = single.sse, None, f"same SSE, driver under {DRIVER_MB} MB"
    line.require(ours.sse == single.sse, "SSE")
    line.require(ours.total_mb < DRIVER_MB, "memory")
    if most is not None:
        line.target += f", at most {most:g} times as long"
        line.require(ours.seconds <= most * single.seconds, "time")
    return line


CASES: Cases = {
    "balance-1M": partial(_beside_one_machine, "balance", "uniform:1M:2", None),
    "balance-10M": partial(_beside_one_machine, "balance", "uniform:10M:2", 3),
    "balance-50M": partial(_beside_one_machine, "balance", "uniform:50M:2", None),
    "bisect-10M": partial(_beside_one_machine, "bisect", "uniform:10M:2", None),
    "kmeans-10M": partial(_beside_one_machine, "kmeans", "uniform:10M:2", None),
    "dask-ml-10M": Race(
        "balance on Dask",
        Trial("balance on Dask", "uniform:10M:2", 100),
        [Trial("dask-ml KMeans", "uniform:10M:2", 100)],
        speedup=1,
        sse_slack=None,
    ),
}
