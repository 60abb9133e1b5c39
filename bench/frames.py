"""Check that frames get the groups of their files, and what a frame adds to the time. Exits with 1 on a miss.

python -m bench.frames FOLDER    # every table in it and below is tried
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from io import BytesIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

import kleave
from bench.checks import Check, run_parts, timed
from bench.workloads import load

polars, geopandas = import_module("polars"), import_module("geopandas")

Reader: TypeAlias = Callable[[Path], Any]


def _text(separator: str, header: bool) -> dict[str, Reader]:
    return {
        "pandas": lambda path: pd.read_csv(_tidied(path), sep=separator, header=0 if header else None),
        "Polars": lambda path: polars.read_csv(
            _tidied(path), separator=separator, has_header=header, infer_schema_length=None
        ),
    }


def _without_index(path: Path) -> Any:
    """Polars would take the index of a pandas frame for one more column."""
    index = (import_module("pyarrow.parquet").read_schema(path).pandas_metadata or {}).get(
        "index_columns", []
    )
    return polars.read_parquet(path).drop(name for name in index if isinstance(name, str))


def _tidied(path: Path) -> BytesIO:
    """Neither library knows NumPy's `#` before a header, and Polars takes no runs of spaces."""
    text = path.read_bytes().removeprefix(b"# ")
    if path.suffix == ".txt":
        text = b"\n".join(b" ".join(line.split()) for line in text.splitlines())
    return BytesIO(text)


def _readers(path: Path) -> Iterator[dict[str, Reader]]:
    """The ways in which each library might be told to read a file, the usual one first."""
    if path.suffix == ".parquet":
        yield {"pandas": geopandas.read_parquet, "Polars": _without_index}
        yield {"pandas": pd.read_parquet}
    elif path.suffix in (".xlsx", ".ods"):
        yield {"pandas": pd.read_excel, "Polars": partial(polars.read_excel, engine="openpyxl")}
    elif path.suffix in (".geojson", ".gpkg", ".json", ".kml", ".shp"):
        yield {"GeoPandas": geopandas.read_file}
    elif path.suffix in (".csv", ".dat", ".tsv", ".txt"):
        yield from (_text(separator, header) for header in (True, False) for separator in ",;\t ")


def _frames(path: Path, rows: int) -> dict[str, Any]:
    """For each library, the first reading that has all the rows in several columns."""
    found: dict[str, Any] = {}
    for name, read in (reader for readers in _readers(path) for reader in readers.items()):
        # Each library has errors of its own for what it cannot read.
        with suppress(Exception, polars.exceptions.PanicException):
            if name not in found and (frame := read(path)).shape[1] > 1 and len(frame) == rows:
                found[name] = frame
    return found


def groups(data: Path) -> Iterator[Check]:
    """Each file that the command line groups as it is, and that a library can read."""
    command, same, different, unread = Path(sys.executable).with_name("kleave"), 0, [], []
    for path in sorted(path for path in data.rglob("*") if any(_readers(path))):
        with TemporaryDirectory() as folder:
            line = [str(command), "balance", str(path), "-k", "3", "-q", "-o", f"{folder}/labels.npy"]
            if subprocess.run(line, capture_output=True, check=False).returncode:
                continue
            expected = np.load(f"{folder}/labels.npy")
        frames = _frames(path, len(expected))
        unread += [] if frames else [path.name]
        for name, frame in frames.items():
            try:
                found = pd.Series(kleave.balance(frame, k=3).labels.to_list(), dtype=float)
                is_same = np.array_equal(found.fillna(-1), expected)
            except ValueError:
                is_same = False
            same += is_same
            different += [] if is_same else [f"{path.name} by {name}"]
    text = f"{same} frames get their file's groups; others: {different}; no library reads {unread}"
    yield not different and same > 0, text


def overhead(_: Path) -> Iterator[Check]:
    """A million places, as a frame and as an array."""
    rows = load("cities:1M:2")
    columns = {"lat": rows[:, 0].clip(-90, 90), "lon": rows[:, 1].clip(-180, 180)}
    rows, model = np.column_stack(list(columns.values())), kleave.BalancedKMeans(100, metric="geographic")
    for name, frame in {
        "pandas": pd.DataFrame(columns),
        "Polars": polars.DataFrame(columns),
    }.items():
        added = median(
            timed(kleave.balance, frame, k=100)[1] / timed(model.fit, rows)[1] - 1 for _ in range(5)
        )
        yield added < 0.1, f"a frame of {name} adds {added:.1%} to the estimator's time [10%]"


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, {"groups": groups, "overhead": overhead}))
