//! Dividing one cluster of a connected bisect in two.

use super::anneal::{Schedule, anneal, knob};
use super::graph::{Graph, Spread};
use super::links::members;
use super::mend::mend;
use super::partition::{Goal, Partition};
use super::settle::settle;
use crate::cells::{Cells, squared};
use crate::random::Random;
use crate::{Error, Monitor, Plane};

/// 2-means settles on about this many nodes before it sees them all.
const SAMPLE: usize = 1024;

/// A split of a large network is searched on only if holding together costs this share of its gain.
const TOLERATED_LOSS: f64 = 0.03;

/// Networks up to this size get the full search at every split.
const SMALL: usize = 2000;

/// A side for each node, 0 or 1, and the squared error that this saves in flat space.
pub(super) struct Sides {
    pub labels: Vec<u32>,
    pub gain: f64,
}

/// What a fit's splits have in common.
pub(super) struct Splitter<'a> {
    /// The nodes of the whole network, which decide the effort.
    pub nodes: usize,
    pub tries: usize,
    pub seed: u64,
    pub monitor: &'a dyn Monitor,
}

impl Splitter<'_> {
    /// Two connected sides of a connected cluster. `None` if all its weight is at one point.
    pub fn split(&self, graph: &Graph, spread: &Spread) -> Result<Option<Sides>, Error> {
        let Some(mut labels) = two_means(graph, &spread.centre) else { return Ok(None) };
        let free = Means::of_labels(graph, &spread.centre, &labels);
        let mended = mend(graph, &mut labels, &free.cells(), None);
        let mut gain =
            if mended { Means::of_labels(graph, &spread.centre, &labels).gain() } else { free.gain() };
        if graph.len() == 2 || (self.nodes > SMALL && gain >= free.gain() * (1.0 - TOLERATED_LOSS)) {
            return Ok(Some(Sides { labels, gain }));
        }

        let goal = Goal::new(graph, vec![[1, i64::MAX]; 2]);
        let trees = (knob("TREES", 300.0) as usize * SMALL / self.nodes.max(SMALL) / (1 + graph.dims / 16))
            .clamp(2, 20 * graph.len());
        let schedule =
            Schedule { work: self.tries.saturating_mul(trees * graph.len()), heat: knob("SH", 0.7) };
        let mut random = Random::new(self.seed, graph.len() as u64);
        let mut partition = anneal(Partition::new(&goal, labels), schedule, &mut random, self.monitor)?;
        settle(&mut partition, self.monitor)?;
        gain = Means::of_labels(graph, &spread.centre, &partition.labels).gain();
        Ok(Some(Sides { labels: partition.labels, gain }))
    }
}

/// Two sides of a network in several pieces, with each piece whole on one of them.
pub(super) fn split_pieces(graph: &Graph, spread: &Spread) -> Sides {
    let pieces = graph.links.components();
    let free = two_means(graph, &spread.centre).unwrap_or_else(|| vec![0; graph.len()]);
    let votes = |nodes: &Vec<u32>| {
        nodes.iter().filter(|&&node| free[node as usize] == 1).count() as f64 / nodes.len() as f64
    };
    let shares: Vec<f64> = members(&pieces.of_node, pieces.count()).iter().map(votes).collect();
    let mut order: Vec<usize> = (0..pieces.count()).collect();
    order.sort_by(|&a, &b| shares[a].total_cmp(&shares[b]));
    let first_side = match order.partition_point(|&piece| shares[piece] < 0.5) {
        count if count == 0 || count == order.len() => order.len() / 2,
        count => count,
    };
    let mut sides = vec![1; pieces.count()];
    order[..first_side].iter().for_each(|&piece| sides[piece] = 0);
    let labels: Vec<u32> = pieces.of_node.iter().map(|&piece| sides[piece as usize]).collect();
    Sides { gain: Means::of_labels(graph, &spread.centre, &labels).gain(), labels }
}

fn farthest(graph: &Graph, centre: &[f64], nodes: impl Iterator<Item = u32>) -> u32 {
    nodes.max_by_key(|&node| squared(graph.point(node), centre).to_bits()).unwrap_or_default()
}

/// Sides by position alone, both with some weight. `None` if all the weight is at one point.
fn two_means(graph: &Graph, centre: &[f64]) -> Option<Vec<u32>> {
    let weighty = |node: &u32| graph.weight(*node) > 0.0;
    let first = graph.point(graph.nodes().find(weighty)?);
    graph.nodes().filter(weighty).find(|&node| graph.point(node) != first)?;

    // Nodes lie along a curve, so every so many of them are spread evenly. A sample may miss the few
    // nodes that differ, or the outliers that matter most, so the farthest node is a start too.
    let sample = graph.nodes().step_by(graph.len().div_ceil(SAMPLE));
    let far = graph.point(farthest(graph, centre, graph.nodes().filter(weighty)));
    let along = Plane { origin: centre.to_vec(), normal: principal_axis(graph, centre, far, sample.clone()) };
    let (mut plane, gain) = descend(graph, centre, along, sample.clone(), 30);
    let (outer, outer_gain) = descend(graph, centre, Plane::between(centre, far), sample, 8);
    if outer_gain > gain || gain == 0.0 {
        plane = outer;
    }
    if graph.len() > SAMPLE {
        plane = descend(graph, centre, plane, graph.nodes(), 1).0;
    }
    let labels: Vec<u32> =
        graph.nodes().map(|node| u32::from(plane.height(graph.point(node)) > 0.0)).collect();
    let has_weight = |side| graph.nodes().filter(weighty).any(|node| labels[node as usize] == side);
    Some(if has_weight(0) && has_weight(1) {
        labels
    } else {
        graph.nodes().map(|node| u32::from(graph.point(node) == far)).collect()
    })
}

/// A few power iterations, starting towards `far`.
fn principal_axis(
    graph: &Graph,
    centre: &[f64],
    far: &[f64],
    nodes: impl Iterator<Item = u32> + Clone,
) -> Vec<f64> {
    let mut plane = Plane { origin: centre.to_vec(), ..Plane::between(centre, far) };
    for _ in 0..4 {
        let longest = plane.normal.iter().fold(f64::MIN_POSITIVE, |longest, x| x.abs().max(longest));
        plane.normal.iter_mut().for_each(|x| *x /= longest);
        let mut next = vec![0.0; graph.dims];
        for node in nodes.clone() {
            let pull = graph.weight(node) * plane.height(graph.point(node));
            next.iter_mut()
                .zip(graph.point(node))
                .zip(centre)
                .for_each(|((next, x), centre)| *next += pull * (x - centre));
        }
        plane.normal = next;
    }
    plane.normal
}

/// At most `steps` of 2-means on some nodes. Returns the last boundary and gain.
fn descend(
    graph: &Graph,
    centre: &[f64],
    mut plane: Plane,
    nodes: impl Iterator<Item = u32> + Clone,
    steps: usize,
) -> (Plane, f64) {
    let mut gain = 0.0;
    for _ in 0..steps {
        let means = Means::new(
            graph,
            centre,
            nodes.clone().map(|node| (node, usize::from(plane.height(graph.point(node)) > 0.0))),
        );
        if means.gain() <= gain * (1.0 + 1e-4) {
            break;
        }
        let cells = means.cells();
        (plane, gain) = (Plane::between(cells.centre(0), cells.centre(1)), means.gain());
    }
    (plane, gain)
}

/// The weights of two sides, and their sums about an origin.
struct Means<'a> {
    origin: &'a [f64],
    sums: Vec<f64>,
    weights: [f64; 2],
}

impl<'a> Means<'a> {
    fn new(graph: &Graph, origin: &'a [f64], sides: impl Iterator<Item = (u32, usize)>) -> Self {
        let (mut sums, mut weights) = (vec![0.0; 2 * graph.dims], [0.0; 2]);
        for (node, side) in sides {
            let weight = graph.weight(node);
            weights[side] += weight;
            for ((sum, x), origin) in sums[side * graph.dims..].iter_mut().zip(graph.point(node)).zip(origin)
            {
                *sum += weight * (x - origin);
            }
        }
        Self { origin, sums, weights }
    }

    fn of_labels(graph: &Graph, origin: &'a [f64], labels: &[u32]) -> Self {
        Self::new(graph, origin, (0..).zip(labels.iter().map(|&side| side as usize)))
    }

    fn offsets(&self, side: usize) -> impl Iterator<Item = f64> {
        let dims = self.origin.len();
        self.sums[side * dims..][..dims].iter().map(move |sum| sum / self.weights[side])
    }

    fn cells(&self) -> Cells {
        let centre = |side| self.offsets(side).zip(self.origin).map(|(offset, origin)| origin + offset);
        Cells::free(centre(0).chain(centre(1)).collect(), self.origin.len())
    }

    fn gain(&self) -> f64 {
        let [first, second] = self.weights;
        if first == 0.0 || second == 0.0 {
            return 0.0;
        }
        first / (first + second)
            * second
            * self.offsets(0).zip(self.offsets(1)).map(|(a, b)| (a - b) * (a - b)).sum::<f64>()
    }
}
