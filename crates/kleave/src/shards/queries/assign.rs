//! Queries that put every row in its best cell.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::numeric::{ClusterSums, FixedPoint, hash_row, lot};
use crate::runtime::{Context, Error, vectorised};
use crate::shards::{BINS, Query, Shard, mass_at, read};
use crate::space::scan::Goal;
use crate::space::{Gatherer, PowerDiagram, UniqueRows};

/// The totals of each cell's rows.
#[derive(Serialize, Deserialize)]
pub(crate) struct Assign<'a> {
    pub fixed_point: Cow<'a, FixedPoint>,
    pub cells: Cow<'a, PowerDiagram>,
}

impl<'a> Assign<'a> {
    pub fn new(fixed_point: &'a FixedPoint, cells: &'a PowerDiagram) -> Self {
        Self { fixed_point: Cow::Borrowed(fixed_point), cells: Cow::Borrowed(cells) }
    }
}

impl Query for Assign<'_> {
    const TAG: u8 = 4;
    type Answer = ClusterSums;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<ClusterSums, Error> {
        shard.hashes = None;
        Ok(shard.pass(cx, &self.fixed_point, &self.cells, Goal::Best)?.1.totals.clone())
    }

    fn merge(totals: &mut ClusterSums, next: ClusterSums) {
        totals.merge(&next);
    }
}

/// The totals, and for each cell the mass in each of its [`BINS`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Gaps<'a>(pub Assign<'a>);

impl Query for Gaps<'_> {
    const TAG: u8 = 5;
    type Answer = (ClusterSums, Vec<i64>);

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error> {
        shard.hashes = None;
        let (rows, pass) = shard.pass(cx, &self.0.fixed_point, &self.0.cells, Goal::Gap)?;
        let mut masses = vec![0; pass.cells.k() * BINS];
        for (position, (&label, &bin)) in pass.labels.iter().zip(&pass.bins).enumerate() {
            masses[label as usize * BINS + usize::from(bin)] +=
                mass_at(rows, &pass.scanner, &pass.fixed_point, position);
        }
        Ok((pass.totals.clone(), masses))
    }

    fn merge(all: &mut Self::Answer, next: Self::Answer) {
        all.0.merge(&next.0);
        all.1.iter_mut().zip(next.1).for_each(|(mass, more)| *mass += more);
    }
}

/// The rows near a boundary, which are those in the first few bins of their cell, and ever thinner
/// samples of the others. Layer `r` of the answer holds about one in 2^r of the rows that it stands for.
#[derive(Serialize, Deserialize)]
pub(crate) struct Collect<'a> {
    pub pass: Assign<'a>,
    /// How many bins are taken whole, for each cell.
    pub bins: Vec<u8>,
    /// With 0, no others are sampled.
    pub last_layer: u8,
    /// Rows of several times this mass are sampled that much more often.
    pub mean_mass: i64,
}

impl Collect<'_> {
    /// How many of a cell's bins hold more than `wanted`, given the mass in each.
    pub fn bins_holding(masses: &[i64], mut wanted: f64) -> u8 {
        let last = masses.iter().position(|&mass| {
            wanted -= mass as f64;
            wanted < 0.0
        });
        last.map_or(BINS, |last| last + 1) as u8
    }
}

impl Query for Collect<'_> {
    const TAG: u8 = 6;
    type Answer = Vec<UniqueRows>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Vec<UniqueRows>, Error> {
        let (rows, pass) = shard.pass(cx, &self.pass.fixed_point, &self.pass.cells, Goal::Gap)?;
        let mut layers: Vec<_> = (0..=self.last_layer).map(|_| Gatherer::new(rows.dims)).collect();
        let mut point = vec![0.0; rows.dims];
        if pass.rarities.is_empty() {
            let rarity = |hash: u64| lot(hash, 1).leading_zeros() as u8;
            let by_row: Vec<_> = rows.hashes(cx.level).into_iter().map(rarity).collect();
            pass.rarities = (0..rows.len()).map(|position| by_row[pass.scanner.row(position)]).collect();
        }
        vectorised!(
            cx.level,
            for (position, ((&label, &bin), &rarity)) in
                pass.labels.iter().zip(&pass.bins).zip(&pass.rarities).enumerate()
            {
                // Each layer reaches twice as far from the boundary as the last.
                let beyond = (bin + 2).saturating_sub(self.bins[label as usize]) / 2;
                let heft = if rows.are_equal() {
                    0
                } else {
                    (mass_at(rows, &pass.scanner, &pass.fixed_point, position) / self.mean_mass)
                        .max(1)
                        .ilog2()
                };
                let layer = beyond.min(self.last_layer).saturating_sub(heft as u8);
                if rarity >= layer && (self.last_layer > 0 || beyond == 0) {
                    let mass = read(rows, &pass.scanner, &pass.fixed_point, position, &mut point);
                    if mass > 0 {
                        layers[usize::from(layer)].add(&point, hash_row(&point), mass);
                    }
                }
            }
        );
        Ok(layers.into_iter().map(Gatherer::finish).collect())
    }

    fn merge(layers: &mut Vec<UniqueRows>, next: Vec<UniqueRows>) {
        layers.iter_mut().zip(next).for_each(|(layer, more)| layer.merge(more));
    }
}
