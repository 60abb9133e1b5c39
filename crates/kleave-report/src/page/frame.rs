//! The rectangle that a picture or a curve shows, its ticks, and its SVG paths.

use std::fmt::Write;

use kleave::Column;
use maud::{Html, html};

use crate::areas::polygons::Point;
use crate::numbers::{aligned, ends, rounded, times_ten_to};

/// Every drawing is this many units wide, so that whole numbers are fine enough to zoom in on.
pub(super) const WIDTH: i64 = 1_000_000;

/// A stretch of x and y, and the height of its drawing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub low: [f64; 2],
    pub high: [f64; 2],
    pub height: i64,
}

/// A title and labelled values along one side of a frame.
pub(super) struct Axis {
    pub title: String,
    pub ticks: Vec<(f64, String)>,
}

impl Frame {
    /// Holds the points with `padding` times their extent to spare on each side.
    pub fn around(points: &[[f64; 2]], padding: f64, height: i64) -> Self {
        let [x, y] = [0, 1].map(|axis| {
            let (low, high) = ends(points.iter().map(|point| point[axis]));
            let spare = if high > low { padding * (high - low) } else { (0.1 * low.abs()).max(1.0) };
            (low - spare, high + spare)
        });
        Self { low: [x.0, y.0], high: [x.1, y.1], height }
    }

    pub fn extent(&self, axis: usize) -> f64 {
        self.high[axis] - self.low[axis]
    }

    /// Widens one side until the frame has a shape that suits a page, with `y_unit` units of x
    /// as long as one of y.
    pub fn undistorted(mut self, y_unit: f64) -> Self {
        let shape = self.extent(1) * y_unit / self.extent(0);
        let wanted = shape.clamp(0.5, 0.68);
        for (axis, growth) in [shape / wanted, wanted / shape].into_iter().enumerate() {
            let spare = self.extent(axis) * (growth - 1.0).max(0.0) / 2.0;
            (self.low[axis], self.high[axis]) = (self.low[axis] - spare, self.high[axis] + spare);
        }
        Self { height: (wanted * WIDTH as f64) as i64, ..self }
    }

    /// Shows no more than lies between two corners, at the same scale.
    pub fn within(self, low: [f64; 2], high: [f64; 2]) -> Self {
        let low = [0, 1].map(|axis| self.low[axis].max(low[axis]));
        let cut = Self { low, high: [0, 1].map(|axis| self.high[axis].min(high[axis])), ..self };
        let [across, up] = [0, 1].map(|axis| cut.extent(axis) / self.extent(axis));
        Self { height: (self.height as f64 * up / across) as i64, ..cut }
    }

    pub fn point(&self, [x, y]: [f64; 2]) -> Point {
        // The limit keeps far coasts within the range of the polygon arithmetic.
        let scaled = |share: f64, size: i64| (share * size as f64).round().clamp(-1e12, 1e12) as i64;
        Point::new(scaled(self.share(0, x), WIDTH), scaled(1.0 - self.share(1, y), self.height))
    }

    fn share(&self, axis: usize, value: f64) -> f64 {
        (value - self.low[axis]) / self.extent(axis)
    }

    /// The style that puts a label at a point: how far it is from the middle, in widths of the drawing.
    pub fn pin(&self, point: Point) -> String {
        let [x, y] = [point.x - WIDTH / 2, point.y - self.height / 2].map(|step| step as f64 / WIDTH as f64);
        format!("--x:{x:.4};--y:{y:.4}")
    }

    /// Round values along one side, in the input's units if it shows a scaled column.
    pub fn axis(&self, axis: usize, title: impl Into<String>, column: Option<&Column>) -> Axis {
        let [low, high] = [self.low[axis], self.high[axis]].map(|end| column.map_or(end, |c| c.invert(end)));
        let powers = column.filter(|column| column.log).map(|_| powers_of_ten(low, high));
        let (labels, values) = match powers.filter(|powers| powers.len() > 2) {
            Some(powers) => (powers.iter().map(|&power| rounded(power, 1)).collect(), powers),
            None => {
                let values = round_values(low, high);
                (aligned(&values, 2), values)
            }
        };
        let places = values.iter().map(|&value| column.map_or(value, |column| column.apply(value)));
        Axis { title: title.into(), ticks: places.zip(labels).collect() }
    }

    /// A drawing between two axes. Its text is HTML, so that it stays legible at any width.
    pub fn with_axes(&self, [x, y]: &[Axis; 2], drawing: Html) -> Html {
        let widest = y.ticks.iter().map(|(_, label)| label.len()).max().unwrap_or(0);
        let at = |axis: usize, value: f64| format!("--at:{:.4}%", 100.0 * self.share(axis, value));
        html! {
            div.plot style={ "--gutter:" (widest + 1) "ch" } {
                div.y-title { (y.title) }
                div.field {
                    @for (value, label) in &x.ticks { div.tick.x style=(at(0, *value)) { span { (label) } } }
                    @for (value, label) in &y.ticks { div.tick.y style=(at(1, *value)) { span { (label) } } }
                    (drawing)
                }
                div.x-title { (x.title) }
            }
        }
    }

    /// An SVG element that covers the frame.
    pub fn svg(&self, description: &str, shapes: Html) -> Html {
        html! {
            svg viewBox={ "0 0 " (WIDTH) " " (self.height) } role="img" aria-label=(description) { (shapes) }
        }
    }
}

/// The greatest of 1, 2 and 5 times a power of ten that is at most `most`, as its digit and power.
pub(super) fn round_step(most: f64) -> (f64, i32) {
    let power = libm::log10(most).floor().clamp(-300.0, 300.0) as i32;
    ([5.0, 2.0].into_iter().find(|&digit| times_ten_to(digit, power) <= most).unwrap_or(1.0), power)
}

fn round_values(low: f64, high: f64) -> Vec<f64> {
    let (digit, power) = round_step((high - low) / 3.0);
    let first = (low / times_ten_to(digit, power)).ceil();
    let values = (0..10).map(|step| times_ten_to((first + f64::from(step)) * digit, power));
    values.filter(|value| (low..=high).contains(value)).collect()
}

fn powers_of_ten(low: f64, high: f64) -> Vec<f64> {
    let powers = (1..=140).map(|power| times_ten_to(1.0, power));
    let all = powers.clone().rev().map(|power| -power).chain([0.0]).chain(powers);
    let inside: Vec<_> = all.filter(|value| (low..=high).contains(value)).collect();
    inside.iter().copied().step_by(inside.len().div_ceil(6).max(1)).collect()
}

/// SVG path data for open lines.
pub(super) fn lines<'a>(lines: impl IntoIterator<Item = &'a [Point]>) -> String {
    path(lines, "")
}

/// SVG path data for closed rings.
pub(super) fn rings<'a>(rings: impl IntoIterator<Item = &'a Vec<Point>>) -> String {
    path(rings.into_iter().map(Vec::as_slice), "z")
}

/// SVG path data for lines of no length, which round ends make into dots of any size.
pub(super) fn dots<'a>(points: impl IntoIterator<Item = &'a Point>) -> String {
    path(points.into_iter().map(std::slice::from_ref), "h0")
}

fn path<'a>(lines: impl IntoIterator<Item = &'a [Point]>, end: &str) -> String {
    let mut text = String::new();
    for line in lines {
        let Some(first) = line.first() else { continue };
        write!(text, "M{} {}", first.x, first.y).expect("a string takes any text");
        let steps = line.windows(2).map(|pair| (pair[1].x - pair[0].x, pair[1].y - pair[0].y));
        for (index, (x, y)) in steps.filter(|&step| step != (0, 0)).enumerate() {
            // The command repeats by itself, and a minus sign parts two numbers as a space does.
            let gap = |number: i64| if number < 0 { "" } else { " " };
            let start = if index == 0 { "l" } else { gap(x) };
            write!(text, "{start}{x}{}{y}", gap(y)).expect("a string takes any text");
        }
        text.push_str(end);
    }
    text
}
