//! Centres with prices, and the definition of distance that every fast path must match.

use serde::{Deserialize, Serialize};

use super::metric::Metric;
use crate::numeric::sum_over;

/// The squared distance by direct differences, so that a large offset does no harm.
#[inline(always)]
pub(crate) fn squared<T: Copy + Into<f64>>(row: &[T], centre: &[f64]) -> f64 {
    sum_over(row, centre, |x, c| (x.into() - c) * (x.into() - c))
}

/// Orders points by their first coordinate, then their second, and so on.
pub(crate) fn lexicographic(a: &[f64], b: &[f64]) -> std::cmp::Ordering {
    a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal)
}

/// A division of space: a point belongs to the least squared distance + price, the lower group on
/// a tie.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PowerDiagram {
    pub dims: usize,
    pub centres: Vec<f64>,
    pub prices: Vec<f64>,
}

impl PowerDiagram {
    /// Cells without prices: every point belongs to its nearest centre.
    pub fn free(centres: Vec<f64>, dims: usize) -> Self {
        Self { dims, prices: vec![0.0; centres.len() / dims], centres }
    }

    pub fn k(&self) -> usize {
        self.prices.len()
    }

    #[inline(always)]
    pub fn centre(&self, group: usize) -> &[f64] {
        &self.centres[group * self.dims..][..self.dims]
    }

    pub fn centre_mut(&mut self, group: usize) -> &mut [f64] {
        &mut self.centres[group * self.dims..][..self.dims]
    }

    #[inline(always)]
    pub fn score<T: Copy + Into<f64>>(&self, row: &[T], group: usize) -> f64 {
        squared(row, self.centre(group)) + self.prices[group]
    }

    /// The plain scan.
    #[inline(always)]
    pub fn owner<T: Copy + Into<f64>>(&self, row: &[T]) -> u32 {
        let mut best = (f64::INFINITY, 0);
        for group in 0..self.k() {
            let score = self.score(row, group);
            if score < best.0 {
                best = (score, group as u32);
            }
        }
        best.1
    }

    /// A usual squared distance between centres, above 0.
    pub fn typical_distance(&self) -> f64 {
        let apart = (1..self.k()).map(|group| squared(self.centre(group / 2), self.centre(group)));
        let mut apart: Vec<_> = apart.filter(|&distance| distance > 0.0).collect();
        apart.sort_unstable_by(f64::total_cmp);
        apart.get(apart.len() / 2).copied().unwrap_or(1.0)
    }

    /// The cells `order[0]`, `order[1]`… in that order.
    pub fn select(&self, order: &[usize]) -> Self {
        Self {
            dims: self.dims,
            centres: order.iter().flat_map(|&group| self.centre(group)).copied().collect(),
            prices: order.iter().map(|&group| self.prices[group]).collect(),
        }
    }

    /// The groups in lexicographic order of their centres, as users see those.
    pub fn sorted_order(&self, metric: Metric) -> Vec<usize> {
        let shown = metric.project(&self.centres);
        let shown: Vec<_> = shown.chunks_exact(shown.len() / self.k()).collect();
        let mut order: Vec<_> = (0..self.k()).collect();
        order.sort_by(|&a, &b| lexicographic(shown[a], shown[b]));
        order
    }
}

/// Where each item of `order` stands in it.
pub(crate) fn ranks(order: &[usize]) -> Vec<u32> {
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, &item)| ranks[item] = rank as u32);
    ranks
}
