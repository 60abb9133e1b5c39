//! Descent to a local optimum: first towards the size limits, then towards less squared error.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::border::Border;
use super::partition::{ANY_SIZE, Partition};
use crate::runtime::{Error, Monitor};

/// The most passes over all groups that levelling, and then polishing, may take.
const MAX_SWEEPS: usize = 40;
/// In one sweep, a group is given up after this many chains that failed.
const MAX_FAILURES: usize = 12;
/// Polishing ends with a sweep that gains less than this share of the squared error.
const MIN_GAIN: f64 = 2e-4;

/// Improves a partition by moves across borders. It never gets further from its limits.
pub(crate) fn local_search(partition: &mut Partition, monitor: &dyn Monitor) -> Result<(), Error> {
    let mut border = Border::new(partition.labels.len());
    level(partition, &mut border, monitor)?;
    polish(partition, &mut border, monitor)?;
    level(partition, &mut border, monitor)
}

fn polish(partition: &mut Partition, border: &mut Border, monitor: &dyn Monitor) -> Result<(), Error> {
    let mut active = vec![true; partition.goal.k()];
    for _ in 0..MAX_SWEEPS {
        monitor.proceed()?;
        let before = partition.grade();
        let mut changed = vec![false; active.len()];
        for (a, others) in (0..).zip(partition.neighbours()) {
            for b in others.into_iter().filter(|&b| a < b && (active[a as usize] || active[b as usize])) {
                // Only the first group is scanned, which matters when a hub's group borders thousands.
                let pair =
                    if partition.members(a).len() <= partition.members(b).len() { [a, b] } else { [b, a] };
                if border.exchange(partition, pair, pair.map(|group| partition.range(group))) {
                    (changed[a as usize], changed[b as usize]) = (true, true);
                    partition.commit();
                }
            }
        }
        active = changed;
        let after = partition.grade();
        if after.squared_misses == before.squared_misses && after.sse >= before.sse * (1.0 - MIN_GAIN) {
            break;
        }
    }
    Ok(())
}

/// Passes each group's surplus, or its need, along a chain of groups to one that can absorb it.
fn level(partition: &mut Partition, border: &mut Border, monitor: &dyn Monitor) -> Result<(), Error> {
    let mut misses = partition.grade().squared_misses;
    for _ in 0..MAX_SWEEPS {
        if misses == 0 {
            break;
        }
        let mut chains = Chains { neighbours: partition.neighbours(), blocked: FxHashSet::default() };
        for group in partition.groups() {
            monitor.proceed()?;
            let mut failures = 0;
            while partition.excess(group) > 0 && failures < MAX_FAILURES {
                let sign = if partition.mass(group) > partition.range(group)[1] { 1 } else { -1 };
                let Some(chain) = chains.shortest(partition, group, sign) else { break };
                if let Some(hop) = pass_along(partition, border, &chain, sign) {
                    chains.blocked.insert((hop, sign));
                    failures += 1;
                }
            }
        }
        let before = std::mem::replace(&mut misses, partition.grade().squared_misses);
        if misses as f64 > 0.98 * before as f64 {
            break;
        }
    }
    Ok(())
}

/// How much a group can take (`sign` 1) or give (−1) before it passes its limit.
fn slack(partition: &Partition, group: u32, sign: i64) -> i64 {
    let ([least, most], mass) = (partition.range(group), partition.mass(group));
    if sign > 0 { most - mass } else { mass - least }
}

struct Chains {
    neighbours: Vec<Vec<u32>>,
    /// Hops, with their direction, that have failed.
    blocked: FxHashSet<([u32; 2], i64)>,
}

impl Chains {
    /// The fewest groups that lead from `start` to one with slack.
    fn shortest(&self, partition: &Partition, start: u32, sign: i64) -> Option<Vec<u32>> {
        let mut came_from = FxHashMap::from_iter([(start, start)]);
        let mut queue = VecDeque::from([start]);
        while let Some(group) = queue.pop_front() {
            for &next in &self.neighbours[group as usize] {
                if came_from.contains_key(&next) || self.blocked.contains(&([group, next], sign)) {
                    continue;
                }
                came_from.insert(next, group);
                if slack(partition, next, sign) > 0 {
                    let back = std::iter::successors(Some(next), |&at| (at != start).then(|| came_from[&at]));
                    let mut chain: Vec<u32> = back.collect();
                    chain.reverse();
                    return Some(chain);
                }
                queue.push_back(next);
            }
        }
        None
    }
}

/// Shifts mass down a chain. If that does not help, undoes it and returns the hop that fell shortest.
fn pass_along(partition: &mut Partition, border: &mut Border, chain: &[u32], sign: i64) -> Option<[u32; 2]> {
    let misses = |partition: &Partition| {
        chain.iter().map(|&group| i128::from(partition.excess(group)).pow(2)).sum::<i128>()
    };
    let before = misses(partition);
    let room = slack(partition, chain[chain.len() - 1], sign)
        .min(partition.goal.unit as i64 * partition.labels.len() as i64);
    let mut wanted = partition.excess(chain[0]).min(room);
    let mut weakest = (i64::MIN, [chain[0], chain[1]]);
    for pair in chain.windows(2).map(|hop| [hop[0], hop[1]]) {
        let mass = partition.mass(pair[0]);
        let most = room.min(slack(partition, pair[0], -sign)).max(wanted);
        let target = if sign > 0 { [mass - most, mass - wanted] } else { [mass + wanted, mass + most] };
        border.exchange(partition, pair, [target, ANY_SIZE]);
        let passed = sign * (mass - partition.mass(pair[0]));
        weakest = weakest.max(((wanted - passed).abs(), pair));
        wanted = passed.min(-slack(partition, pair[1], sign)).min(room);
        if wanted <= 0 {
            break;
        }
    }
    let helped = misses(partition) < before;
    if helped {
        partition.commit()
    } else {
        partition.rewind(0)
    }
    (!helped).then_some(weakest.1)
}
