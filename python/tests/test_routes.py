"""Precomputed costs, distance along links, and centres that are rows."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

import kleave
from kleave import BalancedKMeans, DataError, KMeans

POINTS = np.random.default_rng(0).random((12, 2))
COSTS = cdist(POINTS, POINTS, "cityblock")


@pytest.mark.parametrize("columns", [12, 5], ids=["square", "candidates"])
def test_precomputed_costs_find_the_best_centres(columns):
    costs = COSTS[:, :columns]
    model = KMeans(3, metric="precomputed").fit(costs)
    best = min(costs[:, sites].min(axis=1).sum() for sites in combinations(range(columns), 3))
    assert costs[np.arange(12), model.center_indices_[model.labels_]].sum() == pytest.approx(best)
    assert_array_equal(model.predict(costs), model.labels_)
    assert model.score(costs) == pytest.approx(-best)


def test_placing_rows_keeps_the_number_of_cost_columns():
    model = BalancedKMeans(3, metric="precomputed", size_max=6).fit(COSTS)
    model.place(COSTS[:2])
    assert model.n_features_in_ == 12


def test_costs_are_the_same_as_a_file_a_frame_and_an_array(command, tmp_path):
    names = list("abcdefghijkl")
    rows, matrix = pd.DataFrame({"id": names}), pd.DataFrame(COSTS, names, names)
    rows.assign(n=1).to_csv(tmp_path / "rows.csv", index=False)
    np.save(tmp_path / "costs.npy", np.where(COSTS > 1.3, np.inf, COSTS))
    summary = json.loads(command("balance", "rows.csv", "-k", 3, "--costs", "costs.npy", "--json"))
    for costs in (COSTS, matrix, matrix.stack().reset_index()):
        assert kleave.balance(rows, 3, costs=costs).summary["cost"] == pytest.approx(summary["cost"])
    assert BalancedKMeans(3, metric="precomputed").fit(COSTS).cluster_sizes_.tolist() == [4, 4, 4]
    with pytest.raises(DataError, match="column 2: the cost for frame, row 1"):
        kleave.balance(rows, 3, costs=-COSTS)


def test_links_and_their_lengths():
    links = [[0, 1], [1, 2], [2, 3], [3, 4], [4, 5]]
    model = KMeans(2, metric="links").fit(np.zeros((6, 1)), links=links, link_lengths=[1, 1, 30, 2, 2])
    assert sorted(model.center_indices_) == [1, 4]
    assert_array_equal(model.predict(np.zeros((6, 1))), model.labels_)


def test_centres_that_are_rows():
    model = BalancedKMeans(3, centers="rows").fit(POINTS)
    assert_array_equal(model.cluster_centers_, POINTS[model.center_indices_])
    assert not hasattr(KMeans(3).fit(POINTS), "center_indices_")


def test_costs_from_candidate_sites_may_lie_either_way(command, tmp_path):
    pd.DataFrame({"id": list("abcdefghijkl"), "n": 1}).to_csv(tmp_path / "rows.csv", index=False)
    pd.DataFrame({"name": list("VWXYZ")}).to_csv(tmp_path / "sites.csv", index=False)
    found = []
    for costs in (COSTS[:, :5], COSTS[:5]):
        np.save(tmp_path / "costs.npy", costs)
        found.append(command("balance", "rows.csv", "--groups", "sites.csv", "--costs", "costs.npy"))
    assert found[0] == found[1]


def test_only_links_that_are_measured_on_the_map_are_in_km():
    places = pd.DataFrame({"id": list("abcd"), "lat": [0.5, 1.5, 2.5, 3.5], "lon": 10.5})
    links = pd.DataFrame({"source": list("abc"), "target": list("bcd"), "ms": 7})
    assert "largest 111 km" in str(kleave.balance(places, 2, links=links, metric="links"))
    assert "km" not in str(kleave.balance(places, 2, links=links, metric="links", link_length="ms"))
