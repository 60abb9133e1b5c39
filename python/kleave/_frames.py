"""Data frames into the engine's tables, and results back into the caller's kind of frame."""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kleave._engine import Table

Frame: TypeAlias = Any
"""A pandas, GeoPandas or Polars frame, or anything else with Arrow's PyCapsule interface."""

Series: TypeAlias = Any
"""A column in the library of the frame that it belongs to."""


def _is_from(library: str, frame: Frame, kind: str = "DataFrame") -> bool:
    return library in sys.modules and isinstance(frame, getattr(sys.modules[library], kind))


def as_table(name: str, frame: Frame) -> Table:
    """The frame's columns. ``name`` stands for it in messages."""
    if _is_from("pandas", frame):
        return _from_pandas(name, frame)
    if _is_from("polars", frame):
        # Arrow has no type for these.
        wide = [header for header, kind in frame.schema.items() if str(kind) in ("Int128", "UInt128")]
        frame = frame.cast(dict.fromkeys(wide, sys.modules["polars"].String)) if wide else frame
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TypeError(f"{name} must be a pandas, Polars or Arrow table, not {type(frame).__name__}")
    return Table.from_arrow(name, frame)


def as_costs(costs: Frame) -> Table:
    """Costs as a frame or an array. The index of a pandas matrix names its rows."""
    if isinstance(costs, np.ndarray) and costs.ndim == 2:
        matrix = np.require(costs, np.float32 if costs.dtype == np.float32 else np.float64, ["C", "A"])
        return Table.from_columns("costs", [("costs", matrix)], [])
    if _is_from("pandas", costs):
        is_named = any(name is not None for name in costs.index.names) or costs.index.dtype.kind not in "iu"
        if is_named or costs.index.equals(costs.columns):
            costs = costs.reset_index()
    return as_table("costs", costs)


def _from_pandas(name: str, frame: Frame) -> Table:
    # Column by column, since the frame's own export needs pyarrow and refuses mixed objects.
    columns = [(str(header), _column(series)) for header, series in frame.items()]
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    columns += [(str(level), _column(frame.index.get_level_values(level).to_series())) for level in levels]
    metadata: dict[str, object] = {"pandas": {"index_columns": [str(level) for level in levels]}}
    if _is_from("geopandas", frame, "GeoDataFrame") and frame.active_geometry_name in frame.columns:
        geometry, crs = str(frame.active_geometry_name), frame.crs and frame.crs.to_json_dict()
        metadata["geo"] = {"primary_column": geometry, "columns": {geometry: {"encoding": "WKB", "crs": crs}}}
    return Table.from_columns(name, columns, [(key, json.dumps(value)) for key, value in metadata.items()])


def _column(series: Series) -> object:
    """A column as one of the few kinds of array that the engine takes."""
    kind = series.dtype.kind if isinstance(series.dtype, np.dtype) else None
    if kind == "f":
        return series.to_numpy(np.float32 if series.dtype.itemsize <= 4 else np.float64)
    if kind == "b" or (kind in ("i", "u") and series.dtype != np.uint64):
        return series.to_numpy(bool if kind == "b" else np.int64)
    if series.dtype.name == "geometry":
        return list(import_module("shapely").to_wkb(np.asarray(series)))
    # Arrow would store a period as a bare count of months or days.
    if kind != "O" and not series.dtype.name.startswith("period"):
        # Only faster than the way below, which also serves the types that Arrow lacks.
        with suppress(ImportError, NotImplementedError, TypeError, ValueError):
            array = import_module("pyarrow").array(series)
            return array.combine_chunks() if hasattr(array, "combine_chunks") else array
    cells = series.to_numpy(object, na_value=None)
    vectors = _vectors(cells)
    return cells if vectors is None else vectors


def _vectors(cells: NDArray[np.object_]) -> NDArray[np.floating[Any]] | None:
    """Cells that are lists of numbers, all of one length, as a matrix with NaN for an empty cell."""
    first = next((cell for cell in cells if cell is not None), None)
    if not isinstance(first, list | tuple | np.ndarray):
        return None
    try:
        blank = np.full(len(first), np.nan, np.float16)
        matrix = np.stack([blank if cell is None else cell for cell in cells])
    except (TypeError, ValueError):
        return None
    if matrix.ndim != 2 or matrix.size == 0 or matrix.dtype.kind not in "iuf":
        return None
    return matrix.astype(np.float32 if matrix.dtype in (np.float16, np.float32) else np.float64, copy=False)


@dataclass(frozen=True)
class Library:
    """Makes series and frames like the caller's. For other Arrow tables, those are arrays and dicts."""

    name: str | None
    index: object

    @classmethod
    def of(cls, frame: Frame) -> Library:
        """The library of a frame, with its index if it has one."""
        name = next((name for name in ("pandas", "polars") if _is_from(name, frame)), None)
        return cls(name, frame.index if name == "pandas" else None)

    def coded(self, header: str, values: list[str], codes: NDArray[np.int32]) -> Series:
        """The ``values`` at ``codes``, of which −1 is none. They are integers if all are written so."""
        cells = typed(values)
        if self.name == "polars":
            polars = import_module("polars")
            return polars.Series(header, cells).gather(polars.Series(codes).replace(-1, None))
        has_gaps = bool((codes < 0).any())
        if self.name is None:
            return np.array([*cells, None] if has_gaps else cells)[codes]
        pandas = import_module("pandas")
        column = (pandas.array(cells) if has_gaps else pandas.Series(cells).array).take(
            codes, allow_fill=has_gaps
        )
        return pandas.Series(column, self.index, name=header)

    def frame(self, columns: dict[str, Any]) -> Frame:
        """A frame of these columns."""
        return import_module(self.name).DataFrame(columns) if self.name else columns


def typed(names: list[str]) -> list[int] | list[str]:
    """The names of groups as integers, if that is exactly what all of them are."""
    are_whole = all(
        name.removeprefix("-").isdecimal() and len(name) < 19 and str(int(name)) == name for name in names
    )
    return [int(name) for name in names] if are_whole else names
