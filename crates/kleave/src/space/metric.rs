//! The space in which the engine works. Places become points in 3-D, so geography needs no
//! algorithm of its own.

use serde::{Deserialize, Serialize};

use crate::numeric::{Values, with_values};
use crate::runtime::Error;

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
}

impl Metric {
    /// The number of working coordinates for rows of `columns` values.
    pub(crate) fn working_dims(self, columns: usize) -> Result<usize, Error> {
        match self {
            Self::Euclidean => Ok(columns),
            Self::Geographic if columns == 2 => Ok(3),
            Self::Geographic => Err(Error::Columns { found: columns, expected: 2 }),
        }
    }

    /// The inverse of [`Metric::working_dims`].
    pub(crate) fn columns(self, working_dims: usize) -> usize {
        if self == Self::Geographic { 2 } else { working_dims }
    }

    /// Checks the rows and returns them in working coordinates: as they are, or as points in km
    /// from the Earth's centre.
    pub(crate) fn embed_values(self, values: Values, dims: usize) -> Result<Vec<f64>, Error> {
        let mut points = Vec::with_capacity((values.len() / dims) * self.working_dims(dims)?);
        for row in 0..(values.len() / dims) {
            match self {
                Self::Euclidean => {
                    for column in 0..dims {
                        points.push(checked(values, dims, row, column)?);
                    }
                }
                Self::Geographic => {
                    let (latitude, longitude) =
                        (checked(values, dims, row, 0)?, checked(values, dims, row, 1)?);
                    if latitude.abs() > 90.0 || longitude.abs() > 360.0 {
                        return Err(Error::BadPosition { row, latitude, longitude });
                    }
                    points.extend(on_sphere(latitude, longitude));
                }
            }
        }
        Ok(points)
    }

    /// The inverse of [`Metric::embed`], for any number of points.
    pub fn project(self, points: &[f64]) -> Vec<f64> {
        match self {
            Self::Euclidean => points.to_vec(),
            Self::Geographic => (points.as_chunks().0.iter())
                .flat_map(|&[x, y, z]| [libm::atan2(z, libm::hypot(x, y)), libm::atan2(y, x)])
                .map(f64::to_degrees)
                .collect(),
        }
    }

    /// The distance that users see, great-circle km on the sphere, for a squared working distance.
    pub fn distance(self, squared: f64) -> f64 {
        match self {
            Self::Euclidean => squared.sqrt(),
            Self::Geographic => {
                2.0 * EARTH_RADIUS * libm::asin((squared.sqrt() / (2.0 * EARTH_RADIUS)).min(1.0))
            }
        }
    }

    /// Turns a mean into the centre with the least squared error.
    pub(crate) fn normalise(self, mean: &mut [f64]) {
        if self == Self::Geographic {
            let length = mean.iter().map(|x| x * x).sum::<f64>().sqrt();
            if length > 0.0 {
                mean.iter_mut().for_each(|x| *x = *x / length * EARTH_RADIUS);
            } else {
                // Every place is as good a centre as any other for rows that cancel out.
                mean.copy_from_slice(&[EARTH_RADIUS, 0.0, 0.0]);
            }
        }
    }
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
