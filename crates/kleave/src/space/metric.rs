//! The space in which the engine works. Places become points in 3-D and directions become unit
//! vectors, so neither geography nor cosine similarity needs an algorithm of its own.

use std::borrow::Cow;

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use crate::numeric::{Scalar, Values, sum_over, with_values};
use crate::runtime::{Error, vectorised};

/// The Earth's mean radius in km.
pub const EARTH_RADIUS: f64 = 6371.0088;
/// Squares of larger values, summed over rows and columns, could overflow.
pub(crate) const MAX_MAGNITUDE: f64 = 1e140;

/// How distance is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// Straight lines between the rows as they are.
    #[default]
    Euclidean,
    /// Rows are (latitude, longitude) in degrees. Squared error is in chord km².
    Geographic,
    /// Rows are compared by direction: each is scaled to length 1, as the centres are. A squared
    /// distance is then 2 − 2 × the cosine similarity. A row of zeros has no direction and is refused.
    Cosine,
}

impl Metric {
    /// The number of working coordinates for rows of `columns` values.
    pub(crate) fn working_dims(self, columns: usize) -> Result<usize, Error> {
        match self {
            Self::Euclidean | Self::Cosine => Ok(columns),
            Self::Geographic if columns == 2 => Ok(3),
            Self::Geographic => Err(Error::Columns { found: columns, expected: 2 }),
        }
    }

    /// The inverse of [`Metric::working_dims`].
    pub(crate) fn columns(self, working_dims: usize) -> usize {
        if self == Self::Geographic { 2 } else { working_dims }
    }

    /// The radius of the sphere about the origin on which all rows and centres lie, if there is one.
    pub(crate) fn sphere(self) -> Option<f64> {
        match self {
            Self::Euclidean => None,
            Self::Geographic => Some(EARTH_RADIUS),
            Self::Cosine => Some(1.0),
        }
    }

    /// Checks the rows and returns them in working coordinates: as they are, as points in km from
    /// the Earth's centre, or as unit vectors.
    pub(crate) fn embed_values(self, values: Values, dims: usize) -> Result<Vec<f64>, Error> {
        let mut points = Vec::with_capacity((values.len() / dims) * self.working_dims(dims)?);
        let rows = 0..values.len() / dims;
        match self {
            Self::Euclidean => {
                for row in rows {
                    for column in 0..dims {
                        points.push(checked(values, dims, row, column)?);
                    }
                }
            }
            Self::Geographic => {
                for row in rows {
                    let (latitude, longitude) =
                        (checked(values, dims, row, 0)?, checked(values, dims, row, 1)?);
                    if latitude.abs() > 90.0 || longitude.abs() > 360.0 {
                        return Err(Error::BadPosition { row, latitude, longitude });
                    }
                    points.extend(on_sphere(latitude, longitude));
                }
            }
            Self::Cosine => with_values!(values, values => {
                points.extend(unit_vectors(values, dims)?.iter().map(|&x| Into::<f64>::into(x)));
            }),
        }
        Ok(points)
    }

    /// The inverse of [`Metric::embed`], for any number of points.
    pub fn project(self, points: &[f64]) -> Vec<f64> {
        match self {
            Self::Euclidean | Self::Cosine => points.to_vec(),
            Self::Geographic => (points.as_chunks().0.iter())
                .flat_map(|&[x, y, z]| [libm::atan2(z, libm::hypot(x, y)), libm::atan2(y, x)])
                .map(f64::to_degrees)
                .collect(),
        }
    }

    /// The distance that users see, great-circle km on the sphere, for a squared working distance.
    pub fn distance(self, squared: f64) -> f64 {
        match self {
            Self::Euclidean | Self::Cosine => squared.sqrt(),
            Self::Geographic => {
                2.0 * EARTH_RADIUS * libm::asin((squared.sqrt() / (2.0 * EARTH_RADIUS)).min(1.0))
            }
        }
    }

    /// Turns a mean into the centre with the least squared error.
    pub(crate) fn normalise(self, mean: &mut [f64]) {
        let Some(radius) = self.sphere() else { return };
        let length = mean.iter().map(|x| x * x).sum::<f64>().sqrt();
        if length > 0.0 {
            mean.iter_mut().for_each(|x| *x = *x / length * radius);
        } else {
            // Every direction is as good a centre as any other for rows that cancel out.
            mean.fill(0.0);
            mean[0] = radius;
        }
    }
}

/// The rows scaled to length 1, at their own width. A row that has that length but for rounding is
/// left as it is, so embeddings that are normalised already are never copied.
pub(crate) fn unit_vectors<T: Scalar>(values: &[T], dims: usize) -> Result<Cow<'_, [T]>, Error> {
    let (level, mut units) = (Level::new(), Cow::Borrowed(values));
    for (number, row) in values.chunks_exact(dims).enumerate() {
        let length_after = |scale: f64| {
            vectorised!(level, sum_over(row, row, |x, _| (x.into() * scale) * (x.into() * scale))).sqrt()
        };
        let (mut scale, mut length) = (1.0, length_after(1.0));
        if (length - 1.0).abs() <= 4.0 * T::EPSILON {
            continue;
        } else if !(1.0 / MAX_MAGNITUDE..=MAX_MAGNITUDE).contains(&length) {
            // The squares may have underflowed, or a value is unusable.
            let mut largest = 0.0f64;
            for column in 0..dims {
                largest = largest.max(checked(T::values(values), dims, number, column)?.abs());
            }
            if largest == 0.0 {
                return Err(Error::NoDirection { row: number });
            }
            scale = libm::scalbn(1.0, (-libm::ilogb(largest)).min(1000));
            length = length_after(scale);
        }
        let unit = &mut units.to_mut()[number * dims..][..dims];
        vectorised!(level, unit.iter_mut().for_each(|x| *x = T::rounded((*x).into() * scale / length)));
    }
    Ok(units)
}

pub(crate) fn checked(values: Values, dims: usize, row: usize, column: usize) -> Result<f64, Error> {
    let value = with_values!(values, values => Into::<f64>::into(values[row * dims + column]));
    if value.abs() <= MAX_MAGNITUDE { Ok(value) } else { Err(Error::BadValue { row, column, value }) }
}

fn on_sphere(latitude: f64, longitude: f64) -> [f64; 3] {
    let (north, ring) = sin_cos_degrees(latitude);
    let (east, front) = sin_cos_degrees(longitude);
    [ring * front, ring * east, north].map(|x| x * EARTH_RADIUS + 0.0)
}

/// Reducing in degrees is exact, so 180° and −180°, or all longitudes of a pole, are one point.
fn sin_cos_degrees(degrees: f64) -> (f64, f64) {
    let quarters = (degrees / 90.0 + 8.5) as i64 - 8;
    let (sin, cos) = libm::sincos((degrees - quarters as f64 * 90.0).to_radians());
    [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][(quarters & 3) as usize]
}
