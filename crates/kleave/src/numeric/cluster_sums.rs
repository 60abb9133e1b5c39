//! Each group's mass and coordinate sums, as integers.

use serde::{Deserialize, Serialize};

use super::fixed_point::{FixedPoint, LIMB_BITS, digits};
use super::small::select_rows;
use super::values::Scalar;

const LIMB: f64 = (1u64 << LIMB_BITS) as f64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClusterSums {
    pub masses: Vec<i64>,
    /// In compact fixed point: for each group, the high digits of every column, then the low ones.
    halves: Vec<i64>,
    /// On any other: for each group and column, its limbs from the highest down.
    limbs: Vec<i128>,
}

impl ClusterSums {
    pub fn new(fixed_point: &FixedPoint, groups: usize) -> Self {
        let cells = groups * fixed_point.dims();
        let (halves, limbs) =
            if fixed_point.compact { (2 * cells, 0) } else { (0, cells * fixed_point.limbs) };
        Self { masses: vec![0; groups], halves: vec![0; halves], limbs: vec![0; limbs] }
    }

    /// Adds a row to a group, or takes it out if `mass` is negative.
    #[inline(always)]
    pub fn add<T: Scalar>(&mut self, fixed_point: &FixedPoint, group: usize, row: &[T], mass: i64) {
        let dims = row.len();
        self.masses[group] += mass;
        if fixed_point.compact {
            let (highs, lows) = self.halves[2 * group * dims..][..2 * dims].split_at_mut(dims);
            for (((high, low), &x), scale) in highs.iter_mut().zip(lows).zip(row).zip(&fixed_point.scales) {
                let digits = digits(x.into() * scale);
                // Weightless rows may be out of range; the product is zero all the same.
                *high = high.wrapping_add(digits.0.wrapping_mul(mass));
                *low = low.wrapping_add(digits.1.wrapping_mul(mass));
            }
            return;
        }
        let mut sums = self.limbs[group * dims * fixed_point.limbs..][..dims * fixed_point.limbs].iter_mut();
        for (&x, scale) in row.iter().zip(&fixed_point.scales) {
            let mut scaled = x.into() * scale;
            for sum in sums.by_ref().take(fixed_point.limbs) {
                let (high, low, rest) = digits(scaled);
                *sum += i128::from((high << 31).wrapping_add(low)) * i128::from(mass);
                scaled = rest * LIMB;
            }
        }
    }

    /// Adds digits that were summed elsewhere to one column in compact fixed point.
    #[inline(always)]
    pub fn add_digits(
        &mut self,
        fixed_point: &FixedPoint,
        group: usize,
        column: usize,
        (high, low): (i64, i64),
    ) {
        self.halves[2 * group * fixed_point.dims() + column] += high;
        self.halves[(2 * group + 1) * fixed_point.dims() + column] += low;
    }

    pub fn merge(&mut self, other: &Self) {
        self.combine(other, 1);
    }

    pub fn minus(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.combine(other, -1);
        rest
    }

    /// The groups `order[0]`, `order[1]`… in that order.
    pub fn select(&self, order: &[usize]) -> Self {
        Self {
            masses: select_rows(&self.masses, self.masses.len() / order.len(), order),
            halves: select_rows(&self.halves, self.halves.len() / order.len(), order),
            limbs: select_rows(&self.limbs, self.limbs.len() / order.len(), order),
        }
    }

    fn combine(&mut self, other: &Self, sign: i64) {
        self.masses.iter_mut().zip(&other.masses).for_each(|(sum, more)| *sum += sign * more);
        self.halves.iter_mut().zip(&other.halves).for_each(|(sum, more)| *sum += sign * more);
        self.limbs.iter_mut().zip(&other.limbs).for_each(|(sum, more)| *sum += i128::from(sign) * more);
    }

    /// Writes the mean of a group that is not empty.
    pub fn mean(&self, fixed_point: &FixedPoint, group: usize, mean: &mut [f64]) {
        let (dims, mass) = (fixed_point.dims(), self.masses[group]);
        for (column, (mean, scale)) in mean.iter_mut().zip(&fixed_point.scales).enumerate() {
            let scaled = if fixed_point.compact {
                let (high, low) =
                    (self.halves[2 * group * dims + column], self.halves[(2 * group + 1) * dims + column]);
                let rest = ((high % mass) << 31) + low;
                quotient(((high / mass) << 31) + rest / mass, rest % mass, mass, 0.0)
            } else {
                let sums = &self.limbs[(group * dims + column) * fixed_point.limbs..][..fixed_point.limbs];
                sums.iter().rev().fold(0.0, |lower, sum| {
                    let whole = sum / i128::from(mass);
                    quotient(whole as i64, (sum - whole * i128::from(mass)) as i64, mass, lower / LIMB)
                })
            };
            *mean = scaled / scale;
        }
    }
}

/// Dividing as integers first gives identical rows their own value back as their mean.
fn quotient(whole: i64, remainder: i64, mass: i64, lower: f64) -> f64 {
    let rounded = whole as f64;
    rounded + ((whole - rounded as i64) as f64 + (remainder as f64 / mass as f64 + lower))
}
