//! The ladder of samples on which a fit converges before it meets all the rows.

use crate::Error;
use crate::context::Context;
use crate::grid::Masses;
use crate::points::Points;
use crate::random::lot;
use crate::shard::{Nominate, Sample, Shards};

/// Each sample is about this many times the last.
const GROWTH: usize = 4;

/// Distinct points in an order that depends on their values alone.
pub(crate) struct Rung {
    pub dims: usize,
    pub values: Vec<f64>,
    pub masses: Vec<i64>,
    lots: Vec<u32>,
    /// These are all the rows, with their true masses.
    pub is_everything: bool,
}

impl Rung {
    /// About `size` points, or everything if that is no more.
    pub fn draw(
        cx: Context,
        shards: &mut Shards,
        masses: &Masses,
        seed: u64,
        size: usize,
    ) -> Result<Self, Error> {
        let weighing = masses.weighing;
        let mut step = if masses.rows <= size as u64 { 0.0 } else { masses.total as f64 / size as f64 };
        let mut nominated = if step > 0.0 { shards.ask(cx, &Nominate(weighing))? } else { Vec::new() };
        nominated.sort_unstable();
        nominated.dedup();
        loop {
            let is_everything = step <= masses.lightest as f64;
            step = step.max(masses.lightest as f64);
            let points = shards.ask(cx, &Sample { weighing, seed, step, nominated: nominated.clone() })?;
            let rung = Self::weigh(&points, seed, (!is_everything).then_some(step), masses.total);
            // Repeated rows and uneven weights leave fewer points than the step promises.
            if is_everything || 2 * rung.len() >= size {
                return Ok(rung);
            }
            step *= (rung.len() + 1) as f64 / size as f64;
        }
    }

    /// Gives each value of a draw the mass that it stands for, in steps if there is one.
    fn weigh(points: &Points, seed: u64, step: Option<f64>, total: i64) -> Self {
        let mut rung = Self::empty(points.dims, step.is_none());
        let mut first = 0;
        while first < points.len() {
            let alike = 1
                + (first + 1..points.len())
                    .take_while(|&point| points.row(point) == points.row(first))
                    .count();
            let (copies, lot) = (&points.copies[first..first + alike], lot(points.copies[first].hash, seed));
            let mass: i64 = copies.iter().map(|copies| copies.mass()).sum();
            // Whether a lighter value was nominated depends on the shards, so it must not matter.
            let mass = match step {
                None => mass,
                Some(step) if mass > total / Nominate::SHARE => Sample::count(mass, step, lot),
                Some(step) => {
                    copies.iter().map(|copies| copies.count * Sample::count(copies.each, step, lot)).sum()
                }
            };
            rung.push(points.row(first), mass, lot);
            first += alike;
        }
        rung
    }

    fn empty(dims: usize, is_everything: bool) -> Self {
        Self { dims, values: Vec::new(), masses: Vec::new(), lots: Vec::new(), is_everything }
    }

    fn push(&mut self, row: &[f64], mass: i64, lot: u32) {
        if mass > 0 {
            self.values.extend_from_slice(row);
            self.masses.push(mass);
            self.lots.push(lot);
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

    /// This sample and thinner ones, from about `smallest` points up.
    pub fn ladder(self, smallest: usize, k: usize) -> Vec<Self> {
        let steps = (0..).take_while(|&step| 2 * smallest * GROWTH.pow(step) <= self.len());
        let mut rungs: Vec<_> = steps.map(|step| self.thin(smallest * GROWTH.pow(step), k)).collect();
        rungs.push(self);
        rungs
    }

    fn thin(&self, size: usize, k: usize) -> Self {
        // The lots of a sample are all high, so they are drawn afresh from their own bits.
        let lots: Vec<_> = self.lots.iter().zip(0..).map(|(&old, point)| lot(old.into(), point)).collect();
        let mut step = self.total() as f64 / size as f64;
        let mut counts = Vec::new();
        loop {
            counts.clear();
            counts.extend(self.masses.iter().zip(&lots).map(|(&mass, &lot)| Sample::count(mass, step, lot)));
            let found = counts.iter().filter(|&&count| count > 0).count();
            if 4 * found >= 3 * size {
                break;
            }
            step *= (found + 1) as f64 / size as f64;
        }
        // Groups can be exactly equal on a whole multiple of k, as they nearly are on all rows.
        let surplus = (counts.iter().sum::<i64>() % k as i64) as usize;
        counts.iter_mut().filter(|count| **count == 1).take(surplus).for_each(|count| *count = 0);
        let mut rung = Self::empty(self.dims, false);
        (0..self.len()).for_each(|point| rung.push(self.row(point), counts[point], lots[point]));
        rung
    }
}
