//! How much searching a fit gets. Effort is counted in trials, never in seconds, so that the
//! result does not depend on the machine.

use super::sample::Sample;
use crate::space::WIDE;

/// Up to this many rows, the search runs on all of them and the defaults spend time on quality.
pub(super) const SMALL: u64 = 10_000;
/// The driver never holds more points, or values, than this, unless k needs them.
const MAX_POINTS: usize = 1 << 18;
const MAX_VALUES: usize = 1 << 23;
/// Without limits, more trials than this on one sample find nothing better.
const MAX_FREE_TRIALS: usize = 24;
/// With limits, the points that all trials on small data may cover between them.
const SMALL_WORK: f64 = 300_000.0;
/// Unequal weights leave slivers of points on the boundaries, and so take this many times the paths.
const WEIGHTED_COST: f64 = 4.0;
/// So, to a lesser degree, do points that stand for several copies of a row.
const COPIES_COST: f64 = 2.0;

#[derive(Clone, Copy)]
pub(super) struct SearchSize {
    pub rows: u64,
    pub dims: usize,
    pub k: usize,
    pub has_limits: bool,
    /// Rows differ in weight.
    pub is_weighted: bool,
    pub tries: Option<usize>,
    /// The centres are given, and only their prices are sought.
    pub is_fixed: bool,
}

/// The trials on one sample.
pub(super) struct Schedule {
    /// From new starts on the first sample, and from the best of the last one on the others.
    pub starts: usize,
    pub perturbations: usize,
}

impl SearchSize {
    /// The points of the first sample.
    pub fn smallest(&self) -> usize {
        let each = 32 + 2 * self.dims.min(32);
        (self.k * each).min((MAX_POINTS / 2).max(8 * self.k)).max(1024)
    }

    /// The points that come to the driver, from which all samples are thinned.
    pub fn drawn(&self) -> usize {
        let (rows, smallest) = (self.rows as usize, self.smallest());
        if self.rows <= SMALL || rows <= 3 * smallest {
            return rows;
        }
        (rows / 4).max(40 * smallest).min(MAX_POINTS).min(MAX_VALUES / self.dims).max(smallest * 9 / 4)
    }

    /// The most points that the last sample may have. More are hardly cheaper than all the rows.
    pub fn largest(&self) -> usize {
        (if self.rows <= SMALL { self.rows } else { self.rows / 3 }) as usize
    }

    /// `level` counts the samples from the smallest.
    pub fn schedule(&self, level: usize, sample: &Sample) -> Schedule {
        let (points, is_small) = (sample.len(), self.rows <= SMALL && sample.is_everything);
        if self.is_fixed {
            return Schedule { starts: 1, perturbations: 0 };
        } else if let Some(tries) = self.tries {
            let starts = tries.div_ceil(4usize.saturating_pow(level as u32));
            // Even a single start is worth a few perturbations, on a sample so small that they cost little.
            let few = if level > 0 || self.rows > SMALL {
                0
            } else if self.has_limits {
                self.k.min(12)
            } else {
                (self.k / 8).min(6)
            };
            return Schedule {
                starts,
                perturbations: (starts - 1).saturating_mul(if is_small { 8 } else { 3 }).max(few),
            };
        }
        // Roughly the time of a trial, in points. Even a few points take some time for each group.
        let cost =
            points.max(12 * self.k) as f64 * (1.0 + self.dims as f64 / 32.0) * (1.0 + self.k as f64 / 400.0);
        if self.has_limits {
            let has_copies = self.rows > SMALL && sample.total() > (points + points / 10) as i64;
            let factor = if self.is_weighted {
                WEIGHTED_COST
            } else if has_copies {
                COPIES_COST
            } else {
                1.0
            };
            self.with_limits(level, points, cost * factor, is_small)
        } else {
            self.without_limits(level, cost, is_small)
        }
    }

    fn without_limits(&self, level: usize, cost: f64, is_small: bool) -> Schedule {
        let (passes, useful) = if level == 0 { (16.0, 4 * self.k) } else { (1.5, self.k / 2) };
        let trials =
            ((passes * self.rows.max(SMALL) as f64 / cost) as usize).min(useful).min(MAX_FREE_TRIALS);
        match level {
            0 => Schedule { starts: (trials / 6).max(1), perturbations: trials.max(4) },
            _ if is_small => Schedule { starts: 2, perturbations: 6 },
            _ if trials < 4 => Schedule { starts: 1, perturbations: 0 },
            _ => Schedule { starts: (trials / 6).max(2), perturbations: trials },
        }
    }

    fn with_limits(&self, level: usize, points: usize, cost: f64, is_small: bool) -> Schedule {
        let large_work = (self.rows as f64 * self.k as f64).sqrt().min(8000.0) * self.k.clamp(30, 50) as f64;
        let work = if self.rows <= SMALL { SMALL_WORK } else { large_work };
        // In small groups of wide rows, moves and swaps go on for long.
        let swapping =
            if is_small { (self.dims.min(128) * self.k) as f64 / points as f64 / 6.0 } else { 0.0 };
        // The summary that comes first in many dimensions ranks only roughly.
        let halvings = level.saturating_sub(usize::from(self.dims >= WIDE && self.rows > SMALL)).min(8);
        let trials = ((work / (cost * (1.0 + swapping))) as usize >> halvings).clamp(1, 16 * self.k);
        let starts = if level == 0 { trials.div_ceil(3) } else { trials.div_ceil(2).min(16) };
        Schedule { starts, perturbations: trials - starts }
    }
}
