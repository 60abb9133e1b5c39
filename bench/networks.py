"""Check connected groups on real backbones and on a large planar graph. Exits with 1 on a miss.

    python -m bench.networks FOLDER    # the folder with the Topology Zoo's Kdl, Cogentco and Chinanet

It needs the `kleave` package and command, NetworkX, SciPy and scikit-learn.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.spatial import Delaunay
from sklearn.cluster import AgglomerativeClustering

from bench.checks import Check, report, timed
from bench.workloads import EARTH_RADIUS

BACKBONES = ["Kdl", "Cogentco", "Chinanet"]


class Backbone:
    """A topology, with its routers as points in km and its SSE computed apart from Kleave."""

    def __init__(self, path: Path, command: str) -> None:
        self.path, self.command = path, command
        self.graph = nx.Graph(nx.read_graphml(path))
        known = {}
        for node, data in self.graph.nodes(data=True):
            if "Latitude" in data:
                lat, lon = np.radians([data["Latitude"], data["Longitude"]])
                known[node] = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        while wave := nx.node_boundary(self.graph, known):
            sums = {node: sum(known[other] for other in self.graph[node] if other in known) for node in wave}
            known |= {node: total / np.linalg.norm(total) for node, total in sums.items()}
        self.points = EARTH_RADIUS * np.array([known[node] for node in self.graph])

    def run(self, flags: str, output: Path) -> subprocess.CompletedProcess[str]:
        """Run the command line on the file."""
        verb, *rest = flags.split()
        command = [self.command, verb, str(self.path), *rest, "-o", str(output)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def labels(self, flags: str) -> NDArray[Any]:
        """Each node's group, as NetworkX reads it from the output."""
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "domains.graphml")
            self.run(flags, output).check_returncode()
            written = nx.read_graphml(output)
        return np.array([written.nodes[node]["cluster"] for node in self.graph])

    def holds_together(self, labels: NDArray[Any], k: int) -> bool:
        """Whether there are k groups, each in one piece."""
        groups = [np.array(self.graph)[labels == group] for group in range(1, k + 1)]
        return len(set(labels)) == k and all(nx.is_connected(self.graph.subgraph(nodes)) for nodes in groups)

    def sse(self, labels: NDArray[Any]) -> float:
        """In chord km², about centres on the sphere."""
        groups = [self.points[labels == group] for group in set(labels)]
        centres = [group.sum(axis=0) * EARTH_RADIUS / np.linalg.norm(group.sum(axis=0)) for group in groups]
        return sum(
            float(((group - centre) ** 2).sum()) for group, centre in zip(groups, centres, strict=True)
        )


def backbones(folder: Path, command: str) -> Iterator[Check]:
    """Connectivity, SSE and sizes for k = 4, 8 and 12."""
    ratios = []
    for name in BACKBONES:
        net = Backbone(folder / f"{name}.graphml", command)
        for k in (4, 8, 12):
            fits = [
                net.labels(f"{verb} -k {k} --connected") for verb in ("bisect", "bisect --refine", "balance")
            ]
            ward = AgglomerativeClustering(k, connectivity=nx.to_scipy_sparse_array(net.graph)).fit_predict(
                net.points
            )
            free = net.sse(net.labels(f"bisect -k {k}"))
            plain, refined, balanced, peer = (net.sse(labels) / free for labels in (*fits, ward))
            ratios.append((plain, refined))
            sizes = np.bincount(fits[2])[1:]
            even = int(np.ptp(sizes)) <= 1 or (name == "Chinanet" and k > 4)
            yield (
                all(net.holds_together(labels, k) for labels in fits)
                and refined <= peer * (1 + 1e-9)
                and even,
                f"{name} k={k}: SSE over unconstrained bisect {plain:.3f}, refined {refined:.3f}, "
                f"Ward {peer:.3f}, balance {balanced:.3f} with sizes {sizes.min()} to {sizes.max()}",
            )
    for what, values, target in zip(
        ("bisect", "refined"), zip(*ratios, strict=True), (1.22, 1.15), strict=True
    ):
        mean = statistics.geometric_mean(values)
        yield mean <= target, f"{what}: geometric mean {mean:.3f} [at most {target}]"
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "domains.csv")
        failed = net.run("balance -k 12 --tolerance 10% --connected", output)
        refused = failed.returncode == 1 and "nearest" in failed.stderr and not output.exists()
    yield refused, f"Chinanet k=12 within 10%: {failed.stderr.strip()}"


def seconds(job: Callable[[], object], runs: int) -> float:
    """The median time."""
    return statistics.median(timed(job)[1] for _ in range(runs))


def triangulation(nodes: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Uniform points, and the sides of their Delaunay triangles."""
    points = np.random.default_rng(0).random((nodes, 2))
    triangles = Delaunay(points).simplices
    links = np.unique(
        np.sort(np.vstack([triangles[:, [0, 1]], triangles[:, [1, 2]], triangles[:, [0, 2]]])), axis=0
    )
    return points, links


def planar(nodes: int = 100_000, k: int = 100) -> Iterator[Check]:
    """Time on a triangulation of uniform points, with two threads."""
    from kleave import BalancedKMeans, BisectingKMeans

    points, links = triangulation(nodes)
    connectivity = coo_array((np.ones(len(links)), links.T), shape=(nodes, nodes))
    ward = seconds(partial(AgglomerativeClustering(k, connectivity=connectivity).fit, points), 1)
    makers: dict[str, Callable[..., Any]] = {
        "bisect": BisectingKMeans,
        "refined": partial(BisectingKMeans, refine=True),
        "balance": BalancedKMeans,
    }
    for name, make in makers.items():
        free, linked = make(k, n_jobs=2), make(k, n_jobs=2, connected=True)
        without, with_links = (
            seconds(partial(free.fit, points), 5),
            seconds(partial(linked.fit, points, links=links), 5),
        )
        inner = nx.empty_graph(nodes)
        inner.add_edges_from(links[linked.labels_[links[:, 0]] == linked.labels_[links[:, 1]]].tolist())
        yield (
            nx.number_connected_components(inner) == k and with_links <= 10 * without and with_links < ward,
            f"planar {name}: {with_links:.3f} s, {with_links / without:.1f} times the fit without links "
            f"[at most 10]; Ward {ward:.1f} s; SSE {linked.inertia_ / free.inertia_:.3f} times",
        )


def main() -> int:
    """Return the exit status."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, nargs="?", help="without it, only the planar graph is measured")
    parser.add_argument(
        "--command", default=str(Path(sys.executable).with_name("kleave")), help="the kleave command"
    )
    parser.add_argument("--untimed", action="store_true", help="leave out the planar graph")
    args = parser.parse_args()
    quality = backbones(args.folder, args.command) if args.folder else ()
    return report(chain(quality, () if args.untimed else planar()))


if __name__ == "__main__":
    sys.exit(main())
