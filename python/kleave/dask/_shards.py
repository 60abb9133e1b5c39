"""What runs on the workers. Every function's result depends on its arguments alone."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from kleave._engine import DataError, Worker, merge
from kleave._inputs import Labels, Rows, Table, as_rows, as_weights


class Shard:
    """One partition, with the engine's worker for it."""

    def __init__(self, index: int, metric: str, rows: Rows, weights: Any) -> None:
        self.index, self.metric = index, metric
        # An array that has come from another worker may be misaligned.
        self.rows, self.weights = as_rows(rows, min_rows=0), as_weights(weights, len(rows))
        self._made: Worker | None = None

    @property
    def _worker(self) -> Worker:
        # Not functools.cached_property, which makes all threads share one lock before Python 3.12.
        self._made = self._made or Worker(self.rows, self.weights, self.metric, self.index)
        return self._made

    def answer(self, request: bytes) -> bytes:
        """Reply to one request of the driver."""
        with _blame(self.index):
            return self._worker.answer(request)

    def labels(self, labelling: bytes) -> Labels:
        """The rows' groups in a finished fit."""
        return self._worker.labels(labelling)

    def __sizeof__(self) -> int:
        # Dask decides by this what to move and spill: the rows, the engine's copy and its caches.
        return 2 * self.rows.nbytes + 32 * len(self.rows)

    def __reduce__(self) -> tuple[Any, ...]:
        # The worker is only a cache, so it is made again wherever Dask moves the shard.
        return Shard, (self.index, self.metric, self.rows, self.weights)


@dataclass
class Crew:
    """Consecutive shards that one task serves, since Dask's cost for a task exceeds a round's work."""

    shards: list[Shard]

    def __sizeof__(self) -> int:
        return sum(shard.__sizeof__() for shard in self.shards)


@dataclass(frozen=True)
class Recipe:
    """How a partition becomes a shard."""

    metric: str
    dtype: np.dtype[Any]

    def shard(self, index: int, part: Table, weights: Any) -> Shard:
        """The shard of the partition with this index."""
        with _blame(index):
            rows = as_rows(part, min_rows=0).astype(self.dtype, copy=False)
            return Shard(index, self.metric, rows, weights)


@dataclass(frozen=True)
class Labelling:
    """Gives the fitted rows their groups."""

    recipe: Recipe
    rule: bytes
    bounds: list[int]
    """The row at which each shard starts, and then the number of rows."""

    def of_shard(self, index: int, part: Table, weights: Any) -> Labels:
        """The groups of one partition of the fit."""
        if len(part) != self.bounds[index + 1] - self.bounds[index]:
            raise _changed()
        return self.recipe.shard(index, part, weights).labels(self.rule)

    def of_rows(self, end: int, part: Table, weights: Any) -> Labels:
        """The groups of the rows before row ``end``, which may be several partitions of the fit."""
        start = end - len(part)
        first, last = bisect_left(self.bounds, start), bisect_left(self.bounds, end)
        edges = [bound - start for bound in self.bounds[first : last + 1]]
        if edges[:1] != [0] or edges[-1] != len(part):
            raise _changed()
        whole = self.recipe.shard(first, part, weights)
        labels = np.empty(len(part), np.int32)
        for index, (low, high) in enumerate(pairwise(edges), first):
            some = None if whole.weights is None else whole.weights[low:high]
            labels[low:high] = self.of_shard(index, whole.rows[low:high], some)
        return labels


def lengths(crew: Crew) -> list[int]:
    """The rows in each shard."""
    return [len(shard.rows) for shard in crew.shards]


def answer(crew: Crew, request: bytes) -> bytes:
    """The crew's merged reply."""
    return reduce(combine, (shard.answer(request) for shard in crew.shards))


def combine(*replies: bytes) -> bytes:
    """Merge the replies of consecutive shards."""
    return merge(list(replies)) if len(replies) > 1 else replies[0]


@contextmanager
def _blame(index: int) -> Iterator[None]:
    """Say which partition a row number counts in."""
    try:
        yield
    except DataError as error:
        raise DataError(f"partition {index}: {error}") from None


def _changed() -> DataError:
    return DataError("the partitions are not those of the fit: persist the input first, or use predict")
