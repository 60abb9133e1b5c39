"""Races against the peers: the speed targets, small data, and other kinds of data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError
from typing import Any

from bench.measure import Failed, Meter, Reading, Trial
from bench.results import Cases, Line

KMEANS, BISECTING, CONSTRAINED = "scikit-learn KMeans", "scikit-learn BisectingKMeans", "k-means-constrained"


@dataclass
class Race:
    """We must be `speedup` times as fast as the fastest peer, at an SSE no higher than the first one's."""

    job: str
    ours: Trial
    peers: list[Trial]
    speedup: float
    sse_slack: float | None = 1e-9
    """What rounding may account for; if negative, a lead. None where the peer does another job."""
    within_seconds: float | None = None

    def __call__(self, meter: Meter) -> Line:
        """Run the race."""
        ours = meter(self.ours)
        line = Line.of(self.job, self.ours, ours)
        if meter.leaves_out(self.peers[0]):
            line.remark += f"Not compared: {self.peers[0].contender} was left out."
            return line
        first = meter(self.peers[0])
        finishers: dict[str, Reading] = {self.peers[0].contender: first}
        for peer in self.peers[1:]:
            try:
                finishers[peer.contender] = meter(peer)
            except (Failed, PackageNotFoundError):
                line.remark += f"{peer.contender} did not run. "
        fastest = min(finishers, key=lambda name: finishers[name].seconds)
        starts = self.peers[0].options.get("n_init", 1)
        line.beside(fastest + (f", {starts} starts" if starts > 1 else ""), finishers[fastest])
        line.target = f"{self.speedup:g}×"
        line.require(ours.seconds * self.speedup <= finishers[fastest].seconds, "speed")
        if self.sse_slack is not None:
            line.their_sse = first.sse
            line.require(ours.sse <= first.sse * (1 + self.sse_slack), "SSE")
        if self.within_seconds is not None:
            line.target += f", under {self.within_seconds:g} s"
            line.require(ours.seconds < self.within_seconds, "time")
        return line


def _pair(job: str, peer: str, workload: str, k: int, speedup: float, **options: Any) -> Race:
    return Race(job, Trial(job, workload, k), [Trial(peer, workload, k, options)], speedup)


def _constrained(workload: str, k: int, speedup: float) -> Race:
    return _pair("balance", CONSTRAINED, workload, k, speedup, n_init=1)


def _unconstrained(workload: str, k: int, speedup: float) -> Race:
    return replace(_pair("balance", KMEANS, workload, k, speedup), sse_slack=None)


def _same_start(workload: str, k: int, speedup: float) -> Race:
    ours, *peers = (
        Trial(name, workload, k, {"same_start": True}) for name in ("kmeans", KMEANS, "intelex KMeans")
    )
    peers += [Trial(name, workload, k) for name in ("faiss", "superkmeans")]
    # The peer's rounding sends a few rows another way, and twenty iterations carry that on.
    return Race("kmeans, same start, 20 iterations", ours, peers, speedup, sse_slack=1e-4)


def _predict(workload: str, k: int, speedup: float, **options: Any) -> Race:
    names = ("kmeans predict", "scikit-learn predict", "intelex predict")
    ours, *peers = (Trial(name, workload, k, {"same_start": True, **options}) for name in names)
    return Race("predict", ours, peers, speedup, sse_slack=1e-4)


def _named(races: Iterator[Race]) -> Cases:
    cases: Cases = {}
    for race in races:
        job = (
            race.job.replace("kmeans, same start, 20 iterations", "lloyd")
            .replace(", ", "-")
            .replace(" ", "-")
        )
        cases[f"{job}-{race.ours.workload.replace(':', '-')}"] = race
    return cases


def _targets() -> Iterator[Race]:
    yield _constrained("cities:20k:3", 50, 60)
    yield _constrained("blobs:20k:16", 20, 150)
    yield _constrained("cities:100k:3", 100, 500)
    yield _unconstrained("uniform:1M:2", 100, 5)
    yield _unconstrained("blobs:1M:16", 50, 4)
    yield _unconstrained("blobs:1M:150", 50, 4)
    yield _pair("bisect", BISECTING, "uniform:1k:2", 10, 10)
    four = [("cities:all:3", 200), ("uniform:1M:2", 100), ("blobs:1M:16", 64), ("blobs:200k:128", 256)]
    yield from (
        _pair("bisect", BISECTING, *shape, by) for shape, by in zip(four, (15, 15, 6, 4), strict=True)
    )
    yield from (_same_start(*shape, by) for shape, by in zip(four, (4, 5, 2.5, 2), strict=True))
    yield from (_pair("kmeans", KMEANS, *shape, 5) for shape in four)
    yield from (_predict(*shape, 2) for shape in four)
    yield replace(_pair("command", "pandas and scikit-learn", "cities:1M:2", 100, 8), job="CSV to CSV")


def _small() -> Iterator[Race]:
    for shape in [("uniform:1k:2", 10), ("cities:9k:3", 50), ("blobs:5k:16", 20), ("blobs:2k:128", 20)]:
        for job, peer in [("kmeans", KMEANS), ("balance", CONSTRAINED)]:
            yield replace(_pair(job, peer, *shape, 1, n_init=10), within_seconds=1)
            once = Trial(job, *shape, {"n_init": 1})
            yield replace(_pair(job, peer, *shape, 1, n_init=1), job=f"{job}, one start", ours=once)
    yield replace(_predict("uniform:1k:2", 10, 1, rows=1), job="predict, one row")


def _held_out() -> Iterator[Race]:
    """Each target is half that of the tuned workload nearest in shape."""
    for kind, rest, k, constrained, unconstrained, bisect, same_start in [
        ("pixels", "270k:3", 64, 60, 5, 15, 4),
        ("skewed", "500k:10", 40, 150, 4, 6, 2.5),
        ("patches", "200k:75:f32", 128, 150, 4, 4, 2),
    ]:
        workload = f"{kind}:{rest}"
        yield _constrained(f"{kind}:20k:{rest.split(':', 1)[1]}", 30, constrained / 2)
        yield _unconstrained(workload, k, unconstrained / 2)
        yield _pair("bisect", BISECTING, workload, k, bisect / 2)
        yield _same_start(workload, k, same_start / 2)
        yield _pair("kmeans", KMEANS, workload, k, 5 / 2)
        yield _predict(workload, k, 2 / 2)


SPEED = _named(_targets())
SMALL = _named(_small())
HELD_OUT = _named(_held_out())
