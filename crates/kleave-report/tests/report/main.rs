//! The summary, the page and the regions, through the crate's public interface.

mod page;
mod regions;
mod rules;
mod summary;

use kleave::{Data, Fit, Metric, Options};
use kleave_report::{Outcome, Preparation};

/// Evenly scattered pairs within two ranges, the same every time.
fn scatter(count: usize, first: [f64; 2], second: [f64; 2]) -> Vec<f64> {
    let value =
        |row: usize, step: f64, [low, high]: [f64; 2]| low + (high - low) * (row as f64 * step).fract();
    (1..=count)
        .flat_map(|row| [value(row, 0.754_877_666, first), value(row, 0.569_840_291, second)])
        .collect()
}

fn geographic(options: Options) -> Options {
    Options { metric: Metric::Geographic, ..options }
}

fn outcome<'a>(fit: &'a Fit, data: Data<'a>) -> Outcome<'a> {
    Outcome::of_fit(fit, data, Preparation::default()).unwrap()
}
