//! Serving as many rows as fit. Rows that are left out form one more group, which has no centre.
//!
//! First that group costs more than any other, which finds the most that can be served. Then it costs
//! nothing but may hold only a little more than that left over, which finds the cheapest such plan.

use super::descent::{Descent, Placement, Relaxed};
use super::multistart::Starts;
use super::previous::greatest_cost;
use crate::assign::integral::Relaxation;
use crate::problem::{Limits, Part, Problem};
use crate::runtime::{Context, Error};

/// The share of the most that was served which may be given up for a cheaper plan. The promise is 0.5%
/// of the most there is, and the search may have missed that by a little.
const SLACK: f64 = 0.004;

impl Descent<'_> {
    /// `unfit` is the mass of the first load that no group could take even if it were alone. With
    /// `is_open`, another number of groups can be tried, so no more than that is left out.
    pub fn leaving_out(
        &self,
        cx: Context,
        starts: Starts,
        unfit: Option<i64>,
        is_open: bool,
        solve: &dyn Fn(Descent, Starts) -> Result<Placement, Error>,
    ) -> Result<(Problem, Placement), Error> {
        let (problem, total) = (self.problem, self.problem.total(0));
        let dear = 4.0 * greatest_cost(problem, &starts.states[0].centres);
        let attempt = |problem: Problem, starts: &Starts| {
            let restate = |state: &Relaxed| Relaxed::new(&problem, state.centres.clone(), Vec::new());
            let starts = Starts { states: starts.states.iter().map(restate).collect(), ..starts.clone() };
            let found = solve(Descent { problem: &problem, ..*self }, starts)?;
            Ok::<_, Error>((problem, found))
        };
        let has_room = (0..problem.units.width).all(|load| problem.limits[load].suit(problem.total(load)));
        if is_open || has_room || unfit.is_some() {
            let all =
                unfit.map_or_else(|| problem.clone(), |mass| with_extra_group(problem, mass, [dear; 2]));
            let has_classes = (0..all.units.len())
                .all(|unit| (0..all.groups()).any(|group| all.costs.admits(&all.units, unit, group)));
            match has_classes.then(|| attempt(all, &starts)) {
                Some(Ok(found)) if is_open || found.1.score.is_feasible() => return Ok(found),
                Some(Err(Error::Cancelled)) => return Err(Error::Cancelled),
                _ => {}
            }
        }
        let mut open = with_extra_group(problem, total, [dear; 2]);
        if open.evenness.take().is_some() {
            open.limits[0] = Limits::alike(open.groups(), 0, total);
        }
        let (open, most) = attempt(open, &starts)?;
        let left = open.holding(&most.parts).loads[problem.k() * problem.units.width];
        if !most.score.is_feasible() || (left == 0 && problem.evenness.is_none()) {
            return Ok((open, most));
        }
        // Rows that weigh alike pack without waste, so the last places cost no more to fill than any.
        let has_slack = left > 0 && !Relaxation::is_integral(&open);
        let budget = left + if has_slack { (SLACK * (total - left) as f64) as i64 } else { 0 };
        let mut states = vec![most.relaxed.clone()];
        if starts.may_wander && left > 0 {
            let core = without_remote_units(problem, &most, budget);
            states.push(Relaxed::new(problem, Descent { problem: &core, ..*self }.fresh(cx, 0)?, Vec::new()));
        }
        let known = Starts { states, known: Some(most.parts.clone()), ..starts };
        match attempt(with_extra_group(problem, budget, [0.0, dear]), &known) {
            Ok(found) if found.1.score.is_feasible() => Ok(found),
            Err(Error::Cancelled) => Err(Error::Cancelled),
            _ => Ok((open, most)),
        }
    }
}

/// The problem in which up to `budget` of the first load may be left out at these costs.
fn with_extra_group(problem: &Problem, budget: i64, costs: [f64; 2]) -> Problem {
    let (mut extended, k) = (problem.clone(), problem.k());
    if problem.evenness.is_some() {
        let margin = (problem.limits[0].max[0] - problem.limits[0].min[0]) / 2;
        extended.limits[0] = Limits::about_share(k, problem.total(0) - budget, margin);
    }
    for (load, limits) in extended.limits.iter_mut().enumerate() {
        limits.min.push(0);
        limits.max.push(if load == 0 { budget } else { problem.total(load) });
    }
    extended.costs.leave_out = Some(costs);
    extended.base.resize(k + 1, &problem.units);
    extended
}

/// The problem without the units that lie farthest from any centre of a plan, up to `budget` of the first
/// load. Centres that were spread over all rows leave too few groups where rows are dense.
fn without_remote_units(problem: &Problem, plan: &Placement, mut budget: i64) -> Problem {
    let (units, candidates) = (&*problem.units, &plan.relaxed.relaxation.division.candidates);
    let remoteness = |unit: usize| {
        let costs =
            candidates.of(unit).iter().filter(|at| (at.group as usize) < problem.k()).map(|at| at.cost);
        costs.fold(f64::MAX, f64::min) / units.all[unit].weight.max(f64::MIN_POSITIVE)
    };
    let mut order: Vec<_> = (0..units.len()).map(|unit| (remoteness(unit), unit)).collect();
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    let fits = |&&(_, unit): &&(f64, usize)| {
        budget -= units.loads(unit)[0] * units.all[unit].copies;
        budget > 0
    };
    let remote = order[..order.len() - 1].iter().take_while(fits).count();
    let part =
        |&(_, unit): &(f64, usize)| Part { unit: unit as u32, group: 0, copies: units.all[unit].copies };
    let mut parts: Vec<_> = order[remote..].iter().map(part).collect();
    parts.sort_unstable();
    problem.restrict(&Vec::from_iter(0..problem.k()), &parts, std::iter::empty())
}
