//! Lloyd's iteration on a [`Problem`]: first with divided units, which is cheap and smooth, then with
//! whole ones. The second keeps a plan until it finds a better, so it always comes to an end.

use crate::assign::integral::{LocalSearch, Reach, Relaxation};
use crate::assign::transport::Accuracy;
use crate::numeric::Random;
use crate::problem::{CLOSED, Centres, Options, Part, Problem, Score};
use crate::runtime::{Context, Error};

/// Up to this many units, time goes into quality: long searches, several roundings and restarts.
pub(super) const FEW_UNITS: usize = 4096;
/// The units that all iterations of one descent may handle between them, unless they are very few.
const WORK: usize = 1_200_000;
/// A unit counts this many times where its distances are along links, or over dozens of columns.
const DEAR_DISTANCE: usize = 3;
/// Iterations end once this many have brought no lower cost.
const PATIENCE: usize = 6;
/// A quick descent gives up where this share of many groups is still outside the limits.
const HOPELESS: f64 = 0.02;
/// Whole units mostly stay put, so more iterations than these gain next to nothing.
const WHOLE_ITERATIONS: [usize; 2] = [3, 12];

/// How hard a solution is worked on.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Effort {
    /// Only the centres and prices matter, as on a sample.
    Divided,
    /// Enough to compare starts, or to tell whether a number of groups will do.
    Quick,
    Full,
}

/// Centres, with the relaxation that was last solved for them or for ones near them.
#[derive(Clone)]
pub(super) struct Relaxed {
    pub centres: Centres,
    pub relaxation: Relaxation,
    pub iterations: usize,
    pub converged: bool,
}

/// Whole units in groups.
#[derive(Clone)]
pub(super) struct Placement {
    pub relaxed: Relaxed,
    /// In order.
    pub parts: Vec<Part>,
    pub score: Score,
    /// It breaks a rule, and so does every other plan.
    pub is_hopeless: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Descent<'a> {
    pub problem: &'a Problem,
    pub options: &'a Options,
    pub effort: Effort,
}

impl Relaxed {
    /// `prices` are a guess, or empty.
    pub fn new(problem: &Problem, centres: Centres, prices: Vec<f64>) -> Self {
        Self {
            centres,
            relaxation: Relaxation::new(problem, prices),
            iterations: 0,
            converged: problem.is_fixed,
        }
    }
}

impl Descent<'_> {
    /// The time of an iteration, in units. Among many small groups, it goes into paths between groups.
    pub fn size(&self) -> usize {
        let (k, units) = (self.problem.k(), &self.problem.units);
        // Copies of a unit move in lots of 1, 1, 2, 4…
        let lots = 1 + (units.count() as usize / units.len().max(1)).max(1).ilog2() as usize;
        (units.len() * lots).max(k * (4 + k / 32).min(30))
    }

    /// Iterates with divided units, at most `max_iter` times.
    pub fn divided(&self, cx: Context, mut state: Relaxed, max_iter: usize) -> Result<Relaxed, Error> {
        let problem = self.problem;
        let is_dear = problem.costs.gauge.paths().is_some() || problem.units.dims >= 32;
        let work = self.size() * if is_dear { DEAR_DISTANCE } else { 1 };
        let max_iter = max_iter.min(self.options.max_iter - 1).min((WORK / work).max(2));
        let mut record = (f64::INFINITY, 0);
        for iteration in 0..if problem.is_fixed { 0 } else { max_iter } {
            state.relaxation.solve(cx, problem, &state.centres, Accuracy::Quick)?;
            let (shares, value) =
                (Vec::from_iter(state.relaxation.shares()), state.relaxation.value(problem));
            let is_refilled = self.refill(&shares, &mut state.centres);
            state.converged = self.recentre(&shares, &mut state) && !is_refilled;
            cx.report("iterating", state.iterations, self.options.max_iter);
            // Bans and a radius can keep centres circling while the cost has long stopped falling.
            if value < record.0 * (1.0 - self.options.tol) {
                record = (value, iteration);
            }
            state.converged |=
                iteration >= record.1 + PATIENCE && self.options.tol > 0.0 && problem.base.is_empty();
            if state.converged {
                break;
            }
        }
        Ok(state)
    }

    /// Moves the centres, and returns whether their step was within the tolerance.
    fn recentre(&self, shares: &[(usize, usize, f64)], state: &mut Relaxed) -> bool {
        let step = self.problem.recentre(shares, &mut state.centres);
        let variance = self.problem.mean_squared_error(shares, &state.centres) / state.centres.dims as f64;
        state.iterations = (state.iterations + 1).min(self.options.max_iter);
        step <= self.options.tol * variance
    }

    /// Moves the centre of each group without units to one of the costliest units that may join it.
    fn refill(&self, shares: &[(usize, usize, f64)], centres: &mut Centres) -> bool {
        let (problem, units, mut is_used) =
            (self.problem, &*self.problem.units, self.problem.base.is_occupied.clone());
        shares.iter().for_each(|&(_, group, _)| is_used[group] = true);
        let empty: Vec<_> = (0..problem.k())
            .filter(|&group| !is_used[group] && problem.costs.classes[group] != CLOSED)
            .collect();
        if empty.is_empty() {
            return false;
        }
        let served = shares.iter().filter(|share| share.1 < problem.k());
        let mut costs: Vec<_> =
            served.map(|&(unit, group, _)| (problem.costs.at(units, unit, centres, group).0, unit)).collect();
        costs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let before = centres.clone();
        for group in empty {
            if let Some(place) =
                costs.iter().rposition(|&(cost, unit)| cost > 0.0 && problem.costs.admits(units, unit, group))
            {
                centres.point_mut(group).copy_from_slice(units.position(costs.remove(place).1));
            }
        }
        *centres != before
    }

    /// Iterates with whole units, and never ends on a plan that is worse than the `known` one.
    pub fn whole(
        &self,
        cx: Context,
        mut state: Relaxed,
        known: Option<Vec<Part>>,
        random: &mut Random,
    ) -> Result<Placement, Error> {
        let (problem, is_small) = (self.problem, self.size() <= FEW_UNITS);
        let is_integral = Relaxation::is_integral(problem);
        let (mut best, mut is_last) = (known, problem.is_fixed || self.effort == Effort::Divided);
        for iteration in 1.. {
            let accuracy = if iteration == 1 || is_integral { Accuracy::Exact } else { Accuracy::Quick };
            state.relaxation.solve(cx, problem, &state.centres, accuracy)?;
            let rounded = state.relaxation.rounded(None);
            let is_optimal = is_integral && problem.score(&state.centres, &rounded).is_feasible();
            let parts = match is_optimal || self.effort == Effort::Divided {
                true => rounded,
                false => self.search(cx, &state, best.take(), iteration == 1, random)?,
            };
            // An optimal assignment comes last, so that it is optimal for the centres that are reported.
            let ends = is_last && (is_optimal || self.effort == Effort::Divided);
            let shares: Vec<_> = parts.iter().map(Part::share).collect();
            let is_far = self.effort == Effort::Quick && self.is_far_off(&parts);
            best = Some(parts);
            if ends || is_far || problem.is_fixed {
                break;
            }
            let before = state.centres.clone();
            let is_near = self.recentre(&shares, &mut state);
            state.converged = is_near || (state.converged && !is_optimal);
            is_last = is_near
                || iteration >= WHOLE_ITERATIONS[usize::from(is_small)]
                || state.iterations == self.options.max_iter;
            if before == state.centres || (is_last && !is_optimal) {
                break;
            }
        }
        let parts = best.unwrap_or_default();
        // A centre that is a row must be in its own group, wherever the last assignment put that row.
        if problem.costs.gauge.has_row_centres {
            problem.recentre(&Vec::from_iter(parts.iter().map(Part::share)), &mut state.centres);
        }
        Ok(Placement {
            score: problem.score(&state.centres, &parts),
            parts,
            relaxed: state,
            is_hopeless: false,
        })
    }

    /// The best plan that local search finds from the `present` one and from roundings of the relaxation.
    fn search(
        &self,
        cx: Context,
        state: &Relaxed,
        present: Option<Vec<Part>>,
        is_first: bool,
        random: &mut Random,
    ) -> Result<Vec<Part>, Error> {
        let (problem, centres) = (self.problem, &state.centres);
        let is_thorough = self.effort == Effort::Full && self.size() <= FEW_UNITS;
        let is_settled = present.as_ref().is_some_and(|parts| problem.score(centres, parts).is_feasible());
        // Penalties for moves hold the present plan in place, while the relaxation has moved on.
        let roundings = match is_first || !is_settled || problem.costs.move_penalty.per_amount > 0.0 {
            true if is_thorough && is_first => (FEW_UNITS / self.size()).clamp(2, 8),
            is_needed => usize::from(is_needed),
        };
        let mut dived = state.relaxation.clone();
        if roundings > 0 {
            dived.dive(cx, problem, centres)?;
        }
        let rounded = (0..roundings).map(|round| dived.rounded((round > 0).then_some(&mut *random)));
        let starts: Vec<_> = present.into_iter().chain(rounded).zip(0..).collect();
        let reach = if is_thorough { Reach::THOROUGH } else { Reach::QUICK };
        let (search, seed) =
            (LocalSearch { problem, centres, relaxation: &dived, reach }, random.below(usize::MAX) as u64);
        let found = cx.map(starts, |(start, number)| {
            let parts = search.improve(cx, &start, &mut Random::new(seed, number))?;
            Ok((problem.score(centres, &parts), parts))
        })?;
        let best = found.into_iter().reduce(|best, next| if next.0.beats(&best.0) { next } else { best });
        let (score, parts) = best.expect("there is a present plan or a rounding");
        // Where not even divided units fit, a longer search is in vain.
        let is_in_vain =
            !state.relaxation.is_feasible || (self.effort == Effort::Quick && self.is_far_off(&parts));
        if !is_first || is_in_vain || (score.is_feasible() && !self.is_lopsided(&parts)) {
            return Ok(parts);
        }
        let reach = if is_thorough || problem.k() <= 24 {
            Reach::WIDE
        } else {
            Reach { patience: 100, groups: 8, swaps: 10, ..Reach::WIDE }
        };
        LocalSearch { reach, ..search }.improve(cx, &parts, random)
    }

    /// Whether more groups break a limit than a longer search is likely to mend.
    pub fn is_far_off(&self, parts: &[Part]) -> bool {
        let breaches = self.problem.breaches(&self.problem.holding(parts));
        breaches.iter().filter(|breach| breach[0] > 0.0).count() as f64
            > 6.0 + HOPELESS * breaches.len() as f64
    }

    /// Whether a wish for equal sizes is missed by more than its leeway.
    pub fn is_lopsided(&self, parts: &[Part]) -> bool {
        let (problem, loads) = (self.problem, self.problem.holding(parts).loads);
        let is_beyond =
            |leeway, group| problem.limits[0].excess(group, loads[group * problem.units.width]) > leeway;
        problem
            .evenness
            .is_some_and(|evenness| (0..problem.k()).any(|group| is_beyond(evenness.leeway, group)))
    }
}
