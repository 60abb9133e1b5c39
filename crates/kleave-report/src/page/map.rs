//! The projection, frame and coasts of a map.

use kleave::{EARTH_RADIUS, Metric};

use super::frame::{Frame, WIDTH};
use crate::areas::chart::{Chart, Values};
use crate::areas::polygons::{self, Bounds, Point, Ring};
use crate::numbers::ends;

/// Natural Earth's coasts and large lakes. `assets/make_land.py` describes the form.
const LAND: &str = include_str!("../../assets/land.json");
const LAND_UNITS: f64 = 100.0;
/// The coasts are good to a few km. On a smaller map they would put streets in the sea.
const LEAST_KM_FOR_LAND: f64 = 120.0;
/// Points of a coast that are closer than this on the drawing add nothing but bytes.
const COAST_STEP: i64 = 7;
const MERCATOR_LIMIT: f64 = 86.0;

/// A map whose x is the longitude.
pub(super) struct Map {
    pub chart: Chart<'static>,
    /// Mercator's keeps shapes and is familiar, but only suits a modest range of latitudes.
    mercator: bool,
    middle_latitude: f64,
}

impl Map {
    pub fn new(rows: &[Values]) -> Self {
        let (south, north) = ends(rows.iter().map(|row| row[0]));
        let (nearest, farthest) = (0f64.clamp(south, north), south.abs().max(north.abs()));
        let mercator = farthest < MERCATOR_LIMIT - 3.0 && cos(nearest) < 2.5 * cos(farthest);
        Self {
            chart: Chart::new(Metric::Geographic, None, rows),
            mercator,
            middle_latitude: (south + north) / 2.0,
        }
    }

    /// From degrees east and north, as the chart gives them.
    pub fn project(&self, [east, north]: [f64; 2]) -> [f64; 2] {
        let stretched = || libm::asinh(libm::tan(north.clamp(-MERCATOR_LIMIT, MERCATOR_LIMIT).to_radians()));
        [east, if self.mercator { stretched().to_degrees() } else { north }]
    }

    pub fn locate(&self, row: Values) -> [f64; 2] {
        self.project(self.chart.coordinates(self.chart.point(row)))
    }

    pub fn frame(&self, points: &[[f64; 2]]) -> Frame {
        let world = self.chart.world().expect("a map's chart is a sphere");
        let [low, high] = [world.low, world.high].map(|corner| self.project(self.chart.coordinates(corner)));
        let y_unit = if self.mercator { 1.0 } else { 1.0 / cos(self.middle_latitude).max(0.3) };
        Frame::around(points, 0.025, WIDTH).undistorted(y_unit).within(low, high)
    }

    /// The width of the frame along its middle parallel.
    pub fn km_across(&self, frame: &Frame) -> f64 {
        frame.extent(0).to_radians() * EARTH_RADIUS * cos(self.middle_latitude).max(0.01)
    }

    /// The sea within the frame, as rings of the drawing.
    pub fn sea(&self, frame: &Frame) -> Vec<Ring> {
        if self.km_across(frame) < LEAST_KM_FOR_LAND {
            return Vec::new();
        }
        let Bounds { low, high } = frame.bounds();
        // A little larger, so that the cut edges are not drawn as coast.
        let window =
            Bounds { low: Point::new(low.x - 50, low.y - 50), high: Point::new(high.x + 50, high.y + 50) };
        let mut rings = Vec::new();
        for steps in serde_json::from_str::<Vec<Vec<i32>>>(LAND).expect("land.json lists rings") {
            let coast = steps.as_chunks().0.iter().scan([0, 0], |at, [dx, dy]| {
                *at = [at[0] + dx, at[1] + dy];
                Some(self.project(at.map(|units| f64::from(units) / LAND_UNITS)))
            });
            let coast: Vec<_> = coast.collect();
            for turn in [-360.0, 0.0, 360.0] {
                let mut ring: Ring = coast.iter().map(|&[x, y]| frame.point([x + turn, y])).collect();
                ring.dedup_by(|a, b| (a.x - b.x).abs().max((a.y - b.y).abs()) < COAST_STEP);
                if ring.len() > 2 && Bounds::of(&ring).meets(window) {
                    rings.push(ring);
                }
            }
        }
        polygons::difference(&[window.corners().into()], &rings).concat()
    }
}

fn cos(degrees: f64) -> f64 {
    libm::cos(degrees.to_radians())
}
