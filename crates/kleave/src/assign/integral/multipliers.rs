//! The relaxation with several limited loads, by the method of multipliers (an augmented Lagrangian).
//!
//! A group's price for a load is its multiplier plus a stiffness times its excess. Each unit in turn
//! shifts a share from its dearest group to its cheapest, which lowers that Lagrangian, and after each
//! sweep the multipliers take the prices' values. The limit of this is the linear program's optimum.
//! If there is none, the shares tend to the least squared excess. See Bertsekas (1982), chapter 3.

use super::single_load::Division;
use crate::problem::Problem;
use crate::runtime::{Context, Error};

/// The stiffness, against that of the boundaries themselves. Higher values meet the limits sooner, but
/// make each unit's steps shorter.
const STIFFNESS: f64 = 4.0;
/// The sweeps end once no total is off by this share of a group's mean, which rounding would undo anyway.
const PRECISION: f64 = 5e-4;
/// While the worst excess falls by less than a third in this many sweeps, the stiffness doubles.
const PATIENCE: usize = 24;
/// Most sweeps visit only the units that were near a boundary in the last full one.
const FULL_SWEEP_EVERY: usize = 6;

/// One group's standing on one load, in shares of the mean group's.
#[derive(Clone, Copy)]
struct Account {
    total: f64,
    limits: [f64; 2],
    multiplier: f64,
    price: f64,
}

impl Account {
    #[inline(always)]
    fn add(&mut self, change: f64, stiffness: f64) {
        self.total += change;
        let [below, above] = self.limits.map(|limit| self.multiplier + stiffness * (self.total - limit));
        self.price = below.min(0.0) + above.max(0.0);
    }
}

impl Division {
    /// Improves the shares and prices for up to `sweeps`. Returns whether the limits are nearly met.
    pub(super) fn solve_by_multipliers(
        &mut self,
        cx: Context,
        problem: &Problem,
        sweeps: usize,
    ) -> Result<bool, Error> {
        let (units, width) = (&*problem.units, problem.units.width);
        let scales: Vec<_> =
            (0..width).map(|load| problem.k() as f64 / problem.total(load).max(1) as f64).collect();
        let scaled =
            |unit: usize| units.loads(unit).iter().zip(&scales).map(|(&load, scale)| load as f64 * scale);
        let loads: Vec<_> = (0..units.len()).flat_map(scaled).collect();
        let account = |index: usize| {
            let (group, limits, scale) =
                (index / width, &problem.limits[index % width], scales[index % width]);
            // A least total of 0 holds of itself, and must not give an empty group a price.
            let min = if limits.min[group] > 0 { limits.min[group] as f64 } else { f64::NEG_INFINITY };
            let (limits, price) =
                ([min * scale, limits.max[group] as f64 * scale], self.prices[index] / scale);
            Account { total: self.held[index] as f64 * scale, limits, multiplier: price, price }
        };
        let mut accounts: Vec<_> = (0..self.prices.len()).map(account).collect();
        for unit in 0..units.len() {
            for index in self.candidates.span(unit) {
                let group = accounts[self.candidates.all[index].group as usize * width..].iter_mut();
                group
                    .zip(&loads[unit * width..][..width])
                    .for_each(|(at, load)| at.total += self.shares[index] * load);
            }
        }
        let gap = self.typical_gap(&loads, width);
        let (mut stiffness, mut record, mut excess) = (STIFFNESS * gap, f64::INFINITY, 0.0);
        let (all, mut active) = (Vec::from_iter(0..units.len()), Vec::new());
        for sweep in 0..sweeps {
            cx.proceed()?;
            accounts.iter_mut().for_each(|account| account.add(0.0, stiffness));
            let is_full = sweep % FULL_SWEEP_EVERY == 0;
            if is_full {
                active.clear();
            }
            for place in 0..if is_full { all.len() } else { active.len() } {
                let unit = if is_full { all[place] } else { active[place] };
                let loads = &loads[unit * width..][..width];
                let lead = self.shift(unit, loads, &mut accounts, stiffness);
                if is_full && lead < 0.15 * gap * loads.iter().sum::<f64>() / width as f64 {
                    active.push(unit);
                }
            }
            let step =
                accounts.iter().map(|at| (at.price - at.multiplier).abs()).fold(0.0, f64::max) / stiffness;
            excess = accounts
                .iter()
                .map(|at| (at.total - at.limits[1]).max(at.limits[0] - at.total))
                .fold(0.0, f64::max);
            accounts.iter_mut().for_each(|account| account.multiplier = account.price);
            if step < PRECISION && is_full && sweep > 0 {
                break;
            } else if sweep % PATIENCE == 0 && std::mem::replace(&mut record, excess) < 1.5 * excess {
                stiffness *= 2.0;
            }
        }
        let prices = accounts.iter().zip(scales.iter().cycle()).map(|(account, scale)| account.price * scale);
        self.prices = prices.collect();
        Ok(excess < 20.0 * PRECISION)
    }

    /// Moves as much of a unit as pays. Returns by how much its cheapest candidate leads the next.
    #[inline(always)]
    fn shift(&mut self, unit: usize, loads: &[f64], accounts: &mut [Account], stiffness: f64) -> f64 {
        let (mut cheapest, mut next, mut dearest) =
            ((f64::INFINITY, 0), f64::INFINITY, (f64::NEG_INFINITY, 0));
        for index in self.candidates.span(unit) {
            let candidate = &self.candidates.all[index];
            let prices = loads.iter().zip(&accounts[candidate.group as usize * loads.len()..]);
            let own = candidate.cost + candidate.drift + candidate.penalty;
            let priced = prices.fold(own, |sum, (load, account)| sum + load * account.price);
            next = next.min(priced.max(cheapest.0));
            cheapest = if priced < cheapest.0 { (priced, index) } else { cheapest };
            dearest = if priced > dearest.0 && self.shares[index] > 0.0 { (priced, index) } else { dearest };
        }
        if dearest.0 <= cheapest.0 {
            return next - cheapest.0;
        }
        let curvature = 2.0 * stiffness * loads.iter().map(|load| load * load).sum::<f64>();
        let copies = ((dearest.0 - cheapest.0) / curvature).min(self.shares[dearest.1]);
        for (index, change) in [(dearest.1, -copies), (cheapest.1, copies)] {
            self.shares[index] += change;
            let group = accounts[self.candidates.all[index].group as usize * loads.len()..].iter_mut();
            group.zip(loads).for_each(|(account, load)| account.add(change * load, stiffness));
        }
        0.0
    }

    /// The usual difference in cost between a unit's two best candidates, for a whole group's load.
    fn typical_gap(&self, loads: &[f64], width: usize) -> f64 {
        let gap = |unit: usize| {
            let [first, second, ..] = self.candidates.of(unit) else { return None };
            let load = loads[unit * width..][..width].iter().sum::<f64>() / width as f64;
            Some((second.cost + second.drift - first.cost - first.drift).abs() / load)
                .filter(|gap| gap.is_normal())
        };
        let mut gaps: Vec<_> =
            (0..self.free.len()).step_by(self.free.len() / 256 + 1).filter_map(gap).collect();
        gaps.sort_unstable_by(f64::total_cmp);
        gaps.get(gaps.len() / 2).copied().unwrap_or(1.0)
    }
}
