//! Prices for wide rows from their costs alone.
//!
//! In many dimensions most rows lie near some boundary, and an active set would copy them all. Where
//! the prices are nearly right, a few costs for each such row are enough to find the exact ones.
//! A pass over all rows and cells at the new prices then proves them, or leads to another attempt.

use std::borrow::Cow;

use super::offers::{Offers, price_changes};
use crate::numeric::{ClusterSums, FixedPoint, Weighing};
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::{Assign, Contenders, Contested};
use crate::space::PowerDiagram;

/// A contest brings about 150 bytes a row to the driver. With more rows an active set is smaller.
const MAX_ROWS: u64 = 1 << 21;
/// Each attempt takes up to two passes, so an active set finishes what this many have not.
const ATTEMPTS: usize = 12;
/// Prices that leave this share of the mass out of place are not nearly right.
const MAX_EXCESS: f64 = 0.1;
/// How far prices may change, as a share of the mean squared error: about a row's usual lead.
const WINDOW: f64 = 0.2;
/// Lists are short, so they are complete only for about this share of the window.
const TRUST: f64 = 0.4;
/// The most families that one run adds, and the largest share of the groups in one. More mean that the
/// rows lie along few directions, where mass has far to go.
const NEW_FAMILIES: usize = 3;
const MAX_FAMILY: f64 = 1.0 / 16.0;

pub(super) struct Contest {
    window: f64,
    /// Groups that were once cut off together share a number above 0.
    families: Vec<u32>,
}

pub(super) enum Verdict {
    /// Every row can go to its best cell, which gives these sums.
    Proven(ClusterSums),
    /// The prices seem right, but copies of one value must be divided, or different values tie.
    Tied,
    Failed,
}

impl Contest {
    /// `mse` is that of the centres to come.
    pub fn new(rows: u64, k: usize, mse: f64) -> Option<Self> {
        (rows <= MAX_ROWS).then(|| Self { window: WINDOW * mse, families: vec![0; k] })
    }

    /// Follows a change in the order of the groups.
    pub fn reorder(&mut self, order: &[usize]) {
        self.families = order.iter().map(|&group| self.families[group]).collect();
    }

    /// Improves the prices of `cells`.
    pub fn run(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        fixed_point: &FixedPoint,
        cells: &mut PowerDiagram,
        limits: &Limits,
    ) -> Result<Verdict, Error> {
        let (first, mut new_families) = (cells.prices.clone(), 0);
        for attempt in 0..ATTEMPTS {
            let offers = self.offers(cx, shards, fixed_point.weighing, cells)?;
            if attempt == 0 && offers.excess(cx, limits, &cells.prices) > MAX_EXCESS {
                break;
            }
            let mut prices = cells.prices.clone();
            let placement = offers.place(cx, limits, &mut prices)?;
            drop(offers);
            // A price that falls far may draw rows that never listed its group, unless it is in a family.
            let changes = price_changes(&cells.prices, &prices).into_iter().zip(0..);
            let fallen = changes.filter(|&(change, group)| {
                change < -TRUST * self.window && self.families[group as usize] == 0
            });
            let mut family: Vec<u32> = fallen.map(|(_, group)| group).collect();
            family.extend(placement.cut_off);
            if !family.is_empty() {
                new_families += 1;
                if new_families > NEW_FAMILIES
                    || family.len() as f64 > (MAX_FAMILY * limits.k() as f64).max(4.0)
                {
                    break;
                }
                let number = self.families.iter().max().map_or(1, |last| last + 1);
                family.iter().for_each(|&group| self.families[group as usize] = number);
                continue;
            }
            cells.prices = prices;
            if placement.has_ties {
                return Ok(Verdict::Tied);
            }
            let totals = shards.ask(cx, &Assign::new(fixed_point, cells))?;
            if is_optimal(limits, &totals.masses, &cells.prices) {
                return Ok(Verdict::Proven(totals));
            }
        }
        cells.prices = first;
        Ok(Verdict::Failed)
    }

    /// Each distinct row's offers, in an order that depends on the values alone.
    fn offers(
        &self,
        cx: Context,
        shards: &mut Shards,
        weighing: Weighing,
        cells: &PowerDiagram,
    ) -> Result<Offers, Error> {
        let (cells, families) = (Cow::Borrowed(cells), Cow::Borrowed(&self.families[..]));
        let mut found = shards.ask(cx, &Contenders { weighing, cells, window: self.window, families })?;
        let choices = |row: &Contested| &found.choices[row.choices.clone()];
        let by_choices = |a: &Contested, b: &Contested| choices(a).partial_cmp(choices(b));
        found.rows.sort_unstable_by(|a, b| {
            a.hash.cmp(&b.hash).then_with(|| by_choices(a, b).unwrap_or(std::cmp::Ordering::Equal))
        });
        let mut offers = Offers::new(found.decided, found.choices.len());
        for copies in found.rows.chunk_by(|a, b| a.hash == b.hash && choices(a) == choices(b)) {
            offers.push(copies.iter().map(|row| row.mass).sum(), choices(&copies[0]).iter().copied());
        }
        Ok(offers)
    }
}

/// Whether the masses of the best cells meet the limits, and no group that could give up a row is
/// cheaper than one that could take it (complementary slackness).
fn is_optimal(limits: &Limits, masses: &[i64], prices: &[f64]) -> bool {
    let takers = (0..limits.k()).filter(|&group| masses[group] < limits.max[group]);
    let dearest = takers.map(|group| prices[group]).fold(f64::NEG_INFINITY, f64::max);
    limits.admits(masses)
        && (0..limits.k()).all(|group| masses[group] == limits.min[group] || prices[group] >= dearest)
}
