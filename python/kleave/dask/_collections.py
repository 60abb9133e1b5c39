"""Dask arrays and data frames behind one interface."""

from __future__ import annotations

from collections.abc import Callable, Mapping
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
    """A Dask array, in chunks of whole rows, with other columns such as its weights."""

    def __init__(self, X: da.Array, columns: Mapping[str, Any]) -> None:
        if X.ndim != 2:
            raise DataError(f"X must have 2 dimensions, not {X.ndim}")
        self.X = X.rechunk({1: -1})
        self.columns = [self._aligned(name, column) for name, column in columns.items()]

    def _aligned(self, name: str, column: Any) -> Any:
        if _is_constant(column):
            return column
        column = da.asarray(column)
        if column.ndim == 1 and column.shape[0] == self.X.shape[0]:
            column = column.rechunk(self.X.chunks[:1])
        _expect_alike(column.ndim == 1 and column.npartitions == self.X.npartitions, name, "an array")
        return column

    def example(self) -> Table:
        """A row with the columns and the number type of the real ones."""
        return np.zeros((1, self.X.shape[1]), self.X.dtype)

    def parts(self) -> list[tuple[Any, ...]]:
        """Each partition and its part of each column, lazily."""
        return _zipped(list(self.X.to_delayed().ravel()), self.columns)

    def labels(self, labelling: Labelling, model: Model, off_boundary: int, shards: Transport) -> da.Array:
        """The groups of the fitted rows."""
        indices = da.arange(self.X.npartitions, chunks=1)
        arguments = (
            indices,
            "i",
            self.X,
            "ij",
            delayed(labelling, traverse=False),
            None,
            *self._indexed_columns(),
        )
        return self._blockwise(_label_block, "i", *arguments, meta=np.empty(0, np.int32))

    def map(self, method: Callable[..., Any], like: Any, columns: Any = None) -> da.Array:
        """Apply a method to each partition and its other columns. ``like`` is its result for no rows."""
        axes, new_axes = ("i", None) if like.ndim == 1 else ("ik", {"k": like.shape[1]})
        arguments = (
            self.X,
            "ij",
            delayed(method, traverse=False),
            None,
            like,
            None,
            *self._indexed_columns(),
        )
        return self._blockwise(_apply, axes, *arguments, meta=like, new_axes=new_axes)

    def _indexed_columns(self) -> list[Any]:
        return [item for column in self.columns for item in (column, None if _is_constant(column) else "i")]

    def _blockwise(self, *args: Any, **options: Any) -> da.Array:
        chunks = {"i": self.X.chunks[0]}
        result: da.Array = da.blockwise(
            *args, concatenate=True, align_arrays=False, adjust_chunks=chunks, **options
        )
        return result


class Frame:
    """A Dask data frame, with other columns such as its weights."""

    def __init__(self, X: dd.DataFrame, columns: Mapping[str, Any]) -> None:
        for name, column in columns.items():
            alike = isinstance(column, dd.Series) and column.npartitions == X.npartitions
            _expect_alike(alike or _is_constant(column), name, "a Dask series")
        self.X, self.columns = X, list(columns.values())

    def example(self) -> Table:
        """A row with the columns and the number types of the real ones."""
        return self.X._meta_nonempty.head(1)

    def parts(self) -> list[tuple[Any, ...]]:
        """Each partition and its part of each column, lazily."""
        # Tuning joins the partitions of a file whose columns are not all read, by a factor that
        # depends on the query. The fit needs them as they are.
        with dask.config.set({"optimization.tune.active": False}):
            return _zipped(self.X.to_delayed(), self.columns)

    def labels(self, labelling: Labelling, model: Model, off_boundary: int, shards: Transport) -> Table:
        """The groups of the fitted rows, aligned with them, so that ``assign`` needs no shuffle."""
        relabelling = delayed(Relabelling.of_fit(labelling, model, off_boundary, shards), traverse=False)
        sums = self.X.map_partitions(checksum, *self.columns, meta=(None, np.uint64), align_dataframes=False)
        return self._map(_label_partition, sums.sum(), relabelling, *self.columns, like=np.empty(0, np.int32))

    def map(self, method: Callable[..., Any], like: Any, columns: Any = None) -> Table:
        """Apply a method to each partition and its other columns. ``like`` is its result for no rows."""
        arguments = (delayed(method, traverse=False), like, columns, *self.columns)
        return self._map(_apply_to_partition, *arguments, like=like, columns=columns)

    def _map(self, function: Callable[..., Any], *args: Any, like: Any, columns: Any = None) -> Any:
        meta = _indexed(like, self.X._meta, columns)
        return self.X.map_partitions(
            function, *args, meta=meta, align_dataframes=False, enforce_metadata=False
        )


def partitioned(X: Table, **columns: Any) -> Array | Frame | None:
    """``X`` behind the common interface, or None if it is in memory."""
    if isinstance(X, da.Array):
        return Array(X, columns)
    if isinstance(X, dd.Series):
        raise DataError("X must have 2 dimensions, not 1: use to_frame()")
    return Frame(X, columns) if isinstance(X, dd.DataFrame) else None


def _is_constant(column: Any) -> bool:
    return column is None or isinstance(column, Real)


def _expect_alike(alike: bool, name: str, kind: str) -> None:
    if not alike:
        raise DataError(f"{name} must be {kind} with one value a row, partitioned like X")


def _zipped(parts: list[Any], columns: list[Any]) -> list[tuple[Any, ...]]:
    others = ([column] * len(parts) if _is_constant(column) else column.to_delayed() for column in columns)
    return list(zip(parts, *others, strict=True))


def _indexed(values: Any, part: Table, columns: Any = None) -> Table:
    if values.ndim == 1:
        return pd.Series(values, part.index, name="cluster")
    return pd.DataFrame(values, part.index, columns)


def _label_block(index: Any, part: Table, labelling: Labelling, *columns: Any) -> Labels:
    return labelling.of_shard(index.item(), part, *columns)


def _label_partition(
    part: Table, total: int, relabelling: Relabelling, *columns: Any, partition_info: Any = None
) -> Table:
    return _indexed(relabelling.labels(part, columns, partition_info["number"], total), part)


def _apply(part: Table, method: Callable[..., Any], like: Any, *others: Any) -> Any:
    return np.asarray(method(part, *others)) if len(part) else like


def _apply_to_partition(
    part: Table, method: Callable[..., Any], like: Any, columns: Any, *others: Any
) -> Table:
    return _indexed(_apply(part, method, like, *others), part, columns)
