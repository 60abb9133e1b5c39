//! The ladder of samples on which a fit converges before it meets all the rows.

use super::effort::{Effort, SMALL};
use super::sample::{Sample, standing_for};
use super::strata::Strata;
use crate::numeric::{Masses, lot};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::{DrawSample, Guide, Nominate};
use crate::space::UniqueRows;
use crate::space::scan::owners;

/// Each sample is about this many times the last.
const GROWTH: usize = 4;

/// Draws samples of all the rows.
pub(super) struct Sampler<'a> {
    masses: &'a Masses,
    seed: u64,
    nominated: Option<Vec<u64>>,
}

impl<'a> Sampler<'a> {
    pub fn new(masses: &'a Masses, seed: u64) -> Self {
        Self { masses, seed, nominated: None }
    }

    /// About `size` points, or everything if that is no more.
    pub fn draw(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        size: usize,
        guide: Option<Guide>,
    ) -> Result<Sample, Error> {
        let Masses { rows, total, lightest, weighing, .. } = *self.masses;
        let step = if rows <= size as u64 { 0.0 } else { total as f64 / size as f64 };
        if step > 0.0 && self.nominated.is_none() {
            self.nominated = Some(shards.ask(cx, &Nominate(weighing))?);
        }
        let nominated = self.nominated.clone().unwrap_or_default();
        let mut request = DrawSample { weighing, seed: self.seed, step, nominated, guide };
        loop {
            let is_everything = request.step <= lightest as f64;
            request.step = if is_everything { 0.25 } else { request.step };
            let sample = self.weigh(cx, &shards.ask(cx, &request)?, &request, is_everything)?;
            // Repeated rows and uneven weights leave fewer points than the step promises.
            if is_everything || 3 * sample.len() >= size {
                return Ok(sample);
            }
            request.step *= (sample.len() + 1) as f64 / size as f64;
        }
    }

    /// Gives each value of a draw the mass that it stands for.
    fn weigh(
        &self,
        cx: Context,
        points: &UniqueRows,
        request: &DrawSample,
        is_everything: bool,
    ) -> Result<Sample, Error> {
        let nearest = match &request.guide {
            Some(guide) => owners(cx, &points.values, &guide.cells)?,
            None => Vec::new(),
        };
        let mut sample = Sample::empty(points.dims, points.len(), is_everything);
        let mut first = 0;
        while first < points.len() {
            let (row, hash) = (points.row(first), points.copies[first].hash);
            let is_alike = |&point: &usize| points.copies[point].hash == hash && points.row(point) == row;
            let copies =
                &points.copies[first..][..1 + (first + 1..points.len()).take_while(is_alike).count()];
            let appeal = request.guide.as_ref().map(|guide| guide.appeal(row, nearest[first]));
            let (lot, rate) = (lot(hash, self.seed), appeal.unwrap_or(1.0) * (1.0 / request.step));
            let sampled = |mass: i64| {
                standing_for(
                    mass,
                    DrawSample::round(mass as f64 * rate, lot),
                    request.step,
                    appeal,
                    lot.reverse_bits(),
                )
            };
            // Whether a lighter value was nominated depends on the shards, so it must not matter.
            let mass = match copies.iter().map(|copies| copies.mass()).sum() {
                mass if is_everything => mass,
                mass if mass > self.masses.total / Nominate::SHARE => sampled(mass),
                _ => copies.iter().map(|copies| copies.count * sampled(copies.each)).sum(),
            };
            sample.push(row, mass, appeal);
            first += copies.len();
        }
        Ok(sample)
    }
}

impl Sample {
    /// Thinner samples from the smallest up, each a multiple of k, and then this one unless it
    /// is too large.
    pub(super) fn levels(self, cx: Context, effort: &Effort) -> Result<Vec<Self>, Error> {
        let (smallest, k) = (effort.smallest(), effort.k);
        let sizes = (0..).map(|step| smallest.next_multiple_of(k) * GROWTH.pow(step));
        let sizes: Vec<_> = sizes.take_while(|&size| 2 * size <= self.len()).collect();
        let mut levels = Vec::new();
        if !sizes.is_empty() {
            let strata = Strata::new(cx, &self, smallest)?;
            levels.extend(strata.summary(&self, k).filter(|_| effort.has_limits && effort.rows > SMALL));
            levels.extend(sizes.into_iter().map(|size| strata.thin(cx, &self, size)));
        }
        let is_a_step_up =
            self.is_everything || levels.last().is_some_and(|last| self.len() > last.len() * 5 / 2);
        if levels.is_empty() || (is_a_step_up && self.len() <= effort.largest()) {
            levels.push(self);
        }
        Ok(levels)
    }
}
