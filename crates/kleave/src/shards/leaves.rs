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
    /// For each node, the last plane tried.
    tried: Vec<Option<Trial>>,
    /// The grid of the trials' totals.
    fixed_point: Option<FixedPoint>,
    spare: Vec<f64>,
}

struct Trial {
    plane: Plane,
    /// One bit for each row, set on the first side.
    marks: Vec<u8>,
    totals: ClusterSums,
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
            fixed_point: None,
            spare: Vec::new(),
        }
    }

    /// Divides a node's rows between two new nodes.
    pub fn divide(&mut self, level: Level, rows: &Rows, node: usize, plane: &Plane) {
        let span = self.spans[node].clone();
        let known = self.tried[node].take().filter(|last| last.plane == *plane);
        let middle = match span.len() {
            0 => span.start,
            _ => dispatch!(level, simd => {
                let marks = match known {
                    Some(trial) => trial.marks,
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

    /// The totals and the number of a node's rows on the first side of a plane.
    pub(super) fn try_plane(
        &mut self,
        level: Level,
        rows: &Rows,
        fixed_point: &FixedPoint,
        node: usize,
        plane: &Plane,
    ) -> (ClusterSums, u64) {
        if self.fixed_point.as_ref() != Some(fixed_point) {
            self.fixed_point = Some(fixed_point.clone());
            self.tried.fill_with(|| None);
        }
        // Few rows change side from one plane to the next, so only those are summed, unless whole
        // vectors of rows can be.
        let (before, mut totals) = match self.tried[node].take() {
            Some(last) if !self.sums_vectors(rows, fixed_point) => (last.marks, last.totals),
            _ => (Vec::new(), ClusterSums::new(fixed_point, 1)),
        };
        let (marks, count) = dispatch!(level, simd => {
            let marks = self.mark(simd, rows, &self.spans[node], plane, Some((fixed_point, &before, &mut totals)));
            let count = count_marks(&marks);
            (marks, count)
        });
        self.tried[node] = Some(Trial { plane: plane.clone(), marks, totals: totals.clone() });
        (totals, count as u64)
    }

    #[inline(always)]
    fn sums_vectors(&self, rows: &Rows, fixed_point: &FixedPoint) -> bool {
        self.stripes.dims > 0 && fixed_point.compact && rows.are_equal()
    }

    /// Marks the rows on the first side of a plane. While they are in cache, it brings `sums` up to date
    /// from the earlier marks, if there are any.
    #[inline(always)]
    fn mark<S: Simd>(
        &self,
        simd: S,
        rows: &Rows,
        span: &Range<usize>,
        plane: &Plane,
        mut sums: Option<(&FixedPoint, &[u8], &mut ClusterSums)>,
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
            if let Some((fixed_point, before, totals)) = &mut sums {
                let before = before.get((start - span.start) / LANES..).unwrap_or_default();
                self.sum(simd, rows, fixed_point, &run, [before, marks], totals);
            }
        }
        marks
    }

    /// Adds the newly marked rows to the one group of `totals`, and takes out those no longer marked.
    #[inline(always)]
    fn sum<S: Simd>(
        &self,
        simd: S,
        rows: &Rows,
        fixed_point: &FixedPoint,
        run: &Range<usize>,
        [before, marks]: [&[u8]; 2],
        totals: &mut ClusterSums,
    ) {
        let (dims, is_wide) = (rows.dims, self.stripes.dims == 0);
        if self.sums_vectors(rows, fixed_point) {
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
        let word = |marks: &[u8]| marks.iter().rev().fold(0, |bits, &mark| bits << 8 | u64::from(mark));
        for (index, (marks, first)) in marks.chunks(8).zip(run.clone().step_by(64)).enumerate() {
            let now = word(marks);
            let mut bits = now ^ before.get(8 * index..8 * index + marks.len()).map_or(0, word);
            while bits != 0 {
                let position = first + bits.trailing_zeros() as usize;
                let row = self.stripes.row(position);
                let sign = if now >> bits.trailing_zeros() & 1 == 1 { 1 } else { -1 };
                let mass = sign * rows.mass(&fixed_point.weighing, row);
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
