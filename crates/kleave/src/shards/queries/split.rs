//! Queries about the nodes of a growing tree.

use std::borrow::Cow;

use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};

use crate::numeric::{ClusterSums, ExactSum, FixedPoint, Weighing, hash_row};
use crate::runtime::{Context, Error, vectorised};
use crate::shards::{Cut, Query, Shard};
use crate::space::scan::count_marks;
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
            let mut totals = ClusterSums::new(&self.fixed_point, 1);
            let (marks, count) = dispatch!(cx.level, simd => {
                let marks = leaves.mark(simd, rows, &leaves.spans[*node], plane, Some((&self.fixed_point, &mut totals)));
                let count = count_marks(&marks);
                (marks, count)
            });
            leaves.tried[*node] = Some((plane.clone(), marks));
            Ok((totals, count as u64))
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

#[derive(Serialize, Deserialize)]
pub(crate) struct Extent {
    pub sse: ExactSum,
    /// The squared distance to the farthest row.
    pub reach: f64,
    pub low: Vec<f64>,
    pub high: Vec<f64>,
}

impl Extent {
    #[inline(always)]
    fn cover(&mut self, reach: f64, low: &[f64], high: &[f64]) {
        self.reach = self.reach.max(reach);
        self.low.iter_mut().zip(low).for_each(|(a, b)| *a = a.min(b + 0.0));
        self.high.iter_mut().zip(high).for_each(|(a, b)| *a = a.max(b + 0.0));
    }
}

impl Query for Extents<'_> {
    const TAG: u8 = 12;
    type Answer = Vec<Extent>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Vec<Extent>, Error> {
        let (rows, leaves) = shard.leaves(cx, self.seed, &self.cuts)?;
        let mut point = vec![0.0; rows.dims];
        let extent = |(node, centre): &(usize, Vec<f64>)| {
            let (low, high) = (vec![f64::INFINITY; rows.dims], vec![f64::NEG_INFINITY; rows.dims]);
            let mut extent = Extent { sse: ExactSum::default(), reach: 0.0, low, high };
            vectorised!(
                cx.level,
                for position in leaves.spans[*node].clone() {
                    let weight = rows.weight(leaves.read(rows, position, &mut point));
                    if weight > 0.0 {
                        let cost = squared(&point, centre);
                        extent.sse.add(weight * cost);
                        extent.cover(cost, &point, &point);
                    }
                }
            );
            extent
        };
        Ok(self.nodes.iter().map(extent).collect())
    }

    fn merge(extents: &mut Vec<Extent>, next: Vec<Extent>) {
        for (extent, more) in extents.iter_mut().zip(next) {
            extent.sse.merge(&more.sse);
            extent.cover(more.reach, &more.low, &more.high);
        }
    }
}
