//! The cheapest flow along given edges that meets the limits, by shortest paths between groups.
//!
//! Every point always sits at its least cost + price. Each group hands a mass within its limits on
//! to a sink, which has a price too: a group priced above it is full, and one below it is at its
//! least. Pushing excess along shortest paths, and raising prices by the path lengths, keeps both
//! true, so the flow is optimal once no excess is left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::arcs::Arcs;
use super::edges::{Edge, Edges};
use crate::Error;
use crate::context::Context;
use crate::limits::Limits;
use crate::points::Copies;

/// Scores closer than this share of their terms are equal but for rounding.
pub(super) const ROUNDING: f64 = 1e-13;
/// Shedding crowds the neighbours, so it is repeated a few times.
const SHEDDINGS: usize = 6;
const THROUGH_SINK: u32 = u32::MAX;

/// How a search reached a node.
#[derive(Clone, Copy, Default)]
struct Visit {
    distance: f64,
    source: u32,
    previous: u32,
    /// The edges of the move that led here.
    from: u32,
    to: u32,
}

/// The nodes are the groups, then the sink.
#[derive(Default)]
pub(crate) struct Flow {
    pub(super) arcs: Arcs,
    pub(super) prices: Vec<f64>,
    /// What each group hands on to the sink.
    pub(super) taken: Vec<i64>,
    excess: Vec<i64>,
    visits: Vec<Visit>,
    touched: Vec<u32>,
    /// The nodes that lack mass, as the last search found them, and the sources that reached one.
    targets: Vec<u32>,
    is_served: Vec<bool>,
    frontier: BinaryHeap<Reverse<(u64, u32)>>,
}

impl Flow {
    /// Improves `prices` and the flow until the limits are met, with `base` already in the groups.
    /// If that fails, returns groups that hold too much between them and have no edge to any other.
    pub fn solve(
        &mut self,
        cx: Context,
        edges: &mut Edges,
        points: &[Copies],
        base: &[i64],
        limits: &Limits,
        prices: &mut [f64],
    ) -> Result<Option<Vec<u32>>, Error> {
        let k = prices.len();
        self.prices.clear();
        self.prices.extend(prices.iter().chain(&[0.0]));
        let typical = edges.typical_cost();
        self.seat(edges, points, base, typical);
        for _ in 0..SHEDDINGS {
            if !self.shed(edges, limits) {
                break;
            }
            self.seat(edges, points, base, typical);
        }
        self.hand_on(limits, typical);
        self.arcs.rebuild(k, edges);
        self.visits.clear();
        self.visits.resize(k + 1, Visit { distance: f64::INFINITY, ..Visit::default() });
        self.touched.clear();
 self.is_served.resize(k + 1, false);
        let mut sources: Vec<_> = (0..=k as u32).collect();
        let mut closed = None;
        loop {
            cx.proceed()?;
            sources.retain(|&source| self.excess[source as usize] > 0);
            if sources.is_empty() {
                break;
            }
            self.search(&sources, limits);
            if self.targets.is_empty() {
                closed = Some(self.touched.iter().copied().filter(|&node| node < k as u32).collect());
                break;
            }
            for index in 0..self.targets.len() {
                self.push(edges, self.targets[index] as usize, limits);
            }
        }
        self.settle_sink(limits);
        self.export(prices);
        Ok(closed)
    }

    /// Puts every point at its least cost + price, leaving it where it is on a tie.
    fn seat(&mut self, edges: &mut Edges, points: &[Copies], base: &[i64], typical: f64) {
        self.excess.clear();
        self.excess.extend(base);
        for (point, copies) in points.iter().enumerate() {
            let span = edges.span(point);
            let edges = &mut edges.all[span];
            let (mut best, mut least, mut placed) = (0, f64::INFINITY, 0);
            for (index, edge) in edges.iter().enumerate() {
                let score = edge.cost + self.prices[edge.group as usize];
                (best, least) = if score < least { (index, score) } else { (best, least) };
            }
            if edges[best].flow != copies.mass() {
                for edge in edges.iter_mut().filter(|edge| edge.flow > 0) {
                    let price = self.prices[edge.group as usize];
                    if edge.cost + price - least > ROUNDING * (edge.cost + price.abs() + typical) {
                        edge.flow = 0;
                    }
                    placed += edge.flow;
                    self.excess[edge.group as usize] += edge.flow;
                }
                edges[best].flow += copies.mass() - placed;
            }
            self.excess[edges[best].group as usize] += copies.mass() - placed;
        }
    }

    /// Raises the price of each group that is far too full until it just sheds its excess, which
    /// paths would move a point at a time. Returns whether that was worth doing.
    fn shed(&mut self, edges: &Edges, limits: &Limits) -> bool {
        let excesses = self.excess.iter().zip(&limits.max).map(|(&load, &max)| if load - max > max / 10 { load - max } else { 0 });
        let excesses: Vec<_> = excesses.collect();
        if excesses.iter().sum::<i64>() <= self.excess.iter().sum::<i64>() / 64 {
            return false;
        }
        let mut leads = vec![Vec::new(); limits.k()];
        let score = |edge: &Edge| edge.cost + self.prices[edge.group as usize];
        for edge in edges.all.iter().filter(|edge| edge.flow > 0 && excesses[edge.group as usize] > 0) {
            let others = edges.of(edge.point as usize).iter().filter(|other| other.group != edge.group);
            leads[edge.group as usize].push((others.map(score).fold(f64::INFINITY, f64::min) - score(edge), edge.flow));
        }
        let mut is_raised = false;
        for ((mut leads, mut excess), price) in leads.into_iter().zip(excesses).zip(&mut self.prices) {
            leads.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let last = leads.iter().find(|lead| {
                excess -= lead.1;
                excess < 0
            });
            if let Some(&(lead, _)) = last.filter(|lead| lead.0 > 0.0 && lead.0.is_finite()) {
                (*price, is_raised) = (*price + lead, true);
            }
        }
        is_raised
    }

    /// Has each group hand on to the sink what its price demands.
    fn hand_on(&mut self, limits: &Limits, typical: f64) {
        let (k, total) = (limits.k(), self.excess.iter().sum::<i64>());
        // Wide limits on many groups could promise more than an integer holds.
        let promised =
            (0..k).filter(|&group| self.prices[group] > 0.0).map(|group| i128::from(limits.max[group]));
        if promised.sum::<i128>() > 4 * i128::from(total) {
            self.prices[k] = self.prices.iter().copied().fold(0.0, f64::max);
        }
        self.taken.clear();
        for (group, load) in self.excess.iter_mut().enumerate() {
            let (above, min, max) =
                (self.prices[group] - self.prices[k], limits.min[group], limits.max[group]);
            let is_free = above.abs() <= ROUNDING * typical;
            let taken = if is_free {
                (*load).clamp(min, max)
            } else if above > 0.0 {
                max
            } else {
                min
            };
            self.taken.push(taken);
            *load -= taken;
        }
        self.excess.push(self.taken.iter().sum::<i64>() - total);
    }

    /// Grows a tree of shortest paths from each source until a sixth of them reach a node that lacks
    /// mass, and raises prices to make all those paths free.
    fn search(&mut self, sources: &[u32], limits: &Limits) {
        let Self { arcs, prices, taken, excess, visits, touched, frontier, targets, is_served } = self;
        let sink = taken.len();
        touched.drain(..).for_each(|node| visits[node as usize].distance = f64::INFINITY);
        frontier.clear();
        targets.clear();
        for &source in sources {
            visits[source as usize] = Visit { distance: 0.0, source, previous: source, from: 0, to: 0 };
            is_served[source as usize] = false;
        }
        touched.extend(sources);
        // Nodes at the present distance need no place in the heap, and free paths make many.
        let mut level = sources.to_vec();
        let (mut distance, mut horizon, mut waiting) = (0.0, 0.0, sources.len().div_ceil(6));
        let mut lacking = excess.iter().filter(|&&excess| excess < 0).count();
        while waiting > 0 && lacking > 0 {
            let node = match level.pop() {
                Some(node) => node,
                None => match frontier.pop() {
                    Some(Reverse((bits, node))) if bits == visits[node as usize].distance.to_bits() => node,
                    Some(_) => continue,
                    None => break,
                },
            };
            let (here, source) = (node as usize, visits[node as usize].source);
            distance = visits[here].distance.max(distance);
            if excess[here] < 0 {
                targets.push(node);
                waiting -= usize::from(!std::mem::replace(&mut is_served[source as usize], true));
                (horizon, lacking) = (distance, lacking - 1);
            }
            let price = prices[here];
            let mut reach = |next: usize, cost: f64, from: u32, to: u32| {
                let slack = cost + (prices[next] - price);
                let is_free = slack <= ROUNDING / 64.0 * (cost.abs() + price.abs()) && slack < f64::INFINITY;
                let length = if is_free { distance } else { distance + slack };
                if length < visits[next].distance {
                    if visits[next].distance == f64::INFINITY {
                        touched.push(next as u32);
                    }
                    visits[next] = Visit { distance: length, source, previous: node, from, to };
                    if is_free { level.push(next as u32) } else { frontier.push(Reverse((length.to_bits(), next as u32))) }
                }
            };
            if here == sink {
                (0..sink).filter(|&group| taken[group] > limits.min[group]).for_each(|group| reach(group, 0.0, THROUGH_SINK, 0));
                continue;
            }
            if taken[here] < limits.max[here] {
                reach(sink, 0.0, THROUGH_SINK, 0);
            }
            for arc in arcs.leaving(here) {
                reach(arc.target as usize, arc.cost, arc.from, arc.to);
            }
        }
        for &node in touched.iter() {
            prices[node as usize] += (horizon - visits[node as usize].distance).max(0.0);
        }
    }

    /// Moves as much to `target` as its path can still carry.
    fn push(&mut self, edges: &mut Edges, target: usize, limits: &Limits) {
        let (sink, visits) = (self.taken.len(), &self.visits);
        let source = visits[target].source as usize;
        let back = |&node: &usize| Some(visits[node].previous as usize).filter(|&previous| previous != source);
        let path = || std::iter::successors(Some(target), back).map(|node| (node, visits[node]));
        let mut amount = self.excess[source].min(-self.excess[target]);
        for (node, Visit { previous, from, .. }) in path() {
            if amount == 0 {
                return;
            }
            amount = amount.min(match from {
                THROUGH_SINK if node == sink => limits.max[previous as usize] - self.taken[previous as usize],
                THROUGH_SINK => self.taken[node] - limits.min[node],
                from => edges.all[from as usize].flow,
            });
        }
        if amount == 0 {
            return;
        }
        self.excess[source] -= amount;
        self.excess[target] += amount;
        for (node, Visit { previous, from, to, .. }) in path() {
            match from {
                THROUGH_SINK if node == sink => self.taken[previous as usize] += amount,
                THROUGH_SINK => self.taken[node] -= amount,
                _ => {
                    let (from, to) = (from as usize, to as usize);
                    edges.all[from].flow -= amount;
                    edges.all[to].flow += amount;
                    if edges.all[to].flow == amount {
                        self.arcs.open(edges, to);
                    }
                    if edges.all[from].flow == 0 {
                        self.arcs.close(edges, from);
                    }
                }
            }
        }
    }

    /// Brings the sink's price as near the median one as it may be. Prices are kept relative to it,
    /// and most of them must stay small to stay precise.
    fn settle_sink(&mut self, limits: &Limits) {
        let k = self.taken.len();
        let mut prices = self.prices[..k].to_vec();
        let median = *prices.select_nth_unstable_by(k / 2, f64::total_cmp).1;
        let raisable = (0..k).filter(|&group| self.taken[group] < limits.max[group]);
        let lowerable = (0..k).filter(|&group| self.taken[group] > limits.min[group]);
        let price = raisable.map(|group| self.prices[group]).fold(median, f64::max);
        self.prices[k] = lowerable.map(|group| self.prices[group]).fold(price, f64::min);
    }

    pub(super) fn export(&self, prices: &mut [f64]) {
        let sink = self.prices[prices.len()];
        prices.iter_mut().zip(&self.prices).for_each(|(price, found)| *price = found - sink);
    }
}
