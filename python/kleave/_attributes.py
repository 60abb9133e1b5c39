"""What is known of the rows beside their values, as the arrays that the engine borrows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kleave._engine import DataError
from kleave._inputs import Rows, Table, as_cells, as_integers, as_weights

Codes: TypeAlias = NDArray[np.int64]


class RowRules(TypedDict, total=False):
    """The arguments that rules read. `Estimator.fit` describes them."""

    loads: Table | Mapping[str, ArrayLike] | None
    pinned: ArrayLike | None
    together: ArrayLike | None
    apart: ArrayLike | None
    within: ArrayLike | None
    link_lengths: ArrayLike | None


@dataclass(frozen=True)
class Attributes:
    """One value a row in each, but for the links and their lengths. Among codes, −1 is none."""

    weights: NDArray[np.float64] | None = None
    loads: Sequence[tuple[str, NDArray[np.float64] | None]] = ()
    previous: Codes | None = None
    pinned: Codes | None = None
    together: Codes | None = None
    apart: Codes | None = None
    within: Codes | None = None
    links: Codes | None = None
    link_lengths: NDArray[np.float64] | None = None
    costs: Rows | None = None

    @classmethod
    def of(
        cls, rows: int, weights: ArrayLike | None, rules: RowRules, within_values: Sequence[str] = ()
    ) -> Attributes:
        """The caller's arguments for that many rows. ``within`` is coded by ``within_values``."""
        if unknown := rules.keys() - RowRules.__annotations__.keys():
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        loads = named_loads(rules.get("loads"))
        return cls(
            as_weights(weights, rows),
            [
                (name, _blank_as_zero(as_weights(values, rows, f"load {name!r}")))
                for name, values in loads.items()
            ],
            pinned=as_integers(rules.get("pinned"), "pinned", ()),
            together=_coded(rules.get("together"), "together")[1],
            apart=_coded(rules.get("apart"), "apart")[1],
            within=_among(rules.get("within"), within_values),
            link_lengths=as_weights(rules.get("link_lengths"), 0, "link_lengths"),
        )


def named_loads(loads: Any) -> dict[str, Any]:
    """The columns of a frame or a mapping, or a series under its name."""
    if loads is None:
        return {}
    if isinstance(loads, Mapping) or hasattr(loads, "columns"):
        return {str(name): loads[name] for name in getattr(loads, "columns", loads)}
    if not isinstance(getattr(loads, "name", None), str):
        raise DataError("loads must be a frame, a named series, or a dict of one number a row for each name")
    return {loads.name: loads}


def distinct_values(column: ArrayLike | None) -> list[str]:
    """The values of ``within``, as a model keeps them."""
    return _coded(column, "within")[0]


def _blank_as_zero(load: NDArray[np.float64] | None) -> NDArray[np.float64] | None:
    return None if load is None else np.where(np.isnan(load), 0.0, load)


def _text(cell: object) -> str:
    """A value as a file would hold it. It is empty for a missing value, and for −1."""
    if isinstance(cell, float | np.floating):
        cell = "" if np.isnan(cell) else int(cell) if float(cell).is_integer() else cell
    return "" if cell is None or (isinstance(cell, int | np.integer) and cell == -1) else str(cell).strip()


def _coded(column: ArrayLike | None, name: str) -> tuple[list[str], Codes | None]:
    """A column's distinct values in order, and each row's place among them."""
    if column is None:
        return [], None
    cells = as_cells(column)
    if cells.ndim != 1:
        raise DataError(f"{name} must be one value a row, not an array of shape {cells.shape}")
    distinct, codes = np.unique([*map(_text, cells)] if cells.dtype == object else cells, return_inverse=True)
    texts = [*map(_text, distinct)]
    values = sorted(set(texts) - {""})
    places = {value: place for place, value in enumerate(values)}
    return values, np.array([places.get(text, -1) for text in texts], np.int64)[codes]


def _among(column: ArrayLike | None, known: Sequence[str]) -> Codes | None:
    values, codes = _coded(column, "within")
    places = {value: place for place, value in enumerate(known)}
    if unknown := [value for value in values if value not in places]:
        raise DataError(f"within has {unknown[0]!r}, a value that no group of the fit stays within")
    return None if codes is None else np.array([*map(places.get, values), -1], np.int64)[codes]
