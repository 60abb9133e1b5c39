//! Shortest paths along links, by Dijkstra's method. A search goes only as far as it is asked to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::links::{Links, NONE};

/// The distances that are kept from nodes that are no centres: this many, and this many for each node.
const KEPT: [usize; 2] = [1 << 20, 16];

pub(crate) struct Paths {
    /// For each node, its neighbours and the lengths of the links to them.
    arcs: Vec<Vec<(u32, f64)>>,
    /// The search from each node, so far. Keeping or dropping one never changes an answer.
    searches: Vec<Mutex<Search>>,
    held: AtomicUsize,
    /// No path is longer.
    pub greatest: f64,
    /// Whether the network is in several pieces.
    pub has_gaps: bool,
}

/// Distances that are not negative are in the order of their bits.
#[derive(Default)]
struct Search {
    settled: FxHashMap<u32, f64>,
    frontier: BinaryHeap<Reverse<(u64, u32)>>,
}

impl Search {
    fn from(source: u32) -> Self {
        Self { settled: FxHashMap::default(), frontier: BinaryHeap::from([Reverse((0, source))]) }
    }

    /// The next nearest node, and its distance.
    fn settle(&mut self, arcs: &[Vec<(u32, f64)>]) -> Option<(u32, f64)> {
        loop {
            let Reverse((bits, node)) = self.frontier.pop()?;
            let Entry::Vacant(entry) = self.settled.entry(node) else { continue };
            let distance = *entry.insert(f64::from_bits(bits));
            let open = arcs[node as usize].iter().filter(|(next, _)| !self.settled.contains_key(next));
            open.for_each(|&(next, length)| {
                self.frontier.push(Reverse(((distance + length).to_bits(), next)))
            });
            return Some((node, distance));
        }
    }

    fn distance(&mut self, arcs: &[Vec<(u32, f64)>], source: u32, target: u32) -> f64 {
        if let Some(&distance) = self.settled.get(&target) {
            return distance;
        } else if self.settled.is_empty() {
            *self = Self::from(source);
        }
        std::iter::from_fn(|| self.settle(arcs)).find(|at| at.0 == target).map_or(f64::INFINITY, |at| at.1)
    }
}

impl Paths {
    pub fn new(nodes: usize, links: &[[u32; 2]], lengths: &[f64]) -> Self {
        let mut arcs = vec![Vec::new(); nodes];
        for (&[a, b], &length) in links.iter().zip(lengths) {
            arcs[a as usize].push((b, length));
            arcs[b as usize].push((a, length));
        }
        Self {
            arcs,
            searches: (0..nodes).map(|_| Mutex::default()).collect(),
            held: AtomicUsize::new(0),
            greatest: nodes as f64 * lengths.iter().copied().fold(0.0, f64::max),
            has_gaps: Links::new(nodes, links).components().count() > 1,
        }
    }

    pub fn nodes(&self) -> usize {
        self.arcs.len()
    }

    fn search(&self, source: u32) -> MutexGuard<'_, Search> {
        self.searches[source as usize].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Infinite if there is no path. The search is kept, since a centre is asked about again and again.
    pub fn distance(&self, centre: u32, node: u32) -> f64 {
        let mut search = self.search(centre);
        let before = search.settled.len();
        let distance = search.distance(&self.arcs, centre, node);
        if search.settled.len() > before {
            self.held.fetch_add(search.settled.len() - before, Relaxed);
        }
        distance
    }

    /// The distances from a node that may never be asked about again.
    pub fn distances(&self, source: u32, nodes: impl Iterator<Item = u32>, mut each: impl FnMut(f64)) {
        if self.held.load(Relaxed) < KEPT[0] || !self.search(source).settled.is_empty() {
            return nodes.for_each(|node| each(self.distance(source, node)));
        }
        let mut search = Search::default();
        nodes.for_each(|node| each(search.distance(&self.arcs, source, node)));
    }

    /// The nodes that are at most `radius` from a source, in no order.
    pub fn within(&self, source: u32, radius: f64) -> impl Iterator<Item = u32> {
        let mut search = Search::from(source);
        std::iter::from_fn(move || search.settle(&self.arcs))
            .take_while(move |at| at.1 <= radius)
            .map(|at| at.0)
    }

    /// If the searches have grown large, drops all but those from the `centres`.
    pub fn trim(&self, centres: impl Iterator<Item = u32>) {
        if self.held.load(Relaxed) > KEPT[0] + KEPT[1] * self.arcs.len() {
            let centres: FxHashSet<_> = centres.collect();
            for node in (0..self.arcs.len() as u32).filter(|node| !centres.contains(node)) {
                self.held.fetch_sub(std::mem::take(&mut *self.search(node)).settled.len(), Relaxed);
            }
        }
    }

    /// For each node, the `count` sources of least distance plus offset, as (distance, place in
    /// `sources`). One search from all of them settles each node `count` times.
    pub fn nearest(&self, sources: &[(u32, f64)], count: usize) -> Vec<(f64, u32)> {
        let least = sources.iter().map(|source| source.1).fold(f64::INFINITY, f64::min);
        let entry = |distance: f64, place: u32, node: u32| {
            let key = distance + (sources[place as usize].1 - least);
            Reverse((key.to_bits(), place, node, distance.to_bits()))
        };
        let mut frontier: BinaryHeap<_> =
            sources.iter().zip(0..).map(|(source, place)| entry(0.0, place, source.0)).collect();
        let mut found = vec![(f64::INFINITY, NONE); self.arcs.len() * count];
        let vacancy = |found: &[(f64, u32)], node: u32, place: u32| {
            let mut slots = node as usize * count..(node as usize + 1) * count;
            slots.find(|&slot| [place, NONE].contains(&found[slot].1)).filter(|&slot| found[slot].1 == NONE)
        };
        while let Some(Reverse((_, place, node, bits))) = frontier.pop() {
            let (Some(slot), distance) = (vacancy(&found, node, place), f64::from_bits(bits)) else {
                continue;
            };
            found[slot] = (distance, place);
            for &(next, length) in &self.arcs[node as usize] {
                frontier.extend(vacancy(&found, next, place).map(|_| entry(distance + length, place, next)));
            }
        }
        found
    }
}
