//! Samples drawn by a hash of the rows' values.
//!
//! Such a draw takes all copies of a value or none, so values that hold much of the mass are found
//! first and always taken.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Question, Shard};
use crate::Error;
use crate::context::Context;
use crate::data::with_values;
use crate::grid::Weighing;
use crate::points::{Gatherer, Points};
use crate::random::lot;

/// The hashes of all values that hold a [`Nominate::SHARE`] of some shard's mass. Every value that
/// holds such a share of all the mass is among them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Nominate(pub Weighing);

impl Nominate {
    /// One part in this many.
    pub const SHARE: i64 = 1024;
}

impl Question for Nominate {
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

/// The nominated rows, and each other one with a chance of its mass over `step`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sample {
    pub weighing: Weighing,
    pub seed: u64,
    pub step: f64,
    pub nominated: Vec<u64>,
}

impl Sample {
    /// How many rows of the sample a mass stands for: its quotient by `step`, rounded by lot.
    #[inline(always)]
    pub fn count(mass: i64, step: f64, lot: u32) -> i64 {
        (mass as f64 / step + f64::from(lot) / (1u64 << 32) as f64) as i64
    }
}

impl Question for Sample {
    const TAG: u8 = 3;
    type Answer = Points;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Points, Error> {
        let rows = &shard.rows;
        let hashes = shard.hashes.take().unwrap_or_else(|| rows.hashes(cx.level));
        let nominated: FxHashSet<_> = self.nominated.iter().collect();
        let mut gatherer = Gatherer::new(rows.dims);
        with_values!(rows.values(), values => {
            for (row, (point, hash)) in values.chunks_exact(rows.dims).zip(hashes).enumerate() {
                let mass = rows.mass(&self.weighing, row);
                if mass > 0 && (Self::count(mass, self.step, lot(hash, self.seed)) > 0 || nominated.contains(&hash)) {
                    gatherer.add(point, hash, mass);
                }
            }
        });
        Ok(gatherer.finish())
    }

    fn merge(points: &mut Points, next: Points) {
        points.merge(next);
    }
}
