"""What runs on the workers. Every function's result depends on its arguments alone."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kleave._attributes import Attributes, RowRules
from kleave._engine import DataError, Worker, merge
from kleave._inputs import Labels, Rows, Table, as_rows
from kleave._numbering import numbered


class Shard:
    """One partition, with the engine's worker for it."""

    def __init__(
        self, index: int, metric: str, rows: Rows, attributes: Attributes, keys: NDArray[np.uint64] | None
    ) -> None:
        self.index, self.metric, self.keys = index, metric, keys
        # An array that has come from another worker may be misaligned, which a copy is not.
        self.rows, self.attributes = as_rows(rows, min_rows=0), deepcopy(attributes)
        self._made: Worker | None = None

    @property
    def _worker(self) -> Worker:
        # Not functools.cached_property, which makes all threads share one lock before Python 3.12.
        self._made = self._made or Worker(self.rows, self.attributes, self.metric, self.index)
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
        return 2 * self.rows.nbytes + 40 * len(self.rows)

    def __reduce__(self) -> tuple[Any, ...]:
        # The worker is only a cache, so it is made again wherever Dask moves the shard.
        return Shard, (self.index, self.metric, self.rows, self.attributes, self.keys)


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
    loads: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    """The values of the column that groups stay within."""

    def shard(self, index: int, part: Table, *columns: Any) -> Shard:
        """The shard of the partition with this index. ``columns`` are its weights, pins, within and loads."""
        weights, pinned, within, *loads = columns
        with _blame(index):
            rows = as_rows(part, min_rows=0).astype(self.dtype, copy=False)
            rules = RowRules(loads=dict(zip(self.loads, loads, strict=True)), pinned=pinned, within=within)
            keys = row_keys(part, *columns) if isinstance(part, pd.DataFrame) else None
            return Shard(
                index, self.metric, rows, Attributes.of(len(rows), weights, rules, self.within), keys
            )


@dataclass(frozen=True)
class Labelling:
    """Gives the fitted rows their groups."""

    recipe: Recipe
    rule: bytes
    bounds: list[int]
    """The row at which each shard starts, and then the number of rows."""
    numbers: Labels | None

    def of_shard(self, index: int, part: Table, *columns: Any) -> Labels:
        """The groups of one partition of the fit."""
        if len(part) != self.bounds[index + 1] - self.bounds[index]:
            raise changed()
        return numbered(self.recipe.shard(index, part, *columns).labels(self.rule), self.numbers)


def row_keys(part: Table, *columns: Any) -> NDArray[np.uint64]:
    """A hash of each row of a frame: its values, its index, and what the other ``columns`` say of it."""
    others = {f"_{at}": column.array for at, column in enumerate(columns) if isinstance(column, pd.Series)}
    keys: NDArray[np.uint64] = pd.util.hash_pandas_object(part.assign(**others)).to_numpy()
    return keys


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


def changed() -> DataError:
    """The error for rows that cannot be matched with those of the fit."""
    return DataError("the partitions are not those of the fit: persist the input first, or use predict")
