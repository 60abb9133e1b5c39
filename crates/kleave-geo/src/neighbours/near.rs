//! Borders that two areas each draw in their own way.
//!
//! Such a pair are neighbours if their edges lie on one line for some way, run side by side within a
//! tolerance for much longer than it, or cross so that the overlap is a strip or a large part. Each
//! test is relative to the polygons' size, so it holds in any unit, and a corner passes none.

use geo_types::{Coord, MultiPolygon, Polygon};
use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::TooIntricate;
use super::shared::Edges;
use crate::Surface;
use crate::overlay::intersection;
use crate::surface::{cross, rings};

/// The widest gap that is still a border, as a share of the root of the smaller polygon's area. Between
/// tracts that is a few metres, which is less than a river.
const TOLERANCE: f64 = 0.002;
/// How many tolerances long a border across a gap must be. Two areas that meet at a corner reach this
/// only if they part at under 11° on both sides.
const LEAST_STRETCH: f64 = 10.0;
/// Edges within this share of the tolerance differ only by the rounding of an `f64`.
const COLLINEAR: f64 = 1e-6;
/// An overlap is a strip if its perimeter squared is this many times its area: eight times as long as wide.
const STRIP: f64 = 40.0;
/// An overlap of this share of the smaller area is no mere corner, whatever its shape.
const LARGE_OVERLAP: f64 = 0.05;
/// Edges are indexed in runs, as neighbouring ones have nearly the same candidates.
const RUN_EDGES: usize = 8;
/// How many other runs the box of one may meet, on average. On a map that is about ten.
pub(super) const MOST_DEPTH: usize = 200;
/// Lengths are summed in these parts of the tolerance, so that their order does not matter.
const PARTS: f64 = 1024.0;

/// Consecutive edges of one ring that no other area has.
struct Run<'a> {
    owner: u32,
    points: &'a [Coord],
    tolerance: f64,
    narrowing: f64,
}

/// How the borders of two areas lie to each other.
#[derive(Clone, Copy, Default, PartialEq)]
struct Contact {
    /// The length over which they are within the tolerance, in [`PARTS`].
    stretch: u64,
    is_collinear: bool,
    crosses: bool,
}

/// The neighbours that `edges` has not found.
pub(super) fn links(
    areas: &[&MultiPolygon],
    surface: Surface,
    edges: &Edges,
) -> Result<Vec<[u32; 2]>, TooIntricate> {
    let runs: Vec<Run> = (areas.par_iter().zip(&edges.starts).enumerate())
        .flat_map_iter(|(owner, (area, &start))| runs(owner as u32, area, &edges.is_shared[start..], surface))
        .collect();
    let boxes = runs.iter().enumerate().flat_map(|(at, run)| {
        run.boxes(surface).map(move |bounds| GeomWithData::new(Rectangle::from_aabb(bounds), at))
    });
    let tree = RTree::bulk_load(boxes.collect());
    let meeting = |run: &Run| {
        let found = run.boxes(surface).flat_map(|bounds| tree.locate_in_envelope_intersecting(bounds));
        let mut found: Vec<usize> = found.map(|entry| entry.data).collect();
        found.sort_unstable();
        found.dedup();
        found
    };

    let mut candidates = Vec::new();
    let mut allowance = MOST_DEPTH * runs.len().max(10_000);
    // In batches, so that a pile of areas is refused before all its pairs are listed.
    for batch in runs.chunks(1024) {
        let found: Vec<Vec<usize>> = batch.par_iter().with_min_len(64).map(meeting).collect();
        allowance = allowance.checked_sub(found.iter().map(Vec::len).sum()).ok_or(TooIntricate::Overlaps)?;
        for (run, others) in batch.iter().zip(found) {
            let later = others.into_iter().map(|at| &runs[at]).filter(|other| run.owner < other.owner);
            candidates.extend(later.map(|other| ([run.owner, other.owner], run, other)));
        }
    }
    candidates.par_sort_unstable_by_key(|(pair, ..)| *pair);

    let pairs = candidates.par_chunk_by(|a, b| a.0 == b.0).filter_map(|meetings| {
        let pair = meetings[0].0;
        if edges.links.binary_search(&pair).is_ok() {
            return None;
        }
        let mut contact = Contact::default();
        let adjoins = meetings.iter().any(|(_, run, other)| {
            contact.add(run, other, surface);
            contact.is_collinear || contact.stretch as f64 >= LEAST_STRETCH * PARTS
        });
        let [a, b] = pair.map(|owner| areas[owner as usize]);
        (adjoins || contact.crosses && overlap_is_border(a, b, surface)).then_some(pair)
    });
    Ok(pairs.collect())
}

fn runs<'a>(owner: u32, area: &'a MultiPolygon, mut is_shared: &[bool], surface: Surface) -> Vec<Run<'a>> {
    let mut runs = Vec::new();
    for polygon in area {
        let mut extent = None;
        for (ring, _) in rings(polygon) {
            let own;
            (own, is_shared) = is_shared.split_at(ring.len().saturating_sub(1));
            let mut start = 0;
            for alike in own.chunk_by(|a, b| a == b).flat_map(|alike| alike.chunks(RUN_EDGES)) {
                if !alike[0] {
                    let (size, narrowing) =
                        *extent.get_or_insert_with(|| surface.extent(&polygon.exterior().0));
                    let points = &ring[start..=start + alike.len()];
                    runs.push(Run { owner, points, tolerance: TOLERANCE * size.sqrt(), narrowing });
                }
                start += alike.len();
            }
        }
    }
    runs
}

impl Run<'_> {
    /// The box within the tolerance of the run, and its copy on the other side of 180° if it reaches there.
    fn boxes(&self, surface: Surface) -> impl Iterator<Item = AABB<[f64; 2]>> + use<> {
        let corners =
            self.points.iter().map(|&point| <[f64; 2]>::from(surface.beside(self.points[0], point)));
        let (low, high) = corners.fold(([f64::MAX; 2], [f64::MIN; 2]), |(low, high), [x, y]| {
            ([low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)])
        });
        let (across, up) = (self.tolerance / self.narrowing, self.tolerance);
        let at = |shift: f64| {
            AABB::from_corners(
                [low[0] - across + shift, low[1] - up],
                [high[0] + across + shift, high[1] + up],
            )
        };
        let copy = match surface {
            Surface::Sphere if high[0] + across >= 180.0 => Some(at(-360.0)),
            Surface::Sphere if low[0] - across <= -180.0 => Some(at(360.0)),
            _ => None,
        };
        std::iter::once(at(0.0)).chain(copy)
    }
}

impl Contact {
    fn add(&mut self, run: &Run, other: &Run, surface: Surface) {
        let tolerance = run.tolerance.min(other.tolerance);
        let narrowing = run.narrowing.min(other.narrowing);
        if tolerance == 0.0 {
            return;
        }
        // In tolerances, from a start that does not depend on which area comes first.
        let origin = [run.points[0], other.points[0]].into_iter().min_by(order).unwrap_or_default();
        let local = |&point: &Coord| {
            let offset = (surface.beside(origin, point) - origin) / tolerance;
            Coord { x: offset.x * narrowing, y: offset.y }
        };
        let edges = |run: &Run| -> Vec<[Coord; 2]> {
            let is_real = |edge: &&[Coord]| !(surface.is_pole(edge[0]) && surface.is_pole(edge[1]));
            run.points.windows(2).filter(is_real).map(|edge| [local(&edge[0]), local(&edge[1])]).collect()
        };
        let others = edges(other);
        for a in edges(run) {
            others.iter().for_each(|&b| self.add_edges(a, b));
        }
    }

    fn add_edges(&mut self, a: [Coord; 2], b: [Coord; 2]) {
        let clears = |a: [Coord; 2], b: [Coord; 2]| {
            a[0].x.min(a[1].x) > b[0].x.max(b[1].x) + 1.0 || a[0].y.min(a[1].y) > b[0].y.max(b[1].y) + 1.0
        };
        if clears(a, b) || clears(b, a) {
            return;
        }
        let dot = |a: Coord, b: Coord| a.x * b.x + a.y * b.y;
        let squared = |edge: &[Coord; 2]| dot(edge[1] - edge[0], edge[1] - edge[0]);
        let is_longer = squared(&a).total_cmp(&squared(&b)).then(order(&a[0], &b[0])).is_ge();
        let (base, edge) = if is_longer { (a, b) } else { (b, a) };
        let length = squared(&base).sqrt();
        // The shorter edge as distances along the longer one, and off it.
        let direction = (base[1] - base[0]) / length;
        let along = edge.map(|point| dot(direction, point - base[0]));
        let off = edge.map(|point| cross(direction, point - base[0]));
        let along_at = |share: f64| along[0] + share * (along[1] - along[0]);

        if off[0] * off[1] <= 0.0 {
            self.crosses |= (0.0..=length).contains(&along_at(off[0] / (off[0] - off[1])));
        }
        let within = if off[0] == off[1] {
            [0.0, if off[0].abs() <= 1.0 { 1.0 } else { 0.0 }]
        } else {
            [-1.0, 1.0].map(|side| ((side - off[0]) / (off[1] - off[0])).clamp(0.0, 1.0))
        };
        let [from, to] = within.map(|share| along_at(share).clamp(0.0, length));
        let stretch = (to - from).abs();
        self.stretch += (stretch * PARTS) as u32 as u64;
        self.is_collinear |= stretch > 1e3 * COLLINEAR && off.iter().all(|off| off.abs() <= COLLINEAR);
    }
}

fn order(a: &Coord, b: &Coord) -> std::cmp::Ordering {
    a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y))
}

fn overlap_is_border(a: &MultiPolygon, b: &MultiPolygon, surface: Surface) -> bool {
    let size = |polygon: &Polygon| -> f64 {
        rings(polygon).map(|(ring, is_hole)| surface.extent(ring).0 * if is_hole { -1.0 } else { 1.0 }).sum()
    };
    let smaller = a.iter().map(size).sum::<f64>().min(b.iter().map(size).sum());
    intersection(a, b, surface).iter().any(|overlap| {
        let narrowing = surface.narrowing(overlap.exterior()[0].y);
        let edges = rings(overlap).flat_map(|(ring, _)| ring.windows(2)).map(|edge| edge[1] - edge[0]);
        let perimeter: f64 = edges.map(|step| libm::hypot(step.x * narrowing, step.y)).sum();
        let is_long = perimeter / 2.0 >= LEAST_STRETCH * TOLERANCE * smaller.sqrt();
        size(overlap) >= LARGE_OVERLAP * smaller || is_long && perimeter * perimeter >= STRIP * size(overlap)
    })
}
