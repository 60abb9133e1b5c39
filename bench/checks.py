"""What the scripts that check one target each have in common."""

import argparse
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

Check = tuple[bool, str]
"""Whether a target is met, and what was measured."""


def timed(fit: Callable[..., Any], *args: Any, **keywords: Any) -> tuple[Any, float]:
    """The result of a call, and its time."""
    start = time.perf_counter()
    return fit(*args, **keywords), time.perf_counter() - start


def report(checks: Iterable[Check]) -> int:
    """Print each check as it ends, and return the exit status."""
    status = 0
    for met, text in checks:
        print("ok  " if met else "MISS", text, flush=True)
        status |= not met
    return status


def run_parts(description: str | None, parts: Mapping[str, Callable[[Path], Iterable[Check]]]) -> int:
    """Run the parts that the command line names on its folder of data, and return the exit status."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} [default: all]")
    args = parser.parse_args()
    return report(check for part in args.parts or parts for check in parts[part](args.folder))
