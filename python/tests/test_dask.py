"""Fits on Dask give the single-machine result, however the rows are partitioned."""

import os
import pickle
import signal
import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

import kleave.dask
from kleave import BalancedKMeans, BisectingKMeans, DataError, OptionError
from kleave.dask import _transport

RNG = np.random.default_rng(0)
ROWS = RNG.normal(size=(60_000, 2)) * 9
# Few distinct points, so that limits must divide the copies of one among groups and partitions.
REPEATED = RNG.integers(4, size=(6000, 2)).astype(np.float64)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def on_dask(kind):
    return getattr(kleave.dask, kind.__name__)


def chunked(rows, partitions):
    return da.from_array(rows, (-(-len(rows) // partitions), *rows.shape[1:]))


def assert_same(model, single):
    assert model.cluster_centers_.dtype == single.cluster_centers_.dtype
    assert model.cluster_centers_.tobytes() == single.cluster_centers_.tobytes()
    assert (model.inertia_, model.n_off_boundary_) == (single.inertia_, single.n_off_boundary_)
    assert_array_equal(model.labels_.compute(), single.labels_)


@pytest.mark.parametrize("partitions", [1, 7, 64])
def test_a_cluster_gives_the_single_machine_bits(kind, partitions, client):
    X = chunked(ROWS, partitions)
    model = on_dask(kind)(7).fit(X)
    assert_same(model, kind(7).fit(ROWS))
    assert model.labels_.chunks == model.predict(X).chunks == X.chunks[:1]


def test_a_worker_may_die_in_mid_fit(kind, client, monkeypatch):
    exchange, killed = _transport.Transport.exchange, []

    def exchange_and_kill(transport, request):
        if transport.traffic.rounds == 3:
            holder = client.who_has(transport._crews[0])[transport._crews[0].key][0]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signal.SIGKILL)
        return exchange(transport, request)

    monkeypatch.setattr(_transport.Transport, "exchange", exchange_and_kill)
    assert_same(on_dask(kind)(7).fit(chunked(ROWS, 7)), kind(7).fit(ROWS))
    assert killed


def test_many_crews_merge_as_a_tree_and_leave_nothing_behind(client, monkeypatch):
    monkeypatch.setattr(_transport, "CREW", 1)
    monkeypatch.setattr(_transport, "FAN_IN", 2)
    model = kleave.dask.BalancedKMeans(7).fit(chunked(REPEATED, 5))
    deadline = time.monotonic() + 60
    while any(client.has_what().values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert_same(model, BalancedKMeans(7).fit(REPEATED))


@pytest.mark.parametrize("metric", ["euclidean", "geographic"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
def test_unknown_sizes_empty_partitions_and_weights(kind, metric, dtype):
    rows, weights = ROWS[:3000].astype(dtype), RNG.integers(5, size=3000)
    kept = chunked(np.arange(3000) // 600 % 2 == 1, 10)
    X, w = da.from_array(rows, (300, 1))[kept], chunked(weights, 10)[kept]
    single = kind(4, metric=metric).fit(X.compute(), sample_weight=w.compute())
    model = on_dask(kind)(4, metric=metric).fit(X, sample_weight=w)
    assert_same(model, single)
    assert_array_equal(model.predict(X, "nearest").compute(), single.predict(X.compute(), "nearest"))
    assert_array_equal(model.transform(X).compute(), single.transform(X.compute()))
    assert model.score(X, sample_weight=w) == pytest.approx(single.score(X.compute(), None, w.compute()))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("columns", [None, ["x", "y", "w"]])
def test_parquet_in_and_out(weighted, columns, client, tmp_path):
    # Each file has its own index from 0, and Dask joins the files when it reads only some columns.
    table = pd.DataFrame(REPEATED, columns=["x", "y"]).assign(w=RNG.integers(1, 3, 6000))
    table = table.assign(**{f"other{column}": RNG.random(6000) for column in range(6)})
    for file, (start, end) in enumerate(
        [(0, 0), (0, 900), (900, 2500), (2500, 2500), (2500, 4000), (4000, 6000)]
    ):
        table[start:end].to_parquet(tmp_path / f"{file}.parquet", index=False)
    frame = dd.read_parquet(tmp_path, columns=columns)
    model = kleave.dask.BalancedKMeans(7).fit(
        frame[["x", "y"]], sample_weight=frame["w"] if weighted else None
    )
    single = BalancedKMeans(7).fit(table[["x", "y"]], sample_weight=table["w"] if weighted else None)
    assert single.n_off_boundary_ > 0
    assert list(model.feature_names_in_) == ["x", "y"]
    assert_same(model, single)

    frame.assign(cluster=model.labels_, near=model.predict(frame[["x", "y"]])).to_parquet(tmp_path / "out")
    written = dd.read_parquet(tmp_path / "out").compute()
    assert_array_equal(written[["x", "y"]], REPEATED)
    assert_array_equal(written["cluster"], single.labels_)
    assert_array_equal(written["near"], single.predict(table[["x", "y"]]))


@pytest.mark.parametrize("rows", [ROWS[:6000], REPEATED], ids=["distinct", "repeated"])
@pytest.mark.parametrize("step", ["read", "set_index", "sort_values", "twice"])
def test_labels_survive_the_optimiser(step, rows, tmp_path):
    table = pd.DataFrame(rows, columns=["x", "y"])
    table = table.assign(**{f"other{column}": RNG.random(6000) for column in range(6)})
    for file in range(6):
        table[file * 1000 : (file + 1) * 1000].to_parquet(
            tmp_path / f"{file}.parquet", index=step == "sort_values"
        )
    frame = dd.read_parquet(tmp_path)
    if step != "read":
        frame = dd.concat([frame, frame]) if step == "twice" else getattr(frame, step)("other0")
    model = kleave.dask.BalancedKMeans(7).fit(frame[["x", "y"]])
    single = BalancedKMeans(7).fit(frame.compute()[["x", "y"]])
    labelled = frame.assign(cluster=model.labels_)
    assert_array_equal(model.labels_.compute(), single.labels_)
    assert_array_equal(labelled.compute()["cluster"], single.labels_)
    first, second, third = (labelled.partitions[at].compute() for at in range(3))
    assert_array_equal(third["cluster"], single.labels_[len(first) + len(second) :][: len(third)])


def test_frames_keep_their_index_and_trees_can_be_cut():
    table = pd.DataFrame(ROWS[:500], columns=["x", "y"], index=[f"row {row:03}" for row in range(500)])
    frame, single = dd.from_pandas(table, npartitions=3), BisectingKMeans(6).fit(table)
    model = pickle.loads(pickle.dumps(kleave.dask.BisectingKMeans(6).fit(frame)))
    assert model.labels_.divisions == frame.divisions
    assert list(model.labels_.compute().index) == list(table.index)
    assert_array_equal(model.transform(frame).compute(), single.transform(table))
    assert_array_equal(model.cut(3).compute(), single.cut(3))
    assert_array_equal(model.cut(3, table), single.cut(3))
    assert_array_equal(
        kleave.dask.BisectingKMeans(6).fit(chunked(ROWS[:500], 3)).cut(3).compute(), single.cut(3)
    )


@pytest.mark.parametrize("duplicates", [False, True])
def test_what_reaches_the_driver_does_not_grow_with_the_rows(kind, duplicates):
    def received(rows):
        X = da.random.default_rng(0).random((rows, 2), chunks=(rows // 2, 2))
        return on_dask(kind)(4, n_init=1).fit(da.floor(X * 5) if duplicates else X).traffic_.received

    assert received(4_000_000) < 3 * received(500_000)


@pytest.mark.parametrize(
    ("params", "extra", "name"),
    [
        ({"connected": True}, {}, "connected"),
        ({"method": "textbook"}, {}, "textbook"),
        ({}, {"previous": np.zeros(6000)}, "previous"),
        ({}, {"links": [(0, 1)]}, "links"),
    ],
)
def test_options_that_need_all_rows_are_refused_by_name(params, extra, name):
    with pytest.raises(OptionError, match=f"{name}.* needs all rows in one place"):
        kleave.dask.BalancedKMeans(2, **params).fit(chunked(REPEATED, 2), **extra)


def test_a_bad_value_is_located(client):
    rows = REPEATED.copy()
    rows[4005, 1] = np.nan
    with pytest.raises(DataError, match=r"^row 4005, column 1"):
        kleave.dask.KMeans(2).fit(chunked(rows, 3))
    with pytest.raises(DataError, match=r"^partition 2: row 5, column 1"):
        kleave.dask.KMeans(2, metric="geographic").fit(chunked(rows, 3))


def test_input_that_cannot_be_fitted():
    X = chunked(REPEATED, 3)
    with pytest.raises(DataError, match="2 dimensions"):
        kleave.dask.KMeans(2).fit(X[:, 0])
    with pytest.raises(DataError, match="no rows"):
        kleave.dask.KMeans(2).fit(X[X[:, 0] < 0])
    with pytest.raises(DataError, match="partitioned like X"):
        kleave.dask.KMeans(2).fit(X, sample_weight=np.ones(7))


def test_labels_of_rows_that_have_changed_are_refused(tmp_path):
    table = pd.DataFrame(ROWS[:50], columns=["x", "y"])
    table.to_csv(tmp_path / "rows.csv", index=False)
    model = kleave.dask.KMeans(2).fit(dd.from_map(pd.read_csv, [tmp_path / "rows.csv"]))
    table[:40].to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(DataError, match="not those of the fit"):
        model.labels_.compute()
