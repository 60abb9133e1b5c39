"""The estimators are drop-in replacements."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from kleave import BalancedKMeans, BisectingKMeans, KMeans


def expected_failures(estimator):
    """scikit-learn declares this one for its own KMeans too."""
    why = "limits may divide repeated rows, but never one heavy row"
    return {"check_sample_weight_equivalence_on_dense_data": why} if type(estimator) is BalancedKMeans else {}


@estimator_checks.parametrize_with_checks(
    [KMeans(), BisectingKMeans(), BalancedKMeans()], expected_failed_checks=expected_failures
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
    ],
)
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_checks_of_frames(kind, check):
    getattr(estimator_checks, check)(kind.__name__, kind(3))


@pytest.mark.parametrize(
    ("rows", "columns", "k"), [(200, 1, 3), (2000, 2, 10), (30_000, 3, 12), (3000, 40, 7)]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_same_start_gives_scikit_learns_labels(rows, columns, k, weighted):
    rng = np.random.default_rng(rows)
    X, weights = rng.random((rows, columns)), rng.random(rows) if weighted else None
    options = {"init": X[:k], "tol": 0, "n_init": 1, "max_iter": 1000}
    ours = KMeans(k, **options).fit(X, sample_weight=weights)
    theirs = sklearn.cluster.KMeans(k, **options).fit(X, sample_weight=weights)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-7)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert ours.score(X[::2]) == pytest.approx(theirs.score(X[::2]))


@pytest.mark.parametrize("max_iter", [1, 2, 5])
def test_an_iteration_is_scikit_learns(X, max_iter):
    options = {"init": X[:9], "tol": 0, "n_init": 1, "max_iter": max_iter}
    ours, theirs = KMeans(9, **options).fit(X), sklearn.cluster.KMeans(9, **options).fit(X)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.n_iter_ == theirs.n_iter_


@pytest.mark.parametrize("kind", [KMeans, BisectingKMeans])
def test_scikit_learns_default_parameters_are_accepted(kind, X):
    params = getattr(sklearn.cluster, kind.__name__)().get_params()
    assert set(kind(**params).fit(X).labels_) == set(range(8))


def test_a_call_written_for_k_means_constrained(X):
    state = np.random.RandomState(0)
    options = {"init": "k-means++", "n_init": 10, "verbose": False, "copy_x": True, "n_jobs": 1}
    model = BalancedKMeans(n_clusters=4, size_min=70, size_max=80, random_state=state, **options)
    sizes = np.bincount(model.fit_predict(X))
    assert 70 <= sizes.min() <= sizes.max() <= 80


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_predicts_alike(kind, X, duplicate):
    model = kind(5).fit(X)
    assert_array_equal(duplicate(model).predict(X), model.labels_)
    assert_array_equal(duplicate(model).transform(X), model.transform(X))


def test_a_clone_is_unfitted(kind, X):
    fresh = clone(kind(5, n_init=2).fit(X))
    assert (fresh.n_clusters, fresh.n_init) == (5, 2)
    assert not hasattr(fresh, "cluster_centers_")
    with pytest.raises(NotFittedError):
        fresh.predict(X)


def test_in_a_pipeline_and_a_search(kind, X):
    pipeline = make_pipeline(StandardScaler(), kind()).set_output(transform="pandas")
    name = kind.__name__.lower()
    frame = pd.DataFrame(X, columns=list("abc"))
    search = GridSearchCV(pipeline, {f"{name}__n_clusters": [2, 5]}, cv=2, error_score="raise").fit(frame)
    assert search.best_params_ == {f"{name}__n_clusters": 5}
    assert list(search.transform(frame).columns) == [f"{name}{group}" for group in range(5)]
