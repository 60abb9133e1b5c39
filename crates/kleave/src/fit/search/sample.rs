//! A weighted sample of the rows.

use crate::shards::queries::DrawSample;
use crate::space::scan::Code;

/// One point of a sample of 8-bit codes.
#[derive(Clone, Copy)]
pub(super) struct Point<'a> {
    pub code: Code<'a>,
    pub mass: i64,
}

/// Distinct points in an order that depends on their values alone.
pub(crate) struct Sample {
    pub dims: usize,
    pub values: Vec<f64>,
    pub masses: Vec<i64>,
    /// Under the guide, if there is one.
    pub appeals: Vec<Option<f64>>,
    /// These are all the rows, with their true masses.
    pub is_everything: bool,
}

/// The mass that a point has in a sample, which took it `count` times at one for each `step` of
/// mass. Without an appeal it is that count, which keeps size limits whole; with one it stays a mass.
pub(super) fn standing_for(mass: i64, count: i64, step: f64, appeal: Option<f64>, lot: u32) -> i64 {
    match appeal {
        Some(appeal) if count > 0 => mass.max(DrawSample::round(step / appeal, lot)),
        _ => count,
    }
}

impl Sample {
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
}
