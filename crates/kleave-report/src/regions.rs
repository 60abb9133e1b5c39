//! The part of the map that a model gives each group.

use geo_types::{LineString, MultiPolygon, Polygon};

use crate::Outcome;
use crate::areas::Areas;
use crate::areas::polygons::Ring;

/// How far a curved boundary may stray, as a share of the data's reach: metres on a continent.
const PRECISION: f64 = 4e-6;

/// Why a fit has no regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("regions need areas, latitude and longitude, or exactly two columns, but the fit uses {columns}")]
pub struct NoRegions {
    /// The number of columns that it uses.
    pub columns: usize,
}

impl NoRegions {
    /// Whether a fit on this many columns can have regions. It can be asked before the fit.
    pub fn check(columns: usize) -> Result<(), Self> {
        if columns == 2 { Ok(()) } else { Err(Self { columns }) }
    }
}

impl Outcome<'_> {
    /// One area for each group, in the input's units. Outer rings run anticlockwise, and an area that
    /// crosses 180° is cut there.
    ///
    /// The areas follow the model's boundaries, end a little beyond the rows and do not overlap.
    /// Where links or earlier groups override the boundaries, a place goes with its nearest row.
    pub fn outlines(&self) -> Result<Vec<MultiPolygon>, NoRegions> {
        NoRegions::check(self.model.dims())?;
        let rows: Vec<_> = (0..self.data.rows()).collect();
        let Areas { chart, of_groups } = Areas::new(self, &rows, self.model.columns(), PRECISION);
        let line = |ring: &Ring| ring.iter().map(|&point| chart.coordinates(point)).collect::<LineString>();
        let polygon =
            |rings: &Vec<Ring>| Polygon::new(line(&rings[0]), rings[1..].iter().map(line).collect());
        Ok(of_groups.into_iter().map(|area| chart.conventional(area).iter().map(polygon).collect()).collect())
    }
}
