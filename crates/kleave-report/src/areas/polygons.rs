//! Polygons on a grid of whole numbers, where joining and cutting them is exact.

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{IntOverlayOptions, Overlay};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::core::solver::Solver;
use i_overlay::i_float::int::point::IntPoint;

pub(crate) type Point = IntPoint<i64>;
/// A closed line, without its first point repeated: anticlockwise round an area, clockwise round a hole.
pub(crate) type Ring = Vec<Point>;
/// Valid polygons, each an outer ring and then its holes.
pub(crate) type Area = Vec<Vec<Ring>>;

/// An upright rectangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub low: Point,
    pub high: Point,
}

impl Bounds {
    pub fn of<'a>(points: impl IntoIterator<Item = &'a Point>) -> Self {
        let none = Self { low: Point::new(i64::MAX, i64::MAX), high: Point::new(i64::MIN, i64::MIN) };
        points.into_iter().fold(none, |Self { low, high }, point| Self {
            low: Point::new(low.x.min(point.x), low.y.min(point.y)),
            high: Point::new(high.x.max(point.x), high.y.max(point.y)),
        })
    }

    pub fn corners(self) -> [Point; 4] {
        [self.low, Point::new(self.high.x, self.low.y), self.high, Point::new(self.low.x, self.high.y)]
    }

    pub fn meets(self, other: Self) -> bool {
        let reaches = |a: Self, b: Self| a.low.x <= b.high.x && a.low.y <= b.high.y;
        reaches(self, other) && reaches(other, self)
    }
}

/// All that any of the rings holds.
pub(crate) fn union(rings: &[Ring]) -> Area {
    overlay(rings, &[], OverlayRule::Subject)
}

/// What both sets of rings hold.
pub(crate) fn intersection(rings: &[Ring], others: &[Ring]) -> Area {
    overlay(rings, others, OverlayRule::Intersect)
}

/// What the first rings hold and the others do not.
pub(crate) fn difference(rings: &[Ring], others: &[Ring]) -> Area {
    overlay(rings, others, OverlayRule::Difference)
}

/// The area within a ring, in squares of the grid.
pub(crate) fn size(ring: &Ring) -> f64 {
    ring.windows(2).map(|side| turn(ring[0], side[0], side[1])).sum::<i128>() as f64 / 2.0
}

fn overlay(subject: &[Ring], clip: &[Ring], rule: OverlayRule) -> Area {
    Overlay::from_subj_and_clip_custom(subject, clip, IntOverlayOptions::ogc(), Solver::default())
        .overlay(rule, FillRule::NonZero)
}

/// The smallest convex ring round some points.
pub(crate) fn hull(mut points: Vec<Point>) -> Ring {
    points.sort_unstable_by_key(|point| (point.x, point.y));
    points.dedup();
    if points.len() < 3 {
        return points;
    }
    let side = |points: &mut dyn Iterator<Item = &Point>| {
        let mut chain: Ring = Vec::new();
        for &point in points {
            while matches!(chain[..], [.., a, b] if turn(a, b, point) <= 0) {
                chain.pop();
            }
            chain.push(point);
        }
        chain.pop();
        chain
    };
    [side(&mut points.iter()), side(&mut points.iter().rev())].concat()
}

/// Whether a point lies in a convex ring or on it.
pub(crate) fn convex_holds(ring: &[Point], point: Point) -> bool {
    ring.iter().zip(ring.iter().cycle().skip(1)).all(|(&a, &b)| turn(a, b, point) >= 0)
}

/// Positive if `c` lies left of the line from `a` to `b`: twice the area of the triangle.
fn turn(a: Point, b: Point, c: Point) -> i128 {
    i128::from(b.x - a.x) * i128::from(c.y - a.y) - i128::from(b.y - a.y) * i128::from(c.x - a.x)
}

/// Makes every side of `ring` pass through those of `corners` that rounding took just off it.
/// Otherwise a boundary that ends on another would leave a hairline gap or overlap.
pub(crate) fn weld(ring: &[Point], corners: &[Point]) -> Ring {
    let mut welded = Vec::with_capacity(ring.len());
    for (&a, &b) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        let along = |c: &Point| {
            i128::from(b.x - a.x) * i128::from(c.x - a.x) + i128::from(b.y - a.y) * i128::from(c.y - a.y)
        };
        let slack = i128::from((b.x - a.x).abs() + (b.y - a.y).abs());
        let start = welded.len();
        welded.push(a);
        welded.extend(
            corners.iter().filter(|c| turn(a, b, **c).abs() < slack && (1..along(&b)).contains(&along(c))),
        );
        welded[start..].sort_by_key(along);
    }
    welded
}
