//! The plane and the sphere, and the measures of a ring on each.

use geo_types::{Coord, Polygon};

/// What coordinates mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    /// x and y have the same unit.
    Plane,
    /// x is longitude and y is latitude, in degrees. An edge goes the short way round.
    Sphere,
}

impl Surface {
    /// The whole turns to add to `to.x` so that it follows on from `from.x`.
    pub(crate) fn turns(self, from: Coord, to: Coord) -> i32 {
        // Maps of Antarctica close with an edge that runs the whole length of the pole.
        if self == Self::Plane || (to.x - from.x).abs() <= 180.0 || self.is_pole(from) && self.is_pole(to) {
            return 0;
        }
        ((from.x - to.x) / 360.0).round() as i32
    }

    pub(crate) fn is_pole(self, point: Coord) -> bool {
        self == Self::Sphere && point.y.abs() >= 90.0
    }

    /// The copy of `point` that lies within half a turn of `anchor`.
    pub(crate) fn beside(self, anchor: Coord, point: Coord) -> Coord {
        Coord { x: point.x + 360.0 * f64::from(self.turns(anchor, point)), ..point }
    }

    /// The length of a unit of x at this y, in units of y.
    pub(crate) fn narrowing(self, y: f64) -> f64 {
        match self {
            Self::Plane => 1.0,
            Self::Sphere => libm::cos(y.to_radians()).max(0.01),
        }
    }

    /// The area within a ring in square units of y, and the narrowing at its middle. On the sphere
    /// both are rough.
    pub(crate) fn extent(self, ring: &[Coord]) -> (f64, f64) {
        let Some(&first) = ring.first() else { return (0.0, 1.0) };
        let (south, north) =
            ring.iter().fold((first.y, first.y), |(south, north), p| (south.min(p.y), north.max(p.y)));
        let narrowing = self.narrowing(south.midpoint(north));
        (shoelace(ring, |point| self.beside(first, point) - first).abs() * narrowing, narrowing)
    }
}

/// The area within a closed ring on a plane, which is positive if it runs anticlockwise.
pub fn signed_area(ring: &[Coord]) -> f64 {
    shoelace(ring, |point| point - ring[0])
}

fn shoelace(ring: &[Coord], offset: impl Fn(Coord) -> Coord) -> f64 {
    ring.windows(2).map(|edge| cross(offset(edge[0]), offset(edge[1]))).sum::<f64>() / 2.0
}

pub(crate) fn cross(a: Coord, b: Coord) -> f64 {
    a.x * b.y - a.y * b.x
}

/// A polygon's closed rings, each with whether it is a hole.
pub(crate) fn rings(polygon: &Polygon) -> impl Iterator<Item = (&[Coord], bool)> {
    let holes = polygon.interiors().iter().map(|ring| (&ring.0[..], true));
    std::iter::once((&polygon.exterior().0[..], false)).chain(holes)
}
