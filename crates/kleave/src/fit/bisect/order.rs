//! Which nodes are split, and in what order, as far as can be told from what is known.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::growth::{Growth, State};
use crate::problem::{Bisect, MAX_GROUPS, SplitBy, at_most};
use crate::runtime::Error;

/// Beyond the first unknown, nodes are tried ahead of need down to this share of its priority.
const FORESIGHT: f64 = 1.0 / 4.0;

#[derive(Default)]
pub(super) struct Order {
    pub splits: Vec<usize>,
    /// The last of them that no limit forced.
    pub last_chosen: Option<usize>,
    /// The order is final only if both of these are empty.
    pub to_measure: Vec<usize>,
    pub to_try: Vec<usize>,
}

/// Limits come first, then the priority, then more mass, then the older leaf.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_forced: bool,
    priority: u64,
    mass: i64,
    age: Reverse<usize>,
    node: usize,
}

impl Order {
    /// No `barred` node is split unless a limit forces it.
    pub fn new(growth: &Growth, bisect: &Bisect, barred: &[usize]) -> Result<Self, Error> {
        let (options, masses) = (growth.options, &growth.stats.masses);
        let max_mass = bisect.max_size.map_or(i64::MAX, |size| at_most(size / masses.weighing.unit));
        if let Some(max) = bisect.max_size.filter(|_| masses.heaviest > max_mass) {
            return Err(Error::HeavyRow { weight: masses.weight(masses.heaviest), max });
        }
        let k = options.k.unwrap_or(1);
        let (mut order, mut leaves) = (Self::default(), BinaryHeap::new());
        let (mut fresh, mut unranked) = (0..1, Vec::new());
        let (mut count, mut last_priority, mut floor) = (1, 0.0, None);
        loop {
            for (node, age) in std::mem::take(&mut fresh).zip(2 * count..) {
                let leaf = &growth.nodes[node];
                let mass = leaf.totals.masses[0];
                let needs_extent = bisect.max_radius.is_some() || bisect.split_by == SplitBy::Sse;
                if needs_extent && leaf.extent.is_none() && mass <= max_mass {
                    order.to_measure.push(node);
                    floor = floor.or(Some(last_priority * FORESIGHT));
                    continue;
                }
                let (sse, reach) = leaf.extent.unwrap_or_default();
                let is_forced = mass > max_mass
                    || bisect.max_radius.is_some_and(|max| options.metric.distance(reach) > max);
                let priority = match (bisect.split_by, &leaf.split) {
                    (_, State::Uniform) if mass > max_mass => {
                        return Err(Error::Unsplittable {
                            size: masses.weight(mass),
                            max: masses.weight(max_mass),
                        });
                    }
                    (_, State::Uniform) => continue,
                    _ if !is_forced && barred.contains(&node) => continue,
                    (SplitBy::Gain, State::Tried(trial)) => trial.gain,
                    (SplitBy::Gain, State::Untried) if !is_forced => {
                        unranked.push(node);
                        continue;
                    }
                    (SplitBy::Sse, _) if mass <= max_mass => sse,
                    _ => mass as f64,
                };
                leaves.push(Rank { is_forced, priority: priority.to_bits(), mass, age: Reverse(age), node });
            }
            let is_forced = leaves.peek().is_some_and(|next| next.is_forced);
            if !is_forced && count >= k {
                break;
            } else if !is_forced && !unranked.is_empty() {
                order.to_try.append(&mut unranked);
                floor = floor.or(Some(last_priority * FORESIGHT));
            }
            let Some(next) = leaves.pop() else { break };
            last_priority = f64::from_bits(next.priority);
            if !is_forced && floor.is_some_and(|floor| last_priority < floor) {
                break;
            }
            count += 1;
            if count > MAX_GROUPS {
                return Err(Error::LimitsNeedMore { needed: count, k: MAX_GROUPS });
            }
            if let State::Tried(trial) = &growth.nodes[next.node].split {
                order.splits.push(next.node);
                order.last_chosen = if is_forced { order.last_chosen } else { Some(next.node) };
                fresh = trial.children..trial.children + 2;
            } else {
                order.to_try.push(next.node);
                floor = floor.or(Some(last_priority * FORESIGHT));
            }
        }
        Ok(order)
    }
}
