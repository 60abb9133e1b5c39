//! The `R` lowest scores seen so far, for a vector of rows or for one.

use fearless_simd::prelude::*;

use crate::numeric::Scalar;
use crate::space::PowerDiagram;

/// Cell numbers are held as floats, which is exact for every allowed k.
#[derive(Clone, Copy)]
pub(super) struct Top<V, const R: usize> {
    pub scores: [V; R],
    pub cells: [V; R],
}

impl<V: Copy, const R: usize> Top<V, R> {
    #[inline(always)]
    pub fn new(infinity: V, none: V) -> Self {
        Self { scores: [infinity; R], cells: [none; R] }
    }

    /// On a tie the earlier offer stays ahead. Only the first `NAMED` places keep their cell.
    #[inline(always)]
    pub fn offer<S: Simd, const NAMED: usize>(&mut self, score: V, cell: V)
    where
        V: SimdBase<S>,
    {
        for place in (0..R).rev() {
            if place < NAMED {
                self.cells[place] = score.simd_lt(self.scores[place]).select(cell, self.cells[place]);
                if place > 0 {
                    let ahead = score.simd_lt(self.scores[place - 1]);
                    self.cells[place] = ahead.select(self.cells[place - 1], self.cells[place]);
                }
            }
            let entrant = if place > 0 { score.max(self.scores[place - 1]) } else { score };
            self.scores[place] = entrant.min(self.scores[place]);
        }
    }
}

impl<const R: usize> Top<f64, R> {
    /// The best of some cells by the plain scan.
    #[inline(always)]
    pub fn of_cells<T: Scalar>(cells: &PowerDiagram, row: &[T], groups: impl Iterator<Item = usize>) -> Self {
        let mut top = Self::new(f64::INFINITY, cells.k() as f64);
        for group in groups {
            top.offer_one(cells.score(row, group), group as f64);
        }
        top
    }

    /// On a tie the lower cell is ahead.
    #[inline(always)]
    pub fn offer_in_any_order(&mut self, score: f64, cell: f64) {
        let mut entrant = (score, cell);
        for (score, cell) in self.scores.iter_mut().zip(&mut self.cells) {
            if entrant < (*score, *cell) {
                entrant = (std::mem::replace(score, entrant.0), std::mem::replace(cell, entrant.1));
            }
        }
    }

    /// On a tie the earlier offer stays ahead.
    #[inline(always)]
    pub fn offer_one(&mut self, score: f64, cell: f64) {
        for place in (0..R).rev() {
            if score >= self.scores[place] {
                return;
            }
            if place + 1 < R {
                (self.scores[place + 1], self.cells[place + 1]) = (self.scores[place], self.cells[place]);
            }
            (self.scores[place], self.cells[place]) = (score, cell);
        }
    }
}
