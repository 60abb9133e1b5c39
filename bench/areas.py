"""Checks the targets for areas: python -m bench.areas KLEAVE DATA, where DATA holds the public files."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import geopandas
import networkx
import numpy as np
import shapely
from libpysal.weights import Rook

from bench.checks import Check, report

COUNTIES = "us-counties.json"
FILES = [
    "IA_county.shp",
    "NY8_utm18.gpkg",
    "NY8_bna_utm18.gpkg",
    "PA.geojson",
    "PA.kml",
    "boston_tracts.gpkg",
    COUNTIES,
]
RUNS = 5


def _run(kleave: Path, *words: object) -> str:
    line = [str(kleave), *map(str, words), "--threads", "2", "--json"]
    return subprocess.run(line, capture_output=True, text=True, check=True).stdout


def _medians(*jobs: Callable[[], object]) -> list[float]:
    """Seconds for each job, run in turns so that a busy machine slows all alike."""
    seconds: list[list[float]] = [[] for _ in jobs]
    for _ in range(RUNS):
        for job, times in zip(jobs, seconds, strict=True):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in seconds]


def _rook(path: Path) -> Rook:
    return Rook.from_dataframe(geopandas.read_file(path), use_index=False, silence_warnings=True)


def _links(kleave: Path, path: Path, folder: Path) -> set[frozenset[int]]:
    """The pairs of rows that share a border, without the links that join islands."""
    _run(kleave, "kmeans", path, "-k", 1, "--no-connected", "-o", folder / "links.graphml")
    graph = networkx.convert_node_labels_to_integers(networkx.read_graphml(folder / "links.graphml"))
    return {frozenset(link) for link in graph.edges()}


def _neighbours(kleave: Path, data: Path, folder: Path) -> Iterator[Check]:
    for name in FILES:
        theirs = {frozenset((a, b)) for a, others in _rook(data / name).neighbors.items() for b in others}
        ours = _links(kleave, data / name, folder)
        # GEOS settles any dispute. libpysal takes a corner for an edge if both areas repeat that vertex.
        areas = geopandas.read_file(data / name).geometry.make_valid()
        has_border = {pair: shapely.intersection_all(areas[list(pair)]).length > 0 for pair in ours ^ theirs}
        wrong = sum(border != (pair in ours) for pair, border in has_border.items())
        yield (
            not wrong,
            f"{name}: {len(ours)} links; {len(has_border)} differ from libpysal's, {wrong} wrongly",
        )


def _speed(kleave: Path, data: Path) -> Check:
    # One group leaves only the reading, the centroids and the neighbours, with the process's start.
    ours = partial(_run, kleave, "bisect", data / COUNTIES, "-k", 1)
    own, peer = _medians(ours, partial(_rook, data / COUNTIES))
    return (
        peer >= 2 * own,
        f"reading the counties and their neighbours: {own:.3f} s, {peer / own:.1f}× the peer",
    )


def _cells(count: int, path: Path) -> None:
    """Voronoi cells of random points, with about 25 vertices each."""
    points = shapely.multipoints(np.random.default_rng(0).uniform(0, 1000 * count**0.5, (count, 2)))
    cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(points)), points.envelope)
    geopandas.GeoDataFrame(geometry=shapely.segmentize(cells, 180), crs=32633).to_file(path)


def _growth(kleave: Path, folder: Path) -> Iterator[Check]:
    files = [folder / "few.shp", folder / "many.shp"]
    _cells(25_000, files[0])
    _cells(250_000, files[1])
    outputs = ["-o", folder / "out.shp", "--regions", folder / "regions.gpkg"]
    for job, words in [("neighbours", ["bisect", "-k", 1]), ("districts", ["balance", "-k", 25, *outputs])]:
        few, many = _medians(*(partial(_run, kleave, *words, file) for file in files))
        yield (
            many <= 12 * few,
            f"{job} of 25,000 areas: {few:.2f} s; of 250,000: {many:.2f} s, {many / few:.1f}×",
        )


def _checks(kleave: Path, data: Path, folder: Path) -> Iterator[Check]:
    yield from _neighbours(kleave, data, folder)
    sizes = [
        group["size"] for group in json.loads(_run(kleave, "balance", data / COUNTIES, "-k", 25))["groups"]
    ]
    yield max(sizes) - min(sizes) <= 1, f"25 groups of counties have {min(sizes)} to {max(sizes)} each"
    yield _speed(kleave, data)
    yield from _growth(kleave, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kleave", type=Path)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(report(_checks(arguments.kleave, arguments.data, Path(scratch))))
