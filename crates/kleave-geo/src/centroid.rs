//! The centre of mass of an area.
//!
//! On both surfaces the first moment is a sum of one vector for each edge: homogeneous coordinates on
//! the plane, and on the sphere the edge's normal times its angle, by Stokes' theorem.
//! The sums are in fixed point, so the result has the same bits whichever
//! way a format winds the rings and wherever it starts them.

use geo_types::{Coord, MultiPolygon};

use crate::Surface;
use crate::surface::rings;

type Vector = [f64; 3];

/// Terms are below 16 and there are fewer than 2^32, so their sum fits in 128 bits.
const UNIT: f64 = (1u128 << 90) as f64;

/// The centroid, or `None` for an empty area. Where rings enclose nothing, or cross so that they
/// cancel, it is the mean of the vertices.
pub fn centroid(area: &MultiPolygon, surface: Surface) -> Option<Coord> {
    let vertices = || area.iter().flat_map(rings).flat_map(|(ring, _)| ring);
    let first = *vertices().next()?;
    let (low, high) = vertices().fold((first, first), |(low, high), p| {
        (Coord { x: low.x.min(p.x), y: low.y.min(p.y) }, Coord { x: high.x.max(p.x), y: high.y.max(p.y) })
    });
    if low == high {
        return Some(first);
    }
    let size = (high.x - low.x).max(high.y - low.y);
    let lift = |point: &Coord| match surface {
        Surface::Plane => [(point.x - low.x) / size, (point.y - low.y) / size, 1.0],
        Surface::Sphere => {
            let [(sin_x, cos_x), (sin_y, cos_y)] = [point.x, point.y].map(|x| libm::sincos(x.to_radians()));
            [cos_y * cos_x, cos_y * sin_x, sin_y]
        }
    };
    let normalised = |v: Vector| {
        let length = if surface == Surface::Plane { v[2] } else { dot(v, v).sqrt() };
        v.map(|x| x / length)
    };

    let (mut moment, mut lifted) = (Sum::default(), Vec::new());
    let mut corners = Sum::default();
    for (ring, is_hole) in area.iter().flat_map(rings) {
        let start = lifted.len();
        lifted.extend(ring.iter().map(lift));
        let (mut own, mut own_corners) = (Sum::default(), Sum::default());
        for edge in lifted[start..].windows(2) {
            own.add(edge_moment(edge[0], edge[1], surface));
            own_corners.add(edge[0]);
        }
        let outwards = if surface == Surface::Plane { [0.0, 0.0, 1.0] } else { own_corners.value() };
        moment.merge(own, (dot(own.value(), outwards) < 0.0) != is_hole);
        corners.merge(own_corners, false);
    }

    let mean = normalised(corners.value());
    let from_mean = |v: Vector| {
        let offset = [0, 1, 2].map(|axis| v[axis] - mean[axis]);
        dot(offset, offset)
    };
    let reach = lifted.iter().map(|&v| from_mean(v)).fold(0.0, f64::max);
    let centre = normalised(moment.value());
    let has_mass = dot(moment.value(), moment.value()).sqrt() > 1e-12 * reach;
    let [x, y, z] = if has_mass && from_mean(centre) <= reach { centre } else { mean };
    Some(match surface {
        _ if !x.is_finite() => first,
        Surface::Plane => Coord { x: low.x + x * size, y: low.y + y * size },
        Surface::Sphere => {
            Coord { x: libm::atan2(y, x).to_degrees(), y: libm::atan2(z, libm::hypot(x, y)).to_degrees() }
        }
    })
}

/// An edge's share of the moment. Swapping its ends negates it exactly.
fn edge_moment(a: Vector, b: Vector, surface: Surface) -> Vector {
    // (a + b) × (b − a) is 2 a × b, without the cancellation between near ends.
    let (sum, step) = ([0, 1, 2].map(|i| a[i] + b[i]), [0, 1, 2].map(|i| b[i] - a[i]));
    let normal = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| sum[i] * step[j] - sum[j] * step[i]);
    match surface {
        Surface::Plane => [sum[0] / 3.0, sum[1] / 3.0, 1.0].map(|x| x * normal[2]),
        Surface::Sphere => {
            let sine = dot(normal, normal).sqrt() / 2.0;
            let stretch = if sine > 0.0 { libm::atan2(sine, dot(a, b)) / sine } else { 0.0 };
            normal.map(|x| x * stretch)
        }
    }
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[derive(Clone, Copy, Default)]
struct Sum([i128; 3]);

impl Sum {
    fn add(&mut self, term: Vector) {
        self.merge(Self(term.map(|x| (x * UNIT) as i128)), false);
    }

    fn merge(&mut self, other: Self, subtracts: bool) {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own += if subtracts { -other } else { other };
        }
    }

    fn value(self) -> Vector {
        self.0.map(|x| x as f64 / UNIT)
    }
}
