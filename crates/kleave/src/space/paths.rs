//! Shortest paths along links, by Dijkstra's method. A search goes only as far as it is asked to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::links::{Links, NONE};
use crate::runtime::{Context, Error};

/// The distances that are kept from nodes that are no centres: this many, and this many for each node.
const KEPT: [usize; 2] = [2 << 20, 16];
/// A longer search from a node that is only tried as a centre is seldom asked for again.
const SHORT_SEARCH: usize = 1024;

const LANDMARKS: usize = 8;

type Distances = FxHashMap<u32, f64>;

pub(crate) struct Paths {
    /// Each node's neighbours and the lengths of the links to them, and where those begin.
    arcs: Vec<(u32, f64)>,
    starts: Vec<usize>,
    /// The piece of the network that each node is in.
    pieces: Vec<u32>,
    /// From each node to those nearest it. Keeping or dropping them never changes an answer.
    known: Vec<Mutex<Distances>>,
    held: AtomicUsize,
    /// The memory of searches that have ended.
    idle: Mutex<Vec<Search>>,
    landmarks: OnceLock<Vec<[f64; LANDMARKS]>>,
    /// No path is longer.
    pub greatest: f64,
    /// Whether the network is in several pieces.
    pub has_gaps: bool,
}

/// Distances that are not negative are in the order of their bits.
#[derive(Default)]
struct Search {
    /// The shortest found so far, for every node.
    distances: Vec<f64>,
    settled: Vec<u32>,
    frontier: BinaryHeap<Reverse<u128>>,
}

impl Search {
    fn restart(&mut self, nodes: usize, source: u32) {
        self.distances.resize(nodes, f64::INFINITY);
        let reached = self.settled.drain(..).chain(self.frontier.drain().map(|entry| entry.0 as u32));
        reached.for_each(|node| self.distances[node as usize] = f64::INFINITY);
        self.distances[source as usize] = 0.0;
        self.frontier.push(Reverse(source.into()));
    }

    /// The distance of the next nearest node. No shorter one is still to be found.
    #[inline(always)]
    fn horizon(&self) -> f64 {
        self.frontier.peek().map_or(f64::INFINITY, |entry| f64::from_bits((entry.0 >> 64) as u64))
    }

    /// Settles the nearest node, unless there is none left.
    #[inline(always)]
    fn step(&mut self, paths: &Paths) -> Option<()> {
        let (distance, node) = (self.horizon(), self.frontier.pop()?.0 as u32);
        if distance == self.distances[node as usize] {
            self.settled.push(node);
            for &(next, length) in paths.leaving(node) {
                if distance + length < self.distances[next as usize] {
                    self.distances[next as usize] = distance + length;
                    self.frontier.push(entry(distance + length, next.into()));
                }
            }
        }
        Some(())
    }

    fn distance(&mut self, paths: &Paths, node: u32) -> f64 {
        while self.horizon() <= self.distances[node as usize] && self.step(paths).is_some() {}
        self.distances[node as usize]
    }
}

#[inline(always)]
fn entry(key: f64, payload: u64) -> Reverse<u128> {
    Reverse(u128::from(key.to_bits()) << 64 | u128::from(payload))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Paths {
    pub fn new(nodes: usize, links: &[[u32; 2]], lengths: &[f64]) -> Self {
        let both_ways = |(&[a, b], &length): (&[u32; 2], &f64)| [(a, (b, length)), (b, (a, length))];
        let mut arcs: Vec<_> = links.iter().zip(lengths).flat_map(both_ways).collect();
        arcs.sort_by_key(|arc| arc.0);
        let components = Links::new(nodes, links).components();
        Self {
            starts: (0..=nodes).map(|node| arcs.partition_point(|arc| (arc.0 as usize) < node)).collect(),
            arcs: arcs.into_iter().map(|arc| arc.1).collect(),
            known: (0..nodes).map(|_| Mutex::default()).collect(),
            held: AtomicUsize::new(0),
            idle: Mutex::default(),
            landmarks: OnceLock::new(),
            greatest: nodes as f64 * lengths.iter().copied().fold(0.0, f64::max),
            has_gaps: components.count() > 1,
            pieces: components.of_node,
        }
    }

    pub fn nodes(&self) -> usize {
        self.known.len()
    }

    #[inline(always)]
    fn leaving(&self, node: u32) -> &[(u32, f64)] {
        &self.arcs[self.starts[node as usize]..self.starts[node as usize + 1]]
    }

    fn search<T>(&self, source: u32, job: impl FnOnce(&mut Search) -> T) -> T {
        let mut search = lock(&self.idle).pop().unwrap_or_default();
        search.restart(self.nodes(), source);
        let result = job(&mut search);
        lock(&self.idle).push(search);
        result
    }

    /// Adds what a search has settled to what is `known`, after going on to at least `count` nodes.
    fn keep(&self, search: &mut Search, known: &mut Distances, count: usize) {
        while search.settled.len() < count && search.step(self).is_some() {}
        // Searches from one node settle the others in one order.
        let news = search.settled.get(known.len()..).unwrap_or_default();
        self.held.fetch_add(news.len(), Relaxed);
        known.reserve(news.len());
        known.extend(news.iter().map(|&node| (node, search.distances[node as usize])));
    }

    /// Infinite if there is no path. The search is kept, since a centre is asked about again and again.
    pub fn distance(&self, centre: u32, node: u32) -> f64 {
        if self.pieces[centre as usize] != self.pieces[node as usize] {
            return f64::INFINITY;
        }
        let known = &mut *lock(&self.known[centre as usize]);
        known.get(&node).copied().unwrap_or_else(|| {
            self.search(centre, |search| {
                let distance = search.distance(self, node);
                // Doubling bounds the work of all searches that are begun again.
                self.keep(search, known, 2 * search.settled.len());
                distance
            })
        })
    }

    /// The distances from a node that may never be asked about again.
    pub fn distances(&self, source: u32, mut nodes: impl Iterator<Item = u32>, mut each: impl FnMut(f64)) {
        let known = &mut *lock(&self.known[source as usize]);
        let Some(unknown) = nodes.find(|node| known.get(node).map(|&distance| each(distance)).is_none())
        else {
            return;
        };
        self.search(source, |search| {
            for node in [unknown].into_iter().chain(nodes) {
                let is_joined = self.pieces[source as usize] == self.pieces[node as usize];
                each(if is_joined { search.distance(self, node) } else { f64::INFINITY });
            }
            if search.settled.len() <= SHORT_SEARCH && self.held.load(Relaxed) < KEPT[0] {
                self.keep(search, known, known.len() * 5 / 4);
            }
        });
    }

    /// Each node's distances from a few that lie far apart, or 0 where there is no path. Nodes that are
    /// near each other have nearly the same, so these can stand in for positions.
    pub fn coordinates(&self) -> &[[f64; LANDMARKS]] {
        self.landmarks.get_or_init(|| {
            let (mut all, mut gaps) =
                (vec![[0.0; LANDMARKS]; self.nodes()], vec![f64::INFINITY; self.nodes()]);
            let mut sizes = vec![0; self.nodes()];
            self.pieces.iter().for_each(|&piece| sizes[piece as usize] += 1);
            // The farthest from all earlier ones, in the largest piece.
            let remoteness =
                |gaps: &[f64], node: usize| (sizes[self.pieces[node] as usize], gaps[node].to_bits());
            for _ in 0..LANDMARKS {
                let landmark = (0..self.nodes()).max_by_key(|&node| remoteness(&gaps, node)).unwrap_or(0);
                self.search(landmark as u32, |search| {
                    while search.step(self).is_some() {}
                    for node in search.settled.iter().map(|&node| node as usize) {
                        all[node].rotate_right(1);
                        (all[node][0], gaps[node]) =
                            (search.distances[node], gaps[node].min(search.distances[node]));
                    }
                });
            }
            all
        })
    }

    /// The nodes that are at most `radius` from a source, in no order.
    pub fn within(&self, source: u32, radius: f64) -> Vec<u32> {
        self.search(source, |search| {
            while search.horizon() <= radius && search.step(self).is_some() {}
            search.settled.clone()
        })
    }

    /// For each of `nodes`, its `count` nearest among them as (distance, place in `nodes`), nearest first
    /// and padded with [`NONE`]. The search from each ends once it has met so many.
    pub fn neighbours(&self, cx: Context, nodes: &[u32], count: usize) -> Result<Vec<(f64, u32)>, Error> {
        let mut places = FxHashMap::<_, Vec<u32>>::default();
        nodes.iter().zip(0..).for_each(|(&node, place)| places.entry(node).or_default().push(place));
        let around = |search: &mut Search| {
            let (mut met, mut seen) = (Vec::<(f64, u32)>::new(), 0);
            while met.get(count - 1).is_none_or(|last| search.horizon() <= last.0)
                && search.step(self).is_some()
            {
                for node in &search.settled[std::mem::replace(&mut seen, search.settled.len())..] {
                    let here = places.get(node).into_iter().flatten();
                    met.extend(here.map(|&place| (search.distances[*node as usize], place)));
                }
            }
            met.sort_unstable_by_key(|&(distance, place)| (distance.to_bits(), place));
            met.resize(count, (f64::INFINITY, NONE));
            met
        };
        Ok(cx.map(nodes.to_vec(), |node| cx.proceed().map(|()| self.search(node, around)))?.concat())
    }

    /// If the searches have grown large, drops all but those from the `centres`.
    pub fn trim(&self, centres: impl Iterator<Item = u32>) {
        if self.held.load(Relaxed) > 2 * KEPT[0] + KEPT[1] * self.nodes() {
            let centres: FxHashSet<_> = centres.collect();
            for node in (0..self.nodes() as u32).filter(|node| !centres.contains(node)) {
                self.held.fetch_sub(std::mem::take(&mut *lock(&self.known[node as usize])).len(), Relaxed);
            }
        }
    }

    /// For each node, the `count` sources of least distance plus offset, as (distance, place in
    /// `sources`). One search from all of them settles each node `count` times.
    pub fn nearest(&self, sources: &[(u32, f64)], count: usize) -> Vec<(f64, u32)> {
        let least = sources.iter().map(|source| source.1).fold(f64::INFINITY, f64::min);
        let offsets: Vec<_> = sources.iter().map(|source| source.1 - least).collect();
        let key =
            |(distance, place): (f64, u32)| distance + offsets.get(place as usize).copied().unwrap_or(0.0);
        // Each node's best labels so far, in order. Only one that gets among them is searched on from.
        let (mut found, mut frontier) =
            (vec![(f64::INFINITY, NONE); self.nodes() * count], BinaryHeap::new());
        let offer = |found: &mut [(f64, u32)], node: u32, label: (f64, u32)| {
            let labels = &mut found[node as usize * count..][..count];
            let beats = |other: (f64, u32)| (key(label), label.1) < (key(other), other.1);
            let mut slot = labels.iter().position(|own| own.1 == label.1).unwrap_or(count - 1);
            beats(labels[slot]).then(|| {
                while slot > 0 && beats(labels[slot - 1]) {
                    (labels[slot], slot) = (labels[slot - 1], slot - 1);
                }
                labels[slot] = label;
                entry(key(label), u64::from(label.1) << 32 | u64::from(node))
            })
        };
        for (source, place) in sources.iter().zip(0..) {
            frontier.extend(offer(&mut found, source.0, (0.0, place)));
        }
        while let Some(Reverse(bits)) = frontier.pop() {
            let (place, node) = ((bits >> 32) as u32, bits as u32);
            let is_current =
                |label: &&(f64, u32)| label.1 == place && key(**label).to_bits() == (bits >> 64) as u64;
            if let Some(&(distance, _)) = found[node as usize * count..][..count].iter().find(is_current) {
                for &(next, length) in self.leaving(node) {
                    frontier.extend(offer(&mut found, next, (distance + length, place)));
                }
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Random;

    /// Against Floyd and Warshall's method, on networks in several pieces with many equal and zero lengths.
    #[test]
    fn every_query_agrees_with_all_pairs() {
        for seed in 0..200 {
            let random = &mut Random::new(seed, 0);
            let nodes = 2 + random.below(30);
            let links = Vec::from_iter(
                (0..random.below(2 * nodes)).map(|_| [0; 2].map(|_| random.below(nodes) as u32)),
            );
            let lengths = Vec::from_iter(links.iter().map(|_| random.below(4) as f64));
            let mut all = vec![f64::INFINITY; nodes * nodes];
            all.iter_mut().step_by(nodes + 1).for_each(|own| *own = 0.0);
            for (&[a, b], &length) in links.iter().zip(&lengths) {
                for pair in [a as usize * nodes + b as usize, b as usize * nodes + a as usize] {
                    all[pair] = all[pair].min(length);
                }
            }
            for (via, pair) in (0..nodes).flat_map(|via| (0..nodes * nodes).map(move |pair| (via, pair))) {
                all[pair] = all[pair].min(all[pair / nodes * nodes + via] + all[via * nodes + pair % nodes]);
            }
            let (paths, between) =
                (Paths::new(nodes, &links, &lengths), |a: u32, b: u32| all[a as usize * nodes + b as usize]);
            for _ in 0..60 {
                let [source, a, b] = [0; 3].map(|_| random.below(nodes) as u32);
                let mut found = Vec::new();
                paths.distances(source, [a, b].into_iter(), |distance| found.push(distance));
                assert_eq!(found, [between(source, a), between(source, b)]);
                assert_eq!(paths.distance(a, b), between(a, b));
                let mut near = paths.within(source, 3.0);
                near.sort_unstable();
                assert!(near.into_iter().eq((0..nodes as u32).filter(|&node| between(source, node) <= 3.0)));
            }
            let sources =
                Vec::from_iter((0..6).map(|_| (random.below(nodes) as u32, random.below(3) as f64)));
            let few = Vec::from_iter(sources.iter().map(|source| source.0));
            let by_one_search = paths.nearest(&Vec::from_iter(few.iter().map(|&node| (node, 0.0))), 3);
            let of_few = few.iter().flat_map(|&node| &by_one_search[node as usize * 3..][..3]);
            assert!(paths.neighbours(Context::serial(&()), &few, 3).unwrap().iter().eq(of_few));
            for (node, found) in (0..).zip(paths.nearest(&sources, 3).chunks(3)) {
                let mut ranked =
                    Vec::from_iter(sources.iter().map(|source| between(source.0, node)).zip(0u32..));
                ranked.retain(|label| label.0.is_finite());
                ranked.sort_by_key(|label| (label.0 + sources[label.1 as usize].1) as u64);
                ranked.resize(3, (f64::INFINITY, NONE));
                assert_eq!(found, ranked);
            }
        }
    }
}
