//! Natural Earth's coasts, borders and towns, cut to the frame of a map.
//!
//! The scripts in `assets/atlas` make the files and describe their form.

use super::frame::{Frame, WIDTH};
use super::map::Map;
use crate::areas::polygons::{self, Bounds, Point, Ring};

const LAND: &str = include_str!("../../assets/atlas/land.json");
const BORDERS: &str = include_str!("../../assets/atlas/borders.json");
const TOWNS: &str = include_str!("../../assets/atlas/towns.json");
const UNITS_IN_A_DEGREE: f64 = 100.0;
/// The lines are good to a few km. On a smaller map they would put streets in the sea.
const LEAST_KM_FOR_LINES: f64 = 60.0;
/// Points of a line that are closer than this on the drawing add more bytes than they are worth.
const LEAST_STEP: i64 = WIDTH / 2500;
/// A frame across 180° shows places a turn from their own longitude.
const TURNS: [f64; 3] = [-360.0, 0.0, 360.0];

/// What a map shows beside the rows, in the units of its drawing.
#[derive(Default)]
pub(super) struct Atlas {
    pub sea: Vec<Ring>,
    /// The lines between countries, and those between their provinces.
    pub borders: [Vec<Vec<Point>>; 2],
    /// The most prominent first.
    pub towns: Vec<(&'static str, Point)>,
}

impl Atlas {
    pub fn new(map: &Map, frame: &Frame) -> Self {
        let sheet = Sheet { map, frame, window: Map::window(frame) };
        if map.km_across(frame) < LEAST_KM_FOR_LINES {
            return Self { towns: sheet.towns(), ..Self::default() };
        }
        let borders: [Vec<Vec<i32>>; 2] = serde_json::from_str(BORDERS).expect("borders.json lists lines");
        Self { sea: sheet.sea(), borders: borders.map(|lines| sheet.lines(&lines)), towns: sheet.towns() }
    }

    pub fn is_empty(&self) -> bool {
        self.sea.is_empty() && self.borders.iter().all(Vec::is_empty) && self.towns.is_empty()
    }
}

struct Sheet<'a> {
    map: &'a Map,
    frame: &'a Frame,
    window: Bounds,
}

impl Sheet<'_> {
    /// The copies of a line that may reach into the window.
    fn draw(&self, steps: &[i32]) -> impl Iterator<Item = Vec<Point>> {
        let line = steps.as_chunks().0.iter().scan([0, 0], |at, [dx, dy]| {
            *at = [at[0] + dx, at[1] + dy];
            Some(self.map.project(at.map(|units| f64::from(units) / UNITS_IN_A_DEGREE)))
        });
        let line: Vec<_> = line.collect();
        let copies = TURNS.map(|turn| line.iter().map(|&[x, y]| self.frame.point([x + turn, y])).collect());
        copies.into_iter().filter(|copy| Bounds::of(copy).meets(self.window)).map(|mut copy: Vec<Point>| {
            copy.dedup_by(|a, b| (a.x - b.x).abs().max((a.y - b.y).abs()) < LEAST_STEP);
            copy
        })
    }

    fn sea(&self) -> Vec<Ring> {
        let land: Vec<Vec<i32>> = serde_json::from_str(LAND).expect("land.json lists rings");
        let rings = land.iter().flat_map(|steps| self.draw(steps)).filter(|ring| ring.len() > 2);
        polygons::difference(&[self.window.corners().into()], &rings.collect::<Vec<_>>()).concat()
    }

    /// The stretches of these lines that lie in the window.
    fn lines(&self, lines: &[Vec<i32>]) -> Vec<Vec<Point>> {
        let mut stretches: Vec<Vec<Point>> = Vec::new();
        for line in lines.iter().flat_map(|steps| self.draw(steps)) {
            for side in line.windows(2).filter(|side| Bounds::of(*side).meets(self.window)) {
                match stretches.last_mut().filter(|stretch| stretch.last() == Some(&side[0])) {
                    Some(stretch) => stretch.push(side[1]),
                    None => stretches.push(side.to_vec()),
                }
            }
        }
        stretches
    }

    fn towns(&self) -> Vec<(&'static str, Point)> {
        let towns: Vec<(&str, f64, f64)> = serde_json::from_str(TOWNS).expect("towns.json lists towns");
        let copies = towns.into_iter().flat_map(|(name, x, y)| {
            let [x, y] = self.map.project([x, y].map(|units| units / UNITS_IN_A_DEGREE));
            TURNS.map(|turn| (name, self.frame.point([x + turn, y])))
        });
        copies.filter(|(_, at)| Bounds::of([at]).meets(self.window)).collect()
    }
}
