//! The rows of a growing tree, with each node's rows kept together.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use serde::{Deserialize, Serialize};

use super::rows::Rows;
use crate::numeric::{ClusterSums, FixedPoint, with_values};
use crate::runtime::vectorised;
use crate::space::scan::{LANES, Stripes, count_marks, prefetch};
use crate::space::{Plane, WIDE};

/// How many rows ahead wide rows are fetched.
const AHEAD: usize = 24;

/// A node, and a plane through it. In a list of cuts, the `i`th makes the nodes `2i + 1` and `2i + 2`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub node: usize,
    pub plane: Plane,
}

pub(crate) struct Leaves {
    /// Wide rows stay where they are, and only their numbers are reordered.
    pub(super) stripes: Stripes,
    pub(super) seed: u64,
    pub(super) made: Vec<Cut>,
    pub(super) spans: Vec<Range<usize>>,
    /// For each node, the last plane tried and the rows on its first side.
    pub(super) tried: Vec<Option<(Plane, Vec<u8>)>>,
    pub(super) spare: Vec<f64>,
}

impl Leaves {
    pub fn new(level: Level, rows: &Rows, seed: Option<u64>) -> Self {
        let stripes = vectorised!(level, {
            let mut stripes =
                Stripes::new(rows.values(), rows.dims, if rows.dims < WIDE { rows.dims } else { 0 });
            if let Some(seed) = seed {
                stripes.draw_lots(rows.values(), rows.dims, seed);
            }
            stripes
        });
        let spans = std::iter::once(0..rows.len()).collect();
        Self {
            stripes,
            seed: seed.unwrap_or(0),
            made: Vec::new(),
            spans,
            tried: vec![None],
            spare: Vec::new(),
        }
    }

    /// Divides a node's rows between two new nodes.
    pub fn divide(&mut self, level: Level, rows: &Rows, node: usize, plane: &Plane) {
        let span = self.spans[node].clone();
        let known = self.tried[node].take().filter(|(last, _)| last == plane);
        let middle = match span.len() {
            0 => span.start,
            _ => dispatch!(level, simd => {
                let marks = match known {
                    Some((_, marks)) => marks,
                    None => self.mark(simd, rows, &span, plane, None),
                };
                self.stripes.partition(simd, &span, &marks, &mut self.spare)
            }),
        };
        self.spans.extend([span.start..middle, middle..span.end]);
        self.tried.extend([None, None]);
    }

    /// Writes the group of every node that has one.
    pub fn label(&self, groups: &[Option<u32>], labels: &mut [u32]) {
        for (span, group) in self.spans.iter().zip(groups) {
            if let Some(group) = *group {
                span.clone().for_each(|position| labels[self.stripes.row(position)] = group);
            }
        }
    }

    #[inline(always)]
    pub(super) fn read(&self, rows: &Rows, position: usize, point: &mut [f64]) -> usize {
        let row = self.stripes.row(position);
        if self.stripes.dims == 0 {
            rows.read(row, point)
        } else {
            self.stripes.read(position, point)
        }
        row
    }

    /// Marks the rows on the first side of a plane, and adds them to `sums` while they are in cache.
    #[inline(always)]
    pub(super) fn mark<S: Simd>(
        &self,
        simd: S,
        rows: &Rows,
        span: &Range<usize>,
        plane: &Plane,
        mut sums: Option<(&FixedPoint, &mut ClusterSums)>,
    ) -> Vec<u8> {
        let mut marks = vec![0; span.len().div_ceil(LANES)];
        let (dims, is_wide) = (rows.dims, self.stripes.dims == 0);
        let run_rows = if is_wide { 4 * LANES } else { 64 * LANES };
        for (marks, start) in marks.chunks_mut(run_rows / LANES).zip(span.clone().step_by(run_rows)) {
            let run = start..span.end.min(start + run_rows);
            if is_wide {
                with_values!(rows.values(), values => for (offset, position) in run.clone().enumerate() {
                    prefetch(simd, &values[self.stripes.row((position + AHEAD).min(span.end - 1)) * dims..][..dims]);
                    let height = plane.height(&values[self.stripes.row(position) * dims..][..dims]);
                    marks[offset / LANES] |= u8::from(height <= 0.0) << (offset % LANES);
                });
            } else {
                self.stripes.mark_first_side(simd, &run, plane, marks);
            }
            if let Some((fixed_point, totals)) = &mut sums {
                self.sum(simd, rows, fixed_point, &run, marks, totals);
            }
        }
        marks
    }

    /// Adds the marked rows to the one group of `totals`.
    #[inline(always)]
    pub(super) fn sum<S: Simd>(
        &self,
        simd: S,
        rows: &Rows,
        fixed_point: &FixedPoint,
        run: &Range<usize>,
        marks: &[u8],
        totals: &mut ClusterSums,
    ) {
        let (dims, is_wide) = (rows.dims, self.stripes.dims == 0);
        if !is_wide && fixed_point.compact && rows.are_equal() {
            totals.masses[0] += count_marks(marks) as i64;
            for (column, &scale) in fixed_point.scales.iter().enumerate() {
                totals.add_digits(
                    fixed_point,
                    0,
                    column,
                    self.stripes.sum_digits(simd, run, column, scale, marks),
                );
            }
            return;
        }
        let mut point = [0.0; WIDE];
        for (word, first) in marks.chunks(8).zip(run.clone().step_by(64)) {
            let mut bits = word.iter().rev().fold(0, |bits, &mark| bits << 8 | u64::from(mark));
            while bits != 0 {
                let position = first + bits.trailing_zeros() as usize;
                let row = self.stripes.row(position);
                let mass = rows.mass(&fixed_point.weighing, row);
                if is_wide {
                    with_values!(rows.values(), values => totals.add(fixed_point, 0, &values[row * dims..][..dims], mass));
                } else {
                    self.stripes.read(position, &mut point[..dims]);
                    totals.add(fixed_point, 0, &point[..dims], mass);
                }
                bits &= bits - 1;
            }
        }
    }
}
