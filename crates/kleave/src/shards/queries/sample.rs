//! Samples drawn by a hash of the rows' values.
//!
//! Such a draw takes all copies of a value or none, so values that hold much of the mass are found
//! first and always taken.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::numeric::{FixedPoint, Scalar, Weighing, lot, with_values};
use crate::runtime::{Context, Error, vectorised};
use crate::shards::{Query, Shard};
use crate::space::scan::Goal;
use crate::space::{Gatherer, PowerDiagram, UniqueRows, squared};

/// The hashes of all values that hold a [`Nominate::SHARE`] of some shard's mass. Every value that
/// holds such a share of all the mass is among them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Nominate(pub Weighing);

impl Nominate {
    /// One part in this many.
    pub const SHARE: i64 = 1024;
}

impl Query for Nominate {
    const TAG: u8 = 2;
    type Answer = Vec<u64>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Vec<u64>, Error> {
        let rows = &shard.rows;
        let hashes = shard.hashes.get_or_insert_with(|| rows.hashes(cx.level));
        let masses = || hashes.iter().enumerate().map(|(row, &hash)| (hash, rows.mass(&self.0, row)));
        let mut buckets = [0; 4 * Self::SHARE as usize];
        let bucket = |hash: u64| hash as usize % (4 * Self::SHARE as usize);
        masses().for_each(|(hash, mass)| buckets[bucket(hash)] += mass);
        let heavy = (buckets.iter().sum::<i64>() / Self::SHARE).max(1);
        let mut suspects = FxHashMap::default();
        if buckets.iter().any(|&mass| mass >= heavy) {
            for (hash, mass) in masses().filter(|&(hash, _)| buckets[bucket(hash)] >= heavy) {
                *suspects.entry(hash).or_insert(0) += mass;
            }
        }
        Ok(suspects.into_iter().filter(|&(_, mass)| mass >= heavy).map(|(hash, _)| hash).collect())
    }

    fn merge(hashes: &mut Vec<u64>, next: Vec<u64>) {
        hashes.extend(next);
    }
}

/// Rough centres, far from which rows are drawn more often: a few such rows can hold most of the error.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Guide {
    pub fixed_point: FixedPoint,
    pub cells: PowerDiagram,
    /// The mean squared distance from a row to its nearest centre.
    pub mse: f64,
}

impl Guide {
    /// What a row's chance is multiplied by. It is 1 on average, and at least a half.
    #[inline(always)]
    pub fn appeal<T: Scalar>(&self, row: &[T], nearest: u32) -> f64 {
        0.5 + 0.5 * squared(row, self.cells.centre(nearest as usize)) / self.mse
    }
}

/// The nominated rows, and each other one with a chance of its mass over `step`.
#[derive(Serialize, Deserialize)]
pub(crate) struct DrawSample {
    pub weighing: Weighing,
    pub seed: u64,
    pub step: f64,
    pub nominated: Vec<u64>,
    pub guide: Option<Guide>,
}

impl DrawSample {
    /// Rounds up or down by lot, so as to be right on average.
    #[inline(always)]
    pub fn round(count: f64, lot: u32) -> i64 {
        (count + f64::from(lot) / (1u64 << 32) as f64) as i64
    }
}

impl Query for DrawSample {
    const TAG: u8 = 3;
    type Answer = UniqueRows;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<UniqueRows, Error> {
        let nearest = match &self.guide {
            Some(guide) => shard.pass(cx, &guide.fixed_point, &guide.cells, Goal::Best)?.1.labels_by_row(),
            None => Vec::new(),
        };
        let rows = &shard.rows;
        let hashes = shard.hashes.get_or_insert_with(|| rows.hashes(cx.level));
        let nominated: FxHashSet<_> = self.nominated.iter().collect();
        let (mut gatherer, rate) = (Gatherer::new(rows.dims), 1.0 / self.step);
        with_values!(rows.values(), values => vectorised!(cx.level, {
            for (row, (point, &hash)) in values.chunks_exact(rows.dims).zip(&*hashes).enumerate() {
                let mass = rows.mass(&self.weighing, row);
                let appeal = if let Some(guide) = &self.guide { guide.appeal(point, nearest[row]) } else { 1.0 };
                if mass > 0 && (Self::round(mass as f64 * (appeal * rate), lot(hash, self.seed)) > 0 || nominated.contains(&hash)) {
                    gatherer.add(point, hash, mass);
                }
            }
        }));
        Ok(gatherer.finish())
    }

    fn merge(points: &mut UniqueRows, next: UniqueRows) {
        points.merge(next);
    }
}
