"""Divide rows into k compact groups, the same way every time.

>>> from kleave import BalancedKMeans
>>> BalancedKMeans(2).fit_predict([[0], [1], [2], [3], [4], [100]]).tolist()
[0, 0, 0, 1, 1, 1]

``kleave.dask`` has the same estimators for Dask arrays and data frames.
"""

from typing import TYPE_CHECKING

from kleave._engine import VERSION, DataError, KleaveError, ModelError, OptionError

__version__ = VERSION
__all__ = [
    "BalancedKMeans",
    "BisectingKMeans",
    "DataError",
    "KMeans",
    "KleaveError",
    "ModelError",
    "OptionError",
    "load",
]

if TYPE_CHECKING:
    from kleave._estimators import BalancedKMeans, BisectingKMeans, KMeans, load
else:
    # Importing scikit-learn takes about a second, which the `kleave` command should not pay.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'kleave' has no attribute {name!r}")
        from kleave import _estimators

        return globals().setdefault(name, getattr(_estimators, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
