//! The textbook bisect rule: split the cluster with the greatest exact gain.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use dashu_int::IBig;

use super::exact::{Grid, Point, Sum, dot, quotient};
use super::two_means::{Cluster, Halves, Mean};
use crate::runtime::{Error, Monitor, Progress};

/// Splits in the order made. The whole is node 0, and split `i` makes nodes `2i + 1` (left) and `2i + 2`.
pub(super) struct Bisection {
    /// Row numbers, arranged so that every node is one range.
    pub rows: Vec<u32>,
    pub nodes: Vec<Node>,
    pub splits: Vec<Split>,
    /// The most rounds that one split took.
    pub most_rounds: usize,
}

/// A cluster of a [`Bisection`].
pub(super) struct Node {
    pub range: Range<usize>,
    pub centre: Vec<f64>,
}

/// One step of a [`Bisection`].
pub(super) struct Split {
    pub node: usize,
    pub gain: f64,
    /// A point belongs to the side of the nearer of these, the left on a tie.
    pub poles: [Vec<f64>; 2],
}

/// A leaf with its trial split. The greatest is split next.
struct Candidate {
    node: usize,
    size: usize,
    /// The gain is `gain / divisor`, in squared steps of the grid.
    gain: IBig,
    divisor: IBig,
    halves: Halves,
}

impl Candidate {
    fn new(node: usize, halves: Halves) -> Self {
        let [left, right] = &halves.sides;
        let (step, size) = (left.scaled_step_to(right), left.count + right.count);
        Self {
            node,
            size,
            gain: dot(&step, &step),
            divisor: IBig::from(left.count) * right.count * size,
            halves,
        }
    }
}

impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_gain = (&self.gain * &other.divisor).cmp(&(&other.gain * &self.divisor));
        by_gain.then(self.size.cmp(&other.size)).then(other.node.cmp(&self.node))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl Eq for Candidate {}

/// Divides at least one row into `k` clusters, or fewer when none is left that can split.
pub(super) fn bisect(
    grid: &Grid,
    mut values: Vec<f64>,
    k: usize,
    monitor: &dyn Monitor,
) -> Result<Bisection, Error> {
    let (dims, count) = (grid.dims, values.len() / grid.dims);
    let mut whole = Mean { sum: vec![IBig::ZERO; dims], count };
    let mut sum = Sum::new(grid);
    (0..).zip(values.chunks_exact(dims)).for_each(|(row, values)| sum.add(Point { row, values }, 1));
    sum.drain_into(&mut whole.sum);

    let centre = |mean: &Mean| grid.mean(&mean.sum, mean.count);
    let mut rows: Vec<u32> = (0..count as u32).collect();
    let mut nodes = vec![Node { range: 0..count, centre: centre(&whole) }];
    let mut splits = Vec::new();
    let mut candidates = BinaryHeap::new();
    let mut untried = vec![(0, whole)];
    let mut most_rounds = 0;
    while splits.len() + 1 < k {
        monitor.proceed()?;
        monitor.report(Progress { stage: "splitting", done: splits.len(), total: k - 1 });
        for (node, mean) in untried.drain(..) {
            let Range { start, end } = nodes[node].range;
            let mut cluster =
                Cluster { grid, rows: &mut rows[start..end], values: &mut values[start * dims..end * dims] };
            candidates.extend(cluster.split(&mean).map(|halves| Candidate::new(node, halves)));
        }
        let Some(best) = candidates.pop() else { break };
        let Halves { sides, poles, rounds } = best.halves;
        most_rounds = rounds.max(most_rounds);
        let gain = quotient(&best.gain, &best.divisor, 2 * grid.exponent);
        splits.push(Split { node: best.node, gain, poles: poles.each_ref().map(centre) });
        let mut start = nodes[best.node].range.start;
        for side in sides {
            nodes.push(Node { range: start..start + side.count, centre: centre(&side) });
            start += side.count;
            untried.push((nodes.len() - 1, side));
        }
    }
    Ok(Bisection { rows, nodes, splits, most_rounds })
}
