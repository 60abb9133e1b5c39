//! Rows that travel to the driver: each distinct row once, with its count, in an order that
//! depends on nothing but the values.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::power_diagram::lexicographic;
use crate::numeric::{Scalar, select_rows};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Multiplicity {
    pub hash: u64,
    /// The mass of one copy.
    pub each: i64,
    pub count: i64,
}

impl Multiplicity {
    pub fn mass(&self) -> i64 {
        self.each * self.count
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct UniqueRows {
    pub dims: usize,
    pub values: Vec<f64>,
    pub copies: Vec<Multiplicity>,
}

impl UniqueRows {
    pub fn new(dims: usize) -> Self {
        Self { dims, values: Vec::new(), copies: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.copies.len()
    }

    #[inline(always)]
    pub fn row(&self, point: usize) -> &[f64] {
        &self.values[point * self.dims..][..self.dims]
    }

    /// Some of the points, in the order given.
    pub fn select(&self, points: &[usize]) -> Self {
        let (values, copies) =
            (select_rows(&self.values, self.dims, points), select_rows(&self.copies, 1, points));
        Self { dims: self.dims, values, copies }
    }

    pub fn push(&mut self, row: &[f64], copies: Multiplicity) {
        self.values.extend_from_slice(row);
        self.copies.push(copies);
    }

    /// Adds the rows of another shard.
    pub fn merge(&mut self, other: Self) {
        self.join(other, |a, b| a + b);
    }

    /// Adds more points of the same rows.
    pub fn unite(&mut self, other: Self) {
        self.join(other, i64::max);
    }

    fn join(&mut self, mut other: Self, count: fn(i64, i64) -> i64) {
        if other.len() == 0 {
            return;
        }
        self.values.append(&mut other.values);
        self.copies.append(&mut other.copies);
        drop(other);
        let mut order: Vec<_> = (0..self.len()).collect();
        // Both halves are in order already, which a stable sort finds.
        order.sort_by(|&a, &b| self.compare(a, b));
        *self = self.gather(order, count);
    }

    /// The order in which points travel.
    pub fn compare(&self, a: usize, b: usize) -> Ordering {
        let (first, second) = (self.copies[a], self.copies[b]);
        (first.hash.cmp(&second.hash))
            .then_with(|| lexicographic(self.row(a), self.row(b)).then(first.each.cmp(&second.each)))
    }

    fn gather(&self, order: impl IntoIterator<Item = usize>, count: fn(i64, i64) -> i64) -> Self {
        let (values, copies) = (Vec::with_capacity(self.values.len()), Vec::with_capacity(self.len()));
        let mut sorted = Self { dims: self.dims, values, copies };
        let mut last = None;
        for point in order {
            match sorted.copies.last_mut() {
                Some(copies) if last.is_some_and(|last| self.compare(last, point).is_eq()) => {
                    copies.count = count(copies.count, self.copies[point].count);
                }
                _ => sorted.push(self.row(point), self.copies[point]),
            }
            last = Some(point);
        }
        sorted
    }

    /// The points in that order, each once.
    pub fn sorted(&self) -> Self {
        // Sorting words, with the index in their low bits, is several times faster than comparing.
        let index_mask = (self.len() as u64).next_power_of_two() - 1;
        let mut keys: Vec<_> =
            self.copies.iter().zip(0..).map(|(copies, index)| copies.hash & !index_mask | index).collect();
        keys.sort_unstable();
        let index = |key: &u64| (key & index_mask) as usize;
        for run in keys.chunk_by_mut(|a, b| (a ^ b) & !index_mask == 0).filter(|run| run.len() > 1) {
            run.sort_unstable_by(|a, b| self.compare(index(a), index(b)));
        }
        self.gather(keys.iter().map(index), |a, b| a + b)
    }

    /// The point that stands for this row, if any does.
    pub fn find<T: Scalar>(&self, row: &[T], hash: u64, each: i64) -> Option<usize> {
        let first = self.copies.partition_point(|copies| copies.hash < hash);
        (first..self.len())
            .take_while(|&point| self.copies[point].hash == hash)
            .find(|&point| self.is(point, row, each))
    }

    #[inline(always)]
    fn is<T: Scalar>(&self, point: usize, row: &[T], each: i64) -> bool {
        self.copies[point].each == each && self.row(point).iter().zip(row).all(|(&a, &b)| a == b.into())
    }
}

/// Gathers rows into [`UniqueRows`] in memory that grows with the distinct rows only.
pub(crate) struct Gatherer {
    points: UniqueRows,
    /// The last point seen for each of a few hash values, which catches most repeats at once.
    recent: [u32; 256],
    tidy_at: usize,
}

impl Gatherer {
    pub fn new(dims: usize) -> Self {
        Self { points: UniqueRows::new(dims), recent: [0; 256], tidy_at: 1 << 18 }
    }

    #[inline(always)]
    pub fn add<T: Scalar>(&mut self, row: &[T], hash: u64, each: i64) {
        let recent = &mut self.recent[usize::from(hash as u8)];
        let point = *recent as usize;
        if self.points.copies.get(point).is_some_and(|copies| copies.hash == hash)
            && self.points.is(point, row, each)
        {
            self.points.copies[point].count += 1;
            return;
        }
        *recent = self.points.len() as u32;
        self.points.values.extend(row.iter().map(|&x| x.into() + 0.0));
        self.points.copies.push(Multiplicity { hash, each, count: 1 });
        if self.points.len() == self.tidy_at {
            self.points = self.points.sorted();
            self.tidy_at = self.tidy_at.max(4 * self.points.len());
        }
    }

    pub fn finish(self) -> UniqueRows {
        self.points.sorted()
    }
}
