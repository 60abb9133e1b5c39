"""Write borders.json and towns.json from Natural Earth's 1:10m shapefiles.

    python make_bearings.py /usr/share/magics/10m

That folder is in Debian's libmagics++-data 4.13.0. borders.json has two lists of lines, between countries
and between their provinces, in the form of land.json. towns.json lists name, x and y in the same units,
the most prominent first. Needs GeoPandas.
"""

import json
import sys
from pathlib import Path

import geopandas
import shapely
from make_land import TOLERANCE, UNITS, steps

# Natural Earth's own advice on when to draw a province. This keeps the states of Germany and Mexico and
# the regions of France and Italy, but not their counties.
MOST_ZOOM = 7


def lines(frame: geopandas.GeoDataFrame) -> list[list[int]]:
    """Join the lines end to end and thin them."""
    joined = shapely.line_merge(shapely.multilinestrings(shapely.get_parts(frame.geometry)))
    thin = shapely.simplify(shapely.get_parts(joined), TOLERANCE / UNITS, preserve_topology=False)
    return [steps([(round(x * UNITS), round(y * UNITS)) for x, y in line.coords]) for line in thin]


def main() -> None:
    """Write both files beside this one."""

    def read(name: str) -> geopandas.GeoDataFrame:
        return geopandas.read_file(Path(sys.argv[1]) / f"ne_10m_{name}.shp", encoding="cp1252")

    def write(name: str, value: object) -> None:
        text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
        Path(__file__).with_name(name).write_text(text + "\n", encoding="utf-8")

    provinces = read("admin_1_states_provinces_lines")
    borders = [read("admin_0_boundary_lines_land"), provinces[provinces.min_zoom <= MOST_ZOOM]]
    write("borders.json", [lines(frame) for frame in borders])
    towns = read("populated_places_simple").sort_values(["scalerank", "pop_max"], ascending=[True, False])
    places = zip(towns.name, towns.geometry, strict=True)
    write("towns.json", [[name, round(at.x * UNITS), round(at.y * UNITS)] for name, at in places])


if __name__ == "__main__":
    main()
