//! 2-means on points in memory: the two centres with the least squared error, from several starts.
//!
//! About the mean, the two sides' sums are opposite. So a step of Lloyd's iteration needs only one
//! side's mass `m` (of 1 in all) and sum `s`, and the split's gain is `|s|² / (m (1 − m))`. The steps
//! run in `f32` on sixteen points at a time, in an order that no vector width changes.

use fearless_simd::{dispatch, f32x16, prelude::*};

use crate::numeric::{Random, lane_total};
use crate::runtime::{Context, vectorised};
use crate::space::{principal_axis, squared, sum_over};

const LANES: usize = 16;
/// The principal axis is only a start, so a few steps will do, on this many points or this many a column.
const POWER_STEPS: usize = 3;
const POWER_POINTS: [usize; 2] = [128, 8];
const MAX_STEPS: usize = 24;
/// A start is compared with the others once a step adds less than this share to its gain. The best then
/// goes on to the second figure.
const TOLERANCES: [f32; 2] = [2e-3, 1e-5];

pub(crate) struct TwoMeans {
    /// The lighter side's centre comes first.
    pub poles: [Vec<f64>; 2],
    /// The points' mean squared distance from their mean.
    pub mse: f64,
}

/// Where the descents begin.
pub(crate) struct Starts {
    pub count: usize,
    /// The first cuts across the principal axis. Others cut across the direction of a random point.
    pub is_principal: bool,
    /// Every other start sets a far point against the rest. On a sample that misleads, since each point
    /// stands for many.
    pub isolates: bool,
    /// The seed and stream of the random choices.
    pub seed: [u64; 2],
}

impl TwoMeans {
    /// `point` gives each of `count` points with its weight. `None` if no start parts their weight.
    pub fn find<'a>(
        cx: Context,
        count: usize,
        point: impl Fn(usize) -> (&'a [f64], f64),
        starts: &Starts,
    ) -> Option<Self> {
        if count < 2 {
            return None;
        }
        let cloud = match point(0).0.len() {
            2 => Cloud::new(2, count, point),
            3 => Cloud::new(3, count, point),
            dims => vectorised!(cx.level, Cloud::new(dims, count, point)),
        }?;
        cloud.split(cx, starts)
    }
}

/// Points about their mean, in units of their root mean square, with masses that add up to 1.
struct Cloud {
    mean: Vec<f64>,
    mse: f64,
    /// For each block of points, one vector for each column and then their masses.
    blocks: Vec<[f32; LANES]>,
    /// Each point's weighted squared distance from the mean.
    errors: Vec<f64>,
    /// Some of the points, centred and each followed by its weight.
    few: Vec<f64>,
}

/// The lighter side of a plane: the points whose product with `axis` is above `threshold`.
struct Side {
    axis: Vec<f32>,
    threshold: f32,
    mass: f32,
    gain: f32,
}

impl Cloud {
    #[inline(always)]
    fn new<'a>(dims: usize, count: usize, point: impl Fn(usize) -> (&'a [f64], f64)) -> Option<Self> {
        let (mut mean, mut total) = (vec![0.0; dims], 0.0);
        let anchor = &point(0).0[..dims];
        for index in 0..count {
            let (row, weight) = point(index);
            let terms = mean[..dims].iter_mut().zip(&row[..dims]).zip(anchor);
            terms.for_each(|((sum, x), anchor)| *sum += weight * (x - anchor));
            total += weight;
        }
        mean.iter_mut().zip(anchor).for_each(|(mean, anchor)| *mean = anchor + *mean / total);
        let (mut errors, share) = (vec![0.0; count], 1.0 / total);
        for (index, error) in errors.iter_mut().enumerate() {
            let (row, weight) = point(index);
            *error = weight * share * squared(&row[..dims], &mean[..dims]);
        }
        let mse = sum_over(&errors, &errors, |error, _| error);
        if !mse.is_normal() {
            return None;
        }
        let (mut blocks, scale) = (vec![[0.0; LANES]; count.div_ceil(LANES) * (dims + 1)], 1.0 / mse.sqrt());
        for (block, first) in blocks.chunks_exact_mut(dims + 1).zip((0..).step_by(LANES)) {
            for lane in 0..LANES.min(count - first) {
                let (row, weight) = point(first + lane);
                // A weightless point may lie beyond the range of `f32`.
                let scale = if weight > 0.0 { scale } else { 0.0 };
                for ((column, x), mean) in block.iter_mut().zip(&row[..dims]).zip(&mean[..dims]) {
                    column[lane] = ((x - mean) * scale) as f32;
                }
                block[dims][lane] = (weight * share) as f32;
            }
        }
        let chosen = count.min(POWER_POINTS[0].max(POWER_POINTS[1] * dims));
        let mut few = vec![0.0; chosen * (dims + 1)];
        for (index, centred) in few.chunks_exact_mut(dims + 1).enumerate() {
            let (row, weight) = point(index * count / chosen);
            centred
                .iter_mut()
                .zip(&row[..dims])
                .zip(&mean[..dims])
                .for_each(|((to, x), mean)| *to = x - mean);
            centred[dims] = weight * share;
        }
        Some(Self { mean, mse, blocks, errors, few })
    }

    fn split(&self, cx: Context, starts: &Starts) -> Option<TwoMeans> {
        let count = self.errors.len();
        let (mut random, mut best) = (None, None::<Side>);
        for number in (0..starts.count).take_while(|&number| number == 0 || cx.proceed().is_ok()) {
            let mut draw = |bound| {
                random.get_or_insert_with(|| Random::new(starts.seed[0], starts.seed[1])).below(bound)
            };
            let (axis, isolates) = match number {
                0 if starts.is_principal => (self.principal_axis(cx), false),
                1 if starts.isolates => (self.point(self.farthest(0..count)), true),
                _ if starts.isolates && number % 2 == 1 => {
                    let first = draw(count);
                    (self.point(self.farthest(first..count.min(first + count.div_ceil(8)))), true)
                }
                _ => (self.point(draw(count)), false),
            };
            let threshold = if isolates { 0.5 * axis.iter().map(|x| x * x).sum::<f32>() } else { 0.0 };
            let mut side = Side { axis, threshold, mass: 0.0, gain: 0.0 };
            self.descend(cx, &mut side, TOLERANCES[usize::from(starts.count == 1)]);
            if side.gain > best.as_ref().map_or(0.0, |best| best.gain) {
                best = Some(side);
            }
        }
        let mut best = best?;
        if starts.count > 1 {
            self.descend(cx, &mut best, TOLERANCES[1]);
        }
        let poles = [f64::from(best.mass), f64::from(best.mass) - 1.0].map(|mass| {
            let scale = self.mse.sqrt() / mass;
            best.axis.iter().zip(&self.mean).map(|(&sum, mean)| mean + f64::from(sum) * scale).collect()
        });
        Some(TwoMeans { poles, mse: self.mse })
    }

    fn point(&self, index: usize) -> Vec<f32> {
        let dims = self.mean.len();
        self.blocks[index / LANES * (dims + 1)..][..dims].iter().map(|column| column[index % LANES]).collect()
    }

    fn farthest(&self, among: std::ops::Range<usize>) -> usize {
        let most = self.errors[among.clone()].iter().fold(0, |most, error| error.to_bits().max(most));
        among.into_iter().find(|&index| self.errors[index].to_bits() == most).unwrap_or_default()
    }

    fn principal_axis(&self, cx: Context) -> Vec<f32> {
        let far: Vec<f64> =
            self.point(self.farthest(0..self.errors.len())).into_iter().map(f64::from).collect();
        let rows = |dims: usize| self.few.chunks_exact(dims + 1).map(move |row| (&row[..dims], row[dims]));
        let axis = match self.mean.len() {
            2 => principal_axis(rows(2), far.clone(), POWER_STEPS),
            3 => principal_axis(rows(3), far.clone(), POWER_STEPS),
            dims => vectorised!(cx.level, principal_axis(rows(dims), far.clone(), POWER_STEPS)),
        };
        let axis = if axis.iter().all(|&x| x == 0.0) { far } else { axis };
        axis.into_iter().map(|x| x as f32).collect()
    }

    /// Lloyd's iteration. A side that is not improved is left as it was.
    fn descend(&self, cx: Context, side: &mut Side, tolerance: f32) {
        dispatch!(cx.level, simd => {
            let zero = f32x16::splat(simd, 0.0);
            match self.mean.len() {
                2 => self.descend_in(simd, side, tolerance, &mut [zero; 2]),
                3 => self.descend_in(simd, side, tolerance, &mut [zero; 3]),
                dims => self.descend_in(simd, side, tolerance, &mut vec![zero; dims]),
            }
        })
    }

    #[inline(always)]
    fn descend_in<S: Simd>(&self, simd: S, side: &mut Side, tolerance: f32, sums: &mut [f32x16<S>]) {
        let mut next = side.axis.clone();
        for _ in 0..MAX_STEPS {
            let mut mass = self.sum_side(simd, side, 1.0, sums);
            // The heavier side's sum is mostly cancellation, which `f32` cannot afford.
            if mass > 0.9 {
                mass = self.sum_side(simd, side, -1.0, sums);
            }
            let (sign, mut length) = (if mass > 0.5 { -1.0 } else { 1.0 }, 0.0);
            for (along, &sum) in next.iter_mut().zip(sums.iter()) {
                *along = sign * lane_total(sum);
                length += *along * *along;
            }
            let gain = length / (mass * (1.0 - mass));
            if !(gain.is_finite() && gain > side.gain) {
                return;
            }
            std::mem::swap(&mut side.axis, &mut next);
            side.mass = mass.min(1.0 - mass);
            side.threshold = 0.5 * length * (1.0 / side.mass - 1.0 / (1.0 - side.mass));
            if std::mem::replace(&mut side.gain, gain) >= gain * (1.0 - tolerance) {
                return;
            }
        }
    }

    /// Sums the points of a side, or with a `sign` of −1 the others, and returns their mass.
    #[inline(always)]
    fn sum_side<S: Simd>(&self, simd: S, side: &Side, sign: f32, sums: &mut [f32x16<S>]) -> f32 {
        let (dims, zero) = (sums.len(), f32x16::splat(simd, 0.0));
        let (axis, mut masses) = (&side.axis[..dims], zero);
        sums.fill(zero);
        for block in self.blocks.chunks_exact(dims + 1) {
            let mut heights = f32x16::splat(simd, -side.threshold);
            for (column, &along) in block.iter().zip(axis) {
                heights += f32x16::load_array_ref(simd, column) * along;
            }
            let shares =
                (heights * sign).simd_gt(zero).select(f32x16::load_array_ref(simd, &block[dims]), zero);
            masses += shares;
            for (sum, column) in sums.iter_mut().zip(block) {
                *sum += f32x16::load_array_ref(simd, column) * shares;
            }
        }
        lane_total(masses)
    }
}
