//! Dividing one cluster of a connected bisect in two.

use super::two_means::{Means, two_means};
use crate::assign::contiguous::{
    Branches, Goal, Graph, Marks, Partition, SMALL, Schedule, Spread, anneal, local_search, repair,
};
use crate::numeric::Random;
use crate::runtime::{Error, Monitor};
use crate::space::members;

/// A split of a large network is searched on only if holding together costs this share of its gain.
const TOLERATED_LOSS: f64 = 0.03;
/// The nodes and links that the search handles for one level of the tree, unless the network is very
/// small or large.
const LEVEL_WORK: usize = 600_000;

/// A cluster of the tree.
pub(super) struct Cluster {
    /// Its number in the tree.
    pub number: usize,
    /// Its nodes in the whole network, in rising order.
    pub nodes: Vec<u32>,
    /// The same nodes without their links, which most splits need only near their boundary.
    pub sites: Graph,
    pub spread: Spread,
}

/// A side for each node of a cluster, 0 or 1, and the squared error that this saves in flat space.
pub(crate) struct Sides {
    pub labels: Vec<u32>,
    pub gain: f64,
}

impl Cluster {
    pub fn new(whole: &Graph, number: usize, nodes: Vec<u32>) -> Self {
        let sites = whole.sites(&nodes);
        Self { number, nodes, spread: sites.spread(sites.nodes()), sites }
    }

    fn sides(&self, labels: Vec<u32>) -> Sides {
        Sides { gain: Means::of_labels(&self.sites, &self.spread.centre, &labels).gain(), labels }
    }
}

/// What a fit's splits have in common.
pub(super) struct Splitter<'a> {
    whole: &'a Graph,
    tries: usize,
    seed: u64,
    monitor: &'a dyn Monitor,
    /// Twice the number of the cluster that each node was last tried in, plus its side there.
    tags: Marks,
    places: Marks,
}

impl<'a> Splitter<'a> {
    pub fn new(whole: &'a Graph, tries: usize, seed: u64, monitor: &'a dyn Monitor) -> Self {
        Self { whole, tries, seed, monitor, tags: Marks::new(whole.len()), places: Marks::new(whole.len()) }
    }

    /// Two connected sides of a connected cluster. `None` if all its weight is at one point.
    pub fn split(&self, cluster: &Cluster) -> Result<Option<Sides>, Error> {
        let Some((mut labels, free)) = two_means(&cluster.sites, &cluster.spread) else { return Ok(None) };
        if self.whole.len() > SMALL {
            let sides = cluster.sides(self.swap_strays(cluster, labels.clone()));
            if sides.gain > free.gain() * (1.0 - TOLERATED_LOSS) {
                return Ok(Some(sides));
            }
        }
        let graph = self.whole.part(&cluster.nodes);
        repair(&graph, &mut labels, &free.cells(), None);
        let goal = Goal::new(&graph, vec![[1, i64::MAX]; 2]);
        let passes = LEVEL_WORK / self.whole.len() / (1 + graph.dims / 16);
        let work = self.tries.saturating_mul(passes.clamp(2, 100 * graph.len()) * graph.len());
        let mut random = Random::new(self.seed, cluster.number as u64);
        let mut partition = anneal(
            Partition::new(&goal, labels),
            Schedule { work, heat: 0.7, boost: [1.0; 2] },
            &mut random,
            self.monitor,
        )?;
        local_search(&mut partition, self.monitor)?;
        Ok(Some(cluster.sides(partition.labels)))
    }

    /// Makes both sides connected by handing the stray pieces of each to the other. The cluster is
    /// connected, so every piece touches the boundary, and the search need not go far from there.
    fn swap_strays(&self, cluster: &Cluster, mut labels: Vec<u32>) -> Vec<u32> {
        let (links, tag) = (&self.whole.links, |side: u32| 2 * cluster.number as u32 + side);
        cluster.nodes.iter().zip(&labels).for_each(|(&node, &side)| self.tags.set(node, tag(side)));
        let smaller = u32::from(2 * (labels.iter().sum::<u32>() as usize) < labels.len());
        let mut shores = [Vec::new(), Vec::new()];
        for (&node, _) in cluster.nodes.iter().zip(&labels).filter(|(_, side)| **side == smaller) {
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
                labels[cluster.nodes.partition_point(|&node| node < stray)] = 1 - side;
            }
        }
        labels
    }
}

/// Two sides of a cluster that spans several components of the network, with each whole on one
/// side. `None` if it lies in one. `components` gives the component of each node of the network.
pub(super) fn split_components(cluster: &Cluster, components: &[u32]) -> Option<Sides> {
    let mut present: Vec<u32> = cluster.nodes.iter().map(|&node| components[node as usize]).collect();
    present.iter().find(|&&component| component != present[0])?;
    present.sort_unstable();
    present.dedup();
    let piece_of =
        |&node: &u32| present.partition_point(|&component| component < components[node as usize]) as u32;
    let pieces: Vec<u32> = cluster.nodes.iter().map(piece_of).collect();

    let free = two_means(&cluster.sites, &cluster.spread)
        .map_or_else(|| vec![0; pieces.len()], |(labels, _)| labels);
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
    Some(cluster.sides(pieces.iter().map(|&piece| sides[piece as usize]).collect()))
}
