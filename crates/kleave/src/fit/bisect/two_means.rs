//! The first two centres of a split, found on a sample of the node.

use crate::numeric::Random;
use crate::problem::CentreRule;
use crate::problem::{Init, Options};
use crate::runtime::{Context, vectorised};
use crate::space::{UniqueRows, squared, sum_over};

const POWER_STEPS: usize = 3;
const LLOYD_STEPS: usize = 12;

pub(super) struct TwoMeans {
    pub poles: [Vec<f64>; 2],
    /// The sample's mean squared distance from its mean.
    pub mse: f64,
}

pub(super) fn sample_size(rows: u64) -> u64 {
    (rows / 64).clamp(64, 1024)
}

/// A sample about its mean, in units of its spread, with masses that add up to 1.
struct Cloud {
    values: Vec<f64>,
    masses: Vec<f64>,
}

impl TwoMeans {
    /// Settles two centres from the principal axis, and from random axes if there are more tries.
    pub fn find(cx: Context, sample: &UniqueRows, options: &Options, centres: CentreRule) -> Option<Self> {
        if sample.len() < 2 {
            return None;
        }
        let mut start = match sample.dims {
            2 => Self::find_in(cx, sample, 2, options),
            3 => Self::find_in(cx, sample, 3, options),
            dims => vectorised!(cx.level, Self::find_in(cx, sample, dims, options)),
        }?;
        start.poles.iter_mut().for_each(|pole| centres.normalise(pole));
        Some(start)
    }

    #[inline(always)]
    fn find_in(cx: Context, sample: &UniqueRows, dims: usize, options: &Options) -> Option<Self> {
        let total = sample.copies.iter().map(|copies| copies.mass()).sum::<i64>() as f64;
        let masses: Vec<_> = sample.copies.iter().map(|copies| copies.mass() as f64 / total).collect();
        let mut mean = vec![0.0; dims];
        for (row, &mass) in sample.values.chunks_exact(dims).zip(&masses) {
            add(&mut mean[..dims], row, mass);
        }
        let (mut mse, mut farthest) = (0.0, (0.0, 0));
        for (point, (row, mass)) in sample.values.chunks_exact(dims).zip(&masses).enumerate() {
            let cost = mass * squared(row, &mean[..dims]);
            mse += cost;
            farthest = if cost > farthest.0 { (cost, point) } else { farthest };
        }
        let unit = mse.sqrt();
        let mut cloud = Cloud { values: sample.values.clone(), masses };
        for row in cloud.values.chunks_exact_mut(dims) {
            row.iter_mut().zip(&mean[..dims]).for_each(|(x, mean)| *x = (*x - mean) * (1.0 / unit));
        }
        let mut random = None;
        let mut best = (0.0, None);
        for number in 0..options.tries.unwrap_or(1) {
            if number > 0 && cx.proceed().is_err() {
                break;
            }
            let is_principal = number == 0 && options.init == Init::Auto;
            let point = match is_principal {
                true => farthest.1,
                false => random
                    .get_or_insert_with(|| Random::new(options.seed, sample.copies[0].hash))
                    .below(sample.len()),
            };
            let mut axis = cloud.values[point * dims..][..dims].to_vec();
            for _ in 0..if is_principal { POWER_STEPS } else { 0 } {
                axis = cloud.stretch(dims, &axis);
            }
            if let Some((gain, poles)) = cloud.iterate(dims, axis).filter(|found| found.0 > best.0) {
                best = (gain, Some(poles));
            }
        }
        let poles = best.1?.map(|pole| pole.iter().zip(&mean).map(|(x, mean)| mean + x * unit).collect());
        Some(Self { poles, mse })
    }
}

impl Cloud {
    /// One step of the power iteration.
    #[inline(always)]
    fn stretch(&self, dims: usize, axis: &[f64]) -> Vec<f64> {
        let mut next = vec![0.0; dims];
        for (row, mass) in self.values.chunks_exact(dims).zip(&self.masses) {
            add(&mut next[..dims], row, mass * dot(row, &axis[..dims]));
        }
        next
    }

    /// Two-means from a cut through the mean. Returns its gain and its centres.
    #[inline(always)]
    fn iterate(&self, dims: usize, mut axis: Vec<f64>) -> Option<(f64, [Vec<f64>; 2])> {
        let (mut threshold, mut gain, mut mass) = (0.0, 0.0, 0.0);
        let mut sum = vec![0.0; dims];
        for _ in 0..LLOYD_STEPS {
            sum.fill(0.0);
            mass = 0.0;
            for (row, &each) in self.values.chunks_exact(dims).zip(&self.masses) {
                let share = each * f64::from(dot(row, &axis[..dims]) > threshold);
                add(&mut sum[..dims], row, share);
                mass += share;
            }
            // The sides' sums are opposite, since the mean is zero: the centres lie along this one.
            let length = dot(&sum, &sum);
            let next = length / (mass * (1.0 - mass));
            if !(next.is_finite() && next > 0.0) {
                return None;
            }
            threshold = 0.5 * length * (1.0 / mass - 1.0 / (1.0 - mass));
            axis.copy_from_slice(&sum);
            if std::mem::replace(&mut gain, next) >= next {
                break;
            }
        }
        Some((gain, [-1.0 / (1.0 - mass), 1.0 / mass].map(|scale| sum.iter().map(|x| x * scale).collect())))
    }
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_over(a, b, |a, b| a * b)
}

#[inline(always)]
fn add(sum: &mut [f64], row: &[f64], times: f64) {
    sum.iter_mut().zip(row).for_each(|(sum, x)| *sum += times * x);
}
