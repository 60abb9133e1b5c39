//! Reassignment from earlier groups. A row pays a penalty for leaving its group, and a new row pays none.

use super::descent::{Descent, Effort, FEW_UNITS, Placement, Relaxed};
use super::multistart::Starts;
use crate::assign::contiguous::Network;
use crate::assign::integral::{EXACT_UNITS, Relaxation};
use crate::problem::{Centres, LoadLimit, MovePenalty, Part, Problem, Rules};
use crate::runtime::{Context, Error, significant};
use crate::space::squared;

/// The penalty under which a row moves only where the limits need it, or where that lowers the cost by
/// more than an average row adds to it. A heavy row needs more, in proportion.
pub(super) fn usual_penalty(problem: &Problem, rules: &Rules, centres: &Centres) -> MovePenalty {
    let (units, k) = (&*problem.units, problem.k());
    let (mut cost, mut weight) = (0.0, 0.0);
    for (unit, group) in
        (0..units.len()).filter_map(|unit| Some((unit, units.earlier(unit)? as usize))).filter(|at| at.1 < k)
    {
        let copies = units.all[unit].copies as f64;
        cost += copies * problem.costs.at(units, unit, centres, group).0;
        weight += copies * units.all[unit].weight;
    }
    let per_weight =
        if cost > 0.0 { cost / weight } else { greatest_cost(problem, centres) / (k * k) as f64 };
    let per_amount = per_weight * rules.totals.weight.weight(rules.totals.weight.total)
        / rules.moved.masses.total.max(1) as f64;
    MovePenalty { per_amount, per_weight: if problem.max_moved.is_some() { 0.0 } else { per_weight } }
}

/// Above 0, and at least the cost of a unit of weight in any group.
pub(super) fn greatest_cost(problem: &Problem, centres: &Centres) -> f64 {
    let gauge = &problem.costs.gauge;
    if let Some(greatest) = gauge.greatest_cost() {
        return greatest;
    }
    let (units, depots) =
        (&*problem.units, problem.costs.depots.iter().map(|depots| &depots.centres.points[..]));
    let points = [units.positions(), &centres.points]
        .into_iter()
        .chain(depots)
        .flat_map(|all| all.chunks_exact(units.dims));
    let farthest = points.map(|point| squared(point, units.position(0))).fold(0.0, f64::max);
    if farthest > 0.0 { gauge.cost(4.0 * farthest) } else { 1.0 }
}

impl Descent<'_> {
    /// The best plan that keeps to the limit on moves.
    pub fn within_moves(
        &self,
        cx: Context,
        rules: &Rules,
        mut starts: Starts,
        allowed: i64,
        network: Option<&Network>,
    ) -> Result<Placement, Error> {
        let (problem, centres) = (self.problem, starts.states[0].centres.clone());
        // Under this penalty, one move costs more than any chain of changes can gain.
        let heaviest = problem.units.all.iter().map(|unit| unit.weight).fold(0.0, f64::max);
        let mean_amount = rules.moved.masses.total.max(1) as f64 / rules.totals.rows as f64;
        let per_amount = 2.0 * problem.k() as f64 * greatest_cost(problem, &centres) * heaviest / mean_amount;
        let mut frugal = Problem {
            max_moved: None,
            is_fixed: problem.is_fixed || problem.costs.reach.is_none(),
            ..problem.clone()
        };
        frugal.costs.move_penalty = MovePenalty { per_amount, per_weight: 0.0 };
        frugal.costs.is_reach_soft = false;
        let descent = Descent { problem: &frugal, ..*self };
        let states = vec![Relaxed::new(&frugal, centres, Vec::new())];
        let mut fewest = descent.best_of(cx, Starts { states, known: None, may_wander: false })?;
        let is_tiny = problem.units.count() <= EXACT_UNITS;
        if is_tiny && problem.moved(&fewest.parts) > allowed {
            fewest = descent.solve_exactly(cx, fewest)?;
        }
        // The number of moves that a refusal names must do along the links too.
        if let Some(network) = network.filter(|_| problem.moved(&fewest.parts) > allowed) {
            fewest = descent.connected(cx, network, fewest, None)?;
        }
        let (least, weighing) = (problem.moved(&fewest.parts), rules.moved.masses.weighing);
        // Divided units are only rounded, so their plan may break a limit that their prices keep.
        let is_rough = self.effort == Effort::Divided;
        if !fewest.score.is_feasible() && !is_rough {
            return Ok(fewest);
        } else if least > allowed && is_rough {
            // A sample's noise needs moves of its own.
            let free = Problem { max_moved: None, ..problem.clone() };
            return Descent { problem: &free, ..*self }.best_of(cx, starts);
        } else if least > allowed && !problem.base.is_empty() {
            // The rows outside the active set may know a way.
            return Ok(Placement { score: problem.score(&fewest.relaxed.centres, &fewest.parts), ..fewest });
        } else if least > allowed {
            let is_proven = (is_tiny || Relaxation::is_integral(&frugal)) && problem.costs.reach.is_none();
            return Err(match rules.moved.limit.name.as_str() {
                LoadLimit::ROWS => {
                    Error::TooFewMoves { allowed: allowed as usize, least: least as usize, is_proven }
                }
                name => {
                    let (allowed, least) =
                        (significant(rules.stated_moves, 12), weighing.shown(least + least / 10_000_000_000));
                    Error::TooLittleMoved { name: name.to_owned(), allowed, least }
                }
            });
        }
        let problem = as_even_as(problem, &fewest.parts);
        let descent = Descent { problem: &problem, ..*self };
        starts.known = Some(fewest.parts.clone());
        // With moves to spare, the best plan may lie nearer to a fresh one than to the earlier one.
        let is_fresh =
            rules.given.is_none() && allowed > least && problem.k() > 1 && self.options.tries != Some(1);
        // Of many rows, it takes a good share to get there.
        let is_in_reach = self.size() <= FEW_UNITS || allowed >= rules.moved.masses.total / 10;
        if is_fresh && is_in_reach && problem.base.is_empty() {
            starts.states.push(Relaxed::new(&problem, descent.fresh(cx, 0)?, Vec::new()));
        }
        let found = descent.best_of(cx, starts)?;
        Ok(if found.score.is_feasible() || is_rough { found } else { fewest })
    }

    /// The earlier plan, if it has every row and breaks no hard rule.
    pub fn earlier_plan(&self) -> Option<Vec<Part>> {
        let (problem, units) = (self.problem, &*self.problem.units);
        let part = |unit: usize| {
            let group = units.earlier(unit).filter(|&group| (group as usize) < problem.k())?;
            let is_whole = units.sites(unit).all(|(site, _)| site.earlier == group);
            let part = Part { unit: unit as u32, group, copies: units.all[unit].copies };
            (is_whole && problem.costs.admits(units, unit, group as usize)).then_some(part)
        };
        let parts: Vec<_> = (0..units.len()).map(part).collect::<Option<_>>()?;
        problem.breaches(&problem.holding(&parts)).iter().all(|breach| breach[0] == 0.0).then_some(parts)
    }
}

/// The problem with its wish for equal sizes eased just enough for `parts`.
fn as_even_as(problem: &Problem, parts: &[Part]) -> Problem {
    let mut problem = problem.clone();
    if problem.evenness.is_some() {
        let loads = problem.holding(parts).loads;
        problem.limits[0].widen(&Vec::from_iter(loads.into_iter().step_by(problem.units.width)));
    }
    problem
}
