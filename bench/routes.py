"""Check distance along links and by costs. Exits with 1 on a miss.

python -m bench.routes FOLDER    # the folder that holds networks/ and plans/
"""

import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import kleave
from bench.checks import Check, run_parts, timed
from bench.networks import Backbone, triangulation
from bench.workloads import EARTH_RADIUS, load

SECONDS = 10


def backbone(data: Path) -> Iterator[Check]:
    """Kdl within 300 km. NetworkX measures each domain along its own links, from its best router."""
    net = Backbone(data / "networks/Kdl.graphml", str(Path(sys.executable).with_name("kleave")))
    labels, seconds = timed(net.labels, "balance --max-radius 300")
    yield labels.max() <= 14, f"Kdl within 300 km, straight: {labels.max()} domains [14] in {seconds:.2f} s"
    labels, seconds = timed(net.labels, "balance --metric links --max-radius 300 --connected")
    points = dict(zip(net.graph, net.points, strict=True))
    for a, b, link in net.graph.edges(data=True):
        link["km"] = 2 * EARTH_RADIUS * np.arcsin(np.linalg.norm(points[a] - points[b]) / 2 / EARTH_RADIUS)
    domains = [net.graph.subgraph(np.array(net.graph)[labels == label]) for label in set(labels)]
    radius = max(nx.radius(domain, weight="km") if nx.is_connected(domain) else np.inf for domain in domains)
    yield (
        len(domains) <= 30 and radius <= 300,
        f"Kdl along links: {len(domains)} domains [30], within {radius:.1f} km, in {seconds:.2f} s",
    )


def river(data: Path) -> Iterator[Check]:
    """Vans by drive time, of which few should cross one of the three bridges."""
    stops = pd.read_csv(data / "plans/stops.csv")
    roads = {"links": data / "plans/roads.csv", "id": "stop", "metric": "links", "link_length": "minutes"}
    plan, seconds = timed(kleave.balance, stops, connected=True, max={"kg": 1200, "m3": 14}, **roads)
    banks = stops.groupby(np.asarray(plan.labels))["bank"].nunique()
    both = int((banks > 1).sum())
    yield both <= 3, f"stops by road: {both} of {len(banks)} vans serve both banks [3], in {seconds:.1f} s"


def scale(_: Path) -> Iterator[Check]:
    """A mesh and a matrix, each beside one a quarter of its size."""
    meshes, matrices = [], []
    for nodes, rows in [(25_000, 5000), (100_000, 10_000)]:
        points, links = triangulation(nodes)
        meshes.append(timed(kleave.BalancedKMeans(100, metric="links").fit, points, links=links)[1])
        costs = cdist(points[:rows], points[:rows])
        matrices.append(timed(kleave.BalancedKMeans(100, metric="precomputed").fit, costs)[1])
    for name, (small, large) in {"mesh of 100,000 nodes": meshes, "10,000 × 10,000 costs": matrices}.items():
        text = f"{name}, k = 100: {large:.1f} s, {large / small:.1f} times a quarter of the input"
        yield large < SECONDS and large <= 4 * small, text


def medoids(_: Path) -> Iterator[Check]:
    """Centres that are rows, without limits, against FasterPAM with the time for its matrix."""
    for workload in ("uniform:10k:2", "cities:10k:3"):
        rows = load(workload)
        ours, seconds = timed(kleave.KMeans(100, centers="rows", objective="distance").fit, rows)
        costs, matrix = timed(cdist, rows, rows)
        theirs, search = timed(import_module("kmedoids").fasterpam, costs, 100, random_state=0)
        cost = costs[np.arange(len(rows)), ours.center_indices_[ours.labels_]].sum()
        speed, gap = (matrix + search) / seconds, cost / theirs.loss - 1
        yield (
            speed >= 2 and gap <= 0,
            f"{workload}: {seconds:.2f} s, {speed:.1f} times as fast, cost {gap:+.2%}",
        )


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, {"backbone": backbone, "river": river, "scale": scale, "medoids": medoids}))
