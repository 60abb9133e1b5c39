//! The few groups that each point may go to, and how much of it goes to each.

use std::ops::Range;

use crate::runtime::{Context, vectorised};
use crate::space::{Multiplicity, PowerDiagram, UniqueRows, squared};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub point: u32,
    pub group: u32,
    /// For each unit of mass.
    pub cost: f64,
    pub flow: i64,
}

/// Every point has at least one edge.
#[derive(Clone, Default)]
pub(crate) struct Edges {
    pub all: Vec<Edge>,
    /// Where each point's edges end.
    ends: Vec<u32>,
}

impl Edges {
    pub fn points(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    pub fn span(&self, point: usize) -> Range<usize> {
        point.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[point] as usize
    }

    #[inline(always)]
    pub fn of(&self, point: usize) -> &[Edge] {
        &self.all[self.span(point)]
    }

    /// The edges of at least one point.
    pub fn of_all(&self, points: Range<usize>) -> &[Edge] {
        &self.all[self.span(points.start).start..self.span(points.end - 1).end]
    }

    /// The edges of a part of the points for each thread.
    fn parts<'a>(cx: Context, mut rest: &'a mut [Edge], ends: &[u32]) -> Vec<&'a mut [Edge]> {
        let mut start = 0;
        let ends = ends.chunks(cx.part_size(ends.len())).filter_map(|ends| ends.last());
        ends.filter_map(|&end| rest.split_off_mut(..(end - std::mem::replace(&mut start, end)) as usize))
            .collect()
    }

    /// Puts every point at its least cost + price, and adds its mass to the `loads` of its groups.
    /// Flow stays where it is unless its edge `is_beaten` by that least score.
    pub fn seat(
        &mut self,
        cx: Context,
        points: &[Multiplicity],
        prices: &[f64],
        is_beaten: impl Fn(&Edge, f64) -> bool + Sync,
        loads: &mut [i64],
    ) {
        let (k, Self { all, ends }) = (loads.len(), self);
        let found = cx.each(Self::parts(cx, all, ends), |mut rest| {
            let mut loads = vec![0; k];
            let mut start = rest[0].point.checked_sub(1).map_or(0, |before| ends[before as usize]);
            while let Some(&Edge { point, .. }) = rest.first() {
                let (end, mass) = (ends[point as usize], points[point as usize].mass());
                let edges;
                (edges, rest) = rest.split_at_mut((end - std::mem::replace(&mut start, end)) as usize);
                let (mut best, mut least, mut placed) = (0, f64::INFINITY, 0);
                for (index, edge) in edges.iter().enumerate() {
                    let score = edge.cost + prices[edge.group as usize];
                    (best, least) = if score < least { (index, score) } else { (best, least) };
                }
                if edges[best].flow != mass {
                    for edge in edges.iter_mut().filter(|edge| edge.flow > 0) {
                        if is_beaten(edge, least) {
                            edge.flow = 0;
                        }
                        placed += edge.flow;
                        loads[edge.group as usize] += edge.flow;
                    }
                    edges[best].flow += mass - placed;
                }
                loads[edges[best].group as usize] += mass - placed;
            }
            loads
        });
        for part in found {
            loads.iter_mut().zip(part).for_each(|(load, more)| *load += more);
        }
    }

    /// Adds a point with edges to some groups, each at a cost.
    pub fn push_point(&mut self, offers: impl Iterator<Item = (u32, f64)>) {
        let point = self.ends.len() as u32;
        self.all.extend(offers.map(|(group, cost)| Edge { point, group, cost, flow: 0 }));
        self.ends.push(self.all.len() as u32);
    }

    #[inline(always)]
    pub fn least_score(&self, point: usize, prices: &[f64]) -> f64 {
        let scores = self.of(point).iter().map(|edge| edge.cost + prices[edge.group as usize]);
        scores.fold(f64::INFINITY, |least, score| if score < least { score } else { least })
    }

    /// How far a point's best edge is ahead of its next, and the groups of both.
    #[inline(always)]
    pub fn lead(&self, point: usize, prices: &[f64]) -> (f64, [u32; 2]) {
        let (mut best, mut second) = ((f64::INFINITY, 0), (f64::INFINITY, 0));
        for edge in self.of(point) {
            let score = (edge.cost + prices[edge.group as usize], edge.group);
            if score.0 < best.0 {
                (best, second) = (score, best);
            } else if score.0 < second.0 {
                second = score;
            }
        }
        (second.0 - best.0, [best.1, second.1])
    }

    /// Keeps the edges that `keep` picks, and adds those that `wanted` lists for each of `points`.
    /// Groups from `k` up are ignored.
    pub fn rebuild(
        &mut self,
        points: usize,
        k: usize,
        keep: impl Fn(&Edge) -> bool,
        mut wanted: impl FnMut(usize, &mut Vec<u32>),
    ) {
        let mut next = Self {
            all: Vec::with_capacity(self.all.len().max(4 * points)),
            ends: Vec::with_capacity(points),
        };
        let (mut groups, mut last_point_of) = (Vec::new(), vec![u32::MAX; k]);
        for point in 0..points as u32 {
            let present = if self.ends.is_empty() { &[] } else { self.of(point as usize) };
            for edge in present.iter().filter(|edge| keep(edge)) {
                last_point_of[edge.group as usize] = point;
                next.all.push(*edge);
            }
            wanted(point as usize, &mut groups);
            for group in groups.drain(..) {
                if last_point_of
                    .get_mut(group as usize)
                    .is_some_and(|last| std::mem::replace(last, point) != point)
                {
                    next.all.push(Edge { point, group, cost: 0.0, flow: 0 });
                }
            }
            next.ends.push(next.all.len() as u32);
        }
        *self = next;
    }

    /// Sets every cost to the squared distance.
    pub fn measure(&mut self, cx: Context, points: &UniqueRows, cells: &PowerDiagram) {
        #[inline(always)]
        fn measure(edges: &mut [Edge], values: &[f64], centres: &[f64], dims: usize) {
            for edge in edges {
                let row = &values[edge.point as usize * dims..][..dims];
                edge.cost = squared(row, &centres[edge.group as usize * dims..][..dims]);
            }
        }
        cx.each(Self::parts(cx, &mut self.all, &self.ends), |edges| match cells.dims {
            2 => measure(edges, &points.values, &cells.centres, 2),
            3 => measure(edges, &points.values, &cells.centres, 3),
            dims => vectorised!(cx.level, measure(edges, &points.values, &cells.centres, dims)),
        });
    }

    /// The scale against which rounding is judged: the median point's least cost, or else the least
    /// cost above zero. No assignment costs much less for each point, however far some centres lie.
    pub fn typical_cost(&self) -> f64 {
        let least = |point: usize| self.of(point).iter().map(|edge| edge.cost).fold(f64::INFINITY, f64::min);
        let mut costs: Vec<_> = (0..self.points()).step_by((self.points() / 32) | 1).map(least).collect();
        costs.sort_unstable_by(f64::total_cmp);
        let median = costs.get(costs.len().saturating_sub(1) / 2).copied().filter(|&cost| cost > 0.0);
        let positive = || self.all.iter().map(|edge| edge.cost).filter(|&cost| cost > 0.0).reduce(f64::min);
        median.or_else(positive).unwrap_or(0.0)
    }
}
