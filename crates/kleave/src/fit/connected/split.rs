//! Dividing one cluster of a connected bisect in two.

use crate::assign::contiguous::{
    Branches, Goal, Graph, Marks, Partition, SMALL, Schedule, anneal, local_search, repair,
};
use crate::fit::bisect::{Starts, TwoMeans};
use crate::numeric::Random;
use crate::runtime::{Context, Error};
use crate::space::{Plane, PowerDiagram, members, squared};

/// 2-means sees every this many nodes, within these bounds. Nodes lie along a curve, so those are spread
/// evenly.
const SAMPLE_STRIDE: usize = 16;
const SAMPLE_SIZES: [usize; 2] = [256, 1024];
/// A split of a large network is searched on only if holding together costs this share of its gain.
const TOLERATED_LOSS: f64 = 0.03;
/// The nodes and links that the search handles for one level of the tree, unless the network is very
/// small or large.
const LEVEL_WORK: usize = 600_000;

/// What a fit's splits have in common.
pub(super) struct Divider<'a> {
    whole: &'a Graph,
    tries: usize,
    seed: u64,
    /// Twice the number of the cluster that each node was last tried in, plus its side there.
    tags: Marks,
    places: Marks,
}

impl<'a> Divider<'a> {
    pub fn new(whole: &'a Graph, tries: usize, seed: u64) -> Self {
        Self { whole, tries, seed, tags: Marks::new(whole.len()), places: Marks::new(whole.len()) }
    }

    /// A side, 0 or 1, for each of the rising `nodes` of a connected cluster, such that both sides are
    /// connected. `None` if all are at one point. No two clusters have the same `number`.
    pub fn divide(&self, cx: Context, number: usize, nodes: &[u32]) -> Result<Option<Vec<u32>>, Error> {
        let sites = self.whole.sites(nodes);
        let Some((mut labels, poles)) = self.by_position(cx, &sites, nodes) else { return Ok(None) };
        if self.whole.len() > SMALL {
            let swapped = self.swap_strays(number, nodes, labels.clone());
            if swapped == labels || gain(&sites, &swapped) > gain(&sites, &labels) * (1.0 - TOLERATED_LOSS) {
                return Ok(Some(swapped));
            }
        }
        let graph = self.whole.part(nodes);
        repair(&graph, &mut labels, &poles, None);
        if gain(&sites, &labels) == 0.0 && nodes.iter().any(|&node| self.whole.weight(node) == 0.0) {
            return Ok(Some(labels));
        }
        let goal = Goal::new(&graph, vec![[1, i64::MAX]; 2]);
        let passes = LEVEL_WORK / self.whole.len() / (1 + graph.dims / 16);
        let work = self.tries.saturating_mul(passes.clamp(2, 100 * graph.len()) * graph.len());
        let mut random = Random::new(self.seed, stream(nodes));
        let mut partition = anneal(
            Partition::new(&goal, labels),
            Schedule { work, heat: 0.7, boost: [1.0; 2] },
            &mut random,
            cx.monitor,
        )?;
        local_search(&mut partition, cx.monitor)?;
        Ok(Some(partition.labels))
    }

    /// The sides if links did not matter, and two points that they lie nearest to.
    fn by_position(&self, cx: Context, sites: &Graph, nodes: &[u32]) -> Option<(Vec<u32>, PowerDiagram)> {
        let stride =
            sites.len().div_ceil((sites.len() / SAMPLE_STRIDE).clamp(SAMPLE_SIZES[0], SAMPLE_SIZES[1]));
        let point =
            |index: usize| (sites.point((index * stride) as u32), sites.weight((index * stride) as u32));
        let starts =
            Starts { count: 4, is_principal: true, isolates: stride == 1, seed: [self.seed, stream(nodes)] };
        let by_plane = |poles: [Vec<f64>; 2]| {
            let plane = Plane::between(&poles[0], &poles[1]);
            let side = |node| u32::from(plane.height(sites.point(node)) > 0.0);
            let labels: Vec<u32> = sites.nodes().map(side).collect();
            (labels.contains(&0) && labels.contains(&1))
                .then(|| (labels, PowerDiagram::free(poles.concat(), sites.dims)))
        };
        TwoMeans::find(cx, sites.len().div_ceil(stride), point, &starts)
            .and_then(|found| by_plane(found.poles))
            .or_else(|| {
                // The sample missed the few nodes that differ, or they weigh nothing.
                let spread = sites.spread(sites.nodes());
                let far = sites.point(spread.farthest);
                let labels: Vec<u32> =
                    sites.nodes().map(|node| u32::from(sites.point(node) == far)).collect();
                labels
                    .contains(&0)
                    .then(|| (labels, PowerDiagram::free([&spread.centre, far].concat(), sites.dims)))
            })
    }

    /// Makes both sides connected by handing the stray pieces of each to the other. The cluster is
    /// connected, so every piece touches the boundary, and the search need not go far from there.
    fn swap_strays(&self, number: usize, nodes: &[u32], mut labels: Vec<u32>) -> Vec<u32> {
        let (links, tag) = (&self.whole.links, |side: u32| 2 * number as u32 + side);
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

        let free = self
            .by_position(cx, &self.whole.sites(nodes), nodes)
            .map_or_else(|| vec![0; nodes.len()], |found| found.0);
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

/// The weight and weighted sum of some nodes.
#[derive(Clone)]
pub(super) struct Moments {
    pub weight: f64,
    /// About the network's first node, so that an offset in the data costs no precision.
    sum: Vec<f64>,
}

impl Moments {
    pub fn of(graph: &Graph, nodes: impl IntoIterator<Item = u32>) -> Self {
        let mut moments = Self { weight: 0.0, sum: vec![0.0; graph.dims] };
        for node in nodes {
            let (weight, offsets) = (graph.weight(node), graph.point(node).iter().zip(graph.point(0)));
            moments.sum.iter_mut().zip(offsets).for_each(|(sum, (x, origin))| *sum += weight * (x - origin));
            moments.weight += weight;
        }
        moments
    }

    pub fn add(&mut self, other: &Self) {
        self.sum.iter_mut().zip(&other.sum).for_each(|(sum, more)| *sum += more);
        self.weight += other.weight;
    }

    pub fn mean(&self, graph: &Graph) -> Vec<f64> {
        self.sum.iter().zip(graph.point(0)).map(|(sum, origin)| origin + sum / self.weight).collect()
    }

    /// The squared error that parting these nodes from others saves, in flat space.
    pub fn gain(&self, other: &Self, graph: &Graph) -> f64 {
        if self.weight == 0.0 || other.weight == 0.0 {
            return 0.0;
        }
        self.weight / (self.weight + other.weight)
            * other.weight
            * squared(&self.mean(graph), &other.mean(graph))
    }
}

fn gain(sites: &Graph, labels: &[u32]) -> f64 {
    let side = |side| Moments::of(sites, sites.nodes().filter(|&node| labels[node as usize] == side));
    side(0).gain(&side(1), sites)
}
