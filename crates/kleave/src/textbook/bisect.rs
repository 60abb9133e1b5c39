//! The textbook bisect rule: split the cluster with the greatest exact gain.

use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

use dashu_int::IBig;

use super::exact::{Grid, Point, Sum, dot, quotient};
use super::two_means::{Cluster, Halves, Mean};
use crate::fit::bisect::{Grown, Growth, Node, Splitter, State, Wanted};
use crate::runtime::{Context, Error, Monitor};

/// The clusters that were tried on the way to a tree.
pub(super) struct Bisection<'a> {
    grid: &'a Grid,
    values: Vec<f64>,
    /// Row numbers, arranged so that every cluster is one range.
    pub rows: Vec<u32>,
    pub parts: Vec<Part>,
}

/// A cluster of a [`Bisection`].
pub(super) struct Part {
    node: Node,
    pub range: Range<usize>,
    pub mean: Mean,
    gain: Option<Rc<Gain>>,
    /// Once it is split, a point belongs to the side of the nearer of these, the left on a tie.
    pub poles: Vec<Mean>,
    /// The rounds that its split took.
    pub rounds: usize,
}

/// A fraction, in squared steps of the grid.
pub(super) struct Gain {
    numerator: IBig,
    denominator: IBig,
}

impl Ord for Gain {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.numerator * &other.denominator).cmp(&(&other.numerator * &self.denominator))
    }
}

impl PartialOrd for Gain {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Gain {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Gain {}

impl Bisection<'_> {
    pub fn point(&self, mean: &Mean) -> Vec<f64> {
        self.grid.mean(&mean.sum, mean.count)
    }

    fn add(&mut self, start: usize, mean: Mean) {
        let (node, range) = (Node::new(mean.count as i64), start..start + mean.count);
        self.parts.push(Part { node, range, mean, gain: None, poles: Vec::new(), rounds: 0 });
    }
}

impl Splitter for Bisection<'_> {
    type ExactGain = Option<Rc<Gain>>;
    const IS_EXACT: bool = true;

    fn node(&self, node: usize) -> &Node {
        &self.parts[node].node
    }

    fn exact_gain(&self, node: usize) -> Self::ExactGain {
        self.parts[node].gain.clone()
    }

    fn find(&mut self, wanted: &Wanted) -> Result<(), Error> {
        for &node in &wanted.splits {
            let (grid, children, part) = (self.grid, self.parts.len(), &mut self.parts[node]);
            let Range { start, end } = part.range;
            let values = &mut self.values[start * grid.dims..end * grid.dims];
            let mut cluster = Cluster { grid, rows: &mut self.rows[start..end], values };
            let Some(Halves { sides: [left, right], poles, rounds }) = cluster.split(&part.mean) else {
                part.node.split = State::Indivisible;
                continue;
            };
            let step = left.scaled_step_to(&right);
            let (numerator, denominator) =
                (dot(&step, &step), IBig::from(left.count) * right.count * (end - start));
            part.node.split =
                State::Tried { gain: quotient(&numerator, &denominator, 2 * grid.exponent), children };
            (part.gain, part.poles, part.rounds) =
                (Some(Rc::new(Gain { numerator, denominator })), poles.into(), rounds);
            let middle = start + left.count;
            self.add(start, left);
            self.add(middle, right);
        }
        Ok(())
    }
}

/// Divides at least one row into `k` clusters, or fewer when none is left that can split.
pub(super) fn bisect<'a>(
    grid: &'a Grid,
    values: Vec<f64>,
    k: usize,
    monitor: &dyn Monitor,
) -> Result<(Bisection<'a>, Grown), Error> {
    let (dims, count) = (grid.dims, values.len() / grid.dims);
    let mut whole = Mean { sum: vec![IBig::ZERO; dims], count };
    let mut sum = Sum::new(grid);
    (0..).zip(values.chunks_exact(dims)).for_each(|(row, values)| sum.add(Point { row, values }, 1));
    sum.drain_into(&mut whole.sum);
    let mut bisection = Bisection { grid, values, rows: (0..count as u32).collect(), parts: Vec::new() };
    bisection.add(0, whole);
    let grown = Growth::plain(k).run(Context::serial(monitor), &mut bisection)?;
    Ok((bisection, grown))
}
