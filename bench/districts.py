"""Check connected groups under tight limits, and on hubs and trees. Exits with 1 on a miss.

    python -m bench.districts FOLDER [NAME ...]    # the folder with districts/ and areas/

Districts are compared with the plans of Validi, Buchanan and Lykhovyd, whose limits and SSE are in
`districts/published.csv`. Names choose among the lines. Times are CPU seconds of the command on one
thread. It needs the `kleave` command, pandas and SciPy.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay

from bench.checks import Check, report

SECONDS = 2


@dataclass
class Runner:
    """Runs the command for the lines that were chosen."""

    command: str
    names: list[str]

    def wants(self, name: str) -> bool:
        """Whether a line was chosen."""
        return not self.names or any(part in name for part in self.names)

    def __call__(self, flags: str, *arguments: object) -> tuple[dict[str, Any] | None, float]:
        """The summary, or None if the fit failed, and the time."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        words = [self.command, *flags.split(), *map(str, arguments), "--threads", "1", "--json"]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        if done.returncode:
            print(done.stderr, file=sys.stderr)
        return (None if done.returncode else json.loads(done.stdout)), seconds


def districts(folder: Path, run: Runner) -> Iterator[Check]:
    """A line for each state, and one that counts those near the published plan."""
    gaps = []
    for plan in pd.read_csv(folder / "published.csv").to_dict("records"):
        name = plan["name"]
        if not run.wants(name):
            continue
        flags = (
            f"balance -k {plan['k']} --weight population --min-size {plan['min']} --max-size {plan['max']}"
        )
        links = folder / f"{name}-links.csv"
        found, seconds = run(f"{flags} --connected --join-pieces", folder / f"{name}.csv", "--links", links)
        gaps.append(found["sse"] / plan["published_sse"] - 1 if found else np.inf)
        yield gaps[-1] <= 0.01 and seconds <= SECONDS, f"{name}: SSE {gaps[-1]:+.2%} in {seconds:.2f} s"
    if gaps:
        near = sum(gap <= 0.001 for gap in gaps)
        yield near >= len(gaps) - 2, f"{near} of {len(gaps)} within 0.1% of the published SSE [all but 2]"


def most_regions(folder: Path, run: Runner) -> Iterator[Check]:
    """The max-p problem: as many regions as can each have enough people."""
    for people, least in [(20_000, 49), (50_000, 20)] if run.wants("max-p") else []:
        found, seconds = run(f"balance --min POP8={people}", folder / "NY8_bna_utm18.gpkg")
        k = len(found["groups"]) if found else 0
        text = f"max-p, {people} people: {k} regions [at least {least}] in {seconds:.2f} s"
        yield k >= least and seconds <= SECONDS, text


def hubs_and_trees(run: Runner) -> Iterator[Check]:
    """Networks with no cycle, under a greatest size."""
    for shape, nodes, verb, most in [
        ("star", 500, "balance", 50),
        ("star", 20_000, "bisect", 400),
        ("tree", 20_000, "balance", 400),
        ("tree", 20_000, "bisect", 400),
    ]:
        if not run.wants(shape):
            continue
        points = np.random.default_rng(0).random((nodes, 2))
        links = np.column_stack([np.zeros(nodes - 1, int), np.arange(1, nodes)])
        if shape == "tree":
            corners = Delaunay(points).simplices
            sides = np.unique(np.sort(np.vstack([corners[:, :2], corners[:, 1:], corners[:, ::2]])), axis=0)
            lengths = np.linalg.norm(points[sides[:, 0]] - points[sides[:, 1]], axis=1)
            tree = minimum_spanning_tree(coo_array((lengths, sides.T), shape=(nodes, nodes)))
            links = np.column_stack(tree.nonzero())
        with tempfile.TemporaryDirectory() as scratch:
            table, edges = Path(scratch, "nodes.csv"), Path(scratch, "links.csv")
            pd.DataFrame(points, columns=["x", "y"]).to_csv(table, index_label="id")
            pd.DataFrame(links, columns=["source", "target"]).to_csv(edges, index=False)
            found, seconds = run(f"{verb} --max-size {most} --connected", table, "--links", edges)
        k = len(found["groups"]) if found else 0
        text = f"{verb} of a {shape} of {nodes}, at most {most}: {k} groups in {seconds:.2f} s"
        yield k > 0 and seconds <= SECONDS, text


def main() -> int:
    """Return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="such as counties, AL, max-p, star or tree")
    parser.add_argument("--command", default=str(Path(sys.executable).with_name("kleave")))
    args = parser.parse_args()
    run, folder = Runner(args.command, args.names), args.folder
    return report(
        chain(districts(folder / "districts", run), most_regions(folder / "areas", run), hubs_and_trees(run))
    )


if __name__ == "__main__":
    sys.exit(main())
