//! Quick guesses that bring the prices near, so that few paths are left to find. They never decide
//! a result.

use super::edges::{Edge, Edges};
use super::flow::Flow;
use super::newton::newton_step;
use crate::problem::Limits;
use crate::runtime::Context;
use crate::space::Multiplicity;

/// With fewer groups, paths are short, and most ways of saving them do not pay.
pub(crate) const MANY_GROUPS: usize = 200;
/// A Newton step pays if it saves a path for about this many of the edges that it reads.
const EDGES_PER_PATH: usize = 500;

/// Prices that were found on too few edges can be far past their mark. Now that there are more edges,
/// this takes them back towards the `earlier` ones if that leaves less mass out of place.
pub(crate) fn retreat(
    edges: &Edges,
    points: &[Multiplicity],
    base: &[i64],
    limits: &Limits,
    earlier: &[f64],
    prices: &mut [f64],
) {
    let misplaced = |prices: &Vec<f64>| {
        let mut loads = base.to_vec();
        for (point, copies) in points.iter().enumerate() {
            loads[edges.lead(point, prices).1[0] as usize] += copies.mass();
        }
        loads.iter().enumerate().map(|(group, &load)| limits.excess(group, load)).sum::<i64>()
    };
    let halfway = earlier.iter().zip(&*prices).map(|(a, b)| 0.5 * (a + b)).collect();
    let best = [prices.to_vec(), halfway, earlier.to_vec()].into_iter().min_by_key(misplaced);
    prices.copy_from_slice(&best.unwrap_or_default());
}

impl Flow {
    /// Raises the price of each group that is far too full until it just sheds its excess, which
    /// paths would move a point at a time. Returns whether that was worth doing.
    pub(super) fn shed(&mut self, edges: &Edges, limits: &Limits) -> bool {
        let excesses = self
            .excess
            .iter()
            .zip(&limits.max)
            .map(|(&load, &max)| if load - max > max / 10 { load - max } else { 0 });
        let excesses: Vec<_> = excesses.collect();
        if excesses.iter().sum::<i64>() <= self.excess.iter().sum::<i64>() / 64 {
            return false;
        }
        let mut leads = vec![Vec::new(); limits.k()];
        let score = |edge: &Edge| edge.cost + self.prices[edge.group as usize];
        for edge in edges.all.iter().filter(|edge| edge.flow > 0 && excesses[edge.group as usize] > 0) {
            let others = edges.of(edge.point as usize).iter().filter(|other| other.group != edge.group);
            leads[edge.group as usize]
                .push((others.map(score).fold(f64::INFINITY, f64::min) - score(edge), edge.flow));
        }
        let mut is_raised = false;
        for ((mut leads, mut excess), price) in leads.into_iter().zip(excesses).zip(&mut self.prices) {
            leads.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let last = leads.iter().find(|lead| {
                excess -= lead.1;
                excess < 0
            });
            if let Some(&(lead, _)) = last.filter(|lead| lead.0 > 0.0 && lead.0.is_finite()) {
                (*price, is_raised) = (*price + lead, true);
            }
        }
        is_raised
    }

    /// Takes a Newton step where the groups have fixed sizes and much is out of place, unless it
    /// fails to raise the lower bound that prices give for the cost. Returns whether it did.
    pub(super) fn level(
        &mut self,
        cx: Context,
        edges: &Edges,
        points: &[Multiplicity],
        base: &[i64],
        limits: &Limits,
    ) -> bool {
        let k = limits.k();
        let each = self.mass_per_path.max(points.first().map_or(0, |point| point.each) as f64);
        let few = if k < MANY_GROUPS { 4 * k } else { k.min(1000) };
        let is_fixed = || limits.min.iter().zip(&limits.max).all(|(min, max)| max - min <= 1 + max / 64);
        let paths = 0.5 * self.misplaced() / each;
        if paths < few.max(edges.all.len() / EDGES_PER_PATH) as f64 || !is_fixed() {
            return false;
        }
        let bound = |prices: &[f64]| {
            let least = |point: usize| points[point].mass() as f64 * edges.least_score(point, prices);
            let scores: f64 =
                cx.in_parts(points.len(), |part| Vec::from_iter(part.map(least))).iter().flatten().sum();
            // What the groups hand on need not add up, so the mean price must not count.
            let (mean, surplus) = (prices[..k].iter().sum::<f64>() / k as f64, self.excess[k] as f64);
            scores
                + (0..k).map(|group| prices[group] * (base[group] - self.taken[group]) as f64).sum::<f64>()
                + mean * surplus
        };
        let Some(change) = newton_step(cx, edges, points, &self.prices, &self.excess[..k]) else {
            return false;
        };
        let present = bound(&self.prices);
        let moved = |length: f64| {
            self.prices.iter().zip(&change).map(|(price, change)| price + length * change).collect::<Vec<_>>()
        };
        let Some(prices) = [1.0, 0.4].into_iter().map(moved).find(|prices| bound(prices) > present) else {
            return false;
        };
        self.prices[..k].copy_from_slice(&prices);
        true
    }
}
