//! Size limits during the search, by the method of multipliers (an augmented Lagrangian).
//!
//! A group charges its price plus a stiffness times its present excess. The second term answers
//! every move at once, so sizes cannot swing, and after each sweep the price takes it over.
//! See Bertsekas, Constrained Optimization and Lagrange Multiplier Methods (1982).

use std::ops::Range;

use crate::problem::Limits;

/// A group that stays this share of its size beyond a limit lies behind a gap, and needs longer steps.
const STUCK: f32 = 0.02;
/// The most that a price falls between two listings of candidates, in usual leads. Less leaves such groups short.
const MAX_FALL: f32 = 8.0;

/// The limits of one group, which may still stand for several of the final ones.
#[derive(Clone)]
pub(super) struct Multiplier {
    pub groups: Range<usize>,
    /// As shares of all mass.
    min: f32,
    max: f32,
    pub price: f32,
    /// The rise in the charge for each unit of excess mass.
    stiffness: f32,
    /// Raises the stiffness while the excess stays on one side.
    boost: f32,
    last_excess: f32,
    /// The least charge until the points list their candidates again.
    floor: f32,
}

impl Multiplier {
    /// `total` is the mass that `limits` divide.
    pub fn new(groups: Range<usize>, limits: &Limits, total: i64, price: f32) -> Self {
        let share = |sizes: &[i64]| {
            (sizes[groups.clone()].iter().map(|&size| size as f64).sum::<f64>() / total as f64).min(1.0)
                as f32
        };
        let (min, max) = (share(&limits.min), share(&limits.max));
        Self { groups, min, max, price, stiffness: 0.0, boost: 1.0, last_excess: 0.0, floor: f32::MIN }
    }

    /// The charge when the group has `mass` of the `total` that is placed.
    #[inline(always)]
    pub fn charge(&self, mass: f32, total: f32) -> f32 {
        let charge = (self.price + self.stiffness * (mass - self.max * total)).max(0.0)
            + (self.price + self.stiffness * (mass - self.min * total)).min(0.0);
        if charge < self.floor { self.floor } else { charge }
    }

    /// Ends a sweep, and returns by how much the group misses its limits.
    pub fn update(&mut self, mass: f32, total: f32) -> f32 {
        self.price = self.charge(mass, total);
        let (min, max) = (self.min * total, self.max * total);
        let excess = mass - mass.clamp(min, max);
        let is_stuck = excess * self.last_excess > 0.5 * self.last_excess * self.last_excess
            && excess.abs() > STUCK * max.min(mass);
        self.boost = if is_stuck { self.boost * 2.0 } else { (self.boost * 0.7).max(1.0) };
        self.last_excess = excess;
        excess.abs()
    }

    /// Notes that the points are about to list their candidates. A group behind a gap is on no list, so its
    /// price would fall unanswered until it drew every point at the next listing.
    pub fn relist(&mut self, lead: f32) {
        self.floor = self.price - MAX_FALL * lead;
    }

    /// A change in price of `lead`, the usual lead of a point's group over its next, would about
    /// empty or double a group.
    pub fn stiffen(&mut self, lead: f32, mass: f32, total: f32) {
        self.stiffness = self.boost * lead / mass.clamp(self.min * total, self.max * total).max(1.0);
    }
}
