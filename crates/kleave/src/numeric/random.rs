//! Hashes of row values, and seeded choices. Neither depends on a row's position or the platform.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::values::Scalar;

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline(always)]
fn scramble(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (bits ^ (bits >> 29)).wrapping_mul(GOLDEN)
}

/// What one value adds to its row's hash. The terms are independent, so they vectorise.
#[inline(always)]
pub(crate) fn hash_term(value: f64, column: usize) -> u64 {
    // Adding zero makes −0 and 0 one value.
    let bits = scramble((value + 0.0).to_bits().wrapping_add(GOLDEN.wrapping_mul(column as u64 + 1)));
    bits ^ (bits >> 32)
}

#[inline(always)]
pub(crate) fn hash_row<T: Scalar>(row: &[T]) -> u64 {
    row.iter().enumerate().fold(0, |hash, (column, &x)| hash.wrapping_add(hash_term(x.into(), column)))
}

/// A row's lot: a number, uniform over `u32`, that its values and the seed decide. Samples compare it
/// with a threshold where they would otherwise draw a random one.
#[inline(always)]
pub(crate) fn lot(hash: u64, seed: u64) -> u32 {
    (scramble(hash ^ seed.wrapping_mul(GOLDEN)) >> 32) as u32
}

/// One of many independent streams of choices.
pub(crate) struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream);
        Self(generator)
    }

    /// Uniform in [0, 1).
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A positive number that exceeds `x` with a chance of about 2⁻ˣ.
    #[inline(always)]
    pub fn luck(&mut self) -> f64 {
        // The bits of a float are a piecewise linear logarithm of it.
        1023.0 - (1.0 - self.unit()).to_bits() as f64 / (1u64 << 52) as f64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    /// An index drawn in proportion to its weight, or the last one if all are zero.
    pub fn weighted(&mut self, weights: &[f64]) -> usize {
        let mut rest = self.unit() * weights.iter().sum::<f64>();
        let drawn = weights.iter().position(|weight| {
            rest -= weight;
            rest < 0.0
        });
        drawn.unwrap_or(weights.len() - 1)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }
}
