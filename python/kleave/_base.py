"""What the three estimators share: scikit-learn's protocol around the engine."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from kleave._attributes import Attributes, RowRules, distinct_values
from kleave._engine import TOL, DataError, Model, Plan, regions, report
from kleave._inputs import (
    Labels,
    Rows,
    Table,
    as_init,
    as_integers,
    as_rows,
    as_seed,
    expect_latitude_first,
    headers,
    is_plain,
    model_rows,
)
from kleave._numbering import in_positions, kept_numbers, numbered, of_fit
from kleave._report import Fitted, Report

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Metric: TypeAlias = Literal["euclidean", "geographic", "cosine", "links", "precomputed"]
Objective: TypeAlias = Literal["auto", "squared", "distance"]
Centers: TypeAlias = Literal["auto", "rows"]
Init: TypeAlias = "Literal['auto', 'k-means++', 'random'] | ArrayLike"
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
Rule: TypeAlias = Literal["boundary", "nearest"]

_LIMITS = ("size_max", "tolerance", "load_min", "load_max", "load_tolerance", "max_radius", "max_moves")


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """An estimator whose every decision is the engine's."""

    _verb: ClassVar[str]
    _last_fit: Fitted | None = None
    _numbers: Labels | None = None
    _stays_within: tuple[str, list[str]] | None = None
    labels_: Labels
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def __init__(
        self,
        n_clusters: int | Literal["fewest"] | None = 8,
        *,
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
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.copy_x = copy_x
        self.algorithm = algorithm

    def fit(
        self,
        X: Table,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        previous: ArrayLike | None = None,
        links: ArrayLike | None = None,
        **rules: Unpack[RowRules],
    ) -> Self:
        """Divide the rows into groups. If it fails or is interrupted, an earlier fit stays as it was.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows. They are never changed, and a float array in C order is not copied.
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
            A row counts as that many in centres, inertia and size limits.
        previous : array-like of shape (n_samples,), optional
            For `BalancedKMeans`: each row's earlier group, or -1 for a new row. Groups keep their
            numbers, even if those are 1 to k, and few rows move.
        links : array-like of shape (n_links, 2), optional
            Pairs of row numbers, for ``connected=True``. Without them, places are linked to their
            natural neighbours.
        link_lengths : array-like of shape (n_links,), optional
            For ``metric="links"``. By default a link is as long as the distance between its ends.
        loads : data frame or dict of array-like, optional
            Amounts that ``load_min``, ``load_max`` and ``load_tolerance`` limit. A missing one is 0.
        pinned : array-like of shape (n_samples,), optional
            The group that each row must be in, or -1.
        together, apart, within : array-like of shape (n_samples,), optional
            Rows with one value share a group; never share one; or share it with no other value.
            A missing value, or -1, leaves its row free.
        """
        rows, costs = self._positions_and_costs(as_rows(X))
        plan = self._plan(X, costs)
        within = self._within(rules.get("within"))
        if links is None and getattr(self, "connected", False) and rows.shape[1] <= 2 and costs is None:
            links = plan.natural_links(rows).reshape(-1, 2)
        given = replace(
            Attributes.of(len(rows), sample_weight, rules, within[1] if within else ()),
            previous=as_integers(previous, "previous", ()),
            links=as_integers(links, "links", (2,)),
            costs=costs,
        )
        kept = kept_numbers(given.previous, plan.k)
        model, labels, off_boundary = plan.fit(
            rows, in_positions(given, kept), self._show if self.verbose else None
        )
        # Groups chosen among the columns of costs count from 0, and `center_indices_` gives their columns.
        # But `previous` and `pinned` refer to groups by column, so with those the column is the label.
        is_by_place = costs is None or given.previous is not None or given.pinned is not None
        self._finish(
            X,
            self._in_own_terms(model, of_fit(kept, model) if is_by_place else None, within),
            rows.dtype,
            off_boundary,
        )
        if costs is not None:
            self.n_features_in_ = costs.shape[1]
        self.labels_ = numbered(labels, self._numbers)
        # Copies, since the caller may reuse the arrays before asking for a report.
        self._last_fit = Fitted(
            labels,
            off_boundary,
            replace(deepcopy(in_positions(replace(given, costs=None), self._numbers)), costs=costs),
        )
        return self

    def fit_predict(
        self, X: Table, y: object = None, sample_weight: ArrayLike | None = None, **kwargs: Any
    ) -> Labels:
        """Fit, and return `labels_`. The arguments are those of `fit`."""
        return self.fit(X, y, sample_weight, **kwargs).labels_

    def fit_transform(
        self, X: Table, y: object = None, sample_weight: ArrayLike | None = None, **kwargs: Any
    ) -> Rows:
        """Fit, and return each row's distance to each centre. The arguments are those of `fit`."""
        return self.fit(X, y, sample_weight, **kwargs).transform(X)

    def predict(self, X: Table, rule: Rule = "boundary", *, within: ArrayLike | None = None) -> Labels:
        """Give each row its group. A row's answer never depends on the other rows.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        rule : {"boundary", "nearest"}
            "boundary" uses the boundaries of the fit, so that a fitted row gets its own group back
            (`n_off_boundary_` counts the exceptions). "nearest" takes the nearest centre.
        within : array-like of shape (n_samples,), optional
            After a fit with ``within``, each row joins a group of its own value.
        """
        rows = self._rows(X)
        is_free = (
            within is None and self._stays_within is None and self.metric not in ("links", "precomputed")
        )
        attributes = None if is_free else self._attributes(X, len(rows), None, {"within": within})
        return numbered(self._model.predict(rows, rule, self.n_jobs, attributes), self._numbers)

    def transform(self, X: Table) -> Rows:
        """Return each row's distance to each centre; great-circle km for the geographic metric."""
        rows = self._rows(X)
        return self._fitted.transform(rows, self.n_jobs, self._attributes(X, len(rows), None, {})).astype(
            rows.dtype, copy=False
        )

    def score(self, X: Table, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Return minus the cost, by default the inertia, of the rows in the groups `predict` gives them."""
        rows = self._rows(X)
        return -self._fitted.error(rows, self._attributes(X, len(rows), sample_weight, {}), self.n_jobs)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file that `kleave.load` and ``kleave assign`` read, whole or not at all."""
        self._named_model().save(path)

    def report(
        self, X: Table, path: str | PathLike[str] | None = None, *, row_names: Iterable[object] | None = None
    ) -> Report:
        """Return the page of ``kleave --report``, which a notebook displays inline.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows of the fit, which are shown with its weights, earlier groups and links. Any
            others are shown as `predict` places them. The page numbers groups from 1.
        path : path, optional
            Where to write the page.
        row_names : iterable of length n_samples, optional
            What to call each row. By default the page gives its position and holds no names.
        """
        names = None if row_names is None else [str(name) for name in row_names]
        return Report(report(self._named_model(), self._rows(X), self._last_fit, path, names))

    def regions(self, X: Table, path: str | PathLike[str] | None = None) -> dict[str, Any]:
        """Return the GeoJSON of ``kleave --regions``: one area a group, for places or two features.

        ``X`` and ``path`` are as for `report`. A feature's ``cluster`` is its label + 1.
        """
        areas: dict[str, Any] = json.loads(regions(self._fitted, self._rows(X), self._last_fit, path))
        return areas

    @property
    def cluster_centers_(self) -> Rows:
        """The centres, in the units of the input. They describe the model and cannot be replaced."""
        self._require_fit()
        return self._centers

    @property
    def cluster_sizes_(self) -> NDArray[np.int64]:
        """The rows in each group."""
        return self._fitted.sizes

    @property
    def cluster_weights_(self) -> NDArray[np.float64]:
        """The weight in each group, which is what size limits apply to."""
        return self._fitted.weights

    @property
    def cluster_loads_(self) -> dict[str, NDArray[np.float64]]:
        """Each group's total of each load."""
        return dict(self._fitted.loads)

    @property
    def center_indices_(self) -> NDArray[np.int64]:
        """The row that is each group's centre, or its column among precomputed candidates."""
        rows = self._fitted.listed if self.metric == "precomputed" else None
        if (rows := rows or self._fitted.centre_rows) is None:
            raise AttributeError("center_indices_ needs centres that are rows")
        return np.array(rows, np.int64)

    @property
    def cluster_radii_(self) -> NDArray[np.float64]:
        """The distance from each centre to its farthest row."""
        return self._fitted.radii

    @property
    def cluster_labels_(self) -> Labels:
        """The label of each centre: 0 to k − 1, unless ``previous`` or a list of groups gave others."""
        return numbered(np.arange(len(self.cluster_centers_), dtype=np.int32), self._numbers)

    @property
    def cluster_names_(self) -> list[str] | None:
        """The groups' names, if the command line gave them any."""
        return self._fitted.names

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    @property
    def _fitted(self) -> Model:
        self._require_fit()
        return self._model

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        assert tags.transformer_tags is not None
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _require_fit(self) -> None:
        # scikit-learn's check_is_fitted costs more than a whole prediction.
        if not hasattr(self, "_model"):
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")

    def _positions_and_costs(self, rows: Rows) -> tuple[Rows, Rows | None]:
        """Rows that are costs have no position, which for the engine is one column of zeros."""
        return (np.zeros((len(rows), 1)), rows) if self.metric == "precomputed" else (rows, None)

    def _plan(self, X: Table, costs: Rows | None = None) -> Plan:
        params = {**vars(self), "init": as_init(self.init), "random_state": as_seed(self.random_state)}
        verb = self._verb
        if (
            costs is not None
            and verb != "bisect"
            and (len(costs) != costs.shape[1] or params.get("fixed_centers"))
        ):
            # Candidates are fixed centres to choose from, and only balance has those.
            unlimited = dict.fromkeys(_LIMITS) | {
                "size_min": 0,
                "leave_out": False,
                "connected": False,
                "method": "auto",
            }
            verb, params = (
                "balance",
                unlimited | params | {"init": np.zeros((costs.shape[1], 1)), "fixed_centers": True},
            )
        plan = Plan(verb, params)
        if self.metric == "geographic":
            expect_latitude_first(X)
        return plan

    def _show(self, stage: str, done: int, total: int) -> None:
        print(f"[{type(self).__name__}] {stage}: {done} of at most {total}", flush=True)

    def _finish(self, X: Table, model: Model, dtype: np.dtype[Any], off_boundary: int) -> None:
        """Take on the result of a fit to ``X``."""
        if model.shortfall:
            warnings.warn(model.shortfall, ConvergenceWarning, stacklevel=3)
        if type(X) is np.ndarray:
            vars(self).pop("feature_names_in_", None)
        else:
            validate_data(self, X, skip_check_array=True)
            if names := headers(X):
                self.feature_names_in_ = np.array(names, dtype=object)
        self._adopt(model, dtype)
        self.n_features_in_ = self._centers.shape[1]
        self.n_off_boundary_ = off_boundary
        if self.verbose:
            ending = "converged" if self.converged_ else "not converged"
            print(f"[{type(self).__name__}] {ending}: {len(self._centers)} groups, inertia {self.inertia_:g}")

    def _adopt(self, model: Model, dtype: np.dtype[Any]) -> None:
        self._model: Model = model
        self._columns, self._numbers, self._stays_within = model.columns, model.numbers, model.within
        self._centers: Rows = model.centers.astype(dtype, copy=False)
        self.inertia_ = model.sse
        self.n_iter_ = model.iterations
        self.converged_ = model.converged

    @staticmethod
    def _within(column: Any, values: Any = None) -> tuple[str, list[str]] | None:
        """The name and distinct values of ``within``. ``values`` stands in for a column not in memory."""
        if column is None:
            return None
        name = getattr(column, "name", None)
        return name if name and isinstance(name, str) else "within", distinct_values(
            column if values is None else values
        )

    @staticmethod
    def _in_own_terms(model: Model, numbers: Labels | None, within: tuple[str, list[str]] | None) -> Model:
        return (
            model
            if numbers is None and within is None
            else model.with_terms(None if numbers is None else numbers.tolist(), within)
        )

    def _attributes(self, X: Table, rows: int, weights: ArrayLike | None, rules: RowRules) -> Attributes:
        """Those of new rows. A frame supplies the column that groups stay within, if it has that."""
        name, values = self._stays_within or (None, [])
        if name and rules.get("within") is None and name in getattr(X, "columns", ()):
            rules = {**rules, "within": X[name]}
        attributes = in_positions(Attributes.of(rows, weights, rules, values), self._numbers)
        if self.metric == "precomputed":
            return replace(attributes, costs=as_rows(X))
        if self.metric == "links" and self._last_fit:
            fitted = self._last_fit.attributes
            return replace(attributes, links=fitted.links, link_lengths=fitted.link_lengths)
        return attributes

    def _named_model(self) -> Model:
        """The model, knowing the headers of the frame that it was fitted to."""
        if self._fitted.columns is None and hasattr(self, "feature_names_in_"):
            return self._model.with_columns(self.feature_names_in_.tolist())
        return self._model

    def _rows(self, X: Table) -> Rows:
        """New rows as the model needs them."""
        self._require_fit()
        if self.metric == "precomputed":
            return self._positions_and_costs(as_rows(X))[0]
        if self._columns is not None:
            return model_rows(X, self._model)
        rows = as_rows(X)
        if not is_plain(X) or rows.shape[1] != self.n_features_in_ or hasattr(self, "feature_names_in_"):
            self._expect_fitted_columns(X)
        return rows

    def _expect_fitted_columns(self, X: Table) -> None:
        given, fitted = headers(X), list(getattr(self, "feature_names_in_", ()))
        if given != fitted:
            validate_data(self, X, reset=False, skip_check_array=True)
            if given and fitted:
                raise DataError(
                    f"X must have the columns of the fit in the same order, {fitted}, not {given}"
                )
