"""Python and the command line agree, and read each other's models."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kleave import BalancedKMeans, BisectingKMeans, DataError, KMeans, ModelError, load

VERBS = {KMeans: "kmeans", BisectingKMeans: "bisect", BalancedKMeans: "balance"}


def clusters(text):
    return pd.read_csv(io.StringIO(text))["cluster"].to_numpy() - 1


@pytest.fixture
def customers(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "customer_id": range(200),
            "name": "someone",
            "Income": rng.lognormal(10, 1, 200).round(),
            "age": rng.integers(18, 90, 200),
        }
    )
    table.loc[::25, "Income"] = np.nan
    table.to_csv(tmp_path / "customers.csv", index=False)
    return table


@pytest.mark.parametrize("geographic", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_same_numbers_give_the_same_groups(kind, X, geographic, weighted, command, tmp_path):
    table = pd.DataFrame(X[:, :2], columns=["lat", "lon"] if geographic else ["x", "y"])
    weights = np.random.default_rng(0).integers(1, 9, len(X)) if weighted else None
    (table.assign(w=weights) if weighted else table).to_csv(tmp_path / "in.csv", index=False)
    line = [VERBS[kind], "in.csv", "-k", 6, "-o", "out.csv", "--json", *["--weight", "w"] * weighted]
    summary = json.loads(command(*line))
    model = kind(6, metric="geographic" if geographic else "euclidean").fit(table, sample_weight=weights)
    assert_array_equal(clusters((tmp_path / "out.csv").read_text()), model.labels_)
    assert [group["center"] for group in summary["groups"]] == model.cluster_centers_.tolist()
    assert summary["sse"] == model.inertia_


@pytest.mark.parametrize("named", [False, True])
def test_the_command_line_reads_a_model_from_python(kind, X, named, command, tmp_path):
    table = pd.DataFrame(X, columns=list("abc"))
    model = kind(5).fit(table if named else X)
    model.save(tmp_path / "model.json")
    (table[["c", "a", "b"]] if named else table).to_csv(tmp_path / "in.csv", index=False)
    assert_array_equal(clusters(command("assign", "model.json", "in.csv")), model.labels_)


@pytest.mark.parametrize("scale", ["standard", "log"])
def test_a_model_from_the_command_line_keeps_its_columns_and_scaling(
    kind, scale, customers, command, tmp_path
):
    line = [VERBS[kind], "customers.csv", "-k", 4, "--scale", scale]
    labels, summary = clusters(command(*line, "--save", "model.json")), json.loads(command(*line, "--json"))
    model = pickle.loads(pickle.dumps(load(tmp_path / "model.json")))
    assert type(model) is kind
    assert list(model.feature_names_in_) == ["Income", "age"]
    assert_allclose(model.cluster_centers_, [group["center"] for group in summary["groups"]])
    assert model.score(customers) == pytest.approx(-summary["sse"])
    for table in (
        customers,
        customers.iloc[:, ::-1].rename(columns=str.upper),
        pl.read_csv(tmp_path / "customers.csv"),
        customers[["Income", "age"]].to_numpy(),
        customers[["Income", "age"]].to_numpy().tolist(),
    ):
        assert_array_equal(model.predict(table), labels)
    with pytest.raises(DataError, match="it lacks age"):
        model.predict(customers.drop(columns="age"))
    with pytest.raises(DataError, match="3 columns where 2"):
        model.predict(np.ones((4, 3)))


def test_a_model_of_a_table_without_a_header_finds_columns_by_position(X, command, tmp_path):
    np.savetxt(tmp_path / "in.csv", X, delimiter=",")
    written = command("kmeans", "in.csv", "-k", 4, "--columns", "1,3", "--save", "model.json")
    labels = np.loadtxt(io.StringIO(written), delimiter=",")[:, -1] - 1
    model = load(tmp_path / "model.json")
    for table in (X, pd.DataFrame(X), X[:, [0, 2]]):
        assert_array_equal(model.predict(table), labels)


@pytest.mark.parametrize(
    "model",
    [
        KMeans(3, init="random", n_init=2, max_iter=50, tol=0.01, random_state=7),
        KMeans(2, init=np.eye(3)[:2]),
        BisectingKMeans(None, size_max=90, max_radius=5, bisecting_strategy="largest_cluster"),
        BisectingKMeans(3, refine=True),
        BalancedKMeans(2, size_min=100, size_max=[120, None]),
        BalancedKMeans(3, tolerance=0.1),
    ],
    ids=repr,
)
def test_parameters_and_results_survive_the_file(model, X, tmp_path):
    model.fit(X).save(tmp_path / "model.json")
    loaded = load(str(tmp_path / "model.json"))
    np.testing.assert_equal(loaded.get_params(), model.get_params())
    assert_array_equal(loaded.cluster_centers_, model.cluster_centers_)
    assert_array_equal(loaded.predict(X), model.labels_)
    assert (loaded.inertia_, loaded.n_iter_) == (model.inertia_, model.n_iter_)


def test_a_loaded_tree_can_be_cut(X, tmp_path):
    model = BisectingKMeans(6).fit(X)
    model.save(tmp_path / "model.json")
    assert_array_equal(load(tmp_path / "model.json").cut(3, X), model.cut(3))
    with pytest.raises(ValueError, match="keeps no labels"):
        load(tmp_path / "model.json").cut(3)


def test_files_that_cannot_be_used(X, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        load(tmp_path / "absent.json")
    with pytest.raises(OSError, match="absent"):
        KMeans(2).fit(X).save(tmp_path / "absent" / "model.json")
    (tmp_path / "model.json").write_text('{"format": "kleave-model", "vers')
    with pytest.raises(ModelError, match="not a usable Kleave model"):
        load(tmp_path / "model.json")
