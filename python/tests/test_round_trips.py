"""What a program writes by default gives its CSV twin's groups, and that program reads the output whole."""

import datetime
import decimal
import json

import dask.dataframe as dd
import duckdb
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

ROWS = 24


@pytest.fixture
def points():
    """Values that every program writes and reads exactly, in float16 too."""
    values = np.random.default_rng(0).integers(0, 256, size=(ROWS, 2)) / 4 + 0.125
    return pd.DataFrame(values, columns=["a", "b"])


@pytest.fixture
def groups(command, tmp_path):
    """Each row's group, by way of the labels that `-o FILE.npy` writes."""

    def run(*words):
        command("balance", *words, "-k", 3, "-o", "labels.npy")
        return np.load(tmp_path / "labels.npy").tolist()

    return run


@pytest.fixture
def twin(points, groups, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points.to_csv("twin.csv", index=False)
    return groups("twin.csv")


@pytest.fixture
def twin_with(points, twin, groups):
    """The groups under some column labels. Mere numbers are no names, so their twin has no header."""
    points.to_csv("bare.csv", index=False, header=False)
    return lambda labels: groups("bare.csv") if list(labels) == [0, 1] else twin


@pytest.fixture
def through(command, twin):
    """Writes `out.EXTENSION` from a file, and returns that name."""

    def run(name, extension, *words):
        command("balance", name, "-k", 3, "-o", f"out.{extension}", *words)
        return f"out.{extension}"

    return run


def cycled(*values):
    return [values[row % len(values)] for row in range(ROWS)]


PANDAS_FRAMES = {
    "types": lambda frame: frame.assign(
        flag=pd.Categorical(cycled(True, False)),
        kind=pd.Categorical(cycled("b", "a"), categories=["b", "a"], ordered=True),
        month=pd.period_range("2024-01", periods=ROWS, freq="M"),
        year=pd.period_range("2000", periods=ROWS, freq="Y"),
        band=pd.interval_range(0, ROWS),
        wait=pd.to_timedelta(range(ROWS), unit="h"),
        seen=pd.date_range("2024-03-09", periods=ROWS, tz="America/Chicago"),
        maybe=pd.array(cycled(True, None), dtype="boolean"),
        tags=cycled(["x"], [], None),
        raw=cycled(b"\xff\x00"),
    ),
    "named index": lambda frame: frame.set_index(pd.Index(np.arange(ROWS) ** 3 % 101, name="customer")),
    "unnamed index": lambda frame: frame.set_axis(np.arange(ROWS) ** 3 % 101),
    "two indexes": lambda frame: frame.assign(u=cycled(5, 900), v=cycled(7, 1, 40)).set_index(["u", "v"]),
    "range index": lambda frame: frame.set_axis(pd.RangeIndex(100, 100 + 2 * ROWS, 2)),
}


@pytest.mark.parametrize("kind", PANDAS_FRAMES)
def test_pandas_parquet(kind, points, twin, through):
    PANDAS_FRAMES[kind](points).to_parquet("in.parquet", row_group_size=10)
    found = pd.read_parquet(through("in.parquet", "parquet"))
    assert found.pop("cluster").tolist() == twin
    pd.testing.assert_frame_equal(found, pd.read_parquet("in.parquet"))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (pd.RangeIndex(2), ["0", "1", "cluster"]),
        (pd.MultiIndex.from_tuples([("p", "a"), ("p", "b")]), [("p", "a"), ("p", "b"), ("cluster", "")]),
    ],
)
def test_pandas_column_labels_that_are_not_text(labels, expected, points, twin_with, through):
    points.set_axis(labels, axis=1).to_parquet("in.parquet")
    found = pd.read_parquet(through("in.parquet", "parquet"))
    assert (found.columns.tolist(), found.iloc[:, 2].tolist()) == (expected, twin_with(labels))
    np.testing.assert_array_equal(found.iloc[:, :2], points)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("labels", [["a", "b"], [0, 1]])
@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_pandas_text_and_workbooks(extension, labels, index, points, twin_with, through):
    write, read = {"csv": ("to_csv", pd.read_csv), "xlsx": ("to_excel", pd.read_excel)}[extension]
    getattr(points.set_axis(labels, axis=1), write)(f"in.{extension}", index=index)
    found = read(through(f"in.{extension}", extension))
    assert found.pop("cluster").tolist() == twin_with(labels)
    pd.testing.assert_frame_equal(found, read(f"in.{extension}"), check_column_type=False)


def test_periods_are_written_as_pandas_prints_them(points, through):
    periods = {
        freq: pd.period_range("1969-11-03", periods=ROWS, freq=freq)
        for freq in ["Y", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min", "s"]
    }
    points.assign(**periods).to_parquet("in.parquet")
    found = pd.read_csv(through("in.parquet", "csv"), dtype=str)
    assert {freq: found[freq].tolist() for freq in periods} == {
        freq: list(map(str, values)) for freq, values in periods.items()
    }


def test_polars(points, twin, through):
    frame = pl.from_pandas(points).with_columns(
        level=pl.Series(cycled("low", "high"), dtype=pl.Enum(["low", "high"])),
        kind=pl.Series(cycled("p", None), dtype=pl.Categorical),
        wait=pl.Series(cycled(datetime.timedelta(days=2), datetime.timedelta(seconds=1.5))),
        opens=pl.Series(cycled(datetime.time(8, 30))),
        owner=pl.Series(cycled({"team": 1, "tags": ["x"]})),
        account_id=pl.Series(cycled(-(2**100), 3), dtype=pl.Int128),
    )
    frame.write_parquet("in.parquet")
    found = pl.read_parquet(through("in.parquet", "parquet"))
    assert found["cluster"].to_list() == twin
    polars.testing.assert_frame_equal(found.drop("cluster"), frame)
    text = pl.read_csv(through("in.parquet", "csv"), infer_schema_length=0)
    assert text["account_id"].to_list() == cycled(str(-(2**100)), "3")
    assert text["wait"].to_list() == cycled("48:00:00", "00:00:01.5")

    frame.select("a", "b", "level", "opens").write_csv("in.csv")
    found = pl.read_csv(through("in.csv", "csv"))
    assert found["cluster"].to_list() == twin
    polars.testing.assert_frame_equal(found.drop("cluster"), pl.read_csv("in.csv"))


DUCKDB_TYPES = """
    select a, b, '550e8400-e29b-41d4-a716-446655440000'::uuid as u, '{"a":1}'::json as j,
        interval '14 months 3 days 1.5 seconds' as term, 'infinity'::date as due,
        '-infinity'::timestamp as since,
        time '24:00:00' as closes, map {'k': [1, 2]} as m, '\\xAA'::blob as raw, null::varchar as blank
    from 'twin.csv'
"""


def described(name, columns="*"):
    """The types of a file's columns, and its cells as DuckDB prints them."""
    rows = duckdb.sql(f"select {columns} from '{name}'")
    return list(map(str, rows.types)), rows.select("columns(*)::varchar").fetchall()


@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_duckdb(extension, twin, through):
    duckdb.sql(f"copy ({DUCKDB_TYPES}) to 'in.{extension}'")
    out = through(f"in.{extension}", extension)
    assert described(out, "* exclude cluster") == described(f"in.{extension}")
    assert duckdb.sql(f"select list(cluster) from '{out}'").fetchall() == [(twin,)]


def test_types_that_arrow_lacks_are_spelt_out_in_text(through):
    duckdb.sql(f"copy ({DUCKDB_TYPES}) to 'in.parquet'")
    row = pd.read_csv(through("in.parquet", "csv"), dtype=str).iloc[0]
    assert row["u":"closes"].tolist() == [
        *["550e8400-e29b-41d4-a716-446655440000", '{"a":1}', "P14M3DT1.5S"],
        *["infinity", "-infinity", "24:00:00"],
    ]


def test_the_files_of_each_group_keep_every_type(command, twin):
    duckdb.sql(f"copy (select *, range(a::int % 4) as ragged from ({DUCKDB_TYPES})) to 'in.parquet'")
    command("balance", "in.parquet", "-k", 3, "-o", "by/{cluster}.parquet")
    types, rows = described("in.parquet")
    for group in (1, 2, 3):
        members = [row for row, label in zip(rows, twin, strict=True) if label == group]
        assert described(f"by/{group}.parquet", "* exclude cluster") == (types, members)


def test_a_partitioned_folder(points, twin, through):
    duckdb.sql("""copy (select *, if(a < 30, 'São Paulo/SP', null) as city from 'twin.csv')
                  to 'in' (format parquet, partition_by city)""")
    found = pd.read_parquet(through("in", "parquet"))
    found = points.assign(twin=twin).merge(found)
    assert found.cluster.tolist() == twin
    assert found.city.fillna("none").tolist() == ["São Paulo/SP" if a < 30 else "none" for a in points.a]
    with pytest.raises(AssertionError, match="not a workbook"):
        through("in", "parquet", "--sheet", "first")


def test_dask(points, twin, through):
    frame = dd.from_pandas(
        points.assign(name=cycled("p", "q")).set_axis(np.arange(ROWS) ** 2), npartitions=12
    )
    frame.to_parquet("in")
    found = dd.read_parquet(through("in", "parquet")).compute()
    assert found.pop("cluster").tolist() == twin
    pd.testing.assert_frame_equal(found, dd.read_parquet("in").compute())


def test_old_timestamps_keep_their_range(points, twin, through):
    end = datetime.datetime(9999, 12, 31)
    table = pa.table({**points, "until": cycled(end), "price": cycled(decimal.Decimal("1.50"))})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    found = pq.read_table(through("in.parquet", "parquet"), coerce_int96_timestamp_unit="us")
    assert found.to_pydict() == {**table.to_pydict(), "cluster": twin}
    assert set(pd.read_csv(through("in.parquet", "csv"))["until"]) == {"9999-12-31T00:00:00"}
    assert openpyxl.load_workbook(through("in.parquet", "xlsx")).active["C2"].value == end


def test_a_column_that_cannot_be_decoded_stops_only_what_needs_it(points, twin, groups, through):
    broken = pa.array(cycled(b"\xff")).view(pa.string())
    pq.write_table(pa.table({**points, "note": broken}), "in.parquet")
    assert groups("in.parquet") == twin
    assert (
        pq.read_table(through("in.parquet", "parquet"))["note"].chunk(0).view(pa.binary())[0].as_py()
        == b"\xff"
    )
    with pytest.raises(AssertionError, match="column note cannot be read"):
        through("in.parquet", "csv")


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_numpy_arrays(dtype, order, points, twin, groups, through):
    np.save("in.npy", np.array(points, dtype=dtype, order=order))
    assert groups("in.npy", "--scale", "standard") == twin
    found = pd.read_parquet(through("in.npy", "parquet")).iloc[:, :2].to_numpy()
    assert found.dtype == np.dtype(dtype).newbyteorder("=")
    np.testing.assert_array_equal(found, points)


@pytest.mark.parametrize(
    ("header", "delimiter"), [("", " "), ("a b", " "), ("a,b", ","), ("A title\na\tb", "\t")]
)
def test_numpy_text(header, delimiter, points, twin, through):
    np.savetxt("in.txt", points, header=header, delimiter=delimiter)
    columns = ["--columns", "a,b"] if header else []
    found = np.loadtxt(through("in.txt", "txt", "--scale", "standard", *columns), delimiter=delimiter)
    np.testing.assert_array_equal(found, points.assign(cluster=twin))


def test_names_of_groups_are_an_array_of_text(points, twin, groups):
    names = [["Zoë", "North", "=1"][label - 1] for label in twin]
    points.assign(rep=names).to_csv("in.csv", index=False)
    assert groups("in.csv", "--previous", "rep") == names


CELLS = [
    *["=1+1", "007", "12E1", True, datetime.datetime(2024, 1, 31, 8, 30, 15, 250000)],
    *[datetime.time(8, 30), datetime.timedelta(hours=36), datetime.timedelta(hours=2)],
]


def cells(name):
    return [[(cell.value, cell.data_type) for cell in row] for row in openpyxl.load_workbook(name).active]


def test_openpyxl(points, twin, through):
    book = openpyxl.Workbook()
    book.active.append(["a", "b", *"pqrstuvw"])
    for row in points.itertuples(index=False):
        book.active.append([*row, *CELLS])
    for cell in book.active["C"]:
        cell.data_type = "s"
    book.save("in.xlsx")
    found = cells(through("in.xlsx", "xlsx"))
    assert [row.pop()[0] for row in found] == ["cluster", *twin]
    assert found == cells("in.xlsx")


def test_xlsxwriter(points, twin, command, through):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b", "twice", "region"])
        for index, row in enumerate(points.itertuples(index=False), 1):
            sheet.write_row(index, 0, [*row, f"=A{index + 1}*2"])
        sheet.merge_range(1, 3, 12, 3, "North")
        sheet.merge_range(13, 3, ROWS, 3, "South")
        sheet.set_row(4, options={"hidden": True})
    found = pd.read_excel(through("in.xlsx", "xlsx"))
    assert (found.cluster.tolist(), found.region.tolist()) == (twin, ["North"] * 12 + ["South"] * 12)
    assert found.twice[0] == "=A2*2"
    pd.testing.assert_frame_equal(found[["a", "b"]], points)
    summary = command("balance", "in.xlsx", "-k", 3, "--json")
    assert all(
        note in summary for note in ["row 5 is hidden", "formulas without a saved value", "merged cell"]
    )


def write_node_link(graph, name):
    with open(name, "w") as file:
        json.dump(nx.node_link_data(graph), file)


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, write_node_link])
def test_networkx(write, points, twin, through):
    graph = nx.path_graph(ROWS)
    for node, row in enumerate(points.itertuples()):
        graph.add_node(node, a=row.a, b=row.b, town='Zürich & "Co"')
    nx.set_edge_attributes(graph, {edge: edge[0] / 2 for edge in graph.edges}, "km")
    write(graph, "in")
    found = nx.read_graphml(through("in", "graphml", "--columns", "a,b"), node_type=int)
    assert [data.pop("cluster") for _, data in found.nodes(data=True)] == twin
    for _, data in found.nodes(data=True):
        data.pop("label", None)
    assert (found.nodes(data=True), list(found.edges(data=True))) == (
        graph.nodes(data=True),
        list(graph.edges(data=True)),
    )
