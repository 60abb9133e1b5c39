"""Dask arrays and data frames behind one interface."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import delayed

from kleave._engine import DataError, Model
from kleave._inputs import Labels, Table
from kleave.dask._relabel import Relabelling, checksum
from kleave.dask._shards import Labelling
from kleave.dask._transport import Transport


class Array:
    """A Dask array, in chunks of whole rows, with its weights."""

    def __init__(self, X: da.Array, weights: Any) -> None:
        if X.ndim != 2:
            raise DataError(f"X must have 2 dimensions, not {X.ndim}")
        self.X = X.rechunk({1: -1})
        if not _is_constant(weights):
            weights = da.asarray(weights)
            if weights.ndim == 1 and weights.shape[0] == X.shape[0]:
                weights = weights.rechunk(X.chunks[:1])
            _expect_alike(weights.ndim == 1 and weights.npartitions == self.X.npartitions, "an array")
        self.weights = weights

    def example(self) -> Table:
        """A row with the columns and the number type of the real ones."""
        return np.zeros((1, self.X.shape[1]), self.X.dtype)

    def parts(self) -> list[tuple[Any, Any]]:
        """Each partition and its weights, lazily."""
        parts = list(self.X.to_delayed().ravel())
        weights = [self.weights] * len(parts) if _is_constant(self.weights) else self.weights.to_delayed()
        return list(zip(parts, weights, strict=True))

    def labels(self, labelling: Labelling, model: Model, off_boundary: int, shards: Transport) -> da.Array:
        """The groups of the fitted rows."""
        indices = da.arange(self.X.npartitions, chunks=1)
        weights = (self.weights, None if _is_constant(self.weights) else "i")
        arguments = (indices, "i", self.X, "ij", *weights, delayed(labelling, traverse=False), None)
        return self._blockwise(_label_block, "i", *arguments, meta=np.empty(0, np.int32))

    def map(self, method: Callable[[Table], Any], like: Any, columns: Any = None) -> da.Array:
        """Apply a method to each partition. ``like`` is its result for no rows."""
        axes, new_axes = ("i", None) if like.ndim == 1 else ("ik", {"k": like.shape[1]})
        arguments = (self.X, "ij", delayed(method, traverse=False), None, like, None)
        return self._blockwise(_apply, axes, *arguments, meta=like, new_axes=new_axes)

    def _blockwise(self, *args: Any, **options: Any) -> da.Array:
        chunks = {"i": self.X.chunks[0]}
        result: da.Array = da.blockwise(
            *args, concatenate=True, align_arrays=False, adjust_chunks=chunks, **options
        )
        return result


class Frame:
    """A Dask data frame with its weights."""

    def __init__(self, X: dd.DataFrame, weights: Any) -> None:
        alike = isinstance(weights, dd.Series) and weights.npartitions == X.npartitions
        _expect_alike(alike or _is_constant(weights), "a Dask series")
        self.X, self.weights = X, weights

    def example(self) -> Table:
        """A row with the columns and the number types of the real ones."""
        return self.X._meta_nonempty.head(1)

    def parts(self) -> list[tuple[Any, Any]]:
        """Each partition and its weights, lazily."""
        # Tuning joins the partitions of a file whose columns are not all read, by a factor that
        # depends on the query. The fit needs them as they are.
        with dask.config.set({"optimization.tune.active": False}):
            parts = self.X.to_delayed()
            weights = [self.weights] * len(parts) if _is_constant(self.weights) else self.weights.to_delayed()
        return list(zip(parts, weights, strict=True))

    def labels(self, labelling: Labelling, model: Model, off_boundary: int, shards: Transport) -> Table:
        """The groups of the fitted rows, aligned with them, so that ``assign`` needs no shuffle."""
        relabelling = delayed(Relabelling.of_fit(labelling, model, off_boundary, shards), traverse=False)
        sums = self.X.map_partitions(checksum, self.weights, meta=(None, np.uint64), align_dataframes=False)
        return self._map(_label_partition, self.weights, sums.sum(), relabelling, like=np.empty(0, np.int32))

    def map(self, method: Callable[[Table], Any], like: Any, columns: Any = None) -> Table:
        """Apply a method to each partition. ``like`` is its result for no rows."""
        arguments = (delayed(method, traverse=False), like, columns)
        return self._map(_apply_to_partition, *arguments, like=like, columns=columns)

    def _map(self, function: Callable[..., Any], *args: Any, like: Any, columns: Any = None) -> Any:
        meta = _indexed(like, self.X._meta, columns)
        return self.X.map_partitions(
            function, *args, meta=meta, align_dataframes=False, enforce_metadata=False
        )


def partitioned(X: Table, weights: Any = None) -> Array | Frame | None:
    """``X`` behind the common interface, or None if it is in memory."""
    if isinstance(X, da.Array):
        return Array(X, weights)
    if isinstance(X, dd.Series):
        raise DataError("X must have 2 dimensions, not 1: use to_frame()")
    return Frame(X, weights) if isinstance(X, dd.DataFrame) else None


def _is_constant(weights: Any) -> bool:
    return weights is None or isinstance(weights, Real)


def _expect_alike(alike: bool, kind: str) -> None:
    if not alike:
        raise DataError(f"sample_weight must be {kind} with one number a row, partitioned like X")


def _indexed(values: Any, part: Table, columns: Any = None) -> Table:
    if values.ndim == 1:
        return pd.Series(values, part.index, name="cluster")
    return pd.DataFrame(values, part.index, columns)


def _label_block(index: Any, part: Table, weights: Any, labelling: Labelling) -> Labels:
    return labelling.of_shard(index.item(), part, weights)


def _label_partition(
    part: Table, weights: Any, total: int, relabelling: Relabelling, partition_info: Any = None
) -> Table:
    return _indexed(relabelling.labels(part, weights, partition_info["number"], total), part)


def _apply(part: Table, method: Callable[[Table], Any], like: Any) -> Any:
    return np.asarray(method(part)) if len(part) else like


def _apply_to_partition(part: Table, method: Callable[[Table], Any], like: Any, columns: Any) -> Table:
    return _indexed(_apply(part, method, like), part, columns)
