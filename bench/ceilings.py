"""How near the kernels come to what the machine can do, and the textbook rules far beyond their range.

Run ``python -m bench.ceilings``, with no ``OPENBLAS_CORETYPE`` that would slow the matrix product.
"""

import subprocess
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bench.workloads import load
from kleave import BisectingKMeans, KMeans

THREADS = 2


def _seconds(job: Callable[[], object]) -> float:
    return min(timeit.repeat(job, number=1, repeat=7))


def arithmetic() -> str:
    """Multiply-adds in ``predict``, against a large f32 matrix product."""
    rows, k, side = load("blobs:200k:128"), 256, 3072
    model = KMeans(k, init=rows[:k], max_iter=1, n_jobs=THREADS).fit(rows)
    square = np.ones((side, side), np.float32)
    ours = rows.size * k / _seconds(lambda: model.predict(rows)) / 1e9
    peak = side**3 / _seconds(lambda: square @ square) / 1e9
    return f"predict: {ours:.0f} G multiply-adds a second, {ours / peak:.0%} of a matrix product's {peak:.0f}"


def bandwidth() -> str:
    """The bytes that one more iteration of a split reads, against a plain read of them."""
    rows, more = load("uniform:1M:16"), 10

    def split(iterations: int) -> float:
        return _seconds(lambda: BisectingKMeans(2, max_iter=iterations, tol=0, n_jobs=THREADS).fit(rows))

    ours = rows.nbytes * more / (split(1 + more) - split(1)) / 1e9
    with ThreadPoolExecutor(THREADS) as pool:
        peak = rows.nbytes / _seconds(lambda: list(pool.map(np.max, np.split(rows, THREADS)))) / 1e9
    return f"bisect: {ours:.0f} GB a second, {ours / peak:.0%} of a plain read's {peak:.0f}"


def judge(rule: str, header: str, rows: int) -> str:
    """One run of the command on random whole numbers in two columns."""
    points = np.random.default_rng(0).integers(0, 1001, (rows, 2))
    text = header + "\n" + "\n".join(f"{x} {y}" for x, y in points)
    command = ["kleave", "judge", rule]
    seconds = _seconds(
        lambda: subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    )
    return f"judge {rule} with the header {header}: {seconds * 1000:.0f} ms"


if __name__ == "__main__":
    print(arithmetic(), bandwidth(), sep="\n")
    print(judge("bisect", "2000 10000", 10_000), judge("balance", "100000 2 8", 100_001), sep="\n")
