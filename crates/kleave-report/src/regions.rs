//! The groups' areas as GeoJSON.

use serde::Serialize;

use crate::areas::Areas;
use crate::areas::polygons::Ring;
use crate::{Cluster, Outcome};

/// How far a curved boundary may stray, as a share of the data's reach: metres on a continent.
const PRECISION: f64 = 4e-6;

/// Why a fit has no regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("regions need latitude and longitude or exactly two columns, but the fit uses {columns}")]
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

#[derive(Serialize)]
#[serde(tag = "type")]
struct Feature<'a> {
    properties: Properties<'a>,
    geometry: Geometry,
}

#[derive(Serialize)]
struct Properties<'a> {
    cluster: &'a Cluster,
    size: u64,
    weight: f64,
    center: &'a [f64],
    radius: f64,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "coordinates")]
enum Geometry {
    Polygon(Vec<Vec<[f64; 2]>>),
    MultiPolygon(Vec<Vec<Vec<[f64; 2]>>>),
}

impl Outcome<'_> {
    /// A GeoJSON feature collection (RFC 7946) with one area for each group, in the input's units.
    ///
    /// The areas follow the model's boundaries, end a little beyond the rows and do not overlap.
    /// Where links or earlier groups override the boundaries, a place goes with its nearest row.
    pub fn regions(&self) -> Result<String, NoRegions> {
        NoRegions::check(self.model.dims())?;
        let rows: Vec<_> = (0..self.data.rows()).collect();
        let Areas { chart, of_groups } = Areas::new(self, &rows, self.model.columns(), PRECISION);
        let closed =
            |ring: &Ring| ring.iter().chain(ring.first()).map(|&point| chart.coordinates(point)).collect();
        let summary = self.summary();
        let features = summary.groups.iter().zip(of_groups).map(|(group, area)| {
            let area = chart.conventional(area);
            let geometry = match &area[..] {
                [polygon] => Geometry::Polygon(polygon.iter().map(closed).collect()),
                _ => Geometry::MultiPolygon(
                    area.iter().map(|rings| rings.iter().map(closed).collect()).collect(),
                ),
            };
            let (size, weight, radius) = (group.size, group.weight, group.radius);
            let properties =
                Properties { cluster: &group.cluster, size, weight, center: &group.center, radius };
            serde_json::to_string(&Feature { properties, geometry }).expect("a feature has only string keys")
        });
        let features = features.collect::<Vec<_>>().join(",\n");
        Ok(format!("{{\"type\":\"FeatureCollection\",\"features\":[\n{features}\n]}}\n"))
    }
}
