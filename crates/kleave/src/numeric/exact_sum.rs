//! A sum of floats that does not depend on their order.

use serde::{Deserialize, Serialize};

const BINS: usize = 64;
const BIN_BITS: u64 = 32;

/// Adds finite floats without rounding, so any order or grouping gives the same bits.
///
/// ```
/// let sum: kleave::ExactSum = [1e16, 1.0, -1e16].into_iter().collect();
/// assert_eq!(sum.value(), 1.0);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExactSum {
    /// Bin `i` counts units of 2^(32 i − 1075).
    bins: Vec<i128>,
}

impl Default for ExactSum {
    fn default() -> Self {
        Self { bins: vec![0; BINS] }
    }
}

impl ExactSum {
    /// Adds one term.
    #[inline]
    pub fn add(&mut self, term: f64) {
        let bits = term.to_bits();
        let exponent = (bits >> 52) & 0x7ff;
        let mantissa = ((bits & ((1 << 52) - 1)) | (u64::from(exponent > 0) << 52)) as i64;
        let signed = if term < 0.0 { -mantissa } else { mantissa };
        let exponent = exponent.max(1);
        self.bins[(exponent / BIN_BITS) as usize] +=
            i128::from(signed) * i128::from(1i64 << (exponent % BIN_BITS));
    }

    /// Adds all the terms of another sum.
    pub fn merge(&mut self, other: &Self) {
        self.bins.iter_mut().zip(&other.bins).for_each(|(bin, more)| *bin += more);
    }

    /// The sum, to within a rounding.
    pub fn value(&self) -> f64 {
        // Carrying first leaves small digits, so that bins of opposite sign cancel exactly.
        let (mut sum, mut carry) = (0.0, 0);
        for index in 0..BINS + 4 {
            let whole = carry + self.bins.get(index).unwrap_or(&0);
            let digit = whole as i32;
            carry = (whole - i128::from(digit)) >> BIN_BITS;
            if digit != 0 {
                sum += libm::scalbn(digit.into(), (index as u64 * BIN_BITS) as i32 - 1075);
            }
        }
        sum
    }
}

impl FromIterator<f64> for ExactSum {
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|term| sum.add(term));
        sum
    }
}
