"""The estimators for Dask arrays and data frames. The rows stay on the workers.

They run on the current ``distributed.Client``, or on Dask's local scheduler without one, and give the
centres that the estimators of ``kleave`` give for the same rows.
"""

try:
    import distributed as _distributed  # noqa: F401
except ImportError as error:
    raise ImportError("kleave.dask needs Dask: install Kleave with its extra, kleave[dask]") from error

from kleave.dask._estimators import BalancedKMeans, BisectingKMeans, KMeans

__all__ = ["BalancedKMeans", "BisectingKMeans", "KMeans"]
