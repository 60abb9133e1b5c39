//! The graph of groups. An arc from one to another costs the cheapest move of a point between them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::edges::Edges;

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
    queue: u32,
    /// Infinite if no move is left.
    pub cost: f64,
    pub from: u32,
    pub to: u32,
}

/// Most arcs never give up their cheapest move, so the others are put in order only when needed.
#[derive(Default)]
struct Queue {
    unsorted: Vec<Reverse<Move>>,
    heap: BinaryHeap<Reverse<Move>>,
}

#[derive(Default)]
pub(super) struct Arcs {
    leaving: Vec<Vec<Arc>>,
    /// For a pair of groups, the arc's place among those that leave the first.
    places: FxHashMap<u64, u32>,
    queues: Vec<Queue>,
}

/// Maps the bits of a float to an integer in the same order.
#[inline(always)]
fn sortable(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

impl Arcs {
    #[inline(always)]
    pub fn leaving(&self, group: usize) -> &[Arc] {
        &self.leaving[group]
    }

    /// Starts again from the present flow, reusing only memory.
    pub fn rebuild(&mut self, k: usize, edges: &Edges) {
        self.leaving.resize_with(k, Vec::new);
        self.leaving.iter_mut().for_each(Vec::clear);
        self.places.clear();
        for queue in &mut self.queues {
            let heap = std::mem::take(&mut queue.heap).into_vec();
            if heap.capacity() > queue.unsorted.capacity() {
                queue.unsorted = heap;
            }
            queue.unsorted.clear();
        }
        for (index, edge) in edges.all.iter().enumerate() {
            if edge.flow > 0 {
                self.open(edges, index);
            }
        }
    }

    /// Offers the moves away from an edge that has gained flow.
    #[inline(always)]
    pub fn open(&mut self, edges: &Edges, from: usize) {
        let source = edges.all[from];
        let arcs = &mut self.leaving[source.group as usize];
        for to in edges.span(source.point as usize).filter(|&to| to != from) {
            let (target, cost) = (edges.all[to].group, edges.all[to].cost - source.cost);
            let (from, to, queue) = (from as u32, to as u32, self.places.len());
            let place = *self.places.entry(pair(source.group, target)).or_insert_with(|| {
                arcs.push(Arc { target, queue: queue as u32, cost, from, to });
                self.queues.resize_with(self.queues.len().max(queue + 1), Queue::default);
                arcs.len() as u32 - 1
            });
            let arc = &mut arcs[place as usize];
            if cost < arc.cost {
                (arc.cost, arc.from, arc.to) = (cost, from, to);
            }
            self.queues[arc.queue as usize].unsorted.push(Reverse(Move { rank: sortable(cost), from, to }));
        }
    }

    /// Withdraws the moves away from an edge that has lost all its flow.
    pub fn close(&mut self, edges: &Edges, from: usize) {
        for arc in &mut self.leaving[edges.all[from].group as usize] {
            if arc.from as usize != from {
                continue;
            }
            let Queue { unsorted, heap } = &mut self.queues[arc.queue as usize];
            if heap.is_empty() {
                *heap = std::mem::take(unsorted).into();
            }
            heap.extend(unsorted.drain(..));
            while heap.peek().is_some_and(|Reverse(next)| edges.all[next.from as usize].flow == 0) {
                heap.pop();
            }
            (arc.cost, arc.from, arc.to) =
                heap.peek().map_or((f64::INFINITY, u32::MAX, 0), |&Reverse(Move { from, to, .. })| {
                    (edges.all[to as usize].cost - edges.all[from as usize].cost, from, to)
                });
        }
    }
}

#[inline(always)]
fn pair(from: u32, to: u32) -> u64 {
    u64::from(from) << 32 | u64::from(to)
}
