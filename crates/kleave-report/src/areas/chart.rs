//! The flat grid on which areas are drawn, and its relation to the space of the fit.

use kleave::{Column, Data, Metric};

use super::polygons::{self, Area, Bounds, Point, Ring};
use crate::numbers::{ends, times_ten_to};

/// Grid steps to a degree: about a centimetre each.
const DEGREE: i64 = 10_000_000;
const TURN: i64 = 360 * DEGREE;
/// Data with no wider gap between longitudes goes round the world, and gets the usual map.
const LEAST_OCEAN: usize = 30;

/// A point in the engine's working coordinates. A plane has 0 for the third.
pub(crate) type Place = [f64; 3];

/// Two values of a row as the engine saw them. Latitude comes first.
pub(crate) type Values = [f64; 2];

pub(crate) enum Chart<'a> {
    /// Longitude and latitude, cut open at a meridian that the data avoids.
    Sphere { west: i64 },
    /// Two columns, each in steps of 10^power. With `columns` they are in the input's units.
    Plane { powers: [i32; 2], columns: Option<&'a [Column]> },
}

impl<'a> Chart<'a> {
    pub fn new(metric: Metric, columns: Option<&'a [Column]>, rows: &[Values]) -> Self {
        if metric == Metric::Geographic {
            return Self::Sphere { west: western_edge(rows) * DEGREE };
        }
        let power = |axis: usize| {
            let column = columns.map(|columns| &columns[axis]);
            let (low, high) = ends(rows.iter().map(|row| row[axis]));
            let [low, high] = [low, high].map(|end| column.map_or(end, |column| column.invert(end)));
            // A logarithm crowds its detail into one end of the range.
            let fineness = if column.is_some_and(|column| column.log) { 1e-12 } else { 1e-8 };
            let extent = if high > low { high - low } else { 1.0 };
            let step = (fineness * extent).max(1e-14 * low.abs().max(high.abs()));
            (libm::log10(step).floor() as i32).max(-300)
        };
        Self::Plane { powers: [power(0), power(1)], columns }
    }

    /// Where a row lies.
    pub fn point(&self, values: Values) -> Point {
        match self {
            Self::Sphere { west } => {
                let [y, x] = values.map(|degrees| (degrees * DEGREE as f64).round() as i64);
                Point::new(west + (x - west).rem_euclid(TURN), y)
            }
            Self::Plane { powers, columns } => {
                let [x, y] = [0, 1].map(|axis| {
                    let value = columns.map_or(values[axis], |columns| columns[axis].invert(values[axis]));
                    times_ten_to(value, -powers[axis]).round() as i64
                });
                Point::new(x, y)
            }
        }
    }

    /// A point's x and y: degrees east and north, or the two columns.
    pub fn coordinates(&self, point: Point) -> [f64; 2] {
        let steps = [point.x as f64, point.y as f64];
        match self {
            Self::Sphere { .. } => steps.map(|steps| steps / DEGREE as f64),
            Self::Plane { powers, .. } => [0, 1].map(|axis| times_ten_to(steps[axis], powers[axis])),
        }
    }

    /// Where the engine would see a row at this point.
    pub fn place(&self, point: Point) -> Place {
        let [x, y] = self.coordinates(point);
        match self {
            Self::Sphere { .. } => {
                let row = [y, x % 360.0];
                let place = Data::new(&row, 2).and_then(|data| Metric::Geographic.embed(&data));
                padded(&place.expect("the chart ends at the poles"))
            }
            Self::Plane { columns: Some(columns), .. } => [columns[0].apply(x), columns[1].apply(y), 0.0],
            Self::Plane { columns: None, .. } => [x, y, 0.0],
        }
    }

    /// Whether a plane in the space of the fit is a curve here.
    pub fn is_curved(&self) -> bool {
        match self {
            Self::Sphere { .. } => true,
            Self::Plane { columns, .. } => {
                columns.is_some_and(|columns| columns.iter().any(|column| column.log))
            }
        }
    }

    /// The copy of `point` that lies within half a turn of `anchor`.
    pub fn beside(&self, anchor: Point, point: Point) -> Point {
        match self {
            Self::Sphere { .. } => {
                Point::new(anchor.x + (point.x - anchor.x + TURN / 2).rem_euclid(TURN) - TURN / 2, point.y)
            }
            Self::Plane { .. } => point,
        }
    }

    /// The half-axes of a margin that is `share` of the size of `bounds`.
    pub fn margin(&self, bounds: Bounds, share: f64) -> [f64; 2] {
        let size = [bounds.high.x - bounds.low.x, bounds.high.y - bounds.low.y].map(|size| size as f64);
        match self {
            Self::Sphere { .. } => {
                let latitude = (bounds.low.y + bounds.high.y) as f64 / (2 * DEGREE) as f64;
                let narrowing = libm::cos(latitude.to_radians()).max(0.2);
                let degrees = (share * size[1].max(size[0] * narrowing) / DEGREE as f64).clamp(1e-4, 5.0);
                [degrees * DEGREE as f64 / narrowing, degrees * DEGREE as f64]
            }
            Self::Plane { .. } => {
                size.map(|size| share * if size > 0.0 { size } else { 1e8 }).map(|x| x.max(4.0))
            }
        }
    }

    /// All that there is of a sphere. A plane has no end.
    pub fn world(&self) -> Option<Bounds> {
        let Self::Sphere { west } = *self else { return None };
        Some(Bounds { low: Point::new(west, -90 * DEGREE), high: Point::new(west + TURN, 90 * DEGREE) })
    }

    /// Joins rings, and brings what hangs over one edge of the world in at the other.
    pub fn gather(&self, rings: &[Ring]) -> Area {
        let Some(world) = self.world() else { return polygons::union(rings) };
        let shifted = |ring: &Ring, by: i64| ring.iter().map(|p| Point::new(p.x + by, p.y)).collect::<Ring>();
        let copies = rings.iter().flat_map(|ring| [-TURN, 0, TURN].map(|by| shifted(ring, by)));
        let copies: Vec<_> = copies.filter(|ring| Bounds::of(ring).meets(world)).collect();
        polygons::intersection(&copies, &[world.corners().into()])
    }

    /// An area with its longitudes between −180° and 180°, cut where it crosses them.
    pub fn conventional(&self, area: Area) -> Area {
        match self {
            Self::Sphere { .. } => Self::Sphere { west: -TURN / 2 }.gather(&area.concat()),
            Self::Plane { .. } => area,
        }
    }
}

/// The middle of the widest gap between the rows' longitudes, in whole degrees from −360 to −1.
fn western_edge(rows: &[Values]) -> i64 {
    let mut taken = [false; 360];
    rows.iter().for_each(|row| taken[(row[1].floor() as i64).rem_euclid(360) as usize] = true);
    let gap = |from: usize| (from..from + 360).take_while(|degree| !taken[degree % 360]).count();
    let (width, from) = (0..360).map(|from| (gap(from), from)).max().unwrap_or_default();
    if width < LEAST_OCEAN { -180 } else { ((from + width / 2) % 360) as i64 - 360 }
}

pub(crate) fn padded(point: &[f64]) -> Place {
    [0, 1, 2].map(|axis| point.get(axis).copied().unwrap_or(0.0))
}
