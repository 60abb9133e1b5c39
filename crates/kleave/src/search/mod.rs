//! The search for good centres. It runs on samples, where a descent is cheap: many on the smallest,
//! then the best few on ever larger ones.

mod effort;
mod jolts;
mod samples;
mod stage;
mod starts;
mod strata;
mod swaps;

use crate::cells::{Cells, WIDE};
use crate::context::Context;
use crate::descent::Outcome;
use crate::limits::Limits;
use crate::shard::{Facts, Guide, Labelling, Measure, Shards};
use crate::{Error, Options};
use effort::Effort;
use samples::{Rung, Sampler};
use stage::Stage;

/// Where a search begins.
pub(crate) enum Opening {
    Free,
    /// From these centres, among others.
    Including(Cells),
    /// The centres stay, and only their prices are found.
    Exactly(Cells),
}

/// The search for one fit.
pub(crate) struct Search<'a> {
    pub options: &'a Options,
    pub facts: &'a Facts,
    pub k: usize,
    pub limits: Option<&'a Limits>,
    pub opening: Opening,
}

impl Search<'_> {
    /// The best cells found. There are fewer than k if there are no limits and too few distinct points.
    pub fn run(&self, cx: Context, shards: &mut Shards) -> Result<Outcome, Error> {
        let (masses, dims) = (&self.facts.masses, self.facts.grid.dims());
        let (tries, is_fixed) = (self.options.tries, matches!(self.opening, Opening::Exactly(_)));
        let effort =
            Effort { rows: masses.rows, dims, k: self.k, has_limits: self.limits.is_some(), tries, is_fixed };
        let mut sampler = Sampler::new(masses, self.options.seed);
        let is_guided = self.limits.is_none() && masses.rows >= 2 * effort.smallest() as u64;
        let guide = if is_guided { self.guide(cx, shards, &mut sampler)? } else { None };
        let largest = sampler.draw(cx, shards, effort.drawn(), guide)?;
        if self.limits.is_none() && largest.len() <= self.k {
            return Ok(Outcome {
                cells: Cells::free(largest.values, dims),
                spread: 0.0,
                iterations: 1,
                converged: true,
            });
        }
        // Moves and swaps would take a single start of kmeans several times as long.
        let is_thorough = !is_fixed && (tries != Some(1) || self.limits.is_some());
        let mut pool = Vec::new();
        for (index, rung) in largest.ladder(cx, &effort)?.iter().enumerate() {
            let schedule = effort.schedule(index, rung.len(), rung.is_everything);
            pool = Stage::new(cx, self, rung, is_thorough).run(cx, index, &schedule, pool)?;
        }
        Ok(pool.swap_remove(0))
    }

    /// Rough centres from a small sample, unless they leave no error at all.
    fn guide(&self, cx: Context, shards: &mut Shards, sampler: &mut Sampler) -> Result<Option<Guide>, Error> {
        let Facts { grid, masses, .. } = self.facts;
        // In many dimensions every centre slows the pass, and distances tell less.
        let k = self.k.min(if grid.dims() < WIDE { 4096 } else { 12 });
        let pilot = sampler.draw(cx, shards, (8 * k).max(256), None)?;
        let cells = Stage::new(cx, self, &pilot, false).leaves(cx, k, self.options.seed)?;
        let labelling = Labelling::Cells { grid: grid.clone(), cells: cells.clone(), exceptions: None };
        let spread = shards.ask(cx, &Measure::new(&labelling, &cells, grid))?.sse.value()
            / masses.weight(masses.total);
        Ok((spread > 0.0).then(|| Guide { grid: grid.clone(), cells, spread }))
    }
}
