//! Queries about the nodes of a growing tree.

use std::borrow::Cow;

use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};

use crate::numeric::{ClusterSums, ExactSum, FixedPoint, Weighing, hash_row};
use crate::runtime::{Context, Error, vectorised};
use crate::shards::{Cut, Query, Shard};
use crate::space::{Gatherer, UniqueRows, squared};

/// A sample of each of some nodes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Draw<'a> {
    pub seed: u64,
    pub cuts: Cow<'a, [Cut]>,
    pub weighing: Weighing,
    /// Each node, and the highest lot that is taken from it.
    pub nodes: Vec<(usize, u32)>,
}

impl Query for Draw<'_> {
    const TAG: u8 = 10;
    type Answer = Vec<UniqueRows>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Vec<UniqueRows>, Error> {
        let (rows, leaves) = shard.leaves(cx, self.seed, &self.cuts)?;
        let (mut samples, mut point) = (Vec::new(), vec![0.0; rows.dims]);
        for &(node, limit) in &self.nodes {
            let mut gatherer = Gatherer::new(rows.dims);
            dispatch!(cx.level, simd => for position in leaves.stripes.drawn(simd, &leaves.spans[node], limit) {
                let mass = rows.mass(&self.weighing, leaves.read(rows, position, &mut point));
                if mass > 0 {
                    gatherer.add(&point, hash_row(&point), mass);
                }
            });
            samples.push(gatherer.finish());
        }
        Ok(samples)
    }

    fn merge(samples: &mut Vec<UniqueRows>, next: Vec<UniqueRows>) {
        samples.iter_mut().zip(next).for_each(|(sample, more)| sample.merge(more));
    }
}

/// For each of some trial cuts, the totals of the rows on its first side, and how many they are.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sides<'a> {
    pub seed: u64,
    pub cuts: Cow<'a, [Cut]>,
    pub fixed_point: Cow<'a, FixedPoint>,
    pub trials: Vec<Cut>,
}

impl Query for Sides<'_> {
    const TAG: u8 = 11;
    type Answer = Vec<(ClusterSums, u64)>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error> {
        let (rows, leaves) = shard.leaves(cx, self.seed, &self.cuts)?;
        let side = |Cut { node, plane }: &Cut| {
            cx.proceed()?;
            Ok(leaves.try_plane(cx.level, rows, &self.fixed_point, *node, plane))
        };
        self.trials.iter().map(side).collect()
    }

    fn merge(sides: &mut Self::Answer, next: Self::Answer) {
        for (side, (totals, count)) in sides.iter_mut().zip(next) {
            side.0.merge(&totals);
            side.1 += count;
        }
    }
}

/// How the rows of some nodes lie about their centres.
#[derive(Serialize, Deserialize)]
pub(crate) struct Extents<'a> {
    pub seed: u64,
    pub cuts: Cow<'a, [Cut]>,
    pub nodes: Vec<(usize, Vec<f64>)>,
}

/// The box around some rows, and the squared distance from a centre to the farthest of them.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Bounds {
    pub reach: f64,
    pub low: Vec<f64>,
    pub high: Vec<f64>,
}

impl Bounds {
    #[inline(always)]
    fn cover(&mut self, reach: f64, low: &[f64], high: &[f64]) {
        self.reach = self.reach.max(reach);
        self.low.iter_mut().zip(low).for_each(|(a, b)| *a = a.min(b + 0.0));
        self.high.iter_mut().zip(high).for_each(|(a, b)| *a = a.max(b + 0.0));
    }

    pub fn merge(&mut self, other: &Self) {
        self.cover(other.reach, &other.low, &other.high);
    }
}

impl Query for Extents<'_> {
    const TAG: u8 = 12;
    /// For each node, its squared error and the bounds of its rows with weight and without.
    type Answer = Vec<(ExactSum, [Bounds; 2])>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error> {
        let (rows, leaves) = shard.leaves(cx, self.seed, &self.cuts)?;
        let mut point = vec![0.0; rows.dims];
        let (low, high) = (vec![f64::INFINITY; rows.dims], vec![f64::NEG_INFINITY; rows.dims]);
        let empty = Bounds { reach: 0.0, low, high };
        let extent = |(node, centre): &(usize, Vec<f64>)| {
            let (mut sse, mut bounds) = (ExactSum::default(), [empty.clone(), empty.clone()]);
            vectorised!(
                cx.level,
                for position in leaves.spans[*node].clone() {
                    let weight = rows.weight(leaves.read(rows, position, &mut point));
                    let cost = squared(&point, centre);
                    sse.add(weight * cost);
                    bounds[usize::from(weight == 0.0)].cover(cost, &point, &point);
                }
            );
            (sse, bounds)
        };
        Ok(self.nodes.iter().map(extent).collect())
    }

    fn merge(extents: &mut Self::Answer, next: Self::Answer) {
        for ((sse, bounds), more) in extents.iter_mut().zip(next) {
            sse.merge(&more.0);
            bounds.iter_mut().zip(&more.1).for_each(|(bounds, more)| bounds.merge(more));
        }
    }
}
