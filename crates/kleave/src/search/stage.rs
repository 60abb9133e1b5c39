//! The search on one sample.

use super::effort::{SMALL, Schedule};
use super::jolts::Service;
use super::swaps::Partition;
use super::{Opening, Rung, Search, starts};
use crate::cells::Cells;
use crate::context::Context;
use crate::descent::{Assignment, Descent, Outcome, Purpose};
use crate::grid::{Masses, Weighing};
use crate::limits::Limits;
use crate::priced::Priced;
use crate::random::Random;
use crate::scan::Scanner;
use crate::shard::{Facts, Shards};
use crate::{Bisect, Error, Init, Options, Values, bisect};

/// A descent that is still drifting by then goes on in a later one, if it is among the best.
const TRIAL_ITERATIONS: usize = 50;

pub(super) struct Stage<'a> {
    search: &'a Search<'a>,
    rung: &'a Rung,
    scanner: Scanner,
    /// What is true of the sample.
    facts: Facts,
    limits: Option<Limits>,
    targets: Vec<f64>,
    /// Single rows can be moved and swapped.
    is_small: bool,
}

/// One of the descents that run side by side, with its caches.
struct Lane<'a> {
    shards: Shards<'a>,
    rule: Assignment<'a>,
}

impl<'a> Stage<'a> {
    pub fn new(cx: Context, search: &'a Search, rung: &'a Rung, is_thorough: bool) -> Self {
        let (all, total) = (search.facts, rung.total());
        let weighing = Weighing::new(1.0, 1.0, total as f64);
        let masses = Masses { rows: rung.len() as u64, total, weighing, ..all.masses };
        let facts = Facts { rows: masses.rows, grid: all.grid.for_sample(total), masses, ..*all };
        let limits = search.limits.map(|limits| limits.scaled(all.masses.total, total));
        Self {
            search,
            rung,
            scanner: Scanner::new(cx.level, Values::F64(&rung.values), rung.dims, search.k),
            facts,
            targets: limits.as_ref().map_or(Vec::new(), |limits| limits.targets(total)),
            limits,
            is_small: is_thorough
                && rung.is_everything
                && all.masses.weighing.uniform
                && all.masses.rows <= SMALL,
        }
    }

    fn lane(&self, shards: usize) -> Lane<'a> {
        let rule = self.limits.clone().map_or(Assignment::Nearest, |limits| {
            let priced = Priced::new(limits, self.facts.rows, self.rung.dims);
            Assignment::Priced(Box::new(if self.is_small { priced.with_all_rows() } else { priced }))
        });
        Lane { shards: Shards::of_points(&self.rung.values, &self.rung.masses, shards), rule }
    }

    /// Returns the outcomes, best first. Each is a line of search of its own, which a jolt replaces
    /// only with something better, and ever more of the jolts go to the best lines.
    pub fn run(
        &self,
        cx: Context,
        index: usize,
        schedule: &Schedule,
        earlier: Vec<Outcome>,
    ) -> Result<Vec<Outcome>, Error> {
        let openings = if index == 0 { schedule.openings } else { schedule.openings.min(earlier.len()) };
        let total = openings.saturating_add(schedule.jolts);
        // The width of a batch shapes the search, so it must not follow the number of threads.
        let width = match self.limits {
            // Each lane has a band of its own, which on so many points would strain memory.
            Some(_) if self.rung.len() > 100_000 => 1,
            // Descents with limits differ widely in length, and a wider batch evens that out.
            Some(_) if total >= 8 && self.rung.len() < 20_000 => 4,
            _ => total.min(2),
        };
        let is_shared = width == 1 && self.rung.len() * self.rung.dims > 1 << 15;
        let mut lanes: Vec<_> =
            (0..width).map(|_| self.lane(if is_shared { cx.threads } else { 1 })).collect();
        let (mut pool, mut done) = (Vec::<Outcome>::new(), 0);
        while done < total {
            let batch = done..(done + width).min(if done < openings { openings } else { total });
            done = batch.end;
            let found = cx.map(batch.zip(&mut lanes).collect(), |(number, lane)| {
                let cx = if is_shared { cx } else { cx.alone() };
                let random = &mut Random::new(self.search.options.seed, (index as u64) << 48 | number as u64);
                let record = pool.first().map(|best| best.spread);
                let (parent, cells) = if number >= openings {
                    let left = (total - number) as f64 / schedule.jolts as f64;
                    let parent = (random.unit() * random.unit() * left * left * pool.len() as f64) as usize;
                    (Some(parent), self.jolt(cx, lane, &pool[parent], left, random)?)
                } else if let Some(outcome) = earlier.get(number) {
                    (None, outcome.cells.clone())
                } else {
                    (None, self.start(cx, number, random)?)
                };
                let spread = record.or(earlier.first().map(|best| best.spread));
                if let Assignment::Priced(priced) = &mut lane.rule {
                    priced.restart(number > 0);
                }
                match self.descend(cx, lane, cells, spread, record) {
                    Err(Error::Cancelled) => cx.proceed().map(|()| None),
                    outcome => Ok(Some((parent, outcome?))),
                }
            })?;
            for (parent, outcome) in found.into_iter().flatten() {
                match parent {
                    Some(parent) if outcome.spread < pool[parent].spread => pool[parent] = outcome,
                    Some(_) => {}
                    None => pool.push(outcome),
                }
            }
            pool.sort_by(|a, b| a.spread.total_cmp(&b.spread));
            pool.dedup_by(|a, b| a.spread - b.spread <= 1e-9 * b.spread);
            pool.truncate(256);
            cx.report("searching", done, total);
        }
        Ok(pool)
    }

    /// The leaves of a quick bisecting fit: `k` of them, unless there are fewer distinct points.
    pub fn leaves(&self, cx: Context, k: usize, seed: u64) -> Result<Cells, Error> {
        let options = Options { seed, metric: self.search.options.metric, tol: 1e-2, ..Options::bisect(k) };
        let mut shards = Shards::of_points(&self.rung.values, &self.rung.masses, 1);
        Ok(bisect::grow(cx, &mut shards, &self.facts, &options, &Bisect::default())?.solution.cells)
    }

    fn start(&self, cx: Context, number: usize, random: &mut Random) -> Result<Cells, Error> {
        let (rung, k) = (self.rung, self.search.k);
        let even = self.facts.masses.total as f64 / k as f64;
        let is_tight = self.limits.as_ref().is_some_and(|limits| {
            !limits.are_alike()
                || (limits.max[0] - limits.min[0]) as f64
                    <= even * if number.is_multiple_of(2) { 4.0 } else { 0.5 }
        });
        let centres = match (&self.search.opening, &self.search.options.init) {
            (Opening::Including(cells) | Opening::Exactly(cells), _) if number == 0 => {
                return Ok(cells.clone());
            }
            (_, Init::Random) => starts::at_random(rung, k, random),
            (_, Init::Spread) => starts::spread_out(cx, rung, k, random)?,
            _ if is_tight && (number % 4 != 3 || k > 256) => {
                let mut groups: Vec<_> = self.targets.iter().copied().enumerate().collect();
                random.shuffle(&mut groups);
                let mut centres = vec![0.0; k * rung.dims];
                starts::by_halving(cx, rung, 0..rung.len(), &groups, random, &mut centres);
                centres
            }
            _ if number > 0 && k <= 256 => starts::spread_out(cx, rung, k, random)?,
            _ => {
                let leaves = self.leaves(cx, k, random.below(1 << 30) as u64)?;
                leaves.centres.iter().cycle().take(k * rung.dims).copied().collect()
            }
        };
        Ok(Cells::free(centres, rung.dims))
    }

    /// `left` is the share of the jolts that are still to come.
    fn jolt(
        &self,
        cx: Context,
        lane: &mut Lane,
        parent: &Outcome,
        left: f64,
        random: &mut Random,
    ) -> Result<Cells, Error> {
        let (service, k) = (Service::new(cx, self.rung, &self.scanner, &parent.cells)?, self.search.k);
        if self.limits.is_some() {
            let mut cells = parent.cells.clone();
            match random.unit() < 0.5 {
                true => service.relocate(self.rung, &mut cells, random),
                false => service.redivide(cx, self.rung, &self.targets, &mut cells, random),
            }
            return Ok(cells);
        }
        // Breathing: add centres where error is high, let them settle, and drop the least useful.
        let count = 1 + (random.unit() * left * (k as f64 / 6.0).max(4.0)) as usize;
        let grown = service.grow(self.rung, &parent.cells, count, random);
        let brief = Descent { max_iter: 8, ..self.descent() };
        let grown = brief.run(cx, &mut lane.shards, &mut lane.rule, grown, Some(parent.spread))?.cells;
        Ok(Service::new(cx, self.rung, &self.scanner, &grown)?.shrink(&grown, k, random))
    }

    fn descent(&self) -> Descent<'_> {
        let descent = Descent::new(self.search.options, &self.facts, Purpose::Trial);
        // A sample's own noise is larger than anything that a tight tolerance would gain on it.
        let noise = 0.02 * (self.search.k * self.rung.dims) as f64 / self.rung.len() as f64;
        let tol = if self.is_small { descent.tol } else { descent.tol.max(noise.min(1e-2)) };
        let max_iter = descent.max_iter.min(TRIAL_ITERATIONS);
        Descent { tol, max_iter, fixed: matches!(self.search.opening, Opening::Exactly(_)), ..descent }
    }

    /// A descent, and on small data moves and swaps too unless it ends far behind the `record`.
    fn descend(
        &self,
        cx: Context,
        lane: &mut Lane,
        mut cells: Cells,
        spread: Option<f64>,
        record: Option<f64>,
    ) -> Result<Outcome, Error> {
        if !self.descent().fixed {
            cells
                .centres
                .chunks_exact_mut(cells.dims)
                .for_each(|centre| self.descent().centres.settle(centre));
        }
        let mut outcome = self.descent().run(cx, &mut lane.shards, &mut lane.rule, cells, spread)?;
        let within_reach = 1.0 + 4.0 * self.search.k as f64 / self.facts.masses.total as f64;
        while self.is_small && record.is_none_or(|record| outcome.spread <= record * within_reach) {
            let Some(cells) = self.swap_rows(cx, &lane.rule, &outcome.cells)? else { break };
            let next =
                self.descent().run(cx, &mut lane.shards, &mut lane.rule, cells, Some(outcome.spread))?;
            if next.spread >= outcome.spread {
                break;
            }
            outcome = next;
        }
        Ok(outcome)
    }

    /// The centres after moves and swaps, if any paid.
    fn swap_rows(&self, cx: Context, rule: &Assignment, cells: &Cells) -> Result<Option<Cells>, Error> {
        let lists = self.scanner.shortlists(cx, Values::F64(&self.rung.values), cells)?;
        let is_crowded = self.facts.masses.total >= 64 * cells.k() as i64;
        let mut pairs = rustc_hash::FxHashSet::default();
        for list in &lists {
            let others = list[1..if is_crowded { 2 } else { list.len() }]
                .iter()
                .filter(|&&other| other < cells.k() as u32);
            pairs.extend(others.map(|&other| (other.min(list[0]) as usize, other.max(list[0]) as usize)));
        }
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_unstable();
        let mut partition = match rule {
            Assignment::Priced(priced) => Partition::new(cells, self.limits.as_ref(), priced.flows()),
            Assignment::Nearest | Assignment::Seated(_) => {
                let rows = lists
                    .iter()
                    .enumerate()
                    .map(|(point, list)| (self.rung.row(point), list[0] as usize, self.rung.masses[point]));
                Partition::new(cells, None, rows)
            }
        };
        Ok(partition.improve(cx, &pairs)?.then_some(partition.cells))
    }
}
