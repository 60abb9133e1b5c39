//! The figures of every node, and of each level of a tree that the slider can show.

use std::collections::{BTreeMap, BTreeSet};

use kleave::NO_GROUP;

use super::nodes::Nodes;
use crate::outcome::Origin;
use crate::shown::Tally;
use crate::summary::Grouping;
use crate::{GroupSummary, Outcome, Summary};

/// The slider has the levels up to this one, and then the fit's own.
const MOST_LEVELS: usize = 1000;

pub(super) struct Levels {
    is_of_fit: bool,
    leaves: Vec<usize>,
    splits: Vec<usize>,
    /// The figures of each node that some level shows.
    figures: Vec<Option<GroupSummary>>,
    /// The squared error with 1, 2, … groups. Empty without a tree.
    pub errors: Vec<f64>,
    /// The links between groups, likewise.
    cut_links: Vec<u64>,
}

impl Levels {
    pub fn new(outcome: &Outcome, summary: &Summary, nodes: &Nodes) -> Self {
        let (leaves, splits) = (nodes.leaves.clone(), nodes.splits.clone());
        let figures = nodes.roll_up(summary.groups.iter().cloned().map(Some), |_, _| None);
        let mut levels = Self {
            is_of_fit: outcome.origin == Origin::Fit,
            leaves,
            splits,
            figures,
            errors: Vec::new(),
            cut_links: Vec::new(),
        };
        if let Some(tree) = outcome.model.tree().filter(|_| summary.k > 1) {
            levels.errors = vec![outcome.model.sse()];
            for split in tree.splits().iter().rev() {
                levels.errors.push(levels.errors[levels.errors.len() - 1] + split.gain);
            }
            levels.errors.reverse();
            levels.measure_ancestors(outcome, summary, nodes, tree.working_centres());
            levels.cut_links = levels.count_cuts(outcome);
        }
        levels
    }

    /// Nodes of one depth share no row, so one pass over the rows measures them all.
    fn measure_ancestors(&mut self, outcome: &Outcome, summary: &Summary, nodes: &Nodes, centres: &[f64]) {
        let dims = centres.len() / nodes.len();
        let mut depths = vec![0; nodes.len()];
        let mut by_depth: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, &node) in self.splits.iter().enumerate() {
            let depth = depths[node];
            depths[2 * index + 1..][..2].fill(depth + 1);
            if self.is_early(node, MOST_LEVELS) {
                by_depth.entry(depth).or_default().push(node);
            }
        }
        let tallies = outcome
            .shown
            .iter()
            .map(|column| nodes.roll_up(column.tally(outcome.labels, summary.k), Tally::join));
        let tallies: Vec<_> = tallies.collect();
        let groupings = by_depth.values().map(|ancestors| {
            let mut holders = vec![NO_GROUP; summary.k];
            for (holder, &node) in (0..).zip(ancestors) {
                nodes.groups(node).iter().for_each(|&group| holders[group] = holder);
            }
            let labels =
                outcome.labels.iter().map(|&label| *holders.get(label as usize).unwrap_or(&NO_GROUP));
            (
                labels.collect(),
                ancestors.iter().flat_map(|node| &centres[node * dims..][..dims]).copied().collect(),
            )
        });
        let found = outcome
            .model
            .evaluate_about(&outcome.data, groupings)
            .expect("the engine has accepted these rows");
        for (ancestors, found) in by_depth.values().zip(found) {
            let own: Vec<_> = ancestors.iter().flat_map(|&node| &nodes.centres[node]).copied().collect();
            for (&node, mut group) in ancestors.iter().zip(outcome.describe(&found, &own)) {
                outcome
                    .shown
                    .iter()
                    .zip(&tallies)
                    .for_each(|(column, tallies)| group.show(column, &tallies[node]));
                group.gaps = summary
                    .traits
                    .as_ref()
                    .map(|traits| traits.gaps(&nodes.centres[node], node == 0))
                    .unwrap_or_default();
                self.figures[node] = Some(group);
            }
        }
    }

    /// A link is cut from the split that parts its ends.
    fn count_cuts(&self, outcome: &Outcome) -> Vec<u64> {
        let links = outcome.data.links().unwrap_or_default().iter().map(|&[a, b]| [a.min(b), a.max(b)]);
        let links = links.filter(
            |ends| matches!(ends.map(|end| outcome.group(end as usize)), [Some(a), Some(b)] if a != b),
        );
        let mut cuts = vec![0; self.leaves.len()];
        for ends in links.collect::<BTreeSet<_>>() {
            let [mut a, mut b] = ends.map(|end| self.leaves[outcome.labels[end as usize] as usize]);
            while (a - 1) / 2 != (b - 1) / 2 {
                (a, b) = (a.min(b), self.splits[(a.max(b) - 1) / 2]);
            }
            cuts[(a - 1) / 2 + 1] += 1;
        }
        (1..cuts.len()).for_each(|level| cuts[level] += cuts[level - 1]);
        cuts
    }

    /// Whether a level of at most `most` groups shows this node.
    pub fn is_early(&self, node: usize, most: usize) -> bool {
        !self.splits.is_empty() && node + 2 <= 2 * most
    }

    /// The nodes of the fit's first `most` groups, in order, and the others in levels of at most that many.
    pub fn listed(&self, most: usize) -> [Vec<usize>; 2] {
        let own = self.leaves[..self.leaves.len().min(most)].to_vec();
        let known: BTreeSet<_> = own.iter().collect();
        let others =
            (0..self.figures.len()).filter(|node| self.is_early(*node, most) && !known.contains(node));
        let others = others.collect();
        [own, others]
    }

    pub fn figures(&self, node: usize) -> Option<&GroupSummary> {
        self.figures[node].as_ref()
    }

    /// The figures of some nodes from [`Levels::listed`].
    pub fn of(&self, nodes: &[usize]) -> Vec<&GroupSummary> {
        nodes.iter().filter_map(|&node| self.figures(node)).collect()
    }

    /// The number of groups at each stop of the slider.
    pub fn stops(&self) -> impl Iterator<Item = usize> {
        let k = self.errors.len();
        (1..k.min(MOST_LEVELS + 1)).chain((k > 0).then_some(k))
    }

    /// The share of one group's squared error that is left with `k`.
    pub fn error_left(&self, k: usize) -> f64 {
        self.errors[k - 1] / self.errors[0].max(f64::MIN_POSITIVE)
    }

    pub fn grouping<'a>(&'a self, summary: &'a Summary, k: usize) -> Grouping<'a> {
        if k == summary.k {
            return summary.grouping();
        }
        let mut nodes: Vec<_> = (0..2 * k - 1).map(Some).collect();
        self.splits[..k - 1].iter().for_each(|&node| nodes[node] = None);
        let groups = self.of(&nodes.into_iter().flatten().collect::<Vec<_>>());
        let sum = |value: fn(&GroupSummary) -> f64| groups.iter().map(|group| value(group)).sum::<f64>();
        Grouping {
            sse: self.is_of_fit.then(|| self.errors[k - 1]),
            mean_distance: sum(|group| group.weight * group.mean_distance)
                / sum(|group| group.weight).max(f64::MIN_POSITIVE),
            cut_links: summary.links.map(|_| self.cut_links[k - 1]),
            is_final: false,
            groups,
        }
    }
}
