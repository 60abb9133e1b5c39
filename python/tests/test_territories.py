"""Weights, fixed centres, earlier groups and newcomers."""

import pickle

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from kleave import BalancedKMeans, DataError, KMeans, OptionError

RNG = np.random.default_rng(0)
X, WEIGHTS = RNG.normal(size=(300, 2)), RNG.lognormal(size=300)


def test_limits_are_on_weight():
    model = BalancedKMeans(6, tolerance=0.01).fit(X, sample_weight=WEIGHTS)
    loads = np.bincount(model.labels_, WEIGHTS)
    assert np.abs(loads / loads.mean() - 1).max() <= 0.01
    np.testing.assert_allclose(model.cluster_weights_, loads)
    with pytest.raises(DataError, match="does not fit"):
        BalancedKMeans(None, size_max=WEIGHTS.max() / 2).fit(X, sample_weight=WEIGHTS)


def test_fixed_centres_cost_what_an_exact_matching_does():
    depots, capacities = X[:4] * 2, [30, 150, 70, 90]
    model = BalancedKMeans(4, init=depots, fixed_centers=True, size_max=capacities).fit(X)
    costs = cdist(X, np.repeat(depots, capacities, axis=0), "sqeuclidean")
    assert model.inertia_ == pytest.approx(costs[linear_sum_assignment(costs)].sum())
    np.testing.assert_array_equal(model.cluster_centers_, depots)


def test_earlier_groups_are_kept():
    previous = np.append(4 - BalancedKMeans(5).fit_predict(X[:280]), [-1] * 20)
    for max_moves, most in [(None, 14), (12, 12), (0.05, 14)]:
        model = BalancedKMeans(5, max_moves=max_moves).fit(X, previous=previous)
        assert np.sum(model.labels_[:280] != previous[:280]) <= most
        assert model.cluster_sizes_.tolist() == [60] * 5
    with pytest.raises(DataError, match="150 would do"):
        BalancedKMeans(2, max_moves=10).fit(X, previous=[0] * 300)
    with pytest.raises(OptionError, match="earlier groups"):
        KMeans(5).fit(X, previous=previous)


@pytest.mark.parametrize("numbers", [[1, 2, 3], [40, 7, 900], [0, 1, 5]])
@pytest.mark.parametrize("params", [{"n_clusters": 3}, {"n_clusters": None, "size_max": 110}])
def test_earlier_groups_keep_any_numbers(numbers, params):
    previous = np.array(numbers)[BalancedKMeans(3).fit_predict(X)]
    model = BalancedKMeans(**params).fit(X, previous=previous)
    np.testing.assert_array_equal(model.labels_, previous)
    assert model.cluster_labels_.tolist() == sorted(numbers)
    assert model.predict(model.cluster_centers_).tolist() == sorted(numbers)
    assert model.place(model.cluster_centers_).tolist() == sorted(numbers)


def test_a_new_group_takes_the_lowest_free_number_and_the_highest_is_dissolved():
    previous = 1 + 2 * BalancedKMeans(3).fit_predict(X)
    assert np.unique(BalancedKMeans(4).fit_predict(X, previous=previous)).tolist() == [0, 1, 3, 5]
    assert np.unique(BalancedKMeans(2).fit_predict(X, previous=previous)).tolist() == [1, 3]


def test_place_counts_newcomers_until_there_is_no_room():
    model = BalancedKMeans(5, size_max=58).fit(X[:250])
    sizes, centres = model.cluster_sizes_, model.cluster_centers_
    sizes = sizes + np.bincount(model.place(X[250:285]), minlength=5)
    with pytest.raises(DataError, match="10 more would do"):
        model.place(X[285:])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).cluster_sizes_, sizes)
    np.testing.assert_array_equal(model.cluster_centers_, centres)
    assert sizes.max() == 58
