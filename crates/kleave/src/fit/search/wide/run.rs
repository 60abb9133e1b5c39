//! The levels of the search, from one group to k.

use super::centres::{Centres, Move, Sphere, UNPLACED};
use super::hartigan::{Hartigan, Sweep};
use super::multipliers::Multiplier;
use super::split::Shares;
use crate::fit::Outcome;
use crate::fit::lloyd::is_wide;
use crate::fit::search::request::{Initialisation, Search};
use crate::fit::search::sample::Point;
use crate::fit::search::sampler::Sampler;
use crate::numeric::Random;
use crate::problem::Init;
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::Guide;
use crate::space::PowerDiagram;
use crate::space::scan::{Frame, MAX_NORM};

/// The points drawn for each group. A centre then errs by a thousandth of the squared error.
const GROUP_POINTS: usize = 1024;
/// The driver holds at most this many codes, unless the groups need more.
const MAX_CODES: usize = 1 << 29;
/// The points for each group on the way up, where only the rough shape matters, and the least in all.
const LEVEL_POINTS: usize = 32;
const FIRST_POINTS: usize = 1024;
/// Without limits, one group in this many is made only once all points are placed, to serve a few
/// far ones that the levels never saw.
const LATE_GROUPS: usize = 32;
/// The sweeps on candidates that follow each full one. They cost a fraction of it, and soon gain nothing.
const SWEEPS: usize = 3;
/// The search ends when a round gains less than this many times the tolerance, which leaves the
/// iteration on all rows a step within it.
const ROUND_GAIN: f64 = 15.0;
const MAX_ROUNDS: usize = 10;
/// Rounding may make up at most this share of the squared error.
const MAX_NOISE: f64 = 0.01;
/// Groups that explain all but this share of the variance lie along a few directions, where mass
/// has far to go and multipliers are too slow.
const LEAST_UNEXPLAINED: f64 = 0.2;
/// So are they where this share of the mass is still out of place after three rounds.
const MAX_EXCESS: f64 = 0.05;

impl Search<'_> {
    /// How many points the search on codes would draw, if it suits the fit.
    pub(in crate::fit::search) fn coded_points(&self) -> Option<usize> {
        let (rows, dims) = (self.stats.masses.rows, self.stats.fixed_point.dims());
        let is_free = matches!(self.initialisation, Initialisation::Free) && self.options.init == Init::Auto;
        let size = (GROUP_POINTS * self.k).min(MAX_CODES / dims).max(LEVEL_POINTS * self.k);
        // A sample of most of the rows would save less than it leaves to the passes over all.
        let size = if rows as usize <= 2 * size { rows as usize } else { size };
        (is_free && is_wide(rows, dims, self.k)).then_some(size)
    }

    /// The best cells found, unless the rows turn out not to suit this search.
    pub(in crate::fit::search) fn run_on_codes(
        &self,
        cx: Context,
        shards: &mut Shards,
        sampler: &mut Sampler,
        draw: (usize, Option<Guide>),
    ) -> Result<Option<Outcome>, Error> {
        let pilot = sampler.draw(cx, shards, 256, None)?;
        let frame = Frame::around(cx.level, &PowerDiagram::free(pilot.values, pilot.dims));
        let sphere = self.options.metric.sphere().map(|radius| Sphere::new(&frame, radius));
        sampler.with_codes(cx, shards, draw, &frame, |points| {
            let total: i64 = points.iter().map(|point| point.mass).sum();
            let shares =
                self.limits.map(|limits| Shares::new(limits.scaled(self.stats.masses.total, total), total));
            // Points are never divided here.
            let room = shares.iter().flat_map(|shares| &shares.limits.max).copied().min().unwrap_or(total);
            let is_usable = |point: &Point| point.code.header.norm < MAX_NORM && point.mass <= room;
            if points.len() < 2 * self.k || !points.iter().all(is_usable) {
                return Ok(None);
            }
            let mut best: Option<Outcome> = None;
            for number in 0..self.options.tries.unwrap_or(1) {
                let mut state =
                    Hartigan::new(points, pilot.dims, Centres::new(frame.width(), sphere.as_ref()));
                let random = &mut Random::new(self.options.seed, number as u64);
                if !self.grow(cx, &mut state, shares.as_ref(), random)? {
                    break;
                }
                let Some(mse) = self.refine(cx, &mut state)? else { break };
                let found = self.outcome(cx, state, shares.as_ref(), &frame, mse)?;
                best = best.filter(|best| best.mse <= found.mse).or(Some(found));
            }
            Ok(best)
        })
    }

    /// Splits one group into k, on ever more points. Returns whether the points suit the search.
    fn grow(
        &self,
        cx: Context,
        state: &mut Hartigan,
        shares: Option<&Shares>,
        random: &mut Random,
    ) -> Result<bool, Error> {
        let (k, points) = (self.k, state.points);
        let mean = |points: &[Point], value: &dyn Fn(usize) -> f32| {
            let sum: f64 = points
                .iter()
                .zip(0..)
                .map(|(point, index)| point.mass as f64 * f64::from(value(index)))
                .sum();
            sum / points.iter().map(|point| point.mass as f64).sum::<f64>()
        };
        state
            .multipliers
            .extend(shares.map(|shares| Multiplier::new(0..k, &shares.limits, shares.total, 0.0)));
        state.admit(points.len().min(FIRST_POINTS));
        let whole = state.centres.add_group();
        let moves: Vec<_> = (0..state.labels.len()).map(|point| state.shift(point, whole)).collect();
        state.centres.follow(cx, points, &moves)?;
        state.measure(cx, 0..moves.len(), None)?;
        let variance = mean(&points[..moves.len()], &|point| state.choices[point].costs[0]);
        let noise = mean(points, &|point| points[point].code.header.error);
        let least_mse =
            (noise / MAX_NOISE).max(if shares.is_some() { LEAST_UNEXPLAINED * variance } else { 0.0 });
        let early = if shares.is_some() || self.options.tries == Some(1) { k } else { k - k / LATE_GROUPS };
        loop {
            // Under limits all groups are alike. Otherwise only the better half of the splits is made.
            let now = state.centres.k();
            let more = if shares.is_some() { now } else { now.div_ceil(2) };
            if !state.split(cx, more.min(if now < early { early } else { k } - now), shares, random)? {
                return Ok(false);
            }
            let now = state.centres.k();
            let count = if now < early { (LEVEL_POINTS * now).max(FIRST_POINTS) } else { usize::MAX };
            state.admit(count.min(points.len()));
            if now == k {
                return Ok(true);
            } else if round(cx, state, SWEEPS - 1)?.mse < least_mse {
                return Ok(false);
            }
            cx.report("searching", now, k);
        }
    }

    /// Runs rounds on all points, and returns the mean squared error unless the limits are far off.
    fn refine(&self, cx: Context, state: &mut Hartigan) -> Result<Option<f64>, Error> {
        let mut found = Sweep::default();
        for number in 0..MAX_ROUNDS {
            found = round(cx, state, SWEEPS)?;
            cx.report("refining", number + 1, MAX_ROUNDS);
            if number >= 2 && found.excess > MAX_EXCESS {
                return Ok(None);
            }
            // Limits take two rounds to come near enough for exact prices.
            let is_enough = match self.options.tries {
                Some(1) => number > 0 || self.limits.is_none(),
                _ => number > 0 && found.gain <= ROUND_GAIN * self.options.tol * found.mse,
            };
            if is_enough {
                break;
            }
        }
        Ok(Some(found.mse))
    }

    /// The centres and prices in the rows' own coordinates, in the order of the limits.
    fn outcome(
        &self,
        cx: Context,
        mut state: Hartigan,
        shares: Option<&Shares>,
        frame: &Frame,
        mse: f64,
    ) -> Result<Outcome, Error> {
        let mut order: Vec<_> = (0..self.k as u32).collect();
        let mut prices = vec![0.0; self.k];
        if let Some(shares) = shares {
            for (limit, group) in state.multipliers.iter().zip(0..) {
                (order[limit.groups.start], prices[limit.groups.start]) = (group, limit.price.into());
            }
            state.meet_limits(cx, &shares.limits, &order, &mut prices)?;
        }
        let moves = state.labels.iter().zip(0..).map(|(&to, point)| Move { point, from: UNPLACED, to });
        state.centres.clear_sums();
        state.centres.follow(cx, state.points, &moves.collect::<Vec<_>>())?;
        let (rule, unscale) =
            (self.stats.centre_rule(self.options.metric), 1.0 / (frame.scale * frame.scale));
        let mut centres = Vec::with_capacity(self.k * state.dims);
        order.iter().for_each(|&group| centres.extend(frame.leave(&state.centres.centre(group as usize))));
        centres.chunks_exact_mut(state.dims).for_each(|centre| rule.normalise(centre));
        prices.iter_mut().for_each(|price| *price *= unscale);
        let cells = PowerDiagram { dims: state.dims, centres, prices };
        Ok(Outcome { cells, mse: mse * unscale, iterations: 1, converged: false })
    }
}

/// A full sweep and some on its candidates: their whole gain, and the state after the last.
fn round(cx: Context, state: &mut Hartigan, sweeps: usize) -> Result<Sweep, Error> {
    (0..sweeps).try_fold(state.sweep(cx, true)?, |before, _| {
        state.sweep(cx, false).map(|sweep| Sweep { gain: before.gain + sweep.gain, ..sweep })
    })
}
