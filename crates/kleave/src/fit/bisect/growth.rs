//! A tree while it grows.

use crate::fit::{Found, Solution};
use crate::numeric::ClusterSums;
use crate::problem::CentreRule;
use crate::problem::Options;
use crate::shards::Cut;
use crate::shards::Labelling;
use crate::shards::queries::Statistics;
use crate::space::{Plane, Split, Tree};

pub(super) struct Node {
    pub totals: ClusterSums,
    /// With the weightless ones.
    pub rows: u64,
    pub centre: Vec<f64>,
    pub parent: usize,
    /// Its number on the shards, once they have made it.
    pub place: Option<usize>,
    /// Its squared error and the squared distance to its farthest row, where a rule needs them.
    pub extent: Option<(f64, f64)>,
    pub split: State,
}

pub(super) enum State {
    Untried,
    /// All its rows are the same.
    Uniform,
    Tried(Trial),
}

pub(super) struct Trial {
    pub plane: Plane,
    pub gain: f64,
    /// The first of two neighbouring nodes.
    pub children: usize,
    pub iterations: usize,
    pub converged: bool,
}

/// All that is known of a tree while it grows.
pub(super) struct Growth<'a> {
    pub options: &'a Options,
    pub stats: &'a Statistics,
    pub centres: CentreRule,
    pub nodes: Vec<Node>,
    /// The cuts that the shards have been told to make.
    pub cuts: Vec<Cut>,
}

impl Growth<'_> {
    /// A node's number on the shards, which make it with the next question if need be.
    pub fn place(&mut self, node: usize) -> usize {
        let parent = &self.nodes[self.nodes[node].parent];
        if let (None, Some(place), State::Tried(trial)) =
            (self.nodes[node].place, parent.place, &parent.split)
        {
            let children = trial.children;
            self.cuts.push(Cut { node: place, plane: trial.plane.clone() });
            self.nodes[children].place = Some(2 * self.cuts.len() - 1);
            self.nodes[children + 1].place = Some(2 * self.cuts.len());
        }
        self.nodes[node].place.expect("a node is made only by trying its parent, which places that")
    }

    pub fn finish(mut self, order: &[usize]) -> Found {
        // The nodes of the final tree, and each node's number among them.
        let (mut kept, mut numbers) = (vec![0], vec![0; self.nodes.len()]);
        let (mut splits, mut iterations, mut converged) = (Vec::new(), 1, true);
        for &node in order {
            let State::Tried(trial) = &self.nodes[node].split else { continue };
            splits.push(Split { node: numbers[node], plane: trial.plane.clone(), gain: trial.gain });
            (iterations, converged) = (iterations.max(trial.iterations), converged && trial.converged);
            for child in [trial.children, trial.children + 1] {
                numbers[child] = kept.len();
                kept.push(child);
            }
        }
        let centres = kept.iter().flat_map(|&node| &self.nodes[node].centre).copied().collect();
        let tree = Tree::new(splits, centres, self.options.metric);
        let places: Vec<_> = tree.leaves.iter().map(|&leaf| self.place(kept[leaf])).collect();
        let mut groups = vec![None; 2 * self.cuts.len() + 1];
        places.into_iter().zip(0..).for_each(|(place, group)| groups[place] = Some(group));
        Found {
            solution: Solution {
                cells: tree.cells(),
                tree: Some(tree),
                iterations,
                converged,
                ..Solution::default()
            },
            labelling: Labelling::Tree { seed: self.options.seed, cuts: self.cuts, groups },
        }
    }
}
