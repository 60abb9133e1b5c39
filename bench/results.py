"""One line of results, and the file that keeps the latest of each."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import TypeAlias

from bench.measure import Meter, Reading, Trial
from bench.workloads import CACHE, count

RESULTS = CACHE / "results.json"


@dataclass
class Line:
    """Our figures beside those that they are held to."""

    job: str = ""
    workload: str = ""
    seconds: float | None = None
    sse: float | None = None
    peak_mb: float | None = None
    against: str = ""
    their_seconds: float | None = None
    their_sse: float | None = None
    target: str = ""
    remark: str = ""
    misses: list[str] = field(default_factory=list)
    busy: bool = False

    @classmethod
    def of(cls, job: str, trial: Trial, ours: Reading) -> "Line":
        """Our half of a line. A balanced fit is checked against its limits."""
        line = cls(
            job, describe(trial), ours.seconds, ours.sse, ours.peak_mb, remark=ours.remark, busy=ours.busy
        )
        if trial.contender in ("balance", "balance on Dask") and not trial.options.keys() & {
            "tolerance",
            "weights",
        }:
            stated = trial.options.keys() & {"size_min", "size_max"}
            least = trial.options.get("size_min", 1) if stated else ours.rows // trial.k
            most = trial.options.get("size_max", ours.rows) if stated else -(-ours.rows // trial.k)
            line.require(least <= ours.sizes[0] and ours.sizes[1] <= most, f"sizes {ours.sizes}")
        return line

    def beside(self, against: str, theirs: Reading) -> None:
        """Fill in the time that ours is compared with."""
        self.against, self.their_seconds = against, theirs.seconds
        self.busy |= theirs.busy

    def require(self, holds: bool, miss: str) -> None:
        """Record a miss unless the target holds."""
        if not holds:
            self.misses.append(miss)

    def cells(self) -> dict[str, str]:
        """The line as text, by column heading."""
        faster = self.their_seconds / self.seconds if self.their_seconds and self.seconds else None
        return {
            "Job": self.job,
            "Workload": self.workload,
            "Kleave": duration(self.seconds),
            "Against": self.against,
            "Its time": duration(self.their_seconds),
            "Speed-up": times(faster) if faster else "",
            "Our SSE": f"{self.sse:.6g}" if self.sse is not None else "",
            "Its SSE": f"{self.their_sse:.6g}" if self.their_sse is not None else "",
            "SSE gap": f"{self.sse / self.their_sse - 1:+.3%}" if self.sse and self.their_sse else "",
            "Added memory": f"{self.peak_mb:,.0f} MB" if self.peak_mb is not None else "",
            "Remark": self.remark,
            "Target": self.target,
            "Met": f"no: {', '.join(self.misses)}" if self.misses else "yes" if self.target else "",
        }


Case: TypeAlias = Callable[[Meter], Line]
Cases: TypeAlias = dict[str, Case]


def describe(trial: Trial) -> str:
    """A trial's workload in words."""
    if "/" in trial.workload:
        return f"{trial.workload.rsplit('/', 1)[1]}, k = {trial.k}"
    kind, rows, columns, *width = trial.workload.split(":")
    return f"{' '.join([f'{count(rows):,} × {columns}', kind, *width])}, k = {trial.k:,}"


def duration(seconds: float | None) -> str:
    """A time to three digits, in a unit that suits it."""
    if seconds is None:
        return ""
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def times(ratio: float) -> str:
    """A ratio as people quote it."""
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.1f}×" if ratio >= 1 else f"{ratio:.2f}×"


def read() -> dict[str, Line]:
    """The latest result of every case that has been run."""
    kept = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    return {name: Line(**line) for name, line in kept.items()}


def record(name: str, line: Line) -> None:
    """Keep a result in place of the case's last."""
    lines = read() | {name: line}
    CACHE.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps({name: asdict(line) for name, line in lines.items()}, indent=1))
