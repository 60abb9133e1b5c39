"""Small inputs of the kinds that break k-means tools."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from kleave import BalancedKMeans, BisectingKMeans, DataError, KMeans


def column(values, dtype=np.float64):
    return np.array(values, dtype).reshape(-1, 1)


def grid(side):
    return np.indices((side, side)).reshape(2, -1).T * 0.1


@pytest.mark.parametrize("scale", [1e7, 1e-6])
def test_costs_neither_overflow_nor_vanish(scale):
    model = BalancedKMeans(2).fit(column([0, 10, 1, 11, 2, 12]) * scale)
    assert model.labels_.tolist() == [0, 1] * 3
    assert model.inertia_ == pytest.approx(4 * scale**2, rel=1e-9, abs=0)


def test_limits_are_met_at_the_least_squared_distance():
    assert BalancedKMeans(2).fit([(6, 0), (6, 8), (0, 9), (6, 7)]).inertia_ == 43


@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e6), (np.float64, 1e10)])
def test_an_offset_does_not_cancel_the_differences(kind, dtype, offset):
    X = column([0, 1, 4, 5], dtype) + dtype(offset)
    model = kind(2).fit(X)
    assert model.inertia_ == 1
    assert model.predict(X).tolist() == model.labels_.tolist() == [0, 0, 1, 1]


def test_a_leaf_that_cannot_split_is_passed_over():
    model = BisectingKMeans(3, bisecting_strategy="largest_cluster").fit(column([0, 0, 0, 0, 0, 10, 12]))
    assert (model.cluster_sizes_.tolist(), model.inertia_) == ([5, 1, 1], 0)


@pytest.mark.parametrize("kind", [KMeans, BisectingKMeans])
@pytest.mark.parametrize("init", ["auto", "k-means++", "random"])
def test_repeated_rows_do_not_give_repeated_starts(kind, init):
    model = kind(3, init=init, n_init=1).fit(column([0, 0, 0, 5, 9]))
    assert (model.cluster_sizes_.tolist(), model.inertia_) == ([3, 1, 1], 0)


@pytest.mark.parametrize("kind", [KMeans, BisectingKMeans])
def test_more_groups_than_distinct_points(kind):
    with pytest.warns(ConvergenceWarning, match="only 2"):
        model = kind(3).fit(column([7, 7, 7, 9, 9]))
    assert model.cluster_centers_.tolist() == [[7], [9]]


def test_balance_divides_identical_rows():
    model = BalancedKMeans(3).fit(column([7] * 6))
    assert np.bincount(model.labels_).tolist() == [2, 2, 2]
    assert model.n_off_boundary_ == 4


def test_one_feature():
    assert BisectingKMeans(3).fit(column([0, 1, 10, 11, 50, 51])).inertia_ == 1.5


def test_the_objective_covers_every_row(kind):
    assert kind(1).fit(column([0] * 500 + [2] * 500)).inertia_ == 1000


def test_threads_do_not_change_the_answer(kind):
    one, *others = (kind(4, n_jobs=threads).fit(grid(600)) for threads in (1, 2, 8))
    for other in others:
        assert other.cluster_centers_.tobytes() == one.cluster_centers_.tobytes()
        assert other.labels_.tobytes() == one.labels_.tobytes()
        assert other.inertia_ == one.inertia_


def test_an_early_stop_leaves_outputs_that_agree():
    X = column([0, 2, 3, 10])
    model = KMeans(2, init=[[0], [2]], max_iter=1).fit(X)
    assert not model.converged_
    assert model.inertia_ == ((X - model.cluster_centers_[model.labels_]) ** 2).sum()
    assert_array_equal(model.predict(X), model.labels_)


def test_weights_are_not_normalised(kind):
    X, weights = column([0, 4]), np.array([3.0, 1.0])
    model = kind(1).fit(X, sample_weight=weights)
    assert (model.cluster_centers_.tolist(), model.inertia_) == ([[1]], 12)
    assert (X.tolist(), weights.tolist()) == ([[0], [4]], [3, 1])


def test_a_weightless_row_takes_no_centre(kind):
    model = kind(2).fit(column([0, 4, 1000]), sample_weight=[1, 1, 0])
    assert model.cluster_centers_.tolist() == [[0], [4]]


def test_new_rows_meet_the_boundaries_and_not_the_limits():
    model = BalancedKMeans(2).fit(column([0, 1, 2, 3, 4, 100]))
    assert model.predict([[1]] * 9).tolist() == [0] * 9
    assert model.predict([[3]]).tolist() == [1]
    assert model.predict([[3]], rule="nearest").tolist() == [0]


def test_impossible_limits_are_explained():
    with pytest.raises(DataError, match="7 rows do not fit in 2 groups of at most 3: k = 3 or size 4"):
        BalancedKMeans(2, size_max=3).fit(column(range(7)))


def test_symmetry_settles():
    model = BalancedKMeans(4).fit(grid(4))
    assert model.converged_
    assert model.inertia_ == pytest.approx(0.08)


def test_longitude_is_not_flat(kind):
    model = kind(2, metric="geographic").fit([(0, 179), (0, -179), (0, 100), (0, 102)])
    assert sorted(abs(model.cluster_centers_[:, 1])) == pytest.approx([101, 180])
