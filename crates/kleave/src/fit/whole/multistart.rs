//! The best of several descents on one problem.

use super::descent::{Descent, Effort, FEW_UNITS, Placement, Relaxed};
use crate::assign::integral::{EXACT_UNITS, Relaxation, repack, solve_exactly};
use crate::assign::transport::Accuracy;
use crate::numeric::Random;
use crate::problem::Part;
use crate::runtime::{Context, Error};
use crate::space::NONE;

/// The iterations that bring a rough start near enough to its optimum to be compared.
const ROUGH_ITERATIONS: usize = 25;
/// A quick descent has fewer where they would handle more units than this.
const QUICK_WORK: usize = 130_000;
/// Restarts get about this many units in all.
const RESTART_UNITS: usize = 12_000;
const MAX_RESTARTS: usize = 32;
/// The restarts that run side by side. It shapes the search, so it must not follow the threads.
const BATCH: usize = 4;

/// Where descents begin.
#[derive(Clone)]
pub(super) struct Starts {
    pub states: Vec<Relaxed>,
    /// A plan that the result must be no worse than.
    pub known: Option<Vec<Part>>,
    /// The centres are only a guess, not the caller's or those of earlier groups.
    pub may_wander: bool,
}

impl Descent<'_> {
    pub fn best_of(&self, cx: Context, starts: Starts) -> Result<Placement, Error> {
        let (problem, Starts { states, known, may_wander }) = (self.problem, starts);
        // An exact solution may have given the groups other classes.
        let is_admitted =
            |part: &Part| problem.costs.admits(&problem.units, part.unit as usize, part.group as usize);
        let known = known.filter(|parts| parts.iter().all(is_admitted));
        let random = &mut Random::new(self.options.seed, u64::MAX);
        let iterations =
            if self.effort == Effort::Quick { self.rough_iterations(QUICK_WORK) } else { usize::MAX };
        let state = self.divided(cx, self.most_promising(cx, states)?, iterations)?;
        let mut best = self.whole(cx, state, known, random)?;
        if self.effort == Effort::Divided {
            return Ok(best);
        }
        if !best.score.is_feasible() && (self.effort == Effort::Full || !self.is_far_off(&best.parts)) {
            best = self.with_margin(cx, best, random)?;
        }
        if !best.score.is_feasible() {
            best = self.repacked(cx, best, random)?;
        }
        // A failure to meet the rules is worth restarts even where speed was asked for.
        let is_wanted = self.effort == Effort::Full && self.options.tries != Some(1);
        if may_wander
            && problem.k() > 1
            && (is_wanted || (!best.score.is_feasible() && !self.is_far_off(&best.parts)))
        {
            best = match problem.costs.gauge.has_row_centres {
                true => self.relocate(cx, best, random)?,
                false => self.restart(cx, best, random)?,
            };
        }
        let is_tiny = problem.units.count() <= EXACT_UNITS && problem.base.is_empty();
        // Which class each group takes is only a guess.
        let has_classes = problem.units.all.iter().any(|unit| unit.class != NONE);
        let is_optimal =
            !has_classes && problem.is_fixed && Relaxation::is_integral(problem) && best.score.uneven == 0.0;
        let may_improve =
            (may_wander || problem.is_fixed) && !is_optimal && problem.units.count() <= EXACT_UNITS - 2;
        if is_tiny && (may_improve || !best.score.is_feasible() || self.is_lopsided(&best.parts)) {
            best = self.solve_exactly(cx, best)?;
        }
        Ok(best)
    }

    /// Divided units can fill all groups of an island just to their limits, which whole ones cannot. So
    /// this aims a little inside the limits, and returns that plan if it keeps them.
    fn with_margin(&self, cx: Context, broken: Placement, random: &mut Random) -> Result<Placement, Error> {
        let (mut inner, units, k) = (self.problem.clone(), &self.problem.units, self.problem.k());
        for (load, limits) in
            inner.limits.iter_mut().enumerate().skip(usize::from(self.problem.evenness.is_some()))
        {
            limits.narrow(k, self.problem.total(load), units.total(load) / units.count().max(1) / 2);
        }
        if inner.limits == self.problem.limits || k < 2 || units.count() <= EXACT_UNITS {
            return Ok(broken);
        }
        let quick = Descent { problem: &inner, effort: Effort::Quick, ..*self };
        let Placement { relaxed, parts, .. } = quick.whole(cx, broken.relaxed.clone(), None, random)?;
        Ok(self.polished(cx, relaxed, parts, random)?.unwrap_or(broken))
    }

    /// The plan, mended by moves to far groups if those are enough.
    fn repacked(&self, cx: Context, broken: Placement, random: &mut Random) -> Result<Placement, Error> {
        let mut state = broken.relaxed.clone();
        let Some(parts) = repack(cx, self.problem, &state.centres, &broken.parts)? else { return Ok(broken) };
        self.problem.recentre(&Vec::from_iter(parts.iter().map(Part::share)), &mut state.centres);
        Ok(self.polished(cx, state, parts, random)?.unwrap_or(broken))
    }

    /// The end of a descent from `parts`, if they are within the rules.
    fn polished(
        &self,
        cx: Context,
        state: Relaxed,
        parts: Vec<Part>,
        random: &mut Random,
    ) -> Result<Option<Placement>, Error> {
        let is_feasible = self.problem.score(&state.centres, &parts).is_feasible();
        is_feasible.then(|| self.whole(cx, state, Some(parts), random)).transpose()
    }

    fn rough_iterations(&self, work: usize) -> usize {
        (work / self.size()).clamp(2, ROUGH_ITERATIONS)
    }

    fn most_promising(&self, cx: Context, mut states: Vec<Relaxed>) -> Result<Relaxed, Error> {
        if states.len() == 1 {
            return Ok(states.swap_remove(0));
        }
        let ranked = cx.map(states, |state| {
            let mut state = self.divided(cx.alone(), state, self.rough_iterations(2 * QUICK_WORK))?;
            state.relaxation.solve(cx.alone(), self.problem, &state.centres, Accuracy::Quick)?;
            // The penalty for passing the radius is too mild to rank a start that does behind one that does not.
            let (problem, served) =
                (self.problem, state.relaxation.shares().filter(|share| share.1 < self.problem.k()));
            let beyond = served.filter(|&(unit, group, _)| {
                problem.costs.at(&problem.units, unit, &state.centres, group).1 > 0.0
            });
            Ok(((beyond.count(), state.relaxation.value(problem)), state))
        })?;
        Ok(ranked
            .into_iter()
            .min_by(|a, b| a.0.0.cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1)))
            .expect("there is a start")
            .1)
    }

    /// With few units to a group, the best centres for divided units are not the best for whole ones.
    /// So the centres are perturbed and iterated again, and the best result gets a thorough search.
    fn restart(&self, cx: Context, first: Placement, random: &mut Random) -> Result<Placement, Error> {
        let (problem, units, k) = (self.problem, &*self.problem.units, self.problem.k());
        let usual = if self.size() > FEW_UNITS { 0 } else { (RESTART_UNITS / self.size()).min(MAX_RESTARTS) };
        let restarts = match self.effort {
            Effort::Full => usual.max(self.options.tries.map_or(0, |tries| tries.saturating_mul(BATCH))),
            _ => usual.min(BATCH),
        };
        let (quick, mut best) = (Self { effort: Effort::Quick, ..*self }, None);
        for batch in 0..restarts / BATCH {
            let leader: &Placement = best.as_ref().unwrap_or(&first);
            let found = cx.map((batch * BATCH..(batch + 1) * BATCH).collect(), |number| {
                let (cx, random) = (cx.alone(), &mut Random::new(self.options.seed, 1 << 62 | number as u64));
                let mut state = Relaxed { iterations: 0, ..leader.relaxed.clone() };
                // A few centres go part of the way to a unit of their own, and now and then to any unit.
                for _ in 0..1 + k / 4 {
                    let Part { unit, group, .. } = leader.parts[random.below(leader.parts.len())];
                    if (group as usize) < k {
                        let centre = state.centres.point_mut(group as usize);
                        centre
                            .iter_mut()
                            .zip(units.position(unit as usize))
                            .for_each(|(c, x)| *c = 0.5 * (*c + x));
                        problem.costs.centre_rule.normalise(centre);
                    }
                }
                let (group, unit) = (random.below(k), random.below(units.len()));
                if number % 2 == 1 && problem.costs.admits(units, unit, group) {
                    state.centres.point_mut(group).copy_from_slice(units.position(unit));
                    state = quick.divided(cx, state, ROUGH_ITERATIONS)?;
                }
                quick.whole(cx, state, None, random)
            })?;
            let rival = found
                .into_iter()
                .reduce(|best, next| if next.score.beats(&best.score) { next } else { best });
            best = rival.filter(|rival| rival.score.beats(&leader.score)).or(best);
            cx.report("searching", (batch + 1) * BATCH, restarts);
        }
        let Some(best) = best else { return Ok(first) };
        let polished = self.whole(cx, best.relaxed.clone(), Some(best.parts.clone()), random)?;
        Ok(if best.score.beats(&polished.score) { best } else { polished })
    }

    pub fn solve_exactly(&self, cx: Context, found: Placement) -> Result<Placement, Error> {
        let mut centres = found.relaxed.centres.clone();
        let Some(parts) = solve_exactly(cx, self.problem, &mut centres, &|_| true)? else {
            return Ok(Placement { is_hopeless: !found.score.is_feasible(), ..found });
        };
        let score = self.problem.score(&centres, &parts);
        if !score.beats(&found.score) {
            return Ok(found);
        }
        let mut relaxed = Relaxed { centres, converged: true, ..found.relaxed };
        relaxed.relaxation.solve(cx, self.problem, &relaxed.centres, Accuracy::Exact)?;
        Ok(Placement { relaxed, parts, score, is_hopeless: false })
    }
}
