//! Traces a division's boundaries on a chart.
//!
//! Boundaries are planes in the space of the fit, but curves on a map or on logarithmic columns. The
//! chart is halved until a tile has one owner, or is flat enough to be cut with straight lines. Each
//! tile is shared out whole, so the poles and the edges of the map need no cases of their own.

use super::chart::{Chart, Place};
use super::division::{Corner, Division, Piece, between, squared};
use super::polygons::{Bounds, Point, Ring, weld};

/// Cutting a tile takes time quadratic in its pieces, so one with more is halved first.
const MOST_PIECES: usize = 16;
/// Halving cannot thin out boundaries that coincide, so it stops at this share of the whole.
const SMALLEST_TILE: f64 = 2e-5;
/// Precision is relative to at most this many times the distance to a nearby centre.
const LOCAL_REACH: f64 = 20.0;

/// For each of `k` groups, convex rings that add up to its part of `bounds`. Boundaries stray by
/// at most `precision` times the size of the whole.
pub(super) fn trace(
    chart: &Chart,
    division: &impl Division,
    bounds: Bounds,
    k: usize,
    precision: f64,
) -> Vec<Vec<Ring>> {
    let size = Tile::new(chart, bounds).radius;
    let mut tracer = Tracer { chart, division, size, precision, rings: vec![Vec::new(); k] };
    tracer.visit(bounds, &division.whole());
    tracer.rings
}

struct Tracer<'a, D> {
    chart: &'a Chart<'a>,
    division: &'a D,
    size: f64,
    precision: f64,
    rings: Vec<Vec<Ring>>,
}

impl<D: Division> Tracer<'_, D> {
    fn visit(&mut self, bounds: Bounds, open: &D::Open) {
        let tile = Tile::new(self.chart, bounds);
        let open = self.division.narrow(open, tile.middle, tile.radius);
        if let Some(group) = self.division.owner(&open) {
            return self.rings[group as usize].push(bounds.corners().into());
        }
        let halves = tile.halves(self.chart);
        // A dense town among far outliers needs finer lines than the size of the whole suggests.
        let away =
            self.division.anchor(&open).map_or(self.size, |anchor| squared(anchor, tile.middle).sqrt());
        let scale = self.size.min(LOCAL_REACH * (away + tile.radius));
        if halves.is_none() || tile.bend <= self.precision * scale {
            let last = halves.is_none() || tile.radius < SMALLEST_TILE * self.size;
            let most = if last { usize::MAX } else { MOST_PIECES };
            let cut = |triangle: [usize; 3]| {
                self.division.cut(&open, triangle.map(|c| tile.corner(c)).into(), most)
            };
            if let (Some(lower), Some(upper)) = (cut([0, 1, 2]), cut([0, 2, 3])) {
                return self.keep(bounds.low, [lower, upper].concat());
            }
        }
        halves.into_iter().flatten().for_each(|half| self.visit(half, &open));
    }

    fn keep(&mut self, origin: Point, pieces: Vec<Piece>) {
        let snap = |Corner { at: [x, y], .. }: &Corner| {
            Point::new(origin.x + x.round() as i64, origin.y + y.round() as i64)
        };
        let rings: Vec<Ring> = pieces.iter().map(|(_, corners)| corners.iter().map(snap).collect()).collect();
        let mut corners = rings.concat();
        corners.sort_unstable_by_key(|corner| (corner.x, corner.y));
        corners.dedup();
        for ((group, _), ring) in pieces.iter().zip(&rings) {
            self.rings[*group as usize].push(weld(ring, &corners));
        }
    }
}

/// A rectangle of the chart, and the shape that it has in the space of the fit.
struct Tile {
    bounds: Bounds,
    places: [Place; 4],
    middle: Place,
    /// No part of it is farther than this from `middle`.
    radius: f64,
    /// How far its diagonals are from straight.
    bend: f64,
}

impl Tile {
    fn new(chart: &Chart, bounds: Bounds) -> Self {
        let corners = bounds.corners();
        let places = corners.map(|corner| chart.place(corner));
        let middle = chart.place(part_way(bounds.low, bounds.high, 0.5));
        // Not at the middle, where a curve that is symmetric about it would seem straight.
        let bend = |from: usize| {
            let point = part_way(corners[from], corners[from + 2], 0.4);
            let share = (point.x - corners[from].x) as f64 / (corners[from + 2].x - corners[from].x) as f64;
            squared(chart.place(point), between(places[from], places[from + 2], share)).sqrt()
        };
        let bend = bend(0).max(bend(1));
        let reach = places.iter().map(|&place| squared(place, middle)).fold(0.0, f64::max).sqrt();
        Self { bounds, places, middle, radius: reach + bend, bend }
    }

    fn corner(&self, index: usize) -> Corner {
        let (point, origin) = (self.bounds.corners()[index], self.bounds.low);
        Corner { at: [(point.x - origin.x) as f64, (point.y - origin.y) as f64], place: self.places[index] }
    }

    /// Halves the side that is longer in the space of the fit, unless the grid is too coarse for that.
    fn halves(&self, chart: &Chart) -> Option<[Bounds; 2]> {
        let Bounds { low, high } = self.bounds;
        let Point { x, y } = part_way(low, high, 0.5);
        let length = |ends: [Point; 2]| {
            ends.map(|end| squared(chart.place(end), self.middle).sqrt()).iter().sum::<f64>()
        };
        let wide = length([Point::new(low.x, y), Point::new(high.x, y)])
            >= length([Point::new(x, low.y), Point::new(x, high.y)]);
        let (steps, end, start) = match wide {
            true => (high.x - low.x, Point::new(x, high.y), Point::new(x, low.y)),
            false => (high.y - low.y, Point::new(high.x, y), Point::new(low.x, y)),
        };
        (steps >= 16).then_some([Bounds { low, high: end }, Bounds { low: start, high }])
    }
}

fn part_way(from: Point, to: Point, share: f64) -> Point {
    let step = |from: i64, to: i64| from + ((to - from) as f64 * share) as i64;
    Point::new(step(from.x, to.x), step(from.y, to.y))
}
