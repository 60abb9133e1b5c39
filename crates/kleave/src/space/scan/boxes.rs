//! Scans in few dimensions. Rows are sorted into nested boxes, and each box passes on only the
//! cells that could be among the best somewhere in it.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::ranked::{BLOCK, Goal, Ranked, SHORTLIST};
use super::stripes::Stripes;
use super::top::Top;
use crate::numeric::Values;
use crate::runtime::{Context, Error};
use crate::space::{PowerDiagram, WIDE};

/// The rows looked at to choose where a box is divided.
const PROBES: usize = 15;
/// Far above the rounding error of a score, relative to the terms that make it up.
const SLACK: f64 = 1e-12;

struct Node {
    span: Range<usize>,
    /// The first of two neighbouring nodes, or 0 for a leaf.
    children: usize,
}

pub(super) struct Boxes {
    pub stripes: Stripes,
    nodes: Vec<Node>,
    /// For each node and column, the least and greatest value.
    bounds: Vec<(f64, f64)>,
}

impl Boxes {
    pub fn new(level: Level, values: Values, dims: usize, leaf_rows: usize) -> Self {
        dispatch!(level, simd => Self::build(simd, values, dims, leaf_rows))
    }

    #[inline(always)]
    fn build<S: Simd>(simd: S, values: Values, dims: usize, leaf_rows: usize) -> Self {
        let mut stripes = Stripes::new(values, dims, dims);
        let mut nodes = vec![Node { span: 0..values.len() / dims, children: 0 }];
        let (mut marks, mut spare, mut pending) = (Vec::new(), Vec::new(), vec![0]);
        while let Some(node) = pending.pop() {
            let span = nodes[node].span.clone();
            if span.len() <= leaf_rows {
                continue;
            }
            let Some((column, pivot)) = choose_cut(simd, &stripes, &span) else { continue };
            stripes.mark_below(simd, &span, column, pivot, &mut marks);
            let middle = stripes.partition(simd, &span, &marks, &mut spare);
            nodes[node].children = nodes.len();
            pending.extend([nodes.len(), nodes.len() + 1]);
            nodes.extend([span.start..middle, middle..span.end].map(|span| Node { span, children: 0 }));
        }
        let mut bounds = vec![(0.0, 0.0); nodes.len() * dims];
        for (index, node) in nodes.iter().enumerate().rev() {
            for column in 0..dims {
                let [a, b] = [node.children, node.children + 1].map(|child| child * dims + column);
                bounds[index * dims + column] = match node.children {
                    0 => stripes.bounds(simd, column, &node.span),
                    _ => (f64::min(bounds[a].0, bounds[b].0), f64::max(bounds[a].1, bounds[b].1)),
                };
            }
        }
        Self { stripes, nodes, bounds }
    }

    pub fn scan(
        &self,
        cx: Context,
        cells: &PowerDiagram,
        goal: Goal,
        visit: &mut dyn FnMut(&Ranked),
    ) -> Result<(), Error> {
        match goal {
            Goal::Best => self.scan_for::<1>(cx, cells, visit),
            Goal::Gap => self.scan_for::<2>(cx, cells, visit),
            Goal::Shortlist => self.scan_for::<SHORTLIST>(cx, cells, visit),
        }
    }

    fn scan_for<const R: usize>(
        &self,
        cx: Context,
        cells: &PowerDiagram,
        visit: &mut dyn FnMut(&Ranked),
    ) -> Result<(), Error> {
        // Padding with zeros changes no distance, and spares a copy of the code for every width.
        match cells.dims {
            1 | 2 => dispatch!(cx.level, simd => self.descend::<_, 2, R>(simd, cx, cells, visit)),
            3 => dispatch!(cx.level, simd => self.descend::<_, 3, R>(simd, cx, cells, visit)),
            _ => dispatch!(cx.level, simd => self.descend::<_, { WIDE - 1 }, R>(simd, cx, cells, visit)),
        }
    }

    #[inline(always)]
    fn descend<S: Simd, const D: usize, const R: usize>(
        &self,
        simd: S,
        cx: Context,
        cells: &PowerDiagram,
        visit: &mut dyn FnMut(&Ranked),
    ) -> Result<(), Error> {
        let dims = cells.dims;
        // The candidates of every box on the way down, one list after another.
        let mut lists: Vec<_> = (0..cells.k()).map(|group| Candidate::<D>::new(cells, group)).collect();
        let mut pending = vec![(0, 0..lists.len())];
        let (mut ranked, mut scores) = (Ranked::new(), Vec::new());
        while let Some((index, mut list)) = pending.pop() {
            let (node, bounds) = (&self.nodes[index], &self.bounds[index * dims..][..dims]);
            lists.truncate(list.end);
            if list.len() > R && !node.span.is_empty() {
                list = prune::<D, R>(&mut lists, list, bounds, &mut scores);
            }
            if node.children != 0 && list.len() > 1 {
                cx.proceed()?;
                pending.extend([(node.children + 1, list.clone()), (node.children, list)]);
                continue;
            }
            let all_alike = (R == 1 && list.len() == 1) || bounds.iter().all(|(low, high)| low == high);
            for start in node.span.clone().step_by(BLOCK) {
                (ranked.start, ranked.len) = (start, BLOCK.min(node.span.end - start));
                if !all_alike {
                    self.rank::<S, D, R>(simd, &lists[list.clone()], cells.k(), ranked.len, &mut ranked);
                } else if start == node.span.start {
                    self.rank::<S, D, R>(simd, &lists[list.clone()], cells.k(), 1, &mut ranked);
                    ranked.repeat_first::<R>();
                }
                visit(&ranked);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn rank<S: Simd, const D: usize, const R: usize>(
        &self,
        simd: S,
        list: &[Candidate<D>],
        k: usize,
        rows: usize,
        ranked: &mut Ranked,
    ) {
        let lanes = S::f64s::LEN;
        let splat = |value: f64| S::f64s::splat(simd, value);
        let mut x = [splat(0.0); D];
        for offset in (0..rows).step_by(lanes) {
            for (column, x) in x.iter_mut().enumerate() {
                if column < self.stripes.dims {
                    *x = S::f64s::from_slice(
                        simd,
                        &self.stripes.stripe(column, ranked.start + offset)[..lanes],
                    );
                }
            }
            let mut top = Top::<_, R>::new(splat(f64::INFINITY), splat(k as f64 + INTEGER));
            for candidate in list {
                let mut score = (x[0] - candidate.centre[0]) * (x[0] - candidate.centre[0]);
                for (&x, &centre) in x[1..].iter().zip(&candidate.centre[1..]) {
                    score += (x - centre) * (x - centre);
                }
                top.offer::<S, R>(score + candidate.price, splat(candidate.group));
            }
            for (groups, cells) in ranked.groups.iter_mut().zip(top.cells) {
                let pairs = groups[offset..][..lanes].iter_mut().zip(cells.as_slice());
                pairs.for_each(|(group, cell)| *group = cell.to_bits() as u32);
            }
            if R > 1 {
                (top.scores[1] - top.scores[0]).store_slice(&mut ranked.gaps[offset..][..lanes]);
            }
        }
    }
}

/// Added to a whole number, this leaves it in the low bits of the sum.
const INTEGER: f64 = (1u64 << 52) as f64;

impl Ranked {
    #[inline(always)]
    fn repeat_first<const R: usize>(&mut self) {
        for groups in &mut self.groups[..R] {
            *groups = [groups[0]; BLOCK];
        }
        if R > 1 {
            self.gaps = [self.gaps[0]; BLOCK];
        }
    }
}

#[derive(Clone, Copy)]
struct Candidate<const D: usize> {
    centre: [f64; D],
    price: f64,
    group: f64,
}

impl<const D: usize> Candidate<D> {
    #[inline(always)]
    fn new(cells: &PowerDiagram, group: usize) -> Self {
        let centre = std::array::from_fn(|column| cells.centre(group).get(column).copied().unwrap_or(0.0));
        Self { centre, price: cells.prices[group], group: group as f64 + INTEGER }
    }
}

/// Appends the candidates of `list` that no `R` others beat throughout a box. The difference of two
/// scores is linear in the row, so its least value lies at a corner.
#[inline(always)]
fn prune<const D: usize, const R: usize>(
    lists: &mut Vec<Candidate<D>>,
    list: Range<usize>,
    bounds: &[(f64, f64)],
    scores: &mut Vec<(f64, f64)>,
) -> Range<usize> {
    let (mut middle, mut widths) = ([0.0; D], [0.0; D]);
    for ((middle, width), &(low, high)) in middle.iter_mut().zip(&mut widths).zip(bounds) {
        *middle = 0.5 * (low + high);
        *width = 2.0 * f64::max(high - *middle, *middle - low);
    }
    let extent: f64 = widths.iter().map(|width| width * width).sum();
    let mut top = Top::<f64, R>::new(f64::INFINITY, 0.0);
    scores.clear();
    for (candidate, index) in lists[list.clone()].iter().zip(0u32..) {
        let distance: f64 =
            (0..D).map(|c| (middle[c] - candidate.centre[c]) * (middle[c] - candidate.centre[c])).sum();
        let (score, slack) =
            (distance + candidate.price, SLACK * (distance + candidate.price.abs() + extent));
        scores.push((score - slack, score + slack));
        top.offer_one(score, index.into());
    }
    let leaders =
        top.cells.map(|index| (lists[list.start + index as usize].centre, scores[index as usize].1));
    lists.extend_from_within(list.clone());
    let mut end = list.end;
    for (index, &(least, _)) in list.clone().zip(scores.iter()) {
        let candidate = lists[index];
        let mut beaten = true;
        for (centre, most) in &leaders {
            let swing: f64 = (0..D).map(|c| widths[c] * (candidate.centre[c] - centre[c]).abs()).sum();
            beaten &= least - most > swing;
        }
        lists[end] = candidate;
        end += usize::from(!beaten);
    }
    list.end..end
}

/// A column and a value that divide the rows about in half, unless they are all the same.
#[inline(always)]
fn choose_cut<S: Simd>(simd: S, stripes: &Stripes, span: &Range<usize>) -> Option<(usize, f64)> {
    let (mut best, mut widest) = (None, 0.0);
    for column in 0..stripes.dims {
        let stripe = stripes.stripe(column, span.start);
        let probes: [f64; PROBES] =
            std::array::from_fn(|probe| stripe[(2 * probe + 1) * span.len() / (2 * PROBES)]);
        let (low, high) =
            probes.iter().fold((probes[0], probes[0]), |(low, high), &x| (low.min(x), high.max(x)));
        if high - low > widest {
            (best, widest) = (Some((column, probes, high)), high - low);
        }
    }
    if let Some((column, mut probes, high)) = best {
        let median = *probes.select_nth_unstable_by(PROBES / 2, f64::total_cmp).1;
        return Some((column, median.min(high.next_down())));
    }
    // Most rows are one value, so the others are peeled off one side at a time.
    for column in 0..stripes.dims {
        let (low, high) = stripes.bounds(simd, column, span);
        if low < high {
            let common = stripes.stripe(column, span.start)[span.len() / 2];
            return Some((column, common.min(high.next_down())));
        }
    }
    None
}
