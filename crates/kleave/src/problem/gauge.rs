//! How far a point is from a centre, and what that costs.
//!
//! A *length* is what is quickest to compare: the squared working distance in space, and the distance
//! itself on a [`Ground`]. A *cost* is what the objective makes of it, for a unit of weight.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::centres::Centres;
use super::ground::{Ground, Lengths};
use super::options::{Objective, Options};
use crate::runtime::{Context, Error};
use crate::space::scan::owners;
use crate::space::{Metric, NONE, Paths, squared};

/// Sums of distances are often tied. Bending the cost down by this share at a usual distance gives a
/// centre the nearer of two rows, and changes nothing that is not a tie to about as many digits.
const BEND: f64 = 1e-9;
/// Points that follow each other lie close together, so this many share one look at all the centres.
const BLOCK: usize = 32;
/// Along links, up to this many centres may each have a search of their own.
const FEW_CENTRES: usize = 16;
/// The points that one thread takes at a time.
const BATCH: usize = 64 * BLOCK;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gauge {
    pub metric: Metric,
    pub objective: Objective,
    /// A centre that moves goes to one of its group's rows.
    pub has_row_centres: bool,
    bend: f64,
    #[serde(skip)]
    pub ground: Option<Arc<Ground>>,
}

impl Gauge {
    /// Squared distances in space, to means.
    pub fn plain(metric: Metric) -> Self {
        Self { metric, ..Self::default() }
    }

    /// The gauge of some options, as yet without the ground of their route.
    pub fn new(options: &Options) -> Self {
        let has_row_centres = options.row_centres || !options.is_quadratic();
        Self { objective: options.summed(), has_row_centres, ..Self::plain(options.metric) }
    }

    pub fn is_plain(&self) -> bool {
        !self.has_row_centres
    }

    pub fn is_table(&self) -> bool {
        matches!(self.ground.as_deref(), Some(Ground { lengths: Lengths::Table(_), .. }))
    }

    /// The network, if the route is along links.
    pub fn paths(&self) -> Option<&Paths> {
        match &self.ground.as_deref()?.lengths {
            Lengths::Links(paths) => Some(paths),
            Lengths::Table(_) => None,
        }
    }

    /// Whether costs are squared distances in space, so that power diagrams describe them.
    #[inline(always)]
    pub fn is_quadratic(&self) -> bool {
        self.objective == Objective::Squared && self.ground.is_none()
    }

    /// Scales the tie-break to the distances from some `points` to a centre.
    pub fn break_ties(&mut self, points: &[f64], centre: &[f64]) {
        if self.objective == Objective::Distance {
            let lengths = points.chunks_exact(centre.len()).map(|point| self.exact_length(point, centre));
            let usual = self.distance(lengths.filter(|length| length.is_finite()).fold(0.0, f64::max));
            self.bend = if usual > 0.0 { BEND / usual } else { 0.0 };
        }
    }

    /// Infinite if the point cannot reach the centre.
    #[inline(always)]
    pub fn exact_length(&self, point: &[f64], centre: &[f64]) -> f64 {
        match &self.ground {
            None => squared(point, centre),
            Some(ground) => ground.length(point, centre),
        }
    }

    /// Finite, but beyond [`Gauge::reach`] if the point cannot reach the centre.
    #[inline(always)]
    pub fn length(&self, point: &[f64], centre: &[f64]) -> f64 {
        match &self.ground {
            None => squared(point, centre),
            Some(ground) => ground.length(point, centre).min(unreachable(ground)),
        }
    }

    /// [`Gauge::length`] from many points to a place that is only tried as a centre.
    pub fn lengths<'a>(
        &self,
        points: impl Iterator<Item = &'a [f64]>,
        centre: &[f64],
        lengths: &mut Vec<f64>,
    ) {
        lengths.clear();
        match self.ground.as_deref() {
            Some(ground @ Ground { lengths: Lengths::Links(paths), .. }) => {
                let nodes = points.map(|point| point[0] as u32);
                paths.distances(centre[0] as u32, nodes, |length| {
                    lengths.push(length.min(unreachable(ground)))
                });
            }
            _ => lengths.extend(points.map(|point| self.length(point, centre))),
        }
    }

    /// The distance that users see.
    #[inline(always)]
    pub fn distance(&self, length: f64) -> f64 {
        if self.ground.is_some() { length } else { self.metric.distance(length) }
    }

    #[inline(always)]
    pub fn cost(&self, length: f64) -> f64 {
        match self.objective {
            Objective::Squared => self.square(length),
            Objective::Distance if length == f64::INFINITY => length,
            Objective::Distance => {
                let distance = self.distance(length);
                distance / (1.0 + self.bend * distance)
            }
        }
    }

    /// What a length adds to the squared error.
    #[inline(always)]
    pub fn square(&self, length: f64) -> f64 {
        if self.ground.is_some() { length * length } else { length }
    }

    /// The cost of a unit of weight at a point.
    #[inline(always)]
    pub fn between(&self, point: &[f64], centre: &[f64]) -> f64 {
        self.cost(self.length(point, centre))
    }

    /// On a ground, a cost that no pair exceeds.
    pub fn greatest_cost(&self) -> Option<f64> {
        self.ground.as_deref().map(|ground| self.cost(unreachable(ground)))
    }

    /// The greatest length that users see as at most the `radius`, and that is not of a forbidden pair.
    pub fn reach(&self, radius: Option<f64>) -> Option<f64> {
        if let Some((greatest, has_gaps)) = self.ground.as_deref().map(Ground::greatest) {
            return radius.or(has_gaps.then_some(greatest)).map(|radius| radius.min(greatest));
        }
        // Floats that are not negative are in the order of their bits.
        let (radius, mut within, mut beyond) = (radius?, 0, f64::MAX.to_bits());
        while beyond - within > 1 {
            let middle = within + (beyond - within) / 2;
            *(if self.distance(f64::from_bits(middle)) <= radius { &mut within } else { &mut beyond }) =
                middle;
        }
        Some(f64::from_bits(within))
    }

    /// Where some centres that are rows lie on the map.
    pub fn places(&self, centres: &Centres) -> Centres {
        self.ground
            .as_ref()
            .map_or_else(|| centres.clone(), |ground| ground.places.select(&centres.numbers()))
    }

    /// Lets go of what was worked out for other centres than these.
    pub fn trim(&self, centres: &Centres) {
        if let Some(paths) = self.paths() {
            paths.trim(centres.points.iter().map(|&node| node as u32));
        }
    }

    /// For each point, the `count` centres of least cost plus price, as (that sum, centre), in order.
    /// Where it can reach fewer, the rest are [`NONE`].
    pub fn nearest(
        &self,
        cx: Context,
        points: &[f64],
        centres: &Centres,
        prices: &[f64],
        count: usize,
    ) -> Result<Vec<(f64, u32)>, Error> {
        let dims = centres.dims;
        // One search from all centres covers the whole network, which a small part of it is not worth.
        if let Some(paths) =
            self.paths().filter(|paths| 2 * points.len() > paths.nodes() || centres.k() > FEW_CENTRES)
            && (self.objective == Objective::Distance || prices.iter().all(|&price| price == 0.0))
        {
            cx.proceed()?;
            let sources = centres.points.iter().zip(prices).map(|(&node, &price)| (node as u32, price));
            let found = paths.nearest(&Vec::from_iter(sources), count);
            let found = points.iter().flat_map(|&node| &found[node as usize * count..][..count]);
            let price = |centre: u32| prices.get(centre as usize).unwrap_or(&0.0);
            return Ok(found.map(|&(length, centre)| (self.cost(length) + price(centre), centre)).collect());
        }
        let mut found = vec![(f64::INFINITY, NONE); points.len() / dims * count];
        let batches = points.chunks(BATCH * dims).zip(found.chunks_mut(BATCH * count));
        cx.map(batches.collect(), |(points, found)| {
            for (block, found) in points.chunks(BLOCK * dims).zip(found.chunks_mut(BLOCK * count)) {
                for centre in self.contenders(block, centres, prices, count) {
                    for (point, best) in block.chunks_exact(dims).zip(found.chunks_exact_mut(count)) {
                        let priced =
                            self.cost(self.exact_length(point, centres.point(centre))) + prices[centre];
                        if priced < best[count - 1].0 {
                            let place = best.partition_point(|other| other.0 <= priced);
                            best[place..].rotate_right(1);
                            best[place] = (priced, centre as u32);
                        }
                    }
                }
            }
            cx.proceed()
        })?;
        Ok(found)
    }

    /// For each centre, the numbers of its `count` nearest centres, itself included, padded with [`NONE`].
    pub fn neighbours(&self, cx: Context, centres: &Centres, count: usize) -> Result<Vec<u32>, Error> {
        let found = match self.paths() {
            Some(paths) => paths.neighbours(
                cx,
                &Vec::from_iter(centres.points.iter().map(|&node| node as u32)),
                count,
            )?,
            None => self.nearest(cx, &centres.points, centres, &vec![0.0; centres.k()], count)?,
        };
        Ok(found.into_iter().map(|(_, centre)| centre).collect())
    }

    /// The nearest centre of each point, or the first if it reaches none.
    pub fn owners(&self, cx: Context, points: &[f64], centres: &Centres) -> Result<Vec<u32>, Error> {
        if self.ground.is_none() {
            return owners(cx, points, &centres.cells());
        }
        let found = self.nearest(cx, points, centres, &vec![0.0; centres.k()], 1)?;
        Ok(found.into_iter().map(|(_, centre)| if centre == NONE { 0 } else { centre }).collect())
    }

    /// The centres that the triangle inequality does not rule out as one of the `count` best for a
    /// point of the `block`.
    fn contenders(&self, block: &[f64], centres: &Centres, prices: &[f64], count: usize) -> Vec<usize> {
        let (all, first) = (0..centres.k(), &block[..centres.dims]);
        if self.ground.is_some() || centres.k() <= 2 * count {
            return all.collect();
        }
        let radius =
            block.chunks_exact(centres.dims).map(|point| squared(point, first)).fold(0.0, f64::max).sqrt();
        let bounds = |centre: usize| {
            let middle = squared(first, centres.point(centre)).sqrt();
            let slack = radius + 1e-12 * (radius + middle);
            [(middle - slack).max(0.0), middle + slack].map(|end| self.cost(end * end) + prices[centre])
        };
        let bounds: Vec<_> = all.clone().map(bounds).collect();
        let mut uppers: Vec<_> = bounds.iter().map(|bound| bound[1]).collect();
        let enough = *uppers.select_nth_unstable_by(count - 1, f64::total_cmp).1;
        all.filter(|&centre| bounds[centre][0] <= enough).collect()
    }
}

/// What stands for an infinite length, so that a search can tell two bad plans apart.
#[inline(always)]
fn unreachable(ground: &Ground) -> f64 {
    let (greatest, _) = ground.greatest();
    if greatest > 0.0 { 2.0 * greatest } else { 1.0 }
}
