"""Writes the example files beside this script. All their rows are synthetic, and the same every run."""

import csv
import json
import math
import random
import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

# Latitude, longitude and a share of the sites, around inland cities so that none falls in the sea.
MARKETS = [
    (33.75, -84.39, 6),  # Atlanta
    (35.23, -80.84, 4),  # Charlotte
    (36.16, -86.78, 3),  # Nashville
    (39.96, -83.00, 5),  # Columbus
    (40.27, -76.88, 7),  # Harrisburg
    (42.65, -73.76, 4),  # Albany
    (39.77, -86.16, 4),  # Indianapolis
    (38.63, -90.20, 4),  # St. Louis
    (44.98, -93.27, 4),  # Minneapolis
    (39.10, -94.58, 3),  # Kansas City
    (35.15, -90.05, 3),  # Memphis
    (32.78, -96.80, 7),  # Dallas
    (30.27, -97.74, 4),  # Austin
    (39.74, -104.99, 4),  # Denver
    (35.08, -106.65, 2),  # Albuquerque
    (33.45, -112.07, 4),  # Phoenix
    (40.76, -111.89, 2),  # Salt Lake City
    (36.17, -115.14, 3),  # Las Vegas
    (38.58, -121.49, 4),  # Sacramento
    (46.60, -120.51, 3),  # Yakima
]

# Name, latitude, longitude and the most stores that it can serve.
DEPOTS = [
    ("Reno", 39.53, -119.81, 90),
    ("Denver", 39.74, -104.99, 90),
    ("Dallas", 32.78, -96.80, 100),
    ("St. Louis", 38.63, -90.20, 120),
    ("Atlanta", 33.75, -84.39, 100),
    ("Pittsburgh", 40.44, -80.00, 130),
]

# The depots around the town of stops.csv, in the same form.
HUBS = [("North", 48.26, 11.29, 220), ("West", 48.18, 11.21, 220), ("East", 48.17, 11.38, 220)]

# Bands from west to east, each with its southern and northern territory.
TERRITORIES = [("Southwest", "Northwest"), ("South", "Midwest"), ("Southeast", "Northeast")]

# Share of the customers, then the typical age, income, orders a year, basket and days since an order.
SEGMENTS = [
    (4, 27, 32_000, 14, 25, 20),
    (3, 41, 68_000, 30, 85, 8),
    (2, 55, 115_000, 7, 240, 45),
    (3, 66, 41_000, 3, 50, 190),
]


def _write(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with Path(__file__).with_name(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def _position(rng: random.Random) -> tuple[str, str]:
    lat, lon, _ = rng.choices(MARKETS, [market[2] for market in MARKETS])[0]
    reach, bearing = 1.35 * rng.random() ** 0.8, rng.uniform(0, math.tau)
    east = reach * math.sin(bearing) / math.cos(math.radians(lat))
    return f"{lat + reach * math.cos(bearing):.4f}", f"{lon + east * 0.8:.4f}"


def _store(rng: random.Random, number: int) -> list[object]:
    return [f"S{number:04}", *_position(rng), round(rng.lognormvariate(6.6, 0.5))]


def _last_year(rng: random.Random) -> list[list[object]]:
    """Six territories of 100 stores, drawn with a ruler. Then 30 stores close and 45 open."""
    stores = sorted((_store(rng, number) for number in range(1, 601)), key=lambda store: float(str(store[2])))
    rows = []
    for band, names in enumerate(TERRITORIES):
        members = sorted(stores[200 * band : 200 * (band + 1)], key=lambda store: float(str(store[1])))
        rows += [[*store, names[rank // 100]] for rank, store in enumerate(members)]
    kept = sorted(rng.sample(rows, 570), key=lambda store: str(store[0]))
    return kept + [[*_store(rng, number), ""] for number in range(601, 646)]


def _accounts(rng: random.Random) -> Iterable[Sequence[object]]:
    """Each account has the nearest rep. The largest are locked to it, and a few neighbours share a parent."""
    for number in range(1, 501):
        name, lat, lon, revenue = _store(rng, number)
        place = (float(str(lat)), float(str(lon)))
        rep = min(DEPOTS, key=lambda depot: math.dist(place, depot[1:3]))[0]
        market = min(range(len(MARKETS)), key=lambda index: math.dist(place, MARKETS[index][:2]))
        is_locked = int(str(revenue)) > 1900
        parent = f"P{market + 1:02}" if rng.random() < 0.12 and not is_locked else ""
        yield [f"A{str(name)[1:]}", lat, lon, revenue, parent, rep, rep if is_locked else ""]


def _stop(rng: random.Random, number: int) -> list[object]:
    """A delivery in a town, or now and then in the country around it."""
    spread, kg = (0.1 if rng.random() < 0.1 else 0.03), round(rng.lognormvariate(2.6, 0.7), 1)
    place = [f"{rng.gauss(48.2, spread):.5f}", f"{rng.gauss(11.3, 1.5 * spread):.5f}"]
    volume = round(kg * rng.lognormvariate(-4.6, 0.5), 3)
    return [f"D{number:03}", *place, kg, volume, rng.choice(["Mon", "Tue", "Wed"])]


def _drive_times(stops: Sequence[Sequence[object]]) -> str:
    """An answer in the shape of OSRM's: a grid of streets, and a slow river crossing at 11.32° E."""

    def seconds(lat: float, lon: float, stop: Sequence[object]) -> int:
        to_lat, to_lon = float(str(stop[1])), float(str(stop[2]))
        km = 111 * abs(to_lat - lat) + 74 * abs(to_lon - lon)
        return round(90 * km) + (420 if (lon < 11.32) != (to_lon < 11.32) else 0)

    durations = [[seconds(lat, lon, stop) for stop in stops] for _, lat, lon, _ in HUBS]
    return json.dumps({"code": "Ok", "durations": durations}, separators=(",", ":")) + "\n"


def _customer(rng: random.Random, number: int) -> list[object]:
    _, age, income, orders, basket, idle = rng.choices(SEGMENTS, [segment[0] for segment in SEGMENTS])[0]
    return [
        f"{number:05}",
        rng.choice(["web", "shop", "phone"]),
        max(18, round(rng.gauss(age, 5))),
        "" if rng.random() < 0.02 else round(income * rng.lognormvariate(0, 0.2) / 100) * 100,
        round(orders * rng.lognormvariate(0, 0.3)),
        f"{basket * rng.lognormvariate(0, 0.25):.2f}",
        round(idle * rng.lognormvariate(0, 0.4)),
    ]


def _router(rng: random.Random, number: int) -> list[object]:
    x, y, spread = rng.choice(
        [(180, 220, 60), (520, 160, 40), (800, 420, 80), (430, 620, 50), (170, 810, 35)]
    )
    return [f"r{number:03}", round(rng.gauss(x, spread)), round(rng.gauss(y, spread))]


def _backbone(rng: random.Random) -> str:
    """Routers linked by a shortest spanning tree, some rings and a few long hauls, as GraphML."""
    places = [_position(rng) for _ in range(160)]
    points = [(float(lat), float(lon)) for lat, lon in places]
    pairs = sorted(
        combinations(range(len(points)), 2), key=lambda pair: math.dist(*(points[n] for n in pair))
    )
    piece, links = list(range(len(points))), []
    for rank, (a, b) in enumerate(pairs):
        if piece[a] != piece[b] or rng.random() < (0.08 if rank < 500 else 0.006 if rank < 4000 else 0):
            links.append((a, b))
            piece = [piece[a] if label == piece[b] else label for label in piece]
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '  <key id="lat" for="node" attr.name="Latitude" attr.type="double"/>',
        '  <key id="lon" for="node" attr.name="Longitude" attr.type="double"/>',
        '  <graph edgedefault="undirected">',
    ]
    for node, (lat, lon) in enumerate(places):
        data = f'<data key="lat">{lat}</data><data key="lon">{lon}</data>' if node % 50 else ""
        lines.append(f'    <node id="r{node}">{data}</node>')
    lines += [f'    <edge source="r{a}" target="r{b}"/>' for a, b in links]
    return "\n".join([*lines, "  </graph>", "</graphml>", ""])


def _nodes(graph: str) -> list[tuple[str, str, str]]:
    return re.findall(r'<node id="(.*?)">(?:<data key="lat">(.*?)</data><data key="lon">(.*?)<)?', graph)


def _latencies(rng: random.Random, graph: str) -> Iterable[Sequence[object]]:
    """Each link of the backbone with its delay: light in a winding fibre, and a router's own."""
    places = {node: (111 * float(lat), 88 * float(lon)) for node, lat, lon in _nodes(graph) if lat}
    for a, b in re.findall(r'source="(.*?)" target="(.*?)"', graph):
        km = math.dist(places[a], places[b]) if a in places and b in places else 100
        yield a, b, f"{0.1 + km * rng.uniform(1.1, 1.8) / 200:.2f}"


def _wards(rng: random.Random) -> Iterable[Sequence[object]]:
    """A town of 12 by 9 wards with a lake in it and two islands off it, in metres of UTM zone 33N."""
    corners = {
        (i, j): (500_000 + 800 * i + rng.randint(-260, 260), 5_400_000 + 800 * j + rng.randint(-260, 260))
        for i in range(16)
        for j in range(10)
    }
    lake = {(3, 5), (4, 5), (4, 6)}
    cells = [(i, j) for j in range(9) for i in range(12) if (i, j) not in lake] + [(13, 2), (14, 6)]
    for number, (i, j) in enumerate(cells, 1):
        ring = [corners[corner] for corner in [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)]]
        people = rng.randint(300, 900) + round(2500 * math.exp(-((i - 8) ** 2 + (j - 3) ** 2) / 9))
        yield f"Ward {number}", people, ring


def _write_shapefile(name: str, wards: Iterable[Sequence[object]]) -> None:
    """Writes by way of GeoPandas, so that the example is a file as another program saves it."""
    import geopandas
    import shapely

    names, people, rings = zip(*wards, strict=True)
    columns = {"ward": names, "people": people, "geometry": [shapely.Polygon(ring) for ring in rings]}
    frame = geopandas.GeoDataFrame(columns, crs="EPSG:32633")
    frame.to_file(Path(__file__).with_name(name), DBF_DATE_LAST_UPDATE="2000-01-01")


def _main() -> None:
    rng = random.Random(1)
    sites = ["store", "lat", "lon", "revenue"]
    _write("stores.csv", sites, (_store(rng, number) for number in range(1, 601)))
    _write("new-stores.csv", sites, (_store(rng, number) for number in range(601, 625)))
    _write("last-year.csv", [*sites, "territory"], _last_year(random.Random(3)))
    _write("depots.csv", ["name", "lat", "lon", "capacity"], DEPOTS)
    traits = ["customer_id", "channel", "age", "income", "orders", "basket", "days_idle"]
    _write("customers.csv", traits, (_customer(rng, number) for number in range(1, 401)))
    _write("routers.csv", ["router", "x", "y"], (_router(rng, number) for number in range(1, 121)))
    graph = _backbone(random.Random(2))
    Path(__file__).with_name("backbone.graphml").write_text(graph, encoding="utf-8")
    _write("backbone.csv", ["router", "lat", "lon"], _nodes(graph))
    _write("latency.csv", ["source", "target", "ms"], _latencies(random.Random(7), graph))
    accounts = ["account", "lat", "lon", "revenue", "parent", "rep", "locked"]
    _write("accounts.csv", accounts, _accounts(random.Random(5)))
    _write("reps.csv", ["name", "lat", "lon"], (depot[:3] for depot in DEPOTS))
    rng = random.Random(6)
    stops = [_stop(rng, number) for number in range(1, 601)]
    _write("stops.csv", ["stop", "lat", "lon", "kg", "m3", "day"], stops)
    _write("hubs.csv", ["name", "lat", "lon", "capacity"], HUBS)
    Path(__file__).with_name("osrm-table.json").write_text(_drive_times(stops), encoding="utf-8")
    vans = [
        (f"Van {number}", 1200 if number <= 6 else 800, 14 if number <= 6 else 8) for number in range(1, 15)
    ]
    _write("vans.csv", ["name", "max_kg", "max_m3"], vans)
    _write_shapefile("wards.shp", _wards(random.Random(4)))


if __name__ == "__main__":
    _main()
