"""The rules of a plan through the estimators, the verbs and Dask give the command line's groups."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kleave
import kleave.dask
from kleave import BalancedKMeans, DataError, OptionError

RNG = np.random.default_rng(0)
STOPS = pd.DataFrame(RNG.random((120, 2)) * 100, columns=["x", "y"]).assign(
    kg=RNG.integers(1, 30, 120).astype(float),
    day=RNG.choice(["Mon", "Tue"], 120),
    pair=[None] * 110 + list("aabbccddee"),
    van=pd.array([1, 2, 3] + [None] * 117, "Int64"),
)
STOPS.loc[5, "kg"] = np.nan
X, PINS = STOPS[["x", "y"]], STOPS["van"].fillna(0).to_numpy(int) - 1
LOADS = {"loads": STOPS[["kg"]]}

CASES = {
    "max": ({"max": {"kg": 400}}, {"n_clusters": None, "load_max": {"kg": 400}}, LOADS),
    "min": (
        {"k": 4, "min": {"kg": "24%"}},
        {"n_clusters": 4, "load_min": {"kg": "24%"}},
        {"loads": STOPS["kg"]},
    ),
    "even": (
        {"k": 4, "even": {"kg": 0.02, "rows": 0.1}},
        {"n_clusters": 4, "load_tolerance": {"kg": 0.02, "rows": 0.1}},
        LOADS,
    ),
    "radius": ({"max_radius": 35}, {"n_clusters": None, "max_radius": 35}, {}),
    "pin": ({"k": 4, "pin": "van"}, {"n_clusters": 4}, {"pinned": PINS}),
    "within": ({"k": 4, "within": "day"}, {"n_clusters": 4}, {"within": STOPS["day"]}),
    "leave_out": (
        {"k": 2, "max_size": 50, "leave_out": True},
        {"n_clusters": 2, "size_max": 50, "leave_out": True},
        {},
    ),
    "together": ({"k": 4, "together": "pair"}, {"n_clusters": 4}, {"together": STOPS["pair"]}),
    "apart": ({"k": 4, "apart": "pair"}, {"n_clusters": 4}, {"apart": STOPS["pair"].tolist()}),
    "connected": ({"k": 4, "connected": True}, {"n_clusters": 4, "connected": True}, {}),
}


@pytest.mark.parametrize(("flags", "params", "extras"), CASES.values(), ids=CASES)
def test_each_rule_is_the_same_everywhere(flags, params, extras, tmp_path):
    plan, model = (
        kleave.balance(STOPS, columns=["x", "y"], **flags),
        BalancedKMeans(**params).fit(X, **extras),
    )
    assert_array_equal(plan.labels.fillna(0) - 1, model.labels_)
    assert "<svg" in model.report(X).html
    model.save(tmp_path / "model.json")
    assert kleave.load(tmp_path / "model.json").get_params() == model.get_params()

    judged = kleave.evaluate(STOPS.assign(group=plan.labels), "group", model=plan)
    assert judged.violations == []
    assert judged.summary["sse"] == pytest.approx(plan.summary["sse"])


@pytest.mark.parametrize("name", list(CASES)[:7])
@pytest.mark.parametrize("form", ["frame", "array"])
def test_dask_takes_the_rules_that_need_one_row_at_a_time(name, form):
    _, params, extras = CASES[name]
    frame = dd.from_pandas(STOPS[["x", "y", "kg", "day"]].assign(pin=PINS), npartitions=3)
    column = (
        frame.__getitem__
        if form == "frame"
        else lambda key: da.from_array(np.array(frame[key].compute().to_numpy().tolist()), 50)
    )
    spread = {"loads": {"kg": column("kg")}, "pinned": column("pin"), "within": column("day")}
    rows = column(["x", "y"])
    model = kleave.dask.BalancedKMeans(**params).fit(rows, **{key: spread[key] for key in extras})
    single = BalancedKMeans(**params).fit(X, **extras)
    assert_array_equal(model.labels_.compute(), single.labels_)
    if name == "within":
        assert_array_equal(
            model.predict(rows, within=spread["within"]).compute(), single.predict(X, **extras)
        )


@pytest.mark.parametrize("name", ["together", "apart"])
def test_dask_refuses_the_others_by_name(name):
    with pytest.raises(OptionError, match=f"{name} needs all rows"):
        kleave.dask.BalancedKMeans(2).fit(dd.from_pandas(X, npartitions=2), **{name: STOPS["pair"]})


def test_new_rows_keep_loads_and_within(tmp_path):
    model = BalancedKMeans(4, load_max={"kg": 600}).fit(X, **LOADS, within=STOPS["day"])
    assert_allclose(model.cluster_loads_["kg"], STOPS.groupby(model.labels_)["kg"].sum())
    day_of = STOPS.groupby(model.labels_)["day"].first()
    model.save(tmp_path / "model.json")
    for labels in (
        model.predict(X, within=STOPS["day"]),
        kleave.load(tmp_path / "model.json").predict(STOPS),
        model.place(X[:9], loads=STOPS[["kg"]][:9], within=STOPS["day"][:9]),
    ):
        assert day_of[labels].tolist() == STOPS["day"][: len(labels)].tolist()
    assert model.cluster_loads_["kg"].sum() == STOPS["kg"].sum() + STOPS["kg"][:9].sum()
    with pytest.raises(DataError, match="'Sun'"):
        model.predict(X[:1], within=["Sun"])


def test_chosen_groups_are_known_by_their_places_in_the_list(tmp_path):
    rows = np.array([[0.0], [1.0], [10.0], [11.0]])
    model = BalancedKMeans(2, init=[[50], [10], [1]], fixed_centers=True).fit(rows, previous=[0, 2, 1, 1])
    assert (model.labels_.tolist(), model.cluster_labels_.tolist()) == ([2, 2, 1, 1], [1, 2])
    model.save(tmp_path / "model.json")
    assert kleave.load(tmp_path / "model.json").predict(rows).tolist() == [2, 2, 1, 1]
    assert BalancedKMeans("fewest", size_max=[1, 1, 4]).fit_predict(rows).tolist() == [2] * 4


def test_moves_may_be_limited_by_a_load():
    rows, loads = np.c_[[0, 1, 5, 6, 10, 11]], {"revenue": [10, 10, 1, 70, 5, 4]}
    model = BalancedKMeans(2, max_moves={"revenue": 0.08}).fit(rows, previous=[0, 0, 0, 0, 1, 1], loads=loads)
    assert model.labels_.tolist() == [0, 0, 1, 0, 1, 1]


def test_violations_are_those_that_pandas_finds():
    table = STOPS.assign(rep=RNG.choice(list("ABCDEF"), 120))
    plan = kleave.evaluate(table, "rep", even={"kg": "5%"}, columns=["x", "y"])
    totals = table.groupby("rep")["kg"].sum()
    assert {found["cluster"]: found["value"] for found in plan.violations} == totals[
        abs(totals / totals.mean() - 1) > 0.05
    ].to_dict()
    offsets = X - X.groupby(table["rep"]).transform("mean")
    assert_allclose(plan.details["distance"], np.hypot(offsets["x"], offsets["y"]))


@pytest.mark.parametrize(
    ("params", "extras", "error", "message"),
    [
        ({"tolerance": 5}, {}, OptionError, "0.05 for 5%"),
        ({"load_max": 5}, {}, OptionError, "load_max must be a dict"),
        ({"load_max": {"m3": 5}}, LOADS, DataError, "m3"),
        ({}, {"loads": np.ones(120)}, DataError, "loads must be"),
        ({}, {"loads": {"kg": -np.ones(120)}}, DataError, "kg: row 0"),
        ({}, {"pins": PINS}, TypeError, "'pins'"),
    ],
)
def test_bad_rules_are_named(params, extras, error, message):
    with pytest.raises(error, match=message):
        BalancedKMeans(3, **params).fit(X, **extras)


def test_limits_that_limit_nothing_leave_sizes_equal():
    assert BalancedKMeans(2, size_max=[None, None]).fit([[0], [1], [2], [99]]).cluster_sizes_.tolist() == [
        2,
        2,
    ]
