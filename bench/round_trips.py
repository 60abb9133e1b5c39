"""Round trips with PySpark and OSMnx, which are too large for the tests to depend on.

Install ``pyspark`` (which needs Java) and ``osmnx``, and run
``python -m bench.round_trips target/release/kleave``. It fails if anything differs.
"""

import argparse
import datetime
import decimal
import importlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.checks import report

POINTS = np.random.default_rng(0).uniform([59.9, 10.7], [60.0, 10.9], (60, 2)).round(6).tolist()


def _balance(kleave: Path, source: Path, output: Path) -> None:
    subprocess.run([kleave, "balance", source, "-k", "4", "-o", output, "--quiet"], check=True)


def _twin(kleave: Path, folder: Path, header: str) -> list[int]:
    """The groups of the points as CSV."""
    (folder / "twin.csv").write_text(header + "\n" + "".join(f"{a},{b}\n" for a, b in POINTS))
    _balance(kleave, folder / "twin.csv", folder / "twin.npy")
    return [int(label) for label in np.load(folder / "twin.npy")]


def spark(kleave: Path, folder: Path) -> Iterator[tuple[str, bool]]:
    """Spark writes a folder of files, with its own copy of the schema and 96-bit timestamps."""
    builder = importlib.import_module("pyspark.sql").SparkSession.builder.master("local[1]")
    builder = builder.config("spark.ui.enabled", "false").config("spark.driver.host", "127.0.0.1")
    session = builder.getOrCreate()
    others = (datetime.datetime(9999, 12, 31), datetime.timedelta(days=2), {"k": [decimal.Decimal("1.50")]})
    rows = [(f"r{row:02}", a, b, f"side {row % 2}", *others) for row, (a, b) in enumerate(POINTS)]
    schema = "name string, a double, b double, side string, valid_to timestamp, wait interval day to second"
    frame = session.createDataFrame(rows, schema + ", prices map<string, array<decimal(5, 2)>>").repartition(
        3
    )
    twin = _twin(kleave, folder, "a,b")
    for name, writer in [("files", frame.write), ("partitions", frame.write.partitionBy("side"))]:
        source, output = folder / name, folder / f"{name}.parquet"
        writer.parquet(str(source))
        _balance(kleave, source, output)
        before, after = (session.read.parquet(str(path)).orderBy("name") for path in (source, output))
        yield f"Spark {name}: the groups of the CSV twin", [row.cluster for row in after.collect()] == twin
        after = after.drop("cluster")
        yield (
            f"Spark {name}: other columns equal",
            (after.dtypes, after.collect()) == (before.dtypes, before.collect()),
        )
    session.stop()


def osmnx(kleave: Path, folder: Path) -> Iterator[tuple[str, bool]]:
    """OSMnx keeps positions in x and y, and every value as a string."""
    ox, nx = importlib.import_module("osmnx"), importlib.import_module("networkx")
    graph = nx.MultiDiGraph(crs="epsg:4326")
    for node, (lat, lon) in enumerate(POINTS):
        graph.add_node(node, x=lon, y=lat, street_count=node % 4 + 1)
        graph.add_edge(node, (node + 1) % len(POINTS), osmid=[node, 7], length=node + 0.5, oneway=False)
    ox.save_graphml(graph, folder / "in.graphml")
    _balance(kleave, folder / "in.graphml", folder / "out.graphml")
    before, after = (ox.load_graphml(folder / name) for name in ("in.graphml", "out.graphml"))
    labels = [int(data.pop("cluster")) for _, data in after.nodes(data=True)]
    yield "OSMnx: the groups of the CSV twin", labels == _twin(kleave, folder, "lat,lon")
    yield "OSMnx: other attributes equal", nx.utils.graphs_equal(before, after)


def main() -> int:
    """Print one line a check, and return 1 if any missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kleave", type=Path, help="the binary")
    kleave = parser.parse_args().kleave
    with tempfile.TemporaryDirectory() as folder:
        return report(
            (met, line) for program in (osmnx, spark) for line, met in program(kleave, Path(folder))
        )


if __name__ == "__main__":
    sys.exit(main())
