//! Splitting groups in two, across the direction in which their points spread most.

use fearless_simd::dispatch;

use super::hartigan::Hartigan;
use super::multipliers::Multiplier;
use crate::fit::search::sample::Point;
use crate::numeric::{Random, sum_over};
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::space::scan::prefetch;

/// The sweeps that follow a split turn it further, so one is enough.
const POWER_ITERATIONS: usize = 1;
/// Without limits, a split waits while it gains less than this share of the best. Otherwise single
/// clumps would use up the groups before a group of many has come apart.
const LEAST_GAIN: f64 = 1.0 / 16.0;

/// The limits of the final groups on a sample of mass `total`, and the sizes that they aim for.
pub(super) struct Shares {
    pub limits: Limits,
    pub total: i64,
    targets: Vec<f64>,
}

impl Shares {
    pub fn new(limits: Limits, total: i64) -> Self {
        Self { targets: limits.targets(total), limits, total }
    }
}

/// A way to split one group.
struct Cut {
    group: usize,
    /// The squared error that it saves along its direction.
    gain: f64,
    leavers: Vec<u32>,
}

impl Hartigan<'_> {
    /// Makes up to `count` more groups by the splits that gain most. With limits, each side gets
    /// half of the final groups that the whole stood for. Returns whether any group could be split.
    pub fn split(
        &mut self,
        cx: Context,
        count: usize,
        shares: Option<&Shares>,
        random: &mut Random,
    ) -> Result<bool, Error> {
        let mut members = vec![Vec::new(); self.centres.k()];
        self.labels.iter().zip(0..).for_each(|(&label, point)| members[label as usize].push(point));
        let mut trials = Vec::new();
        for (group, members) in members.into_iter().enumerate().filter(|(_, members)| members.len() > 1) {
            let share = match shares.map(|shares| &shares.targets[self.multipliers[group].groups.clone()]) {
                Some([_]) => continue,
                Some(sizes) => Some(sizes[..sizes.len() / 2].iter().sum::<f64>() / sizes.iter().sum::<f64>()),
                None => None,
            };
            trials.push((group, members, share, random.unit()));
        }
        let mut cuts = cx.map(trials, |(group, members, share, lot)| {
            let heights = self.heights(cx, group, &members, lot);
            Ok(cut(self.points, group, heights, share))
        })?;
        cuts.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        if let (None, Some(best)) = (shares, cuts.first().map(|cut| cut.gain)) {
            cuts.retain(|cut| cut.gain >= LEAST_GAIN * best);
        }
        let mut moves = Vec::new();
        for Cut { group, leavers, .. } in cuts.into_iter().take(count) {
            let new = self.centres.add_group();
            moves.extend(leavers.into_iter().map(|point| self.shift(point as usize, new)));
            if let Some(&Shares { ref limits, total, .. }) = shares {
                let Multiplier { groups, price, .. } = self.multipliers[group].clone();
                let middle = groups.start + groups.len() / 2;
                self.multipliers[group] = Multiplier::new(groups.start..middle, limits, total, price);
                self.multipliers.push(Multiplier::new(middle..groups.end, limits, total, price));
            }
        }
        self.centres.follow(cx, self.points, &moves)?;
        Ok(!moves.is_empty())
    }

    /// How far each member lies along a direction: that of a member drawn by its squared error,
    /// turned towards the principal axis by power iteration.
    fn heights(&self, cx: Context, group: usize, members: &[u32], lot: f64) -> Vec<(f32, u32)> {
        let error = |&point: &u32| {
            self.points[point as usize].mass as f64
                * f64::from(self.choices[point as usize].costs[0].max(0.0))
        };
        let mut rest = lot * members.iter().map(error).sum::<f64>();
        let drawn = members.iter().position(|point| {
            rest -= error(point);
            rest < 0.0
        });
        let mut heights: Vec<_> = members.iter().map(|&point| (0.0, point)).collect();
        heights[drawn.unwrap_or(0)].0 = 1.0;
        let (centre, share) = (self.centres.centre(group), 1.0 / self.centres.masses[group] as f32);
        // Power iteration as in `principal_axis`, but on the codes, which are never turned back into floats.
        let mut axis = centre.clone();
        dispatch!(cx.level, simd => for &point in members.iter().take(256) {
            prefetch(simd, self.points[point as usize].code.bytes);
        });
        dispatch!(cx.level, simd =>
            for _ in 0..=POWER_ITERATIONS {
                let mut total = 0.0;
                axis.fill(0.0);
                for &(height, point) in heights.iter().filter(|(height, _)| *height != 0.0) {
                    let Point { code, mass } = self.points[point as usize];
                    code.add_to(&mut axis, height * (mass as f32 * share));
                    total += height * (mass as f32 * share);
                }
                axis.iter_mut().zip(&centre).for_each(|(x, centre)| *x -= total * centre);
                let length = sum_over(&axis, &axis, |x, _| f64::from(x) * f64::from(x)).sqrt();
                let rate = if length > 1e-30 { (1.0 / length) as f32 } else { 0.0 };
                axis.iter_mut().for_each(|x| *x *= rate);
                let middle = sum_over(&axis, &centre, |x, y| f64::from(x * y)) as f32;
                for (height, point) in &mut heights {
                    *height = self.points[*point as usize].code.dot(simd, &axis) - middle;
                }
            }
        );
        heights
    }
}

/// The cut that leaves the given share of the mass behind, or else the one that gains most.
fn cut(points: &[Point], group: usize, mut heights: Vec<(f32, u32)>, share: Option<f64>) -> Cut {
    heights.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let terms = heights.iter().map(|&(height, point)| (points[point as usize].mass, f64::from(height)));
    let (total, moment) =
        terms.clone().fold((0, 0.0), |(m, h), (mass, height)| (m + mass, h + mass as f64 * height));
    let (mut passed, mut passed_moment, mut best) = (0, 0.0, (f64::NEG_INFINITY, 0.0, 1));
    for ((mass, height), count) in terms.zip(1..heights.len()) {
        (passed, passed_moment) = (passed + mass, passed_moment + mass as f64 * height);
        let (first, second) = (passed as f64, (total - passed) as f64);
        let apart = passed_moment / first - (moment - passed_moment) / second;
        let gain = apart * apart * first * second / total as f64;
        let merit = share.map_or(gain, |share| -(first - share * total as f64).abs());
        if merit > best.0 {
            best = (merit, gain, count);
        }
    }
    Cut { group, gain: best.1, leavers: heights[best.2..].iter().map(|&(_, point)| point).collect() }
}
