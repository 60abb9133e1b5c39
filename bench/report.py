"""What the report costs, and how well the regions hold the rows of two public files.

    python -m bench.report target/release/kleave [--data FOLDER]

Needs NumPy, pandas and Shapely. Exits with 1 if a target is missed.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import shapely

from .checks import Check, report

ROWS, RUNS = 1_000_000, 5
MOST_SECONDS, MOST_BYTES, LEAST_INSIDE = 1.0, 3e6, 0.999
WALMART = "sites/1962_2006_walmart_store_openings.csv"
AIRPORTS = "sites/airports.dat"
COUNTIES, MOST_BYTES_OF_AREAS = "areas/us-counties.json", 5e6
FITS = ["balance -k 12", "balance -k 50", "bisect --max-size 500", "kmeans -k 40"]


def run(*words: object) -> float:
    """Run a command and return its seconds."""
    start = time.perf_counter()
    subprocess.run([*map(str, words), "--quiet"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def cost(kleave: Path, folder: Path) -> Iterator[Check]:
    """Time each method on a million places and on a million rows of 16 columns, with and without it."""
    random = np.random.default_rng(0)
    places = pd.DataFrame({"lat": random.uniform(25, 49, ROWS), "lon": random.uniform(-124, -67, ROWS)})
    places.round(5).to_csv(folder / "places.csv", index=False)
    centres = random.normal(0, 3, (30, 16))
    np.save(folder / "wide.npy", centres[random.integers(30, size=ROWS)] + random.normal(size=(ROWS, 16)))
    page = folder / "report.html"
    for verb, file in [("balance", "places.csv"), ("bisect", "places.csv"), ("bisect", "wide.npy")]:
        fit = [kleave, verb, folder / file, "-k", 100]
        added = median(run(*fit, "--report", page) - run(*fit) for _ in range(RUNS))
        size = page.stat().st_size
        met = added < MOST_SECONDS and size < MOST_BYTES and b"draws a sample of" in page.read_bytes()
        yield met, f"{verb} {file}: the report adds {added:.2f} s and has {size / 1e6:.2f} MB"


def areas(kleave: Path, folder: Path, data: Path) -> Iterator[Check]:
    """Weigh the page that draws every county of the United States."""
    page = folder / "report.html"
    run(kleave, "bisect", data / COUNTIES, "-k", 25, "--report", page, "-o", folder / "rows.csv")
    size = page.stat().st_size
    yield size < MOST_BYTES_OF_AREAS, f"bisect {COUNTIES}: the report has {size / 1e6:.2f} MB"


def containment(kleave: Path, folder: Path, data: Path) -> Iterator[Check]:
    """Count the stores and airports that lie in their own group's region."""
    for file, position, header in [(WALMART, [12, 13], 0), (AIRPORTS, [7, 8], None)]:
        for fit in FITS:
            files = ["-o", folder / "rows.csv", "--regions", folder / "regions.geojson"]
            run(kleave, *fit.split(), data / file, "--lat", position[0], "--lon", position[1], *files)
            rows = pd.read_csv(folder / "rows.csv", header=header)
            rows = rows[rows.iloc[:, -1].notna()]  # An airport at 0, 0 has no position, and so no group.
            features = json.loads((folder / "regions.geojson").read_bytes())["features"]
            regions = shapely.from_geojson([json.dumps(feature) for feature in features])
            latitude, longitude = (rows.iloc[:, column - 1] for column in position)
            inside = shapely.intersects_xy(regions[rows.iloc[:, -1].astype(int) - 1], longitude, latitude)
            valid = shapely.is_valid(regions)
            found = f"{inside.sum()} of {len(rows)} inside, {valid.sum()} of {len(valid)} valid"
            yield bool(valid.all() and inside.mean() >= LEAST_INSIDE), f"{fit} {file}: {found}"


def main() -> None:
    """Run the checks that the arguments allow."""
    parser = argparse.ArgumentParser(description="Measure the report and the regions.")
    parser.add_argument("kleave", type=Path, help="a release build of the command")
    parser.add_argument("--data", type=Path, help=f"the folder with {WALMART}, {AIRPORTS} and {COUNTIES}")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        checks = [cost(args.kleave, Path(folder))]
        if args.data:
            checks += [check(args.kleave, Path(folder), args.data) for check in (areas, containment)]
        sys.exit(report(check for some in checks for check in some))


if __name__ == "__main__":
    main()
