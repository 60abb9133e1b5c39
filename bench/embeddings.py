"""Many groups of real embeddings: races against superkmeans, added memory, and the second thread."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench.measure import Meter, Trial
from bench.results import Case, Cases, Line
from bench.scale import relative
from bench.speed import Race

FLAT, HIERARCHICAL = "superkmeans, flat", "superkmeans, hierarchical"
GPT_2, MINILM = "GPT-2:50257:768", "MiniLM:250037:384"

TWO_THREADS = 1.7
"""How many times as fast two threads must be as one."""


def _races(workload: str, k: int, speedup: float) -> Iterator[tuple[str, Case]]:
    name = f"{workload.split(':')[0]}-{k}"
    flat, once = [Trial(FLAT, workload, k)], Trial("kmeans", workload, k, {"n_init": 1})
    yield f"kmeans-{name}", Race("kmeans", Trial("kmeans", workload, k), flat, speedup, sse_slack=-0.003)
    yield f"one-start-{name}", Race("kmeans, one start", once, [Trial(HIERARCHICAL, workload, k)], speedup)
    yield f"balance-{name}", Race("balance", Trial("balance", workload, k), flat, speedup)


def _memory(trial: Trial, meter: Meter) -> Line:
    ours = meter(trial)
    line, allowed = Line.of(trial.contender, trial, ours), ours.input_mb / 2 + 100
    line.target = f"at most {allowed:,.0f} MB"
    line.require(ours.peak_mb <= allowed, "memory")
    return line


def _threads(trial: Trial) -> Case:
    return partial(relative, trial, replace(trial, options={"n_jobs": 1}), 1 / TWO_THREADS, 0)


def _tuned() -> Iterator[tuple[str, Case]]:
    for workload, k in [(GPT_2, 256), (MINILM, 1024), (MINILM, 4096)]:
        yield from _races(workload, k, 2)
        for verb in ("kmeans", "balance"):
            name, trial = f"{verb}-{workload.split(':')[0]}-{k}", Trial(verb, workload, k)
            yield f"memory-{name}", partial(_memory, trial)
            yield f"threads-{name}", _threads(trial)
    yield "threads-balance-uniform", _threads(Trial("balance", "uniform:1M:2", 100))


def _held_out() -> Iterator[tuple[str, Case]]:
    """The same ratios, within a factor of 1.5."""
    for workload, k in [("RoBERTa:50265:768", 256), ("mBERT:119547:768", 512), ("sentences:12k:384", 128)]:
        yield from ((f"embeddings-{name}", case) for name, case in _races(workload, k, 2 / 1.5))


TUNED: Cases = dict(_tuned())
HELD_OUT: Cases = dict(_held_out())
