//! Traces a division's boundaries on a chart.
//!
//! Boundaries are planes in the space of the fit, but curves on a map or on logarithmic columns. The
//! chart is halved until a tile has one owner, or is flat enough to be cut with straight lines. Each
//! tile is shared out whole, so the poles and the edges of the map need no cases of their own.

use super::chart::{Chart, Place};
use super::division::{Corner, Division, between, squared};
use super::polygons::{Bounds, Point, Ring, convex_holds, weld};

/// Cutting a tile takes time quadratic in its pieces, so one with more is halved first.
const MOST_PIECES: usize = 16;
/// Halving cannot thin out boundaries that coincide, so it stops at this share of the whole.
const SMALLEST_TILE: f64 = 2e-5;

/// A row's point and its group.
pub(super) type Member = (Point, u32);

/// Collects, for each group, convex rings that add up to its part of the chart.
pub(super) struct Tracer<'a> {
    chart: &'a Chart<'a>,
    bounds: Bounds,
    size: f64,
    precision: f64,
    rings: Vec<Vec<Ring>>,
}

impl<'a> Tracer<'a> {
    /// Boundaries will stray by at most `precision` times the size of `bounds`.
    pub fn new(chart: &'a Chart, bounds: Bounds, k: usize, precision: f64) -> Self {
        Self { chart, bounds, size: Tile::new(chart, bounds).radius, precision, rings: vec![Vec::new(); k] }
    }

    /// Size limits can leave rows within metres of a boundary, so it is traced more finely wherever
    /// it would pass one of the `members` on the wrong side.
    pub fn trace(mut self, division: &impl Division, members: &mut [Member]) -> Vec<Vec<Ring>> {
        let members = if self.chart.is_curved() { members } else { &mut [] };
        self.visit(division, self.bounds, &division.whole(), members);
        self.rings
    }

    fn visit<D: Division>(&mut self, division: &D, bounds: Bounds, open: &D::Open, members: &mut [Member]) {
        let tile = Tile::new(self.chart, bounds);
        let open = division.narrow(open, tile.middle, tile.radius);
        if let Some(group) = division.owner(&open) {
            return self.rings[group as usize].push(bounds.corners().into());
        }
        let halves = tile.halves(self.chart);
        if halves.is_none() || tile.bend <= self.precision * self.size {
            let small = halves.is_none() || tile.radius < SMALLEST_TILE * self.size;
            let pieces = tile.cut(division, &open, if small { usize::MAX } else { MOST_PIECES });
            let holds_all = |pieces: &Vec<(u32, Ring)>| {
                let holds = |&(point, own): &Member| {
                    pieces.iter().any(|(group, ring)| *group == own && convex_holds(ring, point))
                };
                members.iter().all(holds)
            };
            if let Some(pieces) = pieces.filter(|pieces| halves.is_none() || holds_all(pieces)) {
                return self.keep(&pieces);
            }
        }
        let Some([first, second]) = halves else { return };
        let mut count = 0;
        for index in 0..members.len() {
            if first.meets(Bounds::of([&members[index].0])) {
                members.swap(count, index);
                count += 1;
            }
        }
        self.visit(division, first, &open, &mut members[..count]);
        self.visit(division, second, &open, &mut members[count..]);
    }

    fn keep(&mut self, pieces: &[(u32, Ring)]) {
        let mut corners: Vec<_> = pieces.iter().flat_map(|(_, ring)| ring).copied().collect();
        corners.sort_unstable_by_key(|corner| (corner.x, corner.y));
        corners.dedup();
        for (group, ring) in pieces {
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

    /// Its convex pieces and their groups, unless one of its two triangles has more than `most`.
    fn cut<D: Division>(&self, division: &D, open: &D::Open, most: usize) -> Option<Vec<(u32, Ring)>> {
        let origin = self.bounds.low;
        let corner = |index: usize| {
            let point = self.bounds.corners()[index];
            Corner {
                at: [(point.x - origin.x) as f64, (point.y - origin.y) as f64],
                place: self.places[index],
            }
        };
        let snap =
            |Corner { at: [x, y], .. }| Point::new(origin.x + x.round() as i64, origin.y + y.round() as i64);
        let lower = division.cut(open, [0, 1, 2].map(corner).into(), most)?;
        let upper = division.cut(open, [0, 2, 3].map(corner).into(), most)?;
        Some(
            lower
                .into_iter()
                .chain(upper)
                .map(|(group, corners)| (group, corners.into_iter().map(snap).collect()))
                .collect(),
        )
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
