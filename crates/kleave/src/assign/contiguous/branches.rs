//! Finding what a change has cut off from a group, without walking the whole group.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::space::Sets;

/// One number for each node. Threads that work on different nodes can share it.
pub(crate) struct Marks(Vec<AtomicU32>);

impl Marks {
    pub fn new(nodes: usize) -> Self {
        Self(std::iter::repeat_with(AtomicU32::default).take(nodes).collect())
    }

    #[inline(always)]
    pub fn get(&self, node: u32) -> u32 {
        self.0[node as usize].load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, node: u32, mark: u32) {
        self.0[node as usize].store(mark, Relaxed);
    }
}

/// Working space, reused from search to search.
#[derive(Default)]
pub(crate) struct Branches {
    /// The nodes seen, each with the branch that saw it.
    queue: Vec<(u32, u32)>,
    sets: Sets,
    /// For each branch, its nodes that are seen but not yet visited.
    pending: Vec<u32>,
    /// The result of the latest search.
    pub cut_off: Vec<u32>,
}

impl Branches {
    /// Grows a branch from each seed, side by side, joining those that meet. The last one still
    /// growing is the trunk, and the nodes of the others are [`Branches::cut_off`]. False if there is
    /// no seed, or no answer within `max_visits`. `places` may hold anything, and is written over.
    pub fn search<I: Iterator<Item = u32>>(
        &mut self,
        seeds: impl Iterator<Item = u32>,
        fellows: impl Fn(u32) -> I,
        places: &Marks,
        max_visits: usize,
    ) -> bool {
        self.queue.clear();
        for seed in seeds {
            self.see(seed, self.queue.len() as u32, places);
        }
        let mut growing = self.queue.len();
        self.sets.reset(growing);
        self.pending.clear();
        self.pending.resize(growing, 1);
        let mut visits = 0;
        while growing > 1 && visits < max_visits {
            let (visited, branch) = self.queue[visits];
            let mut branch = self.sets.find(branch);
            visits += 1;
            for fellow in fellows(visited) {
                let Some(other) = self.see(fellow, branch, places) else {
                    self.pending[branch as usize] += 1;
                    continue;
                };
                let other = self.sets.find(other);
                if other != branch {
                    let pending = self.pending[branch as usize] + self.pending[other as usize];
                    branch = self.sets.join_roots(branch, other);
                    self.pending[branch as usize] = pending;
                    growing -= 1;
                }
            }
            if growing > 1 {
                self.pending[branch as usize] -= 1;
                growing -= usize::from(self.pending[branch as usize] == 0);
            }
        }
        self.cut_off.clear();
        let ended = self.queue[..visits]
            .iter()
            .filter(|&&(_, branch)| self.pending[self.sets.find(branch) as usize] == 0);
        self.cut_off.extend(ended.map(|&(node, _)| node));
        growing == 1
    }

    /// Returns the branch that has already seen `node`, or else queues it for `branch`.
    #[inline(always)]
    fn see(&mut self, node: u32, branch: u32, places: &Marks) -> Option<u32> {
        // A stale place cannot point at its own node, so the places never need clearing.
        let seen =
            self.queue.get(places.get(node) as usize).filter(|entry| entry.0 == node).map(|entry| entry.1);
        if seen.is_none() {
            places.set(node, self.queue.len() as u32);
            self.queue.push((node, branch));
        }
        seen
    }
}
