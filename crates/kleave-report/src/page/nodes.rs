//! The groups that a page can show: those of the fit and, with a tree, all their ancestors.

use std::ops::Range;

use crate::Outcome;
use crate::areas::polygons::{self, Ring};

/// Groups in the numbering of [`kleave::Split`]. Without a tree they are the fit's own groups.
pub(super) struct Nodes {
    /// The node of each of the fit's groups.
    pub leaves: Vec<usize>,
    /// The node that each split divides.
    pub splits: Vec<usize>,
    /// Each node's centre, in the units of the fit.
    pub centres: Vec<Vec<f64>>,
    /// The fit's groups, in an order that keeps those of each node together.
    order: Vec<usize>,
    spans: Vec<Range<usize>>,
}

impl Nodes {
    pub fn of(outcome: &Outcome) -> Self {
        let model = outcome.model;
        let (leaves, splits, centres): (Vec<_>, Vec<_>, _) = match model.tree() {
            Some(tree) => (
                tree.leaves().to_vec(),
                tree.splits().iter().map(|split| split.node).collect(),
                model.metric().project(tree.working_centres()),
            ),
            None => ((0..model.k()).collect(), Vec::new(), model.centres()),
        };
        let centres = centres.chunks_exact(model.dims()).map(<[f64]>::to_vec).collect();
        let (order, spans) = (Vec::new(), Vec::new());
        let mut nodes = Self { leaves, splits, centres, order, spans };
        nodes.arrange();
        nodes
    }

    fn arrange(&mut self) {
        let counts = self.roll_up(self.leaves.iter().map(|_| 1), |a: &usize, b| a + b);
        self.spans = (0..self.len()).map(|node| node..node + counts[node]).collect();
        for (index, &node) in self.splits.iter().enumerate() {
            let Range { start, end } = self.spans[node];
            let middle = start + counts[2 * index + 1];
            (self.spans[2 * index + 1], self.spans[2 * index + 2]) = (start..middle, middle..end);
        }
        self.order = (0..self.leaves.len()).collect();
        self.order.sort_by_key(|&group| self.spans[self.leaves[group]].start);
    }

    pub fn len(&self) -> usize {
        self.centres.len()
    }

    /// The fit's groups that a node holds.
    pub fn groups(&self, node: usize) -> &[usize] {
        &self.order[self.spans[node].clone()]
    }

    /// Where a node stands among the leaves, from left to right.
    pub fn position(&self, node: usize) -> usize {
        self.spans[node].start
    }

    /// A value for every node, from those of the fit's groups and a way to join two.
    pub fn roll_up<T: Default>(
        &self,
        of_groups: impl IntoIterator<Item = T>,
        join: impl Fn(&T, &T) -> T,
    ) -> Vec<T> {
        let mut values: Vec<_> = (0..self.len()).map(|_| T::default()).collect();
        self.leaves.iter().zip(of_groups).for_each(|(&leaf, value)| values[leaf] = value);
        for (index, &node) in self.splits.iter().enumerate().rev() {
            values[node] = join(&values[2 * index + 1], &values[2 * index + 2]);
        }
        values
    }

    /// The area of every node, from those of the fit's groups.
    pub fn unions(&self, of_groups: impl IntoIterator<Item = Vec<Ring>>) -> Vec<Vec<Ring>> {
        self.roll_up(of_groups, |a, b| polygons::union(&[&a[..], b].concat()).concat())
    }

    /// For each node, its group if it is one of the fit's.
    pub fn own_groups(&self) -> Vec<Option<usize>> {
        self.roll_up((0..self.leaves.len()).map(Some), |_, _| None)
    }

    /// The nodes in lexicographic order of their centres, which numbers the groups of any level.
    pub fn ranking(&self) -> Vec<usize> {
        let mut nodes: Vec<_> = (0..self.len()).collect();
        nodes.sort_by(|&a, &b| self.centres[a].partial_cmp(&self.centres[b]).expect("centres are finite"));
        nodes
    }
}
