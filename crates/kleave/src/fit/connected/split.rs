//! Dividing one cluster of a connected bisect in two.

use super::graph::Graph;
use crate::assign::contiguous::{Branches, Budget, Layout, LinkedProblem, Marks, search};
use crate::fit::bisect::{Starts, TwoMeans};
use crate::problem::{Centres, Part};
use crate::runtime::{Context, Error};
use crate::space::{Links, Plane, members, squared};

/// 2-means sees every this many nodes, within these bounds. Nodes lie along a curve, so those are spread
/// evenly.
const SAMPLE_STRIDE: usize = 16;
const SAMPLE_SIZES: [usize; 2] = [256, 1024];
/// A split of a network of more nodes than this is searched on only if holding together costs more than
/// this share of its gain.
const SMALL: usize = 2000;
const TOLERATED_LOSS: f64 = 0.03;
/// The work of the search on one level of the tree.
const LEVEL_WORK: usize = 600_000;

/// What a fit's splits have in common.
pub(super) struct Divider<'a> {
    whole: &'a Graph<'a>,
    tries: usize,
    seed: u64,
    /// Twice the number of the cluster that each node was last tried in, plus its side there.
    tags: Marks,
    places: Marks,
}

impl<'a> Divider<'a> {
    pub fn new(whole: &'a Graph<'a>, tries: usize, seed: u64) -> Self {
        Self { whole, tries, seed, tags: Marks::new(whole.len()), places: Marks::new(whole.len()) }
    }

    /// A side, 0 or 1, for each of the rising `nodes` of a connected cluster, such that both sides are
    /// connected. `None` if all are at one point. No two clusters have the same `number`.
    pub fn divide(&self, cx: Context, number: usize, nodes: &[u32]) -> Result<Option<Vec<u32>>, Error> {
        let (whole, Some(free)) = (self.whole, self.by_position(cx, nodes)) else { return Ok(None) };
        let gain = |labels: &[u32]| {
            let side = |side| {
                whole.moments(
                    nodes.iter().zip(labels).filter(|(_, label)| **label == side).map(|(node, _)| node),
                )
            };
            side(0).gain(&side(1))
        };
        let swapped = self.swap_strays(number, nodes, free.clone());
        let tolerated = if whole.len() > SMALL { TOLERATED_LOSS } else { 0.0 };
        if swapped == free || gain(&swapped) >= gain(&free) * (1.0 - tolerated) {
            return Ok(Some(swapped));
        }
        let links = whole.links.among(nodes);
        if links.count() + 1 == nodes.len() {
            return Ok(Some(self.cut_tree(nodes, &links).unwrap_or(swapped)));
        }
        let parts = Vec::from_iter(nodes.iter().map(|&unit| Part { unit, group: 0, copies: 1 }));
        let problem = whole.halves.restrict(&[0, 1], &parts, std::iter::empty());
        let start = |labels| {
            let mut start = Layout {
                labels,
                centres: Centres { dims: problem.units.dims, points: whole.point(nodes[0]).repeat(2) },
            };
            start.recentre(&problem);
            start
        };
        let work = self.tries.saturating_mul(LEVEL_WORK * nodes.len() / whole.len());
        let budget =
            Budget { work, patience: self.tries.min(1 << 20), enough: 0.0, seed: self.seed ^ stream(nodes) };
        let found = search(
            cx,
            LinkedProblem { problem: &problem, links: &links, per_cut: 0.0 },
            vec![start(free), start(swapped)],
            budget,
        )?;
        Ok(found.map(|found| found.layout.labels))
    }

    /// The best split of a cluster with no cycle, which cuts one of its `links`. `None` if none gains.
    fn cut_tree(&self, nodes: &[u32], links: &Links) -> Option<Vec<u32>> {
        let tree: Vec<_> = links.breadth_first([0]).iter().map(|link| link.map(|end| end as usize)).collect();
        let mut branches: Vec<_> = nodes.iter().map(|node| self.whole.moments([node])).collect();
        for &[node, parent] in tree[1..].iter().rev() {
            let [node, parent] = branches.get_disjoint_mut([node, parent]).ok()?;
            parent.add(node);
        }
        let gains = (1..nodes.len()).map(|top| (branches[top].gain(&branches[0].minus(&branches[top])), top));
        let (_, top) = gains.filter(|&(gain, _)| gain > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut labels = vec![0; nodes.len()];
        tree[1..].iter().for_each(|&[node, parent]| labels[node] = labels[parent] | u32::from(node == top));
        Some(labels)
    }

    /// The sides if links did not matter.
    fn by_position(&self, cx: Context, nodes: &[u32]) -> Option<Vec<u32>> {
        let whole = self.whole;
        let stride =
            nodes.len().div_ceil((nodes.len() / SAMPLE_STRIDE).clamp(SAMPLE_SIZES[0], SAMPLE_SIZES[1]));
        let point = |index: usize| (whole.point(nodes[index * stride]), whole.weight(nodes[index * stride]));
        let starts =
            Starts { count: 4, is_principal: true, isolates: stride == 1, seed: [self.seed, stream(nodes)] };
        let sides = |is_second: &dyn Fn(&[f64]) -> bool| {
            let labels = Vec::from_iter(nodes.iter().map(|&node| u32::from(is_second(whole.point(node)))));
            (labels.contains(&0) && labels.contains(&1)).then_some(labels)
        };
        let plane = TwoMeans::find(cx, nodes.len().div_ceil(stride), point, &starts)
            .map(|TwoMeans { poles, .. }| Plane::between(&poles[0], &poles[1]));
        // The sample may have missed the few nodes that differ, or they may weigh nothing.
        plane.and_then(|plane| sides(&|point| plane.height(point) > 0.0)).or_else(|| {
            let (centre, extent) = whole.measure(nodes);
            let far = nodes
                .iter()
                .map(|&node| whole.point(node))
                .find(|point| squared(point, &centre) == extent.reach)?;
            sides(&|point| point == far)
        })
    }

    /// Makes both sides connected by handing the stray pieces of each to the other. The cluster is
    /// connected, so every piece touches the boundary, and the search need not go far from there.
    fn swap_strays(&self, number: usize, nodes: &[u32], mut labels: Vec<u32>) -> Vec<u32> {
        let (links, tag) = (self.whole.links, |side: u32| 2 * number as u32 + side);
        nodes.iter().zip(&labels).for_each(|(&node, &side)| self.tags.set(node, tag(side)));
        let smaller = u32::from(2 * (labels.iter().sum::<u32>() as usize) < labels.len());
        let mut shores = [Vec::new(), Vec::new()];
        for (&node, _) in nodes.iter().zip(&labels).filter(|(_, side)| **side == smaller) {
            for &across in links.of(node).iter().filter(|&&other| self.tags.get(other) == tag(1 - smaller)) {
                shores[smaller as usize].push(node);
                shores[1 - smaller as usize].push(across);
            }
        }
        let mut branches = Branches::default();
        for (side, shore) in (0..).zip(shores) {
            let fellows =
                |node| links.of(node).iter().copied().filter(|&other| self.tags.get(other) == tag(side));
            branches.search(shore.into_iter(), fellows, &self.places, usize::MAX);
            for &stray in &branches.cut_off {
                self.tags.set(stray, tag(1 - side));
                labels[nodes.partition_point(|&node| node < stray)] = 1 - side;
            }
        }
        labels
    }

    /// Two sides of a cluster that spans several pieces of the network, with each piece whole on one
    /// side. `piece_of` gives the piece of each node of the network.
    pub fn divide_pieces(&self, cx: Context, nodes: &[u32], piece_of: &[u32]) -> Vec<u32> {
        let mut present: Vec<u32> = nodes.iter().map(|&node| piece_of[node as usize]).collect();
        present.sort_unstable();
        present.dedup();
        let place = |&node: &u32| present.partition_point(|&piece| piece < piece_of[node as usize]) as u32;
        let pieces: Vec<u32> = nodes.iter().map(place).collect();

        let free = self.by_position(cx, nodes).unwrap_or_else(|| vec![0; nodes.len()]);
        let votes = |nodes: &Vec<u32>| {
            f64::from(nodes.iter().map(|&node| free[node as usize]).sum::<u32>()) / nodes.len() as f64
        };
        let shares: Vec<f64> = members(&pieces, present.len()).iter().map(votes).collect();
        let mut order: Vec<usize> = (0..present.len()).collect();
        order.sort_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        let first_side = match order.partition_point(|&piece| shares[piece] < 0.5) {
            count if count == 0 || count == order.len() => order.len() / 2,
            count => count,
        };
        let mut sides = vec![1; present.len()];
        order[..first_side].iter().for_each(|&piece| sides[piece] = 0);
        pieces.iter().map(|&piece| sides[piece as usize]).collect()
    }
}

/// A stream of random choices that depends on the cluster alone.
fn stream(nodes: &[u32]) -> u64 {
    u64::from(nodes[0]) << 32 | nodes.len() as u64
}
