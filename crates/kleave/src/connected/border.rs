//! Moving single nodes across the border of two groups without breaking either.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::links::Sets;
use super::partition::{Partition, Range, excess};
use crate::cells::squared;

/// An exchange ends after this many moves without a new best.
const PATIENCE: usize = 12;

/// A node stays if this many others do not show what its leaving would cut off.
const MAX_VISITS: usize = 600;

/// Working space, reused from exchange to exchange.
pub(super) struct Border {
    /// The number of the exchange in which each node last moved: it moves only once in each.
    moved_in: Vec<u32>,
    exchanges: u32,
    /// The number of the search in which each node was last seen, and the branch that saw it.
    seen: Vec<(u64, u32)>,
    searches: u64,
    queue: Vec<u32>,
    branches: Sets,
    /// For each branch, its queued nodes.
    pending: Vec<u32>,
    leavers: Vec<u32>,
}

impl Border {
    pub fn new(nodes: usize) -> Self {
        Self {
            moved_in: vec![0; nodes],
            exchanges: 0,
            seen: vec![(0, 0); nodes],
            searches: 0,
            queue: Vec::new(),
            branches: Sets::default(),
            pending: Vec::new(),
            leavers: Vec::new(),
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
            if !self.find_leavers(partition, node) {
                continue;
            }
            let mass: i64 = self.leavers.iter().map(|&node| graph.mass(node)).sum();
            if misses(partition, if side == 0 { -mass } else { mass }) > now.max(best.0 + leeway) {
                continue;
            }
            self.leavers.iter().for_each(|&node| partition.shift(node, to));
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

    /// Lists `node` and the branches of its group that hang on it alone. The branches are explored
    /// side by side, and the last one still growing stays. False if the node cannot leave.
    fn find_leavers(&mut self, partition: &Partition, node: u32) -> bool {
        let group = partition.label(node);
        let fellows = |of: u32| {
            partition
                .goal
                .graph
                .links
                .of(of)
                .iter()
                .copied()
                .filter(move |&other| other != node && partition.label(other) == group)
        };
        self.searches += 1;
        self.queue.clear();
        self.queue.extend(fellows(node));
        let mut growing = self.queue.len();
        self.branches.reset(growing);
        self.pending.clear();
        self.pending.resize(growing, 1);
        (0..)
            .zip(&self.queue)
            .for_each(|(branch, &first)| self.seen[first as usize] = (self.searches, branch));
        let mut visits = 0;
        while growing > 1 {
            if visits == MAX_VISITS {
                return false;
            }
            let visited = self.queue[visits];
            visits += 1;
            let mut branch = self.branches.find(self.seen[visited as usize].1);
            for other in fellows(visited) {
                let (search, other_branch) = self.seen[other as usize];
                if search != self.searches {
                    self.seen[other as usize] = (self.searches, branch);
                    self.pending[branch as usize] += 1;
                    self.queue.push(other);
                } else if self.branches.find(other_branch) != branch {
                    let other_branch = self.branches.find(other_branch);
                    let pending = self.pending[branch as usize] + self.pending[other_branch as usize];
                    branch = self.branches.join_roots(branch, other_branch);
                    self.pending[branch as usize] = pending;
                    growing -= 1;
                }
            }
            if growing > 1 {
                self.pending[branch as usize] -= 1;
                growing -= usize::from(self.pending[branch as usize] == 0);
            }
        }
        self.leavers.clear();
        self.leavers.push(node);
        for &other in &self.queue[..visits] {
            if self.pending[self.branches.find(self.seen[other as usize].1) as usize] == 0 {
                self.leavers.push(other);
            }
        }
        growing == 1
    }
}

/// An integer that sorts as `x` does.
fn ordered(x: f64) -> i64 {
    let bits = x.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}
