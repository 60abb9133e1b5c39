"""The fitted groups of a frame's rows, however Dask's optimiser divides them.

The optimiser works on each query anew. It joins the partitions of files, drops those that are not
needed, and draws new boundaries after a sort. So a partition is known by its contents alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kleave._engine import Model
from kleave._inputs import Labels, Table
from kleave._numbering import numbered
from kleave.dask._shards import Crew, Labelling, Shard, changed, row_keys
from kleave.dask._transport import Transport

Keys: TypeAlias = NDArray[np.uint64]

MOST_EXCEPTIONS = 1_000_000
"""The rows across a boundary that the driver will hold, at 12 bytes each."""


@dataclass(frozen=True)
class Relabelling:
    """Gives the rows of any partition of the fitted frame their groups."""

    labelling: Labelling
    model: Model
    checksums: Keys
    """The sum of the keys of the rows before each shard, and then that of all."""
    exceptions: Table | None
    """The labels, by key, of the rows across a boundary and of their copies. None if they are too many."""

    @classmethod
    def of_fit(cls, labelling: Labelling, model: Model, off_boundary: int, shards: Transport) -> Relabelling:
        """Ask the shards, while they still exist, for what tells their rows apart."""
        checksums = np.cumsum(np.array([0, *shards.each(_checksums)], np.uint64), dtype=np.uint64)
        exceptions = pd.Series([], np.empty(0, np.uint64), np.int32)
        # A row that is left out is not where the boundaries would put it either.
        off_boundary += labelling.bounds[-1] - int(model.sizes.sum())
        if off_boundary > MOST_EXCEPTIONS:
            exceptions = None
        elif off_boundary:
            keys = np.concatenate(shards.each(_across_boundaries, labelling.rule, model))
            exceptions = pd.concat(shards.each(_labels_by_key, labelling.rule, keys)).sort_index(
                kind="stable"
            )
        return cls(labelling, model, checksums, exceptions)

    def labels(self, part: Table, columns: Sequence[Any], number: int, checksum: int) -> Labels:
        """The groups of partition ``number`` of a frame whose keys add up to ``checksum``."""
        if checksum != self.checksums[-1]:
            raise changed()
        if not len(part):
            return np.empty(0, np.int32)
        whole = self.labelling.recipe.shard(0, part, *columns)
        shards = self._shards_in(_keys(whole), number)
        if shards is None:
            return numbered(self._by_key(whole, _keys(whole)), self.labelling.numbers)
        bounds, labels = self.labelling.bounds, []
        for index in shards:
            rows = slice(bounds[index] - bounds[shards.start], bounds[index + 1] - bounds[shards.start])
            some = (column.iloc[rows] if isinstance(column, pd.Series) else column for column in columns)
            labels.append(self.labelling.of_shard(index, whole.rows[rows], *some))
        return np.concatenate(labels)

    def _shards_in(self, keys: Keys, number: int) -> range | None:
        """The consecutive shards that hold exactly these rows."""
        bounds, sums = np.array(self.labelling.bounds), np.cumsum(np.r_[np.uint64(0), keys], dtype=np.uint64)
        ends = np.searchsorted(bounds, bounds + len(keys)).clip(max=len(bounds) - 1)
        alike = (bounds[ends] - bounds == len(keys)) & (self.checksums[ends] - self.checksums == sums[-1])
        # Where the frame repeats a partition, index and all, only its number says which one this is.
        for first in sorted(np.flatnonzero(alike), key=lambda at: abs(at - number * (ends[at] - at))):
            run = slice(first, ends[first] + 1)
            if np.array_equal(
                sums[bounds[run] - bounds[first]], self.checksums[run] - self.checksums[run][:1]
            ):
                return range(first, ends[first])
        return None

    def _by_key(self, shard: Shard, keys: Keys) -> Labels:
        if self.exceptions is None:
            raise changed()
        labels = self.model.predict(shard.rows, "boundary", 1, shard.attributes)
        rows = np.flatnonzero(np.isin(keys, self.exceptions.index))
        rows = rows[np.argsort(keys[rows], kind="stable")]
        known, groups = self.exceptions.index.to_numpy(), self.exceptions.to_numpy()
        for low, high in pairwise([*np.unique(keys[rows], return_index=True)[1], len(rows)]):
            key = keys[rows[low]]
            fitted = groups[known.searchsorted(key) : known.searchsorted(key, "right")]
            # Copies that the limits divide must all be here, or nothing says which of them these are.
            if len(fitted) != high - low and np.ptp(fitted):
                raise changed()
            labels[rows[low:high]] = fitted[: high - low]
        return labels


def checksum(part: Table, *columns: Any) -> Table:
    """A partition's share of the frame's checksum, in a form that Dask can add up."""
    return pd.Series([row_keys(part, *columns).sum(dtype=np.uint64)], dtype=np.uint64)


def _keys(shard: Shard) -> Keys:
    assert shard.keys is not None
    return shard.keys


def _checksums(crew: Crew) -> list[np.uint64]:
    return [_keys(shard).sum(dtype=np.uint64) for shard in crew.shards]


def _across_boundaries(crew: Crew, rule: bytes, model: Model) -> list[Keys]:
    filled = (shard for shard in crew.shards if len(shard.rows))
    return [
        _keys(shard)[shard.labels(rule) != model.predict(shard.rows, "boundary", 1, shard.attributes)]
        for shard in filled
    ]


def _labels_by_key(crew: Crew, rule: bytes, keys: Keys) -> list[Table]:
    return [pd.Series(shard.labels(rule), _keys(shard))[np.isin(_keys(shard), keys)] for shard in crew.shards]
