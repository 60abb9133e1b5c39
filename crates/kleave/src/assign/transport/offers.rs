//! The cheapest flow where each point has several offers, of which few matter (column generation).
//!
//! With prices that are nearly right, only each group's cheapest exits and entries can carry flow. The
//! flow runs on those, and again on more if some offer that was left out turns out to be better.

use std::collections::BinaryHeap;

use super::edges::Edges;
use super::flow::Flow;
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::space::Multiplicity;

/// The exits and entries that a group begins with, beyond a few times its own excess.
const QUOTA: usize = 16;
/// Two or three attempts are usual. After this many the prices were not nearly right.
const ATTEMPTS: usize = 8;
/// How often quotas are raised for groups that have no way in or out, and by what factor.
const WIDENINGS: usize = 2;
const WIDENING: usize = 8;

/// Points with the groups that they may go to, and what that costs for each unit of mass.
pub(crate) struct Offers {
    /// For each group, the mass that has no other choice.
    decided: Vec<i64>,
    masses: Vec<i64>,
    /// Where each point's offers begin, and where the last one's end.
    starts: Vec<usize>,
    /// Groups and costs.
    all: Vec<(u32, f64)>,
}

/// What came of a set of offers.
pub(crate) struct Placement {
    /// For each point, the group that took most of it.
    pub groups: Vec<u32>,
    /// Whether any mass is not in its best group.
    pub has_ties: bool,
    /// The groups that too few offers lead into or out of. Unless there are none, a limit is missed.
    pub cut_off: Vec<u32>,
}

impl Offers {
    /// With room for `count` offers.
    pub fn new(decided: Vec<i64>, count: usize) -> Self {
        Self { decided, masses: Vec::new(), starts: vec![0], all: Vec::with_capacity(count) }
    }

    /// Adds a point with at least one offer.
    pub fn push(&mut self, mass: i64, offers: impl Iterator<Item = (u32, f64)>) {
        self.all.extend(offers);
        self.masses.push(mass);
        self.starts.push(self.all.len());
    }

    #[inline(always)]
    fn of(&self, point: usize) -> impl Iterator<Item = (u32, f64)> + Clone {
        self.all[self.starts[point]..self.starts[point + 1]].iter().copied()
    }

    /// Each point's least cost + price, and the group that offers it.
    fn best(&self, cx: Context, prices: &[f64]) -> Vec<(f64, u32)> {
        let best = |point| {
            let scores = self.of(point).map(|(group, cost)| (cost + prices[group as usize], group));
            scores.fold((f64::INFINITY, 0), |best, score| if score.0 < best.0 { score } else { best })
        };
        cx.in_parts(self.masses.len(), |part| Vec::from_iter(part.map(best))).concat()
    }

    /// The share of all mass by which the groups miss their limits at these prices.
    pub fn excess(&self, cx: Context, limits: &Limits, prices: &[f64]) -> f64 {
        let loads = self.loads(&self.best(cx, prices));
        let excess: i64 = loads.iter().enumerate().map(|(group, &load)| limits.excess(group, load)).sum();
        excess as f64 / loads.iter().sum::<i64>() as f64
    }

    fn loads(&self, best: &[(f64, u32)]) -> Vec<i64> {
        let mut loads = self.decided.clone();
        best.iter().zip(&self.masses).for_each(|(best, mass)| loads[best.1 as usize] += mass);
        loads
    }

    /// Sets prices that meet the limits, or come as near as the offers allow, in the middle of their range.
    pub fn place(&self, cx: Context, limits: &Limits, prices: &mut [f64]) -> Result<Placement, Error> {
        let (k, mut flow, mut best) = (limits.k(), Flow::default(), self.best(cx, prices));
        let (loads, lightest) = (self.loads(&best), self.masses.iter().copied().min().unwrap_or(1));
        let quota =
            |group| QUOTA + 3 * self.all.len().min((limits.excess(group, loads[group]) / lightest) as usize);
        let mut quotas: Vec<_> = (0..k).map(quota).collect();
        let (mut attempts, mut widenings) = (0, 0);
        loop {
            let reaches = self.reaches(cx, prices, &best, &quotas);
            let (mut edges, active, base) = self.select(cx, prices, &best, &reaches);
            let points =
                active.iter().map(|&point| Multiplicity { hash: 0, each: 1, count: self.masses[point] });
            let (points, mut found): (Vec<_>, _) = (points.collect(), prices.to_vec());
            let cut_off = smaller_side(k, &flow.solve(cx, &mut edges, &points, &base, limits, &mut found)?);
            let has_more = |&group: &u32| reaches[group as usize].iter().any(|reach| reach.is_finite());
            if cut_off.iter().any(has_more) && widenings < WIDENINGS {
                cut_off.iter().for_each(|&group| quotas[group as usize] *= WIDENING);
                widenings += 1;
                continue;
            } else if cut_off.is_empty() {
                flow.move_inside(limits, edges.typical_cost(), &mut found);
            }
            let (mut groups, next): (Vec<_>, _) =
                (best.iter().map(|best| best.1).collect(), self.best(cx, &found));
            // Alike groups fill their quotas with each other's points. If they lack mass together, their
            // prices then fall much too far, so they get more entries at the prices that there were.
            let movers = next.iter().zip(&groups).filter(|(new, old)| new.1 != **old).count();
            if cut_off.is_empty() && movers > active.len() && widenings < 2 * WIDENINGS {
                let changes = price_changes(prices, &found);
                let least = changes.iter().copied().fold(0.0, f64::min);
                let fallen = quotas.iter_mut().zip(changes).filter(|(_, change)| *change <= 0.5 * least);
                fallen.for_each(|(quota, _)| *quota *= WIDENING);
                widenings += 1;
                continue;
            }
            prices.copy_from_slice(&found);
            best = next;
            let (mut has_ties, mut is_edge) =
                (false, groups.iter().zip(&best).map(|(&old, new)| old == new.1).collect::<Vec<_>>());
            for (index, &point) in active.iter().enumerate() {
                let (edges, group) = (edges.of(index), best[point].1);
                is_edge[point] = edges.iter().any(|edge| edge.group == group);
                has_ties |= edges.iter().any(|edge| edge.flow > 0 && edge.group != group);
                groups[point] = edges.iter().max_by_key(|edge| edge.flow).map_or(group, |edge| edge.group);
            }
            attempts += 1;
            if !is_edge.contains(&false) || !cut_off.is_empty() || attempts == ATTEMPTS {
                return Ok(Placement { groups, has_ties, cut_off });
            }
            quotas.iter_mut().for_each(|quota| *quota += *quota / 4);
        }
    }

    /// A point's offers, with how much more each costs than its best.
    #[inline(always)]
    fn leads(
        &self,
        point: usize,
        prices: &[f64],
        best: f64,
    ) -> impl Iterator<Item = (u32, f64, f64)> + Clone {
        self.of(point).map(move |(group, cost)| (group, cost, cost + prices[group as usize] - best))
    }

    /// For each group, the leads within which it has its quota of exits, and of entries.
    fn reaches(&self, cx: Context, prices: &[f64], best: &[(f64, u32)], quotas: &[usize]) -> Vec<[f64; 2]> {
        let mut parts = cx.in_parts(best.len(), |part| {
            let mut found = Vec::from_iter(quotas.iter().map(|&quota| [quota; 2].map(Cheapest::new)));
            for (point, &(score, home)) in part.clone().zip(&best[part]) {
                for (group, _, lead) in self.leads(point, prices, score).filter(|offer| offer.0 != home) {
                    found[home as usize][0].offer(lead);
                    found[group as usize][1].offer(lead);
                }
            }
            found
        });
        let Some(mut all) = parts.pop() else { return vec![[f64::INFINITY; 2]; quotas.len()] };
        for part in parts {
            all.as_flattened_mut()
                .iter_mut()
                .zip(part.into_flattened())
                .for_each(|(all, more)| all.merge(more));
        }
        all.into_iter().map(|sides| sides.map(|side| side.reach)).collect()
    }

    /// The edges within those reaches, the points that have any, and the mass of all others in each group.
    fn select(
        &self,
        cx: Context,
        prices: &[f64],
        best: &[(f64, u32)],
        reaches: &[[f64; 2]],
    ) -> (Edges, Vec<usize>, Vec<i64>) {
        let near = |point: usize| {
            let (score, home) = best[point];
            let leads = self.leads(point, prices, score);
            leads.filter(move |&(group, _, lead)| {
                (lead <= reaches[home as usize][0]) | (lead <= reaches[group as usize][1])
            })
        };
        let is_active = |&point: &usize| near(point).count() > 1;
        let active = cx.in_parts(best.len(), |part| Vec::from_iter(part.filter(is_active))).concat();
        let (mut edges, mut base) = (Edges::default(), self.loads(best));
        for &point in &active {
            edges.push_point(near(point).map(|(group, cost, _)| (group, cost)));
            base[best[point].1 as usize] -= self.masses[point];
        }
        (edges, active, base)
    }
}

/// The groups inside the `closed` sets, or else those outside if they are fewer: a shortage is local.
fn smaller_side(k: usize, closed: &[Vec<u32>]) -> Vec<u32> {
    let mut is_inside = vec![false; k];
    closed.iter().flatten().for_each(|&group| is_inside[group as usize] = true);
    let inside = is_inside.iter().filter(|&&is_inside| is_inside).count();
    (0..k as u32).filter(|&group| is_inside[group as usize] == (2 * inside <= k || inside == k)).collect()
}

/// Each price's change, less the median change.
pub(crate) fn price_changes(before: &[f64], after: &[f64]) -> Vec<f64> {
    let changes: Vec<_> = after.iter().zip(before).map(|(after, before)| after - before).collect();
    let median = *changes.clone().select_nth_unstable_by(changes.len() / 2, f64::total_cmp).1;
    changes.into_iter().map(|change| change - median).collect()
}

/// The least few of some leads.
struct Cheapest {
    quota: usize,
    /// Floats that are not negative sort as their bits do.
    kept: BinaryHeap<u64>,
    /// The least of the others.
    reach: f64,
}

impl Cheapest {
    fn new(quota: usize) -> Self {
        Self { quota, kept: BinaryHeap::new(), reach: f64::INFINITY }
    }

    fn merge(&mut self, other: Self) {
        other.kept.into_iter().map(f64::from_bits).chain([other.reach]).for_each(|lead| self.offer(lead));
    }

    #[inline(always)]
    fn offer(&mut self, lead: f64) {
        if lead < self.reach {
            self.kept.push(lead.to_bits());
            if self.kept.len() > self.quota {
                self.reach = self.kept.pop().map_or(self.reach, f64::from_bits);
            }
        }
    }
}
