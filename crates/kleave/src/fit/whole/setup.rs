//! From rules and gathered rows to a [`Problem`], and its solution.

use std::sync::Arc;

use super::classes::{apportion, seclude};
use super::descent::{Descent, Effort, Placement, Relaxed};
use super::multistart::Starts;
use super::previous::usual_penalty;
use crate::assign::contiguous::Network;
use crate::assign::integral::{EXACT_UNITS, Relaxation};
use crate::problem::{
    Base, Centres, Clashes, Code, Costs, Depots, Evenness, Limits, LoadRule, Membership, Options, Problem,
    Rules, Units, count_oversized,
};
use crate::runtime::{Clash, Context, Error};
use crate::shards::Shards;
use crate::shards::queries::Heaviest;

/// With unequal weights and no stated limit, groups are kept this near their share wherever that can
/// be found.
const EVEN_ENOUGH: f64 = 0.01;
/// What compactness counts beside the distance to a depot that several groups share. An exact method
/// sees the least of differences, but a search needs more to go on.
const TIE_BREAKS: [f64; 2] = [0.02, 1e-6];

/// The terms of a fit with a given number of groups.
pub(super) struct Setup<'a> {
    pub options: &'a Options,
    pub rules: &'a Rules,
    pub k: usize,
    pub limits: Vec<Limits>,
    evenness: Option<Evenness>,
    /// The mass and position of each row that gets a group of its own, heaviest first.
    pub oversized: Vec<(i64, Vec<f64>)>,
    /// The mass of the heaviest of the others, if there are such rows.
    pub cutoff: i64,
}

/// What a stage hands on to the next.
#[derive(Clone)]
pub(super) struct Handover {
    pub costs: Costs,
    pub centres: Centres,
    pub prices: Vec<f64>,
    /// The centres are final, and only the prices are still sought.
    pub is_settled: bool,
}

impl<'a> Setup<'a> {
    pub fn new(
        cx: Context,
        shards: &mut Shards,
        options: &'a Options,
        rules: &'a Rules,
        k: usize,
    ) -> Result<Self, Error> {
        let mut setup = Self {
            options,
            rules,
            k,
            limits: rules.limits(k)?,
            evenness: None,
            oversized: Vec::new(),
            cutoff: i64::MAX,
        };
        if !rules.is_even {
            return Ok(setup);
        }
        let (masses, mut heaviest) = (&rules.totals.weight, rules.totals.weight.heaviest);
        let mut rows = Vec::new();
        if count_oversized([heaviest], masses.total, k) > 0 {
            rows = shards.ask(cx, &Heaviest { weighing: masses.weighing, count: k })?.1;
            let count = count_oversized(rows.iter().map(|row| row.0), masses.total, k);
            heaviest = rows[count].0;
            rows.truncate(count);
        }
        let (total, open) = (masses.total - rows.iter().map(|row| row.0).sum::<i64>(), k - rows.len());
        // Less than the heaviest row, and than 1%, by more than the rounding of any sum of weights.
        let inside = |margin: f64| (margin * (1.0 - 1e-9)) as i64;
        let row = inside(heaviest as f64);
        let margin = row.min(inside(EVEN_ENOUGH * (total / open as i64) as f64));
        let share = Limits::about_share(open, total, margin);
        setup.limits[0] = Limits::alike(k, share.min[0], share.max[0]);
        // A plan from earlier groups should change only where the limits need it.
        let has_earlier = rules.totals.has(Code::Previous);
        setup.evenness =
            Some(Evenness { margin: if has_earlier { margin } else { 0 }, leeway: row - margin });
        // Under other rules, a closed group could rule out every plan.
        let is_alone = [Code::Pin, Code::Within, Code::Together, Code::Apart]
            .iter()
            .all(|&code| !rules.totals.has(code));
        if is_alone
            && !rows.is_empty()
            && rules.max_radius.is_none()
            && !rules.is_connected
            && !rules.leave_out
        {
            (setup.oversized, setup.cutoff) = (rows, heaviest);
        }
        Ok(setup)
    }

    /// Whether a sample left rows out because all groups are full, and not because some have nowhere to go.
    /// Prices then tell which rows those are, as they do for any group.
    pub fn lacks_only_room(&self, sample: &Handover) -> bool {
        let Rules { loads, totals, is_count_open, .. } = self.rules;
        let is_short = |(rule, limits): (&LoadRule, &Limits)| !limits.suit(rule.masses.total);
        sample.costs.leave_out.is_some_and(|[cost, _]| cost == 0.0)
            && loads.iter().zip(&self.limits).any(is_short)
            && !totals.has(Code::Within)
            && !is_count_open
    }

    pub fn clashes<'b>(&'b self, units: &'b Units, members: &'b Membership) -> Clashes<'b> {
        Clashes { rules: self.rules, units, members, limits: &self.limits, k: self.k }
    }

    /// The problem of some units. Without a `base` they stand for all rows, and limits follow their totals.
    /// `moved` is what the rows of the base take of a limit on moves.
    pub fn problem(
        &self,
        cx: Context,
        units: Arc<Units>,
        (base, moved): (Option<Base>, i64),
        earlier: Option<&Handover>,
        cover: &[usize],
    ) -> Result<Problem, Error> {
        let (rules, is_alone) = (self.rules, base.is_none());
        let rescale = |(load, limits): (usize, &Limits)| {
            let (whole, part) = (rules.loads[load].masses.total, units.total(load));
            let oversized = self.oversized.iter().map(|row| row.0).sum::<i64>();
            if is_alone && part > oversized {
                limits.scaled(whole - oversized, part - oversized)
            } else {
                limits.clone()
            }
        };
        let mut problem = Problem {
            costs: earlier.map_or_else(
                || Costs::new(rules, self.k),
                |earlier| Costs { leave_out: None, ..earlier.costs.clone() },
            ),
            limits: self.limits.iter().enumerate().map(rescale).collect(),
            evenness: self.evenness,
            base: base.unwrap_or_else(|| Base::empty(self.k, &units)),
            max_moved: rules.max_moved.filter(|_| rules.totals.has(Code::Previous)).map(|max| max - moved),
            is_fixed: rules.is_fixed || earlier.is_some_and(|earlier| earlier.is_settled),
            may_be_empty: rules.may_be_empty,
            units,
        };
        if !rules.gauge.is_plain() {
            let centre = rules.given.as_ref().map_or(problem.units.position(0), |given| given.point(0));
            problem.costs.gauge.break_ties(problem.units.positions(), centre);
        }
        if !self.oversized.is_empty() {
            seclude(
                cx,
                &mut problem,
                self.cutoff,
                earlier.map(|earlier| &earlier.centres).or(rules.given.as_ref()),
            )?;
        } else if !rules.classes.is_empty() {
            problem.costs.classes.clone_from(&rules.classes);
        } else if earlier.is_none() && rules.totals.has(Code::Within) {
            let are_all_served = apportion(cx, &mut problem, rules.given.as_ref(), cover)?;
            if !are_all_served && !rules.leave_out {
                return Err(Error::clash(Clash::WithinPinnedGroups, []));
            }
        }
        if let Some(centres) = rules.given.clone().filter(|_| rules.shares_depots()) {
            let is_exact = Relaxation::is_integral(&problem) || rules.totals.rows <= EXACT_UNITS as u64;
            problem.costs.depots = Some(Depots { centres, tie_break: TIE_BREAKS[usize::from(is_exact)] });
            problem.is_fixed = false;
        }
        Ok(problem)
    }

    /// Solves a problem, and returns it with the terms that the solution has added.
    pub fn solve(
        &self,
        cx: Context,
        mut problem: Problem,
        (members, network): (&Membership, Option<&Network>),
        earlier: Option<&Handover>,
        cover: &[usize],
        effort: Effort,
    ) -> Result<(Problem, Placement), Error> {
        let (rules, options) = (self.rules, self.options);
        let mut starts = match earlier {
            Some(Handover { centres, prices, .. }) => {
                let states = vec![Relaxed::new(&problem, centres.clone(), prices.clone())];
                Starts { states, known: None, may_wander: false }
            }
            None => Descent { problem: &problem, options, effort }.starts(cx, rules.given.as_ref(), cover)?,
        };
        if rules.totals.has(Code::Previous) && earlier.is_none() {
            problem.costs.move_penalty = usual_penalty(&problem, rules, &starts.states[0].centres);
            starts
                .states
                .iter_mut()
                .for_each(|state| state.relaxation.move_penalty = problem.costs.move_penalty);
        }
        let by_position = |descent: Descent, starts: Starts| match descent.problem.max_moved {
            Some(allowed) => descent.within_moves(cx, rules, starts, allowed, network),
            None => descent.best_of(cx, starts),
        };
        let solve = |descent: Descent, starts: Starts| {
            let Some(network) = network else { return by_position(descent, starts) };
            // Links will change the plan anyway. Limits on loads are met along them, but other rules are
            // hard to meet from a poor start.
            let has_rules =
                rules.max_radius.is_some() || rules.max_moved.is_some() || rules.totals.has(Code::Apart);
            let effort = if has_rules || rules.leave_out { Effort::Quick } else { Effort::Divided };
            let known = starts.known.clone();
            descent.connected(cx, network, by_position(Descent { effort, ..descent }, starts)?, known)
        };
        let descent = Descent { problem: &problem, options, effort };
        if rules.leave_out {
            let clashes = self.clashes(&problem.units, members);
            let unfit = (0..problem.units.len()).filter(|&unit| clashes.check_unit(unit).is_err());
            let unfit = unfit
                .map(|unit| problem.units.loads(unit)[0] * problem.units.all[unit].copies)
                .reduce(|a, b| a + b);
            return descent.leaving_out(cx, starts, unfit, rules.is_count_open, &solve);
        }
        starts.known = descent.earlier_plan();
        solve(descent, starts).map(|found| (problem, found))
    }
}
