//! Connected groups under search: their running sums, what they cost, and moves that can be undone.

use super::graph::Graph;
use crate::space::{Metric, PowerDiagram, members, squared};

/// The least and most mass that a group may have.
pub(crate) type Range = [i64; 2];

/// A range that every group meets.
pub(super) const ANY_SIZE: Range = [0, i64::MAX];

/// How far `mass` lies outside `range`.
#[inline(always)]
pub(super) fn excess(mass: i64, [least, most]: Range) -> i64 {
    (least - mass).max(mass - most).max(0)
}

/// What the groups of a network should be like.
pub(crate) struct Goal<'a> {
    pub graph: &'a Graph,
    /// One for each group.
    pub ranges: Vec<Range>,
    /// No move may take a group's radius beyond this.
    pub max_radius: Option<f64>,
    /// Centres that do not follow their groups.
    pub fixed: Option<&'a PowerDiagram>,
    /// The mass of an average node.
    pub unit: f64,
    /// Sums are taken from here, so that an offset in the data costs no precision.
    origin: Vec<f64>,
    /// The part of the squared error that no move changes.
    baseline: f64,
}

impl<'a> Goal<'a> {
    pub fn new(graph: &'a Graph, ranges: Vec<Range>) -> Self {
        let origin = match graph.metric {
            Metric::Euclidean => graph.spread(graph.nodes()).centre,
            Metric::Geographic | Metric::Cosine => vec![0.0; graph.dims],
        };
        let baseline =
            graph.nodes().map(|node| graph.mass(node) as f64 * squared(graph.point(node), &origin)).sum();
        let unit = (graph.total_mass() as f64 / graph.len() as f64).max(1.0);
        Self { graph, ranges, max_radius: None, fixed: None, unit, origin, baseline }
    }

    pub fn k(&self) -> usize {
        self.ranges.len()
    }

    /// Adds a node to a sum `sign` times.
    #[inline(always)]
    pub fn add(&self, sum: &mut [f64], node: u32, sign: f64) {
        let mass = sign * self.graph.mass(node) as f64;
        let (point, origin) = (self.graph.point_in(node, sum.len()), &self.origin[..sum.len()]);
        (0..sum.len()).for_each(|j| sum[j] += mass * (point[j] - origin[j]));
    }

    /// The squared error, less its share of the baseline, of `group` if it had this sum and mass.
    #[inline(always)]
    pub fn cost(&self, group: u32, sum: impl Iterator<Item = f64>, mass: i64) -> f64 {
        if mass == 0 {
            return 0.0;
        }
        let mass = mass as f64;
        if let Some(fixed) = self.fixed {
            let centre = fixed.centre(group as usize).iter().zip(&self.origin).map(|(x, origin)| x - origin);
            return centre.zip(sum).map(|(x, sum)| x * (mass * x - 2.0 * sum)).sum();
        }
        let share = 1.0 / mass;
        let squared_mean: f64 = sum.map(|x| (x * share) * (x * share)).sum();
        match self.graph.metric.sphere() {
            None => -mass * squared_mean,
            Some(radius) => mass * radius * (radius - 2.0 * squared_mean.sqrt()),
        }
    }

    /// How badly a mass misses a range, counted in average nodes. The square evens out what cannot
    /// be met, and the linear part keeps up the pressure on small misses.
    #[inline(always)]
    pub fn strain(&self, mass: i64, range: Range) -> f64 {
        let nodes = excess(mass, range) as f64 / self.unit;
        nodes * (nodes + 1.0)
    }
}

/// How good a partition is. Less is better, and sizes come before squared error.
#[derive(Clone, Copy)]
pub(crate) struct Grade {
    /// The worst overload plus the worst shortfall.
    pub miss: i64,
    pub squared_misses: i128,
    pub sse: f64,
}

impl Grade {
    pub fn order(&self, other: &Self) -> std::cmp::Ordering {
        let by_sizes = (self.miss, self.squared_misses).cmp(&(other.miss, other.squared_misses));
        by_sizes.then(self.sse.total_cmp(&other.sse))
    }
}

/// Groups that are each one piece.
pub(crate) struct Partition<'a> {
    pub goal: &'a Goal<'a>,
    pub labels: Vec<u32>,
    members: Vec<Vec<u32>>,
    /// Each node's place among its group's members.
    places: Vec<u32>,
    sums: Vec<f64>,
    masses: Vec<i64>,
    /// Moved nodes with their former groups, since the last [`Partition::commit`].
    journal: Vec<(u32, u32)>,
}

impl<'a> Partition<'a> {
    pub fn new(goal: &'a Goal<'a>, labels: Vec<u32>) -> Self {
        let (graph, members) = (goal.graph, members(&labels, goal.k()));
        let mut places = vec![0; labels.len()];
        let mut sums = vec![0.0; goal.k() * graph.dims];
        for (nodes, sum) in members.iter().zip(sums.chunks_exact_mut(graph.dims)) {
            for (place, &node) in (0..).zip(nodes) {
                places[node as usize] = place;
                goal.add(sum, node, 1.0);
            }
        }
        let masses = members.iter().map(|nodes| graph.mass_of(nodes)).collect();
        Self { goal, labels, members, places, sums, masses, journal: Vec::new() }
    }

    pub fn groups(&self) -> std::ops::Range<u32> {
        0..self.goal.k() as u32
    }

    #[inline(always)]
    pub fn label(&self, node: u32) -> u32 {
        self.labels[node as usize]
    }

    pub fn members(&self, group: u32) -> &[u32] {
        &self.members[group as usize]
    }

    pub fn mass(&self, group: u32) -> i64 {
        self.masses[group as usize]
    }

    pub fn range(&self, group: u32) -> Range {
        self.goal.ranges[group as usize]
    }

    pub fn excess(&self, group: u32) -> i64 {
        excess(self.mass(group), self.range(group))
    }

    fn sum(&self, group: u32) -> &[f64] {
        &self.sums[group as usize * self.goal.graph.dims..][..self.goal.graph.dims]
    }

    pub fn cost(&self, group: u32) -> f64 {
        self.goal.cost(group, self.sum(group).iter().copied(), self.mass(group))
    }

    pub fn centre(&self, group: u32) -> Vec<f64> {
        if let Some(fixed) = self.goal.fixed {
            return fixed.centre(group as usize).to_vec();
        }
        let mass = self.mass(group).max(1) as f64;
        let mut centre: Vec<f64> =
            self.sum(group).iter().zip(&self.goal.origin).map(|(sum, origin)| origin + sum / mass).collect();
        self.goal.graph.metric.normalise(&mut centre);
        centre
    }

    /// Whether a group keeps the limit on radius, with a margin for the order in which it was summed.
    pub fn is_compact(&self, group: u32) -> bool {
        let radius = || self.goal.graph.spread(self.members(group).iter().copied()).radius;
        self.goal.max_radius.is_none_or(|limit| radius() <= limit * (1.0 - 1e-9))
    }

    pub fn grade(&self) -> Grade {
        let worst = |side: fn(i64, Range) -> i64| {
            self.groups().map(|group| side(self.mass(group), self.range(group))).fold(0, i64::max)
        };
        Grade {
            miss: worst(|mass, range| mass - range[1]) + worst(|mass, range| range[0] - mass),
            squared_misses: self.groups().map(|group| i128::from(self.excess(group)).pow(2)).sum(),
            sse: (self.goal.baseline + self.groups().map(|group| self.cost(group)).sum::<f64>()).max(0.0),
        }
    }

    /// The groups at the far ends of a group's outward links, once for each link.
    pub fn contacts(&self, group: u32) -> impl Iterator<Item = u32> {
        let ends = self.members(group).iter().flat_map(|&node| self.goal.graph.links.of(node));
        ends.map(|&end| self.label(end)).filter(move |&other| other != group)
    }

    /// For each group, the groups that it has links to.
    pub fn neighbours(&self) -> Vec<Vec<u32>> {
        let distinct = |group| {
            let mut others: Vec<u32> = self.contacts(group).collect();
            others.sort_unstable();
            others.dedup();
            others
        };
        self.groups().map(distinct).collect()
    }

    /// Moves a node. The caller sees to it that groups end up connected and not empty.
    pub fn shift(&mut self, node: u32, to: u32) {
        let from = self.label(node);
        if from != to {
            self.journal.push((node, from));
            self.relabel(node, to);
        }
    }

    fn relabel(&mut self, node: u32, to: u32) {
        let from = std::mem::replace(&mut self.labels[node as usize], to) as usize;
        let (to, place, dims) = (to as usize, self.places[node as usize], self.goal.graph.dims);
        self.members[from].swap_remove(place as usize);
        if let Some(&filler) = self.members[from].get(place as usize) {
            self.places[filler as usize] = place;
        }
        self.places[node as usize] = self.members[to].len() as u32;
        self.members[to].push(node);
        for (group, sign) in [(from, -1), (to, 1)] {
            self.masses[group] += sign * self.goal.graph.mass(node);
            self.goal.add(&mut self.sums[group * dims..][..dims], node, sign as f64);
        }
    }

    /// A point to [`Partition::rewind`] to.
    pub fn mark(&self) -> usize {
        self.journal.len()
    }

    /// Undoes the moves made since `mark`.
    pub fn rewind(&mut self, mark: usize) {
        while self.journal.len() > mark
            && let Some((node, from)) = self.journal.pop()
        {
            self.relabel(node, from);
        }
    }

    /// Makes all moves final.
    pub fn commit(&mut self) {
        self.journal.clear();
    }
}
