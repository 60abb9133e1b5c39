"""Each parameter reaches the engine, and each attribute means what it says."""

import doctest

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, is_valid_linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import kleave
from kleave import BalancedKMeans, BisectingKMeans, DataError, KMeans, OptionError, _estimators

LINE = np.arange(12.0).reshape(-1, 1)


@pytest.mark.parametrize("module", [kleave, _estimators])
def test_the_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0


def test_attributes_describe_the_labels(kind, X):
    weights = np.random.default_rng(1).integers(1, 4, len(X))
    model = kind(5, tol=0).fit(X, sample_weight=weights)
    distances = np.linalg.norm(X - model.cluster_centers_[model.labels_], axis=1)
    members = [model.labels_ == group for group in range(5)]
    assert model.labels_.dtype == np.int32
    assert_array_equal(model.cluster_sizes_, np.bincount(model.labels_))
    assert_array_equal(model.cluster_weights_, np.bincount(model.labels_, weights))
    assert_allclose(model.cluster_radii_, [distances[rows].max() for rows in members])
    assert_allclose(model.cluster_centers_, [np.average(X[rows], 0, weights[rows]) for rows in members])
    assert model.inertia_ == pytest.approx(weights @ distances**2)
    assert model.n_off_boundary_ == np.count_nonzero(model.predict(X) != model.labels_)
    assert model.cluster_centers_.tolist() == sorted(model.cluster_centers_.tolist())


def test_score_and_transform(kind, X):
    model = kind(5).fit(X)
    assert model.score(X) == pytest.approx(-model.inertia_)
    assert model.score(X, sample_weight=2) == pytest.approx(-2 * model.inertia_)
    assert_array_equal(model.transform(X).argmin(axis=1), model.predict(X, rule="nearest"))
    with pytest.raises(OptionError, match="rule must be one of 'boundary', 'nearest'"):
        model.predict(X, rule="room")


def test_centres_cannot_be_replaced_behind_the_models_back(X):
    with pytest.raises(AttributeError):
        KMeans(2).fit(X).cluster_centers_ = X[:2]


def test_geographic_distances_are_great_circle_km():
    model = KMeans(1, metric="geographic").fit([(0, 0)])
    assert model.transform([(90, 0)])[0, 0] == pytest.approx(10_007.56, abs=0.01)


def test_row_order_changes_nothing(kind, X):
    order = np.random.default_rng(2).permutation(len(X))
    model, shuffled = kind(7).fit(X), kind(7).fit(X[order])
    assert_array_equal(shuffled.cluster_centers_, model.cluster_centers_)
    assert_array_equal(shuffled.labels_, model.labels_[order])


@pytest.mark.parametrize("seed", [int, np.int64, np.random.RandomState, np.random.default_rng])
def test_a_seed_selects_the_result(X, seed):
    def inertia(number):
        return KMeans(30, init="random", n_init=1, random_state=seed(number)).fit(X).inertia_

    assert inertia(1) == inertia(1) != inertia(2)


def test_given_centres_keep_their_order():
    assert KMeans(None, init=[[11], [0]]).fit(LINE).cluster_centers_.tolist() == [[8.5], [2.5]]
    with pytest.raises(OptionError, match="given centres"):
        BisectingKMeans(2, init=[[11], [0]]).fit(LINE)


def test_cut_agrees_with_a_coarser_fit_and_with_scipy(X):
    model = BisectingKMeans(9).fit(X)
    assert is_valid_linkage(model.linkage_)
    assert model.linkage_[-1, 2] == pytest.approx(((X - X.mean(axis=0)) ** 2).sum())
    for k in range(1, 10):
        assert_array_equal(model.cut(k), BisectingKMeans(k).fit(X).labels_)
        assert_array_equal(model.cut(k, X[:50]), model.cut(k)[:50])
        assert adjusted_rand_score(fcluster(model.linkage_, k, "maxclust")[model.labels_], model.cut(k)) == 1
    with pytest.raises(OptionError, match="9 groups cannot be cut at 10"):
        model.cut(10)


def test_a_refined_fit_is_no_worse_and_has_no_tree(X):
    refined = BisectingKMeans(9, refine=True).fit(X)
    assert refined.inertia_ < BisectingKMeans(9).fit(X).inertia_
    assert not hasattr(refined, "linkage_")
    with pytest.raises(OptionError, match="no tree"):
        refined.cut(2)


def test_a_limit_decides_the_number_of_groups(X):
    assert BisectingKMeans(None, size_max=40).fit(X).cluster_sizes_.max() <= 40
    assert BisectingKMeans(None, max_radius=2).fit(X).cluster_radii_.max() <= 2
    assert len(BalancedKMeans(None, size_max=40).fit(X).cluster_sizes_) == 8


@pytest.mark.parametrize(
    ("limits", "least", "most"),
    [
        ({}, 42, 43),
        ({"tolerance": 0.1}, 39, 47),
        ({"size_min": 40}, 40, 60),
        ({"size_max": 45}, 30, 45),
        ({"size_min": np.int64(41), "size_max": 44.0}, 41, 44),
    ],
)
def test_sizes_meet_their_limits(X, limits, least, most):
    sizes = np.bincount(BalancedKMeans(7, **limits).fit_predict(X))
    assert least <= sizes.min() <= sizes.max() <= most


@pytest.mark.parametrize("sequence", [list, tuple, np.array])
def test_fixed_centres_with_a_limit_each(sequence):
    model = BalancedKMeans(2, init=[[11], [0]], fixed_centers=True, size_max=sequence([3, 20])).fit(LINE)
    assert model.cluster_centers_.tolist() == [[11], [0]]
    assert model.labels_.tolist() == [1] * 9 + [0] * 3


def test_weights_count_in_the_limits():
    model = BalancedKMeans(2).fit(LINE, sample_weight=[5, 5] + [1] * 10)
    assert (model.cluster_sizes_.tolist(), model.cluster_weights_.tolist()) == ([2, 10], [10, 10])


def test_place_counts_the_rows_already_there():
    model = BalancedKMeans(2, size_max=7).fit(LINE)
    assert model.place([[0], [1]]).tolist() == [0, 1]
    assert model.cluster_sizes_.tolist() == [7, 7]
    with pytest.raises(DataError):
        model.place([[0]])
    assert model.cluster_sizes_.tolist() == [7, 7]


def test_earlier_groups_keep_their_numbers():
    previous = [1] * 6 + [0] * 5 + [-1]
    assert BalancedKMeans(2).fit_predict(LINE, previous=previous).tolist() == [1] * 6 + [0] * 6


@pytest.mark.parametrize(("max_moves", "moved"), [(0, 0), (2, 2), (0.2, 2)])
def test_moves_are_limited(max_moves, moved):
    previous = np.arange(12) % 2
    labels = BalancedKMeans(2, max_moves=max_moves).fit_predict(LINE, previous=previous)
    assert np.count_nonzero(labels != previous) == moved


@pytest.mark.parametrize("kind", [KMeans, BisectingKMeans])
def test_earlier_groups_are_not_ignored(kind):
    with pytest.raises(OptionError, match="earlier groups"):
        kind(2).fit(LINE, previous=[0, 1] * 6)


def test_the_textbook_method_floors_its_centres():
    assert BalancedKMeans(1, method="textbook").fit([[0], [3]]).cluster_centers_.tolist() == [[1]]


@pytest.mark.parametrize("kind", [BalancedKMeans, BisectingKMeans])
def test_connected_groups_follow_the_links(kind):
    # A hairpin: the two ends are close in space and far apart along the links.
    X = [(x, 0) for x in range(6)] + [(x, 0.1) for x in reversed(range(6))]
    links = np.array([(row, row + 1) for row in range(11)])
    labels = kind(2, connected=True).fit_predict(X, links=links)
    inside = links[labels[links[:, 0]] == labels[links[:, 1]]]
    assert connected_components(coo_array((np.ones(len(inside)), inside.T), (12, 12)))[0] == 2
