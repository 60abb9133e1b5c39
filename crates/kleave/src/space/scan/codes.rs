//! Rows rounded to eight bits a value (scalar quantisation), a quarter of the size of `f32`.
//!
//! Each row has a step of its own, so a far row costs the others no precision. Sums run in a fixed
//! order and products of codes are whole numbers, so no vector width changes a bit.

use fearless_simd::{Level, f32x16, i32x16, prelude::*};
use serde::{Deserialize, Serialize};

use crate::numeric::{Scalar, lane_total};
use crate::runtime::vectorised;
use crate::space::{PowerDiagram, squared};

/// Codes are padded with zeros to whole cache lines.
pub(super) const LINE: usize = 64;
const LANES: usize = 16;
const LARGEST_CODE: f32 = 127.0;
/// Adding this rounds a small `f32` to a whole number, and leaves that in the low bits of the sum.
const ROUNDER: f32 = (3 << 22) as f32;

/// Coordinates in which the rows lie about zero and their squares fit an `f32`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub origin: Vec<f64>,
    /// A power of two.
    pub scale: f64,
}

impl Frame {
    /// The origin is each column's median over a few of the centres: near most rows, whatever the
    /// outliers. The scale leaves the farthest centre and the largest price far from overflow.
    pub fn around(level: Level, cells: &PowerDiagram) -> Self {
        let (k, probes) = (cells.k(), cells.k().min(15));
        let mut values = vec![0.0; probes];
        let median = |column: usize| {
            for (probe, value) in values.iter_mut().enumerate() {
                *value = cells.centre((2 * probe + 1) * k / (2 * probes))[column];
            }
            *values.select_nth_unstable_by(probes / 2, f64::total_cmp).1
        };
        let (origin, mut largest): (Vec<_>, _) = ((0..cells.dims).map(median).collect(), 0.0f64);
        vectorised!(
            level,
            for (group, price) in cells.prices.iter().enumerate() {
                largest = largest.max(squared(cells.centre(group), &origin) + price.abs());
            }
        );
        let exponent = if largest > 0.0 { (32 - libm::ilogb(largest) / 16 * 8).min(500) } else { 0 };
        Self { origin, scale: libm::scalbn(1.0, exponent) }
    }

    /// The length of a row with its padding.
    pub fn width(&self) -> usize {
        self.origin.len().next_multiple_of(LINE)
    }

    /// Writes a row in these coordinates, and leaves the padding alone.
    #[inline(always)]
    pub fn enter<T: Scalar>(&self, row: &[T], point: &mut [f32]) {
        for ((x, &value), origin) in point.iter_mut().zip(row).zip(&self.origin) {
            *x = ((value.into() - origin) * self.scale) as f32;
        }
    }

    pub fn leave(&self, point: &[f32]) -> impl Iterator<Item = f64> {
        point.iter().zip(&self.origin).map(|(&x, origin)| f64::from(x) / self.scale + origin)
    }
}

/// What turns a row's codes back into numbers.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(crate) struct Header {
    /// The value of a code of 1.
    pub step: f32,
    /// The squared length of the row before rounding.
    pub norm: f32,
    /// The squared distance that rounding moved it.
    pub error: f32,
    pub(super) sum: i32,
}

/// One row. Each byte is a code from −127 to 127.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Code<'a> {
    pub header: Header,
    pub bytes: &'a [u8],
}

impl Code<'_> {
    /// Adds `times` the row to a sum.
    #[inline(always)]
    pub fn add_to(&self, sum: &mut [f32], times: f32) {
        let factor = times * self.header.step;
        sum.iter_mut().zip(self.bytes).for_each(|(sum, &byte)| *sum += factor * f32::from(byte as i8));
    }

    /// The dot product with a padded point.
    #[inline(always)]
    pub fn dot<S: Simd>(&self, simd: S, point: &[f32]) -> f32 {
        let mut sums = f32x16::splat(simd, 0.0);
        for (bytes, values) in self.bytes.as_chunks::<LANES>().0.iter().zip(point.as_chunks::<LANES>().0) {
            let codes = i32x16::from_fn(simd, |lane| (bytes[lane] as i8).into());
            sums += codes.to_float::<f32x16<S>>() * f32x16::load_array_ref(simd, values);
        }
        lane_total(sums) * self.header.step
    }
}

/// Rounds a padded point. One that is not finite gets a norm that is not either.
#[inline(always)]
pub(crate) fn quantise<S: Simd>(simd: S, point: &[f32], bytes: &mut [u8]) -> Header {
    // As integers, magnitudes keep their order and NaN is the largest.
    let largest = f32::from_bits(point.iter().fold(0, |most, x| x.abs().to_bits().max(most)));
    let step = (largest / LARGEST_CODE).max(f32::MIN_POSITIVE);
    let (rate, mut norms, mut errors) = (1.0 / step, f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
    for block in point.as_chunks().0 {
        let x = f32x16::load_array_ref(simd, block);
        let error = x - (x * rate + ROUNDER - ROUNDER) * step;
        norms += x * x;
        errors += error * error;
    }
    let mut sum = 0;
    for (byte, x) in bytes.iter_mut().zip(point) {
        *byte = (x * rate + ROUNDER).to_bits() as u8;
        sum += i32::from(*byte as i8);
    }
    Header { step, norm: lane_total(norms), error: lane_total(errors), sum }
}

/// Rows of codes, one after another.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Codes {
    pub width: usize,
    pub headers: Vec<Header>,
    pub bytes: Vec<u8>,
}

impl Codes {
    /// Rows of zeros.
    pub fn new(width: usize, rows: usize) -> Self {
        Self { width, headers: vec![Header::default(); rows], bytes: vec![0; rows * width] }
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, row: usize, point: &[f32]) {
        self.headers[row] = quantise(simd, point, &mut self.bytes[row * self.width..][..self.width]);
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Code<'_> {
        Code { header: self.headers[row], bytes: &self.bytes[row * self.width..][..self.width] }
    }
}
