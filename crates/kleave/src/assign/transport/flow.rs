//! Minimum-cost flow along given edges, by successive shortest paths on the graph of groups.
//!
//! Each group hands a mass within its limits on to a sink, which has a price too. The invariant is
//! complementary slackness: every point sits at its least cost + price, a group priced above the sink
//! hands on its most, and one below it its least. Pushing excess along shortest paths, and raising
//! prices by the path lengths, keeps that true, so the flow is optimal once no excess is left. See
//! Ahuja, Magnanti and Orlin, Network Flows (1993), section 9.7.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::arcs::{Arcs, NO_EDGE};
use super::edges::{Edge, Edges};
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::space::Multiplicity;

/// Scores closer than this share of their terms are equal but for rounding.
pub(super) const ROUNDING: f64 = 1e-13;
/// Shedding crowds the neighbours, so it is repeated a few times.
const SHEDDINGS: usize = 6;
/// Further steps gain less than the paths that they save cost.
const NEWTON_STEPS: usize = 3;
/// So does a step after one that left more than this share of the misplaced mass.
const NEWTON_GAIN: f64 = 0.6;
/// A price this many times the costs beside it leaves their differences only seven digits.
pub(super) const COARSE: f64 = 1e9;

/// One arc of a path, and the move that it stood for when the path was found.
#[derive(Clone, Copy, Default)]
struct Step {
    tail: u32,
    head: u32,
    from: u32,
    to: u32,
}

/// How a search reached a node.
#[derive(Clone, Copy, Default)]
struct Visit {
    distance: f64,
    step: Step,
}

/// The state of the solver, with a price and an excess for each node of [`Arcs`].
#[derive(Default)]
pub(crate) struct Flow {
    /// How many more times it may run out of edges before a trial is given up as cancelled, if there is a limit.
    pub(super) patience: Option<usize>,
    /// No path may be longer than this many typical costs, if there is a limit.
    pub(super) longest_allowed: Option<f64>,
    /// The longest path of recent assignments, in typical costs.
    pub(super) longest_of_late: f64,
    pub(super) arcs: Arcs,
    pub(super) prices: Vec<f64>,
    /// What each group hands on to the sink.
    pub(super) taken: Vec<i64>,
    pub(super) excess: Vec<i64>,
    visits: Vec<Visit>,
    touched: Vec<u32>,
    /// The length of the last path, as a guess at the next.
    last_horizon: f64,
    /// The mean mass that a path of the last optimisation carried.
    pub(super) mass_per_path: f64,
    /// The longest path of the last optimisation.
    pub(super) longest: f64,
    frontier: BinaryHeap<Reverse<(u64, u32)>>,
}

impl Flow {
    /// Improves `prices` and the flow until the limits are met, with `base` already in the groups.
    /// Returns the sets of groups that hold too much and have no edge to any other, or only too long a path.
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
        self.prices.truncate(k + 1);
        self.seat(cx, edges, points, base, typical);
        for _ in 0..SHEDDINGS {
            if !self.shed(edges, limits) {
                break;
            }
            self.seat(cx, edges, points, base, typical);
        }
        self.hand_on(limits, typical);
        let mut before = f64::INFINITY;
        for _ in 0..NEWTON_STEPS {
            let is_working =
                self.misplaced() < NEWTON_GAIN * std::mem::replace(&mut before, self.misplaced());
            if !is_working || !self.level(cx, edges, points, base, limits) {
                break;
            }
            self.seat(cx, edges, points, base, typical);
            self.hand_on(limits, typical);
        }
        let total = base.iter().sum::<i64>() + points.iter().map(Multiplicity::mass).sum::<i64>();
        self.arcs.rebuild(cx, k, edges, |point| points[point].mass() > total / k as i64);
        for &hub in &self.arcs.hubs {
            let score = edges.least_score(hub as usize, &self.prices);
            self.prices.push(score);
        }
        self.excess.resize(self.arcs.nodes(), 0);
        self.visits.clear();
        self.visits.resize(self.arcs.nodes(), Visit { distance: f64::INFINITY, ..Visit::default() });
        self.touched.clear();

        let (mut closed, mut is_stuck) = (Vec::new(), vec![false; self.arcs.nodes()]);
        let (misplaced, mut paths) = (self.misplaced(), 0.0);
        let farthest = self.longest_allowed.map_or(f64::INFINITY, |times| times * typical);
        for source in 0..=k {
            while self.excess[source] > 0 && !is_stuck[source] {
                cx.proceed()?;
                if let Some(target) = self.search(source, limits, farthest) {
                    self.push(edges, source, target, limits);
                    paths += 1.0;
                } else {
                    self.touched.iter().for_each(|&node| is_stuck[node as usize] = true);
                    closed.push(self.touched.iter().copied().filter(|&node| node < k as u32).collect());
                }
            }
        }
        self.mass_per_path = 0.5 * (misplaced - self.misplaced()) / f64::max(paths, 1.0);
        Ok(closed)
    }

    /// What the groups hold beyond, or short of, what they hand on.
    pub(super) fn misplaced(&self) -> f64 {
        self.excess[..self.taken.len()].iter().map(|excess| excess.abs() as f64).sum()
    }

    /// Notes that the edges at hand were not enough, or led too far, and gives up a trial in which that keeps happening.
    pub(super) fn upset(&mut self) -> Result<(), Error> {
        self.patience = self.patience.map(|left| left.checked_sub(1).ok_or(Error::Cancelled)).transpose()?;
        Ok(())
    }

    /// Puts every point at its least cost + price, leaving it where it is on a tie.
    fn seat(&mut self, cx: Context, edges: &mut Edges, points: &[Multiplicity], base: &[i64], typical: f64) {
        self.excess.clear();
        self.excess.extend(base);
        let is_beaten = |edge: &Edge, least: f64| {
            let price = self.prices[edge.group as usize];
            edge.cost + price - least > ROUNDING * (edge.cost + price.abs() + typical)
        };
        edges.seat(cx, points, &self.prices, is_beaten, &mut self.excess);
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
    fn search(&mut self, source: usize, limits: &Limits, farthest: f64) -> Option<usize> {
        let Self { arcs, prices, taken, excess, visits, touched, frontier, last_horizon, longest, .. } = self;
        let sink = taken.len();
        touched.drain(..).for_each(|node| visits[node as usize].distance = f64::INFINITY);
        frontier.clear();
        visits[source].distance = 0.0;
        touched.push(source as u32);
        frontier.push(Reverse((0, source as u32)));
        let (mut target, mut horizon) = (None, farthest);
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
                    visits[next] = Visit { distance, step: Step { tail: node, head: next as u32, from, to } };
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
                        reach(group, 0.0, NO_EDGE, NO_EDGE);
                    } else if slack < beyond {
                        beyond = slack;
                    }
                }
                if beyond < f64::INFINITY {
                    frontier.push(Reverse(((distance + beyond).to_bits(), node)));
                }
                continue;
            }
            if here < sink && taken[here] < limits.max[here] {
                reach(sink, 0.0, NO_EDGE, NO_EDGE);
            }
            for arc in arcs.leaving(here) {
                reach(arc.target as usize, arc.cost, arc.from, arc.to);
            }
        }
        target?;
        *last_horizon = horizon;
        *longest = longest.max(horizon);
        if 2 * touched.len() >= visits.len() {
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
        let (mut amount, mut node) = (self.excess[source].min(-self.excess[target]), target);
        while node != source {
            let step = self.visits[node].step;
            node = step.tail as usize;
            // A point that only passes through a group is not held up by the sliver that it has there.
            if node == source || step.from == NO_EDGE || self.visits[node].step.to != step.from {
                amount = amount.min(self.capacity(edges, limits, step));
            }
        }
        node = target;
        while node != source {
            let step = self.visits[node].step;
            self.carry(edges, step, amount);
            node = step.tail as usize;
        }
    }

    /// How much one step can carry.
    #[inline(always)]
    fn capacity(&self, edges: &Edges, limits: &Limits, step: Step) -> i64 {
        let (tail, head, sink) = (step.tail as usize, step.head as usize, self.taken.len());
        match step.from {
            _ if head == sink => limits.max[tail] - self.taken[tail],
            _ if tail == sink => self.taken[head] - limits.min[head],
            NO_EDGE => i64::MAX,
            from => edges.all[from as usize].flow,
        }
    }

    #[inline(always)]
    fn carry(&mut self, edges: &mut Edges, step: Step, amount: i64) {
        let (tail, head, sink) = (step.tail as usize, step.head as usize, self.taken.len());
        self.excess[tail] -= amount;
        self.excess[head] += amount;
        if head == sink {
            self.taken[tail] += amount;
        } else if tail == sink {
            self.taken[head] -= amount;
        }
        if let Some(edge) = edges.all.get_mut(step.to as usize) {
            edge.flow += amount;
            if edge.flow == amount {
                self.arcs.open(edges, step.to as usize);
            }
        }
        if let Some(edge) = edges.all.get_mut(step.from as usize) {
            edge.flow -= amount;
            if edge.flow == 0 {
                self.arcs.close(edges, step.from as usize);
            }
        }
    }

    pub(super) fn export(&self, prices: &mut [f64]) {
        prices.copy_from_slice(&self.prices[..prices.len()]);
    }
}
