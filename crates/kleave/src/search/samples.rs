//! The ladder of samples on which a fit converges before it meets all the rows.

use super::effort::{Effort, SMALL};
use super::strata::Strata;
use crate::Error;
use crate::context::Context;
use crate::grid::Masses;
use crate::points::Points;
use crate::random::lot;
use crate::scan::owners;
use crate::shard::{Guide, Nominate, Sample, Shards};

/// Each sample is about this many times the last.
const GROWTH: usize = 4;

/// Distinct points in an order that depends on their values alone.
pub(crate) struct Rung {
    pub dims: usize,
    pub values: Vec<f64>,
    pub masses: Vec<i64>,
    /// Under the guide, if there is one.
    pub appeals: Vec<Option<f64>>,
    /// These are all the rows, with their true masses.
    pub is_everything: bool,
}

/// Draws samples of all the rows.
pub(super) struct Sampler<'a> {
    masses: &'a Masses,
    seed: u64,
    nominated: Option<Vec<u64>>,
}

/// The mass that a point has in a sample, which took it `count` times at one for each `step` of
/// mass. Without an appeal it is that count, which keeps size limits whole; with one it stays a mass.
pub(super) fn standing_for(mass: i64, count: i64, step: f64, appeal: Option<f64>, lot: u32) -> i64 {
    match appeal {
        Some(appeal) if count > 0 => mass.max(Sample::round(step / appeal, lot)),
        _ => count,
    }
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
    ) -> Result<Rung, Error> {
        let Masses { rows, total, lightest, weighing, .. } = *self.masses;
        let step = if rows <= size as u64 { 0.0 } else { total as f64 / size as f64 };
        if step > 0.0 && self.nominated.is_none() {
            self.nominated = Some(shards.ask(cx, &Nominate(weighing))?);
        }
        let nominated = self.nominated.clone().unwrap_or_default();
        let mut sample = Sample { weighing, seed: self.seed, step, nominated, guide };
        loop {
            let is_everything = sample.step <= lightest as f64;
            sample.step = if is_everything { 0.25 } else { sample.step };
            let rung = self.weigh(cx, &shards.ask(cx, &sample)?, &sample, is_everything)?;
            // Repeated rows and uneven weights leave fewer points than the step promises.
            if is_everything || 3 * rung.len() >= size {
                return Ok(rung);
            }
            sample.step *= (rung.len() + 1) as f64 / size as f64;
        }
    }

    /// Gives each value of a draw the mass that it stands for.
    fn weigh(
        &self,
        cx: Context,
        points: &Points,
        sample: &Sample,
        is_everything: bool,
    ) -> Result<Rung, Error> {
        let nearest = match &sample.guide {
            Some(guide) => owners(cx, &points.values, &guide.cells)?,
            None => Vec::new(),
        };
        let mut rung = Rung::empty(points.dims, points.len(), is_everything);
        let mut first = 0;
        while first < points.len() {
            let (row, hash) = (points.row(first), points.copies[first].hash);
            let is_alike = |&point: &usize| points.copies[point].hash == hash && points.row(point) == row;
            let copies =
                &points.copies[first..][..1 + (first + 1..points.len()).take_while(is_alike).count()];
            let appeal = sample.guide.as_ref().map(|guide| guide.appeal(row, nearest[first]));
            let (lot, rate) = (lot(hash, self.seed), appeal.unwrap_or(1.0) * (1.0 / sample.step));
            let sampled = |mass: i64| {
                standing_for(
                    mass,
                    Sample::round(mass as f64 * rate, lot),
                    sample.step,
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
            rung.push(row, mass, appeal);
            first += copies.len();
        }
        Ok(rung)
    }
}

impl Rung {
    pub fn empty(dims: usize, capacity: usize, is_everything: bool) -> Self {
        let (masses, appeals) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        Self { dims, values: Vec::with_capacity(capacity * dims), masses, appeals, is_everything }
    }

    pub fn push(&mut self, row: &[f64], mass: i64, appeal: Option<f64>) {
        if mass > 0 {
            self.values.extend_from_slice(row);
            self.masses.push(mass);
            self.appeals.push(appeal);
        }
    }

    pub fn len(&self) -> usize {
        self.masses.len()
    }

    pub fn total(&self) -> i64 {
        self.masses.iter().sum()
    }

    #[inline(always)]
    pub fn row(&self, point: usize) -> &[f64] {
        &self.values[point * self.dims..][..self.dims]
    }

    /// Thinner samples from the smallest up, each a multiple of k, and then this one unless it
    /// is too large.
    pub(super) fn ladder(self, cx: Context, effort: &Effort) -> Result<Vec<Self>, Error> {
        let (smallest, k) = (effort.smallest(), effort.k);
        let sizes = (0..).map(|step| smallest.next_multiple_of(k) * GROWTH.pow(step));
        let sizes: Vec<_> = sizes.take_while(|&size| 2 * size <= self.len()).collect();
        let mut rungs = Vec::new();
        if !sizes.is_empty() {
            let strata = Strata::new(cx, &self, smallest)?;
            rungs.extend(strata.summary(&self, k).filter(|_| effort.has_limits && effort.rows > SMALL));
            rungs.extend(sizes.into_iter().map(|size| strata.thin(cx, &self, size)));
        }
        let is_a_step_up =
            self.is_everything || rungs.last().is_some_and(|last| self.len() > last.len() * 5 / 2);
        if rungs.is_empty() || (is_a_step_up && self.len() <= effort.largest()) {
            rungs.push(self);
        }
        Ok(rungs)
    }
}
