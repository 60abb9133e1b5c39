//! Samples drawn by a hash of the rows' values.
//!
//! Such a draw takes all copies of a value or none, so values that hold much of the mass are found
//! first and always taken.

use fearless_simd::dispatch;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::numeric::{FixedPoint, Scalar, Weighing, lot, with_values};
use crate::runtime::{Context, Error, vectorised};
use crate::shards::{Query, Shard};
use crate::space::scan::{Codes, Frame, Goal};
use crate::space::{Gatherer, Multiplicity, PowerDiagram, UniqueRows, ranks, squared};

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
    /// Rounds up or down at random, so as to be right on average.
    #[inline(always)]
    pub fn round(count: f64, lot: u32) -> i64 {
        (count + f64::from(lot) / (1u64 << 32) as f64) as i64
    }

    /// The numbers of the rows that are drawn, with what is known of each.
    fn select(&self, shard: &mut Shard, cx: Context) -> Result<Vec<(usize, Drawn)>, Error> {
        let nearest = match &self.guide {
            Some(guide) => shard.pass(cx, &guide.fixed_point, &guide.cells, Goal::Best)?.1.labels_by_row(),
            None => Vec::new(),
        };
        let rows = &shard.rows;
        let hashes = shard.hashes.get_or_insert_with(|| rows.hashes(cx.level));
        let nominated: FxHashSet<_> = self.nominated.iter().collect();
        let (mut drawn, rate) = (Vec::new(), 1.0 / self.step);
        with_values!(rows.values(), values => vectorised!(cx.level, {
            for (row, (point, &hash)) in values.chunks_exact(rows.dims).zip(&*hashes).enumerate() {
                let each = rows.mass(&self.weighing, row);
                let appeal = if let Some(guide) = &self.guide { guide.appeal(point, nearest[row]) } else { 1.0 };
                if each > 0 && (Self::round(each as f64 * (appeal * rate), lot(hash, self.seed)) > 0 || nominated.contains(&hash)) {
                    drawn.push((row, Drawn { copies: Multiplicity { hash, each, count: 1 }, appeal }));
                }
            }
        }));
        Ok(drawn)
    }
}

/// One row of a draw.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Drawn {
    pub copies: Multiplicity,
    pub appeal: f64,
}

/// The same draw as 8-bit codes. Each shard's rows stay apart, so that merging copies nothing, and
/// are in the order of their hashes, in which the driver reads them.
#[derive(Serialize, Deserialize)]
pub(crate) struct DrawCodes {
    pub draw: DrawSample,
    pub frame: Frame,
}

impl Query for DrawCodes {
    const TAG: u8 = 13;
    type Answer = Vec<(Codes, Vec<Drawn>)>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error> {
        let (drawn, dims, width) = (self.draw.select(shard, cx)?, shard.rows.dims, self.frame.width());
        let mut order: Vec<_> =
            drawn.iter().zip(0..).map(|((_, drawn), index)| (drawn.copies.hash, index)).collect();
        order.sort_unstable_by_key(|&(hash, _)| hash);
        let order: Vec<usize> = order.into_iter().map(|(_, index)| index).collect();
        let (mut codes, mut point) = (Codes::new(width, drawn.len()), vec![0.0; width]);
        with_values!(shard.rows.values(), values => dispatch!(cx.level, simd => {
            for ((row, _), place) in drawn.iter().zip(ranks(&order)) {
                self.frame.enter(&values[row * dims..][..dims], &mut point);
                codes.set(simd, place as usize, &point);
            }
        }));
        Ok(vec![(codes, order.into_iter().map(|index| drawn[index].1).collect())])
    }

    fn merge(parts: &mut Self::Answer, next: Self::Answer) {
        parts.extend(next);
    }
}

impl Query for DrawSample {
    const TAG: u8 = 3;
    type Answer = UniqueRows;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<UniqueRows, Error> {
        let drawn = self.select(shard, cx)?;
        let (dims, mut gatherer) = (shard.rows.dims, Gatherer::new(shard.rows.dims));
        with_values!(shard.rows.values(), values => vectorised!(cx.level, {
            for (row, Drawn { copies, .. }) in drawn {
                gatherer.add(&values[row * dims..][..dims], copies.hash, copies.each);
            }
        }));
        Ok(gatherer.finish())
    }

    fn merge(points: &mut UniqueRows, next: UniqueRows) {
        points.merge(next);
    }
}
