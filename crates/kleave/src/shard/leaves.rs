//! The rows of a growing tree, with each node's rows kept together.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use serde::{Deserialize, Serialize};

use super::{Question, Rows, Shard};
use crate::cells::{WIDE, squared};
use crate::context::{Context, vectorised};
use crate::data::with_values;
use crate::grid::{Grid, Weighing};
use crate::points::{Gatherer, Points};
use crate::random::hash_row;
use crate::scan::{LANES, Stripes, count_marks, prefetch};
use crate::totals::Totals;
use crate::{Error, ExactSum, Plane};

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
    stripes: Stripes,
    seed: u64,
    made: Vec<Cut>,
    spans: Vec<Range<usize>>,
    /// For each node, the last plane tried and the rows on its first side.
    tried: Vec<Option<(Plane, Vec<u8>)>>,
    spare: Vec<f64>,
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
    fn read(&self, rows: &Rows, position: usize, point: &mut [f64]) -> usize {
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
    fn mark<S: Simd>(
        &self,
        simd: S,
        rows: &Rows,
        span: &Range<usize>,
        plane: &Plane,
        mut sums: Option<(&Grid, &mut Totals)>,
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
            if let Some((grid, totals)) = &mut sums {
                self.sum(simd, rows, grid, &run, marks, totals);
            }
        }
        marks
    }

    /// Adds the marked rows to the one group of `totals`.
    #[inline(always)]
    fn sum<S: Simd>(
        &self,
        simd: S,
        rows: &Rows,
        grid: &Grid,
        run: &Range<usize>,
        marks: &[u8],
        totals: &mut Totals,
    ) {
        let (dims, is_wide) = (rows.dims, self.stripes.dims == 0);
        if !is_wide && grid.compact && rows.are_equal() {
            totals.masses[0] += count_marks(marks) as i64;
            for (column, &scale) in grid.scales.iter().enumerate() {
                totals.add_digits(grid, 0, column, self.stripes.sum_digits(simd, run, column, scale, marks));
            }
            return;
        }
        let mut point = [0.0; WIDE];
        for (word, first) in marks.chunks(8).zip(run.clone().step_by(64)) {
            let mut bits = word.iter().rev().fold(0, |bits, &mark| bits << 8 | u64::from(mark));
            while bits != 0 {
                let position = first + bits.trailing_zeros() as usize;
                let row = self.stripes.row(position);
                let mass = rows.mass(&grid.weighing, row);
                if is_wide {
                    with_values!(rows.values(), values => totals.add(grid, 0, &values[row * dims..][..dims], mass));
                } else {
                    self.stripes.read(position, &mut point[..dims]);
                    totals.add(grid, 0, &point[..dims], mass);
                }
                bits &= bits - 1;
            }
        }
    }
}

impl<'a> Shard<'a> {
    /// Brings the tree up to date with `cuts`.
    pub(super) fn leaves(
        &mut self,
        cx: Context,
        seed: u64,
        cuts: &[Cut],
    ) -> Result<(&Rows<'a>, &mut Leaves), Error> {
        self.pass = None;
        self.leaves
            .take_if(|leaves| leaves.seed != seed || leaves.made.iter().zip(cuts).any(|(a, b)| a != b));
        let leaves = self.leaves.get_or_insert_with(|| Leaves::new(cx.level, &self.rows, Some(seed)));
        for cut in cuts.iter().skip(leaves.made.len()) {
            cx.proceed()?;
            leaves.divide(cx.level, &self.rows, cut.node, &cut.plane);
            leaves.made.push(cut.clone());
        }
        Ok((&self.rows, leaves))
    }
}

/// A sample of each of some nodes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Draw<'a> {
    pub seed: u64,
    pub cuts: Cow<'a, [Cut]>,
    pub weighing: Weighing,
    /// Each node, and the highest lot that is taken from it.
    pub nodes: Vec<(usize, u32)>,
}

impl Question for Draw<'_> {
    const TAG: u8 = 10;
    type Answer = Vec<Points>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Vec<Points>, Error> {
        let (rows, leaves) = shard.leaves(cx, self.seed, &self.cuts)?;
        let (mut samples, mut point) = (Vec::new(), vec![0.0; rows.dims]);
        for &(node, limit) in &self.nodes {
            let mut gatherer = Gatherer::new(rows.dims);
            dispatch!(cx.level, simd => for position in leaves.stripes.drawn(simd, &leaves.spans[node], limit) {
                let mass = rows.mass(&self.weighing, leaves.read(rows, position, &mut point));
                if mass > 0 {
                    gatherer.add(&point, hash_row(&point), mass);
                }
            });
            samples.push(gatherer.finish());
        }
        Ok(samples)
    }

    fn merge(samples: &mut Vec<Points>, next: Vec<Points>) {
        samples.iter_mut().zip(next).for_each(|(sample, more)| sample.merge(more));
    }
}

/// For each of some trial cuts, the totals of the rows on its first side, and how many they are.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sides<'a> {
    pub seed: u64,
    pub cuts: Cow<'a, [Cut]>,
    pub grid: Cow<'a, Grid>,
    pub trials: Vec<Cut>,
}

impl Question for Sides<'_> {
    const TAG: u8 = 11;
    type Answer = Vec<(Totals, u64)>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error> {
        let (rows, leaves) = shard.leaves(cx, self.seed, &self.cuts)?;
        let side = |Cut { node, plane }: &Cut| {
            cx.proceed()?;
            let mut totals = Totals::new(&self.grid, 1);
            let (marks, count) = dispatch!(cx.level, simd => {
                let marks = leaves.mark(simd, rows, &leaves.spans[*node], plane, Some((&self.grid, &mut totals)));
                let count = count_marks(&marks);
                (marks, count)
            });
            leaves.tried[*node] = Some((plane.clone(), marks));
            Ok((totals, count as u64))
        };
        self.trials.iter().map(side).collect()
    }

    fn merge(sides: &mut Self::Answer, next: Self::Answer) {
        for (side, (totals, count)) in sides.iter_mut().zip(next) {
            side.0.merge(&totals);
            side.1 += count;
        }
    }
}

/// How the rows of some nodes lie about their centres.
#[derive(Serialize, Deserialize)]
pub(crate) struct Extents<'a> {
    pub seed: u64,
    pub cuts: Cow<'a, [Cut]>,
    pub nodes: Vec<(usize, Vec<f64>)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Extent {
    pub sse: ExactSum,
    /// The squared distance to the farthest row.
    pub reach: f64,
    pub low: Vec<f64>,
    pub high: Vec<f64>,
}

impl Extent {
    #[inline(always)]
    fn cover(&mut self, reach: f64, low: &[f64], high: &[f64]) {
        self.reach = self.reach.max(reach);
        self.low.iter_mut().zip(low).for_each(|(a, b)| *a = a.min(b + 0.0));
        self.high.iter_mut().zip(high).for_each(|(a, b)| *a = a.max(b + 0.0));
    }
}

impl Question for Extents<'_> {
    const TAG: u8 = 12;
    type Answer = Vec<Extent>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Vec<Extent>, Error> {
        let (rows, leaves) = shard.leaves(cx, self.seed, &self.cuts)?;
        let mut point = vec![0.0; rows.dims];
        let extent = |(node, centre): &(usize, Vec<f64>)| {
            let (low, high) = (vec![f64::INFINITY; rows.dims], vec![f64::NEG_INFINITY; rows.dims]);
            let mut extent = Extent { sse: ExactSum::default(), reach: 0.0, low, high };
            vectorised!(
                cx.level,
                for position in leaves.spans[*node].clone() {
                    let weight = rows.weight(leaves.read(rows, position, &mut point));
                    if weight > 0.0 {
                        let cost = squared(&point, centre);
                        extent.sse.add(weight * cost);
                        extent.cover(cost, &point, &point);
                    }
                }
            );
            extent
        };
        Ok(self.nodes.iter().map(extent).collect())
    }

    fn merge(extents: &mut Vec<Extent>, next: Vec<Extent>) {
        for (extent, more) in extents.iter_mut().zip(next) {
            extent.sse.merge(&more.sse);
            extent.cover(more.reach, &more.low, &more.high);
        }
    }
}
