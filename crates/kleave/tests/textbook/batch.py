"""Answer many problems with the oracle in one process.

Standard input is a JSON list of [mode, text]; standard output is the JSON list of answers. Besides
the oracle's own modes, `floats` is bisect on `k width values...`, each value taken exactly.
"""

import json
import sys
from fractions import Fraction
from typing import Any

import oracle


def answer(mode: str, text: str) -> str:
    if mode != "floats":
        return oracle.run(mode, text)
    k, width, *words = text.split()
    values: list[Any] = [Fraction(float(word)) for word in words]
    points = oracle.read_points(values, len(values) // int(width), int(width))
    return " ".join(map(str, oracle.bisect(points, int(k))[-1]))


if __name__ == "__main__":
    json.dump([answer(mode, text) for mode, text in json.load(sys.stdin)], sys.stdout)
