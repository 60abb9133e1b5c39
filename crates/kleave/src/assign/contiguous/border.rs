//! Trading units across the border of two groups without breaking either: the refinement of Fiduccia
//! and Mattheyses (1982), in which a unit takes along any branch that hangs on it alone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::branches::{Branches, Marks};
use super::regions::{Change, Regions, whole_strain};
use crate::numeric::sortable;

/// An exchange ends after this many moves without a new best.
const PATIENCE: usize = 12;
/// On the way, two groups may each stray this many average units further from their limits.
const LEEWAY: f64 = 4.0;
/// A unit stays if this many others do not show what its leaving would cut off.
pub(super) const MAX_VISITS: usize = 600;

/// The total of one load that the first of two groups should end up with, in place of their limits.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub load: usize,
    pub range: [i64; 2],
}

/// Working space, reused from exchange to exchange.
pub(super) struct Border {
    /// The number of the exchange in which each unit last moved: it moves only once in each.
    moved_in: Vec<u32>,
    exchanges: u32,
    places: Marks,
    branches: Branches,
}

impl Border {
    pub fn new(units: usize) -> Self {
        Self {
            moved_in: vec![0; units],
            exchanges: 0,
            places: Marks::new(units),
            branches: Branches::default(),
        }
    }

    /// Trades units between two groups, cheapest first and through worse states, then keeps the best
    /// state met: the least penalty, then the least cost. Returns the change, if it made one.
    pub fn exchange(
        &mut self,
        regions: &mut Regions,
        pair: [u32; 2],
        target: Option<Target>,
    ) -> Option<Change> {
        let (links, units, outside) = (regions.links, &*regions.problem.units, regions.outside());
        self.exchanges += 1;
        let touches = |regions: &Regions, unit: u32, group: u32| {
            links.of(unit).len() <= MAX_VISITS
                && (Some(group) == outside
                    || links.of(unit).iter().any(|&other| regions.label(other) == group))
        };
        let faint = 1e-6 * regions.problem.costs.least_weight;
        let offer = |regions: &Regions, unit: u32, side: usize| {
            let Change { cost, faults, .. } = regions.change(unit, pair[1 - side]);
            Reverse((faults.signum(), sortable(cost / units.all[unit as usize].weight.max(faint)), unit))
        };
        // Only the smaller group is scanned, which matters when a hub's group borders thousands.
        let size = |side: &usize| (Some(pair[*side]) == outside, regions.members(pair[*side]).len());
        let (near, mut offers) = (usize::from(size(&1) < size(&0)), [BinaryHeap::new(), BinaryHeap::new()]);
        for &unit in regions.members(pair[near]) {
            let is_across = |other: &&u32| regions.label(**other) == pair[1 - near];
            let mut across = links.of(unit).iter().filter(is_across).peekable();
            if across.peek().is_some() || Some(pair[1 - near]) == outside {
                offers[near].push(offer(regions, unit, near));
                offers[1 - near].extend(across.map(|&other| offer(regions, other, 1 - near)));
            }
        }
        // Above 0 if the first group should give, and below if it should take.
        let surplus = |regions: &Regions| match target {
            Some(Target { load, range: [least, most] }) => {
                let total = regions.partition.loads(pair[0] as usize)[load];
                (total - total.clamp(least, most)) as f64 * regions.per_unit[load]
            }
            None => (0..units.width)
                .map(|load| regions.surplus(pair[0], load) - regions.surplus(pair[1], load))
                .sum(),
        };
        let standing = |regions: &Regions, total: Change| match target {
            Some(_) => (total.faults + whole_strain(surplus(regions).abs()), total.cost),
            None => (total.penalty(), total.cost),
        };
        let (start, mut total, mut churn) = (regions.partition.mark(), Change::default(), 0.0);
        let (mut best, mut kept, mut idle) = (standing(regions, total), (start, total), 0);
        while idle < PATIENCE {
            let side = match surplus(regions) {
                0.0 => usize::from(offers[1].peek() > offers[0].peek()),
                surplus => usize::from(surplus < 0.0),
            };
            let Some(Reverse((.., unit))) = offers[side].pop() else { break };
            let (from, to) = (pair[side], pair[1 - side]);
            if self.moved_in[unit as usize] == self.exchanges
                || regions.label(unit) != from
                || !touches(regions, unit, to)
            {
                continue;
            }
            self.moved_in[unit as usize] = self.exchanges;
            let Some(leavers) = self.leavers(regions, unit) else { continue };
            let (mark, before, mut next) = (regions.partition.mark(), standing(regions, total), total);
            let change = regions.shift(leavers, to);
            next.add(change);
            let reached = standing(regions, next);
            // A move too many can be made up for by the next, but no other fault can.
            let breaks_rule = change.faults > 0 && next.faults > 0 && regions.problem.max_moved.is_none();
            if breaks_rule || reached.0 > before.0.max(best.0 + 2 * whole_strain(LEEWAY)) {
                regions.partition.rewind(mark);
                continue;
            }
            let exposed = links.of(unit).iter().filter(|&&other| regions.label(other) == from);
            offers[side].extend(exposed.map(|&other| offer(regions, other, side)));
            (total, churn, idle) = (next, churn + change.cost.abs(), idle + 1);
            if reached < (best.0, best.1 - 1e-12 * churn) {
                (best, kept, idle) = (reached, (regions.partition.mark(), total), 0);
            }
        }
        regions.partition.rewind(kept.0);
        (kept.0 > start).then_some(kept.1)
    }

    /// `unit` and the branches of its group that hang on it alone, or `None` if it cannot leave.
    pub fn leavers(&mut self, regions: &Regions, unit: u32) -> Option<&[u32]> {
        let group = regions.label(unit);
        let fellows = |of: u32| {
            let neighbours = regions.links.of(of).iter().copied();
            neighbours.filter(move |&other| other != unit && regions.label(other) == group)
        };
        self.branches.cut_off.clear();
        let can_leave = Some(group) == regions.outside()
            || self.branches.search(fellows(unit), fellows, &self.places, MAX_VISITS);
        self.branches.cut_off.push(unit);
        can_leave.then_some(&self.branches.cut_off)
    }
}
