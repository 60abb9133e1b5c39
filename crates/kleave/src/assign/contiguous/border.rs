//! Moving single nodes across the border of two groups without breaking either.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::branches::{Branches, Marks};
use super::partition::{Partition, Range, excess};
use crate::space::squared;

/// An exchange ends after this many moves without a new best.
const PATIENCE: usize = 12;
/// A node stays if this many others do not show what its leaving would cut off.
const MAX_VISITS: usize = 600;

/// Working space, reused from exchange to exchange.
pub(super) struct Border {
    /// The number of the exchange in which each node last moved: it moves only once in each.
    moved_in: Vec<u32>,
    exchanges: u32,
    places: Marks,
    branches: Branches,
}

impl Border {
    pub fn new(nodes: usize) -> Self {
        Self {
            moved_in: vec![0; nodes],
            exchanges: 0,
            places: Marks::new(nodes),
            branches: Branches::default(),
        }
    }

    /// Trades border nodes between two groups, cheapest first and through worse states, then keeps
    /// the best state met: the nearest to `ranges`, then the least squared error. Returns whether
    /// that is a change.
    pub fn exchange(&mut self, partition: &mut Partition, pair: [u32; 2], ranges: [Range; 2]) -> bool {
        let (goal, graph) = (partition.goal, partition.goal.graph);
        self.exchanges += 1;
        let centres = pair.map(|group| partition.centre(group));
        let offer = |node: u32, side: usize| {
            let loss =
                squared(graph.point(node), &centres[1 - side]) - squared(graph.point(node), &centres[side]);
            Reverse((ordered(loss), node))
        };
        let touches = |partition: &Partition, node: u32, group: u32| {
            graph.links.of(node).iter().any(|&other| partition.label(other) == group)
        };
        let mut offers = [BinaryHeap::new(), BinaryHeap::new()];
        for &node in partition.members(pair[0]).iter().filter(|&&node| touches(partition, node, pair[1])) {
            offers[0].push(offer(node, 0));
            let across = graph.links.of(node).iter().filter(|&&other| partition.label(other) == pair[1]);
            offers[1].extend(across.map(|&other| offer(other, 1)));
        }
        // The squared misses if the first group gained `change` from the second.
        let misses = |partition: &Partition, change: i64| {
            let miss = |side: usize, change: i64| {
                i128::from(excess(partition.mass(pair[side]) + change, ranges[side])).pow(2)
            };
            miss(0, change) + miss(1, -change)
        };
        let standing =
            |partition: &Partition| (misses(partition, 0), partition.cost(pair[0]) + partition.cost(pair[1]));
        let start = partition.mark();
        let (mut best, mut best_mark, mut idle) = (standing(partition), start, 0);
        let rounding = 1e-13 * best.1.abs();
        let leeway = 2 * ((4.0 * goal.unit) as i128).pow(2);
        while idle < PATIENCE {
            let now = misses(partition, 0);
            let cheaper = usize::from(offers[1].peek() > offers[0].peek());
            let relief = [misses(partition, -1), misses(partition, 1)];
            let side = (0..2).find(|&side| relief[side] < now).unwrap_or(cheaper);
            let Some(Reverse((_, node))) = offers[side].pop() else { break };
            let (from, to) = (pair[side], pair[1 - side]);
            if self.moved_in[node as usize] == self.exchanges
                || partition.label(node) != from
                || !touches(partition, node, to)
            {
                continue;
            }
            self.moved_in[node as usize] = self.exchanges;
            let Some(leavers) = self.leavers(partition, node) else { continue };
            let mass = graph.mass_of(leavers);
            if misses(partition, if side == 0 { -mass } else { mass }) > now.max(best.0 + leeway) {
                continue;
            }
            leavers.iter().for_each(|&node| partition.shift(node, to));
            let exposed = graph.links.of(node).iter().filter(|&&other| partition.label(other) == from);
            offers[side].extend(exposed.map(|&other| offer(other, side)));
            let reached = standing(partition);
            idle += 1;
            if reached < (best.0, best.1 - rounding) {
                (best, best_mark, idle) = (reached, partition.mark(), 0);
            }
        }
        partition.rewind(best_mark);
        if best_mark > start && !pair.iter().all(|&group| partition.is_compact(group)) {
            partition.rewind(start);
        }
        partition.mark() > start
    }

    /// `node` and the branches of its group that hang on it alone, or `None` if it cannot leave.
    fn leavers(&mut self, partition: &Partition, node: u32) -> Option<&[u32]> {
        let group = partition.label(node);
        let fellows = |of: u32| {
            let neighbours = partition.goal.graph.links.of(of).iter().copied();
            neighbours.filter(move |&other| other != node && partition.label(other) == group)
        };
        let can_leave = self.branches.search(fellows(node), fellows, &self.places, MAX_VISITS);
        self.branches.cut_off.push(node);
        can_leave.then_some(&self.branches.cut_off)
    }
}

/// An integer that sorts as `x` does.
fn ordered(x: f64) -> i64 {
    let bits = x.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}
