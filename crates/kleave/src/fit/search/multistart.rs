//! The search on one sample.

use super::effort::{SMALL, Schedule};
use super::perturbations::CentreUse;
use super::request::{Initialisation, Search};
use super::sample::Sample;
use super::starts::{at_random, by_halving, spread_out};
use super::swaps::swap_rows;
use crate::assign::transport::Transportation;
use crate::fit::bisect::grow;
use crate::fit::{Assignment, Lloyd, Outcome, Purpose};
use crate::numeric::{Masses, Random, Values, Weighing};
use crate::problem::{Bisect, Init, Limits, Options};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::Statistics;
use crate::space::PowerDiagram;
use crate::space::scan::Scanner;

/// A trial that is still drifting by then goes on in a later one, if it is among the best.
const TRIAL_ITERATIONS: usize = 50;
/// Beyond this many groups, memory leaves a sample only a dozen points for each.
const THIN_GROUPS: usize = 4096;
const THIN_ITERATIONS: usize = 4;

pub(super) struct Multistart<'a> {
    search: &'a Search<'a>,
    sample: &'a Sample,
    scanner: Scanner,
    /// What is true of the sample.
    stats: Statistics,
    limits: Option<Limits>,
    targets: Vec<f64>,
    /// Single rows can be moved and swapped.
    is_small: bool,
}

/// One of the trials that run side by side, with its caches.
struct Lane<'a> {
    shards: Shards<'a>,
    rule: Assignment,
}

impl<'a> Multistart<'a> {
    pub fn new(cx: Context, search: &'a Search, sample: &'a Sample, is_thorough: bool) -> Self {
        let (all, total) = (search.stats, sample.total());
        let weighing = Weighing::new(1.0, 1.0, total as f64);
        let masses = Masses { rows: sample.len() as u64, total, weighing, ..all.masses };
        let stats =
            Statistics { rows: masses.rows, fixed_point: all.fixed_point.for_sample(total), masses, ..*all };
        let limits = search.limits.map(|limits| limits.scaled(all.masses.total, total));
        Self {
            search,
            sample,
            scanner: Scanner::new(cx.level, Values::F64(&sample.values), sample.dims, search.k),
            stats,
            targets: limits.as_ref().map_or(Vec::new(), |limits| limits.targets(total)),
            limits,
            is_small: is_thorough
                && sample.is_everything
                && all.masses.weighing.uniform
                && all.masses.rows <= SMALL,
        }
    }

    fn lane(&self, shards: usize) -> Lane<'a> {
        let rule = self.limits.clone().map_or(Assignment::Nearest, |limits| {
            let transportation = Transportation::new(limits, self.stats.rows, self.sample.dims);
            Assignment::Transportation(Box::new(if self.is_small {
                transportation.with_all_rows()
            } else {
                transportation
            }))
        });
        Lane { shards: Shards::of_points(&self.sample.values, &self.sample.masses, shards), rule }
    }

    /// Returns the outcomes, best first. A perturbation of one replaces it only if it is better, and
    /// as the search goes on, ever more of the perturbations start from the best.
    pub fn run(
        &self,
        cx: Context,
        index: usize,
        schedule: &Schedule,
        earlier: Vec<Outcome>,
    ) -> Result<Vec<Outcome>, Error> {
        let starts = if index == 0 { schedule.starts } else { schedule.starts.min(earlier.len()) };
        let total = starts.saturating_add(schedule.perturbations);
        // The width of a batch shapes the search, so it must not follow the number of threads.
        let width = match self.limits {
            // Each lane has an active set of its own, which on so many points would strain memory.
            Some(_) if self.sample.len() > 100_000 => 1,
            // Trials with limits differ widely in length, and a wider batch evens that out.
            Some(_) if total >= 8 && self.sample.len() < 20_000 => 4,
            _ => total.min(2),
        };
        let is_shared = width == 1 && self.sample.len() * self.sample.dims > 1 << 15;
        let mut lanes: Vec<_> =
            (0..width).map(|_| self.lane(if is_shared { cx.threads } else { 1 })).collect();
        let (mut pool, mut done) = (Vec::<Outcome>::new(), 0);
        while done < total {
            let batch = done..(done + width).min(if done < starts { starts } else { total });
            done = batch.end;
            let found = cx.map(batch.zip(&mut lanes).collect(), |(number, lane)| {
                let cx = if is_shared { cx } else { cx.alone() };
                let random = &mut Random::new(self.search.options.seed, (index as u64) << 48 | number as u64);
                let record = pool.first().map(|best| best.mse);
                let (parent, cells) = if number >= starts {
                    let left = (total - number) as f64 / schedule.perturbations as f64;
                    let parent = (random.unit() * random.unit() * left * left * pool.len() as f64) as usize;
                    (Some(parent), self.perturb(cx, lane, &pool[parent], left, random)?)
                } else if let Some(outcome) = earlier.get(number) {
                    (None, outcome.cells.clone())
                } else {
                    (None, self.start(cx, number, random)?)
                };
                let mse = record.or(earlier.first().map(|best| best.mse));
                if let Assignment::Transportation(transportation) = &mut lane.rule {
                    transportation.restart(number > 0);
                }
                match self.descend(cx, lane, cells, mse, record) {
                    // A trial that gives up says this too, but only the monitor's word ends the fit.
                    Err(Error::Cancelled) => cx.proceed().map(|()| None),
                    outcome => Ok(Some((parent, outcome?))),
                }
            })?;
            for (parent, outcome) in found.into_iter().flatten() {
                match parent {
                    Some(parent) if outcome.mse < pool[parent].mse => pool[parent] = outcome,
                    Some(_) => {}
                    None => pool.push(outcome),
                }
            }
            pool.sort_by(|a, b| a.mse.total_cmp(&b.mse));
            pool.dedup_by(|a, b| a.mse - b.mse <= 1e-9 * b.mse);
            pool.truncate(256);
            cx.report("searching", done, total);
        }
        Ok(pool)
    }

    /// The leaves of a quick bisecting fit: `k` of them, unless there are fewer distinct points.
    pub fn leaves(&self, cx: Context, k: usize, seed: u64) -> Result<PowerDiagram, Error> {
        let options = Options {
            seed,
            metric: self.search.options.metric,
            tol: 1e-2,
            tries: Some(1),
            ..Options::bisect(k)
        };
        let mut shards = Shards::of_points(&self.sample.values, &self.sample.masses, 1);
        Ok(grow(cx, &mut shards, &self.stats, &options, &Bisect::default())?.solution.cells)
    }

    pub fn start(&self, cx: Context, number: usize, random: &mut Random) -> Result<PowerDiagram, Error> {
        let (sample, k) = (self.sample, self.search.k);
        let even = self.stats.masses.total as f64 / k as f64;
        let is_tight = self.limits.as_ref().is_some_and(|limits| {
            !limits.are_alike()
                || (limits.max[0] - limits.min[0]) as f64
                    <= even * if number.is_multiple_of(2) { 4.0 } else { 0.5 }
        });
        let centres = match (&self.search.initialisation, &self.search.options.init) {
            (Initialisation::Including(cells) | Initialisation::Exactly(cells), _) if number == 0 => {
                return Ok(cells.clone());
            }
            (_, Init::Random) => at_random(sample, k, random),
            (_, Init::Spread) => spread_out(cx, sample, k, random)?,
            _ if is_tight && (number % 4 != 3 || k > 256) => {
                let mut groups: Vec<_> = self.targets.iter().copied().enumerate().collect();
                random.shuffle(&mut groups);
                let mut centres = vec![0.0; k * sample.dims];
                by_halving(cx, sample, 0..sample.len(), &groups, random, &mut centres);
                centres
            }
            _ if number > 0 && k <= 256 => spread_out(cx, sample, k, random)?,
            _ => {
                let leaves = self.leaves(cx, k, random.below(1 << 30) as u64)?;
                leaves.centres.iter().cycle().take(k * sample.dims).copied().collect()
            }
        };
        Ok(PowerDiagram::free(centres, sample.dims))
    }

    /// `left` is the share of the perturbations that are still to come.
    fn perturb(
        &self,
        cx: Context,
        lane: &mut Lane,
        parent: &Outcome,
        left: f64,
        random: &mut Random,
    ) -> Result<PowerDiagram, Error> {
        let (service, k) = (CentreUse::new(cx, self.sample, &self.scanner, &parent.cells)?, self.search.k);
        if self.limits.is_some() {
            let mut cells = parent.cells.clone();
            match random.unit() < 0.5 {
                true => service.relocate(self.sample, &mut cells, random),
                false => service.redivide(cx, self.sample, &self.targets, &mut cells, random),
            }
            return Ok(cells);
        }
        // Breathing: add centres where error is high, let them settle, and drop the least useful.
        let count = 1 + (random.unit() * left * (k as f64 / 6.0).max(4.0)) as usize;
        let grown = service.grow(self.sample, &parent.cells, count, random);
        let brief = Lloyd { max_iter: 8, ..self.lloyd() };
        let grown = brief.run(cx, &mut lane.shards, &mut lane.rule, grown, Some(parent.mse))?.cells;
        Ok(CentreUse::new(cx, self.sample, &self.scanner, &grown)?.shrink(&grown, k, random))
    }

    fn lloyd(&self) -> Lloyd<'_> {
        let lloyd = Lloyd::new(self.search.options, &self.stats, Purpose::Trial);
        // A sample's own noise is larger than anything that a tight tolerance would gain on it.
        let noise = 0.02 * (self.search.k * self.sample.dims) as f64 / self.sample.len() as f64;
        let tol = if self.is_small { lloyd.tol } else { lloyd.tol.max(noise.min(1e-2)) };
        // With so few points to a group, further iterations only fit the sample's noise.
        let is_thin = !self.sample.is_everything
            && self.limits.is_some()
            && self.search.k > THIN_GROUPS
            && self.sample.len() < 16 * self.search.k;
        let max_iter = lloyd.max_iter.min(if is_thin { THIN_ITERATIONS } else { TRIAL_ITERATIONS });
        Lloyd {
            tol,
            max_iter,
            fixed: matches!(self.search.initialisation, Initialisation::Exactly(_)),
            ..lloyd
        }
    }

    /// A trial, and on small data moves and swaps too unless it ends far behind the `record`.
    fn descend(
        &self,
        cx: Context,
        lane: &mut Lane,
        mut cells: PowerDiagram,
        mse: Option<f64>,
        record: Option<f64>,
    ) -> Result<Outcome, Error> {
        if !self.lloyd().fixed {
            cells
                .centres
                .chunks_exact_mut(cells.dims)
                .for_each(|centre| self.lloyd().centres.normalise(centre));
        }
        let mut outcome = self.lloyd().run(cx, &mut lane.shards, &mut lane.rule, cells, mse)?;
        let within_reach = 1.0 + 4.0 * self.search.k as f64 / self.stats.masses.total as f64;
        while self.is_small && record.is_none_or(|record| outcome.mse <= record * within_reach) {
            let Some(cells) = self.swap_rows(cx, &lane.rule, &outcome.cells)? else { break };
            let next = self.lloyd().run(cx, &mut lane.shards, &mut lane.rule, cells, Some(outcome.mse))?;
            if next.mse >= outcome.mse {
                break;
            }
            outcome = next;
        }
        Ok(outcome)
    }

    /// The centres after moves and swaps, if any paid.
    fn swap_rows(
        &self,
        cx: Context,
        rule: &Assignment,
        cells: &PowerDiagram,
    ) -> Result<Option<PowerDiagram>, Error> {
        let lists = self.scanner.shortlists(cx, Values::F64(&self.sample.values), cells)?;
        let is_crowded = self.stats.masses.total >= 64 * cells.k() as i64;
        let mut pairs = rustc_hash::FxHashSet::default();
        for list in &lists {
            let others = list[1..if is_crowded { 2 } else { list.len() }]
                .iter()
                .filter(|&&other| other < cells.k() as u32);
            pairs.extend(others.map(|&other| (other.min(list[0]) as usize, other.max(list[0]) as usize)));
        }
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_unstable();
        let centres = self.lloyd().centres;
        match rule {
            Assignment::Transportation(transportation) => {
                swap_rows(cx, centres, cells, self.limits.as_ref(), transportation.flows(), &pairs)
            }
            Assignment::Nearest => {
                let rows = lists.iter().enumerate().map(|(point, list)| {
                    (self.sample.row(point), list[0] as usize, self.sample.masses[point])
                });
                swap_rows(cx, centres, cells, None, rows, &pairs)
            }
        }
    }
}
