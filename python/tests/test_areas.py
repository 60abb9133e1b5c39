"""Areas through the command line and Python, as GDAL, PROJ and GEOS see what goes in and comes out."""

import json
from itertools import combinations
from pathlib import Path

import geopandas
import networkx
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

import kleave

WARDS = Path(__file__).parents[2] / "examples" / "wards.shp"
FORMATS = ["geojson", "shp", "shp.zip", "gpkg", "parquet"]


def read(path):
    return geopandas.read_parquet(path) if path.suffix == ".parquet" else geopandas.read_file(path)


def write(frame, path):
    frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_file(path)


@pytest.fixture(scope="module")
def wards():
    """The example, with a hole, an area in two parts, one that is missing and more kinds of column."""
    frame = geopandas.read_file(WARDS)
    shapes = frame.geometry.to_numpy().copy()
    shapes[20] -= shapes[20].centroid.buffer(50, quad_segs=2)
    shapes[0] |= shapely.box(498_000, 5_400_000, 498_100, 5_400_100)
    shapes[50] = None
    share = frame.people / 7
    return frame.assign(geometry=shapes, ward=frame.ward + " – Süd", share=share.round(9).mask(share > 400))


def assert_same_rows(found, expected):
    assert found.crs.equals(expected.crs, ignore_axis_order=True)
    assert found.crs.to_epsg() == expected.crs.to_epsg() or expected.crs.to_epsg() == 4326
    for column in ("ward", "people", "share"):
        pd.testing.assert_series_equal(found[column], expected[column], check_dtype=False, check_exact=True)
    assert list(found.geometry.isna()) == list(expected.geometry.isna())
    present = ~expected.geometry.isna()
    assert found[present].geom_equals(expected[present]).all()


def assert_dissolved(regions, rows):
    assert regions.crs == rows.crs
    assert regions.is_valid.all()
    for cluster, outline in zip(regions.cluster, regions.geometry, strict=True):
        assert outline.equals(rows[rows.cluster == cluster].union_all())


@pytest.mark.parametrize("source", FORMATS)
def test_each_pair_of_formats(command, tmp_path, wards, source):
    write(wards, tmp_path / f"in.{source}")
    given = read(tmp_path / f"in.{source}")
    for target in FORMATS:
        command("bisect", f"in.{source}", "-k", 3, "-o", f"out.{target}", "--regions", f"regions.{target}")
        rows = read(tmp_path / f"out.{target}")
        assert list(rows.columns.drop(["geometry", "cluster"])) == ["ward", "people", "share"]
        assert_same_rows(rows, given)
        assert list(rows.cluster.isna()) == list(given.geometry.isna())
        assert_dissolved(read(tmp_path / f"regions.{target}"), rows)


@pytest.mark.parametrize("target", ["kml", "kmz"])
def test_kml_there_and_back(command, tmp_path, wards, target):
    given = wards.to_crs(4326)
    write(given, tmp_path / "in.gpkg")
    command("bisect", "in.gpkg", "-k", 3, "-o", f"out.{target}")
    if target == "kml":
        assert read(tmp_path / "out.kml").dropna(subset="geometry").union_all().equals(given.union_all())
    command("bisect", f"out.{target}", "-k", 3, "-o", "back.gpkg")
    back = read(tmp_path / "back.gpkg")
    assert_same_rows(back, given)
    assert back.cluster.equals(back.cluster_2)


@pytest.mark.parametrize("code", [4269, 4258, 4283, 27700, 2263, 2154, 3035, 3857, 5070, 25832, 28992, 31467])
def test_a_system_survives_from_a_prj_file_and_from_a_code(command, tmp_path, code):
    frame = geopandas.GeoDataFrame(
        {"n": [1, 2, 3]}, geometry=shapely.points([[1, 2], [3, 4], [9, 9]]), crs=code
    )
    for source, targets in [("shp", ["geojson", "parquet"]), ("geojson", ["shp", "gpkg"])]:
        write(frame, tmp_path / f"in.{source}")
        for target in targets:
            summary = json.loads(command("kmeans", f"in.{source}", "-k", 2, "-o", f"out.{target}", "--json"))
            assert read(tmp_path / f"out.{target}").crs == frame.crs, (source, target)
            assert (summary["metric"] == "geographic") == frame.crs.is_geographic


def test_a_geopackage_keeps_its_other_layers_and_its_index(command, tmp_path, wards):
    for layer in ("wards", "other"):
        wards.to_file(tmp_path / "city.gpkg", layer=layer)
    command("balance", "city.gpkg", "--layer", "wards", "-k", 2, "-o", "city.gpkg")
    assert [name for name, _ in pyogrio.list_layers(tmp_path / "city.gpkg")] == ["wards", "other"]
    corner = geopandas.read_file(
        tmp_path / "city.gpkg", layer="wards", bbox=(498_000, 5_400_000, 498_050, 5_400_050)
    )
    assert (list(corner.ward), "cluster" in corner) == (["Ward 1 – Süd"], True)


def test_groups_of_areas_are_connected_and_islands_join_them():
    frame = geopandas.read_file(WARDS)
    plan = kleave.balance(frame, k=5, weight="people", tolerance=0.02, id="ward")
    graph = networkx.Graph()
    for a, b in combinations(frame.index, 2):
        if frame.geometry[a].intersection(frame.geometry[b]).length > 0:
            graph.add_edge(a, b)
    mainland = plan.labels[list(graph)]
    assert mainland.nunique() == 5
    assert all(networkx.is_connected(graph.subgraph(rows.index)) for _, rows in mainland.groupby(mainland))
    assert "Ward 106" in str(plan)
    assert "Ward 107" in str(plan)
    assert_dissolved(
        geopandas.GeoDataFrame.from_features(plan.regions(), frame.crs), frame.assign(cluster=plan.labels)
    )


def test_a_frame_gives_what_its_file_gives(command, tmp_path, wards):
    for frame in (wards, wards.to_crs(4326), wards.set_geometry(wards.centroid)):
        write(frame, tmp_path / "in.gpkg")
        command("balance", "in.gpkg", "-k", 4, "-o", "out.csv")
        plan = kleave.balance(frame.rename_geometry("outline").assign(hull=frame.convex_hull), k=4)
        expected = pd.read_csv(tmp_path / "out.csv").cluster
        assert np.array_equal(plan.labels.astype(float), expected, equal_nan=True)
        plan.regions(tmp_path / "regions.gpkg")
        assert read(tmp_path / "regions.gpkg").crs == frame.crs


def test_outlines_of_ragged_areas_are_valid(command, tmp_path):
    frame = geopandas.read_file(WARDS).to_crs(4326)
    rng = np.random.default_rng(0)
    ragged = [
        shapely.Polygon(ring + rng.normal(0, 2e-6, ring.shape)) for ring in frame.geometry.map(_corners)
    ]
    write(frame.assign(geometry=ragged), tmp_path / "ragged.gpkg")
    write(frame, tmp_path / "clean.gpkg")
    words = ["-k", 3, "--json", "--regions", "regions.gpkg", "-o", "out.gpkg"]
    links = [json.loads(command("balance", f"{name}.gpkg", *words))["links"] for name in ("clean", "ragged")]
    assert links[0] == links[1]
    regions, rows = read(tmp_path / "regions.gpkg"), read(tmp_path / "out.gpkg")
    assert regions.is_valid.all()
    for cluster, outline in zip(regions.cluster, regions.geometry, strict=True):
        assert (outline ^ rows[rows.cluster == cluster].union_all()).area < 1e-10 * outline.area


def _corners(area):
    return shapely.get_coordinates(area.segmentize(0.003))[:-1]
