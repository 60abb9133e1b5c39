"""Holds the command line to its limits on files, and to its growth from 1M to 10M rows. Linux only.

Run ``python -m bench.files target/release/kleave [limits|growth|workbook]``. It fails if anything misses.
"""

import argparse
import gzip
import io
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.checks import report

MB = 1_000_000
MEMORY_CAP = 2 << 30
SECONDS_CAP = 10


class Run(NamedTuple):
    """How one command ended."""

    status: int
    message: str
    seconds: float
    peak: int


def _run(*words: object, capped: bool = False) -> Run:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))

    start = time.perf_counter()
    command = [*map(str, words), "--threads", "2", "--quiet"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=cap if capped else None) as child:
        assert child.stderr
        message = child.stderr.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    return Run(
        os.waitstatus_to_exitcode(status), message, time.perf_counter() - start, usage.ru_maxrss * 1024
    )


def _zip(parts: dict[str, Iterable[str]]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, pieces in parts.items():
            with archive.open(name, "w") as part:
                for piece in pieces:
                    part.write(piece.encode())
    return packed.getvalue()


def _xlsx(rows: Iterable[str], shared: str = "") -> bytes:
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="a" Type="' + kind + '/{}" Target="{}"/></Relationships>'
    sheets = f'<workbook xmlns:r="{kind}"><sheets><sheet name="S" r:id="a"/></sheets></workbook>'
    return _zip(
        {
            "[Content_Types].xml": ["<Types/>"],
            "_rels/.rels": [link.format("officeDocument", "xl/workbook.xml")],
            "xl/workbook.xml": [sheets],
            "xl/_rels/workbook.xml.rels": [link.format("worksheet", "worksheets/s.xml")],
            "xl/sharedStrings.xml": [f"<sst><si><t>{shared}</t></si></sst>"],
            "xl/worksheets/s.xml": ["<worksheet><sheetData>", *rows, "</sheetData></worksheet>"],
        }
    )


def _ods(rows: int, columns: int, text: str) -> bytes:
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="string">'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}<text:p>{text}</text:p>'
    table = f'<table:table table:name="S">{row}</table:table-cell></table:table-row></table:table>'
    return _zip(
        {
            "mimetype": ["application/vnd.oasis.opendocument.spreadsheet"],
            "META-INF/manifest.xml": ["<manifest:manifest/>"],
            "content.xml": [table],
        }
    )


def _past_limits() -> Iterator[tuple[str, bytes]]:
    yield "columns.csv", b"1," * 20 * MB + b"1\n"
    yield "cell.csv", b'name,x\n"' + b"a" * 50 * MB + b'",1\n'
    yield "rectangle.csv", b"x" + b"," * 90_000 + b"\n" + b"1\n" * MB
    yield "nesting.geojson", b'{"features":' + b"[" * 10 * MB
    keys = (f'{{"geometry":null,"properties":{{"p{key}":1}}}}' for key in range(90_000))
    yield "keys.geojson", f'{{"features":[{",".join(keys)}]}}'.encode()
    yield "nesting.gml", b"graph [ " * MB
    yield "keys.gml", f"graph [ {''.join(f'node [ id {key} p{key} 1 ]' for key in range(90_000))} ]".encode()
    yield "expansion.csv.gz", gzip.compress(b"1,2\n" * MB) * 500
    yield "expansion.xlsx", _xlsx([" " * MB] * 1000)
    yield "corner.xlsx", _xlsx(['<row><c r="A1"><v>1</v></c><c r="XFD1048576"><v>1</v></c></row>'])
    yield "strings.xlsx", _xlsx(['<row><c t="s"><v>0</v></c></row>'] * 500_000, shared="a" * 30_000)
    yield "repeats.ods", _ods(90_000, 1000, "a")
    yield "strings.ods", _ods(5000, 1000, "a" * 30_000)


def limits(kleave: Path, folder: Path) -> Iterator[tuple[str, bool]]:
    """Each file past a limit must be refused for that reason, within the caps."""

    def refused(name: str, *words: object) -> tuple[str, bool]:
        run = _run(kleave, *words, "-o", folder / "out.csv", capped=True)
        line = f"{name:18}{run.seconds:5.2f} s {run.peak / MB:5.0f} MB  {run.message.strip()[-90:]}"
        return line, run.status in (1, 2) and ("limit" in run.message or "must be" in run.message)

    for name, contents in _past_limits():
        (folder / name).write_bytes(contents)
        del contents
        yield refused(name, "kmeans", folder / name, "-k", 1)
    yield refused("model nesting", "assign", folder / "nesting.geojson", folder / "cell.csv")
    yield refused("k", "kmeans", folder / "cell.csv", "-k", 10**12)


def _places(folder: Path, rows: int) -> Path:
    rng, path = np.random.default_rng(0), folder / f"{rows}.csv"
    with path.open("w") as file:
        file.write("name,lat,lon\n")
        for first in range(0, rows, 100_000):
            points = enumerate(rng.uniform([25, -125], [49, -67], (100_000, 2)).tolist(), first)
            file.writelines(f"site {row},{lat:.5f},{lon:.5f}\n" for row, (lat, lon) in points)
    return path


def workbook(kleave: Path, folder: Path) -> Iterator[tuple[str, bool]]:
    """A million rows go to xlsx in ten times the time of CSV, and in little more memory."""
    path = _places(folder, MB)
    text, book = (
        _run(kleave, "balance", path, "-k", 100, "-o", folder / name) for name in ("a.csv", "a.xlsx")
    )
    is_done = text.status == book.status == 0
    yield (
        f"xlsx {book.seconds:6.2f} s, CSV {text.seconds:.2f} s",
        is_done and book.seconds <= 10 * text.seconds,
    )
    allowed = 2 * path.stat().st_size + 64 * MB + 100 * MB
    yield (
        f"xlsx peak {book.peak / MB:.0f} MB of {allowed / MB:.0f}, CSV {text.peak / MB:.0f}",
        book.peak <= allowed,
    )


def growth(kleave: Path, folder: Path) -> Iterator[tuple[str, bool]]:
    """Ten times the rows take at most 12 times as long, in twice the file beyond the engine's bound."""
    tables = {rows: _places(folder, rows) for rows in (MB, 10 * MB)}
    for verb in ("bisect", "balance", "kmeans"):
        seconds = []
        for rows, path in tables.items():
            runs = [_run(kleave, verb, path, "-k", 100, "-o", folder / "out.csv") for _ in range(3)]
            seconds.append(statistics.median(run.seconds for run in runs))
            # The engine may take its input of two f64 a row, a copy of that, 64 bytes a row and 100 MB.
            size, peak = path.stat().st_size, max(run.peak for run in runs)
            allowed = 2 * size + rows * (16 + 16 + 64) + 100 * MB
            line = (
                f"{verb:8}{rows:>11,} rows {size / MB:4.0f} MB {seconds[-1]:6.2f} s, peak {peak / MB:.0f} MB"
            )
            yield f"{line} of {allowed / MB:.0f}", peak <= allowed and not any(run.status for run in runs)
        yield f"{verb:8}{seconds[1] / seconds[0]:.1f} times as long, of 12", seconds[1] <= 12 * seconds[0]


def main() -> int:
    """Print one line a check, and return 1 if any missed."""
    sections = {"limits": limits, "growth": growth, "workbook": workbook}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kleave", type=Path, help="the binary")
    parser.add_argument("section", nargs="?", choices=sections)
    args = parser.parse_args()
    chosen = [sections[args.section]] if args.section else sections.values()
    with tempfile.TemporaryDirectory() as folder:
        return report((met, line) for section in chosen for line, met in section(args.kleave, Path(folder)))


if __name__ == "__main__":
    sys.exit(main())
