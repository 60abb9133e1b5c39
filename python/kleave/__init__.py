"""Divide rows into k compact groups, the same way every time.

>>> from kleave import BalancedKMeans
>>> BalancedKMeans(2).fit_predict([[0], [1], [2], [3], [4], [100]]).tolist()
[0, 0, 0, 1, 1, 1]

`balance`, `bisect`, `kmeans` and `evaluate` take a whole data frame and the command line's flags.
``kleave.dask`` has the same estimators for Dask arrays and data frames.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from kleave._engine import VERSION, DataError, KleaveError, ModelError, OptionError

__version__ = VERSION
__all__ = [
    "BalancedKMeans",
    "BisectingKMeans",
    "Comparison",
    "DataError",
    "KMeans",
    "KleaveError",
    "ModelError",
    "OptionError",
    "Plan",
    "balance",
    "bisect",
    "evaluate",
    "kmeans",
    "load",
]

if TYPE_CHECKING:
    from kleave._estimators import BalancedKMeans, BisectingKMeans, KMeans, load
    from kleave._plans import Comparison, Plan
    from kleave._verbs import balance, bisect, evaluate, kmeans
else:
    # Importing scikit-learn takes about a second, which the `kleave` command should not pay.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'kleave' has no attribute {name!r}")
        from kleave import _verbs

        module = _verbs if hasattr(_verbs, name) else import_module("kleave._estimators")
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
