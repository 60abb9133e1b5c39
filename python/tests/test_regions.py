"""The regions, as an independent geometry library sees them."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from shapely.geometry import shape

from kleave import BalancedKMeans, DataError, KMeans

EXAMPLES = Path(__file__).parents[2] / "examples"


def check(collection, xy, labels, outside=0):
    """Asserts that the regions are valid, wound rightly, apart, and hold all but `outside` rows."""
    regions = [shape(feature["geometry"]) for feature in collection["features"]]
    for region in regions:
        assert region.is_valid, shapely.is_valid_reason(region)
        for polygon in shapely.get_parts(region):
            assert polygon.exterior.is_ccw
            assert not any(hole.is_ccw for hole in polygon.interiors)
    for first, second in combinations(regions, 2):
        assert first.intersection(second).area <= 1e-8 * (first.area + second.area)
    inside = shapely.intersects_xy(np.array(regions)[labels], *np.transpose(xy))
    assert np.sum(~inside) <= outside
    return regions


@pytest.mark.parametrize(
    ("file", "columns", "words"),
    [
        ("stores.csv", ["lon", "lat"], ["balance", "-k", 12]),
        ("stores.csv", ["lon", "lat"], ["bisect", "--max-size", 20]),
        ("routers.csv", ["x", "y"], ["kmeans", "-k", 7]),
        ("routers.csv", ["x", "y"], ["balance", "-k", 6, "--method", "textbook"]),
        ("customers.csv", ["age", "basket"], ["balance", "-k", 5, "--columns", "age,basket"]),
        (
            "customers.csv",
            ["age", "basket"],
            ["bisect", "-k", 9, "--columns", "age,basket", "--scale", "log"],
        ),
    ],
)
def test_regions_of_the_examples(command, tmp_path, file, columns, words):
    summary = json.loads(
        command(*words, EXAMPLES / file, "--regions", "r.geojson", "-o", "out.csv", "--json")
    )
    collection = json.loads((tmp_path / "r.geojson").read_text(encoding="utf-8"))
    rows = pd.read_csv(tmp_path / "out.csv")
    check(collection, rows[columns].to_numpy(), rows.cluster - 1)
    for feature, group in zip(collection["features"], summary["groups"], strict=True):
        assert all(feature["properties"][key] == group[key] for key in ("cluster", "size", "center"))


@pytest.mark.parametrize("spread", [0.0001, 0.05, 10.0], ids=["a street", "islands", "the world"])
def test_regions_are_cut_at_180_degrees(kind, spread):
    x, y, z = np.random.default_rng(1).normal([-1, 0, -0.3], spread, (2000, 3)).T
    X = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).T
    model = kind(9, metric="geographic").fit(X)
    whole = shapely.union_all(check(model.regions(X), X[:, ::-1], model.labels_, outside=2))
    west, south, east, north = whole.bounds
    assert (west, east) == (-180, 180)
    assert -90 <= south < north <= 90
    assert whole.intersects(shapely.Point(0, -17)) == (spread > 1)


def test_connected_groups_are_outlined_round_their_members():
    # Two interlocking combs, joined only at one corner: no straight boundary can part them.
    X = np.array([[x, y] for x in range(8) for y in range(8)], dtype=float)
    teeth = [[8 * x + y, 8 * x + y + 1] for x in range(8) for y in range(7)]
    spines = [[8 * x + 7 * (x % 2), 8 * (x + 2) + 7 * (x % 2)] for x in range(6)]
    model = BalancedKMeans(2, connected=True).fit(X, links=[*teeth, *spines, [0, 8]])
    assert model.n_off_boundary_ > 0
    check(model.regions(X), X, model.labels_)


def test_many_columns_have_no_regions(tmp_path):
    X = np.eye(3)
    with pytest.raises(DataError, match="exactly two columns"):
        KMeans(2).fit(X).regions(X, tmp_path / "r.geojson")
    assert list(tmp_path.iterdir()) == []


def test_a_path_that_cannot_be_written_is_an_os_error(tmp_path):
    X = np.array([[0.0, 0.0], [1.0, 0.0], [8.0, 9.0], [9.0, 9.0]])
    with pytest.raises(OSError, match="absent"):
        KMeans(2).fit(X).regions(X, tmp_path / "absent" / "r.geojson")
