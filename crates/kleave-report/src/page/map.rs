//! The projection and frame of a map.

use kleave::{EARTH_RADIUS, Metric};
use serde_json::{Value, json};

use super::frame::{Frame, WIDTH};
use crate::areas::chart::{Chart, Values};
use crate::areas::polygons::{Bounds, Point};
use crate::numbers::ends;

/// No one scale holds on a map of much of the world.
pub(super) const MOST_KM_FOR_SCALE: f64 = 10_000.0;
/// A phone shows a map at least this tall: see `picture.css`.
const LEAST_HEIGHT_SHOWN: i64 = WIDTH * 100 / 115;
const MERCATOR_LIMIT: f64 = 86.0;

/// A map whose x is the longitude.
pub(super) struct Map {
    pub chart: Chart<'static>,
    /// Mercator's keeps shapes and is familiar, but only suits a modest range of latitudes.
    mercator: bool,
    middle_latitude: f64,
}

impl Map {
    /// Tiles come in Mercator's projection, so they leave no choice.
    pub fn new(rows: &[Values], has_tiles: bool) -> Self {
        let (south, north) = ends(rows.iter().map(|row| row[0]));
        let (nearest, farthest) = (0f64.clamp(south, north), south.abs().max(north.abs()));
        let mercator = has_tiles || farthest < MERCATOR_LIMIT - 3.0 && cos(nearest) < 2.5 * cos(farthest);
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

    /// The width of the frame along the parallel through its middle.
    pub fn km_across(&self, frame: &Frame) -> f64 {
        let y = ((frame.low[1] + frame.high[1]) / 2.0).to_radians();
        let latitude = if self.mercator { libm::atan(libm::sinh(y)) } else { y };
        frame.extent(0).to_radians() * EARTH_RADIUS * libm::cos(latitude).max(0.01)
    }

    /// All of the drawing that can come into view, and a little more so that no cut edge shows.
    pub fn window(frame: &Frame) -> Bounds {
        let side = WIDTH / 200;
        let above = side + (LEAST_HEIGHT_SHOWN - frame.height).max(0) / 2;
        Bounds { low: Point::new(-side, -above), high: Point::new(WIDTH + side, frame.height + above) }
    }

    /// What the script needs to tell where on Earth a point of the drawing is.
    pub fn facts(&self, frame: &Frame) -> Value {
        json!({
            "west": frame.low[0],
            "south": frame.low[1],
            "east": frame.high[0],
            "north": frame.high[1],
            "mercator": self.mercator,
            "radius": EARTH_RADIUS,
            "mostKmForScale": MOST_KM_FOR_SCALE,
        })
    }
}

fn cos(degrees: f64) -> f64 {
    libm::cos(degrees.to_radians())
}
