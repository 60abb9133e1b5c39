"""The three estimators, and reading one back from a model file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kleave._attributes import RowRules
from kleave._base import Centers, Estimator, Init, Metric, Objective, Seed
from kleave._engine import TOL, Model
from kleave._inputs import Labels, Table
from kleave._numbering import numbered

if TYPE_CHECKING:
    from typing_extensions import Unpack

Size: TypeAlias = float | str | Sequence[float | None] | NDArray[Any] | None


class KMeans(Estimator):
    """The groups with the least inertia that a search can find, whatever their sizes.

    Parameters
    ----------
    n_clusters : int or None, default=8
        The number of groups. None takes it from an array given as ``init``.
    metric : {"euclidean", "geographic", "cosine", "links", "precomputed"}, default="euclidean"
        "geographic" takes (latitude, longitude) in degrees, and measures in km on the sphere.
        "cosine" compares rows by direction, and its centres have length 1. "links" is the shortest path
        along the ``links`` given to `fit`. With "precomputed", ``X`` holds the cost from each row to each
        other, or to each candidate centre, with infinity for a pair that is forbidden.
    objective : {"auto", "squared", "distance"}, default="auto"
        What is summed. "auto" is distance for links, costs and fixed centres on the sphere, else squared.
    centers : {"auto", "rows"}, default="auto"
        With "rows", each centre is one of its group's rows. Links, costs and summed distance imply it.
    init : {"auto", "k-means++", "random"} or array of shape (n_clusters, n_features), default="auto"
        Where centres start. From an array the fit iterates on all rows with no search, and the
        groups keep its order. Otherwise they are numbered in lexicographic order of their centres.
    n_init : "auto" or int, default="auto"
        How many starts the search gets. "auto" fits the effort to the data.
    max_iter : int or None, default=None
        The most iterations from any one start. None is 300, or no limit for the textbook method.
    tol : float, default=1e-4
        A descent stops once the centres' mean squared step is at most this share of the variance
        within groups. With 0 it runs until nothing moves.
    random_state : int, RandomState, Generator or None, default=None
        None is a fixed seed, so a repeated fit gives the same result.
    n_jobs : int or None, default=None
        The number of threads. None and -1 use every core, -2 all but one. It never changes the result.
    verbose : int, default=0
        Above 0, progress is printed.
    copy_x, algorithm
        Accepted so that calls written for scikit-learn work. They have no effect.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's group, from 0.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    cluster_sizes_, cluster_weights_, cluster_radii_ : ndarray of shape (n_clusters,)
        Each group's rows, its weight, and the distance to its farthest row.
    inertia_ : float
        The weighted sum of squared distances from the rows to their centres.
    n_iter_ : int
        The iterations on all rows.
    converged_ : bool
        Whether the centres settled within ``max_iter`` iterations.
    n_off_boundary_ : int
        The fitted rows for which `predict` differs from ``labels_``.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only after a fit to a frame with headers.

    Examples
    --------
    >>> KMeans(2).fit([[0.0], [1.0], [10.0], [11.0]]).cluster_centers_.tolist()
    [[0.5], [10.5]]
    """

    _verb = "kmeans"

    def __init__(
        self,
        n_clusters: int | None = 8,
        *,
        metric: Metric = "euclidean",
        objective: Objective = "auto",
        centers: Centers = "auto",
        init: Init = "auto",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int | None = None,
        tol: float = TOL,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        super().__init__(
            n_clusters,
            metric=metric,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
            copy_x=copy_x,
            algorithm=algorithm,
        )
        self.objective = objective
        self.centers = centers


class BisectingKMeans(Estimator):
    """A tree of groups, grown by splitting one cluster in two at a time.

    The parameters and attributes of `KMeans` apply too, but for ``objective`` and ``centers``. Distances
    are straight, and ``init`` cannot be an array.

    Parameters
    ----------
    n_clusters : int or None, default=8
        The number of groups. None splits until the limits are met.
    size_max : float, optional
        Clusters with more rows, or weight, than this are split.
    max_radius : float, optional
        Clusters with a row farther than this from their centre are split.
    refine : bool, default=False
        Search on from the leaves as `KMeans` does, within the limits. The result has no tree.
    connected : bool, default=False
        Keep every group in one piece along the ``links`` given to `fit`.
    bisecting_strategy : {"largest_gain", "biggest_inertia", "largest_cluster"}, default="largest_gain"
        Split the cluster whose split lowers inertia most, the one with most inertia, or the largest.
    method : {"auto", "textbook"}, default="auto"
        "textbook" follows the textbook rules in exact arithmetic.

    Examples
    --------
    >>> tree = BisectingKMeans(3).fit([[0], [1], [10], [11], [50], [51]])
    >>> tree.labels_.tolist(), tree.cut(2).tolist()
    ([0, 0, 1, 1, 2, 2], [0, 0, 0, 0, 1, 1])
    """

    _verb = "bisect"

    def __init__(
        self,
        n_clusters: int | None = 8,
        *,
        size_max: float | None = None,
        max_radius: float | None = None,
        refine: bool = False,
        connected: bool = False,
        bisecting_strategy: Literal["largest_gain", "biggest_inertia", "largest_cluster"] = "largest_gain",
        method: Literal["auto", "textbook"] = "auto",
        metric: Metric = "euclidean",
        init: Init = "auto",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int | None = None,
        tol: float = TOL,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        super().__init__(
            n_clusters,
            metric=metric,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
            copy_x=copy_x,
            algorithm=algorithm,
        )
        self.size_max = size_max
        self.max_radius = max_radius
        self.refine = refine
        self.connected = connected
        self.bisecting_strategy = bisecting_strategy
        self.method = method

    def cut(self, k: int, X: Table = None) -> Labels:
        """Return the labels as they were with ``k`` groups: of the fitted rows, or else of ``X``."""
        parents = self._fitted.parents(k)
        if X is None and not hasattr(self, "labels_"):
            raise ValueError("a model file keeps no labels: give the rows too, as in cut(k, X)")
        return self._regroup(self.labels_ if X is None else self.predict(X), parents)

    @property
    def linkage_(self) -> NDArray[np.float64]:
        """The tree as a SciPy linkage matrix over the groups. A height is the inertia after that merge."""
        linkage = self._fitted.linkage
        if linkage is None:
            raise AttributeError("linkage_ needs a tree, and this fit has none")
        return linkage

    @staticmethod
    def _regroup(labels: Labels, parents: Labels) -> Labels:
        return parents[labels]


class BalancedKMeans(Estimator):
    """Compact groups under hard size limits. With no limit, sizes are as equal as they can be.

    The parameters and attributes of `KMeans` apply too.

    Parameters
    ----------
    n_clusters : int, "fewest" or None, default=8
        The number of groups. None takes the fewest that upper limits allow, or else the most that lower
        ones do. Of groups that ``init`` or limits list, "fewest" uses as few as it can, and a number uses
        the best so many fixed centres. A label is then the group's place in the list.
    size_min, size_max : float or one for each group, optional
        The least and the most rows, or weight, in a group. A fit meets them or raises `DataError`.
        "10%" is a share of all rows.
    tolerance : float, optional
        How far a size may stray from the mean, as a fraction: 0.05 is 5%.
    load_min, load_max, load_tolerance : dict, optional
        The same limits on the totals of the ``loads`` given to `fit`, by name. "rows" counts rows.
    max_radius : float, optional
        No row lies farther than this from its centre.
    leave_out : bool, default=False
        Where not all rows fit, serve as many, or as much weight, as can be. The rest get the label -1.
    fixed_centers : bool, default=False
        Keep the centres given as ``init`` where they are, and only assign the rows.
    max_moves : int, float or dict, optional
        The most rows that may leave the ``previous`` group given to `fit`. A float is a share.
        ``{"revenue": 0.08}`` limits the share of a load instead.
    connected : bool, default=False
        Keep every group in one piece along the ``links`` given to `fit`.
    method : {"auto", "textbook"}, default="auto"
        "textbook" follows the textbook rules, on whole numbers.

    Examples
    --------
    >>> model = BalancedKMeans(2).fit([[0], [1], [2], [3], [4], [100]])
    >>> model.predict([[3]]).tolist(), model.predict([[3]], rule="nearest").tolist()
    ([1], [0])
    """

    _verb = "balance"

    def __init__(
        self,
        n_clusters: int | Literal["fewest"] | None = 8,
        *,
        size_min: Size = None,
        size_max: Size = None,
        tolerance: float | None = None,
        load_min: Mapping[str, Size] | None = None,
        load_max: Mapping[str, Size] | None = None,
        load_tolerance: Mapping[str, float] | None = None,
        max_radius: float | None = None,
        leave_out: bool = False,
        objective: Objective = "auto",
        centers: Centers = "auto",
        fixed_centers: bool = False,
        max_moves: int | float | Mapping[str, float] | None = None,
        connected: bool = False,
        method: Literal["auto", "textbook"] = "auto",
        metric: Metric = "euclidean",
        init: Init = "auto",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int | None = None,
        tol: float = TOL,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        super().__init__(
            n_clusters,
            metric=metric,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
            copy_x=copy_x,
            algorithm=algorithm,
        )
        self.size_min = size_min
        self.size_max = size_max
        self.tolerance = tolerance
        self.load_min = load_min
        self.load_max = load_max
        self.load_tolerance = load_tolerance
        self.max_radius = max_radius
        self.leave_out = leave_out
        self.objective = objective
        self.centers = centers
        self.fixed_centers = fixed_centers
        self.max_moves = max_moves
        self.connected = connected
        self.method = method

    def place(self, X: Table, sample_weight: ArrayLike | None = None, **rules: Unpack[RowRules]) -> Labels:
        """Place new rows together, at least cost, in the room that the limits leave.

        They count in `cluster_sizes_` and ``inertia_`` from then on. No centre moves, and ``labels_``
        still describes the fitted rows. Equal groups stay equal as they grow. If there is no room,
        `DataError` says how much is missing and the model stays as it was.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        sample_weight : array-like of shape (n_samples,), optional
            Needed if the fit had weights.
        loads, pinned, together, apart, within : optional
            As for `fit`. Loads are needed if the fit limited them.

        Examples
        --------
        >>> model = BalancedKMeans(2).fit([[0], [1], [10], [11]])
        >>> model.place([[2], [3]]).tolist(), model.cluster_sizes_.tolist()
        ([0, 1], [3, 3])
        """
        rows = self._rows(X)
        model, labels = self._fitted.place(
            rows, self._attributes(X, len(rows), sample_weight, rules), self.n_jobs
        )
        self._adopt(model, self._centers.dtype)
        return numbered(labels, self._numbers)


def load(path: str | PathLike[str]) -> KMeans | BisectingKMeans | BalancedKMeans:
    """Read a model file from `save` or from the command line's ``--save``, as a fitted estimator.

    It keeps the file's choice of columns, their scaling and what fills an empty cell, so give it the
    raw table. It has no ``labels_``.
    """
    model = Model.load(path)
    kind = next(kind for kind in (KMeans, BisectingKMeans, BalancedKMeans) if kind._verb == model.verb)
    estimator = kind(**model.params)
    estimator._adopt(model, np.dtype(np.float64))
    estimator.n_features_in_ = model.centers.shape[1]
    if model.columns and all(named for _, named in model.columns):
        estimator.feature_names_in_ = np.array([name for name, _ in model.columns], dtype=object)
    return estimator
