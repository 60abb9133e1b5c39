"""`kleave.balance` and the other verbs give the command line's results on data frames."""

import json
import re
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import kleave
from kleave import DataError, OptionError, _flags

EXAMPLES = Path(__file__).parents[2] / "examples"
READERS = {"pandas": pd.read_csv, "polars": pl.read_csv}


def cells(series):
    return ["" if pd.isna(cell) else str(cell) for cell in series.to_list()]


@pytest.fixture
def stores():
    return pd.read_csv(EXAMPLES / "stores.csv")


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize(
    ("line", "keywords"),
    [
        (
            "balance stores.csv -k 6 --weight revenue --tolerance 5%",
            {"k": 6, "weight": "revenue", "tolerance": 0.05},
        ),
        (
            "balance last-year.csv --previous territory --max-moves 10%",
            {"previous": "territory", "max_moves": "10%"},
        ),
        ("balance stores.csv --groups depots.csv --fixed", {"groups": "depots.csv", "fixed": True}),
        ("bisect routers.csv --max-size 30 --refine", {"max_size": 30, "refine": True, "connected": False}),
        (
            "kmeans customers.csv -k 4 --scale log --seed 3",
            {"k": 4, "scale": "log", "seed": 3, "weight": None},
        ),
        ("kmeans customers.csv -k 3 --missing skip", {"k": np.int64(3), "missing": "skip"}),
        ("kmeans new-stores.csv -k 2 --columns lon,revenue", {"k": 2, "columns": ["lon", "revenue"]}),
    ],
)
def test_frames_get_the_groups_of_their_files(line, keywords, read, command, tmp_path):
    verb, file, *flags = (EXAMPLES / word if word.endswith(".csv") else word for word in line.split())
    summary = json.loads(command(verb, file, *flags, "--json", "-o", "out.csv", "--save", "model.json"))
    keywords = {key: read(EXAMPLES / value) if key == "groups" else value for key, value in keywords.items()}
    plan = getattr(kleave, verb)(read(file), **keywords)
    assert cells(plan.labels) == cells(pd.read_csv(tmp_path / "out.csv", dtype=str)["cluster"])
    assert plan.summary == summary
    assert plan.groups["size"].to_list() == [group["size"] for group in summary["groups"]]
    plan.save(tmp_path / "same.json")
    assert (tmp_path / "same.json").read_text() == (tmp_path / "model.json").read_text()


@pytest.mark.parametrize(
    ("verb", "keywords"),
    [("balance", _flags.BalanceFlags), ("bisect", _flags.BisectFlags), ("kmeans", _flags.KMeansFlags)],
)
def test_every_flag_of_a_fit_is_a_keyword(verb, keywords, command):
    text = re.sub(r"Writing:.*", "", command(verb, "--help"), flags=re.DOTALL)
    flags = {
        flag.replace("-", "_")
        for flag in re.findall(r"^ +(?:-\w, )?--([a-z-]+)(?: <|$|  )", text, re.MULTILINE)
    }
    assert flags - {"help", "sheet", "layer", "delimiter", "header", "no_header"} == set(
        keywords.__annotations__
    ) - {"label_column"}


def test_labels_follow_the_index_which_is_no_feature():
    frame = pd.DataFrame({"a": [0, 1, None, 8, 9]}, pd.Index([70, 3, 41, 9, 12], name="serial"))
    plan = kleave.kmeans(frame, 2, missing="skip")
    assert plan.summary["columns"] == ["a"]
    assert plan.labels.equals(pd.Series([1, 1, None, 2, 2], frame.index, "Int64"))
    assert kleave.kmeans(frame, 2, id="serial").summary["skipped"][0]["reason"] == "used by another option"
    assert kleave.kmeans(pa.table({"a": [0, 1, 8]}), 2).labels.tolist() == [1, 1, 2]


def test_pandas_needs_no_pyarrow_and_any_column_may_come_along():
    program = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import kleave, pandas as pd
        frame = pd.DataFrame({
            "a": pd.array([0, 1, None, 8, 9, 9], "Int64"),
            "mixed": ["x", 1, None, {}, [2], b"y"],
            "when": pd.date_range("2020-01-01", periods=6),
            "kind": pd.Categorical(list("uvuvuv")),
            7: [True, False] * 3,
        })
        plan = kleave.balance(frame, previous="kind", columns="a")
        print(*plan.labels, plan.summary["filled"][0]["cells"], "sklearn" in sys.modules)
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "u v u v u v 1 False\n", done.stderr


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_column_of_vectors_is_used_alone_in_its_own_width(dtype, command, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(90, 8)).astype(dtype)
    frame = pd.DataFrame({"tokens": np.arange(90) ** 2, "embedding": list(vectors)})
    single = kleave.BalancedKMeans(3, metric="cosine").fit(vectors.astype(np.result_type(dtype, np.float32)))
    frame.to_parquet(tmp_path / "in.parquet")
    np.save(tmp_path / "in.npy", vectors)
    for file in ("in.npy", "in.parquet"):
        summary = json.loads(
            command(
                "balance",
                file,
                "-k",
                3,
                "--metric",
                "cosine",
                "--json",
                "-o",
                "out.npy",
                "--save",
                "model.json",
            )
        )
        assert [group["center"] for group in summary["groups"]] == single.cluster_centers_.tolist()
        assert_array_equal(np.load(tmp_path / "out.npy"), single.labels_ + 1)
        command("assign", "model.json", "in.parquet", "-o", "again.npy")
        assert_array_equal(np.load(tmp_path / "again.npy"), single.labels_ + 1)
    for table in (frame, pl.read_parquet(tmp_path / "in.parquet")):
        assert_array_equal(kleave.balance(table, 3, metric="cosine").labels.to_numpy(), single.labels_ + 1)
        assert_array_equal(kleave.load(tmp_path / "model.json").predict(table), single.labels_)
    frame.at[4, "embedding"] = None
    assert kleave.balance(frame, 3).labels.isna().to_numpy().nonzero()[0].tolist() == [4]


def test_a_saved_plan_with_categories_places_a_frame(tmp_path):
    frame = pd.DataFrame({"spend": [1, 2, 3, 4], "channel": ["web", "shop", "web", "shop"]})
    plan = kleave.kmeans(frame, 2, categories="channel")
    plan.save(tmp_path / "model.json")
    assert_array_equal(kleave.load(tmp_path / "model.json").predict(frame[::-1]) + 1, plan.labels[::-1])


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:5070"])
def test_a_geodataframe_gets_the_groups_of_its_file(crs, stores, command, tmp_path):
    points = gpd.points_from_xy(stores["lon"], stores["lat"], crs="EPSG:4326")
    frame = gpd.GeoDataFrame(stores[["revenue"]], geometry=points).to_crs(crs)
    frame.to_parquet(tmp_path / "in.parquet")
    plan = kleave.balance(frame, 5)
    assert plan.summary == json.loads(command("balance", "in.parquet", "-k", 5, "--json"))
    assert (plan.summary["metric"] == "geographic", plan.summary["scaling"]) == (crs == "EPSG:4326", None)


def test_links_may_be_a_frame():
    nodes = pd.DataFrame({"id": list("abcd"), "x": [0, 9, 1, 10], "y": 0})
    links = pl.DataFrame({"source": list("abc"), "target": list("bcd")})
    assert kleave.balance(nodes, 2, links=links, connected=True).labels.tolist() == [1, 1, 2, 2]


def test_a_range_compares(stores, command):
    comparison = kleave.bisect(stores, range(2, 6))
    assert comparison.summary == json.loads(
        command("bisect", EXAMPLES / "stores.csv", "-k", "2..5", "--json")
    )
    assert comparison.levels["k"].tolist() == [2, 3, 4, 5]


def test_a_plan_shows_itself(stores, tmp_path):
    plan = kleave.balance(stores, 4, show="revenue")
    assert repr(plan).startswith("balance: 600 rows in 4 groups")
    assert plan.report(tmp_path / "plan.html").html == (tmp_path / "plan.html").read_text(encoding="utf-8")
    assert len(plan.regions()["features"]) == 4
    totals = stores.groupby(plan.labels)["revenue"].sum()
    assert [group["totals"]["revenue"] for group in plan.summary["groups"]] == totals.tolist()


def test_a_workbook_gains_a_sheet_of_the_groups(stores, command, tmp_path):
    command("balance", EXAMPLES / "stores.csv", "-k", 4, "-o", "out.xlsx", "--quiet")
    sheet = pd.read_excel(tmp_path / "out.xlsx", "groups")
    pd.testing.assert_frame_equal(sheet, kleave.balance(stores, 4).groups, check_dtype=False)


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"tolerance": 5}, OptionError, "tolerance.*write 5%"),
        ({"max_size": -1}, OptionError, "^max_size must be"),
        ({"fixed": True}, OptionError, "groups"),
        ({"k": range(2, 9, 2)}, OptionError, "steps of 1"),
        ({"columns": []}, OptionError, "at least one"),
        ({"weight": "revnue"}, DataError, 'did you mean "revenue"'),
        ({"weight": "--help"}, DataError, "no column"),
        ({"max_size": 10}, DataError, "k = 60"),
        ({"groups": "absent.csv"}, FileNotFoundError, "absent.csv"),
        ({"groups": [1, 2]}, TypeError, "groups must be a pandas"),
        ({"output": "out.csv"}, TypeError, "unexpected keyword argument 'output'"),
    ],
)
def test_errors_speak_of_keywords(stores, keywords, error, message):
    with pytest.raises(error, match=message):
        kleave.balance(stores, **{"k": 3, **keywords})


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])
def test_a_frame_whose_columns_are_only_numbered_is_a_matrix(make, command, tmp_path):
    rows = np.random.default_rng(0).random((60, 3)) * [1, 10, 100]
    np.save(tmp_path / "rows.npy", rows)
    command("balance", "rows.npy", "-k", 3, "-o", "labels.npy")
    assert_array_equal(kleave.balance(make(rows), 3).labels.to_list(), np.load(tmp_path / "labels.npy"))


def test_periods_and_the_widest_integers_are_no_features():
    plain = {"a": [0.5, 9.5, 1.5, 8.5], "b": [1.5, 7.5, 0.5, 9.5]}
    months = pd.DataFrame(plain).assign(month=pd.period_range("2024-01", periods=4, freq="M")[[0, 0, 3, 3]])
    keys = pl.DataFrame(plain).with_columns(id=pl.Series([2**100, 2**101, 5, 6], dtype=pl.Int128))
    for frame in (months, keys):
        assert (
            kleave.balance(frame, 2).summary["sse"] == kleave.balance(pd.DataFrame(plain), 2).summary["sse"]
        )
