//! Weights, earlier groups, newcomers and ranges of k, held to exhaustive search where that is possible.

mod earlier;
mod levels;
mod room;
mod weights;

use kleave::{Balance, Bound, Init, Options};
use proptest::test_runner::{Config, RngSeed};

fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Points in a plane that are spread evenly but not regularly, and long-tailed whole weights.
fn sites(count: usize) -> (Vec<f64>, Vec<f64>) {
    let spread = |index: usize, step: f64| (index as f64 * step).fract();
    let values = (1..=count).flat_map(|index| [spread(index, 0.754_877_666), spread(index, 0.569_840_291)]);
    let weights = (1..=count).map(|index| (1.0 / (spread(index, 0.618_033_989) + 0.002)).round());
    (values.map(|x| (x * 1000.0).round()).collect(), weights.collect())
}

fn loads(labels: &[u32], weights: &[f64], k: usize) -> Vec<f64> {
    let mut loads = vec![0.0; k];
    labels.iter().zip(weights).for_each(|(&label, weight)| loads[label as usize] += weight);
    loads
}

fn within(k: usize, min: f64, max: f64) -> Options {
    let sizes =
        Balance { min_size: Some(Bound::All(min)), max_size: Some(Bound::All(max)), ..Balance::default() };
    Options { k: Some(k), ..Options::new(sizes) }
}

fn fixed(centres: &[f64], balance: Balance) -> Options {
    Options {
        init: Init::Centres(centres.to_vec()),
        ..Options::new(Balance { fixed_centres: true, ..balance })
    }
}

/// The squared error of rows of one value each.
fn error(values: &[f64], weights: &[f64], centres: &[f64], labels: &[u32]) -> f64 {
    let rows = values.iter().zip(weights).zip(labels);
    rows.map(|((x, weight), &label)| weight * (x - centres[label as usize]).powi(2)).sum()
}

/// The least cost of any labelling that has one.
fn least(rows: usize, k: usize, cost: impl Fn(&[u32]) -> Option<f64>) -> Option<f64> {
    let labels = |code: usize| (0..rows as u32).map(|row| (code / k.pow(row) % k) as u32).collect::<Vec<_>>();
    (0..k.pow(rows as u32)).filter_map(|code| cost(&labels(code))).reduce(f64::min)
}

fn floats(values: impl IntoIterator<Item = u8>) -> Vec<f64> {
    values.into_iter().map(f64::from).collect()
}
