//! The fixed-point format in which coordinates and weights are summed, so that order cannot matter.

use serde::{Deserialize, Serialize};

use crate::runtime::{Error, significant};

/// The bits of a coordinate that one limb holds.
pub(crate) const LIMB_BITS: i32 = 62;
/// Four limbs keep ordinary values beside the largest `f32`, a common stand-in for "missing".
const MAX_LIMBS: i32 = 4;
/// With weights, all masses add up to about 2^59, which leaves room to add limits and excesses.
const TOTAL_MASS_BITS: i32 = 59;

/// How weights become whole masses.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Weighing {
    /// The weight of a mass of 1.
    pub unit: f64,
    /// Every row that counts has the same weight, and so a mass of 1.
    pub uniform: bool,
    /// Heavier rows count as weightless: they have been set aside.
    pub cutoff: i64,
}

impl Weighing {
    pub fn new(lightest: f64, heaviest: f64, total: f64) -> Self {
        let uniform = lightest == heaviest;
        let fine = || libm::scalbn(1.0, (libm::ilogb(total) + 1 - TOTAL_MASS_BITS).max(-1074));
        Self { unit: if uniform { heaviest } else { fine() }, uniform, cutoff: i64::MAX }
    }

    #[inline(always)]
    pub fn mass(&self, weight: f64) -> i64 {
        let mass = ((weight / self.unit + 0.5) as i64).max(i64::from(weight > 0.0));
        if mass > self.cutoff { 0 } else { mass }
    }

    /// A weight for a message, without the last digits that rounding leaves in sums.
    pub fn shown(&self, mass: i64) -> f64 {
        significant(mass as f64 * self.unit, 12)
    }
}

/// How much the rows weigh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Masses {
    /// The rows that have any weight.
    pub rows: u64,
    pub total: i64,
    pub lightest: i64,
    pub heaviest: i64,
    pub weighing: Weighing,
}

impl Masses {
    pub fn weight(&self, mass: i64) -> f64 {
        mass as f64 * self.weighing.unit
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FixedPoint {
    /// For each column, the power of two that takes its largest value to just below 2^62.
    pub scales: Vec<f64>,
    /// The limbs that the values of one sum need.
    pub limbs: usize,
    /// The limbs that keep every value useful; more than that only makes sums exact.
    pub needed_limbs: usize,
    /// One limb and a total mass below 2^31: sums fit vectors of 64-bit integers.
    pub compact: bool,
    pub weighing: Weighing,
}

impl FixedPoint {
    /// `largest` and `smallest` are each column's extreme magnitudes, zero aside. A column with a
    /// huge outlier gets more limbs, until its smallest value keeps 24 bits; `exact` keeps them all.
    pub fn new(largest: &[f64], smallest: &[f64], masses: &Masses, exact: bool) -> Self {
        let exponent = |magnitude: f64| libm::ilogb(magnitude).clamp(-700, 1023);
        let spans = largest.iter().zip(smallest).map(|(&large, &small)| exponent(large) - exponent(small));
        let span = spans.max().unwrap_or(0).max(0);
        let limbs = |kept: i32| ((span + kept + LIMB_BITS - 1) / LIMB_BITS).min(MAX_LIMBS) as usize;
        let scales =
            largest.iter().map(|&large| libm::scalbn(1.0, LIMB_BITS - 1 - exponent(large))).collect();
        let (needed_limbs, limbs) = (limbs(24), limbs(if exact { 53 } else { 24 }));
        Self {
            scales,
            limbs,
            needed_limbs,
            compact: is_compact(limbs, masses.total),
            weighing: masses.weighing,
        }
    }

    /// The format for a sample of the same rows, which may have been shifted to thrice their magnitude.
    pub fn for_sample(&self, total: i64) -> Self {
        let (scales, limbs) = (self.scales.iter().map(|scale| scale / 4.0).collect(), self.needed_limbs);
        Self { scales, limbs, compact: is_compact(limbs, total), ..*self }
    }

    pub fn dims(&self) -> usize {
        self.scales.len()
    }
}

fn is_compact(limbs: usize, total: i64) -> bool {
    limbs == 1 && total < 1 << 31
}

/// Adding these rounds a value to a multiple of 2^31, or of 1, and leaves that multiple in the low
/// bits of the sum.
pub(crate) const COARSE: f64 = (3u128 << 82) as f64;
pub(crate) const FINE: f64 = (3u64 << 51) as f64;

/// Rounds a scaled value to `high` · 2^31 + `low`, and returns those with what is left over.
#[inline(always)]
pub(crate) fn digits(scaled: f64) -> (i64, i64, f64) {
    let coarse = scaled + COARSE;
    let rest = scaled - (coarse - COARSE);
    let fine = rest + FINE;
    let count = |sum: f64, base: f64| sum.to_bits().wrapping_sub(base.to_bits()) as i64;
    (count(coarse, COARSE), count(fine, FINE), rest - (fine - FINE))
}

impl Error {
    pub(crate) fn no_room(weighing: Weighing, total: i64, room: i64) -> Self {
        let [total, room, missing] = [total, room, total - room].map(|mass| weighing.shown(mass));
        Self::NoRoom { total, room, missing }
    }
}
