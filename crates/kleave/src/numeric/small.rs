//! Small operations on floats and tables that several layers share.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x16};

/// An integer that sorts as the float does. Applied to that integer's bits, it gives the float's back.
#[inline(always)]
pub(crate) fn sortable(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// A number that rises by two each time a magnitude doubles.
#[inline(always)]
pub(crate) fn half_octaves(value: f64) -> i64 {
    (value.abs().to_bits() >> 51) as i64
}

/// The sum of the lanes, in the same order on every CPU.
#[inline(always)]
pub(crate) fn lane_total<S: Simd>(lanes: f32x16<S>) -> f32 {
    let (low, high) = lanes.split();
    let (low, high) = (low + high).split();
    let [a, b, c, d] = (low + high).to_array();
    (a + c) + (b + d)
}

/// The `chosen` rows of a table with `width` items in each.
pub(crate) fn select_rows<T: Clone>(items: &[T], width: usize, chosen: &[usize]) -> Vec<T> {
    chosen.iter().flat_map(|row| &items[row * width..][..width]).cloned().collect()
}
