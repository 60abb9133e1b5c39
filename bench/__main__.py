"""Run the benchmark, print each line as it comes, and exit with 1 if a target is missed."""

import argparse
import os
import sys
from fnmatch import fnmatch
from pathlib import Path

from bench import cliffs, cluster, embeddings, quality, results, scale, speed
from bench.measure import Failed, Meter, machine
from bench.results import Cases, Line

DEFAULT = ["speed/", "small/", "scale/", "embeddings/", "cliffs/", "quality/"]


def all_cases(data: Path | None) -> Cases:
    """Every case, as section/name."""
    sections = {
        "speed": speed.SPEED,
        "small": speed.SMALL,
        "scale": scale.SCALE,
        "embeddings": embeddings.TUNED,
        "cliffs": cliffs.CASES,
        "quality": quality.cases(data) if data else {},
        "dask": cluster.CASES,
        "held-out": speed.HELD_OUT | embeddings.HELD_OUT,
        "sweep": scale.SWEEP,
    }
    return {f"{section}/{name}": case for section, cases in sections.items() for name, case in cases.items()}


def _arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        help=f"run the cases whose names start so; * is a wildcard (default: {' '.join(DEFAULT)})",
    )
    add(
        "--skip", action="append", default=[], metavar="NAME", help="leave out the cases whose names start so"
    )
    add("--list", action="store_true", help="print the names and run nothing")
    add("--data", type=Path, metavar="FOLDER", help="the folder with best_known.csv, for the quality section")
    add("--cores", type=int, default=2, help="the cores that every contender gets (default: 2)")
    add(
        "--timeout",
        type=float,
        default=120,
        metavar="SECONDS",
        help="for each of our own trials (default: 120)",
    )
    add(
        "--without",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="leave out a peer, such as the slow k-means-constrained; its races give our side alone",
    )
    return parser


def _level_the_field(cores: int) -> None:
    """Give every contender the same cores, and let BLAS choose its own kernels."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    os.environ.update(
        dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], str(cores))
    )


def _show(name: str, line: Line) -> None:
    cells = line.cells()
    parts = [
        f"{name:<42}{cells['Kleave']:>8}",
        cells["Speed-up"] and f"vs {cells['Its time']:>7} {cells['Speed-up']:>6}",
        cells["Our SSE"] and f"SSE {cells['Our SSE']:<11}",
        cells["SSE gap"] and f"vs {cells['Its SSE']:<11} {cells['SSE gap']:>8}",
        cells["Added memory"] and f"{cells['Added memory']:>7}",
        line.remark,
        line.target and f"[{line.target}]",
        f"MISS: {', '.join(line.misses)}" if line.misses else "",
        line.against and f"({line.against})",
        "(busy machine)" if line.busy else "",
    ]
    print("  ".join(filter(None, parts)), flush=True)


def main() -> int:
    """Return the exit status."""
    parser = _arguments()
    args = parser.parse_args()
    known = all_cases(args.data)
    for name in args.names:
        if not any(fnmatch(case, f"{name}*") for case in known):
            parser.error(f"no case is named {name} (see --list; the quality section needs --data)")

    def among(case: str, names: list[str]) -> bool:
        return any(fnmatch(case, f"{name}*") for name in names)

    wanted = args.names or ([""] if args.list else DEFAULT)
    chosen = [case for case in known if among(case, wanted) and not among(case, args.skip)]
    if args.list:
        print("\n".join(chosen))
        return 0

    _level_the_field(args.cores)
    meter = Meter(args.timeout, args.without)
    print(machine() + ("" if args.data or args.names else ". Without --data, quality is not measured."))
    missed = []
    for name in chosen:
        try:
            line = known[name](meter)
        except Failed as failure:
            line = Line(job=name, misses=[str(failure)])
        results.record(name, line)
        _show(name, line)
        if line.misses:
            missed.append(name)
    print(
        f"{len(chosen) - len(missed)} of {len(chosen)} met."
        + (f" Missed: {' '.join(missed)}" if missed else "")
    )
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
