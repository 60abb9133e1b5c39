"""Every kind of input gives the plain array's result, or an error that names the cause."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from kleave import BalancedKMeans, BisectingKMeans, DataError, KMeans, OptionError

WHOLE = np.random.default_rng(0).integers(100, size=(60, 3)).astype(np.float64)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), np.float64, offset=1).reshape(X.shape)


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "backwards": lambda X: X[::-1].copy()[::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "big-endian": lambda X: X.astype(">f8"),
    "int64": lambda X: X.astype(np.int64),
    "uint8": lambda X: X.astype(np.uint8),
    "float16": lambda X: X.astype(np.float16),
    "object": lambda X: X.astype(object),
    "masked": np.ma.masked_invalid,
    "list": np.ndarray.tolist,
    "pandas": lambda X: pd.DataFrame(X, columns=list("abc")),
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "polars": lambda X: pl.DataFrame(X, schema=list("abc")),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_forms_of_the_same_numbers(kind, form):
    plain, X = kind(4).fit(WHOLE), form(WHOLE)
    model = kind(4).fit(X)
    assert_array_equal(model.labels_, plain.labels_)
    assert_array_equal(model.cluster_centers_, plain.cluster_centers_)
    assert_array_equal(model.predict(X), plain.predict(WHOLE))
    assert_array_equal(np.asarray(X, np.float64), WHOLE)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_in_c_order_keep_their_width_and_are_not_copied(kind, dtype):
    X = np.random.default_rng(0).random((4000, 50)).astype(dtype)
    model = kind(2, n_init=1, max_iter=2)
    tracemalloc.start()
    model.fit(X).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4
    assert model.cluster_centers_.dtype == model.transform(X).dtype == dtype


@pytest.mark.parametrize("form", ["pandas", "polars"])
def test_feature_names_are_kept_checked_and_forgotten(kind, form):
    frame = FORMS[form](WHOLE)
    model = kind(2).fit(frame)
    assert list(model.feature_names_in_) == ["a", "b", "c"]
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["b", "a", "c"]])
    assert not hasattr(model.fit(WHOLE), "feature_names_in_")


def test_sparse_input_is_refused(kind):
    with pytest.raises(TypeError, match=r"[Ss]parse.*toarray"):
        kind(2).fit(scipy.sparse.csr_array(WHOLE))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e200])
def test_a_bad_value_is_located(kind, value):
    X = WHOLE.copy()
    X[41, 2] = value
    model = kind(2).fit(WHOLE)
    for method in (kind(2).fit, model.predict, model.transform, model.score):
        with pytest.raises(DataError, match="row 41, column 2"):
            method(X)


def test_a_masked_value_is_not_used():
    with pytest.raises(DataError, match="row 1, column 0"):
        KMeans(1).fit(np.ma.masked_equal([[1], [-999], [2]], -999))


def test_longitude_first_is_refused():
    frame = pd.DataFrame({"Longitude": [2.0, 3.0], "Latitude": [48.0, 50.0]})
    with pytest.raises(DataError, match=r"takes \(latitude, longitude\)"):
        KMeans(1, metric="geographic").fit(frame)


def test_a_failed_fit_leaves_the_last_one(kind):
    frame = FORMS["pandas"](WHOLE)
    model = kind(3).fit(frame)
    with pytest.raises(DataError):
        model.fit(np.full((9, 2), np.nan))
    assert_array_equal(model.predict(frame), model.labels_)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        *((KMeans, "n_clusters", value) for value in (0, -1, 2.5, "3", 10**7, 10**30)),
        *((KMeans, "n_init", value) for value in (0, -1, "many", None)),
        *((KMeans, "init", value) for value in ("pca", None, len, [1, 2])),
        *((KMeans, "tol", value) for value in (-1, np.nan, "small")),
        (KMeans, "max_iter", 0),
        (KMeans, "metric", "manhattan"),
        (KMeans, "n_jobs", 0),
        (KMeans, "random_state", -1),
        (BisectingKMeans, "bisecting_strategy", "first"),
        (BisectingKMeans, "size_max", [3, 4]),
        (BisectingKMeans, "max_radius", -1),
        (BisectingKMeans, "refine", "no"),
        (BalancedKMeans, "method", "exact"),
        *((BalancedKMeans, "size_min", value) for value in (-1, np.inf, "5", [[1, 2]], {0: 9, 1: 3}, {3, 9})),
        (BalancedKMeans, "tolerance", "5%"),
        *((BalancedKMeans, "max_moves", value) for value in (-1, 1.5, "5%")),
    ],
)
def test_a_bad_parameter_is_named(kind, name, value):
    with pytest.raises(OptionError, match=f"^{name} must be"):
        kind(**{name: value}).fit(WHOLE)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"sample_weight": np.ones(59)}, "59 values where 60"),
        ({"sample_weight": np.ones((60, 1))}, "one number a row"),
        ({"sample_weight": -np.ones(60)}, "row 0 has weight -1"),
        ({"sample_weight": np.ma.masked_equal(np.arange(60), 7)}, "row 7 has weight NaN"),
        ({"sample_weight": pd.Series([1, None] * 30, dtype="Int64")}, "row 1 has weight NaN"),
        ({"sample_weight": dict.fromkeys(range(60), 1)}, "one number a row"),
        ({"previous": np.ma.masked_equal([0, 1] * 30, 1)}, "none missing"),
        ({"links": pd.DataFrame([[0, 1], [2, None]], dtype="Int64")}, "none missing"),
        ({"previous": [0] * 59}, "59 values where 60"),
        ({"previous": [-2] * 60}, "from 0, or -1, not -2"),
        ({"previous": [0.5] * 60}, "whole numbers"),
        ({"previous": [np.nan] * 60}, "none missing"),
        ({"previous": ["north"] * 60}, "whole numbers"),
        ({"links": [[0, 60]]}, "names row 60"),
        ({"links": [[0, -1]]}, "row numbers from 0, not -1"),
        ({"links": [[0, 1, 2]]}, r"shape \(n, 2\)"),
    ],
)
def test_bad_arguments_of_fit(extra, message):
    with pytest.raises(DataError, match=message):
        BalancedKMeans(2).fit(WHOLE, **extra)


def test_nullable_frames_are_plain_numbers():
    links, previous = np.c_[np.arange(59), np.arange(1, 60)], np.arange(60) // 30
    plain = BalancedKMeans(2, connected=True).fit(WHOLE, links=links)
    nullable = BalancedKMeans(2, connected=True).fit(WHOLE, links=pd.DataFrame(links, dtype="Int64"))
    assert_array_equal(nullable.labels_, plain.labels_)
    assert_array_equal(BalancedKMeans(2).fit_predict(WHOLE, previous=pd.array(previous, "Int64")), previous)


def test_transposed_centres_are_refused():
    with pytest.raises(DataError, match="each row of init has 2 values where 3"):
        KMeans(2, init=WHOLE[:2].T).fit(WHOLE)
