//! Which of the listed groups to use: capacitated facility location, by dropping and swapping on the
//! relaxation. A group is worth what its units would lose at their next best, plus its room at its prices.

use std::sync::Arc;

use super::descent::Relaxed;
use crate::assign::integral::Relaxation;
use crate::assign::transport::Accuracy;
use crate::problem::{Centres, Costs, Limits, LoadLimit, LoadRule, Part, Problem, Rules, Units};
use crate::runtime::{Context, Error};
use crate::space::NONE;

/// The pairs of a unit and a closed group that all swaps may weigh between them.
const SWAP_WORK: usize = 20_000_000;
/// The closed groups that are tried, best first, before swapping ends.
const PATIENCE: usize = 6;
/// Whole units cannot fill groups to the brim, so this much more room is kept where it can be.
const SPARE_ROOM: f64 = 1.01;

/// Some of the groups, with the relaxation for them.
struct Choice {
    open: Vec<usize>,
    problem: Problem,
    state: Relaxed,
    /// Less is better.
    value: (bool, f64),
}

/// The best `k` of the `listed` groups for these units. Without centres, those are the largest.
pub(super) fn choose_groups(
    cx: Context,
    rules: &Rules,
    units: Arc<Units>,
    listed: usize,
    k: usize,
) -> Result<Vec<usize>, Error> {
    let upper = |(load, LoadRule { limit, masses, .. }): (usize, &LoadRule)| {
        let tolerance = limit.tolerance.or(rules.is_even.then_some(0.0));
        let about_mean = Limits::asked(&LoadLimit { tolerance, ..LoadLimit::default() }, k, masses).max[0];
        let stated = Limits::asked(&LoadLimit { tolerance: None, ..limit.clone() }, listed, masses).max;
        let scale = units.total(load) as f64 / masses.total.max(1) as f64;
        Limits {
            min: vec![0; listed],
            max: stated.into_iter().map(|max| (max.min(about_mean) as f64 * scale).ceil() as i64).collect(),
        }
    };
    let costs = Costs { is_reach_soft: false, ..Costs::new(rules, listed) };
    let limits = rules.loads.iter().enumerate().map(upper).collect();
    let problem = Problem { is_fixed: true, may_be_empty: true, ..Problem::new(units, costs, limits) };
    if let Some(centres) = &rules.given {
        return Listed { problem: &problem, centres, k }.choose(cx);
    }
    let share = |group: usize| {
        (0..problem.units.width)
            .map(|load| problem.limits[load].max[group] as f64 / problem.total(load).max(1) as f64)
            .fold(f64::MAX, f64::min)
    };
    let is_pinned = |group: usize| problem.units.all.iter().any(|unit| unit.pin as usize == group);
    let mut groups = Vec::from_iter(0..listed);
    groups.sort_by_cached_key(|&group| (!is_pinned(group), !share(group).to_bits()));
    groups.truncate(k);
    groups.sort_unstable();
    Ok(groups)
}

/// All groups, at their `centres`, with limits from above only.
struct Listed<'a> {
    problem: &'a Problem,
    centres: &'a Centres,
    /// How many to choose.
    k: usize,
}

impl Listed<'_> {
    /// The best `k` groups found, in the order of the list.
    fn choose(&self, cx: Context) -> Result<Vec<usize>, Error> {
        let mut best = self.solve(cx, (0..self.problem.k()).collect(), None)?;
        while best.open.len() > self.k {
            best = self.drop_some(cx, &best, (best.open.len() - self.k).div_ceil(8), usize::MAX)?;
        }
        let rounds = SWAP_WORK / (self.problem.units.len() * self.problem.k());
        'improving: for _ in 0..rounds.min(4 * self.k) {
            for group in self.most_promising(&best).into_iter().take(PATIENCE) {
                let mut open = [&best.open[..], &[group]].concat();
                open.sort_unstable();
                let swapped = self.drop_some(cx, &self.solve(cx, open, Some(&best))?, 1, group)?;
                if swapped.value < (best.value.0, best.value.1 * (1.0 - 1e-6)) {
                    best = swapped;
                    continue 'improving;
                }
            }
            break;
        }
        Ok(best.open)
    }

    fn solve(&self, cx: Context, open: Vec<usize>, near: Option<&Choice>) -> Result<Choice, Error> {
        let (units, width) = (&*self.problem.units, self.problem.units.width);
        let parts: Vec<_> =
            (0..).zip(&units.all).map(|(unit, of)| Part { unit, group: 0, copies: of.copies }).collect();
        let problem = self.problem.restrict(&open, &parts, std::iter::empty());
        let price = |group: &usize, load| {
            Some(near?.state.relaxation.division.prices[near?.open.binary_search(group).ok()? * width + load])
        };
        let prices = open
            .iter()
            .flat_map(|group| (0..width).map(move |load| price(group, load).unwrap_or(0.0)))
            .collect();
        let mut state = Relaxed::new(&problem, self.centres.select(&open), prices);
        state.relaxation.solve(cx, &problem, &state.centres, Accuracy::Quick)?;
        Ok(Choice {
            value: (!state.relaxation.is_feasible, state.relaxation.value(&problem)),
            open,
            problem,
            state,
        })
    }

    /// The choice without up to `count` of the groups that are worth least, `kept` aside.
    fn drop_some(&self, cx: Context, choice: &Choice, count: usize, kept: usize) -> Result<Choice, Error> {
        let Choice { open, problem, state, .. } = choice;
        let (units, division) = (&*problem.units, &state.relaxation.division);
        let room = |place: usize| {
            problem
                .limits
                .iter()
                .zip(&division.prices[place * units.width..])
                .map(|(limits, price)| limits.max[place] as f64 * price.max(0.0))
                .sum::<f64>()
        };
        let (mut worths, mut heirs): (Vec<_>, _) =
            ((0..open.len()).map(room).collect(), vec![Vec::new(); open.len()]);
        for (unit, place, share) in state.relaxation.shares() {
            let priced = division
                .candidates
                .of(unit)
                .iter()
                .map(|at| (at.priced(units.loads(unit), &division.prices), at.group as usize));
            let own = priced.clone().find(|at| at.1 == place).map_or(0.0, |own| own.0);
            let next = priced.filter(|at| at.1 != place).min_by(|a, b| a.0.total_cmp(&b.0));
            // A pin rules out dropping a group, and a row with nowhere else to go all but does.
            worths[place] += next.map_or(if units.all[unit].pin == NONE { 1e200 } else { 1e250 }, |next| {
                share * (next.0 - own).max(0.0)
            });
            heirs[place].extend(next.map(|next| next.1));
        }
        let mut order = Vec::from_iter(0..open.len());
        order.sort_by(|&a, &b| {
            (open[a] == kept).cmp(&(open[b] == kept)).then(worths[a].total_cmp(&worths[b])).then(b.cmp(&a))
        });
        let (mut left, mut is_spared) = (open.clone(), vec![false; open.len()]);
        let needed =
            self.room(&left).min(if Relaxation::is_integral(self.problem) { 1.0 } else { SPARE_ROOM });
        for &place in order.iter().take(open.len() - self.k + count) {
            let rest: Vec<_> = left.iter().copied().filter(|&group| group != open[place]).collect();
            // A group that takes over from a dropped one is worth more than it seems.
            if open.len() - left.len() < count
                && !is_spared[place]
                && worths[place] < 1e200
                && self.room(&rest) >= needed
            {
                heirs[place].iter().for_each(|&heir| is_spared[heir] = true);
                left = rest;
            }
        }
        if left.len() == open.len() {
            let leaves_room = |&&place: &&usize| {
                worths[place] < 1e250 && self.room(&[&open[..place], &open[place + 1..]].concat()) >= needed
            };
            left.remove(*order.iter().find(leaves_room).unwrap_or(&order[0]));
        }
        self.solve(cx, left, Some(choice))
    }

    /// The room in the largest `k` of some groups over the total, for the load that has least.
    fn room(&self, groups: &[usize]) -> f64 {
        let of_load = |load: usize| {
            let mut sizes: Vec<_> =
                groups.iter().map(|&group| self.problem.limits[load].max[group]).collect();
            sizes.sort_unstable();
            sizes.iter().rev().take(self.k).map(|&size| size as f64).sum::<f64>()
                / self.problem.total(load).max(1) as f64
        };
        (0..self.problem.units.width).map(of_load).fold(f64::INFINITY, f64::min)
    }

    /// The closed groups that units would gain by, best first. Each takes those that gain most until it is full.
    fn most_promising(&self, choice: &Choice) -> Vec<usize> {
        let (all, units, division) =
            (self.problem, &*choice.problem.units, &choice.state.relaxation.division);
        let best = |unit| {
            division
                .candidates
                .of(unit)
                .iter()
                .map(|at| at.priced(units.loads(unit), &division.prices))
                .fold(f64::INFINITY, f64::min)
        };
        let present: Vec<_> = (0..units.len()).map(best).collect();
        let gain = |group: usize| {
            let offer = |unit: usize| {
                let ((at, is_within), copies) = (
                    all.costs.candidate(&all.units, unit, self.centres, group, 0.0),
                    all.units.all[unit].copies as f64,
                );
                let fills = units
                    .loads(unit)
                    .iter()
                    .zip(&all.limits)
                    .map(|(&load, limits)| load as f64 / limits.max[group] as f64);
                let gain = present[unit] - copies * (at.cost + at.drift + at.penalty);
                (is_within && gain > 0.0 && all.costs.admits(&all.units, unit, group))
                    .then(|| (gain, fills.fold(1e-12, f64::max)))
            };
            let mut offers: Vec<_> = (0..units.len()).filter_map(offer).collect();
            offers.sort_by(|a, b| (b.0 / b.1).total_cmp(&(a.0 / a.1)));
            offers
                .iter()
                .fold((0.0, 1.0f64), |(sum, room), (gain, fill)| {
                    (sum + gain * (room / fill).clamp(0.0, 1.0), room - fill)
                })
                .0
        };
        let closed = (0..all.k()).filter(|group| choice.open.binary_search(group).is_err());
        let mut gains: Vec<_> =
            closed.map(|group| (gain(group), group)).filter(|gain| gain.0 > 0.0).collect();
        gains.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Groups that are alike gain alike, and one of them is enough to try.
        gains.dedup_by(|a, b| a.0 == b.0);
        gains.into_iter().map(|(_, group)| group).collect()
    }
}
