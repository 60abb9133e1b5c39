from collections.abc import Callable
from os import PathLike
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from kleave._report import Fitted

MAX_ITER: int
TOL: float
VERSION: str

class KleaveError(ValueError): ...
class OptionError(KleaveError): ...
class DataError(KleaveError): ...
class ModelError(KleaveError): ...

def run(args: list[str]) -> int: ...
def report(
    model: Model,
    rows: NDArray[np.floating[Any]],
    fitted: Fitted | None,
    path: str | PathLike[str] | None,
    row_names: list[str] | None,
) -> str: ...
def regions(
    model: Model, rows: NDArray[np.floating[Any]], fitted: Fitted | None, path: str | PathLike[str] | None
) -> str: ...
def merge(replies: list[bytes]) -> bytes: ...

@final
class Plan:
    k: int | None
    def __new__(cls, verb: str, params: dict[str, Any]) -> Plan: ...
    def fit(
        self,
        rows: NDArray[np.floating[Any]],
        weights: NDArray[np.float64] | None,
        previous: NDArray[np.int64] | None,
        links: NDArray[np.int64] | None,
        show: Callable[[str, int, int], None] | None,
    ) -> tuple[Model, NDArray[np.int32], int]: ...
    def fit_remote(
        self, columns: int, exchange: Callable[[bytes], bytes], show: Callable[[str, int, int], None] | None
    ) -> tuple[Model, bytes, int]: ...

@final
class Worker:
    def __new__(
        cls, rows: NDArray[np.floating[Any]], weights: NDArray[np.float64] | None, metric: str, index: int
    ) -> Worker: ...
    def answer(self, request: bytes) -> bytes: ...
    def labels(self, labelling: bytes) -> NDArray[np.int32]: ...

@final
class Model:
    verb: str
    params: dict[str, Any]
    centers: NDArray[np.float64]
    sizes: NDArray[np.int64]
    weights: NDArray[np.float64]
    radii: NDArray[np.float64]
    names: list[str] | None
    columns: list[tuple[str, bool]] | None
    sse: float
    iterations: int
    converged: bool
    shortfall: str | None
    linkage: NDArray[np.float64] | None
    def __new__(cls, json: bytes) -> Model: ...
    @staticmethod
    def load(path: str | PathLike[str]) -> Model: ...
    def save(self, path: str | PathLike[str]) -> None: ...
    def with_columns(self, names: list[str]) -> Model: ...
    def find_columns(self, headers: list[str]) -> list[int]: ...
    def scale(self, rows: NDArray[np.float64]) -> NDArray[np.float64]: ...
    def predict(
        self, rows: NDArray[np.floating[Any]], rule: str, n_jobs: int | None
    ) -> NDArray[np.int32]: ...
    def place(
        self, rows: NDArray[np.floating[Any]], weights: NDArray[np.float64] | None, n_jobs: int | None
    ) -> tuple[Model, NDArray[np.int32]]: ...
    def transform(self, rows: NDArray[np.floating[Any]], n_jobs: int | None) -> NDArray[np.float64]: ...
    def error(
        self, rows: NDArray[np.floating[Any]], weights: NDArray[np.float64] | None, n_jobs: int | None
    ) -> float: ...
    def parents(self, k: int) -> NDArray[np.int32]: ...
