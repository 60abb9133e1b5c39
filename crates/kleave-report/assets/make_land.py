"""Write land.json from land-50m.json of the npm package world-atlas 2.0.2.

    python make_land.py land-50m.json > land.json

The result lists rings. Each is x, y, then steps dx, dy, in hundredths of a degree. Longitudes run
on past 180 where a ring crosses it. Needs Shapely.
"""

import json
import sys
from itertools import accumulate, pairwise
from pathlib import Path

from shapely import LineString

UNITS = 100
TURN = 360 * UNITS
TOLERANCE = 1.5


def main() -> None:
    """Join the arcs of each ring, unwrap it, thin it and print its steps."""
    topology = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = []
    for steps in topology["arcs"]:
        xs, ys = (
            [round((value * scale[axis] + shift[axis]) * UNITS) for value in accumulate(values)]
            for axis, values in enumerate(zip(*steps, strict=True))
        )
        arcs.append(list(zip(xs, ys, strict=True)))
    rings = []
    for polygon in topology["objects"]["land"]["geometries"][0]["arcs"]:
        for indices in polygon:
            points = [p for i in indices for p in (arcs[i] if i >= 0 else arcs[~i][::-1])]
            ring = points[:1]
            for x, y in points[1:]:
                ring.append((x + TURN * round((ring[-1][0] - x) / TURN), y))
            if ring[-1][0] != ring[0][0]:  # Antarctica goes round the pole.
                ring += [(ring[-1][0], -90 * UNITS), (ring[0][0], -90 * UNITS), ring[0]]
            thin = [(int(x), int(y)) for x, y in LineString(ring).simplify(TOLERANCE).coords][:-1]
            if len({y for _, y in thin}) > 1 and len(thin) > 2:
                rings.append([v for a, b in pairwise([(0, 0), *thin]) for v in (b[0] - a[0], b[1] - a[1])])
    print(json.dumps(rings, separators=(",", ":")))


if __name__ == "__main__":
    main()
