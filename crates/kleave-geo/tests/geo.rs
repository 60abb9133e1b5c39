//! Centroids, neighbours and unions, on tilings whose answers are known from how they are made.

use geo_types::{Coord, LineString, MultiPolygon, Polygon, Rect};
use kleave_geo::Surface::{Plane, Sphere};
use kleave_geo::{TooIntricate, centroid, dissolve, neighbours, signed_area};

fn rectangle(x: f64, y: f64, width: f64, height: f64) -> MultiPolygon {
    Rect::new((x, y), (x + width, y + height)).to_polygon().into()
}

fn polygon(points: &[(f64, f64)]) -> MultiPolygon {
    Polygon::new(points.to_vec().into(), Vec::new()).into()
}

fn size(area: &MultiPolygon) -> f64 {
    let rings = area.iter().flat_map(|polygon| [polygon.exterior()].into_iter().chain(polygon.interiors()));
    rings.map(|ring| signed_area(&ring.0)).sum()
}

/// Seeded numbers from 0 to 1.
fn random(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// Rows of bricks of whole lengths, as `[x, y, length]`: full of T-junctions and of shared corners.
fn bricks(seed: u64) -> Vec<[f64; 3]> {
    let (mut next, mut bricks) = (random(seed), Vec::new());
    for y in 0..6 {
        let mut x = 0.0;
        while x < 9.0 {
            let length = (1.0 + 3.0 * next()).floor();
            if next() < 0.9 {
                bricks.push([x, f64::from(y), length]);
            }
            x += length;
        }
    }
    bricks
}

fn naive_neighbours(bricks: &[[f64; 3]]) -> Vec<[u32; 2]> {
    let pairs = (0..bricks.len()).flat_map(|a| (a + 1..bricks.len()).map(move |b| [a, b]));
    let adjoin = |pair: &[usize; 2]| {
        let [[x, y, length], [other_x, other_y, other_length]] = pair.map(|at| bricks[at]);
        let overlap = (x + length).min(other_x + other_length) - x.max(other_x);
        (y == other_y && overlap == 0.0) || ((y - other_y).abs() == 1.0 && overlap > 0.0)
    };
    pairs.filter(adjoin).map(|pair| pair.map(|at| at as u32)).collect()
}

/// Each brick grown by `margin`, with each corner then moved by up to `jitter`, and put on the map.
fn drawn(bricks: &[[f64; 3]], margin: f64, jitter: f64, place: impl Fn(Coord) -> Coord) -> Vec<MultiPolygon> {
    let mut next = random(7);
    let draw = |&[x, y, length]: &[f64; 3]| {
        let grown = rectangle(x - margin, y - margin, length + 2.0 * margin, 1.0 + 2.0 * margin);
        let corners = grown.0[0].exterior().0[..4].iter();
        let mut ring: LineString =
            corners.map(|&p| place(p + Coord { x: next() - 0.5, y: next() - 0.5 } * 2.0 * jitter)).collect();
        if next() < 0.5 {
            ring.0.reverse();
        }
        Polygon::new(ring, Vec::new()).into()
    };
    bricks.iter().map(draw).collect()
}

fn turned(p: Coord) -> Coord {
    Coord { x: 5e5 + 800.0 * p.x - 600.0 * p.y, y: 4e6 + 600.0 * p.x + 800.0 * p.y } / 3.0
}

fn across_180(p: Coord) -> Coord {
    let x = 179.0 + p.x / 4.0;
    Coord { x: if x > 180.0 { x - 360.0 } else { x }, y: 60.0 + p.y / 8.0 }
}

#[test]
fn borders_count_and_corners_do_not_however_they_are_drawn() {
    for seed in 0..20 {
        let bricks = bricks(seed);
        let expected = naive_neighbours(&bricks);
        for (margin, jitter) in
            [(0.0, 0.0), (0.0, 1e-9), (0.0, 4e-4), (-5e-4, 0.0), (0.02, 0.0), (0.02, 0.003)]
        {
            let found = [
                neighbours(&drawn(&bricks, margin, jitter, |p| p), Plane),
                neighbours(&drawn(&bricks, margin, jitter, turned), Plane),
                neighbours(&drawn(&bricks, margin, jitter, across_180), Sphere),
            ];
            for (map, found) in found.into_iter().enumerate() {
                assert_eq!(
                    found.unwrap(),
                    expected,
                    "seed {seed}, map {map}, margin {margin}, jitter {jitter}"
                );
            }
        }
        assert!(neighbours(&drawn(&bricks, -0.01, 0.0, turned), Plane).unwrap().is_empty());
    }
}

#[test]
fn holes_parts_and_missing_areas_have_their_neighbours() {
    let enclave = rectangle(1.0, 1.0, 1.0, 1.0);
    let mut host = rectangle(0.0, 0.0, 3.0, 3.0);
    host.0[0].interiors_push(enclave.0[0].exterior().clone());
    host.0.extend(rectangle(10.0, 0.0, 1.0, 1.0));
    let bow_tie = polygon(&[(11.0, 0.0), (11.0, 1.0), (12.0, 0.0), (12.0, 1.0)]);
    let areas = [host, MultiPolygon::empty(), enclave, bow_tie, polygon(&[(3.0, 3.0)])];
    assert_eq!(neighbours(&areas, Plane).unwrap(), [[0, 2], [0, 3]]);
    assert_eq!(size(&dissolve(&areas, Plane)), 10.5);
}

#[test]
fn areas_cut_at_180_degrees_meet_but_not_at_a_pole() {
    let halves = [rectangle(179.0, 0.0, 1.0, 1.0), rectangle(-180.0, 0.0, 1.0, 1.0)];
    assert_eq!(neighbours(&halves, Sphere).unwrap(), [[0, 1]]);
    assert!(neighbours(&halves, Plane).unwrap().is_empty());
    let sectors = [0.0, 10.0, 20.0].map(|x| rectangle(x, 80.0, 10.0, 10.0));
    assert_eq!(neighbours(&sectors, Sphere).unwrap(), [[0, 1], [1, 2]]);
}

#[test]
fn piles_of_areas_take_linear_work() {
    let copies = vec![rectangle(0.0, 0.0, 1.0, 1.0); 3000];
    assert_eq!(neighbours(&copies, Plane).unwrap().len(), 2999);
    let pile: Vec<_> = (0..3000).map(|at| rectangle(f64::from(at) * 1e-4, 0.0, 1.0, 1.0)).collect();
    assert_eq!(neighbours(&pile, Plane), Err(TooIntricate::Overlaps));
}

#[test]
fn a_union_covers_its_areas_with_their_own_vertices() {
    for seed in 0..20 {
        let bricks = bricks(seed);
        let total: f64 = bricks.iter().map(|brick| brick[2]).sum();
        let areas = drawn(&bricks, 0.0, 0.0, |p| p * 0.1 - Coord { x: 0.30001, y: -51.3 });
        let union = dissolve(&areas, Plane);
        assert!((size(&union) * 100.0 - total).abs() < 1e-9);
        let is_given = |p: &Coord| areas.iter().any(|area| area.0[0].exterior().0.contains(p));
        assert!(union.iter().all(|polygon| polygon.exterior().0.iter().all(is_given)));

        let cut = dissolve(&drawn(&bricks, 0.0, 0.0, across_180), Sphere);
        assert_eq!(size(&cut) * 32.0, total);
        assert!(cut.iter().flat_map(Polygon::exterior).all(|p| (178.0..=180.0).contains(&p.x.abs())));
    }
}

#[test]
fn a_ring_round_a_pole_is_a_cap() {
    let cap = polygon(&[(-120.0, -80.0), (0.0, -80.0), (120.0, -80.0)]);
    assert_eq!(size(&dissolve([&cap], Sphere)), 3600.0);
    assert!((centroid(&cap, Sphere).unwrap().y + 90.0).abs() < 1e-9);
}

#[test]
fn centroids_are_centres_of_mass() {
    let near = |area: &MultiPolygon, surface, (x, y): (f64, f64), slack: f64| {
        let found = centroid(area, surface).unwrap();
        assert!((found.x - x).abs() <= slack && (found.y - y).abs() <= slack, "{found:?} is not {x}, {y}");
    };
    let mut holed = rectangle(0.0, 0.0, 4.0, 2.0);
    holed.0[0].interiors_push(rectangle(2.0, 0.5, 1.0, 1.0).0[0].exterior().clone());
    holed.0.extend(rectangle(10.0, 0.5, 1.0, 1.0));
    near(&holed, Plane, (3.0, 1.0), 1e-12);
    near(&polygon(&[(0.0, 0.0), (90.0, 0.0), (0.0, 90.0)]), Sphere, (45.0, 35.264389682754654), 1e-12);
    near(
        &polygon(&[(179.0, -1.0), (-177.0, -1.0), (-177.0, 1.0), (179.0, 1.0)]),
        Sphere,
        (-179.0, 0.0),
        1e-12,
    );
    near(&rectangle(8.0, 50.0, 1e-4, 1e-4), Sphere, (8.00005, 50.00005), 1e-7);
    near(&polygon(&[(0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0)]), Plane, (0.5, 0.5), 0.0);
    near(&polygon(&[(0.0, 0.0), (2.0, 2.0)]), Plane, (1.0, 1.0), 0.0);
    assert_eq!(centroid(&MultiPolygon::empty(), Plane), None);
}

#[test]
fn a_centroid_has_the_same_bits_from_any_start_and_direction() {
    let mut next = random(3);
    let mut points: Vec<_> = (0..40)
        .map(|at| (f64::from(at) * 0.157, 1.0 + next()))
        .map(|(angle, radius)| (10.0 + radius * angle.cos(), 50.0 + radius * angle.sin()))
        .collect();
    let both = |points: &[_]| [Plane, Sphere].map(|surface| centroid(&polygon(points), surface));
    let expected = both(&points);
    points.reverse();
    points.rotate_left(13);
    assert_eq!(both(&points), expected);
}
