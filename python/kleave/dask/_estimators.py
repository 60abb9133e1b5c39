"""The estimators of `kleave`, extended to rows that Dask holds."""

from __future__ import annotations

import copy
import math
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
from dask.base import compute
from dask.delayed import delayed

from kleave import _estimators as local
from kleave._attributes import RowRules, named_loads
from kleave._base import Estimator, Rule
from kleave._engine import OptionError
from kleave._inputs import Labels, Table, as_rows
from kleave.dask._collections import partitioned
from kleave.dask._shards import Labelling, Recipe, lengths
from kleave.dask._transport import connect

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Distributed(Estimator):
    """Takes Dask collections, and leaves input that is in memory to the usual methods."""

    labels_: Any

    def fit(
        self,
        X: Table,
        y: object = None,
        sample_weight: Any = None,
        *,
        previous: Any = None,
        links: Any = None,
        **rules: Unpack[RowRules],
    ) -> Self:
        """Divide the rows into groups. ``labels_`` is lazy, and reads ``X`` again when it is computed.

        Parameters
        ----------
        X : Dask array or data frame of shape (n_samples, n_features)
        y : ignored
        sample_weight : array for an array, Dask series for a frame, optional
            A row counts as that many in centres, inertia and size limits.
        loads, pinned, within : optional
            As for rows in memory, with columns like ``sample_weight``.
        previous, links, together, apart
            Refused for Dask input, since they need all rows in one place.
        """
        loads, within = named_loads(rules.get("loads")), rules.get("within")
        columns = {"sample_weight": sample_weight, "pinned": rules.get("pinned"), "within": within}
        data = partitioned(X, **columns, **{f"load {name!r}": load for name, load in loads.items()})
        if data is None:
            vars(self).pop("traffic_", None)
            return super().fit(X, y, sample_weight, previous=previous, links=links, **rules)
        example = data.example()
        plan = self._plan(example)
        for name, given in {"previous": previous, "links": links, **rules}.items():
            if name not in ("previous", "links", *RowRules.__annotations__):
                raise TypeError(f"fit() got an unexpected keyword argument {name!r}")
            if given is not None and name not in ("loads", *columns):
                raise OptionError(f"{name} needs all rows in one place, so it cannot run on distributed data")

        values = self._within(within, _distinct(within))
        recipe = Recipe(self.metric, as_rows(example).dtype, tuple(loads), tuple(values[1]) if values else ())
        with connect(recipe, data.parts()) as transport:
            show = self._show if self.verbose else None
            model, rule, off_boundary = plan.fit_remote(example.shape[1], transport.exchange, show)
            bounds = [0, *accumulate(transport.each(lengths))]
            model = self._in_own_terms(model, None, values)
            labels = data.labels(
                Labelling(recipe, rule, bounds, model.numbers), model, off_boundary, transport
            )
        self._finish(example, model, recipe.dtype, off_boundary)
        self.labels_ = labels
        self.traffic_, self._last_fit = transport.traffic, None
        return self

    def predict(self, X: Table, rule: Rule = "boundary", *, within: Any = None) -> Any:
        """Give each row its group, lazily: an array for an array, a series for a frame."""
        if (data := partitioned(X, within=within)) is None:
            return super().predict(X, rule, within=within)
        like = super().predict(data.example(), rule)[:0]
        return data.map(partial(_predict, self._portable(), rule), like)

    def transform(self, X: Table) -> Any:
        """Return each row's distance to each centre, lazily."""
        if (data := partitioned(X)) is None:
            return super().transform(X)
        like = np.asarray(super().transform(data.example()))[:0]
        columns = self.get_feature_names_out()  # type: ignore[no-untyped-call]
        return data.map(self._portable().transform, like, list(columns))

    def score(self, X: Table, y: object = None, sample_weight: Any = None) -> float:
        """Compute minus the inertia of the rows in the groups that `predict` gives them."""
        if (data := partitioned(X, sample_weight=sample_weight)) is None:
            return super().score(X, y, sample_weight)
        model = delayed(self._portable(), traverse=False)
        return math.fsum(compute(*(delayed(_score)(model, *part) for part in data.parts())))

    def _portable(self) -> Self:
        """A copy for the workers: without the graph behind the labels, and on the task's one thread."""
        self._require_fit()
        model = copy.copy(self)
        model.labels_, model._last_fit, model.n_jobs = None, None, 1
        return model


def _distinct(column: Any) -> Any:
    """A Dask column's values, each at least once, in memory."""
    if isinstance(column, dd.Series):
        return column.unique().compute()
    return da.unique(column).compute() if isinstance(column, da.Array) else column


def _predict(model: Estimator, rule: Rule, part: Table, within: Any) -> Labels:
    return model.predict(part, rule, within=within)


def _score(model: Estimator, part: Table, weights: Any) -> float:
    return model.score(part, sample_weight=weights) if len(part) else 0.0


class KMeans(Distributed, local.KMeans):
    """`kleave.KMeans` for Dask arrays and data frames. ``traffic_`` counts the messages."""


class BisectingKMeans(Distributed, local.BisectingKMeans):
    """`kleave.BisectingKMeans` for Dask arrays and data frames. ``traffic_`` counts the messages."""

    @staticmethod
    def _regroup(labels: Any, parents: Labels) -> Any:
        if isinstance(labels, dd.Series):
            return labels.map(dict(enumerate(parents)), meta=labels._meta).astype(np.int32)
        return (
            labels.map_blocks(parents.take, dtype=np.int32)
            if isinstance(labels, da.Array)
            else parents[labels]
        )


class BalancedKMeans(Distributed, local.BalancedKMeans):
    """`kleave.BalancedKMeans` for Dask arrays and data frames. ``traffic_`` counts the messages."""
