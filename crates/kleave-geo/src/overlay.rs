//! Unions and intersections, worked out exactly on a grid finer than the coordinates' own precision.

use std::collections::HashMap;

use geo_types::{Coord, LineString, MultiPolygon, Polygon};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{IntOverlayOptions, Overlay};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::core::solver::Solver;
use i_overlay::i_float::int::point::IntPoint;

use crate::Surface;
use crate::surface::rings;

type Point = IntPoint<i64>;
type Ring = Vec<Point>;

/// The largest coordinate takes this many bits: five more than an `f64` has, and few enough that
/// copies a turn or two away stay within the 62 that the overlay allows.
const BITS: i32 = 58;
/// Rounding a new crossing to an `f64` can make another. One or two more passes settle that.
const MOST_PASSES: usize = 8;

/// The union of some areas, as valid polygons whose outer rings run anticlockwise.
///
/// Its vertices are the areas' own, and any points where their edges cross. If an edge crosses 180°,
/// the result is cut there.
pub fn dissolve<'a>(areas: impl IntoIterator<Item = &'a MultiPolygon>, surface: Surface) -> MultiPolygon {
    let areas: Vec<_> = areas.into_iter().collect();
    let mut grid = Grid::new(&areas, surface);
    let mut polygons = overlay(&grid.rings(&areas), &[], OverlayRule::Subject);
    for _ in 0..MOST_PASSES {
        let rounded = |point: &Point| Point::new(point.x as f64 as i64, point.y as f64 as i64);
        if polygons.iter().flatten().flatten().all(|point| rounded(point) == *point) {
            break;
        }
        let rings: Vec<Ring> =
            polygons.iter().flatten().map(|ring| ring.iter().map(rounded).collect()).collect();
        polygons = overlay(&rings, &[], OverlayRule::Subject);
    }
    grid.area(&polygons)
}

/// What two areas have in common.
pub(crate) fn intersection(a: &MultiPolygon, b: &MultiPolygon, surface: Surface) -> MultiPolygon {
    let mut grid = Grid::new(&[a, b], surface);
    let polygons = overlay(&grid.rings(&[a]), &grid.rings(&[b]), OverlayRule::Intersect);
    grid.area(&polygons)
}

fn overlay(subject: &[Ring], clip: &[Ring], rule: OverlayRule) -> Vec<Vec<Ring>> {
    // A vertex on a straight side is where a third area meets it, which its neighbour has too.
    let options = IntOverlayOptions {
        preserve_input_collinear: true,
        preserve_output_collinear: true,
        ..IntOverlayOptions::ogc()
    };
    Overlay::from_subj_and_clip_custom(subject, clip, options, Solver::default())
        .overlay(rule, FillRule::NonZero)
}

struct Grid {
    surface: Surface,
    /// Steps to a unit: a power of two, so that scaling is exact.
    scale: f64,
    /// Whether some edge crosses 180°.
    wraps: bool,
    /// The coordinates so near zero that they have digits finer than a step.
    finer: HashMap<i64, f64>,
}

impl Grid {
    fn new(areas: &[&MultiPolygon], surface: Surface) -> Self {
        let all = || areas.iter().copied().flatten().flat_map(rings).map(|(ring, _)| ring);
        let wraps = all().flat_map(|ring| ring.windows(2)).any(|edge| surface.turns(edge[0], edge[1]) != 0);
        let least = if wraps { 360.0 } else { 1e-200 };
        let largest = all().flatten().fold(least, |most: f64, p| most.max(p.x.abs()).max(p.y.abs()));
        Self { surface, scale: libm::ldexp(1.0, BITS - libm::frexp(largest).1), wraps, finer: HashMap::new() }
    }

    fn steps(&mut self, value: f64) -> i64 {
        let steps = (value * self.scale).round();
        if steps != value * self.scale {
            self.finer.entry(steps as i64).and_modify(|known| *known = known.min(value)).or_insert(value);
        }
        steps as i64
    }

    /// The areas' rings, anticlockwise round land and clockwise round holes.
    fn rings(&mut self, areas: &[&MultiPolygon]) -> Vec<Ring> {
        let given = areas.iter().copied().flatten().flat_map(rings).filter(|(ring, _)| ring.len() > 3);
        let rings: Vec<Ring> = given.map(|(ring, is_hole)| self.ring(ring, is_hole)).collect();
        if !self.wraps {
            return rings;
        }
        let (x, y) = (self.steps(180.0), self.steps(90.0));
        let shifted = |ring: &Ring, by: i64| ring.iter().map(|p| Point::new(p.x + by, p.y)).collect();
        let copies: Vec<Ring> =
            rings.iter().flat_map(|ring| [-2 * x, 0, 2 * x].map(|by| shifted(ring, by))).collect();
        let world = [(-x, -y), (x, -y), (x, y), (-x, y)].map(|(x, y)| Point::new(x, y));
        overlay(&copies, &[world.into()], OverlayRule::Intersect).concat()
    }

    fn ring(&mut self, given: &[Coord], is_hole: bool) -> Ring {
        let turn = if self.wraps { self.steps(360.0) } else { 0 };
        let (mut ring, mut turns, mut last) = (Ring::with_capacity(given.len() + 2), 0, given[0]);
        for &point in given {
            // No real ring winds round the world twice; one that does must not leave the grid.
            turns = (turns + i64::from(self.surface.turns(last, point))).clamp(-2, 2);
            ring.push(Point::new(self.steps(point.x) + turns * turn, self.steps(point.y)));
            last = point;
        }
        if turns == 0 {
            ring.pop();
        } else {
            // The ring goes round a pole, so it closes along that edge of the map.
            let pole = self.steps(90f64.copysign(given.iter().map(|point| point.y).sum()));
            ring.extend([ring[ring.len() - 1].x, ring[0].x].map(|x| Point::new(x, pole)));
        }
        let cross =
            |(a, b): (&Point, &Point)| i128::from(a.x) * i128::from(b.y) - i128::from(a.y) * i128::from(b.x);
        let area = ring.iter().zip(ring.iter().cycle().skip(1)).map(cross).fold(0, i128::wrapping_add);
        if (area < 0) != is_hole {
            ring.reverse();
        }
        ring
    }

    fn area(&self, polygons: &[Vec<Ring>]) -> MultiPolygon {
        let value = |steps: i64| self.finer.get(&steps).copied().unwrap_or(steps as f64 / self.scale);
        let line = |ring: &Ring| ring.iter().map(|p| (value(p.x), value(p.y))).collect::<LineString>();
        polygons
            .iter()
            .map(|rings| Polygon::new(line(&rings[0]), rings[1..].iter().map(line).collect()))
            .collect()
    }
}
