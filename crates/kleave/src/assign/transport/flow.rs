//! The cheapest flow along given edges that meets the limits, by shortest paths between groups.
//!
//! Every point always sits at its least cost + price. Each group hands a mass within its limits on
//! to a sink, which has a price too: a group priced above it is full, and one below it is at its
//! least. Pushing excess along shortest paths, and raising prices by the path lengths, keeps both
//! true, so the flow is optimal once no excess is left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::arcs::{Arc, Arcs};
use super::edges::Edges;
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::space::Multiplicity;

/// Scores closer than this share of their terms are equal but for rounding.
pub(super) const ROUNDING: f64 = 1e-13;
/// Shedding crowds the neighbours, so it is repeated a few times.
const SHEDDINGS: usize = 6;
const NEWTON_STEPS: usize = 3;
/// A price this many times the costs beside it leaves their differences only seven digits.
const COARSE: f64 = 1e9;
const THROUGH_SINK: u32 = u32::MAX;

/// How a search reached a node.
#[derive(Clone, Copy, Default)]
struct Visit {
    distance: f64,
    previous: u32,
    /// The edges of the move that led here.
    from: u32,
    to: u32,
}

/// The nodes are the groups, then the sink.
#[derive(Default)]
pub(crate) struct Flow {
    /// How many more times it may be upset before a trial is given up as cancelled, if there is a limit.
    pub(super) patience: Option<usize>,
    pub(super) arcs: Arcs,
    pub(super) prices: Vec<f64>,
    /// What each group hands on to the sink.
    pub(super) taken: Vec<i64>,
    pub(super) excess: Vec<i64>,
    visits: Vec<Visit>,
    touched: Vec<u32>,
    /// The length of the last path, as a guess at the next.
    last_horizon: f64,
    /// The longest path since the points were last seated.
    longest: f64,
    frontier: BinaryHeap<Reverse<(u64, u32)>>,
}

impl Flow {
    /// Improves `prices` and the flow until the limits are met, with `base` already in the groups.
    /// Returns the sets of groups that hold too much and have no edge to any other.
    pub fn solve(
        &mut self,
        cx: Context,
        edges: &mut Edges,
        points: &[Multiplicity],
        base: &[i64],
        limits: &Limits,
        prices: &mut [f64],
    ) -> Result<Vec<Vec<u32>>, Error> {
        self.prices.clear();
        self.prices.extend(prices.iter().chain(&[0.0]));
        let typical = edges.typical_cost();
        let mut closed = self.optimise(cx, edges, points, base, limits, typical)?;
        // Beside far rows, huge prices can round away the differences between near ones.
        if closed.is_empty() && self.are_prices_inflated(edges, typical) {
            self.prices.fill(0.0);
            closed = self.optimise(cx, edges, points, base, limits, typical)?;
        }
        let is_shifted = self.rebase(edges, limits, typical);
        if closed.is_empty() && (is_shifted || self.longest > COARSE * typical) {
            closed = self.optimise(cx, edges, points, base, limits, typical)?;
            self.rebase(edges, limits, typical);
        }
        self.export(prices);
        Ok(closed)
    }

    fn optimise(
        &mut self,
        cx: Context,
        edges: &mut Edges,
        points: &[Multiplicity],
        base: &[i64],
        limits: &Limits,
        typical: f64,
    ) -> Result<Vec<Vec<u32>>, Error> {
        let k = limits.k();
        self.longest = 0.0;
        self.seat(edges, points, base, typical);
        for _ in 0..SHEDDINGS {
            if !self.shed(edges, limits) {
                break;
            }
            self.seat(edges, points, base, typical);
        }
        self.hand_on(limits, typical);
        for _ in 0..NEWTON_STEPS {
            if !self.level(edges, points, base, limits) {
                break;
            }
            self.seat(edges, points, base, typical);
            self.hand_on(limits, typical);
        }
        self.arcs.rebuild(k, edges);
        self.visits.clear();
        self.visits.resize(k + 1, Visit { distance: f64::INFINITY, ..Visit::default() });
        self.touched.clear();

        let (mut closed, mut is_stuck) = (Vec::new(), vec![false; k + 1]);
        for source in 0..=k {
            while self.excess[source] > 0 && !is_stuck[source] {
                cx.proceed()?;
                if let Some(target) = self.search(source, limits) {
                    self.push(edges, source, target, limits);
                } else {
                    self.touched.iter().for_each(|&node| is_stuck[node as usize] = true);
                    closed.push(self.touched.iter().copied().filter(|&node| node < k as u32).collect());
                }
            }
        }
        Ok(closed)
    }

    /// Notes that the edges at hand were not enough.
    pub(super) fn upset(&mut self) -> Result<(), Error> {
        self.patience = self.patience.map(|left| left.checked_sub(1).ok_or(Error::Cancelled)).transpose()?;
        Ok(())
    }

    /// Puts every point at its least cost + price, leaving it where it is on a tie.
    fn seat(&mut self, edges: &mut Edges, points: &[Multiplicity], base: &[i64], typical: f64) {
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

    /// Moves the sink's price, if it must, to where the groups above it can be full and those below
    /// it at their least.
    fn place_sink(&mut self, limits: &Limits, total: i64) {
        let (k, prices) = (limits.k(), &self.prices);
        // Wide limits on many groups could add up to more than 64 bits hold.
        let range = |group: usize| i128::from(limits.max[group] - limits.min[group]);
        let mut spare = i128::from(total - limits.min.iter().sum::<i64>());
        let above: i128 = (0..k).filter(|&group| prices[group] > prices[k]).map(range).sum();
        let level: i128 = (0..k).filter(|&group| prices[group] == prices[k]).map(range).sum();
        if !(above..=above + level).contains(&spare) {
            let mut order: Vec<_> = (0..k).collect();
            order.sort_unstable_by(|&a, &b| prices[b].total_cmp(&prices[a]));
            let last = order.into_iter().find(|&group| {
                spare -= range(group);
                spare <= 0
            });
            self.prices[k] = prices[last.unwrap_or(k)];
        }
    }

    /// Has each group hand on to the sink what its price demands.
    fn hand_on(&mut self, limits: &Limits, typical: f64) {
        let (k, total) = (limits.k(), self.excess.iter().sum::<i64>());
        self.place_sink(limits, total);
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

    /// Finds the nearest node that lacks mass, and raises the prices of all nearer ones to make the
    /// way there free.
    fn search(&mut self, source: usize, limits: &Limits) -> Option<usize> {
        let Self { arcs, prices, taken, excess, visits, touched, frontier, last_horizon, longest, .. } = self;
        let sink = taken.len();
        touched.drain(..).for_each(|node| visits[node as usize].distance = f64::INFINITY);
        frontier.clear();
        visits[source].distance = 0.0;
        touched.push(source as u32);
        frontier.push(Reverse((0, source as u32)));
        let (mut target, mut horizon) = (None, f64::INFINITY);
        while let Some(Reverse((bits, node))) = frontier.pop() {
            let (here, distance) = (node as usize, visits[node as usize].distance);
            if f64::from_bits(bits) >= horizon {
                break;
            } else if bits != distance.to_bits() && here != sink {
                continue;
            }
            let price = prices[here];
            let mut reach = |next: usize, cost: f64, from: u32, to: u32| {
                let slack = cost + (prices[next] - price);
                let distance = if slack > 0.0 { distance + slack } else { distance };
                if (distance < visits[next].distance) & (distance < horizon) {
                    if visits[next].distance == f64::INFINITY {
                        touched.push(next as u32);
                    }
                    visits[next] = Visit { distance, previous: node, from, to };
                    if excess[next] < 0 {
                        (target, horizon) = (Some(next), distance);
                    } else {
                        frontier.push(Reverse((distance.to_bits(), next as u32)));
                    }
                }
            };
            if here == sink {
                // It leads to most groups, so the nearest few go first and it waits for another turn.
                let (lead, mut beyond) = (f64::from_bits(bits) - distance, f64::INFINITY);
                let radius = lead + *last_horizon;
                for group in (0..sink).filter(|&group| taken[group] > limits.min[group]) {
                    let slack = prices[group] - price;
                    if slack <= 2.0 * radius || distance + slack <= f64::from_bits(bits) {
                        reach(group, 0.0, THROUGH_SINK, 0);
                    } else if slack < beyond {
                        beyond = slack;
                    }
                }
                if beyond < f64::INFINITY {
                    frontier.push(Reverse(((distance + beyond).to_bits(), node)));
                }
                continue;
            }
            if taken[here] < limits.max[here] {
                reach(sink, 0.0, THROUGH_SINK, 0);
            }
            for arc in arcs.leaving(here) {
                reach(arc.target as usize, arc.cost, arc.from, arc.to);
            }
        }
        target?;
        *last_horizon = horizon;
        *longest = longest.max(horizon);
        if 2 * touched.len() > sink {
            // Only differences count, and lowering the few keeps the many precise beside a far outlier.
            prices
                .iter_mut()
                .zip(visits.iter())
                .for_each(|(price, visit)| *price -= visit.distance.min(horizon));
        } else {
            for &node in touched.iter() {
                prices[node as usize] += (horizon - visits[node as usize].distance).max(0.0);
            }
        }
        target
    }

    /// Moves as much as the path of the last search can carry.
    fn push(&mut self, edges: &mut Edges, source: usize, target: usize, limits: &Limits) {
        let (sink, visits) = (self.taken.len(), &self.visits);
        let back =
            |&node: &usize| Some(visits[node].previous as usize).filter(|&previous| previous != source);
        let path = || std::iter::successors(Some(target), back).map(|node| (node, visits[node]));
        let room = |(node, visit): (usize, Visit)| match visit.from {
            THROUGH_SINK if node == sink => {
                limits.max[visit.previous as usize] - self.taken[visit.previous as usize]
            }
            THROUGH_SINK => self.taken[node] - limits.min[node],
            // A point that only passes through a group is not held up by the sliver that it has there.
            from if visit.previous as usize != source
                && visits[visit.previous as usize].from != THROUGH_SINK
                && visits[visit.previous as usize].to == from =>
            {
                i64::MAX
            }
            from => edges.all[from as usize].flow,
        };
        let amount = path().map(room).fold(self.excess[source].min(-self.excess[target]), i64::min);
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

    /// The price of each group that has a point on its boundary, and the costs of that point.
    fn boundary_prices(&self, edges: &Edges) -> impl Iterator<Item = (f64, f64)> {
        (0..self.taken.len()).flat_map(move |group| {
            let price = self.prices[group];
            let is_tight = move |arc: &&Arc| {
                let next = self.prices[arc.target as usize];
                arc.cost + (next - price) <= ROUNDING * (price.abs() + next.abs())
            };
            let costs = |arc: &Arc| edges.all[arc.from as usize].cost + edges.all[arc.to as usize].cost;
            self.arcs.leaving(group).iter().filter(is_tight).map(move |arc| (price, costs(arc)))
        })
    }

    /// Whether prices from other centres, larger than any path here could need, blur some boundary.
    fn are_prices_inflated(&self, edges: &Edges, typical: f64) -> bool {
        let blurred =
            self.boundary_prices(edges).filter(|(price, costs)| price.abs() > 1e3 * (costs + typical));
        blurred.map(|(price, _)| price.abs()).reduce(f64::max).is_some_and(|price| {
            let dearest = edges.all.iter().filter(|edge| edge.flow > 0).map(|edge| edge.cost);
            price > 64.0 * self.prices.len() as f64 * dearest.fold(typical, f64::max)
        })
    }

    /// Only differences between prices count, so zero is put where precision matters most: at the
    /// sink, brought as near the median as it may be, unless that would blur the finest boundary.
    /// Returns whether that boundary was blurred before.
    fn rebase(&mut self, edges: &Edges, limits: &Limits, typical: f64) -> bool {
        let k = self.taken.len();
        let mut prices = self.prices[..k].to_vec();
        let median = *prices.select_nth_unstable_by(k / 2, f64::total_cmp).1;
        let raisable = (0..k).filter(|&group| self.taken[group] < limits.max[group]);
        let lowerable = (0..k).filter(|&group| self.taken[group] > limits.min[group]);
        let price = raisable.map(|group| self.prices[group]).fold(median, f64::max);
        let sink = lowerable.map(|group| self.prices[group]).fold(price, f64::min);
        let is_spread = prices.iter().any(|price| price.abs() + sink.abs() > COARSE * typical);
        let finest = is_spread.then(|| self.boundary_prices(edges).min_by(|a, b| a.1.total_cmp(&b.1)));
        let (price, costs) = finest.flatten().unwrap_or((sink, f64::INFINITY));
        let is_far = |origin: f64| (price - origin).abs() > COARSE * (costs + typical);
        let zero = if is_far(sink) { price } else { sink };
        self.prices[k] = sink;
        self.prices.iter_mut().for_each(|price| *price -= zero);
        is_far(0.0)
    }

    pub(super) fn export(&self, prices: &mut [f64]) {
        prices.copy_from_slice(&self.prices[..prices.len()]);
    }
}
