"""The command line reads what other libraries write, and they read what it writes."""

import datetime
import decimal
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely

STORES = Path(__file__).parents[2] / "examples" / "stores.csv"


def kleave(*words):
    return subprocess.run([sys.executable, "-m", "kleave", *map(str, words)], capture_output=True, text=True)


def groups(*words):
    run = kleave("balance", *words, "-k", 4, "--json")
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)["groups"]


@pytest.fixture(scope="module")
def stores():
    return pd.read_csv(STORES)


def write_geojson(frame, path):
    features = [
        {"type": "Feature", "properties": {"store": row.store}, "geometry": point.__geo_interface__}
        for row, point in zip(frame.itertuples(), shapely.points(frame.lon, frame.lat), strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


WRITERS = {
    "excel.txt": lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "german.csv.gz": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", index=False),
    "pandas.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "pandas.parquet": lambda frame, path: frame.to_parquet(path, row_group_size=100),
    "lz4.parquet": lambda frame, path: frame.to_parquet(path, compression="lz4"),
    "gzip.parquet": lambda frame, path: frame.to_parquet(path, compression="gzip"),
    "brotli.parquet": lambda frame, path: frame.to_parquet(path, compression="brotli"),
    "polars.parquet": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
    "points.geojson": write_geojson,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_input_format_gives_the_same_groups(name, stores, tmp_path):
    WRITERS[name](stores, tmp_path / name)
    assert groups(tmp_path / name) == groups(STORES)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_numpy_array_gives_the_same_groups(order, stores, tmp_path):
    np.save(tmp_path / "a.npy", np.array(stores[["lat", "lon"]], order=order))
    assert groups(tmp_path / "a.npy", "--lat", 1, "--lon", 2) == groups(STORES)


def read_geojson(path):
    rows = pd.DataFrame(feature["properties"] for feature in json.loads(path.read_text())["features"])
    points = shapely.get_coordinates(shapely.from_geojson(path.read_text()))
    np.testing.assert_array_equal(points, rows[["lon", "lat"]])
    return rows


READERS = {
    "csv": pd.read_csv,
    "csv.gz": pd.read_csv,
    "tsv": pd.read_table,
    "xlsx": pd.read_excel,
    "parquet": pd.read_parquet,
    "geojson": read_geojson,
}


@pytest.mark.parametrize("extension", READERS)
def test_other_libraries_open_every_output_format(extension, stores, tmp_path):
    path = tmp_path / f"out.{extension}"
    sizes = {group["cluster"]: group["size"] for group in groups(STORES, "-o", path)}
    rows = READERS[extension](path)
    assert rows.pop("cluster").value_counts().to_dict() == sizes
    pd.testing.assert_frame_equal(rows, stores)


def test_parquet_keeps_its_schema(tmp_path):
    moment = datetime.datetime(2024, 1, 31, 12)
    table = pa.table(
        {
            "x": pa.array([1, 2, 8, 9], pa.float32()),
            "y": pa.array([1, 2, 8, 9], pa.uint16()),
            "price": [decimal.Decimal("1.50")] * 4,
            "kind": pa.array(["a", "b", "a", None]).dictionary_encode(),
            "seen": pa.array([moment] * 4, pa.timestamp("ns", "America/Chicago")),
            "tags": [["a"], [], None, ["b", "c"]],
            "owner": [{"team": 1}] * 4,
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    groups(tmp_path / "in.parquet", "-o", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").drop_columns("cluster").equals(table)


def test_text_stays_text_in_a_workbook(tmp_path):
    texts = ["=1+1", "00123", "12345678901234567890", "https://example.com"]
    (tmp_path / "in.csv").write_text("name,x\n" + "".join(f"{text},{x}\n" for x, text in enumerate(texts)))
    groups(tmp_path / "in.csv", "--columns", "x", "-o", tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(t, "s", None) for t in texts]


def test_a_workbook_with_formulas_is_neither_misread_nor_overwritten(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "in.xlsx"
    for row in [["x", "y"], [1, 5], [2, "=A3*2"], [4, 7]]:
        book.active.append(row)
    book.save(path)
    assert 'row 3, column y: "=A3*2" is not a number' in kleave("kmeans", path, "-k", 2).stderr
    assert "would lose" in kleave("kmeans", path, "-k", 2, "--columns", "x", "-o", path).stderr
