//! Runs a search through all its sample levels.

use super::effort::SearchSize;
use super::multistart::Multistart;
use super::request::{Initialisation, Search};
use super::sampler::Sampler;
use crate::assign::transport::MANY_GROUPS;
use crate::fit::Outcome;
use crate::numeric::Random;
use crate::runtime::{Context, Error};
use crate::shards::queries::{Guide, Measure, Statistics};
use crate::shards::{Labelling, Shards};
use crate::space::{PowerDiagram, WIDE};

/// Up to this many pairs of a point and a group, exact prices are quick whatever the weights.
const FEW_PAIRS: usize = 200_000;

impl Search<'_> {
    /// The best cells found. There are fewer than k if there are no limits and too few distinct points.
    pub fn run(&self, cx: Context, shards: &mut Shards) -> Result<Outcome, Error> {
        let (masses, dims) = (&self.stats.masses, self.stats.fixed_point.dims());
        let (tries, is_fixed) =
            (self.options.tries, matches!(self.initialisation, Initialisation::Exactly(_)));
        let effort = SearchSize {
            rows: masses.rows,
            dims,
            k: self.k,
            has_limits: self.limits.is_some(),
            is_weighted: !masses.weighing.uniform,
            tries,
            is_fixed,
        };
        let mut sampler = Sampler::new(masses, self.options.seed);
        if let Some(size) = self.coded_points() {
            let is_guided = self.limits.is_none() && masses.rows > size as u64;
            let guide = if is_guided { self.guide(cx, shards, &mut sampler)? } else { None };
            if let Some(outcome) = self.run_on_codes(cx, shards, &mut sampler, (size, guide))? {
                return Ok(outcome);
            }
        }
        let is_guided = self.limits.is_none() && masses.rows >= 2 * effort.smallest() as u64;
        let guide = if is_guided { self.guide(cx, shards, &mut sampler)? } else { None };
        let largest = sampler.draw(cx, shards, effort.drawn(), guide)?;
        if self.limits.is_none() && largest.len() <= self.k {
            return Ok(Outcome {
                cells: PowerDiagram::free(largest.values, dims),
                mse: 0.0,
                iterations: 1,
                converged: true,
            });
        }
        if effort.is_weighted
            && effort.has_limits
            && self.k > MANY_GROUPS
            && largest.len() * self.k > FEW_PAIRS
            && !is_fixed
        {
            // Exact prices would be slow here, and the caller goes on from the start with rounded masses.
            let random = &mut Random::new(self.options.seed, 0);
            let cells = Multistart::new(cx, self, &largest, false).start(cx, 0, random)?;
            return Ok(Outcome { cells, mse: f64::INFINITY, iterations: 0, converged: false });
        }
        // Moves and swaps would take a single start of kmeans several times as long.
        let is_thorough = !is_fixed && (tries != Some(1) || self.limits.is_some());
        let mut pool = Vec::new();
        for (index, sample) in largest.levels(cx, &effort)?.iter().enumerate() {
            let schedule = effort.schedule(index, sample);
            pool = Multistart::new(cx, self, sample, is_thorough).run(cx, index, &schedule, pool)?;
        }
        Ok(pool.swap_remove(0))
    }

    /// Rough centres from a small sample, unless they leave no error at all.
    fn guide(&self, cx: Context, shards: &mut Shards, sampler: &mut Sampler) -> Result<Option<Guide>, Error> {
        let Statistics { fixed_point, masses, .. } = self.stats;
        // In many dimensions every centre slows the pass, and distances tell less.
        let k = self.k.min(if fixed_point.dims() < WIDE { 4096 } else { 12 });
        let pilot = sampler.draw(cx, shards, (8 * k).max(256), None)?;
        let cells = Multistart::new(cx, self, &pilot, false).leaves(cx, k, self.options.seed)?;
        let labelling =
            Labelling::Cells { fixed_point: fixed_point.clone(), cells: cells.clone(), exceptions: None };
        let mse = shards.ask(cx, &Measure::new(&labelling, &cells, fixed_point))?.sse.value()
            / masses.weight(masses.total);
        Ok((mse > 0.0).then(|| Guide { fixed_point: fixed_point.clone(), cells, mse }))
    }
}
