"""Write the latest results into Markdown pages, and draw the chart.

In a page, the text between ``<!-- bench NAME… -->`` and ``<!-- /bench -->`` becomes a table of the cases
whose names start with any NAME. After a ``|``, the marker may list the columns to keep.
"""

import argparse
import math
import re
import sys
from fnmatch import fnmatch
from html import escape
from pathlib import Path

from bench import results
from bench.results import Line, times

_MARKED = re.compile(r"(<!-- bench ([^|>]+?)(?:\|([^>]+?))? -->\n).*?(<!-- /bench -->)", re.DOTALL)
_TEXT_COLUMNS = {"Job", "Workload", "Against", "Remark", "Target", "Met"}


def select(names: list[str]) -> list[Line]:
    """The results of the named cases. Times from a busy machine are not fit to publish."""
    kept = results.read()
    lines: list[Line] = []
    for name in names:
        found = {case: line for case, line in kept.items() if fnmatch(case, f"{name}*")}
        if not found:
            sys.exit(f"there is no result for {name}: run it first")
        if busy := [case for case, line in found.items() if line.busy]:
            sys.exit(f"measured on a busy machine, so run these again: {' '.join(busy)}")
        lines += found.values()
    return lines


def table(lines: list[Line], columns: list[str]) -> str:
    """A Markdown table with these columns, or else with all that are not empty."""
    rows = [line.cells() for line in lines]
    columns = columns or [column for column in rows[0] if any(row[column] for row in rows)]
    rule = ["---" if column in _TEXT_COLUMNS else "---:" for column in columns]
    body = [[row[column] for column in columns] for row in rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [columns, rule, *body])


def chart(lines: list[Line]) -> str:
    """Each race's speed-up as a bar on a logarithmic axis, in SVG."""
    races = [
        (line, line.their_seconds / line.seconds) for line in lines if line.seconds and line.their_seconds
    ]
    ratios = [1.0, *(ratio for _, ratio in races)]
    low, high = math.floor(math.log10(min(ratios))), math.ceil(math.log10(max(*ratios, 10)))
    left, span, top, step = 440, 330, 44, 22
    bottom = top + step * len(races)

    def x(ratio: float) -> float:
        return round(left + span * (math.log10(ratio) - low) / (high - low), 1)

    def text(at: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
        return f'<text x="{at:g}" y="{y:g}" text-anchor="{anchor}"{style}>{escape(words)}</text>'

    title = "How many times as fast Kleave is"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1080 {bottom + 28}" role="img"'
        ' font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(12, 24, title, style=' font-size="16" font-weight="600"'),
    ]
    for tick in (10.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x(tick)} {top}V{bottom}" stroke="#d0d7de"/>')
        parts.append(text(x(tick), bottom + 16, f"{tick:,g}×", "middle"))
    for row, (line, ratio) in enumerate(races):
        y, (start, end) = top + step * row, sorted([x(1), x(ratio)])
        colour = "#0969da" if ratio >= 1 else "#cf222e"
        parts.append(text(left - 8, y + 15, f"{line.job}: {line.workload}", "end"))
        parts.append(f'<rect x="{start}" y="{y + 4}" width="{end - start:.1f}" height="14" fill="{colour}"/>')
        parts.append(text(end + 6, y + 15, f"{times(ratio)} against {line.against}"))
    return "\n".join([*parts, "</svg>\n"])


def _filled(marked: re.Match[str]) -> str:
    columns = [column.strip() for column in marked[3].split(",")] if marked[3] else []
    return marked[1] + table(select(marked[2].split()), columns) + marked[4]


def main() -> None:
    """Rewrite the files named on the command line."""
    parser = argparse.ArgumentParser(prog="python -m bench.publish", description=__doc__)
    parser.add_argument(
        "files", nargs="+", type=Path, help="Markdown pages with markers, or the .svg to write"
    )
    parser.add_argument("--chart", nargs="+", default=["speed/"], metavar="NAME", help="the cases to draw")
    args = parser.parse_args()
    for path in args.files:
        written = (
            chart(select(args.chart)) if path.suffix == ".svg" else _MARKED.sub(_filled, path.read_text())
        )
        path.write_text(written)


if __name__ == "__main__":
    main()
