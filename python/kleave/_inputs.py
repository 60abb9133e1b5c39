"""What callers pass, as the arrays that the engine borrows. The engine checks the values."""

from __future__ import annotations

from numbers import Real
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from kleave._engine import DataError, Model, OptionError
from kleave._frames import as_table

Rows: TypeAlias = NDArray[np.floating[Any]]
Labels: TypeAlias = NDArray[np.int32]
Table: TypeAlias = Any
"""An array, a list of rows, or a pandas or Polars frame."""

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_BORROWABLE: Final = ("C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY")


def is_plain(X: Table) -> bool:
    """Whether the engine can borrow ``X`` as it is, so that scikit-learn's slower checks have no work."""
    return (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.dtype in _FLOATS
        and X.size > 0
        and X.flags.c_contiguous
        and X.flags.aligned
    )


def as_rows(X: Table, min_rows: int = 1) -> Rows:
    """``X`` as a matrix of floats in C order, copied only if it is not one already."""
    if not is_plain(X):
        X = check_array(
            _unmasked(X), dtype=_FLOATS, ensure_all_finite=False, ensure_min_samples=min_rows, input_name="X"
        )
        X = np.require(X, requirements=_BORROWABLE)
    rows: Rows = X
    return rows


def _unmasked(values: Any) -> Any:
    """NaN for each masked value. NumPy and scikit-learn would use the value beneath the mask."""
    return np.where(values.mask, np.nan, values.data) if isinstance(values, np.ma.MaskedArray) else values


def as_cells(values: ArrayLike) -> NDArray[Any]:
    """An array with NaN for what is masked or missing. It has a numeric type if all else is a number."""
    # NumPy would turn the NaN in a list of words into a word.
    is_words = isinstance(values, list | tuple) and any(isinstance(cell, str) for cell in values)
    array = np.asarray(_unmasked(values), object if is_words else None)
    if array.dtype != object:
        return array
    # The nullable types of pandas come as objects, among which NA has no float.
    cells = [np.nan if cell is None or type(cell).__name__ == "NAType" else cell for cell in array.flat]
    if all(isinstance(cell, Real) for cell in cells):
        return np.array(cells).reshape(array.shape)
    return np.fromiter(cells, object, len(cells)).reshape(array.shape)


def as_weights(
    weights: ArrayLike | None, rows: int, name: str = "sample_weight"
) -> NDArray[np.float64] | None:
    """One weight a row. A single number is every row's weight."""
    if weights is None:
        return None
    try:
        array = np.require(as_cells(weights), np.float64, _BORROWABLE)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be one number a row: {error}") from None
    if array.ndim == 0:
        return np.full(rows, array)
    if array.ndim != 1:
        raise DataError(f"{name} must be one number a row, not an array of shape {array.shape}")
    return array


def as_integers(values: ArrayLike | None, name: str, row_shape: tuple[int, ...]) -> NDArray[np.int64] | None:
    """Whole numbers, each row of which has ``row_shape``. A fraction is refused, never rounded."""
    if values is None:
        return None
    array = as_cells(values)
    if array.size == 0:
        return np.empty((0, *row_shape), np.int64)
    if array.ndim == 0 or array.shape[1:] != row_shape:
        raise DataError(f"{name} must have shape {('n', *row_shape)}, not {array.shape}".replace("'", ""))
    with np.errstate(invalid="ignore"):
        whole = np.require(array, np.int64, _BORROWABLE) if array.dtype.kind in "iuf" else None
    if whole is None or not np.array_equal(whole, array):
        raise DataError(f"{name} must hold whole numbers, with none missing")
    return whole


def as_init(init: object) -> object:
    """Given centres as a matrix. A word is left for the engine to judge."""
    if isinstance(init, str):
        return init
    try:
        return as_rows(init).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise OptionError(f"init must be a word or an array with one centre a row, not {init!r}") from error


def as_seed(random_state: object) -> object:
    """A generator gives up one draw, as it would to scikit-learn."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    return random_state


def headers(X: Table) -> list[str] | None:
    """A frame's column names, if they are text. scikit-learn 1.6 and 1.7 overlook those of Polars."""
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def expect_latitude_first(X: Table) -> None:
    """Refuse a frame of (longitude, latitude): the values alone often cannot show that mistake."""
    names = [str(name).strip().lower() for name in getattr(X, "columns", ())]
    if len(names) == 2 and names[0].startswith(("lon", "lng")) and names[1].startswith("lat"):
        raise DataError(f"metric='geographic' takes (latitude, longitude), but the columns are {names}")


def model_rows(X: Table, model: Model) -> Rows:
    """The columns of ``X`` that a saved model uses: found, filled and scaled as by ``kleave assign``."""
    if not hasattr(X, "shape"):
        X = np.asarray(X, dtype=object)
    if len(X.shape) == 2:
        names = getattr(X, "columns", [None] * X.shape[1])
        places = model.find_columns([name if isinstance(name, str) else "" for name in names])
        if places is None:
            return model.read(as_table("X", X))
        X = X.iloc[:, places] if hasattr(X, "iloc") else X[:, places]
    return model.scale(as_rows(X).astype(np.float64, copy=False))
