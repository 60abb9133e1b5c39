//! The rows as the nodes of a network, and sums over some of them.

use crate::fit::bisect::Extent;
use crate::numeric::Weighing;
use crate::problem::Problem;
use crate::space::{Links, squared};

pub(super) struct Graph<'a> {
    /// Two groups of any size, with one unit for each row.
    pub halves: Problem,
    pub links: &'a Links,
    pub weighing: Weighing,
}

/// The weight and weighted sum of some nodes.
pub(super) struct Moments {
    weight: f64,
    /// About the network's first node, so that an offset in the data costs no precision.
    sum: Vec<f64>,
}

impl Graph<'_> {
    pub fn len(&self) -> usize {
        self.links.nodes()
    }

    #[inline(always)]
    pub fn point(&self, node: u32) -> &[f64] {
        self.halves.units.position(node as usize)
    }

    #[inline(always)]
    pub fn weight(&self, node: u32) -> f64 {
        self.halves.units.all[node as usize].weight
    }

    pub fn mass(&self, nodes: &[u32]) -> i64 {
        nodes.iter().map(|&node| self.weighing.mass(self.weight(node))).sum()
    }

    /// The centre of one or more nodes, and how they lie about it.
    pub fn measure(&self, nodes: &[u32]) -> (Vec<f64>, Extent) {
        let (members, first) =
            (Vec::from_iter(nodes.iter().map(|&node| (node as usize, 1.0))), self.point(nodes[0]));
        let centre =
            self.halves.centre_of(0, &members, first).map_or_else(|| first.to_vec(), |found| found.0);
        let mut extent = Extent::default();
        for &node in nodes {
            let distance = squared(self.point(node), &centre);
            extent =
                Extent { sse: extent.sse + self.weight(node) * distance, reach: extent.reach.max(distance) };
        }
        (centre, extent)
    }

    pub fn moments<'a>(&self, nodes: impl IntoIterator<Item = &'a u32>) -> Moments {
        let mut moments = Moments { weight: 0.0, sum: vec![0.0; self.halves.units.dims] };
        for &node in nodes {
            let (weight, offsets) = (self.weight(node), self.point(node).iter().zip(self.point(0)));
            moments.sum.iter_mut().zip(offsets).for_each(|(sum, (x, origin))| *sum += weight * (x - origin));
            moments.weight += weight;
        }
        moments
    }

    pub fn centre(&self, moments: &Moments) -> Vec<f64> {
        let mut mean: Vec<_> =
            moments.offset().zip(self.point(0)).map(|(offset, origin)| origin + offset).collect();
        self.halves.costs.centre_rule.normalise(&mut mean);
        mean
    }
}

impl Moments {
    pub fn add(&mut self, other: &Self) {
        self.sum.iter_mut().zip(&other.sum).for_each(|(sum, more)| *sum += more);
        self.weight += other.weight;
    }

    /// What is left without a part. A weight that is only rounding counts as none.
    pub fn minus(&self, part: &Self) -> Self {
        let weight = Some(self.weight - part.weight).filter(|&rest| rest > 1e-12 * self.weight);
        Self {
            weight: weight.unwrap_or(0.0),
            sum: self.sum.iter().zip(&part.sum).map(|(all, part)| all - part).collect(),
        }
    }

    fn offset(&self) -> impl Iterator<Item = f64> {
        self.sum.iter().map(|sum| sum / self.weight)
    }

    /// The squared error that parting these nodes from others saves, in flat space.
    pub fn gain(&self, other: &Self) -> f64 {
        if self.weight == 0.0 || other.weight == 0.0 {
            return 0.0;
        }
        let apart: f64 = self.offset().zip(other.offset()).map(|(a, b)| (a - b) * (a - b)).sum();
        self.weight / (self.weight + other.weight) * other.weight * apart
    }
}
