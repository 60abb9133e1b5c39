//! Descent to a local optimum: first towards the limits, then towards less cost.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::border::{Border, Target};
use super::regions::{Change, Layout, LinkedProblem, Regions, adjacency};
use crate::runtime::{Context, Error};

/// The most passes over all groups that levelling, and then polishing, may take.
const MAX_SWEEPS: usize = 40;
/// In one sweep, a group is given up after this many chains that failed.
const MAX_FAILURES: usize = 12;
/// Polishing ends with a sweep that gains less than this share of the first one's gain.
const MIN_GAIN: f64 = 0.02;

/// Improves connected groups by moves across their borders. They never get further from the rules.
pub(super) fn local_search(cx: Context, instance: LinkedProblem, layout: Layout) -> Result<Layout, Error> {
    let mut border = Border::new(layout.labels.len());
    let mut regions = Regions::new(instance, layout);
    level(cx, &mut regions, &mut border)?;
    polish(cx, &mut regions, &mut border)?;
    level(cx, &mut regions, &mut border)?;
    Ok(regions.into_layout())
}

fn neighbours(regions: &Regions) -> Vec<Vec<u32>> {
    adjacency(
        LinkedProblem { problem: regions.problem, links: regions.links, per_cut: 0.0 },
        &regions.partition.labels,
    )
}

fn polish(cx: Context, regions: &mut Regions, border: &mut Border) -> Result<(), Error> {
    let (mut active, mut greatest_gain) = (vec![true; regions.problem.groups()], 0.0f64);
    for _ in 0..MAX_SWEEPS {
        cx.proceed()?;
        let (mut changed, mut total) = (vec![false; active.len()], Change::default());
        for (a, others) in (0..).zip(neighbours(regions)) {
            for b in others.into_iter().filter(|&b| a < b && (active[a as usize] || active[b as usize])) {
                if let Some(change) = border.exchange(regions, [a, b], None) {
                    (changed[a as usize], changed[b as usize]) = (true, true);
                    total.add(change);
                    regions.partition.commit();
                }
            }
        }
        (active, greatest_gain) = (changed, greatest_gain.max(-total.cost));
        if total.penalty() == 0 && -total.cost <= MIN_GAIN * greatest_gain {
            break;
        }
    }
    Ok(())
}

/// Passes each group's surplus, or its need, along a chain of groups to one that can absorb it.
fn level(cx: Context, regions: &mut Regions, border: &mut Border) -> Result<(), Error> {
    let groups = 0..regions.problem.groups() as u32;
    let total_strain =
        |regions: &Regions| groups.clone().map(|group| regions.strain(group) as f64).sum::<f64>();
    let mut strain = total_strain(regions);
    for _ in 0..MAX_SWEEPS {
        if strain == 0.0 {
            break;
        }
        let mut chains = Chains { neighbours: neighbours(regions), blocked: FxHashSet::default() };
        for group in groups.clone() {
            cx.proceed()?;
            let mut failures = 0;
            while regions.strain(group) > 0 && failures < MAX_FAILURES {
                let miss = |load: &usize| regions.surplus(group, *load).abs();
                let load = (0..regions.per_unit.len())
                    .max_by(|a, b| miss(a).total_cmp(&miss(b)))
                    .unwrap_or_default();
                let flow = Flow { load, sign: if regions.surplus(group, load) > 0.0 { 1 } else { -1 } };
                let Some(chain) = chains.shortest(regions, group, flow) else { break };
                if let Some(hop) = pass_along(regions, border, &chain, flow) {
                    chains.blocked.insert((hop, flow));
                    failures += 1;
                }
            }
        }
        let before = std::mem::replace(&mut strain, total_strain(regions));
        if strain > 0.98 * before {
            break;
        }
    }
    Ok(())
}

/// A surplus of one load (`sign` 1), or a need (−1).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Flow {
    load: usize,
    sign: i64,
}

impl Flow {
    fn total(self, regions: &Regions, group: u32) -> i64 {
        regions.partition.loads(group as usize)[self.load]
    }

    /// How much of it a group can absorb before it passes a limit.
    fn slack(self, regions: &Regions, group: u32) -> i64 {
        let (limits, total) = (&regions.problem.limits[self.load], self.total(regions, group));
        if self.sign > 0 { limits.max[group as usize] - total } else { total - limits.min[group as usize] }
    }
}

struct Chains {
    neighbours: Vec<Vec<u32>>,
    /// Hops that have failed.
    blocked: FxHashSet<([u32; 2], Flow)>,
}

impl Chains {
    /// The fewest groups that lead from `start` to one with slack.
    fn shortest(&self, regions: &Regions, start: u32, flow: Flow) -> Option<Vec<u32>> {
        let mut came_from = FxHashMap::from_iter([(start, start)]);
        let mut queue = VecDeque::from([start]);
        while let Some(group) = queue.pop_front() {
            for &next in &self.neighbours[group as usize] {
                if came_from.contains_key(&next) || self.blocked.contains(&([group, next], flow)) {
                    continue;
                }
                came_from.insert(next, group);
                if flow.slack(regions, next) > 0 {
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

/// Shifts a load down a chain. If that does not help, undoes it and returns the hop that fell shortest.
fn pass_along(regions: &mut Regions, border: &mut Border, chain: &[u32], flow: Flow) -> Option<[u32; 2]> {
    let (Flow { load, sign }, mut total) = (flow, Change::default());
    let room = flow.slack(regions, chain[chain.len() - 1]).min(i64::MAX / 4);
    let mut wanted = (-flow.slack(regions, chain[0])).min(room);
    let mut weakest = (i64::MIN, [chain[0], chain[1]]);
    for pair in chain.windows(2).map(|hop| [hop[0], hop[1]]) {
        let held = flow.total(regions, pair[0]);
        let most = room.min(Flow { load, sign: -sign }.slack(regions, pair[0])).max(wanted);
        let range = if sign > 0 { [held - most, held - wanted] } else { [held + wanted, held + most] };
        total.add(border.exchange(regions, pair, Some(Target { load, range })).unwrap_or_default());
        let passed = sign * (held - flow.total(regions, pair[0]));
        weakest = weakest.max(((wanted - passed).abs(), pair));
        wanted = passed.min(-flow.slack(regions, pair[1])).min(room);
        if wanted <= 0 {
            break;
        }
    }
    if total.penalty() < 0 {
        regions.partition.commit();
        return None;
    }
    regions.partition.rewind(0);
    Some(weakest.1)
}
