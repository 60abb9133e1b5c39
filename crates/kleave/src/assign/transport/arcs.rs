//! The residual graph, reduced to the groups. An arc from one group to another costs the cheapest
//! move of a point between them.
//!
//! The nodes are the groups, then the sink, then the hubs. A hub is a point with so many edges that
//! a move for each pair of them would be too many, so it keeps a node of its own.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::edges::Edges;
use crate::numeric::sortable;
use crate::runtime::Context;

/// Stands for the edge at an end of a move that is a hub or the sink, and so has none.
pub(super) const NO_EDGE: u32 = u32::MAX;
/// A point with more edges than this is a hub, if it is heavy: it outweighs a mean group, so there are
/// fewer hubs than groups.
const HUB_EDGES: usize = 16;
/// The most moves that a queue keeps room for between two flows.
const LONG_QUEUE: usize = 128;
/// For a small group that loses a point or two, reading this many points again costs less than queues do.
const RESCANS: usize = 160;

/// Flow leaves one edge of a point for another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Move {
    /// The change in cost, as an integer that sorts alike.
    rank: i64,
    from: u32,
    to: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub target: u32,
    /// Its other moves, once the node that it leaves has lost a point.
    queue: u32,
    /// Infinite if no move is left.
    pub cost: f64,
    pub from: u32,
    pub to: u32,
}

#[derive(Default)]
struct Node {
    leaving: Vec<Arc>,
    /// The edges that have gained flow since the moves were last put in their queues.
    arrivals: Vec<u32>,
    /// How many more arrivals it may read again before it takes to queues.
    rescans: usize,
}

#[derive(Default)]
pub(super) struct Arcs {
    nodes: Vec<Node>,
    /// The point of each hub, and the node of each such point.
    pub hubs: Vec<u32>,
    hub_nodes: FxHashMap<u32, u32>,
    /// Most arcs never give up their cheapest move, so the others are put in order only when needed.
    queues: Vec<Queue>,
    queues_in_use: usize,
    /// For each node, its place among the arcs that leave the group in hand. Stale entries are harmless.
    places: Vec<u32>,
}

#[derive(Default)]
struct Queue {
    unsorted: Vec<Reverse<Move>>,
    heap: BinaryHeap<Reverse<Move>>,
}

impl Arcs {
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }

    #[inline(always)]
    pub fn leaving(&self, node: usize) -> &[Arc] {
        &self.nodes[node].leaving
    }

    /// Starts again from the present flow, reusing only memory.
    pub fn rebuild(&mut self, cx: Context, k: usize, edges: &Edges, is_heavy: impl Fn(usize) -> bool) {
        self.hubs = (0..edges.points() as u32)
            .filter(|&point| edges.span(point as usize).len() > HUB_EDGES && is_heavy(point as usize))
            .collect();
        self.hub_nodes = self.hubs.iter().copied().zip(k as u32 + 1..).collect();
        self.nodes.resize_with(k + 1 + self.hubs.len(), Node::default);
        self.places.resize(self.nodes.len(), 0);
        // A queue serves another arc each time, so all would come to keep the memory of the longest.
        let is_long = |queue: &&mut Queue| queue.unsorted.capacity() + queue.heap.capacity() > LONG_QUEUE;
        self.queues[..self.queues_in_use]
            .iter_mut()
            .filter(is_long)
            .for_each(|queue| *queue = Queue::default());
        self.queues_in_use = 0;
        for node in &mut self.nodes {
            node.leaving.clear();
            node.arrivals.clear();
            node.rescans = RESCANS;
        }
        for (&point, node) in self.hubs.iter().zip(&mut self.nodes[k + 1..]) {
            node.leaving.extend(edges.span(point as usize).map(|to| {
                let (target, cost) = (edges.all[to].group, edges.all[to].cost);
                Arc { target, queue: NO_EDGE, cost, from: NO_EDGE, to: to as u32 }
            }));
        }
        let (nodes, hub_nodes) = (self.nodes.len(), &self.hub_nodes);
        let size = (k * cx.part_size(edges.points())).div_ceil(edges.points().max(1));
        cx.each(self.nodes[..k].chunks_mut(size).zip((0..).step_by(size)).collect(), |(groups, first)| {
            for (edge, index) in edges.all.iter().zip(0..) {
                if edge.flow > 0
                    && let Some(group) = groups.get_mut((edge.group as usize).wrapping_sub(first))
                {
                    group.arrivals.push(index);
                }
            }
            let mut places = vec![0; nodes];
            for Node { leaving, arrivals, .. } in groups {
                // Reading them all first lets the cache misses overlap.
                let ends =
                    arrivals.iter().map(|&from| edges.span(edges.all[from as usize].point as usize).end);
                std::hint::black_box(ends.sum::<usize>());
                arrivals.iter().for_each(|&from| Self::offer(hub_nodes, edges, from, leaving, &mut places));
            }
        });
    }

    /// Calls `visit` with the target of each move away from an edge, its cost, and its new edge.
    #[inline(always)]
    fn moves(
        hub_nodes: &FxHashMap<u32, u32>,
        edges: &Edges,
        from: usize,
        mut visit: impl FnMut(u32, f64, u32),
    ) {
        let source = edges.all[from];
        let span = edges.span(source.point as usize);
        if span.len() > HUB_EDGES
            && let Some(&hub) = hub_nodes.get(&source.point)
        {
            return visit(hub, -source.cost, NO_EDGE);
        }
        for to in span.filter(|&to| to != from) {
            visit(edges.all[to].group, edges.all[to].cost - source.cost, to as u32);
        }
    }

    /// Lowers the arcs to the moves away from an edge. `places` must be those of its group.
    #[inline(always)]
    fn offer(
        hub_nodes: &FxHashMap<u32, u32>,
        edges: &Edges,
        from: u32,
        arcs: &mut Vec<Arc>,
        places: &mut [u32],
    ) {
        Self::moves(hub_nodes, edges, from as usize, |target, cost, to| {
            let place = &mut places[target as usize];
            match arcs.get_mut(*place as usize).filter(|arc| arc.target == target) {
                Some(arc) if cost < arc.cost => (arc.cost, arc.from, arc.to) = (cost, from, to),
                Some(_) => {}
                None => {
                    *place = arcs.len() as u32;
                    arcs.push(Arc { target, queue: NO_EDGE, cost, from, to });
                }
            }
        });
    }

    fn take_in_hand(&mut self, group: usize) {
        self.nodes[group]
            .leaving
            .iter()
            .zip(0..)
            .for_each(|(arc, place)| self.places[arc.target as usize] = place);
    }

    /// Offers the moves away from an edge that has gained flow.
    pub fn open(&mut self, edges: &Edges, from: usize) {
        let group = edges.all[from].group as usize;
        self.take_in_hand(group);
        let Node { leaving, arrivals, .. } = &mut self.nodes[group];
        Self::offer(&self.hub_nodes, edges, from as u32, leaving, &mut self.places);
        arrivals.push(from as u32);
    }

    /// Withdraws the moves away from an edge that has lost all its flow.
    pub fn close(&mut self, edges: &Edges, from: usize) {
        let group = edges.all[from].group as usize;
        match self.nodes[group].rescans.checked_sub(self.nodes[group].arrivals.len()) {
            Some(left) if left > 0 => {
                self.nodes[group].rescans = left;
                return self.rescan(edges, from);
            }
            _ => self.nodes[group].rescans = 0,
        }
        self.queue_arrivals(edges, group);
        for arc in self.nodes[group].leaving.iter_mut().filter(|arc| arc.from as usize == from) {
            (arc.cost, arc.from) = (f64::INFINITY, NO_EDGE);
            let Some(Queue { unsorted, heap }) = self.queues.get_mut(arc.queue as usize) else { continue };
            if heap.is_empty() {
                *heap = std::mem::replace(unsorted, std::mem::take(heap).into_vec()).into();
            }
            heap.extend(unsorted.drain(..));
            while heap.peek().is_some_and(|Reverse(next)| edges.all[next.from as usize].flow == 0) {
                heap.pop();
            }
            if let Some(&Reverse(Move { rank, from, to })) = heap.peek() {
                (arc.cost, arc.from, arc.to) =
                    (f64::from_bits(sortable(f64::from_bits(rank as u64)) as u64), from, to);
            }
        }
    }

    /// As [`Arcs::close`], for a group whose edges with flow are all still among its arrivals.
    fn rescan(&mut self, edges: &Edges, from: usize) {
        let group = edges.all[from].group as usize;
        self.take_in_hand(group);
        let Node { leaving, arrivals, .. } = &mut self.nodes[group];
        for arc in leaving.iter_mut().filter(|arc| arc.from as usize == from) {
            (arc.cost, arc.from) = (f64::INFINITY, NO_EDGE);
        }
        arrivals.retain(|&from| edges.all[from as usize].flow != 0);
        arrivals
            .iter()
            .for_each(|&from| Self::offer(&self.hub_nodes, edges, from, leaving, &mut self.places));
    }

    fn queue_arrivals(&mut self, edges: &Edges, group: usize) {
        if self.nodes[group].arrivals.is_empty() {
            return;
        }
        self.take_in_hand(group);
        let Node { leaving, arrivals, .. } = &mut self.nodes[group];
        for from in arrivals.drain(..).filter(|&from| edges.all[from as usize].flow != 0) {
            Self::moves(&self.hub_nodes, edges, from as usize, |target, cost, to| {
                let arc = &mut leaving[self.places[target as usize] as usize];
                if arc.queue == NO_EDGE {
                    (arc.queue, self.queues_in_use) = (self.queues_in_use as u32, self.queues_in_use + 1);
                    self.queues.resize_with(self.queues.len().max(self.queues_in_use), Queue::default);
                    let Queue { unsorted, heap } = &mut self.queues[arc.queue as usize];
                    unsorted.clear();
                    heap.clear();
                }
                self.queues[arc.queue as usize].unsorted.push(Reverse(Move {
                    rank: sortable(cost),
                    from,
                    to,
                }));
            });
        }
    }
}
